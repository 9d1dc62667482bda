"""Arithmetic on objectives is an objective."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.dual import Dual
from aimaq.quantum.numerics import search
from aimaq.quantum.numerics.boxes import maximum_over
from aimaq.quantum.numerics.certificate import CERTIFIED
from aimaq.quantum.numerics.mean import Mean
from aimaq.quantum.numerics.objective import Extreme, Objective
from aimaq.quantum.numerics.program import run
from aimaq.quantum.numerics.reduction import Ratio, Reduction, merged


class Part(NamedTuple):
    """A mean or a formula, whose phases have these `places` among those of the whole."""

    function: Mean | Formula
    places: Array


class Formula:
    """A sympy formula in some `phases`, such as the cosine in cos(theta_1) * p."""

    def __init__(self, expr: Expr, phases: Sequence[Expr]) -> None:
        import sympy

        from aimaq._support.symbolic.algebra import as_function

        self.cost = len(phases) + int(sympy.count_ops(expr))
        forms = [expr, sympy.Tuple(*map(expr.diff, phases))]
        self._value, self._slopes = (as_function(phases, form) for form in forms)

    def at(self, angles: Array) -> float:
        return float(self.over(angles[None])[0])

    def over(self, points: Array) -> Array:
        values = np.asarray(self._value(*points.T))
        return np.where(values.imag == 0, values.real, np.nan)

    def with_gradient(self, angles: Array) -> tuple[float, Array]:
        return self.at(angles), np.real(self._slopes(*angles))


class Combined(Objective):
    """A postfix `program` of `Part`s and numbers. It is NaN where the arithmetic has no value."""

    def __init__(self, program: Sequence[Any], n_phases: int) -> None:
        self.program, self.n_phases = program, n_phases
        self._parts = list({id(x): x for x in program if isinstance(x, Part)}.values())
        self._means = [part.function for part in self._parts if isinstance(part.function, Mean)]
        self._reductions: dict[tuple[int | None, int], Reduction] = {}

    @cached_property
    def _floats(self) -> list[Any]:
        return [x if isinstance(x, Part | str) else _float(x) for x in self.program]

    def _run(self, read: Callable[[Part], Any]) -> Any:
        with np.errstate(all="ignore"):
            values = {id(part): read(part) for part in self._parts}
            return run(self._floats, lambda item: values.get(id(item), item))

    def at(self, angles: Array) -> float:
        value = self._run(lambda part: np.float64(part.function.at(angles[part.places])))
        return float(value) if math.isfinite(value) else math.nan

    def over(self, points: Array) -> Array:
        values = self._run(lambda part: part.function.over(points.take(part.places, axis=1)))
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
        # To first order, the whole moves by its slopes times the sizes of its parts.
        def read(part: Part) -> Dual:
            size = part.function.scale if isinstance(part.function, Mean) else 1.0
            value = part.function.classical if isinstance(part.function, Mean) else size
            return Dual(_float(value), size * np.array([other is part for other in self._parts]))

        result = self._run(read)
        sizes = [abs(result.value), abs(result.derivatives).sum()]
        return float(max(filter(math.isfinite, sizes), default=0))

    def canonical(self, angles: Array) -> Array:
        # A formula may depend on more than the differences of its phases.
        return super().canonical(angles) if len(self._means) == len(self._parts) else angles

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
        if len(self._means) < len(self._parts):
            return None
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
        if (whole := self.as_mean) and isinstance(whole.function, Mean):
            value, start[whole.places], outer = whole.function.extreme(sign, starts, seed)
            return Extreme(value, self.canonical(start), outer + sign * self.rounding(outer))
        if len(self._means) == len(self._parts) and all(m.is_constant for m in self._means):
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
        if len(self._means) < len(self._parts):
            return angles, math.inf
        if (starts, seed) not in self._reductions:  # both extremes need it
            program = self._as_ratios(self._floats, _float)
            self._reductions[starts, seed] = Reduction(program, self.n_phases, starts, seed)
        function = self._reductions[starts, seed]
        low, high = np.array([(v.low, v.high) for v in function.variables], float).T
        point, outer = maximum_over(lambda t: function(t) * sign, low, high, self.rounding(0) / 2)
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


def _float(value: Number) -> np.float64:
    if numbers.is_sympy(value) and value.is_number and not value.is_real:
        raise AimaqError(f"Numeric work needs real numbers, but found {value}. Use .expr.")
    return np.float64(numbers.as_floats(np.array(value), "Numeric work"))
