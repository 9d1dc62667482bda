"""What a descent needs to know of its problem."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from aimaq._support.numbers import Array
from aimaq.fitting.families.family import Predictor
from aimaq.fitting.search.losses import Residuals

ON_BOUND = 1e-9  # a parameter this near its bound has reached it

Evaluation: TypeAlias = tuple[Array, Callable[[Array], Residuals]]
"""Each point's loss, and a function from the places of some of the points to their `Residuals`."""


class Surface(NamedTuple):
    """A loss to minimise, between the bounds `low` and `high` of each parameter."""

    evaluate: Callable[[Array, Array], Evaluation]
    """It takes points with the shape (points, parameters), and the number of each one's descent.

    Each descent may have a loss of its own, as when each fits another resample.
    """
    low: Array
    high: Array
    constraints: Predictor | None
    """The slack of any further limits. It is negative at a point that breaks one."""

    def scales(self, points: Array) -> Array:
        """A large change in each parameter: its size or 1, but at most the width of its range."""
        sizes = np.maximum(abs(points), 1)
        widths = self.high - self.low + ON_BOUND
        return np.asarray(np.minimum(sizes, widths))

    def at(self, point: Array, descent: int = 0) -> tuple[float, Array, Array]:
        """At one point: the loss, its gradient, and the weighted Jacobian."""
        (loss,), residuals_of = self.evaluate(point[None], np.array([descent]))
        (jacobian,), (residuals,) = residuals_of(np.zeros(1, int))
        return float(loss), -residuals @ jacobian, jacobian

    def room_downhill(self, points: Array, gradient: Array) -> Array:
        """How far each parameter can move against its gradient before it meets a bound."""
        return np.where(gradient < 0, self.high - points, points - self.low)
