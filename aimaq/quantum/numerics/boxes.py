"""The maximum over a box, proved by interval branch and bound (Hansen & Walster 2004).

Each round bounds the function over every box that is left, drops those that cannot beat the best
point so far, and cuts up the others. A set of boxes is an `Interval` of the shape (boxes,
variables).
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual, Operand
from aimaq._support.numbers.interval import Interval
from aimaq.quantum.numerics.certificate import CERTIFIED

MAX_ROUNDS = 60
MAX_WORK = 2**21  # boxes times variables, in all the rounds. Past it, the bound so far has to do
ROUND_SIZE = 256  # fewer boxes than this take no less time, so they are cut more finely
CLOSE = CERTIFIED / 4  # against the range: it leaves the rest for the variables' own bounds
MOST_SIDES = 3  # that are cut in one round
WORTH_CUTTING = 1 / 8  # of what the most promising side of a box can gain

BoxFunction: TypeAlias = Callable[[Operand], Operand]
"""It takes points with the shape (points, variables): `Interval`s, or a `Dual` of them."""


class BranchAndBound:
    """The search for the maximum of a `function` between `low` and `high`.

    Args:
        rounding: how far rounding can move its values.
        slacks: functions that must be 0 or more at a point that counts.
        multipliers: a weight of 0 or more for each slack. Adding the weighted slacks can only raise
            the function at such a point, and Lagrange's multipliers make it flat at the maximum.
        work: a limit on boxes times variables.

    Attributes:
        best, worst: the highest and the lowest value that some point is known to have.
    """

    def __init__(
        self,
        function: BoxFunction,
        low: Array,
        high: Array,
        rounding: float,
        slacks: Sequence[BoxFunction] = (),
        multipliers: Sequence[float] = (),
        work: int = MAX_WORK,
    ) -> None:
        self._function, self._whole, self._rounding = function, Interval(low, high), rounding
        self._slacks, self._multipliers, self._work = slacks, multipliers, work
        self.best, self.worst = -math.inf, math.inf
        self._point = (low + high) / 2

    def maximum(self) -> tuple[Array, float]:
        """The best point found, and a value that no point exceeds: -inf if no point counts."""
        boxes, dropped = self._whole[None], -math.inf  # the highest ceiling of a dropped box
        if not np.isfinite(boxes.high - boxes.low).all():
            return self._unbounded(boxes)
        boxes = _cut(boxes, boxes.high - boxes.low)
        for _ in range(MAX_ROUNDS):
            self._work -= boxes.low.size
            boxes, ceilings, gains = self._bounded(boxes)
            outer = max(dropped, ceilings.max(initial=-math.inf))
            tolerance = CLOSE * max(self.best - self.worst, 0) + self._rounding
            hopeful = ceilings > self.best + tolerance
            dropped = ceilings[~hopeful].max(initial=dropped)
            if not hopeful.any() or self._work < 2**MOST_SIDES * boxes[hopeful].low.size:
                break
            boxes = _cut(boxes[hopeful], gains[hopeful])
        return self._point, float(max(outer, self.best))

    def _unbounded(self, box: Interval) -> tuple[Array, float]:
        """A side without end can be dealt with only if the function falls along it."""
        result = self._function(_with_derivatives(box))
        box, _ = self._monotone(box, result)
        if not np.isfinite(box.high - box.low).all():
            return self._point, float(result.value.high.max())
        self._whole = box[0]
        return self.maximum()

    def _bounded(self, boxes: Interval) -> tuple[Interval, Array, Array]:
        """The boxes, perhaps shrunk; the most that each can hold; and what each side can gain."""
        duals = _with_derivatives(boxes)
        function, slacks = self._function(duals), [slack(duals) for slack in self._slacks]
        is_useless = np.zeros(len(boxes.low), bool)
        if not slacks:
            boxes, is_useless = self._monotone(boxes, function)

        centres = Interval.of((boxes.low + boxes.high) / 2)
        value, slack_values = self._function(centres), [slack(centres) for slack in self._slacks]
        self._note(centres.low, value, slack_values)
        ceilings, gains = _ceiling(boxes, function, value)

        for slack, at_centre in zip(slacks, slack_values, strict=True):
            most, its_gains = _ceiling(boxes, slack, at_centre)
            is_useless |= most < 0
            may_fail = at_centre.low < 0
            gains = np.where(may_fail[:, None], np.maximum(gains, its_gains), gains)
        if any(self._multipliers):
            for weight, slack, at_centre in zip(
                self._multipliers, slacks, slack_values, strict=True
            ):
                function, value = function + slack * weight, value + at_centre * weight
            ceilings = np.fmin(ceilings, _ceiling(boxes, function, value)[0])
        return boxes, np.where(is_useless, -np.inf, ceilings), gains

    def _monotone(self, boxes: Interval, function: Dual) -> tuple[Interval, Array]:
        """Where the function only rises along a side, the maximum is on that face of the box.

        If the face is not on the outside of the whole, the next box has it too, and this is
        useless.
        """
        slope_low, slope_high = function.derivatives.low.T, function.derivatives.high.T
        is_finite = np.isfinite(function.value.high - function.value.low)[:, None]
        rises = is_finite & (slope_low >= 0) & np.isfinite(boxes.high)
        falls = is_finite & (slope_high <= 0) & np.isfinite(boxes.low)
        leads_on = rises & (slope_low > 0) & (boxes.high < self._whole.high)
        leads_on |= falls & (slope_high < 0) & (boxes.low > self._whole.low)
        low = np.where(rises, boxes.high, boxes.low)
        return Interval(low, np.where(falls, low, boxes.high)), leads_on.any(axis=1)

    def _note(self, points: Array, values: Interval, slacks: Sequence[Interval]) -> None:
        counts = np.isfinite(values.high - values.low)
        for slack in slacks:
            counts &= slack.low >= 0
        if counts.any():
            found = values.low[counts]
            if found.max() > self.best:
                self.best, self._point = found.max(), points[counts][found.argmax()]
            self.worst = min(self.worst, found.min())


def _with_derivatives(boxes: Interval) -> Dual:
    return Dual(boxes, Interval.of(Dual.of_points(boxes.low).derivatives))


def _ceiling(boxes: Interval, function: Dual, at_centre: Interval) -> tuple[Array, Array]:
    """The most that a function can be in each box, and each side's part in that.

    By the mean value theorem, a side adds at most its steepest slope times half its width.
    """
    widths = boxes.high - boxes.low
    gains = np.where(widths > 0, abs(function.derivatives).high.T * widths / 2, 0)
    return np.fmin(function.value.high, at_centre.high + gains.sum(axis=1)), gains


def _cut(boxes: Interval, gains: Array) -> Interval:
    """Each box in pieces, across those of its sides that can gain the most."""
    low, high = boxes.low, boxes.high
    is_blind = ~np.isfinite(gains).all(axis=1, keepdims=True)
    gains = np.where(is_blind, (high - low) * (1 + np.isinf(gains)), gains)
    n_sides = min(low.shape[1], MOST_SIDES)
    for_each_box = ROUND_SIZE / len(low)
    pieces = max(int(for_each_box ** (1 / max(n_sides, 1))), 2)
    worthwhile = gains > WORTH_CUTTING * gains.max(axis=1, keepdims=True, initial=0)
    ranks = (-gains).argsort(axis=1).argsort(axis=1)
    for rank in range(n_sides):
        across = (ranks == rank) & worthwhile
        counts = np.where(across.any(axis=1), pieces, 1)
        low, high, ranks, worthwhile, across = (
            array.repeat(counts, axis=0) for array in (low, high, ranks, worthwhile, across)
        )
        firsts = (counts.cumsum() - counts).repeat(counts)
        piece = (np.arange(len(low)) - firsts)[:, None]
        width = (high - low) / pieces
        is_inner = across & (piece < pieces - 1)
        high = np.where(is_inner, low + (piece + 1) * width, high)
        low = np.where(across, low + piece * width, low)
    return Interval(low, high)
