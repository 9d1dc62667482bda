"""The parameters of one fit: which are fixed, which the groups share, and where they may lie."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, product
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError, listing
from aimaq._support.immutable import Immutable, altered
from aimaq._support.numbers import Array, Number
from aimaq.classical.engine.graph import closure
from aimaq.fitting.families.family import Family, Jacobian
from aimaq.fitting.families.options import REST, Order, Range
from aimaq.fitting.families.symbolic import SymbolicFamily
from aimaq.fitting.search.coordinates import Coordinates
from aimaq.fitting.search.surface import ON_BOUND

FEW = 6  # parameters
THINNING = 4  # random points for each one of an even spread
MARGIN = 1e-12  # this far inside the bounds, a table can still be conditioned on what is unlikely
AROUND_ORIGIN = 0.75  # the share of the starts, where the parameters' scale had to be found


class Restrictions(NamedTuple):
    """What a user has said about the parameters, each by name."""

    fixed: Mapping[str, Number] = MappingProxyType({})
    shared: Sequence[str] = ()
    bounds: Mapping[str, Range] = MappingProxyType({})
    orders: Sequence[Order] = ()


class Parameters(Immutable):
    """One list of `names` for all groups. A *point* holds the `free` ones, in their `coordinates`.

    A group's own parameter is named like "mu[apple]". Data without groups have the one key None.

    Attributes:
        places: for each group, the places of its family's parameters among the names.
        limits: the lowest and the highest value of each name, as two rows.
        is_users: which of those limits the user chose.
        orders: rows of three places: a parameter, one that it may not exceed, and whose bound it
            is.
    """

    def __init__(self, families: Mapping[Hashable, Family], options: Restrictions) -> None:
        self.families, self.places = dict(families), dict[Hashable, Array]()
        place: dict[tuple[Hashable, str], int] = {}
        for key, family in families.items():
            own = family.parameter_names
            if not len(set(own)) == len(own) == family.parameter_limits().shape[1]:
                raise AimaqError(
                    "A family needs distinct parameter_names, and as many bounds, if any."
                )
            owners = ((None if name in options.shared else key, name) for name in own)
            places = [place.setdefault(owner, len(place)) for owner in owners]
            self.places[key] = np.array(places, int)
        self.names = tuple(name if key is None else f"{name}[{key}]" for key, name in place)
        self.plain_names = tuple(name for _, name in place)
        for name in options.shared:
            self._find(name, "share", self.plain_names)

        self.limits = np.empty((2, len(place)))
        self.is_users = np.zeros((2, len(place)), bool)
        self._redrawn = np.zeros(len(place), bool)  # the family's starts may miss their new range
        self._set_limits(options.bounds)
        low, high = self.limits
        self._template = np.where(low == high, low, np.nan)  # the fixed values
        for name, value in self._general_first(options.fixed):
            for k in self._find(name, "fix", self.names):
                self._template[k] = self._within(k, value)
        self.orders = self._ordered(options.orders)
        self.free = np.flatnonzero(np.isnan(self._template))
        self.coordinates = Coordinates(np.zeros(len(self.free)))
        self._rescaled = np.zeros(len(self.free), bool)

    # Reading the options.

    def _set_limits(self, bounds: Mapping[str, Range]) -> None:
        for key, family in self.families.items():
            places = self.places[key]
            self.limits[:, places] = family.parameter_limits()
            if isinstance(family, SymbolicFamily):
                self.is_users[:, places] = family.users_bounds
            elif REST in bounds and family.units is None:
                for k in places[np.isinf(self.limits[:, places]).any(axis=0)]:
                    if not {self.names[k], self.plain_names[k]} & bounds.keys():
                        self._narrow(k, np.clip(bounds[REST], *self.limits[:, k]))
        for name, wanted in self._general_first(bounds):
            for k in self._find(name, "bound", self.names) if name != REST else ():
                self._narrow(k, wanted)

    def _narrow(self, k: int, wanted: Iterable[float]) -> None:
        for side, end in enumerate(wanted):
            if math.isfinite(end) and end != self.limits[side, k]:
                self.limits[side, k] = self._within(k, end)
                self.is_users[side, k] = True
        self._redrawn[k] = np.isfinite(self.limits[:, k]).all()

    def _ordered(self, orders: Sequence[Order]) -> Array:
        """The orders among free parameters. Each also narrows the limits of its two."""
        owners = self._owners_of_pairs(orders)
        if owners:
            self._check_no_circle(list(owners))
            self._narrow_by(list(owners))
        is_free = np.isnan(self._template)
        rows = np.array([(*pair, owner) for pair, owner in owners.items()], int).reshape(-1, 3)
        return np.asarray(rows[is_free[rows].all(axis=1)])

    def _owners_of_pairs(self, orders: Sequence[Order]) -> dict[tuple[int, int], int]:
        """For each pair of a lower and an upper parameter, the one whose bound the other is."""
        families = self.families.values()
        own = (family.orders for family in families if isinstance(family, SymbolicFamily))
        owners = {}
        for order in dict.fromkeys(chain(orders, *own)):
            lowers = self._find(order.lower, "bound by", self.names)
            uppers = self._find(order.upper, "bound by", self.names)
            is_by_group = len(lowers) > 1 and len(uppers) > 1
            pairs = zip(lowers, uppers, strict=False) if is_by_group else product(lowers, uppers)
            for lower, upper in pairs:
                owners[lower, upper] = lower if order.owner == order.lower else upper
        return owners

    def _check_no_circle(self, pairs: Sequence[tuple[int, int]]) -> None:
        above: dict[int, list[int]] = {k: [] for k in range(len(self.names))}
        for lower, upper in pairs:
            above[lower].append(upper)
        for lower, upper in pairs:
            if lower in closure([upper], above):
                raise AimaqError(
                    f"The bounds go round in a circle at {self.names[lower]}. To make parameters "
                    "equal, write the model with one symbol for them."
                )

    def _narrow_by(self, pairs: Sequence[tuple[int, int]]) -> None:
        is_free = np.isnan(self._template)
        low, high = np.where(is_free, self.limits, self._template)
        for _ in pairs:  # each round passes the limits on by one more pair
            for lower, upper in pairs:
                high[lower] = min(high[lower], high[upper])
                low[upper] = max(low[lower], low[upper])
        if (low > high).any():
            name = self.names[(low > high).argmax()]
            raise AimaqError(f"The bounds leave no value for {name}. Check their order.")
        is_narrower = (self.limits != [low, high]).any(axis=0)
        for k in np.flatnonzero(is_free & is_narrower):
            self._narrow(int(k), (low[k], high[k]))
        is_pinned = is_free & (low == high)
        self._template[is_pinned] = low[is_pinned]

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

    def given(self, option: Mapping[str, Number]) -> Array:
        """Some values by name as a row of the free parameters, with NaN for the others."""
        values = np.full(len(self.names), np.nan)
        for name, value in self._general_first(option):
            for k in self._find(name, "start", self.names):
                values[k] = self._within(k, value)
        return values[self.free]

    # Groups.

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
        is_own = np.isin(self.orders, self.free[kept]).all(axis=1)
        return altered(
            self,
            families={key: self.families[key]},
            free=self.free[kept],
            orders=self.orders[is_own],
            coordinates=self.coordinates.part(kept),
            _rescaled=self._rescaled[kept],
        )

    # Points and values.

    def in_coordinates(self, coordinates: Coordinates, rescaled: Array | None = None) -> Self:
        """The `rescaled` parameters lie around the origin, wherever their family's starts are."""
        rescaled = np.zeros(len(self.free), bool) if rescaled is None else rescaled
        return altered(self, coordinates=coordinates, _rescaled=rescaled)

    @cached_property
    def box(self) -> Array:
        """The limits of a point's entries, as two rows."""
        coordinates = self.coordinates
        return np.asarray((self.limits[:, self.free] - coordinates.origin) / coordinates.units)

    @cached_property
    def _margin(self) -> Array:
        low, high = self.box
        return np.asarray(np.minimum(MARGIN, (high - low) / 2))

    @cached_property
    def low(self) -> Array:
        return np.asarray(self.box[0] + self._margin)

    @cached_property
    def high(self) -> Array:
        return np.asarray(self.box[1] - self._margin)

    def complete(self, points: Array) -> Array:
        """The values of all the parameters, at some points."""
        full = np.empty((*points.shape[:-1], len(self._template)))
        full[...] = self._template
        full[..., self.free] = self.coordinates.values(points)
        if self.coordinates.axes is None:
            return full
        # A change of coordinates rounds, but a parameter on its bound has exactly that value.
        low, high = self.limits[:, self.free]
        values = np.where(points <= self.box[0], low, full[..., self.free])
        values = np.where(points >= self.box[1], high, values)
        full[..., self.free] = values.clip(low, high)
        return full

    def points(self, values: Array) -> Array:
        """The points at which the free parameters have these values, or the nearest inside."""
        return np.asarray(self.coordinates.points(values).clip(self.low, self.high))

    def on_bounds(self, point: Array) -> Array:
        """The search stops a margin short of a bound. This goes the rest of the way."""
        low, high = self.box
        bound = np.where(point - low < high - point, low, high)
        is_near = abs(point - bound) < ON_BOUND * np.maximum(abs(point), 1)
        return np.where(is_near, bound, point)

    def order_slack(self, points: Array) -> tuple[Array, Jacobian]:
        """How far each of the `orders` is from being broken, in the smaller unit of its two."""
        lower, upper = self.free.searchsorted(self.orders[:, :2]).T
        units, values = self.coordinates.units, self.coordinates.values(points)
        unit = np.minimum(units[lower], units[upper])
        axes = self.coordinates.directions * units[:, None]
        gradients = (axes[upper] - axes[lower]) / unit[:, None]
        slack = (values[:, upper] - values[:, lower]) / unit
        return slack, lambda rows: np.tile(gradients, (len(rows), 1, 1))

    def canonical(self, point: Array) -> Array:
        """The families' canonical form, unless it breaks what is fixed, shared or bounded."""
        full = self.complete(point)
        forms = [
            (self.places[key], family.canonical(full[self.places[key]]))
            for key, family in self.families.items()
        ]
        if all(np.array_equal(form, full[places]) for places, form in forms):
            return point
        for places, form in forms:
            full[places] = form
        new = self.points(full[self.free])
        values = self.complete(new)
        kept = all(np.allclose(values[places], form) for places, form in forms)
        lower, upper = values[self.orders[:, :2]].T
        return new if kept and (lower <= upper).all() else point

    # Random points.

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Random points, from the families' starts.

        With few parameters, the values of each are spread evenly, as in a Latin hypercube. Plain
        chance would now and then leave the valley of the best optimum without a start.
        """
        if not 0 < len(self.free) <= FEW < count:
            return self.in_order(self._starts(rng, count))
        pool = self._starts(rng, THINNING * count)
        even = np.sort(pool, axis=0)[rng.integers(THINNING) :: THINNING]
        ranks = pool[:count].argsort(axis=0).argsort(axis=0)
        return self.in_order(np.take_along_axis(even, ranks, axis=0))

    def _starts(self, rng: np.random.Generator, count: int) -> Array:
        full = np.empty((count, len(self.names)))
        for key, family in self.families.items():
            for row in full:
                row[self.places[key]] = family.parameter_vector(family.start(rng))
        if self._redrawn.any():
            low, high = self.limits[:, self._redrawn]
            full[:, self._redrawn] = rng.uniform(low, high, (count, len(low)))
        points = self.points(full[:, self.free])
        if self._rescaled.any():
            # The tangent of an even angle is mostly near 1, and sometimes far out (Cauchy).
            angles = rng.uniform(np.arctan(self.low), np.arctan(self.high), points.shape)
            is_open = np.isinf(self.high - self.low)
            is_chosen = is_open | (rng.random((count, 1)) < AROUND_ORIGIN)
            points = np.where(self._rescaled & is_chosen, np.tan(angles), points)
        return points

    def near_origin(self, points: Array) -> Array:
        """The points, with the rescaled parameters drawn in to where the predictions respond."""
        near = np.where(self._rescaled, np.tanh(points), points)
        return self.in_order(near.clip(self.low, self.high))

    def in_order(self, points: Array) -> Array:
        """The points with each pair swapped that breaks one of the `orders`, until none does."""
        if not len(self.orders):
            return points
        values = np.array(self.coordinates.values(points))
        pairs = self.free.searchsorted(self.orders[:, :2])
        for _ in pairs:
            for pair in pairs:
                values[:, pair] = np.sort(values[:, pair], axis=1)
        return self.points(values)
