"""Explaining away. The task is in README.md. These imports suffice."""

from aimaq import CPT, BayesianNetwork, RandomVariable


def chances_of_rain(rain, sprinkler):
    """P(rain given wet), and P(rain given wet and sprinkler)."""
    raise NotImplementedError
