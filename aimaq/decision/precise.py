"""Formulas in one symbol at many digits, at a point or over an interval.

It has mpmath contexts of its own, so that no setting of the user's is changed.
"""

import operator
from functools import reduce
from typing import Any, TypeAlias

import mpmath  # type: ignore[import-untyped]
import sympy

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Expr

DIGITS = 130  # enough for a triple root to be found to SAME_EXACT

POINTS, INTERVALS = mpmath.MPContext(), mpmath.MPIntervalContext()
POINTS.dps, INTERVALS.dps = DIGITS, DIGITS // 2

X = sympy.Dummy("x", real=True)

Real: TypeAlias = Any
"""One of mpmath's floats, or of its intervals."""

_WAVES_AND_GROWTH = ("exp", "log", "sin", "cos")
_MONOTONE = ("atan", "asin", "acos", "asinh", "acosh", "atanh", "erf", "erfc")


def evaluated(formula: Expr, x: Real, context: Any = POINTS) -> Real:
    """The formula at a point, or with the context `INTERVALS`, limits on it over an interval."""
    if formula == X:
        return x
    if formula.is_Rational:
        return context.mpf(formula.p) / formula.q
    if formula.is_NumberSymbol:
        return context.mpf(str(formula.evalf(context.dps + 5)))
    if formula.is_Pow and formula.exp.is_Integer:
        return evaluated(formula.base, x, context) ** int(formula.exp)

    name, parts = type(formula).__name__, [evaluated(part, x, context) for part in formula.args]
    if name in ("Add", "Mul", "Pow"):
        return reduce(getattr(operator, name.lower()), parts)
    if name in _WAVES_AND_GROWTH:
        return getattr(context, name)(*parts)
    if name in _MONOTONE and context is INTERVALS:
        (part,), slack = parts, POINTS.mpf(10) ** -INTERVALS.dps
        low, high = sorted(getattr(POINTS, name)(POINTS.mpf(end)) for end in (part.a, part.b))
        return INTERVALS.mpf([low - slack * abs(low), high + slack * abs(high)])
    if name in _MONOTONE:
        return getattr(POINTS, name)(*parts)
    if formula.is_number and (number := formula.evalf(context.dps + 5)).is_real:
        return context.mpf(str(number))
    raise AimaqError(
        f"A table holds {name}, in which a threshold could be missed. Write it with powers, exp, "
        "log, trigonometric functions, erf and Piecewise, or solve the diagram at some values."
    )
