"""Variables as the axes of a table: checking them, laying numbers out on them, and indexing."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, product
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Tabular
from aimaq._support.errors import AimaqError, listing
from aimaq._support.labels.labelled import unlabelled
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import shape_of
from aimaq._support.numbers.validity import from_single_precision
from aimaq.core.proposition import (
    AssignmentProposition,
    ConjunctiveProposition,
    Term,
    check_variable,
)
from aimaq.core.variable import RandomVariable


def check_distinct(variables: Iterable[RandomVariable]) -> None:
    """Refuse what is not a variable, and two of one name. Two functions of X may both be f(X)."""
    seen: set[object] = set()
    for variable in variables:
        check_variable(variable)
        if (mark := variable if variable.inputs else variable.name) in seen:
            raise AimaqError(f"The variable {variable} is repeated. Give each name once.")
        seen.add(mark)


def check_basic(variables: Sequence[RandomVariable]) -> None:
    """Refuse variables that a model cannot be built on."""
    if not variables:
        raise TypeError("A model needs at least one variable. List them after the values.")
    for variable in variables:
        check_variable(variable)
        if variable.inputs:
            raise AimaqError(
                f"{variable} is derived from other variables. Build the model on those, and use "
                f"{variable} in queries."
            )


def shaped(
    values: Any, variables: Sequence[RandomVariable], what: str, absent: Any = None
) -> Array:
    """Flat, nested or labelled `values` as a read-only array with one axis for each variable.

    `absent` stands for the cells that labelled values leave out.
    """
    return folded(as_written(values, variables, what, absent), variables, what)


def as_written(values: Any, variables: Sequence[RandomVariable], what: str, absent: Any) -> Array:
    """The numbers in table order, nested as they were given."""
    check_distinct(variables)
    shape_of(variables)
    if isinstance(values, Tabular) and hasattr(values, "reorder"):  # a ProbabilityTable
        return np.asarray(values.reorder(*variables).values)
    if isinstance(values, Term):
        raise TypeError(
            f"{what} needs numbers, but found {values}. Give the values, and then the variables."
        )
    return numbers.as_array(unlabelled(values, variables, what, absent), what)


def folded(array: Array, variables: Sequence[RandomVariable], what: str) -> Array:
    """The array with one axis for each variable."""
    shape = shape_of(variables)
    # Nesting may group neighbouring axes. Any other shape is a table written the wrong way round.
    groups = set(accumulate(array.shape, operator.mul)) - {1}
    if array.size != math.prod(shape) or not groups <= set(accumulate(shape, operator.mul)):
        found = " x ".join(map(str, array.shape)) or "1"
        expected = " x ".join(f"{v.size} ({v})" for v in variables) or "one, as it has no variables"
        raise AimaqError(
            f"{what} has {found} values, but expected {math.prod(shape)}: {expected}. "
            "List them with the first variable outermost, and the last changing fastest."
        )
    return numbers.read_only(from_single_precision(array.reshape(shape)))


def offsets_of(key: Any, variables: Sequence[RandomVariable]) -> dict[int, int]:
    """The axes that a key fixes, and where: by values in order, by assignments or by a mapping."""
    alone = not isinstance(key, tuple) or (
        len(variables) == 1 and key in variables[0].finite_domain
    )
    parts = key.parts if isinstance(key, ConjunctiveProposition) else (key,) if alone else key
    if parts and all(isinstance(part, AssignmentProposition) for part in parts):
        key = {part.variable: part.value for part in parts}
        if len(key) < len(set(parts)):
            raise AimaqError(f"The index {listing(parts)} gives a variable two values. Give one.")
    if isinstance(key, Mapping):
        axes = [axis_of(variable, variables) for variable in key]
        return {axis: variables[axis].offset(x) for axis, x in zip(axes, key.values(), strict=True)}
    if any(isinstance(part, Term | slice) for part in parts):
        raise TypeError(
            f"A table is indexed by values, but found {key}. Write table[value], "
            "table[{X: value}] for a part, table.marginal(X), or model.prior(a) for an event."
        )
    if len(parts) != len(variables):
        raise AimaqError(
            f"Found {len(parts)} value(s) in the index, but expected one for each of: "
            f"{listing(variables)}. For a part of the table, index it by {{variable: value}}."
        )
    return {axis: variables[axis].offset(value) for axis, value in enumerate(parts)}


def axis_of(variable: RandomVariable | str, variables: Sequence[RandomVariable]) -> int:
    """The place of a variable, or of the only one of that name."""
    if isinstance(variable, str) and (names := [v.name for v in variables]).count(variable) == 1:
        return names.index(variable)
    check_variable(variable)
    if variable not in variables:
        raise AimaqError(f"The table has no axis {variable}. Its axes are: {listing(variables)}.")
    return variables.index(variable)


def keys_of(variables: Sequence[RandomVariable]) -> Iterable[Any]:
    """The index of each cell: a tuple of values, or the bare value of a lone variable."""
    return variables[0].values if len(variables) == 1 else product(*(v.values for v in variables))


class ByVariable(dict[RandomVariable, Any]):
    """A dict by variable, which also takes a variable's name."""

    def __missing__(self, name: Any) -> Any:
        for variable, value in self.items():
            if variable.name == name:
                return value
        raise KeyError(f"{name} is none of: {listing(self)}")
