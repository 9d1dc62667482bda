"""Networks and influence diagrams beside pyAgrum: python benchmarks/networks.py FILE...

Give it BIF networks, such as those of the bnlearn repository, and XMLBIF influence diagrams.
Every timing starts from a network that has just been loaded, and has answered nothing.

Options choose the rows: --new, --half, --same, --marginals, --separation, --phases, --solve.
With none, it runs them all. --leaves observes every leaf at once, which can take minutes.
--chain adds a chain of 500 nodes to the networks.
"""

import copy
import sys
import tempfile
import tracemalloc
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyagrum
from harness import duel, heading, summary

from aimaq import (
    BayesianNetwork,
    Decision,
    InfluenceDiagram,
    QuantumBayesianNetwork,
    RandomVariable,
    Utility,
)
from aimaq.classical import sample
from aimaq.formats import read_influence_diagram, read_network

ENGINES = [pyagrum.VariableElimination, pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference]
TOLERANCE = 1e-5  # pyAgrum reads a file's numbers in single precision
QUERIES = 40
TIME = 0.4  # seconds for each row


def cases(net, rng, same_variables=False, observed=3):
    """Seeded queries, each a name and some observations from a sampled world."""
    worlds, names = (
        sample(net, QUERIES, seed=int(rng.integers(1000))),
        [v.name for v in net.representation],
    )
    picks = [rng.choice(names, 1 + observed, replace=False).tolist() for _ in range(QUERIES)]
    if same_variables:
        picks = [picks[i // 8] for i in range(QUERIES)]
    return [
        (query, {name: worlds[name][i] for name in seen}) for i, (query, *seen) in enumerate(picks)
    ]


def evidence(net, observations):
    return [net[name].eq(value) for name, value in observations.items()]


class Case:
    """A network file, as each library reads it."""

    def __init__(self, path):
        self.name, self.load = path.stem, partial(read_network, path)
        self.net, self.bn = self.load(), pyagrum.loadBN(str(path))


def peers(bn, work, engines=ENGINES):
    """`work` on each engine, both with one engine for all queries and with a new one for each."""
    kept = [lambda e=engine: work(cache(partial(e, bn))) for engine in engines]
    return kept + [lambda e=engine: work(partial(e, bn)) for engine in engines]


def queries(case, rng, same_variables=False, half_observed=False):
    asked = cases(case.net, rng, same_variables, len(case.net.cpts) // 2 if half_observed else 3)

    def ours(net):
        return [
            net.posterior_distribution(net[q], *evidence(net, seen)).values[0] for q, seen in asked
        ]

    def theirs(make):
        answers, last = [], None
        for query, seen in asked:
            engine = make()
            if last and last[0] is engine and last[1:] == (query, seen.keys()):
                engine.updateEvidence(seen)
            else:
                engine.setEvidence(seen)
                engine.setTargets({query})
            answers.append(engine.posterior(query)[0])
            last = engine, query, seen.keys()
        return answers

    contestants = (case.load, ours), *peers(case.bn, theirs)
    return duel(
        case.name, *contestants, target=None, tolerance=TOLERANCE, per=QUERIES, seconds=TIME
    )


def separation(case, rng):
    asked = [(query, *seen) for query, seen in cases(case.net, rng)]

    def ours(net):
        return [net.d_separated(net[x], net[y], [net[u], net[v]]) for x, y, u, v in asked]

    def theirs():
        return [case.bn.isIndependent(x, y, [u, v]) for x, y, u, v in asked]

    return duel(case.name, (case.load, ours), theirs, target=None, per=QUERIES, seconds=TIME)


def marginals(case, rng):
    observations = [seen for _, seen in cases(case.net, rng)[:5]]
    return all_marginals(case.name, case, observations, ENGINES[1:], target=None)


def all_marginals(name, case, observations, engines, target):
    names = [v.name for v in case.net.representation]

    def ours(net):
        return [
            [table.values[0] for table in net.marginals(*evidence(net, seen)).values()]
            for seen in observations
        ]

    def theirs(make):
        answers = []
        for seen in observations:
            engine = make()
            engine.setEvidence(seen)
            engine.makeInference()
            answers.append([engine.posterior(name) for name in names])
        return Lazy(answers)

    return duel(
        name,
        (case.load, ours),
        *peers(case.bn, theirs, engines),
        target=target,
        tolerance=TOLERANCE,
        per=len(observations),
        seconds=TIME,
    )


class Lazy:
    """pyAgrum's tensors, turned into numbers only once the clock has stopped."""

    def __init__(self, rows):
        self.rows = rows

    def __array__(self, dtype=None, copy=None):
        return np.array([[tensor[0] for tensor in row] for row in self.rows])


def leaves(case):
    net, world = case.net, sample(case.net, 1, seed=0)
    seen = {v.name: world[v.name][0] for v in net.representation if not net.children(v)}
    title, query = f"{case.name}, {len(seen)} leaves observed", net.representation[0].name
    all_marginals(f"{title}, all marginals", case, [seen], ENGINES[1:2], target=5)

    def ours(net):
        return net.posterior_distribution(net[query], *evidence(net, seen)).values[0]

    def theirs(engine):
        engine = engine(case.bn)
        engine.setEvidence(seen)
        engine.setTargets({query})
        return engine.posterior(query)[0]

    others = (partial(theirs, engine) for engine in ENGINES[:2])
    duel(f"{title}, one query", (case.load, ours), *others, target=5, tolerance=TOLERANCE)
    tracemalloc.start()
    net.marginals(*evidence(net, seen))
    print(f"  peak memory of all marginals: {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB\n")
    tracemalloc.stop()


def local_phases(case, rng):
    asked = cases(case.net, rng)[:5]
    angles = rng.uniform(0, 2 * np.pi, sum(cpt.values.size for cpt in case.net.cpts))

    def ours(net):
        quantum = QuantumBayesianNetwork.from_model(net, "local")
        return [
            quantum.posterior(net[q].eq(net[q].values[0]), *evidence(net, seen)).evaluate(angles)
            for q, seen in asked
        ]

    def classical(net):
        return [net.marginals(*evidence(net, seen)) for _, seen in asked]

    contestants = (case.load, ours), (case.load, classical)
    return duel(case.name, *contestants, target=None, tolerance=None, per=5, seconds=TIME)


def solve(name, diagram, theirs, target):
    def limid():
        engine = pyagrum.ShaferShenoyLIMIDInference(theirs)
        if len(diagram.decisions) > 1:
            engine.addNoForgettingAssumption([d.variable.name for d in diagram.decisions])
        engine.makeInference()
        return engine.MEU()["mean"]

    # A copy has no caches, so it builds its engine anew, as the peer does.
    duel(
        name,
        (lambda: copy.copy(diagram), lambda d: d.solve().expected_utility),
        limid,
        target=target,
        tolerance=1e-4,
    )


def diagram_from(net, rng):
    """Two decisions on top of a network. Each sees three leaves, and is paid for two roots."""
    observable = [v for v in net.representation if not net.children(v)]
    hidden = [v for v in net.representation if not net.parents(v)]
    seen, stakes = ([vs[i] for i in rng.permutation(len(vs))] for vs in (observable, hidden))
    First, Second = (RandomVariable(name, ["a", "b", "c"]) for name in ("First", "Second"))
    decisions = [Decision(First, *seen[:3]), Decision(Second, First, *seen[3:6])]
    scopes = [(First, *stakes[:2]), (Second, *(stakes * 2)[2:4])]
    utilities = [
        Utility(rng.normal(0, 10, [v.size for v in s]), *s, name=f"U{i}")
        for i, s in enumerate(scopes)
    ]

    theirs = pyagrum.InfluenceDiagram()
    for nodes, add in [(net.cpts, theirs.addChanceNode), (decisions, theirs.addDecisionNode)]:
        for node in nodes:
            add(pyagrum.LabelizedVariable(node.variable.name, "", list(node.variable.values)))
    for node in (*net.cpts, *decisions):
        for parent in reversed(node.parents):
            theirs.addArc(parent.name, node.variable.name)
    for cpt in net.cpts:
        theirs.cpt(cpt.variable.name).fillWith(cpt.values.ravel().tolist())
    for utility in utilities:
        theirs.addUtilityNode(pyagrum.LabelizedVariable(utility.name, "", 1))
        for variable in reversed(utility.variables):
            theirs.addArc(variable.name, utility.name)
        theirs.utility(utility.name).fillWith(utility.values.ravel().tolist())
    return InfluenceDiagram(net.cpts, decisions, utilities), theirs


def chain(n):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chain.bif")
        pyagrum.initRandom(1)
        pyagrum.saveBN(pyagrum.fastBN("->".join(f"X{i}" for i in range(n))), str(path))
        case = Case(path)
    case.load = partial(BayesianNetwork, case.net.cpts)
    return case


ROWS = {
    "--new": ("40 unseen queries", queries, 2),
    "--half": (
        "The same with half the variables observed",
        partial(queries, half_observed=True),
        2,
    ),
    "--same": ("5 queries, each with 8 sets of values", partial(queries, same_variables=True), 2),
    "--marginals": ("All marginals", marginals, 2),
    "--separation": ("d_separated", separation, 1),
    "--phases": ("Local phases | our marginals", local_phases, 1),
}


def main(arguments):
    options = [a for a in arguments if a.startswith("--")] or [*ROWS, "--solve"]
    paths = [Path(a) for a in arguments if not a.startswith("--")]
    networks = [Case(path) for path in paths if path.suffix == ".bif"]
    if "--chain" in arguments:
        networks.append(chain(500))
        options = [option for option in options if option != "--chain"] or ["--new"]
    heading()
    for option, (title, row, target) in ROWS.items():
        if networks and option in options:
            summary(title, [row(case, np.random.default_rng(0)) for case in networks], target)
    if "--leaves" in options:
        for case in networks:
            leaves(case)
    if "--solve" in options:
        for case in networks:
            if 20 < len(case.net.cpts) < 100:
                diagrams = diagram_from(case.net, np.random.default_rng(0))
                solve(f"solve, two decisions on {case.name}", *diagrams, target=2)
        for path in paths:
            if path.suffix != ".bif":
                diagrams = read_influence_diagram(path), pyagrum.loadID(str(path))
                solve(f"solve, {path.stem}", *diagrams, target=1)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
