"""Values that carry their own labels, which must be read by label and not by position."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from aimaq.core.errors import AimaqError, listing
from aimaq.core.grid import assignment_at, describe
from aimaq.core.variable import RandomVariable


def is_labelled(values: Any) -> bool:
    """Whether `values` is a dict, or a pandas object with more than its default row numbers."""
    axes = getattr(values, "axes", ())
    return isinstance(values, Mapping) or any(
        type(axis).__name__ != "RangeIndex" or axis.name for axis in axes
    )


def in_table_order(
    values: Any, variables: Sequence[RandomVariable], what: str, absent: Any
) -> list[Any]:
    """Labelled values as a flat list. A cell without one gets `absent`, or if None is an error."""
    names = [name for axis in getattr(values, "axes", ()) for name in axis.names]
    by_name = {variable.name: variable for variable in variables}
    named = [by_name.get(name) for name in names]
    others = (variable for variable in variables if variable not in named)
    order = [
        next(others, None) if variable is None else variable for variable in named
    ] or variables

    flat = [absent] * math.prod(variable.size for variable in variables)
    seen = set()
    for labels, value in _cells(values, len(variables)):
        if len(labels) != len(variables):
            raise AimaqError(
                f"{what} has the labels {labels}, but expected one for each of: "
                f"{listing(variables)}. "
                "For a plain list of numbers from pandas, give its .to_numpy()."
            )
        offsets = {
            v: v.offset(label) for v, label in zip(order, labels, strict=True) if v is not None
        }
        cell = 0
        for variable in variables:
            cell = cell * variable.size + offsets[variable]
        if cell in seen:
            raise AimaqError(f"{what} has two values for {listing(labels)}. Give one.")
        seen.add(cell)
        flat[cell] = value
    if absent is None and len(seen) < len(flat):
        missing = next(cell for cell in range(len(flat)) if cell not in seen)
        raise AimaqError(
            f"{what} has no value for {describe(assignment_at(variables, missing))}. Add one."
        )
    return flat


def _cells(values: Any, depth: int) -> list[tuple[tuple[Any, ...], Any]]:
    """Each value with its labels. Dicts may be nested, and a frame's columns come last."""
    rows = values.iterrows() if hasattr(values, "iterrows") else values.items()
    cells = []
    for key, value in rows:
        labels = key if isinstance(key, tuple) and depth > 1 else (key,)
        inner = _cells(value, depth - len(labels)) if hasattr(value, "items") else [((), value)]
        cells += [((*labels, *more), number) for more, number in inner]
    return cells
