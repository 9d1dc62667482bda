"""Bayesian networks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, final, overload

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError
from aimaq._support.hints import instead, written_as
from aimaq._support.immutable import Value
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.cells import assignment_at, cells_in, describe
from aimaq._support.numbers.validity import check_together, flaw
from aimaq.classical.cpt import CPT, with_values
from aimaq.classical.elimination import Elimination
from aimaq.classical.engine.gates import Circuit
from aimaq.classical.engine.inference import SAFE, Engine
from aimaq.classical.evidence import witnesses
from aimaq.classical.graphical import GraphicalModel
from aimaq.classical.structure import listed, of_one_kind
from aimaq.core.axes import ByVariable, check_distinct
from aimaq.core.derivation import Derivation
from aimaq.core.outcomes import Outcomes
from aimaq.core.proposition import (
    AssignmentProposition,
    Proposition,
    Term,
    example,
)
from aimaq.core.query import Query, Terms, Variables, conjuncts, terms_of, variables_of
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid

MAX_OUTCOMES = 2**12  # a query with more outcomes goes through gates, not through their table
MAX_LISTED = 12  # and so does one with more variables


@instead(
    {
        "add add_node add_edge add_cpds": "BayesianNetwork([*net.cpts, cpt]) for a larger one",
        "edges arcs ancestors descendants": "net.parents(X), net.children(X) or net.to_networkx()",
    }
)
class BayesianNetwork(GraphicalModel, Value):
    """A joint distribution given as one `CPT` for each variable. AIMA 3e, section 14.2.1.

    Args:
        cpts: the tables, in any order. Their parents draw the arrows, which must form no cycle.

    >>> Burglary, Alarm = RandomVariable("Burglary"), RandomVariable("Alarm")
    >>> net = BayesianNetwork([
    ...     CPT(Burglary, [0.02, 0.98]),
    ...     CPT(Alarm, [[0.95, 0.05], [0.016, 0.984]], Burglary),
    ... ])
    >>> net.posterior_distribution(Burglary, Alarm.eq(True))
    ProbabilityTable(Burglary) <0.547866, 0.452134>
    """

    @written_as("BayesianNetwork([cpt, ...]), with the tables in one list")
    def __init__(self, cpts: Iterable[CPT]) -> None:
        cpts = listed(cpts, CPT, "A BayesianNetwork")
        if not cpts:
            raise AimaqError("A BayesianNetwork needs at least one CPT, but found none.")
        self.cpts = of_one_kind(cpts)
        self.representation = tuple(cpt.variable for cpt in cpts)
        _ = self.graph  # refuses cycles and missing parents now
        for cpt in self.cpts:
            if cpt.undefined:
                self._check_unreachable(cpt)
        if numbers.is_sympy(self.cpts[0].values.flat[0]):
            check_together(self.symbolic_rows, "these CPTs")

    def _check_unreachable(self, cpt: CPT) -> None:
        """A row of zeros says nothing, so the parents' values that lead to it must not occur."""
        each = Grid(cpt.parents, {}).cells(cpt.parents)
        possible = self.joint_probabilities(cpt.parents, {}, groups=each) != 0
        if (reached := np.asarray(possible & ~(cpt.values != 0).any(axis=-1))).any():
            case = describe(assignment_at(cpt.parents, int(reached.argmax())))
            raise AimaqError(
                f"The CPT of {cpt.variable} has only zeros in its row for {case}, but that case "
                "can occur here. Give the CPT a distribution for it."
            )

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.cpts)

    def marginals(
        self, *evidence: Terms, given: Terms = ()
    ) -> dict[RandomVariable, ProbabilityTable]:
        """The posterior distribution of every variable, far quicker than a query for each."""
        variables, query = self.representation, Query(self.vocabulary, (), (evidence, given))
        pairs = zip(variables, self._marginals(variables, query), strict=True)
        return ByVariable({v: ProbabilityTable.unchecked(values, (v,)) for v, values in pairs})

    def _marginals(self, variables: Sequence[RandomVariable], query: Query) -> list[Array]:
        if not query.evidence and any(row.sum() != 1 for row in self.symbolic_rows):
            return super()._marginals(variables, query)  # a prior is not divided by p + q
        network, query = self.with_hard_evidence(query.with_bound_evidence())
        return Circuit(network.engine).marginals(query, variables)

    def log_prior(self, *phi: Terms, given: Terms = ()) -> Number:
        query = Query(self.vocabulary, phi, given).bound()
        chance = self.answer(query)
        if not isinstance(chance, float) or chance >= SAFE:
            return numbers.logarithm_of(chance)
        # The engine keeps the scale of a total apart, as a logarithm.
        network, query = self.with_hard_evidence(query)
        logs = []
        for conditions in (query.given + query.wanted, query.given):
            circuit = Circuit(network.engine)
            assigned = circuit.assign(conditions, query.assigned)
            total, scale = circuit.engine().joint([], assigned)
            logs.append(numbers.logarithm_of(total.item()) + float(scale))
        return logs[0] - logs[1]

    def replace(self, *cpts: CPT) -> Self:
        """The network with these tables, and their arrows, in place of their variables' own."""
        if not all(isinstance(cpt, CPT) for cpt in cpts):
            raise TypeError(
                "Write replace(CPT(X, values, parent, ...), ...), with CPTs one by one."
            )
        new = {self._node(cpt.variable): cpt for cpt in cpts}
        check_distinct(cpt.variable for cpt in cpts)
        return type(self)([new.get(cpt.variable, cpt) for cpt in self.cpts])

    @written_as("do({X: value})")
    def do(self, *settings: Terms) -> Self:
        """The network after an intervention, which cuts the arrows into the variables that it sets.

        Give the values as a dict or as assignments. AIMA 4e, section 13.5.

        >>> from aimaq import datasets
        >>> net = datasets.burglary()
        >>> Burglary, Alarm = net["Burglary"], net["Alarm"]
        >>> net.do({Alarm: True}).prior_distribution(Burglary)
        ProbabilityTable(Burglary) <0.001, 0.999>
        """
        cpts = []
        for setting in conjuncts(terms_of(settings, True, self.vocabulary)):
            if not isinstance(setting, AssignmentProposition) or setting.variable.inputs:
                raise TypeError(
                    f"do sets the network's variables to values, but found {setting}. Write "
                    f"do({example(self.representation[0])}). For a random setting, use replace."
                )
            certain = numbers.zeros(setting.variable.size, self.cpts[0].values)
            certain[setting.offset] += 1
            cpts.append(CPT(setting.variable, certain))
        return self.replace(*cpts)

    @overload
    def explain(self, phi: Proposition, *evidence: Terms, given: Terms = ()) -> Derivation: ...
    @overload
    def explain(self, phi: RandomVariable, *evidence: Terms, given: Terms = ()) -> Elimination: ...
    @overload
    def explain(self, phi: Terms, *evidence: Terms, given: Terms = ()) -> Any: ...
    @overload
    def explain(
        self, phi: Terms, *evidence: Terms, given: Terms = (), order: Variables
    ) -> Elimination: ...

    def explain(
        self, phi: Terms, *evidence: Terms, given: Terms = (), order: Variables | None = None
    ) -> Derivation | Elimination:
        """The working of a query: by enumeration or, with an `order`, by variable elimination.

        A query with a bare variable is always by elimination. The hidden variables are summed out
        in the `order`, and then those that it leaves out, children first. Variables that are no
        ancestors of those named cannot matter, and are dropped.

        >>> from aimaq import datasets
        >>> net = datasets.burglary()
        >>> B, E, A, J, M = net.representation
        >>> working = net.explain(B, J.eq(True), M.eq(True), order=[A, E])
        >>> working.steps[-1].table, working.multiplications, working.additions
        (ProbabilityTable(Burglary) <0.000592243, 0.00149186>, 16, 7)
        """
        query = Query(self.vocabulary, phi, (evidence, given))
        if order is None and not query.axes:
            return super().explain(query.phi, query.evidence)
        first = list(map(self._node, variables_of(() if order is None else order)))
        check_distinct(first)
        relevant = self.graph.ancestors([*query.asked, *first])
        hidden = dict.fromkeys([*first, *reversed(self.graph.order)])
        return Elimination(
            query if query.axes else query.bound(),
            [cpt for cpt in self.cpts if cpt.variable in relevant],
            [
                variable
                for variable in hidden
                if variable in relevant and variable not in query.asked
            ],
        )

    def is_valid(self) -> bool:
        stated = (rows[(rows != 0).any(axis=1)] for rows in self._distributions())
        return not any(flaw(rows, self.DEFAULT_ROUNDING_THRESHOLD) for rows in stated)

    @final
    def weights(
        self, asked: Sequence[RandomVariable], assigned: Mapping[RandomVariable, Any]
    ) -> Array:
        """Multiply the CPTs, and sum out what is not asked. AIMA 3e, section 14.4.2."""
        free = [variable for variable in asked if variable not in assigned]
        return self.engine.joint(free, assigned, proportional=True).values

    def outcomes(self, query: Query) -> Outcomes:
        if query.likelihoods:
            network, hard = self.with_hard_evidence(query)
            return network.outcomes(hard)
        if self._needs_gates(query):
            return Circuit(self.engine).outcomes(query)
        if not (query.given or query.given_axes):
            return super().outcomes(query)
        grid = query.grid()  # each case is scaled by itself, so that a rare one cannot underflow
        return Outcomes(
            grid, self.joint_probabilities(grid.variables, grid.assigned, query.groups(grid))
        )

    def joint_probabilities(
        self,
        variables: Sequence[RandomVariable],
        assigned: Mapping[RandomVariable, Any],
        groups: Array | None = None,
    ) -> Array:
        return self.engine.joint(variables, assigned, groups=groups).values

    def with_hard_evidence(self, query: Query) -> tuple[BayesianNetwork, Query]:
        """The same question with an observed child in place of each likelihood (Pearl 1988)."""
        if not query.likelihoods:
            return self, query
        children = witnesses(self, query.likelihoods)
        network = BayesianNetwork([*self.cpts, *children])
        facts = [term for term in query.evidence if isinstance(term, Term)]
        hard = Query(network.vocabulary, query.phi, [facts, {c.variable: True for c in children}])
        hard.evidence = query.evidence  # for the message, if it is impossible
        return network, hard

    def _distributions(self) -> Iterable[Array]:
        return (cpt.values.reshape(-1, cpt.variable.size) for cpt in self.cpts)

    def _needs_gates(self, query: Query) -> bool:
        """Whether it asks about functions of more variables than one table should list."""
        free = [variable for variable in query.asked if variable not in query.assigned]
        if len(free) <= MAX_LISTED and cells_in(free) <= MAX_OUTCOMES:
            return False
        return bool(query.given or query.wanted or any(axis.inputs for axis in query.axes))

    def _most_likely(self, query: Query) -> dict[RandomVariable, Any]:
        if len(query.axes) == 1:  # one table, which keeps exact numbers exact
            return super()._most_likely(query)
        network, query = self.with_hard_evidence(query)
        circuit = Circuit(network.engine)
        assigned = circuit.assign(query.given, query.assigned)
        nodes = list(map(circuit.node, query.axes))
        if (offsets := circuit.engine().most_likely(nodes, assigned)) is None:
            raise query.impossible()
        return {axis: axis.values[offset] for axis, offset in zip(query.axes, offsets, strict=True)}

    def arrays(self) -> Sequence[Array]:
        return [cpt.values for cpt in self.cpts]

    def with_arrays(self, arrays: Sequence[Array]) -> Self:
        return type(self)(map(with_values, self.cpts, arrays))

    @property
    def identity(self) -> Any:
        return self.cpts
