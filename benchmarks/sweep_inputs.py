# ruff: noqa: C408
"""Seeded inputs for sweep.py. Each function gives the names that its part's calls may use."""

import math
import tempfile
from fractions import Fraction
from functools import cache

import lea
import numpy as np
import pandas
import pyagrum
import pybelief
import sympy

from aimaq import (
    CPT,
    BayesianNetwork,
    Decision,
    FullJointDistributionModel,
    InfluenceDiagram,
    QuantumBayesianNetwork,
    QuantumFullJointModel,
    QuantumInfluenceDiagram,
    RandomVariable,
    Utility,
)
from aimaq.belief import MassFunction
from aimaq.classical import sample
from aimaq.datasets import JudgementStudy
from aimaq.dynamics import HiddenMarkovModel, MarkovChain, MarkovModel
from aimaq.fitting import JointFamily, ObservedTable, fit
from aimaq.formats import write_bif, write_xmlbif
from aimaq.hilbert import HilbertSpaceModel, projectors
from aimaq.judgements import NoisyModel

x = sympy.Symbol("x", positive=True)
t, theta, steps = sympy.symbols("t theta steps")
FOLDER = tempfile.TemporaryDirectory()


def row(rng, n, kind):
    """A distribution of n values. With symbols, x shares out the first two."""
    counts = rng.integers(1, 10, n).tolist()
    total = sum(counts)
    values = [c / total if kind == "floats" else Fraction(c, total) for c in counts]
    if kind == "symbols":
        values[:2] = shared_out(*values[:2])
    return values


def shared_out(first, second):
    return (first + second) * x, (first + second) * (1 - x)


def named(variables):
    A, B, C, Z = variables[0], variables[1], variables[len(variables) // 2], variables[-1]
    a, b, c, z = (v.eq(v.values[0]) for v in (A, B, C, Z))
    return dict(V=variables, A=A, B=B, C=C, Z=Z, a=a, b=b, c=c, z=z, x=x)


def joint(n, kind):
    """A joint table of n worlds."""
    V = [RandomVariable(f"X{i}", range(size)) for i, size in enumerate([2, 2, n // 8, 2])]
    values = row(np.random.default_rng(n), n, kind)
    model = FullJointDistributionModel(values, *V)
    table = model.joint_distribution(*V)
    pmf = cache(lambda: lea.pmf(dict(zip(np.ndindex(table.values.shape), values, strict=True))))
    return dict(named(V), n=n, values=values, model=model, table=table, pmf=pmf)


def proofs(n, kind):
    """A joint table of n worlds. With symbols it is generic, and otherwise x shares out two."""
    V = [RandomVariable("A"), RandomVariable("H", range(n // 4)), RandomVariable("Z")]
    values = row(np.random.default_rng(n), n, kind)
    values[:2] = shared_out(*values[:2])
    model = FullJointDistributionModel(values, *V)
    if kind == "symbols":
        model = FullJointDistributionModel.generic(*V)
    return dict(named(V), model=model, P=model.prior)


def dice(n, kind):
    """n loaded dice."""
    V, faces = [RandomVariable(f"D{i}", range(1, 7)) for i in range(n)], range(1, 7)
    load = row(np.random.default_rng(0), 6, kind)
    die = lea.pmf(dict(zip(faces, load, strict=True)))
    return dict(named(V), n=n, net=BayesianNetwork([CPT(v, load) for v in V]), die=die)


def network(n, kind):
    """n nodes of 2 or 3 values, each with up to 2 parents among the 6 before it."""
    rng = np.random.default_rng(n)
    V = [RandomVariable(f"X{i}", ["u", "v", "w"][: rng.integers(2, 4)]) for i in range(n)]
    cpts, bn = [], pyagrum.BayesNet()
    for i, v in enumerate(V):
        parents = [V[j] for j in rng.permutation(range(max(0, i - 6), i))[:2]]
        # Symbols stand in the first three tables, as they would in a sensitivity analysis.
        own = "fractions" if kind == "symbols" and i > 2 else kind
        rows = [row(rng, v.size, own) for _ in range(int(np.prod([p.size for p in parents])))]
        cpts.append(CPT(v, [cell for r in rows for cell in r], *parents))
        if kind == "floats":
            bn.add(pyagrum.LabelizedVariable(v.name, "", list(v.values)))
            for parent in reversed(parents):
                bn.addArc(parent.name, v.name)
            bn.cpt(v.name).fillWith(cpts[-1].values.ravel().tolist())
    names = named(V)

    def lazy(**seen):
        engine = pyagrum.LazyPropagation(bn)
        engine.setEvidence({names[key].name: value for key, value in seen.items()})
        return engine

    def intervened():
        cut, name = pyagrum.BayesNet(bn), names["C"].name
        for parent in cut.parents(name):
            cut.eraseArc(parent, cut.idFromName(name))
        cut.cpt(name).fillWith([1, 0, 0][: names["C"].size])
        return pyagrum.LazyPropagation(cut)

    def sampled(sampler):
        engine = sampler(bn)
        engine.setEvidence({V[-1].name: 0})
        engine.setMaxIter(10_000), engine.setEpsilon(1e-300), engine.setMinEpsilonRate(1e-300)
        engine.makeInference()
        return engine.posterior("X0")

    peer = dict(bn=bn, lazy=lazy, intervened=intervened, sampled=sampled)
    return dict(names, n=n, cpts=cpts, net=BayesianNetwork(cpts), **peer)


def files(n, kind):
    """The files and 1,000 samples of such a network."""
    names, folder = diagram(n, kind), FOLDER.name
    net, bif, xml = names["net"], f"{folder}/{n}.bif", f"{folder}/{n}.bifxml"
    write_bif(net, bif), write_xmlbif(net, xml)
    write_xmlbif(names["diagram"], limid := f"{folder}/{n}.id.bifxml")
    structure = {cpt.variable: list(cpt.parents) for cpt in net.cpts}
    return dict(
        names,
        bif=bif,
        limid=limid,
        xml=xml,
        structure=structure,
        df=pandas.DataFrame(sample(net, 1000, seed=0)),
    )


def diagram(n, kind):
    """Two decisions on such a network."""
    names = network(n, "fractions" if kind == "symbols" else kind)
    A, B, C, Z, cpts = (names[key] for key in ("A", "B", "C", "Z", "cpts"))
    D, E = RandomVariable("D"), RandomVariable("E")
    rng, price = np.random.default_rng(n), x if kind == "symbols" else 3
    utilities = [Utility(rng.integers(0, 99, 2 * v.size), d, v) for d, v in [(D, A), (E, B)]]
    parts = cpts, [Decision(D, C), Decision(E, D, Z)], [*utilities, Utility([-price, 0], D)]
    return dict(names, D=D, E=E, d=D.eq(True), parts=parts, diagram=InfluenceDiagram(*parts))


def belief(n, kind):
    """Two bodies of n focal sets on 16 elements."""
    rng, frame = np.random.default_rng(n), [f"e{i}" for i in range(16)]
    bodies = []
    for _ in range(2):
        masks = (rng.choice(2**16 - 1, n, replace=False) + 1).tolist()
        sets = [frozenset(e for i, e in enumerate(frame) if mask >> i & 1) for mask in masks]
        bodies.append(dict(zip(sets, row(rng, n, kind), strict=True)))
    m, other = (MassFunction(body, frame) for body in bodies)
    names = dict(x=x, frame=frame, body=bodies[0], half=set(frame[:8]), m=m, other=other)
    if kind == "floats":
        names["pm"], names["po"] = (
            pybelief.MassFunction(frame, named_focal_elements=body) for body in bodies
        )
    return names


def quantum(n, kind):
    """A query with n paths to each outcome."""
    V = [RandomVariable("A"), RandomVariable("H", range(n)), RandomVariable("Z")]
    rng = np.random.default_rng(n)
    model = QuantumFullJointModel(row(rng, 4 * n, kind), *V)
    names = named(V)
    p, q = (model.posterior(names["a"], e) for e in (names["z"], ~names["z"]))
    two = QuantumFullJointModel(row(rng, 4, kind), V[0], V[2]).prior(names["z"])
    angles = rng.uniform(0, 6, n)
    return dict(names, n=n, model=model, p=p, q=q, two=two, angles=angles, theta=theta)


def local(n, kind):
    """A network and a diagram of n nodes with local phases."""
    names = diagram(n, kind)
    net = QuantumBayesianNetwork(names["cpts"], phases="local")
    D, (cpts, _, utilities) = names["D"], names["parts"]
    qid = QuantumInfluenceDiagram(cpts, [Decision(D)], utilities[:1], phases="local")
    angles = np.random.default_rng(n).uniform(0, 6, sum(cpt.values.size for cpt in cpts))
    return dict(names, net=net, qid=qid, angles=angles)


def hilbert(n, kind):
    """Two questions in n dimensions. With symbols, x is in the state and in the energies."""
    rng, V = np.random.default_rng(n), [RandomVariable(name, [1, -1]) for name in "AB"]
    one = 1.0 if kind == "floats" else Fraction(1)
    identity, halves = np.eye(n, dtype=int) * one, [n // 2] * 2

    def mirror():  # a reflection is orthogonal, and needs no roots
        normal = rng.integers(1, 10, n)
        return identity - 2 * one * np.outer(normal, normal) / int(normal @ normal)

    parts = {v: projectors(mirror(), halves) for v in V}
    state, basis = mirror()[0], mirror()
    if kind == "symbols":
        state = basis[0] * sympy.cos(x) + basis[1] * sympy.sin(x)
    mixed = basis @ np.diag(row(rng, n, kind)) @ basis.T
    yes = np.diag(rng.integers(1, 10, n)) * one / 10
    kraus = [[mirror() * 3 / 5], [mirror() * 4 / 5]]
    H = np.eye(n, k=1, dtype=int) + np.eye(n, k=-1, dtype=int)
    H = H + np.diag(range(n)) * (x if kind == "symbols" else one / 2)
    matrices = dict(state=state, mixed=mixed, unsharp=[yes, identity - yes], kraus=kraus, H=H)
    model = HilbertSpaceModel(state, parts)
    return dict(named(V), halves=halves, parts=parts, model=model, t=t, **matrices)


def dynamics(n, kind):
    """A Markov model of n states."""
    V, K = [RandomVariable("A"), RandomVariable("B")], np.random.default_rng(n).random((n, n))
    K -= np.diag(K.sum(axis=0))
    Act = RandomVariable("Act", range(n // 2))
    return dict(named(V), n=n, K=K, Act=Act, markov=MarkovModel(V[0], Act, [0.3, 0.7], K))


def fitting(n, kind):
    """A cycle of n questions, asked in pairs; and n people, with 200 trials each."""
    rng, V = np.random.default_rng(n), [RandomVariable(f"Q{i}") for i in range(n)]
    tables = [ObservedTable(rng.integers(20, 60, 4), V[i - 1], V[i]) for i in range(n)]
    df = pandas.DataFrame(rng.random((200 * n, 2)) < 0.6, columns=["Q0", "Q1"])
    df["person"] = np.arange(200 * n) // 200
    pair = [ObservedTable(rng.integers(20, 60, 4), *vs) for vs in (V[:2], V[1::-1])]
    coins = BayesianNetwork([CPT(v, sympy.Symbol(f"p{i}")) for i, v in enumerate(V)])
    people = {i: [ObservedTable(rng.integers(20, 60, 4), *V[:2])] for i in range(n)}
    return dict(named(V), tables=tables, df=df, pair=pair, coins=coins, people=people)


def result(n, kind):
    """The fit of a joint of n cells."""
    V = [RandomVariable("A"), RandomVariable("B", range(n // 2))]
    rng = np.random.default_rng(n)
    tables = [ObservedTable(rng.integers(20, 60, n), *vs) for vs in (V, V[::-1])]
    return dict(named(V), n=n, tables=tables, result=fit(JointFamily(*V), tables))


def chain(n, kind):
    """A chain of n states that all lead to each other, and the gambler's ruin on as many."""
    rng, X = np.random.default_rng(n), RandomVariable("X", range(n))
    plain = "fractions" if kind == "symbols" else kind
    rows = [row(rng, n, plain if k else kind) for k in range(n)]
    win = {"floats": 0.4, "fractions": Fraction(2, 5), "symbols": x}[kind]
    bets = [{k: 1} if k in (0, n - 1) else {k + 1: win, k - 1: 1 - win} for k in range(n)]
    ruin = MarkovChain(CPT(X, {n // 2: 1}), bets.__getitem__)
    return dict(n=n, X=X, chain=MarkovChain(CPT(X, {0: 1}), rows), ruin=ruin, steps=steps)


def hidden(n, kind):
    """A chain of three states that is seen for n steps, and one with two variables and sensors."""
    rng, plain = np.random.default_rng(n), "fractions" if kind == "symbols" else kind
    H, G, E, F = (
        RandomVariable(name, range(k)) for name, k in zip("HGEF", (3, 2, 4, 2), strict=True)
    )

    def table(variable, *parents, kind=plain):
        rows = range(math.prod(parent.size for parent in parents))
        return CPT(variable, [p for _ in rows for p in row(rng, variable.size, kind)], *parents)

    start, move, sensor = table(H), table(H, H.previous, kind=kind), table(E, H)
    hmm = HiddenMarkovModel(MarkovChain([start], [move]), sensor)
    both = MarkovChain([start, table(G)], [move, table(G, G.previous, H)])
    several = HiddenMarkovModel(both, [sensor, table(F, G)])
    frame = pandas.DataFrame({v.name: rng.integers(v.size, size=n) for v in (E, F)})
    data = dict(seen=frame["E"].tolist(), frame=frame, reports=frame.to_dict("records"))
    return dict(n=n, H=H, E=E, hmm=hmm, several=several, **data)


def judgements(n, kind):
    """n people, with 20 judgements each."""
    rng, A, B = np.random.default_rng(n), RandomVariable("A"), RandomVariable("B")
    p, q, u, d = sympy.symbols("p q u d")
    beliefs = BayesianNetwork([CPT(A, p), CPT(B, {True: q, False: u}, A)])
    people = {k: JudgementStudy(A, B, rng.beta(3, 3, 20)).judgements() for k in range(n)}
    said = [judgement for own in people.values() for judgement in own]
    return dict(
        named([A, B]), beliefs=beliefs, noisy=NoisyModel(beliefs, d), people=people, said=said
    )
