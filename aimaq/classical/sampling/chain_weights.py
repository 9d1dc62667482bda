"""Where Gibbs chains start, and how much each of them counts.

Zeros in the tables can trap a chain in the region where it began. So each chain starts from a
weighted sample of the posterior, and keeps that weight. The weighted estimate is then right even if
no chain moves at all.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array
from aimaq.classical.cpt import CPT
from aimaq.classical.sampling.estimate import EXACT_INSTEAD, effective_size
from aimaq.classical.sampling.look_ahead import look_ahead_sample
from aimaq.classical.sampling.random_worlds import LogFactor, RowSampler, relative_weights
from aimaq.core.query import Query
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Rows

CANDIDATES = 10  # look-ahead samples, from which each chain takes its start
MIN_CANDIDATES = 10_000  # of all the chains together
MIN_CHAINS = 8  # effective ones. Fewer cannot tell how far off they are.
UNEVEN = 0.25  # weights that leave a smaller share of the chains effective are better dropped
MEMORY = 0.15  # a correlation with the start that another half of the burn-in makes negligible
CHANCE = 5  # standard deviations that chance does not reach, even among thousands of values


def weighted_starts(
    cpts: Sequence[CPT],
    query: Query,
    likelihood: Sequence[LogFactor],
    chains: int,
    rng: np.random.Generator,
) -> tuple[Rows, Array]:
    """A start for each chain, and the logarithm of its weight (sampling-importance-resampling).

    A chain picks one of its own candidates by their weights, and takes the total of those.
    """
    candidates = max(CANDIDATES, MIN_CANDIDATES // chains)
    worlds, logs = look_ahead_sample(cpts, query.assigned, likelihood, chains * candidates, rng)
    logs = logs.reshape(chains, candidates)
    each_chain = np.arange(chains)
    picked = each_chain * candidates + RowSampler(relative_weights(logs)).draw(each_chain, rng)
    columns = {variable: column[picked] for variable, column in worlds.columns.items()}
    return Rows(columns, chains), np.logaddexp.reduce(logs, axis=1)


def final_weights(
    log_weights: Array,
    start: Mapping[RandomVariable, Array],
    halfway: Mapping[RandomVariable, Array],
) -> Array:
    """The chains' weights, or equal ones if those are uneven and no longer needed.

    Uneven weights waste most chains. They are not needed if the chains have forgotten their
    `start` by `halfway` through the burn-in.
    """
    chains = len(log_weights)
    if effective_size(log_weights) >= UNEVEN * chains:
        return log_weights
    alive = log_weights > -np.inf
    if not any(_remembers(start[v][alive], halfway[v][alive]) for v in start):
        log_weights = np.where(alive, 0, log_weights)
    effective_chains = effective_size(log_weights)
    if effective_chains < MIN_CHAINS:
        raise AimaqError(
            "Gibbs sampling cannot be trusted here: its chains are trapped, and only about "
            f"{effective_chains:.0f} of {chains} started where the evidence is likely. Draw more "
            f"samples, give a longer burn_in, or {EXACT_INSTEAD}"
        )
    return log_weights


def _remembers(before: Array, after: Array) -> bool:
    """Whether the chains that began with some value are still clearly likelier to have it."""
    chains, size = len(before), int(max(before.max(), after.max())) + 1
    had, has, kept = (np.bincount(x, None, size) for x in (before, after, before[before == after]))
    # For each value, excess / scale is the correlation between having it then and having it now.
    excess = kept - had * has / chains
    scale = np.sqrt(had * (1 - had / chains) * has * (1 - has / chains))
    by_chance = CHANCE * scale / math.sqrt(chains) + 1
    return bool((excess > np.maximum(MEMORY * scale, by_chance)).any())
