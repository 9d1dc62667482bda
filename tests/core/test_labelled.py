from fractions import Fraction

import numpy as np
import pandas
import pytest
import sympy
from pandas import DataFrame, Series, crosstab

from aimaq import CPT, AimaqError, FullJointDistributionModel, ProbabilityTable, RandomVariable
from aimaq.fitting import ObservedTable

A, B, C = map(RandomVariable, "ABC")
Arm, Y = RandomVariable("Arm", ["x", "y", "z"]), RandomVariable("Y", [1, 0])
Pair, P = RandomVariable("Pair", [(1, 2), (2, 1)]), RandomVariable("P", ["A", "Arm"])
rows = DataFrame({"A": [True, True, True, False], "Arm": list("xxyz")})
counts = ProbabilityTable([2, 1, 0, 0, 0, 1], A, Arm)


def test_a_crosstab_in_either_order_named_or_not():
    for named in (crosstab(rows.A, rows.Arm), crosstab(rows.Arm, rows.A)):
        bare = named.rename_axis(index=None, columns=None)
        for table in (named, bare, bare.stack(), named.rename_axis(index=None)):
            assert ProbabilityTable(table, A, Arm) == counts
    assert ProbabilityTable(crosstab(rows.Arm.to_numpy(), rows.A.to_numpy()), A, Arm) == counts
    both = DataFrame([[1, 2], [3, 4]], index=[1, 0], columns=[True, False])
    assert list(ProbabilityTable(both, A, Y)) == [1, 3, 2, 4]


@pytest.mark.parametrize(
    ("values", "variables", "message"),
    [
        (rows.A.value_counts(), [B], "axis named 'A', but expected: B"),
        (crosstab(rows.A, rows.Arm), [B, Arm], "axis named 'A'"),
        (crosstab(rows.A, rows.A), [A, B], "two axes named 'A'"),
        (crosstab(rows.A, rows.Arm, margins=True), [A, Arm], "'All'.*margins"),
        (Series({0: 9, 1: 1}), [Y], "may be row numbers or values of Y"),
        (Series({0: 9, 1: 1}), [A], "may be row numbers or values of A"),
        (DataFrame({"x": [1, 2], "y": [3, 4]}), [A, Arm], "may be row numbers"),
        (DataFrame([[1, 2], [3, 4]]), [Y, A], "may be row numbers"),
        (Series([True, False], name="A"), [A], "value_counts"),
        (Series([1, 1, 0], name="Y").iloc[[1, 0]], [Y], "value_counts"),
        (
            rows.value_counts().unstack(),
            [A, Arm],
            "empty cell for A=(True, Arm=z|False, Arm=x).*fillna",
        ),
        (Series([1, 2], ["x", "x "]), [Arm], "two values for Arm=x"),
        (rows, [A, Arm], "value_counts"),
        ({True: [1, 2]}, [A, Arm], "2 value.s. under True, but expected 3"),
        ({True: 1}, [A, Arm], "one for each of: A, Arm"),
        ({(True, "x", 1): 1}, [A, Arm], "one for each of: A, Arm"),
    ],
)
def test_what_has_no_one_reading(values, variables, message):
    with pytest.raises(AimaqError, match=message):
        ObservedTable(values, *variables)


def test_a_heading_over_all_numbers_is_no_label():
    assert ProbabilityTable(rows.value_counts().to_frame().unstack(fill_value=0), A, Arm) == counts
    assert ProbabilityTable(ProbabilityTable(0.5).to_frame()) == ProbabilityTable(0.5)


def test_ordinary_labels():
    for series in (
        Series({0: 9, 1: 1}).rename_axis("A"),
        Series({1.0: 1, 0.0: 9}),
        Series({"FALSE": 9, " True": 1}, name="A"),
        Series([0] * 9 + [1], name="A").value_counts(),
    ):
        assert list(ProbabilityTable(series, A)) == [1, 9]
    assert list(ProbabilityTable(Series([3, 2, 1], name="Arm"), Arm)) == [3, 2, 1]
    unused = rows.astype({"Arm": pandas.CategoricalDtype(["unsure", "z", "y", "x"])})
    for table in (
        unused.groupby(["A", "Arm"], observed=False).size(),
        crosstab(unused.Arm, unused.A, dropna=False),
    ):
        assert ProbabilityTable(table, A, Arm) == counts


@pytest.mark.parametrize("parents", [(), (A,), (Y, Arm), (Pair, B), (P, A)])
@pytest.mark.parametrize("variable", [C, RandomVariable("N", [2, 0])])
@pytest.mark.parametrize("unit", [0.0625, Fraction(1, 17), sympy.Symbol("e") / 9])
def test_a_table_is_rebuilt_from_its_frame(variable, parents, unit):
    size = int(np.prod([parent.size for parent in parents]))
    cpt = CPT(variable, [[k * unit, 1 - k * unit] for k in range(1, size + 1)], *parents)
    for shuffle in (lambda f: f, lambda f: f.iloc[::-1, ::-1] if P not in parents else f[::-1]):
        assert CPT(variable, shuffle(cpt.to_frame()), *parents) == cpt
        table = ProbabilityTable(cpt.values, *parents, variable)
        assert ProbabilityTable(shuffle(table.to_frame()), *table.variables) == table


def test_other_frames_of_our_own():
    joint = FullJointDistributionModel(counts.normalize(), A, Arm)
    assert FullJointDistributionModel(joint.to_frame(), A, Arm) == joint
    assert ObservedTable(ObservedTable(counts, A, Arm).to_frame(), A, Arm).counts == counts


def test_rows_keyed_by_the_parents():
    expected = CPT(C, [[0.9, 0.1], [0.2, 0.8]], A)
    for keyed in (
        {False: [0.2, 0.8], True: (0.9, 0.1)},
        {(False,): np.array([0.2, 0.8]), (True,): {False: 0.1, True: 0.9}},
        {False: Series({False: 0.8, True: 0.2}), True: [0.9, 0.1]},
    ):
        assert CPT(C, keyed, A) == expected
    assert CPT(C, {(): [0.9, 0.1]}) == CPT(C, [0.9, 0.1])
    assert CPT(C, {(2, 1): [0, 1], (1, 2): [1, 0]}, Pair) == CPT(C, [1, 0, 0, 1], Pair)
    keyed = {(a, b): [a and not b, b or not a] for b in (False, True) for a in (False, True)}
    assert CPT(C, keyed, A, B) == CPT.from_function(C, lambda a, b: a and not b, A, B)


def test_a_series_of_chances_for_a_boolean_variable():
    assert CPT(A, rows.groupby("Arm").A.mean(), Arm) == CPT(A, [1.0, 0, 1, 0, 0, 1], Arm)
    with pytest.raises(AimaqError, match="no value for Arm=z"):
        CPT(A, rows[:3].groupby("Arm").A.mean(), Arm)


def test_labels_0_and_1_read_alike_in_every_pandas():
    Won = RandomVariable("Won")
    for index in (pandas.RangeIndex(2), pandas.Index([0, 1], "int64")):
        with pytest.raises(AimaqError, match="rename_axis"):
            ProbabilityTable(pandas.Series([9, 1], index), Won)
    assert ProbabilityTable(pandas.Series([0] * 9 + [1]).value_counts(), Won)[False] == 9
