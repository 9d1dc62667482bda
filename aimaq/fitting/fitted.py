"""What a fit says about some of its tables, and about contexts that it has not seen."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, listing
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import shape_of
from aimaq.core.model import ProbabilityModel
from aimaq.core.query import Terms, Variables
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable, as_tables
from aimaq.fitting.checked import CheckedModel
from aimaq.fitting.search.problem import Problem, Tables
from aimaq.fitting.uncertainty.inference import Inference


class Prediction(Immutable, Tabular):
    """The `probabilities` that a fit expects in one context, each between its `low` and `high`.

    The three are tables. The intervals are by profile likelihood, each at the given `level`.
    """

    def __init__(self, context: ObservedTable, values: Array, ends: Array, level: float) -> None:
        self.probabilities, self.low, self.high = (
            ProbabilityTable.unchecked(np.array(column), context.variables)
            for column in (values, *ends.round(11).clip(0, 1).T)
        )
        self.level, self._context = level, context

    def to_sheet(self) -> Sheet:
        columns = (
            table.values.ravel().round(4) for table in (self.probabilities, self.low, self.high)
        )
        rows = (list(row) for row in zip(_answers(self._context), *columns, strict=True))
        title = f"{self._context.label}, with {100 * float(self.level):g}% intervals"
        return Sheet(title, ["Answer", "Predicted", "Low", "High"], rows, len(self.low))


class GroupFit(Immutable, Tabular):
    """One group's part of a fit: its `tables`, and the `model` of the `family` that suits them."""

    def __init__(self, inference: Inference, key: Hashable) -> None:
        self.inference, self._problem, self._key = inference, inference.problem, key
        self.family = self._problem.parameters.families[key]
        self.tables = self._problem.groups[key]

    @property
    def _cells(self) -> slice:
        return self._problem.cells[self._key]

    @cached_property
    def model(self) -> ProbabilityModel[Any, Any]:
        """The fitted model. If others fit as well, it refuses a query on which they differ."""
        others = [self._problem.model(point, self._key) for point in self.inference.equivalents[1:]]
        if not others:
            return self.unchecked_model
        stimuli: dict[str, list[float]] = {}
        for name, value in (pair for table in self.tables for pair in table.where.items()):
            stimuli.setdefault(name, []).append(float(value))
        return CheckedModel([self.unchecked_model, *others], stimuli)

    @cached_property
    def unchecked_model(self) -> ProbabilityModel[Any, Any]:
        """One of the best models. What the data leave open depends, in it, on the search's seed."""
        return self._problem.model(self.inference.point, self._key)

    @property
    def parameters(self) -> dict[str, float]:
        """Each parameter's value, the fixed ones too."""
        values = self.inference.values[self._problem.parameters.places[self._key]]
        return dict(zip(self.family.parameter_names, values.tolist(), strict=True))

    @property
    def predicted(self) -> list[ProbabilityTable]:
        """The model's probabilities for each table."""
        ends = np.cumsum([len(table.proportions) for table in self.tables])
        parts = np.split(self.inference.predicted[self._cells].copy(), ends[:-1])
        return [
            ProbabilityTable.unchecked(part, table.variables)
            for part, table in zip(parts, self.tables, strict=True)
        ]

    @property
    def n(self) -> float | None:
        """The number of answers in all the tables, if known."""
        return sum(table.n or 0 for table in self.tables) or None

    @cached_property
    def kl(self) -> float:
        """The Kullback-Leibler divergence from the data, in nats per answer."""
        from scipy.special import kl_div

        problem, cells = self._problem, self._cells
        terms = kl_div(problem.loss.observed[cells], self.inference.predicted[cells])
        share = problem.loss.counts[cells].sum() / problem.loss.counts.sum()
        return max(float(terms @ problem.loss.shares[cells] / share), 0.0)

    @property
    def g2(self) -> float | None:
        """The likelihood-ratio statistic: 2 sum n log(observed / predicted)."""
        return None if self.n is None else 2 * self.n * self.kl

    @property
    def log_likelihood(self) -> float | None:
        """The sum of n log p over the cells, without the multinomial coefficients."""
        from scipy.special import xlogy

        terms = xlogy(self._problem.loss.counts, self.inference.predicted)[self._cells]
        return None if self.n is None else float(terms.sum())

    def score(self, tables: Tables) -> float:
        """The sum of n log p over other `tables`, such as those that were held out.

        It refuses a table in a context that the fit does not determine.
        """
        tables = as_tables(tables)
        counts = np.concatenate([table.counts.values.ravel() for table in tables])
        wider, cells = self._widened(tables)
        fitted = set(map(_question, self.tables))
        new = [table for table in tables if _question(table) not in fitted]
        if new and not self._determines(new):
            first = next((table for table in new if not self._determines([table])), new[0])
            first.predicted_by(
                self.unchecked_model
            )  # it may know more, such as which phases were unseen
            raise AimaqError(
                f"The fitted tables do not determine {first.label}, so models that fit equally "
                "well would score it differently. Fit a table of that context too, or see the "
                "range with predict."
            )
        unseen = np.zeros(len(wider.loss.counts))
        unseen[cells] = counts
        return wider.score(unseen, self.inference.point)

    def determines(
        self,
        *variables: RandomVariable,
        given: Terms = (),
        observed: Variables = (),
        where: Mapping[Any, float] | None = None,
    ) -> bool:
        """Whether all the models that fit equally well agree on P(`variables` given `given`).

        The arguments are those of an `ObservedTable`.
        """
        context = _context(variables, given, observed, where)
        if self._problem.with_contexts(self._key, [context]) is None:
            return False
        return self._determines([context])

    def _determines(self, tables: Sequence[ObservedTable]) -> bool:
        """Whether the probabilities of all the answers in these tables are determined."""
        wider, cells = self._widened(tables)
        answered = np.concatenate([table.proportions.values.ravel() > 0 for table in tables])
        return self.inference.determines(wider, cells[answered])

    def predict(
        self,
        *variables: RandomVariable,
        given: Terms = (),
        observed: Variables = (),
        where: Mapping[Any, float] | None = None,
        level: float = 0.95,
    ) -> Prediction:
        """P(`variables` given `given`), with an interval for each probability.

        An interval holds the values of all the models that the data cannot reject at this `level`,
        so it stays wide where the data do not determine the prediction. The other arguments are
        those of an `ObservedTable`.
        """
        context = _context(variables, given, observed, where)
        wider, cells = self._widened([context])
        values = context.predicted_by(self.unchecked_model).values.ravel()
        return Prediction(
            context, values, self.inference.cell_intervals(level, wider, cells), level
        )

    def _widened(self, tables: Sequence[ObservedTable]) -> tuple[Problem, Array]:
        """The problem with more contexts, and the places of their cells."""
        key, known = self._key, self.family.parameter_names
        if (wider := self._problem.with_contexts(key, tables)) is None:
            self.family.predictor(tables)  # a family of symbols knows best what is wrong
            needed = self.family.for_tables([*self.tables, *tables]).parameter_names
            raise AimaqError(
                f"This context needs {listing(n for n in needed if n not in known)}, which no "
                "fitted table saw. Fit a table of this context too."
            )
        if np.isnan(wider.predict(self.inference.point[None])[0]).any():
            for table in tables:
                table.predicted_by(self.unchecked_model)  # says why there is no such probability
        return wider, np.arange(self._problem.cells[key].stop, wider.cells[key].stop)

    def _rows(self) -> Iterator[list[object]]:
        for table, predicted in zip(self.tables, self.predicted, strict=True):
            for answer, seen, expected in zip(
                _answers(table), table.proportions, predicted, strict=True
            ):
                yield [table.label, answer, round(seen, 4), round(expected, 4)]

    def to_sheet(self) -> Sheet:
        return Sheet(
            f"Fit of {type(self.family).__name__} to the group {self._key}",
            ["Table", "Answer", "Observed", "Predicted"],
            self._rows(),
            len(self._problem.loss.counts[self._cells]),
            [f"KL = {self.kl:.4g}" if self.g2 is None else f"G2 = {self.g2:.4f}"],
        )


def _context(
    variables: tuple[RandomVariable, ...],
    given: Terms,
    observed: Variables,
    where: Mapping[Any, float] | None,
) -> ObservedTable:
    if not variables or not all(isinstance(v, RandomVariable) for v in variables):
        raise TypeError(
            f"Found {listing(variables)}, but expected the variables to predict, as in "
            "predict(B, given=A.eq(True))."
        )
    ones = np.ones(shape_of(variables))
    return ObservedTable(ones, *variables, given=given, observed=observed, where=where or {})


def _question(table: ObservedTable) -> Hashable:
    return table.variables, table.given, table.observed, frozenset(table.where.items())


def _answers(table: ObservedTable) -> Iterator[str]:
    return (", ".join(map(str, cell)) for cell in product(*(v.values for v in table.variables)))
