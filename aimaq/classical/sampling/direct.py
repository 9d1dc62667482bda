"""AIMA's direct samplers: prior sampling, rejection sampling and likelihood weighting.

The book draws one sample at a time. Here each step draws a variable's value in all the samples at
once, so a world is a row of `Rows`. Each sampler takes a query as `posterior_distribution` does.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from aimaq._support.numbers import Array, Seed, as_floats
from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.sampling.estimate import (
    Estimate,
    WeightedCounts,
    check_agreement,
)
from aimaq.classical.sampling.preparation import prepare
from aimaq.classical.sampling.random_worlds import (
    LogFactor,
    draw_forward,
    evidence_factors,
    log_product,
    worlds_with,
)
from aimaq.classical.sampling.weighting_error import with_weighting_error
from aimaq.core.query import Query, Terms
from aimaq.core.worlds import Rows


def prior_sampling(
    network: BayesianNetwork,
    *phi: Terms,
    given: Terms = (),
    samples: int = 10_000,
    seed: Seed = None,
) -> Estimate:
    """How often each outcome occurs among samples of the network. AIMA 3e, figure 14.13.

    With evidence, it is `rejection_sampling`.
    """
    return rejection_sampling(network, phi, given, samples=samples, seed=seed)


def rejection_sampling(
    network: BayesianNetwork,
    phi: Terms,
    *evidence: Terms,
    given: Terms = (),
    samples: int = 10_000,
    seed: Seed = None,
) -> Estimate:
    """Sample the network, and keep those that agree with the evidence. AIMA 3e, figure 14.14."""
    query, cpts, rng = prepare(network, phi, evidence, given, samples, seed)
    worlds = prior_sample(cpts, Rows({}, samples), rng)
    consistent = worlds.mask(query.facts)
    for likelihood in query.likelihoods:
        # Soft evidence keeps a world with a chance that is in proportion to its likelihood.
        chances = as_floats(likelihood.values, "Sampling")
        chance_here = chances[worlds.offsets(likelihood.variable)]
        consistent &= rng.random(samples) * chances.max() < chance_here
    log_weights = np.where(consistent, 0, -np.inf)  # a weight of 1, or of 0
    check_agreement(network, query, log_weights)
    return WeightedCounts(query, worlds, log_weights).estimate()


def likelihood_weighting(
    network: BayesianNetwork,
    phi: Terms,
    *evidence: Terms,
    given: Terms = (),
    samples: int = 10_000,
    seed: Seed = None,
) -> Estimate:
    """Fix the evidence, sample the rest, and weigh each by the evidence. AIMA 3e, figure 14.15.

    >>> from aimaq import datasets
    >>> net = datasets.burglar_alarm()
    >>> estimate = likelihood_weighting(net, net["Burglar"], net["Alarm"].eq(True), seed=0)
    >>> abs(estimate[True] - 0.5479) < 3 * estimate.standard_error[True]
    True
    """
    query, cpts, rng = prepare(network, phi, evidence, given, samples, seed)
    likelihood = evidence_factors(cpts, query)
    worlds, log_weights = weighted_sample(cpts, query, likelihood, samples, rng)
    check_agreement(network, query, log_weights)
    # Add each sample's weight to the count of its outcome, and normalise.
    counts = WeightedCounts(query, worlds, log_weights)
    return with_weighting_error(counts, cpts, query, likelihood, rng)


def prior_sample(cpts: Sequence[CPT], worlds: Rows, rng: np.random.Generator) -> Rows:
    """Draw each variable given its parents, unless it has a value. PRIOR-SAMPLE in figure 14.13.

    The `cpts` come parents first.
    """
    for cpt in cpts:
        if cpt.variable not in worlds.columns:
            draw_forward(cpt, worlds, rng)
    return worlds


def weighted_sample(
    cpts: Sequence[CPT],
    query: Query,
    likelihood: Sequence[LogFactor],
    samples: int,
    rng: np.random.Generator,
) -> tuple[Rows, Array]:
    """Worlds that agree with the evidence, and their weights. WEIGHTED-SAMPLE in figure 14.15.

    The weights are logarithms, since a product of many chances would underflow.
    """
    # The evidence variables are fixed at their values, and the others are drawn.
    worlds = prior_sample(cpts, worlds_with(query.assigned, samples), rng)
    # A world's weight is the product of P(e given its parents), over the evidence variables.
    return worlds, log_product(likelihood, worlds)
