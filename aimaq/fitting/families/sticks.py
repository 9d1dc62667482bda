"""Stick-breaking: any numbers from 0 to 1 as a distribution.

The first value takes the share p1 of a stick of length 1, the second the share p2 of what is left,
and the last value the rest. For three values that gives p1, (1 - p1) p2 and (1 - p1) (1 - p2).
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import assignment_at, cells_in
from aimaq._support.numbers.dual import Dual
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid

EDGE = 1e-15  # keeps derivatives finite at a share of 0 or 1


class Sticks:
    """The shares of one stick for each row of some conditional distributions.

    Args:
        conditions: each variable, with the variables that it is conditioned on.

    Attributes:
        names: what each share is the probability of.
    """

    def __init__(self, conditions: Mapping[RandomVariable, Sequence[RandomVariable]]) -> None:
        self._conditions = conditions
        self._firsts: dict[RandomVariable, int] = {}
        names: list[str] = []
        values_left = []
        for variable, given in conditions.items():
            self._firsts[variable] = len(names)
            for row, offset in product(range(cells_in(given)), range(variable.size - 1)):
                names.append(_name(variable, offset, assignment_at(given, row)))
                values_left.append(variable.size - 1 - offset)
        self.names, self._values_left = tuple(names), np.array(values_left)

    def draw(self, rng: np.random.Generator) -> Array:
        """Random shares, with which each row is Dirichlet(2, ..., 2). So no value is favoured."""
        return np.asarray(rng.beta(2, 2 * self._values_left))

    def signs(self, variable: RandomVariable, worlds: Grid) -> Array:
        """The factors of P(variable given its conditions), in each of some `worlds`.

        The result has the shape (worlds, shares). It is 1 for a factor p, -1 for 1 - p, or else 0.
        """
        rows = worlds.cells(self._conditions[variable]).reshape(-1, 1)
        offsets = worlds.cells([variable]).reshape(-1, 1)
        breaks = np.arange(variable.size - 1)
        places = self._firsts[variable] + rows * len(breaks) + breaks
        signs = np.zeros((len(rows), len(self.names)), np.int8)
        np.put_along_axis(signs, places, (offsets == breaks) * 1 - (offsets > breaks), axis=1)
        return signs


class ShareProducts:
    """Some `constants`, each times the product of the shares that its row of `signs` picks."""

    def __init__(self, signs: Array, constants: Array | float = 1.0) -> None:
        self._signs, self._constants = signs, constants
        # A product has few factors. These are their places in the list 1, each p, each 1 - p.
        n_shares, most_factors = signs.shape[1], abs(signs).sum(axis=1).max(initial=0)
        places = np.where(signs, 1 + np.arange(n_shares) + n_shares * (signs < 0), 0)
        self._places = np.sort(places, axis=1)[:, n_shares - most_factors :].T

    def __call__(self, points: Array) -> Array:
        """The products, with the shape (points, products), from a row of shares for each point."""
        factors = np.hstack([np.ones((len(points), 1)), points, 1 - points])
        return np.asarray(self._constants * factors[:, self._places].prod(axis=1))

    def log_jacobian(self, points: Array) -> Array:
        """The derivatives of their logarithms, with the shape (points, products, shares)."""
        of_share = 1 / np.maximum(points[:, None], EDGE)
        of_rest = 1 / np.maximum(1 - points[:, None], EDGE)
        return np.asarray(self._signs * np.where(self._signs > 0, of_share, of_rest))

    def as_dual(self, points: Array) -> Dual:
        """The products with their derivatives. Other parameters may follow the shares."""
        shares = points[:, : self._signs.shape[1]]
        result = Dual.constant(self(shares), points.shape[1])
        by_share = self.log_jacobian(shares).transpose(2, 0, 1)
        result.derivatives[: shares.shape[1]] = result.value * by_share
        return result


def _name(variable: RandomVariable, offset: int, row: Mapping[RandomVariable, Any]) -> str:
    value = variable.values[offset]
    known = [f"{other}={its_value}" for other, its_value in row.items()]
    if offset:
        known.append(f"{variable}>={value}")
    return f"P({variable}={value} given {', '.join(known)})" if known else f"P({variable}={value})"
