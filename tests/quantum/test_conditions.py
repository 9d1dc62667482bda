"""Substituting, and then optimising: subs, subject_to and damped."""

import itertools
import pickle

import numpy as np
import pytest
import sympy
from pytest import approx
from sympy import pi

from aimaq import (
    CPT,
    AimaqError,
    QuantumFullJointModel,
    QuantumInfluenceDiagram,
    RandomVariable,
    datasets,
)
from aimaq.quantum import QuantumBayesianNetwork

x, t, v = sympy.symbols("x t v")
dentist = QuantumFullJointModel.from_model(datasets.dentist())
Toothache, Cavity, Catch = dentist.representation
cavity, toothache, catch = Cavity.eq(True), Toothache.eq(True), Catch.eq(True)
gamble = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
play = gamble.prior(gamble["Second"].eq("play"))


def rows(table, phases="shared"):
    """The probability of each row of a table whose columns are the paths."""
    Path, Row = (
        RandomVariable("Path", range(len(table[0]))),
        RandomVariable("Row", range(len(table))),
    )
    model = QuantumFullJointModel(np.transpose(table).tolist(), Path, Row, phases=phases)
    return [model.prior(Row.eq(row)) for row in Row.values]


def born(table, angles, visibility=1):
    weights = abs(np.exp(1j * np.asarray(angles)) @ np.sqrt(table).T) ** 2
    weights = visibility * weights + (1 - visibility) * np.sum(table, axis=1)
    return weights / weights.sum(axis=-1, keepdims=True)


TWO = [[0.30, 0.10, 0.05], [0.05, 0.20, 0.30]]
THREE = [[0.20, 0.05, 0.05], [0.05, 0.15, 0.10], [0.10, 0.05, 0.25]]
p = rows(TWO)[0]
t1, t2, t3 = p.phases


def test_the_runs_of_the_dentist():
    def numbers(*measured, **options):
        phases = dentist.prior(*measured, **options).phases
        return [int(phase.name[6:]) for phase in (phases[0], phases[-1])]

    assert numbers(cavity, catch) == [1, 2] and numbers(toothache, catch) == [3, 4]
    assert numbers(toothache, cavity) == [5, 6] and numbers(catch) == [7, 10]
    assert numbers(cavity) == [11, 14] and numbers(toothache) == [15, 18]
    assert numbers(cavity, coherent=True) == [19, 26]
    assert dentist.state().amplitudes.flat[0].free_symbols == {sympy.Symbol("theta_19", real=True)}
    assert (
        str(dentist.prior(cavity).rename("theta").phases) == "(theta_1, theta_2, theta_3, theta_4)"
    )


@pytest.mark.parametrize("phases", ["shared", "world", "local"])
@pytest.mark.parametrize("seed", range(4))
def test_no_symbol_has_two_paths_in_one_model(phases, seed):
    rng = np.random.default_rng(seed)
    V = [RandomVariable(f"V{i}", range(rng.integers(1, 4))) for i in range(4)]
    model = QuantumBayesianNetwork([CPT(X, rng.dirichlet(np.ones(X.size))) for X in V], phases)
    owners = {}
    for size, coherent in itertools.product(range(1, 4), [False, True]):
        for measured in itertools.combinations(V, size):
            query = model.prior(*(X.eq(0) for X in measured), coherent=coherent)
            for name, path in zip(query.paths.names(), query.paths, strict=True):
                assert owners.setdefault(name, path) == path
    for name, path in owners.items():
        assert list(query.paths.named([name])) == [path]


def test_queries_of_one_model_combine():
    p, q = dentist.posterior(cavity, toothache), dentist.posterior(cavity, catch)
    for total in (p + q, p.expr.n(9) + q, p + q.expr):
        bounds = total.bounds()
        assert bounds == approx((0.625197, 1.33195), abs=1e-5) and bounds.certified
    assert p + q == q + p and (p + q).rename("phi").n_phases == 4
    with pytest.raises(AimaqError, match="symbols are: theta_5, theta_6"):
        p.subs(theta_1=0)


@pytest.mark.parametrize(
    ("quantity", "conditions", "expected"),
    [
        (p.subs(theta_1=0, theta_2=1), None, (0.412744, 0.991856)),
        (p, {t1: 0, "theta_2": 1}, (0.412744, 0.991856)),
        (p.subs(theta_3=t2), None, (0.000105, 0.443383)),
        (p, {t3 - t2: 0}, (0.000105, 0.443383)),
        (p.subs(theta_1=0, theta_3=2 * t2), None, (0.400705, 0.667940)),
        (p.subs(theta_1=0, theta_2=t, theta_3=2 * t), {t: (0, 2 * pi)}, (0.400705, 0.667940)),
        (p, {t1: 0, t2: (0, pi / 2), t3: (0, pi / 2)}, (0.362542, 0.515006)),
        (p, {t2 - t1: (0, pi / 2), t3 - t1: (0, pi / 2)}, (0.362542, 0.515006)),
        (rows(THREE)[0], None, (0, 0.719531)),
        (rows(THREE)[0], {rows(THREE)[1]: 0.3}, (0.149483, 0.699980)),
        (rows([[x / 2, 0.25], [(1 - x) / 2, 0.25]])[0], {x: (0.6, 0.9)}, (0.276393, 0.723607)),
        (play.damped(0.9), None, (0.566026, 0.591465)),
        (play.damped(v), {v: 0.9}, (0.566026, 0.591465)),
        (play.damped(v), {v: (0, 0.9)}, (0.566026, 0.591465)),
    ],
    ids=str,
)
def test_ranges_that_a_global_search_found(quantity, conditions, expected):
    bounds = quantity.bounds(subject_to=conditions)
    assert bounds == approx(expected, abs=1e-6) and bounds.certified
    best = quantity.maximize(subject_to=conditions)
    assert quantity.evaluate(best) == approx(bounds.high) == quantity.subs(best)
    middle = quantity.solve(np.mean(bounds), subject_to=conditions)
    assert quantity.evaluate(middle) == approx(np.mean(bounds))
    assert pickle.loads(pickle.dumps(quantity)) == quantity


def test_a_balanced_model():
    first, _ = rows([[0.485, 0.42], [0.015, 0.08]], "world")
    bounds = first.bounds(subject_to={first.normalizer: 1})
    assert bounds == approx((0.835718, 0.974282), abs=1e-6) and bounds.certified


@pytest.mark.parametrize("seed", range(12))
def test_a_dense_search_never_beats_the_outer_bounds(seed):
    rng = np.random.default_rng(seed)
    table = rng.dirichlet(np.full(12, 0.7)).reshape(3, 4)
    first, second, _ = rows(table)
    low, visibility = rng.uniform(-3, 3, 4), [1, 0.8][seed % 2]
    high = low + rng.uniform(0, 4, 4) * [0, 1, 1, seed % 3]
    values = born(table, rng.uniform(low, high, (20_000, 4)), visibility)
    conditions = dict(zip(first.phases, zip(low, high, strict=True), strict=True))
    if seed >= 8:
        limit = np.median(values[:, 1])
        conditions[second.damped(visibility)] = (None, limit)
        values = values[values[:, 1] <= limit]
    bounds = first.damped(visibility).bounds(subject_to=conditions)
    assert bounds.outer[0] <= bounds.low <= values[:, 0].min()
    assert bounds.outer[1] >= bounds.high >= values[:, 0].max()
    assert bounds.certified or seed >= 8


@pytest.mark.parametrize("phases", ["shared", "world", "local"])
def test_every_kind_of_phase_takes_conditions_and_damping(phases):
    net = QuantumBayesianNetwork.from_model(datasets.burglar_alarm(), phases)
    query = net.posterior(
        net["Burglar"].eq(True), net["JohnCalls"].eq(True), observed=net["MaryCalls"]
    )
    rng = np.random.default_rng(0)
    for quantity in (query, query.damped(0.7), 1 - query.damped(0.7) ** 2):
        conditions = dict.fromkeys(query.phases, (0, 1))
        bounds = quantity.bounds(subject_to=conditions)
        values = quantity.evaluate(rng.uniform(0, 1, (500, query.n_phases)))
        assert bounds.outer[0] <= bounds.low <= values.min() <= values.max() <= bounds.high
        point = dict(zip(query.phases, rng.uniform(0, 6, query.n_phases), strict=True))
        assert float(quantity.expr.subs(point)) == approx(quantity.evaluate([*point.values()]))
        assert float(quantity.compact.subs(point)) == approx(quantity.subs(point))
    assert float(query.damped(0)) == approx(query.classical) and query.damped(1) == query
    free = query.damped(0.7).bounds()
    values = query.damped(0.7).evaluate(rng.uniform(0, 7, (500, query.n_phases)))
    assert free.low <= values.min() and values.max() <= free.high


def test_a_quantum_diagram_takes_conditions():
    diagram = QuantumInfluenceDiagram.from_model(datasets.prisoners_dilemma(), phases="world")
    cooperate, Intent = diagram["Move"].eq("cooperate"), diagram["Intent"]
    solution = diagram.angles_favouring(cooperate, intent=Intent, subject_to={"theta_1": 0.5})
    assert solution.angles[0] == 0.5
    assert diagram.best_action(diagram["Move"], solution, intent=Intent) == "cooperate"
    near_zero = {f"theta_{k}": (0, 0.1) for k in range(1, 5)}
    with pytest.raises(AimaqError, match="under these conditions"):
        diagram.angles_favouring(cooperate, intent=Intent, subject_to=near_zero)


def test_a_quantity_stays_one_until_nothing_is_left():
    one = p.subs(theta_1=0)
    assert one.phases == (t2, t3) and one.classical == p.classical
    assert repr(one) == str(one) == str(one.expr) and one.free_symbols == {t2, t3}
    assert one.subs("theta_2", pi).phases == (t3,)
    assert (
        one.subs(theta_3="theta_2") == one.subs(theta_3=sympy.Symbol("theta_2")) == one.subs(t3, t2)
    )
    assert one.subs(theta_2=t, theta_3=t**2).subs(t=2) == approx(born(TWO, [0, 2, 4])[0])
    assert p.subs(theta_2=t1 + 1, theta_3=t1) == approx(born(TWO, [0, 1, 0])[0])
    assert p.subs({t1: t2, t2: t1}).evaluate([1, 2, 3]) == approx(born(TWO, [2, 1, 3])[0])
    assert (1 - p).subs(theta_1=0).bounds() == approx((1 - p).bounds(), abs=1e-6)
    curved = one.subs(theta_2=t, theta_3=t**2).bounds(subject_to={t: (0, 3)})
    grid = np.linspace(0, 3, 20001)
    values = born(TWO, np.column_stack([0 * grid, grid, grid**2]))[:, 0]
    assert curved == approx((values.min(), values.max()), abs=1e-6) and curved.certified
    halved = one.subs(theta_3=t2 / 2).bounds()  # its period is two turns
    values = born(TWO, np.outer(grid * 4 * np.pi / 3, [0, 1, 0.5]))[:, 0]
    assert halved == approx((values.min(), values.max()), abs=1e-6)


def test_names_work_in_what_is_forwarded():
    one, namesake = play.subs(theta_1=0), sympy.Symbol("theta_2")
    assert one.series("theta_2", 0, 3) == one.series(namesake, 0, 3) == one.series(t2, 0, 3)
    X, Y = RandomVariable("X"), RandomVariable("Y")
    squares = QuantumFullJointModel([sympy.Rational(k * k, 30) for k in (1, 2, 3, 4)], X, Y)
    exact = squares.prior(Y.eq(True)).subs(theta_1=0)  # in floats, two methods round differently
    assert exact.series("theta_2", 0, 3) == exact.expr.series(t2, 0, 3)
    assert one.limit("theta_2", 0, dir="-") == approx(play.evaluate([0, 0]))
    assert one.evalf(subs={"theta_2": 1}) == approx(play.evaluate([0, 1]))
    with pytest.raises(AimaqError, match="no symbol"):
        one.integrate("print(1)")


def test_classical_holds_no_phase_and_equal_quantities_hash_alike():
    assert float((-play * sympy.log(play)).classical) == approx(-0.59 * np.log(0.59))
    with pytest.raises(AimaqError, match="no classical value"):
        _ = (play * t1).classical
    assert "2 phases" in repr(play * t1)
    for a, b in [(play, play + 0), (play, play.expr), (p.subs(theta_1=0), p.subs({t1: 0}))]:
        assert a == b and hash(a) == hash(b)


def test_damping_multiplies_each_cos_term():
    damped = play.damped(v)
    assert sympy.expand(damped.normalizer - v * (play.normalizer - 1) - 1).n(chop=True) == 0
    assert damped.subs(v=0.9).bounds() == approx(play.damped(0.9).bounds())
    assert play.damped(0.9).damped(0.5).evaluate([0, 2]) == approx(
        play.damped(0.45).evaluate([0, 2])
    )
    assert list(map(float, play.damped(0.9).symbolic_bounds())) == approx(
        [0.566026, 0.591465], abs=1e-6
    )
    for bad in (lambda: play.damped(1.1), lambda: damped.subs(v=-1)):
        with pytest.raises(AimaqError, match="expected 0 to 1"):
            bad()


def test_the_tables_stay_distributions():
    first, _ = rows([[x / 2, 0.25], [(1 - x) / 2, 0.25]])
    assert first.bounds(subject_to={x: (0.6, 5)}) == approx(
        first.bounds(subject_to={x: (0.6, 1)}), abs=1e-4
    )
    A, B = RandomVariable("A"), RandomVariable("B")
    generic = QuantumFullJointModel.generic(A, B).prior(B.eq(True))
    best = generic.maximize(subject_to=dict.fromkeys(generic.parameters, (0.2, 0.9)))
    assert sum(best.parameters.values()) == approx(1)


@pytest.mark.parametrize(
    ("conditions", "error", "message"),
    [
        ({p: 2}, AimaqError, "which is proved"),
        ({t1: 0, t2: (0, 0.1), t3: (0, 0.1), p: (0.9, None)}, AimaqError, "which is proved"),
        ({"theta_99": 0}, AimaqError, "are: theta_1"),
        ({t1: (1, 0)}, AimaqError, "lower first"),
        ({t1: (None, 1)}, AimaqError, "open end"),
        ({t1: 0, "theta_1": 1}, AimaqError, "two conditions"),
        ({t1: t2}, TypeError, "difference"),
        ({t1: "pi"}, TypeError, "expected a number"),
        ({3: 1}, TypeError, "expected a symbol"),
        ({x * p: 1}, AimaqError, "subject_to={'x'"),
        ({dentist.prior(cavity).rename("theta"): 0.3}, AimaqError, "rename"),
    ],
    ids=str,
)
def test_bad_conditions(conditions, error, message):
    with pytest.raises(error, match=message):
        p.bounds(subject_to=conditions)


def test_what_is_out_of_reach_or_incomplete():
    with pytest.raises(AimaqError, match=r"No angles give .* ranges from 0\.362542"):
        p.solve(0.9, subject_to={t1: 0, t2: (0, pi / 2), t3: (0, pi / 2)})
    with pytest.raises(AimaqError, match=r"subject_to=\{'t'"):
        (p * t).maximize()
    with pytest.raises(AimaqError, match="subs had set"):
        gamble.with_angles(play.subs(theta_1=0).maximize())


def test_the_derivative_of_a_long_formula():
    rng, Row, Path = (
        np.random.default_rng(0),
        RandomVariable("Row"),
        RandomVariable("Path", range(16)),
    )
    p = QuantumFullJointModel(rng.dirichlet(np.ones(32)), Row, Path).prior(Row.eq(True))
    angles, step = rng.uniform(0, 6, 16), 1e-6 * np.eye(16)[3]
    slope = (p.evaluate(angles + step) - p.evaluate(angles - step)) / 2e-6
    at = dict(zip(p.phases, angles, strict=True))
    assert float(p.diff("theta_6").xreplace(at)) == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("seed", [59, 78])
def test_the_search_finds_a_corner_that_no_climb_from_inside_reaches(seed):
    rng = np.random.default_rng(seed)
    table = rng.dirichlet(np.ones(30)).reshape(3, 10)
    low = rng.uniform(-np.pi, np.pi, 10)
    ranges = list(zip(low, low + rng.uniform(0.5, 3, 10), strict=True))
    first = rows(table)[0]
    bounds = first.bounds(subject_to=dict(zip(first.phases, ranges, strict=True)))
    at_corners = born(table, list(itertools.product(*ranges)))[:, 0]
    assert bounds.low - 1e-9 <= at_corners.min() and at_corners.max() <= bounds.high + 1e-9


def test_a_condition_on_the_phases_of_another_query_is_refused():
    model = QuantumFullJointModel.from_model(datasets.dentist())
    posterior = model.posterior(model["Cavity"].eq(True), model["Toothache"].eq(True))
    own, other = posterior.phases[0], sympy.Symbol("theta_1")
    for conditions in ({"theta_1": 0, "theta_2": (0, 1)}, {own - other: 0}, {sympy.cos(other): 0}):
        with pytest.raises(AimaqError, match="theta_5, theta_6"):
            posterior.bounds(subject_to=conditions)
