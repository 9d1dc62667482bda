"""What a joint table says about how its variables depend on each other."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import TypeAlias

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import check_size
from aimaq._support.numbers import Number
from aimaq._support.numbers.cells import shape_of
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid

Axes: TypeAlias = Sequence[RandomVariable]

MAX_EQUATIONS = 2**12


def marginal(joint: ProbabilityTable, *variables: RandomVariable) -> ProbabilityTable:
    """The marginal of `variables`, of which some may be named twice."""
    return joint.marginal(*dict.fromkeys(variables))


def entropy(joint: ProbabilityTable, xs: Axes, zs: Axes) -> Number:
    """H(X given Z) = the mean of log2 P(z) / P(x, z)."""
    return _mean_log(joint, marginal(joint, *zs) / marginal(joint, *xs, *zs))


def mutual_information(joint: ProbabilityTable, xs: Axes, ys: Axes, zs: Axes) -> Number:
    """I(X; Y given Z) = the mean of log2 P(x given y, z) / P(x given z)."""
    z, xz, yz = (marginal(joint, *side, *zs) for side in ((), xs, ys))
    return _mean_log(joint, (joint / yz) / (xz / z))


def _mean_log(joint: ProbabilityTable, ratios: ProbabilityTable) -> Number:
    """The mean of a logarithm: a float or, with symbols, a formula. What cannot occur counts 0."""
    possible = joint.values != 0
    chances, odds = joint.values[possible], ratios.reorder(*joint.variables).values[possible]
    if numbers.free_symbols(chances):
        import sympy

        terms = (p * sympy.log(x) for p, x in zip(chances, odds, strict=True))
        return sympy.Add(*terms) / sympy.log(2)
    if odds.dtype == float:
        logs = np.log2(odds)
    else:
        logs = np.array([float(numbers.logarithm_of(x)) for x in odds]) / math.log(2)
    return max(float(chances.astype(float) @ logs), 0.0)  # it is below 0 only by rounding


def cross_products(
    joint: ProbabilityTable, xs: Axes, ys: Axes, zs: Axes
) -> Iterator[tuple[Number, Number]]:
    """P(x, y, z) P(x', y', z) and P(x, y', z) P(x', y, z): independence makes each pair equal."""
    sides, grid = (zs, xs, ys), Grid(joint.variables, {})
    nz, nx, ny = (math.prod(shape_of(side)) for side in sides)
    count, advice = nz * math.comb(nx, 2) * math.comb(ny, 2), "Use independent, or fewer values."
    check_size(count, "This independence", advice, MAX_EQUATIONS, "equations")
    cells = numbers.zeros((nz, nx, ny), joint.values)
    cells[tuple(map(grid.cells, sides))] = joint.values
    for p, (x, x2), (y, y2) in product(
        cells, combinations(range(nx), 2), combinations(range(ny), 2)
    ):
        yield p[x, y] * p[x2, y2], p[x, y2] * p[x2, y]
