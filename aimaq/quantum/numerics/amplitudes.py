"""The amplitude of each measured outcome, as a function of the phases."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from aimaq._support import numbers
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.substitution import substitute
from aimaq.classical.model import ClassicalModel
from aimaq.core.model import ProbabilityModel
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.quantum.numerics import polygon
from aimaq.quantum.numerics.certificate import Proof, prove_maximum

ROUNDING = 2e-15  # an amplitude this small, against its paths laid end to end, is rounding error
VANISHING = 1e-13  # if all of them are this small, their ratio means nothing
PROPORTIONAL = 1e-12  # rows of lengths this close, once scaled alike, have one direction
CANCELLED = 1e-6  # a sum this small against its terms has lost several digits


class Guesses(NamedTuple):
    """Guesses at the angles of a proven maximum, and its value if it may be only a limit."""

    angles: Iterable[Array]
    limit: float | None = None


def joint_by_path(
    model: ClassicalModel, grid: Grid, hidden: Sequence[RandomVariable], groups: Array | None
) -> Array:
    """P(m, h), with a row for each outcome m of the `grid` and a column for each path h."""
    if groups is not None:
        groups = groups.reshape(grid.shape + (1,) * len(hidden))
    joint = model.joint_probabilities((*grid.variables, *hidden), grid.assigned, groups)
    return joint.reshape(math.prod(grid.shape), -1)


def damped_joint(joint: Array, visibility: Number) -> Array:
    """P(m, h) with each outcome twice, so that together they have v |A(m)|^2 + (1 - v) P(m).

    The first copy has the share v of every path. The second has the rest on one path alone, which
    has nothing to interfere with. So all that holds for amplitudes holds for damped ones.
    """
    joint, v = numbers.unify([joint, np.array(visibility)])
    alone = numbers.zeros(joint.shape, joint)
    alone[:, 0] = (1 - v) * joint.sum(axis=1)
    return np.vstack([v * joint, alone])


class Amplitudes(Immutable, ABC):
    """A(m) = sum over paths h of sqrt(P(m, h)) exp(i theta(m, h)), for each outcome m."""

    PROVABLE: ClassVar[bool] = False
    """Whether the extremes of a mean can be proved."""

    model: Any
    """The classical model that the probabilities come from."""
    n_phases: int

    @property
    @abstractmethod
    def classical(self) -> Array:
        """The weight of each outcome without interference."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of paths that lead to one outcome."""

    @property
    @abstractmethod
    def cost(self) -> int:
        """Roughly how many numbers one evaluation handles."""

    @abstractmethod
    def add_paths(self, angles: Array) -> Array:
        """A(m) up to a factor, at one point or at each row. Where all vanish, they are 0."""

    @abstractmethod
    def pullback(self, angles: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The intensities |A(m)|^2 at one point, and the gradient of any weighted sum of them."""

    @abstractmethod
    def listed(self) -> tuple[Array, Array]:
        """P(m, h), and the numbers of the phases that add up to theta(m, h), on a third axis.

        The numbers have one row only, if all outcomes share them.
        """

    @abstractmethod
    def select(self, rows: Array) -> Amplitudes:
        """The amplitudes of some of the outcomes, with the same phases."""

    @abstractmethod
    def same(self, other: Amplitudes) -> bool:
        """Whether the two are one function of their phases, outcome by outcome."""

    @abstractmethod
    def subs(self, values: Mapping[Expr, Expr]) -> Amplitudes:
        """The amplitudes with values for the symbols of the tables."""

    @property
    @abstractmethod
    def free_symbols(self) -> set[Expr]:
        """The symbols of the tables."""

    def _model_at(self, values: Mapping[Expr, Expr]) -> Any:
        """The model with these values, which it checks."""
        return self.model.subs(
            {symbol: values[symbol] for symbol in self.model.free_symbols & values.keys()}
        )

    @property
    def possible(self) -> Array:
        """Which outcomes some path leads to."""
        return np.asarray(self.classical != 0)

    @property
    def live(self) -> Array:
        """Which phases can change an intensity."""
        return np.ones(self.n_phases, bool)

    @property
    def can_occur(self) -> bool:
        """Whether any outcome is possible."""
        return bool(np.count_nonzero(self.possible))

    def nearly_cancelled(self, total: float) -> bool:
        """Whether intensities that add up to `total` have lost several digits to cancellation."""
        return total == 0

    def cancels(self, values: Array) -> bool:
        """Whether the phases are known to drop out of the expectation of `values`."""
        return False

    def exact_maximum(self, values: Array) -> Guesses | None:
        """Where the expectation of `values` is largest, if there is a way to prove it."""
        return None

    def prove(
        self, values: Array, weights: Array | None, starts: int | None, seed: int
    ) -> Proof | None:
        """A search with a certificate, for the maximum of a ratio, if there is one."""
        return None


class PathAmplitudes(Amplitudes):
    """Amplitudes from the `joint` probability of each outcome (a row) and path (a column)."""

    def __init__(
        self, model: ProbabilityModel, joint: Array, n_phases: int, index: Array | None = None
    ) -> None:
        self.__dict__.update(model=model, joint=joint, n_phases=n_phases, index=index)

    PROVABLE = True

    joint: Array
    index: Array | None
    """The number of each cell's phase, where the outcomes do not share them."""

    @cached_property
    def classical(self) -> Array:
        return np.asarray(self.joint.sum(axis=1))

    @property
    def width(self) -> int:
        return int(self.joint.shape[1])

    @property
    def cost(self) -> int:
        return self.joint.size

    @property
    def free_symbols(self) -> set[Expr]:
        return numbers.free_symbols(self.joint)

    @cached_property
    def lengths(self) -> Array:
        return np.asarray(np.sqrt(numbers.as_floats(self.joint, "Numeric work")))

    @cached_property
    def _aligned(self) -> Array:
        """The amplitudes when all paths point the same way."""
        return np.asarray(np.add.reduce(self.lengths, axis=1))

    def nearly_cancelled(self, total: float) -> bool:
        return bool(total <= CANCELLED * self._aligned[self._aligned.argmax()] ** 2)

    @abstractmethod
    def _sums(self, phasors: Array) -> Array:
        """Each outcome's sum of lengths times `phasors`, whose last axis runs over the phases."""

    @abstractmethod
    def _spread(self, weights: Array) -> Array:
        """The transpose of `_sums`: for each phase, the sum of its lengths times `weights`."""

    def add_paths(self, angles: Array) -> Array:
        sums = self._sums(np.cos(angles)) + 1j * self._sums(np.sin(angles))
        vanishing = abs(sums) <= VANISHING * self._aligned
        if np.count_nonzero(vanishing):
            is_rounding = abs(sums) <= ROUNDING * self._aligned
            sums[is_rounding | vanishing.all(-1, keepdims=True)] = 0
        return np.asarray(sums)

    def pullback(self, angles: Array) -> tuple[Array, Callable[[Array], Array]]:
        cos, sin = np.cos(angles), np.sin(angles)
        real, imaginary = self._sums(cos), self._sums(sin)

        def gradient(weights: Array) -> Array:
            turn = cos * self._spread(weights * imaginary) - sin * self._spread(weights * real)
            return np.asarray(2 * turn)

        return real**2 + imaginary**2, gradient

    def listed(self) -> tuple[Array, Array]:
        if self.index is not None:
            return self.joint, self.index[..., None]
        return self.joint, np.arange(self.n_phases).reshape(1, self.width, -1)

    def select(self, rows: Array) -> Amplitudes:
        index = None if self.index is None else self.index[rows]
        return type(self)(self.model, self.joint[rows], self.n_phases, index)

    def damped(self, visibility: Number) -> PathAmplitudes:
        """With the outcomes of `damped_joint`."""
        index = None if self.index is None else np.vstack([self.index] * 2)
        return type(self)(self.model, damped_joint(self.joint, visibility), self.n_phases, index)

    def same(self, other: Amplitudes) -> bool:
        return self is other or (
            type(other) is type(self) and all(map(np.array_equal, self.listed(), other.listed()))
        )

    @property
    def live(self) -> Array:
        has_several_paths = np.count_nonzero(self.lengths, axis=1) > 1
        return np.asarray(self._spread(has_several_paths.astype(float)) > 0)

    def subs(self, values: Mapping[Expr, Expr]) -> Amplitudes:
        joint = substitute(self.joint, values)
        return type(self)(self._model_at(values), joint, self.n_phases, self.index)

    def cancels(self, values: Array) -> bool:
        return bool(np.count_nonzero(self.joint != 0, axis=1).max() <= 1)


class SharedAmplitudes(PathAmplitudes):
    """One phase for each path, the same for every outcome."""

    def _sums(self, phasors: Array) -> Array:
        return np.asarray(phasors.dot(self.lengths.T))

    def _spread(self, weights: Array) -> Array:
        return np.asarray(weights.dot(self.lengths))

    def _classes(self, values: Array) -> tuple[Array, Array]:
        """Outcomes with proportional amplitudes rise and fall together, so they count as one.

        Gives each class's direction, scaled to add up to 1, and its mean value.
        """
        totals = self.lengths.sum(axis=1)
        rows = np.flatnonzero(totals)
        directions = self.lengths[rows] / totals[rows, None]
        mixing = np.sin(np.arange(1, self.width + 1))  # any will sort equal directions together
        order = np.argsort(directions.dot(mixing))
        directions, rows = directions[order], rows[order]
        changes = abs(np.diff(directions, axis=0)).sum(axis=1)
        is_new = np.append(True, changes > PROPORTIONAL)
        starts, weights = np.flatnonzero(is_new), totals[rows] ** 2
        sums = np.add.reduceat(weights * values[rows], starts)
        return directions[is_new], sums / np.add.reduceat(weights, starts)

    def cancels(self, values: Array) -> bool:
        if super().cancels(values):
            return True
        if self.free_symbols:
            return False
        if numbers.free_symbols(values):
            return len(self._classes(np.zeros(len(values)))[1]) == 1
        means = self._classes(values.astype(float))[1]
        size = min(abs(means).max(), abs(1 - means).max())
        return bool(np.ptp(means) <= PROPORTIONAL * size)

    def exact_maximum(self, values: Array) -> Guesses | None:
        if self.width == 2:  # the value is a ratio of two linear functions of one cosine
            return Guesses([np.array([0, np.pi]), np.zeros(2)])
        directions, means = self._classes(values)
        if len(means) != 2:
            return None
        b, a = directions[np.argsort(means)]
        if polygon.can_cancel(b):
            return Guesses(polygon.cancelling_angles(a, b), float(means.max()))
        return Guesses([polygon.steepest_angles(a, b)])

    def prove(self, values: Array, weights: Array | None, starts: int | None, seed: int) -> Proof:
        return prove_maximum(self.lengths, values, weights, starts, seed)


class WorldAmplitudes(PathAmplitudes):
    """A phase of its own for each world. Rows may be padded with cells of probability 0."""

    index: Array

    def _sums(self, phasors: Array) -> Array:
        return np.asarray(np.einsum("...mh,mh->...m", phasors[..., self.index], self.lengths))

    def _spread(self, weights: Array) -> Array:
        shares = weights[..., None] * self.lengths
        points = np.arange(shares.size // self.index.size)
        slots = self.index.ravel() + self.n_phases * points[:, None]
        totals = np.bincount(slots.ravel(), shares.ravel(), self.n_phases * len(points))
        return totals.reshape(*weights.shape[:-1], self.n_phases)

    def exact_maximum(self, values: Array) -> Guesses:
        # Each outcome ranges by itself. The better ones line up, and the worse ones cancel.
        order = np.flatnonzero(self.possible)
        order = order[np.argsort(-values[order], kind="stable")]
        lengths, values = self.lengths[order], values[order]
        high = lengths.sum(axis=1)
        low = np.maximum(2 * lengths.max(axis=1) - high, 0)
        # An outcome lines up if the others' mean is at most its value: if those above it gain
        # no more over it than those below lose. Sums of one sign keep the rarest outcome.
        gaps = -np.diff(values)
        above = np.cumsum(high**2)[:-1]
        below = np.cumsum(low[::-1] ** 2)[:-1]  # from the worst upward
        gain = np.cumsum(gaps * above)
        loss = np.cumsum(gaps[::-1] * below)[::-1]
        aligned = 1 + np.count_nonzero(gain[:-1] <= loss[1:])
        worse = lengths[aligned:]
        angles = np.zeros(self.n_phases)
        turning = (worse > 0) & (np.count_nonzero(worse, axis=1) > 1)[:, None]
        angles[self.index[order[aligned:]][turning]] = polygon.closing_angles(worse)[turning]
        return Guesses([angles])
