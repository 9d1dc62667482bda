"""The range of each symbol that follows from some formulas not being negative.

Only what can be proved counts. From p and 1 - p, p lies from 0 to 1. From p (1 - k) it then follows
that k is at most 1, but not that k is a probability: it may be a negative correlation.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Set

import numpy as np

from aimaq._support.numbers import Expr
from aimaq._support.numbers.fractions import with_fractions
from aimaq.fitting.families.options import ANYWHERE, Range

MAX_FACTORED = 30  # operations in a formula. Factoring a long one can take minutes


def as_line(formula: Expr) -> tuple[str, float, float] | None:
    """If a formula is a line in one symbol: its name, the slope, and where the line crosses 0."""
    height, rest = formula.as_coeff_Add()
    slope, symbol = rest.as_coeff_Mul()
    return (symbol.name, float(slope), float(-height / slope)) if symbol.is_Symbol else None


def implied_ranges(
    nonnegative: Iterable[Expr], wanted: Set[str], more: Callable[[], Iterable[Expr]]
) -> dict[str, Range]:
    """The ranges by name. Unless lines settle the `wanted` names, it tries `more` formulas too."""
    ranges: dict[str, Range] = {}
    formulas = list(nonnegative)
    for line in filter(None, map(as_line, formulas)):
        _narrow_by_line(ranges, *line)

    def still_open() -> set[str]:
        return {name for name in wanted if not np.isfinite(ranges.get(name, ANYWHERE)).all()}

    open_names = still_open()
    if not open_names:
        return ranges
    products = [
        formula.factor() if _is_small_polynomial(formula) else formula
        for formula in dict.fromkeys([*more(), *formulas])
        if any(symbol.name in open_names for symbol in formula.free_symbols)
    ]
    for _ in open_names:  # each range that is found may show the sign of a factor elsewhere
        before = dict(ranges)
        for formula in products:
            _narrow_by_product(ranges, formula)
        if ranges == before or not still_open():
            break
    return ranges


def _is_small_polynomial(formula: Expr) -> bool:
    return bool(formula.is_polynomial() and formula.count_ops() <= MAX_FACTORED)


def _narrow(ranges: dict[str, Range], name: str, low: float, high: float) -> None:
    old_low, old_high = ranges.get(name, ANYWHERE)
    ranges[name] = max(low, old_low), min(high, old_high)


def _narrow_by_line(ranges: dict[str, Range], name: str, slope: float, root: float) -> None:
    _narrow(ranges, name, *((root, math.inf) if slope > 0 else (-math.inf, root)))


def _narrow_by_product(ranges: dict[str, Range], product: Expr) -> None:
    """If the other factors have a known sign, those in one last symbol must make up for it."""
    sign, rest = 1, list[Expr]()
    for factor in product.as_ordered_factors():
        own = _sign(factor, ranges)
        sign, rest = (sign * own, rest) if own else (sign, [*rest, factor])
    remainder: Expr = sign * math.prod(rest)
    if not rest or len(remainder.free_symbols) != 1 or not _is_small_polynomial(remainder):
        return
    (symbol,) = remainder.free_symbols
    polynomial = with_fractions(remainder).as_poly(symbol)
    if polynomial.domain.is_Numerical and (roots := sorted(map(float, polynomial.real_roots()))):
        rises = bool(polynomial.LC() > 0)
        negative_far_left = rises == bool(polynomial.degree() % 2)
        low = roots[0] if negative_far_left else -math.inf
        _narrow(ranges, symbol.name, low, math.inf if rises else roots[-1])


def _sign(factor: Expr, ranges: Mapping[str, Range]) -> int:
    """1 or -1 if the factor is known to have that sign wherever it is not 0, or else 0."""
    if factor.is_number:
        return 1 if factor.is_positive else -1 if factor.is_negative else 0
    base, power = factor.as_base_exp()
    if power.is_even or base.is_positive:
        return 1
    if not (power.is_Integer and (line := as_line(base))):
        return 0
    name, slope, root = line
    low, high = ranges.get(name, ANYWHERE)
    side = 1 if low >= root else -1 if high <= root else 0
    return side if slope > 0 else -side
