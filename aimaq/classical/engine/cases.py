"""Inference on many partly observed cases at once, with the case as one more variable."""

from collections.abc import Mapping, Sequence

import numpy as np

from aimaq._support.errors import check_size
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import shape_of
from aimaq.classical.engine.inference import SAFE
from aimaq.classical.engine.planning import MAX_WORK, best_plan, code
from aimaq.classical.engine.semirings import FLOATS, LOGS, logarithm
from aimaq.core.variable import RandomVariable

BATCH_CELLS = 2**21  # in all the tables of one batch of cases
PLANNED = 128  # cases: the size of batch for which the plan is chosen
_CASE = code(0)
_ADVICE = "Use fewer arrows, or fewer rows with missing values."


class Cases:
    """Cases with their `weights`, for a network whose tables are over `families`.

    `offsets` has each variable's value in each case, which is negative where it is not known.
    """

    def __init__(
        self,
        families: Sequence[Sequence[RandomVariable]],
        offsets: Mapping[RandomVariable, Array],
        weights: Array,
    ) -> None:
        self.weights = weights
        unknown = [variable for variable, column in offsets.items() if column.min() < 0]
        codes = {variable: code(k) for k, variable in enumerate(unknown, 1)}

        # Variables that are always known pick each case's part of a table, and need no summing.
        self._axes: list[list[int]] = []
        self._parts: list[Array | None] = []
        scopes = []
        for family in families:
            known = [v for v in family if v not in codes]
            left = [v for v in family if v in codes]
            self._axes.append(list(map(family.index, left + known)))
            columns = [offsets[variable] for variable in known]
            self._parts.append(np.ravel_multi_index(columns, shape_of(known)) if known else None)
            scopes.append("".join(map(codes.__getitem__, left)) + _CASE * bool(known))
        self._ranks = [len(scope.removesuffix(_CASE)) for scope in scopes]

        # The evidence about each of the others is a table of 0 and 1.
        self._evidence = [
            (offsets[v] == np.arange(v.size)[:, None]) | (offsets[v] < 0) for v in unknown
        ]
        scopes += [node + _CASE for node in codes.values()]
        sizes = {node: variable.size for variable, node in codes.items()}
        self._plan = best_plan(scopes, _CASE, sizes | {_CASE: PLANNED})
        self._plan.check(_ADVICE)
        work = self._plan.work * len(weights) // PLANNED
        check_size(work, "Each step of EM", _ADVICE, MAX_WORK, "multiplications")

    def expected_counts(self, tables: Sequence[Array]) -> tuple[list[Array], Array]:
        """How often each entry of the tables is expected to occur, and each case's log-probability.

        An entry times the derivative of log P(case) by it is its posterior (Darwiche).
        """
        turned = [table.transpose(axes) for table, axes in zip(tables, self._axes, strict=True)]
        flat = [t.reshape(*t.shape[:rank], -1) for t, rank in zip(turned, self._ranks, strict=True)]
        counts, logs = [np.zeros(table.size) for table in tables], np.empty(len(self.weights))
        size = max(BATCH_CELLS * PLANNED // self._plan.cells, 1)
        for batch in (slice(start, start + size) for start in range(0, len(logs), size)):
            parts = [None if part is None else part[batch] for part in self._parts]
            inputs = [
                table[..., 0] if part is None else table.take(part, axis=-1)
                for table, part in zip(flat, parts, strict=True)
            ]
            inputs += [evidence[:, batch].astype(float) for evidence in self._evidence]
            posteriors, logs[batch] = self._posteriors(inputs, self.weights[batch])
            for total, table, part, found in zip(counts, flat, parts, posteriors, strict=True):
                if part is None:
                    total += found.ravel()
                else:
                    cells = np.arange(0, table.size, table.shape[-1])[:, None] + part
                    total += np.bincount(cells.ravel(), found.ravel(), table.size)
        back = zip(counts, turned, self._axes, strict=True)
        return [c.reshape(t.shape).transpose(np.argsort(axes)) for c, t, axes in back], logs

    def _posteriors(self, inputs: list[Array], weights: Array) -> tuple[list[Array], Array]:
        """The weighted posterior of the entries of the network's tables, and log P(case)."""
        own = range(len(self._parts))
        tape = self._plan.record(inputs, FLOATS)
        if tape.result.min() >= SAFE:
            slopes = tape.derivatives(weights / tape.result)
            return [inputs[k] * slopes[k] for k in own], np.log(tape.result)
        tape = self._plan.record(list(map(logarithm, inputs)), LOGS)
        slopes = tape.derivatives(np.log(weights) - np.nan_to_num(tape.result, neginf=0))
        return [np.exp(tape.tables[k] + slopes[k]) for k in own], tape.result
