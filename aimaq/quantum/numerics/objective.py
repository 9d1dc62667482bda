"""What a search needs to know of a function of the phases."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array
from aimaq._support.tolerances import NOISE


class Extreme(NamedTuple):
    """The best `value` found, its `angles`, and an `outer` value that no angles can pass."""

    value: float
    angles: Array
    outer: float


class Differentiable(Immutable, ABC):
    """A value and its gradient, at one angle for each of `n_phases`."""

    n_phases: int

    @property
    @abstractmethod
    def cost(self) -> int:
        """Roughly how many numbers one evaluation handles."""

    @property
    @abstractmethod
    def scale(self) -> float:
        """The size of the terms that add up to the value."""

    @abstractmethod
    def at(self, angles: Array) -> float:
        """The value at one point, or NaN if there is none."""

    @abstractmethod
    def over(self, points: Array) -> Array:
        """The same for each row of `points`."""

    @abstractmethod
    def with_gradient(self, angles: Array) -> tuple[float, Array]:
        """The value at one point, and its derivative by each angle."""

    def with_gradients(self, points: Array) -> tuple[Array, Array]:
        """The same for each row of `points`: the values, and a row of derivatives for each."""
        values, gradients = zip(*map(self.with_gradient, points), strict=True)
        return np.array(values), np.array(gradients)

    def rounding(self, value: float) -> float:
        """How far rounding can have moved such a value."""
        return NOISE * max(abs(value), self.scale)

    def canonical(self, angles: Array) -> Array:
        """Angles with the same value, of which the first is 0 and the second at most pi."""
        if len(angles) > 1 and (angles[1] - angles[0]) % (2 * np.pi) > np.pi:
            angles = -angles
        return np.asarray((angles - angles[:1]) % (2 * np.pi))


class Objective(Differentiable):
    """A function of the phases whose extremes can be found."""

    @abstractmethod
    def extreme(self, sign: int, starts: int | None, seed: int) -> Extreme:
        """The maximum (+1) or the minimum (-1). A search climbs from `starts` random points."""

    def approaches(self, sign: int) -> Iterable[Array]:
        """More angles near that extreme, where it is a limit that can be neared in many ways."""
        return ()

    def some_value(self) -> float:
        """A value that it takes. Its distance from an extreme is a part of its range."""
        return self.at(np.zeros(self.n_phases))
