"""Cross-validation: how well a family predicts answers that it was not fitted to."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from aimaq._support.errors import AimaqError, check_count, check_size
from aimaq._support.numbers import Array, generator
from aimaq.data.observed import ObservedTable
from aimaq.fitting.search.groups import search
from aimaq.fitting.search.losses import loss_of
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.search.workers import Workers, map_over
from aimaq.fitting.uncertainty.inference import Inference


def deal(tables: Sequence[ObservedTable], folds: int, seed: int) -> Array:
    """The counts of each fold, with the shape (folds, cells)."""
    check_count(folds, "folds", 2)
    loss = loss_of(tables)
    if not loss.has_n:
        raise AimaqError("Cross-validation holds answers out, so give each table its n=.")
    if folds > round(loss.total, 9):
        raise AimaqError(
            f"Found folds={folds}, but there are only {loss.total:g} answers to hold out."
        )
    check_size(folds * len(loss.counts), "This split", "Use fewer folds.")
    return loss.folds(folds, generator(seed))


def held_out(
    problem: Problem, folds: Array, starts: int | None, seed: int, workers: Workers
) -> float:
    """The log-likelihood of the folds, each predicted by a fit to all the others.

    It is NaN if those leave the prediction for some answer undetermined.
    """
    return sum(map_over(partial(_score, problem, starts, seed), list(folds), "folds", workers))


def _score(problem: Problem, starts: int | None, seed: int, fold: Array) -> float:
    # The fit to all the data is no start here, since it has seen this fold.
    rest = problem.with_counts(np.maximum(problem.loss.counts - fold, 0).round(9))
    optimum = search(rest, starts, seed)
    # The cells whose whole table is in this fold.
    unseen = np.flatnonzero((fold > 0) & (rest.loss.shares == 0))
    if len(unseen) and not Inference(rest, optimum).determines(rest, unseen):
        return np.nan
    return rest.score(fold, optimum.point)
