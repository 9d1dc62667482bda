"""Objectives whose variables are any mix of phases and other symbols.

They serve quantities with angles that were set by `subs`, and any search with `subject_to`.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.dual import Operand
from aimaq._support.numbers.interval import Interval
from aimaq._support.tolerances import NOISE
from aimaq.quantum.numerics.objective import Differentiable

MAX_PERIOD = 12  # turns, as for the angle theta / 12


class Unknowns(NamedTuple):
    """Each variable's place in a point, by its name, and the values of the `fixed` symbols."""

    places: Mapping[str, int]
    fixed: Mapping[str, float]

    @staticmethod
    def of(names: Iterable[str], fixed: Mapping[str, float] | None = None) -> Unknowns:
        return Unknowns({name: place for place, name in enumerate(names)}, fixed or {})

    def check(self, symbols: Iterable[Expr]) -> None:
        """Refuse a symbol that has neither a place nor a value."""
        lacking = [s for s in symbols if s.name not in self.places and s.name not in self.fixed]
        numbers.as_floats(np.array(lacking, object), "Numeric work")

    def values(self, symbols: Iterable[Expr], points: Operand) -> dict[str, Operand]:
        """Some symbols by name: a column of the `points`, or a number."""
        names = (symbol.name for symbol in symbols)
        return {
            name: points[:, self.places[name]]
            if name in self.places
            else np.float64(self.fixed[name])
            for name in names
        }


class Dependence(NamedTuple):
    """How a function depends on its variables, as far as that can shorten a search."""

    periods: Array
    """For each variable, after how many turns the function repeats, or 0 if it is not known to."""
    waves: Array | None
    """A periodic variable acts only through the angles waves @ point. None if they are too many."""

    @staticmethod
    def of_waves(waves: Array, elsewhere: Array) -> Dependence:
        """From the `waves`, and a mask of the variables that act in other ways too."""
        return Dependence(np.where(elsewhere, 0, periods_of(waves)), waves)

    def joined(self, other: Dependence) -> Dependence:
        periods = np.lcm(self.periods, other.periods)
        if self.waves is None or other.waves is None:
            return Dependence(periods, None)
        return Dependence(periods, np.vstack([self.waves, other.waves]))


def periods_of(coefficients: Array) -> Array:
    """For each column, the least number of turns that makes all its entries whole, or 0."""
    periods = np.zeros(coefficients.shape[1], int)
    for turns in range(MAX_PERIOD, 0, -1):
        multiples = turns * coefficients
        periods[(abs(multiples - multiples.round()) < NOISE).all(axis=0)] = turns
    return periods


class Function(Differentiable):
    """A function that can also be bounded over boxes. `n_phases` counts all its variables."""

    @abstractmethod
    def of(self, points: Operand) -> Operand:
        """The value at each row of `points`, which may be a `Dual`, an `Interval`, or both."""

    @property
    @abstractmethod
    def is_smooth(self) -> bool:
        """Whether `of` may be given intervals."""

    @property
    @abstractmethod
    def dependence(self) -> Dependence: ...

    def loose_range(self) -> Interval:
        """Limits that hold whatever the variables are."""
        return Interval(np.float64(-np.inf), np.float64(np.inf))

    @property
    def has_mean(self) -> bool:
        """Whether its integral over the phases is proved to be finite. Samples cannot show that."""
        return self.loose_range().is_finite

    def at(self, angles: Array) -> float:
        return float(self.over(angles[None])[0])

    def with_gradient(self, angles: Array) -> tuple[float, Array]:
        values, gradients = self.with_gradients(angles[None])
        return float(values[0]), gradients[0]
