"""A union whose cases interfere. The task is in README.md. These imports suffice."""

from aimaq import QuantumFullJointModel, RandomVariable


def union_range(table):
    """The bounds of P(A or B) when only its truth is measured."""
    raise NotImplementedError
