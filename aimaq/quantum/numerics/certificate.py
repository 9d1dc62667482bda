"""The maximum over shared phases, with a proof that no angles can beat it.

Let L hold the lengths sqrt(P(m, h)), and z the paths' unit phasors. The ratio is at most a level t
exactly where z* M z <= 0, for M = L' diag(values - t weights) L.

A *certificate* is a real vector y, with an entry for each path, such that sum(y) <= 0 and
diag(y) - M has no negative eigenvalue. Then z* M z <= z* diag(y) z = sum(y) <= 0 at all angles,
since each |z_j| is 1. This is weak duality for the semidefinite relaxation of the problem.

The steps are:

1. Climb to a local maximum. Its Lagrange multipliers are the candidate for y.
2. Test that candidate at a level just above the maximum. If it passes, the maximum is global.
3. If not, climb on with unit vectors of more dimensions, which solves the relaxation (Burer &
   Monteiro 2003). Its value has a certificate, and so is an outer bound.
4. Try other starts, until one reaches the outer bound or the patience runs out.

docs/mathematics.md works through an example. `dominance.py` holds the test itself.
"""

import math
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import EPSILON, NOISE
from aimaq.quantum.numerics.dominance import dominates
from aimaq.quantum.numerics.newton import ROUNDING, IntensityRatio, Point

CERTIFIED = 1e-6  # a value this near to its outer bound, against the range, counts as proved
# The levels tried above a value, against the range. A proof needs some room for its rounding.
TIGHT = (CERTIFIED / 1000, CERTIFIED / 30, CERTIFIED * 0.9)
DEPENDENT = 1e-13  # outcomes this near to a linear relation obey it, as proportional ones do
SPARE = 0.01  # the share of a proof's room that is spent on lifting multipliers off 0
FLAT = 1e-10  # the squared extent below which a dimension is not in use
UNBOUNDED = 1e15  # a ratio this many times its classical size has a normaliser that cancels
NUDGE = 0.1  # how far a point is pushed into new dimensions, where it has no slope
DIMENSIONS = (4, 8, 16)
MAX_STARTS = 16
SEARCH_CELLS = 2**21  # large problems get fewer starts
PATIENCE = 10_000  # and so do those whose climbs have taken this many iterations


class Proof(NamedTuple):
    """The best `angles` found, their `value`, and an `outer` bound that no angles exceed."""

    angles: Array
    value: float
    outer: float
    certified: bool
    """Whether the two agree, to within `CERTIFIED` of the range."""


def prove_maximum(
    lengths: Array,
    values: Array,
    weights: Array | None = None,
    starts: int | None = None,
    seed: int = 0,
) -> Proof:
    """The maximum of sum(values |A|^2) / sum(weights |A|^2), where A = lengths @ exp(i angles).

    It stops at the first proof. Without one, `outer` comes from the semidefinite relaxation, and
    is infinite if the ratio may be unbounded.

    Args:
        lengths: sqrt(P(m, h)), with a row for each outcome and a column for each path.
        values: what each outcome counts in the numerator.
        weights: what it counts in the normaliser, 1 by default. None is negative, and some
            possible outcome has a positive one.
        starts: the most climbs to make.
        seed: of the points that they start from.

    >>> joint = np.array([[40, 3, 1, 2], [12, 9, 2, 1], [20, 1, 6, 3]]) / 100
    >>> proof = prove_maximum(np.sqrt(joint), np.array([1.0, 2.0, 3.0]))
    >>> round(proof.value, 6), round(proof.outer, 6)
    (2.086748, 2.086748)
    """
    weights = np.ones(len(values)) if weights is None else weights
    rows = lengths.any(axis=1) & ((values != 0) | (weights != 0))
    paths = lengths[rows].any(axis=0)
    live = lengths[rows].compress(paths, axis=1)
    patience = math.inf if starts else PATIENCE
    starts = starts or min(max(SEARCH_CELLS // live.size, 2), MAX_STARTS)
    with np.errstate(all="ignore"):  # a step that overflows is not taken, and such a test fails
        prover = _Prover(live / live.max(), values[rows], weights[rows], seed)
        prover.search(starts, patience)
    best, outer = prover.best, prover.outer
    angles = np.zeros(len(paths))
    angles[paths] = np.arctan2(best.directions[1], best.directions[0])
    return Proof(angles, min(best.value, outer), outer, prover.is_proved(best))


class _Prover(IntensityRatio):
    """One search for a maximum and its proof.

    Attributes:
        best: the highest point found so far.
        outer: the lowest level that has been proved so far.
        lowest: the lowest value met. Tolerances are shares of the range from there to the best.
    """

    def __init__(self, lengths: Array, values: Array, weights: Array, seed: int) -> None:
        super().__init__(lengths, values, weights)
        self.rng = np.random.default_rng(seed)
        aligned = np.ones((2, lengths.shape[1]))
        self.best = self.at(aligned)
        self.outer = self._ceiling()
        self.relaxed = self.best
        classical = self.squares.sum(axis=1)
        classical /= classical.dot(weights)
        self.lowest = float(np.fmin(classical.dot(values), self.best.value))
        self.endless = UNBOUNDED * classical.dot(abs(values))

    def search(self, starts: int, patience: float) -> None:
        """Climb from so many `starts`, or until the climbs have taken `patience` iterations."""
        for attempt, start in enumerate(islice(self._starts(), starts)):
            point = self._climb(start)
            is_better = point.advantage_over(self.best) > 0
            if is_better:
                self.best = point
            if is_better or attempt == 0:
                self._prove(self.best)
            if attempt == 0 and not self._is_done():
                self.relaxed = self._relax(self.best)
            if self._is_done() or (attempt >= 2 and self.effort > patience):
                return

    def _climb(self, start: Array) -> Point:
        return self.local_maximum(start, self.outer - NOISE * (self.outer - self.lowest))

    def _starts(self) -> Iterator[Array]:
        yield self._random(2)
        yield _flattened(self.relaxed.directions)
        # An unlikely outcome of great value is felt only once all the others have cancelled.
        worth = self.values / self.weights
        is_best = worth >= worth.max()
        odds_of_best = IntensityRatio(self.lengths, 1.0 * is_best, 1.0 * ~is_best)
        yield odds_of_best.local_maximum(self._random(2)).directions
        while True:
            yield self._random(2)

    def _is_done(self) -> bool:
        return self.is_proved(self.best) or self.best.value > self.endless

    def is_proved(self, point: Point) -> bool:
        room = self._room(point, CERTIFIED) + ROUNDING * abs(point.value)
        return bool(self.outer <= point.value + room)

    def _random(self, dimension: int) -> Array:
        return self.rng.standard_normal((dimension, self.lengths.shape[1]))

    def _room(self, point: Point, gap: float) -> float:
        """The share `gap` of the range of values, as far as that is known, plus the rounding."""
        rounding = NOISE * point.shares.dot(abs(point.gains))
        return float(gap * max(point.value - self.lowest, 0) + rounding)

    def _prove(self, point: Point) -> bool:
        """Try to bring the outer bound down to the point."""
        return any(self._holds(point, self._room(point, gap)) for gap in TIGHT)

    def _relax(self, point: Point) -> Point:
        """Climb on in more dimensions (Burer & Monteiro). With enough, every maximum is global."""
        for dimension in DIMENSIONS:
            start = NUDGE * self._random(dimension)
            start[: len(point.directions)] += point.directions
            previous, point = point, self._climb(start)
            if self._prove(point):
                return point
            if dimension > min(self.lengths.shape) or point.advantage_over(previous) <= self._room(
                point, 0
            ):
                break
        # No tight level holds, so find the lowest of ever higher ones that does. Each that
        # holds lowers `outer`, so the result of the bisection is not needed.
        rooms = self._room(point, CERTIFIED) * 2.0 ** np.arange(64)
        bisect(rooms, False, key=lambda room: self._holds(point, room))
        return point

    def _holds(self, point: Point, room: float) -> bool:
        """Whether no angles beat the point by `room`. If so, that lowers the outer bound."""
        # The level is value + shift. Kept in two parts, it can lie within the last digit of a 1.
        gains = self.values - point.value * self.weights
        shift = point.shares.dot(gains) + room
        level = math.nextafter(point.value + shift, math.inf)
        if level >= self.outer:
            return True
        # Each gain is raised by all that rounding may have taken from it. That makes the test
        # harder.
        products = (abs(shift) + abs(point.value) * (self.weights != 1)) * self.weights
        gains = gains - shift * self.weights + 2 * EPSILON * (abs(gains) + products)

        candidates = self._candidates(point, gains, room)
        is_dominated = any(dominates(y, self.lengths, gains) for y in candidates)
        holds = is_dominated or self._never_gains(gains)
        if holds:
            self.outer = level
        return holds

    def _ceiling(self) -> float:
        """A weighted mean is at most its largest term."""
        terms = np.where(self.weights > 0, self.values / self.weights, self.values * math.inf)
        rounded = (self.weights != 1) & (terms != 0) & np.isfinite(terms)
        return float(np.where(rounded, np.nextafter(terms, math.inf), terms).max())

    def _candidates(self, point: Point, gains: Array, room: float) -> Iterator[Array]:
        """Vectors y to test at a level that is `room` above the point, from its multipliers."""
        _, multipliers = self.half_gradient(point)
        size = abs(multipliers).sum()
        if not 0 < size < math.inf:
            return
        room = min(room, size / point.normalizer)
        # The test divides by each y, so a small share of the room is spent on keeping them from 0.
        floor = (abs(gains) * self.noise).dot(self.lengths)
        floor = floor / floor.sum() * (SPARE * room * point.normalizer)
        correction = room / 2 * self._dual_correction(point, abs(multipliers) / size)
        for y in (multipliers + correction, multipliers):
            y = np.where(y > -floor, np.maximum(y, floor), y)
            # Scale the negative ones, so that the sum is just below 0 in spite of rounding.
            negative = y < 0
            balance = y[~negative].sum() / -y[negative].sum()
            y[negative] *= (1 + 16 * ROUNDING) * balance
            yield y

    def _dual_correction(self, point: Point, shares: Array) -> Array:
        """A change of y that lifts all the zero eigenvalues of diag(y) - M alike.

        At a maximum, each coordinate of z is an eigenvector with the eigenvalue 0. Raising the
        level adds a multiple of the normaliser's matrix, which may lift one of those and leave
        another at 0. This finds the least change, weighted by each path's share of |y|, that evens
        them out.
        """
        # A basis of those eigenvectors, which is orthonormal under the shares.
        z = point.directions
        extents, axes = np.linalg.eigh((z * shares).dot(z.T))
        basis = (axes / np.sqrt(extents)).T[extents > FLAT].dot(z)
        # In that basis: what the normaliser's matrix lacks of a multiple of the identity.
        amplitudes = basis.dot(self.lengths.T)
        normalizer = (amplitudes * self.weights).dot(amplitudes.T)
        lacking = point.normalizer * np.eye(len(basis)) - normalizer
        # Each entry of that matrix is one linear equation in the change.
        i, j = np.triu_indices(len(basis))
        products = basis[i] * basis[j]
        gram = (products * shares).dot(products.T)
        mixture, *_ = np.linalg.lstsq(gram, lacking[i, j], FLAT)
        return np.asarray(shares * mixture.dot(products))

    def _never_gains(self, gains: Array) -> bool:
        """Whether y = 0 is a certificate. No other can be, if the normaliser can vanish.

        Where all amplitudes cancel, z* M z is 0 at every level, so sum(y) cannot be negative.
        Then M itself must have no positive eigenvalue, which takes outcomes that depend on others.
        """
        basis, doubt = self._span
        if basis.shape[1] == len(gains):
            return False
        scaled = np.sqrt(abs(gains))[:, None] * basis
        if not np.isfinite(scaled).all():
            return False
        axes, sizes, _ = np.linalg.svd(scaled, full_matrices=False)
        form = (axes.T * np.sign(gains)).dot(axes)
        largest = np.linalg.eigvalsh(form)[-1]
        return bool(largest + doubt * sizes[0] / sizes[-1] <= 0)

    @cached_property
    def _span(self) -> tuple[Array, float]:
        """A basis of the amplitudes that any z can give, unit or not, and its relative error."""
        balanced = self.lengths / self.lengths.max(axis=1, keepdims=True)
        balanced /= balanced.max(axis=0)
        norms = np.linalg.norm(balanced, axis=1, keepdims=True)
        axes, sizes, _ = np.linalg.svd(balanced / norms, full_matrices=False)
        rank = np.count_nonzero(sizes > DEPENDENT * sizes[0])
        basis = self.lengths.max(axis=1, keepdims=True) * norms * axes[:, :rank]
        rounding = ROUNDING * (len(axes) + 4) * sizes[0]
        dropped = sizes[rank:].sum()
        return basis, (rounding + dropped) / sizes[rank - 1]


def _flattened(directions: Array) -> Array:
    """The shadows of unit vectors on the plane that they lie nearest to."""
    plane = np.linalg.eigh(directions.dot(directions.T))[1][:, -2:]
    return np.asarray(plane.T.dot(directions))
