"""Gibbs sampling, in many chains at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from aimaq._support.errors import check_count
from aimaq._support.numbers import Seed
from aimaq._support.numbers.cells import cells_in
from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.sampling.chain_weights import final_weights, weighted_starts
from aimaq.classical.sampling.estimate import (
    Estimate,
    WeightedCounts,
    check_agreement,
)
from aimaq.classical.sampling.preparation import prepare
from aimaq.classical.sampling.random_worlds import (
    LogFactor,
    RowSampler,
    context_of,
    draw_from,
    evidence_factors,
    factor_of,
    log_product,
    relative_weights,
    worlds_at,
)
from aimaq.core.query import Query, Terms
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Rows

CHAINS_PER_ROOT = 10  # times the square root of the samples: both the chains and their length grow
MAX_BLANKET = 2**16  # cells of a table that is worked out once, and not in each sweep


def gibbs_sampling(
    network: BayesianNetwork,
    phi: Terms,
    *evidence: Terms,
    given: Terms = (),
    samples: int = 10_000,
    seed: Seed = None,
    burn_in: int = 50,
) -> Estimate:
    """Resample each variable in turn given its Markov blanket. AIMA 3e, figure 14.16.

    The `samples` are shared among independent chains, each of which first makes `burn_in` sweeps.
    The standard error comes from the spread between the chains.
    """
    query, cpts, rng = prepare(network, phi, evidence, given, samples, seed)
    check_count(burn_in, "burn_in", least=0)
    chains = min(samples, math.ceil(CHAINS_PER_ROOT * math.sqrt(samples)))
    likelihood = evidence_factors(cpts, query)

    # The state of each chain is a world in which the evidence holds.
    state, log_weights = weighted_starts(cpts, query, likelihood, chains, rng)
    check_agreement(network, query, log_weights)
    resamplers = _resamplers(cpts, query, likelihood, state, rng)
    start = halfway = dict(state.columns)
    visited = []
    for sweep in range(burn_in + math.ceil(samples / chains)):
        # Draw each variable that is not evidence from P(it given its Markov blanket).
        for resample in resamplers:
            resample()
        if sweep == burn_in // 2:
            halfway = dict(state.columns)
        if sweep >= burn_in:
            visited.append({variable: state.columns[variable] for variable in query.asked})

    # Count how often the chains were in each outcome, and normalise.
    columns = {v: np.concatenate([sweep[v] for sweep in visited])[:samples] for v in query.asked}
    log_weights = final_weights(log_weights, start, halfway)
    return WeightedCounts(query, Rows(columns, samples), log_weights).estimate()


def _resamplers(
    cpts: Sequence[CPT],
    query: Query,
    likelihood: Sequence[LogFactor],
    state: Rows,
    rng: np.random.Generator,
) -> list[Callable[[], None]]:
    """For each free variable, what redraws it from the factors that hold it."""
    free = [cpt for cpt in cpts if cpt.variable not in query.assigned]
    blankets: dict[RandomVariable, list[LogFactor]] = {cpt.variable: [] for cpt in free}
    for factor in [*(factor_of(cpt, query.assigned) for cpt in free), *likelihood]:
        for variable in factor.variables:
            blankets[variable].append(factor)

    def resampler(variable: RandomVariable, factors: list[LogFactor]) -> Callable[[], None]:
        blanket = context_of(factors, [variable])
        if cells_in(blanket) * variable.size > MAX_BLANKET:
            return partial(draw_from, factors, [variable], state, rng)
        logs = log_product(factors, worlds_at([*blanket, variable]))
        rows = RowSampler(relative_weights(logs.reshape(-1, variable.size)))
        return lambda: state.columns.update({variable: rows.draw(state.cells(blanket), rng)})

    return [resampler(variable, factors) for variable, factors in blankets.items()]
