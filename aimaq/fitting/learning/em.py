"""Expectation-maximisation for a network's tables. With nothing missing, it is one count."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, read_only, shares
from aimaq._support.numbers.cells import describe, groups_of, shape_of
from aimaq.classical.engine.cases import Cases
from aimaq.classical.engine.graph import Dag
from aimaq.core.variable import RandomVariable
from aimaq.data.trials import MISSING
from aimaq.fitting.families.network import Parents
from aimaq.fitting.search.workers import progress

CONVERGED = 1e-9  # a round's gain in log-likelihood for each case
TRACE = 1e-6  # of a case: EM only ever approaches a count of 0
MAX_ROUNDS = 2000


class EMStep(NamedTuple):
    """The new `tables`, the `counts` behind them, and the `score` of the tables before."""

    tables: list[Array]
    counts: list[Array]
    score: float
    gaining: bool = False
    """Whether EM was stopped here before it had converged."""


class Sample:
    """Weighted cases for a network with these `parents`. Any of their `offsets` may be MISSING."""

    def __init__(
        self,
        parents: Parents,
        offsets: Mapping[RandomVariable, Array],
        weights: Array,
        pseudocount: float,
    ) -> None:
        self.parents, self.pseudocount = parents, pseudocount
        self.families = [(*its_parents, variable) for variable, its_parents in parents.items()]
        self.offsets, self.weights = offsets, weights
        self.hidden = [variable for variable in parents if offsets[variable].max() == MISSING]
        whole = np.ones(len(weights), bool)
        for column in offsets.values():
            whole &= column != MISSING
        rows = slice(None) if whole.all() else whole
        self.counts = [self._count(family, rows) for family in self.families]
        self.cases = None
        if len(rest := np.flatnonzero(~whole)):
            alike = groups_of(*(column[rest] for column in offsets.values()))
            self._rows = rest[np.unique(alike, return_index=True)[1]]
            distinct = {variable: column[self._rows] for variable, column in offsets.items()}
            self.cases = Cases(self.families, distinct, np.bincount(alike, weights[rest]))

    def _count(self, family: Sequence[RandomVariable], rows: Array | slice) -> Array:
        shape = shape_of(family)
        cells = np.ravel_multi_index([self.offsets[variable][rows] for variable in family], shape)
        return np.bincount(cells, self.weights[rows], math.prod(shape)).reshape(shape)

    def step(self, tables: Sequence[Array]) -> EMStep:
        """Expect the counts under the tables, then take their proportions. AIMA 3e, chapter 20."""
        counts = [count + self.pseudocount for count in self.counts]
        with np.errstate(divide="ignore"):
            score = sum(c[c > 0] @ np.log(t[c > 0]) for c, t in zip(counts, tables, strict=True))
        if self.cases:
            expected, logs = self.cases.expected_counts(tables)
            if logs.min() == -math.inf:
                raise self._ruled_out(self._rows[logs.argmin()])
            counts, score = list(map(np.add, counts, expected)), score + logs @ self.cases.weights
        return EMStep(list(map(_proportions, counts, tables)), counts, float(score))

    def _ruled_out(self, row: int) -> AimaqError:
        case = {v: v.values[at[row]] for v, at in self.offsets.items() if at[row] != MISSING}
        return AimaqError(
            f"The start rules out the case {describe(case)}, and EM cannot leave a probability of "
            "0. Start from a network without zeros."
        )

    def guess(self, rng: np.random.Generator) -> list[Array]:
        """The counts of the cases that show a whole family, with noise to break any symmetry."""
        tables = []
        for family, table in zip(self.families, self.counts, strict=True):
            if self.cases:
                shown = np.all([self.offsets[variable] != MISSING for variable in family], axis=0)
                table = self._count(family, shown) / self.weights.min()
            tables.append(shares(table + rng.gamma(2, size=table.shape)))
        return tables

    def best(self, beginnings: Iterable[list[Array]], steps: int | None) -> EMStep:
        """The likeliest end of EM from these tables, after so many steps or else at convergence."""
        ends = []
        with progress(0, "steps") as bar:
            for tables in beginnings:
                last = self.step(tables)
                if steps == 0:
                    last = last._replace(tables=tables)
                elif self.cases and steps is None:
                    last = self._converged(tables, last, bar.update)
                elif self.cases and steps:
                    for _ in range(steps - 1):
                        last = self.step(last.tables)
                        bar.update()
                ends.append(last)
        return max(ends, key=lambda end: self.step(end.tables).score) if ends[1:] else ends[0]

    def _converged(
        self, tables: list[Array], first: EMStep, tick: Callable[[int], object]
    ) -> EMStep:
        """EM crawls, so each round leaps along its last two steps (Varadhan & Roland's SQUAREM)."""
        furthest = 4.0
        for _ in range(MAX_ROUNDS):
            second = self.step(first.tables)
            ahead, reach = _extrapolated([tables, first.tables, second.tables], furthest)
            if (leap := self.step(ahead)).score >= second.score:
                tables, furthest = leap.tables, max(furthest, 2 * reach)
            else:
                tables, furthest = second.tables, max(reach / 2, 2)
            before, first = first.score, self.step(tables)
            tick(3)
            if first.score - before <= CONVERGED * self.weights.sum():
                return first
        return first._replace(gaining=True)

    def unreached(self, last: EMStep) -> list[Array]:
        """For each table, the rows that no case tells anything about."""
        least, graph, found = TRACE * self.weights.min(), Dag(self.parents), []
        # A case says nothing about a variable unless it shows that, or something below it.
        telling: dict[RandomVariable, Array] = {}
        for variable in reversed(graph.order if self.cases else []):
            below = [telling[child] for child in graph.children[variable]]
            telling[variable] = np.any([self.offsets[variable] != MISSING, *below], axis=0)
        for (variable, parents), counts in zip(self.parents.items(), last.counts, strict=True):
            reached = (counts - self.pseudocount).sum(axis=-1) > least
            if self.cases and parents and not telling[variable].all():
                reached &= self._possible(parents, telling[variable])
            found.append(np.asarray(~reached))
        return found

    def _possible(self, variables: Sequence[RandomVariable], rows: Array) -> Array:
        """The cells of a table over the variables that some of these cases may lie in."""
        columns = np.array([self.offsets[variable][rows] for variable in variables])
        possible = np.zeros(shape_of(variables), bool)
        for case in columns.T[np.unique(groups_of(*columns), return_index=True)[1]].tolist():
            possible[tuple(slice(None) if offset == MISSING else offset for offset in case)] = True
        return possible


def _proportions(counts: Array, before: Array) -> Array:
    """Each row over its total. An empty row stays as it was."""
    totals = counts.sum(axis=-1, keepdims=True)
    return read_only(np.divide(counts, totals, out=before.copy(), where=totals > 0))


def _extrapolated(three: Sequence[list[Array]], furthest: float) -> tuple[list[Array], float]:
    """Where the tables are heading, from three in a row, and how many steps away that is."""
    changes = [(b - a, c - 2 * b + a) for a, b, c in zip(*three, strict=True)]
    speed, bend = (sum(np.vdot(pair[k], pair[k]) for pair in changes) for k in (0, 1))
    reach = min(math.sqrt(max(speed / bend, 1)), furthest) if bend else 1
    tables = []
    for first, last, (r, v) in zip(three[0], three[2], changes, strict=True):
        table = np.maximum(first + 2 * reach * r + reach**2 * v, last / 10)  # EM never leaves a 0
        tables.append(_proportions(table, last))
    return tables, reach
