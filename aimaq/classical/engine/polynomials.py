"""Tables with a few symbols as plain polynomials, which multiply far faster than sympy's formulas.

Each factor that is no number, such as p or 1 - p, counts as an unknown of its own. So a product
keeps its factors as they were written.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.denominator import CommonDenominator

# Past either of these, sympy's nested sums do better, since p + (1 - p) cancels in them at once.
MAX_DEGREE = 12  # tables with symbols
MAX_TERMS = 500
BASE = MAX_DEGREE + 1  # of a monomial's digits


class Polynomial:
    """A coefficient for each monomial. Exponents are digits of one number, so products add them."""

    __slots__ = ("terms",)

    def __init__(self, terms: dict[int, Number]) -> None:
        self.terms = terms

    def __add__(self, other: Any) -> Polynomial:
        terms = self.terms.copy()
        for monomial, coefficient in _terms_of(other).items():
            terms[monomial] = terms.get(monomial, 0) + coefficient
        return Polynomial(terms)

    def __mul__(self, other: Any) -> Polynomial:
        terms: dict[int, Number] = {}
        for m, a in _terms_of(other).items():
            for n, b in self.terms.items():
                terms[m + n] = terms.get(m + n, 0) + a * b
        return Polynomial(terms)

    __radd__, __rmul__ = __add__, __mul__


def _terms_of(value: Any) -> dict[int, Number]:
    return value.terms if type(value) is Polynomial else {0: value} if value else {}


class Polynomials:
    """Some `tables` of formulas, each entry as a number times one unknown, and the way back."""

    def __init__(self, tables: Mapping[str, Array]) -> None:
        self._tables = tables
        self._split = {node: list(map(_split, table.flat)) for node, table in tables.items()}
        factors = [dict.fromkeys(x for _, x in pairs) for pairs in self._split.values()]
        factors = [found for found in factors if found.keys() != {1}]
        different = dict.fromkeys(x for found in factors for x in found)
        # A term takes one factor from each table, and their order does not matter.
        ways = math.comb(len(factors) + len(different) - 1, len(factors)) if factors else 1
        terms = min(ways, math.prod(map(len, factors)))
        self.are_short = len(factors) <= MAX_DEGREE and terms <= MAX_TERMS
        if self.are_short:
            parts = [rest for x in different for rest in x.as_coefficients_dict()]
            unknowns = dict.fromkeys(x for x in [*different, *parts] if x != 1)
            self._monomials = {x: BASE**i for i, x in enumerate(unknowns)}
            self._sums = {x: self._expanded(x) for x in different}

    def whole(self, node: str) -> CommonDenominator:
        """A table, with exact coefficients as whole numbers over a common denominator."""
        coefficients, factors = zip(*self._split[node], strict=True)
        values, denominator = CommonDenominator.of(np.array(coefficients, object))
        entries = np.array(list(map(self._times, values, factors)), object)
        return CommonDenominator(entries.reshape(self._tables[node].shape), denominator)

    def _times(self, coefficient: Number, unknown: Expr) -> Any:
        return coefficient if unknown == 1 else Polynomial({self._monomials[unknown]: coefficient})

    def formula(self, value: Any, denominator: int) -> Expr:
        """A result over a `denominator`. It is multiplied out if that leaves fewer terms."""
        import sympy

        terms = _terms_of(value)
        products = (
            math.prod(map(self._sums.__getitem__, self._factors(m)), start=terms[m]) for m in terms
        )
        expanded = {m: c for m, c in _terms_of(sum(products)).items() if c}
        return sympy.Add(
            *(
                sympy.Mul(numbers.to_sympy(c) / denominator, *self._factors(monomial))
                for monomial, c in min(terms, expanded, key=len).items()
            )
        )

    def _factors(self, monomial: int) -> list[Expr]:
        return [x for x, unit in self._monomials.items() for _ in range(monomial // unit % BASE)]

    def _expanded(self, unknown: Expr) -> Any:
        return sum(self._times(_plain(c), x) for x, c in unknown.as_coefficients_dict().items())


def _split(entry: Expr) -> tuple[Number, Expr]:
    """A number and the rest, also where sympy has multiplied out (1 - p) / 2."""
    coefficient, rest = entry.primitive() if entry.is_Add else entry.as_coeff_Mul()
    return _plain(coefficient), rest


def _plain(number: Expr) -> Number:
    """A Python number, if it is exact. sympy's floats stay, since they cannot underflow."""
    if not number.is_Rational:
        return number
    return int(number) if number.is_Integer else Fraction(number.p, number.q)
