"""Two ways to narrow what interference allows: a condition on the phases, and decoherence."""

import matplotlib.pyplot as plt
import numpy as np
import sympy

from aimaq import QuantumFullJointModel, RandomVariable, datasets

# A model is balanced if its interference terms add up to 0, so that it needs no normalising
# (Wichert, Moreira & Bruza 2020). These are the chances of Shafir & Tversky's prisoner's dilemma.
Opponent = RandomVariable("Opponent", ["defect", "cooperate"])
Move = RandomVariable("Move", ["defect", "cooperate"])
dilemma = QuantumFullJointModel([0.485, 0.015, 0.42, 0.08], Opponent, Move, phases="world")
p = dilemma.prior(Move.eq("defect"))

print("The normaliser:", p.normalizer.n(4))
print("Any phases:", p.bounds())
print("Balanced:", p.bounds(subject_to={p.normalizer: 1}))

# The same by hand. The two terms must cancel, so neither can be larger than the smaller one.
swing = min(2 * sympy.sqrt(0.485 * 0.42), 2 * sympy.sqrt(0.015 * 0.08))
print(f"By hand: {p.classical} +- {swing:.6f}")

# With a visibility below 1, each cos term is only partly there.
gamble = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
play = gamble.prior(gamble["Second"].eq("play"))
print("The gamble at a visibility of 0.9:", play.damped(0.9).bounds())

v = sympy.Symbol("v")
least = play.damped(v).solve(0.42, subject_to={v: (0, 1), "theta_1": 0, "theta_2": sympy.pi})
print(f"People play again with 0.42, which needs a visibility of {least.parameters[v]:.4f} or more")

visibilities = 1 - np.linspace(1, 0, 101) ** 2
low, high = np.transpose([play.damped(visibility).bounds() for visibility in visibilities])
plt.fill_between(visibilities, low, high, alpha=0.5, label="what the phases allow")
plt.axhline(0.42, color="black", linestyle=":", label="observed")
plt.xlabel("Visibility")
plt.ylabel(play.label)
plt.legend()
plt.savefig("gamble_visibility.png", dpi=150)
print("Saved gamble_visibility.png")
