"""The classical rival with a structure: all Bayesian networks that have the same arrows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from aimaq._support.errors import AimaqError, check_size, listing
from aimaq._support.numbers import Array, as_floats
from aimaq._support.numbers.cells import cells_in, shape_of
from aimaq._support.numbers.dual import Dual, concatenate
from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.structure import graph_of, listed
from aimaq.core.axes import check_basic, check_distinct
from aimaq.core.query import Query, Variables, variables_of
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable
from aimaq.fitting.batch_network import eliminated
from aimaq.fitting.families.batch import Batch, with_slopes
from aimaq.fitting.families.family import Predictor, Slopes
from aimaq.fitting.families.joint import ConditionalFamily, cells_of_worlds

Structure: TypeAlias = Mapping[RandomVariable, Variables] | BayesianNetwork
Parents: TypeAlias = Mapping[RandomVariable, Sequence[RandomVariable]]

MAX_PARAMETERS = 2**11
FEW_WORLDS = 2**9  # one joint of this size is quicker than an elimination for each table


class NetworkFamily(ConditionalFamily):
    """All Bayesian networks with the same arrows. The parameters are named as in a `JointFamily`.

    Args:
        structure: Each variable with its parents, or a network whose arrows to take. A variable
            that no table mentions is hidden.
        known: The CPTs that are not to be fitted.

    >>> Plan, Final = RandomVariable("Plan"), RandomVariable("Final")
    >>> NetworkFamily({Plan: [], Final: [Plan]}).parameter_names
    ('P(Plan=True)', 'P(Final=True given Plan=True)', 'P(Final=True given Plan=False)')
    """

    starts = 16  # with hidden variables or partial tables, the likelihood can have several peaks

    def __init__(self, structure: Structure, known: Iterable[CPT] = ()) -> None:
        self._parents = parents_of(structure)
        cpts = listed(known, CPT, "`known`")
        check_distinct(cpt.variable for cpt in cpts)
        for cpt in cpts:
            check_arrows(cpt, self._parents, "A known CPT")
        self._known = {cpt.variable: cpt for cpt in cpts}
        self.variables = tuple(self._parents)
        self._free = {v: own for v, own in self._parents.items() if v not in self._known}
        size = sum(math.prod(shape_of(own)) * (v.size - 1) for v, own in self._free.items())
        check_size(size, "This family", "Use learn_network.", MAX_PARAMETERS, "parameters")
        super().__init__(self._free)

    def _tables(self, points: Dual) -> dict[RandomVariable, Dual]:
        """Each CPT's values, with an axis for the points in front."""
        count, end, tables = points.shape[0], 0, {}
        for variable, parents in self._free.items():
            shape = (*shape_of(parents), variable.size - 1)
            shares = points[:, end : (end := end + math.prod(shape))].reshape(count, *shape)
            # Each value takes its share of what those before it have left.
            left, columns = Dual.constant(np.ones((count, *shape[:-1])), len(points.slopes)), []
            for share in shares.columns():
                columns.append(left * share)
                left = left * (1 - share)
            tables[variable] = concatenate([column[..., None] for column in [*columns, left]])
        for variable, cpt in self._known.items():
            values = as_floats(cpt.values, "A known CPT")[None].repeat(count, axis=0)
            tables[variable] = Dual.constant(values, len(points.slopes))
        return tables

    def model(self, parameters: Any) -> BayesianNetwork:
        tables = self._tables(Dual.constant(self.parameter_vector(parameters)[None]))
        return BayesianNetwork(
            self._known[v] if v in self._known else CPT(v, tables[v].value[0], *parents)
            for v, parents in self._parents.items()
        )

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        network = self.model(np.full(len(self.parameter_names), 0.5))
        queries, cells = [table.query(network) for table in tables], None
        if len(tables) > 1 and cells_in(self.variables) <= FEW_WORLDS:
            queries = [Query(network.vocabulary, network.representation)]
            cells = cells_of_worlds(network, tables)
        batch = eliminated(network, queries)
        size = batch.work * len(self.parameter_names) * self.starts
        check_size(size, "This fit", "Use learn_network.")
        needed = dict.fromkeys(v for query in queries for v in network.graph.ancestors(query.asked))
        return partial(self._predict, batch, list(needed), cells)

    def _predict(
        self, batch: Batch, needed: Sequence[RandomVariable], cells: Array | None, points: Array
    ) -> tuple[Array, Slopes]:
        tables = self._tables(Dual.of_points(points))
        weights = concatenate(batch.weights([tables[variable] for variable in needed]))
        return with_slopes(weights if cells is None else weights @ cells)


def parents_of(structure: Structure) -> dict[RandomVariable, tuple[RandomVariable, ...]]:
    """Each variable's parents, which must all be listed, and form no cycle."""
    if isinstance(structure, BayesianNetwork):
        return {cpt.variable: cpt.parents for cpt in structure.cpts}
    if not isinstance(structure, Mapping) or not structure:
        raise TypeError(
            f"Found {structure!r} for the structure, but expected each variable with its parents, "
            "such as {Cause: [], Effect: [Cause]}."
        )
    check_basic(list(structure))
    parents = {variable: tuple(variables_of(given)) for variable, given in structure.items()}
    names = {variable.name for variable in parents}
    for variable, its_parents in parents.items():
        check_distinct(its_parents)
        if lacking := [parent for parent in its_parents if parent.name not in names]:
            raise AimaqError(
                f"{variable} has the parent {lacking[0]}, which the structure does not list. "
                f"Add it with its own parents, or as {lacking[0]}: []."
            )
    graph_of(parents.items())
    return parents


def check_arrows(cpt: CPT, parents: Parents, what: str) -> None:
    """Refuse a CPT that does not belong to the structure."""
    if cpt.variable not in parents or set(cpt.parents) != set(parents[cpt.variable]):
        raise AimaqError(
            f"{what} gives {cpt.variable} the parents {listing(cpt.parents)}, but the structure "
            "does not. Give both the same variables and arrows."
        )
