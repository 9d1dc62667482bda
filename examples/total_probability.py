"""The quantum law of total probability: equation 31 of Moreira & Wichert (2014)."""

import sympy

from aimaq import QuantumFullJointModel, datasets
from aimaq.quantum import derive_total_probability

print("For two cases of A:", derive_total_probability(2), sep="\n")
print("\nFor any number of cases:", derive_total_probability(sympy.Symbol("n")), sep="\n")

gamble = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
derivation = gamble.prior(gamble["Second"].eq("play")).derivation()
print("\nWith the numbers of the two-stage gamble:", derivation, sep="\n")
