"""The classical rival with a structure: all Bayesian networks that have the same arrows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from aimaq._support.errors import AimaqError, check_size, listing
from aimaq._support.numbers import Array, as_floats
from aimaq._support.numbers.cells import cells_in, shape_of
from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.structure import graph_of, listed
from aimaq.core.axes import check_basic, check_distinct
from aimaq.core.query import Query, Variables, variables_of
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.data.observed import ObservedTable
from aimaq.fitting.batches.batch import Batch, side_by_side
from aimaq.fitting.batches.network import ancestors_of, network_batch
from aimaq.fitting.families.family import Family, Jacobian, Predictor, with_jacobian
from aimaq.fitting.families.joint import cells_of_worlds
from aimaq.fitting.families.sticks import ShareProducts, Sticks

Structure: TypeAlias = Mapping[RandomVariable, Variables] | BayesianNetwork
Parents: TypeAlias = Mapping[RandomVariable, Sequence[RandomVariable]]

MAX_PARAMETERS = 2**11
FEW_WORLDS = 2**9  # one joint of this size is quicker than an elimination for each table


class NetworkFamily(Family):
    """All Bayesian networks with the same arrows. The parameters are named as in a `JointFamily`.

    Args:
        structure: Each variable with its parents, or a network whose arrows to take. A variable
            that no table mentions is hidden.
        known: The CPTs that are not to be fitted.

    >>> Plan, Final = RandomVariable("Plan"), RandomVariable("Final")
    >>> NetworkFamily({Plan: [], Final: [Plan]}).parameter_names
    ('P(Plan=True)', 'P(Final=True given Plan=True)', 'P(Final=True given Plan=False)')
    """

    units = 1.0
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
        self._sticks = Sticks(self._free)
        self.parameter_names = self._sticks.names
        self.bounds = ((0, 1),) * len(self.parameter_names)
        self._entries = {variable: self._entries_of(variable) for variable in self.variables}

    def _entries_of(self, variable: RandomVariable) -> ShareProducts:
        """The entries of its CPT, in one row."""
        if variable in self._known:
            values = as_floats(self._known[variable].values, "A known CPT").ravel()
            return ShareProducts(np.zeros((len(values), 0), np.int8), values)
        cells = Grid([*self._parents[variable], variable], {})
        return ShareProducts(self._sticks.signs(variable, cells))

    def start(self, rng: np.random.Generator) -> Array:
        return self._sticks.draw(rng)

    def model(self, parameters: Any) -> BayesianNetwork:
        point = self.parameter_vector(parameters)[None]
        free = {v: CPT(v, self._entries[v](point)[0], *own) for v, own in self._free.items()}
        return BayesianNetwork(map((free | self._known).__getitem__, self.variables))

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        network = self.model(np.full(len(self.parameter_names), 0.5))
        queries, cells = [table.query(network) for table in tables], None
        if len(tables) > 1 and cells_in(self.variables) <= FEW_WORLDS:
            queries = [Query(network.vocabulary, network.representation)]
            cells = cells_of_worlds(network, tables)
        batch = network_batch(network, queries)
        size = batch.work * len(self.parameter_names) * self.starts
        check_size(size, "This fit", "Use learn_network.")
        return partial(self._predict, batch, ancestors_of(network, queries), cells)

    def _predict(
        self, batch: Batch, needed: Sequence[RandomVariable], cells: Array | None, points: Array
    ) -> tuple[Array, Jacobian]:
        tables = [self._entries[variable].as_dual(points) for variable in needed]
        weights = side_by_side(batch.weights(tables))
        return with_jacobian(weights if cells is None else weights @ cells)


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
