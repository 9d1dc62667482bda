"""Keeps the phases of different paths apart, although each query calls its first theta_1."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from aimaq._support.display import shorten
from aimaq._support.errors import AimaqError, listing
from aimaq._support.numbers import Expr, is_symbolic
from aimaq._support.numbers.substitution import pairs_of
from aimaq.quantum.quantities.paths import Paths, size_of
from aimaq.quantum.quantities.quantity import Quantity
from aimaq.quantum.quantities.results import Solution, Substitutions

MAX_STAMPS = 2**12

# To sympy every theta_1 is one symbol. But sympy.log(p) still holds the normaliser of p, so the
# latest normalisers are kept here, by their hash, with their paths.
_stamps: dict[int, Paths] = {}


def stamped(formula: Expr, paths: Paths) -> Expr:
    """A query's formula, whose `paths` will be known when it comes back inside another."""
    for factor in formula.args if formula.is_Mul else [formula]:
        if factor.is_Pow and factor.exp == -1:
            _stamps.pop(key := hash(factor.base), None)
            _stamps[key] = paths
    if len(_stamps) > MAX_STAMPS:
        del _stamps[next(iter(_stamps))]
    return formula


def joined(operands: Sequence[Any]) -> Paths:
    """The phases of quantities and plain formulas, if each name stands for one path in all."""
    paths, *more = (own for x in operands for own in _paths_in(x))
    for other in more:
        if clash := paths.clash(other):
            mine, theirs = map(Paths, clash)
            raise _error(operands, f"{clash[0].name} belong both to {mine} and to {theirs}")
        paths = paths.union(other)
    if names := sorted(name for x in operands if is_symbolic(x) for name in _strangers(x, paths)):
        raise _error(operands, f"{listing(names)} belong to other paths than {paths}")
    return paths


def _paths_in(x: Any) -> list[Paths]:
    if isinstance(x, Quantity):
        return [x.paths]
    keys = map(hash, x.atoms(sys.modules["sympy"].Add)) if is_symbolic(x) else []
    return sorted((_stamps[key] for key in keys if key in _stamps), key=lambda p: next(p.names()))


def _strangers(formula: Expr, paths: Paths) -> list[str]:
    """The symbols that are named like these phases, but numbered past all that there can be."""
    sizes = {block.name: size_of(block.tables) for block in paths.blocks}
    names = (symbol.name.rpartition("_") for symbol in formula.free_symbols)
    return [f"{a}_{k}" for a, _, k in names if k.isdecimal() and int(k) > sizes.get(a, math.inf)]


def _error(operands: Sequence[Any], fault: str) -> AimaqError:
    labels = (shorten(x.label) if isinstance(x, Quantity) else "a formula" for x in operands)
    return AimaqError(
        f"In {' and '.join(labels)}, the phases called {fault}. Keep them apart with "
        '.rename("phi") on one, or use phases="world", which all the queries of a model share.'
    )


def own_pairs(
    owner: Any, arguments: Sequence[Any], named: Mapping[str, Any], lenient: bool = False
) -> list[tuple[Any, Any]]:
    """What `subs` was given, without the symbols of other quantities: a solution serves them all.

    Names stay, for `resolve` to refuse a misspelt one. So do phases that can only be of other
    paths, and unless it is `lenient` as sympy is, symbols of which none is the `owner`'s.
    """
    if len(arguments) == 1 and isinstance(arguments[0], Solution):
        arguments = [arguments[0].substitutions]
    for given in arguments:
        if isinstance(given, Substitutions) and (clash := given.paths.clash(owner.paths)):
            raise AimaqError(
                f"The solution has angles for {Paths(clash[0])}, but these phases belong to "
                f"{Paths(clash[1])}. To use its numbers anyway, pass dict(solution.substitutions)."
            )
    pairs, names = pairs_of(arguments, named), {s.name for s in (*owner.parameters, *owner.phases)}
    own = [
        (key, value)
        for key, value in pairs
        if not getattr(key, "is_Symbol", False) or key.name in names or _strangers(key, owner.paths)
    ]
    return own if own or lenient or not names else pairs
