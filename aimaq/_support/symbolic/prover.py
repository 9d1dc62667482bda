"""Find a point that meets a claim, or prove that there is none.

A claim is proved when no point meets its assumptions and breaks it. That is the method of
Fitelson's PrSAT, here also for roots and phases.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, cycle, islice
from typing import NamedTuple

import sympy

from aimaq._support.errors import UndecidedError, listing
from aimaq._support.symbolic.algebra import Expr
from aimaq._support.symbolic.algebraic import Algebraic
from aimaq._support.symbolic.checking import holds
from aimaq._support.symbolic.claims import (
    TYPED_DIGITS,
    Claim,
    Values,
    beyond_rounding,
    compared,
    every,
    formulas_in,
    is_rounded,
    within_rounding,
)
from aimaq._support.symbolic.guesses import guesses
from aimaq._support.symbolic.polynomials import Polynomials, Spelling, TooLong, spellings
from aimaq._support.symbolic.scope import Scope, suits
from aimaq._support.symbolic.solver import GaveUp, Solver, Stuck
from aimaq._support.symbolic.wishes import ask, pins, simpler_solutions

STEPS = 20_000_000  # of the solver, at effort=1. They take about ten seconds
CHECK_EFFORT = 0.05  # for a proof that nobody asked for
FIRST_TURN = 40_000  # steps
GROWTH = 3  # from one round of turns to the next
STEPS_OF_A_PRODUCT = 3  # what multiplying two terms in Python is charged
STEPS_IF_STUCK = 2_000_000
LEAST_WAYS, PINNED_WAYS = 12, 6  # in a round
GUESSES = 32  # that are checked exactly
FALSE_SOLUTIONS = 8  # with so many, the solver has too few facts about some function
SHARE_FOR_NO_ZEROS = 1 / 8  # of the effort
OTHER_SPELLINGS = 3  # in which to look for an example that is short, and has no roots
SHORT = 6  # characters in a value


def solution(claim: Claim, scope: Scope, effort: float = 1, simple: bool = False) -> Values | None:
    """A point of the scope at which the claim holds, or None if it is proved that there is none.

    It has a value for each symbol that bears on the claim. If it is to be `simple`, it has as few
    zeros and as small denominators as are easily found. Otherwise it raises `UndecidedError`.
    """
    scope = scope.split(formulas_in(claim).free_symbols)[0]
    hunt = _Hunt(beyond_rounding(claim), scope, effort)
    point = hunt.simple_point() if simple else hunt.point()
    may_hang_on_rounding = point is None and is_rounded(formulas_in(claim))
    if may_hang_on_rounding and _Hunt(within_rounding(claim), scope, effort).point() is not None:
        raise UndecidedError(
            "Cannot decide the claim, since it turns on the last digits of rounded floats: those "
            f"with over {TYPED_DIGITS} digits. Write the numbers of the model and of the claim as "
            "Fractions, such as Fraction(34, 100)."
        )
    return point


class _Way(NamedTuple):
    """One way to put the problem. Any but a `pinned` one can show that there is no solution."""

    spelling: int
    seed: int = 0
    pinned: bool = False


class _Hunt:
    """Tries simple points first. Then it gives each way a short turn, and then longer ones."""

    def __init__(self, claim: Claim, scope: Scope, effort: float) -> None:
        self.claim, self.scope, self.effort = claim, scope, effort
        self._solver = Solver()
        self._written: dict[int, Polynomials] = {}
        self._found: tuple[_Way, list[Expr]] | None = None

    def point(self) -> Values | None:
        guessed = filter(self._is_met, islice(guesses(self.claim, self.scope), GUESSES))
        return self._solved() if (guess := next(guessed, None)) is None else guess

    def simple_point(self) -> Values | None:
        if (point := self.point()) is None:
            return None
        if self._flaws(point)[0]:
            positive = every(self.claim, *(compared(x, ">") for x in self.scope.entries))
            inside = _Hunt(positive, self.scope, self.effort * SHARE_FOR_NO_ZEROS)
            with suppress(UndecidedError):
                if (other := inside._solved()) is not None:
                    return inside._simplest(other)
        return self._simplest(point)

    def _flaws(self, point: Values) -> tuple[int, int, int]:
        """How many zeros and irrational numbers it has, and how long it is."""
        entries = [entry.xreplace(point) for entry in self.scope.entries]
        irrational = sum(not x.is_Rational for x in entries)
        return entries.count(0), irrational, sum(len(str(x)) for x in point.values())

    def _simplest(self, point: Values) -> Values:
        if self._found is None:  # a guess
            return point
        way, numbers = self._found
        others = (place for place in range(len(self._spellings))[::-1] if place != way.spelling)
        for place in [way.spelling, *islice(others, OTHER_SPELLINGS)]:
            with suppress(TooLong, GaveUp):
                written = self._polynomials(place, FIRST_TURN)
                start = numbers if place == way.spelling else None
                simpler = simpler_solutions(self._solver, written, start, way.seed)
                points = (self._point(written, own) for own in simpler)
                point = min([point, *filter(self._is_met, points)], key=self._flaws)
            _, irrational, length = self._flaws(point)
            if not irrational and length <= SHORT * len(point):
                break
        return point

    @cached_property
    def _whole_claim(self) -> Claim:
        return every(self.scope.claim(formulas_in(self.claim).free_symbols), self.claim)

    def _is_met(self, point: Values) -> bool:
        return all(map(suits, point, point.values())) and holds(self._whole_claim, point)

    @cached_property
    def _problem(self) -> Algebraic:
        return Algebraic(self.claim, self.scope)

    @cached_property
    def _spellings(self) -> list[Spelling]:
        return list(spellings(self._problem))

    def _solved(self) -> Values | None:
        steps_left, false_solutions, stuck = STEPS * self.effort, 0, set[_Way]()
        for way, steps in self._turns():
            if steps_left <= 0 or false_solutions == FALSE_SOLUTIONS:
                break
            steps_left -= steps
            try:
                numbers = None if way in stuck else self._numbers(way, steps)
            except Stuck:
                stuck.add(way)
                steps_left -= STEPS_IF_STUCK
            except (TooLong, GaveUp):
                continue
            if way in stuck or (numbers is None and way.pinned):
                continue
            if numbers is None:
                return None
            if self._is_met(point := self._point(self._written[way.spelling], numbers)):
                self._found = way, numbers
                return point
            false_solutions += 1
        raise self._undecided(false_solutions > 0)

    def _turns(self) -> Iterator[tuple[_Way, int]]:
        """Each spelling, some of them with pins, and then in other orders of the unknowns."""
        places = range(len(self._spellings))
        seeds = count(1)
        for round_ in count():
            steps = FIRST_TURN * GROWTH**round_
            for place in places:
                yield _Way(place), steps
                if place in places[:PINNED_WAYS]:
                    yield _Way(place, next(seeds), pinned=True), FIRST_TURN
            for place in islice(cycle(places), max(LEAST_WAYS - len(places), 0)):
                yield _Way(place, next(seeds)), steps

    def _numbers(self, way: _Way, steps: int) -> list[Expr] | None:
        written = self._polynomials(way.spelling, steps)
        if way.pinned:
            return ask(self._solver, written, pins(written, way.seed), steps)
        return ask(self._solver, written, [], steps, way.seed)

    def _polynomials(self, place: int, steps: int) -> Polynomials:
        if place not in self._written:
            products = steps // STEPS_OF_A_PRODUCT
            self._written[place] = Polynomials(self._problem, self._spellings[place], products)
        return self._written[place]

    def _point(self, written: Polynomials, numbers: Sequence[Expr]) -> Values:
        point = self._problem.point(written.values(numbers))
        return {s: sympy.Integer(round(x)) if s.is_integer else x for s, x in point.items()}

    def _undecided(self, lacks_facts: bool) -> UndecidedError:
        integers = [f"the integer {s}" for s in self._problem.symbols if s.is_integer]
        angles = [f"the angle {angle.formula}" for angle in self._problem.angles]
        if lacks_facts:
            unknown = listing([*self._problem.curves, *integers] or angles, 4)
            advice = (
                f"The solver knows too little about {unknown:.200}. Add what it needs to know to "
                "assuming=, or give some symbols values with subs."
            )
        else:
            advice = (
                f"Allow more work with effort={10 * self.effort:g}. Or make it smaller: use fewer "
                "variables, give some symbols values with subs, or assume more."
            )
            if len(angles) > 1:
                advice += " For the range of a quantum probability p, ask p.bounds()."
        return UndecidedError(
            f"Cannot decide the claim: neither a proof nor a counterexample was found. {advice}"
        )
