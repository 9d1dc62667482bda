"""Three theories of judgement for each person: python benchmarks/judgements.py [PEOPLE.csv]

The peer is scipy's least_squares on a numpy model, from as many starts as aimaq took. The file has
a row for each person, in percent, with the columns of Zhu, Sanborn & Chater (2020): A, notA,
AandB, AgB and so on. Without one, 59 people are simulated.
"""

import math
import sys

import numpy as np
import pandas
import sympy
from harness import heading, once, report
from scipy.optimize import least_squares

from aimaq import CPT, BayesianNetwork, RandomVariable
from aimaq.datasets import JudgementStudy
from aimaq.fitting import compare_each
from aimaq.hilbert import HilbertSpaceModel, projectors
from aimaq.judgements import NoisyModel, SequentialModel

PAIRS = [(a, b) for a in ("A", "notA") for b in ("B", "notB")]
COLUMNS = ["A", "notA", "B", "notB"]
COLUMNS += [f"{a}{word}{b}" for word in ("and", "or", "g") for a, b in PAIRS]
COLUMNS += [f"{b}g{a}" for a, b in PAIRS]
QUARTER = math.pi / 2
SAME = 1e-5


def classical(x):
    p, q, u = x
    joint = np.array([[p * q, p * (1 - q)], [(1 - p) * u, (1 - p) * (1 - u)]])
    a, b = joint.sum(axis=1), joint.sum(axis=0)
    parts = a, b, joint, 1 - joint[::-1, ::-1], joint / b, joint / a[:, None]
    return np.concatenate(parts, axis=None)


def noisy(x):
    return (1 - 2 * x[3]) * classical(x[:3]) + x[3]


def sequential(x):
    a, b, same = math.cos(x[0]) ** 2, math.cos(x[0] - x[1]) ** 2, math.cos(x[1]) ** 2
    a, b = np.array([a, 1 - a]), np.array([b, 1 - b])
    turn = np.array([[same, 1 - same], [1 - same, same]])
    both = np.maximum.outer(a, b) * turn
    return np.concatenate([a, b, both, 1 - both[::-1, ::-1], turn, turn], axis=None)


PEERS = {
    "classical": (classical, [0, 0, 0], [1, 1, 1]),
    "noisy": (noisy, [0, 0, 0, 0], [1, 1, 1, 0.5]),
    "sequential": (sequential, [-QUARTER, 0], [QUARTER, QUARTER]),
}


def ours(rows):
    A, B = RandomVariable("A"), RandomVariable("B")
    p, q, u, d, s, r = sympy.symbols("p q u d s r")
    beliefs = BayesianNetwork([CPT(A, p), CPT(B, {True: q, False: u}, A)])
    turned = [[sympy.cos(r), -sympy.sin(r)], [sympy.sin(r), sympy.cos(r)]]
    questions = {A: projectors([[1, 0], [0, 1]]), B: projectors(turned)}
    plane = HilbertSpaceModel([sympy.cos(s), sympy.sin(s)], questions)
    theories = [beliefs, NoisyModel(beliefs, d), SequentialModel(plane)]
    people = {k: JudgementStudy(A, B, tuple(row)).judgements() for k, row in enumerate(rows)}
    bounds = {s: (-QUARTER, QUARTER), r: (0, QUARTER)}
    results = compare_each(dict(zip(PEERS, theories, strict=True)), people, bounds=bounds)
    str(results)
    return results


def peer(name, row, starts, rng):
    model, low, high = PEERS[name]
    points = rng.uniform(low, high, (starts, len(low)))
    return min(
        2 * least_squares(lambda x: model(x) - row, x, bounds=(low, high)).cost for x in points
    )


def simulated(rng):
    for model, low, high in np.resize(np.array(list(PEERS.values()), object), (59, 3)):
        yield rng.normal(model(rng.uniform(low, high)), rng.uniform(0.05, 0.25)).clip(0, 1)


def main(path=None):
    rng = np.random.default_rng(1)
    rows = pandas.read_csv(path)[COLUMNS].to_numpy() / 100 if path else list(simulated(rng))
    our_time, results = once(lambda: ours(rows))
    fits = [(name, rows[k], result) for name in PEERS for k, result in results[name].items()]
    peer_time, theirs = once(lambda: [peer(name, row, f.n_starts, rng) for name, row, f in fits])
    gaps = np.array([result.sse for *_, result in fits]) - theirs
    print(results, end="\n\n")
    heading()
    report(f"Three theories for {len(rows)} people, with compilation", our_time, peer_time, 3)
    print(
        f"Of {len(gaps)} optima, {(gaps > SAME).sum()} are worse and {(gaps < -SAME).sum()} better."
    )
    print(f"The largest loss is {gaps.max():.2g} in SSE.")


if __name__ == "__main__":
    main(*sys.argv[1:])
