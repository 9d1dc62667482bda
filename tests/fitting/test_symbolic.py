import pickle
from itertools import pairwise

import numpy as np
import pytest
import sympy
from pytest import approx

from aimaq import (
    CPT,
    AimaqError,
    BayesianNetwork,
    FullJointDistributionModel,
    ProbabilityModel,
    QuantumBayesianNetwork,
    QuantumFullJointModel,
    RandomVariable,
    datasets,
)
from aimaq.dynamics import EvidentialMarkovModel, MarkovModel, QuantumDynamicalModel
from aimaq.fitting import JointFamily, ObservedTable, fit
from aimaq.fitting.families.symbolic import SymbolicFamily
from aimaq.fitting.search.problem import Problem
from aimaq.hilbert import HilbertSpaceModel, projectors

A, B, C = map(RandomVariable, "ABC")
X = RandomVariable("X", range(3))
p, q, r, a, b, x = sympy.symbols("p q r a b x")
Joint = FullJointDistributionModel


def coin(chance):
    return [chance, 1 - chance]


def logistic(value):
    return 1 / (1 + sympy.exp(-value))


def plane(angle):
    return projectors([[sympy.cos(angle), -sympy.sin(angle)], [sympy.sin(angle), sympy.cos(angle)]])


class Primed(ProbabilityModel):
    """Whichever question comes first is answered True with p, and any other with q."""

    representation = (A, B)

    def weights(self, asked, assigned):
        weights = np.array(sympy.S.One)
        for place, variable in enumerate(asked):
            row = np.array(coin(q if place else p))
            chosen = row[variable.offset(assigned[variable])] if variable in assigned else row
            weights = np.multiply.outer(weights, chosen)
        return weights


def contexts(**where):
    yes = [1, 1]
    return [
        ObservedTable([1, 1, 1, 1], B, A, where=where),
        ObservedTable(yes, B, where=where),
        ObservedTable(yes, B, observed=A, where=where),
        ObservedTable(yes, A, given=B.eq(False), where=where),
        ObservedTable(yes, B, given=~A.eq(True), where=where),
    ]


K = [[-a, b, 0, 0], [a - x, -b, 0, 0], [x, 0, -b, a], [0, 0, b, -a]]
CPTS = [
    CPT(A, coin(p)),
    CPT(B, [coin(q), coin(0.8)], A),
    CPT(X, [[0.2, 0.3, 0.5], [x, 0, 1 - x]], B),
]
MODELS = {
    "joint": (Joint([p * x, (1 - p) * x, q, 1 - x - q], A, B), {p: (0, 1)}),
    "network": (
        BayesianNetwork(
            [
                CPT(X, [p, q, 1 - p - q]),
                CPT(A, [coin(r), coin(x), coin(0.2)], X),
                CPT(B, [coin(logistic(a * x)), coin(r)], A),
            ]
        ),
        {a: (-3, 3)},
    ),
    "Hilbert": (
        HilbertSpaceModel(
            [sympy.sqrt(p), sympy.sqrt(1 - p) * sympy.exp(sympy.I * b)],
            {A: plane(0), B: plane(a * x)},
        ),
        {a: (0, 3), b: (0, 3)},
    ),
    "Markov": (MarkovModel(A, B, coin(p), K, r, coin(q)), {a: (0, 2), b: (0, 2), r: (0, 3)}),
    "evidential": (EvidentialMarkovModel(A, B, coin(p), a, b * x, False), {a: (0, 2), b: (0, 2)}),
    "strife": (EvidentialMarkovModel(A, B, coin(p), a, x, True, "strife"), {a: (0, 2)}),
    "dynamical": (
        QuantumDynamicalModel(A, B, coin(p), (a * x, -a), b, time=r),
        {a: (-2, 2), b: (-5, 5), r: (0, 2)},
    ),
    "own": (Primed(), {}),
    "shared phases": (QuantumBayesianNetwork(CPTS), {}),
    "world phases": (QuantumBayesianNetwork(CPTS[:2], "world"), {}),
    "local phases": (QuantumBayesianNetwork(CPTS, "local"), {}),
    "angles": (QuantumBayesianNetwork(CPTS).with_angles({(X,): [0, a * x, 1]}, True), {a: (0, 3)}),
}


@pytest.mark.parametrize("kind", MODELS)
def test_the_batch_gives_each_models_predictions_and_their_derivatives(kind):
    tables = contexts(x=0.25) + contexts(x=0.5)[1:4]
    family = pickle.loads(pickle.dumps(SymbolicFamily(*MODELS[kind]).for_tables(tables)))
    rng, problem = np.random.default_rng(1), Problem(family, tables)
    points = np.array([family.start(rng) for _ in range(5)])
    predicted, slopes = problem.predict(points)
    assert predicted == approx(family.predictions(tables, points), nan_ok=True, abs=1e-12)
    (valid,) = np.nonzero(np.isfinite(predicted[:, 0]))
    steps = np.eye(points.shape[1]) * 1e-6
    assert len(valid)
    for point, found in zip(points[valid], slopes(valid), strict=True):
        change = problem.predict(point + steps)[0] - problem.predict(point - steps)[0]
        assert found == approx(change.T / 2e-6, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("kind", MODELS)
def test_each_kind_recovers_its_own_predictions(kind):
    family = SymbolicFamily(*MODELS[kind]).for_tables(contexts(x=0.25))
    truth = family.model([0.4] * len(family.parameter_names))
    tables = [
        ObservedTable(
            t.predicted_by(truth), *t.variables, given=t.given, observed=t.observed, where=t.where
        )
        for t in contexts(x=0.25)
    ]
    result = fit(family, tables)
    assert result.kl < 1e-10
    assert {symbol.name for symbol in result.model.free_symbols} <= {"x"}


def test_stimuli_give_logistic_regression():
    doses, counts = [-1, 0, 1, 2], [[2, 18], [9, 11], [13, 7], [19, 1]]
    tables = [ObservedTable(c, A, where={x: dose}) for dose, c in zip(doses, counts, strict=True)]
    bounds = {"a": (None, None), b: (0, None)}
    result = fit(SymbolicFamily(Joint(coin(logistic(a + b * x)), A), bounds), tables)
    assert list(result.parameters) == ["a", "b"] and result.df == 2
    # Its likelihood equations say that the residuals are orthogonal to 1 and to the dose.
    residuals = np.array(counts)[:, 0] - [20 * table[True] for table in result.predicted]
    assert [residuals.sum(), residuals @ doses] == approx([0, 0], abs=1e-4)


@pytest.mark.parametrize("unit", [0.1, 100, 10_000])
def test_a_slope_is_found_whatever_the_unit_of_the_stimulus(unit):
    tables = [ObservedTable([75, 25], A, where={x: 3 * unit})]
    result = fit(Joint(coin(logistic(a * x)), A), tables, bounds={a: (-5, 5)})
    assert result.parameters["a"] == approx(np.log(3) / (3 * unit))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (coin(p), {"p": (0, 1)}),
        (coin(0.5 + a), {"a": (-0.5, 0.5)}),
        (coin(p + (1 - p) * q), {"p": (None, None), "q": (None, None)}),  # as at p = q = 2
        ([p * q, 1 - p, p - p * q], {"p": (0, 1), "q": (0, 1)}),
        ([p**2, 2 * p * (1 - p), (1 - p) ** 2], {"p": (0, 1)}),
        ([p * (1 + r) / 2, p * (1 - r) / 2, 1 - p], {"p": (0, 1), "r": (-1, 1)}),
        (coin(logistic(1 - a)), {"a": (None, None)}),
        (coin(sympy.exp(-sympy.Symbol("k", positive=True))), {"k": (0, None)}),
        ([a, b, x], {"a": (0, 1), "b": (0, 1)}),
    ],
)
def test_the_bounds_that_a_model_implies(values, expected):
    family = SymbolicFamily(Joint(values, A if len(values) == 2 else X))
    assert dict(zip(family.parameter_names, family.bounds, strict=True)) == expected


def test_a_point_that_is_no_distribution_is_out_of_range():
    # The table of A alone does not show that the chance of X=2 is negative.
    model = BayesianNetwork([CPT(X, [p, q, 1 - p - q]), CPT(A, [coin(0.5), coin(0.4), coin(0)], X)])
    tables = [ObservedTable([80, 20], A)]
    family = SymbolicFamily(model).for_tables(tables)
    weights, _ = family.predictor(tables)(np.array([[0.7, 0.3], [0.8, 0.3]]))
    assert weights[0] == approx([0.47, 0.53]) and np.isnan(weights[1]).all()
    with pytest.raises(AimaqError, match="between 0 and 1"):
        family.model([0.8, 0.3])


def test_an_optimum_on_the_edge_of_the_distributions_is_reached():
    effects = {A: np.array([0.9, 0.4, 0.1]), B: np.array([0.3, 0.9, 0.1])}
    cpts = [CPT(effect, list(map(coin, chances)), X) for effect, chances in effects.items()]
    tables = [ObservedTable([80, 20], A), ObservedTable([75, 25], B)]
    result = fit(BayesianNetwork([CPT(X, [p, q, 1 - p - q]), *cpts]), tables)
    edge = np.linspace([0, 1, 0], [1, 0, 0], 100_001)
    first, second = (edge @ chances for chances in effects.values())
    scores = np.log([first, 1 - first, second, 1 - second]).T @ [80, 20, 75, 25]
    assert result.log_likelihood == approx(scores.max(), abs=1e-6)
    assert result.model.prior_distribution(X).values == approx(edge[scores.argmax()], abs=1e-4)


def test_a_long_chain_with_much_evidence_is_predicted_as_its_network_does():
    hidden, seen = ([RandomVariable(f"{letter}{i}") for i in range(150)] for letter in "HS")
    cpts = [CPT(hidden[0], coin(x))]
    cpts += [CPT(now, [coin(p), coin(q)], before) for before, now in pairwise(hidden)]
    cpts += [CPT(s, [coin(r / 1000), coin(0.001)], h) for h, s in zip(hidden, seen, strict=True)]
    evidence = [s.eq(True) for s in seen]
    tables = [ObservedTable([1, 1, 1, 1], hidden[-1], hidden[70], given=evidence)]
    family, point = SymbolicFamily(BayesianNetwork(cpts), {r: (0, 1)}), np.full((1, 4), 0.7)
    point[0, 1] = 0.2
    predicted, _ = Problem(family, tables).predict(point)
    assert predicted == approx(family.predictions(tables, point))


def test_a_table_need_not_give_a_symbol_that_it_does_not_depend_on():
    model = BayesianNetwork([CPT(A, coin(p)), CPT(B, [coin(q * x), coin(q)], A)])
    tables = [ObservedTable([3, 7], A), ObservedTable([2, 8], B, given=A.eq(True), where={x: 0.5})]
    assert fit(model, tables).parameters == approx({"p": 0.3, "q": 0.4})


def test_the_barkan_gambles():
    plans, finals, trials = datasets.barkan_gambles()
    assert list(trials.counts) == [765, 197, 82, 556, 913, 117, 230, 440]
    gamma, gain, loss = sympy.symbols("gamma gain loss")

    def u(x):
        return sympy.Piecewise((x**a, x >= 0), (-b * abs(x) ** a, True))

    mu = [sympy.tanh(((u(x + gain) + u(x + loss)) / 2 - u(x)) / 2) for x in (gain, loss)]
    model = QuantumDynamicalModel(trials.variables[0], *plans[0].variables, [0.5, 0.5], mu, gamma)
    bounds = {a: (0.4, 1.4), b: (0.5, 2.5), gamma: (-5, 5)}
    full, plain = (fit(model, plans + finals, bounds=bounds, fixed=f) for f in ({}, {gamma: 0}))
    for result, parameters, statistics in [
        (full, [0.7112, 2.1552, -4.4158], [8540.549, 81.552, 30]),
        (plain, [0.8595, 1.9579, 0], [8547.963, 88.966, 31]),
    ]:
        assert list(result.parameters.values()) == approx(parameters, abs=1e-4)
        assert [-2 * result.log_likelihood, result.g2, result.df] == approx(statistics, abs=1e-3)
    second = full.alternatives[0]
    assert (second.parameters["gamma"], second.g2 - full.g2) == approx((2.618, 0.64), abs=5e-3)


def test_a_generic_table_fits_as_every_joint_does():
    tables = [ObservedTable([30, 12, 9, 20], A, B), ObservedTable([8, 25, 14, 17], B, C)]
    result = fit(SymbolicFamily(Joint.generic(A, B, C)), tables)
    joint = fit(JointFamily(A, B, C), tables)
    assert (result.g2, result.df) == (approx(joint.g2), joint.df)
    assert list(result.parameters) == [f"p{i}" for i in range(1, 8)] and result.model.is_valid()


def test_a_generic_intensity_has_columns_that_add_up_to_zero():
    model = MarkovModel(A, B, [0.5, 0.5], np.kron(np.eye(2, dtype=int), [[a, 1], [b, -1]]))
    result = fit(model, ObservedTable([3, 7], B), bounds={b: (0, 9)})
    assert list(result.parameters) == ["b"] and result.model.prior(B.eq(True)) == approx(0.3)


def test_free_phases_are_parameters():
    gamble = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
    First, Second = gamble.representation
    result = fit(SymbolicFamily(gamble), ObservedTable([42, 58], Second))
    assert result.parameters == {"theta(First=lose)": approx(3.093693, abs=1e-6)}
    assert result.model.prior(Second.eq("play")) == approx(0.42)
    with pytest.raises(AimaqError, match="depends on the phases"):
        result.model.prior(First.eq("win"))


def test_rounding_is_not_fitted_where_every_outcome_cancels():
    independent = QuantumFullJointModel([0.15, 0.35, 0.15, 0.35], A, B)
    result = fit(SymbolicFamily(independent), ObservedTable([90, 10], B))
    assert result.kl == approx(0.9 * np.log(0.9 / 0.3) + 0.1 * np.log(0.1 / 0.7))
    assert result.n_identifiable == 0


@pytest.mark.parametrize("name", ["lambda", "a b", "1/0", "exp", r"\theta_{1}", "x)\n("])
def test_a_symbols_name_is_only_a_name(name):
    model = Joint(coin(sympy.exp(-sympy.Symbol(name))), A)
    result = fit(SymbolicFamily(model, {name: (0, 5)}), ObservedTable([1, 3], A))
    assert result.parameters == {name: approx(np.log(4))}


def test_a_model_is_compiled_once_for_many_people():
    calls = []

    class Counted(Primed):
        def weights(self, asked, assigned):
            calls.append(asked)
            return super().weights(asked, assigned)

    family, tables = SymbolicFamily(Counted()), contexts()
    family.for_tables(tables).predictor(tables)
    calls.clear()
    others = contexts()[::-1]
    family.for_tables(others).predictor(others)(np.full((3, 2), 0.5))
    assert not calls


def test_a_subclass_is_fitted_by_its_own_weights():
    class Stubborn(QuantumDynamicalModel):
        def weights(self, asked, assigned):
            return Joint(np.outer([0.5, 0.5], coin(self.gamma)), A, B).weights(asked, assigned)

    model = Stubborn(A, B, [0.5, 0.5], 0.3, p)
    assert fit(SymbolicFamily(model), ObservedTable([3, 7], B)).parameters == {"p": approx(0.3)}


DOSED = Joint(coin(logistic(a * x)), A)
DOSE, PLAIN = ObservedTable([3, 7], A, where={x: 1}), ObservedTable([3, 7], A)


@pytest.mark.parametrize(
    ("bounds", "tables", "error", "message"),
    [
        (None, [DOSE], AimaqError, "bounds={'a': "),
        ({a: (0, 1)}, [PLAIN], AimaqError, "range to look for x.*where="),
        ({a: (0, 1)}, [DOSE, PLAIN], AimaqError, r"P\(A\) needs a value for x"),
        ({a: (0, 1), "z": (0, 1)}, [DOSE], AimaqError, "bounds for z.*a, x"),
        ({a: (0, 1), x: (0, 1)}, [DOSE], AimaqError, "fitted or given"),
        ({a: (1, 0)}, [DOSE], AimaqError, "lower one first"),
        ({a: (0, np.nan)}, [DOSE], AimaqError, "lower one first"),
        ({a: (0, 1), "a": (0, 2)}, [DOSE], AimaqError, "two pairs"),
        ({a: 3}, [DOSE], TypeError, "expected two"),
        ({A: (0, 1)}, [DOSE], TypeError, "symbol or its name"),
        ([(0, 1)], [DOSE], TypeError, "expected a dict"),
    ],
)
def test_what_is_missing_is_asked_for(bounds, tables, error, message):
    with pytest.raises(error, match=message):
        SymbolicFamily(DOSED, bounds).for_tables(tables).predictor(tables)


def test_models_that_exist_nowhere_are_refused():
    with pytest.raises(AimaqError, match="leaves no value"):
        fit(SymbolicFamily(Joint(coin(p), A), {p: (2, 3)}), PLAIN)
    with pytest.raises(AimaqError, match="adds up to"):
        fit(SymbolicFamily(Joint([p**2, q**2], A), {p: (0, 1), q: (0, 1)}), PLAIN)
    with pytest.raises(AimaqError, match="is an integer"):
        fit(Joint(coin(1 / sympy.Symbol("n", integer=True)), A), PLAIN)
    with pytest.raises(AimaqError, match="Found Indexed"):
        fit(Joint(coin(sympy.IndexedBase("w")[0]), A), PLAIN)
    with pytest.raises(AimaqError, match="Name them apart"):
        fit(SymbolicFamily(Joint(coin(sympy.Dummy("p") * sympy.Dummy("p")), A)), PLAIN)
