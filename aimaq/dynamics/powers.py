"""Distributions times a power of a transition matrix."""

import math
import operator
from itertools import combinations

import numpy as np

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
        return np.array([_closed_form(row, matrix, power) for row in start])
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
    """By the z-transform: the sum of the residues of z^n start (z - matrix)^-1."""
    import sympy

    from aimaq._support.symbolic import spectra

    advice = "Give the number of steps."
    check_size(len(start), "A formula in the steps", advice, MAX_SYMBOLIC_STATES, "states")
    is_rounded = any(map(numbers.is_rounded, [*start.flat, *matrix.flat]))
    start, matrix = (
        numbers.each(lambda x: with_fractions(numbers.to_sympy(x)), array)
        for array in (start, matrix)
    )
    if numbers.free_symbols(matrix):  # its eigenvalues may come as close as they like
        is_rounded = False
    elif is_rounded:
        start, matrix = numbers.shares(start), numbers.shares(matrix)

    z = sympy.Dummy("z")
    characteristic = sympy.Poly(spectra.characteristic(matrix), z)
    factors = [
        (factor, times, _roots(factor, is_rounded))
        for part, times in characteristic.sqf_list()[1]  # factoring misses a repeated sqrt(2)
        for factor in spectra.factors_of(part)
    ]

    # start (z - matrix)^-1 is `tops` over the characteristic polynomial, by Horner's rule.
    terms = [start]
    for coefficient in characteristic.all_coeffs()[1:-1]:
        terms.append(numbers.each(sympy.expand, terms[-1] @ matrix + coefficient * start))
    tops = [sympy.Poly(list(coefficients), z) for coefficients in np.transpose(terms)]

    formulas = numbers.zeros(len(start), start)
    for factor, times, roots in factors:
        # The residues at all the roots of one factor are one formula in the root.
        bottom = _taylor(characteristic, factor, range(times, 2 * times))
        inverse = bottom[0].invert(factor)
        for state, top in enumerate(tops):
            series = _divided(_taylor(top, factor, range(times)), bottom, inverse, factor)
            for root in roots:
                values = [x.xreplace({z: root}) for x in series]
                values = [x.evalf(ROOT_DIGITS) for x in values] if is_rounded else values
                formulas[state] += _residue(values, root, n)
    return numbers.each(_in_floats, formulas) if is_rounded else formulas


def _in_floats(formula: Expr) -> Expr:
    """Close eigenvalues give large terms that cancel, so those get digits to spare."""
    import sympy

    largest = max(map(abs, formula.evalf().atoms(sympy.Float)), default=1)
    return formula.evalf(15 if largest < SMALL_TERM else 20 + int(sympy.log(largest, 10)))


def _taylor(polynomial: Expr, factor: Expr, orders: range) -> list[Expr]:
    """Some coefficients of its Taylor series at a root of `factor`, as polynomials in that root."""
    derivatives = ((k, polynomial.diff((0, k)).to_field()) for k in orders)
    return [x.rem(factor).quo_ground(math.factorial(k)) for k, x in derivatives]


def _divided(top: list[Expr], bottom: list[Expr], inverse: Expr, factor: Expr) -> list[Expr]:
    """Long division of two such series. `inverse` is 1 over the first term of the `bottom`."""
    quotient: list[Expr] = []
    for term in top:
        known = sum(map(operator.mul, reversed(quotient), bottom[1:]))
        quotient.append(((term - known) * inverse).rem(factor))
    return [x.as_expr().factor() if x.degree() < 2 else x.as_expr() for x in quotient]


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


def _residue(series: list[Expr], root: Expr, n: Expr) -> Expr:
    """That of z^n f(z) / (z - root)^m, from the first m terms of the Taylor `series` of f."""
    import sympy

    if root == 0:  # such a part dies out within a few steps
        return sympy.Add(*(sympy.KroneckerDelta(n, k) * x for k, x in enumerate(reversed(series))))
    binomials = [sympy.expand_func(sympy.binomial(n, k)) for k in range(len(series))]
    terms = list(enumerate(map(operator.mul, binomials, reversed(series))))
    if not root.has(sympy.I):
        total = sympy.Add(*(term / root**k for k, term in terms))
        return (numbers.tidy(total) if len(series) > 1 else total) * root**n
    # Only the real part counts, since its conjugate's term takes the other away.
    x, y = _parts(root)
    size, angle = numbers.tidy(sympy.sqrt(x**2 + y**2)), sympy.atan2(y, x)
    inverse = (x - sympy.I * y) / size**2
    a, b = _parts(sympy.Add(*(term * inverse**k for k, term in terms)))
    return size**n * (a * sympy.cos(angle * n) - b * sympy.sin(angle * n))


def _parts(formula: Expr) -> tuple[Expr, Expr]:
    """The real and the imaginary part of a polynomial in i."""
    import sympy

    expanded = sympy.expand_mul(sympy.expand_multinomial(formula))
    real, imaginary = expanded.coeff(sympy.I, 0), expanded.coeff(sympy.I)
    return (
        (real, imaginary)
        if formula.has(sympy.Float)
        else (numbers.tidy(real), numbers.tidy(imaginary))
    )
