"""The likelihood-ratio test of a family against a larger one."""

import math
from typing import Any, NamedTuple

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array
from aimaq.data.observed import ObservedTable
from aimaq.fitting.result import FitResult
from aimaq.fitting.search.groups import search

NEGLIGIBLE_G2 = 0.01  # far above the precision of a fit, and far below any evidence


class LikelihoodRatioTest(NamedTuple):
    """How much worse the restricted fit is, the parameters that it saves, and its p-value."""

    g2: float
    df: int
    p_value: float

    def __repr__(self) -> str:
        return f"Likelihood-ratio test: G2 = {self.g2:.4f}, df = {self.df}, p = {self.p_value:.3g}"


def likelihood_ratio_test(restricted: FitResult, full: FitResult) -> LikelihoodRatioTest:
    """Test whether the data need the freedom that the `full` family adds (Wilks' theorem).

    It refuses fits of different data, and a restricted model that the full family does not hold.

    >>> from aimaq import RandomVariable
    >>> from aimaq.fitting import JointFamily, fit
    >>> A = RandomVariable("A")
    >>> family, table = JointFamily(A), ObservedTable([60, 40], A)
    >>> likelihood_ratio_test(fit(family, table, fixed={"P(A=True)": 0.5}), fit(family, table))
    Likelihood-ratio test: G2 = 4.0271, df = 1, p = 0.0448
    """
    from scipy.special import chdtrc

    if not (isinstance(restricted, FitResult) and isinstance(full, FitResult)):
        raise TypeError("Expected two results of fit: the restricted one, and then the full one.")
    ours, theirs = ([_identity(table) for table in fit.tables] for fit in (restricted, full))
    if sorted(ours) != sorted(theirs):
        raise AimaqError(
            "These are fits of different data, so their likelihoods cannot be compared. Fit both "
            "to the same tables. To pool groups, keep the groups and share all the parameters."
        )
    if restricted.g2 is None or full.g2 is None:
        raise AimaqError("The test depends on the number of answers. Give each table n=.")
    if (df := full.n_identifiable - restricted.n_identifiable) < 1:
        raise AimaqError(
            f"The restricted fit has {restricted.n_identifiable} identifiable parameters, but "
            f"expected fewer than the {full.n_identifiable} of the full one. Give the restricted "
            "fit first, or use compare."
        )
    if math.isinf(full.g2):
        raise AimaqError("No model of the full family allows the data, so there is no test.")
    order = dict(
        zip(*(sorted(range(len(ids)), key=ids.__getitem__) for ids in (theirs, ours)), strict=True)
    )
    predicted = restricted.predicted
    expected = [predicted[order[k]].values.ravel() * t.n for k, t in enumerate(full.tables)]
    if not _holds(full, np.concatenate(expected), restricted.parameters):
        raise AimaqError(
            "The full family has no model that predicts what the restricted one does, so they are "
            "not nested. Use compare, with AIC, BIC or folds=."
        )
    if (g2 := restricted.g2 - full.g2) < -NEGLIGIBLE_G2:
        raise AimaqError(
            f"The full fit has G2 = {full.g2:.4f}, which is worse than the restricted fit's "
            f"{restricted.g2:.4f}. So it missed its optimum: fit it with more starts=."
        )
    return LikelihoodRatioTest(max(g2, 0.0), df, float(chdtrc(df, max(g2, 0))))


def _identity(table: ObservedTable) -> tuple[Any, ...]:
    context = table.variables, sorted(table.where.items()), table.given, table.observed
    values = [list(map(str, variable.values)) for variable in table.variables]
    return str(context), values, table.n or 0, table.proportions.values.ravel().round(12).tolist()


def _holds(full: FitResult, counts: Array, known: dict[str, float]) -> bool:
    """Whether the full family can fit these expected `counts` exactly."""
    problem, layout, own = (
        full.inference.problem.with_counts(counts),
        full.inference.problem.parameters,
        full.parameters,
    )
    names = ((layout.names[k], layout.plain_names[k]) for k in layout.free)
    hint = np.array([known.get(name, known.get(plain, own[name])) for name, plain in names])
    hint = layout.points(hint)
    tries = (search(problem, starts, hints=hint[None]) for starts in (1, None))
    return any(2 * counts.sum() * found.loss < NEGLIGIBLE_G2 for found in tries)
