"""How a model answers for many values of its numbers at once, without being built for each."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import cells_in
from aimaq._support.numbers.dual import Dual
from aimaq._support.numbers.formulas import adds_up_to_one
from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.classical.network import BayesianNetwork
from aimaq.core.model import ProbabilityModel
from aimaq.core.query import Query
from aimaq.fitting.families.family import Slopes

Weights: TypeAlias = Callable[[list[Dual]], Sequence[Dual]]

MAX_CHECKED_WORLDS = 2**12  # a larger model of a user's own is checked in the tables' contexts only


class Batch(NamedTuple):
    """A model's answers to some queries, as a function of some `arrays` of numbers and formulas."""

    arrays: Sequence[Array]
    weights: Weights
    """From the arrays' values, with an axis for the batch in front, to each query's weights.

    Those have a row for each member of the batch, and a column for each cell of the query's table.
    NaN says that there is no model. The function must be picklable.
    """
    uses: Sequence[Sequence[int]] | None = None
    """For each query, the numbers of the arrays that it reads, unless each reads them all."""
    work: int = 0
    """The size of the largest array on the way, if it can be far larger than the `arrays`."""
    margins: Weights | None = None
    """From the same values to rows of numbers that are negative where there is no model."""
    model: ProbabilityModel[Any, Any] | None = None
    """The model with new symbols, if the queries need some that it lacked, such as phases."""
    bounds: Mapping[str, tuple[float, float]] | None = None
    """The ranges of those, by name."""


class Constraints(NamedTuple):
    """What a model demands of its numbers."""

    distributions: Sequence[Array] = ()
    """Arrays that hold a distribution along their last axis."""
    nonnegative: Sequence[Array] = ()
    """Arrays of other numbers that cannot be negative, such as rates."""
    zero: Sequence[Array] = ()
    """Arrays whose entries must come to 0."""


@runtime_checkable
class Batchable(Protocol):
    """A model that is not fitted by the formulas of its `weights`: it has none, or long ones."""

    def batch(self, queries: Sequence[Query]) -> Batch: ...

    def constraints(self) -> Constraints: ...


def constraints_of(model: ProbabilityModel[Any, Any], queries: Sequence[Query] = ()) -> Constraints:
    """Those of a joint or a network. Of any other model, that no weight is negative."""
    if isinstance(model, FullJointDistributionModel):
        return Constraints([model.table.values.ravel()])
    if isinstance(model, BayesianNetwork):
        return Constraints(model.arrays())
    if cells_in(model.representation) <= MAX_CHECKED_WORLDS:
        queries = [Query(model.vocabulary, model.representation), *queries]
    rows = [np.ravel(model.outcomes(query).weights) for query in queries]
    return Constraints(list(filter(adds_up_to_one, rows)), rows)


def with_slopes(rows: Dual) -> tuple[Array, Slopes]:
    """What a family's `predictor` returns, from a `Dual` with a row for each point."""
    return rows.value, lambda chosen: rows.slopes.transpose(1, 2, 0)[chosen]
