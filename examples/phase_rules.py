"""Three rules that predict the prisoner's dilemma without fitting a phase, beside the data."""

from functools import partial

from aimaq import AimaqError, QuantumFullJointModel, datasets
from aimaq.quantum import (
    belief_entropy_rule,
    interference_coefficient,
    quarter_rule,
    similarity_rule,
)

RULES = [similarity_rule, partial(quarter_rule, sign=-1), belief_entropy_rule]


def predict(rule, p):
    try:
        return f"{rule(p).value:.4f}"
    except AimaqError:
        return "refused"


print(
    f"{'P(defect), opponent unknown':28} Observed Classical Similarity Quarter  Entropy "
    " Coefficient"
)
for name, study in datasets.prisoners_dilemma_studies().items():
    p = QuantumFullJointModel.from_model(study.model()).prior(study.action.eq("defect"))
    similarity, quarter, entropy = (predict(rule, p) for rule in RULES)
    print(
        f"{name:28} {study.unknown:<8.4f} {p.classical:<9.4f} {similarity:10} {quarter:8} "
        f"{entropy:8} {interference_coefficient(p, study.unknown):+.4f}"
    )
print("\nA rule is refused where its formula gives no probability.")
