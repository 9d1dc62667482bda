"""Where a chain ends: it passes its transient states, and then stays in one closed class.

With symbols, a step's chance may be 0, and the classes are then others. So even an answer of 0 or
infinity says where it holds.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array
from aimaq.classical.engine.graph import closure
from aimaq.dynamics.classes import CommunicatingClass, classes_of, possible
from aimaq.dynamics.states import Starts
from aimaq.dynamics.visits import has_formulas, over_visits, shares_in, simplest, unless_zero
from aimaq.dynamics.waiting import WaitingTime


class LongRun:
    """For a transition `matrix`, whose states are numbers. Each row of `starts` is a start."""

    def __init__(self, matrix: Array) -> None:
        self._matrix = matrix

    @cached_property
    def successors(self) -> dict[int, list[int]]:
        return {state: possible(row) for state, row in enumerate(self._matrix)}

    @cached_property
    def classes(self) -> list[CommunicatingClass]:
        return classes_of(self.successors)

    @cached_property
    def closed(self) -> list[list[int]]:
        return [list(own.values) for own in self.classes if own.closed]

    @cached_property
    def _recurrent(self) -> list[int]:
        return [state for own in self.closed for state in own]

    def reached(self, starts: Array) -> set[int]:
        return set(closure((state for row in starts for state in possible(row)), self.successors))

    def limits(self, starts: Array) -> Array:
        """Each closed class's chance, spread by its stationary shares."""
        limits, reached = numbers.zeros(starts.shape, self._matrix), self.reached(starts)
        for own in (own for own in self.closed if own[0] in reached):
            limits[:, own] = np.outer(self._chances(own, starts), shares_in(self._matrix, own))
        if has_formulas(self._matrix):
            for limit, start in zip(limits, starts[:, None], strict=True):
                limit[self._transient(start)] = self._if_absorbed(0, start)
        return simplest(limits)

    def settled_limits(self, starts: Array) -> Array:
        """The `limits`, on the condition that the symbols make no closed class periodic."""
        limits = self.limits(starts)
        if not has_formulas(self._matrix):
            return limits
        reached = self.reached(starts)
        classes = (own for own in self.closed if own[0] in reached)
        returns = (chance for own in classes for chance in self._coprime_returns(own))
        conditional_one = math.prod(unless_zero(1, x, self._matrix) for x in returns)
        return limits if conditional_one == 1 else simplest(limits * conditional_one)

    def _coprime_returns(self, closed: Sequence[int]) -> Iterator[numbers.Expr]:
        """The long-run chances of being back after some numbers of steps, whose gcd is 1."""
        shares = shares_in(self._matrix, closed, conditional=False)
        step = power = self._matrix[np.ix_(closed, closed)]
        length, period = 1, 0
        while True:
            if math.gcd(period, length) != period and possible(power.diagonal()):
                period = math.gcd(period, length)
                yield shares @ power.diagonal()
            if period == 1:
                return
            length, power = length + 1, power @ step

    def visits(self, starts: Array) -> Array:
        counts = numbers.zeros(starts.shape, self._matrix)
        if transient := self._transient(starts):
            counts[:, transient] = over_visits(self._matrix, transient, starts, None)
        if has_formulas(self._matrix):
            shares = self.limits(starts)[:, self._recurrent]
            counts[:, self._recurrent] = numbers.each(self._infinite_unless_zero, shares)
            return counts
        for own in self.closed:
            counts[:, own] = np.where(
                self._wait(own, starts).can_end[:, None], math.inf, counts[:, own]
            )
        return counts

    def return_times(self, starts: Array) -> Array:
        """From starts that are each sure of one state: 1 over its share, or infinity (Kac)."""
        homes = [possible(start)[0] for start in starts]
        times = np.full(len(self._matrix), math.inf, self._matrix.dtype)
        for own in (own for own in self.closed if not set(own).isdisjoint(homes)):
            with np.errstate(divide="ignore", over="ignore"):
                times[own] = simplest(1 / shares_in(self._matrix, own))
        for home, start in zip(homes, starts[:, None], strict=True):
            if has_formulas(self._matrix) and home not in self._recurrent:
                times[home] = self._if_absorbed(math.inf, start)
        return times[homes]

    def _transient(self, starts: Array) -> list[int]:
        return sorted(self.reached(starts).difference(self._recurrent))

    def _wait(self, goal: Sequence[int], starts: Array) -> WaitingTime:
        return WaitingTime(self._matrix, self.successors, list(goal), Starts(starts, (), ()))

    def _chances(self, goal: Sequence[int], starts: Array) -> Array:
        return self._wait(goal, starts).chances

    def _if_absorbed(self, value: float, start: Array) -> numbers.Expr:
        return unless_zero(value, self._chances(self._recurrent, start)[0], self._matrix)

    def _infinite_unless_zero(self, share: numbers.Expr) -> numbers.Expr:
        return share if share == 0 else unless_zero(math.inf, share, self._matrix)
