"""Which axes of a table are given, after arithmetic on tables.

For each axis, count the factors that are a distribution of it, less the divisors that are. That is
the axis's *power*. In P(a given b) P(b) / P(a), the power of b is 1 and that of a is 0. So the
result is a distribution of b, and a is given. Bayes' rule then comes out alike in whatever order
it is written.
"""

import operator
from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

from aimaq._support.numbers import Number
from aimaq.core.variable import RandomVariable


class Powers(NamedTuple):
    """The `power` of each axis of a table, and the axes that are `given`."""

    power: Mapping[RandomVariable, Number]
    given: Set[RandomVariable]

    def times(self, other: "Powers") -> "Powers":
        return self._with(other, operator.add, set())

    def over(self, other: "Powers") -> "Powers":
        """Dividing by a distribution of an axis conditions on it."""
        return self._with(other, operator.sub, {v for v, power in other.power.items() if power})

    def to_the(self, exponent: Number) -> "Powers":
        return _settled({v: power * exponent for v, power in self.power.items()}, self.given)

    def _with(
        self, other: "Powers", combine: Callable[[Any, Any], Any], conditions: Set[RandomVariable]
    ) -> "Powers":
        axes = {*self.power, *other.power}
        power = {v: combine(self.power.get(v, 0), other.power.get(v, 0)) for v in axes}
        return _settled(power, self.given | other.given | conditions)


def _settled(power: Mapping[RandomVariable, Number], conditions: Set[RandomVariable]) -> Powers:
    """A condition is no longer given once a distribution of it has been multiplied in."""
    return Powers(power, {axis for axis in conditions if power[axis] <= 0})
