"""Brute force, straight from the definitions, and seeded random inputs to try it on."""

import cmath
import math
from collections import defaultdict
from itertools import product

import numpy as np

from aimaq import CPT, BayesianNetwork, DerivedVariable, Proposition, RandomVariable


def worlds(variables):
    return [
        dict(zip(variables, values, strict=True))
        for values in product(*(v.values for v in variables))
    ]


def conditional(joint, variables, phi, evidence=lambda world: True):
    """P(phi given evidence) for plain functions of a world. None if the evidence is impossible."""
    pairs = [(w, p) for w, p in zip(worlds(variables), np.ravel(joint), strict=True) if evidence(w)]
    total = sum(p for _, p in pairs)
    return sum(p for w, p in pairs if phi(w)) / total if total else None


def interfering(joint, variables, outcome, phase, value, evidence=lambda world: True):
    """The mean of `value`, when the worlds with the same `outcome` add their amplitudes."""
    amplitudes, values = defaultdict(complex), {}
    for world, p in zip(worlds(variables), np.ravel(joint), strict=True):
        if evidence(world):
            amplitudes[outcome(world)] += math.sqrt(p) * cmath.exp(1j * phase(world))
            values[outcome(world)] = value(world)
    total = sum(abs(a) ** 2 for a in amplitudes.values())
    return sum(values[m] * abs(a) ** 2 for m, a in amplitudes.items()) / total


def random_variables(rng, n, largest=3):
    return [RandomVariable(f"X{i}", range(rng.integers(2, largest + 1))) for i in range(n)]


def random_joint(rng, variables, zeros=0.0):
    values = rng.random([v.size for v in variables]) ** 2
    values[rng.random(values.shape) < zeros] = 0
    values.flat[rng.integers(values.size)] += 0.1
    return values / values.sum()


def random_cpt(rng, variable, parents, zeros=0.0):
    n_rows = math.prod(parent.size for parent in parents)
    return CPT(variable, [random_joint(rng, [variable], zeros) for _ in range(n_rows)], *parents)


def random_network(rng, variables, zeros=0.0, density=0.4):
    """A network whose order of variables is not that of its arrows."""
    order = [variables[i] for i in rng.permutation(len(variables))]
    cpts = {
        v: random_cpt(rng, v, [p for p in order[:i] if rng.random() < density][:4], zeros)
        for i, v in enumerate(order)
    }
    return BayesianNetwork([cpts[v] for v in variables])


def entry(cpt, world):
    return cpt.values[tuple(v.values.index(world[v]) for v in (*cpt.parents, cpt.variable))]


def joint_of(network):
    return [
        math.prod(entry(cpt, w) for cpt in network.cpts) for w in worlds(network.representation)
    ]


def pick(rng, items):
    return items[rng.integers(len(items))]


class SumIsOdd(Proposition):
    """A user's proposition, with only `scope` and `holds`."""

    def __init__(self, *variables):
        self.scope = set(variables)

    def holds(self, world):
        return sum(v.values.index(world[v]) for v in self.scope) % 2 == 1


def random_proposition(rng, variables, depth=2):
    """A proposition, and a plain function of a world that means the same."""
    x, y = pick(rng, variables), pick(rng, variables)
    value, kind = pick(rng, x.values), rng.integers(9 if depth else 6)
    if kind <= 1:
        return x.eq(value), lambda w: w[x] == value
    if kind == 2:
        return x.isin(x.values[1:]), lambda w: w[x] != x.values[0]
    if kind == 3:
        return SumIsOdd(x, y), SumIsOdd(x, y).holds
    if kind == 4:
        first = DerivedVariable("First", lambda a, b: a == value or b == y.values[0], x, y)
        return first.eq(True), lambda w: w[x] == value or w[y] == y.values[0]
    if kind == 5:
        if all(type(v) is int for v in x.values + y.values):
            return pick(rng, [(x <= y, lambda w: w[x] <= w[y]), (x.eq(y), lambda w: w[x] == w[y])])
        return x.ne(value), lambda w: w[x] != value
    (a, f), (b, g) = (random_proposition(rng, variables, depth - 1) for _ in range(2))
    options = [
        (a & b, lambda w: f(w) and g(w)),
        (a | b, lambda w: f(w) or g(w)),
        (~a, lambda w: not f(w)),
    ]
    return options[kind - 6]
