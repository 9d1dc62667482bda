"""Algebra that knows that some formulas are probabilities.

Interference is a polynomial in the *roots* of a table's entries, and not in the entries. So each
entry p is written as r^2 with r > 0. The squares of a row add up to 1, and multiplying terms by
that total until all have one degree gives a polynomial one form, in which its factors show.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import sympy

from aimaq._support.errors import TooLargeError, check_size
from aimaq._support.numbers.fractions import with_fractions
from aimaq._support.symbolic.algebra import Expr, count_terms, is_quick_to_factor, upright
from aimaq._support.symbolic.scope import Scope

MAX_TERMS = 8_000  # of a numerator and a denominator, multiplied out
MAX_FACTORED = 12  # unknowns in a polynomial that has factors
MAX_SIMPLIFIED = 24  # operations in a formula that sympy's own simplify is given
MAX_SERIES = 150  # operations
ADVICE = "Give some symbols values with subs, or measure more variables."


def root_of(value: Expr, scope: Scope) -> Expr:
    """The root of a product of entries, always spelt in one way. sqrt(p^2 q) is p sqrt(q)."""
    if any(x.is_Add and x not in scope.primitives for x in sympy.Mul.make_args(value)):
        is_plain = is_quick_to_factor(value) and not value.has(sympy.Float)
        value = upright(sympy.factor(value)) if is_plain else value
    outside, inside = sympy.S.One, []
    for factor in sympy.Mul.make_args(value):
        base, power = factor.as_base_exp()
        is_square = power.is_Integer and abs(power) > 1 and _is_entry(base, scope)
        outside *= base ** (power // 2) if is_square else 1
        inside.append(base ** (power % 2) if is_square else factor)
    return outside * sympy.sqrt(sympy.Mul(*inside))


def _is_entry(formula: Expr, scope: Scope) -> bool:
    """Whether it is not negative, as an entry is, or x if x / 2 is one."""
    return scope.is_nonnegative(formula) or formula in scope.primitives


def with_totals_of_one(formula: Expr, scope: Scope) -> Expr:
    """With 1 for each row that stands whole in a sum."""
    rows = [sympy.Add(*table.flat) for table in scope.tables]

    def shortened(total: Expr) -> Expr:
        for row in rows:
            if row.is_Add and set(row.args) <= set(total.args):
                total = total - row + 1
        return total

    return formula.replace(lambda part: part.is_Add, shortened) if rows else formula


def factored(formula: Expr, scope: Scope) -> Expr:
    """As a product, with a root for each entry."""
    roots = _Roots(formula, scope)
    return roots.restored(roots.factored(roots.written(formula)))


def simplified(formula: Expr, scope: Scope, **options: Any) -> Expr:
    """The shortest of a few forms that are equal wherever the tables are distributions."""
    roots = _Roots(formula, scope)
    written = roots.written(formula)
    forms = [with_totals_of_one(formula, scope)]
    with suppress(TooLargeError):
        forms.append(roots.restored(roots.factored(written)))
    shortest = min(forms, key=sympy.count_ops)
    if options or sympy.count_ops(shortest) <= MAX_SIMPLIFIED:
        forms.append(roots.restored(roots.written(shortest).simplify(**options)))
    return min(forms, key=sympy.count_ops)


def series(formula: Expr, scope: Scope, x: Expr, x0: Expr, n: int, side: str) -> Expr:
    """The series in `x` around `x0`, below the order `n`, with each coefficient simplified."""
    check_size(sympy.count_ops(formula), "This series", ADVICE, MAX_SERIES, "operations")
    roots = _Roots(formula, scope, varying=x)
    own = sympy.Dummy("x", positive=True) if _is_entry(x, scope) else x
    written = roots.written(formula).xreplace({x: own})
    if _is_analytic(written, own, x0, roots):
        terms, rest = _taylor(written, own, x0, n)
    else:
        exact = with_fractions(written)  # sympy cannot expand the root of a sum of floats
        terms, rest = _by_power(exact.series(own, x0, n, side), own)
        if exact != written:
            terms = {power: sympy.nfloat(coefficient) for power, coefficient in terms.items()}

    def short(coefficient: Expr) -> Expr:
        with suppress(TooLargeError):
            coefficient = roots.factored(coefficient)
        return roots.restored(coefficient)

    parts = (short(coefficient) * power for power, coefficient in terms.items())
    return sympy.Add(*parts, rest).xreplace({own: x})


def _is_analytic(formula: Expr, x: Expr, x0: Expr, roots: _Roots) -> bool:
    """Whether it is a ratio of waves and polynomials in x, whose divisors are not 0 at x0."""
    functions = {part.func for part in formula.atoms(sympy.Function) if part.has(x)}
    powers = [part for part in formula.atoms(sympy.Pow) if part.has(x)]
    is_ratio = functions <= {sympy.cos, sympy.sin} and all(part.exp.is_Integer for part in powers)
    divisors = (part.base.xreplace({x: x0}) for part in powers if part.exp.is_negative)
    return bool(is_ratio and x0.is_finite and all(roots.factored(y) != 0 for y in divisors))


def _taylor(formula: Expr, x: Expr, x0: Expr, n: int) -> tuple[dict[Expr, Expr], Expr]:
    """The coefficient of each power, and the rest. sympy's series would multiply them out."""
    terms = {}
    for order in range(n):
        value = formula.xreplace({x: x0}) / math.factorial(order)
        terms[(x - x0) ** order] = sympy.together(value)
        formula = formula.diff(x)
    return terms, sympy.O((x - x0) ** n, (x, x0)) if formula != 0 else formula


def _by_power(whole: Expr, x: Expr) -> tuple[dict[Expr, Expr], Expr]:
    """The same, from a series of sympy's, which also knows roots, logarithms and poles."""
    terms: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(whole.removeO()):
        coefficient, power = term.as_independent(x, as_Add=False)
        terms[power] = terms.get(power, sympy.S.Zero) + coefficient
    return terms, whole.getO() or sympy.S.Zero


class _Roots:
    """A root for each entry that bears on a formula, but for those that hold a `varying` symbol."""

    def __init__(self, formula: Expr, scope: Scope, varying: Expr = None) -> None:
        scope = scope.split(formula.free_symbols)[0]
        entries = (x for x in scope.primitives if varying not in x.free_symbols)
        self._roots = {x: sympy.Dummy(f"r{k}", positive=True) for k, x in enumerate(entries)}
        self._squares = {x: root**2 for x, root in self._roots.items()}
        rows = (sympy.Add(*map(self._square, table.flat)) for table in scope.tables)
        self._rows = [row for row in dict.fromkeys(rows) if self._is_sum_of_squares(row)]

    def _square(self, entry: Expr) -> Expr:
        content, primitive = entry.as_content_primitive()
        return content * self._squares.get(primitive, primitive)

    def _is_sum_of_squares(self, row: Expr) -> bool:
        squares = set(self._squares.values())
        return row.is_Add and all(term in squares for term in row.as_coefficients_dict())

    def written(self, formula: Expr) -> Expr:
        powers = (x for x in formula.atoms(sympy.Pow) if x.exp.is_Rational and x.exp.q == 2)
        formula = formula.xreplace({x: self._root(x.base) ** x.exp.p for x in powers})
        return formula.xreplace({x: square for x, square in self._squares.items() if x.is_Symbol})

    def _root(self, value: Expr) -> Expr:
        product, others = sympy.S.One, []
        for factor in sympy.Mul.make_args(value):
            base, power = factor.as_base_exp()
            content, primitive = base.as_content_primitive()
            if primitive in self._roots and power.is_Integer:
                product *= (sympy.sqrt(content) * self._roots[primitive]) ** power
            else:
                others.append(factor)
        return product * sympy.sqrt(self.written(sympy.Mul(*others)))

    def restored(self, formula: Expr) -> Expr:
        """In the entries again, with one root in each product."""
        entries = {root: entry for entry, root in self._roots.items()}

        def restore(part: Expr) -> Expr:
            if not part.has(*entries):
                return part
            outside, inside = [], []
            for factor in sympy.Mul.make_args(part):
                base, power = factor.as_base_exp()
                if base in entries and power.is_Integer:
                    outside.append(entries[base] ** int(power / 2))
                    inside.append(entries[base] ** (power - 2 * int(power / 2)))
                else:
                    outside.append(
                        factor.func(*map(restore, factor.args)) if factor.args else factor
                    )
            return sympy.Mul(*outside, sympy.sqrt(sympy.Mul(*inside)))

        return restore(formula)

    def factored(self, formula: Expr) -> Expr:
        top, bottom = _as_ratio(formula)
        factors = {1: self._factors(top), -1: [x for part in bottom for x in self._factors(part)]}
        return sympy.Mul(*(x**sign for sign, own in factors.items() for x in own))

    def _factors(self, formula: Expr) -> list[Expr]:
        check_size(count_terms(formula), "Factoring this", ADVICE, MAX_TERMS, "terms")
        if formula.is_number or formula.has(sympy.Float):  # factoring floats only adds noise
            return [sympy.expand(formula)]
        rows = [row for row in self._rows if row.free_symbols & formula.free_symbols]
        ring, (polynomial, *totals) = sympy.sring([formula, *rows], field=True)
        for total in totals:
            polynomial = _without(_of_one_degree(polynomial, total), total)
        if not polynomial:
            return [sympy.S.Zero]
        lowest = tuple(map(min, zip(*polynomial.monoms(), strict=True)))
        common = ring({lowest: 1})
        number, factors = _factor_list(polynomial.quo_term((lowest, ring.domain.one)))
        parts = [self._shortest(factor, totals) ** times for factor, times in factors]
        return [ring.domain.to_sympy(number), common.as_expr(), *parts]

    def _shortest(self, polynomial: Any, totals: Sequence[Any]) -> Expr:
        """A factor with its waves gathered, and with 1 for a row's total if that is shorter."""
        for total in totals:
            forms = [polynomial, *(_by_total(polynomial, total, x) for x in total.monoms()[:4])]
            polynomial = min(forms, key=len)
        formula = polynomial.as_expr()
        waves = sorted(formula.atoms(sympy.cos, sympy.sin), key=sympy.default_sort_key)
        return sympy.collect(formula, waves, sympy.factor_terms) if waves else formula


def _as_ratio(formula: Expr) -> tuple[Expr, Iterable[Expr]]:
    top, bottom = formula.as_numer_denom()
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(bottom))
    return top, [x for b, n in powers for x in ([b] * int(n) if n.is_Integer else [b**n])]


def _degree(monomial: Sequence[int], total: Any) -> int:
    return sum(n for n, is_own in zip(monomial, total.degrees(), strict=True) if is_own)


def _of_one_degree(polynomial: Any, total: Any) -> Any:
    """With terms times a row's `total`, which is 1, up to the highest degree in its roots."""
    by_degree: dict[int, dict[Any, Any]] = {}
    for monomial, coefficient in polynomial.items():
        by_degree.setdefault(_degree(monomial, total), {})[monomial] = coefficient
    highest = max(by_degree, default=0)
    result = polynomial.ring.zero
    for degree, terms in by_degree.items():
        factor = total ** ((highest - degree) // 2)
        check_size(len(terms) * len(factor), "Factoring this", ADVICE, MAX_TERMS, "terms")
        result += polynomial.ring(terms) * factor
    return result


def _divided(polynomial: Any, divisor: Any, square: Sequence[int]) -> tuple[Any, Any]:
    """The quotient and the remainder, with the divisor's term `square` as its highest."""
    place, ring = square.index(2), polynomial.ring
    quotient = ring.zero
    while high := {m: x for m, x in polynomial.items() if m[place] >= 2}:
        step = ring(high).quo_term((square, divisor[square]))
        quotient += step
        polynomial -= step * divisor
    return quotient, polynomial


def _without(polynomial: Any, total: Any) -> Any:
    """Divided by a row's total, as often as that goes."""
    while polynomial:
        quotient, remainder = _divided(polynomial, total, total.LM)
        if remainder:
            break
        polynomial = quotient
    return polynomial


def _by_total(polynomial: Any, total: Any, square: Sequence[int]) -> Any:
    """With 1 less the others in place of one `square` of a row."""
    return _divided(polynomial, total - 1, square)[1]


def _factor_list(polynomial: Any) -> tuple[Any, list[tuple[Any, int]]]:
    """sympy's, which is slow with many unknowns. But most such polynomials have no factor."""
    if polynomial.is_ground:
        return polynomial.LC, []
    if _is_irreducible_on_a_line(polynomial):
        content, primitive = polynomial.primitive()
        return content, [(primitive, 1)]
    unused = [x for x, n in zip(polynomial.ring.gens, polynomial.degrees(), strict=True) if not n]
    unknowns = polynomial.ring.ngens - len(unused)
    if unknowns > MAX_FACTORED:
        raise TooLargeError(
            f"Factoring this takes {unknowns} unknowns, but the limit is {MAX_FACTORED}. {ADVICE}"
        )
    small = polynomial.set_ring(polynomial.ring.drop(*unused)) if unused else polynomial
    number, factors = small.factor_list()
    return number, [(factor.set_ring(polynomial.ring), times) for factor, times in factors]


def _is_irreducible_on_a_line(polynomial: Any) -> bool:
    """Factors would show on any line along which it keeps its degree."""
    ring, t = sympy.ring("t", polynomial.ring.domain)
    rng = random.Random(0)
    line = [rng.randint(1, 99) * t + rng.randint(-99, 99) for _ in polynomial.ring.gens]
    along = ring.zero
    for monomial, coefficient in polynomial.items():
        term = ring(coefficient)
        for x, power in zip(line, monomial, strict=True):
            term = term * x**power if power else term
        along += term
    if along.degree() < max(map(sum, polynomial.monoms())):
        return False
    return [times for _, times in along.factor_list()[1]] == [1]
