"""The value of information."""

from dataclasses import replace

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Number
from aimaq.classical.cpt import CPT, deterministic
from aimaq.classical.network import BayesianNetwork
from aimaq.core.proposition import example
from aimaq.core.query import Query
from aimaq.core.variable import Indicator, RandomVariable
from aimaq.core.worlds import Grid
from aimaq.decision.induction import DecisionProblem
from aimaq.decision.nodes import Decision
from aimaq.decision.policy import TIE


def value_of_information(problem: DecisionProblem, asked: Query, decision: Decision) -> Number:
    """VPI: the best expected utility if the decision sees what is `asked`, less that without.

    AIMA 3e, chapter 16.
    """
    _check_in_time(problem, list(asked.asked), decision)
    terms = [*asked.axes, *map(Indicator, asked.wanted)]
    nodes = [_as_node(variable) for variable in terms if variable.inputs]
    seen = [*(v for v in terms if not v.inputs), *(node.variable for node in nodes)]
    seeing = Decision(decision.variable, *dict.fromkeys([*decision.parents, *seen]))
    informed = replace(
        problem,
        network=BayesianNetwork([*problem.network.cpts, *nodes]) if nodes else problem.network,
        decisions=[seeing if other == decision else other for other in problem.decisions],
    )
    better, worse = map(_earned, [informed.ordered(), problem])
    gain = numbers.tidy(better[0] - worse[0])
    return 0.0 if isinstance(gain, float) and gain <= TIE * better[-1] else gain


def _earned(problem: DecisionProblem) -> Array:
    """The best mean of the payoffs that decisions affect. The others could only add rounding."""
    influenced = problem.influenced
    affected = [p for p in problem.set_apart() if not influenced.isdisjoint(p.scope)]
    return problem.mean(problem.backward(affected)[1])


def _check_in_time(
    problem: DecisionProblem, variables: list[RandomVariable], decision: Decision
) -> None:
    graph, choice = problem.graph, decision.variable
    below = graph.descendants([choice])
    if late := [v for v in variables if v in below]:
        above = graph.ancestors(late)
        later = [d.variable for d in problem.decisions if d.variable not in above]
        advice = (
            f" Ask about a later one: before={later[0]}, given={example(choice)}." if later else ""
        )
        raise AimaqError(
            f"{late[0]} depends on {choice}, so it cannot be seen before that decision.{advice}"
        )


def _as_node(variable: RandomVariable) -> CPT:
    """A derived variable as a deterministic child of its sources."""
    node = RandomVariable(f"[{variable}]", variable.domain)
    return deterministic(node, Grid(variable.scope, {}).cells([variable]), variable.scope)
