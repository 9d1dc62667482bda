"""The angles of a query's phases, as a function of the variables of a search."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.dual import Dual, Operand
from aimaq._support.numbers.formulas import Formulas
from aimaq.quantum.numerics.function import Unknowns

MAX_DENSE = 2**16  # entries of a matrix from the variables to the angles


class AngleMap:
    """Each phase's angle, as a constant plus a weighted sum of *features*.

    The features are the variables, and after them any parts of the angles that are not linear.

    Args:
        angles: for each phase, its own name if it is not set, or else a formula.
    """

    def __init__(self, angles: Sequence[str | Expr], unknowns: Unknowns) -> None:
        self._unknowns, self.n_variables = unknowns, len(unknowns.places)
        self.constants = np.zeros(len(angles))
        curved: dict[Expr, int] = {}
        entries: list[tuple[int, int, float]] = []
        for row, angle in enumerate(angles):
            for term, weight in _terms(angle, unknowns):
                if term in unknowns.places:
                    entries.append((row, unknowns.places[term], weight))
                elif isinstance(term, str):
                    self.constants[row] += weight * (unknowns.fixed[term] if term else 1)
                else:
                    column = curved.setdefault(term, self.n_variables + len(curved))
                    entries.append((row, column, weight))
        self.curves = Formulas([np.array(list(curved), object)])
        self.weights = _matrix(entries, (len(angles), self.n_variables + len(curved)))

    def features(self, points: Operand) -> Operand:
        if not self.curves.symbols:
            return points
        (curves,) = self.curves.of(
            self._unknowns.values(self.curves.symbols, points), like=points.sum(-1)
        )
        return np.concatenate([points, curves], -1)

    def __call__(self, points: Array) -> Array:
        """The angles, with the shape (points, phases)."""
        return np.asarray((self.weights @ self.features(points).T).T + self.constants)

    def pull_back(self, points: Array, gradients: Array) -> Array:
        """Gradients by the angles as gradients by the variables."""
        by_feature = (self.weights.T @ gradients.T).T
        if not self.curves.symbols:
            return np.asarray(by_feature)
        features = self.features(Dual.of_points(points))
        return np.asarray(np.einsum("vpf,pf->pv", features.derivatives, by_feature))


def _terms(angle: str | Expr, unknowns: Unknowns) -> Iterator[tuple[Any, float]]:
    """An angle as a sum. A term is a symbol's name, "" for 1, or a formula that is not linear."""
    if isinstance(angle, str):
        yield angle, 1.0
        return
    unknowns.check(angle.free_symbols)
    for term in angle.as_ordered_terms():
        if not term.free_symbols:
            yield "", float(term)
            continue
        weight, rest = term.as_independent(*term.free_symbols, as_Add=False)
        yield rest.name if rest.is_Symbol else rest, float(weight)


def _matrix(entries: Sequence[tuple[int, int, float]], shape: tuple[int, int]) -> Any:
    rows, columns, values = np.reshape(entries, (-1, 3)).T
    places = rows.astype(int), columns.astype(int)
    if math.prod(shape) > MAX_DENSE:
        from scipy.sparse import csr_array

        return csr_array((values, places), shape)
    matrix = np.zeros(shape)
    np.add.at(matrix, places, values)
    return matrix
