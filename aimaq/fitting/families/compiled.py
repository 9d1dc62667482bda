"""A model with symbols as one numeric function of them, for the contexts of some tables."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.dual import Dual, Operand
from aimaq._support.numbers.formulas import Formulas
from aimaq._support.numbers.substitution import substitute
from aimaq.core.axes import shaped
from aimaq.core.model import ProbabilityModel
from aimaq.core.query import Query
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import Context
from aimaq.fitting.batches.batch import side_by_side
from aimaq.fitting.batches.theories import batch_of, requirements_of
from aimaq.fitting.families.options import Range
from aimaq.fitting.families.ranges import Ranges

ROUNDED_ZERO = 1e-14  # how far below 0 rounding can take 1 - p - q


class CompiledModel:
    """The weights of the cells of all the `contexts`, side by side.

    Attributes:
        symbols, ranges: all the model's symbols, and the parameters among them.
        cells, needs: for each context, its columns, and the names that its formulas hold.
        is_box: whether the limits of the parameters alone keep its `slack` at 0 or more.
        size: about how many numbers it computes for one member of a batch.
    """

    def __init__(
        self,
        model: ProbabilityModel,
        contexts: Iterable[Context],
        given: Set[str],
        stated: Mapping[str, Range],
    ) -> None:
        contexts = sorted(contexts, key=str)
        queries = [context.query(model) for context in contexts]
        batch, requirements = batch_of(model, queries), requirements_of(model, queries)
        model, stated = batch.model or model, {**(batch.bounds or {}), **stated}
        everything = [*batch.arrays, *requirements.distributions, *requirements.nonnegative]
        self.symbols = model.free_symbols | Formulas(everything).symbols
        _check_names(self.symbols)
        if self.symbols != model.free_symbols:
            model = _WithValues(model, {symbol: symbol for symbol in self.symbols})
        self._model, self.ranges = model, Ranges(self.symbols, requirements, given, stated)
        self.own_bounds = set(batch.bounds or ())  # the names whose range is the theory's
        derived = self.ranges.derived

        def formulas(arrays: Sequence[Array]) -> Formulas:
            return Formulas([substitute(array, derived) if derived else array for array in arrays])

        self._formulas = formulas(batch.arrays)
        self._weights, self._slack = batch.weights, batch.slack
        self.is_box = self.ranges.is_box and not batch.slack
        self.size = self._formulas.size + self.ranges.checks.size + batch.work
        self.needs: dict[Context, set[str]] = {}
        self.cells: dict[Context, range] = {}
        self.n_cells = 0
        for place, context in enumerate(contexts):
            own = formulas(batch.uses[place]) if batch.uses else self._formulas
            self.needs[context] = {symbol.name for symbol in own.symbols}
            end = self.n_cells + context.size
            self.cells[context], self.n_cells = range(self.n_cells, end), end

    def weights(
        self, values: Mapping[str, Operand], batch: tuple[int, ...], parameters: int
    ) -> Dual:
        """A row of cells for each member of the batch. The arguments are those of `Formulas`."""
        with np.errstate(all="ignore"):
            parts = self._weights(self._formulas(values, batch, parameters))
        return side_by_side(parts).real

    def slack(self, values: Mapping[str, Operand], batch: tuple[int, ...], parameters: int) -> Dual:
        """Likewise, a row of numbers that are negative where there is no model."""
        parts = self.ranges.checks(values, batch, parameters)[:1]
        if self._slack:
            parts += self._slack(self._formulas(values, batch, parameters))
        return side_by_side(parts).real

    def at(self, values: Mapping[str, float]) -> ProbabilityModel:
        """The model with these values for its parameters."""
        point = {s: numbers.to_sympy(values[s.name]) for s in self.symbols if s.name in values}
        if not point and not self.ranges.derived:
            return self._model
        point |= {symbol: x.xreplace(point) for symbol, x in self.ranges.derived.items()}
        arrays = (substitute(array, point) for array in self._model.arrays())
        return self._model.with_arrays(list(map(_without_noise, arrays)))


def _check_names(symbols: Set[Expr]) -> None:
    """Symbols of one name are one parameter, as in `subs`. But each Dummy is meant to be new."""
    names = [symbol.name for symbol in symbols]
    if twice := sorted(s.name for s in symbols if s.is_Dummy and names.count(s.name) > 1):
        raise AimaqError(f"The model has different symbols named {twice[0]}. Name them apart.")


def _without_noise(array: Array) -> Array:
    if array.dtype.kind != "f":
        return array
    return np.where((array < 0) & (array >= -ROUNDED_ZERO), 0, array)


class _WithValues(ProbabilityModel):
    """A model of a user's own whose symbols are only in its methods, with `values` for them."""

    def __init__(self, model: ProbabilityModel, values: Mapping[Expr, Expr]) -> None:
        self.original, self._values = model, values
        self.representation = model.representation
        self.__dict__.update(
            measurement_matters=model.measurement_matters, order_matters=model.order_matters
        )

    def weights(
        self, asked: Sequence[RandomVariable], assigned: Mapping[RandomVariable, Any]
    ) -> Array:
        free = [variable for variable in asked if variable not in assigned]
        weights = shaped(self.original.weights(asked, assigned), free, "The weights")
        return _without_noise(substitute(weights, self._values))

    def answer(self, query: Query) -> Any:
        answer = np.array([numbers.scalar(self.original.answer(query))])
        return numbers.scalar(_without_noise(substitute(answer, self._values))[0])

    def distribution(self, query: Query) -> ProbabilityTable:
        table = self.original.distribution(query)
        values = _without_noise(substitute(table.values, self._values))
        return ProbabilityTable.unchecked(values, table.variables, given=table.given)

    def arrays(self) -> Sequence[Array]:
        return [np.array(list(self._values.values()), object)]

    def with_arrays(self, arrays: Sequence[Array]) -> Self:
        values = map(numbers.to_sympy, arrays[0])
        return type(self)(self.original, dict(zip(self._values, values, strict=True)))
