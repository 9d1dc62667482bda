"""Whether two formulas are equal wherever both have a value. True means that it was shown."""

import sympy

from aimaq._support.symbolic.algebra import Expr
from aimaq._support.symbolic.claims import ALWAYS, Claim, beyond_rounding, compared, every, some
from aimaq._support.symbolic.prover import solution
from aimaq._support.symbolic.same_form import same_form
from aimaq._support.symbolic.scope import Scope


def identical(
    a: Expr, b: Expr, scope: Scope | None = None, assuming: Claim = ALWAYS, effort: float = 1
) -> bool:
    """Whether no point of the scope meets the assumption and makes them differ.

    Floats need agree only to nine digits. It raises `UndecidedError` if it cannot tell.
    """
    scope = scope or Scope()
    if a == b or same_form(a, b, scope.solved):
        return True
    pairs = zip(real_and_imaginary(a), real_and_imaginary(b), strict=True)
    difference = every(assuming, some(*(compared(x, "!=", y) for x, y in pairs)))
    return solution(beyond_rounding(difference), scope, effort) is None


def real_and_imaginary(formula: Expr) -> tuple[Expr, Expr]:
    """Its two parts, multiplied out. All symbols stand for real numbers."""
    if not formula.has(sympy.I):
        return formula, sympy.S.Zero
    real = {s: sympy.Dummy(**s.assumptions0 | {"real": True}) for s in formula.free_symbols}
    parts = sympy.Tuple(*formula.xreplace(real).as_real_imag())
    return tuple(parts.xreplace({dummy: symbol for symbol, dummy in real.items()}))
