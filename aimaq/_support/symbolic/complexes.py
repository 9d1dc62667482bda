"""Complex formulas whose symbols are real."""

from collections.abc import Sequence
from functools import partial

import sympy

from aimaq._support.errors import TooLargeError, UndecidedError
from aimaq._support.numbers import chopped, tidy
from aimaq._support.symbolic.algebra import Expr
from aimaq._support.symbolic.claims import compared, is_rounded, some
from aimaq._support.symbolic.identity import identical, real_and_imaginary
from aimaq._support.symbolic.prover import CHECK_EFFORT, solution
from aimaq._support.symbolic.scope import Scope
from aimaq._support.symbolic.trigonometry import factored_waves
from aimaq._support.tolerances import ROUNDING_THRESHOLD

MAX_NODES = 50_000  # of a formula, written out
MAX_TRIGSIMP = 120  # nodes


@sympy.cacheit  # type: ignore[untyped-decorator]  # the entries of a matrix are often alike
def with_plain_i(formula: Expr) -> Expr:
    """With all that is imaginary written by I, so that -I in its place gives the conjugate."""
    if formula.has(sympy.re, sympy.im, sympy.arg, sympy.conjugate):
        real = {s: sympy.Dummy(**s.assumptions0 | {"real": True}) for s in formula.free_symbols}
        formula = formula.xreplace(real).xreplace({x: s for s, x in real.items()})
    return formula.replace(_hides_i, _with_i)


def _hides_i(part: Expr) -> bool:
    if part.is_Pow and not part.exp.is_integer and part.base.is_negative:
        return True
    is_constant = part.is_number and (part.is_Pow or part.is_Function) and part.func != sympy.exp
    return bool(is_constant and not part.is_real and complex(part).imag)


def _with_i(part: Expr) -> Expr:
    if part.is_Pow and part.base.is_negative:
        return (-part.base) ** part.exp * sympy.exp(sympy.I * sympy.pi * part.exp)
    real, imaginary = part.as_real_imag()
    return real + sympy.I * imaginary


def as_real(value: Expr) -> Expr:
    """A short form, without I, of a formula whose value is real."""
    size = _nodes(value, {})
    if size > MAX_NODES:
        raise TooLargeError(
            f"This formula has {size:,} parts, but the limit is {MAX_NODES:,}. Give the symbols "
            "values with subs first."
        )
    has_waves = value.has(sympy.sin, sympy.cos, sympy.exp)
    if has_waves and not is_rounded(value):
        value = factored_waves(value)
    if value.has(sympy.I):
        value = _parts(value, {})[0]
    if has_waves and is_rounded(value) and size <= MAX_TRIGSIMP:
        return sympy.trigsimp(value)
    return tidy(value)


def _nodes(formula: Expr, known: dict[Expr, int]) -> int:
    if formula not in known:
        known[formula] = 1 + sum(_nodes(part, known) for part in formula.args)
    return known[formula]


def _parts(formula: Expr, known: dict[Expr, tuple[Expr, Expr]]) -> tuple[Expr, Expr]:
    """The real and the imaginary part. Unlike sympy's, it multiplies nothing out."""
    if formula not in known:
        known[formula] = _new_parts(formula, known)
    return known[formula]


def _new_parts(formula: Expr, known: dict[Expr, tuple[Expr, Expr]]) -> tuple[Expr, Expr]:
    if not formula.has(sympy.I):
        return formula, sympy.S.Zero
    if formula.is_Add:
        real, imaginary = zip(*(_parts(term, known) for term in formula.args), strict=True)
        return sympy.Add(*real), sympy.Add(*imaginary)
    if formula.is_Mul or (formula.is_Pow and formula.exp.is_Integer and formula.exp > 0):
        x, y = sympy.S.One, sympy.S.Zero
        for factor in formula.args if formula.is_Mul else [formula.base] * formula.exp:
            u, v = _parts(factor, known)
            x, y = x * u - y * v, x * v + y * u
        return x, y
    if isinstance(formula, sympy.exp):
        x, y = _parts(formula.args[0], known)
        return sympy.exp(x) * sympy.cos(y), sympy.exp(x) * sympy.sin(y)
    return real_and_imaginary(formula)


def vanishes(formula: Expr, conditions: Sequence[Expr] = ()) -> bool:
    """Whether it is 0, but for rounding, wherever none of the `conditions` is negative."""
    if formula.has(sympy.sin, sympy.cos, sympy.exp):
        formula = factored_waves(formula)
    is_small = partial(stays_below, ROUNDING_THRESHOLD, conditions)
    formula = chopped(formula, ROUNDING_THRESHOLD, is_small)
    scope = Scope(nonnegative=conditions)
    # Beside 1, the rounding of floats is told from a true difference.
    return all(identical(1 + part, sympy.S.One, scope) for part in _parts(formula, {}))


def stays_below(limit: float, conditions: Sequence[Expr], term: Expr) -> bool:
    """Whether its size is proved to, wherever none of the `conditions` is negative."""
    number, rest = term.as_coeff_Mul()
    others = sympy.Mul(*(x for x in sympy.Mul.make_args(rest) if not _is_within_one(x)))
    if others == 1:
        return bool(abs(number) <= limit)
    room = sympy.Integer(10) ** int(sympy.floor(sympy.log(limit / abs(number), 10)))
    return not others.has(sympy.I) and _is_within(room, others, tuple(conditions))


def _is_within_one(factor: Expr) -> bool:
    """Whether it is i, a phase factor, or a power of a wave."""
    base, power = factor.as_base_exp()
    if base is sympy.E:
        return not sympy.expand_mul(power / sympy.I).has(sympy.I)
    is_wave = base.func in (sympy.cos, sympy.sin) and not base.has(sympy.I)
    return bool(factor is sympy.I or (is_wave and power.is_positive))


@sympy.cacheit  # type: ignore[untyped-decorator]  # many terms differ only in their waves
def _is_within(limit: Expr, formula: Expr, conditions: tuple[Expr, ...]) -> bool:
    beyond = some(compared(formula, ">", limit), compared(formula, "<", -limit))
    try:
        return solution(beyond, Scope(nonnegative=conditions), CHECK_EFFORT) is None
    except UndecidedError:
        return False
