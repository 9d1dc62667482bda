"""A sympy formula as a function of the variables of a search."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.dual import Operand
from aimaq._support.numbers.formulas import Formulas
from aimaq.quantum.numerics.angle_map import AngleMap
from aimaq.quantum.numerics.function import Dependence, Function, Unknowns


class Formula(Function):
    """A formula in some `unknowns`, such as the cosine in cos(theta_1) * p, or a normaliser."""

    def __init__(self, expr: Expr, unknowns: Unknowns) -> None:
        unknowns.check(expr.free_symbols)
        self._expr, self._unknowns = expr, unknowns
        self._symbols = sorted(expr.free_symbols, key=str)
        self._variables = [s for s in self._symbols if s.name in unknowns.places]
        self._places = [unknowns.places[symbol.name] for symbol in self._variables]
        self.n_phases = len(unknowns.places)

    @cached_property
    def _value(self) -> Callable[..., Any]:
        from aimaq._support.symbolic.algebra import as_function

        return cast(Callable[..., Any], as_function(self._symbols, self._expr))

    @cached_property
    def _derivatives(self) -> Callable[..., Any]:
        import sympy

        from aimaq._support.symbolic.algebra import as_function

        real = {symbol: sympy.Dummy(real=True) for symbol in self._symbols}
        derivatives = (self._expr.xreplace(real).diff(real[x]) for x in self._variables)
        return cast(Callable[..., Any], as_function([*real.values()], sympy.Tuple(*derivatives)))

    def over(self, points: Array) -> Array:
        values = self._value(*self._unknowns.values(self._symbols, points).values())
        return np.where(np.imag(values) == 0, np.real(values), np.full(len(points), np.nan))

    def with_gradients(self, points: Array) -> tuple[Array, Array]:
        derivatives = self._derivatives(*self._unknowns.values(self._symbols, points).values())
        gradients = np.zeros(points.shape)
        for place, derivative in zip(self._places, derivatives, strict=True):
            gradients[:, place] += np.real(derivative)
        return self.over(points), gradients

    @cached_property
    def _steps(self) -> Formulas | None:
        """The same formula in steps that intervals can take, if it has no other function."""
        try:
            return Formulas([np.array([self._expr], object)])
        except AimaqError:
            return None

    def of(self, points: Operand) -> Operand:
        values = self._unknowns.values(self._symbols, points)
        return cast(Formulas, self._steps).of(values, like=points.sum(-1))[0][:, 0]

    @property
    def is_smooth(self) -> bool:
        return bool(self._steps and self._steps.is_smooth)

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
        return Dependence.of_waves(np.array(waves), np.isin(np.arange(self.n_phases), places))
