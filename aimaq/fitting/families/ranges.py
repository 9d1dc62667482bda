"""Which of a model's symbols are parameters, and where they may lie."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Set

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.formulas import Formulas, adds_up_to_one
from aimaq._support.tolerances import NOISE
from aimaq.fitting.batches.batch import Requirements
from aimaq.fitting.families.options import ANYWHERE, Range, is_symbol

SMALL_STARTS, SMALL_DIGITS = 1 / 6, 5  # this share of starts is nearer 0, by up to so many digits
MAX_FACTORED = 30  # operations in a formula. Factoring a long one can take minutes


class Ranges:
    """The parameters among some `symbols`, less those that are `given`, by name.

    Attributes:
        names, limits: the parameters, and their lowest and highest values as two rows.
        unbounded: the parameters whose range is neither `stated` nor implied by the model.
        derived: the symbols that follow from the others, since a distribution adds up to 1.
        checks: two arrays. Where the model exists, the first is 0 or more and the second is 0.
        is_box: whether the limits alone keep the first of those at 0 or more.
    """

    def __init__(
        self,
        symbols: Set[Expr],
        requirements: Requirements,
        given: Set[str],
        stated: Mapping[str, Range],
    ) -> None:
        tables = (array for array in requirements.distributions if array.dtype == object)
        rows = [row for table in tables for row in table.reshape(-1, table.shape[-1])]
        rows = [row for row in rows if numbers.free_symbols(row)]
        balances = [np.array([entry + 1]) for entry in _entries(requirements.zero) if entry != 0]
        self.derived = _derived([*rows, *balances], given, stated.keys())
        free = {symbol.name for symbol in symbols - self.derived.keys()} - given
        self.names = tuple(sorted(free, key=_natural_order))
        if whole := sorted(s.name for s in symbols if s.name in free and s.is_integer):
            raise AimaqError(
                f"The symbol {whole[0]} is an integer, but a fit moves through real numbers. Fit "
                "the model once for each of its values, with subs."
            )
        places = {name: place for place, name in enumerate(self.names)}
        bare = ([places.get(x.name) if is_symbol(x) else None for x in row] for row in rows)
        self._rows = [row for row in bare if len(row) > 2 and len(set(row)) > 2]

        chances = self._formulas(x for row in rows for x in row)
        conditions = _entries(requirements.nonnegative)
        for symbol in symbols:
            low, high = stated.get(symbol.name, ANYWHERE)
            if symbol in self.derived:
                conditions += [symbol - low] * (low > -math.inf)
                conditions += [high - symbol] * (high < math.inf)
            conditions += [symbol] if symbol.is_nonnegative else []
            conditions += [-symbol] if symbol.is_nonpositive else []
        conditions = chances + self._formulas(conditions)
        gaps = self._formulas(row.sum() - 1 for row in [*rows, *balances])
        self.checks = Formulas([np.array(conditions, object), np.array(gaps, object)])

        self.is_box = all(map(_line, conditions))
        implied = _implied([*conditions, *(1 - x for x in chances)])
        ranges = {name: implied.get(name, ANYWHERE) for name in self.names}
        vague = {n for n in free - stated.keys() if not np.isfinite(ranges[n]).all()}
        likely = dict.fromkeys(_probabilities(chances, vague), (0.0, 1.0)) | dict(stated)
        self.unbounded = [name for name in self.names if name in vague and name not in likely]
        limits = [_overlap(name, likely.get(name, ANYWHERE), ranges[name]) for name in self.names]
        self.limits = np.reshape(limits, (-1, 2)).T

    def _formulas(self, entries: Iterable[Number]) -> list[Expr]:
        """The distinct entries that still have symbols, once the derived ones are replaced."""
        replaced = (x.xreplace(self.derived) for x in dict.fromkeys(entries) if numbers.is_sympy(x))
        return [x for x in replaced if x.free_symbols]

    def draw(self, rng: np.random.Generator) -> Array:
        """A random point, anywhere within the limits."""
        low, high = self.limits
        share = rng.random(len(low))
        for row in self._rows:  # drawn one by one, many shares would hardly ever stay below 1
            for place, part in zip(row, rng.dirichlet(np.ones(len(row))), strict=True):
                if place is not None:
                    share[place] = part
        nearest = np.clip(0, low, high)
        # The tangent stretches an interval over the whole line, so an open end is covered too.
        first, last = np.arctan(self.limits - nearest)
        point = nearest + np.tan(first + share * (last - first))
        closed = np.isfinite(high - low)
        point[closed] = low[closed] + (share * (high - low))[closed]
        if rng.random() < SMALL_STARTS:  # a slope or a rate may saturate over most of its range
            point = np.where(nearest == 0, point * 10 ** -rng.uniform(0, SMALL_DIGITS), point)
        return np.asarray(point)


def _derived(rows: Iterable[Array], given: Set[str], stated: Set[str]) -> dict[Expr, Expr]:
    """For each generic row, such as a, b, c: its last symbol, as 1 less the rest."""
    derived: dict[Expr, Expr] = {}
    for row in rows:
        row = numbers.each(lambda x: numbers.to_sympy(x).xreplace(derived), row)  # noqa: B023
        if adds_up_to_one(row):
            continue
        total = row.sum()
        order = [s for x in row[::-1] for s in sorted(x.free_symbols, key=str)[::-1]]
        for symbol in sorted(order, key=lambda s: s.name in stated):
            if symbol.name not in given and (slope := total.diff(symbol)).is_number and slope != 0:
                solved = {symbol: (1 - total.xreplace({symbol: 0})) / slope}
                derived = {s: x.xreplace(solved) for s, x in derived.items()} | solved
                break
    return derived


def _line(formula: Expr) -> tuple[str, float, float] | None:
    """If a formula is a line in one symbol: its name, the slope, and where the line crosses 0."""
    height, rest = formula.as_coeff_Add()
    slope, symbol = rest.as_coeff_Mul()
    return (symbol.name, float(slope), float(-height / slope)) if symbol.is_Symbol else None


def _implied(nonnegative: Iterable[Expr]) -> dict[str, Range]:
    """The bounds that follow from those formulas that are lines: p and 1 - p give [0, 1]."""
    ranges: dict[str, Range] = {}
    for name, slope, root in filter(None, map(_line, nonnegative)):
        low, high = ranges.get(name, ANYWHERE)
        ranges[name] = (max(low, root), high) if slope > 0 else (low, min(high, root))
    return ranges


def _probabilities(chances: Iterable[Expr], names: Set[str]) -> list[str]:
    """Those of the `names` that are used as probabilities: in factors p and 1 - p, and no other."""
    roots: dict[str, list[float]] = {name: [] for name in names}
    for chance in chances:
        if any(symbol.name in names for symbol in chance.free_symbols):
            small = chance.is_polynomial() and chance.count_ops() <= MAX_FACTORED
            factored = chance.factor() if small else chance
            branches = [1 - part for part, _ in chance.args] if chance.is_Piecewise else []
            for name, _, root in (x for f in [chance, factored, *branches] for x in _lines_in(f)):
                roots.get(name, []).append(root)
    return [
        name
        for name, found in roots.items()
        if any(found) and all(root == 0 or abs(root - 1) < NOISE for root in found)
    ]


def _lines_in(formula: Expr) -> Iterator[tuple[str, float, float]]:
    """The lines that a formula adds and multiplies, apart from those inside a function."""
    if line := _line(formula):
        yield line
    elif formula.is_Add or formula.is_Mul:
        for part in formula.args:
            yield from _lines_in(part)
    elif formula.is_Pow and not formula.exp.is_negative:
        yield from _lines_in(formula.base)
    elif formula.is_Piecewise:
        for part, _ in formula.args:
            yield from _lines_in(part)


def _overlap(name: str, wanted: Range, possible: Range) -> Range:
    low, high = max(wanted[0], possible[0]), min(wanted[1], possible[1])
    if low > high:
        raise AimaqError(
            f"The model needs {name} to be at least {possible[0]:g} and at most {possible[1]:g}, "
            f"which leaves no value from {wanted[0]:g} to {wanted[1]:g}. Check its tables and the "
            "bounds."
        )
    return low, high


def _entries(arrays: Iterable[Array]) -> list[Number]:
    return [entry for array in arrays if array.dtype == object for entry in array.flat]


def _natural_order(name: str) -> list[str | int]:
    """So that p2 comes before p10."""
    return [int(x) if i % 2 else x for i, x in enumerate(re.split(r"([0-9]+)", name))]
