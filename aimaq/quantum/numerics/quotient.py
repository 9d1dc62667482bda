"""One ratio of two sums over the same intensities, such as P(X=1) / P(X=2)."""

from __future__ import annotations

import math

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array
from aimaq.quantum.numerics.amplitudes import Amplitudes
from aimaq.quantum.numerics.certificate import CERTIFIED
from aimaq.quantum.numerics.mean import Mean
from aimaq.quantum.numerics.objective import Extreme, Objective

MAX_STEPS = 32
GAPS = (CERTIFIED / 100, CERTIFIED / 2, CERTIFIED**0.5, 1)  # of levels to prove, against the range


class Quotient(Objective):
    """The sum of u(m) |A(m)|^2 over the sum of w(m) |A(m)|^2, for `values` u and `weights` w."""

    def __init__(self, amplitudes: Amplitudes, values: Array, weights: Array) -> None:
        rows = np.flatnonzero(amplitudes.possible & ((values != 0) | (weights != 0)))
        amplitudes, values, weights = amplitudes.select(rows), values[rows], weights[rows]
        if amplitudes.classical.astype(float) @ weights < 0:
            values, weights = -values, -weights
        self.top, self.bottom = Mean(amplitudes, values), Mean(amplitudes, weights)
        self.n_phases = amplitudes.n_phases

    def at(self, angles: Array) -> float:
        return self.top.at(angles) / (self.bottom.at(angles) or math.nan)

    def over(self, points: Array) -> Array:
        return numbers.divide(self.top.over(points), self.bottom.over(points))

    def with_gradient(self, angles: Array) -> tuple[float, Array]:
        top, top_gradient = self.top.with_gradient(angles)
        bottom, bottom_gradient = self.bottom.with_gradient(angles)
        ratio = top / (bottom or math.nan)
        return ratio, (top_gradient - ratio * bottom_gradient) / (bottom or math.nan)

    @property
    def cost(self) -> int:
        return 2 * self.top.cost

    @property
    def scale(self) -> float:
        return self.top.scale / self.bottom.scale

    def extreme(self, sign: int, starts: int | None, seed: int) -> Extreme:
        amplitudes, values, weights = (
            self.top.amplitudes,
            sign * self.top.values,
            self.bottom.values,
        )
        angles, outer = np.zeros(self.n_phases), math.inf
        if weights.min() >= 0:  # then it is a weighted mean of these terms
            outer = np.where(weights > 0, values / weights, values * math.inf).max()
            if proof := amplitudes.prove(values, weights, starts, seed):
                return Extreme(self.at(proof.angles), proof.angles, sign * proof.outer)
        if amplitudes.PROVABLE and self.bottom.extreme(-1, starts, seed).outer >= 0:
            angles, level = self._dinkelbach(sign, starts, seed)
            outer = min(outer, level)
        return Extreme(self.at(angles), angles, sign * outer)

    def _dinkelbach(self, sign: int, starts: int | None, seed: int) -> tuple[Array, float]:
        """The ratio passes a level t just where the mean of u - t w passes 0 (Dinkelbach 1967)."""

        def excess(level: float) -> Extreme:
            gains = sign * self.top.values - level * self.bottom.values
            return Mean(self.top.amplitudes, gains).extreme(+1, starts, seed)

        angles = np.zeros(self.n_phases)
        first = best = sign * self.at(angles)
        if math.isnan(first):
            return angles, math.inf
        for _ in range(MAX_STEPS):
            better = excess(best).angles
            if not (value := sign * self.at(better)) > best + self.rounding(best):
                break
            best, angles = value, better
        spread = best - first or self.scale * CERTIFIED**0.5
        levels = (best + gap * spread + self.rounding(best) for gap in GAPS)
        return angles, next((level for level in levels if excess(level).outer <= 0), math.inf)
