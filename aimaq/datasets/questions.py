"""Experiments in which one question changes the answer to another."""

from dataclasses import dataclass

from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable


def question_order_polls() -> dict[str, tuple[ObservedTable, ObservedTable]]:
    """Four Gallup polls that asked two yes-or-no questions in both orders.

    Moore (2002), as tabulated by Wang & Busemeyer (2013). True is yes.
    """
    counts = {
        ("Clinton", "Gore"): ([219, 20, 79, 129], [243, 86, 11, 92]),
        ("Gingrich", "Dole"): ([172, 36, 140, 89], [130, 129, 24, 94]),
        ("White", "Black"): ([183, 8, 74, 194], [195, 29, 67, 195]),
        ("Rose", "Jackson"): ([171, 164, 9, 162], [192, 31, 57, 182]),
    }
    polls = {}
    for names, (ab, ba) in counts.items():
        A, B = map(RandomVariable, names)
        polls[" / ".join(names)] = ObservedTable(ab, A, B), ObservedTable(ba, B, A)
    return polls


@dataclass(frozen=True)
class CategorisationStudy:
    """People saw a face, and attacked or withdrew: after calling it good or bad, or at once."""

    name: str
    faces: str
    good: float
    attack_given_good: float
    attack_given_bad: float
    attack_total: float
    """The total rate of attack after categorising, as printed."""
    attack_alone: float

    category = RandomVariable("Category", ["bad", "good"])
    action = RandomVariable("Action", ["attack", "withdraw"])

    def tables(self, n: float | None = None) -> tuple[ObservedTable, ObservedTable]:
        """Categorising and then deciding, and deciding alone. Table 2 gives no `n`."""
        rows = [(1 - self.good, self.attack_given_bad), (self.good, self.attack_given_good)]
        joint = [[prior * attack, prior * (1 - attack)] for prior, attack in rows]
        alone = [self.attack_alone, 1 - self.attack_alone]
        return ObservedTable(joint, self.category, self.action, n=n), ObservedTable(
            alone, self.action, n=n
        )


def categorisation_studies() -> dict[str, CategorisationStudy]:
    """Five studies, each with wide and with narrow faces, from Table 2 of He & Jiang."""
    rows = {
        "Townsend et al. 2000": [(0.84, 0.35, 0.52, 0.37, 0.39), (0.17, 0.41, 0.63, 0.59, 0.69)],
        "Busemeyer et al. 2009": [(0.80, 0.37, 0.53, 0.40, 0.39), (0.20, 0.45, 0.64, 0.60, 0.69)],
        "Wang & Busemeyer 2016, 1": [
            (0.78, 0.39, 0.52, 0.42, 0.42),
            (0.21, 0.41, 0.58, 0.54, 0.59),
        ],
        "Wang & Busemeyer 2016, 2": [
            (0.78, 0.33, 0.53, 0.37, 0.37),
            (0.24, 0.37, 0.61, 0.55, 0.60),
        ],
        "Wang & Busemeyer 2016, 3": [
            (0.77, 0.34, 0.58, 0.40, 0.39),
            (0.24, 0.33, 0.66, 0.58, 0.62),
        ],
    }
    return {
        f"{name}, {faces}": CategorisationStudy(name, faces, *row)
        for name, pair in rows.items()
        for faces, row in zip(("wide", "narrow"), pair, strict=True)
    }
