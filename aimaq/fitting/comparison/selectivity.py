"""Marginal selectivity: whether an answer's distribution depends on what else is asked."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from aimaq._support.errors import AimaqError, check_size
from aimaq._support.numbers import Array
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.data.observed import ObservedTable
from aimaq.fitting.comparison.marginals import of_one_joint
from aimaq.fitting.comparison.nested import LikelihoodRatioTest

# An empty cell may need some probability. It is given these counts in turn, which fade to nothing.
BARRIERS = (1, 1e-2, 1e-4, 1e-6, 1e-8)
SETTLED = 1e-11  # what Newton's method still expects to gain in log-likelihood
MAX_STEPS = 200
MAX_ENTRIES = 2**22  # of the matrix of constraints


def marginal_selectivity(tables: Iterable[ObservedTable]) -> LikelihoodRatioTest:
    """Test that each variable has the same marginal in all of its tables.

    Under this hypothesis each table keeps its own correlations, so it is weaker than one joint.

    >>> from aimaq import datasets
    >>> marginal_selectivity(datasets.question_order_polls()["Clinton / Gore"])
    Likelihood-ratio test: G2 = 9.7567, df = 2, p = 0.00761
    """
    from scipy.special import chdtrc

    tables = of_one_joint(tables)
    counts = np.concatenate([table.counts.values.ravel() for table in tables])
    constraints = _constraints(tables)
    if not (df := len(constraints) - len(tables)):
        raise AimaqError("No variable is in two of the tables, so there is nothing to compare.")
    sizes = np.array([table.counts.values.sum() for table in tables])
    ratios = _divisors(counts, constraints, sizes) / (sizes @ constraints[: len(tables)])
    g2 = max(2 * float(counts[counts > 0] @ np.log(ratios[counts > 0])), 0.0)
    return LikelihoodRatioTest(g2, df, float(chdtrc(df, g2)))


def _constraints(tables: Sequence[ObservedTable]) -> Array:
    """Rows over all the cells: each table's total, which is 1, then differences that must be 0."""
    ends = np.cumsum([0, *(len(table.proportions) for table in tables)])
    rows = sum(1 + sum(v.size - 1 for v in table.variables) for table in tables)
    check_size(rows * int(ends[-1]), "This test", "Use smaller tables.", MAX_ENTRIES)
    totals, marginals = np.zeros((len(tables), ends[-1])), dict[RandomVariable, list[Array]]()
    for total, table, (start, end) in zip(totals, tables, pairwise(ends), strict=True):
        total[start:end] = 1
        for variable in table.variables:
            offsets = np.full(ends[-1], -1)
            offsets[start:end] = Grid(table.variables, {}).cells([variable]).ravel()
            marginal = offsets == np.arange(variable.size - 1)[:, None]
            marginals.setdefault(variable.original, []).append(marginal.astype(float))
    return np.vstack([totals, *(a - b for each in marginals.values() for a, b in pairwise(each))])


def _divisors(counts: Array, constraints: Array, sizes: Array) -> Array:
    """The s for which counts / s is the likeliest distribution that meets the constraints.

    By Lagrange, s is a combination of their rows. Newton's method finds the multipliers, which
    maximise the sum of counts * log(s), less the multipliers of the tables' totals.
    """
    targets = np.arange(len(constraints)) < len(sizes)
    divisors = sizes @ constraints[: len(sizes)]
    for barrier in BARRIERS:
        weights = np.where(counts > 0, counts, barrier)
        for _ in range(MAX_STEPS):
            gradient = constraints @ (weights / divisors) - targets
            root = np.asarray(np.linalg.qr((constraints * np.sqrt(weights) / divisors).T, "r"))
            step = np.linalg.solve(root, np.linalg.solve(root.T, gradient))
            if gradient @ step <= SETTLED:
                break
            change = step @ constraints / divisors
            length = min(1, 0.9 / max(-change.min(), 0.9))  # each divisor stays positive
            while weights @ np.log1p(length * change) < length * (step @ targets):
                length /= 2
            divisors = divisors * (1 + length * change)
    return np.asarray(divisors)
