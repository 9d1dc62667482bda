"""Three ways to write a question. Each gives every answer some Kraus operators."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import html_text
from aimaq._support.errors import AimaqError, TooLargeError, check_count, check_size
from aimaq._support.immutable import Value, altered
from aimaq._support.numbers import Array, Expr
from aimaq._support.tolerances import EPSILON, NOISE
from aimaq.core.variable import RandomVariable
from aimaq.hilbert import operators
from aimaq.hilbert.operators import adjoint, check_zero
from aimaq.hilbert.turns import Turn, as_turn, as_unitary

Kind: TypeAlias = Literal["projectors", "effects", "instrument"]

MAX_ENTRIES = 2**26
PROJECTOR_ADVICE = (
    "aimaq.hilbert.projectors(basis) builds projectors from orthonormal columns. For an unsharp "
    "question, write effects([...])."
)


class Question(Value):
    """A measurement, which `projectors`, `effects` or `instrument` has made.

    An answer with the Kraus operators K takes a density matrix rho to the sum of K rho K*. The
    trace of that is its probability.
    """

    kind: Kind
    """How it was written."""
    written: Array
    """The matrices, with the axes (answer, operator of that answer, row, column)."""
    basis: Turn | None
    """If they are written in turned axes: the matrix whose columns those are."""

    def __init__(
        self,
        kind: Kind,
        written: Array,
        basis: Turn | None = None,
        labels: Sequence[Any] | None = None,
    ) -> None:
        self.kind, self.written, self.basis = kind, numbers.read_only(written), basis
        self._labels = labels  # the answers' values, if they were given by a dict
        if basis is not None and basis.dimension != written.shape[-1]:
            raise AimaqError(
                f"The basis has {basis.dimension} dimensions, but the matrices {written.shape[-1]}."
            )

    def checked_for(self, variable: RandomVariable, dimension: int) -> Question:
        """With its answers in the variable's order. It refuses what is no measurement."""
        answers, _, *shape = self.written.shape
        if (answers, *shape) != (variable.size, dimension, dimension):
            raise AimaqError(
                f"The {self.kind} of {variable} have the shape {(answers, *shape)}, but expected "
                f"{variable.size} matrices, one for each value, of {dimension} x {dimension} "
                "like the state."
            )
        written = self.written
        if self._labels is not None:
            written = written[np.argsort(list(map(variable.offset, self._labels)))]
        stack = operators.in_floats_if_possible(written)
        names = [f"{variable}={value}" for value in variable.values]
        conditions, rounding = _CHECKS[self.kind](stack, variable, names)
        return altered(
            self, written=written, _labels=None, conditions=conditions, rounding=rounding
        )

    conditions: Sequence[Expr] = ()
    """Once it is checked: the formulas that must not be negative."""
    rounding: float = 0

    @cached_property
    def own_kraus(self) -> Array:
        """The Kraus operators in the axes of its `basis`. An effect E has the one sqrt(E)."""
        if self.kind != "effects":
            return self.written
        return np.array(operators.of_one_kind(list(map(_root, self.written[:, 0]))))[:, None]

    @cached_property
    def kraus(self) -> Array:
        """The Kraus operators in the axes of the state, laid out like those `written`."""
        if self.basis is None:
            return self.own_kraus
        turn, own = operators.of_one_kind([self.basis.matrix, self.own_kraus])
        turned = np.asarray(turn @ own @ adjoint(turn))
        if turn.dtype != object:
            return turned
        # With floats, formulas are multiplied out now, while they are short.
        conditions = [*operators.radicands(*self.arrays()), *self.conditions]
        return operators.without_noise(turned, NOISE, conditions)

    def arrays(self) -> list[Array]:
        return [self.written, *(self.basis.arrays() if self.basis else ())]

    def with_arrays(self, arrays: Iterator[Array]) -> Question:
        """It takes as many of the `arrays` as it has."""
        written = operators.as_operator(next(arrays), "The question")
        return Question(self.kind, written, self.basis and self.basis.with_arrays(arrays))

    @property
    def identity(self) -> Any:
        return self.kind, operators.as_key(self.written), self.basis

    def __repr__(self) -> str:
        answers, _, dimension, _ = self.written.shape
        return f"<Question with {answers} answers in {dimension} dimensions, by {self.kind}>"

    def _repr_html_(self) -> str:
        return html_text(repr(self), "code")


def projectors(basis: Any, ranks: Sequence[int] | None = None) -> Any:
    """A sharp question: the projectors onto consecutive columns of `basis`.

    Each answer gets one column, or as many as the `ranks` say. It gives an array of them or, for an
    `evolution`, a `Question` that is not yet worked out.

    >>> projectors([[0.6, -0.8], [0.8, 0.6]])[0].real.round(2)
    array([[0.36, 0.48],
           [0.48, 0.64]])
    """
    unitary = (
        np.eye(basis.dimension, dtype=complex) if isinstance(basis, Turn) else as_unitary(basis)
    )
    ranks = [1] * len(unitary) if ranks is None else ranks
    size = len(ranks) * unitary.size
    check_size(size, "This set of projectors", "Use higher ranks.", MAX_ENTRIES)
    stack = onto_columns(unitary, shares(len(unitary), ranks, "the projectors"), len(ranks))
    return Question("projectors", stack[:, None], basis) if isinstance(basis, Turn) else stack


def effects(matrices: Any, basis: Any = None) -> Question:
    """An unsharp question. An answer with the effect E has the probability trace(E rho).

    It leaves the state sqrt(E) rho sqrt(E), divided by that probability.

    Args:
        matrices: for each answer, in a list or by value, a Hermitian matrix with no negative
            eigenvalue. They add up to the identity.
        basis: a unitary matrix or an `evolution`, in whose columns they are written.
    """
    return _question("effects", matrices, basis)


def instrument(kraus: Any, basis: Any = None) -> Question:
    """Any question. An answer takes the state rho to the sum of K rho K* over its operators K.

    Args:
        kraus: for each answer, in a list or by value, a list of matrices. All the K* K together
            add up to the identity.
        basis: as for `effects`.
    """
    return _question("instrument", kraus, basis)


def as_question(given: Any, variable: RandomVariable, dimension: int) -> Question:
    """Bare matrices are projectors."""
    question = given if isinstance(given, Question) else _question("projectors", given, None)
    return question.checked_for(variable, dimension)


def _question(kind: Kind, given: Any, basis: Any) -> Question:
    labels = list(given) if isinstance(given, Mapping) else None
    answers = list(given.values()) if isinstance(given, Mapping) else given
    what = f"The list of {'Kraus operators' if kind == 'instrument' else kind}"
    if kind == "instrument":
        written = _padded([operators.as_operator(own, what) for own in answers])
    else:
        written = operators.as_operator(answers, what)
        if written.ndim != 3:
            raise AimaqError(f"{what} has the shape {written.shape}, but expected some matrices.")
        written = written[:, None]
    return Question(kind, written, None if basis is None else as_turn(basis), labels)


def _padded(answers: Sequence[Array]) -> Array:
    """With zeros for the operators that an answer lacks."""
    if {own.ndim for own in answers} != {3} or len({own.shape[1:] for own in answers}) > 1:
        raise AimaqError(
            "An instrument takes a list of matrices of one size for each answer, as in "
            "instrument([[K1, K2], [K3]])."
        )
    answers = operators.of_one_kind(answers)
    shape = len(answers), max(map(len, answers)), *answers[0].shape[1:]
    stack = numbers.zeros(shape, answers[0])
    for row, own in zip(stack, answers, strict=True):
        row[: len(own)] = own
    return stack


# Each check gives the formulas that must not be negative, and the rounding that it found.


def _check_projectors(
    written: Array, variable: RandomVariable, names: Sequence[str]
) -> tuple[list[Expr], float]:
    stack, worst = written[:, 0], 0.0
    for flaw, differences in (
        ("is not Hermitian", stack - adjoint(stack)),
        ("is not its own square", stack @ stack - stack),
    ):
        for name, difference in zip(names, differences, strict=True):
            off = check_zero(difference, f"The matrix for {name} {flaw}", PROJECTOR_ADVICE, stack)
            worst = max(worst, off)
    # Projectors that add up to the identity are orthogonal to each other.
    complaint = f"The projectors of {variable} are not orthogonal and complete"
    return [], max(worst, _check_total(stack, complaint, PROJECTOR_ADVICE, stack))


def _check_effects(
    written: Array, variable: RandomVariable, names: Sequence[str]
) -> tuple[list[Expr], float]:
    stack, conditions = written[:, 0], []
    for name, effect in zip(names, stack, strict=True):
        advice = "An effect's eigenvalues are probabilities."
        conditions += operators.check_positive(effect, f"The effect for {name}", advice)
    complaint = f"The effects of {variable} do not add up to the identity"
    return conditions, _check_total(stack, complaint, "Write the last as I less the rest.", stack)


def _check_instrument(
    written: Array, variable: RandomVariable, names: Sequence[str]
) -> tuple[list[Expr], float]:
    complaint = f"The K* K of {variable} do not add up to the identity"
    products = (adjoint(written) @ written).reshape(-1, *written.shape[2:])
    return [], _check_total(products, complaint, "Some answer must always be given.", written)


def _check_total(stack: Array, complaint: str, advice: str, source: Array) -> float:
    difference = stack.sum(axis=0) - np.eye(stack.shape[-1], dtype=int)
    return check_zero(difference, complaint, advice, source)


_CHECKS = {
    "projectors": _check_projectors,
    "effects": _check_effects,
    "instrument": _check_instrument,
}


def _root(effect: Array) -> Array:
    """The square root that has no negative eigenvalue."""
    rounding = 4 * len(effect) * EPSILON  # counts as 0, since its root would be far larger
    if effect.dtype == object:
        import sympy

        from aimaq._support.symbolic.spectra import function_of

        def root_of(value: Expr) -> Expr:
            has_floats = any(map(numbers.is_rounded, effect.flat))
            return 0 if has_floats and value.is_number and value < rounding else sympy.sqrt(value)

        if (root := function_of(effect, root_of)) is not None:
            return root
        if operators.has_symbols(effect):
            raise TooLargeError(
                "The square root of this effect has no short formula. Write the effects in their "
                "own axes, as effects(diagonal matrices, basis=...), or give an instrument."
            )
    values, vectors = np.linalg.eigh(effect.astype(complex))
    values[values < rounding] = 0
    return np.asarray((vectors * np.sqrt(values)) @ adjoint(vectors))


def shares(dimension: int, ranks: Sequence[int], what: object) -> Array:
    """For each basis vector, the number of the projector that it belongs to."""
    for rank in ranks:
        check_count(rank, "a rank", least=0)
    if sum(ranks) != dimension:
        raise AimaqError(f"The ranks of {what} add up to {sum(ranks)}, but expected {dimension}.")
    return np.arange(len(ranks)).repeat(ranks)


def onto_columns(unitary: Array, owners: Array, count: int) -> Array:
    """For each of `count` owners, the projector onto its columns."""
    columns = (unitary[:, owners == i] for i in range(count))
    return np.array([part @ adjoint(part) for part in columns])
