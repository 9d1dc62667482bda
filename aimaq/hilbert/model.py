"""A state, and a measurement for each question."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, product
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet
from aimaq._support.errors import AimaqError, TooLargeError, check_size, listing
from aimaq._support.immutable import Value, altered, is_overridden
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.cells import cells_in
from aimaq._support.tolerances import EPSILON, ROUNDING_THRESHOLD
from aimaq.core.axes import check_basic, check_distinct
from aimaq.core.model import ProbabilityModel
from aimaq.core.outcomes import Outcomes, conditional
from aimaq.core.proposition import AssignmentProposition, World, scope_of
from aimaq.core.query import Query, Terms, check_query
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.hilbert import operators
from aimaq.hilbert.branches import Branches, one_answer, unreported
from aimaq.hilbert.compatibility import commute
from aimaq.hilbert.questions import Question, as_question
from aimaq.hilbert.states import as_state, chances_on_axes

FEW_OUTCOMES = 16  # which are quicker to list than to follow one by one


class HilbertSpaceModel(ProbabilityModel, Value):
    """P(A = i, then B = j) = |P_Bj P_Ai state|^2. Each answer collapses the state.

    In general an answer takes a density matrix rho to the sum of K rho K*, over its Kraus
    operators K. A projector is the case of one K.

    Args:
        state: a unit vector, or a density matrix. Here and in the questions, entries may be
            complex, or sympy expressions whose symbols stand for real numbers.
        projectors: for each variable, its `projectors`, `effects` or `instrument`. Bare matrices,
            in a list or by value, are projectors.

    >>> from aimaq.hilbert import projectors
    >>> A, B = RandomVariable("A"), RandomVariable("B")
    >>> straight, turned = projectors(np.eye(2)), projectors([[0.6, -0.8], [0.8, 0.6]])
    >>> model = HilbertSpaceModel([1, 0], {A: straight, B: turned})
    >>> round(model.prior(A.eq(True), B.eq(True)), 4), round(model.prior(B.eq(True), A.eq(True)), 4)
    (0.36, 0.1296)
    >>> round(model.posterior(A.again().eq(True), A.eq(True), observed=[B]), 4)
    0.5392
    """

    order_matters = True

    state: Array
    """A unit vector, or a density matrix."""

    def __init__(self, state: Any, projectors: Mapping[RandomVariable, Any]) -> None:
        if not isinstance(projectors, Mapping):
            raise TypeError("Expected the projectors by variable: {A: [P_yes, P_no], ...}.")
        self.representation = tuple(projectors)
        check_basic(self.representation)
        check_distinct(self.representation)
        self.state, self._positive = as_state(state)
        self._questions = tuple(as_question(x, v, self.dimension) for v, x in projectors.items())
        rounding = max(question.rounding for question in self._questions)
        self._noise = 4 * self.dimension * max(rounding, EPSILON / 2)

    @property
    def dimension(self) -> int:
        """The length of the state."""
        return len(self.state)

    def question(self, variable: RandomVariable) -> Question:
        """A variable's measurement."""
        self.vocabulary.check([variable])
        return self._questions[self.vocabulary.places[variable.original]]

    def projectors(self, variable: RandomVariable) -> Array:
        """A variable's projectors, one for each value."""
        question = self.question(variable)
        if question.kind != "projectors":
            raise AimaqError(
                f"{variable} is written by {question.kind}, and not by projectors. Its operators "
                f"are in model.question({variable}).kraus."
            )
        return question.kraus[:, 0]

    # Queries.

    def answer(self, query: Query) -> Any:
        chance = self._conditional(query)
        return min(chance, 1.0) if isinstance(chance, float) else chance

    def distribution(self, query: Query) -> ProbabilityTable:
        table = self._conditional(query)
        return table if query.axes else ProbabilityTable(table)

    def _conditional(self, query: Query) -> Any:
        """Of an answer that the query names, only that branch is followed."""
        check_query(query)
        named = (term for term in query.wanted if type(term) is AssignmentProposition)
        answers = {term.variable: term.value for term in named if term.variable in query.asked}
        is_small = self._kind.dtype != object and cells_in(query.asked) <= FEW_OUTCOMES
        if is_small or not answers or query.likelihoods or is_overridden(self, "weights"):
            return conditional(self.outcomes(query), query)
        self.check_order(query)
        known = query.assigned
        both = self._outcomes(query, answers | known, scaled=known)
        # Later questions cannot change the chance of the evidence.
        evidence = Query(self.vocabulary, (), query.evidence)
        return conditional(both, query, self._outcomes(evidence, known, scaled=known))

    def outcomes(self, query: Query) -> Outcomes:
        self.check_order(query)
        if is_overridden(self, "weights"):
            return super().outcomes(query)
        grid, weights = self._outcomes(query, query.assigned, scaled=query.assigned)
        return Outcomes(grid, query.likelihood_on(grid, weights) if query.likelihoods else weights)

    def _outcomes(self, query: Query, assigned: World, scaled: World) -> Outcomes:
        """A question that is only observed gets no axis."""
        reported = query.reported_grid().variables if query.observed else query.asked
        free = [v for v in query.asked if v in reported and v not in assigned]
        grid = Grid(free, assigned)
        weights = self._branches(list(query.asked), assigned, free, scaled).weights()
        return Outcomes(grid, weights.reshape(grid.shape))

    def weights(
        self, asked: Sequence[RandomVariable], assigned: Mapping[RandomVariable, Any]
    ) -> Array:
        free = [variable for variable in asked if variable not in assigned]
        weights = self._branches(asked, assigned, free, assigned).weights()
        return np.reshape(weights, [variable.size for variable in free])

    def _branches(
        self,
        asked: Sequence[RandomVariable],
        assigned: World,
        free: Collection[RandomVariable],
        scaled: Collection[RandomVariable],
    ) -> Branches:
        """The state after each sequence of answers to the `free` variables.

        After a `scaled` answer the weights grow by a common factor, lest they underflow.
        """
        state, stacks = self._operands(asked)
        branches = Branches.of(state, state.ndim == 2)
        advice = "Give some answers as evidence."
        check_size(2 * cells_in(free) * state.size, "This sequence of questions", advice)
        for place, (variable, kraus) in enumerate(zip(asked, stacks, strict=True)):
            if variable in assigned:
                kraus = one_answer(kraus, variable.offset(assigned[variable]))
            elif variable not in free:
                kraus = unreported(kraus)
            if kraus.shape[1] > 1:
                size = cells_in(free) * kraus.shape[1] * self.dimension**2
                check_size(2 * size, "This sequence of questions", advice)
            before, branches = branches, branches.after(kraus)
            if state.dtype == object:  # the last two steps are shortened with the weights
                branches = self._shortened(branches, is_early=len(asked) - place > 2)
            else:
                branches = self._without_noise(branches, before, variable in scaled)
        return branches

    def _operands(self, asked: Sequence[RandomVariable]) -> tuple[Array, list[Array]]:
        """The state and each question's Kraus operators, in one kind of number."""
        stacks = [self.question(variable).kraus for variable in asked]
        state, *stacks = operators.of_one_kind([self.state, *stacks, self._kind])[:-1]
        return state, stacks

    @cached_property
    def _kind(self) -> Array:
        """A number of the kind that all answers have, whichever questions they are about."""
        arrays = self.arrays()
        if all(array.dtype != object for array in arrays):
            return np.zeros(1, complex)
        if symbols := self.free_symbols:
            return np.array([next(iter(symbols))])
        return operators.of_one_kind([array.ravel() for array in arrays])[0][:1]

    def _shortened(self, branches: Branches, is_early: bool) -> Branches:
        rows = operators.without_noise(branches.rows, self._noise, self.conditions())
        return branches._replace(rows=numbers.tidied(rows) if is_early else rows)

    def _without_noise(self, branches: Branches, before: Branches, scale: bool) -> Branches:
        """What rounding leaves of an impossible answer is 0."""
        weights, earlier = branches.weights(), before.weights()
        noise = self._noise if branches.is_matrix else self._noise**2
        rows = branches.rows
        rows[weights <= noise * earlier.repeat(len(weights) // len(earlier))] = 0
        if scale and (largest := weights.max()) > 0:
            rows /= largest if branches.is_matrix else math.sqrt(largest)
        return branches

    def collapse(self, *answers: Terms) -> Self:
        """The model after these `answers`, such as `A.eq(True)`, were given in this order."""
        query = Query(self.vocabulary, (), answers)
        self.check_order(query)
        if query.given or query.given_axes or query.likelihoods:
            raise TypeError("collapse takes answers such as A.eq(True), which leave one state.")
        branches = self._branches(list(query.asked), query.assigned, (), query.assigned)
        if numbers.is_zero(weight := branches.weights().item()):
            raise query.impossible()
        state = branches.state()
        size = weight if state.ndim == 2 else numbers.elementary("sqrt", weight)
        return altered(self, state=numbers.tidied(state / size))

    # The order of questions.

    def compatible(self, a: RandomVariable, b: RandomVariable) -> bool:
        """Whether their order makes no difference, whatever the state and the symbols are."""
        pair = frozenset([a, b])
        if pair not in self._compatible:
            self._compatible[pair] = commute(self.question(a), self.question(b), self.conditions())
        return self._compatible[pair]

    @cached_property
    def _compatible(self) -> dict[frozenset[RandomVariable], bool]:
        return {}

    def transition_matrix(self, a: RandomVariable, b: RandomVariable) -> ProbabilityTable:
        """The chance of each value of `b` after each value of `a`, whatever the state.

        It is |U|^2 for projectors of rank 1. It is refused if the state would still matter.
        """
        refusal = AimaqError(
            f"After an answer to {a} the state still matters to {b}, so there is no one matrix. "
            f"Ask posterior_distribution({b}, {a})."
        )
        if self.question(a).kind != "projectors":
            raise refusal
        _, (first, second) = self._operands([a, b])
        pairs = [(p, k @ p) for p, k in product(first[:, 0], second)]
        overlaps = operators.squared_norms(np.array([x.ravel() for _, x in pairs]))
        ranks = operators.squared_norms(first.reshape(a.size, -1))
        chances = numbers.divide(overlaps.reshape(a.size, b.size), ranks[:, None])
        for (p, both), chance in zip(pairs, chances.flat, strict=True):
            effect = (operators.adjoint(both) @ both).sum(axis=0)
            off = operators.defect(effect - chance * p, self.conditions()) if p.any() else 0.0
            if not isinstance(off, float) or off > ROUNDING_THRESHOLD:
                raise refusal
        return ProbabilityTable.unchecked(chances, [a, b.again() if a == b else b], given=[a])

    def check_order(self, query: Query) -> None:
        """Refuse a query that does not say in which order its incompatible variables are asked."""
        asked: dict[RandomVariable, int] = {}
        for term in [*query.evidence, *query.observed, *query.phi]:
            scope = term.scope if isinstance(term, AssignmentProposition) else scope_of([term])
            if len(scope) > 1 and all(v in asked and v in query.observed for v in scope):
                continue  # it is about the answers that were observed, in that order
            for a, b in combinations(scope, 2):
                if not self.compatible(a, b):
                    raise AimaqError(
                        f"{term} is about {a} and {b} at once, but they are incompatible. Ask them "
                        f"in order, as separate arguments: prior({a}.eq(...), {b}.eq(...)). Or say "
                        f"the order, as in expectation({a} * {b}, observed=[{a}, {b}])."
                    )
            for variable in scope:
                since = list(asked)[asked[variable] + 1 :] if variable in asked else []
                if between := [other for other in since if not self.compatible(variable, other)]:
                    raise AimaqError(
                        f"{variable} is named again after {between[0]}, which disturbs it. "
                        f"To ask it a second time, write {variable}.again()."
                    )
                asked.setdefault(variable, len(asked))

    # Its numbers.

    def is_valid(self) -> bool:
        return True  # the state and the questions were checked when it was built

    @cached_property
    def symbolic_rows(self) -> Sequence[Array]:
        return [chances_on_axes(self.state)] if operators.has_symbols(self.state) else []

    def conditions(self) -> Sequence[Number]:
        """What stands under a root, and what keeps the eigenvalues of states and effects from 0."""
        positive = (x for question in self._questions for x in question.conditions)
        return [*operators.radicands(*self.arrays()), *self._positive, *positive]

    def gaps(self) -> set[Number]:
        """The differences of eigenvalues by which the formulas of its questions divide."""
        from aimaq._support.symbolic.gaps import new_divisors

        stacks = []
        for question in self._questions:
            with suppress(TooLargeError):  # then no formula holds it
                stacks.append(question.kraus)
        return new_divisors(stacks, self.arrays())

    def arrays(self) -> Sequence[Array]:
        return [self.state, *(array for x in self._questions for array in x.arrays())]

    def with_arrays(self, arrays: Sequence[Array]) -> Self:
        rest = iter(arrays[1:])
        questions = [question.with_arrays(rest) for question in self._questions]
        return type(self)(arrays[0], dict(zip(self.representation, questions, strict=True)))

    @property
    def identity(self) -> Any:
        return self.representation, operators.as_key(self.state), self._questions

    def to_sheet(self) -> Sheet:
        def ranks(question: Question) -> str:
            if question.kind != "projectors":
                return question.kind
            traces = operators.real_parts(question.written[:, 0].trace(axis1=1, axis2=2))
            return listing(x if numbers.is_symbolic(x) else round(x) for x in traces)

        rows = ([v, listing(v.values), ranks(self.question(v))] for v in self.representation)
        title = f"{type(self).__name__} of dimension {self.dimension}"
        return Sheet(title, ["Variable", "Values", "Ranks"], rows, len(self._questions))
