from fractions import Fraction

import numpy as np
import pytest
import sympy
from oracle import conditional, random_joint, random_proposition, random_variables
from pytest import approx

from aimaq import (
    AimaqError,
    FullJointDistributionModel,
    ImpossibleEvidenceError,
    ProbabilityModel,
    RandomVariable,
    datasets,
)

dentist = datasets.dentist()
Toothache, Cavity, Catch = dentist.representation
toothache, cavity, catch = (variable.eq(True) for variable in dentist.representation)
A, B = RandomVariable("A"), RandomVariable("B")


def test_the_books_values():
    assert dentist.prior(cavity) == approx(0.2)
    assert dentist.prior(cavity | toothache) == approx(0.28)
    assert dentist.posterior(cavity, toothache) == approx(0.6)
    assert dentist.posterior(cavity, toothache | catch) == approx(6 / 13)
    model = datasets.meningitis()
    assert model.posterior(model["Meningitis"].eq(True), model["StiffNeck"].eq(True)) == approx(
        0.0014
    )


def test_distributions_follow_aima_java():
    assert list(dentist.prior_distribution(Cavity, toothache)) == approx([0.12, 0.08])
    assert list(dentist.prior_distribution(Cavity & toothache)) == approx([0.12, 0.08])
    assert list(dentist.posterior_distribution(Cavity, Toothache)) == approx([0.6, 0.1, 0.4, 0.9])
    assert dentist.posterior_distribution([Catch, Cavity], Toothache).variables == (
        Catch,
        Cavity,
        Toothache,
    )
    assert dentist.prior_distribution(cavity)[()] == approx(0.2)


def test_an_impossible_value_of_bare_evidence_gives_nan():
    table = FullJointDistributionModel([0.25, 0, 0.75, 0], A, B).posterior_distribution(A, B)
    assert list(table) == approx([0.25, np.nan, 0.75, np.nan], nan_ok=True)


def test_a_derived_variable_can_be_an_axis():
    dice = datasets.dice()
    Die1, Die2 = dice.representation
    assert list(dice.prior_distribution(Die1 + Die2) * 36) == [1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]
    assert dice.posterior_distribution(Die1, Die1 + Die2)[6, 11] == Fraction(1, 2)


@pytest.mark.parametrize("seed", range(60))
def test_queries_agree_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    variables = random_variables(rng, 4)
    joint = random_joint(rng, variables, zeros=0.4)
    model = FullJointDistributionModel(joint, *variables)
    (phi, f), (e, g) = (random_proposition(rng, variables) for _ in range(2))
    expected = conditional(joint, variables, f, g)
    if expected is None:
        with pytest.raises(ImpossibleEvidenceError):
            model.posterior(phi, e)
    else:
        assert model.posterior(phi, e) == approx(expected)
        steps = model.explain(phi, e).steps
        assert [float(step.expr) for step in steps] == approx([expected] * len(steps))


def test_symbols():
    p, q = sympy.symbols("p q")
    model = FullJointDistributionModel([p * q, p * (1 - q), (1 - p) / 2, (1 - p) / 2], A, B)
    assert model.prior(A.eq(True)) == p
    assert model.posterior(B.eq(True), A.eq(True)) == q
    assert model.subs({p: sympy.S.Half, "q": 1}).prior(B.eq(True)) == sympy.Rational(3, 4)
    assert model.subs(p=0.5, q=0.1).prior(B.eq(True)) == approx(0.3)
    assert not model.independent(A, B) and model.subs(q=0.5).independent(A, B)
    assert (
        sympy.simplify(
            model.explain(A.eq(True), B.eq(True)).steps[0].expr - 2 * p * q / (2 * p * q + 1 - p)
        )
        == 0
    )
    with pytest.raises(AimaqError, match="no symbol r"):
        model.subs(r=1)
    with pytest.raises(AimaqError, match="between 0 and 1"):
        model.subs(p=2)
    with pytest.raises(TypeError, match="real number"):
        model.subs(p="__import__('os')")
    with pytest.raises(AimaqError, match="needs numbers"):
        model.most_likely(A)


def test_free_entries_are_taken_to_add_up_to_one():
    a, b, c, d = sympy.symbols("a:d")
    assert FullJointDistributionModel([a, b, c, d], A, B).prior(A.eq(True)) == a + b


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.5, 0.6], "adds up to 1.1, but expected 1"),
        ([1.5, -0.5], "holds -0.5"),
        ([np.nan, 1], "holds nan"),
        ([np.inf, 1], "holds inf"),
        ([Fraction(1, 3)] * 2, "adds up to 2/3"),
        ([sympy.Symbol("p"), 2 - sympy.Symbol("p")], "adds up to 2"),
        ([sympy.Symbol("p", negative=True), sympy.Symbol("q")], "holds p"),
        ([sympy.nan, 1], "holds nan"),
    ],
)
def test_invalid_tables(values, message):
    with pytest.raises(AimaqError, match=message):
        FullJointDistributionModel(values, A)


def test_independence():
    both = FullJointDistributionModel(dentist.table * datasets.weather().table)
    assert both.independent(both["Weather"], [Toothache, Cavity, Catch])
    assert dentist.independent(toothache, catch, given=cavity)
    assert not dentist.independent(toothache, catch)
    assert not dentist.independent(Cavity, Cavity)
    rare = FullJointDistributionModel([1e-12, 0, 0, 1 - 1e-12], A, B)
    assert not rare.independent(A, B)


def test_most_likely_sums_out_the_rest():
    model = FullJointDistributionModel([0.4, 0, 0.3, 0.3], A, B)
    assert model.most_likely([A, B]) == {A: True, B: True}
    assert model.most_likely(A) == {A: False}


def test_a_users_weights_are_checked():
    class Broken(ProbabilityModel):
        representation = (A,)

        def __init__(self, result):
            self.result = result

        def weights(self, asked, assigned):
            return self.result

    assert Broken([1, 3]).prior(A.eq(True)) == 0.25
    for result in ([1, 2, 3], [1, -1], [np.nan, 1]):
        with pytest.raises(AimaqError, match=r"Broken\.weights"):
            Broken(result).prior(A.eq(True))


def test_a_table_of_many_symbols_is_not_factored():
    variables, symbols = [RandomVariable(f"X{i}") for i in range(7)], sympy.symbols("p:128")
    model = FullJointDistributionModel(symbols, *variables)
    x, y = (variable.eq(True) for variable in variables[:2])
    assert model.posterior(y, x) == sum(symbols[:32]) / sum(symbols[:64])
    assert not model.independent(x, y)
