"""The options of a fit that name parameters, checked."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Number

# A parameter is named by a string or by its symbol. Mappings are invariant in their keys.
Values: TypeAlias = Mapping[Any, Number]
Bounds: TypeAlias = Mapping[Any, tuple[Number | None, Number | None]]
Names: TypeAlias = str | Iterable[Any] | Any
Range: TypeAlias = tuple[float, float]

ANYWHERE = (-math.inf, math.inf)
_USAGE = "such as bounds={gamma: (-5, 5)}"


def by_name(mapping: Mapping[Any, Any] | None, option: str) -> dict[str, Any]:
    """An option whose keys are names or symbols."""
    if not isinstance(mapping, Mapping | None):
        raise TypeError(f"Found {option}={mapping!r}, but expected a dict by parameter.")
    named = {}
    for key, value in (mapping or {}).items():
        if not (isinstance(key, str) or is_symbol(key)):
            raise TypeError(f"`{option}` has the key {key}, but expected a symbol or its name.")
        name = key if isinstance(key, str) else key.name
        if name in named:
            what = "pairs of bounds" if option == "bounds" else f"values in {option}="
            raise AimaqError(f"Found two {what} for {name}. Give one.")
        named[name] = value
    return named


def names_of(parameters: Names) -> tuple[str, ...]:
    """The names of one parameter or several, which may be given as symbols."""
    if parameters is None:
        return ()
    several = isinstance(parameters, Iterable) and not isinstance(parameters, str)
    return tuple(map(str, parameters if several else [parameters]))


def as_ranges(bounds: Bounds | None) -> dict[str, Range]:
    """A user's bounds by name, with an infinity for each end that is None."""
    return {name: as_range(name, ends) for name, ends in by_name(bounds, "bounds").items()}


def as_range(name: str, ends: Any) -> Range:
    pair = list(ends) if isinstance(ends, Iterable) else []
    if len(pair) != 2 or not all(end is None or numbers.is_real(end) for end in pair):
        raise TypeError(f"The bounds of {name} are {ends!r}, but expected two, {_USAGE}.")
    low, high = (
        far if end is None else float(end) for end, far in zip(pair, ANYWHERE, strict=True)
    )
    if not low <= high:
        raise AimaqError(f"The bounds of {name} are {ends!r}, but expected the lower one first.")
    return low, high


def is_symbol(value: object) -> bool:
    return bool(getattr(value, "is_Symbol", False))
