"""Feynman's three rules, from A to D by way of B or C (Moreira & Wichert 2014, section 3)."""

import sympy

from aimaq import CPT, QuantumBayesianNetwork, RandomVariable

ab, bd, cd = sympy.symbols("p_AB p_BD p_CD", positive=True)
Via, End = RandomVariable("Via", ["B", "C"]), RandomVariable("End", ["D", "elsewhere"])
paths = QuantumBayesianNetwork(
    [CPT(Via, [ab, 1 - ab]), CPT(End, [[bd, 1 - bd], [cd, 1 - cd]], Via)]
)
arrives = End.eq("D")

print("1. Along one path, multiply:")
print("  ", paths.prior(Via.eq("B"), arrives).expr)
print("2. Over paths that cannot be told apart, add the amplitudes and then square:")
print("  ", paths.prior(arrives).numerator)
print("3. Over paths that are observed, add the probabilities:")
print("  ", paths.prior(arrives, observed=[Via]).expr)
