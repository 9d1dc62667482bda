"""Hidden Markov models beside hmmlearn, and beside unrolling: python benchmarks/chains.py"""

from fractions import Fraction
from functools import partial

import numpy as np
from harness import duel, heading
from hmmlearn.hmm import CategoricalHMM

from aimaq import CPT, RandomVariable
from aimaq.dynamics import HiddenMarkovModel, MarkovChain

SYMBOLS = 6


def race(states, steps, rng):
    start, transition = rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), states)
    sensor, seen = rng.dirichlet(np.ones(SYMBOLS), states), rng.integers(SYMBOLS, size=steps)
    X, E = RandomVariable("X", range(states)), RandomVariable("E", range(SYMBOLS))

    def ours():
        return HiddenMarkovModel(MarkovChain(CPT(X, start), transition), CPT(E, sensor, X))

    def theirs(method, mode):
        peer = CategoricalHMM(states, n_features=SYMBOLS, implementation=mode)
        peer.startprob_, peer.transmat_, peer.emissionprob_ = start @ transition, transition, sensor
        return getattr(peer, method)(seen[:, None])

    def smoothed():
        return ours().smooth(seen).values

    def log_chance(path):
        """Paths may tie, so they are compared by their probability."""
        path = np.asarray(path)
        chances = (
            (start @ transition)[path[:1]],
            transition[path[:-1], path[1:]],
            sensor[path, seen],
        )
        return sum(np.log(part).sum() for part in chances)

    name = f"{steps:,} steps, {states} states"
    for mode in ("log", "scaling"):
        target = 2 if (mode == "log" and steps == 10**5) or states > 100 else None
        peer = partial(theirs, "predict_proba", mode)
        duel(f"Smoothing {name} | {mode}", smoothed, peer, target=target, tolerance=1e-7)
    paths = lambda: ours().most_likely(seen), lambda: theirs("predict", "log")
    np.testing.assert_allclose(*(log_chance(path()) for path in paths), rtol=1e-12)
    duel(f"Viterbi, {name}", *paths, target=None, tolerance=None)


def umbrellas(steps, rng):
    Rain, Umbrella = RandomVariable("Rain"), RandomVariable("Umbrella")
    seen = (rng.random(steps) < 0.5).tolist()

    def world():
        chain = MarkovChain(
            CPT(Rain, Fraction(1, 2)), {True: Fraction(7, 10), False: Fraction(3, 10)}
        )
        sensor = CPT(Umbrella, {True: Fraction(9, 10), False: Fraction(1, 5)}, Rain)
        return HiddenMarkovModel(chain, sensor)

    def smoothed():
        return [table[True] for table in world().smooth(seen)]

    def unrolled():
        evidence = {f"Umbrella_{step}": value for step, value in enumerate(seen, 1)}
        marginals = world().unroll(steps).marginals(evidence)
        return [table[True] for table in list(marginals.values())[1::2]]

    assert smoothed() == unrolled()
    duel(f"{steps} umbrellas in Fractions | unrolled", smoothed, unrolled, target=2, tolerance=None)


if __name__ == "__main__":
    heading()
    generator = np.random.default_rng(0)
    for size in [
        (2, 10**5),
        (4, 10**5),
        (7, 10**5),
        (10, 10**5),
        (30, 10**4),
        (300, 2000),
        (3, 100),
    ]:
        race(*size, generator)
    umbrellas(100, generator)
