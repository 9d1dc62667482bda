"""How fast arithmetic on bounded quantities can grow, which says whether it has a mean."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from aimaq._support.numbers.interval import Interval
from aimaq.quantum.numerics.program import calculate

MAX_BOXES = 2**12


class Speed(IntEnum):
    """Near a zero of some quantity x, a value grows at most like this."""

    LOGARITHM = 0  # a power of log x, whose integral is finite
    POLE = 1  # a power of 1 / x
    UNKNOWN = 2


class Growth(NamedTuple):
    """A value's ranges, for each piece of those of its parts, and its speed."""

    ranges: Interval | float
    speed: Speed = Speed.LOGARITHM


def grown(sign: str, *operands: Growth) -> Growth:
    """One step of arithmetic."""
    ranges = calculate(sign, *(operand.ranges for operand in operands))
    speed = max(operand.speed for operand in operands)
    last = Interval.of(operands[-1].ranges)
    if speed == Speed.UNKNOWN or (sign in ("exp", "**") and not last.is_finite):
        return Growth(ranges, Speed.UNKNOWN)
    if sign == "log" or Interval.of(ranges).is_finite:
        return Growth(ranges)
    divides = not (1 / last).is_finite if sign == "/" else sign == "**" and np.any(last.low < 0)
    return Growth(ranges, Speed.POLE if divides else speed)


def in_pieces(ranges: Sequence[Interval]) -> list[Interval]:
    """Each range cut up along an axis of its own. Whole, p + (1 - p) would seem to reach 0."""
    if 2 ** len(ranges) > MAX_BOXES:
        return list(ranges)
    count = int(MAX_BOXES ** (1 / len(ranges)))
    cuts = [np.linspace(whole.low, whole.high, count + 1) for whole in ranges]
    lows, highs = np.ix_(*(x[:-1] for x in cuts)), np.ix_(*(x[1:] for x in cuts))
    return list(map(Interval, lows, highs))
