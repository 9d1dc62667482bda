"""Arithmetic on the values of variables, and the names of its results."""

from __future__ import annotations

import operator
from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

import numpy as np

from aimaq._support.errors import AimaqError, check_size
from aimaq._support.numbers import (
    WHOLE_FLOATS,
    Array,
    Number,
    is_real,
    is_rounded,
    is_sympy,
    read_only,
)
from aimaq._support.numbers.denominator import CommonDenominator, ranked
from aimaq._support.numbers.fractions import as_fraction

MAX_PAIRS = 2**22  # of a partial sum and a value of the next term
MAX_ALL_PAIRS = 2**26
PRIME = 2**61 - 1
# A power that is past both of these is taken for a mistake.
MAX_EXPONENT = 1000
MAX_POWER_BITS = 10_000

_OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
}

_NO_NUMBER = (
    "{} is no single number. For a function of it, write X.map(math.sqrt), and for its mean, "
    "model.expectation(X)."
)

Result = TypeVar("Result")


class Arithmetic(Generic[Result]):
    """Gives a class Python's arithmetic operators, from its one method `_operate`."""

    __array_ufunc__ = None  # so that a numpy number on the left defers to the operators here

    @staticmethod
    @abstractmethod
    def _operate(left: Any, sign: str, right: Any) -> Result: ...

    def __add__(self, other: Any) -> Result:
        return self._operate(self, "+", other)

    def __radd__(self, other: Any) -> Result:
        return self._operate(other, "+", self)

    def __sub__(self, other: Any) -> Result:
        return self._operate(self, "-", other)

    def __rsub__(self, other: Any) -> Result:
        return self._operate(other, "-", self)

    def __mul__(self, other: Any) -> Result:
        return self._operate(self, "*", other)

    def __rmul__(self, other: Any) -> Result:
        return self._operate(other, "*", self)

    def __truediv__(self, other: Any) -> Result:
        return self._operate(self, "/", other)

    def __rtruediv__(self, other: Any) -> Result:
        return self._operate(other, "/", self)

    def __floordiv__(self, other: Any) -> Result:
        return self._operate(self, "//", other)

    def __rfloordiv__(self, other: Any) -> Result:
        return self._operate(other, "//", self)

    def __mod__(self, other: Any) -> Result:
        return self._operate(self, "%", other)

    def __rmod__(self, other: Any) -> Result:
        return self._operate(other, "%", self)

    def __pow__(self, other: Any) -> Result:
        return self._operate(self, "**", other)

    def __rpow__(self, other: Any) -> Result:
        return self._operate(other, "**", self)

    def __neg__(self) -> Result:
        return self._operate(-1, "*", self)

    def __pos__(self) -> Result:
        return self._operate(1, "*", self)

    def __float__(self) -> NoReturn:
        raise TypeError(_NO_NUMBER.format(self))

    __int__ = __float__

    def _sympy_(self) -> NoReturn:
        from sympy import SympifyError  # on which sympy's operators defer to those here

        raise SympifyError(_NO_NUMBER.format(self))


def are_numbers(values: Collection[Any]) -> bool:
    """Whether there is arithmetic on all `values`. True counts as 1, and formulas count too."""
    return all(isinstance(value, bool) or is_real(value) or is_sympy(value) for value in values)


def comparable(left: Sequence[Any], right: Sequence[Any]) -> tuple[Array, Array]:
    """Arrays whose entries compare as these numbers do, however large, with 0.3 equal to 3/10."""
    both = [*left, *right]
    if set(map(type, both)) <= {int, float} and max(map(abs, both)) <= WHOLE_FLOATS:
        ranks = np.array(both)
    else:
        ranks = _distinct(np.array(list(map(as_fraction, both)), object))[1]
    return ranks[: len(left)], ranks[len(left) :]


def calculate(a: Any, sign: str, b: Any) -> Any:
    """The result, rounded once if there is a float. So 3 * 0.1 is the same value as 0.3."""
    x, y, rounded = as_fraction(a), as_fraction(b), is_rounded(a) or is_rounded(b)
    try:
        if sign == "**" and _is_vast(x, y):
            if not rounded:
                raise OverflowError
            x = float(x)
        elif isinstance(x, int) and (sign == "/" or (sign == "**" and is_real(y) and y < 0)):
            x = Fraction(x)
        if sign == "/" and y == 0:  # sympy would call it complex infinity
            raise ZeroDivisionError
        result = _OPERATIONS[sign](x, y)
        return _rounded(result) if rounded or isinstance(result, complex) else result
    except (ArithmeticError, TypeError):
        raise _no_value(f"{a} {sign} {b}") from None


def _is_vast(base: Any, exponent: Any) -> bool:
    if not (isinstance(base, int | Fraction) and is_real(exponent)):
        return False
    bits = (max(abs(base.numerator), base.denominator) - 1).bit_length()
    return bool(abs(exponent) > MAX_EXPONENT and abs(exponent) * bits > MAX_POWER_BITS)


def _rounded(value: Number) -> Number:
    return value.evalf() if is_sympy(value) else float(value)


def _no_value(what: str) -> AimaqError:
    return AimaqError(
        f"{what} has no real value that a number can hold. Say what it should be, with "
        "DerivedVariable(name, function, X, Y)."
    )


class Linear(NamedTuple):
    """A `constant`, plus each of the `terms` times its coefficient.

    These are exact. If a float went into them, results are `rounded`, once.
    """

    terms: dict[Any, Number]
    constant: Number = 0
    rounded: bool = False

    @staticmethod
    def of(number: Number) -> Linear:
        return Linear({}, as_fraction(number), is_rounded(number))

    def combined(self, sign: str, other: Linear) -> Linear | None:
        """The result of an operation, if that is linear too."""
        rounded = self.rounded or other.rounded
        if sign == "-":
            return self.combined("+", other._times(-1, rounded))
        if sign == "+":
            terms = self.terms.copy()
            for term, coefficient in other.terms.items():
                terms[term] = terms.get(term, 0) + coefficient
            return Linear(terms, self.constant + other.constant, rounded)
        if sign == "*" and not self.terms:
            return other._times(self.constant, rounded)
        if sign == "*" and not other.terms:
            return self._times(other.constant, rounded)
        if sign == "/" and not other.terms and other.constant != 0:
            return self._times(Fraction(1) / other.constant, rounded)
        return None

    def _times(self, factor: Number, rounded: bool) -> Linear:
        terms = {term: factor * coefficient for term, coefficient in self.terms.items()}
        return Linear(terms, self.constant and factor * self.constant, rounded)

    def mean(self, chances: Iterable[Array]) -> Number:
        """Its mean, from each term's distribution: E[aX + bY] = a E[X] + b E[Y], always."""
        total = self.constant
        for (term, coefficient), row in zip(self.terms.items(), chances, strict=True):
            values = [Fraction(x) if type(x) is Decimal else 1 * x for x in term.values]
            pairs = zip(row.tolist(), values, strict=True)  # 0 times infinity counts as 0
            total += coefficient * sum(chance * x for chance, x in pairs if chance != 0)
        return _rounded(total) if self.rounded else total

    def tabulated(self, domains: Iterable[Sequence[Any]]) -> tuple[list[Any], list[Array]]:
        """Its possible values, from the `domains` of its terms, and a lookup for each term.

        A lookup gives the offset of a partial sum, from those of the one before and of the term.
        """
        rounded, entries, ends = self.rounded, [self.constant], []
        for coefficient, values in zip(self.terms.values(), domains, strict=True):
            if not set(map(type, values)) <= {bool, int}:
                rounded |= any(map(is_rounded, values))
                values = list(map(as_fraction, values))
            ends.append(len(entries))
            entries += [coefficient * (1 * value) for value in values]  # sympy takes no bool
        whole, denominator = CommonDenominator.of(np.array(entries, object))
        if set(map(type, whole)) <= {bool, int} and abs(whole).sum() < 2**63:
            whole = whole.astype(np.int64)
        elif set(map(type, whole)) <= {bool, int}:
            # Residues differ only if the sums do, and show far sooner that there are too many.
            _partial_sums(np.split((whole % PRIME).astype(np.int64), ends), PRIME)
        sums, lookups = _partial_sums(np.split(whole, ends))

        values = [x if denominator == 1 else Fraction(x, denominator) for x in sums.tolist()]
        if rounded:  # which may make two sums one
            try:
                sums, merged = _distinct(np.array(list(map(_rounded, values)), object))
            except OverflowError:
                raise _no_value("This sum") from None
            values, lookups[-1] = sums.tolist(), merged[lookups[-1]]
        return values, list(map(read_only, lookups))


def _partial_sums(terms: Sequence[Array], modulus: int = 0) -> tuple[Array, list[Array]]:
    """The different sums of one entry from each of the `terms`, and the lookup of each step."""
    sums, lookups, cells = terms[0].reshape(()), [], 0
    for term in terms[1:]:
        cells += sums.size * term.size
        advice = "Round its terms to fewer values, or ask for its expectation."
        check_size(sums.size * term.size, "A step of this sum", advice, MAX_PAIRS)
        check_size(cells, "Listing the values of this sum", advice, MAX_ALL_PAIRS)
        pairs = np.add.outer(sums, term)
        sums, lookup = _distinct(pairs % modulus if modulus else pairs)
        lookups.append(lookup)
    return sums, lookups


def _distinct(array: Array) -> tuple[Array, Array]:
    """The different entries, rising if they have an order, and each entry's offset among them."""
    if array.dtype != object:
        return ranked(array)
    values = list(dict.fromkeys(array.flat))
    values = sorted(values) if all(map(is_real, values)) else values
    offsets = {value: offset for offset, value in enumerate(values)}
    lookup = np.fromiter(map(offsets.__getitem__, array.flat), np.intp, array.size)
    return np.array(values, object), lookup.reshape(array.shape)
