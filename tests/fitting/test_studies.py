"""Groups, people, held-out scores and tests of nested families."""

import math
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy.stats import chi2_contingency

from aimaq import CPT, AimaqError, BayesianNetwork, FullJointDistributionModel, RandomVariable
from aimaq.fitting import (
    JointFamily,
    ObservedTable,
    compare,
    fit,
    fit_each,
    likelihood_ratio_test,
)
from aimaq.fitting.comparison.validation import deal
from aimaq.fitting.families import symbolic
from aimaq.fitting.search.workers import progress

A, B = RandomVariable("A"), RandomVariable("B")
p, q, t, x = sympy.symbols("p q t x")
coins = BayesianNetwork([CPT(A, [p, 1 - p]), CPT(B, [q, 1 - q])])
fruit = {
    "apple": [ObservedTable([10, 20, 30, 40], A, B)],
    "lemon": ObservedTable([50, 20, 20, 10], A, B),
}
FIRST = "P(A=True)"


def coin(chance):
    return FullJointDistributionModel([chance, 1 - chance], A)


def test_groups_have_their_own_parameters_but_for_the_shared():
    result = fit(coins, fruit, shared=[q])
    assert result.parameters == approx({"p[apple]": 0.3, "q": 0.55, "p[lemon]": 0.7})
    lemon = result.groups["lemon"]
    assert lemon.parameters == approx({"p": 0.7, "q": 0.55})
    assert float(lemon.model.prior(A.eq(True))) == approx(0.7)
    assert (result.n, result.df) == (200, 3)
    assert result.g2 == approx(sum(group.g2 for group in result.groups.values()))
    assert result.score(fruit) == approx(result.log_likelihood)
    assert lemon.score(fruit["lemon"]) == approx(lemon.log_likelihood)
    assert lemon.determines(B)
    assert lemon.predict(B).low[True] == approx(result.intervals()["q"][0], abs=1e-4)
    assert "lemon" in str(result) and "lemon" in str(lemon)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    assert 0 < result.bootstrap(5).p_value <= 1
    with pytest.raises(AimaqError, match=r"groups\['apple'\]"):
        _ = result.model


def test_options_name_a_parameter_in_one_group_or_in_all():
    assert fit(coins, fruit, fixed={q: 0.5}).n_parameters == 2
    result = fit(
        coins, fruit, fixed={"q[lemon]": 0.5}, bounds={"p[apple]": (0.4, None), p: (0, 0.6)}
    )
    expected = {"p[apple]": 0.4, "q[apple]": 0.4, "p[lemon]": 0.6, "q[lemon]": 0.5}
    assert result.parameters == approx(expected)
    narrowed = fit(JointFamily(A), ObservedTable([9, 1], A), bounds={FIRST: (None, 0.5)})
    assert narrowed.parameters[FIRST] == approx(0.5) and narrowed.intervals()[FIRST][1] == 0.5


@pytest.mark.parametrize("shared", [[], [q]])
def test_every_group_finds_the_best_of_its_many_peaks(shared):
    chance = sympy.cos(t * x) ** 2 * q + (1 - q) / 2
    truths, stimuli = np.linspace(1, 7, 8), [0.3, 0.7, 1.1, 1.9]

    def tables(truth):
        values = [float(chance.subs({t: truth, x: s, q: 0.8})) for s in stimuli]
        return [
            ObservedTable([v, 1 - v], A, n=500, where={x: s})
            for v, s in zip(values, stimuli, strict=True)
        ]

    groups = dict(enumerate(map(tables, truths)))
    result = fit(coin(chance), groups, shared=shared, bounds={t: (0, 10), q: (0, 1)})
    assert [group.parameters["t"] for group in result.groups.values()] == approx(truths, abs=1e-4)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (fruit, {"shared": ["r"]}, "no parameter 'r' to share"),
        (fruit["apple"], {"shared": "p"}, "is for groups"),
        ({1: fruit["apple"], "1": fruit["lemon"]}, {}, "prints differently"),
        (fruit | {"lime": ObservedTable([0.5, 0.5], A)}, {}, "lack one"),
        (fruit, {"bounds": {"p[apple]": (0.7, 0.2)}}, "the lower one first"),
    ],
)
def test_bad_groups(data, options, message):
    with pytest.raises(AimaqError, match=message):
        fit(coins, data, **options)


@pytest.mark.parametrize("workers", [None, 2])
def test_a_failure_stays_in_its_row(workers):
    stranger = ObservedTable([1, 2], RandomVariable("Other"))
    people = {"ann": iter(fruit["apple"]), "bo": [stranger], "cy": [], "di": fruit["lemon"]}
    fits = fit_each(coins, people, workers=workers)
    assert list(fits) == ["ann", "di"] and list(fits.errors) == ["bo", "cy"]
    assert fits["di"].parameters == approx(fit(coins, fruit["lemon"]).parameters)
    frame = fits.to_frame()
    assert list(frame.index) == list(people) and frame.loc["ann", "p"] == approx(0.3)
    assert "Other" in frame.loc["bo", "error"] and math.isnan(frame.loc["bo", "g2"])
    assert "2 of the fits failed" in str(fits)
    with pytest.raises(KeyError, match="Other"):
        fits["bo"]
    with pytest.raises(AimaqError, match="Every fit failed"):
        fit_each(coins, fruit, fixed={"r": 1})


def test_a_model_is_compiled_once(monkeypatch):
    calls, compiled = [], symbolic.CompiledModel
    monkeypatch.setattr(symbolic, "CompiledModel", lambda *a: calls.append(1) or compiled(*a))
    fit_each(coins, fruit)
    compare({"coins": coins}, fruit, folds=2, starts=2)
    assert len(calls) == 2


def test_a_parameter_may_have_the_name_of_a_statistic():
    frame = fit_each(coin(sympy.Symbol("n")), {1: ObservedTable([3, 1], A)}).to_frame()
    assert (frame.loc[1, "n"], frame.loc[1, "n (parameter)"]) == approx((4, 0.75))


def test_scores_are_sums_of_n_log_p():
    result = fit(JointFamily(A), ObservedTable([30, 10], A))
    assert result.log_likelihood == approx(30 * math.log(0.75) + 10 * math.log(0.25))
    assert result.score(ObservedTable([1, 2], A)) == approx(math.log(0.75 * 0.25**2))
    assert (
        fit(JointFamily(A), ObservedTable([9, 0], A)).score(ObservedTable([1, 2], A)) == -math.inf
    )
    with pytest.raises(AimaqError, match="n="):
        result.score(ObservedTable([0.5, 0.5], A))
    rare = fit(JointFamily(A, B, known=[CPT(A, [1e-14, 1 - 1e-14])]), ObservedTable([5, 5], B))
    assert rare.score(ObservedTable([2, 0], A)) == approx(2 * math.log(1e-14))
    with pytest.raises(TypeError, match="variables to predict"):
        result.predict("A")
    scaled = fit(coin(p * x), ObservedTable([10, 30], A, where={x: 0.5}), bounds={p: (0, 1)})
    assert scaled.score(ObservedTable([1, 0], A, n=1, where={x: 0.2})) == approx(math.log(0.1))
    assert scaled.predict(A, where={x: 1}).high[True] == approx(
        scaled.intervals()["p"][1], abs=1e-3
    )


def test_folds_share_out_every_answer():
    tables = [ObservedTable([7, 0, 2, 4], A, B), *[ObservedTable([1, 1], A)] * 6]
    folds = deal([*tables, ObservedTable([0.25, 0.75], A, n=2)], 5, seed=3)
    assert folds.sum(axis=0) == approx([7, 0, 2, 4, *[1] * 12, 0.5, 1.5])
    assert np.ptp(folds.sum(axis=1)) == approx(1)
    assert (deal(tables, 5, 0) == deal(tables, 5, 0)).all()
    assert (deal(tables, 5, 0) != deal(tables, 5, 1)).any()


def test_leaving_one_out_has_a_closed_form():
    families = {"free": JointFamily(A), "symbols": coin(p), "fair": coin(0.5)}
    results = compare(families, ObservedTable([4, 3], A), folds=7)
    free = 4 * math.log(3 / 6) + 3 * math.log(2 / 6)
    assert results.held_out == approx({"free": free, "symbols": free, "fair": 7 * math.log(0.5)})
    assert results.best("held_out") == "fair" and "Held out" in str(results)
    assert results.to_frame().loc["free", "held_out"] == approx(free)
    surprised = compare(families, ObservedTable([4, 1], A), folds=5)
    assert surprised.held_out["free"] == -math.inf and "probability 0" in str(surprised)
    with pytest.raises(AimaqError, match="only 7 answers"):
        compare(families, ObservedTable([4, 3], A), folds=8)


def test_compare_gives_each_family_its_own_options():
    families = {"50% & co_1": coins, "joint": JointFamily(A, B)}
    results = compare(families, fruit, shared=[q, FIRST], bounds={p: (0, 0.9)}, folds=3)
    assert [result.n_parameters for result in results.values()] == [3, 5]
    assert all(score < results[name].log_likelihood for name, score in results.held_out.items())
    assert results.latex().count(r"\begin{tabular}") == 1 and r"\%" in results.latex()
    with pytest.raises(AimaqError, match="No family has a parameter 'r'"):
        compare(families, fruit, fixed={"r": 1})


def test_the_likelihood_ratio_test_is_the_g_test():
    table = fruit["lemon"]
    expected = chi2_contingency(table.counts.values, correction=False, lambda_="log-likelihood")
    test = likelihood_ratio_test(fit(coins, table), fit(JointFamily(A, B), table))
    assert (test.g2, test.df, test.p_value) == approx((expected.statistic, 1, expected.pvalue))
    pooled = fit(coins, [fruit["lemon"], *fruit["apple"]])
    assert likelihood_ratio_test(pooled, fit(coins, fruit)).df == 2


def test_what_the_likelihood_ratio_test_refuses():
    table, family = fruit["lemon"], JointFamily(A, B)
    small, large = fit(coins, table), fit(family, table)
    tied = fit(FullJointDistributionModel([p / 2, (1 - p) / 2, (1 - p) / 2, p / 2], A, B), table)
    for restricted, full, message in [
        (small, fit(family, fruit["apple"]), "different data"),
        (small, fit(family, ObservedTable([50, 20, 20, 10], B, A)), "different data"),
        (small, fit(family, ObservedTable([100, 40, 40, 20], A, B)), "different data"),
        (large, small, "restricted fit first"),
        (tied, small, "not nested"),
    ]:
        with pytest.raises(AimaqError, match=message):
            likelihood_ratio_test(restricted, full)


def test_a_true_restriction_is_rejected_and_a_true_value_missed_once_in_twenty():
    rng, family, runs = np.random.default_rng(0), JointFamily(A, B), 100
    rejected = missed = 0
    for counts in rng.multinomial(200, [0.15, 0.35, 0.1, 0.4], runs):
        table = ObservedTable(counts, A, B)
        full, restricted = (fit(family, table, fixed=f, starts=1) for f in ({}, {FIRST: 0.5}))
        rejected += likelihood_ratio_test(restricted, full).p_value < 0.05
        prediction = full.predict(B)
        missed += not prediction.low[True] <= 0.25 <= prediction.high[True]
    assert 1 <= rejected <= 10 and 1 <= missed <= 10


def test_a_map_of_futures_is_refused():
    with ThreadPoolExecutor(1) as pool, pytest.raises(TypeError, match=r"get_executor\(\).map"):
        fit(coins, fruit["apple"], workers=lambda f, items: [pool.submit(f, i) for i in items])


def test_a_class_that_no_module_holds_reaches_other_processes():
    class Local(JointFamily):
        pass

    assert fit(Local(A), ObservedTable([1, 3], A), workers=2).parameters == {
        "P(A=True)": approx(0.25)
    }


def test_sparse_tables_are_sent_to_the_bootstrap():
    assert "too few" in str(fit(coins, ObservedTable([3, 1, 0, 2], A, B)))
    assert "too few" not in str(fit(coins, fruit))


def test_a_notebook_gets_its_own_bar_only_with_widgets(monkeypatch):
    stream = type("OutStream", (), {"__module__": "ipykernel.iostream", "write": len, "flush": int})
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setitem(sys.modules, "tqdm.auto", type("auto", (), {"tqdm": lambda **_: "widget"}))
    monkeypatch.setattr("aimaq.fitting.search.workers.find_spec", lambda name: name)
    assert progress(3, "fits") == "widget"
    monkeypatch.setattr("aimaq.fitting.search.workers.find_spec", lambda name: None)
    with progress(3, "fits") as bar:
        assert bar.total == 3 and not bar.disable
