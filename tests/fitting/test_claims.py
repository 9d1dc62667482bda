"""A fit claims only what the data and the user have settled."""

import math

import numpy as np
import pytest
import sympy
from pytest import approx

from aimaq import CPT, AimaqError, BayesianNetwork, RandomVariable
from aimaq.fitting import JointFamily, ObservedTable, compare, fit, likelihood_ratio_test

A, B = RandomVariable("A"), RandomVariable("B")
a, k, p, q, r, t, w = sympy.symbols("a k p q r t w")
RATES = BayesianNetwork([CPT(A, 0.5), CPT(B, {True: p, False: q}, A)])


def coin(chance):
    return BayesianNetwork([CPT(A, chance)])


def test_a_correlation_is_no_probability():
    net = BayesianNetwork([CPT(A, p), CPT(B, {True: p + k * (1 - p), False: p * (1 - k)}, A)])
    table = ObservedTable([15, 35, 35, 15], A, B)
    with pytest.raises(AimaqError, match=r"look for k.*None.*bounds=\(0, 1\)"):
        fit(net, table)
    assert fit(net, table, bounds=(None, None)).parameters["k"] == approx(-0.4)
    forced = fit(net, table, bounds=(0, 1))
    assert forced.at_bounds == ("k",) and "estimate is on your own bound at k = 0" in str(forced)


def test_an_interval_that_ends_at_a_users_bound_says_so():
    result = fit(coin(p), ObservedTable([10, 10], A), bounds={p: (0.4, 1)})
    assert result.at_bounds == () and "interval ends at your own bound at p = 0.4" in str(result)
    certain = fit(coin(p), ObservedTable([10, 0], A))
    assert certain.at_bounds == ("p",) and "your own" not in str(certain)


def test_a_bound_may_be_another_parameter():
    in_order, crossed = (ObservedTable(c, A, B) for c in ([20, 80, 60, 40], [55, 45, 45, 55]))
    free, ordered = fit(RATES, in_order), fit(RATES, in_order, bounds={p: (0, q)})
    assert ordered.parameters == approx(free.parameters) and ordered.at_bounds == ()
    assert ordered.intervals()["p"] == approx(free.intervals()["p"], abs=1e-3)

    pooled = fit(RATES, crossed, bounds={p: (0, q)})
    assert pooled.parameters == approx({"p": 0.5, "q": 0.5}, abs=1e-5)
    assert pooled.at_bounds == ("p",) and "p = q" in str(pooled)
    # The highest p takes q with it, so it is that of one rate for all 200 answers.
    highest = fit(coin(p), ObservedTable([100, 100], A)).intervals()["p"][1]
    assert pooled.intervals()["p"][1] == approx(highest, abs=1e-3)


def test_a_users_start_finds_a_narrow_peak():
    times = np.random.default_rng(0).uniform(0, 50, 12)
    tables = [
        ObservedTable([x, 1 - x], A, where={t: time}, n=100)
        for time, x in zip(times, (1 + np.cos(731.3 * times)) / 2, strict=True)
    ]
    wave, bounds = coin((1 + sympy.cos(w * t)) / 2), {w: (0, 1000)}
    assert fit(wave, tables, bounds=bounds, starts=4).g2 > 100
    assert fit(wave, tables, bounds=bounds, starts=4, start={w: 731.3001}).g2 < 1e-6
    results = compare(
        {"wave": wave, "flat": coin(p + 0 * t)}, tables[:1], bounds=bounds, start={w: 3}
    )
    assert results["wave"].g2 < 1e-6
    with pytest.raises(AimaqError, match="w"):
        fit(wave, tables, bounds=bounds, start={w: 2000})


@pytest.mark.parametrize("seed", range(3))
def test_a_fitted_model_does_not_answer_from_its_seed(seed):
    result = fit(
        JointFamily(A, B), [ObservedTable([60, 40], A), ObservedTable([30, 70], B)], seed=seed
    )
    assert result.model.prior_distribution(B)[True] == approx(0.3)
    for query in (
        lambda m: m.posterior(B.eq(True), A.eq(True)),
        lambda m: m.mutual_information(A, B),
    ):
        with pytest.raises(AimaqError, match="predict"):
            query(result.model)
        assert 0 <= query(result.unchecked_model) <= 1


def wave_test(seed, **options):
    """The test of a = 0 in (1 + a cos(w t)) / 2, which then does not depend on w."""
    counts = np.random.default_rng(seed).binomial(50, 0.5, 8)
    tables = [ObservedTable([n, 50 - n], A, where={t: time}) for time, n in enumerate(counts, 1)]
    wave, bounds = coin((1 + a * sympy.cos(w * t)) / 2), {a: (-1, 1), w: (0, math.pi)}
    flat = fit(wave, tables, bounds=bounds, fixed={a: 0})
    return likelihood_ratio_test(flat, fit(wave, tables, bounds=bounds), **options)


@pytest.mark.parametrize("seed", range(2))
def test_a_meaningless_parameter_calls_for_the_bootstrap(seed):
    test = wave_test(seed, resamples=60)
    # To second order, G2 is the largest squared projection of standard normal errors on a wave.
    waves = np.cos(np.outer(np.linspace(0, math.pi, 300), np.arange(1, 9)))
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    null = ((np.random.default_rng(0).normal(size=(4000, 8)) @ waves.T) ** 2).max(axis=1)
    assert test.is_bootstrapped and "bootstrap" in repr(test)
    assert test.p_value == approx((null >= test.g2).mean(), abs=0.15)


def test_so_do_a_bound_and_few_answers():
    def test_of(counts, **bounds):
        table = ObservedTable(counts, A)
        full = fit(coin(p), table, bounds=bounds)
        return likelihood_ratio_test(fit(coin(p), table, fixed={p: 0.5}), full, resamples=100)

    assert not test_of([55, 45]).is_bootstrapped
    assert test_of([55, 45], p=(0.5, 1)).p_value == approx(0.184, abs=0.08)  # one binomial tail
    assert test_of([3, 0]).p_value == approx(0.25, abs=0.08)  # chi-squared would say 0.04


def test_each_predicted_cell_stands_under_its_own_values():
    result = fit(JointFamily(A, B), ObservedTable([10, 20, 30, 40], A, B))
    prediction = result.predict(A, B)
    assert result.predicted[0][True, False] == approx(0.2) == prediction.probabilities[True, False]
    assert prediction.low[False, False] < 0.4 < prediction.high[False, False]
    either = result.predict(A.eq(True) | B.eq(True))
    assert (either.probabilities, either.low) == approx(
        (0.6, 1 - prediction.high[False, False]), abs=1e-3
    )


def test_a_bound_may_be_another_groups_parameter():
    groups = {"x": ObservedTable([25, 25], A), "y": ObservedTable([10, 40], A)}
    result = fit(coin(p), groups, bounds={"p[x]": (0, "p[y]")})
    assert result.parameters == approx({"p[x]": 0.35, "p[y]": 0.35}, abs=1e-5)
    assert result.intervals()["p[x]"][0] < 0.35 < result.intervals()["p[y]"][1]


def test_an_ordered_model_beside_its_tied_version():
    models = {"ordered": RATES, "tied": RATES.subs({q: p})}
    results = compare(
        models, ObservedTable([90, 10, 90, 10], A, B), bounds={p: (0, q), q: (0, 0.8)}
    )
    assert results["tied"].parameters == approx({"p": 0.8}) and results["ordered"].parameters[
        "p"
    ] == approx(0.8)
