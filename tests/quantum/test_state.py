import numpy as np
import pytest
import sympy
from pytest import approx

from aimaq import (
    AimaqError,
    ImpossibleEvidenceError,
    QuantumFullJointModel,
    RandomVariable,
    TooLargeError,
    datasets,
)

gamble = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
First, Second = gamble.representation
angles = np.array([0, 1, 2, 4.0])
state = gamble.state(angles)
vector = np.sqrt([0.34, 0.16, 0.25, 0.25]) * np.exp(1j * angles)


def test_amplitudes_and_density_matrix():
    assert state.amplitudes.ravel() == approx(vector)
    assert list(state.probabilities()) == approx(abs(vector) ** 2)
    assert state.density_matrix().matrix == approx(np.outer(vector, vector.conj()))
    assert state.dephase().matrix == approx(np.diag([0.34, 0.16, 0.25, 0.25]))


def test_the_partial_trace_gives_the_classical_marginals():
    expected = np.einsum("abac->bc", np.outer(vector, vector.conj()).reshape(2, 2, 2, 2))
    for reduced in (state.partial_trace(First), state.density_matrix().partial_trace(First)):
        assert reduced.variables == (Second,) and reduced.matrix == approx(expected)
        assert list(reduced.probabilities()) == approx([0.59, 0.41])


def test_collapse_projects_and_renormalises():
    after = state.collapse(First.eq("lose"))
    assert after.amplitudes.ravel() == approx(vector * [0, 0, 1, 1] / np.sqrt(0.5))
    with pytest.raises(ImpossibleEvidenceError):
        after.collapse(First.eq("win"))


def test_symbols_agree_with_numbers():
    point = dict(zip(sympy.symbols("theta_5:9", real=True), angles, strict=True))
    symbolic = gamble.state().collapse(First.eq("win") | Second.eq("play")).partial_trace(Second)
    numeric = state.collapse(First.eq("win") | Second.eq("play")).partial_trace(Second)
    assert np.array(sympy.Matrix(symbolic.matrix).subs(point), complex) == approx(numeric.matrix)
    assert [float(x) for x in symbolic.probabilities()] == approx(list(numeric.probabilities()))


def test_the_density_matrix_has_a_limit():
    variables = [RandomVariable(f"X{i}") for i in range(13)]
    large = QuantumFullJointModel(np.full(2**13, 2.0**-13), *variables).state(np.zeros(2**13))
    with pytest.raises(TooLargeError, match="partial trace"):
        large.density_matrix()
    assert large.partial_trace(*variables[1:]).matrix == approx(np.full((2, 2), 0.5))


@pytest.mark.parametrize("angle", [np.nan, np.inf, sympy.nan, sympy.oo, sympy.I])
def test_angles_are_finite_and_real(angle):
    with pytest.raises(AimaqError, match="finite real"):
        gamble.state([angle, 0, 0, 0])
