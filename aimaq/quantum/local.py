"""Amplitudes with one phase for each CPT entry, contracted along the network's graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from aimaq.classical.elimination import Plan, Step, at, best_plan, code
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.semirings import FLOATS, LOGS, logarithm, peak
from aimaq.core import numbers
from aimaq.core.errors import TooLargeError
from aimaq.core.grid import Grid
from aimaq.core.numbers import Array, Expr
from aimaq.core.variable import RandomVariable
from aimaq.quantum.amplitudes import VANISHING, Amplitudes
from aimaq.quantum.paths import Cells, Paths


class LocalAmplitudes(Amplitudes):
    """A world's phase is the sum of the phases of the CPT entries that it uses.

    The outcomes are some `rows` of the `grid`. The `silent` variables are measured too, but have
    no axis: their probabilities are added up by contracting the network with its conjugate.
    """

    def __init__(
        self, network: BayesianNetwork, grid: Grid, rows: Any, silent: Sequence[RandomVariable] = ()
    ) -> None:
        self.network, self.grid, self.rows, self.silent = network, grid, rows, tuple(silent)
        self.paths = entries_of(network)

    @cached_property
    def _joint(self) -> tuple[Array, float]:
        network = self.network
        return network._engine.joint(network._codes(self.grid.variables), self._fixed)

    @cached_property
    def _fixed(self) -> dict[str, int]:
        return self.network._fixed(self.grid.assigned)

    @cached_property
    def _hidden(self) -> list[RandomVariable]:
        measured = {*self.grid.variables, *self.grid.assigned, *self.silent}
        return [variable for variable in self.network.representation if variable not in measured]

    @cached_property
    def classical(self) -> Array:
        return np.asarray(self._joint[0].reshape(-1)[self.rows])

    @property
    def width(self) -> int:
        return math.prod([variable.size for variable in (*self._hidden, *self.silent)])

    @property
    def cost(self) -> int:
        return self._plan.work + len(self.paths)

    @property
    def free_symbols(self) -> set[Expr]:
        return self.network.free_symbols

    @cached_property
    def _plan(self) -> Plan:
        # No table can be left out: square roots do not add up to 1, so even a leaf interferes.
        engine, keep = self.network._engine, self.network._codes(self.grid.variables)
        plan = engine.job(engine.scopes, keep, self._fixed).plan
        if self.silent:
            hidden = self.network._codes(self._hidden)
            twin = {node: code(len(engine.sizes) + i) for i, node in enumerate(hidden)}
            sizes = engine.sizes | {twin[node]: engine.sizes[node] for node in hidden}
            scopes, rename = plan.scopes[: len(engine.scopes)], str.maketrans(twin)
            plan = best_plan(
                scopes + [s.translate(rename) for s in scopes], engine.varying(keep), sizes
            )
        plan.check("Measure fewer variables. Local phases need the whole network to be tractable.")
        return plan

    @cached_property
    def _lengths(self) -> Array:
        entries = np.concatenate([table.ravel() for table in self.network._engine.tables.values()])
        return np.asarray(np.sqrt(numbers.as_floats(entries, "Numeric work")))

    @property
    def _in_logs(self) -> bool:
        """Whether the evidence is so rare that an amplitude on the way could underflow."""
        return self._joint[1] != 0

    def _split(self, entries: Array) -> list[Array]:
        """Each CPT's part of the last axis of `entries`, as a view at the evidence."""
        engine, fixed, batch = self.network._engine, self._fixed, entries.shape[:-1]
        tables, start = [], 0
        for node, table in engine.tables.items():
            part = entries[..., start : start + table.size].reshape(batch + table.shape)
            scope, start = engine.scopes[node], start + table.size
            tables.append(
                part
                if fixed.keys().isdisjoint(scope)
                else at(part, "*" * len(batch) + scope, fixed)
            )
        return tables

    def _tables(self, angles: Array) -> list[Array]:
        if self._in_logs:
            tables = self._split(logarithm(self._lengths) + 1j * angles)
        else:
            tables = self._split(self._lengths * np.exp(1j * angles))
        return tables + [table.conj() for table in tables] if self.silent else tables

    def _outcomes(self, result: Array) -> tuple[Array, Array]:
        """From a flat result: the intensities, and what their derivative multiplies it by."""
        result = result[..., self.rows]
        if self.silent:
            return np.maximum(result.real, 0), np.ones(result.shape)
        return result.real**2 + result.imag**2, result.conj()

    def intensities(self, angles: Array) -> Array:
        if len(angles) == 1 or self._in_logs:
            return np.array([self._at(point) for point in angles])
        result = self._plan.run(self._tables(angles), FLOATS, _rescale, batch=len(angles))
        intensities = self._outcomes(result.reshape(len(angles), -1))[0]
        totals = intensities.sum(axis=1)
        for faint in np.flatnonzero(totals <= 1e-12 * totals.max()):  # it may have cancelled
            intensities[faint] = self._at(angles[faint])
        return intensities

    def _at(self, angles: Array) -> Array:
        if self._in_logs:
            logs = self._plan.run(self._tables(angles), LOGS).reshape(-1)
            return self._outcomes(np.exp(logs - peak(logs[self.rows])))[0]
        return self._outcomes(self._plan.run(self._tables(angles), FLOATS, _rescale).reshape(-1))[0]

    def pullback(self, angles: Array) -> tuple[Array, Callable[[Array], Array]]:
        if self._in_logs:
            tape = self._plan.record(self._tables(angles), LOGS)
            shift = peak(tape.result.reshape(-1)[self.rows])
            result = np.exp(tape.result - shift)
        else:
            tape = self._plan.record(self._tables(angles), FLOATS, _rescale)
            result = tape.result
        intensities, factors = self._outcomes(result.reshape(-1))

        def gradient(weights: Array) -> Array:
            seed = np.zeros(result.size, complex)
            seed[self.rows] = weights * factors
            seed = seed.reshape(result.shape)
            slopes = tape.derivatives(logarithm(seed) - shift if self._in_logs else seed)
            terms = np.zeros(len(angles), complex)
            for part, table, slope in zip(self._split(terms), tape.tables, slopes, strict=False):
                part[...] = np.exp(table + slope) if self._in_logs else table * slope
            return np.asarray(-2 * terms.imag)  # turning an entry multiplies it by i

        return intensities, gradient

    def listed(self) -> tuple[Array, Array]:
        if self.silent:
            raise TooLargeError(
                "This query has too many measured outcomes for a formula. Use evaluate."
            )
        worlds = Grid([*self.grid.variables, *self._hidden], self.grid.assigned)
        joint = self.network._joint(worlds.variables, worlds.assigned).reshape(-1, self.width)
        used = np.stack(list(entries_used(self.network, worlds)), axis=-1)
        return joint[self.rows], used.reshape(*joint.shape, -1)[self.rows]

    def select(self, rows: Array) -> Amplitudes:
        kept = np.arange(math.prod(self.grid.shape))[self.rows][rows]
        selected = LocalAmplitudes(self.network, self.grid, kept, self.silent)
        selected.__dict__.update(_joint=self._joint, _plan=self._plan)
        return selected

    def subs(self, values: Mapping[Expr, Expr]) -> Amplitudes:
        own = {symbol: value for symbol, value in values.items() if symbol in self.free_symbols}
        return LocalAmplitudes(self.network.subs(own), self.grid, self.rows, self.silent)


def entries_of(network: BayesianNetwork) -> Paths:
    return Paths(
        *(Cells((*cpt.parents, cpt.variable), range(cpt.values.size)) for cpt in network.cpts)
    )


def entries_used(network: BayesianNetwork, worlds: Grid) -> Iterator[Array]:
    """For each CPT, the number of the entry that each world uses."""
    start = 0
    for cpt in network.cpts:
        yield start + worlds.cells(cpt.table.variables)
        start += cpt.values.size


def _rescale(step: Step, x: Array, y: Array, z: Array) -> float:
    """Keep a contraction within the range of floats, and turn a full cancellation into 0.

    The result at zero angles is no yardstick for that: on a large network it can be 1e170 times
    a perfectly good one. So each step is judged against its own terms.
    """
    if 1e-6 < (size := _squared_norm(z)) < 1e6:  # x and y are in that range too, or smaller
        return 1
    if size <= VANISHING**2 * _squared_norm(x) * _squared_norm(y):
        aligned = FLOATS.product(step[2], np.asarray(abs(x)), np.asarray(abs(y)))
        if size <= VANISHING**2 * _squared_norm(aligned):
            return 0
    return 1 / math.sqrt(size)


def _squared_norm(table: Array) -> float:
    flat = table.ravel("K")
    return float(np.vdot(flat, flat).real)
