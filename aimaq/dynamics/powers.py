"""Distributions times a power of a transition matrix."""

import math
from functools import partial
from itertools import combinations

from aimaq._support import numbers
from aimaq._support.errors import AimaqError, check_count, check_size
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.denominator import CommonDenominator
from aimaq._support.numbers.fractions import with_fractions
from aimaq.dynamics.polynomials import FEW_STEPS, POLYNOMIALS, as_polynomials

MAX_DIGITS = 2**20  # binary ones, of an exact answer
MAX_SYMBOLIC_STEPS = 2**10
MAX_SYMBOLIC_STATES = 16  # for a formula in the number of steps
SMALL_TERM = 100
CLOSE = 0.01  # eigenvalues
ROOT_DIGITS = 300  # enough for 16 eigenvalues that agree in all their floats' digits


def times_power(start: Array, matrix: Array, power: int | Expr) -> Array:
    """`start` @ `matrix`^`power`, in their kind of number. Each row of `start` is a start."""
    if numbers.is_symbolic(power):
        return _closed_form(start, matrix, power)
    check_count(power, "steps", least=0)
    power = int(power)
    if numbers.free_symbols(start, matrix):
        advice = "Give a symbol for the steps, and then its value with subs."
        check_size(power, "This formula", advice, MAX_SYMBOLIC_STEPS, "steps")
        (start, matrix), restored = as_polynomials([start, matrix])
        for _ in range(power):
            start = POLYNOMIALS.product("ki,ij->kj", start, matrix)
        return numbers.tidied(restored(start)) if power <= FEW_STEPS else restored(start)

    (start, first), (matrix, each) = CommonDenominator.of(start), CommonDenominator.of(matrix)
    digits = math.ceil(power * math.log2(each))
    check_size(digits, "An exact answer", "Use floats, or stationary().", MAX_DIGITS, "bits")
    denominator = first * each**power
    while power:
        if power % 2 or power * len(start) <= len(matrix):  # which costs less than a squaring
            start, power = start @ matrix, power - 1
        else:
            matrix, power = matrix @ matrix, power // 2
            if matrix.dtype != object:
                matrix = numbers.shares(matrix)  # lest errors grow
    return CommonDenominator(start, denominator).divided()


def _closed_form(start: Array, matrix: Array, n: Expr) -> Array:
    """By the z-transform."""
    from aimaq.dynamics.residues import by_residues, of_power

    advice = "Give the number of steps."
    check_size(len(matrix), "A formula in the steps", advice, MAX_SYMBOLIC_STATES, "states")
    is_rounded = any(map(numbers.is_rounded, [*start.flat, *matrix.flat]))
    start, matrix = (
        numbers.each(lambda x: with_fractions(numbers.to_sympy(x)), array)
        for array in (start, matrix)
    )
    if numbers.free_symbols(matrix):  # its eigenvalues may come as close as they like
        is_rounded = False
    elif is_rounded:
        start, matrix = numbers.shares(start), numbers.shares(matrix)

    def residue(series: list[Expr], root: Expr) -> Expr:
        return of_power(n, [x.evalf(ROOT_DIGITS) for x in series] if is_rounded else series, root)

    formulas = by_residues(start, matrix, partial(_roots, is_rounded=is_rounded), residue)
    return numbers.each(_in_floats, formulas) if is_rounded else formulas


def _in_floats(formula: Expr) -> Expr:
    """Close eigenvalues give large terms that cancel, so those get digits to spare."""
    import sympy

    precise = formula.evalf(ROOT_DIGITS)  # with fewer, two such terms could merge
    largest = max(map(abs, precise.atoms(sympy.Float)), default=1)
    return formula.evalf(15 if largest < SMALL_TERM else 20 + int(sympy.log(largest, 10)))


def _roots(factor: Expr, is_rounded: bool) -> list[Expr]:
    """Those of a polynomial that has no factors: eigenvalues of the chain."""
    import sympy

    roots = sympy.roots(factor, cubics=False, quartics=False, multiple=True)
    if len(roots) == factor.degree():
        return list(map(numbers.tidy, roots))
    if factor.as_expr().free_symbols != {factor.gen}:
        raise AimaqError(
            "This chain has no short formula in the number of steps, since its eigenvalues have "
            "none. Give that number, or give the other symbols values."
        )
    if not is_rounded:
        return list(factor.retract().all_roots())
    roots = factor.nroots(30, maxsteps=500)
    is_close = any(abs(complex(a) - complex(b)) < CLOSE for a, b in combinations(roots, 2))
    return list(factor.nroots(ROOT_DIGITS, maxsteps=2000) if is_close else roots)
