"""The interface that every theory in the library shares."""

from __future__ import annotations

import math
import typing
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, Self, TypeAlias, cast

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, listing
from aimaq._support.hints import instead, needed, written_as
from aimaq._support.immutable import Immutable, is_overridden
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.arithmetic import are_numbers
from aimaq._support.numbers.cells import cells_in
from aimaq._support.numbers.substitution import resolve, substitute
from aimaq._support.numbers.validity import flaw, improbable
from aimaq._support.tolerances import ROUNDING_THRESHOLD, SAME_FLOAT
from aimaq.core.axes import shaped
from aimaq.core.bounds import Bounds
from aimaq.core.outcomes import Outcomes, conditional
from aimaq.core.proposition import Proposition, Term, check_variable
from aimaq.core.query import Query, Terms, Variables, check_query, posterior_evidence
from aimaq.core.table import ProbabilityTable, aligned, as_table
from aimaq.core.variable import Indicator, RandomVariable
from aimaq.core.verdicts import Example, Verdict
from aimaq.core.vocabulary import Vocabulary
from aimaq.core.worlds import Grid

if TYPE_CHECKING:  # so that a subclass need not name them
    from typing_extensions import TypeVar

    from aimaq._support.symbolic.scope import Scope

    Answer = TypeVar("Answer", covariant=True, default=Number)
    Distribution = TypeVar("Distribution", covariant=True, default=ProbabilityTable)
else:
    Answer, Distribution = typing.TypeVar("Answer"), typing.TypeVar("Distribution")

Claims: TypeAlias = Expr | Sequence[Expr]
"""A sympy relation, or a list of them that must all hold."""


@instead(
    {
        "P p prob probability": "model.prior(a), or model.posterior(a, given=b)",
        "query infer marginal given conditional": "model.posterior_distribution(X, given=b)",
        "variables nodes": "model.representation",
        "mean expected_value": "model.expectation(X)",
        "std": "model.variance(X) ** 0.5",
        "condition": "given=b in a query, or FullJointDistributionModel(a posterior table)",
        "mode": "model.most_likely(X)",
        "joint": "model.joint_distribution(X, Y)",
        "sample": "aimaq.classical.sample(model, 1000), for a classical model",
        "fit": "aimaq.fitting.fit(model, tables), for a model with symbols",
        "marginals do replace": "this call on a BayesianNetwork",
        "explain independent most_likely variance covariance quantile log_prior entropy "
        "mutual_information independence_conditions": (
            "this call on a classical model, such as a quantum model's .classical"
        ),
    }
)
class ProbabilityModel(Immutable, Tabular, ABC, Generic[Answer, Distribution]):
    """Answers queries about some variables. Naming a variable in a query measures it.

    A classical model does not care which variables are measured, and the others do. Each query
    accepts evidence as `given=`, and as `observed=` the variables that are measured but not
    reported. Where order matters, the evidence is asked first, then `observed`, then the query.

    Subclass it by giving `representation` and `weights`. A model that cannot list its outcomes
    gives `answer` and `distribution` as well. The two type parameters are what those return. A
    theory of what people say may give `answer` alone, and be fitted to judgements.

    >>> import numpy as np
    >>> class Uniform(ProbabilityModel):
    ...     representation = [RandomVariable("Die", range(1, 5))]
    ...     def weights(self, asked, assigned):
    ...         return np.ones([v.size for v in asked if v not in assigned])
    >>> model = Uniform()
    >>> model.posterior(model["Die"].eq(4), model["Die"] > 2)
    0.5
    """

    DEFAULT_ROUNDING_THRESHOLD: ClassVar[float] = ROUNDING_THRESHOLD
    """How far from 1 a distribution may add up. A subclass may set its own."""

    measurement_matters: ClassVar[bool] = True
    """Whether `observed` variables reach `weights`."""
    order_matters: ClassVar[bool] = False
    """Whether a variable's `again()` reaches `weights` as a question of its own."""

    representation: Sequence[RandomVariable] = needed(
        "its variables, as in representation = [X, Y]"
    )
    """The model's variables, in order."""

    @abstractmethod
    def weights(
        self, asked: Sequence[RandomVariable], assigned: Mapping[RandomVariable, Any]
    ) -> Any:
        """The weights of the outcomes when the variables `asked` are measured, in that order.

        The evidence has `assigned` a value to some of them, and those get no axis. The result has
        one axis for each of the others. It need only be proportional to their probabilities, and
        is all zero if the evidence is impossible.
        """

    @written_as("prior(X.eq(value)), or with a dict, prior({X: value})")
    def prior(self, *phi: Terms, given: Terms = (), observed: Variables = ()) -> Answer:
        """The probability that all of `phi` hold."""
        return self.answer(Query(self.vocabulary, phi, given, observed).bound())

    @written_as("posterior(a, given=b), or with a dict, posterior(a, {X: value})")
    def posterior(
        self, phi: Terms, *evidence: Terms, given: Terms = (), observed: Variables = ()
    ) -> Answer:
        """The probability of `phi` given all the `evidence`."""
        known = posterior_evidence(phi, evidence, given)
        return self.answer(Query(self.vocabulary, phi, known, observed).bound())

    @written_as("prior_distribution(X, given=b, observed=[Y])")
    def prior_distribution(
        self, *phi: Terms, given: Terms = (), observed: Variables = ()
    ) -> Distribution:
        """A table over the bare variables in `phi`. Propositions filter it without normalising."""
        return self.distribution(Query(self.vocabulary, phi, given, observed))

    @written_as("posterior_distribution(X, given=b), or posterior_distribution(X, {Y: value})")
    def posterior_distribution(
        self, phi: Terms, *evidence: Terms, given: Terms = (), observed: Variables = ()
    ) -> Distribution:
        """A table over the bare variables in `phi`, then those in the `evidence`.

        Each value of a bare evidence variable gets its own distribution, or NaN if impossible.
        """
        known = posterior_evidence(phi, evidence, given)
        return self.distribution(Query(self.vocabulary, phi, known, observed))

    @written_as("joint_distribution(X, Y, given=b, observed=[Z])")
    def joint_distribution(
        self, *phi: Terms, given: Terms = (), observed: Variables = ()
    ) -> Distribution:
        """The `prior_distribution` of `phi`, or of all the variables if there is none."""
        return self.prior_distribution(
            *(phi or self.representation), given=given, observed=observed
        )

    def expectation(
        self,
        variable: RandomVariable | Proposition,
        *evidence: Terms,
        given: Terms = (),
        observed: Variables = (),
    ) -> Answer:
        """The mean of a numeric variable, given the `evidence`. True counts as 1.

        With bare variables in the evidence, it is a table of the mean for each of their values.

        >>> from aimaq import datasets
        >>> dice = datasets.dice()
        >>> dice.expectation(dice["Die1"] + dice["Die2"], dice["Die1"].eq(6))
        Fraction(19, 2)
        """
        values = values_of(variable)
        query = Query(self.vocabulary, values.variables, (evidence, given), observed)
        chances = cast(ProbabilityTable, self.distribution(query))
        if not query.given_axes:
            return cast(Answer, mean(chances, values))
        others = (axis for axis in chances.variables if axis not in query.given_axes)
        _, weights, amounts = aligned(chances.reorder(*query.given_axes, *others), values)
        cases = cells_in(query.given_axes)
        rows = (x.reshape(cases, -1) for x in np.broadcast_arrays(weights, amounts))
        return cast(Answer, table_of_means(query, list(map(_weighted_sum, *rows))))

    def answer(self, query: Query) -> Answer:
        """What `prior` and `posterior` give for a `Query`: P(a and e) / P(e)."""
        check_query(query)
        return cast(Answer, conditional(self.outcomes(query), query))

    def distribution(self, query: Query) -> Distribution:
        """What the `_distribution` methods give for a `Query`: the same, cell by cell."""
        check_query(query)
        table = conditional(self.outcomes(query), query)
        return cast(Distribution, table if query.axes else ProbabilityTable(table))

    def outcomes(self, query: Query) -> Outcomes:
        """What the query's measurements can give, with their weights."""
        grid, weights = query.grid(), self.weights(tuple(query.asked), query.assigned)
        if is_overridden(self, "weights"):  # ours were checked when built
            weights = _checked(weights, grid, query, f"The result of {type(self).__name__}.weights")
        return Outcomes(grid, query.likelihood_on(grid, weights) if query.likelihoods else weights)

    def is_valid(self) -> bool:
        """Whether the weights of the possible worlds are a distribution."""
        variables = tuple(self.representation)
        table = ProbabilityTable(self.weights(variables, {}), *variables)
        return table.is_valid(self.DEFAULT_ROUNDING_THRESHOLD)

    @property
    def free_symbols(self) -> set[Expr]:
        """The sympy symbols in the model's tables."""
        return numbers.free_symbols(*self.arrays())

    def subs(self, *substitutions: Any, **named: Any) -> Self:
        """The model with values for its symbols, which are given as symbols or by name."""
        values = resolve(substitutions, named, self.free_symbols)
        if not values:
            return self
        return self.with_arrays([substitute(array, values) for array in self.arrays()])

    @written_as("prove(claim, assuming=[...]), with a claim such as P(a) > P(b)")
    def prove(self, claim: Claims, assuming: Claims = (), *, effort: float = 1) -> Verdict[Any]:
        """Whether a claim holds for all values of the symbols that meet the assumptions.

        The verdict is true if that is proved, and otherwise it has a counterexample. If neither is
        found, it raises `UndecidedError`. Only those values count at which the model's tables are
        distributions, and at which each formula has a value.

        Args:
            claim: a sympy relation, or `And`, `Or`, `Not`, `Implies` or `Equivalent` of them.
            assuming: such a claim, or a list of them. It is an error if nothing meets them.
            effort: how much work to allow. 1 is about ten seconds' worth.

        >>> from aimaq import FullJointDistributionModel
        >>> A, B = RandomVariable("A"), RandomVariable("B")
        >>> model = FullJointDistributionModel.generic(A, B)
        >>> P, a, b = model.prior, A.eq(True), B.eq(True)
        >>> model.prove(P(a, given=b) > P(a), assuming=P(b, given=a) > P(b))
        Proved
        """
        from aimaq.core import proofs

        return proofs.prove(self, claim, assuming, effort)

    def example(self, *conditions: Claims, effort: float = 1) -> Example[Any] | None:
        """Values of the symbols that meet all the conditions, or None if it is proved that none do.

        It prefers small denominators and no zeros. The arguments are as for `prove`.
        """
        from aimaq.core import proofs

        return proofs.example(self, conditions, effort)

    @written_as("bounds(formula, assuming=[...]), with a formula such as P(a & b)")
    def bounds(self, formula: Number, assuming: Claims = (), *, effort: float = 1) -> Bounds:
        """How low and how high a formula can be, where the assumptions hold. See `prove`.

        The ends are exact if the problem is linear, or a ratio of linear sums. Otherwise they are
        within a millionth, or are not `certified`.
        """
        from aimaq.core import proofs

        return proofs.bounds(self, formula, assuming, effort)

    def equal(
        self,
        left: Number | ProbabilityTable,
        right: Number | ProbabilityTable,
        assuming: Claims = (),
        *,
        effort: float = 1,
    ) -> bool:
        """Whether two numbers, formulas or tables are equal, whatever the symbols are.

        True is proved, as by `prove`. A table that lacks an axis of the other must match along all
        of it. Floats must agree to nine digits, and a condition that is impossible is passed over.

        >>> from aimaq import FullJointDistributionModel
        >>> A, B = RandomVariable("A"), RandomVariable("B")
        >>> model = FullJointDistributionModel.generic(A, B)
        >>> a, b = A.eq(True), B.eq(True)
        >>> model.equal(model.prior(~a), 1 - model.prior(a))
        True
        >>> model.equal(model.prior(a & b), model.prior(a) * model.prior(b))
        False
        """
        a, b = _cells_to_compare(left, right)
        if not a.size:
            return False
        if assuming != () or any(map(numbers.is_sympy, [a[0], b[0]])):
            from aimaq.core import proofs

            return proofs.equal(self, zip(a, b, strict=True), assuming, effort)
        if a.dtype == object:
            return bool((a == b).all())
        return bool(np.isclose(a, b, rtol=SAME_FLOAT, atol=0).all())  # rare events count too

    @property
    def symbolic_rows(self) -> Sequence[Array]:
        """The model's distributions that have symbols, each once."""
        return ()

    def conditions(self) -> Sequence[Number]:
        """Its other formulas that cannot be negative. Proofs and fits keep to them."""
        return ()

    def gaps(self) -> set[Number]:
        """What its formulas divide by, although the model has a value where that is 0."""
        return set()

    @cached_property
    def symbol_scope(self) -> Scope:
        """The values that its symbols may take."""
        from aimaq._support.symbolic.scope import Scope

        return Scope(self.symbolic_rows, self.conditions())

    def at(self, values: Mapping[Expr, Expr]) -> ProbabilityModel[Any, Any]:
        """The model of an `Example`: in exact numbers, with those `values` that are its own."""
        from aimaq._support.symbolic.claims import exact, is_rounded

        def entry(x: Number) -> Number:
            formula = numbers.to_sympy(x)
            return (formula if is_rounded(formula) else exact(formula)).xreplace(values)

        if not self.free_symbols:
            return self
        return self.with_arrays([numbers.each(entry, array) for array in self.arrays()])

    def __getitem__(self, name: str) -> RandomVariable:
        """The variable of that name."""
        return self.vocabulary.named(name)

    def __contains__(self, variable: object) -> bool:
        return variable in self.vocabulary.places or variable in self.vocabulary.names

    __iter__ = None  # or Python would try model[0]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The variables that it can be asked about, for a `Query`."""
        return Vocabulary(self.representation, self.measurement_matters, self.order_matters)

    def arrays(self) -> Sequence[Array]:
        """The numbers that define the model, in which `subs` looks for symbols."""
        return ()

    def with_arrays(self, arrays: Sequence[Array]) -> Self:
        """The same kind of model, with other numbers in place of its `arrays`."""
        raise NotImplementedError

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "answer" in vars(cls) and cls.weights is ProbabilityModel.weights:
            cls.weights = no_weights  # type: ignore[method-assign, assignment]
        for base in cls.__mro__[1:]:
            own = vars(base).get("weights")
            if getattr(own, "__final__", False) and cls.weights is not own:
                raise TypeError(
                    f"{cls.__name__} has weights of its own, but a {base.__name__} answers from "
                    "its tables and would ignore them. Subclass ProbabilityModel or "
                    "ClassicalModel instead, and call such a model from your weights."
                )

    def to_sheet(self) -> Sheet:
        rows = ([v, listing(v.values)] for v in self.representation)
        return Sheet(type(self).__name__, ["Variable", "Values"], rows, len(self.representation))


def no_weights(model: ProbabilityModel[Any, Any], *_: Any, **__: Any) -> NoReturn:
    """The `weights` of a model that only gives answers."""
    raise AimaqError(
        f"A {type(model).__name__} states probabilities that need not add up to 1, so it has no "
        "distribution of outcomes. Ask it for prior or posterior, or fit it to Judgements."
    )


def _cells_to_compare(left: Any, right: Any) -> tuple[Array, Array]:
    """Two flat arrays of one kind, without the cells whose condition is impossible."""
    if isinstance(left, Term) or isinstance(right, Term):
        raise TypeError(
            f"equal compares numbers or tables, but found {left} and {right}. Write "
            "equal(model.prior(a), model.prior(b)), or a.equivalent(b)."
        )
    if isinstance(left, Integral) and isinstance(right, Integral):
        left, right = Fraction(left), Fraction(right)
    sides = (x.as_formulas() if hasattr(x, "paths") else x for x in (left, right))
    a, b = np.broadcast_arrays(*aligned(*map(as_table, sides))[1:])
    defined = np.asarray((a == a) & (b == b))
    return a[defined], b[defined]


def has_weights(model: ProbabilityModel[Any, Any]) -> bool:
    return type(model).weights is not no_weights


def mean(chances: ProbabilityTable, values: ProbabilityTable) -> Number:
    """The sum of P(x) times the value at x. What cannot occur adds nothing, even if infinite."""
    _, weights, amounts = aligned(chances, values)
    return _weighted_sum(*np.broadcast_arrays(weights, amounts))


def table_of_means(query: Query, means: Sequence[Number]) -> ProbabilityTable:
    """One mean for each case of the query's bare evidence. It is NaN where that cannot occur."""
    values = numbers.as_array(means, "The means")
    return ProbabilityTable.unchecked(values, query.given_axes, query.given_axes, "Mean")


def _weighted_sum(weights: Array, amounts: Array) -> Number:
    if (weights != weights).any():
        return math.nan
    possible = weights != 0
    return numbers.tidy(numbers.summed(weights[possible] * amounts[possible], 0).item())


def _checked(result: Any, grid: Grid, query: Query, what: str) -> Array:
    """A user's weights as an array over the grid."""
    weights = shaped(result, grid.variables, what)
    if (bad := improbable(weights)).any():
        raise AimaqError(f"{what} holds {weights[bad].flat[0]}, but expected 0 or more.")
    # A prior with symbols is taken to add up to 1, so one that provably does not is scaled here.
    exact_prior = query.is_classical_prior and weights.dtype == object
    if exact_prior and weights.any() and flaw(weights.reshape(1, -1)):
        return numbers.divide(weights, np.asarray(weights.sum()))
    return weights


def values_of(term: RandomVariable | Proposition) -> ProbabilityTable:
    """The numbers that a variable stands for, as a table over it. A proposition is 1 or 0."""
    variable = Indicator(term) if isinstance(term, Proposition) else term
    check_variable(variable)
    if not are_numbers(variable.values):
        raise AimaqError(
            f"{variable} has the values {variable.domain}, but a mean needs numbers. "
            f"Turn them into numbers with {variable}.map(function)."
        )
    return ProbabilityTable(variable.values, variable)
