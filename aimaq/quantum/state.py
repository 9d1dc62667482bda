"""The state of a quantum model: its amplitudes, and its density matrix."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import MAX_ROWS, Sheet, Tabular, shorten, show
from aimaq._support.display.typesetting import latex_text
from aimaq._support.errors import ImpossibleEvidenceError, check_size, listing
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.cells import assignment_at, cells_in, shape_of
from aimaq._support.tolerances import NOISE
from aimaq.core.axes import axis_of
from aimaq.core.proposition import Proposition, example, scope_of, unbound
from aimaq.core.query import terms_of, variables_of
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.quantum.quantities.angles import angles_over
from aimaq.quantum.quantities.paths import phase_symbols

MAX_SYMBOLIC_WORLDS = 2**14
MAX_DENSITY_WORLDS = 2**12
MAX_SYMBOLIC_PRODUCTS = 2**14


def superposition(joint: ProbabilityTable, angles: Any, first_phase: int) -> QuantumState:
    """The state with the probabilities `joint`, and these angles, or else numbered symbols."""
    if angles is not None:
        angles = angles_over(angles, joint.variables).reshape(joint.values.shape)
    if angles is None or angles.dtype == object or joint.values.dtype == object:
        advice = "Give a float angle for each world."
        check_size(len(joint), "A state with symbols", advice, MAX_SYMBOLIC_WORLDS, "worlds")
    if angles is None:
        symbols = phase_symbols("theta", range(first_phase, first_phase + len(joint)))
        angles = np.array(symbols).reshape(joint.values.shape)
    probabilities, angles = numbers.unify([joint.values, angles])
    return QuantumState(probabilities, angles, joint.variables)


def _polar(squared_length: Array, angle: Array) -> Array:
    """sqrt(squared_length) exp(i angle), entry by entry."""
    if squared_length.dtype != object:
        return np.asarray(np.sqrt(squared_length) * np.exp(1j * angle))
    import sympy

    def entry(p: Number, theta: Number) -> Expr:
        return sympy.sqrt(numbers.to_sympy(p)) * sympy.exp(sympy.I * numbers.to_sympy(theta))

    return np.asarray(np.frompyfunc(entry, 2, 1)(squared_length, angle), object)


def _basis(variables: Sequence[RandomVariable], world: int) -> str:
    return ", ".join(map(str, assignment_at(variables, world).values()))


def _show(amplitude: Any) -> str:
    if not isinstance(amplitude, complex):
        return shorten(show(amplitude))
    noise = NOISE * abs(amplitude)
    if abs(amplitude.imag) <= noise:
        return f"{amplitude.real:.4g}"
    return f"{amplitude.imag:.4g}j" if abs(amplitude.real) <= noise else f"({amplitude:.4g})"


def _kept(variables: Sequence[RandomVariable], gone: Any) -> tuple[list[int], list[int]]:
    """The axes that a partial trace keeps, and those that it sums over."""
    traced = sorted({axis_of(variable, variables) for variable in variables_of(gone)})
    return [axis for axis in range(len(variables)) if axis not in traced], traced


class QuantumState(Immutable):
    """The sum over worlds w of sqrt(P(w)) exp(i theta_w) |w>. `model.state(angles)` gives one.

    >>> from aimaq import QuantumFullJointModel
    >>> Verdict = RandomVariable("Verdict", ["guilty", "innocent"])
    >>> state = QuantumFullJointModel([0.5, 0.5], Verdict).state([0, 0])
    >>> state
    0.7071 |guilty> + 0.7071 |innocent>
    >>> state.collapse(Verdict.eq("guilty")).probabilities()
    ProbabilityTable(Verdict) <1, 0>
    """

    def __init__(
        self, probabilities: Array, angles: Array, variables: Sequence[RandomVariable]
    ) -> None:
        self.variables = tuple(variables)
        self._table = ProbabilityTable.unchecked(probabilities, variables)
        self._angles = angles

    @property
    def amplitudes(self) -> Array:
        """The amplitude of each world, with one axis for each variable."""
        return numbers.read_only(_polar(self._table.values, self._angles))

    def probabilities(self, *variables: RandomVariable) -> ProbabilityTable:
        """Born's rule: the squared lengths of the amplitudes, summed onto `variables` if given."""
        return self._table.marginal(*variables) if variables else self._table

    def collapse(self, *phi: Proposition) -> QuantumState:
        """The state after `phi` is observed: its projection, renormalised."""
        conditions = terms_of(phi)
        for term in conditions:
            if bare := unbound(term):
                raise TypeError(f"Expected an outcome, such as {example(bare[0])}.")
        for variable in scope_of(conditions):
            axis_of(variable, self.variables)
        kept = self._table * ProbabilityTable(
            Grid(self.variables, {}).mask(conditions), *self.variables
        )
        if numbers.is_zero(kept.marginal()[()]):
            raise ImpossibleEvidenceError(f"{listing(conditions)} has probability 0 in this state.")
        return QuantumState(kept.normalize().values, self._angles, self.variables)

    def density_matrix(self) -> DensityMatrix:
        """The matrix |S><S|. It takes up to 4,096 worlds, or 128 with symbols."""
        return self.partial_trace()

    def dephase(self) -> DensityMatrix:
        """The density matrix without its interference terms: a classical mixture."""
        return self.density_matrix().dephase()

    def partial_trace(self, *variables: RandomVariable) -> DensityMatrix:
        """The density matrix of the other variables. The full matrix is never built."""
        kept, traced = _kept(self.variables, variables)
        size = cells_in(self.variables[axis] for axis in kept)
        advice = "Take the partial trace over more variables."
        check_size(size, "The density matrix", advice, MAX_DENSITY_WORLDS, "rows")
        if self._angles.dtype == object:
            check_size(
                size * len(self._table),
                "The density matrix",
                advice,
                MAX_SYMBOLIC_PRODUCTS,
                "terms",
            )
        p, theta = (
            a.transpose(kept + traced).reshape(size, -1) for a in (self._table.values, self._angles)
        )
        matrix = _polar(p, theta) @ _polar(p, -theta).T
        return DensityMatrix(matrix, [self.variables[axis] for axis in kept])

    def _kets(self) -> Iterator[tuple[Any, str]]:
        worlds = np.flatnonzero(self._table.values != 0)[: MAX_ROWS + 1]
        amplitudes = _polar(self._table.values.flat[worlds], self._angles.flat[worlds])
        for amplitude, world in zip(amplitudes.tolist(), worlds, strict=True):
            yield amplitude, shorten(_basis(self.variables, int(world)))

    def __repr__(self) -> str:
        return _joined(
            [f"{_show(amplitude)} |{basis}>" for amplitude, basis in self._kets()], "..."
        )

    def _repr_latex_(self) -> str:
        from aimaq._support.display.sympy_printers import as_latex

        def factor(amplitude: Any) -> str:
            return (
                _show(amplitude).replace("j", "i")
                if isinstance(amplitude, complex)
                else as_latex(amplitude)
            )

        kets = [rf"{factor(a)} \left|{latex_text(basis)}\right\rangle" for a, basis in self._kets()]
        return "$$" + _joined(kets, r"\cdots") + "$$"


def _joined(terms: list[str], dots: str) -> str:
    first, *rest = terms[:MAX_ROWS] + [dots] * (len(terms) > MAX_ROWS)
    return first + "".join(f" - {t[1:].lstrip()}" if t[0] == "-" else f" + {t}" for t in rest)


class DensityMatrix(Immutable, Tabular):
    """A state that may be mixed. Its `matrix` has a row and a column for each world."""

    def __init__(self, matrix: Array, variables: Sequence[RandomVariable]) -> None:
        self.matrix = numbers.read_only(matrix)
        self.variables = tuple(variables)

    def probabilities(self) -> ProbabilityTable:
        """The diagonal: the probability of each world."""
        diagonal = self.matrix.diagonal()
        diagonal = (
            numbers.each(numbers.tidy, diagonal) if diagonal.dtype == object else diagonal.real
        )
        return ProbabilityTable.unchecked(
            diagonal.reshape(shape_of(self.variables)), self.variables
        )

    def dephase(self) -> DensityMatrix:
        """The diagonal alone, which is what measuring every variable leaves."""
        matrix = numbers.zeros(self.matrix.shape, self.matrix)
        np.fill_diagonal(matrix, self.matrix.diagonal())
        return DensityMatrix(matrix, self.variables)

    def partial_trace(self, *variables: RandomVariable) -> DensityMatrix:
        """The density matrix of the other variables."""
        kept, traced = _kept(self.variables, variables)
        left = [self.variables[axis] for axis in kept]
        worlds = np.arange(len(self.matrix)).reshape(shape_of(self.variables))
        worlds = worlds.transpose(kept + traced).reshape(math.prod(shape_of(left)), -1)
        return DensityMatrix(self.matrix[worlds[:, None], worlds[None]].sum(axis=-1), left)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype, copy=copy)

    def to_sheet(self) -> Sheet:
        size, columns = len(self.matrix), min(len(self.matrix), 8)
        more = ["..."] * (size > columns)
        header = ["", *(_basis(self.variables, world) for world in range(columns)), *more]
        rows = (
            [_basis(self.variables, world), *map(_show, row[:columns].tolist()), *more]
            for world, row in enumerate(self.matrix)
        )
        return Sheet(f"Density matrix of {listing(self.variables)}", header, rows, size)
