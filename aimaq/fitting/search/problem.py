"""A family and some data as a function to minimise."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.immutable import Immutable, altered
from aimaq._support.numbers import Array
from aimaq.core.model import ProbabilityModel
from aimaq.data.observed import ObservedTable, as_tables
from aimaq.fitting.families.family import Family, Predictor, Slopes
from aimaq.fitting.search.descent import Linearised, Surface
from aimaq.fitting.search.parameters import Bounds, Parameters, Values

Tables: TypeAlias = ObservedTable | Iterable[ObservedTable]
Data: TypeAlias = Tables | Mapping[Any, Tables]
Groups: TypeAlias = dict[Hashable, tuple[ObservedTable, ...]]

FLOOR = 1e-13  # a predicted probability is taken as at least this, where it divides
MAX_TRIES = 200  # random points for each one that has a model
BATCH_CELLS = 2**20


def as_groups(data: Data) -> Groups:
    """The tables of each group. Data without groups have the one key None."""
    if not isinstance(data, Mapping):
        return {None: as_tables(data)}
    groups = {key: as_tables(tables) for key, tables in data.items()}
    as_tables([table for tables in groups.values() for table in tables])  # all have n, or none
    if len(groups) > 1 and (None in groups or len(set(map(str, groups))) < len(groups)):
        raise AimaqError("Each group needs a key that prints differently, and is not None.")
    return groups


class Problem(Immutable):
    """The Kullback-Leibler divergence of a family's predictions from the tables, per answer.

    The cells of all the tables stand in one row, and so do their `counts`.
    """

    def __init__(
        self,
        family: Family,
        data: Groups | Sequence[ObservedTable],
        fixed: Values | None = None,
        shared: Iterable[str] = (),
        bounds: Bounds | None = None,
    ) -> None:
        self.groups: Groups = data if isinstance(data, dict) else {None: tuple(data)}
        families = {key: family.for_tables(tables) for key, tables in self.groups.items()}
        self.parameters = Parameters(families, fixed or {}, shared, bounds or {})
        self.counts = np.concatenate(
            [table.proportions.values.ravel() * (table.n or 1) for table in self.tables]
        )

    @cached_property
    def tables(self) -> tuple[ObservedTable, ...]:
        return tuple(table for tables in self.groups.values() for table in tables)

    @property
    def redundant(self) -> bool:
        return any(family.redundant for family in self.parameters.families.values())

    @cached_property
    def sizes(self) -> Array:
        return np.array([len(table.proportions) for table in self.tables], int)

    @cached_property
    def firsts(self) -> Array:
        """Where each table's cells begin."""
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @cached_property
    def cells(self) -> dict[Hashable, slice]:
        """Where each group's cells are."""
        end, cells = 0, {}
        for key, tables in self.groups.items():
            cells[key] = slice(end, end := end + sum(len(table.proportions) for table in tables))
        return cells

    @cached_property
    def observed(self) -> Array:
        totals = self._by_table(self.counts[None])[0]
        return np.asarray(self.counts / np.where(totals > 0, totals, 1))

    @cached_property
    def shares(self) -> Array:
        """For each cell, its table's share of all the answers."""
        return np.asarray(self._by_table(self.counts[None])[0] / (self.counts.sum() or 1))

    @cached_property
    def batch(self) -> int:
        """How many points to work on at once."""
        width = len(self.parameters.free) + 1
        cells = BATCH_CELLS * min(len(self.groups), 4)  # each group's call has its overhead
        return max(cells // ((len(self.counts) + width) * width), 1)

    @cached_property
    def _predictors(self) -> dict[Hashable, Predictor]:
        families = self.parameters.families
        return {key: families[key].predictor(tables) for key, tables in self.groups.items()}

    @cached_property
    def _walls(self) -> dict[Hashable, Predictor]:
        families = self.parameters.families
        return {k: walls for k, ts in self.groups.items() if (walls := families[k].walls(ts))}

    @cached_property
    def _columns(self) -> dict[Hashable, tuple[Array, Array]]:
        return {key: self.parameters.columns(key) for key in self.groups}

    def with_counts(self, counts: Array) -> Self:
        """The same contexts with other answers, such as a resample's. A table may have none."""
        return self._lend(altered(self, counts=counts))

    def of_group(self, key: Hashable) -> Self:
        """One group by itself."""
        parameters, counts = self.parameters.of_group(key), self.counts[self.cells[key]]
        groups = {key: self.groups[key]}
        return self._lend(altered(self, groups=groups, parameters=parameters, counts=counts))

    def _lend(self, other: Self) -> Self:
        """Predictors do not depend on the counts, so they are built once."""
        for name in ("_predictors", "_walls"):
            vars(other)[name] = {k: f for k, f in getattr(self, name).items() if k in other.groups}
        return other

    def with_contexts(self, key: Hashable, tables: Iterable[ObservedTable]) -> Self | None:
        """With more tables at a group's end, which count for nothing.

        None if they need parameters that the fit does not have.
        """
        groups = self.groups | {key: (*self.groups[key], *tables)}
        families, known = self.parameters.families, self.parameters.families[key].parameter_names
        if tuple((family := families[key].for_tables(groups[key])).parameter_names) != tuple(known):
            return None
        added = sum(len(table.proportions) for table in groups[key][len(self.groups[key]) :])
        counts = np.insert(self.counts, self.cells[key].stop, np.zeros(added))
        parameters = altered(self.parameters, families=families | {key: family})
        return altered(self, groups=groups, parameters=parameters, counts=counts)

    def model(self, point: Array, key: Hashable = None) -> ProbabilityModel[Any, Any]:
        parameters = self.parameters
        return parameters.families[key].model(parameters.complete(point)[parameters.places[key]])

    def by_model(self, point: Array) -> Array:
        """Each cell's probability from the models themselves, which is slow but says why not."""
        models = {key: self.model(point, key) for key in self.groups}
        tables = (t.predicted_by(models[key]) for key, ts in self.groups.items() for t in ts)
        return np.concatenate([table.values.ravel() for table in tables])

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Random points whose models allow the data, or else at least predict every table.

        If there is none, it says why.
        """
        good, poor, tried = list[Array](), list[Array](), 0
        while len(good) < count and tried < MAX_TRIES * (len(good) + 1):
            points = self.parameters.draw(rng, min(max(count - len(good), tried // 4), self.batch))
            predicted, _ = self.predict(points)
            good += list(points[np.isfinite(self.divergence(predicted))])
            poor += list(points[np.isfinite(predicted).all(axis=1)])
            tried += len(points)
        if not poor:
            self.by_model(points[0])
            raise AimaqError("No values of the parameters that were tried predict every table.")
        return np.array((good or poor)[:count])

    def _gathered(
        self, functions: Mapping[Hashable, Predictor], points: Array
    ) -> tuple[Array, Slopes]:
        """The groups' functions side by side, as one function of the free parameters."""
        full, places = self.parameters.complete(points), self.parameters.places
        parts = {key: function(full[:, places[key]]) for key, function in functions.items()}
        values = np.concatenate([part for part, _ in parts.values()], axis=1)

        def slopes(rows: Array) -> Array:
            if None in parts and points.shape == full.shape:
                return parts[None][1](rows)
            result, end = np.zeros((len(rows), values.shape[1], points.shape[1])), 0
            for key, (part, part_slopes) in parts.items():
                own, columns = self._columns[key]
                span = slice(end, end := end + part.shape[1])
                result[:, span, columns] = part_slopes(rows)[..., own]
            return result

        return values, slopes

    def predict(self, points: Array) -> tuple[Array, Slopes]:
        """Each cell's probability, or NaN, and a function for the derivatives of some rows."""
        weights, weight_slopes = self._gathered(self._predictors, points)
        totals = self._by_table(weights)
        predicted = numbers.divide(weights, totals)

        def slopes(rows: Array) -> Array:
            """The quotient rule, in place, since these are the largest arrays of a fit."""
            result = self._by_table(raw := weight_slopes(rows)).astype(float, copy=False)
            result *= -predicted[rows, :, None]
            result += raw
            result /= totals[rows, :, None]
            return result

        return predicted, slopes

    def _by_table(self, cells: Array) -> Array:
        return np.add.reduceat(cells, self.firsts, axis=1).repeat(self.sizes, axis=1)

    def divergence(self, predicted: Array, observed: Array | None = None) -> Array:
        """For each row of predictions. It is infinite where an answer is held to be impossible.

        Each row may have its own `observed` proportions, as resamples do.
        """
        from scipy.special import kl_div

        observed = self.observed if observed is None else observed
        divergence = kl_div(observed, np.maximum(predicted, 0)) @ self.shares
        return np.where(np.isnan(divergence), np.inf, np.maximum(divergence, 0))

    def linearised(
        self, predicted: Array, slopes: Array, observed: Array | None = None
    ) -> tuple[Array, Array]:
        """A and r such that A'r is minus the gradient, and A'A is the Fisher information."""
        observed = self.observed if observed is None else observed
        scale = np.sqrt(self.shares / np.maximum(predicted, FLOOR))
        return slopes * scale[..., None], (observed - predicted) * scale

    def surface(
        self, loss: Callable[[Array, Array], tuple[Array, Linearised]] | None = None
    ) -> Surface:
        """The divergence, or another `loss`, over the range of the parameters."""
        walls = (lambda points: self._gathered(self._walls, points)) if self._walls else None
        return Surface(loss or self._loss, self.parameters.low, self.parameters.high, walls)

    def _loss(self, points: Array, _: Array) -> tuple[Array, Linearised]:
        predicted, slopes = self.predict(points)
        return self.divergence(predicted), lambda r: self.linearised(predicted[r], slopes(r))

    def hellinger(self, points: Array, _: Array) -> tuple[Array, Linearised]:
        """A loss that is like the divergence near a good fit, but finite at a probability of 0."""
        predicted, slopes = self.predict(points)
        roots, weights = np.sqrt(np.maximum(predicted, FLOOR)), np.sqrt(self.shares)
        residual = 2 * weights * (np.sqrt(self.observed) - roots)
        losses = np.where(np.isnan(roots).any(axis=1), np.inf, (residual**2).sum(axis=1) / 2)
        return losses, lambda r: (slopes(r) * (weights / roots[r])[..., None], residual[r])

    def score(self, counts: Array, point: Array) -> float:
        """The sum of n log p over unseen answers. What a bound rules out has probability 0."""
        from scipy.special import xlogy

        near, exact = self.predict(np.array([point, self.parameters.on_bounds(point)]))[0]
        return float(xlogy(counts, np.where(exact <= 0, 0, near))[counts > 0].sum())
