"""Influence diagrams whose unmeasured chance variables interfere."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, listing
from aimaq._support.hints import instead
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array
from aimaq._support.tolerances import NOISE
from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.core.likelihood import Likelihood
from aimaq.core.proposition import AssignmentProposition, example
from aimaq.core.query import Label, Query, Terms, terms_of
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.decision.diagram import InfluenceDiagram
from aimaq.decision.nodes import Decision, Utility
from aimaq.decision.policy import best_of
from aimaq.decision.situation import Choices
from aimaq.quantum.network import QuantumBayesianNetwork
from aimaq.quantum.numerics import search
from aimaq.quantum.phases import PhaseKind
from aimaq.quantum.quantities.angles import as_point
from aimaq.quantum.quantities.probability import QuantumExpectation
from aimaq.quantum.quantities.quantity import Conditions
from aimaq.quantum.quantities.results import Solution


@instead(
    {
        "solve": "best_action(decision, angles), since the best depends on the phases",
        "mu value_of_information thresholds posterior prior": "it on .classical",
    }
)
class QuantumInfluenceDiagram(Immutable, Tabular):
    """A `classical` diagram with interference, after Moreira & Wichert (2018).

    All actions share the phases. What a decision sees is measured, and decisions other than the
    action must be given as evidence.

    Args:
        cpts, decisions, utilities: as for an `InfluenceDiagram`.
        phases: as for a `QuantumBayesianNetwork` of the chance variables.

    >>> from aimaq import datasets
    >>> quantum = QuantumInfluenceDiagram.from_model(datasets.prisoners_dilemma(), phases="world")
    >>> Move, Intent = quantum["Move"], quantum["Intent"]
    >>> quantum.expected_utility(Move.eq("defect"))
    <EU(Move=defect): classical 57.5, 4 phases>
    >>> quantum.best_action(Move, [0, 0, np.pi, 0], intent=Intent)
    'cooperate'
    """

    def __init__(
        self,
        cpts: Iterable[CPT],
        decisions: Iterable[Decision],
        utilities: Iterable[Utility],
        phases: PhaseKind = "shared",
    ) -> None:
        self.classical = InfluenceDiagram(cpts, decisions, utilities)
        if not self.classical.cpts:
            raise AimaqError(
                "This diagram has no chance variable to interfere. Use InfluenceDiagram."
            )
        self.phases = phases
        self._model({d.variable: d.variable.values[0] for d in self.classical.decisions})

    @classmethod
    def from_model(cls, diagram: InfluenceDiagram, phases: PhaseKind = "shared") -> Self:
        """The quantum counterpart of an influence diagram."""
        if not isinstance(diagram, InfluenceDiagram):
            raise TypeError(f"Expected an InfluenceDiagram, but found a {type(diagram).__name__}.")
        return cls(diagram.cpts, diagram.decisions, diagram.utilities, phases)

    def __getitem__(self, name: str) -> RandomVariable:
        """The chance or decision variable of that name."""
        return self.classical[name]

    __iter__ = None  # or Python would try diagram[0]

    def subs(self, *substitutions: Any, **named: Any) -> Self:
        """The diagram with values for the symbols of its tables and utilities."""
        return self.from_model(self.classical.subs(*substitutions, **named), self.phases)

    def expected_utility(
        self, action: Terms, *evidence: Terms, given: Terms = ()
    ) -> QuantumExpectation:
        """The sum of P_q(w given evidence, a) U(w, a) over the utilities' chance variables w.

        It is a true expectation. So it never prefers a dominated action, provided that no chance
        variable descends from the decision.
        """
        action, known = self._read(action), self._read((evidence, given))
        choices, facts = self._situation(action, known)

        def payoff(grid: Grid) -> Array:
            return self._payoff(Grid(grid.variables, {**grid.assigned, **choices}))

        label = Label(action, known, "EU")
        return self._quantity(choices, facts, self._stakes(), payoff, label)

    def prospect_value(
        self, action: Terms, *evidence: Terms, given: Terms = (), intent: RandomVariable
    ) -> QuantumExpectation:
        """P_q(`intent` = a) times the sum of U(w, a) over all w, from the authors' QuLBiT code.

        It is a score and not an expectation, so it can prefer a dominated action.
        """
        action, known = self._read(action), self._read((evidence, given))
        choices, facts = self._situation(action, known)
        _, value = self._one(action, choices)
        intended = AssignmentProposition(intent, value)
        total = np.asarray(self._payoff(Grid(self._stakes(), choices)).sum())
        label = Label(action, known, "Prospect")
        return self._quantity(
            choices, facts, [intent], lambda grid: grid.mask([intended]) * total, label
        )

    def action_values(
        self,
        decision: RandomVariable,
        *evidence: Terms,
        given: Terms = (),
        intent: RandomVariable | None = None,
    ) -> dict[Any, QuantumExpectation]:
        """Each action's `expected_utility` or, if `intent` is given, its `prospect_value`."""
        actions = self.classical._decision(decision).variable.values
        known = self._read((evidence, given))
        if intent is None:
            return {a: self.expected_utility(decision.eq(a), known) for a in actions}
        return {a: self.prospect_value(decision.eq(a), known, intent=intent) for a in actions}

    def best_actions(
        self,
        decision: RandomVariable,
        angles: Any,
        *evidence: Terms,
        given: Terms = (),
        intent: RandomVariable | None = None,
    ) -> tuple[Any, ...]:
        """The actions whose `action_values` are largest at `angles`. There are several on a tie."""
        quantities = self.action_values(decision, *evidence, given=given, intent=intent)
        values = np.array([q.evaluate(as_point(angles, q.paths)) for q in quantities.values()])
        stakes = np.maximum(abs(values), [q.objective.scale for q in quantities.values()])
        best = best_of(values, 100 * stakes)  # phasors round more than sums
        return tuple(action for action, is_best in zip(quantities, best, strict=True) if is_best)

    def best_action(
        self,
        decision: RandomVariable,
        angles: Any,
        *evidence: Terms,
        given: Terms = (),
        intent: RandomVariable | None = None,
    ) -> Any:
        """The first of the `best_actions`."""
        return self.best_actions(decision, angles, *evidence, given=given, intent=intent)[0]

    def angles_favouring(
        self,
        action: Terms,
        *evidence: Terms,
        given: Terms = (),
        intent: RandomVariable | None = None,
        seed: int = 0,
        subject_to: Conditions = None,
    ) -> Solution:
        """Angles at which `action` beats every other, with its lead as the value.

        If none are found, the error says whether it is proven that there are none. `subject_to`
        limits the angles, as in a quantity's `maximize`.
        """
        action, known = self._read(action), self._read((evidence, given))
        decision, value = self._one(action, self._situation(action, known)[0])
        rivals = self.action_values(decision, known, intent=intent)
        own = rivals.pop(value)
        if not rivals:
            raise AimaqError(f"{decision} has only one action, so there is nothing to beat.")
        if subject_to is not None:
            return _largest_lead(action[0], own, rivals.values(), seed, subject_to)
        leads, starts = [], [np.zeros(own.n_phases)]
        for name, rival in rivals.items():
            lead = (difference := own - rival).objective
            best = lead.extreme(+1, None, seed)
            if best.outer <= 4 * lead.rounding(0):
                raise AimaqError(
                    f"No angles make {action[0]} win: {name} is always at least as good."
                )
            if len(rivals) == 1 and best.value > lead.rounding(0):
                return difference.maximize(seed=seed)
            leads.append(lead)
            starts.append(best.angles)

        def least(angles: Array) -> tuple[float, Array]:
            return min((lead.with_gradient(angles) for lead in leads), key=lambda pair: pair[0])

        def margin(angles: Array) -> float:
            """The least lead beyond rounding, which each rival has of its own."""
            gaps = [lead.at(angles) - lead.rounding(0) for lead in leads]
            return float(np.nan_to_num(np.min(gaps), nan=-math.inf))

        starts += search.random_angles(own.objective, None, seed)
        found = max((own.objective.canonical(search.ascend(least, x)) for x in starts), key=margin)
        gap = min(lead.at(found) for lead in leads)
        if margin(found) <= 0:
            raise AimaqError(
                f"No angles were found that make {action[0]} win. At best it trails by {-gap:.6g}."
            )
        return Solution(gap, found, False, own.paths)

    def _read(self, terms: Terms) -> list[Any]:
        """As a list, since a generator can be read only once."""
        return terms_of(terms, True, self.classical._network.vocabulary)

    def _situation(self, action: Terms, evidence: list[Any]) -> tuple[Choices, list[Any]]:
        # Soft evidence measures its variable, so it is checked like a statement about that.
        soft = [term for term in evidence if isinstance(term, Likelihood)]
        hard = [
            t.variable.isin(t.variable.values) if isinstance(t, Likelihood) else t for t in evidence
        ]
        choices, facts = self.classical._situation(action, hard)
        if missing := [d.variable for d in self.classical.decisions if d.variable not in choices]:
            raise AimaqError(
                f"A quantum diagram needs a value for every decision, but found none for "
                f"{listing(missing)}. Add {example(missing[0])} to "
                "the evidence."
            )
        return choices, [*facts, *soft]

    def _one(self, action: list[Any], choices: Choices) -> tuple[RandomVariable, Any]:
        """The decision and the value of an action that is about one decision."""
        decision, value = list(choices.items())[-1]
        if action != [decision.eq(value)]:
            raise AimaqError(
                f"Expected one action, but found {listing(action)}. Give the others as evidence."
            )
        return decision, value

    def _chance(self, variables: Iterable[RandomVariable]) -> list[RandomVariable]:
        wanted = set(variables)
        return [cpt.variable for cpt in self.classical.cpts if cpt.variable in wanted]

    def _stakes(self) -> list[RandomVariable]:
        """The chance variables that the utilities depend on."""
        return self._chance(v for utility in self.classical.utilities for v in utility.variables)

    def _payoff(self, grid: Grid) -> Array:
        total = numbers.zeros(grid.shape, self.classical.utilities[0].values)
        for utility in self.classical.utilities:
            total += utility.values[tuple(map(grid.offsets, utility.variables))]
        return total

    def _model(self, choices: Choices) -> QuantumBayesianNetwork:
        """The chance variables alone, once the decisions are made."""
        cpts = []
        for cpt in self.classical.cpts:
            if made := {parent: choices[parent] for parent in cpt.parents if parent in choices}:
                cpt = CPT(cpt.variable, cpt.table[made], *(p for p in cpt.parents if p not in made))
            cpts.append(cpt)
        return QuantumBayesianNetwork.from_model(BayesianNetwork(cpts), self.phases)

    def _quantity(
        self,
        choices: Choices,
        facts: Terms,
        measured: Sequence[RandomVariable],
        payoff: Any,
        label: Label,
    ) -> QuantumExpectation:
        model = self._model(choices)
        seen = self._chance(v for decision in self.classical.decisions for v in decision.parents)
        query = Query(model.vocabulary, measured, facts, observed=seen)
        grid, _, amplitudes, paths = measurement = model.kind.measure(query)
        return QuantumExpectation(amplitudes, measurement.of_outcomes(payoff(grid)), paths, label)

    def to_sheet(self) -> Sheet:
        return self.classical.to_sheet()._replace(
            title=f"{type(self).__name__}, {self.phases} phases"
        )


def _largest_lead(
    action: object, own: Any, rivals: Iterable[Any], seed: int, conditions: Conditions
) -> Solution:
    """The angles at which an action leads the best of its rivals by the most."""
    best_rival = reduce(lambda a, b: (a + b + abs(a - b)) / 2, rivals)
    solution: Solution = (own - best_rival).maximize(seed=seed, subject_to=conditions)
    if solution.value <= NOISE * abs(own.evaluate(solution)):
        verdict = "make" if solution.certified else "were found that make"
        raise AimaqError(
            f"No angles {verdict} {action} win under these conditions. At best it trails by "
            f"{abs(solution.value):.6g}."
        )
    return solution
