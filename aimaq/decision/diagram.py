"""Influence diagrams."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet
from aimaq._support.errors import AimaqError, listing
from aimaq._support.hints import instead, written_as
from aimaq._support.immutable import Value
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.substitution import resolve
from aimaq.classical.cpt import CPT, with_values
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.structure import check_defined, listed, of_one_kind
from aimaq.core.model import ProbabilityModel
from aimaq.core.outcomes import Outcomes
from aimaq.core.proposition import example
from aimaq.core.query import Query, Terms, terms_of
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.decision.induction import DecisionProblem
from aimaq.decision.information import value_of_information
from aimaq.decision.nodes import Decision, Utility
from aimaq.decision.order import arrows, in_order
from aimaq.decision.policy import OptimalPolicy
from aimaq.decision.situation import (
    Situation,
    check_decision,
    check_settled,
    observed,
    situation_of,
)


@instead(
    {
        "meu maximum_expected_utility": "solve().expected_utility",
        "policy optimal_policy best_policy": "solve().policy",
        "best_action best_decision decide": "solve(given=evidence).policy[decision].action",
        "action_values": "mu(decision, given=evidence)",
        "eu": "expected_utility(action)",
        "vpi evpi voi value_of_perfect_information": "value_of_information(variable)",
        "do": "to_network({decision: action}).do(...)",
        "threshold sensitivity": "thresholds(symbol)",
        "variance entropy most_likely marginals explain": "that call on diagram.to_network(...)",
    }
)
class InfluenceDiagram(ProbabilityModel[Number, ProbabilityTable], Value):
    """A Bayesian network with decisions and payoffs. AIMA 3e, chapter 16 (decision networks).

    Args:
        cpts: the tables of the chance variables, or a network. Decisions can be their parents.
        decisions: the choices, in any order. Each remembers the earlier ones, and what they saw.
        utilities: the payoffs, which add up.

    Every method takes evidence, which may hold decisions that are already made. `prior`,
    `posterior` and the distributions work once it holds the decisions that matter to them.

    >>> Rain, Umbrella = RandomVariable("Rain"), RandomVariable("Umbrella", ["take", "leave"])
    >>> comfort = Utility([6, 0, 7, 10], Rain, Umbrella)
    >>> diagram = InfluenceDiagram([CPT(Rain, [0.25, 0.75])], [Decision(Umbrella)], [comfort])
    >>> diagram.expected_utility(Umbrella.eq("take"))
    6.75
    >>> diagram.solve().policy[Umbrella].action
    'leave'
    >>> diagram.value_of_information(Rain, before=Umbrella)
    1.5
    """

    measurement_matters = False

    decisions: tuple[Decision, ...]
    """In the order in which they are made."""

    @written_as("InfluenceDiagram([CPT(X, ...)], [Decision(D)], [Utility(payoffs, X, D)])")
    def __init__(
        self,
        cpts: Iterable[CPT] | BayesianNetwork,
        decisions: Iterable[Decision],
        utilities: Iterable[Utility],
    ) -> None:
        cpts = listed(
            cpts.cpts if isinstance(cpts, BayesianNetwork) else cpts, CPT, "Its first argument"
        )
        decisions = listed(decisions, Decision, "Its second argument, such as [Decision(Buy)],")
        utilities = listed(utilities, Utility, "Its third argument")
        if not utilities:
            raise AimaqError(
                "An InfluenceDiagram needs at least one Utility, or no choice would be better than "
                "another. Add one, or for chance alone, use a BayesianNetwork."
            )
        nodes = of_one_kind((*cpts, *utilities))
        self.cpts: tuple[CPT, ...] = nodes[: len(cpts)]
        self.utilities: tuple[Utility, ...] = nodes[len(cpts) :]
        graph = arrows(cpts, decisions)
        names = {variable.name: variable for variable in graph.parents}
        for utility in utilities:
            check_defined(utility.variables, names, "A utility depends on")
        self.decisions = tuple(in_order(decisions, utilities, graph))
        self.representation = tuple([c.variable for c in cpts] + list(self._choices))
        if any(cpt.undefined for cpt in cpts):
            _ = self._network  # refuses a row of zeros that some policy can reach

    @cached_property
    def _network(self) -> BayesianNetwork:
        """The chance variables, with each decision made by a fair draw."""
        zero = numbers.zeros((), self.utilities[0].values)
        fair = [
            CPT.unchecked(
                v, numbers.read_only(np.full(v.size, (zero + 1) / v.size, zero.dtype)), ()
            )
            for v in (decision.variable for decision in self.decisions)
        ]
        return BayesianNetwork([*self.cpts, *fair])

    @property
    def _choices(self) -> list[RandomVariable]:
        return [decision.variable for decision in self.decisions]

    def solve(self, *evidence: Terms, given: Terms = ()) -> OptimalPolicy:
        """The policy of maximum expected utility, for one who knows the evidence from the start."""
        if not evidence and type(given) is tuple and not given:
            return self._solution
        return self._problem((evidence, given)).solve()

    @cached_property
    def _solution(self) -> OptimalPolicy:
        return DecisionProblem(self._network, self.decisions, self.utilities, {}).solve()

    def _problem(self, evidence: Terms) -> DecisionProblem:
        query = Query(self.vocabulary, (), evidence)
        situation_of(query, self._network, self._choices)
        network, assigned = observed(self._network, query)
        utilities = of_one_kind((*self.utilities, network.cpts[0]))[:-1]
        return DecisionProblem(network, self.decisions, utilities, assigned).ordered()

    @written_as("expected_utility(action), or solve().expected_utility for the best policy's")
    def expected_utility(self, action: Terms, *evidence: Terms, given: Terms = ()) -> Number:
        """EU(a given e), the mean utility of an action such as `Buy.eq(True)`.

        Decisions that are named in neither follow the policy of `solve()`.
        """
        choices, facts = self._situation(action, (evidence, given))
        return self._worth([], choices, [choices, facts])[()]

    def mu(self, decision: RandomVariable, *evidence: Terms, given: Terms = ()) -> ProbabilityTable:
        """The factor mu(z, a) = sum over w of P(w, z given a) U(w, a), for what the decision sees.

        The best rule takes the largest entry for each z. Other decisions that are not in the
        evidence follow the policy of `solve()`.
        """
        query = Query(self.vocabulary, (), (evidence, given))
        choices, _ = situation_of(query, self._network, self._choices)
        seen = [v for v in self._decision(decision, choices).parents if v not in query.assigned]
        worth = self._worth([*seen, decision], [*choices, decision], query.evidence)
        values = numbers.tidied(worth.values * decision.size)  # the action is set, not drawn
        return ProbabilityTable.unchecked(values, worth.variables, name="mu")

    def _worth(
        self, axes: list[RandomVariable], chosen: Collection[RandomVariable], evidence: Terms
    ) -> ProbabilityTable:
        """The sum over w of P(w, axes given evidence) U(w), with the `chosen` left free."""
        network = self._acting(chosen, [*axes, *(v for u in self.utilities for v in u.variables)])
        first, *others = (
            (network.posterior_distribution([axes, u.variables], evidence) * u.table).marginal(
                *axes
            )
            for u in self.utilities
        )
        return ProbabilityTable.unchecked(numbers.tidied(sum(others, first).values), axes)

    def value_of_information(
        self,
        variables: Terms,
        *evidence: Terms,
        before: RandomVariable | None = None,
        given: Terms = (),
    ) -> Number:
        """What it is worth to see `variables`, for one who knows the evidence.

        They are seen `before` a decision, by default the first that is not yet made. Of a
        proposition, one sees whether it holds.
        """
        if before is None and evidence and isinstance(evidence[0], RandomVariable):
            before, evidence = evidence[0], evidence[1:]
        problem = self._problem((evidence, given))
        if before is None:
            before = next((v for v in self._choices if v not in problem.assigned), self._choices[0])
        decision = self._decision(before, problem.assigned)
        asked = Query(self.vocabulary, terms_of(variables, True, self.vocabulary))
        return value_of_information(problem, asked, decision)

    @written_as("thresholds(symbol), for a sympy symbol in the tables")
    def thresholds(
        self,
        symbol: Expr | str,
        *evidence: Terms,
        given: Terms = (),
        between: tuple[Number, Number] = (-math.inf, math.inf),
    ) -> list[Number]:
        """The values of a symbol at which the policy of `solve` changes, in order.

        The symbol ranges over all that its sign and `between` allow, where no probability is
        negative. Exact tables give exact values, and a float where there is no closed form.

        >>> import sympy
        >>> price, Win, Bet = sympy.Symbol("price"), RandomVariable("Win"), RandomVariable("Bet")
        >>> payoff = Utility([100 - price, -price, 0, 0], Bet, Win)
        >>> InfluenceDiagram([CPT(Win, 0.25)], [Decision(Bet)], [payoff]).thresholds(price)
        [25.0]
        """
        from aimaq.decision.thresholds import thresholds

        problem = self._problem((evidence, given))
        symbols = numbers.free_symbols(*problem.arrays())
        varied = next(iter(resolve((symbol, 0), {}, symbols)))
        if others := sorted(map(str, symbols - {varied})):
            raise AimaqError(
                f"thresholds varies one symbol, but found {listing(others)} too. Give the others "
                f"values first, as in subs({others[0]}=...).thresholds({varied})."
            )
        return thresholds(problem, varied, between)

    def to_network(self, *choices: Terms) -> BayesianNetwork:
        """The network in which some decisions are made, and the others follow the best policy."""
        made, _ = self._situation(choices, ()) if choices else ({}, [])
        return self._acting(made, self.representation).do(made)

    def outcomes(self, query: Query) -> Outcomes:
        check_settled(query, self._network, self._choices)
        return self._network.outcomes(query)

    def weights(
        self, asked: Sequence[RandomVariable], assigned: Mapping[RandomVariable, Any]
    ) -> Array:
        """Those of the network in which each decision is made by a fair draw."""
        return self._network.weights(asked, assigned)

    def is_valid(self) -> bool:
        return self._network.is_valid()

    def arrays(self) -> Sequence[Array]:
        return [*(cpt.values for cpt in self.cpts), *(u.values for u in self.utilities)]

    def with_arrays(self, arrays: Sequence[Array]) -> Self:
        if not numbers.free_symbols(*arrays) and any(array.dtype == float for array in arrays):
            arrays = [array.astype(float) for array in arrays]  # or sympy's Floats would hide ties
        cpts = list(map(with_values, self.cpts, arrays))
        payoffs = zip(self.utilities, arrays[len(cpts) :], strict=True)
        utilities = [Utility(values, *u.variables, name=u.name) for u, values in payoffs]
        return type(self)(cpts, self.decisions, utilities)

    def _decision(
        self, variable: RandomVariable, made: Collection[RandomVariable] = ()
    ) -> Decision:
        """The decision about a variable, which must not be among those `made`."""
        check_decision(variable, self._choices)
        if variable in made:
            raise AimaqError(f"The decision {variable} is already made. Drop it from the evidence.")
        return self.decisions[self._choices.index(variable)]

    def _situation(self, action: Terms, evidence: Terms) -> Situation:
        query = Query(self.vocabulary, action, evidence)
        if not query.phi:
            raise TypeError(
                f"Expected an action such as {example(self._choices[0])}, but found none."
            )
        return situation_of(query, self._network, self._choices)

    def _acting(
        self, chosen: Collection[RandomVariable], about: Sequence[RandomVariable]
    ) -> BayesianNetwork:
        """The network in which the decisions that are not `chosen` follow the optimal policy."""
        others = [v for v in self._choices if v not in chosen]
        if self._network.graph.ancestors(about).keys().isdisjoint(others):
            return self._network
        policy = self.solve().policy
        return self._network.replace(*(policy[variable].to_cpt() for variable in others))

    @property
    def identity(self) -> Any:
        return self.cpts, self.decisions, self.utilities

    def to_sheet(self) -> Sheet:
        rows = [
            [c.variable, "chance", listing(c.variable.values), listing(c.parents)]
            for c in self.cpts
        ]
        rows += [
            [d.variable, "decision", listing(d.variable.values), listing(d.parents)]
            for d in self.decisions
        ]
        rows += [[u.name, "utility", "", listing(u.variables)] for u in self.utilities]
        return Sheet(type(self).__name__, ["Node", "Kind", "Values", "Parents"], rows, len(rows))
