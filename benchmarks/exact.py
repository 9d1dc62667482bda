"""Exact arithmetic beside lea, icepool, sympy.stats and plain loops: python benchmarks/exact.py

Each row runs from building the variables to the answer, unless it says otherwise. Give it BIF
networks too, to time Fractions beside floats. With --quick it leaves out the 2,598,960 hands.
"""

import copy
import sys
import tracemalloc
from fractions import Fraction
from itertools import combinations, pairwise, product
from pathlib import Path

import icepool
import lea
import numpy as np
import sympy
import sympy.stats
from harness import heading, race, report
from networks import cases, evidence
from sympy.core.cache import clear_cache

from aimaq import CPT, BayesianNetwork, FullJointDistributionModel, RandomVariable
from aimaq.formats import read_network


def exact_duel(name, ours, *peers, target, seconds=0.5):
    """A duel in which the answers must be equal to the last digit."""
    times, answers = race(ours, *peers, seconds=seconds)
    assert all(answer == answers[0] for answer in answers[1:]), answers
    report(name, times[0], min(times[1:]), target)


def dice(n, target, with_icepool=True):
    def ours():
        variables = [RandomVariable(f"D{i}", range(1, 7)) for i in range(n)]
        model = BayesianNetwork([CPT.uniform(die) for die in variables])
        return model.prior_distribution(sum(variables))[3 * n]

    def by_lea():
        return Fraction(lea.interval(1, 6, prob_type="r").times(n).p(3 * n))

    def by_icepool():
        return (n @ icepool.Die(range(1, 7))).probability(3 * n)

    peers = [by_lea, by_icepool] if with_icepool else [by_lea]
    exact_duel(f"Sum of {n} dice | lea{' or icepool' * with_icepool}", ours, *peers, target=target)


def best_three_of_seven():
    def ours():
        roll = CPT.draws("Roll", range(1, 7), 7, replace=True)
        return BayesianNetwork([roll]).expectation(roll.variable.map(lambda r: sum(r[-3:])))

    def loop():
        return Fraction(sum(sum(sorted(r)[-3:]) for r in product(range(1, 7), repeat=7)), 6**7)

    exact_duel("Mean of the best three of seven dice | a loop", ours, loop, target=20)


def kept_dice(n, sides, kept):
    def ours():
        return CPT.draws("Roll", range(1, sides + 1), n, replace=True, highest=kept)

    def theirs():
        icepool.Pool.clear_cache()
        return icepool.d(sides).pool(n).highest(kept).expand()

    times, (cpt, die) = race(ours, theirs, seconds=0.5)
    assert dict(cpt.table) == {roll: die.probability(roll) for roll in die}
    report(f"The best {kept} of {n}d{sides}, as a distribution | icepool", *times, 1)


def from_function(size):
    X, Y, Wins = (
        RandomVariable("X", range(size)),
        RandomVariable("Y", range(size)),
        RandomVariable("Wins"),
    )

    def chance(x, y):
        return Fraction(x + 1, x + y + 2)

    def row(x):
        total = size * (2 * x + size + 1) // 2
        return [Fraction(x + y + 1, total) for y in range(size)]

    def by_chances():
        net = BayesianNetwork(
            [CPT.uniform(X), CPT.uniform(Y), CPT.from_function(Wins, chance, X, Y)]
        )
        return net.prior(Wins.eq(True))

    def by_rows():
        return BayesianNetwork([CPT.uniform(X), CPT.from_function(Y, row, X)]).prior(Y.eq(0))

    cases = {
        "chances": (by_chances, lambda: [chance(x, y) for x in X.values for y in Y.values]),
        "rows": (by_rows, lambda: list(map(row, X.values))),
    }
    for name, contestants in cases.items():
        report(
            f"{size} x {size} {name} from a function, and a query | the calls",
            *race(*contestants)[0],
            1 / 3,
        )


def flush():
    deck = [rank + suit for rank in "A23456789TJQK" for suit in "SHDC"]

    def one_suit(cards):
        return len({card[1] for card in cards}) == 1

    def ours():
        hand = CPT.draws("Hand", deck, 5)
        return BayesianNetwork([hand]).prior(hand.variable.where(one_suit))

    def loop():
        return Fraction(sum(map(one_suit, combinations(deck, 5))), 2_598_960)

    exact_duel("A flush among 2,598,960 hands | a loop", ours, loop, target=1 / 4)
    if "--memory" in sys.argv:
        tracemalloc.start()
        ours()
        print(f"  peak memory: {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB")
        tracemalloc.stop()


def joint(n, query_target, build_target):
    counts = np.random.default_rng(n).integers(1, 100, 2**n).tolist()
    total, names = sum(counts), [f"X{i}" for i in range(n)]
    entries = [Fraction(count, total) for count in counts]
    worlds = list(product([True, False], repeat=n))

    def our_model():
        return FullJointDistributionModel(entries, *map(RandomVariable, names))

    def their_model():
        return lea.pmf(dict(zip(worlds, entries, strict=True)), prob_type="r").as_joint(*names)

    model, peer = our_model(), their_model()
    x, y = model.representation[0], model.representation[-1]
    exact_duel(
        f"Posterior on a built joint of {n} variables | lea",
        lambda: model.posterior(x.eq(True), y.eq(True)),
        lambda: Fraction(peer.X0.given(getattr(peer, names[-1])).p(True)),
        target=query_target,
    )
    times, _ = race(our_model, their_model, seconds=0.5)
    report("Building that joint | lea", *times, build_target)


def network(path):
    """Unseen queries from a fresh copy, on the file's decimals as Fractions and as floats."""
    floats, cpts = read_network(path), []
    for cpt in floats.cpts:
        rows = np.vectorize(lambda x: Fraction(str(x)), [object])(cpt.values)
        cpts.append(CPT(cpt.variable, rows / rows.sum(axis=-1, keepdims=True), *cpt.parents))
    asked = cases(floats, np.random.default_rng(0))

    def work(net):
        return [net.posterior_distribution(net[q], *evidence(net, e)).values[0] for q, e in asked]

    nets = BayesianNetwork(cpts), floats
    times, answers = race(*((lambda net=net: copy.copy(net), work) for net in nets), seconds=0.5)
    np.testing.assert_allclose(np.array(answers[0], float), answers[1], rtol=1e-6)
    report(f"A query on {path.stem} | floats", *(t / len(asked) for t in times), 1 / 10)


def coins(n):
    p = sympy.Symbol("p")

    def ours(_):
        variables = [RandomVariable(f"C{i}") for i in range(n)]
        return str(BayesianNetwork([CPT(c, p) for c in variables]).expectation(sum(variables)))

    def theirs(_):
        return str(sympy.stats.E(sum(sympy.stats.Bernoulli(f"C{i}", p) for i in range(n))))

    contestants = (clear_cache, ours), (clear_cache, theirs)
    exact_duel(f"Mean heads of {n} coins of bias p | sympy.stats", *contestants, target=1)


def chain(n):
    def built():
        nodes = [RandomVariable(f"X{i}") for i in range(n)]
        steps = [CPT(b, [0.9, 0.1, 0.2, 0.8], a) for a, b in pairwise(nodes)]
        return BayesianNetwork([CPT(nodes[0], [0.5, 0.5]), *steps])

    times, (mean, marginals) = race(
        (built, lambda net: net.expectation(sum(net.representation))),
        (built, lambda net: net.marginals()),
    )
    np.testing.assert_allclose(mean, sum(table[True] for table in marginals.values()))
    report(f"Mean of a sum on a built chain of {n:,} | marginals", *times, 1 / 3)


def main(arguments):
    heading()
    dice(10, target=1, with_icepool=False)
    dice(50, target=2)
    dice(100, target=2)
    best_three_of_seven()
    kept_dice(8, 20, 3)
    kept_dice(10, 10, 5)
    from_function(1000)
    if "--quick" not in arguments:
        flush()
    joint(3, 2, 0.5)
    joint(12, 20, 2)
    for argument in arguments:
        if not argument.startswith("--"):
            network(Path(argument))
    coins(40)
    chain(1000)


if __name__ == "__main__":
    main(sys.argv[1:])
