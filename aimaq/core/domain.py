"""Domains: the values that a random variable can take."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from aimaq._support.errors import AimaqError, check_size, listing
from aimaq._support.hints import needed
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, Number, is_real, is_rounded
from aimaq._support.numbers.arithmetic import are_numbers
from aimaq._support.numbers.fractions import as_fraction
from aimaq._support.tolerances import NOISE

MAX_VALUES = 2**22

_BOOLS = {bool, np.bool_}


def plain(value: Any) -> Any:
    """A numpy scalar as its Python value."""
    return value.item() if isinstance(value, np.generic) else value


def key(value: Any) -> Hashable:
    """What identifies a value. Python holds that True == 1, but as states they differ."""
    return (bool, bool(value)) if type(value) in _BOOLS else value


class Domain(Immutable, ABC):
    """The set of values of a random variable. Models need a `FiniteDomain`."""

    @property
    @abstractmethod
    def is_finite(self) -> bool:
        """Whether there are finitely many values."""

    @property
    @abstractmethod
    def is_ordered(self) -> bool:
        """Whether values can be compared with `<`."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of values."""


class FiniteDomain(Domain):
    """A domain whose values can be listed. Subclass it by giving `possible_values`.

    >>> class Suit(FiniteDomain):
    ...     possible_values = ("clubs", "diamonds", "hearts", "spades")
    >>> Suit().offset("hearts"), Suit().value_at(0), Suit().size
    (2, 'clubs', 4)
    """

    possible_values: Sequence[Any] = needed(
        'its values in order, as in possible_values = ["a", "b"]'
    )

    @cached_property
    def _values(self) -> tuple[Any, ...]:
        return _listed(self.possible_values)

    @cached_property
    def _offsets(self) -> dict[Hashable, int]:
        return _numbered(self._values)

    @property
    def is_finite(self) -> bool:
        return True

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every value is a real number."""
        return all(map(is_real, self))

    @property
    def is_ordered(self) -> bool:
        return self.is_numeric

    @property
    def size(self) -> int:
        return len(self._offsets)

    def offset(self, value: Any, owner: object = "the domain") -> int:
        """The position of `value`. `owner` names whose value it is, in the error."""
        try:
            return self._offsets[key(value) if type(value) in _BOOLS else value]
        except (KeyError, TypeError):
            raise AimaqError(
                f"{plain(value)!r} is not a value of {owner}. "
                f"Choose one of: {listing(map(repr, self))}."
            ) from None

    def without_gaps(self, values: Iterable[Any]) -> Iterable[Any]:
        """The `values`, less the numbers that a numeric domain lacks. Here 0.3 finds 3/10.

        One that differs from a value only by rounding is left in, for `offset` to refuse.
        """
        if not self.is_numeric:
            return values
        kept = []
        for value in map(plain, values):
            if value in self or not is_real(value) or value != value:
                kept.append(value)
            elif (number := as_fraction(value)) in self._exact:
                kept.append(self._exact[number])
            elif self._is_near(value):
                kept.append(value)
        return kept

    @cached_property
    def _exact(self) -> dict[Any, Any]:
        """The values by their fractions. 0.1 + 0.2 is left out, since 0.3 may be another value."""
        exact = {value: as_fraction(value) for value in self}
        return {x: v for v, x in exact.items() if not isinstance(v, float) or float(x) == v}

    @cached_property
    def _floats(self) -> tuple[Array, bool]:
        """The values that floats can hold, and whether any has been rounded."""
        finite = [value for value in self if abs(value) <= sys.float_info.max]
        return np.array(finite, float), any(map(is_rounded, finite))

    def _is_near(self, value: Number) -> bool:
        floats, rounded = self._floats
        if not (rounded or is_rounded(value)) or abs(value) > sys.float_info.max:
            return False
        return bool((abs(floats - float(value)) <= NOISE * abs(floats).max(initial=0)).any())

    def value_at(self, offset: int) -> Any:
        """The value at a position."""
        if not 0 <= offset < self.size:
            raise AimaqError(f"Found offset {offset}, but expected 0 to {self.size - 1}.")
        return self._values[offset]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return self.size

    def __contains__(self, value: object) -> bool:
        try:
            return key(value) in self._offsets
        except TypeError:  # it has no hash
            return False

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, FiniteDomain)
            and self._values == other._values
            and self._offsets == other._offsets  # since True == 1
        )

    def __hash__(self) -> int:
        return hash(self._values)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({listing(map(repr, self))})"


class BooleanDomain(FiniteDomain):
    """True and False, in that order."""

    possible_values = (True, False)

    def __init__(self) -> None:
        self.__dict__["possible_values"] = self.possible_values  # so that it cannot be replaced

    def __repr__(self) -> str:
        return "BooleanDomain()"


class ArbitraryTokenDomain(FiniteDomain):
    """Any hashable values, given one by one or in a list. If `ordered`, earlier ones are less.

    >>> ArbitraryTokenDomain("low", "medium", "high", ordered=True).is_ordered
    True
    """

    _ordered: bool

    def __init__(self, *values: Any, ordered: bool = False) -> None:
        if len(values) > 1 and [type(x) in _BOOLS for x in values] == [1] + [0] * (len(values) - 1):
            rest = listing(map(repr, values[1:]))
            raise AimaqError(
                f"Found {values[0]} before the values {rest}, where aima-java says whether they "
                f"are ordered. Write ordered={values[0]} after them or, if {values[0]} is a value "
                "too, give them all in one list."
            )
        listed = _listed(_unpacked(values))
        self.__dict__.update(
            possible_values=listed, _values=listed, _offsets=_numbered(listed), _ordered=ordered
        )

    @property
    def is_ordered(self) -> bool:
        return self._ordered or self.is_numeric


class FiniteIntegerDomain(ArbitraryTokenDomain):
    """Whole numbers, given one by one or in a list or range.

    >>> FiniteIntegerDomain(range(1, 4))
    FiniteIntegerDomain(1, 2, 3)
    """

    def __init__(self, *values: Any) -> None:
        super().__init__(*values)
        if not _are_integers(self):
            other = next(value for value in self if not _are_integers([value]))
            raise AimaqError(
                f"A FiniteIntegerDomain holds whole numbers, but found {other!r}. "
                "Use an ArbitraryTokenDomain."
            )


def as_domain(values: Domain | Iterable[Any]) -> Domain:
    """The domain that fits `values`."""
    if isinstance(values, Domain):
        return values
    listed = _listed(values)
    if len(listed) == 2 and listed[0] is True and listed[1] is False:
        return BooleanDomain()
    return (FiniteIntegerDomain if _are_integers(listed) else ArbitraryTokenDomain)(listed)


def distinct_of(results: list[Any], what: str) -> tuple[list[Any], Array]:
    """The different values among `results`, and the place of each result among them."""
    kinds = set(map(type, results))
    if _has_numpy(kinds):
        results = list(map(plain, results))
        kinds = set(map(type, results))
    keys = list(map(key, results)) if bool in kinds and len(kinds) > 1 else results
    try:
        found = dict.fromkeys(keys)
    except TypeError as error:
        raise TypeError(
            f"{what} has a value that can change ({error}). Give a tuple for a list, and a "
            "frozenset for a set."
        ) from None
    offsets = dict(zip(found, range(len(found)), strict=True))
    places = np.fromiter(map(offsets.__getitem__, keys), np.intp, len(keys))
    return list(
        found if keys is results else dict(zip(keys, results, strict=True)).values()
    ), places


def range_of(results: list[Any]) -> tuple[list[Any], list[Any]]:
    """The different `results` of a function as values, and its domain. Numbers rise."""
    if all(isinstance(x, bool) for x in results):
        return results, [True, False]
    if not are_numbers(results):
        return results, results
    values = [int(x) if isinstance(x, bool) else x for x in results]  # among numbers, True is 1
    different = list(dict.fromkeys(values))
    return values, sorted(different) if all(map(is_real, different)) else different


def _has_numpy(kinds: Iterable[type]) -> bool:
    return any(issubclass(kind, np.generic) for kind in kinds)


def _are_chances(values: list[Any]) -> bool:
    return all(is_real(x) and 0 < x < 1 for x in values) and len(values) > 1


def _are_integers(values: Iterable[Any]) -> bool:
    kinds = set(map(type, values)) - {int}
    return bool not in kinds and all(issubclass(kind, Integral) for kind in kinds)


def _numbered(values: tuple[Any, ...]) -> dict[Hashable, int]:
    offsets: dict[Hashable, int] = {}
    for offset, value in enumerate(values):
        try:
            first = offsets.setdefault(key(value), offset)
        except TypeError:
            raise TypeError(
                f"A domain holds {value!r}, which can change. Give a tuple for a list."
            ) from None
        if value != value:
            raise AimaqError("A domain holds NaN, which equals nothing. Name that state.")
        if first != offset:
            raise AimaqError(f"The value {value!r} is repeated in a domain. Give it once.")
    return offsets


def _unpacked(values: tuple[Any, ...]) -> Iterable[Any]:
    alone = len(values) == 1 and isinstance(values[0], Iterable) and not isinstance(values[0], str)
    return values[0] if alone else values


def _listed(values: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(values, (set, frozenset, str, bytes)) or not isinstance(values, Iterable):
        raise TypeError(
            f"Found {values!r} for the values of a domain, but tables need them in a fixed order. "
            "Give a list, such as ['yes', 'no'], or a range."
        )
    if isinstance(values, Mapping) and _are_chances(list(values.values())):
        raise TypeError(
            f"Found the chances {values!r} for the values of a domain, but a model holds the "
            "numbers. Write X = RandomVariable(name, list(chances)), and then CPT(X, chances)."
        )
    if isinstance(values, range):
        check_size(
            (values.stop - values.start) // values.step,
            "A domain",
            "Group its values.",
            MAX_VALUES,
            "values",
        )
    if not (listed := tuple(values)):
        raise AimaqError("A domain needs at least one value, but found none.")
    return tuple(map(plain, listed)) if _has_numpy(set(map(type, listed))) else listed
