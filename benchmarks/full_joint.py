"""Full joint models, classical and quantum: python benchmarks/full_joint.py"""

import compileall
import tracemalloc
from functools import partial
from itertools import combinations, product
from pathlib import Path

import lea
import numpy as np
import pyagrum
import sympy
from harness import duel, heading, in_new_process, race, report
from quantum_mind.families.qlbn.models import BayesNet, quantum_like_marginal
from scipy.optimize import differential_evolution

import aimaq
from aimaq import (
    FullJointDistributionModel,
    QuantumBayesianNetwork,
    QuantumFullJointModel,
    RandomVariable,
    datasets,
)
from aimaq.quantum.quantities import formulas as quantum_formulas

rng = np.random.default_rng(0)


def clear_cache():
    sympy.core.cache.clear_cache()
    quantum_formulas.cosine.cache_clear()


def random_joint(n):
    values = rng.random([2] * n)
    return values / values.sum(), [RandomVariable(f"X{i}") for i in range(n)]


def posterior(n, target):
    """Seeded queries, each about one variable given another."""
    values, variables = random_joint(n)
    model = FullJointDistributionModel(values, *variables)
    pairs = [rng.choice(n, 2, replace=False) for _ in range(20)]

    def ours():
        return [model.posterior(variables[q].eq(True), variables[e].eq(True)) for q, e in pairs]

    if n == 3:
        joint = lea.pmf(dict(zip(product([True, False], repeat=n), values.flat, strict=True)))
        columns = [joint[i] for i in range(n)]
        peer, theirs = "lea", lambda: [columns[q].given(columns[e]).p(True) for q, e in pairs]
    else:
        tensor, names = pyagrum.Tensor(), [v.name for v in variables]
        for name in reversed(names):
            tensor.add(pyagrum.LabelizedVariable(name, "", 2))
        tensor.fillWith(values.ravel().tolist())

        def theirs():
            return [
                tensor.extract({names[e]: 0}).sumIn([names[q]]).normalize()[0] for q, e in pairs
            ]

        peer = "pyAgrum"
    duel(f"Posterior, {n} variables | {peer}", ours, theirs, target=target, per=len(pairs))


def quantum_query():
    names = [f"X{i}" for i in range(11)]
    rates = rng.uniform(0.1, 0.9, (11, 2))
    rows = [{(v,): {0: p, 1: 1 - p} for v, p in enumerate(row)} for row in rates]
    rows[0] = {(): rows[0][0,]}
    parents = {name: names[i - 1 : i] if i else [] for i, name in enumerate(names)}
    peer = BayesNet({name: [0, 1] for name in names}, parents, dict(zip(names, rows, strict=True)))
    joint = np.array([rates[0, 0], 1 - rates[0, 0]])
    for row in rates[1:]:
        joint = joint[..., None] * np.stack([row, 1 - row], axis=1)
    model = QuantumFullJointModel(joint, *(RandomVariable(name, [0, 1]) for name in names))
    angles, Last = rng.uniform(0, 2 * np.pi, 1024), model[names[-1]]
    duel(
        "Quantum query and evaluation, 1,024 paths | quantum-mind",
        lambda: [model.prior(Last.eq(0)).evaluate(angles) for _ in range(20)],
        lambda: [quantum_like_marginal(peer, names[-1], phases=angles)[0] for _ in range(20)],
        target=100,
        per=20,
        seconds=5,
    )


def combination(n):
    values, variables = random_joint(n + 2)
    model, angles = QuantumFullJointModel(values, *variables), rng.uniform(0, 2 * np.pi, 2**n)
    p, q = (model.posterior(variables[0].eq(True), variables[1].eq(x)) for x in (True, False))
    difference = p - q
    duel(
        f"evaluate of p - q, {2**n:,} paths | of p and of q",
        lambda: [difference.evaluate(angles) for _ in range(20)],
        lambda: [p.evaluate(angles) - q.evaluate(angles) for _ in range(20)],
        target=1 / 1.5,
        per=20,
    )


def extremes():
    net = QuantumBayesianNetwork.from_model(datasets.burglar_alarm())
    queries = [v.eq(True) for v in net.representation]

    def evolve(query):
        a, b = np.sqrt(
            net.classical.joint_distribution(query.variable, *net.representation).values.reshape(
                2, -1
            )
        )

        def loss(angles):
            z = np.exp(1j * angles)
            return -1 / (1 + abs(b @ z / (a @ z)) ** 2)

        return -differential_evolution(loss, [(0, 2 * np.pi)] * 8, seed=0).fun

    net.prior(queries[0]).maximize()  # imports scipy
    duel(
        "maximize, burglar network | differential_evolution",
        lambda: [net.prior(query).maximize().value for query in queries],
        lambda: list(map(evolve, queries)),
        target=30,
        tolerance=1e-4,
        per=4,
    )


def dominant_path(n):
    lengths = rng.random((2, 2**n))
    lengths[:, 7] = lengths.sum(axis=1) * [1.5, 3]
    A, H = RandomVariable("A"), RandomVariable("H", range(2**n))
    model = QuantumFullJointModel(lengths**2 / (lengths**2).sum(), A, H)
    angles = rng.uniform(0, 2 * np.pi, 2**n)
    query = partial(model.prior, A.eq(True))
    times, _ = race(
        (query, lambda p: p.maximize()), (query, lambda p: p.evaluate(angles)), seconds=3
    )
    report(f"maximize, 2^{n} paths | one evaluate", *times, target=1 / 50)
    tracemalloc.start()
    query().maximize()
    print(f"  peak memory: {tracemalloc.get_traced_memory()[1] / 2**n:.0f} bytes a path")
    tracemalloc.stop()


def formulas():
    def problem(n):
        values, variables = random_joint(n + 1)
        return (
            np.sqrt(values.reshape(2, -1)).tolist(),
            QuantumFullJointModel(values, *variables),
            variables[0].eq(True),
        )

    def plain(lengths):
        theta = sympy.symbols(f"theta_1:{len(lengths[0]) + 1}", real=True)
        top, rest = (
            sympy.Add(
                sum(x * x for x in a),
                *(
                    2 * a[j] * a[k] * sympy.cos(theta[j] - theta[k])
                    for j, k in combinations(range(len(a)), 2)
                ),
            )
            for a in lengths
        )
        return top / (top + rest)

    lengths, model, query = problem(6)
    times, answers = race(
        (clear_cache, lambda _: model.prior(query).rename("theta").expr),
        (clear_cache, lambda _: plain(lengths)),
        seconds=4,
    )
    point = dict(zip(model.prior(query).rename("theta").phases, rng.uniform(0, 6, 64), strict=True))
    np.testing.assert_allclose(*(float(answer.xreplace(point)) for answer in answers))
    report(".expr, 64 paths | plain sympy", *times, target=2)

    lengths, model, query = problem(5)
    p, formula = model.prior(query).rename("theta"), plain(lengths)
    point = dict(zip(p.phases, rng.uniform(0, 6, 32).tolist(), strict=True))
    duel(
        "subs of every phase, 32 paths | sympy's subs",
        lambda: p.subs(point),
        (clear_cache, lambda _: float(formula.subs(point))),
        target=1000,
        seconds=6,
    )

    p = QuantumFullJointModel.from_model(datasets.two_stage_gamble()).prior(
        RandomVariable("Second", ["play", "stop"]).eq("play")
    )
    sweep = np.stack([np.zeros(10_000), np.linspace(0, 2 * np.pi, 10_000)], axis=1)
    duel(
        "Sweep of 10,000 points | a loop over evaluate",
        lambda: p.evaluate(sweep),
        lambda: list(map(p.evaluate, sweep)),
        target=None,
    )


def start_up():
    compileall.compile_dir(Path(aimaq.__file__).parent, quiet=1)  # as installing it does
    numpy_time = in_new_process("import numpy", runs=15)
    for statement in ("import aimaq", "from aimaq import *"):
        report(f"{statement} | import numpy", in_new_process(statement, runs=15), numpy_time, 1 / 2)
    setup = """
import sympy, aimaq
net = aimaq.QuantumBayesianNetwork.from_model(aimaq.datasets.burglar_alarm())
p = net.prior(net["Alarm"].eq(True))"""
    report(
        "Derivation of 8 paths, printed | import sympy",
        in_new_process("str(p.derivation())", setup),
        in_new_process("import sympy"),
        1 / 3,
    )


if __name__ == "__main__":
    heading()
    for n, target in [(3, 2), (10, 2), (16, 50)]:
        posterior(n, target)
    quantum_query()
    for n in (1, 10, 16):
        combination(n)
    extremes()
    dominant_path(18)
    dominant_path(20)
    formulas()
    start_up()
