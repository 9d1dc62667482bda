"""A network's graph, contracted with other numbers in place of its probabilities."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from aimaq._support.numbers import Array
from aimaq.classical.engine.inference import Engine
from aimaq.classical.engine.planning import at, best_plan, code
from aimaq.core.proposition import World
from aimaq.core.variable import RandomVariable


class Contraction:
    """A `plan` to multiply the tables at the `assigned` values, and sum out all but `keep`.

    Args:
        twins: with these, the plan takes every table twice. The second set has its own copy of
            these variables, and shares the others with the first.
        among: the variables whose tables take part, in the order that they will be given. By
            default all do.
    """

    def __init__(
        self,
        engine: Engine,
        keep: Sequence[RandomVariable],
        assigned: World,
        twins: Sequence[RandomVariable] | None = None,
        among: Sequence[RandomVariable] | None = None,
    ) -> None:
        self._fixed = engine.fixed(assigned)
        nodes = engine.tables if among is None else engine.coded(among)
        self._scopes = [engine.scopes[node] for node in nodes]
        self._shapes = [engine.tables[node].shape for node in nodes]
        kept, sizes = engine.varying(engine.coded(keep)), engine.sizes
        scopes = engine.cut(self._scopes, self._fixed)
        if twins is None:
            self.plan = best_plan(scopes, kept, sizes, engine.ranks)
        else:
            twin = {node: code(len(sizes) + i) for i, node in enumerate(engine.coded(twins))}
            sizes = sizes | {copy: sizes[node] for node, copy in twin.items()}
            rename = str.maketrans(twin)
            doubled = scopes + [scope.translate(rename) for scope in scopes]
            self.plan = best_plan(doubled, kept, sizes)

    def split(self, entries: Array) -> list[Array]:
        """Each table's part of the last axis of `entries`, as a view at the assigned values."""
        ends = pairwise([0, *accumulate(map(math.prod, self._shapes))])
        return self.at_evidence([entries[..., a:b] for a, b in ends], entries.shape[:-1])

    def at_evidence(self, tables: Sequence[Any], batch: tuple[int, ...]) -> list[Any]:
        """The `tables` as the plan takes them. Each has the axes of the `batch` in front."""
        parts, unobserved = [], self._fixed.keys().isdisjoint
        for table, scope, shape in zip(tables, self._scopes, self._shapes, strict=True):
            part = table.reshape(batch + shape)
            parts.append(
                part if unobserved(scope) else at(part, "*" * len(batch) + scope, self._fixed)
            )
        return parts
