"""Arithmetic on means, rewritten in as few variables as possible, so that it can be bounded.

Means over the same amplitudes merge into one ratio. All that depends on two phases is a function
of one cosine. What is left over varies by itself, which can only widen the range.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Operand
from aimaq._support.numbers.interval import Interval
from aimaq.quantum.numerics import search
from aimaq.quantum.numerics.amplitudes import Amplitudes
from aimaq.quantum.numerics.mean import Mean, born
from aimaq.quantum.numerics.mean_extremes import born_range
from aimaq.quantum.numerics.objective import Objective
from aimaq.quantum.numerics.program import calculate, parts_of, run
from aimaq.quantum.numerics.quotient import Quotient


class Ratio(NamedTuple):
    """sum(top |A|^2) / sum(bottom |A|^2), whose phases have these `places` among all."""

    amplitudes: Amplitudes
    top: Array
    bottom: Array
    places: Array

    @property
    def is_mean(self) -> bool:
        return bool((self.bottom == 1).all())

    def objective(self) -> Objective:
        if self.is_mean:
            return Mean(self.amplitudes, self.top)
        return Quotient(self.amplitudes, self.top.astype(float), self.bottom.astype(float))

    def matches(self, other: Ratio) -> bool:
        """Whether the two have one denominator."""
        return (
            np.array_equal(self.places, other.places)
            and np.array_equal(self.bottom, other.bottom)
            and self.amplitudes.same(other.amplitudes)
        )


def merged(program: Sequence[Any]) -> list[Any]:
    """The program with each part that is one number or one `Ratio` written as such."""

    def apply(sign: str, *parts: list[Any]) -> list[Any]:
        if all(len(part) == 1 for part in parts):
            whole = _merge(sign, [part[0] for part in parts])
            if whole is not None and not _is_infinite(whole):
                return [whole]
        return [*(item for part in parts for item in part), sign]

    return list(run(program, lambda item: [item], apply))


def _is_infinite(part: Any) -> bool:
    has_floats = isinstance(part, Ratio) and part.top.dtype == float
    return has_floats and not np.isfinite(part.top).all()


def _merge(sign: str, operands: list[Any]) -> Any:
    ratios = [x for x in operands if isinstance(x, Ratio)]
    if not ratios:
        return calculate(sign, *operands)
    first, both = ratios[0], len(ratios) == 2
    if sign not in ("+", "-", "*", "/", "neg") or (
        both and (sign == "*" or not first.matches(ratios[1]))
    ):
        return None
    arrays = [x.top if isinstance(x, Ratio) else np.array(x) for x in operands]
    bottom, *arrays = numbers.unify([first.bottom, *arrays])
    if sign == "*" or (sign == "/" and not isinstance(operands[1], Ratio)):
        return first._replace(top=calculate(sign, *arrays))
    pairs = zip(operands, arrays, strict=True)
    tops = [array if isinstance(x, Ratio) else array * bottom for x, array in pairs]
    if sign != "/":
        return first._replace(top=calculate(sign, *tops))
    top, bottom = tops
    if not (bottom[first.amplitudes.possible] != 0).any():
        return None
    if np.array_equal(top, bottom):  # a tautology, which no search could prove
        top = bottom = bottom * 0 + 1
    return first._replace(top=top, bottom=bottom)


class Variable(NamedTuple):
    """It lies between `low` and `high`, and `angles` for the phases at `places` give it a value."""

    low: float
    high: float
    places: Array
    angles: Callable[[float], Array]


class Reduction:
    """A program of floats and `Ratio`s as a function of some `variables`."""

    def __init__(
        self, program: Sequence[Any], n_phases: int, starts: int | None, seed: int
    ) -> None:
        groups = _groups(program, n_phases)
        if not all(_is_one_variable(*group) for group in groups):
            groups = _groups(program := merged(program), n_phases)
        self._program, self._seed = program, seed
        self.variables: list[Variable] = []
        # Each ratio is (a + b t) / (c + d t), for one of the variables t.
        self._forms: dict[int, tuple[Any, ...]] = {}
        for live, ratios in groups:
            if np.count_nonzero(live) == 2:
                self._add_cosine(np.flatnonzero(live), ratios)
                continue
            alone = _is_one_variable(live, ratios)  # or else its own angles are of no use
            while ratios:
                ratios = self._add_value(ratios, live, starts if alone else 1)

    def __call__(self, points: Operand) -> Any:
        def read(item: Any) -> Any:
            if not isinstance(item, Ratio):
                return np.float64(item)
            place, a, b, c, d = self._forms[id(item)]
            t = points[:, place]
            if (a, b, c, d) == (0, 1, 1, 0):  # arithmetic would widen an interval
                return t
            bottom = t * d + c if d else c
            return (t * b + a) / bottom

        return run(self._program, read)

    def _add_cosine(self, pair: Array, ratios: list[Ratio]) -> None:
        """Each intensity is linear in t = cos(theta / 2)^2, for the difference of the phases."""
        for ratio in ratios:
            opposed = np.where(ratio.places == pair[1], np.pi, 0)
            low, high = born_range(ratio.amplitudes, opposed)
            rise = born(ratio.amplitudes, 0 * opposed) - born(ratio.amplitudes, opposed)
            form = []
            for side in (ratio.top.astype(float), ratio.bottom.astype(float)):
                ends = np.array([low * side, high * side])
                at_zero = Interval(ends.min(axis=0).sum(), ends.max(axis=0).sum())
                form += [at_zero, rise @ side]
            self._forms[id(ratio)] = len(self.variables), *form

        def angles(t: float) -> Array:
            return np.array([0, 2 * math.acos(t**0.5)])

        self.variables.append(Variable(0, 1, pair, angles))

    def _add_value(self, ratios: list[Ratio], live: Array, starts: int | None) -> list[Ratio]:
        """The first ratio becomes a variable. Gives the ratios that do not follow from it."""
        objective, others = ratios[0].objective(), []
        for ratio in ratios:
            if line := _line(ratios[0], ratio):
                self._forms[id(ratio)] = len(self.variables), *line, 1, 0
            else:
                others.append(ratio)
        low, high = (objective.extreme(sign, starts, self._seed) for sign in (-1, +1))
        own = live[ratios[0].places]

        def angles(value: float) -> Array:
            if not low.value < value < high.value:
                return (low if value <= low.value else high).angles[own]
            ends = low.angles, high.angles
            return search.reach(objective, value, +1, ends, self._seed)[own]

        self.variables.append(Variable(low.outer, high.outer, ratios[0].places[own], angles))
        return others


def _groups(program: Sequence[Any], n_phases: int) -> list[tuple[Array, list[Ratio]]]:
    """The ratios in groups that share no phase, each with a mask of the phases that move it."""
    groups: list[tuple[Array, list[Ratio]]] = []
    for ratio in parts_of(program, Ratio):
        live = np.zeros(n_phases, bool)
        live[ratio.places] = ratio.amplitudes.live
        joined = [group for group in groups if (group[0] & live).any()]
        groups = [group for group in groups if not (group[0] & live).any()]
        live = np.any([live, *(mask for mask, _ in joined)], axis=0)
        groups.append((live, [*(r for _, ratios in joined for r in ratios), ratio]))
    return groups


def _is_one_variable(live: Array, ratios: list[Ratio]) -> bool:
    return np.count_nonzero(live) == 2 or all(_line(ratios[0], ratio) for ratio in ratios)


def _line(first: Ratio, other: Ratio) -> tuple[float, float] | None:
    """a and b, if `other` is exactly a + b times `first`."""
    if not first.matches(other):
        return None
    possible = first.amplitudes.possible
    x, y = first.top[possible].astype(float), other.top[possible].astype(float)
    if np.array_equal(x, y):
        return 0, 1
    if not first.is_mean or not np.ptp(x):
        return None
    lowest, highest = x.argmin(), x.argmax()
    b = (y[highest] - y[lowest]) / (x[highest] - x[lowest])
    a = y[lowest] - b * x[lowest]
    return (a, b) if np.array_equal(a + b * x, y) else None
