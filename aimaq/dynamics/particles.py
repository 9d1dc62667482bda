"""Particle filtering. AIMA 3e, figure 15.17."""

from collections.abc import Iterator

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Seed
from aimaq.classical.cpt import CPT
from aimaq.classical.sampling.estimate import UNSEEN_DRAWS, WIDEST
from aimaq.classical.sampling.random_worlds import check_samples
from aimaq.data.sequences import Observations
from aimaq.data.trials import MISSING
from aimaq.dynamics.chain import MarkovChain
from aimaq.dynamics.hidden import HiddenMarkovModel
from aimaq.dynamics.timeline import EstimatedTimeline

RUNS = 16  # the first is reported, and together they measure its error


def particle_filtering(
    hmm: HiddenMarkovModel, seen: Observations, *, samples: int = 10_000, seed: Seed = None
) -> EstimatedTimeline:
    """An estimate of `hmm.filter(seen)` from a population of particles.

    Each standard error is measured: it is how far 16 such runs lie from the exact answer. So it
    also shows when the particles have all missed a rare state.

    Args:
        samples: how many particles there are.
        seed: a number, which gives the same result each time, or a numpy Generator.
    """
    if not isinstance(hmm, HiddenMarkovModel):
        raise TypeError(f"Expected a HiddenMarkovModel, but found a {type(hmm).__name__}.")
    check_samples(samples, 1)
    seen, rng = list(seen) if isinstance(seen, Iterator) else seen, numbers.generator(seed)
    cpts = hmm.chain.start, hmm.chain.transition, hmm.sensor
    start, transition, sensor = (
        numbers.shares(numbers.as_floats(c.values, "Sampling")) for c in cpts
    )
    offsets = hmm.offsets_of(seen)
    X = hmm.chain.variable
    chain = MarkovChain(CPT(X, start), transition)
    exact = HiddenMarkovModel(chain, CPT(hmm.sensor.variable, sensor, X)).filter(seen).values
    estimates, errors, effective = (
        np.empty(exact.shape),
        np.empty(exact.shape),
        np.empty(len(exact)),
    )

    # Particles in one state are alike, so each run only counts how many are in each.
    population = rng.multinomial(samples, start, RUNS)
    for place, offset in enumerate(offsets):
        # Move each particle on, weigh it by the evidence, and draw a new population by weight.
        population = rng.multinomial(population, transition).sum(axis=1)
        likelihood = np.ones(len(start)) if offset == MISSING else sensor[:, offset]
        weights = population * (likelihood / likelihood.max())
        if not weights[0].any():
            raise AimaqError(
                f"At step {place + 1}, no particle agreed with the observation, which is too rare "
                "for so few. Draw more samples, or use hmm.filter, which is exact."
            )
        weights = weights[weights.any(axis=1)]
        chances = numbers.shares(weights)
        estimates[place] = chances[0]
        errors[place] = np.sqrt(((chances - exact[place]) ** 2).mean(axis=0))
        effective[place] = 1 / (chances[0] ** 2 / np.maximum(population[0], 1)).sum()
        population = rng.multinomial(samples, chances)

    errors = np.minimum(np.hypot(errors, UNSEEN_DRAWS / samples), WIDEST)
    title = f"P({X} given the observations so far), from {samples:,} particles"
    return EstimatedTimeline(title, X, estimates, errors, effective)
