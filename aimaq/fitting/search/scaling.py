"""Coordinates in which a fit does not depend on the parameters' units, or on their origin.

A rate per second may be 1e-6, and a midpoint in years 2005. At 1, either leaves every prediction
at 0 or 1, where a descent has nothing to follow. The one idea here is to *measure each parameter by
the response of the predictions to it*:

1. Find points at which they respond to every parameter (`scan.py`).
2. Take the best of those for the origin, and choose axes so that a step of 1 along each has the
   response 1, in a way of its own. That is whitening by the Fisher information.
3. Fit roughly in those coordinates, and do step 2 again at the result, until it stays put.
"""

from typing import NamedTuple

import numpy as np

from aimaq._support.errors import AimaqError, listing
from aimaq._support.numbers import Array
from aimaq.data.observed import stimuli_in
from aimaq.fitting.families.symbolic import SymbolicFamily
from aimaq.fitting.search.coordinates import Coordinates
from aimaq.fitting.search.multistart import ROUGH, descents
from aimaq.fitting.search.parameters import Parameters
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.search.response import (
    STRONGEST,
    WEAKEST,
    distance,
    responses,
    shares_of_answers,
    weighted_jacobians,
)
from aimaq.fitting.search.scan import UNNOTICED, scanned

PROBES = 8  # random points
MAX_PILOTS = 4
MOST_ADDED = 0.01  # of a table's answers, to each of its cells
FAR = 10  # a stimulus that is so many times its spread from 0 may hide a parameter
MOST_GROWTH = 10  # of a response, within one step
EXACT_ERROR, DIFFERENCE_ERROR = 1e-11, 1e-6  # of a Jacobian's column: exact, or by differences
NARROWEST, WIDEST = 0.5, 16  # a range of such a width already has the unit 1


class _Scale(NamedTuple):
    coordinates: Coordinates
    rescaled: Array | None = None
    """Which parameters are measured by their response."""
    n_redundant: int = 0
    """How many of those can do nothing that others could not."""


def standardised(problem: Problem, guesses: Array) -> Problem:
    """The problem in coordinates that suit the search.

    Args:
        problem: it is still in the parameters' own coordinates.
        guesses: a user's starting values, a row each, with NaN where there is none.
    """
    scale = _scale_of(problem, guesses)
    if scale.n_redundant:
        _check_far_stimuli(problem, scale)
    return problem.in_coordinates(scale.coordinates, scale.rescaled)


def _scale_of(problem: Problem, guesses: Array) -> _Scale:
    by_ranges = _from_ranges(problem.parameters)
    rng = np.random.default_rng(0)
    probes, rescaled = _responsive_points(problem, guesses, rng)
    if not rescaled.any():
        return _Scale(by_ranges)

    pilot = _smoothed(problem, probes)
    origin = _most_responsive(pilot, probes, rescaled)
    scale = _whitened(pilot, origin, rescaled, by_ranges)
    for _ in range(MAX_PILOTS):
        before = origin
        origin = _pilot_fit(pilot, scale.coordinates, origin, probes, rescaled, rng)
        scale = _whitened(pilot, origin, rescaled, by_ranges)
        if abs(scale.coordinates.points(before)).max() < 1:
            break
    return scale


# What is known without looking.


def _without_unit(parameters: Parameters) -> Array:
    """The free parameters whose scale their family does not state."""
    lacks_unit = np.zeros(len(parameters.names), bool)
    for key, family in parameters.families.items():
        lacks_unit[parameters.places[key]] = family.without_unit()
    return np.asarray(lacks_unit[parameters.free])


def _from_ranges(parameters: Parameters) -> Coordinates:
    """Each family's own `units`, or else those that make a finite range a few units wide."""
    low, high = parameters.box
    width = np.where(np.isfinite(high - low), high - low, 1)
    is_usual = (width >= NARROWEST) & (width <= WIDEST)
    units = np.ones(len(parameters.names))
    units[parameters.free] = np.where(is_usual, 1, width / 4)
    for key, family in parameters.families.items():
        if family.units is not None:
            units[parameters.places[key]] = family.units
    units = units[parameters.free]

    nearest = np.clip(0, low, high)
    origin = np.where(abs(nearest) > WIDEST * width, nearest, 0)
    is_identity = (units == 1).all() and not origin.any()
    return Coordinates(origin, None if is_identity else np.diag(units))


# Step 1.


def _responsive_points(
    problem: Problem, guesses: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Some points to start from, and which parameters need a unit of their own."""
    parameters = problem.parameters
    lacks_unit = _without_unit(parameters)
    if not lacks_unit.any():
        return guesses, lacks_unit
    probes = parameters.draw(rng, PROBES)
    is_open = np.isinf(parameters.box[1] - parameters.box[0])
    is_silent = lacks_unit & ~_mostly_responds(problem, probes, is_open)
    rescaled = is_silent | (lacks_unit & is_open)
    if not rescaled.any():
        return probes, rescaled

    completed = np.where(np.isnan(guesses), probes[0], guesses)
    probes = np.vstack([completed, probes])
    if is_silent.any() or _respond_alike(problem, probes, rescaled):
        probes, responds = scanned(problem, probes, rescaled, len(guesses), rng)
        rescaled &= responds
    return probes, rescaled


def _mostly_responds(problem: Problem, probes: Array, is_open: Array) -> Array:
    """For each parameter: to a move as large as the probes' spread, at half of them or more."""
    low, high = problem.parameters.box
    spread = np.median(abs(probes - np.median(probes, axis=0)), axis=0)
    response = responses(problem, probes) * np.where(is_open, spread, (high - low) / 4)
    is_smooth = (response < STRONGEST) | ~is_open
    return np.asarray(((response > WEAKEST) & is_smooth).mean(axis=0) >= 1 / 2)


def _respond_alike(problem: Problem, points: Array, rescaled: Array) -> bool:
    """Whether some parameters have one and the same effect, as when all stimuli look like 0."""
    if not any(table.where for table in problem.tables):
        return False
    columns = weighted_jacobians(problem, points[:3])[..., rescaled]
    lengths = np.linalg.norm(columns, axis=1, keepdims=True)
    directions = columns / np.where(lengths > 0, lengths, 1)
    weakest = np.linalg.svd(directions, compute_uv=False).min(axis=1)
    return bool(weakest.max() < WEAKEST)


# Step 2.


def _most_responsive(problem: Problem, points: Array, rescaled: Array) -> Array:
    """Of the points at which the most parameters respond, the one that fits best."""
    losses = problem.losses(points)
    n_responding = (responses(problem, points)[:, rescaled] > 0).sum(axis=1)
    best = np.lexsort([losses, -n_responding, np.isinf(losses)])[0]
    return np.asarray(points[best])


def _whitened(problem: Problem, origin: Array, rescaled: Array, by_ranges: Coordinates) -> _Scale:
    """Axes with the response 1, whose effects are at right angles (Gram-Schmidt).

    Only a parameter without bounds can make up for another's move. And a group's own parameter may
    make up for a shared one, but not the other way round.
    """
    parameters = problem.parameters
    low, high = parameters.box
    (jacobian,) = weighted_jacobians(problem, origin[None])
    wanted = np.sqrt(shares_of_answers(problem))
    is_exact = all(isinstance(family, SymbolicFamily) for family in parameters.families.values())
    error = EXACT_ERROR if is_exact else DIFFERENCE_ERROR
    is_boundless = np.isinf(low) & np.isinf(high)

    axes = np.diag(by_ranges.units)
    basis: list[int] = []  # the axes that make up for later ones
    n_redundant = 0
    for k in np.lexsort([~is_boundless, parameters.shared]):
        alone = np.eye(len(axes))[k]
        if not (rescaled[k] and jacobian[:, k].any()):
            continue
        axis = _at_right_angles(alone, axes[:, basis], jacobian)
        if np.linalg.norm(jacobian @ axis) < error * np.linalg.norm(jacobian @ alone):
            axis = alone
            n_redundant += 1
        elif is_boundless[k]:
            basis.append(k)
        rate = np.linalg.norm(jacobian @ axis)
        length = min(wanted[k] / rate, high[k] - low[k])
        axes[:, k] = _shortened(problem, origin, axis * length, rate * length)
    coordinates = Coordinates(np.where(rescaled, origin, by_ranges.origin), axes)
    return _Scale(coordinates, rescaled, n_redundant)


def _at_right_angles(axis: Array, basis: Array, jacobian: Array) -> Array:
    """The axis, less the moves along the `basis` that have part of its effect."""
    effects = jacobian @ basis
    for _ in range(2):  # once more, for what rounding has left
        overlaps = jacobian @ axis @ effects / (effects**2).sum(axis=0)
        axis = axis - basis @ overlaps
    return axis


def _shortened(problem: Problem, origin: Array, axis: Array, rate: float) -> Array:
    """The part of an axis along which the predictions change no faster than its `rate` suggests.

    Far out in the tail of a logistic curve, the rate is tiny, but a few steps away it is not.
    """
    shares = 10.0 ** np.arange(-8, 0.1, 0.5)
    moves = np.concatenate([-shares, shares])[:, None] * axis
    with np.errstate(all="ignore"):
        here, *there = problem.predictions(np.vstack([origin, origin + moves]))
        backward, forward = distance(problem, here, np.array(there)).reshape(2, -1)
        changes = np.maximum(backward, forward)
    too_fast = changes > MOST_GROWTH * rate * shares + UNNOTICED
    return axis * shares[max(int(too_fast.argmax()) - 1, 0)] if too_fast.any() else axis


# Step 3.


def _smoothed(problem: Problem, points: Array) -> Problem:
    """With half an answer more in each cell that can occur (Haldane), so that no fit runs off."""
    loss = problem.loss
    (totals,) = loss.table_totals(loss.counts[None])
    can_occur = (problem.predictions(points) > 0).any(axis=0)
    return problem.with_counts(loss.counts + np.minimum(0.5, MOST_ADDED * totals) * can_occur)


def _pilot_fit(
    problem: Problem,
    coordinates: Coordinates,
    origin: Array,
    probes: Array,
    rescaled: Array,
    rng: np.random.Generator,
) -> Array:
    """A better origin: the best of a few descents at which every parameter still responds."""
    if not np.isfinite(problem.predictions(origin[None])).all():
        return origin
    rough = problem.in_coordinates(coordinates, rescaled)
    parameters = rough.parameters
    starts = np.vstack([parameters.points(probes), parameters.draw(rng, PROBES)])
    ends, losses = descents(rough, starts, stall=ROUGH)
    ends = parameters.complete(ends)[:, parameters.free]

    before, *after = responses(problem, np.vstack([origin, ends]))[:, rescaled]
    # Beside an origin that sits on a steep edge, any sensible point responds weakly.
    is_far_better = 2 * losses < problem.losses(origin[None])
    least = np.where(is_far_better[:, None], 0, UNNOTICED * before)
    still_responds = (np.array(after) > least) | (before == 0)
    losses = np.where(still_responds.all(axis=1), losses, np.inf)
    return np.asarray(ends[losses.argmin()] if np.isfinite(losses.min()) else origin)


def _check_far_stimuli(problem: Problem, scale: _Scale) -> None:
    """Powers of a year are so alike that rounding can hide their difference."""
    shifts = {}
    for name, values in stimuli_in(problem.tables).items():
        spread = max(values) - min(values)
        if 0 < FAR * spread < abs(values[0]):
            shifts[name] = min(values) - spread
    if not shifts:
        return
    no_guesses = np.zeros((0, len(problem.parameters.free)))
    if _scale_of(problem.with_stimuli_less(shifts), no_guesses).n_redundant < scale.n_redundant:
        raise AimaqError(
            f"The values of {listing(shifts)} lie so close together, for their size, that floats "
            "cannot tell the parameters apart. Subtract a typical value from them, such as "
            f"{listing(f'{value:.6g}' for value in shifts.values())}."
        )
