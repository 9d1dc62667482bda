"""Variable elimination as one does it by hand, factor by factor. AIMA 3e, figure 14.11.

Queries run on the engine, which does the same sums and keeps no record of them.
"""

import math
import operator
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from aimaq._support.display import Sheet
from aimaq._support.errors import check_size
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Number
from aimaq._support.numbers.cells import cells_in, shape_of
from aimaq.classical.cpt import CPT
from aimaq.core.outcomes import Outcomes, conditional
from aimaq.core.proposition import scope_of
from aimaq.core.query import Label, Query
from aimaq.core.table import ProbabilityTable, as_table
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid

MAX_FACTOR = 2**20
MAX_SHOWN = 40  # factors. `steps` is never cut.


class Factor(NamedTuple):
    """One factor of an `Elimination`, with the work that it took."""

    name: str
    """Such as "f6(Burglary, Earthquake)"."""
    reason: str
    """What it was made from."""
    table: ProbabilityTable
    multiplications: int = 0
    additions: int = 0


class Elimination(Immutable):
    """The `steps` of variable elimination, each a `Factor`, and the `result` of normalising.

    Attributes:
        order: the hidden variables, as they were summed out.
        multiplications, additions, divisions: the work, with that of normalising.
    """

    def __init__(self, query: Query, cpts: Sequence[CPT], order: Sequence[RandomVariable]) -> None:
        self.subject, self.order = str(query.label()), tuple(order)
        steps: list[Factor] = []

        def note(reason: str, table: ProbabilityTable, *work: int) -> Factor:
            name = f"f{len(steps) + 1}({', '.join(map(str, table.variables))})"
            steps.append(Factor(name, reason, table, *work))
            return steps[-1]

        factors = [note(*source) for source in _restricted(query, cpts)]
        for variable in order:
            holding = [factor for factor in factors if variable in factor.table]
            factors = [factor for factor in factors if variable not in factor.table]
            names, table, work = _pointwise_product(holding)
            summed = table.sum_out(variable)
            reason = f"sum over {variable} of {names}"
            factors.append(note(reason, summed, work, len(table) - len(summed)))
        last = factors[0] if len(factors) == 1 else note(*_pointwise_product(factors))

        grid = query.grid()
        weights = last.table.reorder(*grid.variables).values
        self.result: Number | ProbabilityTable = conditional(Outcomes(grid, weights), query)
        self.steps = tuple(steps)
        self.multiplications = sum(step.multiplications for step in steps)
        self.divisions = len(self.result) if query.axes else 1
        cases = math.prod(shape_of(query.given_axes))
        self.additions = sum(step.additions for step in steps) + max(weights.size - cases, 0)

    @property
    def operations(self) -> int:
        """The multiplications, additions and divisions together."""
        return self.multiplications + self.additions + self.divisions

    def __iter__(self) -> Iterator[Factor]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def _sheets(self) -> Iterator[Sheet]:
        for step in self.steps[:MAX_SHOWN]:
            yield step.table.to_sheet(f"{step.name} = {step.reason}", "f")
        work = (
            f"{self.multiplications} multiplications, {self.additions} additions and "
            f"{self.divisions} divisions"
        )
        skipped = f"... {len(self) - MAX_SHOWN} more factors, then " * (len(self) > MAX_SHOWN)
        title = f"{skipped}{self.subject}, by normalising"
        yield as_table(self.result).to_sheet(title)._replace(notes=[work])

    def __repr__(self) -> str:
        return "\n\n".join(sheet.text() for sheet in self._sheets())

    def _repr_html_(self) -> str:
        return "".join(sheet.html() for sheet in self._sheets())


def _restricted(query: Query, cpts: Sequence[CPT]) -> Iterator[tuple[str, ProbabilityTable]]:
    """Each CPT and likelihood as a factor over the variables that the evidence leaves open."""
    sources = [(str(Label([c.variable], c.parents).bind(query.assigned)), c.table) for c in cpts]
    for reason, table in [*sources, *((str(soft), soft.table) for soft in query.likelihoods)]:
        free = [v for v in scope_of(table.variables) if v not in query.assigned]
        offsets = tuple(map(Grid(free, query.assigned).offsets, table.variables))
        yield (
            reason,
            ProbabilityTable.unchecked(np.asarray(table.values[offsets], table.values.dtype), free),
        )


def _pointwise_product(factors: Sequence[Factor]) -> tuple[str, ProbabilityTable, int]:
    """Their names, their product with the smallest taken first, and its multiplications."""
    size = cells_in({v for factor in factors for v in factor.table.variables})
    check_size(size, "A factor in this order", "Choose another order.", MAX_FACTOR)
    tables = sorted((factor.table for factor in factors), key=len)
    products = list(accumulate(tables, operator.mul))
    return " ".join(factor.name for factor in factors), products[-1], sum(map(len, products[1:]))
