"""Descents from many random starts, until enough of them agree."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import SAME_FLOAT
from aimaq.fitting.search.descent import PERFECT, STALL, descend, polish
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.search.workers import Map

SAME_OPTIMUM = 1e-4  # starts that stall at one optimum differ by less than this share
ROUGH = 3e-3  # a warm-up stalls this early, since it only has to find the right valley
ENOUGH_HITS = 3
PIECES = 8  # of each wave of starts, for the workers to share
SMALLEST_SPLIT = 16  # starts. With as many, the first quarter sets the loss that the rest must beat
LEADERS = 8  # the best optima, from which hops set out
HOP = 0.25  # the length of a hop, as a share of the spread of the random starts
PATIENCE = 5  # rounds of hops and new starts that find nothing better, before the search ends
MAX_ROUNDS = 16

Finish: TypeAlias = Callable[..., tuple[Array, Array]]
"""From points, and the options of `descents`, to optima and their divergences."""


class Optimum(NamedTuple):
    """The best point and its divergence, and the other points at which starts ended."""

    point: Array
    divergence: float
    starts: int
    hits: int
    ends: Array
    losses: Array


def reached(losses: Array | float, best: Array | float) -> Array:
    """Which of the divergences are as good as the best."""
    return np.asarray(losses <= best * (1 + SAME_OPTIMUM) + SAME_FLOAT)


def leaders(losses: Array) -> Array:
    """The places of the best few different losses."""
    order = np.argsort(losses, kind="stable")
    differs = ~reached(losses[order[1:]], losses[order[:-1]])
    return np.asarray(order[np.append(True, differs)][:LEADERS])


def usual_starts(problem: Problem) -> int:
    families = problem.parameters.families.values()
    return max(family.starts for family in families) if len(problem.parameters.free) else 1


def descents(
    problem: Problem,
    points: Array,
    to_beat: float = np.inf,
    warm_up: bool = False,
    held: Array | None = None,
    stall: float = STALL,
) -> tuple[Array, Array]:
    """A local optimum from each of any number of points, with its divergence.

    The likelihood has a wall wherever an amplitude passes through 0. A `warm_up` first descends
    Hellinger's distance, which has none.
    """
    found = []
    for chunk in np.array_split(points, -(-len(points) // problem.batch)):
        if warm_up:
            chunk = descend(problem.surface(problem.hellinger), chunk, held, stall=ROUGH)[0]
        found.append(descend(problem.surface(), chunk, held, to_beat, stall))
    ends, losses = zip(*found, strict=True)
    return np.concatenate(ends), np.concatenate(losses)


class _Tally:
    """Where the starts have ended so far."""

    def __init__(self, width: int) -> None:
        self.ends, self.losses = np.zeros((0, width)), np.zeros(0)
        self.origins = np.zeros(0)  # the loss of the optimum that each hopped from, or else NaN

    @property
    def least(self) -> float:
        return float(self.losses.min(initial=np.inf))

    @property
    def perfect(self) -> bool:
        return bool(reached(self.least, 0))

    def drop_impossible(self) -> int:
        """Forget the starts that had no model which allows the data, and count them."""
        kept = np.isfinite(self.losses)
        self.ends, self.losses, self.origins = (
            self.ends[kept],
            self.losses[kept],
            self.origins[kept],
        )
        return int((~kept).sum())

    @property
    def hits(self) -> int:
        """A hop that falls back to where it came from is no new evidence."""
        return int((reached(self.losses, self.least) & ~reached(self.origins, self.least)).sum())

    def optimum(self, prefer_first: bool) -> Optimum:
        tied = np.flatnonzero(self.losses <= self.least * (1 + STALL) + PERFECT)
        # Of equal optima take the smallest, and of mirror images the positive, whatever the seed.
        sizes = (abs(self.ends[tied]) - self.ends[tied] / 10).sum(axis=1)
        best = tied[0 if prefer_first else sizes.argmin()]
        point, loss = self.ends[best], float(self.losses[best])
        return Optimum(point, loss, len(self.losses), self.hits, self.ends, self.losses)


class Starts:
    """So many `starts`, or as many as it takes, which `run` maps over and the `bar` counts."""

    def __init__(self, starts: int | None, rng: np.random.Generator, run: Map, bar: Any) -> None:
        self.starts, self.rng, self.run, self.bar = starts, rng, run, bar

    def waves(self, problem: Problem, hint: Array | None, usual: int, finish: Finish) -> Optimum:
        """The best that `finish` makes of random points, and of hops if too few of those agree."""
        tally, total = _Tally(len(problem.parameters.free)), self.starts or usual

        def wave(points: Array, warm_up: bool, origins: Iterable[float] = ()) -> None:
            pieces = max(-(-len(points) // problem.batch), 1 if self.run is map else PIECES)
            self.bar.total += len(points)
            task = partial(finish, to_beat=tally.least, warm_up=warm_up)
            for ends, losses in self.run(task, np.array_split(points, min(pieces, len(points)))):
                tally.ends = np.vstack([tally.ends, ends])
                tally.losses = np.append(tally.losses, losses)
                self.bar.update(len(losses))
            padded = [*origins, *[np.nan] * len(points)][: len(points)]
            tally.origins = np.append(tally.origins, padded)

        def random_wave(count: int, *hints: Array) -> None:
            """Starts are not checked beforehand, since mostly all of them have a model."""
            wave(np.vstack([*hints, problem.parameters.draw(self.rng, count)]), rugged)
            if lost := tally.drop_impossible():
                wave(problem.draw(self.rng, lost), rugged)

        rugged = any(family.rugged for family in problem.parameters.families.values())
        rugged &= len(problem.counts) > len(problem.parameters.free)  # else there is a way around
        first = total if self.starts and total < SMALLEST_SPLIT else max(total // 4, 1)
        random_wave(first, *[] if hint is None else [hint])
        # Nothing beats a perfect fit, but other valleys may hold rivals to report.
        done = tally.perfect and (problem.redundant or len(leaders(tally.losses)) == 1)
        if total > first and (self.starts or not done):
            random_wave(total - first)
        idle, enough = 0, max(min(ENOUGH_HITS, usual), usual // 20)
        for turn in range(0 if self.starts else MAX_ROUNDS):
            patience = PATIENCE * (2 if rugged and tally.hits == 1 else 1)  # one hit may be luck
            if tally.perfect or tally.hits >= enough or idle >= patience:
                break
            least, parents = tally.least, np.resize(leaders(tally.losses), first)
            points = np.vstack(
                [self.hop(problem, tally.ends[parents]), problem.draw(self.rng, first)]
            )
            # Where the fit is poor, a warm-up leads to other optima than the direct way.
            wave(points, (turn % 2 == 0) != rugged, tally.losses[parents])
            idle = idle + 1 if reached(least, tally.least) else 0
        return tally.optimum(prefer_first=hint is not None)

    def hop(self, problem: Problem, points: Array) -> Array:
        """Points nearby, each of which takes a run of its parameters from another of them."""
        layout, (count, n) = problem.parameters, points.shape
        points = np.array([layout.canonical(point) for point in points])
        run = (np.arange(n) - self.rng.integers(n, size=(count, 1))) % n < n / 2
        crossed = np.where(run, self.rng.permutation(points), points)
        spread = layout.draw(self.rng, count + 8).std(axis=0)
        moved = crossed + HOP * spread * self.rng.normal(size=points.shape)
        return np.asarray(moved.clip(layout.low, layout.high))

    def whole(self, problem: Problem, hint: Array | None) -> Optimum:
        found = self.waves(problem, hint, usual_starts(problem), partial(descents, problem))
        point, divergence = polish(problem.surface(), found.point, found.divergence)
        return found._replace(point=point, divergence=divergence)
