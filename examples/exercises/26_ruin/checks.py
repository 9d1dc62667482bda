import math
from fractions import Fraction

START = "MarkovChain(CPT(Coins, {money: 1}), row_for) has reaches(event) and steps_to(event)."

GAMES = [(3, 10, Fraction(1, 2)), (1, 3, Fraction(2, 3)), (2, 4, Fraction(1, 4))]


def check(work, expect):
    chances = [Fraction(3, 10), Fraction(4, 7), Fraction(1, 10)]
    usual = {"Play also ends at 0, so that row must stay at 0.": lambda *_: 1}
    expect(work.chance_of_goal, [(*g, x) for g, x in zip(GAMES, chances, strict=True)], usual)
    means = [Fraction(21), Fraction(15, 7), Fraction(16, 5)]
    usual = {"The goal may never come. Count the steps to either end.": lambda *_: math.inf}
    expect(work.mean_bets, [(*g, x) for g, x in zip(GAMES, means, strict=True)], usual)
