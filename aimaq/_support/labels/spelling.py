"""Which value of a variable a label from pandas stands for, after a trip through a file."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from aimaq._support.display import shorten
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import Axis

STRANGER = -1
"""The offset of a label that is no value."""


def stripped(label: Any) -> Any:
    return label.strip() if isinstance(label, str) else label


def coded(column: Any, what: str) -> tuple[Array, list[Any]]:
    """A pandas column or index as codes into its distinct labels. An empty cell has the code -1."""
    try:
        codes, labels = column.factorize()
    except TypeError:
        found = next((cell for cell in column if not isinstance(cell, Hashable)), None)
        raise TypeError(
            f"{what} holds the {type(found).__name__} {shorten(repr(found), 40)}, but expected one "
            "value in each cell. To give each item of a list its own row, use frame.explode()."
        ) from None
    return codes, labels.tolist()


def offsets_of_labels(variable: Axis, labels: Iterable[Any]) -> Array:
    """The offset of each label: that of the value itself, or of the only one that reads like it."""
    offsets, alike, in_any_case = [], None, None
    for label in labels:
        try:
            offsets.append(variable.offset(label))
        except AimaqError:
            alike = alike or _by(reading, variable)
            in_any_case = in_any_case or _by(_caseless, variable)
            offsets.append(alike.get(reading(label), in_any_case.get(_caseless(label), STRANGER)))
    return np.array(offsets, int)


def _caseless(label: Any) -> str | None:
    return label.strip().casefold() if isinstance(label, str) else None


def _by(form: Callable[[Any], Any], variable: Axis) -> dict[Hashable, int]:
    offsets: dict[Hashable, int] = {}
    for offset, read in enumerate(map(form, variable.values)):
        offsets[read] = STRANGER if read in offsets else offset
    offsets.pop(None, None)
    if offsets.keys() == {"true", "false"}:
        offsets |= {1: offsets["true"], 0: offsets["false"]}
    return offsets


def reading(label: Any) -> Any:
    """What True, "TRUE" and " true" have in common, and 1, 1.0 and "1"."""
    if not isinstance(label, str | bool | np.bool_):
        return label
    text = str(label).strip()
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text.lower() if text.lower() in ("true", "false") else text
