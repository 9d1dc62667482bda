"""factor, simplify, series, named angles and averages."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from pytest import approx
from sympy import cos, pi, sqrt

from aimaq import (
    CPT,
    AimaqError,
    QuantumBayesianNetwork,
    QuantumFullJointModel,
    QuantumQuantity,
    RandomVariable,
    TooLargeError,
    UndecidedError,
    datasets,
)
from aimaq.quantum import interference_coefficient

A, B, X = RandomVariable("A"), RandomVariable("B"), RandomVariable("X", range(3))
b = B.eq(True)
theta, phi, v, w, x, y = sympy.symbols("theta phi v w x y")
generic = QuantumFullJointModel.generic(A, B)
q = generic.prior(b)
p1, p2, p3, p4 = generic.table
first, second = q.phases
gamble = QuantumFullJointModel([0.34, 0.16, 0.25, 0.25], A, B)
play = gamble.prior(b)
law = QuantumBayesianNetwork([CPT(A, w), CPT(B, {True: x, False: y}, A)])
three = QuantumFullJointModel.from_counts([1, 2, 3, 4, 5, 1], X, B).prior(b)


def test_the_two_factors_that_say_when_interference_vanishes():
    wave = cos(first - second)
    top = -2 * wave * (sqrt(p1 * p2) - sqrt(p3 * p4)) * (sqrt(p1 * p4) - sqrt(p2 * p3))
    printed = top / (1 + 2 * wave * (sqrt(p1 * p3) + sqrt(p2 * p4)))
    for classical in (q.classical, p1 + p3, 1 - p2 - p4):
        found = (q - classical).factor()
        assert generic.equal(found, printed) and found.count_ops() <= 1.5 * printed.count_ops()
        assert len([factor for factor in found.args if factor.is_Add]) == 2


def random_values(model, quantity, rng):
    values = {s: rng.uniform(0.1, 0.9) for s in sorted(quantity.free_symbols, key=str)}
    for table in model.symbol_scope.generic:
        values |= dict(zip(table.flat, rng.dirichlet([2] * table.size), strict=True))
    return values


MODELS = [
    generic,
    law,
    QuantumFullJointModel.generic(A, B, phases="world"),
    QuantumFullJointModel.generic(X, B),
    QuantumFullJointModel([x / 2, (1 - x) / 2, Fraction(1, 8), Fraction(3, 8)], A, B),
    QuantumFullJointModel([x**2, x * (1 - x), 0.3 * (1 - x), 0.7 * (1 - x)], A, B),
    QuantumBayesianNetwork([CPT(A, w), CPT(B, {True: x, False: 1 - x}, A)]),
]


@pytest.mark.parametrize("model", MODELS)
def test_every_form_keeps_the_value(model):
    chance, rng = model.prior(b), np.random.default_rng(0)
    for quantity in (chance, chance - chance.classical, chance.damped(v) * (1 - chance.classical)):
        values = random_values(model, quantity, rng)
        expected = float(quantity.expr.xreplace(values))
        for form in (quantity.factor(), quantity.simplify()):
            assert float(form.xreplace(values)) == approx(expected)
        assert quantity.simplify().count_ops() <= quantity.expr.count_ops()


def test_a_series_knows_the_entries_too():
    slope = q.damped(v).series(v, 0, 2).removeO().coeff(v)
    assert generic.equal(slope, q.damped(v).diff(v).subs(v, 0)) and slope.is_Mul
    rare, values = law.prior(b), {w: 1e-6, x: 0.3, y: 0.6, first: 0.2, second: 1}
    start = rare.series("w", 0, 1).removeO()
    assert not start.has(sympy.Abs)
    assert float(start.subs(values)) == approx(rare.subs(values), abs=1e-5)


@pytest.mark.parametrize("around", [0, pi, 1])
@pytest.mark.parametrize("quantity", [q, three])
def test_a_series_in_a_phase_is_right_to_its_order(quantity, around):
    values = {p1: "0.34", p2: "0.16", p3: "0.1", p4: "0.4", three.phases[2]: 2}
    values = {symbol: sympy.Rational(value) for symbol, value in values.items()}
    series = quantity.series("theta_1", around, 3)
    assert series.getO() == sympy.O((first - around) ** 3, (first, around))
    near = values | {second: sympy.Rational(1, 2), first: around + sympy.Rational(1, 1000)}
    assert abs((series.removeO() - quantity.expr).xreplace(near).evalf(30)) < 1e-9


def test_a_series_with_a_float_in_an_exponent():
    fading = law.prior(b).subs({w: sympy.exp(-0.5 * v), x: 0.3, y: 0.6, first: 0, second: 1})
    assert float(fading.series(v, 0, 2).removeO().subs(v, 1e-5)) == approx(fading.subs(v=1e-5))


def test_a_series_at_a_pole():
    even = QuantumFullJointModel([Fraction(1, 4)] * 4, A, B).prior(b).subs(theta_2=0)
    assert (even / (1 - cos(first))).series(first, 0, 1).removeO() == 1 / first**2 + Fraction(1, 12)


def test_a_root_is_spelt_in_one_way():
    assert q.subs(p1=p3).interference == 2 * p3 * cos(first - second)
    assert law.prior(b).subs(x=y).interference == 2 * y * sqrt(w * (1 - w)) * cos(first - second)
    halves = QuantumFullJointModel([x / 2, (1 - x) / 2, (1 - x) / 2, x / 2], A, B).prior(b)
    roots = {part for part in halves.normalizer.atoms(sympy.Pow) if part.free_symbols}
    assert roots == {sqrt(x * (1 - x))}


def test_algebra_that_would_take_minutes_is_refused():
    wide = QuantumFullJointModel.generic(RandomVariable("Y", range(16)), B).prior(b)
    for ask in ((wide - wide.classical).factor, lambda: wide.series("theta_1")):
        with pytest.raises(TooLargeError, match="subs"):
            ask()


def test_an_angle_is_named_once():
    named = play.subs({first - second: theta})
    assert named.free_symbols == {theta} and named.phases == ()
    assert named.subs(theta=2) == approx(play.evaluate([2, 0]))
    for bounds in (named.bounds(), named.bounds(subject_to={theta: (0, pi)})):
        assert tuple(bounds) == approx(tuple(play.bounds()))
    u, k, m = three.phases
    both = three.subs({k - u: theta, m - k: phi})
    assert float(both.subs(theta=1, phi=2)) == approx(three.evaluate([0, 1, 3]))
    with pytest.raises(AimaqError, match="follows from the others"):
        three.subs({k - u: theta, m - k: phi, m - u: x})


def test_a_whole_model_gets_short_names():
    model = gamble.with_angles({(A,): [0, theta]})
    assert isinstance(model.prior(b), QuantumQuantity) and model.prior(b).free_symbols == {theta}
    assert model.prior_distribution(B)[True].subs(theta=1) == approx(play.evaluate([0, 1]))


def test_closed_forms_outlive_the_fixing_of_one_phase():
    for same in (play.subs(theta_2=0), play.subs(theta_1=1), play.subs({first - second: theta})):
        assert float(same.solve_cos(0.42)) == approx(-0.998853, abs=1e-6)
        assert same.symbolic_bounds() == play.symbolic_bounds()
    with pytest.raises(AimaqError, match="no closed form"):
        play.subs(theta_1=0, theta_2=sympy.sin(theta)).symbolic_bounds()


def test_averages_in_closed_form():
    dentist = QuantumFullJointModel.from_model(datasets.dentist())
    assert dentist.posterior({"Cavity": True}, {"Toothache": True}).average() == approx(0.6256844)
    assert play.average() == play.average(second) == approx(0.5760716)
    assert (2 * play - 1).average() == approx(2 * 0.5760716 - 1)
    in_symbols = q.average()
    assert float(in_symbols.subs({p1: 0.34, p2: 0.16, p3: 0.25, p4: 0.25})) == approx(0.5760716)
    i, k = 2 * sqrt(p1 * p3), 2 * sqrt(p1 * p3) + 2 * sqrt(p2 * p4)
    assert in_symbols.count_ops() <= 1.5 * (i / k + (p1 + p3 - i / k) / sqrt(1 - k**2)).count_ops()


def test_averages_against_a_grid():
    turn = (np.arange(400) + 0.5) * 2 * np.pi / 400
    line = np.column_stack([turn * 0 + 0.3, turn, turn * 0 + 2])
    one = three.average(three.phases[1]).subs({three.phases[0]: 0.3, three.phases[2]: 2})
    assert float(one) == approx(three.evaluate(line).mean())
    half = play.damped(0.5)
    assert half.average() == approx(half.evaluate(line[:, :2]).mean())
    square = (play**2).average()
    assert square.standard_error < 1e-4
    assert abs(square - (play.evaluate(line[:, :2]) ** 2).mean()) < 4 * square.standard_error

    plane = np.stack(np.broadcast_arrays(0, turn[:, None], turn), axis=-1)
    whole = three.average()
    assert 0 < whole.standard_error < 1e-3 and "±" in repr(whole)
    assert whole == approx(three.evaluate(plane).mean(), abs=4 * whole.standard_error + 1e-5)


def test_an_average_says_what_it_needs():
    with pytest.raises(AimaqError, match="needs numbers for p1"):
        QuantumFullJointModel.generic(X, B).prior(b).average()
    with pytest.raises(AimaqError, match="expected phases"):
        q.average(p1)


def test_an_average_that_may_be_infinite_is_refused():
    even = QuantumFullJointModel([0.25, 0.1, 0.25, 0.4], A, B).prior(b)  # 0 at opposite phases
    hidden = np.exp(-np.log(even)), np.log(np.exp(1 / even)), 1 / np.log(1 + even)
    for pole in (1 / even, even**-1, *hidden, play / (1 + cos(first - second))):
        with pytest.raises(UndecidedError, match="finite"):
            pole.average()
    with pytest.raises(AimaqError, match="negative"):
        np.log(even - 0.1).average()

    turn = (np.arange(20_000) + 0.5) * 2 * np.pi / 20_000
    line = np.column_stack([turn, 0 * turn])
    logs = np.log(even) / 2, even * np.log(even), np.log((1 - even) / even)
    weight = even**0.6 / (even**0.6 + (1 - 1.9 * even) ** 0.6)
    for finite in (*logs, weight, 1 / play, play**2 * cos(first - second)):
        mean = finite.average()
        assert mean == approx(finite.evaluate(line).mean(), abs=4 * mean.standard_error + 1e-4)


def test_an_average_asks_about_a_symbol_that_is_no_whole_angle():
    for half in (play.subs(theta_1=theta / 2), play.subs(theta_1=theta / 2, theta_2=0)):
        with pytest.raises(AimaqError, match="not theta/2"):
            half.average()
    assert play.subs(theta_1=theta / 2).average(second) == approx(play.average())
    with pytest.raises(AimaqError, match=r"with subs\.$"):
        (q * q).average()


def test_rough_edges():
    with pytest.raises(AimaqError, match="Mod"):
        play.bounds(subject_to={sympy.Mod(second, 1): (0, 0.5)})
    with pytest.raises(AimaqError, match="real"):
        play.subs(theta_1=sympy.I * x)
    with pytest.raises(TypeError, match="expected a number"):
        play.bounds(subject_to={first: sympy.I})
    with pytest.raises(AttributeError, match="average"):
        play.mean()
    coefficient = interference_coefficient(play, 0.42)
    assert coefficient.unnormalised_angle == approx(1.867, abs=1e-3)
    with pytest.raises(AttributeError, match="solve"):
        _ = coefficient.theta
