"""Numbers keep their kind: an array holds floats, or Fractions, or sympy expressions."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from aimaq.core.errors import AimaqError, listing

Number: TypeAlias = Any
"""A float, a Fraction or a sympy expression."""
Expr: TypeAlias = Any
"""A sympy expression."""
Array: TypeAlias = NDArray[Any]

ROUNDING_THRESHOLD = 1e-8
PRINTED_ROUNDING = 0.01 + 1e-12  # files and papers print few digits, so their rows are this near 1


def is_sympy(value: object) -> bool:
    """Whether `value` is a sympy expression. Asking does not import sympy."""
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(value, sympy.Expr)


def is_symbolic(value: Number) -> bool:
    """Whether `value` has free symbols."""
    return is_sympy(value) and bool(value.free_symbols)


def is_rounded(value: Number) -> bool:
    """Whether `value` is a float, or a formula that holds one."""
    return isinstance(value, float) or (is_sympy(value) and value.has(sys.modules["sympy"].Float))


def is_real(value: object) -> bool:
    """Whether `value` is a real number of any kind. Booleans are not."""
    if is_sympy(value):
        return bool(getattr(value, "is_comparable", False))
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def to_sympy(value: Number) -> Expr:
    """A number as a sympy expression. Text is refused, since sympy would run it as code."""
    import sympy

    if isinstance(value, np.generic):
        value = value.item()
    if not (is_real(value) or is_sympy(value) or hasattr(value, "_sympy_")):
        raise TypeError(f"Expected a real number or a sympy expression, but found {value!r}.")
    return sympy.sympify(value, strict=True)


def each(function: Callable[[Any], Any], array: Array) -> Array:
    """The object array of `function` of each entry."""
    return np.fromiter(map(function, array.flat), object, array.size).reshape(array.shape)


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def as_array(values: Any, what: str) -> Array:
    """A new array of `values`, all of one kind. `what` names them in errors."""
    if isinstance(values, Mapping | Set):
        raise TypeError(f"{what} must be numbers in a list, but found a {type(values).__name__}.")
    try:
        array = np.array(list(values) if isinstance(values, Iterator) else values, order="C")
    except ValueError:
        raise AimaqError(f"{what} has rows of different lengths. Give full rows.") from None
    if array.dtype.kind in "fiub":
        return array.astype(float, copy=False)
    entries = np.array(values, object).ravel() if array.dtype != object else array.ravel()
    for entry in entries:
        if not (isinstance(entry, Real | Decimal | np.bool_) or is_sympy(entry)):
            raise AimaqError(
                f"{what} holds {entry!r}, but expected a real number, a Fraction or a sympy "
                "expression. Write 0.5 or Fraction(1, 2), without quotes."
            )
    return _of_one_kind(array)


def _of_one_kind(array: Array) -> Array:
    """Symbols win over floats, and floats over Fractions. Whole numbers fit any kind."""
    entries = [_whole(entry) for entry in array.flat]
    if any(map(is_sympy, entries)):
        entries = [to_sympy(entry) for entry in entries]
    elif all(isinstance(entry, int) for entry in entries) and not _has_fraction(array):
        return array.astype(float)
    elif all(isinstance(entry, int | Fraction) for entry in entries):
        entries = [Fraction(entry) for entry in entries]
    else:
        return array.astype(float)
    return np.array(entries, object).reshape(array.shape)


def _has_fraction(array: Array) -> bool:
    return any(isinstance(entry, Fraction | Decimal) for entry in array.flat)


def _whole(value: Number) -> Number:
    if isinstance(value, Decimal):
        return Fraction(value) if value.is_finite() else float(value)
    if is_sympy(value):
        return value
    whole = isinstance(value, Integral | np.bool_) or (isinstance(value, float) and value % 1 == 0)
    return int(value) if whole else value


def unify(arrays: Sequence[Array]) -> list[Array]:
    """The arrays, converted to one kind of number."""
    if not any(array.dtype.hasobject for array in arrays):
        return list(arrays)
    flat = _of_one_kind(np.concatenate([array.astype(object).ravel() for array in arrays]))
    pieces = np.split(flat, np.cumsum([array.size for array in arrays])[:-1])
    return [piece.reshape(array.shape) for piece, array in zip(pieces, arrays, strict=True)]


def zeros(shape: int | Sequence[int], like: Array) -> Array:
    """Zeros of the kind of number that `like` holds."""
    if like.dtype != object:
        return np.zeros(shape, like.dtype)
    return np.full(shape, to_sympy(0) if is_sympy(like.flat[0]) else Fraction(0), object)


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


def scalar(value: Number) -> Number:
    """A plain Python number or a sympy expression, out of its numpy wrapping."""
    return value.item() if isinstance(value, np.generic | np.ndarray) else value


def tidy(value: Number) -> Number:
    """The shortest of a few forms of a formula. Long formulas are left as they are."""
    if not is_sympy(value) or value.is_Atom:
        return scalar(value)
    import sympy

    if len(value.free_symbols) > 16 or sympy.count_ops(value) > 200:  # factoring could take hours
        return value
    forms = [value, sympy.expand(value, power_exp=False)]
    if value.has(sympy.sin, sympy.cos):
        forms.append(sympy.trigsimp(value))
    elif value.has(sympy.Float):  # factoring floats only adds noise
        top, bottom = value.as_numer_denom()
        forms.append(sympy.expand(top) / sympy.expand(bottom))
        if bottom.free_symbols:  # but a common factor shows in the decimals that they print as
            forms.append(sympy.nfloat(sympy.cancel(sympy.nsimplify(value, rational=True))))
    else:
        forms.append(sympy.factor(value))
    return min(forms, key=sympy.count_ops)


def chopped(value: Number, noise: float) -> Number:
    """A formula without the terms that only rounding has left in it."""
    if not (is_symbolic(value) and is_rounded(value)):
        return value
    import sympy

    value = sympy.expand(value, power_exp=False)
    return (
        value.xreplace({x: 0 for x in value.atoms(sympy.Float) if abs(x) <= noise}) + sympy.S.Zero
    )


def tidied(values: Array) -> Array:
    return each(tidy, values) if values.dtype.hasobject else values


def is_zero(value: Number) -> bool:
    """Whether `value` is 0, whatever its symbols stand for."""
    return bool((tidy(value) if is_sympy(value) else value) == 0)


def divide(top: Array, bottom: Array) -> Array:
    """The quotient, entry by entry, with NaN where `bottom` is 0."""
    if top.dtype != object and bottom.dtype != object:
        return np.asarray(top / np.where(bottom == 0, np.nan, bottom))
    quotient = np.frompyfunc(lambda a, b: math.nan if is_zero(b) else tidy(a / b), 2, 1)
    return np.asarray(quotient(top, bottom), object)


def close(a: Array, b: Array) -> Array:
    """Where entries are equal. Floats get a relative tolerance, so that rare events count."""
    if a.dtype != object and b.dtype != object:
        return np.asarray(np.isclose(a, b, rtol=1e-9, atol=0))
    return np.asarray(np.frompyfunc(_same, 2, 1)(a, b), bool)


def _same(a: Number, b: Number) -> bool:
    if not is_sympy(a - b):
        return bool(a == b)
    # Two formulas that agree at a generic point are the same. That needs no simplifying.
    a, b = to_sympy(a), to_sympy(b)
    symbols = sorted(a.free_symbols | b.free_symbols, key=str)
    draws = np.random.default_rng(0).integers(1, 2**30, len(symbols))
    point = {s: to_sympy(Fraction(int(x), 2**30)) for s, x in zip(symbols, draws, strict=True)}
    x, y = (side.xreplace(point).evalf(50) for side in (a, b))
    return bool(abs(x - y) <= (1e-9 if is_rounded(a) or is_rounded(b) else 1e-40) * abs(y))


def _cannot_be_probability(value: Number) -> bool:
    if not is_sympy(value):
        return not 0 <= value < math.inf
    return bool(
        value.is_negative or value.is_real is False or (value.is_number and not value.is_real)
    )


def _cannot_be_one(total: Number) -> bool:
    excess = chopped(tidy(total - 1), ROUNDING_THRESHOLD)
    return excess.is_zero is False if is_symbolic(excess) else abs(excess) > ROUNDING_THRESHOLD


def improbable(values: Array) -> Array:
    """Where entries are provably negative, infinite or not real."""
    if values.dtype == object:
        return each(_cannot_be_probability, values).astype(bool)
    return np.asarray(~((values >= 0) & (values < np.inf)))


def flaw(rows: Array) -> tuple[int, str] | None:
    """The first row that is provably no distribution, and why. None if there is none."""
    bad = improbable(rows)
    if rows.dtype == object and not bad.any() and free_symbols(rows):  # the total may not tell
        bad = improbable(1 + ROUNDING_THRESHOLD - rows)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        return int(row), f"holds {rows[row, column]}, but a probability lies between 0 and 1"
    totals = rows.sum(axis=1)
    if rows.dtype == object:
        off = each(_cannot_be_one, totals).astype(bool)
    else:
        off = abs(totals - 1) > ROUNDING_THRESHOLD
    if off.any():
        row = off.argmax()
        return int(row), (
            f"adds up to {tidy(totals[row])}, but expected 1 (within {ROUNDING_THRESHOLD}). "
            "Correct it, or divide it by its total"
        )
    return None


def check_distribution(values: Array, what: str) -> None:
    """Refuse values that are provably no distribution."""
    if found := flaw(values.reshape(1, -1)):
        raise AimaqError(f"{what} {found[1]}.")


def substitution_pairs(arguments: Sequence[Any], named: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """What `subs` was given, in any of sympy's spellings or as keywords, as pairs."""
    if len(arguments) == 2:
        return [(arguments[0], arguments[1]), *named.items()]
    given = arguments[0] if arguments else {}
    if len(arguments) > 2 or isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError("Write subs({symbol: value}), subs(symbol, value) or subs(name=value).")
    return [*(given.items() if isinstance(given, Mapping) else given), *named.items()]


def resolve(pairs: Iterable[tuple[Any, Any]], symbols: Set[Expr]) -> dict[Expr, Expr]:
    """Each of the `symbols` that a key names, with its value. An unknown key is an error."""
    resolved = {}
    for key, value in pairs:
        matches = [key] if key in symbols else [s for s in symbols if s.name == str(key)]
        if not matches:
            raise AimaqError(
                f"There is no symbol {key} here. "
                f"The symbols are: {listing(sorted(map(str, symbols)))}."
            )
        resolved.update(dict.fromkeys(matches, to_sympy(value)))
    return resolved


def substitute(array: Array, values: Mapping[Expr, Expr]) -> Array:
    """The array with `values` for its symbols. It holds floats if only floats are left."""
    if array.dtype != object:
        return array
    result = each(lambda entry: entry.xreplace(values) if is_sympy(entry) else entry, array)
    numeric = all(not is_sympy(entry) or is_real(entry) for entry in result.flat)
    if numeric and any(getattr(entry, "is_Float", False) for entry in result.flat):
        return result.astype(float)
    return result
