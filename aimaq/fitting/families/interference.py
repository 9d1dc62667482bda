"""The family of quantum full joint models, for `fit`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Literal, Self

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
from aimaq.fitting.families.family import Family, Predictor, Slopes
from aimaq.fitting.families.joint import JointFamily
from aimaq.quantum.model import FixedAngleModel, QuantumFullJointModel
from aimaq.quantum.phases import Fixed, WorldPhases
from aimaq.quantum.quantities.paths import Paths

Hidden = tuple[RandomVariable, ...]

MAX_PHASES = 2**12


class FittedQuantumModel(FixedAngleModel):
    """A model that has angles only for the phases that some table saw."""

    seen: Array | None = None
    """With world phases, the numbers of the worlds that interfered in some table."""

    def angles_of(self, paths: Paths) -> Array | None:
        if (
            self.seen is not None
            and paths
            and not np.isin(paths.blocks[0].numbers, self.seen).all()
        ):
            return None
        return super().angles_of(paths)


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
            blocks[hidden] = range(start, start := start + cells_in(hidden) - 1)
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
        free = QuantumFullJointModel.from_model(joint, self.phases)
        return altered(FittedQuantumModel(free, fixed, False, strict=True), seen=self._seen)

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        worlds, contexts = Grid(self.variables, {}), []
        for table in tables:
            query, grid, membership = table.outcomes(self._free_model)
            owners = self._owners(query)
            turns = np.zeros((math.prod(worlds.shape), len(self.parameter_names)))
            if block := self._blocks.get(owners):
                turns[:, block] = worlds.cells(owners).reshape(-1, 1) == np.arange(
                    1, len(block) + 1
                )
            contexts.append((membership, _outcomes_of(worlds, grid), turns))
        return partial(self._predict, contexts)

    def _predict(
        self, contexts: list[tuple[Array, Array, Array]], points: Array
    ) -> tuple[Array, Slopes]:
        """A context holds its cells' outcomes, their worlds, and the phase of each world."""
        n_joint = len(self._classical.parameter_names)
        joint = self._classical.joints(points[:, :n_joint])
        phasors = [np.sqrt(joint) * np.exp(1j * (points @ turns.T)) for _, _, turns in contexts]
        sums = [z @ paths.T for z, (_, paths, _) in zip(phasors, contexts, strict=True)]

        def slopes(rows: Array) -> Array:
            parts, log_slopes = [], self._classical.log_slopes(points[rows, :n_joint])
            for z, amplitudes, (membership, paths, turns) in zip(
                phasors, sums, contexts, strict=True
            ):
                # Each world times the conjugate of its outcome's amplitude.
                pull = z[rows] * (amplitudes[rows].conj() @ paths)
                by_cell = (membership @ paths) * pull[:, None]
                change = -2 * by_cell.imag @ turns
                change[..., :n_joint] = by_cell.real @ log_slopes
                parts.append(change)
            return np.concatenate(parts, axis=1)

        weights = [
            abs(a) ** 2 @ membership.T for a, (membership, _, _) in zip(sums, contexts, strict=True)
        ]
        return np.concatenate(weights, axis=1), slopes


def _outcomes_of(worlds: Grid, grid: Grid) -> Array:
    """A matrix of 0 and 1 that says which outcome of `grid`, a row, each world leads to."""
    agrees = worlds.mask(variable.eq(value) for variable, value in grid.assigned.items()).ravel()
    outcomes = np.arange(math.prod(grid.shape))[:, None]
    return np.asarray((worlds.cells(grid.variables).ravel() == outcomes) & agrees, float)
