"""Can interference explain the two-stage gamble? (Moreira & Wichert 2014)

People who have won a gamble mostly play again, and so do people who have lost. But those who do
not know how it went mostly stop, which no classical model allows.
"""

from aimaq import AimaqError, QuantumFullJointModel, datasets

for name, study in datasets.gamble_studies().items():
    model = QuantumFullJointModel.from_model(study.model())
    p = model.prior(model["Second"].eq("play"))  # First is unmeasured, so it interferes
    low, high = p.bounds()
    print(name)
    print(f"  play again  {study.known[0]:.2f} after a win, {study.known[1]:.2f} after a loss")
    print(f"  observed    {study.unknown:.4f} when the result is unknown")
    print(f"  classical   {p.classical:.4f}")
    print(f"  quantum     {p.expr.n(4)}")
    print(f"  bounds      {low:.4f} to {high:.4f}")
    try:
        print(f"  angle       theta_2 - theta_1 = {p.solve(study.unknown).angles[1]:.4f}\n")
    except AimaqError as reason:
        print(f"  angle       {reason}\n")
