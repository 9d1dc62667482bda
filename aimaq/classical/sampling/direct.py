"""AIMA's direct samplers, each drawing all of its samples at once.

They take a query as `posterior_distribution` does, and give an `Estimate` of its answer.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from aimaq._support.errors import MAX_CELLS, AimaqError
from aimaq._support.numbers import Array, as_floats, generator, read_only
from aimaq.classical.cpt import CPT
from aimaq.classical.engine.gates import Circuit
from aimaq.classical.engine.semirings import logarithm
from aimaq.classical.model import ClassicalModel
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.sampling.estimate import (
    EXACT_INSTEAD,
    UNSEEN_DRAWS,
    Estimate,
    Tally,
    check_agreement,
)
from aimaq.classical.sampling.look_ahead import scout
from aimaq.classical.sampling.random_worlds import (
    Urns,
    check_samples,
    draw_forward,
    evidence_factors,
    log_product,
    worlds_at,
    worlds_with,
)
from aimaq.core.query import Query, Terms, posterior_evidence
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Rows

MIN_SCOUTS = 2000
SAMPLES_PER_SCOUT = 4
MAX_SURPRISE = 4  # if no world can outweigh a typical sample by more, scouts are not needed
MIN_FOUND = 0.05  # of the evidence's probability. Samples that find less have missed its cause.


def sample(
    network: ClassicalModel, samples: int = 10_000, seed: int = 0, *, given: Terms = ()
) -> dict[str, Array]:
    """Independent worlds from a classical model, as a column of values for each name.

    Args:
        network: a Bayesian network, a full joint model or any other classical model.
        samples: how many worlds.
        seed: the same seed gives the same worlds.
        given: evidence. The worlds then follow the posterior exactly, however rare it is.

    `pandas.DataFrame` takes the result as it is.

    >>> from aimaq import datasets
    >>> dice = datasets.dice()
    >>> rolls = sample(dice, 100, given=(dice["Die1"] + dice["Die2"]).eq(11))
    >>> set(rolls["Die1"].tolist())
    {5, 6}
    """
    if not isinstance(network, ClassicalModel):
        raise TypeError(
            f"sample takes a classical model, but found a {type(network).__name__}. Only such a "
            "model has one distribution of worlds, whatever is measured."
        )
    variables, rng = network.representation, generator(seed)
    query = Query(network.vocabulary, (), given).with_bound_evidence()
    check_samples(samples, len(variables), MAX_CELLS)
    if isinstance(network, BayesianNetwork):
        cpts = _tables_for(network, variables)
        worlds = _forward(cpts, _causes(network, query, samples, rng), rng)
    else:
        joint = as_floats(
            network.posterior_distribution(variables, query.evidence).values, "Sampling"
        )
        worlds = worlds_at(variables, Urns(joint.reshape(1, -1)).draw(np.zeros(samples, int), rng))
    return {v.name: read_only(_values_of(v)[worlds.columns[v]]) for v in variables}


def prior_sampling(
    network: BayesianNetwork, *phi: Terms, given: Terms = (), samples: int = 10_000, seed: int = 0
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
    seed: int = 0,
) -> Estimate:
    """Sample the network, and keep those that agree with the evidence. AIMA 3e, figure 14.14."""
    query, cpts, rng = prepare(network, phi, evidence, given, samples, seed)
    worlds = _forward(cpts, Rows({}, samples), rng)
    agrees = worlds.mask(query.facts)
    for likelihood in query.likelihoods:  # a sample agrees with it by chance
        chances = as_floats(likelihood.values, "Sampling")
        agrees &= rng.random(samples) * chances.max() < chances[worlds.offsets(likelihood.variable)]
    check_agreement(network, query, log_weights := logarithm(agrees * 1.0))
    return Tally(query, worlds, log_weights).estimate()


def likelihood_weighting(
    network: BayesianNetwork,
    phi: Terms,
    *evidence: Terms,
    given: Terms = (),
    samples: int = 10_000,
    seed: int = 0,
) -> Estimate:
    """Fix the evidence, sample the rest, and weigh each by the evidence. AIMA 3e, figure 14.15.

    >>> from aimaq import datasets
    >>> net = datasets.burglar_alarm()
    >>> estimate = likelihood_weighting(net, net["Burglar"], net["Alarm"].eq(True))
    >>> abs(estimate[True] - 0.5479) < 3 * estimate.standard_error[True]
    True
    """
    query, cpts, rng = prepare(network, phi, evidence, given, samples, seed)
    likelihood = evidence_factors(cpts, query)
    worlds = _forward(cpts, worlds_with(query.assigned, samples), rng)
    check_agreement(network, query, log_weights := log_product(likelihood, worlds))
    tally = Tally(query, worlds, log_weights)
    total = np.logaddexp.reduce(log_weights)
    # The samples are worth this many of the heaviest world that there could be, drawn or not.
    worth = np.exp(total - sum(factor.ceiling for factor in likelihood))
    if worth * MAX_SURPRISE >= tally.effective_samples:
        return tally.estimate(at_most=worth)

    # A rare cause that explains the evidence well shows in no variance until it is drawn. Scouts
    # find such worlds, and each adds the variance that drawing it would bring.
    count = max(samples // SAMPLES_PER_SCOUT, MIN_SCOUTS)
    found, scouts_weights = scout(cpts, query.assigned, likelihood, count, rng)
    if scouts_weights.max() == -np.inf:
        return tally.estimate()
    due = np.logaddexp.reduce(scouts_weights) + math.log(samples / count)  # the weight to expect
    if total < due + math.log(MIN_FOUND):
        raise AimaqError(
            "Likelihood weighting cannot be trusted here: the likely causes of the evidence are "
            f"too rare, and its samples found only {math.exp(total - due):.1%} of its probability. "
            f"Draw more samples, try gibbs_sampling, or {EXACT_INSTEAD}"
        )
    scouts, weight = Tally(query, found, scouts_weights), log_product(likelihood, found)
    impact = scouts.weights * np.exp(weight - np.logaddexp(weight, due))
    # What neither sample has drawn could still be as likely as one scout.
    worth = min(1 / impact.sum(), UNSEEN_DRAWS * scouts.effective_samples)
    return tally.estimate(scouts.spread(impact, tally.means), worth)


def prepare(
    network: BayesianNetwork,
    phi: Terms,
    evidence: tuple[Terms, ...],
    given: Terms,
    samples: int,
    seed: int,
) -> tuple[Query, list[CPT], np.random.Generator]:
    """The checked query, the tables to sample for it, and the source of chance."""
    if not isinstance(network, BayesianNetwork):
        raise TypeError(
            f"This sampler takes a BayesianNetwork, but found a {type(network).__name__}. For "
            "worlds from any classical model, use sample(model, 100, given=...)."
        )
    query = Query(network.vocabulary, phi, posterior_evidence(phi, evidence, given))
    cpts = _tables_for(network, query.with_bound_evidence().asked)
    check_samples(samples, len(cpts) - len(query.assigned))
    return query, cpts, generator(seed)


def _tables_for(network: BayesianNetwork, variables: Iterable[RandomVariable]) -> list[CPT]:
    """The tables of `variables` and their ancestors, parents first."""
    ancestors = network.graph.ancestors(variables)
    return [network.cpt(variable) for variable in network.graph.order if variable in ancestors]


def _causes(network: BayesianNetwork, query: Query, count: int, rng: np.random.Generator) -> Rows:
    """Exact draws of the evidence's ancestors, which are all that it bears on directly."""
    if not query.evidence:
        return Rows({}, count)
    network, query = network._hardened(query)
    circuit = Circuit(network.engine)
    assigned = circuit.assign(query.given, query.assigned)
    if (columns := circuit.engine().draw(assigned, count, rng)) is None:
        raise query.impossible()
    return Rows(columns, count)


def _forward(cpts: Sequence[CPT], worlds: Rows, rng: np.random.Generator) -> Rows:
    """The worlds, with each variable that has no value yet drawn given its parents."""
    for cpt in cpts:
        if cpt.variable not in worlds.columns:
            draw_forward(cpt, worlds, rng)
    return worlds


def _values_of(variable: RandomVariable) -> Array:
    """The domain as an array, of plain numbers where that changes no value."""
    if (kinds := set(map(type, variable.values))) in ({bool}, {int}, {float}):
        with suppress(OverflowError):
            return np.array(variable.values, kinds.pop())
    return np.fromiter(variable.values, object, variable.size)
