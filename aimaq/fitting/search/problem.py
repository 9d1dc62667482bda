"""A family and some data as a function to minimise."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError, ImpossibleEvidenceError, listing
from aimaq._support.immutable import Immutable, altered
from aimaq._support.numbers import Array
from aimaq._support.tolerances import NOISE
from aimaq.core.model import ProbabilityModel
from aimaq.data.judgement import Judgement, as_data
from aimaq.data.observed import ObservedTable
from aimaq.fitting.families.family import Family, Jacobian, Predictor
from aimaq.fitting.search.coordinates import Coordinates
from aimaq.fitting.search.losses import Loss, Residuals, SquaredError, loss_of
from aimaq.fitting.search.parameters import Parameters, Restrictions
from aimaq.fitting.search.surface import Evaluation, Surface

Tables: TypeAlias = ObservedTable | Judgement | Iterable[ObservedTable] | Iterable[Judgement]
Data: TypeAlias = Tables | Mapping[Any, Tables]
Groups: TypeAlias = dict[Hashable, tuple[ObservedTable, ...]]

MAX_TRIES = 200  # random points for each one that has a model
BATCH_CELLS = 2**20


def as_groups(data: Data) -> Groups:
    """The tables of each group. Data without groups have the one key None."""
    if not isinstance(data, Mapping):
        return {None: as_data(data)}
    groups = {key: as_data(tables) for key, tables in data.items()}
    as_data([table for tables in groups.values() for table in tables])  # all are of one kind
    names = set(map(str, groups))
    if len(groups) > 1 and (None in groups or len(names) < len(groups)):
        raise AimaqError("Each group needs a key that prints differently, and is not None.")
    return groups


class Problem(Immutable):
    """A `loss` between some data and a family's predictions, as a function of the free parameters.

    A *point* is a row of values for those parameters. The cells of all the tables of all the
    `groups` stand in one row too, and so do the predictions for them.
    """

    def __init__(
        self,
        family: Family,
        data: Groups | Sequence[ObservedTable],
        options: Restrictions | None = None,
    ) -> None:
        self.groups: Groups = data if isinstance(data, dict) else {None: tuple(data)}
        families = {key: family.for_tables(tables) for key, tables in self.groups.items()}
        self.parameters = Parameters(families, options or Restrictions())
        self.loss = loss_of(self.tables)

    @cached_property
    def tables(self) -> tuple[ObservedTable, ...]:
        return tuple(table for tables in self.groups.values() for table in tables)

    @property
    def is_judged(self) -> bool:
        """Whether the data are judgements, and not counts."""
        return isinstance(self.loss, SquaredError)

    @property
    def redundant(self) -> bool:
        return any(family.redundant for family in self.parameters.families.values())

    @cached_property
    def cells(self) -> dict[Hashable, slice]:
        """Where each group's cells are."""
        end, cells = 0, {}
        for key, tables in self.groups.items():
            cells[key] = slice(end, end + sum(len(table.proportions) for table in tables))
            end = cells[key].stop
        return cells

    @cached_property
    def batch(self) -> int:
        """How many points to work on at once."""
        width = len(self.parameters.free) + 1
        cells = BATCH_CELLS * min(len(self.groups), 4)  # each group's call has its overhead
        return max(cells // ((len(self.loss.counts) + width) * width), 1)

    @cached_property
    def _predictors(self) -> dict[Hashable, Predictor]:
        families = self.parameters.families
        return {key: families[key].predictor(tables) for key, tables in self.groups.items()}

    @cached_property
    def _constraints(self) -> dict[Hashable, Predictor]:
        families = self.parameters.families
        slacks = {key: families[key].constraints(tables) for key, tables in self.groups.items()}
        return {key: slack for key, slack in slacks.items() if slack}

    @property
    def has_curved_constraints(self) -> bool:
        """Whether it has any besides the orders among its parameters."""
        return bool(self._constraints)

    @cached_property
    def _columns(self) -> dict[Hashable, tuple[Array, Array]]:
        return {key: self.parameters.columns(key) for key in self.groups}

    def with_counts(self, counts: Array) -> Self:
        """The same contexts with other answers, such as a resample's. A table may have none."""
        return self._lend(altered(self, loss=altered(self.loss, counts=counts)))

    def with_proportions(self, observed: Array) -> Self:
        """Likewise, with as many answers in each table as it has now."""
        return self.with_counts(observed * self.loss.answers)

    def with_stimuli_less(self, shifts: Mapping[str, float]) -> Self:
        """The same answers, with some stimuli measured from another origin."""
        groups = {
            key: tuple(t.with_stimuli_less(shifts) for t in ts) for key, ts in self.groups.items()
        }
        return altered(self, groups=groups)

    def of_group(self, key: Hashable) -> Self:
        """One group by itself."""
        groups = {key: self.groups[key]}
        loss = self._loss_for(groups, self.loss.counts[self.cells[key]])
        parameters = self.parameters.of_group(key)
        return self._lend(altered(self, groups=groups, parameters=parameters, loss=loss))

    def _loss_for(self, groups: Groups, counts: Array) -> Loss:
        sizes = [len(table.proportions) for tables in groups.values() for table in tables]
        return altered(self.loss, sizes=np.array(sizes), counts=counts)

    def _with_empty_cells(self, groups: Groups, key: Hashable, count: int) -> Loss:
        """The loss of `groups`, which have so many more cells at one group's end."""
        counts = np.insert(self.loss.counts, self.cells[key].stop, np.zeros(count))
        return self._loss_for(groups, counts)

    def _lend(self, other: Self) -> Self:
        """Predictors do not depend on the counts, so they are built once."""
        for name in ("_predictors", "_constraints"):
            built = getattr(self, name)
            vars(other)[name] = {key: built[key] for key in built if key in other.groups}
        return other

    def with_contexts(self, key: Hashable, tables: Sequence[ObservedTable]) -> Self | None:
        """With more tables at a group's end, which are predicted but count for nothing.

        None if they need parameters that the fit does not have.
        """
        groups = self.groups | {key: (*self.groups[key], *tables)}
        families = self.parameters.families
        family = families[key].for_tables(groups[key])
        if tuple(family.parameter_names) != tuple(families[key].parameter_names):
            return None
        loss = self._with_empty_cells(groups, key, sum(len(table.proportions) for table in tables))
        parameters = altered(self.parameters, families=families | {key: family})
        return altered(self, groups=groups, parameters=parameters, loss=loss)

    def with_mean(self, key: Hashable, table: ObservedTable, shares: Array) -> Self:
        """With two more cells for a group: the mean of `shares` over a table, and 1 less that."""
        full = self.with_contexts(key, [table])
        assert full is not None
        start = self.cells[key].stop - self.cells[key].start
        weights_of = full._predictors[key]
        fold = np.column_stack([shares, 1 - shares])

        def folded(cells: Array) -> Array:
            mean = np.einsum("pc...,cm->pm...", cells[:, start:], fold)
            return np.concatenate([cells[:, :start], mean], axis=1)

        def predictor(points: Array) -> tuple[Array, Jacobian]:
            weights, jacobian = weights_of(points)
            return folded(weights), lambda rows: folded(jacobian(rows))

        first = table.variables[0]
        two_cells = Judgement(0.5, first.eq(first.values[0]), given=table.given, where=table.where)
        groups = self.groups | {key: (*self.groups[key], two_cells.table)}
        loss = self._with_empty_cells(groups, key, 2)
        wider = altered(full, groups=groups, loss=loss)
        vars(wider).update(
            _predictors=full._predictors | {key: predictor}, _constraints=full._constraints
        )
        return wider

    def model(self, point: Array, key: Hashable = None) -> ProbabilityModel[Any, Any]:
        parameters = self.parameters
        return parameters.families[key].model(parameters.complete(point)[parameters.places[key]])

    def by_model(self, point: Array) -> Array:
        """Each cell's probability from the models themselves, which is slow but says why not."""
        tables = []
        for key, observed in self.groups.items():
            model = self.model(point, key)
            tables += [table.predicted_by(model) for table in observed]
        return np.concatenate([table.values.ravel() for table in tables])

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Random points whose models allow the data, or else at least predict every table.

        If there is none, it says why.
        """
        good, poor, tried = list[Array](), list[Array](), 0
        while len(good) < count and tried < MAX_TRIES * (len(good) + 1):
            wanted = max(count - len(good), tried // 4)  # more at once, if few have been good
            points = self.parameters.draw(rng, min(wanted, self.batch))
            predicted, _ = self.predict(points)
            good += list(points[np.isfinite(self.loss(predicted))])
            poor += list(points[np.isfinite(predicted).all(axis=1)])
            tried += len(points)
        if not poor:
            raise self._no_model(points[0])
        return np.array((good or poor)[:count])

    def _no_model(self, point: Array) -> AimaqError:
        try:
            self.by_model(point)
        except AimaqError as error:
            if not len(point) or isinstance(error, ImpossibleEvidenceError):
                return error
            values = self.parameters.complete(point)[self.parameters.free]
            where = listing(map("{}={:.4g}".format, self.parameters.free_names, values), 8)
            return AimaqError(
                f"There is no model at any values of the parameters that were tried. At {where}: "
                f"{error} Check the formulas, and the bounds of their symbols."
            )
        return AimaqError("No values of the parameters that were tried predict every table.")

    def _slack(self, points: Array) -> tuple[Array, Jacobian]:
        """That of the families' constraints, and then that of the orders among parameters."""
        parts = []
        if self._constraints:
            parts.append(self._side_by_side(self._constraints, points))
        if len(self.parameters.orders):
            parts.append(self.parameters.order_slack(points))
        slack = np.hstack([values for values, _ in parts])
        return slack, lambda rows: np.hstack([jacobian(rows) for _, jacobian in parts])

    def in_coordinates(self, coordinates: Coordinates, rescaled: Array | None = None) -> Self:
        parameters = self.parameters.in_coordinates(coordinates, rescaled)
        return self._lend(altered(self, parameters=parameters))

    def _side_by_side(
        self, functions: Mapping[Hashable, Predictor], points: Array
    ) -> tuple[Array, Jacobian]:
        """Each group's function of its family's parameters, as one function of the free ones."""
        full, places = self.parameters.complete(points), self.parameters.places
        parts = {key: function(full[:, places[key]]) for key, function in functions.items()}
        values = np.concatenate([part for part, _ in parts.values()], axis=1)

        def jacobian(rows: Array) -> Array:
            axes = self.parameters.coordinates.axes
            if None in parts and points.shape == full.shape:  # no groups, and nothing fixed
                _, only_jacobian = parts[None]
                return only_jacobian(rows) if axes is None else only_jacobian(rows) @ axes
            result = np.zeros((len(rows), values.shape[1], points.shape[1]))
            start = 0
            for key, (part, its_jacobian) in parts.items():
                own, columns = self._columns[key]
                block = its_jacobian(rows)[..., own]
                block = block if axes is None else block @ axes[np.ix_(columns, columns)]
                result[:, start : start + part.shape[1], columns] = block
                start += part.shape[1]
            return result

        return values, jacobian

    def predict(self, points: Array) -> tuple[Array, Jacobian]:
        """Each cell's probability at each point, or NaN where there is no model."""
        weights, weights_jacobian = self._side_by_side(self._predictors, points)
        totals = self.loss.table_totals(weights)
        predicted = numbers.divide(weights, totals)
        if len(self.parameters.orders):
            slack, _ = self.parameters.order_slack(points)
            predicted[(slack < -NOISE).any(axis=1)] = np.nan

        def jacobian(rows: Array) -> Array:
            """The quotient rule, in place, since these are the largest arrays of a fit."""
            of_weights = weights_jacobian(rows)
            result = self.loss.table_totals(of_weights).astype(float, copy=False)
            result *= -predicted[rows, :, None]
            result += of_weights
            result /= totals[rows, :, None]
            return result

        return predicted, jacobian

    def predictions(self, points: Array) -> Array:
        """The same without derivatives, for any number of points."""
        if not len(points):
            return np.zeros((0, len(self.loss.counts)))
        return np.vstack([self.predict(chunk)[0] for chunk in self.in_batches(points)])

    def losses(self, points: Array) -> Array:
        return self.loss(self.predictions(points))

    def in_batches(self, rows: Array) -> list[Array]:
        """Some rows, in parts of at most `batch`."""
        return np.array_split(rows, max(math.ceil(len(rows) / self.batch), 1))

    def surface(self, loss: Loss | None = None, observed: Array | None = None) -> Surface:
        """What a descent minimises: the problem's loss, or another of the same data.

        With `observed`, each descent fits its own row of proportions.
        """
        loss = loss or self.loss

        def evaluate(points: Array, descents: Array) -> Evaluation:
            predicted, jacobian = self.predict(points)
            seen = None if observed is None else observed[descents]

            def residuals(rows: Array) -> Residuals:
                return loss.residuals(
                    predicted[rows], jacobian(rows), None if seen is None else seen[rows]
                )

            return loss(predicted, seen), residuals

        slack = self._slack if self._constraints or len(self.parameters.orders) else None
        return Surface(evaluate, self.parameters.low, self.parameters.high, slack)

    def score(self, counts: Array, point: Array) -> float:
        """The log-likelihood of unseen `counts`. What a bound rules out has probability 0."""
        near, exact = self.predictions(np.array([point, self.parameters.on_bounds(point)]))
        predicted = near if self.is_judged else np.where(exact <= 0, 0, near)
        return self.loss.log_likelihood(predicted, counts)
