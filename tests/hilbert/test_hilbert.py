from itertools import permutations, product

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy.linalg import expm
from scipy.stats import unitary_group

from aimaq import AimaqError, ImpossibleEvidenceError, RandomVariable, datasets
from aimaq._support.symbolic.trigonometry import factored_waves
from aimaq.fitting import JointFamily, ObservedTable, fit
from aimaq.hilbert import HilbertFamily, HilbertSpaceModel, Rotation, projectors, qq_test

A, B, C = RandomVariable("A"), RandomVariable("B", range(3)), RandomVariable("C", range(4))
D, Latent = RandomVariable("D"), RandomVariable("Latent")
PAPER = HilbertFamily(base=[A, B], rotated={C: Rotation(A, B, ranks=(2, 1, 1, 2))}, real=True)


def random_model(seed):
    u, v, w, x = unitary_group.rvs(4, 4, random_state=seed)
    return HilbertSpaceModel(
        x[0],
        {
            A: projectors(u, [1, 3]),
            B: projectors(v, [2, 1, 1]),
            C: projectors(w),
            D: projectors(w, [2, 2]),
        },
    )


model = random_model(0)


@pytest.mark.parametrize("seed", range(5))
def test_sequences_agree_with_multiplying_the_projectors(seed):
    model = random_model(seed)
    table = model.prior_distribution(A, B, A.again(), C)
    for i, j, k, m in product(range(2), range(3), range(2), range(4)):
        P = model.projectors
        assert table.values[i, j, k, m] == approx(
            np.linalg.norm(P(C)[m] @ P(A)[k] @ P(B)[j] @ P(A)[i] @ model.state) ** 2
        )
    given = table[{A: False}].sum_out(B).normalize()
    assert model.posterior_distribution([A.again(), C], A.eq(False), observed=B).values == approx(
        given.values
    )
    assert model.collapse(A.eq(False)).prior_distribution(A, C, observed=B).values == approx(
        given.values
    )
    tables = [
        ObservedTable(model.prior_distribution(*order).values, *order)
        for order in permutations([A, D])
    ]
    assert qq_test(*tables).q == approx(0, abs=1e-14)


def test_a_repeated_question_gets_the_same_answer_unless_another_comes_between():
    assert model.posterior(A.again().eq(True), A.eq(True)) == 1
    assert model.posterior(A.again().eq(True), A.eq(True), observed=[B]) < 0.9
    with pytest.raises(ImpossibleEvidenceError):
        model.posterior(B.eq(0), A.eq(True), A.again().eq(False))
    with pytest.raises(AimaqError, match=r"A\.again\(\)"):
        model.posterior(A.eq(True), A.eq(True), B.eq(0))


def test_a_long_sequence_does_not_underflow():
    a, c, answers = A, C, []
    for _ in range(600):
        answers += [a.eq(True), c.eq(0)]
        a, c = a.again(), c.again()
    assert model.posterior(a.eq(True), *answers) == approx(model.transition_matrix(C, A)[0, True])


def test_one_proposition_needs_compatible_variables():
    assert model.compatible(C, D) and not model.compatible(A, B)
    assert model.prior(C.eq(3) | D.eq(True)) == approx(1 - model.prior(C.eq(2)))
    for proposition in (A.eq(True) & B.eq(0), A.eq(True) | B.eq(0), (A + B).eq(1)):
        with pytest.raises(AimaqError, match="in order"):
            model.prior(proposition)


def test_the_transition_matrix_is_doubly_stochastic_but_not_always_symmetric():
    u, Other = unitary_group.rvs(3, random_state=0), RandomVariable("Other", range(3))
    matrix = (
        HilbertSpaceModel([1, 0, 0], {B: projectors(np.eye(3)), Other: projectors(u)})
        .transition_matrix(B, Other)
        .values
    )
    assert matrix == approx(abs(u) ** 2) and matrix.sum(axis=0) == approx(1)
    assert matrix != approx(matrix.T)


def test_the_transition_matrix_is_conditional_on_the_first_question():
    model = HilbertSpaceModel([1, 0], {A: projectors(np.eye(2))})
    assert model.transition_matrix(A, A).given == (A,)


def test_angles_give_formulas():
    t, f = sympy.symbols("t f")
    turned = projectors([[sympy.cos(t), -sympy.sin(t)], [sympy.sin(t), sympy.cos(t)]])
    plane = HilbertSpaceModel([sympy.cos(f), sympy.sin(f)], {A: projectors(np.eye(2)), D: turned})
    assert (
        sympy.simplify(
            plane.prior(D.eq(True), A.eq(True)) - sympy.cos(f - t) ** 2 * sympy.cos(t) ** 2
        )
        == 0
    )
    assert plane.posterior(D.eq(True), A.eq(True)) == sympy.cos(t) ** 2
    assert plane.subs(t=sympy.pi / 3, f=0).prior(D.eq(True)) == sympy.Rational(1, 4)
    assert plane.subs(t=0.5, f=0.2).prior(D.eq(True)) == approx(np.cos(0.3) ** 2)
    assert not plane.compatible(A, D)
    phased = HilbertSpaceModel(
        [1 / sympy.sqrt(2), sympy.exp(sympy.I * f) / sympy.sqrt(2)], {D: turned}
    )
    assert sympy.simplify(phased.prior(D.eq(True)) - (1 + sympy.sin(2 * t) * sympy.cos(f)) / 2) == 0


@pytest.mark.parametrize(
    ("state", "matrices", "message"),
    [
        ([1, 1], projectors(np.eye(2)), "unit vector"),
        ([1, sympy.Symbol("t", positive=True)], projectors(np.eye(2)), "unit vector"),
        ([1, np.nan], projectors(np.eye(2)), "NaN"),
        (["1", "0"], projectors(np.eye(2)), "holds '1'"),
        ([1, 0, 0], projectors(np.eye(2)), "3 x 3"),
        ([1, 0], [[[1, 1], [0, 0]], [[0, -1], [0, 1]]], "Hermitian"),
        ([1, 0], [np.eye(2) / 2] * 2, "own square"),
        ([1, 0], [np.diag([1, 0]), np.full((2, 2), 0.5)], "orthogonal and complete"),
        ([1, 0], {True: np.diag([1, 0])}, "2 matrices"),
    ],
)
def test_what_is_checked(state, matrices, message):
    with pytest.raises(AimaqError, match=message):
        HilbertSpaceModel(state, {A: matrices})


def test_the_family_builds_the_papers_projectors():
    p = PAPER.start(np.random.default_rng(0))
    h_a = [[0, p[6]], [p[6], p[5]]]
    h_b = [[0, p[9], p[10]], [p[9], p[7], p[11]], [p[10], p[11], p[8]]]
    unitary = np.kron(expm(-1j * np.array(h_a)), expm(-1j * np.array(h_b)))
    assert PAPER.model(p).projectors(C) == approx(projectors(unitary, [2, 1, 1, 2]))
    with pytest.raises(AimaqError, match="ranks="):
        HilbertFamily([A, B], {C: Rotation(A, B)})
    with pytest.raises(AimaqError, match="add up to 4, but expected 6"):
        HilbertFamily([A, B], {C: Rotation(A, B, ranks=(1, 1, 1, 1))})


@pytest.mark.parametrize(
    ("poll", "q", "joint", "plane", "entangled"),
    [
        ("Clinton / Gore", -0.0031, 10.163, 71.15, 0.0119),
        ("Gingrich / Dole", -0.0031, 4.436, 122.45, 0.0080),
        ("White / Black", -0.0189, 73.000, 61.63, 0.5511),
        ("Rose / Jackson", 0.1514, 67.224, 151.30, 28.5716),
    ],
)
def test_the_polls(poll, q, joint, plane, entangled):
    tables = datasets.question_order_polls()[poll]
    X, Y = tables[0].variables
    assert qq_test(*tables)[::2] == approx((q, entangled), abs=5e-5)
    result = fit(JointFamily(X, Y), tables)
    assert (result.g2, result.df) == (approx(joint, abs=5e-4), 3)
    assert fit(HilbertFamily([X], {Y: Rotation(X)}), tables).g2 == approx(plane, abs=5e-3)
    result = fit(HilbertFamily([X, Latent], {Y: Rotation(X, Latent, entangling=True)}), tables)
    assert (result.g2, result.df) == (approx(entangled, abs=5e-5), 1)


def test_a_real_plane_rotation():
    tables = datasets.question_order_polls()["Clinton / Gore"]
    X, Y = tables[0].variables
    assert fit(
        HilbertFamily([X], {Y: Rotation(X, orthogonal=True)}, real=True), tables
    ).g2 == approx(116.71, abs=5e-3)
    with pytest.raises(AimaqError, match="opposite orders"):
        qq_test(tables[0], tables[0])


@pytest.mark.parametrize("seed", range(20))
def test_the_twelve_parameter_structure_is_recovered(seed):
    truth = PAPER.model(np.random.default_rng(1000 + seed).uniform(-np.pi, np.pi, 12))
    orders = [(A, B), (A, C), (B, C), (C, A), (C, B)][: 3 + 2 * (seed % 2)]
    tables = [ObservedTable(truth.prior_distribution(*order).values, *order) for order in orders]
    assert fit(PAPER, tables).kl < 1e-8


@pytest.mark.parametrize("first", [sympy.Rational(3, 5), sympy.cos(sympy.Symbol("t"))])
def test_rounding_beside_exact_numbers_is_still_impossible(first):
    bases = {A: projectors(np.eye(2)), D: projectors([[0.6, -0.8], [0.8, 0.6]])}
    mixed = HilbertSpaceModel([first, sympy.sqrt(1 - first**2)], bases)
    with pytest.raises(ImpossibleEvidenceError):
        mixed.posterior(A.eq(True), D.eq(True), D.again().eq(False))
    with pytest.raises(AimaqError, match="orthonormal"):
        projectors([[1, 1], [1, -1]])


def plane(angle):
    return sympy.Matrix(
        [[sympy.cos(angle), -sympy.sin(angle)], [sympy.sin(angle), sympy.cos(angle)]]
    )


def test_formulas_in_one_plane_and_in_two_are_short():
    r, s, u, w = sympy.symbols("r s u w", real=True)
    A, B = RandomVariable("A"), RandomVariable("B")
    model = HilbertSpaceModel(
        plane(s)[:, 0], {A: projectors(sympy.eye(2)), B: projectors(plane(r))}
    )
    assert model.prior(B.eq(True)) == sympy.cos(r - s) ** 2
    assert model.posterior(A.eq(True), B.eq(True)) == sympy.cos(r) ** 2
    X, Y = RandomVariable("X", range(4)), RandomVariable("Y", range(4))
    state = sympy.kronecker_product(plane(s), plane(w))[:, 0]
    turned = projectors(sympy.kronecker_product(plane(r), plane(u)))
    model = HilbertSpaceModel(state, {X: projectors(sympy.eye(4)), Y: turned})
    assert model.prior(Y.eq(0)) == sympy.cos(r - s) ** 2 * sympy.cos(u - w) ** 2
    assert model.posterior(X.eq(1), Y.eq(0)) == sympy.cos(r) ** 2 * sympy.sin(u) ** 2


@pytest.mark.parametrize("seed", range(30))
def test_a_short_form_equals_the_long_one(seed):
    rng, (x, y, k) = np.random.default_rng(seed), sympy.symbols("x y k")
    parts = [
        sympy.cos(x),
        sympy.sin(x - y),
        sympy.cos(y / 2 + 1),
        sympy.exp(sympy.I * x),
        sympy.sin(2 * x),
    ]
    parts += [
        k,
        sympy.sqrt(2),
        sympy.I,
        sympy.exp(x),
        sympy.Rational(1, 3),
        sympy.sqrt(k),
        sympy.cos(x * y),
        1 / sympy.sqrt(k**2 + x),
        sympy.exp(-sympy.I * y * (k + sympy.sqrt(k**2 + x))),
        sympy.Float(0.6),
    ]

    def some():
        a, b, c = (parts[i] for i in rng.integers(len(parts), size=3))
        return a * b + c

    formula = sympy.expand(some() ** 2 * some()) / some()
    point = {x: 0.3, y: 1.1, k: 0.7}
    assert complex(factored_waves(formula).subs(point)) == approx(complex(formula.subs(point)))
