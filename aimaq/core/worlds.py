"""The outcomes of some variables as an array, on which propositions are masks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from aimaq._support.folding import bottom_up
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import shape_of

if TYPE_CHECKING:
    from aimaq.core.proposition import Proposition
    from aimaq.core.variable import RandomVariable


class Grid:
    """One axis for each of `variables`, with some further variables `assigned` a value."""

    __slots__ = ("assigned", "shape", "variables")

    def __init__(
        self, variables: Sequence[RandomVariable], assigned: Mapping[RandomVariable, Any]
    ) -> None:
        self.variables = tuple(variables)
        self.assigned = assigned
        self.shape = shape_of(variables)

    def offsets(self, variable: RandomVariable) -> Array:
        """The offset of a variable's value in each outcome, broadcastable to the grid."""
        if variable in self.assigned:
            return np.array(variable.offset(self.assigned[variable]))
        if variable in self.variables:
            later = len(self.shape) - 1 - self.variables.index(variable)
            return np.arange(variable.size).reshape((-1,) + (1,) * later)
        return bottom_up(variable, self._inputs, self._from_inputs)

    def _has(self, variable: RandomVariable) -> bool:
        return variable in self.assigned or variable in self.variables

    def _inputs(self, variable: RandomVariable) -> Sequence[RandomVariable]:
        return () if self._has(variable) else variable.inputs

    def _from_inputs(self, variable: RandomVariable, offsets: list[Array]) -> Array:
        return self.offsets(variable) if self._has(variable) else variable.derive(offsets)

    def mask(self, conditions: Iterable[Proposition]) -> Array:
        """The outcomes in which all `conditions` hold."""
        mask = np.empty(self.shape, bool)
        mask.fill(True)
        for condition in conditions:
            mask &= condition.mask(self)
        return mask

    def cells(self, axes: Sequence[RandomVariable]) -> Array:
        """For each outcome, its cell in a flat table over `axes`."""
        cells = np.zeros(self.shape, int)
        for axis in axes:
            cells = cells * axis.size + self.offsets(axis)
        return np.asarray(cells)


class Rows(Grid):
    """Worlds one to a row, given by a column of offsets for each variable."""

    def __init__(self, columns: dict[RandomVariable, Array], *shape: int) -> None:
        super().__init__((), {})
        self.columns, self.shape = columns, shape

    def offsets(self, variable: RandomVariable) -> Array:
        return self.columns[variable] if variable in self.columns else super().offsets(variable)

    def _has(self, variable: RandomVariable) -> bool:
        return variable in self.columns
