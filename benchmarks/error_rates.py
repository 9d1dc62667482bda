"""Whether tests and intervals err as often as they say: python benchmarks/error_rates.py [STUDIES]

Each line simulates so many studies from a known model.
"""

import math
import sys

import numpy as np
import sympy
from joblib import Parallel, delayed
from scipy.stats import chi2

from aimaq import CPT, BayesianNetwork, RandomVariable, datasets
from aimaq.fitting import ObservedTable, fit, likelihood_ratio_test
from aimaq.judgements import NoisyModel

A, B = RandomVariable("A"), RandomVariable("B")
a, d, p, q, t, u, w = sympy.symbols("a d p q t u w")
NOISY = NoisyModel(BayesianNetwork([CPT(A, p), CPT(B, {True: q, False: u}, A)]), d)
TRUTH = {"p": 0.6, "q": 0.7, "u": 0.3, "d": 0.15}
RESAMPLES = 99


def judgements(truth, rng):
    model = NOISY.subs(truth)
    questions = datasets.JudgementStudy(A, B, (0,) * 20).judgements()
    values = rng.normal([question.predicted_by(model) for question in questions], 0.05).clip(0, 1)
    return datasets.JudgementStudy(A, B, values).judgements()


def rejections(model, data, fixed, rng, bounds=None):
    """Whether the test rejects at 5%, and whether chi-squared would have."""
    fits = (fit(model, data, bounds=bounds, fixed=values) for values in (fixed, None))
    test = likelihood_ratio_test(*fits, resamples=RESAMPLES, seed=int(rng.integers(2**32)))
    return test.p_value <= 0.05, chi2.sf(test.g2, test.df) <= 0.05


def flat_wave(rng):
    counts = enumerate(rng.binomial(100, 0.5, 20), 1)
    tables = [ObservedTable([n, 100 - n], A, where={t: time}) for time, n in counts]
    wave = BayesianNetwork([CPT(A, (1 + a * sympy.cos(w * t)) / 2)])
    return rejections(wave, tables, {a: 0}, rng, {a: (-1, 1), w: (0, math.pi)})


def no_noise(rng):
    return rejections(NOISY, judgements(TRUTH | {"d": 0}, rng), {d: 0}, rng)


def true_noise(rng):
    return rejections(NOISY, judgements(TRUTH, rng), {d: TRUTH["d"]}, rng)


def covered(rng):
    intervals = fit(NOISY, judgements(TRUTH, rng)).intervals()
    return [intervals[name][0] <= value <= intervals[name][1] for name, value in TRUTH.items()]


def main(studies=400):
    lines = {
        flat_wave: "a = 0 in (1 + a cos(w t)) / 2 is rejected in {:.1%} (by chi-squared, {:.1%})",
        no_noise: "d = 0, on its bound, is rejected in {:.1%} (by chi-squared, {:.1%})",
        true_noise: "d = 0.15 is rejected in {:.1%} (by chi-squared, {:.1%})",
        covered: "95% intervals from 20 judgements cover in {:.1%}, {:.1%}, {:.1%} and {:.1%}",
    }
    for study, line in lines.items():
        streams = np.random.default_rng(0).spawn(int(studies))
        outcomes = Parallel(-1)(map(delayed(study), streams))
        print(line.format(*np.mean(outcomes, axis=0)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
