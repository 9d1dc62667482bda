"""Independence: a worked solution."""

from aimaq import CPT, BayesianNetwork, DerivedVariable, RandomVariable


def independence(p, q):
    """The three answers, as a tuple."""
    First, Second = RandomVariable("First"), RandomVariable("Second")
    coins = BayesianNetwork([CPT(First, [p, 1 - p]), CPT(Second, [q, 1 - q])])
    Same = DerivedVariable("Same", lambda a, b: a == b, First, Second)
    # A fair second coin hides the first from Same. But Same and one coin always give the other.
    return (
        coins.independent(First, Second),
        coins.independent(First, Same),
        coins.independent(First, Second, given=Same),
    )
