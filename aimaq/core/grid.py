"""The outcomes of some variables as an array, on which propositions are masks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from aimaq.core.errors import MAX_AXES, MAX_CELLS, check_size, listing
from aimaq.core.numbers import Array, read_only, zeros

if TYPE_CHECKING:
    from aimaq.core.proposition import Proposition
    from aimaq.core.variable import RandomVariable


def shape_of(variables: Sequence[RandomVariable]) -> tuple[int, ...]:
    """The shape of a table over `variables`, which must not be too large."""
    shape = tuple([variable.size for variable in variables])
    if math.prod(shape) > MAX_CELLS or len(shape) > MAX_AXES:
        what = f"A table over {listing(variables, 8)}"
        advice = "Use fewer variables at once, or give some as evidence to a BayesianNetwork."
        check_size(math.prod(shape), what, advice)
        check_size(len(shape), what, advice, MAX_AXES, "axes")
    return shape


def assignment_at(variables: Sequence[RandomVariable], cell: int) -> dict[RandomVariable, Any]:
    """The values of `variables` in a cell of their flat table."""
    values = []
    for variable in reversed(variables):
        cell, offset = divmod(cell, variable.size)
        values.append(variable.values[offset])
    return dict(zip(variables, reversed(values), strict=True))


def cell_of(variables: Sequence[RandomVariable], assignment: Mapping[RandomVariable, Any]) -> int:
    """The cell of the flat table over `variables` in which they have these values."""
    cell = 0
    for variable in variables:
        cell = cell * variable.size + variable.offset(assignment[variable])
    return cell


def describe(assignment: Mapping[RandomVariable, Any]) -> str:
    """An assignment as text, such as "Cavity=True, Catch=False"."""
    return listing(f"{variable}={value}" for variable, value in assignment.items())


@lru_cache(maxsize=256)
def _ones(size: int) -> Array:
    return read_only(np.ones(size))


def marginalize(values: Array, keep: Sequence[int], fixed: Mapping[int, int]) -> Array:
    """Fix some axes at an offset, sum out the others, and order what is left as in `keep`.

    numpy sums slowly over many short axes. So neighbouring axes are merged, and summed by BLAS.
    """
    if not fixed and len(keep) == values.ndim:
        return values.transpose(keep)
    shape, by_blas = values.shape, values.dtype.char == "d"
    before, done, last = 1, 0, len(shape)
    for axis in sorted([*keep, *fixed, last]):
        if axis > done:
            run = math.prod(shape[done:axis])
            if not by_blas or run > 2**16:
                values = values.reshape(before, run, -1).sum(axis=1)
            elif axis == last:
                values = values.reshape(before, run).dot(_ones(run))
            elif before == 1:
                values = _ones(run).dot(values.reshape(run, -1))
            else:
                values = _ones(run) @ values.reshape(before, run, -1)
        if axis in fixed:
            values = values.reshape(before, shape[axis], -1)[:, fixed[axis]]
        elif axis < last:
            before *= shape[axis]
        done = axis + 1
    if len(keep) == 1:
        return values.ravel()
    kept = sorted(keep)
    return values.reshape([shape[axis] for axis in kept]).transpose(list(map(kept.index, keep)))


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
        return variable.derive([self.offsets(source) for source in variable.inputs])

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

    def collect(
        self, weights: Array, axes: Sequence[RandomVariable], conditions: Sequence[Proposition]
    ) -> Array:
        """Add up, for each value of the `axes`, the outcomes in which the `conditions` hold."""
        if not axes and weights.dtype.char == "d":
            return np.asarray(np.vdot(weights, self.mask(conditions)))
        if conditions:
            weights = np.where(self.mask(conditions), weights, zeros((), weights))
        if all(axis in self.variables for axis in axes):
            return marginalize(weights, [self.variables.index(axis) for axis in axes], {})
        table = zeros(shape_of(axes), weights)
        np.add.at(table.reshape(-1), self.cells(axes).ravel(), weights.ravel())
        return table


class Rows(Grid):
    """Worlds one to a row, given by a column of offsets for each variable."""

    def __init__(self, columns: dict[RandomVariable, Array], count: int) -> None:
        super().__init__((), {})
        self.columns, self.shape = columns, (count,)

    def offsets(self, variable: RandomVariable) -> Array:
        return self.columns[variable] if variable in self.columns else super().offsets(variable)
