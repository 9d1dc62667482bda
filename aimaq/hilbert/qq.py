"""The QQ equality: a test of every projector model at once, with no parameter to fit."""

import math
from typing import NamedTuple

import numpy as np

from aimaq._support.errors import AimaqError, listing
from aimaq._support.labels.spelling import offsets_of_labels
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable, as_tables


class QQTest(NamedTuple):
    """The result of `qq_test`. Without sample sizes there is only `q`."""

    q: float
    """P(the answers differ | A first) - P(the answers differ | B first)."""
    z: float | None = None
    """q over its pooled standard error."""
    g2: float | None = None
    """The likelihood-ratio statistic of the constraint q = 0, with one degree of freedom."""
    p_value: float | None = None
    """The chance of a `g2` this large if q = 0."""


def qq_test(ab: ObservedTable, ba: ObservedTable) -> QQTest:
    """Test that two answers differ as often in one order as in the other (Wang & Busemeyer 2013).

    Answers are compared by their labels. Where the questions share none, first goes with first.

    >>> from aimaq import datasets
    >>> round(qq_test(*datasets.question_order_polls()["Rose / Jackson"]).q, 4)
    0.1514
    """
    from scipy.special import chdtrc, rel_entr

    as_tables([ab, ba])
    same_context = (ab.given, ab.observed, ab.where) == (ba.given, ba.observed, ba.where)
    if (
        ab.proportions.values.shape != (2, 2)
        or ab.variables[::-1] != ba.variables
        or not same_context
    ):
        raise AimaqError(
            "The QQ test takes two tables of the same two yes-or-no questions, in opposite orders "
            f"and otherwise alike. Found: {listing([ab.label, ba.label])}."
        )
    unlike = np.eye(2) if _listed_oppositely(*ab.variables) else 1 - np.eye(2)
    differ = np.array([(table.proportions.values * unlike).sum() for table in (ab, ba)]).clip(0, 1)
    q = float(differ[0] - differ[1])
    if ab.n is None or ba.n is None:
        return QQTest(q)
    n = np.array([ab.n, ba.n])
    pooled = n @ differ / n.sum()
    error = math.sqrt(pooled * (1 - pooled) * (1 / n).sum())
    g2 = max(float(2 * n @ (rel_entr(differ, pooled) + rel_entr(1 - differ, 1 - pooled))), 0.0)
    return QQTest(q, q / error if error else 0.0, g2, float(chdtrc(1, g2)))


def _listed_oppositely(a: RandomVariable, b: RandomVariable) -> bool:
    """Whether one question's first answer is the other's second."""
    return any((offsets_of_labels(x, y.values) == [1, 0]).any() for x, y in [(a, b), (b, a)])
