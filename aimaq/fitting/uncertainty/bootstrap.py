"""The parametric bootstrap: refit to data that the fitted model makes up."""

from __future__ import annotations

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
    """The `g2` of each resample, and the `p_value` of the fit among them."""

    def __init__(
        self,
        inference: Inference,
        observed_g2: float,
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
        self.p_value = float((1 + (self.g2 >= observed_g2 - SAME_G2).sum()) / (1 + resamples))
        self.level, self._inference, self._allowed = level, inference, observed_g2 < np.inf

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The fit's profile-likelihood intervals. Percentiles would collapse on a boundary."""
        return dict(self._intervals)

    @cached_property
    def _intervals(self) -> dict[str, tuple[float, float]]:
        return self._inference.parameter_intervals(self.level) if self._allowed else {}

    def to_sheet(self) -> Sheet:
        title = (
            f"Bootstrap of {len(self.g2)} resamples: p = {self.p_value:.3g}, with "
            f"{100 * float(self.level):g}% intervals"
        )
        rows = [[name, *interval] for name, interval in self.intervals.items()]
        notes = [] if rows else ["The data determine no parameter."]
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
    return np.asarray(2 * problem.loss.total * losses.reshape(-1, tries).min(axis=1))
