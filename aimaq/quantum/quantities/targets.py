"""Angles that give several quantities their values at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from aimaq._support.display import shorten
from aimaq._support.errors import AimaqError, listing
from aimaq._support.numbers import Array, Number
from aimaq._support.tolerances import SAME_FLOAT
from aimaq.quantum.numerics import search
from aimaq.quantum.quantities.combination import QuantumQuantity
from aimaq.quantum.quantities.quantity import as_target, check_search
from aimaq.quantum.quantities.results import Solution

MAX_STEPS = 64


def solve(
    targets: Mapping[Any, Number] | Iterable[tuple[QuantumQuantity, Number]],
    starts: int | None = None,
    seed: int = 0,
) -> Solution:
    """One set of angles at which each quantity has its target. Its `value` is a tuple of theirs.

    If there is none, the error shows the closest values, and says whether that is proved.

    Args:
        targets: `{p: 0.7, q: 0.12}`, or the same as a list of pairs.
        starts: how many random points to search from.
        seed: of those points.

    >>> from aimaq import QuantumFullJointModel, datasets
    >>> model = QuantumFullJointModel.from_model(datasets.dentist(), phases="world")
    >>> p, q = (model.prior(model[name].eq(True)) for name in ("Cavity", "Catch"))
    >>> solution = solve({p: 0.7, q: 0.12})
    >>> round(p.evaluate(solution), 6), round(q.evaluate(solution), 6)
    (0.7, 0.12)
    """
    pairs = _pairs(targets)
    check_search(starts, seed)
    # Each miss counts against the size of its own quantity.
    misses = [(q - t) / (max(abs(t), q.objective.scale) or 1) for q, t in pairs]
    loss: Any = sum(miss**2 for miss in misses)

    def height(angles: Array) -> tuple[float, Array]:
        value, slope = loss.objective.with_gradient(angles)
        return -value, -slope

    def found(angles: Array) -> Solution:
        point = Solution(0, loss.objective.canonical(angles), False, loss.paths)
        values = tuple(q.objective.at(point.angles_of(q.paths)) for q, _ in pairs)
        met = (
            abs(x - t) <= SAME_FLOAT * (abs(t) or q.objective.scale)
            for x, (q, t) in zip(values, pairs, strict=True)
        )
        return Solution(values, point.angles, all(met), loss.paths)

    def climbs() -> Iterable[Array]:
        yield np.zeros(loss.n_phases)
        for start in search.random_angles(loss.objective, starts, seed):
            yield _polished(misses, loss, search.ascend(height, start))

    best, angles = search.best_of(loss.objective, -1, climbs(), -(SAME_FLOAT**2))
    if -best <= SAME_FLOAT**2:
        return found(angles)
    least = loss.objective.extreme(-1, 1, seed)  # it is exact for one cosine, which no climb is
    if loss.objective.at(closer := _polished(misses, loss, least.angles)) < -best:
        best, angles = -loss.objective.at(closer), closer
    if -best <= SAME_FLOAT**2:
        return found(angles)

    # A weighted sum of the misses that can never be 0 is a proof too.
    closest = found(angles)
    errors = [miss.objective.at(closest.angles_of(miss.paths)) for miss in misses]
    apart: Any = sum(error * miss for error, miss in zip(errors, misses, strict=True))
    proved = least.outer > 0 or apart.objective.extreme(-1, 1, seed).outer > 0
    values = zip(pairs, closest.value, strict=True)
    shown = listing(f"{shorten(q.label)} = {x:.6g} (target {t:.6g})" for (q, t), x in values)
    verdict = (
        "No angles give all the targets, which is proved."
        if proved
        else "No angles were found that give all the targets. That is only searched, not proved, "
        "so a larger starts= may find some."
    )
    raise AimaqError(f"{verdict} The closest values found are: {shown}.")


def _pairs(targets: Any) -> list[tuple[QuantumQuantity, float]]:
    listed = targets.items() if isinstance(targets, Mapping) else targets
    pairs = list(listed) if isinstance(listed, Iterable) else [listed]
    for pair in pairs:
        if not (
            isinstance(pair, tuple | list)
            and len(pair) == 2
            and isinstance(pair[0], QuantumQuantity)
        ):
            raise TypeError(
                f"Found {shorten(repr(pair))}, but expected a quantum quantity with its target. "
                "Write solve({p: 0.7, q: 0.12})."
            )
    if not pairs:
        raise AimaqError("Found no targets. Write solve({p: 0.7, q: 0.12}).")
    return [(quantity, as_target(target)) for quantity, target in pairs]


def _polished(misses: list[Any], loss: Any, angles: Array) -> Array:
    """Gauss-Newton steps while they help. They gain the digits that a sum of squares hides."""
    places = [loss.paths.places(miss.paths) for miss in misses]
    errors, slopes = np.zeros(len(misses)), np.zeros((len(misses), len(angles)))
    for _ in range(MAX_STEPS):
        for row, (miss, own) in enumerate(zip(misses, places, strict=True)):
            errors[row], slopes[row, own] = miss.objective.with_gradient(angles[own])
        if not (np.isfinite(slopes).all() and np.isfinite(errors).all()):
            break
        nearer = angles - np.linalg.lstsq(slopes, errors, rcond=SAME_FLOAT)[0]
        if not loss.objective.at(nearer) < errors @ errors:
            break
        angles = nearer
    return angles
