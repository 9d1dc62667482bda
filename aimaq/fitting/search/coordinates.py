"""The coordinates in which a fit searches, so that it need not know the parameters' units."""

from typing import NamedTuple

import numpy as np

from aimaq._support.numbers import Array


class Coordinates(NamedTuple):
    """The free parameters are `origin` + `axes` @ point, and a point's entries are all near 1.

    A parameter with a bound moves along its own axis alone, so that its bounds stay a box. One
    without bounds may move with others too: in a + b * year, a turn of the slope b also shifts a.
    """

    origin: Array
    axes: Array | None = None
    """A matrix with a column for each coordinate. None stands for the identity."""

    @property
    def units(self) -> Array:
        """How far each parameter moves, at most, when a point moves by 1."""
        if self.axes is None:
            return np.ones(len(self.origin))
        return np.asarray(np.linalg.norm(self.axes, axis=1))

    @property
    def directions(self) -> Array:
        """For each parameter, a row: the direction of length 1 in which it grows."""
        if self.axes is None:
            return np.eye(len(self.origin))
        return np.asarray(self.axes / self.units[:, None])

    def values(self, points: Array) -> Array:
        return points if self.axes is None else np.asarray(self.origin + points @ self.axes.T)

    def points(self, values: Array) -> Array:
        if self.axes is None:
            return values
        standardised = (values - self.origin) / self.units
        return np.asarray(np.linalg.solve(self.directions, standardised.T).T)

    def standardised(self, points: Array) -> Array:
        """Each parameter's distance from the origin, in its units."""
        return points if self.axes is None else np.asarray(points @ self.directions.T)

    def part(self, places: Array) -> "Coordinates":
        """Those of some parameters, which move with no others."""
        axes = None if self.axes is None else self.axes[np.ix_(places, places)]
        return Coordinates(self.origin[places], axes)
