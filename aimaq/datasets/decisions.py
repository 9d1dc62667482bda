"""Influence diagrams from textbooks and papers."""

from aimaq.classical.cpt import CPT
from aimaq.core.variable import RandomVariable
from aimaq.datasets.sure_thing import pick, prisoners_dilemma_studies
from aimaq.decision.diagram import InfluenceDiagram
from aimaq.decision.nodes import Decision, Utility


def prisoners_dilemma(study: str = "Shafir & Tversky 1992") -> InfluenceDiagram:
    """Opponent -> Intent, with a utility of Opponent and Move (Moreira & Wichert 2018).

    The numbers are those of one of the `prisoners_dilemma_studies`.
    """
    data = pick(prisoners_dilemma_studies(), study)
    Opponent, Intent = data.condition, data.action
    Move = RandomVariable("Move", Intent.domain)
    cpts = [CPT(Opponent, [0.5, 0.5]), CPT(Intent, [[p, 1 - p] for p in data.known], Opponent)]
    return InfluenceDiagram(cpts, [Decision(Move)], [Utility(data.payoffs, Opponent, Move)])


def oil_wildcatter() -> InfluenceDiagram:
    """Whether to Test, and then to Drill (Raiffa 1968, with the numbers of aGrUM's example)."""
    Oil = RandomVariable("Oil", ["dry", "wet", "soaking"])
    Result = RandomVariable("Result", ["closed", "open", "diffuse", "none"])
    Test, Drill = RandomVariable("Test"), RandomVariable("Drill")
    tested = [[0.1, 0.3, 0.6, 0], [0.3, 0.4, 0.3, 0], [0.5, 0.4, 0.1, 0]]
    return InfluenceDiagram(
        [CPT(Oil, [0.5, 0.3, 0.2]), CPT(Result, [tested, [[0, 0, 0, 1]] * 3], Test, Oil)],
        [Decision(Test), Decision(Drill, Test, Result)],
        [
            Utility([-10, 0], Test, name="Cost"),
            Utility([[-70, 50, 200], [0, 0, 0]], Drill, Oil, name="Reward"),
        ],
    )
