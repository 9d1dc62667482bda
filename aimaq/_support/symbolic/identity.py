"""Whether two formulas are equal, judged at random points and so with no simplifying.

Different ratios of polynomials almost never agree at a random point (Schwartz and Zippel). Other
formulas can agree in one region and differ in the next, so they are tried at many. Those with Min,
Max, Abs or Piecewise can differ in a region too small for any, so they are decided case by case.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeAlias

import sympy

from aimaq._support.errors import AimaqError
from aimaq._support.numbers.fractions import with_fractions
from aimaq._support.symbolic.algebra import Expr
from aimaq._support.symbolic.cases import JUMPS, KINKS, cases_of
from aimaq._support.tolerances import ROUNDING_THRESHOLD, SAME_EXACT, SAME_FLOAT

Point: TypeAlias = dict[Expr, Expr]

SMOOTH = (sympy.exp, sympy.log, sympy.sin, sympy.cos)
UNDONE = (sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative)
SMOOTH_POINTS, ROUGH_POINTS = 8, 64
ATTEMPTS = 16  # for each point, since many lie where a probability would be negative
DIGITS = 120
STAIRS = (sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod, sympy.KroneckerDelta)
MAX_CASES = 256
FARTHEST = 9  # a symbol is tried up to this power of 10


def identical(a: Expr, b: Expr, rows: Sequence[Sequence[Expr]] | None = None) -> bool:
    """Whether two formulas are equal wherever they are real and the `rows` are distributions.

    If nothing is known of the symbols, each is taken for a probability. It raises if it can
    neither find a point at which they differ nor show that there is none.
    """
    rows = [[s, 1 - s] for s in a.free_symbols | b.free_symbols] if rows is None else rows
    pair = sympy.Tuple(a, b)
    if a == b:
        return True
    if _curves(pair) and _same_form(a, b, rows):
        return True

    tried = 0
    for verdict in agreements(a, b, rows):
        if not verdict:
            return False
        tried += 1
    pair = pair.replace(_is_root, lambda root: _with_absolute_values(*root.args))
    if pair.has(*KINKS, *JUMPS):
        return _by_cases(pair, rows)
    if pair.has(*STAIRS) or not tried:
        raise _undecided(a, b)
    return True


def _same_form(a: Expr, b: Expr, rows: Sequence[Sequence[Expr]]) -> bool:
    """Whether they are equal whatever values their curves have, which takes no valid point."""
    unknowns = {curve: sympy.Dummy() for curve in _curves(sympy.Tuple(a, b))}
    return _always(agreements(a.xreplace(unknowns), b.xreplace(unknowns), rows))


def _always(verdicts: Iterator[bool]) -> bool:
    return next(verdicts, False) and all(verdicts)


def _is_root(part: Expr) -> bool:
    return bool(part.is_Pow and part.exp.is_Rational and part.exp.q == 2)


def _with_absolute_values(base: Expr, exponent: Expr) -> Expr:
    """A square root with the kinks that it hides: that of (p - q)^2 is Abs(p - q)."""
    powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(sympy.factor(base))]
    squares = [abs(x) ** (n * exponent) for x, n in powers if n.is_even]
    return sympy.Mul(*squares) * sympy.Mul(*(x**n for x, n in powers if not n.is_even)) ** exponent


def _by_cases(pair: Expr, rows: Sequence[Sequence[Expr]]) -> bool:
    """In each case that can occur the two must be the same formula, or differ at its point."""
    is_shown, rng = True, random.Random(0)
    for solved in solutions([sympy.Add(*row) for row in rows]):
        own = pair.xreplace(solved)
        entries = [sympy.sympify(x, strict=True).xreplace(solved) for row in rows for x in row]
        for count, (sides, signs, inside) in enumerate(cases_of(own, entries)):
            if count == MAX_CASES:
                raise _undecided(*pair)
            # A tie is one more total that must be 1.
            ties = [[factor + 1] for factor, sign in signs.items() if not sign]
            if _always(agreements(sides[0], sides[1], [[x, 1 - x] for x in entries] + ties)):
                continue
            for random_point in _points(sympy.Tuple(own, *entries), [], False, rng, ROUGH_POINTS):
                point = _near(inside, random_point, rng)
                is_valid = all(x.xreplace(point).is_nonnegative for x in entries)
                if is_valid and _agree(own, point, rng) is False:
                    return False
            is_shown = False
    if not is_shown:
        raise _undecided(*pair)
    return True


def _near(corner: Mapping[Expr, float], other: Point, rng: random.Random) -> Point:
    """A linear program's point, some way toward another: in a corner, too much is 0."""
    point = dict(other)
    for symbol, value in corner.items():
        start = sympy.Rational(value).limit_denominator(10**12)
        share = rng.choice([0, 0, 1, sympy.Rational(1, 10 ** rng.randint(1, 9))])
        point[symbol] = start + share * (sympy.Rational(other[symbol]) - start)
    return point


def _undecided(a: Expr, b: Expr) -> AimaqError:
    return AimaqError(
        f"Cannot decide whether {a!s:.200} equals {b!s:.200}: no values were found "
        "at which they differ, but there may be some. Give the symbols values with subs, or ask "
        "about each case by itself."
    )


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
        entries = (x.xreplace(solved) for row in rows for x in row)
        signs = _bearing_on(pair, entries) if curves else []
        signs += [x.args[0] for x in curves if x.is_Pow or x.func == sympy.log]
        signs += [value for s, value in solved.items() if curves and s.is_nonnegative]
        wanted = SMOOTH_POINTS if all(x.func in SMOOTH for x in curves) else ROUGH_POINTS
        points = _points(pair, signs, bool(curves), rng, wanted * ATTEMPTS)
        verdicts = (_agree(pair, point, rng) for point in points)
        yield from islice((v for v in verdicts if v is not None), wanted if symbols else 1)


def _bearing_on(formula: Expr, entries: Iterable[Expr]) -> list[Expr]:
    """The entries that share a symbol with the formula, or with another such entry."""
    symbols, found, rest = set(formula.free_symbols), list[Expr](), set(entries)
    while linked := {entry for entry in rest if entry.free_symbols & symbols}:
        found, rest = [*found, *linked], rest - linked
        symbols.update(*(entry.free_symbols for entry in linked))
    return found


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
            reach = 10 ** rng.uniform(0, rng.choice([4, FARTHEST])) if far else 4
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
        numbers |= {s: x if x.is_Rational else sympy.Float(x, digits) for s, x in point.items()}
        return [side.xreplace(numbers).evalf(digits) for side in pair]

    x, y = values(DIGITS, 0)
    if not all(value.is_number and value.is_finite for value in (x, y)):
        return None
    if abs(x - y) <= (SAME_FLOAT if floats else SAME_EXACT) * max(abs(x), abs(y)):
        return True
    # Where terms cancel, a coarser evaluation shows how much of the difference is rounding.
    near_x, near_y = values(DIGITS // 2, SAME_FLOAT)
    return (abs(x - y) - abs(near_x - x) - abs(near_y - y)).is_nonpositive is True
