"""What every `subs` method shares."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from aimaq._support.errors import AimaqError, listing
from aimaq._support.numbers import Array, Expr, each, is_real, is_sympy, to_sympy

HIGH_DEGREE, MAX_DEGREE = 8, 1000


def pairs_of(arguments: Sequence[Any], named: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """What `subs` was given, in any of sympy's spellings or as keywords, as pairs."""
    if len(arguments) == 2:
        return [(arguments[0], arguments[1]), *named.items()]
    given = arguments[0] if arguments else {}
    if len(arguments) > 2 or isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError("Write subs({symbol: value}), subs(symbol, value) or subs(name=value).")
    return [*(given.items() if isinstance(given, Mapping) else given), *named.items()]


def resolve(
    arguments: Sequence[Any], named: Mapping[str, Any], symbols: Set[Expr]
) -> dict[Expr, Expr]:
    """Each of the `symbols` that `subs` was given, with its value. An unknown key is an error."""
    resolved = {}
    for key, value in pairs_of(arguments, named):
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
    result = each(lambda entry: _replaced(entry, values) if is_sympy(entry) else entry, array)
    numeric = all(not is_sympy(entry) or is_real(entry) for entry in result.flat)
    if numeric and any(getattr(entry, "is_Float", False) for entry in result.flat):
        return result.astype(float)
    return result


def _replaced(formula: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """The terms of a long polynomial cancel, so floats go into one with digits to spare."""
    import sympy

    if formula.is_Atom or not any(isinstance(value, sympy.Float) for value in values.values()):
        return formula.xreplace(values)
    degree = max((abs(x.exp.p) for x in formula.atoms(sympy.Pow) if x.exp.is_Integer), default=0)
    if degree < HIGH_DEGREE:
        return formula.xreplace(values)
    digits = 15 + 2 * min(degree, MAX_DEGREE)
    result = formula.xreplace({s: x.evalf(digits) if x.is_Float else x for s, x in values.items()})
    return result.xreplace({x: sympy.Float(x, 15) for x in result.atoms(sympy.Float)})
