"""Born's rule for many tables and angles at once."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from aimaq._support.errors import AimaqError, check_size
from aimaq._support.immutable import altered
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import assignment_at, cells_in, describe
from aimaq._support.numbers.dual import Dual, squared_size
from aimaq.core.query import Query
from aimaq.data.observed import cells_of
from aimaq.fitting.batches.batch import Batch
from aimaq.quantum.model import FixedAngleModel, InterferingModel, QuantumModel
from aimaq.quantum.numerics.amplitudes import CANCELLED
from aimaq.quantum.quantities.numbering import Tables

MAX_WORLDS = 2**12
MAX_PHASES = 2**8
TURN = 2 * math.pi


def quantum_batch(model: InterferingModel[Any, Any], queries: Sequence[Query]) -> Batch:
    """The queries as a batch. The phases that they need, and that have no angles, get symbols."""
    if not isinstance(model, FixedAngleModel):
        model = FixedAngleModel(cast(QuantumModel, model), {}, False, True)
    if any((angles != angles).any() for angles in model.fixed.values()):
        raise AimaqError("Found angles for some worlds only, but a fit needs all or none.")
    kind, fixed, free = model.model.kind, dict(model.fixed), not model.elsewhere_classical
    bounds: dict[str, tuple[float, float]] = {}
    arrays, layouts = [], []
    for query in queries:
        worlds = cells_in(v for v in kind.variables if v not in query.assigned)
        check_size(worlds, "A fit with phases", "Use fewer variables.", MAX_WORLDS, "worlds")
        grid, rows, amplitudes, paths = kind.measure(query)
        tables = paths.blocks[0].tables if paths else ()
        if paths and free and tables not in fixed:
            fixed[tables], more = _symbols(tables)
            bounds |= more
        angles = kind.angles_of(paths.blocks[0], fixed) if paths else None
        joint, phases = amplitudes.listed()
        arrays += [joint, np.zeros(0) if angles is None else angles]
        layouts.append((None if angles is None else phases, cells_of(query, grid)[rows]))
    work = max((phases.size for phases, _ in layouts if phases is not None), default=0)
    with_symbols = altered(model, fixed=fixed, strict=free)
    return Batch(arrays, partial(_weights, layouts), work=work, model=with_symbols, bounds=bounds)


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
            outcomes = squared_size((joint**0.5 * np.exp(1j * theta)).sum(-1))
            # Where every outcome cancels, a search would find whatever it likes in the rounding.
            left = outcomes.value.sum(axis=1) > CANCELLED**2 * classical.value.sum(axis=1)
            outcomes = outcomes * np.where(left, 1, np.nan)[:, None]
        weights.append(outcomes @ cells)
    return weights
