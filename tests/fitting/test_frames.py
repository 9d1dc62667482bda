import io

import numpy as np
import pandas
import pytest
import sympy

from aimaq import AimaqError, RandomVariable
from aimaq.data.frames import tables_from_frame
from aimaq.fitting import ObservedTable, learn_network

Won, Play, Arm = RandomVariable("Won"), RandomVariable("Play"), RandomVariable("Arm", ["x", "y"])


def study(people, trials, seed=0):
    rng, n = np.random.default_rng(seed), people * trials
    return pandas.DataFrame(
        {
            "participant": np.arange(1, people + 1).repeat(trials),
            "trial": np.tile(np.arange(trials), people),
            "gain": rng.choice([80, 200], n),
            "Arm": rng.choice(["x", "y"], n),
            "Won": rng.random(n) < 0.5,
            "Play": rng.random(n) < 0.6,
            "ms": rng.integers(300, 900, n),
            "weight": rng.uniform(50, 90, n),
        }
    )


frame = study(6, 40)


@pytest.mark.parametrize(("people", "trials"), [(30, 1), (15, 2), (4, 10), (1, 25)])
@pytest.mark.parametrize(
    "more", [["participant"], ["ms"], ["participant", "trial", "ms"], ["participant", "weight"]]
)
def test_single_answers_with_further_columns(people, trials, more):
    for seed in range(3):
        raw = study(people, trials, seed)
        for variables in ([Play], [Won, Play]):
            columns = [*more[:2], *map(str, variables), *more[2:]]
            assert ObservedTable.from_frame(raw[columns], *variables).n == len(raw)


def test_answers_that_all_differ_in_a_large_table():
    items = [RandomVariable(f"Q{k}") for k in range(12)]
    raw = pandas.DataFrame(np.eye(12, dtype=int), columns=list(map(str, items)))
    assert ObservedTable.from_frame(raw.assign(participant=range(1, 13)), *items).n == 12
    with pytest.raises(AimaqError, match="count='k'"):
        ObservedTable.from_frame(raw.assign(k=[1] * 10 + [2, 3]), *items)


@pytest.mark.parametrize(
    "keys", [["Play"], ["Won", "Play"], ["participant", "Play"], ["Arm", "Play", "gain"]]
)
@pytest.mark.parametrize("name", ["size", 0, "people"])
def test_grouped_counts_are_known_by_their_shape(keys, name):
    grouped = frame.groupby(keys).size().reset_index(name=name)
    timed = grouped.assign(mean_time=np.sqrt(np.arange(len(grouped)) + 2))
    saved = grouped.reset_index(), grouped.astype(str)
    stacked = pandas.concat([grouped, grouped]) if keys == ["Play"] else grouped
    with pytest.raises(AimaqError, match=f"count={name!r}"):
        ObservedTable.from_frame(stacked, Play)
    for cells in (grouped, grouped.iloc[:, ::-1], grouped.set_index(keys), timed, *saved):
        with pytest.raises(AimaqError, match=f"count={name!r}"):
            ObservedTable.from_frame(cells, Play)
        assert ObservedTable.from_frame(cells, Play, count=name).counts[True] == frame.Play.sum()
        assert ObservedTable.from_frame(cells, Play, count=False).n == len(cells)
    with pytest.raises(AimaqError, match="count='proportion'"):
        ObservedTable.from_frame(frame[keys].value_counts(normalize=True).reset_index(), Play)


@pytest.mark.parametrize(
    "text",
    [
        "Arm,Play\nx,1\ny,0\nx,1",
        "Arm,Play\nx,1.0\ny,0.0\nx,1.0",
        "Arm , Play\nx , TRUE\n y, false\nx, True ",
    ],
)
def test_values_as_files_spell_them(text):
    table = ObservedTable.from_frame(pandas.read_csv(io.StringIO(text)), Arm, Play)
    assert list(table.counts) == [2, 0, 0, 1]


def test_states_that_pandas_takes_for_other_things():
    Flag, Level = RandomVariable("Flag", ["TRUE", "FALSE"]), RandomVariable("Level", ["1", "2"])
    read = pandas.read_csv(io.StringIO("Flag,Level\nTRUE,2\nFALSE,2"))
    assert list(ObservedTable.from_frame(read, Flag, Level).counts) == [0, 1, 0, 1]


def test_derived_variables_and_other_headings():
    both = (frame.Won & frame.Play).sum()
    renamed = frame.rename(columns={"Play": "choice"})
    assert ObservedTable.from_frame(renamed, Won + Play, columns={Play: "choice"}).counts[2] == both
    assert ObservedTable.from_frame(frame, Arm, given=(Won + Play).eq(2)).n == both
    with pytest.raises(AimaqError, match='Expected one column "Play\'"'):
        ObservedTable.from_frame(frame, Play, Play.again())


def test_a_long_frame_gives_the_tables_of_its_parts():
    g = sympy.Symbol("g")
    options = {"given": [Won, Arm.eq("x")], "where": [g], "columns": {g: "gain"}}
    groups = tables_from_frame(
        frame.sample(frac=1, random_state=0), Play, by="participant", **options
    )
    assert list(groups) == [1, 2, 3, 4, 5, 6]
    assert groups[1][0].label == "P(Play given Won=True, Arm=x) where g=80"
    for person, tables in groups.items():
        own = frame[frame.participant == person]
        assert sum(table.n for table in tables) == (own.Arm == "x").sum()
        for table in tables:
            part = own[own.gain == table.where["g"]]
            assert table.counts == ObservedTable.from_frame(part, Play, given=table.given).counts
    cells = frame.groupby(["gain", "Arm", "Won", "Play"], as_index=False).size()
    pooled = tables_from_frame(cells, Play, count="size", **options)
    assert list(map(repr, pooled)) == list(map(repr, tables_from_frame(frame, Play, **options)))
    assert next(iter(tables_from_frame(frame, Play, by=["Arm", "gain"]))) == ("x", 80)


@pytest.mark.parametrize(
    ("label", "unknown"), [("hidden", "hidden"), (None, ""), (None, pandas.NA), ("-1", -1)]
)
def test_trials_in_which_the_condition_was_not_known(label, unknown):
    trials = pandas.DataFrame({"Won": [label, True, False, label], "Play": [0, 1, 1, 0]})
    tables = tables_from_frame(trials, Play, given=Won, unknown=unknown)
    assert [(t.label, t.n) for t in tables] == [
        ("P(Play given Won=True)", 1),
        ("P(Play given Won=False)", 1),
        ("P(Play)", 2),
    ]
    with pytest.raises(AimaqError, match="Won"):
        tables_from_frame(trials, Play, given=Won)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"by": "person"}, AimaqError, "Expected one column 'person'"),
        ({"where": ["Arm"]}, AimaqError, "'x' for Arm"),
        ({"where": {"gain": 2}}, TypeError, "list of symbols"),
        ({"given": Arm, "unknown": "x"}, AimaqError, "a value of Arm"),
        ({"count": frame.ms}, TypeError, "name of a column"),
        ({"count": "weight"}, AimaqError, "Weights and percentages"),
        ({"count": True}, TypeError, "name of the column"),
    ],
)
def test_bad_requests(options, error, message):
    with pytest.raises(error, match=message):
        tables_from_frame(frame, Play, **options)


def test_a_column_that_numbers_the_rows():
    raw = pandas.DataFrame({"id": range(6), "Play": [1, 0] * 3, "block": [1, 1, 2, 2, 3, 3]})
    assert ObservedTable.from_frame(raw, Play).n == 6


@pytest.mark.parametrize(("people", "trials"), [(40, 2), (10, 10), (20, 40)])
@pytest.mark.parametrize("keys", [["participant"], ["gain", "participant"], ["participant", "Arm"]])
def test_counts_of_many_groups_in_any_layout(people, trials, keys):
    rng = np.random.default_rng(0)
    for variables in ([Play], [Won, Play]):
        cells = study(people, trials).groupby([*keys, *map(str, variables)]).ms.agg(k="size")
        cells = cells.reset_index().reset_index(names="row")
        for _ in range(4):
            with pytest.raises(AimaqError, match="count='k'"):
                ObservedTable.from_frame(cells[rng.permutation(cells.columns)], *variables)


def test_counts_beside_a_variable_that_belongs_to_the_participant():
    cells = frame.groupby(["participant", "Play"]).size().reset_index(name="k")
    with pytest.raises(AimaqError, match="count='k'"):
        ObservedTable.from_frame(cells.assign(Won=cells.participant % 2), Won, Play)


def test_one_trial_in_each_condition_of_a_design():
    raw = study(40, 2).assign(Arm=["x", "y"] * 40)
    for columns in (raw.columns, ["participant", "Arm", "Play", "ms"]):
        assert ObservedTable.from_frame(raw[columns], Arm, Play).n == 80
        assert len(tables_from_frame(raw[columns], Arm, Play, by="participant")) == 40
        assert len(tables_from_frame(raw[columns], Play, given=Arm, by="participant")) == 40


def test_numbered_trials_may_have_a_column_called_n():
    assert ObservedTable.from_frame(frame.rename(columns={"gain": "n"}), Play).n == len(frame)


def test_weights_with_the_number_who_answered():
    table = ObservedTable.from_frame(frame, Play, count="weight", n=len(frame))
    assert table.n == len(frame)
    assert table.proportions[True] == pytest.approx(np.average(frame.Play, weights=frame.weight))


def test_headings_after_agg():
    cells = frame.groupby("Play").agg({"ms": ["size", "mean"]}).reset_index()
    assert ObservedTable.from_frame(cells, Play, count=("ms", "size")).n == len(frame)


def test_a_list_in_a_cell():
    lists = frame.assign(keys=[["a", "b"]] * len(frame))
    assert ObservedTable.from_frame(lists, Play).n == len(frame)
    with pytest.raises(TypeError, match=r"'keys' holds the list .*explode"):
        ObservedTable.from_frame(lists, Play, columns={Play: "keys"})


def test_counts_that_happen_to_run_up_by_one():
    Die = RandomVariable("Die", range(1, 7))
    with pytest.raises(AimaqError, match="count='k'"):
        ObservedTable.from_frame(pandas.DataFrame({"Die": Die.values, "k": range(7, 13)}), Die)


def test_many_cases_that_all_differ():
    items = [RandomVariable(f"Q{k}") for k in range(40)]
    rng = np.random.default_rng(0)
    raw = pandas.DataFrame(rng.random((300, 40)) < 0.5, columns=list(map(str, items)))
    structure = dict.fromkeys(items, ())
    net = learn_network(structure, raw.assign(age=rng.integers(18, 70, 300), sex=[1, 1, 2] * 100))
    assert net.cpts[0].values[0] == pytest.approx(raw.Q0.mean())
    with pytest.raises(AimaqError, match="count='k'"):
        learn_network(structure, raw.assign(k=[50] * 20 + [1] * 280))
