"""Born's rule for many tables and angles at once, for fits."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from aimaq._support.errors import check_size
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import assignment_at, cells_in, describe
from aimaq._support.numbers.dual import Dual, chain
from aimaq.core.query import Query
from aimaq.data.observed import cells_of
from aimaq.fitting.families.batch import Batch
from aimaq.quantum.numerics.amplitudes import CANCELLED
from aimaq.quantum.phases import Fixed, Phases
from aimaq.quantum.quantities.paths import Tables

MAX_WORLDS = 2**12
MAX_PHASES = 2**8
TURN = 2 * math.pi


def batch_of(
    kind: Phases, queries: Sequence[Query], fixed: Fixed, free: bool
) -> tuple[Batch, Fixed]:
    """The queries as a batch, and all its angles.

    Phases that are not `fixed` get symbols if they are `free`, and otherwise do not interfere.
    """
    fixed, bounds = dict(fixed), dict[str, tuple[float, float]]()
    arrays, layouts = [], []
    for query in queries:
        worlds = cells_in(v for v in kind.variables if v not in query.assigned)
        check_size(worlds, "A fit with phases", "Use fewer variables.", MAX_WORLDS, "worlds")
        grid, rows, amplitudes, paths = kind.measure(query)
        if paths and free and (tables := paths.blocks[0].tables) not in fixed:
            fixed[tables], more = _symbols(tables)
            bounds |= more
        angles = kind.angles_of(paths.blocks[0], fixed) if paths else None
        joint, phases = amplitudes.listed()
        arrays += [joint, np.zeros(0) if angles is None else angles]
        layouts.append((None if angles is None else phases, cells_of(query, grid)[rows]))
    work = max((phases.size for phases, _ in layouts if phases is not None), default=0)
    return Batch(arrays, partial(_weights, layouts), work=work, bounds=bounds), fixed


def _symbols(tables: Tables) -> tuple[Array, dict[str, tuple[float, float]]]:
    """An angle for each cell, with its bounds. Only differences matter, so each first one is 0."""
    import sympy

    sizes = [cells_in(table) for table in tables]
    check_size(sum(sizes), "This fit", "Fix some with with_angles.", MAX_PHASES, "phases")
    angles = [
        sympy.Symbol(f"theta({describe(assignment_at(table, cell))})") if cell else sympy.S.Zero
        for table, size in zip(tables, sizes, strict=True)
        for cell in range(size)
    ]
    # With two paths only the cosine matters. With more, a spare turn keeps the bounds away.
    ends = (0, math.pi) if sizes == [2] else (-TURN, TURN)
    return np.array(angles, object), {angle.name: ends for angle in angles if angle.is_Symbol}


def _weights(layouts: Sequence[tuple[Array | None, Array]], arrays: list[Dual]) -> list[Dual]:
    """A layout says which angles add up to each theta(m, h), and which cell each m is in."""
    weights = []
    for (phases, cells), joint, angles in zip(layouts, arrays[::2], arrays[1::2], strict=True):
        outcomes = classical = joint.sum(-1)
        if phases is not None:
            theta = angles[:, phases].sum(-1)
            phasors = np.exp(1j * theta.value)
            outcomes = (joint**0.5 * chain(phasors, (theta, 1j * phasors))).sum(-1).squared_size()
            # Where every outcome cancels, a search would find whatever it likes in the rounding.
            left = outcomes.value.sum(axis=1) > CANCELLED**2 * classical.value.sum(axis=1)
            outcomes = outcomes * np.where(left, 1, np.nan)[:, None]
        weights.append(outcomes @ cells)
    return weights
