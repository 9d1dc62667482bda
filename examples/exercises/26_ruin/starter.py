"""The gambler's ruin. The task is in README.md. These imports suffice."""

from aimaq import CPT, RandomVariable
from aimaq.dynamics import MarkovChain


def chance_of_goal(money, goal, p):
    """The chance that play ends at the goal."""
    raise NotImplementedError


def mean_bets(money, goal, p):
    """The mean number of bets until play ends."""
    raise NotImplementedError
