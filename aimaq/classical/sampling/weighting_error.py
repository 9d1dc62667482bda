"""The standard error of likelihood weighting.

The spread of the samples cannot show what was never drawn. Suppose that a cause has the prior
1 / 100,000, and explains the evidence far better than any other. Then 10,000 samples mostly miss
it, agree with each other, and are all wrong. So where such a world could exist, a second sample
looks for it, and the error allows for what that finds. The estimate itself never uses it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq.classical.cpt import CPT
from aimaq.classical.sampling.estimate import EXACT_INSTEAD, UNSEEN_DRAWS, Estimate, WeightedCounts
from aimaq.classical.sampling.look_ahead import look_ahead_sample
from aimaq.classical.sampling.random_worlds import LogFactor, log_product
from aimaq.core.query import Query

MIN_LOOK_AHEAD = 2000
SAMPLES_PER_LOOK_AHEAD = 4
MAX_SURPRISE = 4  # if no world can outweigh a typical sample by more, there is no need to look
MIN_FOUND = 0.05  # of the evidence's probability. Samples that find less have missed its cause.


def with_weighting_error(
    counts: WeightedCounts,
    cpts: Sequence[CPT],
    query: Query,
    likelihood: Sequence[LogFactor],
    rng: np.random.Generator,
) -> Estimate:
    """The estimate that the `counts` give, with an error that allows for what they missed.

    Args:
        counts: the weighted samples, counted by outcome.
        cpts: the tables that they were drawn from, parents first.
        query: what was asked.
        likelihood: the factors whose product is a world's weight.
        rng: the source of chance for the second sample.
    """
    log_heaviest = sum(factor.ceiling for factor in likelihood)  # of any world, drawn or not
    total_over_heaviest = np.exp(counts.log_total - log_heaviest)
    # A typical sample weighs the total over the effective samples. Can any world far outweigh it?
    if total_over_heaviest * MAX_SURPRISE >= counts.effective_samples:
        return counts.estimate(at_most=total_over_heaviest)

    samples = len(counts.weights)
    size = max(samples // SAMPLES_PER_LOOK_AHEAD, MIN_LOOK_AHEAD)
    worlds, log_importance = look_ahead_sample(cpts, query.assigned, likelihood, size, rng)
    if log_importance.max() == -np.inf:
        return counts.estimate()

    # The mean weight of either sample estimates P(evidence), so their totals can be compared.
    log_expected = np.logaddexp.reduce(log_importance) + math.log(samples / size)
    _check_found(counts.log_total - log_expected)

    # If likelihood weighting had drawn one of these worlds, it would have had this share of the
    # total weight. Times the world's posterior, that is its part in the variance of the estimate.
    log_weights = log_product(likelihood, worlds)
    share_if_drawn = np.exp(log_weights - np.logaddexp(log_weights, log_expected))
    found = WeightedCounts(query, worlds, log_importance)
    influence = found.weights * share_if_drawn
    variance = found.spread(influence, counts.means)

    # What neither sample has drawn could still be as likely as one world of the second. The
    # estimate allows for UNSEEN_DRAWS worlds, so that factor cancels.
    effective_samples = min(1 / influence.sum(), UNSEEN_DRAWS * found.effective_samples)
    return counts.estimate(variance, effective_samples)


def _check_found(log_share: float) -> None:
    """Refuse samples that have found too small a share of the evidence's probability."""
    if log_share < math.log(MIN_FOUND):
        raise AimaqError(
            "Likelihood weighting cannot be trusted here: the likely causes of the evidence are "
            f"too rare, and its samples found only {math.exp(log_share):.1%} of its probability. "
            f"Draw more samples, try gibbs_sampling, or {EXACT_INSTEAD}"
        )
