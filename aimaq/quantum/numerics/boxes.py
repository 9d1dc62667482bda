"""The maximum of some arithmetic over a box of its variables, proved by branch and bound."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual
from aimaq._support.numbers.interval import Interval
from aimaq.quantum.numerics.certificate import CERTIFIED

PIECES = 8
MAX_CUTS = 24  # by then a side is as short as floats allow
MAX_CELLS = 2**12  # of boxes times variables. Past it, the bound so far has to do.
CLOSE = CERTIFIED / 100  # against the range: it leaves the rest for the variables' own bounds


def maximum_over(
    function: Callable[[Sequence[Any]], Any], low: Array, high: Array, rounding: float
) -> tuple[Array, float]:
    """The best point found between `low` and `high`, and a value that no point there exceeds."""
    low, high, units = low[:, None], high[:, None], np.eye(len(low))[..., None]
    best, worst, settled, point = -np.inf, np.inf, -np.inf, (low + high)[:, 0] / 2
    for _ in range(MAX_CUTS):
        boxes = zip(map(Interval, low, high), map(Interval.of, units), strict=True)
        result = function([Dual(*pair) for pair in boxes])
        value, slope = result.value, result.derivatives
        # Where it only rises or only falls along a side, the maximum is at that end.
        bounded = np.isfinite(value.high - value.low)
        low = np.where(bounded & (slope.low >= 0) & np.isfinite(high), high, low)
        high = np.where(bounded & (slope.high <= 0) & np.isfinite(low), low, high)
        if not np.isfinite(high - low).all():
            return point, float(value.high.max())
        centre = (low + high) / 2
        there = function(list(map(Interval.of, centre)))
        if (found := np.isfinite(there.high - there.low)).any():
            if (top := there.low[found].max()) > best:
                best, point = top, centre[:, found][:, there.low[found].argmax()]
            worst = min(worst, there.low[found].min())
        # By the mean value theorem, this much can be gained along each side.
        gains = np.where(high > low, abs(slope).high * (high - low) / 2, 0)
        ceiling = np.fmin(value.high, there.high + gains.sum(axis=0))
        hopeful = ceiling > best + CLOSE * max(best - worst, 0) + rounding
        outer = max(settled, ceiling.max())
        settled = ceiling[~hopeful].max(initial=settled)
        if not 0 < np.count_nonzero(hopeful) * len(low) <= MAX_CELLS:
            break
        sides = np.where(np.isfinite(gains).all(axis=0), gains, high - low).argmax(axis=0)
        low, high = _cut(low[:, hopeful], high[:, hopeful], sides[hopeful])
    return point, float(outer)


def _cut(low: Array, high: Array, sides: Array) -> tuple[Array, Array]:
    """Each box in `PIECES`, across one of its `sides`."""
    marks = np.linspace(low, high, PIECES + 1, axis=-1)
    across = (np.arange(len(low))[:, None] == sides)[..., None]
    lows = np.where(across, marks[..., :-1], low[..., None])
    highs = np.where(across, marks[..., 1:], high[..., None])
    return lows.reshape(len(low), -1), highs.reshape(len(low), -1)
