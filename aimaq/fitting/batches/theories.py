"""Which batch, and which requirements, each kind of model has."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import cells_in
from aimaq._support.numbers.formulas import adds_up_to_one
from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.classical.network import BayesianNetwork
from aimaq.core.model import ProbabilityModel
from aimaq.core.query import Query
from aimaq.dynamics.model import DynamicalModel
from aimaq.fitting.batches.batch import Batch, Requirements
from aimaq.fitting.batches.dynamical import dynamical_batch, dynamical_requirements
from aimaq.fitting.batches.hilbert import hilbert_batch
from aimaq.fitting.batches.network import network_batch
from aimaq.fitting.batches.quantum import quantum_batch
from aimaq.hilbert.model import HilbertSpaceModel
from aimaq.hilbert.projection import conjugate
from aimaq.quantum.model import InterferingModel

MAX_OUTCOMES = 2**12  # a network's query with more is left to formulas, which need not list them
MAX_CHECKED_WORLDS = 2**12  # a larger model of a user's own is checked in the tables' contexts only


def batch_of(model: ProbabilityModel[Any, Any], queries: Sequence[Query]) -> Batch:
    """The model's answers to the `queries`: by its theory's arithmetic, or else by formulas."""
    if isinstance(model, InterferingModel):
        return quantum_batch(model, queries)
    if isinstance(model, HilbertSpaceModel) and _keeps_weights(model, HilbertSpaceModel):
        return hilbert_batch(model, queries)
    if isinstance(model, DynamicalModel) and _keeps_weights(model, DynamicalModel):
        return dynamical_batch(model, queries)
    if isinstance(model, BayesianNetwork) and all(map(_can_be_listed, queries)):
        return network_batch(model, queries)
    cells = [_numerators(model, query) for query in queries]
    return Batch(cells, list, uses=[[place] for place in range(len(cells))])


def requirements_of(model: ProbabilityModel[Any, Any], queries: Sequence[Query]) -> Requirements:
    """What the model's theory demands. Of any other model: that no weight is negative."""
    if isinstance(model, InterferingModel):
        return requirements_of(model.classical, ())
    if isinstance(model, HilbertSpaceModel) and _keeps_weights(model, HilbertSpaceModel):
        return Requirements([model.state * conjugate(model.state)])
    if isinstance(model, DynamicalModel) and _keeps_weights(model, DynamicalModel):
        return dynamical_requirements(model)
    if isinstance(model, FullJointDistributionModel):
        return Requirements([model.table.values.ravel()], joint=model.table.values)
    if isinstance(model, BayesianNetwork):
        return Requirements(model.arrays())
    if cells_in(model.representation) <= MAX_CHECKED_WORLDS:
        queries = [Query(model.vocabulary, model.representation), *queries]
    rows = [np.ravel(model.outcomes(query).weights) for query in queries]
    return Requirements(list(filter(adds_up_to_one, rows)), rows)


def _keeps_weights(model: ProbabilityModel[Any, Any], theory: Any) -> bool:
    """Whether no subclass has replaced the `weights` that the theory's batch stands for."""
    return type(model).weights is theory.weights


def _can_be_listed(query: Query) -> bool:
    return cells_in(v for v in query.asked if v not in query.assigned) <= MAX_OUTCOMES


def _numerators(model: ProbabilityModel[Any, Any], query: Query) -> Array:
    """Those of P(a and e) / P(e). They are left as they are, since tidying is slow."""
    return np.asarray(model.outcomes(query).total(query.given, by=query.axes).values).ravel()
