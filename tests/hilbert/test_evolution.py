import numpy as np
import pytest
import sympy
from pytest import approx
from scipy.linalg import expm

from aimaq import AimaqError, RandomVariable
from aimaq.fitting import ObservedTable, fit
from aimaq.hilbert import HilbertSpaceModel, effects, evolution, projectors

drift, t, x, w = sympy.symbols("drift t x w")
Early, Late = RandomVariable("Early", range(3)), RandomVariable("Late", range(3))
A, B = RandomVariable("A"), RandomVariable("B")
H = drift * np.diag(range(9)) + np.eye(9, k=1) + np.eye(9, k=-1)
ratings = {v: projectors(evolution(H, at).H, (3, 3, 3)) for v, at in [(Early, 1), (Late, t)]}
walk = HilbertSpaceModel(np.isin(range(9), [3, 4, 5]) / np.sqrt(3), ratings)
DIAGNOSIS = np.array([[2, 1, 1, 0], [1, -2, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]])


def test_a_rating_depends_on_whether_an_earlier_one_was_asked():
    model = walk.subs(drift=0.5, t=2)
    assert list(model.prior_distribution(Late)) == approx([0.108627, 0.384479, 0.506894], abs=1e-6)
    twice = model.prior_distribution(Late, observed=[Early])
    assert list(twice) == approx([0.147835, 0.445245, 0.406920], abs=1e-6)


def test_a_large_turn_asks_for_numbers():
    with pytest.raises(AimaqError, match="subs"):
        walk.prior(Late.eq(0))


@pytest.mark.parametrize(
    "matrix", [[[w, 1], [1, -w]], [[0, -sympy.I * w], [sympy.I * w, 0]], DIAGNOSIS, DIAGNOSIS / 3]
)
def test_a_small_turn_has_a_formula(matrix):
    at = {t: 0.7, w: 0.3}
    formula = sympy.Matrix(evolution(matrix, t).matrix)
    expected = expm(-0.7j * np.array(sympy.Matrix(matrix).subs(at), complex))
    assert np.array(formula.subs(at), complex) == approx(expected)


def test_turns_compose_with_each_other_and_with_matrices():
    swap = np.eye(4)[[1, 0, 3, 2]]
    turn = swap @ evolution(DIAGNOSIS, t) @ evolution(np.diag(range(4)), 2).H
    expected = swap @ expm(-0.4j * DIAGNOSIS) @ expm(2j * np.diag(range(4)))
    assert turn.subs(t=0.4).matrix == approx(expected)


def test_a_hamiltonian_must_be_hermitian():
    for matrix in ([[0, 1], [2, 0]], [[0, x], [w, 0]], [[0, sympy.I * x], [sympy.I * x, 0]]):
        with pytest.raises(AimaqError, match="Hermitian"):
            evolution(matrix, t)


def test_a_walk_is_fitted_at_the_times_of_its_tables():
    def table(time, *variables):
        chances = walk.subs(drift=0.6, t=time).prior_distribution(*variables)
        return ObservedTable(np.array(chances), *variables, n=1000, where={t: time})

    result = fit(walk, [table(1.5, Late), table(2, Early, Late)], bounds={drift: (0, 2)})
    assert result.parameters["drift"] == approx(0.6, abs=1e-6) and result.g2 < 1e-8


def test_a_mixed_unsharp_model_is_fitted():
    vague = [sympy.diag(x, 0.1), sympy.diag(1 - x, 0.9)]
    later = effects(vague, evolution([[1, 1], [1, 0]], t).H)
    model = HilbertSpaceModel(sympy.diag(w, 1 - w), {A: effects(vague), B: later})
    truth = {"x": 0.8, "w": 0.7, "t": 0.5}
    tables = [
        ObservedTable(np.array(model.subs(truth).prior_distribution(*order)), *order, n=1000)
        for order in [(A, B), (B, A)]
    ]
    result = fit(model, tables, bounds={t: (0, 1), x: (0, 1)})
    assert dict(result.parameters) == approx(truth, abs=1e-5)


@pytest.mark.parametrize("state", [[1, 0], [0.6, 0.8], [sympy.cos(x), sympy.sin(x)]])
@pytest.mark.parametrize("time", [t, 2])
def test_rabi_oscillations_have_a_short_formula(state, time):
    hamiltonian, at = sympy.Matrix([[0, w], [w, drift]]), {w: 0.7, drift: -0.4, x: 1.1, t: 2}
    model = HilbertSpaceModel(state, {A: projectors(evolution(hamiltonian, time).H)})
    formula = model.prior(A.eq(True))
    numeric, start = (np.array(sympy.Matrix(y).subs(at), float) for y in (hamiltonian, state))
    assert float(formula.subs(at)) == approx(abs(expm(-2j * numeric) @ start)[0, 0] ** 2)
    assert sympy.count_ops(formula) < 80
    assert formula.has(sympy.Float) == (state[0] == 0.6)


def test_three_coupled_levels_have_a_formula():
    hamiltonian = sympy.Matrix([[0, w, 0], [w, drift, x], [0, x, 0]])
    model = HilbertSpaceModel([1, 0, 0], {Late: projectors(evolution(hamiltonian, t).H)})
    formula, at = model.prior(Late.eq(2)), {w: 0.7, drift: -0.4, x: 1.1, t: 2}
    amplitude = expm(-2j * np.array(hamiltonian.subs(at), float))[2, 0]
    assert float(formula.subs(at)) == approx(abs(amplitude) ** 2)
    assert sympy.count_ops(formula) < 300


@pytest.mark.parametrize(
    ("energy", "coupling", "time", "value"),
    [
        (x, np.pi, 0.5, 0.3),
        (x, 3**0.5, 0.1, 0.3),
        (x, 1e-13, 0.7e13, 2e-13),
        (1e-13 * x, 1, 0.5, 2e13),
        (1 / x, 1, t, 0.3),
        (x / sympy.sqrt(x**2 + 1), 1, t, 0.3),
    ],
)
def test_a_formula_agrees_with_the_numbers_in_any_units(energy, coupling, time, value):
    hamiltonian, at = sympy.Matrix([[energy, coupling], [coupling, 0]]), {x: value, t: 2}
    model = HilbertSpaceModel([1, 0], {A: projectors(evolution(hamiltonian, time).H)})
    turn = expm(-1j * np.array((hamiltonian * time).subs(at), float))
    assert complex(model.prior(A.eq(True)).subs(at)) == approx(abs(turn[0, 0]) ** 2)


def test_a_rounded_effect_of_rank_one_with_a_phase():
    link = 2**0.5 / 3 * sympy.exp(sympy.I * t)
    yes = sympy.Matrix([[1 / 3, link], [link.subs(t, -t), 2 / 3]])
    model = HilbertSpaceModel([0.6, 0.8], {A: effects([yes, sympy.eye(2) - yes])})
    expected = 0.36 / 3 + 0.64 * 2 / 3 + 2 * 0.48 * 2**0.5 / 3 * np.cos(0.9)
    assert complex(model.prior(A.eq(True)).subs(t, 0.9)) == approx(expected)
