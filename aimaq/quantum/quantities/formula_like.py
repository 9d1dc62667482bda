"""Lets a quantity that depends on phases stand wherever a formula or a number can."""

from __future__ import annotations

import inspect
import operator
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from types import MethodType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from aimaq._support.display import shorten, show
from aimaq._support.display.typesetting import latex_text
from aimaq._support.errors import AimaqError, TooLargeError, count, listing
from aimaq._support.numbers import (
    Array,
    Expr,
    Number,
    is_real,
    is_rounded,
    is_symbolic,
    is_sympy,
    scalar,
    to_sympy,
)
from aimaq._support.numbers.substitution import resolve
from aimaq._support.tolerances import SAME_FLOAT
from aimaq.quantum.numerics.function import Function, Unknowns
from aimaq.quantum.numerics.mean import Mean
from aimaq.quantum.quantities.conditions import Conditioned
from aimaq.quantum.quantities.names import names_in, own_pairs, with_namesakes
from aimaq.quantum.quantities.numbering import ListedRuns
from aimaq.quantum.quantities.paths import Paths
from aimaq.quantum.quantities.quantity import Conditions, Quantity
from aimaq.quantum.quantities.results import Solution

if TYPE_CHECKING:
    from aimaq._support.symbolic.scope import Scope

_SETTINGS = ("method", "order", "conds", "domain")  # sympy's options whose text is no symbol


class FormulaLike(Quantity):
    """The symbolic side of a quantity. Its symbols and its formula are built only when asked for.

    What a sympy formula has, such as `evalf` or `integrate`, it has as well.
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

    @property
    def all_paths(self) -> Paths:
        """The `paths`, with those that `subs` has given an angle."""
        return self.paths.union(*(query.original_paths for query in self.queries))

    @abstractmethod
    def function_of(self, unknowns: Unknowns) -> Function:
        """Its value as a numeric function of some of its symbols."""

    @abstractmethod
    def _damped(self, visibility: Number) -> Self: ...

    @abstractmethod
    def _substituted(self, values: dict[Expr, Expr]) -> Any: ...

    @abstractmethod
    def _renamed(self, rename: Callable[[Paths], Paths]) -> Self: ...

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

        An angle may be a number, another phase, or a formula in new symbols. A key may be a sum
        of phases, as in `{theta_1 - theta_2: theta}`. The result is a
        quantity as long as some symbol is left in it. Otherwise it is a number, which is exact if
        tables and angles are.

        >>> from aimaq import QuantumFullJointModel, datasets
        >>> model = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
        >>> p = model.prior(model["Second"].eq("play")).subs(theta_1=0)
        >>> p.phases, p.bounds(subject_to={"theta_2": (0, 3)})
        ((theta_2,), Bounds(low=0.476389, high=0.591548, certified=True))
        """
        is_formula = self.queries[0] is not self or self._has_angles
        pairs = own_pairs(self, substitutions, named, lenient=is_formula)
        pairs = [(key, self._as_value(value)) for key, value in pairs]
        if any(is_sympy(key) and not key.is_Symbol for key, _ in pairs):
            return self._with_formulas([(self._by_name(key), value) for key, value in pairs])
        return self._substituted(resolve([pairs], {}, self.parameters | set(self.phases)))

    def _with_formulas(self, pairs: list[tuple[Expr, Expr]]) -> Any:
        """`subs`, where some keys are no symbols. A sum of phases keeps the quantity."""
        from aimaq.quantum.quantities.naming import is_sum_of, solved_for_phases

        sums = [(key, value) for key, value in pairs if is_sum_of(set(self.phases), key)]
        others = dict(pair for pair in pairs if pair not in sums)
        if not all(key.is_Symbol for key in others):  # such as a cosine
            return self.expr.subs(pairs)
        result = self.subs(solved_for_phases(sums, self.phases) | others)
        if not (isinstance(result, FormulaLike) and result.is_short):
            return result
        # Of theta_1 - theta_2, one phase is left. If it has dropped out, it gets no name.
        named = {symbol for key, _ in sums for symbol in key.free_symbols}
        idle = named.intersection(result.phases) - result.expr.free_symbols
        return result.subs(dict.fromkeys(idle, 0)) if idle else result

    def damped(self, visibility: Number) -> Self:
        """With every cos term times the `visibility`: classical at 0, and as it is at 1.

        An outcome's weight is then v |A(m)|^2 + (1 - v) P(m), and the weights are normalised
        afterwards. That is partial decoherence. The visibility may be a symbol.
        """
        if not (is_symbolic(visibility) or is_real(visibility)):
            raise TypeError(
                f"Found the visibility {visibility!r}, but expected a number or a symbol."
            )
        if not is_symbolic(visibility) and not 0 <= visibility <= 1:
            raise AimaqError(f"Found the visibility {visibility}, but expected 0 to 1.")
        if any(map(self.all_paths.reads_as_phase, names_in([visibility]))):
            raise AimaqError(
                f"The visibility {visibility} holds a phase. Give it a symbol of its own."
            )
        return self._damped(
            self._by_name(visibility) if is_sympy(visibility) else scalar(visibility)
        )

    def evaluate(self, angles: Any = ()) -> Any:
        if isinstance(angles, Solution) and angles.parameters and self.parameters:
            return float(self.subs(angles))
        return super().evaluate(angles)

    def _under(self, conditions: Conditions) -> Quantity:
        return self if conditions is None and not self.parameters else Conditioned(self, conditions)

    @property
    def _has_angles(self) -> bool:
        """Whether `subs` has given an angle to some phase."""
        return any(query.angles for query in self.queries)

    @cached_property
    def _symbols(self) -> dict[str, Expr]:
        return {symbol.name: symbol for symbol in (*self.parameters, *self.phases)}

    def _as_value(self, given: Any) -> Expr:
        """A number, a formula, or the name of one of our symbols."""
        if isinstance(given, str):
            if given in self._symbols:
                return self._symbols[given]
            if relative := self.all_paths.named([given]):
                return relative.symbols[0]
        return self._by_name(to_sympy(given))

    def _by_name(self, given: Any) -> Expr:
        """A name as its symbol, or a formula with our symbols in place of their namesakes."""
        if isinstance(given, str):
            return next(iter(resolve((given, 0), {}, set(self._symbols.values()))))
        if not given.free_symbols:
            return given
        relatives = self.all_paths.named(names_in([given]) - self._symbols.keys())
        return with_namesakes(given, self._symbols | {s.name: s for s in relatives.symbols})

    def _forwarded(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Call a method of the formula, with symbols in place of names."""

        def read(x: Any) -> Any:
            if type(x) in (tuple, list, set):
                return type(x)(map(read, x))
            if isinstance(x, Mapping):
                return {read(key): read(value) for key, value in x.items()}
            # Any other text would be parsed by sympy, so it is refused as an unknown name.
            is_name = isinstance(x, str) and x not in ("+", "-", "+-")
            return self._by_name(x) if is_name or is_sympy(x) else x

        if method.__name__ != "rewrite":  # whose text names a function
            arguments = read(arguments)
        settings = {k: x for k, x in options.items() if isinstance(x, str) and k in _SETTINGS}
        return method(*arguments, **{k: settings.get(k) or read(x) for k, x in options.items()})

    def diff(self, *symbols: Any, **options: Any) -> Expr:
        """The derivative of the formula by symbols or their names. A number repeats the last."""
        from aimaq._support.symbolic.algebra import derivative

        return self._forwarded(MethodType(derivative, self.expr), *symbols, **options)

    def rename(self, name: str) -> Self:
        """The same quantity, with its phases called `name`_1, `name`_2, ...

        Shared phases are then counted from 1, as in a paper. World and local ones keep their
        numbers.
        """
        if not (isinstance(name, str) and name.isidentifier()):
            raise AimaqError(f'Found the name {name!r}, but expected one word, such as "phi".')
        if len({block.name for block in self.all_paths.blocks}) > 1:
            raise AimaqError(
                f"{self.label} has several sets of phases, which one name would merge. Rename "
                "its parts before combining them."
            )
        runs = ListedRuns(tuple(block.tables for block in self.all_paths.blocks))
        return self._renamed(lambda paths: paths.renamed(name, runs))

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

    @cached_property
    def symbol_scope(self) -> Scope:
        """The values that its symbols may take: those of its tables, and visibilities up to 1."""
        from aimaq._support.symbolic.scope import Scope

        models = (query.amplitudes.model for query in self.queries if query.parameters)
        tables = {tuple(row.flat): row for model in models for row in model.symbolic_rows}
        visibilities = (q.visibility for q in self.queries if is_symbolic(q.visibility))
        return Scope(tables.values(), [x for v in visibilities for x in (v, 1 - v)])

    def factor(self) -> Expr:
        """The formula as a product, in the square roots of the tables' entries.

        Like `simplify` and `series`, it knows that entries are not negative, and that each row
        adds up to 1. For sympy's own, use `expr.factor()`.
        """
        from aimaq._support.symbolic.roots import factored

        return factored(self.expr, self.symbol_scope)

    def simplify(self, **options: Any) -> Expr:
        """The shortest of a few forms of the formula. See `factor`."""
        from aimaq._support.symbolic.roots import simplified

        return simplified(self.expr, self.symbol_scope, **options)

    def series(self, x: Any = None, x0: Number = 0, n: int = 6, dir: str = "+") -> Expr:
        """The formula as a series in a symbol or its name, around `x0`, up to the order `n`."""
        from aimaq._support.symbolic.roots import series

        if x is None and len(self.free_symbols) != 1:
            raise AimaqError(f"Name the symbol: one of {listing(sorted(names_in([self.expr])))}.")
        symbol = next(iter(self.free_symbols)) if x is None else self._by_name(x)
        return series(self.expr, self.symbol_scope, symbol, self._as_value(x0), n, dir)

    @cached_property
    def angle_symbols(self) -> set[Expr]:
        """The phases, and the new symbols of which only whole multiples occur, in angles."""
        whole = {s for s in self._in_angles if all(x.diff(s).is_Integer for x in self._all_angles)}
        return set(self.phases) | (whole - self._outside_angles)

    @property
    def _all_angles(self) -> list[Expr]:
        return [angle for query in self.queries for angle in query.angles.values()]

    @property
    def _in_angles(self) -> set[Expr]:
        return {s for s in self.parameters if any(angle.has(s) for angle in self._all_angles)}

    @property
    @abstractmethod
    def _outside_angles(self) -> set[Expr]:
        """The symbols that occur elsewhere than in the angles of paths."""

    def average(self, *phases: Any, samples: int = 2**16, seed: int = 0) -> Number:
        """The mean over phases that are uniform and independent: all, or those that are named.

        It need not be the classical value, since the normaliser depends on the phases too. It is in
        closed form for two paths, or over one phase. Otherwise it is integrated from so many
        `samples`, and is a float with a `standard_error`.

        >>> from aimaq import QuantumFullJointModel, datasets
        >>> model = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
        >>> round(model.prior(model["Second"].eq("play")).average(), 7)
        0.5760716
        """
        from aimaq.quantum.quantities.averages import by_integration

        named = self._to_average_over(phases)
        if self.is_constant:
            return self.classical
        if (formula := self._closed_average(named)) is not None:
            return float(formula) if formula.is_number and is_rounded(formula) else formula
        if left := (self.free_symbols - named if phases else self.parameters - named):
            or_all = ", or name no phase" if left <= self.angle_symbols else ""
            raise AimaqError(
                f"This average has no closed form, so it needs numbers for "
                f"{listing(sorted(names_in(left)))}. Give them with subs{or_all}."
            )
        names = sorted(names_in(self.angle_symbols))
        return by_integration(self.function_of(Unknowns.of(names)), samples, seed)

    def _to_average_over(self, phases: Sequence[Any]) -> set[Expr]:
        named = set(map(self._by_name, phases))
        if unclear := (named or self._in_angles) - self.angle_symbols:
            own = listing(sorted(names_in(self.angle_symbols))) or "it has none"
            raise AimaqError(
                f"Found {listing(sorted(names_in(unclear)))}, but expected phases of "
                f"{shorten(self.label)} to average over: {own}. Name those that you mean. A symbol "
                "is a phase if it stands in angles alone, as a whole multiple: theta, not theta/2."
            )
        return named or self.angle_symbols

    def _closed_average(self, phases: set[Expr]) -> Expr | None:
        from aimaq._support.symbolic.roots import with_totals_of_one
        from aimaq.quantum.quantities.averages import in_closed_form

        if not (self.is_short or len(phases) == 1):
            return None
        plain = partial(with_totals_of_one, scope=self.symbol_scope)
        normalizers = [plain(query.normalizer) for query in self.queries]
        return in_closed_form(plain(self.expr), phases, normalizers)

    def __str__(self) -> str:
        return show(self.classical) if self.is_constant else repr(self)

    def __repr__(self) -> str:
        if self._has_angles:
            with suppress(TooLargeError):
                return str(self.expr)
        value = "none"
        with suppress(AimaqError):
            value = shorten(show(self.classical))
        if self.is_constant and not self.n_phases:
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
        if self.is_short != other.is_short or self.paths != other.paths:
            return False
        if not all(map(operator.eq, self.paths.names(), other.paths.names())):
            return False
        return bool(self.expr == other.expr) if self.is_short else self._same(other)

    def _same(self, other: FormulaLike) -> bool:
        if not (self.parameters or other.parameters):  # most differ, which one point shows sooner
            point = np.sin(np.arange(self.n_phases) ** 2)
            if (
                abs(self.objective.at(point) - other.objective.at(point))
                > SAME_FLOAT * self.objective.scale
            ):
                return False
        return bool(self.compact == other.compact)

    def __hash__(self) -> int:
        # It equals its number or its formula, so it hashes as they do. A long formula is not built.
        if self.is_constant or self.is_short:
            return hash(plain(self))
        return hash((self.n_phases, next(self.paths.names(), "")))

    # As a sympy formula.

    _op_priority = 10.005  # in x * p sympy then leaves the work to p, but a matrix does not
    _iterable, __contains__ = False, None  # it is no collection, in spite of __getitem__

    def _sympy_(self) -> Expr:
        return self.expr

    def as_formulas(self) -> Number:
        """A number if it is constant, and otherwise `expr`."""
        return plain(self)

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
                    found = getattr(self.expr, name)
                    return partial(self._forwarded, found) if inspect.ismethod(found) else found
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
