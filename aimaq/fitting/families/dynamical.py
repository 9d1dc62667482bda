"""What the families of dynamical models share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual, concatenate
from aimaq.classical.cpt import CPT
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable
from aimaq.dynamics.model import DynamicalModel
from aimaq.dynamics.process import as_parameter
from aimaq.fitting.families.batch import Weights, with_slopes
from aimaq.fitting.families.family import Family, Predictor, Slopes
from aimaq.fitting.families.joint import JointFamily

USUAL_TIME = 2
SETTLED = 40  # a rate times the time. After that, exp(-40) of the start is left, which is rounding


class DynamicalFamily(Family):
    """The parameters are the prior, unless it is given, and then those of the dynamics."""

    def __init__(
        self,
        belief: RandomVariable,
        action: RandomVariable,
        prior: Any,
        time: float,
        ranges: Mapping[str, tuple[float, float]],
    ) -> None:
        self.belief, self.action, self.time = belief, action, as_duration(time)
        self._beliefs = JointFamily(belief, known=[] if prior is None else [CPT(belief, prior)])
        self.parameter_names = (*self._beliefs.parameter_names, *ranges)
        self.bounds = (*(self._beliefs.bounds or ()), *ranges.values())

    @abstractmethod
    def _model(self, prior: Array, parameters: Array) -> DynamicalModel: ...

    @abstractmethod
    def _arrays(self, parameters: Dual, time: Dual) -> list[Dual]:
        """The `arrays` of the models after their prior, for rows of parameters."""

    def _start(self, rng: np.random.Generator, low: Array, high: Array) -> Array:
        """Rates. Fast ones have settled, which leaves nothing to steer by, so most start slow."""
        return np.asarray(rng.pareto(2, len(low)) / self.time).clip(low, high)

    def start(self, rng: np.random.Generator) -> Array:
        prior = self._beliefs.start(rng)
        return np.append(prior, self._start(rng, *self.parameter_limits()[:, len(prior) :]))

    def model(self, parameters: Any) -> DynamicalModel:
        point, n = self.parameter_vector(parameters), len(self._beliefs.parameter_names)
        return self._model(self._beliefs.joints(point[None, :n])[0], point[n:])

    @cached_property
    def _example(self) -> DynamicalModel:
        return self.model(np.zeros(len(self.parameter_names)))

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        queries = [table.query(self._example) for table in tables]
        return partial(self._evaluate, self._example.batch(queries).weights)

    def walls(self, tables: Sequence[ObservedTable]) -> Predictor | None:
        margins = self._example.batch([]).margins
        return partial(self._evaluate, margins) if margins else None

    def _evaluate(self, function: Weights, points: Array) -> tuple[Array, Slopes]:
        """A function of the `arrays` of the models at some points."""
        parameters, n = Dual.of_points(points), len(self._beliefs.parameter_names)
        chances = self._beliefs.joints(points[:, :n])
        prior = Dual.constant(chances, points.shape[1])
        prior.slopes[:n] = chances * self._beliefs.log_slopes(points[:, :n]).transpose(2, 0, 1)
        time = Dual.constant(np.full(len(points), self.time), points.shape[1])
        return with_slopes(concatenate(function([prior, *self._arrays(parameters[:, n:], time)])))


def as_duration(time: float) -> float:
    """A family's time, which is a number above 0."""
    if not isinstance(time := as_parameter(time, "time", least=0), float) or not time:
        raise AimaqError(
            f"Found time={time}, but a family needs a number above 0. To fit the time, fit a model "
            "that has a symbol for it."
        )
    return time


def rate_range(time: float) -> tuple[float, float]:
    """Only a rate times the time matters, so a short time needs faster rates."""
    return 0, SETTLED / min(as_duration(time), USUAL_TIME)
