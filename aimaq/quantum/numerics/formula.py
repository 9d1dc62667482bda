"""A sympy formula as a function of the variables of a search."""

from functools import cached_property

import numpy as np

from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.dual import Dual, Operand
from aimaq._support.numbers.formulas import Formulas
from aimaq._support.numbers.interval import Interval
from aimaq.quantum.numerics.angle_map import AngleMap
from aimaq.quantum.numerics.function import Dependence, Function, Unknowns


class Formula(Function):
    """A formula in some `unknowns`, such as the cosine in cos(theta_1) * p, or a normaliser."""

    def __init__(self, expr: Expr, unknowns: Unknowns) -> None:
        unknowns.check(expr.free_symbols)
        self._expr, self._unknowns = expr, unknowns
        self._symbols = sorted(expr.free_symbols, key=str)
        self._steps = Formulas([np.array([expr], object)])
        self.n_phases = len(unknowns.places)

    def over(self, points: Array) -> Array:
        return self._real(Dual.constant(points)).value  # type: ignore[no-any-return]

    def with_gradients(self, points: Array) -> tuple[Array, Array]:
        result = self._real(Dual.of_points(points))
        return result.value, result.derivatives.T

    def _real(self, variables: Dual) -> Dual:
        """What is not real is NaN."""
        values = self._unknowns.values(self._symbols, variables)
        (cells,) = self._steps(values, variables.shape[:1], len(variables.derivatives))
        result = cells[:, 0]
        real = np.where(result.value.imag == 0, result.value.real, np.nan)
        return Dual(real, result.derivatives.real)

    def of(self, points: Operand) -> Operand:
        values = self._unknowns.values(self._symbols, points)
        return self._steps.of(values, like=points.sum(-1))[0][:, 0]

    def loose_range(self) -> Interval:
        if not self.is_smooth:
            return super().loose_range()
        anything = np.full((1, self.n_phases), np.inf)
        with np.errstate(all="ignore"):
            return Interval.of(self.of(Interval(-anything, anything)))[0]

    @property
    def is_smooth(self) -> bool:
        return self._steps.is_smooth

    @cached_property
    def cost(self) -> int:
        return self.n_phases + int(self._expr.count_ops()) + 1

    @property
    def scale(self) -> float:
        return 1.0

    @cached_property
    def dependence(self) -> Dependence:
        import sympy

        waves, rest = [np.zeros(self.n_phases)], {}
        for wave in self._expr.atoms(sympy.cos, sympy.sin):
            angle = AngleMap([wave.args[0]], self._unknowns) if self.is_smooth else None
            if angle and not angle.curves.symbols and isinstance(angle.weights, np.ndarray):
                waves.append(angle.weights[0])
                rest[wave] = sympy.Dummy()
        names = [symbol.name for symbol in self._expr.xreplace(rest).free_symbols]
        places = [self._unknowns.places.get(name, -1) for name in names]
        elsewhere = np.isin(np.arange(self.n_phases), places)
        return Dependence.of_waves(np.array(waves), elsewhere)
