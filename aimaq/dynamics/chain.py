"""Markov chains in discrete time. AIMA 3e, section 15.1."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, check_count, check_size, listing
from aimaq._support.hints import instead, written_as
from aimaq._support.immutable import Value
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.substitution import resolve, substitute
from aimaq._support.tolerances import ROUNDING_THRESHOLD
from aimaq.classical.cpt import CPT, with_values
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.sampling.paths import walk
from aimaq.classical.sampling.random_worlds import worlds_at
from aimaq.classical.structure import of_one_kind
from aimaq.core.query import Terms
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Rows
from aimaq.dynamics.classes import CommunicatingClass, possible
from aimaq.dynamics.long_run import LongRun
from aimaq.dynamics.powers import times_power
from aimaq.dynamics.scoring import SequenceModel
from aimaq.dynamics.states import Starts, States, at_step
from aimaq.dynamics.trellis import ChainArrays
from aimaq.dynamics.visits import has_formulas, shares_in
from aimaq.dynamics.waiting import WaitingTime
from aimaq.dynamics.writing import start_of, transition_of

MAX_UNROLLED = 2**18  # steps


@instead({"prior posterior prior_distribution": "chain.after(n), or ask chain.unroll(n)"})
class MarkovChain(SequenceModel, Value, Tabular):
    """A variable whose value at each step depends only on its value at the step before.

    A question's `given=` says where the chain starts. A bare variable there gives a
    table over all its values.

    Args:
        start: the variable's distribution at step 0, as a `CPT` without parents. For several
            variables, a list of CPTs.
        transition: the transition matrix, with a row for each previous value, written as for a
            `CPT`. Or a function that gives the row for a previous value. For several variables, a
            list of CPTs, whose parents may be any `X.previous`, and each other.

    >>> Rain = RandomVariable("Rain")
    >>> chain = MarkovChain(CPT(Rain, 1), {True: 0.7, False: 0.3})
    >>> chain.after(2), chain.stationary()
    (ProbabilityTable(Rain) <0.58, 0.42>, ProbabilityTable(Rain) <0.5, 0.5>)
    """

    variables: tuple[RandomVariable, ...]
    variable: RandomVariable
    """Its one variable. Several move as one, whose values are tuples."""
    start: CPT
    transition: CPT
    """P(the variable given its previous value)."""

    @written_as("MarkovChain(CPT(X, chances at the start), {previous value: row, ...})")
    def __init__(self, start: CPT | ProbabilityTable | Sequence[CPT], transition: Any) -> None:
        first = start_of(start)
        self.variables = tuple(cpt.variable for cpt in first)
        self._states = states = States(self.variables)
        cpts = of_one_kind([*first, *transition_of(self.variables, transition)])
        self._first, self._later = cpts[: len(first)], cpts[len(first) :]
        self.variable, earlier = states.variable, [v.previous for v in self.variables]
        self.start = CPT.unchecked(self.variable, states.joint(self._first, [])[0], ())
        matrix, undefined = states.joint(self._later, earlier), any(c.undefined for c in cpts)
        self.transition = CPT.unchecked(self.variable, matrix, [self.variable.previous], undefined)
        self._starts(())

    # Where it is.

    @written_as("chain.after(n, given=X.eq(value))")
    def after(self, steps: int | Expr, *, given: Terms = ()) -> ProbabilityTable:
        """The distribution then: the start times that power of the transition matrix.

        For a small chain, `steps` may be a symbol. Given the bare variable, it is the power itself.
        """
        starts = self._starts(given)
        return starts.table(times_power(starts.rows, self._matrix, steps))

    @written_as("chain.limit(given=X.eq(value)) if the start matters")
    def stationary(self) -> ProbabilityTable:
        """The distribution that a step leaves as it is. It raises if there are several.

        It is each value's share of the time in the long run, whatever the start.
        """
        closed, *others = self._long_run.closed
        if others:
            classes = (f"{{{listing(own.values, 8)}}}" for own in self.classes if own.closed)
            raise AimaqError(
                "The stationary distribution is not unique, since the chain never leaves any of "
                f"{listing(classes, 8)}. Ask limit() for where it ends from its start."
            )
        shares = numbers.zeros(self.variable.size, self._matrix)
        shares[closed] = shares_in(self._matrix, closed, conditional=False)
        return ProbabilityTable.unchecked(shares, self.variables)

    @written_as("chain.limit(given=X.eq(value))")
    def limit(self, *, given: Terms = (), average: bool = False) -> ProbabilityTable:
        """What `after(n)` tends to: each closed class's chance, spread by its stationary shares.

        A periodic class keeps it from settling. Its `average` over the steps always has a limit.
        """
        starts = self._starts(given)
        if average:
            return starts.table(self._long_run.limits(starts.rows))
        reached = self._long_run.reached(starts.rows)
        for own in self._long_run.classes:
            if own.closed and own.period != 1 and own.values[0] in reached:
                raise AimaqError(
                    f"The chain returns to {self._states.name_of(own.values[0])} only in multiples "
                    f"of {own.period} steps, so after(n) need not settle. For each value's share "
                    "of the time, ask limit(average=True)."
                )
        return starts.table(self._long_run.settled_limits(starts.rows))

    # How it gets there.

    def waiting_time(self, *event: Terms, given: Terms = ()) -> WaitingTime:
        """The number of steps until the `event` first holds, which is 0 if it does at the start."""
        goal, starts = self._states.where(event), self._starts(given)
        return WaitingTime(self._matrix, self._long_run.successors, goal, starts)

    def reaches(self, *event: Terms, given: Terms = ()) -> Any:
        """The chance that the `event` ever holds, at step 0 or later.

        >>> from fractions import Fraction
        >>> Money, half = RandomVariable("Money", range(11)), Fraction(1, 2)
        >>> def bet(money):
        ...     return {money: 1} if money in (0, 10) else {money - 1: half, money + 1: half}
        >>> gambler = MarkovChain(CPT(Money, {3: 1}), bet)
        >>> gambler.reaches(Money.eq(10)), gambler.steps_to(Money.isin([0, 10]))
        (Fraction(3, 10), Fraction(21, 1))
        """
        return self.waiting_time(*event, given=given).chance

    def steps_to(self, *event: Terms, given: Terms = ()) -> Any:
        """The mean number of steps until the `event` first holds. Infinite if it may never."""
        return self.waiting_time(*event, given=given).mean

    @written_as("chain.return_time(given=X.eq(value))")
    def return_time(self, *, given: Terms = ()) -> Any:
        """The mean number of steps until it is back where it began: 1 over that value's share."""
        starts = self._starts(given)
        if any(len(possible(row)) > 1 for row in starts.rows):
            raise AimaqError(
                "The chain may start in several states, so there is no one to return to. Give one, "
                f"or ask return_time(given=[{listing(self.variables)}]) for each."
            )
        return starts.number(self._long_run.return_times(starts.rows), "E")

    @written_as("chain.visits(given=X.eq(value))")
    def visits(self, *, given: Terms = ()) -> ProbabilityTable:
        """The mean number of steps at each value, counting step 0. Infinite in a closed class.

        Given the bare variable, the part for the transient values is the fundamental matrix.
        """
        starts = self._starts(given)
        return starts.table(self._long_run.visits(starts.rows), "E")

    # What kind of chain it is.

    @property
    def classes(self) -> tuple[CommunicatingClass, ...]:
        """Its communicating classes. It is irreducible if there is only one."""
        return tuple(
            own._replace(values=tuple(self.variable.values[state] for state in own.values))
            for own in self._long_run.classes
        )

    @property
    def is_reversible(self) -> bool:
        """Whether in the long run each step is as common as its reverse: detailed balance."""
        for states in self._long_run.closed:
            shares = shares_in(self._matrix, states, conditional=False)
            flows = shares[:, None] * self._matrix[np.ix_(states, states)]
            if not self._are_equal(flows, flows.T):
                return False
        return True

    def _are_equal(self, left: Array, right: Array) -> bool:
        if left.dtype == float:
            return np.allclose(left, right, ROUNDING_THRESHOLD, np.finfo(float).tiny)
        if not has_formulas(left):
            return bool((left == right).all())
        rows = BayesianNetwork([CPT.uniform(self.variable.previous), self.transition])
        return all(map(rows.equal, left.flat, right.flat))

    # As other models.

    def unroll(self, steps: int) -> BayesianNetwork:
        """The network of the variable at each step from 0, with names such as Rain_0 and Rain_1."""
        check_count(steps, "steps", least=0)
        check_size(steps, "The unrolled chain", "Use after, or filter.", MAX_UNROLLED, "steps")
        cpts: list[CPT] = []
        copies: dict[RandomVariable, RandomVariable] = {}
        earlier = {variable: variable.previous for variable in self.variables}
        for step in range(steps + 1):
            copies = {earlier[v]: copies[v] for v in self.variables if step}
            copies |= {variable: at_step(variable, step) for variable in self.variables}
            cpts += [renamed(cpt, copies) for cpt in (self._later if step else self._first)]
        return BayesianNetwork(cpts)

    def path(self, steps: int, rng: np.random.Generator, given: Terms = ()) -> Rows:
        self._states.query((), given).with_bound_evidence()
        arrays = self._starts(given).rows[0], self._matrix
        start, matrix = (numbers.as_floats(array, "Sampling") for array in arrays)
        return worlds_at(self.variables, walk(start, matrix, steps, rng))

    @cached_property
    def tables(self) -> ChainArrays:
        """A chain is a hidden Markov model whose sensors tell the truth."""
        seen = worlds_at(self.variables)
        truths = [seen.offsets(v)[:, None] == np.arange(v.size) for v in self.variables]
        sensors = [truth.astype(int) + numbers.zeros((), self._matrix) for truth in truths]
        return ChainArrays(self.start.values, self._matrix, sensors)

    @property
    def observed(self) -> tuple[RandomVariable, ...]:
        return self.variables

    @property
    def free_symbols(self) -> set[Expr]:
        """The sympy symbols in its tables."""
        return numbers.free_symbols(*(cpt.values for cpt in self.identity))

    def subs(self, *substitutions: Any, **named: Any) -> MarkovChain:
        """The chain with values for its symbols, which are given as symbols or by name."""
        values = resolve(substitutions, named, self.free_symbols)
        cpts = [with_values(cpt, substitute(cpt.values, values)) for cpt in self.identity]
        return MarkovChain(cpts[: len(self._first)], cpts[len(self._first) :])

    # Its states, by number.

    @property
    def _matrix(self) -> Array:
        return self.transition.values

    @cached_property
    def _long_run(self) -> LongRun:
        return LongRun(self._matrix)

    def _starts(self, given: Terms) -> Starts:
        starts = self._states.starts(self.start.values, given)
        for state in self._long_run.reached(starts.rows) if self.transition.undefined else ():
            if not self._long_run.successors[state]:
                raise AimaqError(
                    f"The chain can be at {self._states.name_of(state)}, but that row of the "
                    "transition is empty. Give it, or learn the chain with a pseudocount."
                )
        return starts

    @property
    def identity(self) -> tuple[CPT, ...]:
        return *self._first, *self._later

    def to_sheet(self) -> Sheet:
        sheet = self.transition.to_sheet()
        rows = itertools.chain([["(start)", *self.start.values.tolist()]], sheet.rows)
        return Sheet(f"MarkovChain of {self.variable}", sheet.header, rows, sheet.n_rows + 1)


def renamed(cpt: CPT, copies: dict[RandomVariable, RandomVariable]) -> CPT:
    """The same numbers, about the `copies` of its variables."""
    parents = [copies[parent] for parent in cpt.parents]
    return CPT.unchecked(copies[cpt.variable], cpt.values, parents, cpt.undefined)
