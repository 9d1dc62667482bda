"""Experiments on the sure-thing principle: the two-stage gamble and the prisoner's dilemma."""

from dataclasses import dataclass
from typing import TypeVar

from aimaq._support.errors import AimaqError, listing
from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable

Study = TypeVar("Study")


def pick(studies: dict[str, Study], name: str) -> Study:
    if name not in studies:
        raise AimaqError(
            f"There is no study {name!r}. Choose one of: {listing(map(repr, studies))}."
        )
    return studies[name]


@dataclass(frozen=True)
class SureThingStudy:
    """How often people took the first `action`, knowing each value of a `condition`, and not."""

    name: str
    condition: RandomVariable
    action: RandomVariable
    known: tuple[float, float]
    unknown: float

    @property
    def violates_sure_thing(self) -> bool:
        """Whether the rate without knowledge lies outside the two rates with it.

        No prior over the condition can then explain it. This ignores sampling error.
        """
        return not min(self.known) <= self.unknown <= max(self.known)

    def model(self) -> FullJointDistributionModel:
        """The joint distribution of the known rates, with both conditions equally likely."""
        values = [[rate / 2, (1 - rate) / 2] for rate in self.known]
        return FullJointDistributionModel(values, self.condition, self.action)

    def tables(self, n: float | None = None) -> list[ObservedTable]:
        """The three conditions as data to fit, with `n` answers in each if that is given."""
        contexts = [[self.condition.eq(value)] for value in self.condition.values] + [[]]
        rates = zip([*self.known, self.unknown], contexts, strict=True)
        return [ObservedTable([p, 1 - p], self.action, given=given, n=n) for p, given in rates]


@dataclass(frozen=True)
class PrisonersDilemmaStudy(SureThingStudy):
    """A study with the player's `payoffs` for (opponent, player) = dd, dc, cd, cc."""

    payoffs: tuple[int, int, int, int]


def gamble_studies() -> dict[str, SureThingStudy]:
    """The rates of playing a second gamble after a win, after a loss, and not knowing.

    Three studies and their "mean", as tabulated by Moreira & Wichert (2014), Table 1.
    """
    First, Second = (
        RandomVariable("First", ["win", "lose"]),
        RandomVariable("Second", ["play", "stop"]),
    )
    rows = {
        "Tversky & Shafir 1992": (0.69, 0.58, 0.37),
        "Kühberger, Komunska & Perner 2001": (0.72, 0.47, 0.48),
        "Lambdin & Burdsal 2007": (0.63, 0.45, 0.41),
        "mean": (0.68, 0.50, 0.42),
    }
    return {
        name: SureThingStudy(name, First, Second, (win, lose), unknown)
        for name, (win, lose, unknown) in rows.items()
    }


def two_stage_gamble(study: str = "mean") -> FullJointDistributionModel:
    """First (win, lose) and Second (play, stop), from one of the `gamble_studies`."""
    return pick(gamble_studies(), study).model()


def prisoners_dilemma_studies() -> dict[str, PrisonersDilemmaStudy]:
    """The rates of defecting when the opponent is known to defect, to cooperate, or is unknown.

    Shafir & Tversky (1992) and Li & Taplin (2002), as tabulated by Moreira & Wichert (2018).
    """
    Opponent, Intent = (
        RandomVariable(name, ["defect", "cooperate"]) for name in ("Opponent", "Intent")
    )
    rows = {
        "Shafir & Tversky 1992": ((0.97, 0.84), 0.63, (30, 25, 85, 75)),
        "Li & Taplin 2002, game 1": ((0.7333, 0.6670), 0.60, (30, 25, 85, 75)),
        "Li & Taplin 2002, game 2": ((0.80, 0.7667), 0.63, (73, 25, 85, 75)),
        "Li & Taplin 2002, game 3": ((0.90, 0.8667), 0.8667, (30, 25, 85, 36)),
        "Li & Taplin 2002, game 4": ((0.8333, 0.80), 0.70, (80, 78, 85, 83)),
        "Li & Taplin 2002, game 5": ((0.8333, 0.7333), 0.70, (43, 10, 85, 46)),
        "Li & Taplin 2002, game 6": ((0.7667, 0.8333), 0.80, (30, 10, 60, 33)),
        "Li & Taplin 2002, game 7": ((0.8667, 0.7333), 0.7667, (30, 10, 60, 33)),
    }
    return {name: PrisonersDilemmaStudy(name, Opponent, Intent, *row) for name, row in rows.items()}
