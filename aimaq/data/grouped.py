"""Telling a frame of grouped counts from a frame of single answers, by its shape.

Grouping leaves each answer once in each group, whereas single answers repeat. So this looks for
the widest groups in which none repeats, and asks whether that could be chance. In a small frame it
could, and then the look of the other columns decides.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import PRINTED_ROUNDING

if TYPE_CHECKING:
    import pandas

CHANCE = 0.01  # the share of frames of single answers that may lack repeats by luck
MOST_GROUPS = 0.75  # for each row. With more, hardly any group holds two answers.
FEW_ROWS = 4  # so few counts may well run 1, 2, 3, or be the same in each group
FEW_CELLS = 64  # in a larger table that is mostly empty, single answers may well all differ
MOST_SUMMARIES = 2  # such as a count and a mean
SLACK = 3  # people repeat themselves more than chance has it
TALLIES = ("count", "counts", "n", "freq")  # stacked tables can repeat just like single answers
_OLD_INDEX = re.compile(r"index|level_0|Unnamed: \d+")  # what reset_index and to_csv leave behind


def likely_counts(
    columns: Sequence[pandas.Series], answers: Sequence[int], context: Sequence[int]
) -> int | None:
    """The position of a column that seems to count the `answers`, in groups within a `context`."""
    others = [
        k
        for k, column in enumerate(columns)
        if k not in (*answers, *context) and not _OLD_INDEX.fullmatch(str(column.name))
    ]
    if not (amounts := {k: x for k in others if (x := _amounts(columns[k])) is not None}):
        return None
    shape = _Shape(columns)
    few = shape.rows <= FEW_ROWS
    serial = [k for k, x in amounts.items() if not few and (np.diff(x) == 1).all()]
    whole = [k for k, x in amounts.items() if not (x % 1).any()]
    suspects = [k for k in dict.fromkeys([*whole, *amounts]) if k not in serial]
    named = [k for k in whole if str(columns[k].name).lower() in TALLIES]

    def looks_counted(k: int, table: _Table) -> bool:
        """Whether a column looks like counts, where chance could explain the shape."""
        x = amounts[k]
        bare = not serial and len({*suspects} - {*table.key}) <= MOST_SUMMARIES
        if k in whole and (bare or table.groups > 1) and _are_sparse(x, table):
            return True
        if not few and table.groups > 1 and shape.distinct([*table.key, k]) == table.groups:
            return False  # it belongs to the group, as an age does to a participant
        if len(table.key) > len(context):
            if k not in whole and not _are_shares(x, table.groups):
                return False  # a measurement, such as a time
        elif shape.rows < FEW_ROWS:
            return True
        labels = not few and k < max(answers) and (np.diff(x) >= 0).all()  # as of blocks
        return table.full or (table.crowded and bare and not labels)

    def has_trials(suspect: int) -> bool:
        """Whether a column numbers the trials of each participant. Counts can seem to."""
        counts_up = not few and (np.diff(amounts[suspect]) == 1).sum() >= (shape.rows - 1) / 2
        return any(
            shape.numbers_trials(group, k, amounts[k])
            for group, k in combinations(sorted([*context, *others]), 2)
            if k in whole and group != suspect and (k != suspect or counts_up)
            if suspect not in named or np.ptp(amounts[k]) > 1  # 0 and 1 may be another answer
        )

    doubtful = [k for k in named if k not in serial]
    for key in shape.keys([*answers, *context], others):
        table = shape.table([*context, *key], answers)
        spare = [k for k in suspects if k not in key]
        doubtful += [k for k in spare if looks_counted(k, table)]
        doubtful += [k for k in serial if table.full and (k in named or not key)]
        if spare and table.crossed and table.surprise > math.log(len(others) / CHANCE):
            return [*doubtful, *spare][0]
    return next((k for k in doubtful if not has_trials(k)), None)


class _Table(NamedTuple):
    """A frame in which no answer repeats in its group, seen as a table."""

    key: Sequence[int]
    """The columns that make the groups."""
    groups: int
    surprise: float = 0
    """About -log P(single answers would not repeat either)."""
    crossed: bool = False
    """Whether each answer is needed to tell rows apart. A factor of the design does that alone."""
    crowded: bool = False
    """Whether it is crossed, and many groups have several answers."""
    full: bool = False
    """Whether it is crossed, and each group has every answer."""


class _Shape:
    """How often the rows of a frame agree in some of its columns, which are given by position."""

    def __init__(self, columns: Sequence[pandas.Series]) -> None:
        self.rows, rng = len(columns[0]), np.random.default_rng(0)

        @cache
        def marks(k: int) -> Array:
            """A random number for each label. Rows agree in columns where these add up alike."""
            column = columns[k].astype(str) if columns[k].dtype == object else columns[k]
            codes, labels = column.factorize()
            numbers = rng.integers(2**64, size=len(labels) + 1, dtype=np.uint64)
            return np.asarray(numbers[codes])

        self._marks = marks

    def _sum(self, columns: Iterable[int]) -> Array:
        return sum(map(self._marks, columns), np.zeros(self.rows, np.uint64))

    def sizes(self, columns: Iterable[int]) -> Array:
        """The sizes of the groups that these columns make."""
        return _sizes(self._sum(columns))

    def distinct(self, columns: Iterable[int]) -> int:
        return len(self.sizes(columns))

    def keys(self, known: Sequence[int], others: Sequence[int]) -> list[list[int]]:
        """Some smallest sets of the `others` that tell all rows apart with the `known` columns."""
        whole, keys = self._sum([*known, *others]), list[list[int]]()
        if len(_sizes(whole)) < self.rows:
            return []
        for order in (others[::-1], others, sorted(others, key=lambda k: -self.distinct([k]))):
            marks, key = whole, []
            for k in order:
                if len(_sizes(without := marks - self._marks(k))) == self.rows:
                    marks = without
                else:
                    key.append(k)
            if sorted(key) not in keys:
                keys.append(sorted(key))
        return keys

    def table(self, groups: Sequence[int], answers: Sequence[int]) -> _Table:
        sizes = self.sizes(groups)
        asked = [k for k in answers if self.distinct([*groups, k]) > len(sizes)]
        if not (free := asked):
            return _Table(groups, len(sizes))
        for k in asked:  # one that the other answers fix tells no rows apart
            if self.distinct(rest := [j for j in free if j != k]) == self.distinct(free):
                free = rest
        crossed = all(self.distinct({*groups, *free} - {k}) < self.rows for k in free)
        alike = math.prod(float(((self.sizes([k]) / self.rows) ** 2).sum()) for k in asked)
        surprise = -(sizes @ (sizes - 1)) / 2 * math.log1p(-alike)
        small = crossed and alike * max(SLACK * self.rows, FEW_CELLS) >= 1
        crowded = small and len(sizes) <= MOST_GROUPS * self.rows
        full = small and len(sizes) * math.prod(self.distinct([k]) for k in free) == self.rows
        return _Table(groups, len(sizes), surprise, crossed, crowded, full)

    def numbers_trials(self, group: int, column: int, values: Array) -> bool:
        """Whether a column runs from 0 or 1 through each of several groups, with few gaps."""
        if values.min() > 1 or self.distinct([group, column]) < self.rows:
            return False
        n_groups = self.distinct([group])
        return bool(1 < n_groups < self.rows >= MOST_GROUPS * n_groups * (np.ptp(values) + 1))


def groups_of(*columns: Array) -> Array:
    """Each row's group by columns of codes from -1 up. Groups are numbered in the codes' order."""
    keys, size = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        if size * (width := int(codes.max()) + 2) > np.iinfo(np.int64).max:
            keys, size = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, size = keys * width + codes + 1, size * width
    return np.unique(keys, return_inverse=True)[1]


def _sizes(marks: Array) -> Array:
    return np.unique(marks, return_counts=True)[1]


def _amounts(column: pandas.Series) -> Array | None:
    """Its numbers, if they could be counts, and counting by them would make a difference."""
    if column.dtype.kind not in "iufO" or column.dtype == "category":
        return None
    try:  # numbers may have been read as text
        values = column.dropna().to_numpy(float)
    except (TypeError, ValueError):
        return None
    plausible = np.isfinite(values).all() and (values >= 0).all() and (values != 1).any()
    return values if plausible else None


def _are_shares(values: Array, groups: int) -> bool:
    """Whether they are proportions or percentages, of the whole or of each group."""
    totals = np.outer([1, groups], [1, 100])
    return bool((abs(values.sum() / totals - 1) <= PRINTED_ROUNDING).any())


def _are_sparse(counts: Array, table: _Table) -> bool:
    """Whether they are mostly 1, with about as many repeats as a sparse table should have."""
    if not counts.min() == np.median(counts) == 1:
        return False
    repeats = (counts - 1).sum()
    if table.groups == 1:  # unlike the codes 1 and 2, counts tail off
        return bool(counts.max() > 2 or repeats <= max(SLACK, math.sqrt(len(counts))))
    return bool(table.surprise and repeats <= SLACK * (1 + table.surprise * table.crossed))
