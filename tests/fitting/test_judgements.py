import math
import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy import stats

from aimaq import (
    CPT,
    AimaqError,
    BayesianNetwork,
    FullJointDistributionModel,
    ProbabilityModel,
    QuantumBayesianNetwork,
    RandomVariable,
    datasets,
    plots,
)
from aimaq.dynamics import EvidentialMarkovFamily, MarkovFamily, QuantumDynamicalFamily
from aimaq.fitting import (
    Family,
    JointFamily,
    Judgement,
    NetworkFamily,
    ObservedTable,
    compare,
    compare_each,
    fit,
    fit_each,
    likelihood_ratio_test,
)
from aimaq.hilbert import HilbertFamily, HilbertSpaceModel, Rotation, projectors
from aimaq.judgements import JudgementModel, NoisyModel, SequentialModel
from aimaq.quantum import InterferenceFamily

A, B = RandomVariable("A"), RandomVariable("B")
a, b = A.eq(True), B.eq(True)
p, q, u, d, s, r, w, x = sympy.symbols("p q u d s r w x")
ANGLES = {s: (-math.pi / 2, math.pi / 2), r: (0, math.pi / 2)}


def beliefs(p=p, q=q, u=u):
    return BayesianNetwork([CPT(A, p), CPT(B, {True: q, False: u}, A)])


def plane(s=s, r=r, cos=sympy.cos, sin=sympy.sin):
    turned = projectors([[cos(r), -sin(r)], [sin(r), cos(r)]])
    return HilbertSpaceModel([cos(s), sin(s)], {A: projectors([[1, 0], [0, 1]]), B: turned})


THEORIES = {
    "classical": beliefs(),
    "noisy": NoisyModel(beliefs(), d),
    "sequential": SequentialModel(plane()),
}


def weather(pair):
    return replace(datasets.weather_judgements()[pair], A=A, B=B).judgements()


def simulated(model, rng, noise=0.04):
    exact = np.array([question.predicted_by(model) for question in weather("cold/rainy")])
    return datasets.JudgementStudy(A, B, rng.normal(exact, noise).clip(0, 1)).judgements()


def line(xs, values):
    return [Judgement(value, a, where={x: k}) for k, value in zip(xs, values, strict=True)]


LINE = FullJointDistributionModel([p + q * x, 1 - p - q * x], A)
XS, VALUES = [0, 1, 2, 3, 4, 5], [0.31, 0.33, 0.42, 0.41, 0.52, 0.53]


# The theories.


def test_noise_draws_every_answer_toward_a_half():
    noisy = NoisyModel(beliefs(Fraction(1, 2), Fraction(1, 5), 0), Fraction(1, 10))
    assert (noisy.prior(a & b), noisy.posterior(a, b)) == (Fraction(9, 50), Fraction(9, 10))
    assert noisy.prior_distribution(A, B).values.sum() == Fraction(6, 5)
    assert noisy.posterior_distribution(B, A)[True, False] == Fraction(1, 10)
    symbolic = pickle.loads(pickle.dumps(THEORIES["noisy"]))
    assert symbolic.prior(a).expand() == p - 2 * d * p + d
    assert symbolic.subs(d=0.25, p=0.9).prior(a) == approx(0.7)


@pytest.mark.parametrize(
    ("noise", "error"), [(0.6, AimaqError), (-0.1, AimaqError), ("d", TypeError)]
)
def test_noise_is_checked(noise, error):
    with pytest.raises(error, match="Found d="):
        NoisyModel(beliefs(), noise)


@pytest.mark.parametrize("seed", range(4))
def test_the_likelier_part_is_asked_first(seed):
    state, turn = np.random.default_rng(seed).uniform(-1.5, 1.5, 2)
    chances = np.cos([state, state - turn]) ** 2
    both = chances.max() * math.cos(turn) ** 2
    neither = (1 - chances).max() * math.cos(turn) ** 2
    expected = {a & b: both, b & a: both, a | b: 1 - neither, ~(a & b): 1 - both, b: chances[1]}
    numeric = SequentialModel(plane(state, turn, math.cos, math.sin))
    for phi, value in expected.items():
        assert numeric.prior(phi) == approx(value)
        assert float(THEORIES["sequential"].prior(phi).subs({s: state, r: turn})) == approx(value)
    assert numeric.posterior(a, b) == approx(math.cos(turn) ** 2)
    assert numeric.prior(b, a) == approx(chances[1] * math.cos(turn) ** 2)


def test_in_turn_classical_beliefs_stay_classical():
    model = beliefs(0.3, 0.9, 0.4)
    for question in weather("icy/frosty"):
        assert question.predicted_by(SequentialModel(model)) == approx(question.predicted_by(model))


# Fits.


def test_the_three_theories_on_published_means():
    results = compare(THEORIES, weather("cold/rainy"), bounds=ANGLES)
    found = [[result.sse, result.log_likelihood, result.bic] for result in results.values()]
    expected = [[0.39249, 10.931, -9.879], [0.04821, 31.9, -48.821], [0.40836, 10.535, -12.082]]
    assert found == approx(np.array(expected), abs=6e-4)
    estimates = {"p": 0.898, "q": 0.728, "u": 0.1283, "d": 0.3607}
    assert results["noisy"].parameters == approx(estimates, abs=2e-4)
    assert results["sequential"].parameters == approx({"s": -0.0312, "r": 0.7215}, abs=2e-4)
    assert results.best() == results.best("sse") == "noisy"
    for report in (results, results.latex(), results["noisy"], results.to_frame().columns):
        assert "sse" in str(report).lower() and "g2" not in str(report).lower()


@pytest.mark.parametrize("seed", range(4))
def test_an_optimum_in_a_corner(seed):
    assert fit(THEORIES["noisy"], weather("icy/frosty"), seed=seed).sse == approx(0.22004, abs=1e-5)


def test_a_line_gives_what_linear_regression_does():
    result, line_fit = fit(LINE, line(XS, VALUES), bounds=(-1, 1)), stats.linregress(XS, VALUES)
    reach = stats.t.ppf(0.975, 4) * line_fit.stderr * np.array([-1, 1])
    assert result.intervals()["q"] == approx(line_fit.slope + reach, abs=1e-4)
    assert result.predicted == approx(line_fit.intercept + line_fit.slope * np.array(XS))
    assert (result.n, result.df, result.g2, result.p_value) == (6, 4, None, None)

    level = fit(LINE, line(XS, VALUES), bounds=(-1, 1), fixed={q: 0})
    assert likelihood_ratio_test(level, result).p_value == approx(line_fit.pvalue, rel=1e-4)

    start = result.predict(a, where={x: 0})
    reach *= line_fit.intercept_stderr / line_fit.stderr
    assert (start.low, start.high) == approx(line_fit.intercept + reach, abs=2e-4)
    assert result.predict(A, where={x: 0}).low[False] == approx(1 - start.high, abs=2e-4)


def test_leaving_one_out():
    expected = 0
    for k in range(6):
        xs, values = np.delete(XS, k), np.delete(VALUES, k)
        fitted = np.poly1d(np.polyfit(xs, values, 1))
        expected += stats.norm.logpdf(VALUES[k], fitted(XS[k]), np.std(values - fitted(xs)))
    results = compare({"line": LINE}, line(XS, VALUES), bounds=(-1, 1), folds=6)
    assert results.held_out["line"] == approx(expected, abs=1e-3)
    assert results["line"].score(line(XS, VALUES)) == approx(results["line"].log_likelihood)


def test_repeats_let_the_bootstrap_test_the_fit():
    once = fit(LINE, line(XS, VALUES), bounds=(-1, 1)).bootstrap(20)
    assert once.p_value is None and "repeated" in str(once) and once.intervals.keys() == {"p", "q"}
    xs = [0, 0, 0, 1, 1, 1, 2, 2, 2]
    straight, bent = (
        np.repeat([0.3, middle, 0.5], 3) + [-0.02, 0, 0.02] * 3 for middle in (0.41, 0.6)
    )
    p_values = [
        fit(LINE, line(xs, y), bounds=(-1, 1)).bootstrap().p_value for y in (straight, bent)
    ]
    assert p_values == approx([stats.f.sf(0.5, 1, 6), 1 / 201], abs=0.08)


def test_intervals_cover():
    rng, truth = np.random.default_rng(0), {"p": 0.6, "q": 0.7, "u": 0.3, "d": 0.15}
    people = {k: simulated(THEORIES["noisy"].subs(truth), rng) for k in range(25)}
    intervals = [result.intervals(0.8) for result in fit_each(THEORIES["noisy"], people).values()]
    covered = [low < truth[name] < high for own in intervals for name, (low, high) in own.items()]
    assert len(covered) == 100 and 70 <= sum(covered) <= 90


def test_groups_share_a_parameter():
    rng = np.random.default_rng(1)
    data = {k: simulated(NoisyModel(beliefs(k, 0.7, 0.2), 0.2), rng, 0.01) for k in (0.3, 0.8)}
    result = fit(THEORIES["noisy"], data, shared=[d, q, u])
    found = [result.parameters[name] for name in ("p[0.3]", "p[0.8]", "d")]
    assert found == approx([0.3, 0.8, 0.2], abs=0.02)
    for statistic in ("sse", "log_likelihood", "n"):
        parts = (getattr(group, statistic) for group in result.groups.values())
        assert sum(parts) == approx(getattr(result, statistic))


FAMILIES = [
    JointFamily(A, B),
    NetworkFamily({A: [], B: [A]}),
    InterferenceFamily(A, B),
    HilbertFamily([A], {B: Rotation(A)}),
    MarkovFamily(A, B),
    QuantumDynamicalFamily(A, B),
    EvidentialMarkovFamily(A, B, favoured=True),
    beliefs(),
    QuantumBayesianNetwork.from_model(beliefs()),
]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: type(family).__name__)
def test_every_family_takes_judgements(family):
    judgements = [Judgement(0.7, b), Judgement(0.4, a, ~b), Judgement(0.8, b, given=a)]
    judgements += [Judgement(0.5, ~b, observed=A), Judgement(0.6, b)]
    result = fit(family, judgements)
    by_model = [judgement.predicted_by(result.unchecked_model) for judgement in judgements]
    assert result.predicted == approx(by_model, abs=1e-6) and 0.005 <= result.sse < 0.2


class Averaging(JudgementModel):
    def answer(self, query):
        if len(query.wanted) < 2:
            return super().answer(query)
        first, second = (self.model.posterior(part, query.evidence) for part in query.wanted)
        return w * sympy.Min(first, second) + (1 - w) * sympy.Max(first, second)


class Adding(ProbabilityModel):
    representation = (A, B)

    def answer(self, query):
        return sum(p if part == a else q for part in query.wanted)


class Shy(FullJointDistributionModel):
    def answer(self, query):
        return w * super().answer(query)


class Noise(Family):
    parameter_names, bounds = ("d",), ((0, 0.5),)

    def start(self, rng):
        return rng.random(1) / 2

    def model(self, parameters):
        return NoisyModel(beliefs(1, 0.5, 0.5), parameters[0])


@pytest.mark.parametrize(
    ("model", "values", "expected"),
    [
        (Averaging(beliefs(p, q, q)), [0.2, 0.6, 0.3], {"p": 0.2, "q": 0.6, "w": 0.75}),
        (Adding(), [0.9, 0.8, 1], {"p": 2 / 3, "q": 1.7 / 3}),  # it predicts 1.23 for both
        (Shy([0.25] * 4, A, B), [0.2, 0.2, 0.1], {"w": 0.4}),
        (Noise(), [0.8, 0.5, 0.5], {"d": 0.2}),
    ],
)
def test_a_model_of_ones_own(model, values, expected):
    judgements = [Judgement(value, phi) for value, phi in zip(values, [a, b, a & b], strict=True)]
    result = fit(model, judgements, bounds=(0, 1))
    assert result.parameters == approx(expected, abs=1e-4)
    assert result.model.prior(a & b) == approx(result.predicted[2])


def test_what_judgements_leave_open_is_refused():
    result = fit(beliefs(), [Judgement(0.6, a), Judgement(0.5, a), Judgement(0.3, b)])
    assert result.determines(a) and not result.determines(a & b)
    with pytest.raises(AimaqError, match="predict"):
        result.model.prior(a & b)


def test_the_pictures_have_a_mark_for_each_judgement():
    results = compare(THEORIES, weather("warm/snowy"), bounds=ANGLES)
    ax = plots.observed_against_predicted(results["noisy"])
    assert list(ax.lines[0].get_ydata()) == [j.value for j in weather("warm/snowy")]
    assert len(plots.comparison(results).lines[0].get_xdata()) == 20


TABLE = ObservedTable([3, 7], A)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Judgement(38, a), AimaqError, "is 38.*percentages"),
        (lambda: Judgement(math.nan, a), AimaqError, "missing"),
        (lambda: Judgement(a, 0.3), TypeError, "a number and then"),
        (lambda: Judgement(0.3, A), TypeError, r"A\.eq\(True\)"),
        (lambda: Judgement(0.3, a, where={x: "high"}), AimaqError, "given= takes those"),
        (lambda: fit(beliefs(), [Judgement(0.3, a), TABLE]), AimaqError, "Found both"),
        (lambda: fit(beliefs(), {1: Judgement(0.3, a), 2: TABLE}), AimaqError, "Found both"),
        (lambda: fit(THEORIES["noisy"], TABLE), AimaqError, "fit it to Judgements"),
        (lambda: fit(Noise(), ObservedTable([1, 2, 3, 4], A, B)), AimaqError, "Judgements"),
        (lambda: fit(plane(), Judgement(0.3, a & b), bounds=ANGLES), AimaqError, "incompatible"),
        (lambda: fit(JointFamily(A), Judgement(0.3, a)).intervals(), AimaqError, "nothing is left"),
        (lambda: fit(JointFamily(A), Judgement(0.3, a)).score(TABLE), AimaqError, "scores"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


# Across people.


@pytest.mark.parametrize("workers", [1, 2])
def test_each_theory_wins_its_own_people(workers):
    rng = np.random.default_rng(2)
    truths = [
        beliefs(0.3, 0.8, 0.1),
        NoisyModel(beliefs(0.3, 0.8, 0.1), 0.25),
        SequentialModel(plane(0.3, 0.6)),
    ]
    people = {
        name: simulated(truth, rng, 0.02) for name, truth in zip(THEORIES, truths, strict=True)
    }
    results = compare_each(THEORIES, people, bounds=ANGLES, workers=workers)
    assert results.winners() == {name: name for name in THEORIES}
    assert results.wins("bic") == dict.fromkeys(THEORIES, 1)
    assert results.totals["noisy"]["sse"] == approx(sum(f.sse for f in results["noisy"].values()))
    frame = results.to_frame()
    assert frame["wins_bic"].sum() == 3 and frame.loc[("noisy", "noisy"), "d"] == approx(
        0.25, abs=0.02
    )
    assert "Wins by BIC" in results.latex()


def test_a_tie_or_a_failure_is_no_win():
    C = RandomVariable("C")
    families = {
        "joint": JointFamily(A, B),
        "same": beliefs(),
        "apart": NetworkFamily({A: [], B: [], C: []}),
    }
    people = {
        "tied": ObservedTable([40, 10, 10, 40], A, B),
        "failed": ObservedTable([5, 5], C),
        "plain": ObservedTable([25, 25, 25, 25], A, B),
    }
    results = compare_each(families, people)
    assert results.wins() == {"joint": 0, "same": 0, "apart": 1} and results.ties() == ["tied"]
    assert results.errors.keys() == {("joint", "failed"), ("same", "failed")}
    assert all(
        word in str(results) for word in ("2 of 3", "tied", "same: the fit failed for failed")
    )
    with pytest.raises(AimaqError, match=r"family 'plane'.*range"):
        compare_each({"joint": JointFamily(A, B), "plane": plane()}, {"ann": TABLE})
