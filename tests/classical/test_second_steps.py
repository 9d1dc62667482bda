"""Results that are used again: in a proof, in the algebra of tables, or as a value."""

import math
import pickle
from fractions import Fraction
from functools import reduce
from itertools import permutations
from operator import mul, or_

import numpy as np
import pandas as pd
import pytest
import sympy
from pytest import approx
from sympy import Abs, Max, Min, cos, exp, log, sin, sqrt

from aimaq import (
    CPT,
    AimaqError,
    BayesianNetwork,
    ClassicalModel,
    FullJointDistributionModel,
    ImpossibleEvidenceError,
    Likelihood,
    ProbabilityTable,
    RandomVariable,
    datasets,
)

A, B, C = map(RandomVariable, "ABC")
Die, Gene = RandomVariable("Die", range(1, 7)), RandomVariable("Gene", ["AA", "Aa", "aa"])
a, b = A.eq(True), B.eq(True)
p, q, x = sympy.symbols("p q x")
n, loss = sympy.Symbol("n", integer=True, positive=True), sympy.Symbol("loss", negative=True)
coin = FullJointDistributionModel([p, 1 - p], A)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Abs(x), x),
        (sqrt((1 - x) ** 2), 1 - x),
        (sqrt((2 * p - 1) ** 2), 1 - 2 * p),
        (Max(x, 1), 1),
        (Min(x, 100), x),
        (Max(p, 0.9), 0.9),
        (sympy.ceiling(x), 1),
        (sympy.Mod(n, 2), n),
        (sympy.KroneckerDelta(n, 1), 0),
        (Max(loss, -5), loss),
        (1 + exp(-500 / x), 1),
        (1 - (0.5 * p) ** 40, 1),
        (0.5 * p + 0.5 * p * q**30, 0.5 * p),
        (10**12, 10**12 + 1),
    ],
)
def test_formulas_that_agree_in_one_region_are_not_equal(left, right):
    assert not coin.equal(left, right) and not coin.equal(right, left)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Abs(p), p),
        (Max(p, 1), 1),
        (cos(x) ** 2 + sin(x) ** 2 - 1, 0),
        (log(p * x) - log(p) - log(x), 0),
        ((0.1 * p + 0.2) * (1 + q), 0.1 * p + 0.2 + 0.1 * p * q + 0.2 * q),
        ((p + 0.1) * (p + 0.2) - p**2 - 0.3 * p - 0.02, 0),
        (sympy.Sum(p**n, (n, 1, 2)), p + p**2),
        (p**n * (1 - p), p**n - p ** (n + 1)),
        (sympy.binomial(n, 2), n * (n - 1) / 2),
    ],
)
def test_formulas_are_equal_where_the_model_is_valid(left, right):
    assert coin.equal(left, right)


def test_a_total_that_is_one_pins_no_symbol():
    rounded = CPT(A, [0.1 * p + 0.2 * p, 1 - 0.3 * p])
    unsimplified = CPT(B, [q * cos(x) ** 2 + q * sin(x) ** 2, 1 - q])
    for cpts in ([rounded], [unsimplified], [rounded, unsimplified]):
        net = BayesianNetwork(cpts)
        assert not net.equal(p, 0) and not net.equal(q, 0)


def test_a_total_need_not_be_linear():
    genes = FullJointDistributionModel([p**2, 2 * p * q, q**2], Gene)
    recessive = Gene.eq("aa")
    assert genes.equal(genes.prior(~recessive), 1 - genes.prior(recessive))
    assert not genes.equal(genes.prior(~recessive), genes.prior(recessive))


def test_rows_that_are_distributions_at_one_point_are_refused():
    with pytest.raises(AimaqError, match="only where q = 0 and p = 1"):
        BayesianNetwork([CPT(A, [p, q]), CPT(B, [p, 2 * q])])
    with pytest.raises(AimaqError, match="for no values"):
        BayesianNetwork([CPT(A, [p, q]), CPT(B, [p, q + 0.5])])
    with pytest.raises(AimaqError, match="only where"):
        CPT(Gene, [Abs(p), 1 - Abs(p), Abs(p)])
    net = BayesianNetwork([CPT(A, [p, q]), CPT(B, [[p, q], [q, p]], A), CPT(C, [Abs(x), 1 - x])])
    assert list(net.marginals()[A]) == [p, q]


def test_rare_cases_count_for_independence():
    model = FullJointDistributionModel([1e-200, 0, 0, 3e-200, *[0.25] * 4], A, B, C)
    assert not model.independent(B, C, given=A)
    assert model.independence_conditions(B, C, given=A) == [False]


def test_a_tautology_is_one_in_a_table_too():
    model = FullJointDistributionModel.generic(A, B)
    assert model.expectation(a | ~a) == 1 and model.variance(a + ~a) == 0


@pytest.mark.parametrize("weights", [[x, 1], [3 * p, 3 - 3 * p], [1, 3]])
def test_a_subclass_may_give_weights_in_proportion(weights):
    class Odds(ClassicalModel):
        representation = (A,)

        def weights(self, asked, assigned):
            return ProbabilityTable(weights, A).marginal(*asked)[dict(assigned)]

    model, chance = Odds(), sympy.sympify(weights[0]) / sum(weights)
    assert model.equal(model.prior(a), chance) and not model.equal(model.prior(a), 0)
    assert model.equal(model.explain(a).steps[0].expr.doit(), chance)


def test_bayes_rule_has_the_same_axes_in_any_order():
    dentist = datasets.dentist()
    Toothache, Cavity, _ = dentist.representation
    P = dentist.prior_distribution
    for below in (1 / P(Toothache), P(Toothache) ** -1):
        for factors in permutations([P(Toothache, given=Cavity), P(Cavity), below]):
            result = reduce(mul, pickle.loads(pickle.dumps(factors)))
            assert result.given == (Toothache,) and result.isclose(P(Cavity, given=Toothache))
    assert (P(Cavity) * P(Cavity) / P(Cavity)).given == ()
    assert ProbabilityTable(P(Cavity, given=Toothache)).given == (Toothache,)
    prices = ProbabilityTable([2, 4], Cavity)
    for scale in (1, 0.001):  # whether a divisor's numbers pass 1 makes no difference
        divisor = ProbabilityTable(scale * prices.values, Cavity)
        assert (P(Cavity) / divisor).given == (Cavity,)
    assert sum(P(Cavity) / prices) == approx(0.3)
    assert list(P(Toothache, given=Cavity)[{Toothache: True}].normalize()) == approx([6 / 7, 1 / 7])


def test_tables_at_their_edges():
    tiny = [Fraction(1, 10**400), Fraction(2, 10**400)]
    assert not ProbabilityTable(tiny, A).isclose(ProbabilityTable(tiny[::-1], A))
    assert math.isnan((ProbabilityTable([Fraction(0), 1], A) ** -1)[True])
    with pytest.raises(AimaqError, match="two values"):
        ProbabilityTable([0.5, 0.5], A)[a & A.eq(False)]


def test_a_sympy_number_is_the_number():
    die, half = FullJointDistributionModel.uniform(Die), sympy.Rational(1, 2)
    for event in ((Die / 2).eq(half), (Die * half).eq(0.5), (Die * half).eq(Die - Fraction(1, 2))):
        assert die.prior(event) == Fraction(1, 6)
    assert [str(v) for v in ((-2) ** Die, Die / half, p * Die)] == [
        "(-2) ** Die",
        "Die / (1/2)",
        "p * Die",
    ]


def test_moments_of_extreme_values():
    die = FullJointDistributionModel(np.full(6, 1 / 6), Die)
    assert die.variance(Die + 10**17) == approx(35 / 12)
    Wait = Die.map(lambda face: math.inf if face == 6 else face)
    assert die.expectation(Wait, Die < 6) == approx(3) == die.expectation(Wait + 0, Die < 6)


def test_soft_evidence_for_what_cannot_be():
    net = BayesianNetwork([CPT(A, 0.5)])
    with pytest.raises(ImpossibleEvidenceError):
        net.posterior(a, Likelihood((a | ~a) * 1, [1, 0]))


@pytest.mark.parametrize("biases", [[p] * 40, sympy.symbols("p:25")])
def test_at_least_one_of_many_symbolic_coins(biases):
    net = BayesianNetwork([CPT(RandomVariable(f"C{i}"), bias) for i, bias in enumerate(biases)])
    some = reduce(or_, [variable.eq(True) for variable in net.representation])
    assert net.equal(net.prior(some), 1 - math.prod(1 - bias for bias in biases))
    if len(set(biases)) == 1:
        assert net.prior(sum(net.representation) >= 1) == 1 - (1 - p) ** 40


def test_a_network_can_be_rebuilt_in_another_order_from_its_posteriors():
    net = BayesianNetwork(
        [CPT(A, p), CPT(B, {True: 1, False: q}, A), CPT(C, {True: q, False: 0}, B)]
    )
    for model in (net, net.subs(p=0.25, q=0.5)):
        P = model.posterior_distribution
        again = BayesianNetwork([CPT(C, P(C)), CPT(B, P(B, C), C), CPT(A, P(A, B, C), B, C)])
        assert again.cpt(A).undefined and model.equal(again.prior(a), model.prior(a))
        if again.free_symbols:
            assert again.subs(p=0.25, q=0.5).prior(a) == approx(0.25)
        with pytest.raises(AimaqError, match="can occur here"):
            again.do({B: False})


def test_true_among_numbers_is_one():
    Pay = Die.map(lambda face: 1 if face == 1 else 5 if face == 6 else face == 2)
    assert Pay.values == (0, 1, 5)
    assert FullJointDistributionModel.uniform(Die).prior(Pay.eq(1)) == Fraction(1, 3)


def test_an_urn_is_not_guessed_at():
    with pytest.raises(TypeError, match=r"list\(series\)"):
        CPT.draws("Pair", pd.Series([5, 5, 6]), 2)
    with pytest.raises(AimaqError, match="adds up to"):
        CPT.draws("Pair", {"H": 0.6, "T": 0.3}, 2, replace=True)


def test_an_intervention_keeps_numbers_exact():
    assert type(BayesianNetwork([CPT.uniform(Die)]).do({Die: 2}).expectation(Die)) is Fraction
