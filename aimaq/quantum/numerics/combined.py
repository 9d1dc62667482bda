"""Arithmetic on means, whose structure lets its extremes be proved in any number of phases."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.dual import Dual
from aimaq.quantum.numerics import search
from aimaq.quantum.numerics.arithmetic import as_float, scale_of
from aimaq.quantum.numerics.boxes import BranchAndBound
from aimaq.quantum.numerics.certificate import CERTIFIED
from aimaq.quantum.numerics.mean import Mean
from aimaq.quantum.numerics.objective import Extreme, Objective
from aimaq.quantum.numerics.program import parts_of, run
from aimaq.quantum.numerics.reduction import Ratio, Reduction, merged


class Part(NamedTuple):
    """A mean, whose phases have these `places` among those of the whole."""

    function: Mean
    places: Array


class Combined(Objective):
    """A postfix `program` of `Part`s and numbers. It is NaN where the arithmetic has no value."""

    def __init__(self, program: Sequence[Any], n_phases: int) -> None:
        self.program, self.n_phases = program, n_phases
        self._parts = parts_of(program, Part)
        self._means = [part.function for part in self._parts]
        self._reductions: dict[tuple[int | None, int], Reduction] = {}

    @cached_property
    def _floats(self) -> list[Any]:
        return [x if isinstance(x, Part | str) else as_float(x) for x in self.program]

    def _run(self, read: Callable[[Part], Any]) -> Any:
        with np.errstate(all="ignore"):
            values = {id(part): read(part) for part in self._parts}
            return run(self._floats, lambda item: values.get(id(item), item))

    def at(self, angles: Array) -> float:
        def read(part: Part) -> np.float64:
            return np.float64(part.function.at(angles[part.places]))

        value = self._run(read)
        return float(value) if math.isfinite(value) else math.nan

    def over(self, points: Array) -> Array:
        def read(part: Part) -> Array:
            return part.function.over(points.take(part.places, axis=1))

        values = self._run(read)
        return np.where(np.isfinite(values), values, np.nan)

    def with_gradient(self, angles: Array) -> tuple[float, Array]:
        def read(part: Part) -> Dual:
            slope = np.zeros(self.n_phases)
            value, slope[part.places] = part.function.with_gradient(angles[part.places])
            return Dual(np.float64(value), slope)

        result = self._run(read)
        return float(result.value), result.derivatives

    @property
    def cost(self) -> int:
        return sum(part.function.cost for part in self._parts)

    @cached_property
    def scale(self) -> float:
        values = [as_float(mean.classical) for mean in self._means]
        return scale_of(self._floats, self._parts, values, [mean.scale for mean in self._means])

    def _as_ratios(self, program: Sequence[Any], number: Callable[[Number], Number]) -> list[Any]:
        """The program with each mean as a `Ratio`, or as a `number` if its phases cancel."""

        def read(mean: Mean, places: Array) -> Any:
            if mean.is_constant:
                return number(mean.classical)
            return Ratio(mean.amplitudes, mean.values, np.ones(len(mean.values)), places)

        pairs = zip(self._parts, self._means, strict=True)
        ratios = {id(part): read(mean, part.places) for part, mean in pairs}
        return [ratios.get(id(item), item) for item in program]

    @cached_property
    def as_mean(self) -> Part | None:
        """The one mean that it is, such as P(X=1) - P(X=2), in the tables' kind of number."""
        try:
            with np.errstate(all="raise"):
                whole, *more = merged(self._as_ratios(self.program, lambda x: x))
        except ArithmeticError:
            return None
        if more or not (isinstance(whole, Ratio) and whole.is_mean):
            return None
        return Part(Mean(whole.amplitudes, whole.top), whole.places)

    def extreme(self, sign: int, starts: int | None, seed: int) -> Extreme:
        start = np.zeros(self.n_phases)
        first = sign * self.at(start)
        if whole := self.as_mean:
            value, start[whole.places], outer = whole.function.extreme(sign, starts, seed)
            return Extreme(value, self.canonical(start), outer + sign * self.rounding(outer))
        if all(mean.is_constant for mean in self._means):
            return Extreme(sign * first, start, sign * (first + self.rounding(first)))
        with np.errstate(all="ignore"):
            witness, outer = self._bound(sign, starts, seed)
            guesses = self._climbs(sign, witness, starts, seed)
            slack = CERTIFIED / 10 * np.nan_to_num(outer - first, posinf=0) + self.rounding(0)
            best, angles = search.best_of(self, sign, guesses, outer - slack)
        if best == -math.inf:
            return Extreme(math.nan, angles, sign * outer)
        outer = max(outer, best) + self.rounding(best)
        return Extreme(sign * best + 0.0, angles, sign * outer + 0.0)

    def _bound(self, sign: int, starts: int | None, seed: int) -> tuple[Array, float]:
        """Angles that may be the best, and a value that `sign` times the whole cannot exceed."""
        angles = np.zeros(self.n_phases)
        if (starts, seed) not in self._reductions:  # both extremes need it
            program = self._as_ratios(self._floats, as_float)
            self._reductions[starts, seed] = Reduction(program, self.n_phases, starts, seed)
        function = self._reductions[starts, seed]
        low, high = np.array([(v.low, v.high) for v in function.variables], float).T
        boxes = BranchAndBound(lambda t: function(t) * sign, low, high, self.rounding(0) / 2)
        point, outer = boxes.maximum()
        for variable, value in zip(function.variables, point, strict=True):
            angles[variable.places] = variable.angles(value)
        return angles, outer

    def _climbs(self, sign: int, witness: Array, starts: int | None, seed: int) -> Iterator[Array]:
        size = sign * (self.scale or 1)

        def height(angles: Array) -> tuple[float, Array]:
            value, slope = self.with_gradient(angles)
            return value / size, slope / size

        yield from (witness, np.zeros(self.n_phases))
        for start in (witness, *search.random_angles(self, starts, seed)):
            yield from (start, search.ascend(height, start))
