"""Newton's method for the maximum of a ratio of intensities.

Each path j has a unit vector z_j. In two dimensions that is its phasor (cos theta_j, sin theta_j).
The certificate also uses more dimensions. Near a point whose value is t, the ratio rises where
z* M z does, for M = L' diag(values - t weights) L and the lengths L. So each step is a damped
Newton step on that quadratic form, along the spheres (Absil, Mahony & Sepulchre 2008, chapter 6).

Throughout, an array of vectors has the shape (dimensions, paths) or (dimensions, outcomes).
"""

import math
from typing import NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import EPSILON

ROUNDING = 4 * EPSILON  # of an amplitude, against its paths laid end to end
LEAST_DAMPING = 1e-13  # turning all the paths together changes nothing, so some must remain
MOST_DAMPING = 1e6  # a step this short that still goes down has met rounding, not curvature
# What a step may leave of its squared residual. Rough steps end most climbs soon. One that takes
# longer is on a ridge, whose direction shows only in the last digits.
ROUGH, SOLVED = 1e-2, 1e-16
ROUGH_STEPS = 20
UNDERFLOW = 1e-290  # keeps a divisor above 0
MIN_STEPS, MAX_STEPS = 30, 200
MAX_WORK = 2**32  # multiplications, roughly. Between those limits, large problems get fewer steps
MAX_BENDS = 6
MAX_ITERATIONS = 120


class Point(NamedTuple):
    """A direction for each path, and what they give. Paths and outcomes are on the last axis."""

    directions: Array
    """The z_j."""
    amplitudes: Array
    """A(m), the sum of an outcome's lengths times the z_j."""
    shares: Array
    """Each outcome's intensity, over the normaliser."""
    normalizer: float
    value: float
    gains: Array
    """values - value * weights. Other points are better where sum(gains |A|^2) = z* M z > 0."""
    error: float
    """How much of the value may come from the rounding of the amplitudes."""

    def advantage_over(self, other: "Point") -> float:
        """How much higher its value is, even below the last digit. Rounding earns nothing."""
        if not (self.normalizer > 0 and other.normalizer > 0):
            return math.inf if self.normalizer > 0 else -math.inf
        return float(self.shares.dot(other.gains)) - self.error + other.error


class IntensityRatio:
    """sum(values |A|^2) / sum(weights |A|^2), where A(m) = sum over j of lengths[m, j] z_j.

    Each z_j is a unit vector. In two dimensions it is the phasor (cos theta_j, sin theta_j).
    """

    def __init__(self, lengths: Array, values: Array, weights: Array) -> None:
        self.lengths, self.values, self.weights = lengths, values, weights
        self.effort = 0  # the iterations of all its climbs so far
        self.squares = lengths**2
        self.noise = ROUNDING * lengths.sum(axis=1)

    def at(self, vectors: Array) -> Point:
        """The point at which each path has the direction of its column of `vectors`."""
        directions = vectors / np.sqrt(_dots(vectors, vectors))
        amplitudes = directions.dot(self.lengths.T)
        intensities = _dots(amplitudes, amplitudes)
        normalizer = intensities.dot(self.weights)
        shares = intensities / normalizer
        value = float(shares.dot(self.values))
        gains = self.values - value * self.weights
        lost = float(shares.dot(gains))  # in rounding. The gains keep even what a float cannot
        value, gains = value + lost, gains - lost * self.weights
        intensity_errors = self.noise * (2 * np.sqrt(intensities) + self.noise)
        error = intensity_errors.dot(abs(gains)) / normalizer
        return Point(directions, amplitudes, shares, normalizer, value, gains, float(error))

    def half_gradient(self, point: Point) -> tuple[Array, Array]:
        """M z, which is half the gradient of z* M z, and its component y_j along each z_j.

        At a local maximum there is no other component. The y_j are then the Lagrange multipliers of
        the constraints |z_j| = 1.
        """
        mz = (point.amplitudes * point.gains).dot(self.lengths)
        return mz, _dots(point.directions, mz)

    def local_maximum(self, start: Array, enough: float = math.inf) -> Point:
        """A local maximum, to the last digits: a certificate is only as tight as its point.

        A climb that has turned slow ends at a value that is `enough`.
        """
        point = self.at(start)
        gradient, _ = self.half_gradient(point)
        steepness = abs(gradient).sum() / self._gradient_sizes(point).sum()
        damping = max(steepness, LEAST_DAMPING)
        work = len(start) * self.lengths.size * min(*self.lengths.shape, MAX_ITERATIONS)
        for step in range(min(max(MAX_WORK // work, MIN_STEPS), MAX_STEPS)):
            if not damping < MOST_DAMPING or (step >= ROUGH_STEPS and point.value >= enough):
                break
            trial, predicted_gain = self._step(
                point, damping, ROUGH if step < ROUGH_STEPS else SOLVED
            )
            actual_gain = trial.advantage_over(point)
            if (
                predicted_gain <= point.error
            ):  # too little to measure, but it still sharpens the angles
                return trial if actual_gain >= -point.error else point
            if actual_gain > 0:
                point = trial
            if actual_gain > predicted_gain / 2:
                damping = max(damping / 8, LEAST_DAMPING)
            elif not actual_gain > predicted_gain / 8:
                damping *= 4
        return point

    def _gradient_sizes(self, point: Point) -> Array:
        """The size of each path's gradient, if no part of it cancelled another."""
        sizes = np.sqrt(_dots(point.amplitudes, point.amplitudes)) + self.noise
        return np.asarray((abs(point.gains) * sizes).dot(self.lengths))

    def _step(self, point: Point, damping: float, tolerance: float) -> tuple[Point, float]:
        """Where a damped Newton step on z* M z leads, and the gain that it predicts."""
        z, gains = point.directions, point.gains
        mz, along = self.half_gradient(point)
        gradient = mz - along * z  # its part along the spheres
        shift = damping * self._gradient_sizes(point) + UNDERFLOW
        # Each path gets the curvature that it would have if it faced the pull of the others, as it
        # does at a maximum. So it turns there in one step, even from the opposite side.
        own = gains.dot(self.squares)
        facing = along - own
        pull = np.sqrt(facing**2 + _dots(gradient, gradient))
        turn = self._solve(z, gains, own + pull, shift, gradient, tolerance)
        predicted_gain = float(np.vdot(gradient, turn)) / point.normalizer
        # `facing` is the part of that pull along z, and the gradient is the part across it. So with
        # z scaled too, an undamped path that moves alone lands on the direction of its pull.
        trial = self.at(z * ((facing + shift) / (pull + shift)) + turn)
        # Where a likely outcome must stay cancelled, the way up is a narrow, curved ridge. A
        # straight step falls off it, and is bent back to the amplitudes that it aimed at.
        for _ in range(MAX_BENDS):
            if predicted_gain <= point.error or trial.advantage_over(point) > predicted_gain / 2:
                break
            aim = point.amplitudes + turn.dot(self.lengths.T)
            z, losses = trial.directions, np.minimum(gains, 0)
            back = ((trial.amplitudes - aim) * losses).dot(self.lengths)
            back -= _dots(z, back) * z
            bend = self._solve(z, losses, abs(own + pull), shift, back, tolerance)
            bent = self.at(z + bend)
            if not bent.advantage_over(trial) > 0:
                break
            trial = bent
        return trial, predicted_gain

    def _solve(
        self,
        z: Array,
        gains: Array,
        diagonal: Array,
        shift: Array,
        gradient: Array,
        tolerance: float,
    ) -> Array:
        """Solve (diagonal + shift - M) turn = gradient along the spheres, by conjugate gradients.

        M has a low rank, so a few iterations do. They stop where the surface curves upward.
        """
        scale, diagonal = 1 / (abs(diagonal) + shift), diagonal + shift
        turn, residual, direction = np.zeros(z.shape), gradient, gradient * scale
        size = first = np.vdot(residual, direction)
        enough = first * max(min(tolerance, np.vdot(direction, direction) / z.size), SOLVED)
        for iteration in range(MAX_ITERATIONS):
            self.effort += 1
            coupled = (direction.dot(self.lengths.T) * gains).dot(self.lengths)
            image = diagonal * direction - coupled + _dots(z, coupled) * z
            curvature = np.vdot(direction, image)
            if not curvature > 0:
                return turn if iteration else direction
            turn += size / curvature * direction
            residual = residual - size / curvature * image
            scaled = residual * scale
            previous, size = size, np.vdot(residual, scaled)
            if size <= enough:
                break
            direction = scaled + size / previous * direction
        return turn


def _dots(a: Array, b: Array) -> Array:
    """The dot product of each column of `a` with the same column of `b`."""
    return np.asarray(np.add.reduce(a * b))
