"""Variable elimination for many values of a network's tables at once. AIMA 3e, chapter 14.

Multiplied out as formulas, a network's answers would be long, and their terms would cancel.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import cells_in
from aimaq._support.numbers.dual import Dual
from aimaq.classical.network import BayesianNetwork
from aimaq.core.query import Query
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import cells_of
from aimaq.fitting.families.batch import Batch

Scope = tuple[RandomVariable, ...]
Factor = tuple[Scope, Dual]


class _Plan(NamedTuple):
    scopes: Mapping[int, Scope]
    """The variables of each table that matters, by its number."""
    offsets: Mapping[RandomVariable, int]
    order: Mapping[RandomVariable, Scope]
    """The hidden variables in turn, each with those of the factor that it leaves."""
    asked: Scope
    cells: Array


def eliminated(network: BayesianNetwork, queries: Sequence[Query]) -> Batch:
    """The queries as a batch, whose arrays are the tables above the variables that they name."""
    numbers: dict[RandomVariable, int] = {}
    plans = []
    for query in queries:
        scopes = {
            numbers.setdefault(v, len(numbers)): (*network.parents(v), v)
            for v in network.graph.ancestors(query.asked)
        }
        grid, offsets = query.grid(), {v: v.offset(x) for v, x in query.assigned.items()}
        order = _order(scopes.values(), query)
        plans.append(_Plan(scopes, offsets, order, grid.variables, cells_of(query, grid)))
    products = [p.asked for p in plans] + [(v, *s) for p in plans for v, s in p.order.items()]
    return Batch(
        [network.cpt(variable).values for variable in numbers],
        partial(_weights, plans),
        uses=[list(plan.scopes) for plan in plans],
        work=max(map(cells_in, products), default=0),
    )


def _order(scopes: Iterable[Scope], query: Query) -> dict[RandomVariable, Scope]:
    """Always the hidden variable that leaves the smallest factor."""
    near: dict[RandomVariable, dict[RandomVariable, None]] = {}
    for scope in scopes:
        for variable in scope:
            near.setdefault(variable, {}).update(
                {v: None for v in scope if v not in query.assigned}
            )
    hidden, order = [variable for variable in near if variable not in query.asked], {}
    while hidden:
        hidden.remove(variable := min(hidden, key=lambda v: cells_in(near[v]) // v.size))
        order[variable] = left = tuple(v for v in near[variable] if v != variable)
        for other in left:
            near[other] |= dict.fromkeys(left)
            del near[other][variable]
    return order


def _weights(plans: Sequence[_Plan], tables: list[Dual]) -> list[Dual]:
    weights = []
    for scopes, offsets, order, asked, cells in plans:
        factors = [
            (
                tuple(v for v in scope if v not in offsets),
                tables[number][:, *(offsets.get(v, slice(None)) for v in scope)],
            )
            for number, scope in scopes.items()
        ]
        for variable, left in order.items():
            summed = _product([f for f in factors if variable in f[0]], (*left, variable)).sum(-1)
            factors = [f for f in factors if variable not in f[0]] + [(left, summed)]
        weights.append(_product(factors, asked).reshape(-1, len(cells)) @ cells)
    return weights


def _product(factors: Sequence[Factor], variables: Scope) -> Dual:
    """The pointwise product over `variables`, up to a scale that keeps it from underflow."""
    product: Dual | None = None
    for scope, table in factors:
        axes = [0, *(1 + scope.index(v) for v in variables if v in scope)]
        table = Dual(table.value.transpose(axes), table.slopes.transpose(0, *np.add(axes, 1)))
        table = table[:, *(slice(None) if v in scope else None for v in variables)]
        product = table if product is None else product * table
        largest = product.value.max(axis=tuple(range(1, len(variables) + 1)), keepdims=True)
        product = product * 2.0 ** -np.frexp(largest)[1]
    assert product is not None
    return product
