"""The classical hypothesis: one joint distribution behind every table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from aimaq._support.errors import AimaqError, check_size
from aimaq._support.numbers import Array, as_floats
from aimaq._support.numbers.cells import cells_in
from aimaq.classical.cpt import CPT
from aimaq.classical.engine.graph import Dag
from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.classical.model import ClassicalModel
from aimaq.classical.structure import check_defined, listed
from aimaq.core.axes import check_basic, check_distinct
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.data.observed import ObservedTable, cells_of
from aimaq.fitting.families.family import Family, Jacobian, Predictor
from aimaq.fitting.families.sticks import ShareProducts, Sticks

MAX_WORLDS = 2**11


class JointFamily(Family):
    """All joint distributions over `variables` that have the `known` CPTs as factors.

    The parameters are conditional probabilities, each variable given those before it. With three
    values or more, a value's probability is given that none before it occurred.

    Args:
        variables: the variables of the joint, in its order.
        known: CPTs, or a whole classical model. As in a Bayesian network, a variable with a known
            CPT depends on its parents alone, so two without parents are independent.

    >>> Opponent, Move = RandomVariable("Opponent"), RandomVariable("Move")
    >>> JointFamily(Opponent, Move, known=[CPT(Opponent, [0.5, 0.5])]).parameter_names
    ('P(Move=True given Opponent=True)', 'P(Move=True given Opponent=False)')
    """

    units = 1.0
    starts = 4  # without known tables, its likelihood has one peak

    def __init__(
        self, *variables: RandomVariable, known: Iterable[CPT] | ClassicalModel = ()
    ) -> None:
        check_basic(variables)
        check_distinct(variables)
        size, advice = cells_in(variables), "Fit a Family with fewer parameters."
        check_size(size, "A family of joint distributions", advice, MAX_WORLDS, "worlds")
        self.variables = variables
        worlds = Grid(variables, {})
        free: dict[RandomVariable, Sequence[RandomVariable]] = {}
        if isinstance(known, ClassicalModel):
            constant = as_floats(known.joint_distribution(*variables).values, "A known model")
        else:
            cpts, constant = listed(known, CPT, "`known`"), np.ones(worlds.shape)
            for cpt in cpts:
                _check_within(cpt, variables)
                values = as_floats(cpt.values, "A known CPT")
                constant = constant * values[tuple(map(worlds.offsets, cpt.table.variables))]
            order, given = _order(variables, cpts), {cpt.variable for cpt in cpts}
            free = {v: order[:place] for place, v in enumerate(order) if v not in given}
        self._sticks = Sticks(free)
        self.parameter_names = self._sticks.names
        self.bounds = ((0, 1),) * len(self.parameter_names)
        # By the chain rule, a world has the factors of each variable given those before it.
        signs = np.zeros((size, len(self.parameter_names)), np.int8)
        for variable in free:
            signs += self._sticks.signs(variable, worlds)
        self._joints = ShareProducts(signs, constant.ravel())

    def start(self, rng: np.random.Generator) -> Array:
        return self._sticks.draw(rng)

    def model(self, parameters: Any) -> FullJointDistributionModel:
        (joint,) = self._joints(self.parameter_vector(parameters)[None])
        return FullJointDistributionModel(joint, *self.variables)

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        model = self.model(np.full(len(self.parameter_names), 0.5))
        return partial(self._predict, cells_of_worlds(model, tables).T.copy())

    def _predict(self, membership: Array, points: Array) -> tuple[Array, Jacobian]:
        """`membership` is a matrix of 0 and 1, with the shape (cells, worlds)."""
        joints = self._joints(points)

        def jacobian(rows: Array) -> Array:
            by_world = joints[rows, :, None] * self._joints.log_jacobian(points[rows])
            return np.asarray(membership @ by_world)

        return joints @ membership.T, jacobian


def cells_of_worlds(model: ClassicalModel, tables: Sequence[ObservedTable]) -> Array:
    """The `cells_of` all the tables side by side, with a row for each world."""
    worlds = Grid(model.representation, {})
    return np.hstack([cells_of(table.query(model), worlds) for table in tables])


def _check_within(cpt: CPT, variables: Sequence[RandomVariable]) -> None:
    names = {variable.name: variable for variable in variables}
    if outside := [v for v in cpt.table.variables if v.name not in names]:
        raise AimaqError(f"A known CPT is about {outside[0]}. Add it to the family's variables.")
    check_defined(cpt.table.variables, names, "A known CPT is about")


def _order(variables: Sequence[RandomVariable], known: Sequence[CPT]) -> list[RandomVariable]:
    """Known variables come as early as their parents allow, so that the others are free of them."""
    check_distinct(cpt.variable for cpt in known)
    parents = dict.fromkeys(variables, tuple[RandomVariable, ...]()) | {
        c.variable: c.parents for c in known
    }
    graph, given, order = Dag(parents), {cpt.variable for cpt in known}, list[RandomVariable]()
    needed = graph.ancestors(given)
    while len(order) < len(variables):
        ready = [v for v in variables if v not in order and set(parents[v]) <= set(order)]
        order.append(min(ready, key=lambda v: (v not in given, v not in needed)))
    return order
