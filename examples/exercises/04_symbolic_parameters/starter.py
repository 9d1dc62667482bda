"""A formula in a parameter. The task is in README.md. These imports suffice."""

from fractions import Fraction

from aimaq import CPT, BayesianNetwork, RandomVariable


def win_by_switching(bias):
    """P(the prize is behind door 2, given that the host opens door 3)."""
    raise NotImplementedError
