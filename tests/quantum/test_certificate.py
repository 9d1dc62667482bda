"""Proofs of extremes, tested by trying to beat them."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy.optimize import minimize

from aimaq.quantum.numerics.certificate import prove_maximum
from aimaq.quantum.numerics.dominance import dominates

EXAMPLE = np.sqrt(np.array([[40, 3, 1, 2], [12, 9, 2, 1], [20, 1, 6, 3]]) / 100)

JOINTS = {
    "flat": lambda r, k, n: r.random((k, n)),
    "skewed": lambda r, k, n: r.random((k, n)) * np.exp(4 * r.normal(size=n)),
    "sparse": lambda r, k, n: r.random((k, n)) * (r.random((k, n)) < 0.4) + np.eye(k, n),
    "whole": lambda r, k, n: r.integers(0, 3, (k, n)) ** 2.0 + np.eye(k, n),
    "dependent": lambda r, k, n: r.random((k, 2))[:, np.arange(n) % 2] * r.random(n),
    "tiny": lambda r, k, n: r.random((k, n)) ** 4 * 10.0 ** -r.integers(0, 14, (k, 1)),
    "near": lambda r, k, n: np.outer(r.random(k), r.random(n) ** 6) * (1 + r.random((k, n)) / 1e3),
}


def ratio(lengths, values, weights, angles):
    intensities = abs(np.exp(1j * np.asarray(angles)) @ lengths.T) ** 2
    return intensities @ values / (intensities @ weights)


def proved(lengths, values, weights=None):
    values = np.asarray(values, float)
    low, high = (prove_maximum(lengths, sign * values, weights) for sign in (-1, 1))
    gap = max(low.outer - low.value, high.outer - high.value)
    return (-low.value, high.value), 0 <= gap <= 1e-6 * (high.value + low.value)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 0, 0], (0.380212, 0.859780)),
        ([0, 1, 0], (0, 0.420161)),
        ([0, 0, 1], (0, 0.517779)),
        ([1, 2, 3], (1.185541, 2.086748)),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-150])
def test_reference_values_are_proved(values, expected, scale):
    assert proved(EXAMPLE * scale, values) == (pytest.approx(expected, abs=1e-6), True)


@pytest.mark.parametrize("kind", JOINTS)
def test_neither_a_grid_nor_a_search_beats_the_outer_bound(kind):
    rng = np.random.default_rng(0)
    for k, n in [(3, 3), (4, 3), (9, 3), (3, 4), (5, 6)]:
        lengths, values = np.sqrt(JOINTS[kind](rng, k, n)), rng.integers(-2, 3, k) * 1.0
        weights = np.ones(k) if k % 2 else np.arange(k) * 1.0
        angles, value, outer, _ = prove_maximum(lengths, values, weights)
        assert ratio(lengths, values, weights, angles) == pytest.approx(value, rel=1e-6, abs=1e-9)
        points = rng.uniform(0, 2 * np.pi, (20_000, n))
        best = points[ratio(lengths, values, weights, points).argmax()]
        found = minimize(lambda x, *case: -ratio(*case, x), best, (lengths, values, weights))
        assert max(value, -found.fun) <= outer + 1e-14 * abs(outer)


@pytest.mark.parametrize("kind", ["flat", "skewed", "whole", "dependent"])
def test_nearly_every_bound_is_proved(kind):
    rng = np.random.default_rng(1)
    shapes = [(k, n) for k in (3, 4, 8) for n in (3, 5, 16, 256)]
    results = [proved(np.sqrt(JOINTS[kind](rng, k, n)), np.arange(k) < 2)[1] for k, n in shapes]
    assert sum(results) >= len(shapes) - 1


def test_the_test_agrees_with_exact_arithmetic_at_its_edge():
    rng, verdicts = np.random.default_rng(2), set()
    for _ in range(5):
        values = rng.normal(size=3)
        angles, value, *_ = prove_maximum(EXAMPLE, values)
        z = np.exp(1j * angles)
        y = (z.conj() * ((values - value) * (EXAMPLE @ z) @ EXAMPLE)).real
        y[y.argmin()] *= 1 + 1e-13
        for room in (-1e-9, -1e-15, 0, 1e-15, 1e-13, 1e-9, 3e-9, 1e-8, 1e-7):
            gains = values - (value + room)
            verdicts.add(verdict := dominates(y, EXAMPLE, gains))
            if verdict:
                exact = np.vectorize(Fraction, otypes=[object])
                form = np.diag(exact(y)) - (exact(EXAMPLE).T * exact(gains)) @ exact(EXAMPLE)
                assert all(sympy.Matrix(form[:i, :i]).det() > 0 for i in range(1, 5))
                assert exact(y).sum() <= 0
    assert verdicts == {True, False}


def test_a_relaxation_that_is_not_reached_still_encloses():
    rng = np.random.default_rng(0)
    for _ in range(40):
        lengths, values = rng.random((30, 12)) ** 3, rng.normal(size=30)
        _, value, outer, _ = prove_maximum(lengths, values, starts=2)
        if outer - value > 1e-4:
            assert prove_maximum(lengths, values, starts=40, seed=1).value <= outer < value + 0.1
            return
    pytest.fail("Every relaxation was reached.")


def test_empty_paths_and_outcomes_change_nothing():
    padded = np.insert(np.insert(EXAMPLE, 1, 0, axis=0), [0, 2], 0, axis=1)
    assert proved(padded, [1, 99, 2, 3]) == (pytest.approx((1.185541, 2.086748), abs=1e-6), True)


def test_proportional_outcomes_count_as_one():
    lengths = np.array([[1, 1, 1, 1], [2, 2, 2, 2], [1, 2, 3, 3]]) / 7
    assert proved(lengths, [1, 0, 0]) == (pytest.approx((0, 0.2), abs=1e-12), True)


def test_a_normaliser_that_cancels_leaves_no_bound():
    lengths = np.array([[3.0, 1, 1], [1, 1, 1]])
    _, value, outer, _ = prove_maximum(lengths, np.array([1.0, 0]), np.array([0, 1.0]))
    assert value > 1e12
    assert outer == np.inf


def test_a_supremum_that_is_only_a_limit_is_enclosed():
    # Both rows cancel at (pi, 0, 0) and nowhere else. Near it the first can be the far larger.
    lengths, values = np.array([[3.0, 1, 2], [3, 2, 1]]), np.array([1.0, 0])
    angles, value, outer, _ = prove_maximum(lengths, values)
    assert ratio(lengths, values, np.ones(2), angles) == pytest.approx(value, abs=1e-7)
    assert 1 - 1e-6 < value <= outer == 1


def test_a_range_within_the_last_digit_of_one_is_proved():
    proof = prove_maximum(EXAMPLE * [[1e-20], [1], [1]], np.array([0.0, -1, -1]))
    assert proof.certified
    assert -1 == proof.value < proof.outer < -1 + 1e-15


def test_many_paths_are_proved_in_linear_memory():
    rng = np.random.default_rng(0)
    lengths = rng.random((3, 2**14))
    lengths[:, 0] = np.array([1.0, 2, 3]) * 2**14
    tracemalloc.start()
    (low, high), certified = proved(lengths, [0, 1, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert certified
    assert 0 < low < high < 1
    assert peak < 30 * lengths.nbytes


def test_many_outcomes_need_no_square_array():
    rng = np.random.default_rng(0)
    assert proved(rng.random((20_000, 4)) * [9, 1, 1, 1], np.arange(20_000) % 3)[1]
