"""A claim about formulas: comparisons, joined by "and" and "or"."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy
from sympy.core.relational import Relational

from aimaq._support.numbers.fractions import as_fraction

Expr: TypeAlias = Any
Signs: TypeAlias = frozenset[int]
Values: TypeAlias = dict[Expr, Expr]
"""An exact number for each symbol."""

ANY_SIGN = frozenset({-1, 0, 1})
SIGNS = {
    "<": frozenset({-1}),
    "<=": frozenset({-1, 0}),
    "==": frozenset({0}),
    "!=": frozenset({-1, 1}),
    ">=": frozenset({0, 1}),
    ">": frozenset({1}),
}
TYPED_DIGITS = 12  # a float with more was computed, and so is rounded
TYPED_DENOMINATOR = 10**4  # 1/3 is typed too
ROUNDING = sympy.Rational(1, 10**9)  # of the largest rounded float: how far a formula may be off


@dataclass(frozen=True)
class Sign:
    """Says that `left` less `right` has one of some `signs`."""

    left: Expr
    right: Expr
    signs: Signs


@dataclass(frozen=True)
class Junction:
    """Says that `all` of some claims hold, or that `any` does."""

    combine: Callable[[Iterable[object]], bool]
    parts: tuple[Claim, ...]


Claim: TypeAlias = Sign | Junction
ALWAYS = Junction(all, ())


def compared(left: Expr, relation: str, right: Expr = 0) -> Sign:
    """The claim that is written as in `compared(x, ">=", 0)`."""
    left, right = (sympy.sympify(side, strict=True) for side in (left, right))
    return Sign(left, right, SIGNS[relation])


def every(*claims: Claim) -> Junction:
    return _joined(all, claims)


def some(*claims: Claim) -> Junction:
    return _joined(any, claims)


def implies(premise: Claim, conclusion: Claim) -> Junction:
    return some(negated(premise), conclusion)


def _joined(combine: Callable[[Iterable[object]], bool], claims: Iterable[Claim]) -> Junction:
    parts: list[Claim] = []
    for claim in claims:
        if isinstance(claim, Junction) and claim.combine is combine:
            parts += claim.parts
        else:
            parts.append(claim)
    return Junction(combine, tuple(dict.fromkeys(parts)))


def negated(claim: Claim) -> Claim:
    if isinstance(claim, Sign):
        return Sign(claim.left, claim.right, ANY_SIGN - claim.signs)
    return _joined(any if claim.combine is all else all, map(negated, claim.parts))


def rewritten(claim: Claim, rewrite: Callable[[Sign], Claim]) -> Claim:
    """The claim with something else in place of each comparison."""
    if isinstance(claim, Sign):
        return rewrite(claim)
    return _joined(claim.combine, (rewritten(part, rewrite) for part in claim.parts))


def with_sides(claim: Claim, change: Callable[[Expr], Expr]) -> Claim:
    """The claim with a `change` made to each of its formulas."""
    return rewritten(claim, lambda x: Sign(change(x.left), change(x.right), x.signs))


def substituted(claim: Claim, values: Mapping[Expr, Expr]) -> Claim:
    return with_sides(claim, lambda side: side.xreplace(values)) if values else claim


def comparisons(claim: Claim) -> Iterator[Sign]:
    if isinstance(claim, Sign):
        yield claim
    else:
        for part in claim.parts:
            yield from comparisons(part)


def formulas_in(claim: Claim) -> Expr:
    """Its sides, as a sympy Tuple."""
    sides = (side for x in comparisons(claim) for side in (x.left, x.right))
    return sympy.Tuple(*dict.fromkeys(sides))


def has_value(formula: Expr) -> Sign:
    """A claim that asks nothing of a formula. Like any other, it fails where that has no value."""
    return Sign(formula, sympy.S.Zero, ANY_SIGN)


def from_sympy(statement: Expr) -> Claim:
    """A relation, or And, Or, Not, Implies and their kin of relations."""
    if isinstance(statement, Relational):
        return compared(statement.lhs, statement.rel_op, statement.rhs)
    if statement is sympy.true or isinstance(statement, sympy.And):
        return every(*map(from_sympy, statement.args))
    if statement is sympy.false or isinstance(statement, sympy.Or):
        return some(*map(from_sympy, statement.args))
    if isinstance(statement, sympy.Not):
        return negated(from_sympy(statement.args[0]))
    if isinstance(statement, sympy.logic.boolalg.BooleanFunction):
        return from_sympy(statement.to_nnf(simplify=False))
    raise TypeError(f"Found {statement} in a claim, but expected a relation such as x > 0.")


def exact(formula: Expr) -> Expr:
    """The formula with fractions for its floats. A float means the decimal that was typed."""
    floats = formula.atoms(sympy.Float)
    return formula.xreplace({x: _typed(x) or sympy.Rational(str(x)) for x in floats})


def is_rounded(formula: Expr) -> bool:
    """Whether it holds a float that nobody typed, such as the root of 0.34."""
    return any(_typed(x) is None for x in formula.atoms(sympy.Float))


def _typed(number: Expr) -> Expr | None:
    decimal = sympy.Rational(str(sympy.Float(number, TYPED_DIGITS)))
    if decimal == sympy.Rational(str(number)):
        return decimal
    fraction = sympy.Rational(as_fraction(number))
    return fraction if fraction.q <= TYPED_DENOMINATOR else None


def _rounding(comparison: Sign) -> Expr:
    sizes = [abs(x) for x in formulas_in(comparison).atoms(sympy.Float) if _typed(x) is None]
    return ROUNDING * sympy.Rational(str(max(sizes).evalf(1))) if sizes else 0


def beyond_rounding(claim: Claim) -> Claim:
    """The claim in fractions. An inequality with rounded floats must hold with room to spare."""

    def with_room(x: Sign) -> Claim:
        if x.signs in (SIGNS["=="], ANY_SIGN) or not (room := _rounding(x)):
            return x
        return some(*(Sign(x.left, x.right + k * room, frozenset({k})) for k in x.signs - {0}))

    return with_sides(rewritten(claim, with_room), exact)


def within_rounding(claim: Claim) -> Claim:
    """The claim in fractions. A comparison with rounded floats may fail by a little."""

    def nearly(x: Sign) -> Claim:
        if not (room := _rounding(x)):
            return x
        excluded = ANY_SIGN - x.signs - {0}
        limits = (Sign(x.left, x.right + k * room, ANY_SIGN - {k}) for k in excluded)
        return every(has_value(x.left), has_value(x.right), *limits)

    return with_sides(rewritten(claim, nearly), exact)
