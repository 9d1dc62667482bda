"""Numbers keep their kind: an array holds floats, or Fractions, or sympy expressions."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from numbers import Complex, Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from aimaq._support.errors import AimaqError, check_count, listing

Number: TypeAlias = Any
"""A float, a Fraction or a sympy expression."""
Expr: TypeAlias = Any
"""A sympy expression."""
Seed: TypeAlias = "int | np.random.Generator | None"
Array: TypeAlias = NDArray[Any]

WHOLE_FLOATS = 2**53  # past this, floats skip whole numbers


def is_sympy(value: object) -> bool:
    """Whether `value` is a sympy expression. Asking does not import sympy."""
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(value, sympy.Expr)


def is_symbol(value: object) -> bool:
    """Whether `value` is a single sympy symbol."""
    return bool(getattr(value, "is_Symbol", False))


def is_symbolic(value: Number) -> bool:
    """Whether `value` has free symbols."""
    return is_sympy(value) and bool(value.free_symbols)


def is_rounded(value: Number) -> bool:
    """Whether `value` is a float, or a formula that holds one."""
    return isinstance(value, float) or (is_sympy(value) and value.has(sys.modules["sympy"].Float))


def is_real(value: object) -> bool:
    """Whether `value` is a real number of any kind. Booleans are not."""
    if type(value) in (int, float, Fraction):  # asking an abstract class is slow
        return True
    if is_sympy(value):
        return bool(getattr(value, "is_number", False) and getattr(value, "is_comparable", False))
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def to_sympy(value: Number) -> Expr:
    """A number as a sympy expression. Text is refused, since sympy would run it as code."""
    import sympy

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, complex):
        return to_sympy(_whole(value.real)) + sympy.I * to_sympy(_whole(value.imag))
    if not (is_real(value) or is_sympy(value) or hasattr(value, "_sympy_")):
        raise TypeError(f"Expected a real number or a sympy expression, but found {value!r}.")
    return sympy.sympify(value, strict=True)


def each(function: Callable[[Any], Any], array: Array) -> Array:
    """The object array of `function` of each entry."""
    return np.fromiter(map(function, array.flat), object, array.size).reshape(array.shape)


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def as_array(values: Any, what: str, real: bool = True) -> Array:
    """A new array of `values`, all of one kind. `what` names them in errors."""
    if isinstance(values, Mapping | Set):
        raise TypeError(f"{what} must be numbers in a list, but found a {type(values).__name__}.")
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and values.mask.any():
        raise AimaqError(f"{what} has masked entries, but expected a number in each. Use .filled.")
    values = list(values) if isinstance(values, Iterator | ValuesView) else values
    try:
        array = np.array(values, order="C")
    except ValueError:
        raise AimaqError(f"{what} has rows of different lengths. Give full rows.") from None
    if array.dtype.kind == "c" and not real:
        return array.astype(complex, copy=False)
    if array.dtype.kind in "fiub":
        floats = array.astype(float, copy=False)
        already = array.dtype.kind == "f" and hasattr(values, "dtype")
        if already or not (abs(floats) >= WHOLE_FLOATS).any():
            return floats
    if _holds_fractions(array):
        return array
    if array.dtype == object and set(map(type, array.flat)) == {int, Fraction}:
        whole = cache(Fraction)  # mostly the same 0
        return each(lambda x: whole(x) if type(x) is int else x, array)
    entries = each(_plain_number, np.array(values, object))
    for entry in entries.flat:
        kind = Real if real else Complex
        if not (isinstance(entry, kind | Decimal | np.bool_) or is_sympy(entry)):
            raise AimaqError(
                f"{what} holds {entry!r}, but expected a {'real ' * real}number, a Fraction or a "
                "sympy expression. Write 0.5 or Fraction(1, 2), without quotes."
            )
    return _of_one_kind(entries)


def _plain_number(entry: Any) -> Any:
    """A quantum quantity that no phase can change is a number like any other."""
    return entry.classical if getattr(entry, "is_constant", None) is True else entry


def _of_one_kind(array: Array) -> Array:
    """Symbols win over floats, and floats over Fractions. Whole numbers and NaN fit any kind."""
    entries = [_whole(entry) for entry in array.flat]
    exact, kinds = any(map(_needs_fraction, array.flat)), {type(x) for x in entries if x == x}
    convert: Callable[[Number], Number]
    if any(map(is_sympy, entries)) or (exact and complex in kinds):
        convert = to_sympy
    elif exact and kinds <= {int, Fraction}:
        convert = Fraction
    else:
        return np.array(entries, complex if complex in kinds else float).reshape(array.shape)
    entries = [convert(entry) if entry == entry else math.nan for entry in entries]
    return np.array(entries, object).reshape(array.shape)


def _needs_fraction(value: Number) -> bool:
    return isinstance(value, Fraction | Decimal) or (
        isinstance(value, Integral) and abs(int(value)) > WHOLE_FLOATS
    )


def _whole(value: Number) -> Number:
    if isinstance(value, Decimal):
        return Fraction(value) if value.is_finite() else float(value)
    if is_sympy(value):
        return value
    if isinstance(value, complex):
        return complex(value) if value.imag else _whole(value.real)
    whole = isinstance(value, Integral | np.bool_) or (isinstance(value, float) and value % 1 == 0)
    return int(value) if whole else value


def unify(arrays: Sequence[Array]) -> list[Array]:
    """The arrays, converted to one kind of number."""
    if not any(array.dtype.hasobject for array in arrays) or all(map(_holds_fractions, arrays)):
        return list(arrays)
    if all(array.dtype == float or _holds_fractions(array) for array in arrays) and any(
        array.dtype == float and (array != array.round())[array == array].any() for array in arrays
    ):
        return [array.astype(float, copy=False) for array in arrays]  # the same, without a loop
    flat = _of_one_kind(np.concatenate([array.astype(object).ravel() for array in arrays]))
    pieces = np.split(flat, np.cumsum([array.size for array in arrays])[:-1])
    return [piece.reshape(array.shape) for piece, array in zip(pieces, arrays, strict=True)]


def _holds_fractions(array: Array) -> bool:
    return array.dtype.hasobject and set(map(type, array.ravel().tolist())) == {Fraction}


def zeros(shape: int | Sequence[int], like: Array) -> Array:
    """Zeros of the kind of number that `like` holds."""
    if like.dtype != object:
        return np.zeros(shape, like.dtype)
    return np.full(
        shape,
        to_sympy(0) if is_sympy(next((x for x in like.flat if x == x), 0)) else Fraction(0),
        object,
    )


def as_floats(array: Array, what: str) -> Array:
    """The entries as floats, which `what` needs."""
    if array.dtype == object and (symbols := free_symbols(array)):
        raise AimaqError(
            f"{what} needs numbers, but found the symbols {listing(sorted(map(str, symbols)))}. "
            "Give them values with subs first."
        )
    return array.astype(float, copy=False)


def free_symbols(*arrays: Array) -> set[Expr]:
    entries = (entry for array in arrays if array.dtype == object for entry in array.flat)
    return {symbol for entry in entries if is_sympy(entry) for symbol in entry.free_symbols}


def summed(values: Array, axis: int) -> Array:
    """The sums along an axis. Adding formulas two at a time would take quadratic time."""
    if not (values.dtype.hasobject and values.size and is_sympy(values.flat[0])):
        return np.asarray(np.add.reduce(values, axis), values.dtype)
    import sympy

    runs = np.moveaxis(values, axis, -1)
    sums = (sympy.Add(*run) for run in runs.reshape(-1, runs.shape[-1]))
    return np.fromiter(sums, object).reshape(runs.shape[:-1])


def scalar(value: Number) -> Number:
    """A plain Python number or a sympy expression, out of its numpy wrapping."""
    return value.item() if isinstance(value, np.generic | np.ndarray) else value


def tidy(value: Number) -> Number:
    """The shortest of a few forms of a formula. Long formulas are left as they are."""
    if not is_sympy(value) or value.is_Atom:
        return scalar(value)
    from aimaq._support.symbolic.algebra import shortest

    return shortest(value)


def merged(value: Number) -> Number:
    """A sum with its like terms merged, if that makes it shorter. Else as it was written."""
    if not (is_sympy(value) and value.is_Add):
        return value
    from aimaq._support.symbolic.algebra import gathered

    return gathered(value)


def chopped(
    value: Number, noise: float, is_small: Callable[[Expr], bool] = lambda term: True
) -> Number:
    """A formula with floats, multiplied out and without the terms that only rounding has left.

    Those have a float factor below the `noise`, and pass the test `is_small`.
    """
    if not (is_sympy(value) and is_rounded(value)):
        return value
    import sympy

    def is_noise(term: Expr) -> bool:
        factor = term.as_coeff_Mul()[0]
        return bool(factor.is_Float and abs(factor) <= noise and is_small(term))

    terms = sympy.Add.make_args(sympy.expand(value, power_exp=False))
    return sympy.Add(*(term for term in terms if not is_noise(term)))


def tidied(values: Array) -> Array:
    return each(tidy, values) if values.dtype.hasobject else values


def is_zero(value: Number) -> bool:
    """Whether `value` is 0, whatever its symbols stand for."""
    return bool((tidy(value) if is_sympy(value) else value) == 0)


def is_undefined(values: Array) -> bool:
    """Whether any of them is NaN, or holds sympy's NaN or 1 / 0."""
    if values.dtype != object:
        return bool(np.isnan(values).any())
    sympy = sys.modules.get("sympy")
    return any(
        x != x or (sympy and is_sympy(x) and x.has(sympy.nan, sympy.zoo)) for x in values.flat
    )


def divide(top: Array, bottom: Array | float) -> Array:
    """The quotient, entry by entry, with NaN where `bottom` is 0."""
    if isinstance(bottom, float):
        return top / (bottom or np.nan)
    if _holds_fractions(bottom) and bottom.all() and _holds_fractions(top):
        return top if bottom.size == 1 == bottom.item() else np.asarray(top / bottom, object)
    if top.dtype != object and bottom.dtype != object:
        return np.asarray(top / np.where(bottom == 0, np.nan, bottom))
    vanishes = cache(is_zero)  # many cells share a denominator
    quotient = np.frompyfunc(
        lambda a, b: math.nan if a != a or b != b or vanishes(b) else tidy(a / b), 2, 1
    )
    with np.errstate(invalid="ignore"):  # comparing a NaN may raise the processor's flag
        return np.asarray(quotient(top, bottom), object)


def shares(weights: Array) -> Array:
    """The weights over their total along the last axis, unless that is 0."""
    totals = weights.sum(axis=-1, keepdims=True)
    return np.asarray(weights / np.where(totals == 0, 1, totals))


def generator(seed: Seed) -> np.random.Generator:
    """The source of chance for a user's `seed`. None gives a new one each time."""
    if not (seed is None or isinstance(seed, np.random.Generator | np.random.SeedSequence)):
        check_count(seed, "seed", least=0)
    return np.random.default_rng(seed)


def elementary(name: str, x: Any) -> Any:
    """A function such as "exp": numpy's, or sympy's for a formula or an array of them."""
    if is_sympy(x):
        sympy = sys.modules["sympy"]
        return sympy.exp(x) - 1 if name == "expm1" else getattr(sympy, name)(x)
    if isinstance(x, np.ndarray) and x.dtype == object:
        return each(partial(elementary, name), x)
    return getattr(np, name)(float(x) if is_real(x) else x)


def logarithm_of(chance: Number) -> Number:
    """The natural logarithm: a formula of a formula, and else a float, even of a tiny Fraction."""
    if is_sympy(chance):
        sympy = sys.modules["sympy"]
        return -sympy.oo if chance == 0 else sympy.log(chance)
    if 1 / 2 < chance < 2:
        return math.log1p(chance - 1)
    if isinstance(chance, Fraction) and chance:
        return math.log(chance.numerator) - math.log(chance.denominator)
    return math.log(chance) if chance else -math.inf
