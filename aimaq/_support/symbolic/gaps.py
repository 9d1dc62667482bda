"""Points at which a model has a value, but its formula has none. A proof must not skip them."""

from collections.abc import Iterable

import sympy

from aimaq._support.errors import UndecidedError, listing
from aimaq._support.numbers import Array
from aimaq._support.symbolic.algebra import Expr
from aimaq._support.symbolic.claims import (
    ALWAYS,
    Claim,
    Sign,
    compared,
    every,
    formulas_in,
    rewritten,
    some,
)
from aimaq._support.symbolic.prover import solution
from aimaq._support.symbolic.scope import Scope


def with_zero_logs(formula: Expr) -> Expr:
    """With 0 for 0 log 0, as in an entropy."""
    logs = {x: sympy.Dummy() for x in formula.atoms(sympy.log) if x.free_symbols}
    if not logs or isinstance(formula, sympy.log | sympy.Piecewise):
        return formula
    plain = formula.xreplace(logs)
    weights = {log: plain.diff(name) for log, name in logs.items()}
    if any(weight.has(*logs.values()) for weight in weights.values()):
        return formula.func(*map(with_zero_logs, formula.args))
    cases = {
        log: sympy.Piecewise((0, sympy.Eq(weight, 0)), (log, True))
        for log, weight in weights.items()
        if weight.free_symbols
    }
    return formula.xreplace(cases)


def divisors_in(formulas: Iterable[Expr]) -> set[Expr]:
    powers = sympy.Tuple(*formulas).atoms(sympy.Pow)
    return {power.base for power in powers if power.exp.is_negative and power.base.free_symbols}


def new_divisors(results: Iterable[Array], written: Iterable[Array]) -> set[Expr]:
    """What some `results` divide by, although nothing that the user has `written` does."""
    found, own = (
        divisors_in(x for array in arrays if array.dtype == object for x in array.flat)
        for arrays in (results, written)
    )
    return found - own


def check_gaps(claim: Claim, gaps: set[Expr], scope: Scope, effort: float) -> None:
    """Refuse to call a claim impossible if it may hold where one of the `gaps` is 0."""

    if not gaps:
        return

    def if_known(comparison: Sign) -> Claim:
        return ALWAYS if divisors_in(formulas_in(comparison)) else comparison

    symbols = sympy.Tuple(*divisors_in(formulas_in(claim))).free_symbols
    own = sorted((gap for gap in gaps if gap.free_symbols & symbols), key=str)
    in_gap = every(rewritten(claim, if_known), some(*(compared(gap, "==") for gap in own)))
    if own and solution(in_gap, scope, effort) is not None:
        raise UndecidedError(
            f"The claim is settled except where {listing(own, 4)} is 0. The model has a value "
            "there, but its formula is 0 / 0. Assume that this is not 0, with sympy.Ne, and ask "
            "the model's subs about the rest."
        )
