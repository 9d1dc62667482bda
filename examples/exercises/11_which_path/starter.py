"""Watching the paths. The task is in README.md. These imports suffice."""

from aimaq import CPT, QuantumBayesianNetwork, RandomVariable


def ranges(left, right):
    """The bounds when the slit is unmeasured, and when it is measured."""
    raise NotImplementedError
