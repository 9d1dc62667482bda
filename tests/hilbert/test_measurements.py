"""Mixed states, effects and instruments, against a plain sum of K rho K*."""

from itertools import product

import numpy as np
import pytest
import scipy.linalg
import sympy
from pytest import approx
from sympy import I, Rational, cos, exp, sin

from aimaq import AimaqError, ImpossibleEvidenceError, RandomVariable
from aimaq.hilbert import HilbertSpaceModel, effects, instrument, projectors

A, B, C = RandomVariable("A"), RandomVariable("B"), RandomVariable("C", range(3))
a, b = A.eq(True), B.eq(True)
s, t, phi, x = sympy.symbols("s t phi x")


def rotation(angle):
    return sympy.Matrix([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])


def gaussian(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def random_question(rng, size, d):
    """A question in one of the three forms, and the Kraus operators of each answer."""
    kind = rng.integers(3)
    if kind == 0:
        stack = projectors(np.linalg.qr(gaussian(rng, d, d))[0], [1] * (size - 1) + [d - size + 1])
        return stack, [[p] for p in stack]
    counts = rng.integers(1, 4, size)
    isometry = np.linalg.qr(gaussian(rng, counts.sum() * d, d))[0].reshape(-1, d, d)
    kraus = np.split(isometry, counts.cumsum()[:-1])
    if kind == 1:
        return instrument(kraus), kraus
    matrices = [sum(k.conj().T @ k for k in answer) for answer in kraus]
    return effects(matrices), [[scipy.linalg.sqrtm(e)] for e in matrices]


@pytest.mark.parametrize("seed", range(25))
def test_random_models_follow_the_rule(seed):
    rng = np.random.default_rng(seed)
    d = rng.integers(3, 6)
    root = gaussian(rng, d, rng.integers(1, 3))
    root /= np.linalg.norm(root)
    rho = root @ root.conj().T
    made = {v: random_question(rng, v.size, d) for v in (A, B, C)}
    state = root[:, 0] if root.shape[1] == 1 else rho
    model = HilbertSpaceModel(state, {v: question for v, (question, _) in made.items()})
    joint = np.zeros((2, 3, 2, 2))
    for answers in product(*map(range, joint.shape)):
        left = rho
        for variable, answer in zip([A, C, B, A], answers, strict=True):
            left = sum(k @ left @ k.conj().T for k in made[variable][1][answer])
        joint[answers] = left.trace().real

    assert np.array(model.prior_distribution(A, C, B, A.again())) == approx(joint)
    assert model.prior(b, observed=[A, C]) == approx(joint[:, :, 0].sum())
    assert model.prior(a, C.eq(2), b) == approx(joint[0, 2, 0].sum())
    after = joint[0].sum(axis=(0, 2)) / joint[0].sum()
    assert np.array(model.posterior_distribution(B, a, observed=[C])) == approx(after)
    assert np.array(model.collapse(a).prior_distribution(B, observed=[C])) == approx(after)


def test_unsharp_questions_break_the_qq_equality():
    first = effects([np.diag([0.9, 0.2]), np.diag([0.1, 0.8])])
    second = effects([np.diag([0.7, 0.1]), np.diag([0.3, 0.9])], rotation(sympy.pi / 6))
    model = HilbertSpaceModel(np.diag([0.8, 0.2]), {A: first, B: second})
    assert np.ravel(model.prior_distribution(A, B)) == approx([0.406, 0.354, 0.084, 0.156])
    backwards = [0.3846706, 0.1053294, 0.3413394, 0.1686606]
    assert np.ravel(model.prior_distribution(B, A)) == approx(backwards, abs=1e-7)
    assert not model.compatible(A, B)
    with pytest.raises(AimaqError, match="posterior_distribution"):
        model.transition_matrix(A, B)
    sharp = HilbertSpaceModel([1, 0], {A: projectors(np.eye(2)), B: second})
    assert np.array(sharp.transition_matrix(A, B))[:, 0] == approx([0.55, 0.25])


def test_effects_on_the_same_axes_are_compatible_and_keep_their_symbols():
    vague = effects([sympy.diag(x, 1 - x), sympy.diag(1 - x, x)])
    state = sympy.diag(Rational(3, 4), Rational(1, 4))
    model = HilbertSpaceModel(state, {A: vague, B: projectors(sympy.eye(2))})
    assert model.compatible(A, B)
    assert model.equal(model.prior(a & b), 3 * x / 4)
    assert model.equal(model.prior(a, A.again().eq(True)), (3 * x**2 + (1 - x) ** 2) / 4)


def test_zeno():
    questions = {
        RandomVariable(f"Q{k}"): projectors(np.array(rotation(k * np.pi / 60), float))
        for k in range(1, 31)
    }
    model = HilbertSpaceModel([1, 0], questions)
    *earlier, last = questions
    assert model.prior(*(q.eq(True) for q in questions)) == approx(0.9210100677, abs=1e-10)
    assert model.prior(last.eq(True), observed=earlier) == approx(0.9240337980, abs=1e-10)


def test_a_qubit_with_a_phase_gives_real_formulas():
    questions = {A: projectors(sympy.eye(2)), B: projectors(rotation(t))}
    model = HilbertSpaceModel([cos(s), exp(I * phi) * sin(s)], questions)
    assert model.posterior(a, b) == cos(t) ** 2
    gap = model.prior(b) - model.prior(b, observed=[A])
    assert not gap.has(I) and model.equal(gap, sin(2 * s) * sin(2 * t) * cos(phi) / 2)


def test_a_correlation_needs_an_order():
    X, Y = RandomVariable("X", [1, -1]), RandomVariable("Y", [1, -1])
    model = HilbertSpaceModel([0, 1], {X: projectors(sympy.eye(2)), Y: projectors(rotation(t))})
    assert model.equal(model.expectation(X * Y, observed=[X, Y]), cos(2 * t))
    with pytest.raises(AimaqError, match=r"observed=\[X, Y\]"):
        model.expectation(X * Y)


@pytest.mark.parametrize(
    "build",
    [
        lambda: HilbertSpaceModel([cos(s), cos(s)], {A: projectors(np.eye(2))}),
        lambda: HilbertSpaceModel(sympy.diag(x, x), {A: projectors(np.eye(2))}),
        lambda: HilbertSpaceModel([[x, 2], [2, 1 - x]], {A: projectors(np.eye(2))}),
        lambda: HilbertSpaceModel([[0.5, 0.6], [0.6, 0.5]], {A: projectors(np.eye(2))}),
        lambda: HilbertSpaceModel([1, 0], {A: [sympy.diag(x, 0), sympy.diag(1 - x, 1)]}),
        lambda: effects([sympy.diag(x, 0), sympy.diag(x, 1)]),
        lambda: effects([np.diag([1.2, 0]), np.diag([-0.2, 1])]),
        lambda: instrument([[sympy.diag(cos(s), 1)], [sympy.diag(sin(t), 0)]]),
        lambda: projectors([[cos(t), sin(t)], [sin(t), cos(t)]]),
    ],
)
def test_symbols_excuse_nothing(build):
    with pytest.raises(AimaqError):
        HilbertSpaceModel([1, 0], {A: build()})


def test_a_dense_state_of_three_qubits_keeps_its_symbol_in_range():
    share, Last = sympy.Symbol("share"), RandomVariable("Last")
    noisy = share * sympy.ones(8) / 8 + (1 - share) * sympy.eye(8) / 8
    model = HilbertSpaceModel(noisy, {Last: projectors(sympy.eye(8), [4, 4])})
    # Its eigenvalues are (1 - share) / 8, and (1 + 7 share) / 8.
    allowed = [
        all(c.subs(share, x) >= 0 for c in model.conditions()) for x in (-0.15, -0.14, 1, 1.01)
    ]
    assert allowed == [False, True, True, False]


def test_a_transition_matrix_does_not_depend_on_the_state():
    plane = projectors(np.eye(3), (2, 1))
    tilted = projectors([[1, 0, 0], [0, 0.6, -0.8], [0, 0.8, 0.6]], (2, 1))
    model = HilbertSpaceModel([1, 0, 0], {A: plane, B: tilted})
    assert np.array(model.transition_matrix(A, A)) == approx(np.eye(2))
    with pytest.raises(AimaqError, match="still matters"):
        model.transition_matrix(A, B)


def turned_by(angle):
    return sympy.Matrix([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])


def test_evidence_that_only_rounding_allows_is_impossible_beside_symbols():
    First, Second, y = RandomVariable("First"), RandomVariable("Second"), sympy.Symbol("y")
    axes = np.array(turned_by(1.0), float)
    questions = {First: projectors(axes), Second: projectors(turned_by(y + 1.0))}
    model = HilbertSpaceModel(axes[:, 0], questions)
    assert float(model.prior(Second.eq(True)).subs(y, 0.4)) == approx(np.cos(0.4) ** 2)
    with pytest.raises(ImpossibleEvidenceError):
        model.posterior(Second.eq(True), given=First.eq(False))


def test_a_tiny_factor_does_not_make_questions_compatible():
    First, Second, sine = (
        RandomVariable("First"),
        RandomVariable("Second"),
        1e-9 * sympy.Symbol("x"),
    )
    axes = [[sympy.sqrt(1 - sine**2), -sine], [sine, sympy.sqrt(1 - sine**2)]]
    model = HilbertSpaceModel([0.6, 0.8], {First: projectors(np.eye(2)), Second: projectors(axes)})
    assert not model.compatible(First, Second)
