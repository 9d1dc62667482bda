"""One set of options, shared out among several families."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from itertools import product
from typing import Any

from aimaq._support.errors import AimaqError, listing
from aimaq.fitting.estimation import Fittable, Hypothesis
from aimaq.fitting.families.options import (
    REST,
    Bounds,
    Names,
    Starts,
    Values,
    bounds_by_name,
    by_name,
    guesses_of,
    names_of,
)
from aimaq.fitting.families.symbolic import SymbolicFamily
from aimaq.fitting.search.problem import Groups


def hypotheses(
    families: Mapping[str, Fittable],
    studies: Sequence[Groups],
    bounds: Bounds | None,
    fixed: Values | None,
    shared: Names,
    start: Starts,
) -> dict[str, Hypothesis]:
    """Each family, with the options for those parameters that it has in any of the `studies`."""
    if not isinstance(families, Mapping) or not families:
        raise TypeError('Expected the families by name, such as {"joint": JointFamily(A, B)}.')
    ranges, values = bounds_by_name(bounds), by_name(fixed, "fixed")
    common, guesses = names_of(shared), guesses_of(start)
    named = [*ranges, *values, *common, *(name for guess in guesses for name in guess)]
    named = [name for name in named if name != REST]

    known = {}
    for name, family in families.items():
        with blamed_on(name):
            known[name] = _names(family, studies) if named else []
    anywhere = dict.fromkeys(name for names in known.values() for name in names)
    if unknown := [name for name in named if name not in anywhere]:
        raise AimaqError(
            f"No family has a parameter {unknown[0]!r}. These are: {listing(map(repr, anywhere))}."
        )

    found = {}
    for name, family in families.items():
        own = {REST, *known[name]}
        with blamed_on(name):
            found[name] = Hypothesis.of(
                family,
                {key: _reachable(key, ranges, own, anywhere) for key in _among(ranges, own)},
                _among(values, own),
                [key for key in common if key in own],
                [_among(guess, own) for guess in guesses if guess.keys() & own],
            )
    return found


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Say in which of several families an error arose."""
    try:
        yield
    except (AimaqError, TypeError) as error:
        error.args = (f"In the family {name!r}: {error}",)
        raise


def _among(option: Mapping[str, Any], names: Set[str]) -> dict[str, Any]:
    return {name: value for name, value in option.items() if name in names}


def _reachable(name: str, ranges: Mapping[str, Any], own: Set[str], known: Container[str]) -> Any:
    """A parameter's bounds. An end that this family lacks gives way to that one's own end."""
    if not isinstance(ranges[name], tuple | list) or len(ranges[name]) != 2:
        return ranges[name]
    ends = list(ranges[name])
    for side, _ in product(range(2), ranges):
        if str(ends[side]) in known and str(ends[side]) not in own:
            ends[side] = ranges.get(str(ends[side]), (None, None))[side]
    return tuple(ends)


def _names(family: Fittable, studies: Iterable[Groups]) -> list[str]:
    """The names by which an option can refer to the family's parameters."""
    names, ready = [], Hypothesis.of(family).family
    for key, tables in (group for groups in studies for group in groups.items()):
        if ready is not family and isinstance(ready, SymbolicFamily):  # it has no bounds yet
            own = ready.symbol_names(tables)
        else:
            own = list(ready.for_tables(tables).parameter_names)
        names += own if key is None else [*own, *(f"{name}[{key}]" for name in own)]
    return list(dict.fromkeys(names))
