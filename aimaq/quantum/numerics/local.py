"""Amplitudes with one phase for each CPT entry, contracted along the network's graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import TooLargeError
from aimaq._support.immutable import altered
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.cells import cells_in
from aimaq._support.numbers.substitution import substitute
from aimaq.classical.engine.contraction import Contraction
from aimaq.classical.engine.inference import Scaled
from aimaq.classical.engine.planning import Plan
from aimaq.classical.engine.semirings import FLOATS, LOGS, SMALL, logarithm, peak
from aimaq.classical.engine.tape import Step
from aimaq.classical.network import BayesianNetwork
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.quantum.numerics.amplitudes import CANCELLED, VANISHING, Amplitudes, joint_by_path

# An entry that underflows is below 1e-290 of its table. To matter, it would have to be magnified
# by more than exp of this.
MAX_LIFT = 610
FAINT = 1e-140  # the product of two entries below this comes near to underflow
MODERATE = 1e-6, 1e6  # a step whose squared norm lies between these needs no rescaling


class LocalAmplitudes(Amplitudes):
    """A world's phase is the sum of the phases of the CPT entries that it uses.

    The outcomes are some `rows` of the `grid`. The `silent` variables are measured too, but have
    no axis: their probabilities are added up by contracting the network with its conjugate.
    Soft evidence gives each cell of the grid one of the `likelihoods`.
    """

    model: BayesianNetwork
    grid: Grid
    rows: Any
    groups: Array | None
    silent: Sequence[RandomVariable]
    likelihoods: Array | None

    def __init__(
        self,
        model: BayesianNetwork,
        n_phases: int,
        grid: Grid,
        rows: Any,
        groups: Array | None,
        silent: Sequence[RandomVariable],
        likelihoods: Array | None,
    ) -> None:
        self.__dict__.update(model=model, n_phases=n_phases, grid=grid, rows=rows)
        self.__dict__.update(groups=groups, silent=silent, likelihoods=likelihoods)

    @cached_property
    def _scaled_joint(self) -> Scaled:
        return self.model.engine.joint(self.grid.variables, self.grid.assigned, groups=self.groups)

    @cached_property
    def _hidden(self) -> list[RandomVariable]:
        measured = {*self.grid.variables, *self.grid.assigned, *self.silent}
        return [variable for variable in self.model.representation if variable not in measured]

    @cached_property
    def classical(self) -> Array:
        return self._weighed(self._scaled_joint.values.reshape(-1, 1))[:, 0]

    def _weighed(self, table: Array) -> Array:
        """The outcomes' rows of a table of probabilities, times the soft evidence."""
        if self.likelihoods is not None:
            table = np.multiply(*numbers.unify([table, self.likelihoods[:, None]]))
        return np.asarray(table[self.rows])

    @cached_property
    def _soft(self) -> Array | float:
        """What the soft evidence multiplies each amplitude by."""
        if self.likelihoods is None:
            return 1.0
        return np.asarray(np.sqrt(numbers.as_floats(self.likelihoods[self.rows], "Numeric work")))

    @property
    def width(self) -> int:
        return cells_in((*self._hidden, *self.silent))

    @property
    def cost(self) -> int:
        return self._plan.work + self.n_phases

    @property
    def free_symbols(self) -> set[Expr]:
        soft = () if self.likelihoods is None else (self.likelihoods,)
        return self.model.free_symbols | numbers.free_symbols(*soft)

    @cached_property
    def _contraction(self) -> Contraction:
        # No table can be left out: square roots do not add up to 1, so even a leaf interferes.
        twins = self._hidden if self.silent else None
        contraction = Contraction(self.model.engine, self.grid.variables, self.grid.assigned, twins)
        advice = "Measure fewer variables. Local phases need the whole network to be tractable."
        contraction.plan.check(advice)
        return contraction

    @property
    def _plan(self) -> Plan:
        return self._contraction.plan

    @cached_property
    def _lengths(self) -> Array:
        return np.asarray(np.sqrt(numbers.as_floats(self.model.engine.entries, "Numeric work")))

    @property
    def _in_logs(self) -> bool:
        """Whether the evidence is so rare that an amplitude on the way could underflow."""
        return bool(np.count_nonzero(self._scaled_joint.log_scale))

    def _tables(self, angles: Array, in_logs: bool = False) -> list[Array]:
        if in_logs:
            tables = self._contraction.split(logarithm(self._lengths) + 1j * angles)
        else:
            tables = self._contraction.split(self._lengths * np.exp(1j * angles))
        return tables + [table.conj() for table in tables] if self.silent else tables

    def _sums(self, results: Array) -> Array:
        """With silent variables a result is a sum of |A|^2, and its root stands for them all."""
        sums = np.sqrt(np.maximum(results.real, 0)) if self.silent else results
        return np.asarray(sums * self._soft)

    def add_paths(self, angles: Array) -> Array:
        if angles.ndim == 1:
            return self._at(angles)
        if len(angles) == 1 or self._in_logs:
            return np.array([self._at(point) for point in angles])
        rescaler = _Rescaler()
        result = self._plan.run(self._tables(angles), FLOATS, rescaler, batch=len(angles))
        results = result.reshape(len(angles), -1)[:, self.rows]
        sums, sizes = self._sums(results), abs(results).max(axis=1)
        doubtful = (sizes <= CANCELLED * abs(result).max()) | (
            rescaler.lift + self._headroom > MAX_LIFT
        )
        for point in np.flatnonzero(doubtful):
            sums[point] = self._at(angles[point])
        return sums

    def _at(self, angles: Array) -> Array:
        for watchful in () if self._in_logs else (False, True):
            rescaler = _Rescaler(watchful)
            result = self._plan.run(self._tables(angles), FLOATS, rescaler).reshape(-1)
            sizes = abs(result)
            if rescaler.lost or sizes[self.rows].max() <= CANCELLED * sizes.max():
                break  # beside other entries, some are only rounding. Logarithms judge each.
            if watchful or rescaler.lift + self._headroom <= MAX_LIFT:
                return self._sums(result[self.rows])
        tables = self._tables(angles, in_logs=True)
        logs = self._plan.run(tables, LOGS).reshape(-1)[self.rows]
        return self._sums(np.exp(logs - peak(logs)))

    @property
    def _headroom(self) -> float:
        """The logarithm of the product of the tables' norms, or more. No result exceeds it."""
        return self.model.engine.log_size / (1 if self.silent else 2)

    def pullback(self, angles: Array) -> tuple[Array, Callable[[Array], Array]]:
        ring, rescale = (LOGS, None) if self._in_logs else (FLOATS, _Rescaler())
        tape = self._plan.record(self._tables(angles, self._in_logs), ring, rescale)
        results = tape.result.reshape(-1)[self.rows]
        shift = peak(results)
        sums = self._sums(np.exp(results - shift) if self._in_logs else results)
        factors = self._soft * (self._soft if self.silent else sums.conj())

        def gradient(weights: Array) -> Array:
            seed: Array = np.zeros(tape.result.size, complex)
            seed[self.rows] = weights * factors
            seed = seed.reshape(tape.result.shape)
            slopes = tape.derivatives(logarithm(seed) - shift if self._in_logs else seed)
            terms = np.zeros(len(angles), complex)
            for part, table, slope in zip(
                self._contraction.split(terms), tape.tables, slopes, strict=False
            ):
                part[...] = np.exp(table + slope) if self._in_logs else table * slope
            return np.asarray(-2 * terms.imag)  # turning an entry multiplies it by i

        return abs(sums) ** 2, gradient

    def listed(self) -> tuple[Array, Array]:
        if self.silent:
            raise TooLargeError(
                "This query has too many measured outcomes for a formula. Use evaluate."
            )
        worlds = Grid([*self.grid.variables, *self._hidden], self.grid.assigned)
        joint = joint_by_path(self.model, self.grid, self._hidden, self.groups)
        used = np.stack(list(entries_used(self.model, worlds)), axis=-1)
        return self._weighed(joint), used.reshape(*joint.shape, -1)[self.rows]

    def select(self, rows: Array) -> Amplitudes:
        selected = altered(self, rows=self._kept[rows])
        selected.__dict__.update(_scaled_joint=self._scaled_joint, _contraction=self._contraction)
        return selected

    def same(self, other: Amplitudes) -> bool:
        return (
            isinstance(other, LocalAmplitudes)
            and (self.model, self.silent) == (other.model, other.silent)
            and (self.grid.variables, self.grid.assigned)
            == (other.grid.variables, other.grid.assigned)
            and np.array_equal(self._kept, other._kept)
            and np.array_equal(self.likelihoods, other.likelihoods)  # type: ignore[arg-type]
        )

    @property
    def _kept(self) -> Array:
        return np.asarray(np.arange(math.prod(self.grid.shape))[self.rows])

    def subs(self, values: Mapping[Expr, Expr]) -> Amplitudes:
        soft = None if self.likelihoods is None else substitute(self.likelihoods, values)
        return altered(self, model=self._model_at(values), likelihoods=soft)


def entries_used(network: BayesianNetwork, worlds: Grid) -> Iterator[Array]:
    """For each CPT, the number of the entry that each world uses."""
    start = 0
    for cpt in network.cpts:
        yield start + worlds.cells(cpt.table.variables)
        start += cpt.values.size


class _Rescaler:
    """Keeps a contraction within the range of floats, and turns a full cancellation into 0.

    The result at zero angles is no yardstick for that: on a large network it can be 1e170 times
    a perfectly good one. So each step is judged against its own terms. `lift` is the logarithm of
    all the factors. If `watchful`, it also notes whether an entry came near to being `lost`.
    """

    def __init__(self, watchful: bool = False) -> None:
        self.watchful, self.lift, self.lost = watchful, 0.0, False

    def __call__(self, step: Step, x: Array, y: Array, z: Array) -> float:
        if self.watchful:
            self.lost |= bool(np.count_nonzero((abs(z) < FAINT) & (z != 0)))
        size = np.vdot(z, z).real if step[3] < SMALL else _squared_norm(z)
        if MODERATE[0] < size < MODERATE[1]:  # x and y are in that range too, or smaller
            return 1
        if size <= VANISHING**2 * _squared_norm(x) * _squared_norm(y):
            aligned = FLOATS.product(step[2], np.asarray(abs(x)), np.asarray(abs(y)))
            if size <= VANISHING**2 * _squared_norm(aligned):
                return 0
        self.lift -= math.log(size) / 2
        return 1 / math.sqrt(size)


def _squared_norm(table: Array) -> float:
    flat = table.ravel("K")
    return float(np.vdot(flat, flat).real)
