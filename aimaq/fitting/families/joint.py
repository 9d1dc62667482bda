"""The classical hypothesis: one joint distribution behind every table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from aimaq._support.errors import AimaqError, check_size
from aimaq._support.numbers import Array, as_floats
from aimaq._support.numbers.cells import assignment_at, cells_in
from aimaq.classical.cpt import CPT
from aimaq.classical.engine.graph import Dag
from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.classical.model import ClassicalModel
from aimaq.classical.structure import check_defined, listed
from aimaq.core.axes import check_basic, check_distinct
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.data.observed import ObservedTable, cells_of
from aimaq.fitting.families.family import Family, Predictor, Slopes

MAX_WORLDS = 2**11
EDGE = 1e-15  # keeps derivatives finite at a probability of 0 or 1


class ConditionalFamily(Family):
    """A family whose parameters are each variable's probabilities, given some `conditions`.

    With three values or more, a value's probability is given that none before it occurred. So any
    numbers from 0 to 1 make a distribution.
    """

    def __init__(self, conditions: Mapping[RandomVariable, Sequence[RandomVariable]]) -> None:
        names, later = [], []
        for variable, given in conditions.items():
            for row in range(cells_in(given)):
                context = [f"{v}={value}" for v, value in assignment_at(given, row).items()]
                for offset, value in enumerate(variable.values[:-1]):
                    known = ", ".join(context + [f"{variable}>={value}"] * (offset > 0))
                    names.append(f"P({variable}={value}{known and ' given '}{known})")
                    later.append(variable.size - 1 - offset)
        self.parameter_names, self.bounds = tuple(names), ((0, 1),) * len(names)
        self._later = np.array(later)

    def start(self, rng: np.random.Generator) -> Array:
        """Each row is Dirichlet, so no value is favoured."""
        return np.asarray(rng.beta(2, 2 * self._later))


class JointFamily(ConditionalFamily):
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
        free, columns = dict[RandomVariable, Sequence[RandomVariable]](), list[Array]()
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
            columns = [use.ravel() for pair in free.items() for use in _uses(worlds, *pair)]
        super().__init__(free)
        self._constant = constant.ravel()
        self._uses = np.array(columns, np.int8).reshape(-1, size).T
        # A world has few factors. These are their places among 1, each p and each 1 - p.
        n, depth = len(columns), abs(self._uses).sum(axis=1).max()
        places = np.where(self._uses, 1 + np.arange(n) + n * (self._uses < 0), 0)
        self._factors = np.sort(places, axis=1)[:, n - depth :].T

    def model(self, parameters: Any) -> FullJointDistributionModel:
        (joint,) = self.joints(self.parameter_vector(parameters)[None])
        return FullJointDistributionModel(joint, *self.variables)

    def joints(self, points: Array) -> Array:
        """Each world's probability, with a row for each point."""
        numbers = np.hstack([np.ones((len(points), 1)), points, 1 - points])
        return np.asarray(self._constant * numbers[:, self._factors].prod(axis=1))

    def log_slopes(self, points: Array) -> Array:
        """The derivatives of the logarithms of `joints`: (point, world, parameter)."""
        of_p, of_rest = (1 / np.maximum(x[:, None], EDGE) for x in (points, 1 - points))
        return np.asarray(self._uses * np.where(self._uses > 0, of_p, of_rest))

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        model = self.model(np.full(len(self.parameter_names), 0.5))
        return partial(self._predict, cells_of_worlds(model, tables).T.copy())

    def _predict(self, membership: Array, points: Array) -> tuple[Array, Slopes]:
        joints = self.joints(points)
        return (
            joints @ membership.T,
            lambda rows: membership @ (joints[rows, :, None] * self.log_slopes(points[rows])),
        )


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


def _uses(
    worlds: Grid, variable: RandomVariable, earlier: Sequence[RandomVariable]
) -> Iterator[Array]:
    """For each parameter p of a variable, the worlds that have p (1) or 1 - p (-1) as a factor."""
    rows, offsets = worlds.cells(earlier), worlds.offsets(variable)
    for row in range(cells_in(earlier)):
        for offset in range(variable.size - 1):
            yield (rows == row) * ((offsets == offset) * 1 - (offsets > offset))
