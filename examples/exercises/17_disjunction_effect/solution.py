"""The disjunction effect: a worked solution."""

from aimaq import RandomVariable
from aimaq.dynamics import QuantumDynamicalModel


def disjunction_effect(mu, gamma):
    """How far the model is from the law of total probability."""
    Opponent, Move = (
        RandomVariable(name, ["defect", "cooperate"]) for name in ["Opponent", "Move"]
    )
    model = QuantumDynamicalModel(Opponent, Move, prior=[0.5, 0.5], mu=mu, gamma=gamma)
    # Without gamma the beliefs never mix, so measuring them changes nothing.
    return model.prior(Move.eq("defect")) - model.prior(Move.eq("defect"), observed=[Opponent])
