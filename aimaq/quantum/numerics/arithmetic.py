"""Arithmetic on functions is a function."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.dual import Dual, Operand
from aimaq._support.numbers.interval import Interval
from aimaq.quantum.numerics.function import Dependence, Function
from aimaq.quantum.numerics.growth import Growth, Speed, grown, in_pieces
from aimaq.quantum.numerics.program import parts_of, run


class FunctionOfFunctions(Function):
    """A postfix `program` of numbers, and of `Function`s of the same variables."""

    def __init__(self, program: Sequence[Any], n_variables: int) -> None:
        self._program = [x if isinstance(x, Function | str) else as_float(x) for x in program]
        self._parts = parts_of(program, Function)  # type: ignore[type-abstract]
        self.n_phases = n_variables

    def _run(self, read: Callable[[Function], Any]) -> Any:
        with np.errstate(all="ignore"):
            values = {id(part): read(part) for part in self._parts}
            return run(self._program, lambda item: values.get(id(item), item))

    def of(self, points: Operand) -> Operand:
        return points.sum(-1) * 0 + self._run(lambda part: part.of(points))

    def over(self, points: Array) -> Array:
        values = self._run(lambda part: part.over(points))
        return np.where(np.isfinite(values), values, np.full(len(points), np.nan))

    def with_gradients(self, points: Array) -> tuple[Array, Array]:
        def read(part: Function) -> Dual:
            values, gradients = part.with_gradients(points)
            return Dual(values, gradients.T)

        result = Dual.constant(np.zeros(len(points)), self.n_phases) + self._run(read)
        return result.value, result.derivatives.T

    def loose_range(self) -> Interval:
        return Interval.of(self._run(lambda part: part.loose_range()))

    @property
    def has_mean(self) -> bool:
        if not all(part.has_mean for part in self._parts):
            return False
        ranges = in_pieces([part.loose_range() for part in self._parts])
        own = {id(part): pieces for part, pieces in zip(self._parts, ranges, strict=True)}
        with np.errstate(all="ignore"):
            whole = run(self._program, lambda x: Growth(own.get(id(x), x)), grown)
        return bool(whole.speed <= Speed.LOGARITHM)

    @property
    def cost(self) -> int:
        return sum(part.cost for part in self._parts) + 1

    @cached_property
    def scale(self) -> float:
        sizes = [part.scale for part in self._parts]
        return scale_of(self._program, self._parts, sizes, sizes)

    @property
    def is_smooth(self) -> bool:
        return all(part.is_smooth for part in self._parts)

    @cached_property
    def dependence(self) -> Dependence:
        none = Dependence(periods=np.ones(self.n_phases, int), waves=np.zeros((0, self.n_phases)))
        return reduce(Dependence.joined, (part.dependence for part in self._parts), none)


def scale_of(
    program: Sequence[Any], parts: Sequence[Any], values: Sequence[float], sizes: Sequence[float]
) -> float:
    """The size of the terms of some arithmetic, from its `parts`' typical `values` and `sizes`.

    To first order, the whole moves by its derivatives times the sizes of its parts.
    """
    rows = zip(parts, values, np.diag(sizes), strict=True)
    duals = {id(part): Dual(np.float64(value), moves) for part, value, moves in rows}
    with np.errstate(all="ignore"):
        whole = run(program, lambda item: duals.get(id(item), item))
        result = Dual.constant(0.0, len(parts)) + whole
    candidates = [abs(result.value), abs(result.derivatives).sum()]
    return float(max(filter(math.isfinite, candidates), default=0))


def as_float(value: Number) -> np.float64:
    if numbers.is_sympy(value) and value.is_number and not value.is_real:
        raise AimaqError(f"Numeric work needs real numbers, but found {value}. Use .expr.")
    return np.float64(numbers.as_floats(np.array(value), "Numeric work"))
