"""Interval arithmetic (Moore 1966): a result holds every value that its operands' ranges allow.

Like a `Dual`, an `Interval` can be given to a function that is written for numpy arrays.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import EPSILON

_LARGEST = sys.float_info.max
_RISING = {"exp", "expm1", "arctan", "sinh", "tanh", "arcsinh", "erf", "sign", "floor", "ceil"}


class Interval:
    """Arrays of ranges, each from `low` to `high`. Results are rounded outward.

    Where a function has no value in part of a range, as sqrt below 0, that part is left out.

    >>> x = Interval(np.array(-1.0), np.array(2.0))
    >>> y = x**2 - 1
    >>> round(float(y.low), 9), round(float(y.high), 9)
    (-1.0, 3.0)
    """

    __slots__ = ("high", "low")

    def __init__(self, low: Any, high: Any) -> None:
        self.low, self.high = low, high

    @staticmethod
    def of(x: Any) -> Interval:
        """A number or an array as ranges of no width."""
        if isinstance(x, Interval):
            return x
        if np.iscomplexobj(x):
            raise TypeError("An interval holds real numbers.")
        x = np.asarray(x, float)
        return Interval(x, x)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self.low))

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.low).all() and np.isfinite(self.high).all())

    def _both(self, function: Callable[[Any], Any]) -> Interval:
        return Interval(function(self.low), function(self.high))

    def __getitem__(self, key: Any) -> Interval:
        return self._both(operator.itemgetter(key))

    def reshape(self, *shape: int) -> Interval:
        return self._both(lambda end: end.reshape(shape))

    def clip(self, least: Any, most: Any) -> Interval:
        """The part that is left, if the values are known to lie between these limits."""
        return self._both(lambda end: np.clip(end, least, most))

    def sum(self, axis: int) -> Interval:
        rounding = EPSILON * self.shape[axis]
        low = (self.low - rounding * abs(self.low)).sum(axis)
        high = (self.high + rounding * abs(self.high)).sum(axis)
        return _outward(low, high)

    def __add__(self, other: Any) -> Interval:
        other = self.of(other)
        return _outward(self.low + other.low, self.high + other.high)

    def __mul__(self, other: Any) -> Interval:
        other = self.of(other)
        factors = [other.low] if other.low is other.high else [other.low, other.high]
        products = [end * factor for end in (self.low, self.high) for factor in factors]
        low, high = reduce(np.fmin, products), reduce(np.fmax, products)
        if np.isnan(low).any():  # 0 times a number of any size
            low, high = np.where(np.isnan(low), 0, low), np.where(np.isnan(high), 0, high)
        return _outward(low, high)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low)

    def __sub__(self, other: Any) -> Interval:
        return self + -self.of(other)

    def __rsub__(self, other: Any) -> Interval:
        return self.of(other) - self

    def __truediv__(self, other: Any) -> Interval:
        return self * self.of(other) ** -1.0

    def __rtruediv__(self, other: Any) -> Interval:
        return self.of(other) / self

    def __abs__(self) -> Interval:
        nearest_zero = np.maximum(np.maximum(self.low, -self.high), 0)
        return Interval(nearest_zero, np.maximum(-self.low, self.high))

    def __pow__(self, power: Any) -> Interval:
        if isinstance(power, Interval):
            corners = [abs(a) ** b for a in (self.low, self.high) for b in (power.low, power.high)]
            return _hull(corners, unknown=self.low < 0)
        if power == 1:
            return self
        if power % 2 == 1:  # it keeps the sign, and may jump at 0
            low, high = self.low + 0.0, -(0.0 - self.high)  # an end of 0 is met from inside
            return _hull([low**power, high**power], unknown=(power < 0) & (low < 0) & (high > 0))
        base = abs(self if power % 2 == 0 else self.clip(0, None))
        return _hull([abs(base.low) ** power, abs(base.high) ** power])

    def __rpow__(self, base: Any) -> Interval:
        return self.of(base) ** self

    def __matmul__(self, matrix: Array) -> Interval:
        """The product with a matrix of plain numbers, by way of midpoints and radii."""
        middle, radius = (self.low + self.high) / 2, (self.high - self.low) / 2
        rounding = EPSILON * (len(matrix) + 2) * (abs(middle) + radius)
        middle, radius = middle @ matrix, (radius + rounding) @ abs(matrix)
        return _outward(middle - radius, middle + radius)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__" or options:
            return NotImplemented
        if name in _RISING:
            return _outward(ufunc(self.low), ufunc(self.high))
        if name == "power":
            return self.of(operands[0]) ** operands[1]
        return _UFUNCS[name](*map(self.of, operands)) if name in _UFUNCS else NotImplemented

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        first, *rest = arguments
        if function in (np.stack, np.concatenate):
            parts = list(map(self.of, first))
            low = function([part.low for part in parts], *rest, **options)
            return Interval(low, function([part.high for part in parts], *rest, **options))
        if function in (np.broadcast_to, np.real):
            return self._both(lambda end: function(end, *rest, **options))
        return NotImplemented


def _outward(low: Any, high: Any) -> Interval:
    """A little more than the range, for its rounding. An end that is NaN becomes infinite."""
    low, high = np.minimum(low, _LARGEST), np.maximum(high, -_LARGEST)
    low = np.fmax(low - 2 * EPSILON * abs(low), -np.inf)
    high = np.fmin(high + 2 * EPSILON * abs(high), np.inf)
    return Interval(low, high)


def _hull(ends: Sequence[Any], unknown: Any = False) -> Interval:
    """The range that holds all the `ends`. Where it is `unknown`, all numbers."""
    low, high = reduce(np.minimum, ends), reduce(np.maximum, ends)
    if np.any(unknown):
        low, high = np.where(unknown, -np.inf, low), np.where(unknown, np.inf, high)
    return _outward(low, high)


def _wave(function: np.ufunc, peak: float, x: Interval) -> Interval:
    """cos or sin, whose maximum is at `peak`. It is monotone between a peak and a trough."""
    at_low, at_high = function(x.low), function(x.high)
    first, last = (x.low - peak) / math.tau, (x.high - peak) / math.tau  # in turns from a peak
    holds_peak = np.ceil(first) <= last
    holds_trough = np.ceil(first - 0.5) <= last - 0.5
    low = np.where(holds_trough, -1, np.minimum(at_low, at_high))
    high = np.where(holds_peak, 1, np.maximum(at_low, at_high))
    return _outward(low, high)


def _log(x: Interval) -> Interval:
    x = x.clip(0, None)
    return _outward(np.log(x.low), np.log(x.high))


def _cosh(x: Interval) -> Interval:
    x = abs(x)
    return _outward(np.cosh(x.low), np.cosh(x.high))


_UFUNCS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "absolute": abs,
    "conjugate": lambda x: x,
    "sqrt": lambda x: x**0.5,
    "log": _log,
    "cosh": _cosh,
    "cos": partial(_wave, np.cos, 0),
    "sin": partial(_wave, np.sin, math.pi / 2),
}
