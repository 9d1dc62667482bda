"""How a model numbers its phases, so that one name stands for one path in all of its queries.

Phases come in *runs*. A run has one phase for each cell of some tables, and the runs follow each
other without a gap.
"""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

from aimaq._support.numbers.cells import cells_in
from aimaq.core.variable import RandomVariable

Tables: TypeAlias = tuple[tuple[RandomVariable, ...], ...]
"""The axes of the tables of one run."""


def size_of(tables: Tables) -> int:
    """How many cells the tables have."""
    return sum(map(cells_in, tables))


class ListedRuns(NamedTuple):
    """A few `runs`, in order. World phases have one: that of all the worlds."""

    runs: tuple[Tables, ...]

    def start(self, tables: Tables) -> int:
        """How many phases come before a run."""
        return sum(map(size_of, self.runs[: self.runs.index(tables)]))

    def find(self, number: int) -> tuple[Tables, int] | None:
        """The run of the phase with this number, counted from 0, and its cell there."""
        for tables in self.runs:
            if number < size_of(tables):
                return tables, number
            number -= size_of(tables)
        return None


class SubsetRuns(NamedTuple):
    """For shared phases: one run for each set of `variables` that can be left unmeasured.

    Smaller sets come first, and sets of one size follow the order of the variables. With two
    Boolean variables, the runs are 1-2 for the first, 3-4 for the second, and 5-8 for both.
    """

    variables: tuple[RandomVariable, ...]

    def start(self, tables: Tables) -> int:
        """How many phases come before a run. The sets are far too many to list, so it counts."""
        (unmeasured,) = tables
        paths = _paths_of_sets(self._sizes, len(unmeasured))
        start = sum(paths[0][1 : len(unmeasured)])
        left, factor = len(unmeasured), 1
        for place, variable in enumerate(self.variables):
            if variable in unmeasured:
                left, factor = left - 1, factor * variable.size
            elif left:  # the sets that agree so far, but take this variable, come earlier
                start += factor * variable.size * paths[place + 1][left - 1]
        return start

    def find(self, number: int) -> tuple[Tables, int] | None:
        """The run of the phase with this number, counted from 0, and its cell there."""
        for left in range(1, len(self.variables) + 1):
            paths = _paths_of_sets(self._sizes, left)
            if number < paths[0][left]:
                break
            number -= paths[0][left]
        else:
            return None
        unmeasured, factor = [], 1
        for place, variable in enumerate(self.variables):
            taking_it = factor * variable.size * paths[place + 1][left - 1] if left else 0
            if number < taking_it:
                unmeasured.append(variable)
                left, factor = left - 1, factor * variable.size
            else:
                number -= taking_it
        return (tuple(unmeasured),), number

    @property
    def _sizes(self) -> tuple[int, ...]:
        return tuple([variable.size for variable in self.variables])


Runs: TypeAlias = ListedRuns | SubsetRuns


@lru_cache(maxsize=64)
def _paths_of_sets(sizes: tuple[int, ...], most: int) -> list[list[int]]:
    """Entry [i][k] is the number of paths of all the sets of k variables, from place i on."""
    table = [[1] + [0] * most]
    for size in reversed(sizes):
        later = table[-1]
        table.append([1] + [later[k] + size * later[k - 1] for k in range(1, most + 1)])
    return table[::-1]
