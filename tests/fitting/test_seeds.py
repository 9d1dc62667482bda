"""Whatever draws random numbers for a fit reads its seed in the same way."""

import numpy as np
import pandas
import pytest

from aimaq import AimaqError, FullJointDistributionModel, RandomVariable
from aimaq.fitting import JointFamily, ObservedTable, compare, contextuality, fit, learn_network

A, B, C = map(RandomVariable, "ABC")
COIN, TABLE = FullJointDistributionModel([0.3, 0.7], A), ObservedTable([6, 4], A)
CYCLE = [ObservedTable([10, 40, 40, 10], *pair) for pair in [(A, B), (B, C), (C, A)]]
FRAME = pandas.DataFrame({"A": [1, 0, 0]})
CALLS = {
    "fit": lambda seed: fit(JointFamily(A), TABLE, seed=seed).g2,
    "bootstrap": lambda seed: fit(JointFamily(A), TABLE).bootstrap(3, seed).g2.tolist(),
    "folds": lambda seed: compare({"": JointFamily(A)}, TABLE, folds=2, seed=seed).held_out,
    "simulate": lambda seed: ObservedTable.simulate(COIN, A, n=50, seed=seed).counts,
    "contextuality": lambda seed: contextuality(CYCLE, resamples=20, seed=seed),
    "learn_network": lambda seed: learn_network({A: []}, FRAME, seed=seed),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_seed_is_a_whole_number_or_a_generator(call):
    assert call(np.random.default_rng(3)) == call(np.random.default_rng(3))
    with pytest.raises(AimaqError, match="seed=-1"):
        call(-1)
    with pytest.raises(TypeError, match=r"seed=0\.5"):
        call(0.5)


def test_a_simulation_needs_some_people():
    with pytest.raises(AimaqError, match="n=-5"):
        ObservedTable.simulate(COIN, A, n=-5, seed=0)
