"""Vectors and matrices, of complex floats or of sympy expressions whose symbols are real."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError, UndecidedError
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.dual import Operand, squared_size
from aimaq._support.tolerances import ROUNDING_THRESHOLD


def as_operator(values: Any, what: str) -> Array:
    """A new array of complex floats or, if it is exact or has symbols, of sympy expressions."""
    (array,) = of_one_kind([numbers.as_array(values, what, real=False)])
    fixed = array
    if array.dtype == object:
        from aimaq._support.symbolic.complexes import with_plain_i

        _check_real(numbers.free_symbols(array), what)
        array = numbers.each(with_plain_i, array)
        fixed = np.array([x for x in set(array.flat) if not x.free_symbols], complex)
    if not np.isfinite(fixed).all():
        raise AimaqError(f"{what} holds NaN or infinity, but expected finite numbers.")
    return array


def _check_real(symbols: set[Expr], what: str) -> None:
    for symbol in sorted(symbols, key=str):
        if symbol.is_real is False or (symbol.is_complex and not symbol.is_real):
            raise AimaqError(
                f"{what} holds the complex symbol {symbol}, but symbols stand for real numbers. "
                "Write it as x + I*y, or as r*exp(I*phi)."
            )


def of_one_kind(arrays: Sequence[Array]) -> list[Array]:
    """Roots take Fractions into sympy. Rounded numbers without symbols are quicker as floats."""
    arrays = numbers.unify(arrays)
    rounded = (numbers.is_rounded(entry) for array in arrays for entry in array.flat)
    if arrays[0].dtype == object and (numbers.free_symbols(*arrays) or not any(rounded)):
        return [numbers.each(numbers.to_sympy, array) for array in arrays]
    return [array.astype(complex, copy=False) for array in arrays]


def has_symbols(array: Array) -> bool:
    return array.dtype == object and bool(numbers.free_symbols(array))


def in_floats_if_possible(array: Array) -> Array:
    """For a check, which is then far quicker."""
    return array if has_symbols(array) else array.astype(complex, copy=False)


def conjugate(array: Operand) -> Any:
    if array.dtype != object:
        return np.conj(array)
    i = numbers.to_sympy(1j)
    return numbers.each(lambda x: numbers.to_sympy(x).xreplace({i: -i}), array)


def adjoint(matrices: Operand) -> Any:
    """The conjugate transpose."""
    return np.matrix_transpose(conjugate(matrices))


def squared_norms(vectors: Operand) -> Any:
    """The squared length of each vector along the last axis."""
    if vectors.dtype != object:
        return squared_size(vectors).sum(-1)
    return real_parts(numbers.summed(vectors * conjugate(vectors), -1))


def real_parts(values: Operand) -> Any:
    """Of numbers that are real but for rounding, or but for how they are written."""
    if values.dtype != object:
        return np.real(values)
    from aimaq._support.symbolic.complexes import as_real

    return numbers.each(as_real, values)


def without_noise(formulas: Array, noise: float, conditions: Sequence[Expr]) -> Array:
    """Without what rounding has left. A tiny factor is not enough: the rest may be huge."""
    from aimaq._support.symbolic.complexes import stays_below

    is_small = partial(stays_below, noise, conditions)
    return numbers.each(lambda x: numbers.chopped(x, noise, is_small), formulas)


def defect(difference: Array, conditions: Sequence[Expr] = ()) -> float | Expr:
    """How far from 0 it is: the largest entry, or a formula that is not always 0.

    Only those values of the symbols count at which none of the `conditions` is negative.
    """
    if not has_symbols(difference):
        return float(abs(difference.astype(complex, copy=False)).max(initial=0))
    from aimaq._support.symbolic.complexes import vanishes

    worst = 0.0
    for entry in dict.fromkeys(map(numbers.to_sympy, difference.flat)):
        if entry.is_number:
            worst = max(worst, abs(complex(entry)))
        elif not vanishes(entry, conditions):
            return numbers.tidy(entry)
    return worst


def check_zero(difference: Array, complaint: str, advice: str, *sources: Array) -> float:
    """Refuse what is not 0, for all values at which the `sources` exist. Gives its rounding."""
    if has_symbols(difference):  # their ranges are not known yet, and `subs` checks again
        difference = numbers.each(partial(numbers.chopped, noise=ROUNDING_THRESHOLD), difference)
    try:
        off = defect(difference, radicands(*sources))
    except UndecidedError:
        raise UndecidedError(
            f"Cannot rule this out: {complaint}. Write the formulas more plainly, or give their "
            "symbols values."
        ) from None
    if isinstance(off, float) and off <= ROUNDING_THRESHOLD:
        return off
    size = f"{off:.3g}" if isinstance(off, float) else f"{off!s:.80}"
    raise AimaqError(f"{complaint}: it is off by {size}. {advice}")


def check_positive(matrix: Array, what: str, advice: str) -> list[Expr]:
    """Refuse a matrix that is not Hermitian, or always has a negative eigenvalue.

    It gives the formulas that must not be negative for it to have none.
    """
    matrix = in_floats_if_possible(matrix)
    check_zero(matrix - adjoint(matrix), f"{what} is not Hermitian", advice, matrix)
    if matrix.dtype != object:
        if (lowest := np.linalg.eigvalsh(matrix)[0]) < -ROUNDING_THRESHOLD:
            raise AimaqError(f"{what} has the eigenvalue {lowest:.3g}, below 0. {advice}")
        return []
    from aimaq._support.symbolic.spectra import positivity

    if (conditions := positivity(matrix, radicands(matrix))) is None:
        raise AimaqError(f"{what} has an eigenvalue below 0, whatever its symbols are. {advice}")
    return conditions


def radicands(*arrays: Array) -> list[Expr]:
    """The formulas whose roots the entries hold. They are taken not to be negative."""
    entries = {x for array in arrays if has_symbols(array) for x in array.flat}
    if not entries:
        return []
    import sympy

    powers = sympy.Tuple(*entries).atoms(sympy.Pow)
    bases = {x.base for x in powers if x.base.free_symbols and not x.exp.is_integer}
    return sorted((base for base in bases if not base.has(sympy.I)), key=str)


def as_key(array: Array) -> tuple[Any, ...]:
    """Equal for equal arrays, and hashable."""
    return array.shape, *array.ravel().tolist()
