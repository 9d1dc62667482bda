"""Born's rule, and the mean of the outcomes' values under it. A probability is such a mean."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import TooLargeError
from aimaq._support.numbers import Array, Number
from aimaq._support.tolerances import EPSILON, SAME_FLOAT
from aimaq.quantum.numerics import search
from aimaq.quantum.numerics.amplitudes import Amplitudes, PathAmplitudes, WorldAmplitudes
from aimaq.quantum.numerics.objective import Extreme, Objective

LEAST_INTENSITY = 1e-300  # keeps a logarithm or a quotient finite where everything cancels
MAX_LISTED = 2**12  # up to this many worlds, local phases get a bound from listing them
BLUR = 2 * EPSILON  # the rounding of an amplitude, against its paths laid end to end


def born(amplitudes: Amplitudes, angles: Array) -> Array:
    """|A(m)|^2, where A(m) is the sum over paths h of sqrt(P(m, h)) exp(i theta(m, h)).

    This is Born's rule: Moreira & Wichert (2014), equation 13.
    """
    return np.asarray(abs(amplitudes.add_paths(angles)) ** 2)


def born_range(amplitudes: Amplitudes, angles: Array) -> tuple[Array, Array]:
    """What `born` lies between, in spite of rounding. That matters where paths nearly cancel."""
    size, aligned = abs(amplitudes.add_paths(np.array([angles, 0 * angles])))
    return np.maximum(size - BLUR * aligned, 0) ** 2, (size + BLUR * aligned) ** 2


class Mean(Objective):
    """The sum of u(m) |A(m)|^2 over the sum of |A(m)|^2, for the `values` u of the outcomes m."""

    amplitudes: Amplitudes
    values: Array

    def __init__(self, amplitudes: Amplitudes, values: Array) -> None:
        self.__dict__.update(amplitudes=amplitudes, values=values, n_phases=amplitudes.n_phases)

    def at(self, angles: Array) -> float:
        if not len(angles):
            return self._constant
        intensities = born(self.amplitudes, angles)
        total = float(np.add.reduce(intensities))
        # Only near a cancellation can rounding hide that the phases drop out.
        if self.amplitudes.nearly_cancelled(total) and self.is_constant:
            return self._constant
        least, most = self.limits
        value = float(intensities.dot(self.floats)) / total if total else math.nan
        return min(max(value, least), most)

    def over(self, points: Array) -> Array:
        if self.is_constant:
            return np.full(len(points), self._constant)
        intensities = born(self.amplitudes, points)
        return numbers.divide(intensities @ self.floats, intensities.sum(1)).clip(*self.limits)

    def with_gradient(self, angles: Array) -> tuple[float, Array]:
        if self.is_constant:
            return self._constant, np.zeros(len(angles))
        intensities, gradient = self.amplitudes.pullback(angles)
        total = intensities.sum() + LEAST_INTENSITY
        value = float(intensities @ self.floats / total)
        return value, gradient((self.floats - value) / total)

    def with_gradients(self, points: Array) -> tuple[Array, Array]:
        if self.is_constant or not isinstance(self.amplitudes, PathAmplitudes):
            return super().with_gradients(points)
        intensities, gradient = self.amplitudes.pullback(points)
        totals = intensities.sum(axis=1, keepdims=True) + LEAST_INTENSITY
        values = intensities @ self.floats[:, None] / totals
        return values[:, 0], gradient((self.floats - values) / totals)

    def damped(self, visibility: Number) -> Mean | None:
        """With each cos term times the visibility, or None if its paths are not listed."""
        if visibility == 1:
            return self
        if not isinstance(self.amplitudes, PathAmplitudes):
            return None
        return Mean(self.amplitudes.damped(visibility), np.tile(self.values, 2))

    @cached_property
    def classical(self) -> Number:
        """The mean without interference, in the tables' own kind of number."""
        weights, values = numbers.unify([self.amplitudes.classical, self.values])
        return numbers.tidy(weights.dot(values) / weights.sum())

    @cached_property
    def is_constant(self) -> bool:
        """Whether the phases are known to cancel, which leaves the classical value."""
        possible = self.values[self.amplitudes.possible]
        same = bool((possible == possible[0]).all())
        return same or not self.n_phases or self.amplitudes.cancels(self.values)

    @cached_property
    def floats(self) -> Array:
        return numbers.as_floats(self.values, "Numeric work")

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value of an outcome, which rounding must not pass."""
        possible = self.floats[self.amplitudes.possible].tolist()
        return min(possible), max(possible)

    @property
    def _constant(self) -> float:
        return float(numbers.as_floats(np.array(self.classical), "Numeric work"))

    @property
    def cost(self) -> int:
        return self.amplitudes.cost

    @cached_property
    def scale(self) -> float:
        if self.is_constant:
            return abs(self._constant)
        weights = numbers.as_floats(self.amplitudes.classical, "Numeric work")
        return float(weights @ abs(self.floats) / weights.sum())

    def extreme(self, sign: int, starts: int | None, seed: int) -> Extreme:
        values = sign * self.floats
        ceiling = sign * self.limits[sign > 0]
        if self.is_constant:
            best = outer = sign * self._constant
            angles = np.zeros(self.n_phases)
        elif exact := self.amplitudes.exact_maximum(values):
            near = SAME_FLOAT * np.ptp(values)  # as near to a limit as angles need come
            enough = ceiling if exact.limit is None else exact.limit - near
            best, angles = search.best_of(self, sign, exact.angles, enough)
            if exact.limit is None:
                low, high = born_range(self.amplitudes, angles)
                luckiest = np.where(values >= best, high, low)
                outer = float(luckiest @ values / luckiest.sum())
            else:
                best = outer = exact.limit
        elif proof := self.amplitudes.prove(values, None, starts, seed):
            guesses = proof.angles, np.zeros(self.n_phases)
            (best, angles), outer = search.best_of(self, sign, guesses, proof.value), proof.outer
            if not proof.certified:
                outer = min(outer, self._unshared(values))
        else:
            outer, climbs = ceiling, self._climbs(values, starts, seed)
            if self.amplitudes.width * len(values) <= MAX_LISTED:
                with suppress(TooLargeError):
                    outer = self._unshared(values)
            best, angles = search.best_of(self, sign, climbs, outer - 2 * self.rounding(outer))
        outer = max(min(outer + self.rounding(outer), ceiling), best)
        return Extreme(sign * best + 0.0, angles, sign * outer + 0.0)

    def _unshared(self, values: Array) -> float:
        """The maximum if each outcome had phases of its own, which no other kind can pass."""
        joint, _ = self.amplitudes.listed()
        own = np.arange(joint.size).reshape(joint.shape)
        amplitudes = WorldAmplitudes(self.amplitudes.model, joint, joint.size, own)
        return Mean(amplitudes, values).extreme(+1, None, 0).outer

    def approaches(self, sign: int) -> Iterable[Array]:
        if exact := self.amplitudes.exact_maximum(sign * self.floats):
            yield from exact.angles

    def _climbs(self, values: Array, starts: int | None, seed: int) -> Iterator[Array]:
        """Local maxima of the value's log odds within its range, which stay steep at its ends."""
        possible = values[self.amplitudes.possible]
        gain, loss = values - possible.min(), possible.max() - values
        classical = numbers.as_floats(self.amplitudes.classical, "Numeric work")
        # The odds have no upper bound. Level them off where the value no longer changes.
        loss = loss + gain * EPSILON / 2 * min(
            1.0, classical @ loss / (classical @ gain + LEAST_INTENSITY)
        )

        def log_odds(angles: Array) -> tuple[float, Array]:
            intensities, gradient = self.amplitudes.pullback(angles)
            up, down = intensities @ gain + LEAST_INTENSITY, intensities @ loss + LEAST_INTENSITY
            return float(np.log(up) - np.log(down)), gradient(gain / up - loss / down)

        yield np.zeros(self.n_phases)
        for start in search.random_angles(self, starts, seed):
            yield search.ascend(log_odds, start)
