"""A chain's visits as formulas: ratios of polynomials over the determinant of I - Q.

Such a ratio holds just where that determinant is not 0. If a factor of it cancels, and can be 0 for
chances that the chain allows, the formula carries the condition that it is not.
"""

import math
from contextlib import suppress
from functools import cache, reduce
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import sympy

from aimaq._support import numbers
from aimaq._support.errors import UndecidedError, check_size
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.fractions import with_fractions
from aimaq._support.symbolic.claims import compared
from aimaq._support.symbolic.prover import CHECK_EFFORT, solution
from aimaq._support.symbolic.scope import Scope
from aimaq.dynamics.reduction import reduced

Polynomial: TypeAlias = Any

MAX_TERMS = 2**12  # of the determinant
FEW_UNKNOWNS, FEW_TERMS = 4, 32  # with more of both, the search for common factors takes minutes
MAX_MINORS = 2**16
ADVICE = "Give some symbols values with subs."


class Ratios:
    """For the `steps` Q among some states of a `transition`, and their chances of leaving."""

    def __init__(self, transition: Array, steps: Array, exits: Array) -> None:
        self._scope = _scope_of(transition)
        self._moves, self._exits = np.where(np.eye(len(steps), dtype=bool), 0, steps), exits
        self._formula = cache(lambda polynomial: polynomial.as_expr())  # a denominator recurs
        self._vanishing: dict[Polynomial, list[Polynomial]] = {}

    def over_visits(self, starts: Array, rewards: Array | None, power: int) -> Array:
        """`starts` @ (I - Q)^-`power` @ `rewards`."""
        tops, bottom = self._solved(starts, rewards, power)
        return numbers.each(lambda top: self._ratio(top, bottom), tops)

    def shares(self, start: Array, conditional: bool) -> Array:
        """One visit elsewhere and then those from the `start`, all over their total."""
        (tops,), bottom = self._solved(start, None, 1)
        total = sum(tops, bottom)
        return np.array([self._ratio(top, total, conditional) for top in (bottom, *tops)], object)

    def _solved(self, starts: Array, rewards: Array | None, power: int) -> tuple[Array, Polynomial]:
        """Polynomials, and their one denominator, of which the determinant is a factor."""
        rewards = np.eye(len(self._exits), dtype=int) if rewards is None else rewards
        (tops, moves, exits, rewards), scale = _polynomial(
            [starts, self._moves, self._exits, rewards]
        )
        self._check_size(moves, exits, power)
        solve = _by_reduction if scale.ring.ngens <= FEW_UNKNOWNS else _by_minors
        bottom = scale**2
        for _ in range(power if len(exits) else 0):
            tops, determinant = solve(tops, moves, exits)
            tops, bottom = numbers.each(scale.__mul__, tops), bottom * determinant
        return tops @ rewards, bottom

    def _check_size(self, moves: Array, exits: Array, power: int) -> None:
        """The determinant has a term for each tree of steps that leads out (Kirchhoff)."""
        if not len(exits):
            return
        rows, unknowns = np.column_stack([moves, exits]), exits[0].ring.ngens
        terms = numbers.each(len, rows).astype(float)
        trees = np.linalg.slogdet(np.diag(terms.sum(axis=1)) - terms[:, :-1])[1]
        degree = sum(max(sum(powers) for x in row for powers in x) for row in rows)
        monomials = math.comb(power * degree + unknowns, unknowns)
        size = round(math.exp(min(power * trees, math.log(monomials), 40)))
        check_size(size, "This formula", ADVICE, MAX_TERMS, "terms")

    def _ratio(self, top: Polynomial, bottom: Polynomial, conditional: bool = True) -> Expr:
        if not top:
            return sympy.S.Zero
        if top * bottom.LC == bottom * top.LC:
            common, top, bottom = bottom, top.ring(top.LC), top.ring(bottom.LC)
        elif top.ring.ngens <= FEW_UNKNOWNS or max(len(top), len(bottom)) <= FEW_TERMS:
            common, top, bottom = top.cofactors(bottom)
        else:
            return self._formula(top) / self._formula(bottom)
        formula = numbers.tidy(top.as_expr() / bottom.as_expr())
        if not conditional or (vanishing := self._vanishing_part(common, bottom)) == 1:
            return formula
        return sympy.Piecewise((formula, sympy.Ne(vanishing, 0)))

    def _vanishing_part(self, common: Polynomial, bottom: Polynomial) -> Expr:
        """The product of those factors of `common` that can be 0 where `bottom` is not."""
        if common.ring.ngens > FEW_UNKNOWNS and len(common) > FEW_TERMS:
            return common.as_expr()
        if common not in self._vanishing:
            factors = (factor for factor, _ in common.factor_list()[1])
            self._vanishing[common] = [x for x in factors if _can_vanish(x.as_expr(), self._scope)]
        return sympy.Mul(*(x.as_expr() for x in self._vanishing[common] if bottom.rem(x)))


def _polynomial(arrays: list[Array]) -> tuple[list[Array], Polynomial]:
    """The arrays times a common denominator, as polynomials, and that denominator."""
    entries = list({x for array in arrays for x in array.flat})
    exact = [with_fractions(numbers.to_sympy(x)) for x in entries]
    has_unknowns = not all(formula.is_Rational for formula in exact)
    unknowns = sympy.sfield(exact, domain=sympy.QQ)[0].symbols if has_unknowns else "x"
    field = sympy.field(unknowns, sympy.ZZ)[0]
    ratios = [field.from_expr(x.expand()) for x in exact]
    scale = reduce(lambda a, b: a.lcm(b), {ratio.denom for ratio in ratios}, field.ring.one)
    whole = {x: r.numer * scale.quo(r.denom) for x, r in zip(entries, ratios, strict=True)}
    return [numbers.each(whole.__getitem__, array) for array in arrays], scale


def _by_reduction(starts: Array, moves: Array, exits: Array) -> tuple[Array, Polynomial]:
    """The visits times the determinant, and that. It cancels at each step."""
    field = exits[0].ring.to_field()
    visits, pivots = reduced(*(numbers.each(field, array) for array in (starts, moves, exits)))
    determinant = pivots.prod().numer
    return numbers.each(lambda x: x.numer * determinant.quo(x.denom), visits), determinant


def _by_minors(starts: Array, moves: Array, exits: Array) -> tuple[Array, Polynomial]:
    """The same by Cramer's rule, which never has to divide."""
    ring, states = exits[0].ring, tuple(range(len(exits)))
    matrix = -moves
    matrix[states, states] = exits + moves.sum(axis=1)
    last_row = [max(np.flatnonzero(column)) for column in matrix.T]

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Polynomial:
        check_size(minor.cache_info().currsize, "This formula", ADVICE, MAX_MINORS, "minors")
        if not rows or any(last_row[j] < rows[0] for j in columns):
            return ring(int(not rows))
        entries = ((k, matrix[rows[0], j]) for k, j in enumerate(columns) if matrix[rows[0], j])
        terms = ((-1) ** k * x * minor(rows[1:], _without(columns, k)) for k, x in entries)
        return sum(terms, ring.zero)

    adjugate = numbers.each(lambda _: ring.zero, matrix)
    for i, j in product(np.flatnonzero(starts.astype(bool).any(axis=0)).tolist(), states):
        adjugate[i, j] = (-1) ** (i + j) * minor(_without(states, j), _without(states, i))
    return starts @ adjugate, minor(states, states)


def _without(items: tuple[int, ...], place: int) -> tuple[int, ...]:
    return items[:place] + items[place + 1 :]


def as_one_ratio(formula: Expr) -> Expr:
    """A formula in lowest terms, under all the conditions that its parts carry."""
    return sympy.Piecewise(_with_conditions(formula))


def where_not_zero(value: float, formula: Expr, transition: Array) -> Expr:
    """A `value` that holds wherever the `formula`, a chance, holds and is not 0."""
    plain, condition = _with_conditions(formula)
    top = plain.as_numer_denom()[0]  # it is 0 wherever the denominator is
    if 0 < len(top.free_symbols) <= FEW_UNKNOWNS:
        factors = (factor for factor, _ in sympy.factor_list(top)[1])
        top = sympy.Mul(*(x for x in factors if _can_vanish(x, _scope_of(transition))))
    return sympy.Piecewise((value, condition & sympy.Ne(top, 0)))


def _with_conditions(formula: Expr) -> tuple[Expr, Expr]:
    parts = numbers.to_sympy(formula).atoms(sympy.Piecewise)
    plain = numbers.to_sympy(formula).xreplace({part: part.args[0].expr for part in parts})
    conditions = [part.args[0].cond for part in parts]
    if len(plain.free_symbols) <= FEW_UNKNOWNS:
        plain = numbers.tidy(_in_lowest_terms(plain)) if plain.free_symbols else plain
    return plain, sympy.And(*conditions)


def _in_lowest_terms(ratio: Expr) -> Expr:
    """It cancels term by term, since multiplying all out first takes far longer."""
    unknowns = sorted(ratio.free_symbols, key=str)
    try:
        return sympy.field(unknowns, sympy.ZZ)[0].from_expr(ratio).as_expr()
    except ValueError:  # it holds a root, or another function
        return ratio.cancel()


def _scope_of(transition: Array) -> Scope:
    return Scope(row for row in transition if numbers.free_symbols(row))


def _can_vanish(formula: Expr, scope: Scope) -> bool:
    """False only if it is proved that it cannot."""
    if formula.is_zero is False:
        return False
    polynomial = sympy.Poly(formula)
    if polynomial.is_univariate and not polynomial.count_roots():
        return False
    with suppress(UndecidedError):
        return solution(compared(formula, "=="), scope, CHECK_EFFORT) is not None
    return True
