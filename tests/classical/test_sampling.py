import numpy as np
import pytest
from oracle import random_network, random_variables
from pytest import approx

from aimaq import (
    CPT,
    AimaqError,
    BayesianNetwork,
    ImpossibleEvidenceError,
    RandomVariable,
    TooLargeError,
    datasets,
)
from aimaq.classical import (
    gibbs_sampling,
    likelihood_weighting,
    prior_sampling,
    rejection_sampling,
    sample,
)

SAMPLERS = [rejection_sampling, likelihood_weighting, gibbs_sampling]
A, B, C = map(RandomVariable, "ABC")


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("zeros", [0, 0.3])
def test_standard_errors_are_honest(sampler, zeros):
    scores = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        x, y, z, *_ = variables = random_variables(rng, 5)
        net = random_network(rng, variables, zeros, density=0.6)
        evidence = [y.eq(net.most_likely(y)[y]), *[(z > 0) | (x < 1)] * (seed % 2)]
        if net.prior(*evidence) < 0.1:
            continue
        estimate = sampler(net, x, *evidence, samples=4000, seed=seed)
        exact = net.posterior_distribution(x, *evidence).values
        scores += list(
            ((estimate.values - exact) / estimate.standard_error.values)[
                (exact > 0.02) & (exact < 0.98)
            ]
        )
    assert np.abs(scores).max() < 4 and 0.6 < np.std(scores) < 1.4


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_seed_fixes_the_result(sampler):
    net = datasets.cancer()
    first, second, third = (
        sampler(net, net["Smoker"], samples=500, seed=seed) for seed in (1, 1, 2)
    )
    assert first == second != third


@pytest.mark.parametrize("leak", [0, 1e-9])
def test_gibbs_is_not_fooled_by_a_trapped_chain(leak):
    copy = CPT(B, [1 - leak, leak, leak, 1 - leak], A)
    net = BayesianNetwork([CPT(A, [0.1, 0.9]), copy, CPT(C, [0.9, 0.1, 0.01, 0.99], B)])
    estimate = gibbs_sampling(net, A, C.eq(True))
    assert abs(estimate[True] - 10 / 11) < 3 * estimate.standard_error[True] < 0.1


def test_gibbs_refuses_when_its_starts_say_nothing():
    net = BayesianNetwork(
        [CPT(A, [2e-4, 1 - 2e-4]), CPT(B, [1, 0, 0, 1], A), CPT(C, [1, 0, 1e-6, 1 - 1e-6], B)]
    )
    with pytest.raises(AimaqError, match="trapped"):
        gibbs_sampling(net, A, C.eq(True))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_impossible_and_rare_evidence(sampler):
    net = BayesianNetwork([CPT(A, [1e-12, 1 - 1e-12]), CPT(B, [1, 0, 0, 1], A)])
    with pytest.raises(ImpossibleEvidenceError):
        sampler(net, A, A.eq(False), B.eq(True))
    with pytest.raises(AimaqError, match="too rare"):
        sampler(net, A, B.eq(True))
    with pytest.raises(TooLargeError):
        sampler(net, A, samples=10**11)
    with pytest.raises(AimaqError, match="1 or more"):
        sampler(net, A, samples=0)


def test_prior_samples():
    net = datasets.cancer()
    columns = sample(net, 20_000)
    assert (columns["Pollution"] == "low").mean() == approx(0.9, abs=0.01)
    assert columns["Smoker"].dtype == bool
    estimate = prior_sampling(net, net["Smoker"], net["Pollution"], samples=10**6)
    assert estimate[True, "low"] == approx(0.27, abs=3 * estimate.standard_error[True, "low"])
    assert estimate.standard_error[True, "low"] == approx(np.sqrt(0.27 * 0.73 / 10**6), rel=0.05)


def test_likelihood_weighting_owns_up_to_a_cause_that_it_never_drew():
    net = datasets.burglary()
    Burglary, _, _, John, Mary = net.representation
    for seed in range(40):
        estimate = likelihood_weighting(
            net, Burglary, John.eq(True), Mary.eq(True), samples=1000, seed=seed
        )
        assert abs(estimate[True] - 0.284) < 4 * estimate.standard_error[True]
