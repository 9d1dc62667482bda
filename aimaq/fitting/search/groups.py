"""The search for the best parameters, in one group or in several.

No random start is lucky in every group at once. So groups are also searched one by one, with their
shared parameters held still: block coordinate descent.
"""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from aimaq._support.errors import check_count
from aimaq._support.numbers import Array, generator
from aimaq.fitting.search.multistart import (
    LEADERS,
    MAX_ROUNDS,
    PIECES,
    Effort,
    Multistart,
    Optimum,
    descents,
    multistart,
    reached,
    usual_starts,
)
from aimaq.fitting.search.polish import polish
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.search.workers import Workers, mapper, progress

COARSE = 1e-4  # a descent that only ranks the values of shared parameters stalls this early
SAME_VALLEY = 0.05  # such descents that agree to this share of each found the same values


def search(
    problem: Problem,
    starts: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
    hints: Array | None = None,
    shown: bool = False,
) -> Optimum:
    """The best point of a problem.

    Args:
        starts, seed, workers: as for `fit`.
        hints: further starts, a row each. The first wins a tie.
        shown: whether long work gets a progress bar.
    """
    if starts is not None:
        check_count(starts, "starts")
    rng = generator(seed)
    with mapper(workers) as run, progress(0, "starts", shown) as bar:
        effort = Effort(starts, rng, run, bar)
        if len(problem.groups) == 1 or _orders_groups(problem):
            found = multistart(problem, effort, hints)
        elif problem.parameters.shared.any():
            found = _with_shared(problem, effort, hints)
        else:
            found = _one_by_one(problem, effort, hints)
    return found._replace(point=problem.parameters.canonical(found.point))


def _orders_groups(problem: Problem) -> bool:
    """Whether one group's parameter bounds another's, so that neither can be searched alone."""
    places = [set(own.tolist()) for own in problem.parameters.places.values()]
    pairs = ({lower, upper} for lower, upper, _ in problem.parameters.orders.tolist())
    return not all(any(pair <= own for own in places) for pair in pairs)


def _with_shared(problem: Problem, effort: Effort, hints: Array | None) -> Optimum:
    """Rank some values of the shared parameters by coarse descents, and settle the best."""
    shared = problem.parameters.shared
    ends, losses = _coarse_optima(problem, effort, hints)
    closeness = SAME_VALLEY * problem.surface().scales(ends)[:, shared]

    def beside(point: Array) -> Array:
        distances = abs(ends - point)[:, shared]
        return np.asarray((distances <= closeness).all(axis=1))

    # A coarse descent may have missed the best of some group. So a runner-up is settled too, if
    # twice the most that settling has gained so far would put it first.
    settled: list[Optimum] = []
    untried, most_gained = np.ones(len(ends), bool), 0.0
    for k in np.argsort(losses, kind="stable"):
        least = min((found.loss for found in settled), default=np.inf)
        if untried[k] and len(settled) < LEADERS and losses[k] - 2 * most_gained <= least:
            settled.append(_settled(problem, effort, ends[k]))
            most_gained = float(np.fmax(most_gained, float(losses[k]) - settled[-1].loss))
            untried &= ~beside(ends[k]) & ~beside(settled[-1].point)
    best = min(settled, key=lambda found: found.loss)
    hits = int((beside(best.point) | reached(losses, best.loss)).sum())
    return best._replace(
        starts=len(ends),
        hits=max(hits, 1),
        ends=np.vstack([ends, *(found.ends for found in settled)]),
        losses=np.concatenate([losses, *(found.losses for found in settled)]),
    )


def _coarse_optima(problem: Problem, effort: Effort, hints: Array | None) -> tuple[Array, Array]:
    """Rough optima and their losses, from random values of the shared parameters."""
    usual = usual_starts(problem)
    fewer = max(usual // 2, min(usual, 4))  # since each of these starts searches every group
    points = problem.draw(effort.rng, effort.starts or fewer)
    points = points if hints is None else np.vstack([hints, points])
    tries = max((effort.starts or usual) // 16, 2)
    alternate = partial(_alternate, problem, tries, int(effort.rng.integers(2**32)))
    if effort.run is map:
        return alternate(points, effort.bar)
    pieces = np.array_split(points, min(PIECES, len(points)))
    ends, losses = zip(*effort.run(alternate, pieces), strict=True)
    return np.vstack(ends), np.concatenate(losses)


def _alternate(
    problem: Problem, tries: int, seed: int, points: Array, bar: Any = None
) -> tuple[Array, Array]:
    """Twice: a few starts in each group at each point's shared values, and then a joint descent."""
    rng, points = np.random.default_rng(seed), points.copy()
    bar = progress(0, "starts", False) if bar is None else bar
    in_each_group = (tries + 1) * len(points)
    bar.total += 2 * in_each_group * len(problem.groups)
    for _ in range(2):
        for key in problem.groups:
            bar.update(in_each_group)
            group, columns = problem.of_group(key), problem.parameters.places_of(key)
            held = problem.parameters.shared[columns]
            if held.all():
                continue
            current = points[:, columns]
            random = group.parameters.draw(rng, tries).repeat(len(points), axis=0)
            values = np.tile(current, (tries + 1, 1))
            ends, losses = _holding(group, values, held, np.vstack([current, random]), stall=COARSE)
            best_try = losses.reshape(-1, len(points)).argmin(axis=0)
            points[:, columns] = ends[best_try * len(points) + np.arange(len(points))]
        points, losses = descents(problem, points, stall=COARSE)
    return points, losses


def _settled(problem: Problem, effort: Effort, point: Array) -> Optimum:
    """Search each group in full, and descend together, until that gains nothing."""
    for _ in range(MAX_ROUNDS):
        apart = _one_by_one(problem, effort, point[None])
        (point,), (loss,) = descents(problem, apart.point[None])
        if reached(apart.loss, loss):
            break
    point, loss = polish(problem.surface(), point, float(loss))
    return apart._replace(point=point, loss=loss)


def _one_by_one(problem: Problem, effort: Effort, hints: Array | None) -> Optimum:
    """The best of each group's own parameters, with the shared ones held at the first hint's."""
    parameters = problem.parameters
    point = np.zeros(len(parameters.free)) if hints is None else hints[0].copy()
    found: dict[Hashable, Optimum] = {}
    for key in problem.groups:
        group, columns = problem.of_group(key), parameters.places_of(key)
        held = parameters.shared[columns]
        own_hints = None if hints is None else hints[:, columns]
        if held.any():
            holding = partial(_holding, group, point[columns], held)
            found[key] = Multistart(group, effort, holding).best(own_hints)
        else:
            found[key] = multistart(group, effort, own_hints)
        point[columns] = found[key].point

    # Where one group's descent ended, with the others at their best, is a point of the whole.
    loss = float(problem.losses(point[None])[0])
    ends, losses = [], []
    for key, own in found.items():
        ends.append(np.tile(point, (len(own.ends), 1)))
        ends[-1][:, parameters.places_of(key)] = own.ends
        share = problem.loss.counts[problem.cells[key]].sum() / problem.loss.total
        with np.errstate(invalid="ignore"):  # where no start of the group is any good
            losses.append(loss + (own.losses - own.loss) * share)
    hardest = min(found.values(), key=lambda own: own.hits)
    return Optimum(
        point, loss, hardest.starts, hardest.hits, np.vstack(ends), np.concatenate(losses)
    )


def _holding(
    group: Problem, values: Array, held: Array, points: Array, **options: Any
) -> tuple[Array, Array]:
    return descents(group, np.where(held, values, points), held=held, **options)
