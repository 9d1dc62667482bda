"""The parametric bootstrap: refit to data that the fitted model makes up."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property, partial

import numpy as np

from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import check_count
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, generator, read_only
from aimaq.fitting.search.descent import descend
from aimaq.fitting.search.multistart import PIECES, usual_starts
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.search.workers import Workers, map_over
from aimaq.fitting.uncertainty.inference import Inference, check_level

SAME_G2 = 1e-6  # the search settles G2 this far, so nearer values are ties


class Bootstrap(Immutable, Tabular):
    """The `g2` of each resample, and the `p_value` of the fit among them.

    For judgements, G2 compares the fit's errors with the scatter among the answers to one question.
    If no question was repeated, it is NaN, and the p-value is None.
    """

    def __init__(
        self,
        inference: Inference,
        resamples: int,
        seed: int,
        level: float,
        workers: Workers,
    ) -> None:
        check_count(resamples, "resamples")
        check_level(level)
        streams = generator(seed).spawn(resamples)
        problem = inference.problem
        tries = 1 + max(usual_starts(problem) // 8, 1)
        refit = partial(_refit, problem, inference.point, inference.predicted, tries)
        size = max(min(problem.batch // tries, resamples // PIECES), 1)
        batches = [streams[first : first + size] for first in range(0, resamples, size)]
        self.g2 = read_only(np.concatenate(map_over(refit, batches, "batches", workers)))
        (found,) = _g2(
            problem, problem.loss(inference.predicted[None]), problem.loss.observed[None]
        )
        as_large = int((self.g2 >= found - SAME_G2).sum())
        self.p_value = None if np.isnan(found) else (1 + as_large) / (1 + resamples)
        self.level, self._inference = level, inference
        self._allowed = inference.optimum.loss < np.inf

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The fit's profile-likelihood intervals. Percentiles would collapse on a boundary."""
        return dict(self._intervals)

    @cached_property
    def _intervals(self) -> dict[str, tuple[float, float]]:
        return self._inference.parameter_intervals(self.level) if self._allowed else {}

    def to_sheet(self) -> Sheet:
        p = "no p-value" if self.p_value is None else f"p = {self.p_value:.3g}"
        title = (
            f"Bootstrap of {len(self.g2)} resamples: {p}, with "
            f"{100 * float(self.level):g}% profile intervals"
        )
        rows = [[name, *interval] for name, interval in self.intervals.items()]
        notes = [] if rows else ["The data determine no parameter."]
        if self.p_value is None:
            notes.append("Only repeated judgements of one question can tell misfit from noise.")
        return Sheet(title, ["Parameter", "Low", "High"], rows, len(rows), notes)


def _refit(
    problem: Problem,
    point: Array,
    predicted: Array,
    tries: int,
    streams: list[np.random.Generator],
) -> Array:
    """The G2 of one resample for each of the `streams`. They all descend at once."""
    resamples = [problem.loss.resampled(predicted, rng) for rng in streams]
    observed = np.repeat(resamples, tries, axis=0)
    # The truth is known here, and is a good start. A few random ones guard against other peaks.
    starts = np.resize(problem.draw(streams[-1], len(observed)), (len(observed), len(point)))
    starts[::tries] = point
    _, losses = descend(problem.surface(observed=observed), starts)
    return _g2(problem, losses.reshape(-1, tries).min(axis=1), np.array(resamples))


def _g2(problem: Problem, losses: Array, observed: Array) -> Array:
    """For each row of `observed`, how much better than its loss a saturated model would fit."""
    loss = problem.loss
    if not problem.is_judged:
        return loss.deviance(losses)
    # The saturated model gives each question the mean of its judgements.
    numbered: dict[Hashable, int] = {}
    asked = ((key, table.question) for key, tables in problem.groups.items() for table in tables)
    questions = np.array([numbered.setdefault(question, len(numbered)) for question in asked])
    if len(numbered) == len(questions):
        return np.full(len(losses), np.nan)
    means = [np.bincount(questions, row[::2]) / np.bincount(questions) for row in observed]
    scatter = loss(np.array(means)[:, questions].repeat(2, axis=1), observed)
    return np.asarray(loss.deviance(losses) - loss.deviance(scatter))
