"""Claims about a model's symbols. This reads what a user wrote, and hands it to the prover."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, Protocol

import numpy as np
import sympy

from aimaq._support import numbers
from aimaq._support.display import Sheet, shorten
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Expr, Number
from aimaq._support.symbolic import claims
from aimaq._support.symbolic.checking import holds, value_at
from aimaq._support.symbolic.claims import Claim, Values, every, formulas_in, has_value, negated
from aimaq._support.symbolic.extremes import CLOSE, supremum
from aimaq._support.symbolic.gaps import check_gaps, with_zero_logs
from aimaq._support.symbolic.identity import identical
from aimaq._support.symbolic.prover import solution
from aimaq._support.symbolic.scope import Scope, in_order
from aimaq.core.bounds import Bounds
from aimaq.core.proposition import Term
from aimaq.core.table import ProbabilityTable
from aimaq.core.verdicts import Example, Verdict, in_digits_too

MAX_REMARKS = 8


class Symbolic(Protocol):
    """What a proof needs of a model."""

    @property
    def free_symbols(self) -> set[Expr]: ...

    @property
    def symbol_scope(self) -> Scope: ...

    def gaps(self) -> set[Expr]: ...

    def at(self, values: Values) -> Any: ...

    def to_sheet(self) -> Sheet: ...


def prove(model: Symbolic, statement: object, assuming: object, effort: float) -> Verdict[Any]:
    claim, assumption = _read(model, effort, statement, assuming)
    point = _simple_point(model, every(assumption, negated(claim)), effort)
    if point is not None:
        return Verdict(_example(model, point, claim, "The claim"))
    _some_point(model, assumption, formulas_in(claim), effort)
    return Verdict(None)


def example(model: Symbolic, conditions: object, effort: float) -> Example[Any] | None:
    (claim,) = _read(model, effort, conditions)
    point = _simple_point(model, claim, effort)
    return None if point is None else _example(model, point, claim, "A condition")


def bounds(model: Symbolic, formula: Number, assuming: object, effort: float) -> Bounds:
    if isinstance(formula, Term | ProbabilityTable) or hasattr(formula, "rel_op"):
        raise TypeError(
            f"bounds takes one formula, such as model.prior(a), but found {shorten(str(formula))}."
        )
    own, assumption = _read(model, effort, has_value(numbers.to_sympy(formula)), assuming)
    has_floats = formulas_in(every(own, assumption)).has(sympy.Float)
    (formula,) = {x.left for x in claims.comparisons(claims.with_sides(own, claims.exact))}
    start = _some_point(model, assumption, [formula], effort)
    assumption = claims.with_sides(assumption, claims.exact)
    _check_gaps_within(model, assumption, [formula], effort)
    low, high = (
        supremum(k * formula, assumption, model.symbol_scope, start, effort) for k in (-1, 1)
    )
    certified = all(
        end.reached == end.outer or end.outer - end.reached <= CLOSE for end in (low, high)
    )

    def number(x: Expr, is_exact: bool) -> Number:
        return Fraction(x.p, x.q) if is_exact and x.is_Rational and not has_floats else float(x)

    ends = [
        [number(k * x, end.reached == end.outer) for x in end] for k, end in [(-1, low), (1, high)]
    ]
    return Bounds(ends[0][0], ends[1][0], certified, (ends[0][1], ends[1][1]))


def equal(
    model: Symbolic, pairs: Iterable[tuple[Number, Number]], assuming: object, effort: float
) -> bool:
    (assumption,) = _read(model, effort, assuming)
    for left, right in pairs:
        pair = claims.compared(numbers.to_sympy(left), "==", numbers.to_sympy(right))
        same, own = _with_one_symbol_a_name(model, [pair, assumption])
        ((a, b),) = ((x.left, x.right) for x in claims.comparisons(same))
        if not identical(a, b, model.symbol_scope, own, effort):
            return False
        if own != claims.ALWAYS:
            _some_point(model, own, [a, b], effort)
            _check_gaps_within(model, own, [a, b], effort)
    return True


def _simple_point(model: Symbolic, claim: Claim, effort: float) -> Values | None:
    point = solution(claim, model.symbol_scope, effort, simple=True)
    if point is None:
        check_gaps(claim, model.gaps(), model.symbol_scope, effort)
    return point


def _check_gaps_within(
    model: Symbolic, assumption: Claim, formulas: Iterable[Expr], effort: float
) -> None:
    """A model is continuous across a gap, so that matters only if an assumption may isolate it."""
    if assumption != claims.ALWAYS:
        claim = every(assumption, *map(has_value, formulas))
        check_gaps(claim, model.gaps(), model.symbol_scope, effort)


def _some_point(
    model: Symbolic, assumption: Claim, formulas: Iterable[Expr], effort: float
) -> Values:
    """Anything follows from assumptions that nothing meets, so those are an error."""
    claim = every(assumption, *map(has_value, formulas))
    if (point := solution(claim, model.symbol_scope, effort)) is not None:
        return point
    if solution(assumption, model.symbol_scope, effort) is None:
        raise AimaqError(
            "No values of the model's symbols meet the assumptions, so nothing can be learnt "
            "from them. Look for two that contradict each other, or the laws of probability."
        )
    raise AimaqError(
        "Wherever the assumptions hold, a formula has no value: it divides by 0, as a "
        "probability does whose condition cannot occur. Change the formula, or assume less."
    )


def _read(model: Symbolic, effort: float, *statements: object) -> list[Claim]:
    if not (numbers.is_real(effort) and 0 < effort < math.inf):
        raise AimaqError(f"Found effort={effort!r}, but expected a number above 0, such as 10.")
    read = (every(*_claims_in(statement)) for statement in statements)
    return _with_one_symbol_a_name(model, [claims.with_sides(x, with_zero_logs) for x in read])


def _claims_in(statement: object) -> Iterator[Claim]:
    if isinstance(statement, claims.Sign):
        yield statement
    elif isinstance(statement, bool | np.bool_):
        raise TypeError(
            f"Found {statement}, but expected a claim about formulas. Python's == and != only "
            "compare how two formulas are written: write sympy.Eq(x, y) or sympy.Ne(x, y). "
            "Between plain numbers there is nothing to prove."
        )
    elif isinstance(statement, sympy.logic.boolalg.Boolean) and not numbers.is_sympy(statement):
        yield claims.from_sympy(statement)
    elif isinstance(statement, list | tuple | set | frozenset | Iterator):
        parts = sorted(statement, key=str) if isinstance(statement, set | frozenset) else statement
        for part in parts:
            yield from _claims_in(part)
    else:
        hint = " For a proposition a, write sympy.Eq(model.prior(a), 1)."
        raise TypeError(
            f"Found {shorten(str(statement))}, but expected a claim such as model.prior(a) > 0.5, "
            f"or a list of them.{hint * isinstance(statement, Term)}"
        )


def _with_one_symbol_a_name(model: Symbolic, parts: list[Claim]) -> list[Claim]:
    """To sympy, p and a positive p are two symbols. The model's own, or a real phase, counts."""
    symbols = formulas_in(every(*parts)).free_symbols
    plainest_first = sorted(symbols, key=lambda s: sorted(s.assumptions0.items()))
    plainest_first.sort(key=lambda s: len(s.assumptions0))
    named = {str(s): s for s in [*plainest_first, *model.symbol_scope.symbols, *model.free_symbols]}
    namesakes = {s: named[str(s)] for s in symbols if named[str(s)] != s}
    return [claims.substituted(part, namesakes) for part in parts]


def _example(model: Symbolic, point: Values, claim: Claim, subject: str) -> Example[Any]:
    """The other symbols of the model get simple values too."""
    values = dict(point)
    for symbol in in_order(model.free_symbols | model.symbol_scope.symbols):
        if symbol not in values:
            values |= _some_point(model, every(), [symbol], 1)
    values = {symbol: values[symbol] for symbol in in_order(values)}
    in_sheet = {x for row in model.to_sheet().rows for x in row if numbers.is_symbol(x)}
    shown = [symbol for symbol in values if symbol not in in_sheet]
    exact = claims.with_sides(claim, claims.exact)
    remarks = [_remark(x, values, subject) for x in list(claims.comparisons(exact))[:MAX_REMARKS]]
    return Example(model.at(values), values, shown, remarks)


def _remark(comparison: claims.Sign, values: Values, subject: str) -> str:
    relation = next(name for name, signs in claims.SIGNS.items() if signs == comparison.signs)
    left, right = (in_digits_too(value_at(x, values)) for x in (comparison.left, comparison.right))
    truth = "true" if holds(comparison, values) else "false"
    return f"{subject} says {left} {relation.replace('==', '=')} {right}, which is {truth}"
