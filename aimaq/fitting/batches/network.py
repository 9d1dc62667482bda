"""A network's answers for many values of its tables, by the engine's own variable elimination.

Multiplied out as formulas, the answers would be long, and their terms would cancel.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual, value_of
from aimaq.classical.engine.contraction import Contraction
from aimaq.classical.engine.semirings import FLOATS
from aimaq.classical.network import BayesianNetwork
from aimaq.core.query import Query
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import cells_of
from aimaq.fitting.batches.batch import Batch


def network_batch(network: BayesianNetwork, queries: Sequence[Query]) -> Batch:
    """The queries as a batch, whose arrays are the tables of the `ancestors_of` them."""
    places = {variable: place for place, variable in enumerate(ancestors_of(network, queries))}
    jobs = []
    for query in queries:
        grid, needed = query.grid(), list(network.graph.ancestors(query.asked))
        contraction = Contraction(network.engine, grid.variables, query.assigned, among=needed)
        jobs.append(_Job(contraction, [places[v] for v in needed], cells_of(query, grid)))
    tables = [network.cpt(variable).values for variable in places]
    return Batch(
        tables,
        partial(_weights, jobs),
        uses=[[tables[place] for place in job.tables] for job in jobs],
        work=max((job.contraction.plan.largest for job in jobs), default=0),
    )


def ancestors_of(network: BayesianNetwork, queries: Sequence[Query]) -> list[RandomVariable]:
    """The variables that the queries name, and all above them. No other table can matter."""
    return list(network.graph.ancestors(v for query in queries for v in query.asked))


class _Job(NamedTuple):
    contraction: Contraction
    tables: list[int]
    """The places of the tables that it multiplies."""
    cells: Array
    """A matrix of 0 and 1, from the outcomes to the cells of the query's table."""


def _weights(jobs: Sequence[_Job], tables: list[Dual]) -> list[Dual]:
    weights = []
    for contraction, places, cells in jobs:
        size = tables[0].shape[0]
        inputs = contraction.at_evidence([tables[place] for place in places], (size,))
        outcomes: Any = contraction.plan.run(inputs, _DUALS, batch=size)
        weights.append(outcomes.reshape(size, -1) @ cells)
    return weights


def _scaled_product(subscripts: str, a: Any, b: Any) -> Any:
    """A product of two tables, scaled by a power of 2 for each point so that none underflows."""
    product = np.einsum(subscripts, a, b)
    values = value_of(product)
    largest = values.max(axis=tuple(range(1, values.ndim)), keepdims=True)
    return product * 2.0 ** -np.frexp(largest)[1]


_DUALS = FLOATS._replace(product=_scaled_product, small_product=_scaled_product)
