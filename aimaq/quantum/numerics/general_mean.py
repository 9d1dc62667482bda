"""A query's value where its angles, and perhaps its tables, are formulas of some variables."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import check_size
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.dual import Dual, Operand, value_of
from aimaq._support.numbers.formulas import Formulas
from aimaq._support.numbers.interval import Interval
from aimaq.quantum.numerics.amplitudes import damped_joint
from aimaq.quantum.numerics.angle_map import MAX_DENSE, AngleMap
from aimaq.quantum.numerics.function import Dependence, Function, Unknowns
from aimaq.quantum.numerics.mean import Mean

MAX_LISTED_TERMS = 2**20  # worlds times variables


class Listing(NamedTuple):
    """Every path to every outcome. Its angle is `offsets` + `waves` @ features."""

    joint: Array
    """P(m, h), with the shape (outcomes, paths)."""
    offsets: Array
    """The same shape, or one row for all the outcomes."""
    waves: Array
    """Likewise, with a last axis for the features."""

    def merged(self) -> "Listing":
        """With shared phases, paths that always turn together add up to one."""
        if len(self.waves) > 1 or self.joint.dtype == object:
            return self
        waves, groups = np.unique(self.waves[0], axis=0, return_inverse=True)
        membership = groups.reshape(-1, 1) == np.arange(len(waves))
        sums = (np.sqrt(self.joint) * np.exp(1j * self.offsets)) @ membership
        return Listing(abs(sums) ** 2, np.angle(sums), waves[None])

    def relative(self) -> "Listing":
        """Only differences matter. Measured from the longest path, intervals stay narrowest."""
        sizes = self.joint if self.joint.dtype == float else np.asarray(self.joint != 0)
        sizes = sizes.sum(axis=0, keepdims=True) if len(self.waves) == 1 else sizes
        reference = self.waves[range(len(sizes)), sizes.argmax(axis=1)]
        return self._replace(waves=self.waves - reference[:, None])


class GeneralMean(Function):
    """The sum of u(m) |A(m)|^2 over the sum of |A(m)|^2, as a function of some `unknowns`.

    Args:
        mean: the query, with all its phases free.
        angles: as for an `AngleMap`.
        visibility: what its cos terms are multiplied by.
    """

    def __init__(
        self, mean: Mean, angles: Sequence[str | Expr], visibility: Number, unknowns: Unknowns
    ) -> None:
        self._mean, self._visibility, self._unknowns = mean, visibility, unknowns
        self._angles = AngleMap(angles, unknowns)
        self.n_phases = len(unknowns.places)
        self._symbols = mean.amplitudes.free_symbols | numbers.free_symbols(
            mean.values, np.array([visibility])
        )
        unknowns.check(self._symbols)
        # With plain numbers, the query's own objective is far quicker than `of`.
        self._numeric = None if self._symbols else mean.damped(visibility)

    def of(self, points: Operand) -> Operand:
        _, offsets, waves = self._listing
        lengths, values = self._tables(points)
        features = self._angles.features(points)
        turns = features @ waves.reshape(-1, waves.shape[-1]).T
        theta = turns.reshape(-1, *waves.shape[:2]) + offsets
        real = (np.cos(theta) * lengths).sum(-1)
        imaginary = (np.sin(theta) * lengths).sum(-1)
        return _weighted_mean(real**2 + imaginary**2, values)

    def _tables(self, points: Operand) -> tuple[Operand, Operand]:
        """The lengths sqrt(P(m, h)), and the values u(m)."""
        if not self._symbols:
            return np.sqrt(self._listing.joint), self._values.astype(float)
        known = self._unknowns.values(self._symbols, points)
        joint, values = self._formulas.of(known, like=points.sum(-1))
        return np.sqrt(joint), values

    @cached_property
    def _formulas(self) -> Formulas:
        return Formulas([self._listing.joint, self._values])

    @cached_property
    def _values(self) -> Array:
        return self._mean.values if self._visibility == 1 else np.tile(self._mean.values, 2)

    @property
    def _size(self) -> int:
        worlds = self._mean.amplitudes.width * len(self._values)
        return int(worlds * max(self._angles.weights.shape[1], 1))

    @cached_property
    def _listing(self) -> Listing:
        advice = "Give the symbols values with subs, or measure more variables."
        check_size(self._size, "This search", advice, MAX_LISTED_TERMS, "worlds times variables")
        joint, index = self._mean.amplitudes.listed()
        if self._visibility != 1:
            joint = damped_joint(joint, self._visibility)
            index = index if len(index) == 1 else np.vstack([index] * 2)
        joint = joint if numbers.free_symbols(joint) else joint.astype(float)
        weights = self._angles.weights
        weights = weights if isinstance(weights, np.ndarray) else weights.toarray()
        offsets = self._angles.constants[index].sum(axis=2)
        waves = weights[index].sum(axis=2)
        return Listing(joint, offsets, waves).merged().relative()

    def over(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            return self._numeric.over(self._angles(points)) if self._numeric else self.of(points)

    def with_gradients(self, points: Array) -> tuple[Array, Array]:
        if self._numeric:
            values, gradients = self._numeric.with_gradients(self._angles(points))
            return values, self._angles.pull_back(points, gradients)
        with np.errstate(all="ignore"):
            result = self.of(Dual.of_points(points))
        return result.value, result.derivatives.T

    @property
    def cost(self) -> int:
        return self._numeric.cost if self._numeric else self._size

    @cached_property
    def scale(self) -> float:
        if self._numeric:
            return self._numeric.scale
        known = [abs(float(u)) for u in self._values if not numbers.is_symbolic(u)]
        return max(known, default=0) or 1.0

    @property
    def is_smooth(self) -> bool:
        if self._size > MAX_LISTED_TERMS or self._mean.is_constant:
            return False
        return self._angles.curves.is_smooth and (not self._symbols or self._formulas.is_smooth)

    @cached_property
    def dependence(self) -> Dependence:
        n, places = self.n_phases, self._unknowns.places
        names = [symbol.name for symbol in self._symbols | self._angles.curves.symbols]
        used = [places[name] for name in names if name in places]
        elsewhere = np.isin(np.arange(n), used)
        if self._size <= MAX_DENSE:
            joint, _, waves = self._listing
            possible = joint != 0
            if len(waves) == 1:  # all outcomes share them
                possible = possible.any(axis=0, keepdims=True)
            return Dependence.of_waves(waves[possible][:, :n], elsewhere)
        weights = self._angles.weights[:, :n]
        fractional = abs(weights - np.rint(weights)).sum(axis=0) > 0
        return Dependence(np.where(elsewhere | fractional, 0, 1), None)

    def loose_range(self) -> Interval:
        return self._loose_range

    @cached_property
    def _loose_range(self) -> Interval:
        """The range with every phase free."""
        if self._numeric and self._numeric.amplitudes.PROVABLE:
            low, high = (self._numeric.extreme(sign, None, 0) for sign in (-1, 1))
            return Interval(np.float64(low.outer), np.float64(high.outer))
        if numbers.free_symbols(self._values):
            return super().loose_range()
        return Interval(*map(np.float64, self._mean.limits))


def _weighted_mean(weights: Operand, values: Operand) -> Operand:
    """Along the last axis."""
    # In interval arithmetic the two sums would vary apart. Measured from a rough mean, the first is
    # near 0, and then the second hardly matters.
    w, u = _middle(weights), _middle(values)
    rough = np.nan_to_num((w * u).sum(-1) / w.sum(-1))
    deviations = values - rough[:, None]
    return (weights * deviations).sum(-1) / weights.sum(-1) + rough


def _middle(x: Operand) -> Array:
    x = value_of(x)
    return np.asarray((x.low + x.high) / 2 if isinstance(x, Interval) else x)
