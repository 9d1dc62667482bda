"""Exact extremes of interference, from the fact that phasors cancel when they close a polygon.

docs/mathematics.md derives the method.
"""

import math
from collections.abc import Iterator

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import EPSILON

CLOSED = 4 * EPSILON  # a gap this small, against the perimeter, is the rounding of its sum
NO_LENGTH = 1e-150  # stands for a side of length 0 in a divisor, and cannot overflow
# Roots are found to the last digit of the ratio. Its best argument is a flat maximum, which needs
# fewer digits, but may lie very near to 0.
RATIO_TOLERANCE = {"xtol": 1e-16, "rtol": 4 * EPSILON}
ARGUMENT_TOLERANCE = {"xtol": 1e-18, "rtol": 1e-12}


def closing_angles(lengths: Array) -> Array:
    """Angles that make the sum of each row's phasors as short as it can be.

    The side at the median, the sides before it and the sides after it form a triangle. If the
    median side is longer than the rest together, the triangle folds flat against it.
    """
    running = np.cumsum(lengths, axis=-1)
    is_past_half = 2 * running >= running[..., -1:]
    median = is_past_half.argmax(axis=-1, keepdims=True)
    place = np.arange(lengths.shape[-1])
    first, middle, last = (
        np.where(group, lengths, 0).sum(axis=-1, keepdims=True)
        for group in (place < median, place == median, place > median)
    )
    # The half-angle form of the law of cosines stays accurate in a thin triangle.
    opposite = _root(last - middle + first) * _root(last + middle - first)
    adjacent = _root(middle + first - last) * _root(middle + first + last)
    turn = np.pi - 2 * np.arctan2(opposite, adjacent)
    back = np.angle(-middle - first * np.exp(1j * turn))
    return np.where(place < median, turn, np.where(place > median, back, 0.0))


def _root(lengths: Array) -> Array:
    """The square root, which is 0 where the sides fall short of a triangle."""
    return np.asarray(np.sqrt(np.maximum(lengths, 0)))


def can_cancel(lengths: Array) -> bool:
    """Whether the phasors can add up to 0: no side is longer than all the others together."""
    return bool(2 * lengths.max() - lengths.sum() <= CLOSED * lengths.sum())


def cancelling_angles(a: Array, b: Array) -> Iterator[Array]:
    """Angles at which b cancels and a does not. Both add up to 1. The best guess comes first.

    On ties, a cancels together with b. The later guesses then approach that point from a side on
    which |a.z| / |b.z| is large.
    """
    order = np.argsort(np.arctan2(a, b))  # so that the three sides get different shares of a

    def closed(lengths: Array) -> Array:
        angles = np.empty(len(order))
        angles[order] = closing_angles(lengths[order])
        return angles

    yield closed(b)
    for ratio in (1e5, 1e6, 1e4, 1e3, 1e2, 1e1):
        sides = a - 1j * ratio * b
        triangle = closed(abs(sides))
        yield triangle - np.angle(sides)
        yield -triangle - np.angle(sides)


def steepest_angles(a: Array, b: Array) -> Array:
    """The angles that maximise |a.z| / |b.z|, where both add up to 1 and b cannot cancel.

    The ratio w = a.z / b.z is within reach when the sides a - w b can close a polygon. At the
    largest |w|, the side k of the largest b is exactly as long as all the others together.
    """
    from scipy.optimize import brentq

    k = int(b.argmax())
    others = (np.arange(len(a)) != k) & (a + b > 0)
    a_others, b_others = a[others], b[others]

    def slack(ratio: float) -> tuple[float, float]:
        """The most by which the other sides can exceed side k at |w| = ratio, and arg w there."""
        near = abs(a[k] - ratio * b[k])  # side k at arg w = 0
        far = a[k] + ratio * b[k]  # and at pi
        # Measured against side k, each squared side is linear in t, so their sum is concave.
        start = (a_others - ratio * b_others) ** 2
        end = ((a_others + ratio * b_others) * (near / far)) ** 2
        change = end - start

        def sides(t: float) -> Array:
            return np.asarray(np.sqrt((1 - t) * start + t * end))

        def slope(t: float) -> float:
            return float((change / (sides(t) + NO_LENGTH)).sum())

        if slope(0) <= 0:
            t = 0.0
        elif slope(1) >= 0:
            t = 1.0
        else:
            t = brentq(slope, 0, 1, disp=False, **ARGUMENT_TOLERANCE)
        argument = 2 * math.atan2(math.sqrt(t) * near, math.sqrt(1 - t) * far)
        return float(sides(t).sum() - near), argument

    # The ratio can span many orders of magnitude, so the search runs on its logarithm.
    # All of them aligned, the phasors give a ratio of 1, so the answer is above 1/2.
    low = math.log1p(max(a[k] / b[k], 0.5))
    high = math.log1p(1 / (b[k] - b_others.sum()))

    def excess(x: float) -> float:
        return slack(math.expm1(x))[0]

    if excess(high) >= 0:
        root = high
    elif excess(low) <= 0:
        root = low
    else:
        root = brentq(excess, low, high, disp=False, **RATIO_TOLERANCE)
    ratio = math.expm1(root)
    argument = slack(ratio)[1]
    along = a - ratio * math.cos(argument) * b
    across = (0 if argument == math.pi else ratio * math.sin(argument)) * b
    angles = np.arctan2(across, along)
    angles[k] += np.pi  # side k points against the others
    return np.asarray(angles)
