"""The quantum dynamical model of Pothos & Busemeyer (2009)."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from aimaq.core import numbers
from aimaq.core.display import Sheet
from aimaq.core.errors import AimaqError
from aimaq.core.numbers import Array, Number
from aimaq.core.variable import RandomVariable
from aimaq.dynamics.model import DynamicalFamily, DynamicalModel, check_binary
from aimaq.dynamics.process import as_parameter

# Turns each belief toward the action that agrees with it: cognitive dissonance.
_DISSONANCE = np.array([[1, 0, 1, 0], [0, -1, 0, 1], [1, 0, -1, 0], [0, 1, 0, 1]]) / -math.sqrt(2)


class QuantumDynamicalModel(DynamicalModel):
    """psi(t) = exp(-iHt) psi(0) over belief x action, from sqrt(prior) and no preferred action.

    `mu` is the pull toward the first action under each belief, or one number for both. `gamma`
    entangles beliefs with actions, which breaks total probability. Its parameters must be numbers
    by the time it is asked anything, since exp(-iHt) has no useful formula.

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
        pulls = list(mu) if np.ndim(mu) else [mu, mu]
        if len(pulls) != 2:
            raise AimaqError(
                f"Found {len(pulls)} values of mu, but expected one for each of the 2 beliefs."
            )
        self.mu = tuple(as_parameter(pull, "mu") for pull in pulls)
        self.gamma = as_parameter(gamma, "gamma")

    @cached_property
    def hamiltonian(self) -> Array:
        """H, over belief x action with the action fastest."""
        *pulls, gamma = numbers.as_floats(np.array([*self.mu, self.gamma]), "The evolution")
        hamiltonian = gamma * _DISSONANCE
        for block, mu in zip((slice(0, 2), slice(2, 4)), pulls, strict=True):
            hamiltonian[block, block] += np.array([[mu, 1], [1, -mu]]) / math.hypot(1, mu)
        return numbers.read_only(hamiltonian)

    def _state_probabilities(self, beliefs: Array, time: Number) -> Array:
        energies, vectors = np.linalg.eigh(self.hamiltonian)
        start = np.sqrt(numbers.as_floats(beliefs, "The evolution") / 2).repeat(2, axis=1)
        turns = np.exp(-1j * energies * numbers.as_floats(np.array(time), "The evolution"))
        return np.asarray(abs((start @ vectors * turns) @ vectors.T).reshape(-1, 2, 2) ** 2)

    def _sheet(self) -> Sheet:
        if not self.free_symbols:
            return super()._sheet()
        rows = [["prior", self._prior.tolist()], *self._settings().items()]
        return Sheet(type(self).__name__, ["Parameter", "Value"], rows, len(rows))

    def _settings(self) -> dict[str, Any]:
        return {"mu": self.mu, "gamma": self.gamma, "time": self.time}


class QuantumDynamicalFamily(DynamicalFamily):
    """Quantum dynamical models with a free gamma, and a mu for each belief or one `shared_mu`.

    Predictions oscillate in gamma, which runs from -10 to 10. Give the `prior` if it is known.
    """

    starts = 32

    def __init__(
        self,
        belief: RandomVariable,
        action: RandomVariable,
        prior: Any = None,
        shared_mu: bool = False,
        time: float = math.pi / 2,
    ) -> None:
        check_binary(belief, action)
        self.time = time
        names = ["mu"] if shared_mu else [f"mu({belief}={value})" for value in belief.values]
        super().__init__(
            belief, action, prior, dict.fromkeys(names, (-100.0, 100.0)) | {"gamma": (-10.0, 10.0)}
        )

    def _model(self, prior: Array, parameters: Array) -> QuantumDynamicalModel:
        mu = parameters[0], parameters[-2]
        return QuantumDynamicalModel(self.belief, self.action, prior, mu, parameters[-1], self.time)
