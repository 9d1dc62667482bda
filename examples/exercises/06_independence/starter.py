"""Independence. The task is in README.md. These imports suffice."""

from aimaq import CPT, BayesianNetwork, DerivedVariable, RandomVariable


def independence(p, q):
    """The three answers, as a tuple."""
    raise NotImplementedError
