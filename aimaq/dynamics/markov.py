"""The Markov model of a belief and an action."""

from fractions import Fraction
from itertools import permutations
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.dual import Dual, concatenate
from aimaq._support.numbers.validity import check_distribution
from aimaq.core.axes import shaped
from aimaq.core.variable import RandomVariable
from aimaq.dynamics.model import DynamicalModel
from aimaq.dynamics.process import MarkovProcess, batch_transitions
from aimaq.fitting.families.batch import Constraints
from aimaq.fitting.families.dynamical import DynamicalFamily, rate_range


class MarkovModel(DynamicalModel):
    """A `MarkovProcess` over belief x action, the action fastest. It obeys total probability.

    Args:
        belief, action: the two variables.
        prior: the probability of each value of the belief.
        intensity: a `MarkovProcess`, or its matrix K. K[i, j] is the rate from state j to state i.
        time: how long the deliberation lasts.
        initial: the probability of each action at the start. By default they are equal.

    >>> Category = RandomVariable("Category", ["bad", "good"])
    >>> Action = RandomVariable("Action", ["attack", "withdraw"])
    >>> K = [[-1, 3, 0, 0], [1, -3, 0, 0], [0, 0, -3, 1], [0, 0, 3, -1]]
    >>> model = MarkovModel(Category, Action, prior=[0.8, 0.2], intensity=K, time=2)
    >>> model.prior_distribution(Action), model.prior_distribution(Action, observed=Category)
    (ProbabilityTable(Action) <0.64995, 0.35005>, ProbabilityTable(Action) <0.64995, 0.35005>)
    """

    def __init__(
        self,
        belief: RandomVariable,
        action: RandomVariable,
        prior: Any,
        intensity: Any,
        time: Number = 2,
        initial: Any = None,
    ) -> None:
        super().__init__(belief, action, prior, time)
        self.process = (
            intensity if isinstance(intensity, MarkovProcess) else MarkovProcess(intensity)
        )
        if len(self.process.intensity) != belief.size * action.size:
            raise AimaqError(
                f"The intensity matrix has {len(self.process.intensity)} states, but expected "
                f"{belief.size * action.size}: one for each value of {belief} with each "
                f"of {action}."
            )
        equal = [Fraction(1, action.size)] * action.size
        self.initial = shaped(
            equal if initial is None else initial, [action], "The initial distribution"
        )
        check_distribution(self.initial, "The initial distribution")

    def _state_probabilities(self, beliefs: Array, time: Number) -> Array:
        transition = self.process.transition(time)
        # One entry shows its kind of number, and converting all of them is slow.
        _, beliefs, initial = numbers.unify([transition[0, :1], beliefs, self.initial])
        start = beliefs[:, :, None] * initial
        return np.asarray((start.reshape(len(start), -1) @ transition.T).reshape(start.shape))

    def _batch_actions(self, *arrays: Dual) -> Dual:
        prior, intensity, time, initial = arrays
        transitions = batch_transitions(intensity * time[:, None, None])
        by_belief = transitions.reshape(-1, *[self.belief.size, self.action.size] * 2).sum(-4)
        known = (by_belief * initial[:, None, None]).sum(-1).linear(np.matrix_transpose)
        return concatenate([known, prior[:, None] @ known], axis=-2)

    def constraints(self) -> Constraints:
        rates = self.process.intensity
        distributions, nonnegative, _ = super().constraints()
        return Constraints(
            [*distributions, self.initial],
            [*nonnegative, rates[~np.eye(len(rates), dtype=bool)]],
            [rates.sum(axis=0)],
        )

    def _settings(self) -> dict[str, Any]:
        return {"intensity": self.process.intensity, "time": self.time, "initial": self.initial}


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
        return [parameters.linear(self._intensity), time, Dual.constant(equal, len(time.slopes))]
