"""The one rule that turns a float into a fraction."""

from __future__ import annotations

import math
import sys
from decimal import Decimal
from fractions import Fraction
from typing import Any

from aimaq._support.tolerances import EPSILON

SIMPLE = 10**7  # the largest denominator of a fraction that someone may have typed
LAST_DIGITS = 4 * EPSILON  # the rounding that a few operations leave


def as_fraction(value: Any) -> Any:
    """The fraction that a float stands for. Any other value stays as it is.

    That is a simple fraction, if one differs from the float only by rounding. Otherwise it is the
    decimal that the float prints as.

    >>> as_fraction(1 / 3), as_fraction(0.1 + 0.2), as_fraction(1e-9)
    (Fraction(1, 3), Fraction(3, 10), Fraction(1, 1000000000))
    """
    if getattr(value, "is_Rational", False):
        return int(value) if value.is_Integer else Fraction(value.p, value.q)
    if getattr(value, "is_Float", False):
        if not sys.float_info.min < abs(value) < sys.float_info.max:
            return Fraction(str(value))
        value = float(value)
    if not (isinstance(value, float | Decimal) and math.isfinite(value)):
        return value
    if isinstance(value, float):
        simple = Fraction(value).limit_denominator(SIMPLE)
        if abs(simple - value) <= LAST_DIGITS * abs(value):
            return simple
    return Fraction(str(value))


def with_fractions(formula: Any) -> Any:
    """A formula with `as_fraction` of each of its floats."""
    import sympy

    return formula.xreplace({x: sympy.Rational(as_fraction(x)) for x in formula.atoms(sympy.Float)})
