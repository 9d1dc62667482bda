"""Closing the polygon. The task is in README.md. These imports suffice."""

from aimaq import QuantumFullJointModel, RandomVariable


def can_vanish(joint):
    """Whether interference can remove the event altogether."""
    raise NotImplementedError
