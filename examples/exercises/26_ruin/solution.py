"""The gambler's ruin: a worked solution."""

from aimaq import CPT, RandomVariable
from aimaq.dynamics import MarkovChain


def game(money, goal, p):
    def bet(coins):
        # Once play has ended, the chain stays where it is.
        return {coins: 1} if coins in (0, goal) else {coins + 1: p, coins - 1: 1 - p}

    return MarkovChain(CPT(RandomVariable("Coins", range(goal + 1)), {money: 1}), bet)


def chance_of_goal(money, goal, p):
    """The chance that play ends at the goal."""
    chain = game(money, goal, p)
    return chain.reaches(chain.variable.eq(goal))


def mean_bets(money, goal, p):
    """The mean number of bets until play ends."""
    chain = game(money, goal, p)
    return chain.steps_to(chain.variable.isin([0, goal]))
