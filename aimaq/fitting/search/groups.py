"""The search for the best parameters, in one group or in several."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from aimaq._support.errors import check_count
from aimaq._support.numbers import Array, generator
from aimaq.fitting.search.descent import polish
from aimaq.fitting.search.multistart import (
    LEADERS,
    MAX_ROUNDS,
    PIECES,
    Optimum,
    Starts,
    descents,
    reached,
    usual_starts,
)
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.search.workers import Workers, mapper, progress

SCOUTING = 1e-4  # a descent that only ranks the values of shared parameters stalls this early
SAME_VALLEY = 0.05  # such descents that agree to this share of each found the same values


def search(
    problem: Problem,
    starts: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
    hint: Array | None = None,
    shown: bool = False,
) -> Optimum:
    """Descend from random starts. By default, go on until a few agree, or one is perfect.

    A `hint` is one more start, which wins a tie. With `shown`, there is a progress bar.
    """
    if starts is not None:
        check_count(starts, "starts")
    rng = generator(seed)
    with mapper(workers) as run, progress(0, "starts", shown) as bar:
        searcher = _Search(starts, rng, run, bar)
        found = (searcher.whole if len(problem.groups) == 1 else searcher.grouped)(problem, hint)
    return found._replace(point=problem.parameters.canonical(found.point))


class _Search(Starts):
    """With groups, whose parameters may be shared."""

    def grouped(self, problem: Problem, hint: Array | None) -> Optimum:
        """No random start is lucky in every group. So groups are also searched one by one."""
        if not (shared := problem.parameters.shared).any():
            return self.one_by_one(problem, hint)
        ends, losses = self.scout(problem, hint)
        margins = SAME_VALLEY * problem.surface().scales(ends)[:, shared]

        def beside(point: Array) -> Array:
            return np.asarray((abs(ends - point)[:, shared] <= margins).all(axis=1))

        # A scout may have missed the best of some group, so the runners-up are settled too.
        settled, open_, most_gained = list[Optimum](), np.ones(len(ends), bool), 0.0
        for k in np.argsort(losses, kind="stable"):
            least = min((found.divergence for found in settled), default=np.inf)
            if open_[k] and len(settled) < LEADERS and losses[k] - 2 * most_gained <= least:
                settled.append(self.settle(problem, ends[k]))
                most_gained = float(np.fmax(most_gained, float(losses[k]) - settled[-1].divergence))
                open_ &= ~beside(ends[k]) & ~beside(settled[-1].point)
        best = min(settled, key=lambda found: found.divergence)
        hits = int((beside(best.point) | reached(losses, best.divergence)).sum())
        return best._replace(
            starts=len(ends),
            hits=max(hits, 1),
            ends=np.vstack([ends, *(found.ends for found in settled)]),
            losses=np.concatenate([losses, *(found.losses for found in settled)]),
        )

    def scout(self, problem: Problem, hint: Array | None) -> tuple[Array, Array]:
        """Rough optima, from random values of the shared parameters."""
        usual = usual_starts(problem)
        points = problem.draw(self.rng, self.starts or max(usual // 2, min(usual, 4)))
        points = points if hint is None else np.vstack([hint, points])
        tries, seed = max((self.starts or usual) // 16, 2), int(self.rng.integers(2**32))
        alternate = partial(_alternate, problem, tries, seed)
        if self.run is map:
            return alternate(points, self.bar)
        pieces = np.array_split(points, min(PIECES, len(points)))
        ends, losses = zip(*self.run(alternate, pieces), strict=True)
        return np.vstack(ends), np.concatenate(losses)

    def settle(self, problem: Problem, point: Array) -> Optimum:
        """Search each group in full, and descend together, until that gains nothing."""
        for _ in range(MAX_ROUNDS):
            apart = self.one_by_one(problem, point)
            (point,), (divergence,) = descents(problem, apart.point[None])
            if reached(apart.divergence, divergence):
                break
        point, divergence = polish(problem.surface(), point, float(divergence))
        return apart._replace(point=point, divergence=divergence)

    def one_by_one(self, problem: Problem, hint: Array | None) -> Optimum:
        """The best of each group's own parameters, with the shared ones held at the `hint`'s."""
        point = np.zeros(len(problem.parameters.free)) if hint is None else hint.copy()
        found, shares = dict[Hashable, Optimum](), {}
        for key in problem.groups:
            group, columns = problem.of_group(key), problem.parameters.places_of(key)
            held = problem.parameters.shared[columns]
            if held.any():
                finish = partial(_holding, group, point[columns], held)
                found[key] = self.waves(group, point[columns], usual_starts(group), finish)
            else:
                found[key] = self.whole(group, None if hint is None else point[columns])
            point[columns], shares[key] = (
                found[key].point,
                group.counts.sum() / problem.counts.sum(),
            )
        divergence = float(problem.divergence(problem.predict(point[None])[0])[0])
        ends, losses = [], []
        for key, own in found.items():
            ends.append(np.tile(point, (len(own.ends), 1)))
            ends[-1][:, problem.parameters.places_of(key)] = own.ends
            with np.errstate(invalid="ignore"):  # where no start of the group is any good
                losses.append(divergence + (own.losses - own.divergence) * shares[key])
        hardest = min(found.values(), key=lambda own: own.hits)
        return Optimum(
            point, divergence, hardest.starts, hardest.hits, np.vstack(ends), np.concatenate(losses)
        )


def _holding(
    group: Problem, values: Array, held: Array, points: Array, **options: Any
) -> tuple[Array, Array]:
    return descents(group, np.where(held, values, points), held=held, **options)


def _alternate(
    problem: Problem, tries: int, seed: int, points: Array, bar: Any = None
) -> tuple[Array, Array]:
    """Twice: a few starts in each group at each point's shared values, and then a joint descent."""
    rng, points = np.random.default_rng(seed), points.copy()
    bar, each = progress(0, "starts", False) if bar is None else bar, (tries + 1) * len(points)
    bar.total += 2 * each * len(problem.groups)
    for _ in range(2):
        for key in problem.groups:
            bar.update(each)
            group, columns = problem.of_group(key), problem.parameters.places_of(key)
            if (held := problem.parameters.shared[columns]).all():
                continue
            now = points[:, columns]
            trials = np.vstack([now, group.parameters.draw(rng, tries).repeat(len(now), axis=0)])
            ends, losses = _holding(
                group, np.tile(now, (tries + 1, 1)), held, trials, stall=SCOUTING
            )
            best = losses.reshape(-1, len(now)).argmin(axis=0)
            points[:, columns] = ends[best * len(now) + np.arange(len(now))]
        points, losses = descents(problem, points, stall=SCOUTING)
    return points, losses
