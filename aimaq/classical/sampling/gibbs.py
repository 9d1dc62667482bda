"""Gibbs sampling, in many chains at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from aimaq._support.errors import AimaqError, check_count
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import cells_in
from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.sampling.direct import prepare
from aimaq.classical.sampling.estimate import (
    EXACT_INSTEAD,
    Estimate,
    Tally,
    check_agreement,
    effective,
)
from aimaq.classical.sampling.look_ahead import scout
from aimaq.classical.sampling.random_worlds import (
    Factor,
    Urns,
    context_of,
    draw_from,
    evidence_factors,
    factor_of,
    log_product,
    scaled,
    worlds_at,
)
from aimaq.core.query import Query, Terms
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Rows

CHAINS_PER_ROOT = 10  # times the square root of the samples: both the chains and their length grow
CANDIDATES = 10  # scouts from which each chain takes its start
MIN_SCOUTS = 10_000
MIN_CHAINS = 8  # effective ones. Fewer cannot tell how far off they are.
UNEVEN = 0.25  # weights that leave a smaller share of the chains effective are better dropped
MEMORY = 0.15  # a correlation with the start that another half of the burn-in makes negligible
CHANCE = 5  # standard deviations that chance does not reach, even among thousands of values
MAX_BLANKET = 2**16  # cells of a table that is worked out once, and not in each sweep


def gibbs_sampling(
    network: BayesianNetwork,
    phi: Terms,
    *evidence: Terms,
    given: Terms = (),
    samples: int = 10_000,
    seed: int = 0,
    burn_in: int = 50,
) -> Estimate:
    """Resample each variable in turn given its Markov blanket. AIMA 3e, figure 14.16.

    The `samples` are shared among independent chains, each of which first makes `burn_in` sweeps.
    The standard error comes from the spread between the chains. Zeros, or near zeros, can trap a
    chain. So each starts from a weighted sample of the posterior and keeps that weight, which
    keeps the estimate right however little it moves.
    """
    query, cpts, rng = prepare(network, phi, evidence, given, samples, seed)
    check_count(burn_in, "burn_in", least=0)
    chains = min(samples, math.ceil(CHAINS_PER_ROOT * math.sqrt(samples)))
    likelihood = evidence_factors(cpts, query)
    state, log_weights = _starts(cpts, query, likelihood, chains, rng)
    check_agreement(network, query, log_weights)
    steps = _steps(cpts, query, likelihood, state, rng)

    start = halfway = dict(state.columns)
    history = []
    for sweep in range(burn_in + math.ceil(samples / chains)):
        for step in steps:
            step()
        if sweep == burn_in // 2:
            halfway = dict(state.columns)
        if sweep >= burn_in:
            history.append([state.columns[variable] for variable in query.asked])
    columns = (np.concatenate(sweeps)[:samples] for sweeps in zip(*history, strict=True))
    worlds = Rows(dict(zip(query.asked, columns, strict=True)), samples)

    if (worth := effective(log_weights)) < UNEVEN * chains:
        alive = log_weights > -np.inf
        if not any(_remembers(start[v][alive], halfway[v][alive]) for v in start):
            log_weights = np.where(alive, 0, log_weights)
            worth = int(alive.sum())
        if worth < MIN_CHAINS:
            raise AimaqError(
                "Gibbs sampling cannot be trusted here: its chains are trapped, and only about "
                f"{worth:.0f} of {chains} started where the evidence is likely. Draw more "
                f"samples, give a longer burn_in, or {EXACT_INSTEAD}"
            )
    return Tally(query, worlds, log_weights).estimate()


def _starts(
    cpts: Sequence[CPT],
    query: Query,
    likelihood: Sequence[Factor],
    chains: int,
    rng: np.random.Generator,
) -> tuple[Rows, Array]:
    """For each chain, one of its own scouts, drawn by weight, and their total weight."""
    candidates = max(CANDIDATES, MIN_SCOUTS // chains)
    scouts, logs = scout(cpts, query.assigned, likelihood, chains * candidates, rng)
    logs, chain = logs.reshape(chains, candidates), np.arange(chains)
    chosen = chain * candidates + Urns(scaled(logs)).draw(chain, rng)
    columns = {variable: column[chosen] for variable, column in scouts.columns.items()}
    return Rows(columns, chains), np.logaddexp.reduce(logs, axis=1)


def _steps(
    cpts: Sequence[CPT],
    query: Query,
    likelihood: Sequence[Factor],
    state: Rows,
    rng: np.random.Generator,
) -> list[Callable[[], None]]:
    """For each free variable, what redraws it from the factors that hold it."""
    free = [cpt for cpt in cpts if cpt.variable not in query.assigned]
    blankets: dict[RandomVariable, list[Factor]] = {cpt.variable: [] for cpt in free}
    for factor in [*(factor_of(cpt, query.assigned) for cpt in free), *likelihood]:
        for variable in factor.variables:
            blankets[variable].append(factor)

    def step(variable: RandomVariable, factors: list[Factor]) -> Callable[[], None]:
        blanket = context_of(factors, [variable])
        if cells_in(blanket) * variable.size > MAX_BLANKET:
            return partial(draw_from, factors, [variable], state, rng)
        logs = log_product(factors, worlds_at([*blanket, variable]))
        urns = Urns(scaled(logs.reshape(-1, variable.size)))
        return lambda: state.columns.update({variable: urns.draw(state.cells(blanket), rng)})

    return [step(variable, factors) for variable, factors in blankets.items()]


def _remembers(before: Array, after: Array) -> bool:
    """Whether the chains that began with some value are still clearly likelier to have it."""
    size, count = int(max(before.max(), after.max())) + 1, len(before)
    a, b, both = (np.bincount(x, None, size) for x in (before, after, before[before == after]))
    excess = both - a * b / count
    scale = np.sqrt(a * (1 - a / count) * b * (1 - b / count))
    return bool((excess > np.maximum(MEMORY * scale, CHANCE * scale / math.sqrt(count) + 1)).any())
