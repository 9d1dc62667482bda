"""The search for the best of several local minima: descents from many random starts.

It goes on until enough starts agree on the best loss. If the first do not, it also tries points
near the best minima so far, as in basin hopping (Wales & Doye 1997).
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import SAME_FLOAT
from aimaq.fitting.search.descent import PERFECT, STALL, descend
from aimaq.fitting.search.losses import Hellinger, KullbackLeibler
from aimaq.fitting.search.polish import polish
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

Descents: TypeAlias = Callable[..., tuple[Array, Array]]
"""Like `descents`, for one problem."""


class Optimum(NamedTuple):
    """What a search has found."""

    point: Array
    """The best point."""
    loss: float
    starts: int
    """How many descents were made."""
    hits: int
    """How many of them reached the best loss."""
    ends: Array
    """Where each descent ended, with the shape (descents, parameters)."""
    losses: Array


def reached(losses: Array | float, best: Array | float) -> Array:
    """Which of the losses are as good as the best."""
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
    """`descend`, for any number of points.

    The loss of counts is infinite wherever an amplitude passes through 0, which cuts it into many
    valleys. A `warm_up` first descends Hellinger's distance, which can cross between them.
    """
    found = []
    for chunk in problem.in_batches(points):
        if warm_up and isinstance(problem.loss, KullbackLeibler):
            chunk, _ = descend(
                problem.surface(Hellinger.like(problem.loss)), chunk, held, stall=ROUGH
            )
        found.append(descend(problem.surface(), chunk, held, to_beat, stall))
    ends, losses = zip(*found, strict=True)
    return np.concatenate(ends), np.concatenate(losses)


class Effort(NamedTuple):
    """How a search is to be run."""

    starts: int | None
    """How many random starts, or None for as many as it takes."""
    rng: np.random.Generator
    run: Map
    """It maps a function over pieces of work, perhaps in other processes."""
    bar: Any
    """It counts the descents."""


def multistart(problem: Problem, effort: Effort, hints: Array | None = None) -> Optimum:
    """The best point of a problem. The `hints` are further starts, and the first wins a tie."""
    found = Multistart(problem, effort, partial(descents, problem)).best(hints)
    point, loss = polish(problem.surface(), found.point, found.loss)
    return found._replace(point=point, loss=loss)


class Multistart:
    """One search, which keeps where its descents have ended so far."""

    def __init__(self, problem: Problem, effort: Effort, descents: Descents) -> None:
        self._problem, self._effort, self._descents = problem, effort, descents
        self._ends = np.zeros((0, len(problem.parameters.free)))
        self._losses = np.zeros(0)
        self._hopped_from = np.zeros(0)  # the loss of that optimum, or NaN for a random start
        # With more parameters than cells there is always a way around an infinite loss.
        is_narrow = len(problem.loss.counts) > len(problem.parameters.free)
        self._rugged = is_narrow and any(f.rugged for f in problem.parameters.families.values())

    def best(self, hints: Array | None) -> Optimum:
        asked, usual = self._effort.starts, usual_starts(self._problem)
        total = asked or usual
        first = total if asked and total < SMALLEST_SPLIT else max(total // 4, 1)
        self._random_wave(first, hints)
        # Nothing beats a perfect fit, but other valleys may hold rivals to report.
        has_rivals = not self._problem.redundant and len(leaders(self._losses)) > 1
        if total > first and (asked or has_rivals or not self._is_perfect):
            self._random_wave(total - first)
        if not asked:
            self._hop_until(max(min(ENOUGH_HITS, usual), usual // 20), first)
        return self._optimum(prefer_first=hints is not None)

    @property
    def _least(self) -> float:
        return float(self._losses.min(initial=np.inf))

    @property
    def _is_perfect(self) -> bool:
        return bool(reached(self._least, 0))

    @property
    def _hits(self) -> int:
        """A hop that falls back to where it came from is no new evidence."""
        fell_back = reached(self._hopped_from, self._least)
        return int((reached(self._losses, self._least) & ~fell_back).sum())

    def _wave(
        self, points: Array, warm_up: bool, hopped_from: Sequence[float] | Array = ()
    ) -> None:
        """Descend from the points, of which the first may be hops."""
        _, _, run, bar = self._effort
        pieces = max(len(self._problem.in_batches(points)), 1 if run is map else PIECES)
        bar.total += len(points)
        task = partial(self._descents, to_beat=self._least, warm_up=warm_up)
        for ends, losses in run(task, np.array_split(points, min(pieces, len(points)))):
            self._ends = np.vstack([self._ends, ends])
            self._losses = np.append(self._losses, losses)
            bar.update(len(losses))
        random = np.full(len(points) - len(hopped_from), np.nan)
        self._hopped_from = np.concatenate([self._hopped_from, hopped_from, random])

    def _random_wave(self, count: int, hints: Array | None = None) -> None:
        """Starts are not checked beforehand, since mostly all of them have a model."""
        points = self._problem.parameters.draw(self._effort.rng, count)
        self._wave(points if hints is None else np.vstack([hints, points]), self._rugged)
        kept = np.isfinite(self._losses)
        if not kept.all():
            self._ends, self._losses = self._ends[kept], self._losses[kept]
            self._hopped_from = self._hopped_from[kept]
            replacements = self._problem.draw(self._effort.rng, int((~kept).sum()))
            self._wave(replacements, self._rugged)

    def _hop_until(self, enough_hits: int, size: int) -> None:
        """Rounds of `size` hops and as many new starts, until enough agree or none gains."""
        idle_rounds = 0
        for turn in range(MAX_ROUNDS):
            may_be_luck = self._rugged and self._hits == 1
            patience = 2 * PATIENCE if may_be_luck else PATIENCE
            if self._is_perfect or self._hits >= enough_hits or idle_rounds >= patience:
                return
            before = self._least
            parents = np.resize(leaders(self._losses), size)
            hops = self._hops(self._ends[parents])
            points = np.vstack([hops, self._problem.draw(self._effort.rng, size)])
            # Where the fit is poor, a warm-up leads to other optima than the direct way. Try both.
            self._wave(points, (turn % 2 == 0) != self._rugged, self._losses[parents])
            idle_rounds = idle_rounds + 1 if reached(before, self._least) else 0

    def _hops(self, points: Array) -> Array:
        """Points nearby. Each first takes half of its parameters from another (a crossover)."""
        parameters, rng = self._problem.parameters, self._effort.rng
        count, n = points.shape
        points = np.array([parameters.canonical(point) for point in points])
        cuts = rng.integers(n, size=(count, 1))
        borrowed = (np.arange(n) - cuts) % n < n / 2
        crossed = np.where(borrowed, rng.permutation(points), points)
        spread = parameters.draw(rng, count + 8).std(axis=0)
        moved = crossed + HOP * spread * rng.normal(size=points.shape)
        return np.asarray(moved.clip(parameters.low, parameters.high))

    def _optimum(self, prefer_first: bool) -> Optimum:
        tied = np.flatnonzero(self._losses <= self._least * (1 + STALL) + PERFECT)
        # Of equal optima take the smallest, and of mirror images the positive, whatever the seed.
        coordinates = self._problem.parameters.coordinates
        values = coordinates.values(self._ends[tied]) / coordinates.units
        sizes = (abs(values) - values / 10).sum(axis=1)
        best = tied[0 if prefer_first else sizes.argmin()]
        point, loss = self._ends[best], float(self._losses[best])
        return Optimum(point, loss, len(self._losses), self._hits, self._ends, self._losses)
