"""The maximum over shared phases, with a bound that no angles can beat.

With L the lengths and z the unit phasors, the ratio is at most t wherever z* M z <= 0, for
M = L' diag(values - t weights) L. If some y has sum(y) <= 0, and diag(y) - M has no negative
eigenvalue, then z* M z <= sum(y) <= 0 at all angles. That y is the certificate.
docs/mathematics.md works through an example.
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
from aimaq.quantum.numerics.newton import ROUNDING, Point, Ratio

CERTIFIED = 1e-6  # a value this near to its outer bound, against the range, counts as proved
# The levels tried above a value, against the range. A proof needs some room for its rounding.
TIGHT = (CERTIFIED / 1000, CERTIFIED / 30, CERTIFIED * 0.9)
DEPENDENT = 1e-13  # outcomes this near to a linear relation obey it, as proportional ones do
SPARE = 0.01  # the share of a proof's room that is spent on lifting multipliers off 0
HEADROOM = CERTIFIED / 1000  # a share of the multipliers that a proof can spare for rounding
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


class _Prover(Ratio):
    """A search that keeps its `best` point, the least level proved, and the lowest value met."""

    def __init__(self, lengths: Array, values: Array, weights: Array, seed: int) -> None:
        super().__init__(lengths, values, weights)
        self.rng = np.random.default_rng(seed)
        self.best, self.outer = self.at(np.ones((2, lengths.shape[1]))), self._ceiling()
        self.relaxed = self.best
        classical = self.squares.sum(axis=1)
        classical /= classical.dot(weights)
        self.lowest = float(np.fmin(classical.dot(values), self.best.value))
        self.endless = UNBOUNDED * classical.dot(abs(values))

    def search(self, starts: int, patience: float) -> None:
        for attempt, start in enumerate(islice(self._starts(), starts)):
            point = self._climb(start)
            if point.lead(self.best) > 0:
                self.best = point
            if self.best is point or not attempt:
                self._prove(self.best)
            if not attempt and not self._is_done():
                self.relaxed = self._relax(self.best)
            if self._is_done() or (attempt >= 2 and self.effort > patience):
                return

    def _climb(self, start: Array) -> Point:
        return self.climb(start, self.outer - NOISE * (self.outer - self.lowest))

    def _starts(self) -> Iterator[Array]:
        yield self._random(2)
        yield _flattened(self.relaxed.directions)
        # An unlikely outcome of great value is felt only once all the others have cancelled.
        favourite = self.values / self.weights >= np.max(self.values / self.weights)
        yield (
            Ratio(self.lengths, 1.0 * favourite, 1.0 * ~favourite).climb(self._random(2)).directions
        )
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
        """A `gap` against the range, as far as that is known, and what rounding adds to it."""
        rounding = NOISE * point.shares.dot(abs(point.gains))
        return float(gap * max(point.value - self.lowest, 0) + rounding)

    def _prove(self, point: Point) -> bool:
        """Try to bring the outer bound down to the point."""
        return any(self._holds(point, self._room(point, gap)) for gap in TIGHT)

    def _relax(self, point: Point) -> Point:
        """Climb on in more dimensions (Burer & Monteiro), where there are no false summits."""
        for dimension in DIMENSIONS:
            start = NUDGE * self._random(dimension)
            start[: len(point.directions)] += point.directions
            previous, point = point, self._climb(start)
            if self._prove(point):
                return point
            if dimension > min(self.lengths.shape) or point.lead(previous) <= self._room(point, 0):
                break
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
        rounded = abs(gains) + (abs(shift) + abs(point.value) * (self.weights != 1)) * self.weights
        gains = gains - shift * self.weights + 2 * EPSILON * rounded
        guesses = self._certificates(point, gains, room)
        holds = any(dominates(y, self.lengths, gains) for y in guesses) or self._never_gains(gains)
        if holds:
            self.outer = level
        return holds

    def _ceiling(self) -> float:
        """A weighted mean is at most its largest term."""
        terms = np.where(self.weights > 0, self.values / self.weights, self.values * math.inf)
        rounded = (self.weights != 1) & (terms != 0) & np.isfinite(terms)
        return float(np.where(rounded, np.nextafter(terms, math.inf), terms).max())

    def _certificates(self, point: Point, gains: Array, room: float) -> Iterator[Array]:
        """The point's multipliers, with none near 0, and a sum below 0 in spite of rounding."""
        multipliers = self.pulls(point)[1]
        size = abs(multipliers).sum()
        if not 0 < size < math.inf:
            return
        room = min(room, size / point.normalizer)
        floor = (abs(gains) * self.noise).dot(self.lengths)
        floor = floor / floor.sum() * (SPARE * room * point.normalizer)
        evening = room / 2 * self._evening(point, abs(multipliers) / size)
        for y in (multipliers + evening, multipliers):
            y = np.where(y > -floor, np.maximum(y, floor), y)
            negative = y < 0
            y[negative] *= (1 + 16 * ROUNDING) * y[~negative].sum() / -y[negative].sum()
            yield y

    def _evening(self, point: Point, shares: Array) -> Array:
        """A change of y that spreads the room of a higher level over the point's dimensions.

        diag(y) - M has an eigenvalue of 0 for each of them. A higher level adds the normaliser's
        matrix, which may lift some and miss others.
        """
        z = point.directions
        sizes, axes = np.linalg.eigh((z * shares).dot(z.T))
        x = (axes / np.sqrt(sizes)).T[sizes > FLAT].dot(z)
        sums = x.dot(self.lengths.T)
        wanted = point.normalizer * np.eye(len(x)) - (sums * self.weights).dot(sums.T)
        i, j = np.triu_indices(len(x))
        products = x[i] * x[j]
        mixture = np.linalg.lstsq((products * shares).dot(products.T), wanted[i, j], FLAT)[0]
        return np.asarray(shares * mixture.dot(products))

    def _never_gains(self, gains: Array) -> bool:
        """Whether y = 0 is a certificate. No other can be, if the normaliser can vanish.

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
        return bool(np.linalg.eigvalsh(form)[-1] + doubt * sizes[0] / sizes[-1] <= 0)

    @cached_property
    def _span(self) -> tuple[Array, float]:
        """A basis of the amplitudes that any z can give, unit or not, and its relative error."""
        balanced = self.lengths / self.lengths.max(axis=1, keepdims=True)
        balanced /= balanced.max(axis=0)
        norms = np.linalg.norm(balanced, axis=1, keepdims=True)
        axes, sizes, _ = np.linalg.svd(balanced / norms, full_matrices=False)
        rank = np.count_nonzero(sizes > DEPENDENT * sizes[0])
        basis = self.lengths.max(axis=1, keepdims=True) * norms * axes[:, :rank]
        return basis, (ROUNDING * (len(axes) + 4) * sizes[0] + sizes[rank:].sum()) / sizes[rank - 1]


def dominates(y: Array, lengths: Array, gains: Array) -> bool:
    """Whether y is a certificate for M = L' diag(gains) L. Rounding can only turn a yes into a no.

    Scale each path by sqrt(|y|), and gather the terms of diag(y) - M by sign, as I + B'B - G'G.
    For any matrix C, G x = (G - C B) x + C (B x). So there is no negative eigenvalue if
    [G - C B, C] stretches no vector, and the least-squares C makes that test exact. With k outcomes
    and n paths it takes O(n k^2), on arrays of k rows.
    """
    negative = np.flatnonzero(y < 0)
    scaled = np.sqrt(abs(gains))[:, None] * lengths / np.sqrt(abs(y))
    # Only a losing outcome can make up for a negative multiplier.
    if not 0 < len(negative) <= np.count_nonzero(gains < 0) or not np.isfinite(scaled).all():
        return False
    if y.sum() > -ROUNDING * abs(y).sum():
        return False
    deficits = np.zeros((len(negative), len(y)))
    deficits[range(len(negative)), negative] = math.sqrt(2)  # -1 = 1 - 2
    b, g = _few_rows(scaled[gains < 0]), _few_rows(np.vstack([scaled[gains > 0], deficits]))
    q, r = np.linalg.qr(np.vstack([b.T, np.eye(len(b))]))
    c = np.linalg.solve(r, q[: len(y)].T.dot(g.T)).T
    rest = g - c.dot(b)
    if not max(abs(rest).max(), abs(c).max()) <= 1:
        return False
    # Rounding moves G - C B by at most `error`, and (u + v)^2 <= (1 + h) u^2 + (1 + 1 / h) v^2.
    error = EPSILON * (len(gains) * min(lengths.shape) + 8) * (np.linalg.norm(scaled) + len(g))
    limit, outside, inside = 1 - EPSILON * (g.size + c.size + 8), rest.dot(rest.T), c.dot(c.T)
    return any(
        np.linalg.eigvalsh((1 + h) * outside + inside)[-1] + (1 + 1 / h) * error**2 <= limit
        for h in (error, HEADROOM)
        if error < 1
    )


def _few_rows(matrix: Array) -> Array:
    """A matrix that stretches every vector as this one does, with no more rows than columns."""
    return np.asarray(np.linalg.qr(matrix, mode="r")) if len(matrix) > matrix.shape[1] else matrix


def _flattened(directions: Array) -> Array:
    """The shadows of unit vectors on the plane that they lie nearest to."""
    plane = np.linalg.eigh(directions.dot(directions.T))[1][:, -2:]
    return np.asarray(plane.T.dot(directions))
