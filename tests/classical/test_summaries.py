"""Logarithms, covariances, quantiles, conditional means, and draws of which some are kept."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
import sympy
from pytest import approx

from aimaq import (
    CPT,
    AimaqError,
    ArbitraryTokenDomain,
    BayesianNetwork,
    FullJointDistributionModel,
    Likelihood,
    RandomVariable,
    datasets,
)

DICE = datasets.dice()
Die1, Die2 = DICE.representation
p = sympy.Symbol("p")


@pytest.mark.parametrize("half", [0.5, Fraction(1, 2)])
def test_the_logarithm_of_eleven_hundred_heads(half):
    coins = [RandomVariable(f"Coin{k}") for k in range(1100)]
    net, heads = BayesianNetwork([CPT(coin, half) for coin in coins]), [c.eq(True) for c in coins]
    assert net.log_prior(heads) == approx(-1100 * math.log(2))
    assert net.log_prior(heads[2:], heads[0] | heads[1]) == approx(math.log(3) - 1100 * math.log(2))
    evidence = [heads[0], Likelihood(coins[1], [3, 1])]
    assert net.log_prior(heads, given=evidence) == approx(math.log(3) - 1100 * math.log(2))
    assert net.log_prior(heads, ~heads[0]) == -math.inf


def test_other_logarithms():
    assert DICE.log_prior(Die1.eq(1), given=Die1 < 3) == approx(-math.log(2))
    assert BayesianNetwork([CPT(A := RandomVariable("A"), p)]).log_prior({A: True}) == sympy.log(p)


def test_covariance():
    assert DICE.covariance(Die1, Die1 + Die2) == DICE.variance(Die1) == Fraction(35, 12)
    assert DICE.covariance(Die1, Die2) == 0
    assert DICE.covariance(Die1, Die2, (Die1 + Die2).eq(7)) == Fraction(-35, 12)
    assert DICE.covariance(Die1.eq(1), Die1.eq(2)) == Fraction(-1, 36)
    X, Y = (RandomVariable(name, [1e9, 1e9 + 1]) for name in "XY")
    assert FullJointDistributionModel([0.4, 0.1, 0.1, 0.4], X, Y).covariance(X, Y) == approx(0.15)


@pytest.mark.parametrize("kind", [float, Fraction])
def test_quantiles(kind):
    X = RandomVariable("X", [*range(10, 0, -1), 0, 11])
    model = FullJointDistributionModel([kind("0.1")] * 10 + [0, 0], X)
    for k in range(11):
        assert model.quantile(X, k / 10) == max(k, 1)
    assert (model.quantile(X, 0.31), model.quantile(X, 0.5, X > 6)) == (4, 8)
    with pytest.raises(AimaqError, match="0 to 1"):
        model.quantile(X, 95)


def test_quantiles_of_tokens():
    Size = RandomVariable("Size", ArbitraryTokenDomain("small", "medium", "large", ordered=True))
    assert FullJointDistributionModel([0.2, 0.3, 0.5], Size).quantile(Size, 0.5) == "medium"
    with pytest.raises(TypeError, match="no order"):
        datasets.weather().quantile(datasets.weather()["Weather"], 0.5)


def test_a_mean_for_each_value_of_a_bare_variable():
    for X in (Die1 + Die2, Die1 * Die2, Die2, Die1 > Die2):
        means = DICE.expectation(X, given=Die2)
        assert list(means) == [DICE.expectation(X, Die2.eq(k)) for k in range(1, 7)]
        assert sum(means * DICE.prior_distribution(Die2)) == DICE.expectation(X)
        partly = DICE.expectation(X, Die2, Die2 > Die1)
        assert np.isnan(float(partly[1])) and partly[2] == DICE.expectation(X, {Die1: 1, Die2: 2})
    assert DICE.expectation(Die1 * Die2, Die2, Die1)[{Die1: 2, Die2: 5}] == 10


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("end", ["highest", "lowest"])
@pytest.mark.parametrize("kept", range(5))
def test_kept_items_against_brute_force(replace, end, kept):
    urn = [3, 1, 1, 7, 5, 5]
    every = list(product(urn, repeat=4) if replace else combinations(urn, 4))
    counts = Counter(tuple(sorted(sorted(d, reverse=end == "highest")[:kept])) for d in every)
    cpt = CPT.draws("Kept", urn, 4, replace, **{end: kept})
    found = {tuple(sorted(draw)): chance for draw, chance in cpt.table.items()}
    assert found == {draw: Fraction(count, len(every)) for draw, count in counts.items()}


@pytest.mark.parametrize(
    ("n", "sides", "mean"), [(4, 6, Fraction(15869, 1296)), (8, 20, 48.133333)]
)
def test_the_best_three_dice(n, sides, mean):
    roll = CPT.draws("Roll", range(1, sides + 1), n, replace=True, highest=3)
    assert BayesianNetwork([roll]).expectation(roll.variable.map(sum)) == approx(mean, abs=1e-6)


def test_keeping_with_symbols_and_tokens():
    best = CPT.draws("Best", {1: p, 0: 1 - p}, 3, replace=True, highest=1)
    assert sympy.expand(best[(1,)] - (1 - (1 - p) ** 3)) == 0
    ranks = ArbitraryTokenDomain("J", "Q", "K", "A", ordered=True)
    assert CPT.draws("Best", ranks, 2, highest=1)[("A",)] == Fraction(1, 2)
    with pytest.raises(TypeError, match="no order"):
        CPT.draws("Best", "JQKA", 2, highest=1)
    with pytest.raises(AimaqError, match="only 2 are drawn"):
        CPT.draws("Best", [1, 2, 3], 2, lowest=3)
