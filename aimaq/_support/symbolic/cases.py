"""A formula with Min, Max, Abs or Piecewise as several formulas without them.

Each such function turns on the sign of some difference. A *case* gives a sign to each factor of
those differences. Where the factors are linear, a linear program tells whether the case can occur.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import sympy
from sympy.core.relational import Relational

from aimaq._support.numbers.fractions import with_fractions
from aimaq._support.symbolic.algebra import Expr
from aimaq._support.tolerances import NOISE

KINKS = (sympy.Abs, sympy.Max, sympy.Min)
JUMPS = (sympy.sign, sympy.Heaviside, sympy.Piecewise)


class Case(NamedTuple):
    """What a `formula` comes to where each factor has its sign: -1, 0 or 1."""

    formula: Expr
    signs: Mapping[Expr, int]
    point: Mapping[Expr, float]
    """Values of some symbols, at which all the linear factors have their signs."""


def with_piecewise(formula: Expr) -> Expr:
    """The formula with each kink or jump written as a Piecewise."""
    formula = formula.replace(
        sympy.Abs, lambda x: sympy.Piecewise((x, x >= 0), (-x, True)) if x.free_symbols else abs(x)
    )
    return formula.rewrite([*KINKS, *JUMPS], sympy.Piecewise)


def first_test(formulas: Sequence[Expr]) -> Relational | None:
    """A comparison in one of the formulas that holds no other."""
    tests = (test for formula in formulas for test in sorted(formula.atoms(Relational), key=str))
    return next((test for test in tests if not test.has(sympy.Piecewise)), None)


def cases_of(formula: Expr, nonnegative: Sequence[Expr]) -> Iterator[Case]:
    """The cases that are not shown to be impossible, given some `nonnegative` formulas."""
    # At a kink both sides agree, so a tie needs no case of its own.
    options = (1, -1, 0) if formula.has(*JUMPS) else (1, -1)
    pending = [(with_piecewise(with_fractions(formula)), dict[Expr, int]())]
    while pending:
        formula, signs = pending.pop()
        if (point := _point_of(signs, nonnegative)) is None:
            continue
        if (test := first_test([formula])) is None:
            yield Case(formula, signs, point)
            continue
        sign, factors = _factors(test.lhs - test.rhs)
        if open_factors := [factor for factor in factors if factor not in signs]:
            pending += [(formula, signs | {open_factors[0]: option}) for option in options]
        else:
            sign *= np.prod([signs[factor] ** abs(power) for factor, power in factors.items()])
            pending.append((formula.xreplace({test: test.func(int(sign), 0)}), signs))


def _factors(difference: Expr) -> tuple[int, dict[Expr, int]]:
    """The sign of its constant, and the power of each factor whose sign is not known."""
    sign, factors = 1, {}
    for factor in sympy.Mul.make_args(sympy.factor(difference)):
        if factor.is_positive or factor.is_negative or factor.is_zero:
            sign *= int(sympy.sign(factor))
        elif factor.is_Pow and factor.exp.is_Integer:
            factors[factor.base] = int(factor.exp)
        else:
            factors[factor] = 1
    return sign, factors


def _point_of(signs: Mapping[Expr, int], nonnegative: Sequence[Expr]) -> dict[Expr, float] | None:
    """A point deep inside the linear conditions, or None if there is none."""
    from scipy.optimize import linprog

    def is_linear(formula: Expr) -> bool:
        return all(x.is_Symbol or x == 1 for x in formula.expand().as_coefficients_dict())

    strict = [sign * factor for factor, sign in signs.items() if sign and is_linear(factor)]
    zero = [factor for factor, sign in signs.items() if not sign and is_linear(factor)]
    loose = [*filter(is_linear, nonnegative), *zero, *(-factor for factor in zero)]
    symbols = sorted(sympy.Tuple(*strict, *loose).free_symbols, key=str)
    if not signs or not symbols:
        return {}
    loose += [
        s if s.is_nonnegative else -s for s in symbols if s.is_nonnegative or s.is_nonpositive
    ]

    # Maximise t, subject to each strict formula being at least t, and each loose one at least 0.
    terms = [formula.expand().as_coefficients_dict() for formula in (*strict, *loose)]
    slopes = np.array([[own.get(s, 0) for s in symbols] for own in terms], float)
    heights = np.array([own.get(sympy.S.One, 0) for own in terms], float)
    is_strict = np.arange(len(terms)) < len(strict)
    goal, bounds = -np.eye(len(symbols) + 1)[0], [(None, 1), *[(None, None)] * len(symbols)]
    best = linprog(goal, np.column_stack([is_strict, -slopes]), heights, bounds=bounds)
    if not best.success or best.x[0] <= NOISE:
        return None
    return dict(zip(symbols, best.x[1:].tolist(), strict=True))
