"""The families of the Markov, evidential Markov and quantum dynamical models."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import permutations
from typing import Any

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual
from aimaq.belief.measures import MEASURES, deng_entropy
from aimaq.classical.cpt import CPT
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable
from aimaq.dynamics.evidential import EvidentialMarkovModel, Measure, as_measure
from aimaq.dynamics.markov import MarkovModel
from aimaq.dynamics.model import DynamicalModel, check_binary, offset_of
from aimaq.dynamics.process import as_parameter
from aimaq.dynamics.quantum import QuantumDynamicalModel
from aimaq.fitting.batches.batch import Weights, side_by_side
from aimaq.fitting.batches.dynamical import dynamical_batch
from aimaq.fitting.families.family import Family, Jacobian, Predictor, with_jacobian
from aimaq.fitting.families.joint import JointFamily

USUAL_TIME = 2
SETTLED = 40  # a rate times the time. After that, exp(-40) of the start is left, which is rounding

MAX_MU = 100.0  # h(mu) is then within 0.01 of its limit
MAX_GAMMA = 10.0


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
        self.units = [1.0] * len(self._beliefs.parameter_names) + [self._unit] * len(ranges)

    @property
    def _unit(self) -> float:
        """Only a rate times the time matters."""
        return USUAL_TIME / self.time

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
        return self._model(self._beliefs._joints(point[None, :n])[0], point[n:])

    @cached_property
    def _example(self) -> DynamicalModel:
        return self.model(np.zeros(len(self.parameter_names)))

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        queries = [table.query(self._example) for table in tables]
        return partial(self._evaluate, dynamical_batch(self._example, queries).weights)

    def constraints(self, tables: Sequence[ObservedTable]) -> Predictor | None:
        slack = dynamical_batch(self._example, []).slack
        return partial(self._evaluate, slack) if slack else None

    def _evaluate(self, function: Weights, points: Array) -> tuple[Array, Jacobian]:
        """A function of the `arrays` of the models at some points."""
        parameters, n = Dual.of_points(points), len(self._beliefs.parameter_names)
        prior = self._beliefs._joints.as_dual(points)
        time = Dual.constant(np.full(len(points), self.time), points.shape[1])
        arrays = [prior, *self._arrays(parameters[:, n:], time)]
        return with_jacobian(side_by_side(function(arrays)))


class MarkovFamily(DynamicalFamily):
    """Markov models with a rate from each action to each other, under each belief.

    The belief does not change on the way.

    Args:
        belief, action: the two variables.
        prior: the probability of each value of the belief, if it is known. Otherwise it is fitted.
        time: it is fixed, since only the product of a rate and the time matters.
    """

    starts = 4

    def __init__(
        self, belief: RandomVariable, action: RandomVariable, prior: Any = None, time: float = 2
    ) -> None:
        n = action.size
        moves = [(b, i, j) for b in range(belief.size) for i, j in permutations(range(n), 2)]
        names = (
            f"rate({action.values[i]} to {action.values[j]} given {belief}={belief.values[b]})"
            for b, i, j in moves
        )
        super().__init__(belief, action, prior, time, dict.fromkeys(names, rate_range(time)))
        self._sources = np.array([b * n + i for b, i, _ in moves], int)
        self._targets = np.array([b * n + j for b, _, j in moves], int)

    def _intensity(self, rates: Array) -> Array:
        states = np.arange(self.belief.size * self.action.size)
        intensity = np.zeros((*rates.shape[:-1], len(states), len(states)))
        intensity[..., self._targets, self._sources] = rates
        intensity[..., states, states] = -intensity.sum(axis=-2)
        return intensity

    def _model(self, prior: Array, parameters: Array) -> MarkovModel:
        equal = np.full(self.action.size, 1 / self.action.size)
        intensity = self._intensity(parameters)
        return MarkovModel(self.belief, self.action, prior, intensity, self.time, equal)

    def _arrays(self, parameters: Dual, time: Dual) -> list[Dual]:
        equal = np.full((*time.shape, self.action.size), 1 / self.action.size)
        return [
            parameters.linear(self._intensity),
            time,
            Dual.constant(equal, len(time.derivatives)),
        ]


class QuantumDynamicalFamily(DynamicalFamily):
    """Quantum dynamical models with a free mu, and a free gamma from -10 to 10.

    Args:
        belief, action: the two variables, each of two values.
        prior: the probability of each value of the belief, if it is known. Otherwise it is fitted.
        shared_mu: whether both beliefs have one mu.
        time: how long the deliberation lasts.
    """

    starts = 64  # predictions oscillate in gamma
    _unit = 1.0

    def __init__(
        self,
        belief: RandomVariable,
        action: RandomVariable,
        prior: Any = None,
        shared_mu: bool = False,
        time: float = math.pi / 2,
    ) -> None:
        check_binary(belief, action)
        names = ["mu"] if shared_mu else [f"mu({belief}={value})" for value in belief.values]
        ranges = dict.fromkeys(names, (-MAX_MU, MAX_MU)) | {"gamma": (-MAX_GAMMA, MAX_GAMMA)}
        super().__init__(belief, action, prior, time, ranges)

    def _start(self, rng: np.random.Generator, low: Array, high: Array) -> Array:
        # h(mu) turns with the angle whose tangent is mu, so that angle is spread evenly.
        angles = rng.uniform(np.arctan(low[:-1]), np.arctan(high[:-1]))
        return np.append(np.tan(angles), rng.uniform(low[-1], high[-1]))

    def _model(self, prior: Array, parameters: Array) -> QuantumDynamicalModel:
        mu = parameters[0], parameters[-2]
        return QuantumDynamicalModel(self.belief, self.action, prior, mu, parameters[-1], self.time)

    def _arrays(self, parameters: Dual, time: Dual) -> list[Dual]:
        return [parameters[:, [0, -2]], parameters[:, -1], time]


class EvidentialMarkovFamily(DynamicalFamily):
    """Evidential Markov models with free rates.

    The model makes the right action equally likely under both beliefs. So data from categorising
    alone fix only one of the two rates, and leave the disjunction effect open.

    Args:
        belief, action, favoured, measure: as in `EvidentialMarkovModel`.
        prior: the probability of each value of the belief, if it is known. Otherwise it is fitted.
        time: it is fixed, since only the product of a rate and the time matters.
    """

    starts = 8

    def __init__(
        self,
        belief: RandomVariable,
        action: RandomVariable,
        favoured: Any,
        measure: Measure = deng_entropy,
        prior: Any = None,
        time: float = 2,
    ) -> None:
        check_binary(belief, action)
        offset_of(favoured, action)
        self.favoured, self.measure = favoured, as_measure(measure)
        ranges = dict.fromkeys(["k_right", "k_wrong"], rate_range(time))
        super().__init__(belief, action, prior, time, ranges)

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        if self.measure in MEASURES.values():
            return super().predictor(tables)
        return Family.predictor(self, tables)  # a user's function may take nothing but floats

    def constraints(self, tables: Sequence[ObservedTable]) -> Predictor | None:
        return super().constraints(tables) if self.measure in MEASURES.values() else None

    def _arrays(self, parameters: Dual, time: Dual) -> list[Dual]:
        return [*parameters.columns(), time]

    def _model(self, prior: Array, parameters: Array) -> EvidentialMarkovModel:
        k_right, k_wrong = parameters
        return EvidentialMarkovModel(
            self.belief,
            self.action,
            prior,
            k_right,
            k_wrong,
            self.favoured,
            self.measure,
            self.time,
        )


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
