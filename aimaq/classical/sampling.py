"""AIMA's samplers, each drawing all of its samples at once.

They take a query as `posterior_distribution` does, and give an `Estimate` of its answer.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.semirings import logarithm, peak
from aimaq.core.display import Sheet
from aimaq.core.errors import AimaqError, TooLargeError, check_count, check_size
from aimaq.core.grid import Grid, Rows, shape_of
from aimaq.core.model import Terms
from aimaq.core.numbers import Array, as_floats, read_only
from aimaq.core.query import Query
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable

CHAINS = 200
CANDIDATES = 50  # weighted samples from which each chain takes its start
MIN_CHAINS = 8  # effective ones. Fewer cannot tell how far off they are.


class Estimate(ProbabilityTable):
    """A table of estimated probabilities, with the `standard_error` of each.

    `effective_samples` is the number of independent draws (for Gibbs, chains) that it rests on.
    """

    def __init__(
        self, values: Array, errors: Array, effective_samples: float, *variables: RandomVariable
    ) -> None:
        super().__init__(values, *variables)
        self.standard_error = ProbabilityTable(errors, *variables)
        self.effective_samples = effective_samples

    def _sheet(self, title: str = "", column: str = "P") -> Sheet:
        sheet = super()._sheet(title, column)
        rows = ((*row, error) for row, error in zip(sheet.rows, self.standard_error, strict=True))
        return sheet._replace(header=[*sheet.header, "Standard error"], rows=rows)

    def __repr__(self) -> str:
        return f"{super().__repr__()} ± {self.standard_error.values.max():.2g}"


def sample(network: BayesianNetwork, samples: int = 10_000, seed: int = 0) -> dict[str, Array]:
    """Independent worlds from the network, as a column of values for each name.

    `pandas.DataFrame` takes the result as it is.
    """
    cpts = _relevant(network, network.representation)
    check_count(samples, "samples")
    check_size(samples * len(cpts), "The table of samples", "Draw it in parts, with other seeds.")
    worlds, _ = _weighted_sample(cpts, {}, samples, np.random.default_rng(seed))
    columns = {}
    for variable in network.representation:
        values = np.fromiter(variable.values, object, variable.size)
        if set(map(type, values)) in ({bool}, {int}, {float}):
            values = np.array(variable.values)
        columns[variable.name] = read_only(values[worlds.columns[variable]])
    return columns


def prior_sampling(
    network: BayesianNetwork, *phi: Terms, samples: int = 10_000, seed: int = 0
) -> Estimate:
    """How often each outcome occurs among samples of the network."""
    return rejection_sampling(network, phi, samples=samples, seed=seed)


def rejection_sampling(
    network: BayesianNetwork, phi: Terms, *evidence: Terms, samples: int = 10_000, seed: int = 0
) -> Estimate:
    """Sample the network, and keep the samples that agree with the evidence."""
    query, cpts = _prepare(network, phi, evidence)
    worlds, _ = _weighted_sample(cpts, {}, samples, np.random.default_rng(seed))
    agrees = worlds.mask(variable.eq(value) for variable, value in query.assigned.items())
    return _estimate(network, query, worlds, logarithm(agrees * 1.0))


def likelihood_weighting(
    network: BayesianNetwork, phi: Terms, *evidence: Terms, samples: int = 10_000, seed: int = 0
) -> Estimate:
    """Fix the evidence, sample the rest, and weigh each sample by the likelihood of the evidence.

    >>> from aimaq import datasets
    >>> net = datasets.burglar_alarm()
    >>> estimate = likelihood_weighting(net, net["Burglar"], net["Alarm"].eq(True))
    >>> abs(estimate[True] - 0.5479) < 3 * estimate.standard_error[True]
    True
    """
    query, cpts = _prepare(network, phi, evidence)
    worlds, log_weights = _weighted_sample(
        cpts, query.assigned, samples, np.random.default_rng(seed)
    )
    return _estimate(network, query, worlds, log_weights, _unseen_share(cpts, query, worlds))


def _unseen_share(cpts: Sequence[CPT], query: Query, worlds: Rows) -> float:
    """The share of the weight that one sample with parents' values never drawn could take.

    A rare cause that explains the evidence well shows in no variance until it is drawn.
    """
    likelihoods: dict[tuple[RandomVariable, ...], Array] = {}
    for cpt in cpts:
        if cpt.variable in query.assigned:
            free = tuple(parent for parent in cpt.parents if parent not in query.assigned)
            used = map(Grid(free, query.assigned).offsets, cpt.table.variables)
            logs = logarithm(cpt.values[tuple(used)].astype(float)).ravel()
            likelihoods[free] = likelihoods.get(free, 0) + logs
    share = 0.0
    for parents, logs in likelihoods.items():
        draws, weights = (
            np.bincount(worlds.cells(parents), None, len(logs)),
            np.exp(logs - peak(logs)),
        )
        if unseen := weights[draws == 0].max(initial=0):
            share = max(share, unseen / (unseen + draws @ weights))
    return share


def gibbs_sampling(
    network: BayesianNetwork,
    phi: Terms,
    *evidence: Terms,
    samples: int = 10_000,
    seed: int = 0,
    burn_in: int = 50,
) -> Estimate:
    """Resample each variable in turn given its Markov blanket, in 200 independent chains.

    The standard error comes from the spread between the chains. Zeros in the tables can trap a
    chain where it starts. So each starts from a weighted sample, and keeps its weight if there
    are zeros or if the chains disagree. That keeps the estimate right, however little they move.
    """
    query, cpts = _prepare(network, phi, evidence)
    check_count(samples, "samples")
    check_count(burn_in, "burn_in", least=0)
    sweeps, rng = math.ceil(samples / CHAINS), np.random.default_rng(seed)
    check_size(sweeps * CHAINS * len(query.asked), "The sample", "Draw fewer samples.")

    pool, pool_weights = _weighted_sample(cpts, query.assigned, CHAINS * CANDIDATES, rng)
    pool_weights = (pool_weights + logarithm(pool.mask(query.given) * 1.0)).reshape(CHAINS, -1)
    chosen = _draw(pool_weights, rng) + CANDIDATES * np.arange(CHAINS)
    state = Rows({variable: column[chosen] for variable, column in pool.columns.items()}, CHAINS)
    log_weights = np.logaddexp.reduce(pool_weights, axis=1)

    logs = {cpt: logarithm(cpt.values.astype(float)) for cpt in cpts}
    blankets: dict[RandomVariable, list[tuple[Array, list[RandomVariable]]]] = {}
    for cpt, table in logs.items():
        family = cpt.table.variables
        for axis, variable in enumerate(family):
            if variable not in query.assigned:
                others = [other for other in family if other != variable]
                blankets.setdefault(variable, []).append((np.moveaxis(table, axis, -1), others))
    history = []
    for _ in range(burn_in + sweeps):
        for variable, blanket in blankets.items():
            state.columns[variable] = _resample(variable, blanket, state, query, rng)
        history.append({variable: state.columns[variable] for variable in query.asked})
    kept = {v: np.concatenate([sweep[v] for sweep in history[burn_in:]]) for v in query.asked}
    worlds = Rows(kept, sweeps * CHAINS)

    if not query.given and all(np.isfinite(table).all() for table in logs.values()):
        estimate = _estimate(network, query, worlds, np.zeros(CHAINS))
        p, error = estimate.values, estimate.standard_error.values
        # Chains that mix are each worth several independent samples. Stuck ones are worth one.
        if (error**2 * CHAINS <= p * (1 - p) / 3 + 1 / CHAINS**2).all():
            return estimate
    estimate = _estimate(network, query, worlds, log_weights)
    if estimate.effective_samples < MIN_CHAINS:
        raise AimaqError(
            f"Gibbs sampling cannot be trusted here: its chains may be trapped, and only about "
            f"{estimate.effective_samples:.0f} of {CHAINS} started where the evidence is likely. "
            "Use the network's posterior_distribution, which is exact."
        )
    return estimate


def _resample(
    variable: RandomVariable,
    blanket: Sequence[tuple[Array, list[RandomVariable]]],
    state: Rows,
    query: Query,
    rng: np.random.Generator,
) -> Array:
    logs = np.zeros((CHAINS, variable.size))
    for table, others in blanket:
        logs += table[tuple([state.columns[other] for other in others])]
    if query.given and variable in query.asked:
        for offset in range(variable.size):
            trial = Rows(state.columns | {variable: np.full(CHAINS, offset)}, CHAINS)
            logs[~trial.mask(query.given), offset] = -np.inf
    return _draw(logs, rng)


def _draw(log_weights: Array, rng: np.random.Generator) -> Array:
    """One column from each row, in proportion to its weight (the Gumbel-max trick)."""
    return np.asarray((log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=1))


def _prepare(network: BayesianNetwork, phi: Any, evidence: Any) -> tuple[Query, list[CPT]]:
    _relevant(network, ())
    query = Query(network, phi, evidence).with_bound_evidence()
    return query, _relevant(network, list(query.asked))


def _relevant(network: BayesianNetwork, variables: Sequence[RandomVariable]) -> list[CPT]:
    """The tables of `variables` and their ancestors, parents first."""
    if not isinstance(network, BayesianNetwork):
        raise TypeError(f"Sampling takes a BayesianNetwork, but found a {type(network).__name__}.")
    ancestors = network._graph.ancestors(variables)
    return [network.cpt(variable) for variable in network._graph.order if variable in ancestors]


def _weighted_sample(
    cpts: Sequence[CPT],
    assigned: Mapping[RandomVariable, Any],
    count: int,
    rng: np.random.Generator,
) -> tuple[Rows, Array]:
    """Samples in which the `assigned` variables are fixed, and the logarithms of their weights."""
    check_count(count, "samples")
    check_size(count, "The sample", "Draw fewer samples.", 2**25, "rows")
    check_size(
        count * (len(cpts) - len(assigned)), "The sample", "Draw fewer samples.", 2**30, "values"
    )
    columns: dict[RandomVariable, Array] = {}
    log_weights = np.zeros(count)
    for cpt in cpts:
        variable, row = cpt.variable, np.zeros((), int)
        rows = as_floats(cpt.values, "Sampling").reshape(-1, variable.size)
        for parent in cpt.parents:
            row = row * parent.size + columns[parent].astype(int)
        if variable in assigned:
            offset = variable.offset(assigned[variable])
            columns[variable] = np.broadcast_to(offset, count)
            log_weights += logarithm(rows[:, offset])[row]
        else:
            uniform, running = rng.random(count), rows.cumsum(axis=1)
            columns[variable] = np.zeros(count, np.min_scalar_type(variable.size))
            for threshold in (running / running[:, -1:]).T[:-1]:
                columns[variable] += uniform >= threshold[row]
    return Rows(columns, count), log_weights


def _estimate(
    network: BayesianNetwork, query: Query, worlds: Rows, log_weights: Array, unseen: float = 0
) -> Estimate:
    """The weighted share of each outcome. There is one weight for each independent unit.

    A unit is one sample, or a chain whose samples are interleaved with those of the others.
    """
    units, size = len(log_weights), math.prod(shape_of(query.axes))
    length = worlds.shape[0] // units
    log_weights = np.where(worlds.mask(query.given)[:units], log_weights, -np.inf)
    weights = np.exp(log_weights - peak(log_weights))
    if not weights.any():
        with suppress(TooLargeError):
            network.posterior_distribution([], query.evidence)  # raises if it is impossible
        raise AimaqError(
            "No sample agreed with the evidence, which is too rare for this sampler. Draw more "
            "samples, or use the network's posterior_distribution, which is exact."
        )
    weights /= weights.sum()
    hits = np.flatnonzero(worlds.mask(query.wanted))
    pairs, counts = np.unique(
        worlds.cells(query.axes)[hits] * units + hits % units, return_counts=True
    )
    cells, weight, share = pairs // units, weights[pairs % units], counts / length

    def total(terms: Array) -> Array:
        return np.bincount(cells, terms, size)

    p, squares = total(weight * share), weights @ weights
    variance = total(weight**2 * share * (share - 2 * p[cells])) + p**2 * squares
    # An outcome that was never drawn could still be about as likely as one sample.
    errors = np.maximum(np.sqrt(np.maximum(variance, 0)), max(unseen, squares / (length + squares)))
    return Estimate(p, errors, 1 / max(squares, unseen), *query.axes)
