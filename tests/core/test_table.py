import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas
import pytest
import sympy
from oracle import random_variables
from pytest import approx

from aimaq import (
    AimaqError,
    FullJointDistributionModel,
    ProbabilityTable,
    RandomVariable,
    TooLargeError,
    datasets,
)
from aimaq._support.numbers.cells import marginalize

A, B = RandomVariable("A"), RandomVariable("B", ["x", "y", "z"])
table = ProbabilityTable([[1, 2, 3], [4, 5, 6]], A, B)


def test_indexing():
    assert table[False, "y"] == table[B.eq("y"), A.eq(False)] == table[{A: False, B: "y"}] == 5
    assert table[{B: "z"}] == ProbabilityTable([3, 6], A)
    assert dict(table.items())[True, "z"] == 3
    with pytest.raises(AimaqError, match="one for each"):
        table[True]
    with pytest.raises(AimaqError, match="Choose one of"):
        table[0, "x"]


def test_algebra():
    assert list(table.marginal(B)) == list(table.sum_out(A)) == [5, 7, 9]
    assert list(table.reorder(B, A)) == [1, 4, 2, 5, 3, 6]
    assert list(table * ProbabilityTable([1, 0, 2], B)) == [1, 0, 6, 4, 0, 12]
    assert (np.float64(2) * table / table.marginal(A))[True, "z"] == 1
    assert table.normalize().is_valid() and not table.is_valid()
    assert math.isnan((table / ProbabilityTable([0, 1], A))[True, "x"])
    with pytest.raises(AimaqError, match="adds up to 0"):
        (table * 0).normalize()


@pytest.mark.parametrize("seed", range(30))
def test_marginalize_agrees_with_numpy(seed):
    rng = np.random.default_rng(seed)
    values = rng.random([v.size for v in random_variables(rng, 6)])
    axes = rng.permutation(6).tolist()
    keep, fixed = axes[: seed % 4], dict.fromkeys(axes[4 : 4 + seed % 3], 1)
    sliced = values[tuple(fixed.get(axis, slice(None)) for axis in range(6))]
    expected = np.einsum(sliced, [axis for axis in range(6) if axis not in fixed], keep)
    assert marginalize(values, keep, fixed) == pytest.approx(expected)


def test_numbers_keep_their_kind():
    p = sympy.Symbol("p")
    exact = ProbabilityTable([Fraction(1, 3), Decimal("0.5")], A)
    assert (exact * table)[True, "y"] == Fraction(2, 3)
    assert type((exact * 0.5)[True]) is float
    assert (exact * ProbabilityTable([p, 1], A))[True] == p / 3
    assert ProbabilityTable([p, 1 - p], A).subs(p=0.25).values.dtype == float


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2, 3], "has 3 values, but expected 6"),
        ([[1, 2], [3, 4], [5, 6]], "has 3 x 2 values"),
        ([[1, 2, 3], [4, 5]], "different lengths"),
        (["0.5"] * 6, "holds '0.5'"),
        ([1, 2, 3, 4, 5, None], "holds None"),
        ([1j] * 6, "holds 1j"),
    ],
)
def test_bad_values(values, message):
    with pytest.raises(AimaqError, match=message):
        ProbabilityTable(values, A, B)


def test_bad_variables():
    with pytest.raises(AimaqError, match="repeated"):
        ProbabilityTable([1] * 4, A, A)
    with pytest.raises(TooLargeError, match="268,435,456 cells"):
        ProbabilityTable([], *(RandomVariable(f"X{i}") for i in range(28)))


def test_values_are_a_read_only_copy():
    source = np.array([0.5, 0.5])
    copy = ProbabilityTable(source, A)
    source[0] = 9
    assert copy[True] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        copy.values[0] = 1


def test_to_frame():
    frame = table.to_frame()
    assert list(frame.columns) == ["A", "B", "P"]
    assert frame.iloc[4].tolist() == [False, "y", 5]


def test_labelled_values_are_read_by_label():
    frame = table.to_frame().sample(frac=1, random_state=0)
    wide = frame.pivot(index="B", columns="A", values="P")
    nested = {False: {"z": 6, "y": 5, "x": 4}, True: {"x": 1, "y": 2, "z": 3}}
    for labelled in (
        dict(table),
        nested,
        frame.set_index(["B", "A"])["P"],
        wide,
        wide.T,
        table.to_frame()["P"],
    ):
        assert ProbabilityTable(labelled, A, B) == table
    for labelled, message in [
        ({True: 1}, "no value for A=False"),
        ({"yes": 1}, "Choose one of"),
        (wide, "one for each"),
    ]:
        with pytest.raises(AimaqError, match=message):
            ProbabilityTable(labelled, A)
    assert (True, "x") in table and 1 not in table


def test_sorted_series_and_labelled_rows():
    Z = RandomVariable("Z", range(3))
    assert list(ProbabilityTable(pandas.Series([2, 3, 5]).sort_values(ascending=False), Z)) == [
        2,
        3,
        5,
    ]
    rows = [pandas.Series({"z": 3, "y": 2, "x": 1}), {"y": 5, "x": 4, "z": 6}]
    assert ProbabilityTable(rows, A, B) == table


def test_a_table_knows_what_is_given():
    dentist = datasets.dentist()
    Toothache, Cavity, _ = dentist.representation
    table = dentist.posterior_distribution(Cavity, Toothache)
    assert table.given == (Toothache,) and table.is_valid() and Toothache in table
    assert str(table).startswith("P(Cavity given Toothache)") and "given Toothache" in repr(table)
    assert table.reorder(Toothache, Cavity).given == (Toothache,) == (2 * table).normalize().given
    assert (2 * table).normalize().isclose(table) and list(table.sum_out(Cavity)) == approx([1, 1])
    assert table[{Toothache: True}].given == ()
    for mistake in (
        lambda: table.marginal(Cavity),
        lambda: table.sum_out(Toothache),
        lambda: table[{Cavity: True}].marginal(),
        lambda: (1 - table).marginal(),
    ):
        with pytest.raises(AimaqError, match="Toothache, which is given"):
            mistake()
    joint = table * dentist.prior_distribution(Toothache)
    assert joint.given == () and joint.isclose(dentist.prior_distribution(Toothache, Cavity))
    assert not joint.isclose(table) and not joint.isclose(joint.marginal(Cavity))


def test_exact_tables_stay_exact_beside_an_impossible_condition():
    A, B = RandomVariable("A"), RandomVariable("B")
    model = FullJointDistributionModel([Fraction(1, 3), 0, Fraction(2, 3), 0], A, B)
    table = model.posterior_distribution(A, B)
    assert table == table.reorder(B, A) and hash(table) == hash(table.reorder(B, A))
    joint = table * model.prior_distribution(B)
    assert joint == model.table and {type(p) for p in joint} == {Fraction}
