"""Arithmetic as text, with the parentheses that it needs."""

import re
from collections.abc import Sequence

from aimaq._support import numbers

# For each sign: the operators that make its left operand, and its right one, need parentheses.
_ANY = ("+", "-", "*", "/", "//", "%")
_LOOSER = {
    "+": ((), ()),
    "-": ((), ("+", "-")),
    "*": (("+", "-"), ("+", "-", "//", "%")),
    "/": (("+", "-"), _ANY),
    "//": (("+", "-"), _ANY),
    "%": (("+", "-"), _ANY),
    "**": ((*_ANY, "**"), _ANY),
}


def written(left: object, sign: str, right: object) -> str:
    """The text of an operation on numbers, formulas, or anything that prints as its name.

    >>> written("A + B", "*", 2), written(-2, "**", "N")
    ('(A + B) * 2', '(-2) ** N')
    """
    before, after = _LOOSER[sign]
    return f"{_operand(left, before)} {sign} {_operand(right, after)}"


def negated(operand: object) -> str:
    """The text of an operand with a minus sign."""
    return "-" + _operand(operand, ("+", "-"))


def _operand(operand: object, looser: Sequence[str]) -> str:
    text = str(operand)
    outline = _outside_parentheses(text) if looser else ""
    if numbers.is_real(operand) or numbers.is_sympy(operand):  # 1/2 and 2*p have no spaces
        outline = re.sub(r"\*+|/", r" \g<0> ", outline)
    # A minus sign before a name is a subtraction. Before a digit it only spoils the base of a
    # power.
    outline = re.sub(r"^-(?=\D)", " - ", outline)
    outline = re.sub(r"^-", " ** ", outline)
    return f"({text})" if any(f" {sign} " in outline for sign in looser) else text


def _outside_parentheses(text: str) -> str:
    depth, kept = 0, []
    for piece in re.split(r"([()])", text):
        if not depth:
            kept.append(piece)
        depth += (piece == "(") - (piece == ")")
    return "".join(kept)
