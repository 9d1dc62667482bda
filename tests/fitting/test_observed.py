import pickle

import numpy as np
import pandas
import pytest
import sympy
from pytest import approx

from aimaq import AimaqError, FullJointDistributionModel, RandomVariable
from aimaq.fitting import JointFamily, ObservedTable, fit

A, B = RandomVariable("A", ["yes", "no"]), RandomVariable("B")


def test_counts_and_proportions():
    assert ObservedTable([3, 0, 1, 4], A, B).n == 8
    assert ObservedTable([0.5, 0.5], A).n is None
    assert list(ObservedTable([0.33, 0.66], A, n=30).counts) == approx([10, 20])
    assert list(ObservedTable([0.51, 0.5], A).proportions) == approx([51 / 101, 50 / 101])
    assert ObservedTable([2.5, 4.5], A, n=7).n == 7


@pytest.mark.parametrize(
    ("values", "n", "message"),
    [
        ([5, -1], None, "-1 for A=no"),
        ([np.nan, 1], None, "nan for A=yes"),
        ([0, 0], None, "add up to 0"),
        ([0.5, 0.4], None, "add up to 0.9"),
        ([62.5, 37.5], None, "percentages"),
        ([60, 40], 250, "n = 250"),
        ([0.5, 0.5], 0, "n=0"),
    ],
)
def test_bad_data(values, n, message):
    with pytest.raises(AimaqError, match=message):
        ObservedTable(values, A, n=n)


def test_tables_with_and_without_n_do_not_mix():
    with pytest.raises(AimaqError, match=r"lack one: P\(B\)"):
        fit(JointFamily(A, B), [ObservedTable([3, 4], A), ObservedTable([0.5, 0.5], B)])


answers = pandas.DataFrame({"A": ["no", "yes", "no", "no"], "B": [True, True, False, True]})


def test_frames_of_answers_and_of_cells():
    cells = answers.value_counts().reset_index()
    for table in (
        ObservedTable.from_frame(answers, A, B),
        ObservedTable.from_frame(answers.astype("category"), A, B),
        ObservedTable.from_frame(answers.convert_dtypes(), A, B),
        ObservedTable.from_frame(cells, A, B, count="count"),
    ):
        assert list(table.counts) == [1, 0, 2, 1]
    assert list(ObservedTable.from_frame(cells, B, count="count").counts) == [3, 1]
    assert ObservedTable.from_frame(answers[:1], A).n == 1


@pytest.mark.parametrize(
    ("frame", "count", "message"),
    [
        (
            answers.assign(A=["no", "Yess ", "no", "no"]),
            None,
            r"'Yess ' is not a value of A \(in row 1\)",
        ),
        (answers.assign(A=["no", "yes", None, "no"]), None, r"'A' has no value in 1 row\(s\): 2"),
        (answers.assign(B=[1, 2, 0, 1]), None, "Choose one of: True, False"),
        (answers.rename(columns={"B": "b"}), None, "Expected one column 'B'"),
        (answers.assign(n=[1, 2, 3, 4]), None, "count='n'"),
        (answers.assign(n=[1, 2, 3, -1]), "n", "Row 3 has the count -1"),
        (answers.assign(n=["1", "2", "few", "4"]), "n", "holds 'few'"),
        (answers[:0], None, "add up to 0"),
    ],
)
def test_bad_frames(frame, count, message):
    with pytest.raises(AimaqError, match=message):
        ObservedTable.from_frame(frame, A, B, count=count)


def test_pandas_summaries_are_read_by_label():
    for summary in (answers.value_counts(), pandas.crosstab(answers.B, answers.A)):
        assert list(ObservedTable(summary, A, B).counts) == [1, 0, 2, 1]
    assert list(ObservedTable(answers.A.value_counts(), A).counts) == [1, 3]


def test_given_picks_the_rows():
    assert list(ObservedTable.from_frame(answers, B, given=A.eq("no")).counts) == [2, 1]
    for frame in (answers.set_index("A"), answers.rename(columns={"A": " A "})):
        assert ObservedTable.from_frame(frame, B, given=iter([A.eq("no")])).n == 3
    for given in (A.eq("no"), A.eq("no") & B.eq(True)):
        with pytest.raises(AimaqError, match="Expected one column 'A'"):
            ObservedTable.from_frame(answers[["B"]], B, given=given)
    with pytest.raises(AimaqError, match="No row of the frame has A=yes, B=False"):
        ObservedTable.from_frame(answers, B, given=[A.eq("yes"), B.eq(False)])


def test_where_gives_symbols_a_value_in_one_table():
    p = sympy.Symbol("p", positive=True)
    coin = FullJointDistributionModel([p, 1 - p], A)
    table = ObservedTable([3, 1], A, where={p: 0.25, "loss": -1})
    assert pickle.loads(pickle.dumps(table)).where == {"p": 0.25, "loss": -1}
    assert table.label == "P(A) where p=0.25, loss=-1"
    assert list(table.predicted_by(coin)) == [0.25, 0.75]
    assert list(table.predicted_by(coin.subs(p=0.5))) == [0.5, 0.5]
    sure = ObservedTable.simulate(coin, A, n=9, where={"p": 1}, given=iter([A.eq("yes")]), seed=0)
    assert (list(sure.counts), sure.label) == ([9, 0], "P(A given A=yes) where p=1")
    assert ObservedTable.from_frame(answers, A, where={p: 2}).where == {"p": 2}


@pytest.mark.parametrize(
    ("where", "error"),
    [
        (B.eq(True), TypeError),
        ({B: True}, TypeError),
        ({"p": "2"}, AimaqError),
        ({"p": np.nan}, AimaqError),
        ({"p": 1, sympy.Symbol("p"): 2}, AimaqError),
    ],
)
def test_bad_where(where, error):
    with pytest.raises(error, match="where"):
        ObservedTable([3, 1], A, where=where)


def test_a_family_of_ones_own_can_ask_which_cell_each_outcome_is_in():
    X, Y = map(RandomVariable, "XY")
    model = FullJointDistributionModel.uniform(X, Y)
    query, grid, membership = ObservedTable([3, 7], Y, given=X.ne(False)).outcomes(model)
    assert (query.axes, grid.variables) == ([Y], (X, Y))
    assert membership.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0]]
