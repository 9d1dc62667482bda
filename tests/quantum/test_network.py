from itertools import pairwise

import numpy as np
import pytest
import sympy
from oracle import interfering, joint_of, random_network, random_variables
from pytest import approx
from scipy.optimize import approx_fprime

from aimaq import (
    CPT,
    AimaqError,
    BayesianNetwork,
    ImpossibleEvidenceError,
    QuantumBayesianNetwork,
    QuantumFullJointModel,
    RandomVariable,
    TooLargeError,
    datasets,
)
from aimaq.classical.engine import inference

burglar = QuantumBayesianNetwork.from_model(datasets.burglar_alarm())


def ask(model, query, evidence):
    return model.posterior(model[query].eq(True), *(model[name].eq(True) for name in evidence))


@pytest.mark.parametrize(
    ("query", "evidence", "low", "high"),
    [
        ("Alarm", [], 0, 0.345205),
        ("Burglar", [], 0, 0.237530),
        ("JohnCalls", [], 0, 0.244941),
        ("MaryCalls", [], 0, 0.141264),
        ("Burglar", ["Alarm"], 0.547866, 0.547866),
        ("Alarm", ["Burglar"], 0, 0.989607),
        ("JohnCalls", ["Burglar"], 0.491096, 1),
        ("MaryCalls", ["Burglar"], 0.446358, 0.979329),
        ("Burglar", ["JohnCalls"], 0.020801, 0.967408),
        ("MaryCalls", ["Burglar", "JohnCalls"], 0.662126, 0.739066),
        ("Burglar", ["JohnCalls", "MaryCalls"], 0.451581, 0.663379),
    ],
)
def test_the_exact_bounds_of_the_burglar_alarm(query, evidence, low, high):
    bounds = ask(burglar, query, evidence).bounds()
    assert bounds == approx((low, high), abs=5e-7) and bounds.certified


def test_the_papers_tables():
    swapped = {"JohnCalls": "MaryCalls", "MaryCalls": "JohnCalls"}
    for query, evidence, classical, quantum in datasets.burglar_alarm_tables():
        misprint = evidence in [("Burglar",), ("Alarm", "Burglar")]
        assert ask(
            burglar, swapped.get(query, query) if misprint else query, evidence
        ).classical == approx(classical, abs=1e-4)
        low, high = ask(burglar, query, evidence).bounds()
        assert low - 1e-4 <= quantum <= high + 1e-4


@pytest.mark.parametrize("phases", ["shared", "world"])
@pytest.mark.parametrize("seed", range(8))
def test_a_network_agrees_with_its_full_joint(phases, seed):
    rng = np.random.default_rng(seed)
    x, y, *_ = variables = random_variables(rng, 4)
    net = random_network(rng, variables)
    p = QuantumBayesianNetwork.from_model(net, phases).posterior(x.eq(0), y.eq(1))
    q = QuantumFullJointModel(joint_of(net), *variables, phases=phases).posterior(x.eq(0), y.eq(1))
    angles = rng.uniform(0, 7, (3, q.n_phases))
    assert p.paths == q.paths and p.evaluate(angles) == approx(q.evaluate(angles))


@pytest.mark.parametrize("route", ["floats", "logarithms", "conjugate"])
@pytest.mark.parametrize("seed", range(10))
def test_local_phases_agree_with_brute_force(route, seed, monkeypatch):
    if route == "logarithms":
        monkeypatch.setattr(inference, "SAFE", 2)
    if route == "conjugate":
        monkeypatch.setattr("aimaq.quantum.phases.MAX_OUTCOMES", 0)
    rng = np.random.default_rng(seed)
    x, y, z, w, _ = variables = random_variables(rng, 5, largest=2 + seed % 2)
    net = random_network(rng, variables, density=0.6)
    model = QuantumBayesianNetwork.from_model(net, "local")
    evidence = y.eq(1) if seed % 3 else y > 0
    p = model.posterior(x.eq(0), evidence, observed=[z])
    angles = rng.uniform(0, 7, (3, p.n_phases))
    assert p.n_phases == sum(cpt.values.size for cpt in net.cpts)

    def brute(point):
        def phase(world):
            return sum(
                angle for angle, entry in zip(point, paths, strict=True) if entry.holds(world)
            )

        paths = list(p.paths)
        outcome = lambda world: (world[x], world[y], world[z])  # noqa: E731
        return interfering(joint_of(net), variables, outcome, phase, x.eq(0).holds, evidence.holds)

    expected = brute(angles[0])
    assert p.evaluate(angles)[0] == approx(expected)
    assert p.evaluate(angles[0]) == approx(expected)
    assert model.with_angles(angles[0]).posterior(x.eq(0), evidence, observed=[z]) == approx(
        expected
    )
    assert p.objective.with_gradient(angles[1])[1] == approx(
        approx_fprime(angles[1], p.evaluate), abs=1e-5
    )
    if route == "floats":
        assert float(p.expr.xreplace(dict(zip(p.phases, angles[0], strict=True)))) == approx(
            expected
        )
        bare = model.posterior_distribution(x, w).evaluate(angles[0])
        assert bare[0, 1] == approx(model.posterior(x.eq(0), w.eq(1)).evaluate(angles[0]))


def chain(n):
    nodes = [RandomVariable(f"X{i}") for i in range(n)]
    steps = [CPT(b, [0.6, 0.4, 0.3, 0.7], a) for a, b in pairwise(nodes)]
    return BayesianNetwork([CPT(nodes[0], [0.5, 0.5]), *steps]), nodes


def test_local_phases_are_never_enumerated():
    net, nodes = chain(3000)  # at zero angles the normaliser is about 1e880
    with pytest.raises(TooLargeError, match="local"):
        QuantumBayesianNetwork.from_model(net).prior(nodes[-1].eq(True))
    p = QuantumBayesianNetwork.from_model(net, "local").prior(nodes[-1].eq(True))
    amplitudes = np.sqrt([0.5, 0.5])
    for _ in range(100):
        amplitudes = amplitudes @ np.sqrt([[0.6, 0.4], [0.3, 0.7]])
    assert p.evaluate(np.zeros(p.n_phases)) == approx(
        amplitudes[0] ** 2 / (amplitudes @ amplitudes)
    )
    assert 0 < p.evaluate(np.random.default_rng(0).uniform(0, 7, p.n_phases)) < 1
    assert "11,998 phases" in repr(p)
    with pytest.raises(TooLargeError):
        _ = p.compact


def test_local_phases_can_be_maximised():
    net, nodes = chain(30)
    p = QuantumBayesianNetwork.from_model(net, "local").posterior(
        nodes[10].eq(True), nodes[20].eq(True)
    )
    best = p.maximize(starts=2)
    assert best.value == approx(1) == p.evaluate(best.angles)
    assert p.evaluate(p.solve(0.9, starts=2).angles) == approx(0.9)


@pytest.mark.parametrize("phases", ["shared", "world", "local"])
def test_observing_everything_is_classical_at_any_size(phases):
    net, nodes = chain(60)
    p = QuantumBayesianNetwork.from_model(net, phases).prior(nodes[5].eq(True), observed=nodes)
    assert float(p) == approx(net.prior(nodes[5].eq(True)))


def test_local_phases_with_cancelling_and_impossible_evidence():
    A, B = map(RandomVariable, "AB")
    model = QuantumBayesianNetwork([CPT(A, [1, 0]), CPT(B, [0.5] * 4, A)], "local")
    with pytest.raises(ImpossibleEvidenceError):
        model.posterior(B.eq(True), A.eq(False))
    model = QuantumBayesianNetwork([CPT(A, [0.3, 0.7]), CPT(B, [0.5] * 4, A)], "local")
    p, cancelling = model.prior(A.eq(True)), [0, 0, 0, np.pi, 0, np.pi]
    with pytest.raises(AimaqError, match="normaliser"):
        p.evaluate(cancelling)
    assert p.evaluate([cancelling, [0] * 6]) == approx([np.nan, 0.3], nan_ok=True)


def test_local_phases_cancel_within_the_evidence():
    A, S = RandomVariable("A"), RandomVariable("S", ["u", "v", "w"])
    model = QuantumBayesianNetwork([CPT(A, [0.5, 0.5]), CPT(S, [[0.2, 0.3, 0.5]] * 2, A)], "local")
    p, angles = model.posterior(S.eq("u"), S.ne("w")), [0, 0, np.pi, 3 * np.pi, 0, 0, 0, 0]
    with pytest.raises(AimaqError, match="normaliser"):
        p.evaluate(angles)
    assert np.isnan(p.evaluate([angles, angles])).all()


def test_symbols_are_checked_against_the_whole_model():
    A, B, C = map(RandomVariable, "ABC")
    x = sympy.Symbol("x")
    cpts = [CPT(A, [0.5, 0.5]), CPT(B, [x, 1 - x, 0.5, 0.5], A), CPT(C, [0.9, 0.1, 0.2, 0.8], B)]
    model = QuantumBayesianNetwork(cpts)
    table = model.posterior_distribution(C, A).subs(x=0.3, theta_3=0, theta_4=1)
    assert table.values == approx(
        model.subs(x=0.3).posterior_distribution(C, A).evaluate([0, 1]).values
    )
    with pytest.raises(AimaqError, match="between 0 and 1"):
        model.posterior(C.eq(True), B.eq(True)).subs(x=7)


def test_an_outcome_that_nearly_cancels_many_times_is_not_lost():
    C, n = RandomVariable("C"), 120
    leaves = [CPT(RandomVariable(f"L{i}"), [0.5] * 4, C) for i in range(2 * n)]
    p = QuantumBayesianNetwork([CPT(C, [0.3, 0.7]), *leaves], "local").prior(C.eq(True))
    angles = [0, 0] + [0, 0, 0, 3.14] * n + [0, 3.14, 0, 0] * n
    assert [p.evaluate(angles), *p.evaluate([angles] * 2)] == approx([0.3] * 3)
