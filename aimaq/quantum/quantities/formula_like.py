"""Lets a quantity that depends on phases stand wherever a formula or a number can."""

from __future__ import annotations

import operator
import sys
from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from aimaq._support.display import shorten, show
from aimaq._support.display.typesetting import latex_text
from aimaq._support.errors import AimaqError, count
from aimaq._support.numbers import Array, Expr, Number, is_symbolic, is_sympy, to_sympy
from aimaq._support.numbers.substitution import resolve
from aimaq.quantum.numerics.mean import Mean
from aimaq.quantum.quantities.clashes import own_pairs
from aimaq.quantum.quantities.quantity import Quantity


class FormulaLike(Quantity):
    """The symbolic side of a quantity. Its symbols and its formula are built only when asked for.

    What a sympy formula has, such as `evalf` or `series`, it has as well.
    """

    @property
    @abstractmethod
    def queries(self) -> list[Any]:
        """The probabilities and expectations that it is made of."""

    @property
    @abstractmethod
    def expr(self) -> Expr:
        """The formula, with its cos terms. Each query in it takes up to 128 paths."""

    @property
    @abstractmethod
    def compact(self) -> Expr:
        """The same value with squared sums of cos and sin. It takes up to 16,384 paths."""

    @property
    @abstractmethod
    def parameters(self) -> set[Expr]:
        """The symbols that are not phases."""

    @property
    @abstractmethod
    def is_short(self) -> bool: ...  # whether a notebook shows the formula unasked

    @abstractmethod
    def _substituted(self, values: dict[Expr, Expr]) -> Any: ...

    @abstractmethod
    def _renamed(self, name: str) -> Self: ...

    @abstractmethod
    def _as_mean(self) -> Mean: ...

    @property
    def phases(self) -> tuple[Expr, ...]:
        """One real sympy symbol for each of the `paths`: theta_1, theta_2, ..."""
        return self.paths.symbols

    @property
    def free_symbols(self) -> set[Expr]:
        """The symbols of the formula: the `parameters`, and the phases that matter."""
        if self.is_constant or self.is_short:
            return set(self.expr.free_symbols)
        return self.parameters | set(self.phases)

    def subs(self, *substitutions: Any, simultaneous: bool = True, **named: Any) -> Any:
        """Give values to phases or to other symbols, as symbols or by name, all at once.

        With every phase given it is a number, which is exact if tables and angles are. With some
        of them it is a sympy formula. With none it is a quantity like this one.
        """
        pairs = own_pairs(self, substitutions, named, lenient=self.queries[0] is not self)
        if any(is_sympy(key) and not key.is_Symbol for key, _ in pairs):  # such as a cosine
            return self.expr.subs([(self._by_name(key), to_sympy(value)) for key, value in pairs])
        return self._substituted(resolve([pairs], {}, self.parameters | set(self.phases)))

    def _by_name(self, given: Any) -> Expr:
        """A name as its symbol, or a formula with our symbols in place of their namesakes."""
        known = self.parameters | set(self.phases)
        if isinstance(given, str):
            return next(iter(resolve((given, 0), {}, known)))
        names = {symbol.name: symbol for symbol in known}
        return given.xreplace({s: names.get(s.name, s) for s in given.free_symbols - known})

    def diff(self, *symbols: Any, **options: Any) -> Expr:
        """The derivative of the formula by symbols or their names. A number repeats the last."""
        steps = (x for step in symbols for x in (step if isinstance(step, tuple) else [step]))
        named = (x if isinstance(x, int) else self._by_name(x) for x in steps)
        return self.expr.diff(*named, **options)

    def rename(self, name: str) -> Self:
        """The same quantity, with its phases called `name`_1, `name`_2, ..."""
        if not (isinstance(name, str) and name.isidentifier()):
            raise AimaqError(f'Found the name {name!r}, but expected one word, such as "phi".')
        if len(self.paths.blocks) > 1:
            raise AimaqError(
                f"{self.label} has several sets of phases, which one name would merge. Rename "
                "its parts before combining them."
            )
        return self._renamed(name)

    def solve_cos(self, observed: Number) -> Expr:
        """For two paths: the cos(theta_1 - theta_2) that gives `observed`, a number or a symbol."""
        from aimaq.quantum.quantities.closed_forms import solve_cos

        return solve_cos(self._as_mean(), self.label, observed)

    def symbolic_bounds(self) -> tuple[Expr, Expr]:
        """(low, high) as exact formulas: for two paths with shared phases, or for world phases."""
        from aimaq.quantum.quantities.closed_forms import symbolic_bounds

        return symbolic_bounds(self._as_mean(), self.label)

    def latex(self) -> str:
        """The formula in LaTeX, with floats to six digits."""
        from aimaq._support.display.sympy_printers import as_latex

        return as_latex(self.expr)

    def simplify(self, **options: Any) -> Expr:
        """The formula, simplified by sympy."""
        return self.expr.simplify(**options)

    def __str__(self) -> str:
        return show(self.classical) if self.is_constant else repr(self)

    def __repr__(self) -> str:
        value = shorten(show(self.classical))
        if not self.n_phases:
            return value
        phases = f"{count(self.n_phases)} phase{'s' * (self.n_phases > 1)}"
        return f"<{shorten(self.label)}: classical {value}, {phases}>"

    def _repr_latex_(self) -> str | None:
        return f"$${latex_text(shorten(self.label))} = {self.latex()}$$" if self.is_short else None

    # As a number, if its phases cancel.

    def _number(self) -> Number:
        if not self.is_constant:
            raise TypeError(
                f"{self} depends on its phases, so it is no single number. Use .classical, "
                ".evaluate(angles), .subs(...) or .bounds()."
            )
        if is_symbolic(self.classical):
            raise TypeError(f"{self} depends on symbols. Give them values with .subs(...).")
        return self.classical

    def __float__(self) -> float:
        return float(self._number())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self.is_constant and isinstance(self.classical, float):
            return np.array(self.classical, dtype)
        return np.fromiter([self], object).reshape(()).astype(dtype or object)

    def __int__(self) -> int:
        return int(self._number())

    def __bool__(self) -> bool:
        return bool(self._number())

    def __round__(self, digits: int | None = None) -> Number:
        return round(float(self), digits)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FormulaLike):
            return bool((self.is_constant or is_sympy(other)) and plain(self) == other)
        if self is other or self.is_constant or other.is_constant:
            return self.is_constant == other.is_constant and self.classical == other.classical
        return (
            self.paths == other.paths
            and all(map(operator.eq, self.paths.names(), other.paths.names()))
            and self._same(other)
        )

    def _same(self, other: FormulaLike) -> bool:
        return bool(self.compact == other.compact)

    def __hash__(self) -> int:
        return hash(self.classical)

    # As a sympy formula.

    _op_priority = 10.005  # in x * p sympy then leaves the work to p, but a matrix does not
    _iterable, __contains__ = False, None  # it is no collection, in spite of __getitem__

    def _sympy_(self) -> Expr:
        return self.expr

    if not TYPE_CHECKING:  # so that a type checker still finds a misspelt method

        def __getitem__(self, place):
            # sympy.cse converts nothing: it takes whatever is not its own for a list of formulas.
            if type(place) is int and place in (0, 1):
                return [self.expr][place]
            raise TypeError(f"{self.label} is one quantity. For a table, ask for a distribution.")

        def __getattr__(self, name):
            if name.startswith("_"):
                printers = sys.modules.get("sympy.printing.printer")
                if printers and name in _hooks(printers.Printer):
                    return lambda printer, **options: printer._print(self.expr, **options)
            elif not hasattr(type(self), name):
                import sympy

                if hasattr(sympy.Expr, name):
                    return getattr(self.expr, name)
            return object.__getattribute__(self, name)


def _hooks(printer: Any) -> Iterator[str]:
    """The methods through which sympy's printers ask an object to print itself."""
    for kind in printer.__subclasses__():
        yield kind.printmethod
        yield from _hooks(kind)


def plain(value: Any) -> Number:
    """A quantity as a number if it is constant, and otherwise as a sympy formula."""
    if not isinstance(value, FormulaLike):
        return value
    return value.classical if value.is_constant else value.expr
