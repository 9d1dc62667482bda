"""The quantum dynamical model of Pothos & Busemeyer (2009)."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.dual import Dual, concatenate, evolved
from aimaq.core.axes import shaped
from aimaq.core.variable import RandomVariable
from aimaq.dynamics.model import DynamicalModel, check_binary
from aimaq.dynamics.process import as_parameter
from aimaq.fitting.families.dynamical import DynamicalFamily

MAX_PULL = 100.0  # h(mu) is then within 0.01 of its limit
MAX_GAMMA = 10.0

# H is a sum of five matrices: the two parts of h(mu) under each belief, and the one that turns each
# belief toward the action that agrees with it, which is cognitive dissonance.
_PULLS = [np.kron(np.diag(belief), [[1, 0], [0, -1]]) for belief in np.eye(2)]
_FLIPS = [np.kron(np.diag(belief), [[0, 1], [1, 0]]) for belief in np.eye(2)]
_DISSONANCE = np.array([[1, 0, 1, 0], [0, -1, 0, 1], [1, 0, -1, 0], [0, 1, 0, 1]]) / -math.sqrt(2)
_TERMS = np.reshape([*_PULLS, *_FLIPS, _DISSONANCE], (5, 16))
_UNDECIDED = np.eye(2).repeat(2, axis=0) / math.sqrt(2)  # psi(0) for each known belief, a column


def _hamiltonian(mu: Dual, gamma: Dual) -> Dual:
    """H, for each pair of pulls with its gamma."""
    scale = (mu * mu + 1) ** -0.5
    return (concatenate([mu * scale, scale, gamma[:, None]]) @ _TERMS).reshape(-1, 4, 4)


class QuantumDynamicalModel(DynamicalModel):
    """psi(t) = exp(-iHt) psi(0) over belief x action, from sqrt(prior) and no preferred action.

    A model with symbols can be fitted, but answers only once they have values, since exp(-iHt) has
    no useful formula.

    Args:
        belief, action: the two variables, each of two values.
        prior: the probability of each value of the belief.
        mu: the pull toward the first action under each belief, or one number for both.
        gamma: how far beliefs are entangled with actions, which breaks total probability.
        time: how long the deliberation lasts.

    >>> Opponent = RandomVariable("Opponent", ["defect", "cooperate"])
    >>> Move = RandomVariable("Move", ["defect", "cooperate"])
    >>> QuantumDynamicalModel(Opponent, Move, prior=[0.5, 0.5], mu=(0.51, 0.51), gamma=2.09)
    QuantumDynamicalModel
    Condition            Prior  Move=defect  Move=cooperate
    Opponent=defect      0.5    0.805711     0.194289
    Opponent=cooperate   0.5    0.648738     0.351262
    Opponent unmeasured         0.565281     0.434719
    """

    def __init__(
        self,
        belief: RandomVariable,
        action: RandomVariable,
        prior: Any,
        mu: Any,
        gamma: Number,
        time: Number = math.pi / 2,
    ) -> None:
        super().__init__(belief, action, prior, time)
        check_binary(belief, action)
        pulls = shaped(mu if hasattr(mu, "__len__") else [mu, mu], [belief], "mu").tolist()
        self.mu = tuple(as_parameter(pull, "mu") for pull in pulls)
        self.gamma = as_parameter(gamma, "gamma")

    @cached_property
    def hamiltonian(self) -> Array:
        """H, over belief x action with the action fastest."""
        values = numbers.as_floats(np.array([[*self.mu, self.gamma]]), "The evolution")
        row = Dual.constant(values)
        return numbers.read_only(_hamiltonian(row[:, :2], row[:, 2]).value[0])

    def _state_probabilities(self, beliefs: Array, time: Number) -> Array:
        beliefs, time = (numbers.as_floats(np.asarray(x), "The evolution") for x in (beliefs, time))
        states = evolved(Dual.constant(self.hamiltonian * time), _UNDECIDED @ np.sqrt(beliefs).T)
        return states.squared_size().value.T.reshape(-1, 2, 2)

    def _batch_actions(self, *arrays: Dual) -> Dual:
        prior, mu, gamma, time = arrays
        known = evolved(_hamiltonian(mu, gamma) * time[:, None, None], _UNDECIDED)
        (first, second), roots = known.columns(), prior**0.5
        alone = first * roots[:, :1] + second * roots[:, 1:]
        states = concatenate([first, second, alone]).squared_size()
        return states.reshape(-1, 3, 2, 2).sum(-2)

    def _settings(self) -> dict[str, Any]:
        return {"mu": self.mu, "gamma": self.gamma, "time": self.time}


class QuantumDynamicalFamily(DynamicalFamily):
    """Quantum dynamical models with a free mu, and a free gamma from -10 to 10.

    Args:
        belief, action: the two variables, each of two values.
        prior: the probability of each value of the belief, if it is known. Otherwise it is fitted.
        shared_mu: whether both beliefs have one mu.
        time: how long the deliberation lasts.
    """

    starts = 64  # predictions oscillate in gamma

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
        ranges = dict.fromkeys(names, (-MAX_PULL, MAX_PULL)) | {"gamma": (-MAX_GAMMA, MAX_GAMMA)}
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
