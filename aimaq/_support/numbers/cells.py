"""Arrays with one axis for each variable: their shapes, their cells and their sums."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product, starmap
from typing import Any, Protocol, TypeVar

import numpy as np

from aimaq._support.errors import MAX_AXES, MAX_CELLS, check_size, listing
from aimaq._support.hints import has_started
from aimaq._support.numbers import Array, read_only, summed

MAX_CALLS = 2**22  # of a user's function, one for each world


class Axis(Protocol):
    """What an array needs to know of a random variable."""

    name: str

    @property
    def values(self) -> tuple[Any, ...]: ...

    @property
    def size(self) -> int: ...

    def offset(self, value: Any) -> int: ...


A = TypeVar("A", bound=Axis)


def cells_in(variables: Iterable[Axis]) -> int:
    """How many assignments the `variables` have, however many that is."""
    return math.prod([variable.size for variable in variables])


def shape_of(variables: Sequence[Axis]) -> tuple[int, ...]:
    """The shape of a table over `variables`, which must not be too large."""
    shape = tuple([variable.size for variable in variables])
    if math.prod(shape) > MAX_CELLS or len(shape) > MAX_AXES:
        what = f"A table over {listing(variables, 8)}"
        advice = "Use fewer variables at once, or give some as evidence to a BayesianNetwork."
        check_size(math.prod(shape), what, advice)
        check_size(len(shape), what, advice, MAX_AXES, "axes")
    return shape


def assignment_at(variables: Sequence[A], cell: int) -> dict[A, Any]:
    """The values of `variables` in a cell of their flat table."""
    values = []
    for variable in reversed(variables):
        cell, offset = divmod(cell, variable.size)
        values.append(variable.values[offset])
    return dict(zip(variables, reversed(values), strict=True))


def cell_of(variables: Sequence[A], assignment: Mapping[A, Any]) -> int:
    """The cell of the flat table over `variables` in which they have these values."""
    cell = 0
    for variable in variables:
        cell = cell * variable.size + variable.offset(assignment[variable])
    return cell


def part_at(
    values: Array, variables: Sequence[A], assigned: Mapping[A, Any]
) -> tuple[list[A], Array]:
    """The `variables` that are not `assigned`, and the part of a table over them that is left."""
    part = [v.offset(assigned[v]) if v in assigned else slice(None) for v in variables]
    return [variable for variable in variables if variable not in assigned], values[(*part, ...)]


def call_on_all(function: Callable[..., Any], variables: Sequence[Axis], what: str) -> list[Any]:
    """The result of a user's function for each assignment of `variables`, in table order."""
    calls, advice = cells_in(variables), "Build it in steps from fewer variables."
    check_size(calls, what, advice, MAX_CALLS, "calls of its function")
    try:
        return list(starmap(function, product(*(variable.values for variable in variables))))
    except TypeError as error:
        if has_started(error):
            raise
        raise TypeError(
            f"{what} needs a function with one argument for each of: {listing(variables)}. "
            f"Calling the one given failed: {error}."
        ) from None


def describe(assignment: Mapping[A, Any]) -> str:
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
                values = summed(values.reshape(before, run, -1), 1)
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


def groups_of(*columns: Array) -> Array:
    """Each row's group by columns of codes from -1 up. Groups are numbered in the codes' order."""
    keys, size = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        if size * (width := int(codes.max()) + 2) > np.iinfo(np.int64).max:
            keys, size = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, size = keys * width + codes + 1, size * width
    return np.unique(keys, return_inverse=True)[1]
