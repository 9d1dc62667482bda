"""prove, example, bounds and equal: known verdicts, and no proof that a search can break."""

import math
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import sympy
from pytest import approx
from sympy import And, Eq, Equivalent, Implies, Not, Or, Rational, cos, exp, log, pi, sin, sqrt

from aimaq import (
    CPT,
    AimaqError,
    BayesianNetwork,
    Bounds,
    FullJointDistributionModel,
    QuantumBayesianNetwork,
    QuantumFullJointModel,
    RandomVariable,
    UndecidedError,
    datasets,
)
from aimaq._support.symbolic import solver
from aimaq.hilbert import HilbertSpaceModel, projectors
from aimaq.judgements import NoisyModel, SequentialModel

A, B, C = map(RandomVariable, "ABC")
a, b, c = (variable.eq(True) for variable in (A, B, C))
model = FullJointDistributionModel.generic(A, B, C)
p, q, x = sympy.symbols("p q x")
s, t = sympy.symbols("s t", real=True)
coin = BayesianNetwork([CPT(A, p)])
HALF = Rational(1, 2)


def P(event, *given):
    return model.prior(event, given=given)


def raises(cause, effect, *given):
    return P(effect, cause, *given) > P(effect, *given)


def apart(first, second, *given):
    return Eq(P(first & second, *given), P(first, *given) * P(second, *given))


CLASSICAL = {
    "13.3a": (Eq(P(a, c), P(b, c)), [Eq(P(a, b, c), P(b, a, c))], False),
    "13.3a, no zero": (Eq(P(a, c), P(b, c)), [Eq(P(a, b, c), P(b, a, c)), P(a & b & c) > 0], True),
    "13.3b": (Eq(P(b, c), P(b)), [Eq(P(a, b, c), P(a))], False),
    "13.3c": (Eq(P(a, b, c), P(a, c)), [Eq(P(a, b), P(a))], False),
    "Simpson": (raises(b, a), [raises(b, a, c), raises(b, a, ~c)], False),
    "randomised": (raises(b, a), [raises(b, a, c), raises(b, a, ~c), apart(b, c)], True),
    "transitive": (raises(a, c), [raises(a, b), raises(b, c)], False),
    "screened": (raises(a, c), [raises(a, b), raises(b, c), apart(a, c, b), apart(a, c, ~b)], True),
    "pairs": (apart(a & b, c), [apart(a, b), apart(a, c), apart(b, c)], False),
    "cut": (P(c, a) >= 0.81, [P(b, a) >= 0.9, P(c, a, b) >= 0.9], True),
    "cut, too high": (P(c, a) > 0.81, [P(b, a) >= 0.9, P(c, a, b) >= 0.9], False),
    "symmetry": (Equivalent(raises(a, b), raises(b, a)), [], True),
    "logic": (Implies(And(P(a) > HALF, P(b) > HALF), Not(Eq(P(a & b), 0))), [], True),
    "or": (Or(P(a) > HALF, P(~a) > HALF), [], False),
    "logarithms": (log(P(a, b) / P(a)) > 0, [raises(a, b)], True),
    "entropy": (model.entropy(A) >= 0, [], True),
}


def check(owner, claim, assumptions, is_true):
    verdict = owner.prove(claim, assuming=assumptions)
    assert bool(verdict) is is_true and (verdict.counterexample is None) is is_true
    if not is_true:
        values = verdict.counterexample.values
        assert not verdict.counterexample.model.free_symbols
        assert not any(value.has(sympy.Float) for value in values.values())
        assert all(sympy.simplify(sympy.S(own).subs(values)) for own in assumptions)
        assert not sympy.simplify(claim.subs(values))
    return verdict


@pytest.mark.parametrize("name", CLASSICAL)
def test_classical_verdicts(name):
    check(model, *CLASSICAL[name])


@pytest.mark.parametrize("name", ["13.3b", "13.3c", "Simpson", "transitive", "pairs"])
def test_a_counterexample_has_small_fractions_and_no_zero(name):
    table = model.prove(*CLASSICAL[name][:2]).counterexample.model.table
    assert all(cell > 0 and cell.q <= 200 for cell in table) and sum(table) == 1


def test_a_counterexample_shows_its_table_and_both_sides():
    verdict = model.prove(*CLASSICAL["Simpson"][:2])
    found = verdict.counterexample.model
    assert type(found) is FullJointDistributionModel
    for shown in (str(verdict), verdict._repr_html_()):
        assert all(str(x) in shown for x in [*found.table, found.prior(a, given=b), "false"])
    assert str(pickle.loads(pickle.dumps(verdict))) == str(verdict)


def test_roots_only_where_they_are_needed():
    assert coin.example(Eq(p**2, HALF)).values == {p: sqrt(2) / 2}
    assert float(coin.example(Eq(p**3 + p, 1)).values[p]) == approx(0.6823278038)
    found = model.example(apart(a, b), Eq(P(a), P(b)), Eq(P(c, a) ** 2, P(b)))
    assert all(value.is_Rational for value in found.values.values())


def test_four_events_that_are_independent_in_threes():
    variables = list(map(RandomVariable, "WXYZ"))
    four = FullJointDistributionModel.generic(*variables)

    def product_rule(subset):
        events = [variable.eq(True) for k, variable in enumerate(variables) if subset >> k & 1]
        return Eq(four.prior(*events), math.prod(map(four.prior, events)))

    assert not four.prove(product_rule(15), assuming=list(map(product_rule, range(1, 15))))


quantum = QuantumFullJointModel.generic(A, B)
answer = quantum.prior(b)
p1, p2, p3, p4 = quantum.classical.table
cosine = cos(answer.phases[0] - answer.phases[1])
inside = [cell > 0 for cell in (p1, p2, p3, p4)]
known = [sympy.S(quantum.prior(b, given=case)) for case in (a, ~a)]
sure_thing = And(answer >= sympy.Min(*known), answer <= sympy.Max(*known))
vanishing = Or(Eq(cosine, 0), Eq(p1 * p4, p2 * p3), Eq(p1 * p2, p3 * p4))
balanced = [sqrt(p1 / p3) + sqrt(p2 / p4) >= 2, sqrt(p3 / p1) + sqrt(p4 / p2) >= 2]
QUANTUM = {
    "vanishing": (Equivalent(Eq(answer, answer.classical), vanishing), inside, True),
    "sure thing": (sure_thing, inside, False),
    "constructive": (sure_thing, [*inside, cosine >= 0], True),
    "balanced": (sure_thing, [*inside, *balanced], True),
    "acute": (sure_thing, [Eq(answer.phases[0], 0), abs(answer.phases[1]) <= pi / 2], True),
    "obtuse": (sure_thing, [Eq(answer.phases[0], 0), abs(answer.phases[1]) <= 3], False),
    "a probability": (And(answer >= 0, answer <= 1), [], True),
    "complement": (Eq(answer + quantum.prior(~b), 1), [], True),
}


@pytest.mark.parametrize("name", QUANTUM)
def test_quantum_verdicts(name):
    check(quantum, *QUANTUM[name])


@pytest.mark.parametrize("phases", ["shared", "world", "local"])
def test_a_quantum_example_answers_as_its_formula_does(phases):
    net = QuantumBayesianNetwork([CPT(A, p), CPT(B, {True: q, False: Fraction(1, 4)}, A)], phases)
    chance = net.prior(b)
    found = net.example(chance < chance.classical - Rational(1, 10))
    own = found.model.prior(b)
    assert not own.has(sympy.Float) and float(own) == approx(float(chance.expr.subs(found.values)))
    assert own < found.model.classical.prior(b) - 0.1 and "theta_" in str(found)


def test_a_phase_that_must_be_solved_for():
    table = [Fraction(k, 100) for k in (34, 16, 25, 25)]
    gamble = QuantumFullJointModel(table, A, B)
    found = gamble.example(Eq(gamble.prior(b), 0.42))
    assert float(found.model.prior(b)) == approx(0.42)
    assert tuple(gamble.bounds(gamble.prior(b))) == approx((0.408452, 0.591548), abs=2e-6)


def test_rounded_floats_decide_nothing_by_their_last_digits():
    gamble = QuantumFullJointModel([0.34, 0.16, 0.25, 0.25], A, B)
    play, stop = gamble.prior(b), gamble.prior(~b)
    assert gamble.prove(play > 0.4) and not gamble.prove(play > 0.41)
    assert gamble.equal(play + stop, 1) and not gamble.equal(play, stop)
    with pytest.raises(UndecidedError, match="Fractions"):
        gamble.prove(Eq(play + stop, 1))


turned = projectors([[cos(t), -sin(t)], [sin(t), cos(t)]])
plane = HilbertSpaceModel([cos(s), sin(s)], {A: projectors(sympy.eye(2)), B: turned})


def test_verdicts_in_a_plane():
    check(plane, plane.prior(a, b) <= plane.prior(a), [], True)
    found = check(plane, plane.prior(a, b) <= plane.prior(b), [], False).counterexample.model
    assert found.prior(a, b) > found.prior(b)
    change = plane.prior(b) - plane.prior(b, observed=[A])
    check(plane, abs(change) <= HALF, [], True)
    assert plane.bounds(change) == (Fraction(-1, 2), Fraction(1, 2))


def test_judgement_models_keep_to_their_own_limits():
    d = sympy.Symbol("d")
    noisy, in_turn = NoisyModel(model, d), SequentialModel(plane)
    check(noisy, noisy.prior(a & b) <= noisy.prior(a), [], True)
    assert noisy.bounds(noisy.prior(a & b) + noisy.prior(a & ~b) - noisy.prior(a)) == (0, 0.5)
    alone = in_turn.prior(a), in_turn.prior(b)
    check(in_turn, in_turn.prior(a & b) <= sympy.Max(*alone), [], True)
    found = check(in_turn, in_turn.prior(a & b) <= sympy.Min(*alone), [], False).counterexample
    assert found.model.prior(a & b) > min(found.model.prior(a), found.model.prior(b))


def test_an_example_gives_every_symbol_of_a_network_a_value():
    u, v = sympy.symbols("u v")
    net = BayesianNetwork([CPT(A, p), CPT(B, {True: q, False: 0.2}, A), CPT(C, [u, v])])
    check(net, net.prior(a, given=b) > p, [q > 0.2, p > 0, p < 1], True)
    found = net.example(net.prior(a, given=b) < p).model
    assert found.prior(a, given=b) < found.prior(a) and 0 < found.prior(c) < 1
    assert found.prior(b).is_Rational


@pytest.mark.parametrize(
    ("formula", "facts", "ends"),
    [
        (P(a & b), [Eq(P(a), 0.7), Eq(P(b), 0.6)], (0.3, 0.6)),
        (P(a, b), [Eq(P(a), 0.7), Eq(P(b), 0.6)], (0.5, 1)),
        (P(a | b), [Eq(3 * P(a), 1), Eq(7 * P(b, a), 1)], (Fraction(1, 3), 1)),
        (P(a, b), [P(a, b) < Rational(12345, 54321)], (0, Fraction(12345, 54321))),
        (P(a) / P(b), [P(a) > HALF], (Fraction(1, 2), math.inf)),
        (1 / (P(a) - 2), [], (-1, Fraction(-1, 2))),
        (sympy.Max(P(a), P(~a)), [], (Fraction(1, 2), 1)),
        (P(a & b) - P(a) * P(b), [], (Fraction(-1, 4), Fraction(1, 4))),
        (P(c, a), [P(b, a) >= 0.9, P(c, a, b) >= 0.9], (0.81, 1)),
        (P(a, b) / P(a), [], (0, math.inf)),
    ],
)
def test_exact_bounds(formula, facts, ends):
    bounds = model.bounds(formula, assuming=facts)
    assert isinstance(bounds, Bounds) and bounds.certified and bounds == ends == bounds.outer


def test_bounds_within_a_millionth():
    bounds = coin.bounds(p - p**3)
    assert bounds.certified and bounds.high <= 2 / 27**0.5 <= bounds.outer[1] <= bounds.high + 1e-6
    vague = coin.bounds(p * exp(-3 * p))  # too little is known of exp, and it says so
    assert vague.high <= 1 / (3 * math.e) <= vague.outer[1] and not vague.certified


def test_assumptions_that_nothing_meets_prove_nothing():
    absurd = [Eq(P(a), 0.4), Eq(P(b), 0.3), Eq(P(a | b), 0.8)]
    assert model.example(*absurd) is None
    for ask in (model.prove, model.bounds, lambda _, facts: model.equal(P(a), P(c), facts)):
        with pytest.raises(AimaqError, match="No values"):
            ask(P(c) if ask == model.bounds else P(c) > 2, absurd)
    with pytest.raises(AimaqError, match="has no value"):
        model.prove(P(a, b) > 2, assuming=Eq(P(b), 0))


def test_nothing_is_divided_by_zero():
    assert coin.example(Eq(p, 0), Eq(q / p, 7)) is None and coin.prove(1 / p >= 1)
    assert coin.example(Eq(1 / (1 + 1 / p), 0)) is None and coin.prove(sqrt(x) >= 0)
    guarded = sympy.Piecewise((1 / p, p > 0), (0, True))
    assert coin.prove(guarded >= 1).counterexample.values == {p: 0}


@pytest.mark.parametrize("slip", [P(a) == P(b), P(a) != P(b), a, P(a), "p1 > 0", [P(a) > 0, True]])
def test_what_is_no_claim_is_refused(slip):
    for ask in (model.prove, model.example, lambda x: model.prove(P(a) >= 0, assuming=x)):
        with pytest.raises(TypeError, match="expected a claim"):
            ask(slip)


def test_a_symbol_is_known_by_its_name():
    assert coin.prove(sympy.Symbol("p", real=True) <= 1)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (sympy.sign(Rational(999, 1000) - p), 1),
        (sympy.Min(p, 1 - Rational(1, 10**15)), p),
        (sympy.acos(cos(63 * p / 20)), 63 * p / 20),
        (p + exp(-(10**6) * (3 * p - 1) ** 2), p),
        (sympy.Heaviside(p - Rational(1, 10**30)), 1),
        (sympy.Piecewise((0, Eq(p**2, HALF)), (1, True)), 1),
        (log(x**2), log(x**2 + Rational(1, 10**40))),
        (sqrt(x**2), x),
    ],
)
def test_formulas_that_differ_somewhere_are_not_equal(left, right):
    assert not coin.equal(left, right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (sin(3 * x), 3 * sin(x) - 4 * sin(x) ** 3),
        (sin(x + q), sin(x) * cos(q) + cos(x) * sin(q)),
        (sympy.tan(x / 2), sin(x) / (1 + cos(x))),
        (cos(x + pi / 3) + cos(x - pi / 3), cos(x)),
        (log(4 - 4 * p**2), log(1 - p) + log(1 + p) + 2 * log(2)),
        (sympy.tanh(x), 2 / (1 + exp(-2 * x)) - 1),
        (2 ** (x + 1), 4 ** (x / 2) * 2),
        (log(exp(x) / (1 + exp(x))), x - log(1 + exp(x))),
        (exp(log(p) * 2 + x), p**2 * exp(x)),
        (sqrt(p * (1 - p)), sqrt(p) * sqrt(1 - p)),
        (exp(sympy.I * t) + exp(-sympy.I * t), 2 * cos(t)),
    ],
)
def test_identities_are_shown(left, right):
    assert coin.equal(left, right)


def test_equal_under_assumptions():
    table = model.prior_distribution
    facts = model.independence_conditions(A, B)
    assert model.equal(table(A, given=B), table(A), assuming=facts)
    assert not model.equal(table(A, given=[B, C]), table(A, given=C), assuming=facts)
    assert quantum.equal(answer, answer.classical, assuming=Eq(cosine, 0))


def test_the_work_is_bounded_and_more_can_be_allowed():
    claim, assumptions, _ = CLASSICAL["screened"]
    with pytest.raises(UndecidedError, match=r"effort=0\.001"):
        model.prove(claim, assumptions, effort=1e-4)
    with pytest.raises(UndecidedError, match="knows too little about exp"):
        coin.prove(exp(p) >= 1 + p + p**2 / 2)
    with pytest.raises(AimaqError, match="effort=0"):
        model.prove(claim, effort=0)


def test_threads_get_the_same_answer():
    def ask(_):
        return model.prove(*CLASSICAL["pairs"][:2]).counterexample.values

    with ThreadPoolExecutor(4) as pool:
        assert all(values == ask(0) for values in pool.map(ask, range(4)))


def test_ctrl_c_stops_the_solver(monkeypatch):
    squares = " ".join(f"(* x{k} x{k} x{(k + 1) % 12} x{(k + 5) % 12})" for k in range(12))
    endless = [
        f"(= (+ {squares}) 7)",
        *(f"(= (* x{k} x{k} x{k}) (+ x{k + 1} 2))" for k in range(11)),
    ]
    wait, before = solver.wait, threading.active_count()

    def interrupted(*arguments):
        monkeypatch.setattr(solver, "wait", wait)
        signal.default_int_handler(signal.SIGINT, None)  # a background job ignores the signal

    monkeypatch.setattr(solver, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        solver.Solver().solve(endless, 12, 10**9, is_linear=False)
    assert threading.active_count() == before


def test_z3_is_loaded_on_first_use():
    code = """
import sys, aimaq
A = aimaq.RandomVariable("A")
model = aimaq.FullJointDistributionModel.generic(A)
assert model.equal(model.prior({A: True}), 1 - model.prior({A: False})) and "z3" not in sys.modules
assert model.prove(model.prior({A: True}) <= 1) and "z3" in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def random_formula(rng, owner):
    events = [a, b, ~a, a & b, a | b, a ^ b, *([c, ~c, b & c] if C in owner else [~b, b])]
    first, second, given = (events[k] for k in rng.choice(len(events), 3))
    try:
        one, two = (
            sympy.S(owner.prior(e, given=[given][: rng.integers(2)])) for e in (first, second)
        )
    except AimaqError:
        return HALF
    return [one, one * two, one + two, sympy.Min(one, two), abs(one - two)][rng.integers(5)]


@pytest.mark.parametrize("owner", [model, quantum], ids=["classical", "quantum"])
@pytest.mark.parametrize("seed", range(3))
def test_no_search_breaks_a_random_claim_that_was_proved(owner, seed):
    rng, proved = np.random.default_rng(seed), 0
    cells = sorted(owner.free_symbols, key=str)
    for _ in range(20):
        left, right, high, low = (random_formula(rng, owner) for _ in range(4))
        claim, assumption = left <= right + HALF / 2, high > low
        try:
            if not owner.prove(claim, assuming=assumption, effort=0.05):
                continue
        except AimaqError:  # undecided, or nothing meets the assumption
            continue
        proved += 1
        gaps = sympy.Tuple(left - right - HALF / 2, high - low)
        phases = sorted(gaps.free_symbols - set(cells), key=str)
        tables = np.vstack([rng.dirichlet([k] * len(cells), 20_000) for k in (0.2, 1)]).T
        angles = rng.uniform(-np.pi, np.pi, (len(phases), tables.shape[1]))
        with np.errstate(all="ignore"):
            excess, margin = sympy.lambdify([*cells, *phases], gaps)(*tables, *angles)
        assert not np.any((excess > 1e-7) & (margin > 1e-7))
    assert proved


def test_a_model_without_symbols_has_a_verdict_too():
    assert datasets.dentist().prove(x**2 >= 0 * x + 0) and not datasets.dentist().prove(x > 0)


def test_an_entropy_has_a_value_where_a_chance_is_zero():
    X, Y = RandomVariable("X"), RandomVariable("Y")
    model, x = FullJointDistributionModel.generic(X, Y), sympy.Symbol("x")
    assert model.prove(model.entropy(X) > 0).counterexample.model.entropy(X) == 0
    assert not model.prove(
        model.prior(X.eq(True) & Y.eq(True)) > 0, assuming=model.entropy([X, Y]) >= 0
    )
    assert not model.prove(model.entropy(X) ** 2 > 0)
    coin = FullJointDistributionModel([x, 1 - x], X)
    assert coin.prove(coin.entropy(X) >= 0) and not coin.prove(coin.entropy(X) > 0)


def test_no_proof_skips_a_point_where_eigenvalues_meet():
    from aimaq.dynamics import MarkovModel
    from aimaq.hilbert import HilbertSpaceModel, evolution, projectors
    from aimaq.judgements import NoisyModel

    (x, g, t), X, Y = sympy.symbols("x g t"), RandomVariable("X"), RandomVariable("Y")
    model = HilbertSpaceModel([1, 0], {X: projectors(evolution([[x, g], [g, -x]], t).H)})
    chance = model.prior(X.eq(True))
    with pytest.raises(UndecidedError, match="0 / 0"):
        model.prove(x**2 + g**2 > 0, assuming=sympy.Eq(chance, 1))
    assert model.prove(chance <= 1, assuming=sympy.Ne(g, 0))
    apart_or_level = sympy.Eq(g, 0) & (sympy.Eq(x, 1) | sympy.Eq(x, 0))
    for ask in (
        lambda: model.equal(x * chance, 1, assuming=apart_or_level),
        lambda: model.bounds(x * chance, assuming=apart_or_level),
        lambda: NoisyModel(model, 0).prove(x**2 + g**2 > 0, assuming=sympy.Eq(chance, 1)),
    ):
        with pytest.raises(UndecidedError, match="0 / 0"):
            ask()
    rates = np.kron(np.eye(2, dtype=int), [[-x, g], [x, -g]])
    process = MarkovModel(X, Y, [1, 0], rates, 1, [1, 0])
    with pytest.raises(UndecidedError, match="0 / 0"):
        process.example(sympy.Eq(x, 0), sympy.Eq(g, 0), process.prior(Y.eq(True)) > 0)
