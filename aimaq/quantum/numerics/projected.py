"""Local maxima within bounds, from many starts at once.

This is the spectral projected gradient method (Birgin, Martinez & Raydan 2000). It needs one
gradient for each step and no matrix, so all the starts share each call of numpy.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from aimaq._support.numbers import Array

MEMORY = 6  # a step must beat the worst of so many recent values, which lets it follow a ridge
SHORTEST, LONGEST = 1e-12, 1e8  # limits on the length of a step, for a gradient of 1
FIRST_MOVE, LARGEST_MOVE = 0.3, 1.5  # in units
SETTLED = 1e-5  # a move this short, in units, ends a climb. Its polish is left to scipy.

Heights: TypeAlias = Callable[[Array], tuple[Array, Array]]
"""From points with the shape (points, variables) to their values and their gradients."""


def climb_all(
    heights: Heights, points: Array, low: Array, high: Array, units: Array, steps: int
) -> tuple[Array, Array]:
    """Where each of the `points` has got to after so many `steps`, and its value there.

    `units` is the distance over which each variable makes a difference: 1 for an angle.
    """
    values, gradients = _finite(*heights(points))
    recent = np.tile(values, (MEMORY, 1))
    lengths = FIRST_MOVE / np.maximum(abs(gradients * units).max(axis=1), SHORTEST)
    for step in range(steps):
        wanted = (lengths[:, None] * gradients * units).clip(-LARGEST_MOVE, LARGEST_MOVE)
        trials = (points + wanted * units).clip(low, high)
        moves = (trials - points) / units
        if abs(moves).max() < SETTLED:
            break
        new_values, new_gradients = _finite(*heights(trials))
        accepted = new_values > recent.min(axis=0)

        # Barzilai and Borwein's length: 1 over the curvature that this move has met.
        curvature = (moves * (gradients - new_gradients) * units).sum(axis=1)
        spectral = (moves**2).sum(axis=1) / np.where(curvature > 0, curvature, 1)
        lengths = np.where(accepted, np.where(curvature > 0, spectral, 4 * lengths), lengths / 4)
        lengths = lengths.clip(SHORTEST, LONGEST)

        points = np.where(accepted[:, None], trials, points)
        gradients = np.where(accepted[:, None], new_gradients, gradients)
        values = recent[step % MEMORY] = np.where(accepted, new_values, values)
    return points, values


def _finite(values: Array, gradients: Array) -> tuple[Array, Array]:
    """A point without a value is worse than any, and has no gradient."""
    is_defined = np.isfinite(values + gradients.sum(axis=1))
    return np.where(is_defined, values, -np.inf), np.where(is_defined[:, None], gradients, 0)
