"""Cross-validation: how well a family predicts answers that it was not fitted to."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from aimaq._support.errors import AimaqError, check_count, check_size
from aimaq._support.numbers import Array, generator
from aimaq.data.observed import ObservedTable
from aimaq.fitting.search.groups import search
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.search.workers import Workers, each
from aimaq.fitting.uncertainty.inference import Inference

MAX_ANSWERS = 10**9 - 1  # in one table: numpy's limit for dealing them out


def deal(tables: Sequence[ObservedTable], folds: int, seed: int) -> Array:
    """The counts of each fold, a row. Each table's answers are dealt out at random."""
    check_count(folds, "folds", 2)
    rng, dealt, hands = generator(seed), 0, []
    if tables[0].n is None:
        raise AimaqError("Cross-validation holds answers out, so give each table its n=.")
    if folds > (n := sum(table.n or 0 for table in tables)):
        raise AimaqError(f"Found folds={folds}, but there are only {n:g} answers to hold out.")
    check_size(folds * sum(len(t.proportions) for t in tables), "This split", "Use fewer folds.")
    for table in tables:
        fractions, whole = np.modf(table.counts.values.ravel())
        deck, total = whole.astype(int), int(whole.sum())
        check_size(total, "Dealing out a table", "Use AIC instead.", MAX_ANSWERS, "answers")
        hand = np.tile(fractions / folds, (folds, 1))  # of weighted or rounded counts
        # The deal goes on where the last table left off, so that small tables fill all the folds.
        for k in range(min(folds, total)):
            cards = rng.multivariate_hypergeometric(deck, len(range(k, total, folds)))
            hand[(dealt + k) % folds] += cards
            deck -= cards
        dealt += total
        hands.append(hand)
    return np.hstack(hands)


def held_out(
    problem: Problem, folds: Array, starts: int | None, seed: int, workers: Workers
) -> float:
    """The sum of n log p over the folds, each predicted by a fit to all the others.

    It is NaN if those leave the prediction for some answer undetermined.
    """
    return sum(each(partial(_score, problem, starts, seed), list(folds), "folds", workers))


def _score(problem: Problem, starts: int | None, seed: int, fold: Array) -> float:
    # The fit to all the data is no start here, since it has seen this fold.
    rest = problem.with_counts(np.maximum(problem.counts - fold, 0).round(9))
    optimum = search(rest, starts, seed)
    unseen = np.flatnonzero((fold > 0) & (rest.shares == 0))  # all of their table is in this fold
    if len(unseen) and not Inference(rest, optimum).determines(rest, unseen):
        return np.nan
    return problem.score(fold, optimum.point)
