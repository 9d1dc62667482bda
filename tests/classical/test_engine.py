"""What the engine remembers and reorders must not change an answer."""

import copy
from fractions import Fraction
from itertools import pairwise

import networkx
import numpy as np
import pytest
import sympy
from oracle import random_cpt, random_network, random_variables
from pytest import approx

from aimaq import (
    CPT,
    BayesianNetwork,
    EquivalentProposition,
    FullJointDistributionModel,
    RandomVariable,
)
from aimaq.classical.engine.graph import Dag


@pytest.mark.parametrize("seed", range(10))
def test_a_query_that_comes_again_follows_its_new_values(seed):
    rng = np.random.default_rng(seed)
    variables = random_variables(rng, 7)
    net = random_network(rng, variables)
    table = FullJointDistributionModel.from_model(copy.copy(net))
    asked, seen = variables[: 1 + seed % 2], variables[2 : 2 + seed % 4]
    for _ in range(5):
        evidence = [v.eq(v.values[rng.integers(v.size)]) for v in seen]
        expected = table.posterior_distribution(asked, evidence).values
        assert net.posterior_distribution(asked, evidence).values == approx(expected)
        if (weights := net.weights(asked, {})).flags.writeable:
            weights[...] = 0  # it is the caller's own


def test_more_variables_than_einsum_has_letters():
    rng, nodes = np.random.default_rng(0), [RandomVariable(f"X{i}", range(3)) for i in range(300)]
    cpts = [random_cpt(rng, node, nodes[max(i - 1, 0) : i]) for i, node in enumerate(nodes)]
    net, expected = BayesianNetwork(cpts), cpts[0].values
    for i, cpt in enumerate(cpts[1:], 1):
        expected = expected @ cpt.values
        if i in (40, 50, 51, 52, 100, 299):
            assert net.prior_distribution(nodes[i]).values == approx(expected)


@pytest.mark.parametrize("seed", range(30))
def test_separation_of_sets_agrees_with_networkx(seed):
    rng = np.random.default_rng(seed)
    parents = {i: [j for j in range(i) if rng.random() < 0.12] for i in range(16)}
    graph = networkx.DiGraph(parents).reverse()
    for _ in range(10):
        xs, ys, zs = np.split(rng.permutation(16)[:8], [1 + seed % 2, 3])
        expected = networkx.is_d_separator(graph, set(xs), set(ys), set(zs))
        assert Dag(parents).separated(xs, ys, zs) == expected


@pytest.mark.parametrize("seed", range(6))
def test_symbols_give_what_their_values_would(seed):
    rng, p = np.random.default_rng(seed), sympy.Symbol("p")
    V = [RandomVariable(f"X{i}") for i in range(4)]
    chances = [p, p / 3, p**2, p / (1 + p), 1 - p, 0, Fraction(1, 4), Fraction(2, 7)]
    cpts = [CPT(V[0], p)]
    for parent, child in pairwise(V):
        yes, no = (chances[i] for i in rng.permutation(len(chances))[:2])
        cpts.append(CPT(child, {True: yes, False: no}, parent))
    net, seen, at = BayesianNetwork(cpts), V[-1].eq(False), Fraction(3, 11)
    table = FullJointDistributionModel.from_model(net.subs(p=at))
    assert net.posterior(sum(V) > 1, seen).subs(p, at) == table.posterior(sum(V) > 1, seen)
    for variable, found in net.marginals(seen).items():
        assert found[True].subs(p, at) == table.posterior(variable.eq(True), seen)


def test_a_product_keeps_its_factors_and_a_symbol_its_floats():
    p, coins = sympy.Symbol("p"), [RandomVariable(f"C{i}") for i in range(12)]
    net = BayesianNetwork([CPT(coin, p) for coin in coins])
    assert net.prior(sum(coins).eq(3)) == 220 * p**3 * (1 - p) ** 9
    A, B = coins[:2]
    net = BayesianNetwork([CPT(A, p), CPT(B, {True: 0.75, False: 0.25}, A)])
    assert net.prior(B.eq(True)) == 0.5 * p + 0.25


def test_many_dice_are_all_equal():
    dice = [RandomVariable(f"D{i}", range(6)) for i in range(30)]
    net = BayesianNetwork(map(CPT.uniform, dice))
    assert net.prior(EquivalentProposition("Same", *dice)) == Fraction(1, 6**29)


@pytest.mark.parametrize("chance", [Fraction(1, 3), 1e-8, 1e-20])
def test_the_probability_of_a_whole_world(chance):
    coins = [RandomVariable(f"C{i}") for i in range(30)]
    net, heads = BayesianNetwork([CPT(c, chance) for c in coins]), [c.eq(True) for c in coins]
    assert net.prior(heads) == approx(chance**30, rel=1e-9, abs=0)
    assert net.prior(heads, ~heads[0]) == net.prior(heads, coins[0].eq(False)) == 0
