"""The interference terms. The task is in README.md. These imports suffice."""

from aimaq import QuantumFullJointModel, RandomVariable


def interference_terms(rates):
    """The cos terms, in theta_1, theta_2, ..."""
    raise NotImplementedError
