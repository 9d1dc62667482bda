"""The parameters of one fit: which are fixed, and which the groups share."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError, listing
from aimaq._support.immutable import Immutable, altered
from aimaq._support.numbers import Array, Number
from aimaq.fitting.families.family import Family
from aimaq.fitting.families.options import Range, Values
from aimaq.fitting.search.surface import ON_BOUND

FEW = 6  # parameters
THINNING = 4  # random points for each one of an even spread
MARGIN = 1e-12  # this far inside the bounds, a table can still be conditioned on what is unlikely


class Parameters(Immutable):
    """One list of `names` for all groups. A point holds the `free` ones only.

    A group's own parameter is named like "mu[apple]". Data without groups have the one key None.
    """

    def __init__(
        self,
        families: Mapping[Hashable, Family],
        fixed: Values,
        shared: Iterable[str],
        bounds: Mapping[str, Range],
    ) -> None:
        self.families, self.places = dict(families), dict[Hashable, Array]()
        shared, place = list(shared), dict[tuple[Hashable, str], int]()
        for key, family in families.items():
            own = family.parameter_names
            if not len(set(own)) == len(own) == family.parameter_limits().shape[1]:
                raise AimaqError(
                    "A family needs distinct parameter_names, and as many bounds, if any."
                )
            owners = ((None if name in shared else key, name) for name in own)
            self.places[key] = np.array([place.setdefault(o, len(place)) for o in owners], int)
        self.names = tuple(name if key is None else f"{name}[{key}]" for key, name in place)
        self.plain_names = tuple(name for _, name in place)
        for name in shared:
            self._find(name, "share", self.plain_names)
        self.limits = np.empty((2, len(place)))
        for key, family in families.items():
            self.limits[:, self.places[key]] = family.parameter_limits()
        self._narrowed = np.zeros(len(place), bool)
        for name, pair in self._general_first(bounds):
            self._narrow(name, pair)
        self._template = np.where(self.limits[0] == self.limits[1], self.limits[0], np.nan)
        for name, value in self._general_first(fixed):
            for k in self._find(name, "fix", self.names):
                self._template[k] = self._within(k, value)
        self.free = np.flatnonzero(np.isnan(self._template))
        low, high = self.limits[:, self.free]
        margin = np.minimum(MARGIN, (high - low) / 2)
        self.low, self.high = low + margin, high - margin

    def _general_first(self, option: Mapping[str, Any]) -> list[tuple[str, Any]]:
        """So that "mu[apple]" has the last word over "mu"."""
        return sorted(option.items(), key=lambda item: item[0] not in self.plain_names)

    def _find(self, name: str, verb: str, names: tuple[str, ...]) -> list[int]:
        """The places of a parameter. Its plain name stands for it in every group."""
        found = [
            k for k, pair in enumerate(zip(names, self.plain_names, strict=True)) if name in pair
        ]
        if not found:
            raise AimaqError(
                f"There is no parameter {name!r} to {verb}. These are: "
                f"{listing(map(repr, dict.fromkeys(names)))}."
            )
        return found

    def _within(self, k: int, value: Number) -> float:
        low, high = self.limits[:, k]
        if not (numbers.is_real(value) and np.isfinite(float(value)) and low <= value <= high):
            raise AimaqError(
                f"Found {value!r} for {self.names[k]}, but expected a number from {low} to {high}."
            )
        return float(value)

    def _narrow(self, name: str, wanted: Range) -> None:
        for k in self._find(name, "bound", self.names):
            for side, end in enumerate(wanted):
                if math.isfinite(end):
                    self.limits[side, k] = self._within(k, end)
            self._narrowed[k] = np.isfinite(self.limits[:, k]).all()

    @property
    def free_names(self) -> list[str]:
        return [self.names[k] for k in self.free]

    def columns(self, key: Hashable) -> tuple[Array, Array]:
        """A group's free parameters: their places in its family's list, and in a point."""
        own = np.flatnonzero(np.isnan(self._template[self.places[key]]))
        return own, self.free.searchsorted(self.places[key][own])

    def places_of(self, key: Hashable) -> Array:
        """The places of a group's free parameters in a point, in ascending order."""
        return np.sort(self.columns(key)[1])

    @cached_property
    def shared(self) -> Array:
        """For each free parameter, whether several groups have it."""
        places = np.concatenate([self.places_of(key) for key in self.families])
        return np.bincount(places, minlength=len(self.free)) > 1

    def of_group(self, key: Hashable) -> Self:
        """The same, with points that hold one group's free parameters only."""
        kept = self.places_of(key)
        return altered(
            self,
            families={key: self.families[key]},
            free=self.free[kept],
            low=self.low[kept],
            high=self.high[kept],
        )

    def complete(self, points: Array) -> Array:
        """All parameters, from the free ones."""
        full = np.empty((*points.shape[:-1], len(self._template)))
        full[...], full[..., self.free] = self._template, points
        return full

    def on_bounds(self, point: Array) -> Array:
        """The search stops a margin short of a bound. This goes the rest of the way."""
        low, high = self.limits[:, self.free]
        bound = np.where(point - low < high - point, low, high)
        return np.where(abs(point - bound) < ON_BOUND * np.maximum(abs(point), 1), bound, point)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Random points, from the families' starts.

        With few parameters, the values of each are spread evenly, as in a Latin hypercube. Plain
        chance would now and then leave the valley of the best optimum without a start.
        """
        if not 0 < len(self.free) <= FEW < count:
            return self._starts(rng, count)
        pool = self._starts(rng, THINNING * count)
        even = np.sort(pool, axis=0)[rng.integers(THINNING) :: THINNING]
        return np.take_along_axis(even, pool[:count].argsort(axis=0).argsort(axis=0), axis=0)

    def _starts(self, rng: np.random.Generator, count: int) -> Array:
        full = np.empty((count, len(self.names)))
        for key, family in self.families.items():
            for row in full:
                row[self.places[key]] = family.parameter_vector(family.start(rng))
        if self._narrowed.any():  # the family's own starts may all lie outside the new bounds
            low, high = self.limits[:, self._narrowed]
            full[:, self._narrowed] = rng.uniform(low, high, (count, len(low)))
        return full[:, self.free].clip(self.low, self.high)

    def canonical(self, point: Array) -> Array:
        """The families' canonical form, unless it breaks what is fixed, shared or bounded."""
        full = self.complete(point)
        forms = {k: f.canonical(full[self.places[k]]) for k, f in self.families.items()}
        for key, form in forms.items():
            full[self.places[key]] = form
        new = full[self.free].clip(self.low, self.high)
        kept = (np.allclose(self.complete(new)[self.places[k]], form) for k, form in forms.items())
        return new if all(kept) else point
