"""The family of quantum full joint models, for `fit`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from aimaq._support.errors import check_size
from aimaq._support.immutable import altered
from aimaq._support.numbers import Array, read_only
from aimaq._support.numbers.cells import assignment_at, cells_in, describe
from aimaq.classical.cpt import CPT
from aimaq.classical.model import ClassicalModel
from aimaq.core.query import Query
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.data.observed import ObservedTable
from aimaq.fitting.families.family import Family, Jacobian, Predictor
from aimaq.fitting.families.joint import JointFamily
from aimaq.quantum.model import FixedAngleModel, QuantumFullJointModel
from aimaq.quantum.phases import Fixed, WorldPhases

Hidden = tuple[RandomVariable, ...]

MAX_PHASES = 2**12


class _Layout(NamedTuple):
    """What one table measures, as three matrices of 0 and 1."""

    cells: Array
    """Which cell each outcome counts toward, with the shape (cells, outcomes)."""
    outcomes: Array
    """Which outcome each world leads to, with the shape (outcomes, worlds)."""
    phases: Array
    """Which parameter is each world's phase, with the shape (worlds, parameters)."""


class InterferenceFamily(Family):
    """Quantum full joint models over `variables`: a `JointFamily`, and angles for its phases.

    Shared phases are fitted for each set of variables that some table leaves unmeasured, and the
    first phase of a set is 0. The fitted model refuses a query whose phases no table saw.

    Args:
        variables: the variables of the joint, in its order.
        known: CPTs, or a whole classical model. If all is known, only the phases are fitted.
        phases: "shared" for one phase for each path, or "world" for one for each world.

    >>> from aimaq import datasets
    >>> from aimaq.fitting import fit
    >>> First, Second = (gamble := datasets.two_stage_gamble()).representation
    >>> family = InterferenceFamily(First, Second, known=gamble)
    >>> result = fit(family, ObservedTable([42, 58], Second))
    >>> {name: round(angle, 4) for name, angle in result.parameters.items()}
    {'theta(First=lose)': 3.0937}
    """

    units = 1.0
    starts = 96

    def __init__(
        self,
        *variables: RandomVariable,
        known: Iterable[CPT] | ClassicalModel = (),
        phases: Literal["shared", "world"] = "shared",
    ) -> None:
        self.variables, self.phases = variables, phases
        self._classical = JointFamily(*variables, known=known)
        self._hidden: tuple[Hidden, ...] | None = None
        self._seen: Array | None = None
        self._by_world = self.redundant = isinstance(self._free_model.kind, WorldPhases)

    @cached_property
    def _free_model(self) -> QuantumFullJointModel:
        joint = self._classical.model(np.full(len(self._classical.parameter_names), 0.5))
        return QuantumFullJointModel.from_model(joint, self.phases)

    def _owners(self, query: Query) -> Hidden:
        """The variables whose assignments have the phases of a query."""
        hidden = self._free_model.kind.hidden(query)
        return self.variables if hidden and self._by_world else hidden

    def for_tables(self, tables: Sequence[ObservedTable]) -> Self:
        queries = [table.query(self._free_model) for table in tables]
        owners = dict.fromkeys(filter(None, map(self._owners, queries)))
        seen = None
        if self._by_world:
            paths = (self._free_model.kind.measure(query).paths for query in queries)
            seen = np.array([k for own in paths for block in own.blocks for k in block.numbers])
        return altered(self, _hidden=tuple(owners), _seen=seen)

    @cached_property
    def _blocks(self) -> dict[Hidden, range]:
        """The places of the parameters, for each set of variables whose assignments have phases."""
        sizes = [len(self.variables)] if self._by_world else range(1, len(self.variables))
        every = (hidden for size in sizes for hidden in combinations(self.variables, size))
        sets = every if self._hidden is None else self._hidden
        blocks, start = {}, len(self._classical.parameter_names)
        for hidden in sets:
            blocks[hidden] = range(start, start + cells_in(hidden) - 1)
            start = blocks[hidden].stop
        check_size(start, "This family", "Use fewer variables.", MAX_PHASES, "parameters")
        return blocks

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:  # type: ignore[override]
        names = (
            describe(assignment_at(hidden, path + 1))
            for hidden, block in self._blocks.items()
            for path in range(len(block))
        )
        return (*self._classical.parameter_names, *(f"theta({name})" for name in names))

    @cached_property
    def bounds(self) -> list[tuple[float | None, float | None]]:  # type: ignore[override]
        # With two paths only the cosine matters, so 0 to pi covers every model once.
        angles = [
            (0, np.pi) if len(b) == 1 else (None, None) for b in self._blocks.values() for _ in b
        ]
        return [*(self._classical.bounds or ()), *angles]

    def start(self, rng: np.random.Generator) -> Array:
        angles = [rng.uniform(0, np.pi * min(len(b), 2), len(b)) for b in self._blocks.values()]
        return np.concatenate([self._classical.start(rng), *angles])

    def canonical(self, point: Array) -> Array:
        """Angles from 0 to 2 pi. Turning all of a set backward changes nothing either."""
        point = point.copy()
        for block in self._blocks.values():
            angles = point[block.start : block.stop]
            angles[:] = np.where(angles[:1] % (2 * np.pi) > np.pi, -angles, angles) % (2 * np.pi)
        return point

    def model(self, parameters: Any) -> FixedAngleModel:
        point = self.parameter_vector(parameters)
        joint = self._classical.model(point[: len(self._classical.parameter_names)])
        fixed: Fixed = {
            (owners,): read_only(np.append(0, point[block.start : block.stop]))
            for owners, block in self._blocks.items()
        }
        if self._seen is not None:  # a world that interfered in no table gets no angle
            fixed = {
                worlds: np.where(np.isin(range(len(angles)), self._seen), angles, np.nan)
                for worlds, angles in fixed.items()
            }
        free = QuantumFullJointModel.from_model(joint, self.phases)
        return FixedAngleModel(free, fixed, elsewhere_classical=False, strict=True)

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        worlds, layouts = Grid(self.variables, {}), []
        for table in tables:
            query, grid, membership = table.outcomes(self._free_model)
            owners = self._owners(query)
            phases = np.zeros((math.prod(worlds.shape), len(self.parameter_names)))
            if block := self._blocks.get(owners):
                path = worlds.cells(owners).reshape(-1, 1)
                phases[:, block] = path == np.arange(1, len(block) + 1)  # the first path has none
            layouts.append(_Layout(membership, _outcomes_of(worlds, grid), phases))
        return partial(self._predict, layouts)

    def _predict(self, layouts: list[_Layout], points: Array) -> tuple[Array, Jacobian]:
        """Born's rule. Each world has z = sqrt(P) exp(i theta), and an outcome's A is their sum."""
        joints, n_shares = self._classical._joints, len(self._classical.parameter_names)
        lengths = np.sqrt(joints(points[:, :n_shares]))
        phasors = [lengths * np.exp(1j * (points @ layout.phases.T)) for layout in layouts]
        amplitudes = [z @ layout.outcomes.T for z, layout in zip(phasors, layouts, strict=True)]
        weights = [
            abs(a) ** 2 @ layout.cells.T for a, layout in zip(amplitudes, layouts, strict=True)
        ]

        def jacobian(rows: Array) -> Array:
            """d|A|^2 is the sum over its worlds of Re(z A*) dlog P - 2 Im(z A*) dtheta."""
            log_jacobian = joints.log_jacobian(points[rows, :n_shares])
            parts = []
            for z, a, layout in zip(phasors, amplitudes, layouts, strict=True):
                products = z[rows] * (a[rows].conj() @ layout.outcomes)
                by_cell = (layout.cells @ layout.outcomes) * products[:, None]
                part = -2 * by_cell.imag @ layout.phases
                part[..., :n_shares] = by_cell.real @ log_jacobian
                parts.append(part)
            return np.concatenate(parts, axis=1)

        return np.concatenate(weights, axis=1), jacobian


def _outcomes_of(worlds: Grid, grid: Grid) -> Array:
    """A matrix of 0 and 1 that says which outcome of `grid`, a row, each world leads to."""
    agrees = worlds.mask(variable.eq(value) for variable, value in grid.assigned.items()).ravel()
    outcomes = np.arange(math.prod(grid.shape))[:, None]
    return np.asarray((worlds.cells(grid.variables).ravel() == outcomes) & agrees, float)
