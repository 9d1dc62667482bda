"""Arithmetic written down once, and run on floats, formulas, `Dual`s or `Interval`s."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from aimaq._support import numbers

Item = TypeVar("Item")

BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
}


def _elementary(name: str, x: Any) -> Any:
    """A quantity has such a function as its method."""
    return getattr(x, name)() if hasattr(x, name) else numbers.elementary(name, x)


UNARY: dict[str, Callable[[Any], Any]] = {
    "neg": operator.neg,
    "abs": abs,
    "log": partial(_elementary, "log"),
    "exp": partial(_elementary, "exp"),
}


def calculate(sign: str, *operands: Any) -> Any:
    return UNARY[sign](*operands) if sign in UNARY else BINARY[sign](*operands)


def run(
    program: Iterable[Any], read: Callable[[Any], Any], apply: Callable[..., Any] = calculate
) -> Any:
    """The result of a postfix program such as (1, p, "-"), with each operand `read` first.

    A flat program needs no recursion, however long the sum.
    """
    stack: list[Any] = []
    for item in program:
        if type(item) is not str:
            stack.append(read(item))
        else:
            count = 1 if item in UNARY else 2
            stack[-count:] = [apply(item, *stack[-count:])]
    return stack[0]


def parts_of(program: Iterable[Any], kind: type[Item]) -> list[Item]:
    """The items of one kind, each once, however often the program reads it."""
    return list({id(item): item for item in program if isinstance(item, kind)}.values())
