"""Whether two formulas are equal, judged at random points and so with no simplifying.

Different ratios of polynomials almost never agree at a random point (Schwartz and Zippel). Other
formulas can agree in one region and differ in the next, so they are tried at many.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeAlias

import sympy

from aimaq._support.numbers.fractions import with_fractions
from aimaq._support.symbolic.algebra import Expr
from aimaq._support.tolerances import ROUNDING_THRESHOLD, SAME_EXACT, SAME_FLOAT

Point: TypeAlias = dict[Expr, Expr]

SMOOTH = (sympy.exp, sympy.log, sympy.sin, sympy.cos)
UNDONE = (sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative)
SMOOTH_POINTS, ROUGH_POINTS = 8, 64
ATTEMPTS = 16  # for each point, since many lie where a probability would be negative
DIGITS = 120


def identical(a: Expr, b: Expr, rows: Sequence[Sequence[Expr]] | None = None) -> bool:
    """Whether two formulas are equal wherever they are real and the `rows` are distributions.

    If nothing is known of the symbols, each is taken for a probability.
    """
    rows = [[s, 1 - s] for s in a.free_symbols | b.free_symbols] if rows is None else rows
    verdicts = agreements(a, b, rows)
    return next(verdicts, False) and all(verdicts)


def agreements(a: Expr, b: Expr, rows: Sequence[Sequence[Expr]] = ()) -> Iterator[bool]:
    """Whether the formulas agree, at each of enough such points to tell."""
    if a == b:
        yield True
        return
    a, b = (x.doit() if x.has(*UNDONE) else x for x in (a, b))
    for solved in solutions([sympy.Add(*row) for row in rows]):
        pair = sympy.Tuple(a, b).xreplace(solved)
        symbols, rng = sorted(pair.free_symbols, key=str), random.Random(0)
        if not (curves := _curves(pair)) and not pair.has(sympy.Float):
            x, y = pair.xreplace({s: sympy.Integer(rng.getrandbits(64)) for s in symbols})
            yield bool(x.is_finite and x == y)
            continue
        # A ratio of polynomials is the same everywhere, so only the others need a valid point.
        entries = [
            x for row in rows for x in row if curves and x.has(*a.free_symbols, *b.free_symbols)
        ]
        signs = [x.xreplace(solved) for x in entries]
        signs += [x.args[0] for x in curves if x.is_Pow or x.func == sympy.log]
        signs += [value for s, value in solved.items() if curves and s.is_nonnegative]
        wanted = SMOOTH_POINTS if all(x.func in SMOOTH for x in curves) else ROUGH_POINTS
        points = _points(pair, signs, bool(curves), rng, wanted * ATTEMPTS)
        verdicts = (_agree(pair, point, rng) for point in points)
        yield from islice((v for v in verdicts if v is not None), wanted if symbols else 1)


def solutions(totals: Sequence[Expr], solved: Point | None = None) -> Iterator[Point]:
    """The ways to make each of the `totals` 1, by giving some symbols in terms of the others."""
    solved = solved or {}
    for place, total in enumerate(totals):
        excess = (total - 1).xreplace(solved)
        if _is_noise(excess):  # solving it would pin a symbol that is free
            continue
        excess = sympy.expand(with_fractions(excess))
        if excess.is_number:
            return
        ways = [{s: x.xreplace(root) for s, x in solved.items()} | root for root in _roots(excess)]
        if len(ways) > 1:
            for way in ways:
                yield from solutions(totals[place + 1 :], way)
            return
        solved = ways[0] if ways else solved
    yield solved


def _is_noise(excess: Expr) -> bool:
    """Whether it is 0 but for rounding, or for want of simplifying."""
    rng, symbols = random.Random(0), sorted(excess.free_symbols, key=str)
    value = abs(excess.xreplace({s: sympy.Float(rng.uniform(0.5, 1)) for s in symbols}))
    return (value.evalf() - ROUNDING_THRESHOLD * (len(symbols) + 1)).is_negative is True


def _roots(excess: Expr) -> list[Point]:
    """Where a formula is 0, if it is linear in one of its symbols, or else quadratic."""
    symbols = sorted(excess.free_symbols, key=str, reverse=True)
    for symbol in symbols:
        if (slope := excess.diff(symbol)) != 0 and not slope.has(symbol):
            return [{symbol: -excess.xreplace({symbol: sympy.S.Zero}) / slope}]
    for symbol in symbols:
        if excess.is_polynomial(symbol) and sympy.degree(excess, symbol) == 2:
            return [{symbol: root} for root in sympy.roots(excess, symbol)]
    return []


def _curves(formula: Expr) -> set[Expr]:
    """The parts that keep it from being a ratio of polynomials."""
    parts = formula.atoms(
        sympy.Pow, sympy.Function, sympy.Min, sympy.Max, *UNDONE, sympy.NumberSymbol
    )
    return {part for part in parts if not (part.is_Pow and part.exp.is_Integer)}


def _points(
    pair: Expr, signs: Sequence[Expr], far: bool, rng: random.Random, attempts: int
) -> Iterator[Point]:
    """Points that suit the symbols' assumptions, at which none of the `signs` is negative."""
    symbols = sorted(pair.free_symbols.union(*(x.free_symbols for x in signs)), key=str)
    for attempt in range(attempts):
        sizes = [rng.random() ** rng.choice([1, 1, 4]) for _ in symbols]
        if attempt % 2:  # shares of 1, as in a generic table
            total = sum(sizes) + rng.random()
            sizes = [size / total for size in sizes]
        if attempt % 4 > 1:  # not every symbol is a probability
            reach = 10 ** rng.uniform(0, 4) if far else 4
            sizes = [
                x * rng.choice([-reach, reach]) if rng.random() < 2 / (len(sizes) + 1) else x
                for x in sizes
            ]
        point = {s: _suited(s, size) for s, size in zip(symbols, sizes, strict=True)}
        if all(x.xreplace(point).is_nonnegative for x in signs):
            yield point


def _suited(symbol: Expr, size: float) -> Expr:
    """A number near `size` of the sign, and the kind, that `symbol` is assumed to have."""
    sign = 1 if symbol.is_nonnegative else -1 if symbol.is_nonpositive else 1 - 2 * (size < 0)
    if not symbol.is_integer:
        return sympy.Float(sign * abs(size), DIGITS)
    whole = int(abs(size) * 8) % 1000 + bool(symbol.is_nonzero)
    return sympy.Integer(
        sign * (2 * whole + bool(symbol.is_odd) if symbol.is_even is not None else whole)
    )


def _agree(pair: Expr, point: Point, rng: random.Random) -> bool | None:
    """Whether two formulas differ there by no more than rounding. None if one has no value."""
    floats = sorted(pair.atoms(sympy.Float))

    def values(digits: int, blur: float) -> list[Expr]:
        numbers = {x: sympy.Float(x, digits) * (1 + rng.uniform(-blur, blur)) for x in floats}
        numbers |= {s: x if x.is_Integer else sympy.Float(x, digits) for s, x in point.items()}
        return [side.xreplace(numbers).evalf(digits) for side in pair]

    x, y = values(DIGITS, 0)
    if not all(value.is_number and value.is_finite for value in (x, y)):
        return None
    if abs(x - y) <= (SAME_FLOAT if floats else SAME_EXACT) * max(abs(x), abs(y)):
        return True
    # Where terms cancel, a coarser evaluation shows how much of the difference is rounding.
    near_x, near_y = values(DIGITS // 2, SAME_FLOAT)
    return (abs(x - y) - abs(near_x - x) - abs(near_y - y)).is_nonpositive is True
