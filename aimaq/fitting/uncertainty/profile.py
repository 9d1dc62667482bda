"""Profile-likelihood intervals (Venzon & Moolgavkar 1988).

The *profile* of a quantity gives, for each of its values, the least loss of any model that has that
value. The interval holds the values whose profile stays below a limit. For 10 heads in 10 tosses,
G2 is -20 log p, and it reaches the limit of 3.84 at p = 0.825. So the interval is 0.825 to 1.

Each end is found by itself: walk outward until the loss passes the limit, and then close in on the
crossing. Every point on that walk is one `penalised_fit`, and all the ends walk together.
"""

from typing import NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import EPSILON
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.search.surface import ON_BOUND
from aimaq.fitting.uncertainty.quantities import (
    Penalty,
    measured,
    nudged,
    penalised_fit,
    quantities_at,
    scales_at,
)

STIFFNESS = 100  # the penalty for missing a target by a whole stride, in allowances
CLOSE = 1e-3  # an end is found when its height, or its place, is right to this share
ENDLESS = 1e6  # a parameter that can move this many times its scale has no limit
BEYOND = 0.03  # this share of an interval's width past its end, other valleys are tried
MAX_VALLEYS = 6
MAX_STEPS = 40


class Profile(NamedTuple):
    """What an interval is measured against."""

    problem: Problem
    least: float
    """The loss at the optimum."""
    allowance: float
    """How far the loss may rise above that."""
    generic: Array
    """A few random points, a row each."""

    def height(self, losses: Array) -> Array:
        """0 at the optimum, and 1 at the limit. Being a root, it grows about as the distance."""
        return np.asarray(np.sqrt(np.maximum(losses - self.least, 0) / self.allowance))


def intervals(profile: Profile, quantities: Array, inside: Array, extra_starts: Array) -> Array:
    """The lowest and the highest value of each quantity, with the shape (quantities, 2).

    Args:
        profile: the problem, and the limit on its loss.
        quantities: their places, as in `quantities_at`.
        inside: points that are known to lie within the limit, a row each, the optimum first. So
            an interval spans all the separate optima among them.
        extra_starts: points in other valleys, which may reach farther out than those do.
    """
    problem = profile.problem
    if not len(quantities) or not inside.shape[1]:
        return np.asarray(quantities_at(problem, inside[:1])[0, quantities, None].repeat(2, axis=1))

    # Each quantity has two ends, on the sides -1 and +1. `reach` is the side times the end.
    quantity, side = quantities.repeat(2), np.tile([-1, 1], len(quantities))
    reach = np.full(len(quantity), -np.inf)

    # Each end is sought from the optimum, and from the known point that lies farthest that way.
    inside = np.vstack([inside, _interior_starts(profile, inside[0])])
    farthest = (side * quantities_at(problem, inside)[:, quantity]).argmax(axis=0)
    twice = np.flatnonzero(farthest != 0)  # row 0 is the optimum itself
    ends = np.append(np.arange(len(quantity)), twice)  # which end each walk is for
    starts = np.vstack([inside[:1].repeat(len(quantity), axis=0), inside[farthest[twice]]])

    for _ in range(MAX_VALLEYS):
        values, last_points = _walk(profile, starts, quantity[ends], side[ends])
        np.maximum.at(reach, ends, side[ends] * values)
        if not len(extra_starts):
            break
        starts, ends = _past_the_ends(profile, quantity, side, reach, last_points, extra_starts)
        if not len(ends):
            break
    return np.asarray((side * reach).reshape(-1, 2))


def _interior_starts(profile: Profile, optimum: Array) -> Array:
    """On the line from each generic point to the optimum, the first point that fits well.

    An optimum at which a probability has rounded to 1 has no gradient to follow. These points do.
    """
    shares = np.geomspace(EPSILON, 0.5, 40)
    shares = np.append(shares, 1 - shares[::-1])[:, None]  # dense at both ends of the line
    starts = []
    for generic in profile.generic:
        line = (1 - shares) * generic + shares * optimum
        fits_well = profile.problem.losses(line) <= profile.least + profile.allowance / 2
        starts.append(line[fits_well][:1])
    return np.vstack(starts)


def _past_the_ends(
    profile: Profile, quantity: Array, side: Array, reach: Array, last_points: Array, extra: Array
) -> tuple[Array, Array]:
    """Points in other valleys that lie past an end and yet within the limit, and which end that is.

    `quantity`, `side` and `reach` have an entry for each end. The search starts from the `extra`
    points, and from those `last_points` of the walks that lie farthest out.
    """
    problem = profile.problem
    widths = reach.reshape(-1, 2).sum(axis=1).repeat(2)
    finite = np.flatnonzero((widths > 0) & (widths < np.inf))
    if not len(finite):
        return extra[:0], finite
    outermost_first = (-side * quantities_at(problem, last_points)[:, quantity]).argsort(axis=0)
    walked = last_points[outermost_first[: len(extra), finite].ravel()]
    starts = np.vstack([walked, extra.repeat(len(finite), axis=0)])
    ends = np.resize(finite, len(starts))

    step = BEYOND * widths[ends]
    targets = side[ends] * (reach[ends] + step)
    weights = np.sqrt(profile.allowance) / step
    found = penalised_fit(problem, starts, Penalty(quantity[ends], targets, weights))
    is_past = side[ends] * found.values > reach[ends] + step / 4
    kept = is_past & (profile.height(found.losses) <= 1)
    return found.points[kept], ends[kept]


def _walk(profile: Profile, starts: Array, quantities: Array, sides: Array) -> tuple[Array, Array]:
    """From each start, move its quantity toward its side until the loss reaches the limit.

    It gives each quantity's value there, and the last point that was within the limit.
    """
    problem, points = profile.problem, starts.copy()
    _, origins, losses = measured(problem, points, quantities)
    scales = np.array([scales_at(problem, x)[k] for x, k in zip(points, quantities, strict=True)])
    first_stride = np.maximum(scales * min(np.sqrt(profile.allowance), 0.1), EPSILON)
    bracket = _Bracket(profile.height(losses), first_stride, scales)

    aims, walking = first_stride.copy(), np.arange(len(points))
    for step in range(MAX_STEPS):
        side, origin = sides[walking], origins[walking]
        weights = np.sqrt(2 * STIFFNESS * profile.allowance) / bracket.stride[walking]
        penalty = Penalty(quantities[walking], origin + side * aims[walking], weights)
        found = penalised_fit(
            problem, nudged(problem, points[walking], profile.generic[0]), penalty
        )

        heights = profile.height(found.losses)
        points[walking[heights <= 1]] = found.points[heights <= 1]
        bracket.record(walking, _Mark(aims[walking], side * (found.values - origin), heights))
        aims = bracket.next_aims(bisect=step % 4 == 3)
        walking = np.flatnonzero(~bracket.is_done())
        if not len(walking):
            break
    return origins + sides * bracket.crossing(), points


class _Mark(NamedTuple):
    """A place on each walk. Distances are measured from the walk's start, toward its side."""

    aim: Array
    """The distance of the penalty's target."""
    distance: Array
    """The distance that the quantity reached."""
    height: Array


class _Bracket:
    """For each walk, its last mark `within` the limit, and its last one `beyond`.

    Until a walk has passed the limit, its mark beyond is infinite. Its `stride` is the distance
    that it has to cover, roughly, and sets the weight of its penalty.
    """

    def __init__(self, heights: Array, stride: Array, scales: Array) -> None:
        self.within = _Mark(np.zeros(len(heights)), np.zeros(len(heights)), heights)
        self.beyond = _Mark(*np.full((3, len(heights)), np.inf))
        self.stride, self._scales = stride, scales

    @property
    def _is_open(self) -> Array:
        return np.asarray(np.isinf(self.beyond.aim))

    def record(self, walks: Array, mark: _Mark) -> None:
        is_within = mark.height <= 1
        for within, beyond, new in zip(self.within, self.beyond, mark, strict=True):
            within[walks[is_within]] = new[is_within]
            beyond[walks[~is_within]] = new[~is_within]

        # If the quantity moves far less than a stride, the penalty is too weak, and its aims tell
        # nothing. Then the stride shrinks, and the aims start again from the distances. The
        # outer one is doubled, so that it still leads beyond the limit.
        covered = np.where(self._is_open, self.within.distance, self.beyond.distance)
        has_moved = (covered > ON_BOUND * self._scales) & (covered >= self.within.distance)
        too_weak = has_moved & (covered < self.stride / 4)
        self.within.aim[too_weak] = self.within.distance[too_weak]
        self.beyond.aim[too_weak] = 2 * self.beyond.distance[too_weak]
        has_outgrown = self._is_open & (covered > self.stride)
        self.stride = np.where(too_weak | has_outgrown, covered, self.stride)

    def _share_to_limit(self) -> Array:
        """Where between the two marks a straight line reaches the height 1."""
        return np.asarray((1 - self.within.height) / (self.beyond.height - self.within.height))

    def next_aims(self, bisect: bool) -> Array:
        """Outward by a factor of 1.2 to 2.75, and once the limit is passed, by false position.

        False position can creep, so now and then the caller asks to `bisect`.
        """
        within, beyond = self.within, self.beyond
        outward = within.aim * (1.1 / np.maximum(within.height, 0.4)).clip(1.2)
        share = np.where(np.isinf(beyond.height) | bisect, 0.5, self._share_to_limit())
        between = within.aim + share * (beyond.aim - within.aim)
        return np.asarray(np.where(self._is_open, outward, between))

    @property
    def _is_endless(self) -> Array:
        return np.asarray(self.within.distance > ENDLESS * self._scales)

    def is_done(self) -> Array:
        within, beyond = self.within, self.beyond
        at_limit = (1 - within.height < CLOSE) | (beyond.height - 1 < CLOSE)
        has_closed = within.aim > beyond.aim * (1 - CLOSE)
        held_by_bound = within.aim - within.distance > self.stride
        return np.asarray(
            at_limit | has_closed | (self._is_open & (held_by_bound | self._is_endless))
        )

    def crossing(self) -> Array:
        """The distance at which each walk meets the limit, or a bound."""
        within, beyond = self.within, self.beyond
        with np.errstate(invalid="ignore"):  # where no mark lies beyond
            further = np.nan_to_num((beyond.distance - within.distance) * self._share_to_limit())
        return np.asarray(
            np.where(self._is_endless, np.inf, np.maximum(within.distance + further, 0))
        )
