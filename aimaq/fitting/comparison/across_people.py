"""Several families, each fitted to each of many people."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, listing
from aimaq._support.immutable import Immutable
from aimaq.data.judgement import JudgedTable
from aimaq.fitting.comparison.compare import COLUMNS
from aimaq.fitting.comparison.hypotheses import blamed_on, hypotheses
from aimaq.fitting.comparison.nested import NEGLIGIBLE_G2
from aimaq.fitting.estimation import Fittable
from aimaq.fitting.families.options import Bounds, Names, Starts, Values
from aimaq.fitting.people import Fits, as_people, fit_people
from aimaq.fitting.search.problem import Data, as_groups
from aimaq.fitting.search.workers import Workers

if TYPE_CHECKING:
    import pandas

Criterion: TypeAlias = Literal["bic", "aic"]


def compare_each(
    families: Mapping[str, Fittable],
    people: Mapping[Any, Data],
    *,
    bounds: Bounds | None = None,
    fixed: Values | None = None,
    shared: Names = (),
    start: Starts = None,
    starts: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> Comparisons:
    """Fit each of the named families to each person, and count whom each describes best.

    The `people` are as for `fit_each`, and the other arguments as for `compare`.

    >>> from aimaq import RandomVariable
    >>> from aimaq.fitting import JointFamily, NetworkFamily, ObservedTable
    >>> A, B = RandomVariable("A"), RandomVariable("B")
    >>> families = {"linked": JointFamily(A, B), "apart": NetworkFamily({A: [], B: []})}
    >>> counts = {"ann": [40, 10, 10, 40], "bo": [24, 26, 26, 24], "cy": [5, 45, 40, 10]}
    >>> people = {name: ObservedTable(own, A, B) for name, own in counts.items()}
    >>> compare_each(families, people).wins("bic")
    {'linked': 2, 'apart': 1}
    """
    people, studies = as_people(people), []
    for data in people.values():
        with suppress(AimaqError, TypeError):  # that person's fits will report it
            studies.append(as_groups(data))
    if len({isinstance(t, JudgedTable) for s in studies for own in s.values() for t in own}) > 1:
        raise AimaqError("Some people have Judgements and others tables. Compare each kind apart.")
    fits = {}
    for name, hypothesis in hypotheses(families, studies, bounds, fixed, shared, start).items():
        with blamed_on(name):
            fits[name] = fit_people(hypothesis, people, starts, seed, workers)
    return Comparisons(fits, list(people))


class Comparisons(Immutable, Tabular, Mapping[str, Fits]):
    """Each family's `Fits` by its name. It prints with a row for each family.

    A person for whom some fit failed has no winner, and is left out of all the `totals`.
    """

    def __init__(self, fits: Mapping[str, Fits], people: list[Any]) -> None:
        self._fits, self._people = dict(fits), people
        self._complete = [key for key in people if all(key in own for own in fits.values())]
        results = [result for own in fits.values() for result in own.values()]
        self._counted = all(result.n for result in results)
        self._misfit = "sse" if results[0].sse is not None else "g2" if self._counted else "kl"

    def __getitem__(self, name: str) -> Fits:
        return self._fits[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    @property
    def errors(self) -> dict[tuple[str, Any], str]:
        """Why a fit failed, by the family's name and the person's key."""
        return {(name, key): why for name, fits in self.items() for key, why in fits.errors.items()}

    @property
    def totals(self) -> dict[str, dict[str, float]]:
        """For each family, its statistics added up over the people."""
        statistics = ["n_identifiable", "df", self._misfit]
        statistics += ["log_likelihood", "aic", "bic"] if self._counted else []
        return {
            name: {s: sum(getattr(fits[key], s) for key in self._complete) for s in statistics}
            for name, fits in self.items()
        }

    def winners(self, by: Criterion = "bic") -> dict[Any, str | None]:
        """Each person's best family. It is None if a fit failed, or if the best two tie."""
        if by not in ("bic", "aic"):
            raise AimaqError(f'Found by={by!r}, but expected "bic" or "aic".')
        if not self._counted:
            raise AimaqError(f"There is no {by.upper()} without n. Give each table n=.")
        winners: dict[Any, str | None] = dict.fromkeys(self._people)
        for key in self._complete:
            scores = {name: getattr(fits[key], by) for name, fits in self.items()}
            least = min(scores.values())
            best = [name for name, score in scores.items() if score <= least + NEGLIGIBLE_G2]
            winners[key] = best[0] if len(best) == 1 and least < math.inf else None
        return winners

    def wins(self, by: Criterion = "bic") -> dict[str, int]:
        """For how many people each family is the best."""
        winners = list(self.winners(by).values())
        return {name: winners.count(name) for name in self}

    def ties(self, by: Criterion = "bic") -> list[Any]:
        """The people whose best two families differ by less than 0.01."""
        winners = self.winners(by)
        return [key for key in self._complete if winners[key] is None]

    def to_frame(self) -> pandas.DataFrame:
        """A pandas frame with a row for each family and person, as in `Fits.to_frame`."""
        import pandas

        frames = {name: fits.to_frame() for name, fits in self.items()}
        frame = pandas.concat(frames, names=["family"])
        for by in self._criteria:
            winners = self.winners(by)
            frame[f"wins_{by}"] = [winners[key] == name for name in self for key in self._people]
        return frame

    @property
    def _criteria(self) -> list[Criterion]:
        return ["aic", "bic"] if self._counted else []

    def to_sheet(self) -> Sheet:
        columns, totals = [self._misfit, *self._criteria], self.totals
        wins = [self.wins(by) for by in self._criteria]
        header = ["Family", *(COLUMNS[column][0] for column in columns)]
        header += [f"Wins by {by.upper()}" for by in self._criteria]
        rows = [
            [
                name,
                *(format(totals[name][c], COLUMNS[c][1]) for c in columns),
                *(w[name] for w in wins),
            ]
            for name in self
        ]
        notes = [
            f"By {by.upper()}, no family wins for {listing(tied, 8)}: the best two tie."
            for by in self._criteria
            if (tied := self.ties(by))
        ]
        notes += [
            f"{name}: the fit failed for {listing(fits.errors, 8)}, who count nowhere. See .errors."
            for name, fits in self.items()
            if fits.errors
        ]
        title = f"Totals over {len(self._complete)} of {len(self._people)} people"
        return Sheet(title, header, rows, len(rows), notes)
