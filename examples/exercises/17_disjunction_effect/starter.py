"""The disjunction effect. The task is in README.md. These imports suffice."""

from aimaq import RandomVariable
from aimaq.dynamics import QuantumDynamicalModel


def disjunction_effect(mu, gamma):
    """How far the model is from the law of total probability."""
    raise NotImplementedError
