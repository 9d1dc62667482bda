"""The conjunction fallacy, as a difference with proven bounds.

Many people judge "Linda is a bank teller and a feminist" likelier than "Linda is a bank teller".
No classical model can. Here the second question leaves feminism unmeasured, so its cases
interfere. The table is an illustration, not data.

Then three theories are fitted to real judgements, those of Zhu, Sanborn & Chater (2020).
"""

from sympy import cos, pi, sin, symbols

from aimaq import CPT, BayesianNetwork, QuantumFullJointModel, RandomVariable, datasets
from aimaq.fitting import compare
from aimaq.hilbert import HilbertSpaceModel, projectors
from aimaq.judgements import NoisyModel, SequentialModel

Feminist, Teller = RandomVariable("Feminist"), RandomVariable("Teller")
linda = QuantumFullJointModel([0.12, 0.78, 0.03, 0.07], Feminist, Teller)
feminist, teller = Feminist.eq(True), Teller.eq(True)

fallacy = linda.prior(feminist & teller) - linda.prior(teller)
print(fallacy.label)
print(f"  classical  {fallacy.classical:.4f}, and never above 0")
print(f"  quantum    {fallacy.bounds()}")
print(f"  it is a fallacy once the phases differ by more than {fallacy.solve(0).angles[1]:.4f}")


p, q, u, d, s, r = symbols("p q u d s r")
winners = []
for pair, study in datasets.weather_judgements().items():
    A, B = study.A, study.B
    beliefs = BayesianNetwork([CPT(A, p), CPT(B, {True: q, False: u}, A)])
    # In a plane, the state is at the angle s, and B's answers are those of A turned by r.
    axes, turned = [[1, 0], [0, 1]], [[cos(r), -sin(r)], [sin(r), cos(r)]]
    plane = HilbertSpaceModel([cos(s), sin(s)], {A: projectors(axes), B: projectors(turned)})
    theories = {
        "classical": beliefs,
        "classical with noise": NoisyModel(beliefs, d),
        "quantum": SequentialModel(plane),
    }
    results = compare(theories, study.judgements(), bounds={s: (-pi / 2, pi / 2), r: (0, pi / 2)})
    winners.append(results.best("bic"))
    print(f"\n{pair}\n{results}")

print()
for name in theories:
    print(f"By BIC, {name} wins for {winners.count(name)} of the {len(winners)} pairs.")
