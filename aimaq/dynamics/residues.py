"""A function of a small matrix as a formula: f(M) is the sum of the residues of f(z) / (z - M)."""

import math
import operator
from collections.abc import Callable

import numpy as np
import sympy

from aimaq._support import numbers
from aimaq._support.numbers import Array, Expr
from aimaq._support.symbolic import spectra


def by_residues(
    starts: Array,
    matrix: Array,
    roots_of: Callable[[Expr], list[Expr]],
    residue: Callable[[list[Expr], Expr], Expr],
) -> Array:
    """`starts` @ f(`matrix`), for exact entries.

    Args:
        roots_of: gives the roots of a factor of the characteristic polynomial, or refuses it.
        residue: gives that of f(z) g(z) / (z - root)^m, from the first m terms of the Taylor
            series of g, and the root.
    """
    z = sympy.Dummy("z")
    characteristic = sympy.Poly(spectra.characteristic(matrix), z)
    factors = [
        (factor, times, roots_of(factor))
        for part, times in characteristic.sqf_list()[1]  # factoring misses a repeated sqrt(2)
        for factor in spectra.factors_of(part)
    ]

    # starts (z - matrix)^-1 is `tops` over the characteristic polynomial, by Horner's rule.
    terms = [starts]
    for coefficient in characteristic.all_coeffs()[1:-1]:
        terms.append(numbers.each(sympy.expand, terms[-1] @ matrix + coefficient * starts))
    tops = {cell: sympy.Poly([x[cell] for x in terms], z) for cell in np.ndindex(starts.shape)}

    formulas = np.full(starts.shape, sympy.S.Zero)
    for factor, times, roots in factors:
        # The residues at all the roots of one factor are one formula in the root.
        bottom = _taylor(characteristic, factor, range(times, 2 * times))
        inverse = bottom[0].invert(factor)
        for cell, top in tops.items():
            series = _divided(_taylor(top, factor, range(times)), bottom, inverse, factor)
            for root in roots:
                formulas[cell] += residue([x.xreplace({z: root}) for x in series], root)
    return formulas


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


def of_power(n: Expr, series: list[Expr], root: Expr) -> Expr:
    """The residue for f(z) = z^n."""
    if root == 0:  # such a part dies out within a few steps
        return sympy.Add(*(sympy.KroneckerDelta(n, k) * x for k, x in enumerate(reversed(series))))
    binomials = [sympy.expand_func(sympy.binomial(n, k)) for k in range(len(series))]
    terms = list(enumerate(map(operator.mul, binomials, reversed(series))))
    if not root.has(sympy.I):
        total = sympy.Add(*(term / root**k for k, term in terms))
        return (numbers.tidy(total) if len(series) > 1 else total) * root**n
    x, y = _parts(root)
    size, angle = numbers.tidy(sympy.sqrt(x**2 + y**2)), sympy.atan2(y, x)
    inverse = (x - sympy.I * y) / size**2
    return size**n * _turned(sympy.Add(*(term * inverse**k for k, term in terms)), angle * n)


def of_exponential(t: Expr, series: list[Expr], root: Expr) -> Expr:
    """The residue for f(z) = exp(t z)."""
    terms = (x * t**k / math.factorial(k) for k, x in enumerate(reversed(series)))
    total = sympy.Add(*terms)
    if not root.has(sympy.I):
        return numbers.tidy(total) * sympy.exp(sympy.factor_terms(root * t))
    x, y = _parts(root)
    return sympy.exp(x * t) * _turned(total, y * t)


def _turned(value: Expr, angle: Expr) -> Expr:
    """The real part of `value` exp(i `angle`). The conjugate root's term takes the other away."""
    real, imaginary = _parts(value)
    return real * sympy.cos(angle) - imaginary * sympy.sin(angle)


def _parts(formula: Expr) -> tuple[Expr, Expr]:
    """The real and the imaginary part of a polynomial in i."""
    expanded = sympy.expand_mul(sympy.expand_multinomial(formula))
    real, imaginary = expanded.coeff(sympy.I, 0), expanded.coeff(sympy.I)
    return (
        (real, imaginary)
        if formula.has(sympy.Float)
        else (numbers.tidy(real), numbers.tidy(imaginary))
    )
