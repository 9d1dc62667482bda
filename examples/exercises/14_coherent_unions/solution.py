"""A union whose cases interfere: a worked solution."""

from aimaq import QuantumFullJointModel, RandomVariable


def union_range(table):
    """The bounds of P(A or B) when only its truth is measured."""
    A, B = RandomVariable("A"), RandomVariable("B")
    # With coherent=True each world is a path. Three add up for the union, and one for the rest.
    return QuantumFullJointModel(table, A, B).prior(A.eq(True) | B.eq(True), coherent=True).bounds()
