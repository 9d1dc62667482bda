"""A fit claims no more than the data say."""

import math
from itertools import combinations

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy.optimize import brentq
from scipy.special import xlogy
from scipy.stats import chi2

from aimaq import (
    CPT,
    AimaqError,
    BayesianNetwork,
    DerivedVariable,
    FullJointDistributionModel,
    QuantumFullJointModel,
    RandomVariable,
    datasets,
)
from aimaq.dynamics import QuantumDynamicalFamily
from aimaq.fitting import JointFamily, ObservedTable, SymbolicFamily, compare, fit
from aimaq.fitting.search.problem import Problem
from aimaq.hilbert import HilbertFamily, Rotation
from aimaq.quantum import InterferenceFamily

A, B, C = map(RandomVariable, "ABC")
X, Y = RandomVariable("X", range(3)), RandomVariable("Y", range(4))
p, q, t = sympy.symbols("p q t")
study = datasets.prisoners_dilemma_studies()["Shafir & Tversky 1992"]
Opponent, Intent = study.condition, study.action
fair = [CPT(Opponent, [0.5, 0.5])]


def coin(chance):
    return FullJointDistributionModel([chance, 1 - chance], A)


def binomial_interval(k, n, level=0.95):
    def excess(x):
        g2 = 2 * (xlogy(k, k / n / x) + xlogy(n - k, (1 - k / n) / (1 - x)))
        return g2 - chi2.ppf(level, 1)

    low = brentq(excess, 1e-15, min(k / n, 1 - 1e-15)) if k else 0
    return low, brentq(excess, max(k / n, 1e-15), 1 - 1e-15) if k < n else 1


def test_an_empty_row_determines_nothing():
    result = fit(JointFamily(A, B), ObservedTable([0, 0, 30, 20], A, B))
    assert result.undetermined == ("P(B=True given A=True)",)
    assert not result.determines(B, given=A.eq(True))
    assert result.determines(B) and result.determines(B, given=A.eq(False))
    unseen = result.predict(B, given=A.eq(True))
    assert (unseen.low[True], unseen.high[True]) == approx((0, 1), abs=1e-6)


def test_empty_cells_can_leave_a_split_open():
    coarse = ObservedTable([7, 3], DerivedVariable("Low", lambda x: x < 2, X))
    result = fit(JointFamily(X), [ObservedTable([0, 0, 9], X), coarse])
    assert not result.determines(X) and "P(X=0)" in result.undetermined


def test_a_fold_has_no_slope_and_is_determined_all_the_same():
    First, Second = (gamble := datasets.two_stage_gamble()).representation
    result = fit(InterferenceFamily(First, Second, known=gamble), ObservedTable([30, 70], Second))
    assert result.parameters["theta(First=lose)"] == approx(math.pi, abs=1e-4)
    assert result.undetermined == () and result.determines(Second)
    assert result.predict(Second).low["play"] == approx(0.408452, abs=1e-5)
    assert result.predict(Second).high["play"] > 0.42


@pytest.mark.parametrize(
    ("k", "n"), [(10, 10), (0, 3), (1, 1), (3, 10), (2, 5000), (400000, 10**6)]
)
@pytest.mark.parametrize("level", [0.5, 0.95])
def test_intervals_are_those_of_the_profile(k, n, level):
    result = fit(JointFamily(A), ObservedTable([k, n - k], A, n=n))
    low, high = expected = binomial_interval(k, n, level)
    close = approx(expected, abs=(high - low) / 500)
    assert result.intervals(level)["P(A=True)"] == close
    assert result.bootstrap(2, level=level).intervals["P(A=True)"] == close
    prediction = result.predict(A, level=level)
    assert (prediction.low[True], prediction.high[True]) == close


@pytest.mark.parametrize("counts", [[12, 5, 3, 20], [0, 0, 0, 15], [0, 9, 6, 0], [0, 0, 30, 20]])
def test_a_prediction_is_profiled_over_the_other_parameters(counts):
    prediction = fit(JointFamily(A, B), ObservedTable(counts, A, B)).predict(B)
    expected = binomial_interval(counts[0] + counts[2], sum(counts))
    assert (prediction.low[True], prediction.high[True]) == approx(expected, abs=1e-3)
    assert "P(B), with 95% intervals" in str(prediction)


def test_a_prediction_that_no_table_fixes_spans_all_that_is_possible():
    tables = [ObservedTable([7e5, 3e5], A), ObservedTable([6e5, 4e5], B)]
    prediction = fit(JointFamily(A, B), tables).predict(A, B)
    ends = prediction.low[True, True], prediction.high[True, True]
    assert ends == approx((0.3, 0.6), abs=2e-3)  # Frechet's bounds


def test_intervals_respect_walls_and_open_ends():
    model = FullJointDistributionModel([p, q, 1 - p - q], X)
    intervals = fit(model, ObservedTable([12, 8, 0], X)).intervals()
    assert intervals["p"] == approx(binomial_interval(12, 20), abs=1e-3)
    result = fit(coin(t / (1 + t)), ObservedTable([9, 0], A), bounds={t: (0, None)})
    low = binomial_interval(9, 9)[0]
    assert result.predict(A).low[True] == approx(low, abs=1e-3)
    result = fit(coin(1 / (1 + sympy.exp(-t))), ObservedTable([9, 0], A), bounds={t: (-90, 90)})
    assert result.predict(A).low[True] == approx(low, abs=1e-3)
    model = FullJointDistributionModel([t / (2 + 2 * t), 1 - t / (2 + 2 * t)], A)
    assert (
        fit(model, ObservedTable([4, 6], A), bounds={t: (0, None)}).intervals()["t"][1] == math.inf
    )


def test_cells_that_the_family_rules_out_are_not_free():
    table = ObservedTable([40, 0, 38, 22], A, B)
    assert fit(JointFamily(A, B, known=[CPT(B, [[1, 0], [0.5, 0.5]], A)]), table).df == 1
    assert fit(JointFamily(A, B), table, fixed={"P(B=True given A=True)": 1}).df == 0
    repeated = ObservedTable([30, 0, 0, 20], A, A.again())
    assert fit(HilbertFamily([A], {B: Rotation(A)}), repeated).n_cells == 1


def test_many_values_are_all_free():
    Many = RandomVariable("Many", range(80))
    result = fit(JointFamily(Many), ObservedTable(np.arange(1, 81), Many))
    assert (result.n_cells, result.df, result.undetermined) == (79, 0, ())


def by_em(counts, pairs, steps=3000):
    joint, total = np.full((5, 5, 5), 1 / 125), sum(c.sum() for c in counts)
    for _ in range(steps):
        margins = [joint.sum(3 - sum(pair), keepdims=True) for pair in pairs]
        ratios = (c.reshape(m.shape) / (m + 1e-300) for c, m in zip(counts, margins, strict=True))
        joint = joint * sum(ratios) / total
    fitted = (m.squeeze() * c.sum() + 1e-300 for c, m in zip(counts, margins, strict=True))
    return sum(2 * xlogy(c, c / f).sum() for c, f in zip(counts, fitted, strict=True))


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_a_convex_fit_reaches_its_optimum_from_any_start(seed):
    rng, pairs = np.random.default_rng(seed), list(combinations(range(3), 2))
    variables = [RandomVariable(name, range(5)) for name in "UVW"]
    counts = [rng.multinomial(60, rng.dirichlet(np.full(25, 0.4))).reshape(5, 5) for _ in pairs]
    tables = [
        ObservedTable(c, variables[i], variables[j])
        for c, (i, j) in zip(counts, pairs, strict=True)
    ]
    assert fit(JointFamily(*variables), tables, starts=1).g2 < by_em(counts, pairs) + 1e-4
    result = fit(JointFamily(*variables), tables)
    assert result.n_reached > 1 and not result.alternatives


def test_a_second_optimum_is_reported():
    model = coin((sympy.cos(t) + 1) / 4 + t / 50)  # its peaks differ a little
    result = fit(model, ObservedTable([70, 30], A), bounds={t: (-1, 8)})
    assert (
        result.parameters["t"] == approx(2 * math.pi + 0.08, abs=1e-3) and not result.alternatives
    )
    result = fit(model, ObservedTable([7, 3], A), bounds={t: (-1, 8)})
    (other,) = result.alternatives
    assert other.parameters["t"] == approx(0.08, abs=1e-3) and 0 < other.g2 - result.g2 < 2
    assert "Another optimum" in str(result) and "t = 0.08" in str(result)
    low, high = result.intervals()["t"]
    assert low < 0 and high > 7


def test_the_starts_of_a_few_parameters_leave_no_gap():
    parameters = Problem(SymbolicFamily(coin(p)), [ObservedTable([1, 2], A)]).parameters
    for seed in range(20):
        starts = parameters.draw(np.random.default_rng(seed), 48)
        assert np.histogram(starts, 12, (0, 1))[0].all()


def test_optima_that_tie_may_predict_differently():
    model = FullJointDistributionModel(
        np.outer([4 * p * (1 - p), (1 - 2 * p) ** 2], [p, 1 - p]), A, B
    )
    result = fit(model, ObservedTable([6400, 3600], A), bounds={p: (0, 1)})
    assert [r.parameters["p"] for r in (result, *result.alternatives)] == approx([0.2, 0.8])
    assert result.determines(A) and not result.determines(B)
    assert (result.predict(B).low[True], result.predict(B).high[True]) == approx(
        (0.2, 0.8), abs=0.01
    )


def test_a_plane_rotation_has_one_form():
    tables = datasets.question_order_polls()["Clinton / Gore"]
    First, Second = tables[0].variables
    family = HilbertFamily([First], {Second: Rotation(First, orthogonal=True)}, real=True)
    results = [fit(family, tables, seed=seed, starts=12) for seed in range(6)]
    assert np.ptp([list(r.parameters.values()) for r in results], axis=0).max() < 1e-4
    assert not results[0].alternatives


@pytest.mark.parametrize(
    "family",
    [
        HilbertFamily([A], {B: Rotation(A, orthogonal=True)}, real=True),
        HilbertFamily([A], {B: Rotation(A)}),
        HilbertFamily([A, X], {Y: Rotation(X, A, ranks=(2, 1, 1, 2), entangling=True)}),
        HilbertFamily([A, X], {Y: Rotation(A, X, ranks=(2, 1, 1, 2)), B: Rotation(A)}, real=True),
        HilbertFamily([Y], {A: Rotation(Y, orthogonal=True), B: Rotation(Y)}),
        InterferenceFamily(A, X, B),
        InterferenceFamily(A, X, phases="world"),
    ],
)
def test_the_canonical_form_is_the_same_model(family):
    rng = np.random.default_rng(0)
    for _ in range(3):
        point = (3 * family.start(rng)).clip(*family.parameter_limits())
        point[: 11 if isinstance(family, InterferenceFamily) else 0] /= 3
        form = family.canonical(point)
        assert family.canonical(form) == approx(form, abs=1e-9)
        before, after = family.model(point), family.model(form)
        variables = list(before.representation)
        for asked in [variables[::-1], variables[1:], variables[:1]]:
            assert after.prior_distribution(*asked).isclose(before.prior_distribution(*asked))


@pytest.mark.parametrize("phases", ["shared", "world"])
def test_a_phase_that_no_table_saw_is_refused(phases):
    *known, unknown = study.tables(444)
    result = fit(InterferenceFamily(Opponent, Intent, known=fair, phases=phases), known)
    assert not result.determines(Intent)
    for attempt in (
        unknown.predicted_by,
        lambda _: result.predict(Intent),
        lambda _: result.score(unknown),
    ):
        with pytest.raises(AimaqError, match=r"theta|phases"):
            attempt(result.model)


def test_world_phases_under_other_evidence_were_not_seen():
    table = ObservedTable([30, 70], A, given=C.eq(True))
    result = fit(InterferenceFamily(A, B, C, phases="world"), table)
    assert result.model.posterior(A.eq(True), C.eq(True)) == approx(0.3)
    for attempt in (result.model.posterior_distribution, result.predict):
        with pytest.raises(AimaqError, match="phases"):
            attempt(A, given=C.eq(False))


def chance(p, variable=A):
    return FullJointDistributionModel([p, 1 - p], variable)


def test_a_score_needs_a_context_that_the_fit_determines():
    result = fit(JointFamily(A, B), [ObservedTable([3, 7], A), ObservedTable([4, 6], B)])
    assert result.score(ObservedTable([2, 0], B)) == approx(2 * np.log(0.4))
    with pytest.raises(AimaqError, match=r"do not determine P\(A, B\)"):
        result.score([ObservedTable([2, 0], B), ObservedTable([1, 2, 3, 4], A, B)])
    # The row of A is empty. That leaves its cells 0, and only its conditional open.
    empty = fit(JointFamily(A, B), ObservedTable([0, 0, 4, 6], A, B))
    assert empty.score(ObservedTable([0, 3], B, given=A.eq(False))) == approx(3 * np.log(0.6))
    with pytest.raises(AimaqError, match="do not determine"):
        empty.score(ObservedTable([2, 3], B, given=A.eq(True)))


def test_a_fold_that_holds_all_of_a_table_is_scored_only_if_the_others_determine_it():
    tables = [
        ObservedTable([1, 0], B, given=A.eq(True), n=1),
        ObservedTable([5, 5], B, given=A.eq(False)),
    ]
    same = BayesianNetwork([CPT(A, 0.5), CPT(B, sympy.Symbol("p"))])
    results = compare({"free": JointFamily(A, B), "same": same}, tables, folds=11)
    assert np.isnan(results.held_out["free"]) and "no held-out score" in str(results)
    assert results.held_out["same"] == approx(6 * np.log(0.5) + 5 * np.log(0.4))
    with pytest.raises(AimaqError, match="free: It has no held-out score"):
        results.best("held_out")


def test_a_parameter_that_reaches_its_bound_is_reported_on_it():
    p = sympy.Symbol("p")
    assert fit(chance(p), ObservedTable([0, 9], A)).parameters == {"p": 0}
    assert fit(chance(p), ObservedTable([8, 2], A), bounds={p: (0, 0.5)}).parameters == {"p": 0.5}


def test_a_perfect_fit_on_a_bound_ends_the_search():
    assert fit(JointFamily(A, B), ObservedTable([5, 0, 0, 3], A, B)).n_starts == 1


def test_options_reach_every_kind_of_symbol():
    a, b, c, x = sympy.symbols("a b c x")
    logistic = chance(1 / (1 + sympy.exp(-a - b)))
    result = fit(logistic, ObservedTable([5, 5], A), bounds={a: (-9, 9)}, fixed={b: 2})
    assert result.parameters["a"] == approx(-2) and "Estimates: a = -2, b = 2" in str(result)

    three = RandomVariable("Three", range(3))
    generic = FullJointDistributionModel([a, b, c], three)
    result = fit(generic, ObservedTable([6, 4, 3], three), fixed={c: 0.2})
    assert result.parameters["a"] == approx(0.48)

    step = chance(sympy.Piecewise((a, x > 0), (b, True)))
    tables = [ObservedTable([2, 8], A, where={x: 1}), ObservedTable([7, 3], A, where={x: 0})]
    result = fit(step, tables, bounds=(0, 1))
    assert result.parameters == approx({"a": 0.2, "b": 0.7})
    with pytest.raises(AimaqError, match="where="):
        result.predict(A)

    quantum = QuantumFullJointModel.from_model(FullJointDistributionModel([0.25] * 4, A, B))
    results = compare({"q": quantum}, ObservedTable([3, 7], B), fixed={"theta(A=False)": 1})
    assert results["q"].n_parameters == 0


def test_a_groups_own_option_overrides_the_general_one_in_any_order():
    groups = {"u": ObservedTable([3, 7], A), "v": ObservedTable([5, 5], A)}
    result = fit(chance(sympy.Symbol("p")), groups, fixed={"p[u]": 0.2, "p": 0.5})
    assert result.parameters == {"p[u]": 0.2, "p[v]": 0.5}


def test_a_curve_that_is_flat_at_most_random_points_keeps_its_degrees_of_freedom():
    a, b, c, x = sympy.symbols("a b c x")
    weibull = chance(0.5 + (0.5 - c) * (1 - sympy.exp(-((x / a) ** b))))
    hits = zip([21, 27, 27, 28, 29, 27, 30, 29], np.geomspace(0.5, 20, 8), strict=True)
    tables = [ObservedTable([k, 30 - k], A, where={x: level}) for k, level in hits]
    result = fit(weibull, tables, bounds={a: (0.01, 100), b: (0.1, 20), c: (0, 0.1)})
    assert (result.n_identifiable, result.df, result.undetermined) == (3, 5, ())


def test_a_mixture_that_needs_one_part_determines_neither():
    a, b, c, x = sympy.symbols("a b c x")
    decay = chance(c * sympy.exp(-a * x) + (1 - c) * sympy.exp(-b * x))
    hits = zip([30, 25, 18, 8, *[0] * 6], np.geomspace(0.1, 300, 10), strict=True)
    tables = [ObservedTable([k, 30 - k], A, where={x: time}) for k, time in hits]
    result = fit(decay, tables, bounds={a: (0, 10), b: (0, 10), c: (0, 1)})
    assert result.undetermined == ("a", "b", "c")


@pytest.mark.parametrize("kind", [InterferenceFamily, QuantumDynamicalFamily])
def test_no_model_outside_an_interval_fits_well_enough(kind):
    tables = [ObservedTable([35, 15, 30, 20], A, B), ObservedTable([42, 58], B)]
    result = fit(family := kind(A, B), tables)
    limits = dict(zip(result.parameters, result.family.parameter_limits().T, strict=True))
    for name, (low, high) in result.intervals().items():
        margin = 0.02 * (high - low)
        for outside in ((limits[name][0], low - margin), (high + margin, limits[name][1])):
            if outside[0] < outside[1]:
                assert fit(family, tables, bounds={name: outside}).g2 > result.g2 + 3.8
