"""A juror who has not made up her mind (Moreira & Wichert 2014, section 2)."""

import sympy

from aimaq import QuantumFullJointModel, RandomVariable

Verdict = RandomVariable("Verdict", ["guilty", "innocent"])
juror = QuantumFullJointModel([sympy.Rational(1, 2)] * 2, Verdict)

state = juror.state()
print("Undecided, she is in a superposition:", state)
print("Born's rule squares the amplitudes, and the phases drop out:", repr(state.probabilities()))
print(f"\nThey remain off the diagonal of the density matrix.\n{state.density_matrix()}")
print(f"\nA juror who has decided, we know not how, has only the diagonal.\n{state.dephase()}")

decided = state.collapse(Verdict.eq("guilty"))
print("\nOnce she says guilty, the state collapses:", decided)
print("Asked again, she says innocent with probability", decided.probabilities()["innocent"])
