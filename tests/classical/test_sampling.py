from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from oracle import random_network, random_variables
from pytest import approx

from aimaq import (
    CPT,
    AimaqError,
    BayesianNetwork,
    FullJointDistributionModel,
    ImpossibleEvidenceError,
    Likelihood,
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
from aimaq.classical.sampling import weighting_error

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
    estimate = gibbs_sampling(net, A, C.eq(True), seed=0)
    assert abs(estimate[True] - 10 / 11) < 3 * estimate.standard_error[True] < 0.1


def test_gibbs_starts_where_the_evidence_is_likely():
    net = BayesianNetwork(
        [CPT(A, [2e-6, 1 - 2e-6]), CPT(B, [1, 0, 0, 1], A), CPT(C, [1, 0, 1e-6, 1 - 1e-6], B)]
    )
    estimate = gibbs_sampling(net, A, C.eq(True), seed=0)
    assert abs(estimate[True] - 2 / 3) < 3 * estimate.standard_error[True] < 0.1


def test_gibbs_refuses_when_its_starts_say_nothing():
    """Nearly all weight is on the few scouts that meet a condition too wide to give hints."""
    coins = [RandomVariable(f"Coin{i}") for i in range(28)]
    net = BayesianNetwork([CPT(coin, 0.5) for coin in coins])
    with pytest.raises(AimaqError, match="trapped"):
        gibbs_sampling(net, coins[0], sum(coins).eq(23), seed=0)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_impossible_and_rare_evidence(sampler):
    net = BayesianNetwork([CPT(A, [1e-12, 1 - 1e-12]), CPT(B, [1, 0, 0, 1], A)])
    with pytest.raises(ImpossibleEvidenceError):
        sampler(net, A, A.eq(False), B.eq(True), seed=0)
    if sampler is gibbs_sampling:
        assert sampler(net, A, B.eq(True), seed=0)[True] == approx(1)
    else:
        with pytest.raises(AimaqError, match="too rare"):
            sampler(net, A, B.eq(True), seed=0)
    with pytest.raises(TooLargeError):
        sampler(net, A, samples=2**26, seed=0)
    with pytest.raises(AimaqError, match="1 or more"):
        sampler(net, A, samples=0, seed=0)


def test_prior_samples():
    net = datasets.cancer()
    columns = sample(net, 20_000, seed=0)
    assert (columns["Pollution"] == "low").mean() == approx(0.9, abs=0.01)
    assert columns["Smoker"].dtype == bool
    estimate = prior_sampling(net, net["Smoker"], net["Pollution"], samples=10**6, seed=0)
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


def errors(estimate, exact):
    """How far off each cell is, in standard errors."""
    return (abs(estimate.values - exact.values) / estimate.standard_error.values).ravel()


def extreme_network(rng, count):
    """Its tables are nearly deterministic, which traps chains and hides causes."""
    variables, cpts = [RandomVariable(f"X{i}", range(2 + i % 2)) for i in range(count)], []
    for i, variable in enumerate(variables):
        parents = [variables[j] for j in rng.permutation(i)[:3]]
        rows = rng.dirichlet([0.15] * variable.size, [parent.size for parent in parents])
        rows = np.where(rows < 1e-5, 0, rows)
        cpts.append(CPT(variable, rows / rows.sum(axis=-1, keepdims=True), *parents))
    return BayesianNetwork(cpts)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_calibration_on_extreme_networks(sampler):
    scores = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        net = extreme_network(rng, 6 + seed % 15)
        asked, *seen = (net.representation[i] for i in rng.permutation(6 + seed % 15)[:5])
        world = sample(net, 1, seed)
        evidence = {variable: world[variable.name][0] for variable in seen}
        estimate = sampler(net, asked, given=evidence, samples=3000, seed=seed)
        scores += list(errors(estimate, net.posterior_distribution(asked, evidence)))
    assert np.mean(np.array(scores) <= 2) >= 0.9 and max(scores) < 4


@pytest.mark.parametrize("prior", [1e-7, 1e-5, 1e-4, 1e-3])
def test_a_rare_cause_two_levels_up(prior):
    middle, tests = ([RandomVariable(f"{name}{i}") for i in range(8)] for name in "MT")
    copy = [0.95, 0.05, 0.05, 0.95]
    net = BayesianNetwork(
        [CPT(A, prior), *(CPT(m, copy, A) for m in middle), *map(CPT, tests, [copy] * 8, middle)]
    )
    evidence = dict.fromkeys(tests, True)
    exact = net.posterior_distribution(A, evidence)
    for seed in range(5):
        estimate = gibbs_sampling(net, A, evidence, seed=seed, samples=2000)
        assert errors(estimate, exact).max() < 4 and estimate.standard_error[True] < 0.03
        with suppress(AimaqError):
            assert errors(likelihood_weighting(net, A, evidence, seed=seed), exact).max() < 4
    if prior == 1e-5:
        with pytest.raises(AimaqError, match="cannot be trusted"):
            likelihood_weighting(net, A, evidence, seed=0)


def test_gibbs_allows_for_a_rare_state_that_no_chain_can_enter():
    either = CPT.from_function(C, lambda a, b: a or b, A, B)
    net = BayesianNetwork([CPT(A, 0.002), CPT(B, 0.0005), either])
    for seed in range(30):
        estimate = gibbs_sampling(net, [A, C], seed=seed, burn_in=2)
        assert errors(estimate, net.prior_distribution(A, C)).max() < 3


@pytest.mark.parametrize("samples", [1, 7, 99])
def test_gibbs_draws_exactly_the_samples_asked_for(samples):
    net = BayesianNetwork([CPT(A, 0.5)])
    for seed in range(5):
        hits = gibbs_sampling(net, A, samples=samples, seed=seed)[True] * samples
        assert hits == approx(round(hits))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_kind_of_evidence(sampler):
    net = datasets.cancer()
    Pollution, Smoker, Cancer, Xray, _ = net.representation
    evidence = [
        {"Xray": Xray.values[0]},
        Likelihood(Cancer, [9, 1]),
        Likelihood(Smoker + Cancer, [Fraction(1, 2), 1, 0]),
        Smoker.eq(True) | Pollution.eq("low") | Xray.ne(Xray.values[0]),
    ]
    estimate = sampler(net, [Smoker, Cancer], given=iter(evidence), samples=100_000, seed=0)
    assert errors(estimate, net.posterior_distribution([Smoker, Cancer], evidence)).max() < 4
    assert estimate.standard_error.values.max() < 0.02
    with pytest.raises(TypeError, match="given"):
        sampler(net, Smoker.eq(True) | Cancer.eq(True), seed=0)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_rows_of_zeros_that_cannot_be_reached(sampler):
    D = RandomVariable("D")
    rows = np.array([[[0.9, 0.1], [0, 0]], [[0, 0], [0.2, 0.8]]])
    partial = CPT.unchecked(C, rows, [A, B], undefined=True)
    net = BayesianNetwork(
        [CPT(A, 0.3), CPT(B, [1, 0, 0, 1], A), partial, CPT(D, [0.7, 0.3, 0.1, 0.9], C)]
    )
    for evidence in ({B: True, D: True}, {D: True}):
        exact = net.posterior_distribution(C, evidence)
        assert errors(sampler(net, C, evidence, seed=0), exact).max() < 4
        assert sample(net, 20_000, given=evidence, seed=0)["C"].mean() == approx(
            exact[True], abs=0.015
        )


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_large_domains(sampler):
    rng = np.random.default_rng(0)
    X, Y, Z = (RandomVariable(name, range(60)) for name in "XYZ")
    net = BayesianNetwork(
        [
            CPT(X, rng.dirichlet([1] * 60)),
            CPT(Y, rng.dirichlet([0.2] * 60, 60), X),
            CPT(Z, rng.dirichlet([0.2] * 60, (60, 60)), X, Y),
        ]
    )
    estimate = sampler(net, Y, Z < 20, samples=3000, seed=0)
    scores = errors(estimate, net.posterior_distribution(Y, Z < 20))
    assert scores.max() < 4 and estimate.standard_error.values.max() < 0.015


@pytest.mark.parametrize("seed", range(8))
def test_worlds_follow_the_posterior_and_are_independent(seed):
    rng = np.random.default_rng(seed)
    x, y, z, *_ = variables = random_variables(rng, 5)
    net = random_network(rng, variables, 0.2, density=0.6)
    best = net.most_likely(variables)
    evidence = [
        {y: best[y]},
        (x + z).eq(best[x] + best[z]) | (x < y),
        Likelihood(z, rng.random(z.size)),
    ][: seed % 4]
    exact, count = net.posterior_distribution(variables, evidence).values, 20_000
    for model in (net, FullJointDistributionModel.from_model(net)):
        columns = sample(model, count, seed, given=evidence)
        cells = np.ravel_multi_index([columns[v.name] for v in variables], exact.shape)
        found = np.bincount(cells, None, exact.size).reshape(exact.shape)
        assert (abs(found - count * exact) <= 5 * np.sqrt(count * exact) + 2 * (exact > 0)).all()
        assert (cells[1:] == cells[:-1]).mean() == approx((exact**2).sum(), abs=0.015)


def test_sampled_values_keep_their_kind():
    Big = RandomVariable("Big", [-1, 2**63 + 1])
    assert set(sample(FullJointDistributionModel.uniform(Big), 50, seed=0)["Big"]) == set(
        Big.values
    )
    with pytest.raises(ImpossibleEvidenceError):
        sample(BayesianNetwork([CPT(A, 1), CPT(B, [1, 0, 0, 1], A)]), given={B: False}, seed=0)
    with pytest.raises(AimaqError, match="seed=-1"):
        sample(datasets.dice(), seed=-1)


def test_worlds_given_rare_evidence_on_a_large_network():
    dice = [RandomVariable(f"Die{i}", range(1, 7)) for i in range(40)]
    rolls = sample(BayesianNetwork(map(CPT.uniform, dice)), 4000, given=sum(dice).eq(239), seed=0)
    table = np.array(list(rolls.values()))
    assert (table.sum(axis=0) == 239).all()
    assert (table == 5).sum(axis=1) == approx([100] * 40, abs=45)
    signs = [RandomVariable(f"Sign{i}") for i in range(200)]  # together below 1e-500
    net = BayesianNetwork([CPT(A, 0.3), *(CPT(s, {True: 1e-3, False: 1e-3}, A) for s in signs)])
    assert sample(net, given=dict.fromkeys(signs, True), seed=0)["A"].mean() == approx(
        0.3, abs=0.02
    )


def test_likelihood_weighting_looks_ahead_only_if_a_world_could_surprise_it(monkeypatch):
    sent, scout = [], weighting_error.look_ahead_sample
    monkeypatch.setattr(
        weighting_error, "look_ahead_sample", lambda *args: sent.append(1) or scout(*args)
    )
    Cause, Sign = RandomVariable("Cause"), RandomVariable("Sign")
    for otherwise, looked_ahead in (0.5, False), (0.01, True):
        net = BayesianNetwork([CPT(Cause, 1e-5), CPT(Sign, {True: 1, False: otherwise}, Cause)])
        estimate = likelihood_weighting(net, Cause, Sign.eq(True), seed=0)
        error = abs(estimate[True] - net.posterior(Cause.eq(True), Sign.eq(True)))
        assert bool(sent) == looked_ahead and error < estimate.standard_error[True]
