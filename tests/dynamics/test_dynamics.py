import numpy as np
import pytest
import sympy
from pytest import approx
from scipy.linalg import expm

from aimaq import AimaqError, RandomVariable, TooLargeError, datasets
from aimaq.belief import MEASURES, deng_entropy
from aimaq.dynamics import (
    EvidentialMarkovFamily,
    EvidentialMarkovModel,
    MarkovFamily,
    MarkovModel,
    MarkovProcess,
    QuantumDynamicalFamily,
    QuantumDynamicalModel,
)
from aimaq.fitting import Family, JointFamily, ObservedTable, fit
from aimaq.fitting.search.problem import Problem

townsend = datasets.categorisation_studies()["Townsend et al. 2000, narrow"]
Category, Action = townsend.category, townsend.action
attack, bad, good = Action.eq("attack"), Category.eq("bad"), Category.eq("good")


def evidential(p_good, k_right, k_wrong, **options):
    return EvidentialMarkovModel(
        Category, Action, [1 - p_good, p_good], k_right, k_wrong, "attack", **options
    )


def test_the_worked_example():
    model = evidential(0.17, 0.3594, 0.1520)
    assert model.trajectory(2)[0] == approx(
        [0.3050, 0.3960, 0.1290, 0.0264, 0.0811, 0.0625], abs=1e-4
    )
    assert model.categorised[{("good", "attack"), ("good", "withdraw")}] == approx(0.0811, abs=1e-4)
    assert (deng_entropy(model.categorised), deng_entropy(model.alone)) == approx(
        (2.8714, 4.1868), abs=3e-4
    )
    assert (model.prior(attack, observed=Category), model.prior(attack)) == approx(
        (0.5700, 0.6589), abs=5e-5
    )


@pytest.mark.parametrize(
    "row",
    [
        (0.17, 0.3594, 0.1520, 0.6060, 0.6589),
        (0.20, 0.3657, 0.1688, 0.5981, 0.6404),
        (0.21, 0.4315, 0.1786, 0.6160, 0.6432),
        (0.24, 0.4934, 0.2069, 0.6197, 0.6300),
        (0.24, 0.8710, 0.2902, 0.6616, 0.6436),
    ],
)
def test_table_3(row):
    model = evidential(*row[:3])
    assert (model.posterior(attack, bad), model.prior(attack)) == approx(row[3:], abs=1e-4)
    assert model.posterior(attack, bad) + model.posterior(attack, good) == approx(1)


def test_other_measures_work_or_are_refused():
    refused = []
    for name in MEASURES:
        try:
            assert (
                evidential(0.17, 0.3594, 0.1520, measure=name).prior_distribution(Action).is_valid()
            )
        except AimaqError as error:
            refused.append(name)
            assert "at most 1/2" in str(error)
    assert refused and "deng_entropy" not in refused


def test_the_table_of_studies_is_consistent():
    studies = datasets.categorisation_studies().values()
    assert len(studies) == 10
    for study in studies:
        assert study.tables()[0].proportions.marginal(Action)["attack"] == approx(
            study.attack_total, abs=0.011
        )


def test_a_fit_reports_the_ridge():
    family, (categorised, alone) = (
        EvidentialMarkovFamily(Category, Action, favoured="attack"),
        townsend.tables(),
    )
    result = fit(family, categorised)
    assert result.undetermined == ("k_right", "k_wrong") and not result.determines(Action)
    assert "do not determine k_right, k_wrong" in str(result)
    assert fit(family, [categorised, alone]).undetermined == ()


def test_the_quantum_dynamical_model():
    model = QuantumDynamicalModel(Category, Action, prior=[0.5, 0.5], mu=(0.51, 0.51), gamma=2.09)
    found = model.posterior(attack, bad), model.posterior(attack, good), model.prior(attack)
    assert found == approx((0.8057, 0.6487, 0.5653), abs=5e-5)
    plain = QuantumDynamicalModel(Category, Action, [0.5, 0.5], 0.3, sympy.Symbol("g")).subs(g=0)
    assert [plain.prior(attack), plain.posterior(attack, good)] == approx([0.5 + 0.3 / 1.09] * 2)


@pytest.mark.parametrize("seed", range(10))
def test_a_markov_model_of_any_size_obeys_total_probability(seed):
    rng = np.random.default_rng(seed)
    Belief, Act = RandomVariable("Belief", range(3)), RandomVariable("Act", range(4))
    rates, prior = rng.random((12, 12)), rng.dirichlet([1] * 3)
    intensity = rates - np.diag(rates.sum(axis=0))
    model = MarkovModel(Belief, Act, prior, intensity, time=0.3)
    expected = (expm(0.3 * intensity) @ np.repeat(prior / 4, 4)).reshape(3, 4).sum(axis=0)
    assert model.prior_distribution(Act).values == approx(expected)
    assert model.prior_distribution(Act, observed=Belief).values == approx(expected)


def test_total_probability_in_symbols():
    p, k, t = sympy.symbols("p k t", positive=True)
    intensity = [[-1, k, 0, 0], [1, -k, 0, 0], [0, 0, -k, 1], [0, 0, k, -1]]
    model = MarkovModel(Category, Action, [p, 1 - p], intensity, time=t)
    assert sympy.simplify(model.prior(attack) - model.prior(attack, observed=Category)) == 0
    point = {p: 0.8, k: 3, t: 0.4}
    assert float(model.prior(attack).subs(point)) == approx(float(model.subs(point).prior(attack)))
    symbolic = evidential(0.17, k, 0.152)
    assert float(symbolic.prior(attack).subs(k, 0.3594)) == approx(0.6589, abs=5e-5)


def test_a_very_long_time_still_gives_a_distribution():
    assert MarkovProcess([[-1, 3], [1, -3]]).evolve([1, 0], 1e18) == approx([0.75, 0.25], rel=1e-12)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: MarkovProcess([[-1, 1], [3, -3]]), "transpose"),
        (lambda: MarkovProcess([[-1, 1], [2, -3]]), "Column 0 .* adds up to 1"),
        (lambda: MarkovProcess([[1, 1], [-1, -1]]), "from state 0 to state 1 is -1"),
        (lambda: MarkovProcess([[np.nan, 1], [1, -1]]), "adds up to nan"),
        (lambda: MarkovProcess([[-np.inf, 1], [1, -1]]), "adds up to -inf"),
        (lambda: MarkovProcess([[0, 0]]), "square"),
        (lambda: MarkovModel(Category, Action, [0.5, 0.5], np.zeros((3, 3))), "expected 4"),
        (lambda: MarkovModel(Category, Action, [0.5, 0.6], np.zeros((4, 4))), "adds up to 1.1"),
        (lambda: evidential(0.5, -1, 1), "k_right=-1"),
        (lambda: evidential(0.5, 1, 1, time=-1), "time=-1"),
        (lambda: evidential(0.5, 1, 1, measure="shannon"), "deng_entropy"),
        (
            lambda: QuantumDynamicalModel(RandomVariable("X", range(3)), Action, [1, 0, 0], 0, 0),
            "two values",
        ),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(AimaqError, match=message):
        attempt()


FAMILIES = [
    MarkovFamily(Category, Action),
    EvidentialMarkovFamily(Category, Action, "attack"),
    QuantumDynamicalFamily(Category, Action),
]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: type(family).__name__)
def test_each_family_predicts_distributions_and_recovers_its_own(family):
    rng = np.random.default_rng(7)
    for _ in range(30):
        truth = family.model(family.start(rng))
        assert truth.is_valid() and truth.prior_distribution(Action).is_valid()
        assert truth.trajectory([0, 1, 5]).sum(axis=1) == approx(1)
    tables = [
        ObservedTable(table.predicted_by(truth), *table.variables) for table in townsend.tables()
    ]
    assert fit(family, tables).kl < 1e-9


def test_the_markov_family_does_no_better_than_one_joint():
    tables = townsend.tables(n=1000)
    markov, joint = fit(FAMILIES[0], tables), fit(JointFamily(Category, Action), tables)
    assert (markov.g2, markov.df) == (approx(joint.g2), joint.df)


@pytest.mark.parametrize(
    "family",
    [
        *FAMILIES,
        QuantumDynamicalFamily(Category, Action, prior=[0.3, 0.7], shared_mu=True),
        MarkovFamily(Category, Action, prior=[0.3, 0.7], time=0.1),
        EvidentialMarkovFamily(Category, Action, "withdraw", lambda m: float(deng_entropy(m))),
        *(EvidentialMarkovFamily(Category, Action, "withdraw", name) for name in MEASURES),
    ],
)
def test_a_familys_batch_gives_its_models_predictions_and_their_derivatives(family):
    tables = [*townsend.tables(), ObservedTable([1, 1], Category, given=attack)]
    problem = Problem(family, tables)
    rng = np.random.default_rng(0)
    points = np.array([family.start(rng) for _ in range(3)])
    predicted, slopes = problem.predict(points)
    expected, differences = Family.predictor(family, tables)(points)
    assert predicted == approx(expected, nan_ok=True)
    (valid,) = np.nonzero(np.isfinite(expected[:, 0]))
    assert slopes(valid) == approx(differences(valid), rel=1e-4, abs=1e-6)


@pytest.mark.parametrize(("mu", "gamma"), [(0.5, -4.4), (-0.3, 9.1), (6, -8), (0.1, 0.2)])
def test_starts_cover_the_whole_range(mu, gamma):
    truth = QuantumDynamicalModel(Category, Action, [0.5, 0.5], mu, gamma)
    tables = [
        ObservedTable(truth.posterior_distribution(Action, *given), Action, given=given, n=1000)
        for given in ([bad], [good], [])
    ]
    family = QuantumDynamicalFamily(Category, Action, prior=[0.5, 0.5], shared_mu=True)
    assert fit(family, tables).g2 < 1e-6


def test_an_optimum_at_the_largest_gamma_is_reached():
    tables, measure = townsend.tables(n=1000), "weighted_hartley"
    p, right, wrong = sympy.symbols("p right wrong")
    model = evidential(p, right, wrong, measure=measure)
    for result in (
        fit(EvidentialMarkovFamily(Category, Action, "attack", measure), tables),
        fit(model, tables, bounds={right: (0, 20), wrong: (0, 20)}),
    ):
        assert result.g2 < 68.707 and result.model.gamma == approx(0.5)  # by differential evolution


@pytest.mark.parametrize("time", [0.002, 2, 2000])
def test_the_unit_of_time_does_not_change_a_fit(time):
    tables = townsend.tables(n=1000)
    markov = fit(MarkovFamily(Category, Action, time=time), tables)
    evidential = fit(EvidentialMarkovFamily(Category, Action, "attack", time=time), tables)
    assert (markov.g2, evidential.g2) == approx((20.66837, 0.95330), abs=1e-5)
    assert evidential.undetermined == ()


def test_a_formula_that_needs_a_cubic_is_refused():
    rates = np.array([[0, 3, 2, 1], [4, 0, 3, 5], [2, 7, 0, 3], [3, 1, 7, 0]])
    with pytest.raises(TooLargeError, match="degree 3"):
        MarkovProcess(rates - np.diag(rates.sum(axis=0))).transition(sympy.Symbol("t"))
    with pytest.raises(AimaqError, match="gamma = nan"):
        evidential(0.5, 1, 1, measure=lambda m: float("nan"))
