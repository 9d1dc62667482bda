"""What a fit expects in one context, with intervals."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import listing
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import shape_of
from aimaq.core.proposition import Proposition
from aimaq.core.query import Terms, Variables
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.data.judgement import JudgedTable, Judgement
from aimaq.data.observed import ObservedTable, Where


class Prediction(Immutable, Tabular):
    """The `probabilities` that a fit expects in one context, each between its `low` and `high`.

    The three are tables over some variables, or numbers for a proposition. The intervals are by
    profile likelihood, each at the given `level`.
    """

    probabilities: Any
    low: Any
    high: Any

    def __init__(self, context: ObservedTable, values: Array, ends: Array, level: float) -> None:
        self._columns = np.array([values, *ends.round(11).T + 0.0])
        self.probabilities, self.low, self.high = (as_cells(context, x) for x in self._columns)
        self.level, self._context = level, context

    def to_sheet(self) -> Sheet:
        cells = zip(answers_of(self._context), self._columns.T.round(4), strict=False)
        rows = [[answer, *numbers] for answer, numbers in cells]
        title = f"{self._context.label}, with {100 * float(self.level):g}% intervals"
        return Sheet(title, ["Answer", "Predicted", "Low", "High"], rows, len(rows))


def as_cells(table: ObservedTable, values: Array) -> Any:
    """Numbers for a table's cells, as a table. For a judgement, only the first is of interest."""
    if isinstance(table, JudgedTable):
        return float(values[0])
    return ProbabilityTable.unchecked(np.array(values), table.variables)


def answers_of(table: ObservedTable) -> Iterator[str]:
    """A name for each cell that is of interest."""
    if isinstance(table, JudgedTable):
        return iter(["True"])
    return (", ".join(map(str, cell)) for cell in product(*(v.values for v in table.variables)))


def blank_table(
    asked: Sequence[Any], given: Terms, observed: Variables, where: Where
) -> ObservedTable:
    """A table with no data of its own, which stands for a context."""
    if asked and all(isinstance(term, Proposition) for term in asked):
        return Judgement(0.5, *asked, given=given, observed=observed, where=where).table
    if not asked or not all(isinstance(term, RandomVariable) for term in asked):
        raise TypeError(
            f"Found {listing(asked)}, but expected the variables to predict, as in "
            "predict(B, given=A.eq(True)), or a proposition, as in predict(a & b)."
        )
    return ObservedTable(
        np.ones(shape_of(asked)), *asked, given=given, observed=observed, where=where
    )
