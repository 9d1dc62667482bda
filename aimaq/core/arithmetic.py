"""Arithmetic on the values of variables, and the names of its results."""

from __future__ import annotations

import math
import operator
from fractions import Fraction
from typing import Any

from aimaq.core.errors import AimaqError

_OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: Fraction(a) / b if isinstance(a, int) else a / b,
    "**": operator.pow,
}


def calculate(a: Any, sign: str, b: Any) -> Any:
    """Floats count as the decimals that they print as, so that 3 * 0.1 is the value 0.3."""
    floats = [isinstance(x, float) and math.isfinite(x) for x in (a, b)]
    try:
        if sign == "**" or not any(floats):
            return _OPERATIONS[sign](a, b)
        exact = (
            Fraction(repr(x)) if is_float else x for x, is_float in zip((a, b), floats, strict=True)
        )
        return float(_OPERATIONS[sign](*exact))
    except ZeroDivisionError:
        raise AimaqError(
            f"{a} {sign} {b} has no value. Say what it is with a DerivedVariable."
        ) from None


def written(left: object, sign: str, right: object) -> str:
    """The text of an operation, with the parentheses that it needs."""

    def operand(side: object, looser: str) -> str:
        return (
            f"({side})" if any(f" {other} " in str(side) for other in looser.split()) else str(side)
        )

    before = {"+": "", "-": "", "**": "+ - * / **"}.get(sign, "+ -")
    after = {"+": "", "-": "+ -", "*": "+ -"}.get(sign, "+ - * /")
    return f"{operand(left, before)} {sign} {operand(right, after)}"
