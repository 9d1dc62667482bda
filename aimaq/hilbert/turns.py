"""Unitary matrices that are kept as products of exp(-iHt), until they are needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import html_text
from aimaq._support.errors import AimaqError, TooLargeError, check_size, listing
from aimaq._support.immutable import Value
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.exponentials import Spectrum
from aimaq._support.numbers.substitution import resolve, substitute
from aimaq._support.tolerances import NOISE
from aimaq.hilbert import operators

MAX_FORMULA = 8  # dimensions


class Hamiltonian(Value):
    """A Hermitian matrix as the sum of some `coefficients` times constant matrices, its `terms`.

    A large one then costs no more in symbols than its few coefficients do.
    """

    def __init__(self, coefficients: Array, terms: Array) -> None:
        self.coefficients, self.terms = coefficients, terms

    @staticmethod
    def of(matrix: Array) -> Hamiltonian:
        if not operators.has_symbols(matrix):
            return Hamiltonian(np.ones(1), matrix[None])
        import sympy

        parts: dict[Expr, dict[tuple[int, int], Expr]] = {}
        for row, column in np.argwhere(matrix != 0):
            for term in sympy.Add.make_args(sympy.expand_mul(matrix[row, column])):
                constant, varying = term.as_independent(*term.free_symbols, as_Add=False)
                own = parts.setdefault(varying, {})
                own[row, column] = own.get((row, column), 0) + constant
        check_size(len(parts) * matrix.size, "This Hamiltonian", "Use fewer symbols.", 2**22)
        terms = np.full((len(parts), *matrix.shape), sympy.S.Zero)
        for term, entries in zip(terms, parts.values(), strict=True):
            term[tuple(np.transpose(list(entries)))] = list(entries.values())
        return Hamiltonian(np.array(list(parts), object), terms)

    @cached_property
    def float_terms(self) -> Array:
        """Real if they can be, since that makes finding the eigenvectors far quicker."""
        terms = np.zeros(self.terms.shape, complex)
        places = self.terms.nonzero()
        terms[places] = self.terms[places]
        return terms if terms.imag.any() else terms.real

    @cached_property
    def spectrum(self) -> Spectrum:
        coefficients = self.coefficients.astype(complex)
        coefficients = coefficients if coefficients.imag.any() else coefficients.real
        return Spectrum.of(np.tensordot(coefficients, self.float_terms, 1))

    @cached_property
    def identity(self) -> Any:
        return operators.as_key(self.coefficients), self.float_terms.tobytes()


class Evolution(NamedTuple):
    """exp(-iHt)."""

    hamiltonian: Hamiltonian
    time: Number

    @property
    def arrays(self) -> list[Array]:
        return [self.hamiltonian.coefficients, np.array([self.time])]

    def matrix(self) -> Array:
        """In floats, or if it is small and is exact or has symbols, as a formula."""
        has_symbols = numbers.free_symbols(*self.arrays)
        is_exact = numbers.is_sympy(self.time) and not numbers.is_rounded(self.time)
        size = self.hamiltonian.terms.shape[1]
        if (has_symbols or is_exact) and size <= MAX_FORMULA:
            formula = self._in_closed_form()
            if formula is not None:
                return formula
            if has_symbols and not operators.has_symbols(self.hamiltonian.coefficients):
                return self._with_float_energies()
        if has_symbols:
            raise TooLargeError(
                f"This exp(-iHt) of {size} dimensions has no short formula in "
                f"{listing(sorted(map(str, has_symbols)))}. Give values with subs first. A model "
                "can be fitted as it is."
            )
        return self.hamiltonian.spectrum.unitary(float(self.time))

    def _in_closed_form(self) -> Array | None:
        import sympy

        from aimaq._support.symbolic.spectra import function_of

        coefficients, terms = numbers.unify([self.hamiltonian.coefficients, self.hamiltonian.terms])
        matrix = numbers.each(numbers.to_sympy, np.tensordot(coefficients, terms, 1))
        return function_of(matrix, lambda energy: sympy.exp(-sympy.I * energy * self.time))

    def _with_float_energies(self) -> Array:
        import sympy

        energies, vectors, _ = self.hamiltonian.spectrum
        vectors = np.where(abs(vectors) < NOISE, 0, vectors)
        projectors = numbers.each(numbers.to_sympy, vectors[:, None] * vectors.conj())
        turns = [sympy.exp(-sympy.I * energy * self.time) for energy in energies.tolist()]
        return np.asarray(projectors @ np.array(turns))


Piece: TypeAlias = Evolution | Array


class Turn(Value):
    """A unitary matrix: a product of `evolution`s, and of plain matrices.

    `U @ V` and `U.H` are turns too, and `U @ vector` is a vector.
    """

    __array_ufunc__ = None  # so that an array on the left leaves `@` to this class
    _op_priority = 11  # and so does a sympy matrix

    def __init__(self, dimension: int, parts: Sequence[Piece]) -> None:
        self.dimension = dimension
        merged: list[Piece] = []
        for part in parts:
            last = merged[-1] if merged else None
            if isinstance(part, Evolution) and isinstance(last, Evolution) and last[0] == part[0]:
                merged.pop()
                part = Evolution(part.hamiltonian, last.time + part.time)
            if not isinstance(part, Evolution) or part.time != 0:
                merged.append(part)
        self.parts = tuple(merged)

    @property
    def H(self) -> Turn:
        """The conjugate transpose, which turns back."""
        return Turn(self.dimension, list(map(_undone, reversed(self.parts))))

    @cached_property
    def matrix(self) -> Array:
        """Its entries. With symbols, only a small one has them as formulas."""
        own = [part.matrix() if isinstance(part, Evolution) else part for part in self.parts]
        matrices = operators.of_one_kind(own or [np.eye(self.dimension)])
        return numbers.read_only(np.array(reduce(np.matmul, matrices)))

    @property
    def free_symbols(self) -> set[Expr]:
        """The sympy symbols in it."""
        return numbers.free_symbols(*self.arrays())

    def subs(self, *substitutions: Any, **named: Any) -> Turn:
        """The turn with values for its symbols, which are given as symbols or by name."""
        values = resolve(substitutions, named, self.free_symbols)
        return self.with_arrays(substitute(array, values) for array in self.arrays())

    def arrays(self) -> list[Array]:
        own = (part.arrays if isinstance(part, Evolution) else [part] for part in self.parts)
        return [array for arrays in own for array in arrays]

    def with_arrays(self, arrays: Iterator[Array]) -> Turn:
        """It takes as many of the `arrays` as it has."""
        parts: list[Piece] = []
        for part in self.parts:
            if isinstance(part, Evolution):
                coefficients = operators.as_operator(next(arrays), "The Hamiltonian")
                hamiltonian = Hamiltonian(coefficients, part.hamiltonian.terms)
                _check_hermitian(hamiltonian)
                parts.append(Evolution(hamiltonian, _as_time(next(arrays).item())))
            else:
                parts.append(as_unitary(next(arrays)))
        return Turn(self.dimension, parts)

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, Turn):
            array = operators.as_operator(other, "The right side of @")
            if array.size == len(array) == self.dimension > 1:
                return np.matmul(*operators.of_one_kind([self.matrix, array.ravel()]))
            other = as_turn(array)
        if other.dimension != self.dimension:
            raise AimaqError(f"Found {self.dimension} and {other.dimension} dimensions around @.")
        return Turn(self.dimension, self.parts + other.parts)

    def __rmatmul__(self, other: Any) -> Any:
        return as_turn(other) @ self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype, copy=copy)

    @property
    def identity(self) -> Any:
        own = (x if isinstance(x, Evolution) else operators.as_key(x) for x in self.parts)
        return self.dimension, *own

    def __repr__(self) -> str:
        symbols = f" in {listing(sorted(map(str, self.free_symbols)))}" * bool(self.free_symbols)
        return f"<Turn of dimension {self.dimension}{symbols}>"

    def _repr_html_(self) -> str:
        return html_text(repr(self), "code")


def evolution(hamiltonian: Any, time: Number = 1) -> Turn:
    """exp(-iHt), for a Hermitian matrix H. Both may hold symbols.

    Nothing is computed until it is needed. `projectors(U.H)` is a question at the `time` t.

    >>> import sympy
    >>> evolution([[0, 1], [1, 0]], sympy.pi / 2).matrix
    array([[0, -I],
           [-I, 0]], dtype=object)
    """
    matrix = _as_square(hamiltonian, "The Hamiltonian")
    own = Hamiltonian.of(matrix)
    _check_hermitian(own)
    return Turn(len(matrix), [Evolution(own, _as_time(time))])


def _check_hermitian(hamiltonian: Hamiltonian) -> None:
    coefficients, terms = hamiltonian.coefficients, hamiltonian.float_terms
    is_real = (operators.conjugate(coefficients) == coefficients).all()
    off = abs(terms - operators.adjoint(terms)).max(axis=(1, 2))
    if is_real and (off <= NOISE * abs(terms).max(axis=(1, 2))).all():
        return
    coefficients, terms = operators.of_one_kind([coefficients, hamiltonian.terms])
    matrix = np.tensordot(coefficients, terms, 1)
    advice = "Each entry must be the conjugate of its mirror image."
    difference = matrix - operators.adjoint(matrix)
    operators.check_zero(difference, "The Hamiltonian is not Hermitian", advice, matrix)


def _as_time(time: Number) -> Number:
    if type(time) is int:  # as a float, it would round a formula
        return time
    array = operators.as_operator([time], "The time")
    if array.shape != (1,) or (operators.conjugate(array) != array).any():
        raise AimaqError(f"Found the time {time!r}, but expected one real number or formula.")
    return array.item() if array.dtype == object else array.real.item()


def _undone(part: Piece) -> Piece:
    if isinstance(part, Evolution):
        return Evolution(part.hamiltonian, -part.time)
    return np.asarray(operators.adjoint(part))


def _as_square(values: Any, what: str) -> Array:
    matrix = operators.as_operator(values, what)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise AimaqError(f"{what} has the shape {matrix.shape}, but expected a square matrix.")
    return matrix


def as_unitary(values: Any) -> Array:
    matrix = _as_square(values, "The basis")
    quick = operators.in_floats_if_possible(matrix)
    operators.check_zero(
        operators.adjoint(quick) @ quick - np.eye(len(quick), dtype=int),
        "The columns of the basis are not orthonormal",
        "Make them perpendicular, and divide each by its length.",
        quick,
    )
    return matrix


def as_turn(basis: Any) -> Turn:
    if isinstance(basis, Turn):
        return basis
    matrix = as_unitary(basis)
    return Turn(len(matrix), [matrix])
