"""Short forms of formulas in cos and sin, by way of polynomials.

With z = exp(ix), cos(x) is (z + 1/z) / 2 and sin(x) is (z - 1/z) / 2i. A polynomial in those is
then one in z and 1/z, in which every trigonometric identity is plain algebra. Its factors, written
back as waves, give cos(r - s)**2 for (cos(r) cos(s) + sin(r) sin(s))**2.
"""

import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import chain, starmap
from typing import Any, NamedTuple, TypeAlias

import sympy

from aimaq._support.numbers.fractions import with_fractions

Expr: TypeAlias = Any
Polynomial: TypeAlias = dict[tuple[int, ...], Any]
"""A polynomial, as a coefficient for each tuple of exponents. Those of a z may be negative."""

MAX_PRODUCTS = 50_000  # of terms, in one multiplication
MAX_FACTORED = 400  # terms
MAX_DEGREE = 32
MAX_UNKNOWNS = 16


class _TooLong(Exception):
    """The work would take longer than the short form is worth."""


def factored_waves(value: Expr) -> Expr:
    """A formula as a product of sums of waves, unless that is too much work."""
    if value.has(sympy.Float):
        return sympy.nfloat(factored_waves(with_fractions(value)))
    roots = _roots_below(value)
    plain = value.xreplace({power: x for root in roots for power, x in root.powers(value)})
    # Under a name, exp(-ix) stays out of the denominator.
    waves = filter(_is_wave, plain.atoms(sympy.cos, sympy.sin, sympy.exp))
    names = {wave: sympy.Dummy("wave") for wave in sorted(waves, key=sympy.default_sort_key)}
    ratio = plain.xreplace(names).as_numer_denom()
    try:
        ring = _Ring(ratio, names, roots)
        above, below = map(ring.terms, ratio)
        for root in roots:
            above, below = ring.without_squares(above, below, root)
        (m, top), (n, bottom) = map(ring.factors, _cancelled(above, below, ring.n_angles))
    except _TooLong:
        return value
    if n * bottom == 0:
        return value
    result = sympy.Mul(m / n, top, 1 / bottom).xreplace({x: wave for wave, x in names.items()})
    return result.xreplace({x: y for root in roots for x, y in root.meanings.items()})


class _Root(NamedTuple):
    """Names for the root of a polynomial, and for 1 over it. Sums then need no denominator."""

    square: Expr
    name: Expr
    inverse: Expr

    def powers(self, value: Expr) -> Iterator[tuple[Expr, Expr]]:
        """Each power of the square in a formula, and how the names write it."""
        for power in value.atoms(sympy.Pow):
            if power.base == self.square and (count := 2 * power.exp).is_Integer:
                yield power, self.name**count if count > 0 else self.inverse**-count

    @property
    def meanings(self) -> dict[Expr, Expr]:
        return {self.name: sympy.sqrt(self.square), self.inverse: 1 / sympy.sqrt(self.square)}


def _roots_below(value: Expr) -> list[_Root]:
    """Those that a formula divides by, such as the gap between two energies."""
    powers = (x for x in value.atoms(sympy.Pow) if x.exp == -sympy.S.Half and x.free_symbols)
    squares = sorted({x.base for x in powers if x.base.is_polynomial()}, key=sympy.default_sort_key)
    return [_Root(square, sympy.Dummy("root"), sympy.Dummy("inverse")) for square in squares]


class _Ring:
    """The polynomials in one z for each angle of some named `waves`, and in the other atoms."""

    def __init__(
        self, formulas: Iterable[Expr], waves: Mapping[Expr, Expr], roots: Iterable[_Root]
    ) -> None:
        denominators: dict[Expr, int] = {}
        for wave in waves:
            for unit, multiple in _angle(wave).as_coefficients_dict().items():
                denominators[unit] = math.lcm(denominators.get(unit, 1), multiple.q)
        self._units = sorted(denominators, key=sympy.default_sort_key)
        self._angles = [unit / denominators[unit] for unit in self._units]  # that of each z
        self.n_angles = len(self._angles)
        others = set(_atoms_in(chain(formulas, *roots))) - {sympy.I, *waves.values()}
        self._atoms = [sympy.I, *sorted(others, key=sympy.default_sort_key)]
        self._one = (0,) * (len(self._angles) + len(self._atoms))
        if len(self._one) > MAX_UNKNOWNS:
            raise _TooLong
        # i and sqrt(2) are atoms whose squares are numbers.
        squares = enumerate((atom**2 for atom in self._atoms), len(self._angles))
        self._squares = {place: sympy.QQ(x.p, x.q) for place, x in squares if x.is_Rational}
        self._known = {name: self._wave(wave) for wave, name in waves.items()}

    def terms(self, value: Expr) -> Polynomial:
        if value not in self._known:
            self._known[value] = self._terms(value)
        return self._known[value]

    def _terms(self, value: Expr) -> Polynomial:
        if value.is_Rational:
            return {self._one: sympy.QQ(value.p, value.q)} if value else {}
        if value.is_Add:
            return _collected(pair for part in value.args for pair in self.terms(part).items())
        if value.is_Mul:
            return reduce(self._product, map(self.terms, value.args))
        if _is_whole_power(value):
            return reduce(self._product, [self.terms(value.base)] * int(value.exp))
        exponents = [int(atom == value) for atom in self._atoms]
        return {(*self._one[: len(self._angles)], *exponents): sympy.QQ(1)}

    def _wave(self, wave: Expr) -> Polynomial:
        multiples = _angle(wave).as_coefficients_dict()
        pairs = zip(self._units, self._angles, strict=True)
        forward = [int(multiples.get(unit, 0) * unit / angle) for unit, angle in pairs]
        backward = [-exponent for exponent in forward]
        real, half = (0,) * len(self._atoms), sympy.QQ(1, 2)
        imaginary = (1, *real[1:])
        if wave.func == sympy.cos:
            return {(*forward, *real): half, (*backward, *real): half}
        if wave.func == sympy.sin:
            return {(*forward, *imaginary): -half, (*backward, *imaginary): half}
        return {(*forward, *real): sympy.QQ(1)}

    def _product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        if len(a) * len(b) > MAX_PRODUCTS:
            raise _TooLong
        return _collected(self._times(m, n, x * y) for m, x in a.items() for n, y in b.items())

    def _times(self, m: tuple[int, ...], n: tuple[int, ...], x: Any) -> tuple[tuple[int, ...], Any]:
        exponents = list(map(operator.add, m, n))
        for place, square in self._squares.items():
            if exponents[place] == 2:
                exponents[place], x = 0, x * square
        return tuple(exponents), x

    def without_squares(self, top: Polynomial, bottom: Polynomial, root: _Root) -> list[Polynomial]:
        """The same ratio, in which the root has the powers 0 and 1 alone."""
        up, down = (self.n_angles + self._atoms.index(x) for x in (root.name, root.inverse))
        lowest = min((m[up] - m[down] for m in (*top, *bottom)), default=0)

        def reduced(exponents: tuple[int, ...], x: Any) -> Iterable[tuple[tuple[int, ...], Any]]:
            rest = list(exponents)
            squares, rest[up] = divmod(exponents[up] - exponents[down] - lowest, 2)
            rest[down] = 0
            factors = [self.terms(root.square)] * squares
            return reduce(self._product, factors, {tuple(rest): x}).items()

        sides = (starmap(reduced, side.items()) for side in (top, bottom))
        return [_collected(chain.from_iterable(side)) for side in sides]

    def factors(self, terms: Polynomial) -> tuple[Expr, Expr]:
        """The polynomial as a number, and a product of sums of waves."""
        n = len(self._angles)
        if len(terms) <= 1:
            return sympy.S.One, self._formula(terms)
        lowest = [min(exponents[k] for exponents in terms) for k in range(n)]
        # In cos(x)**2 every power of z is even. Factoring by z**2 is far quicker.
        steps = [math.gcd(*(m[k] - lowest[k] for m in terms)) or 1 for k in range(n)]
        shifted = {
            (*((m[k] - lowest[k]) // steps[k] for k in range(n)), *m[n:]): x
            for m, x in terms.items()
        }
        if len(terms) > MAX_FACTORED or max(map(max, shifted)) > MAX_DEGREE:
            return sympy.S.One, self._formula(terms)
        ring = sympy.ring([f"x{k}" for k in range(len(self._one))], sympy.QQ)[0]
        constant, factors = ring.from_dict(shifted).factor_list()

        # sin(x) has the two factors z - 1 and z + 1, which belong together.
        groups: dict[Any, Any] = {}
        for factor, power in factors:
            key = power, tuple(degree > 0 for degree in factor.degrees())
            groups[key] = groups.get(key, ring.one) * factor
        number, product = sympy.QQ.to_sympy(constant), sympy.S.One
        centre = list(map(Fraction, lowest))
        for (power, _), factor in groups.items():
            # Centred on the power 0, a factor is a sum of waves.
            middle = [
                Fraction(degree * step, 2)
                for degree, step in zip(factor.degrees(), steps, strict=False)
            ]
            centred = {
                (*(m[k] * steps[k] - middle[k] for k in range(n)), *m[n:]): x
                for m, x in factor.items()
            }
            content, primitive = _with_content_apart(self._formula(centred))
            number, product = number * content**power, product * primitive**power
            centre = [c + power * m for c, m in zip(centre, middle, strict=True)]
        product *= self._formula({(*centre, *self._one[n:]): sympy.QQ(1)})
        return number, product

    def _formula(self, terms: Mapping[Any, Any]) -> Expr:
        """The terms as a number times a sum of waves. The exponents of a z may be halves."""
        n, parts = len(self._angles), []
        for exponents, x in terms.items():
            angle = sympy.Add(*map(operator.mul, self._angles, exponents))
            rest = sympy.Mul(sympy.QQ.to_sympy(x), *map(operator.pow, self._atoms, exponents[n:]))
            parts += [rest * sympy.cos(angle), rest * sympy.I * sympy.sin(angle)]
        total = sympy.Add(*parts)
        is_imaginary = all(term.has(sympy.I) for term in sympy.Add.make_args(total))
        if is_imaginary:
            total = sympy.Add(*(term / sympy.I for term in sympy.Add.make_args(total)))
        return total * sympy.I if is_imaginary else total


def _with_content_apart(total: Expr) -> tuple[Expr, Expr]:
    """-2 and x + y, for -2 x - 2 y."""
    content, primitive = total.primitive()
    minus_signs = sum(term.could_extract_minus_sign() for term in sympy.Add.make_args(primitive))
    is_mostly_negative = 2 * minus_signs > len(sympy.Add.make_args(primitive))
    return (-content, -primitive) if is_mostly_negative else (content, primitive)


def _cancelled(top: Polynomial, bottom: Polynomial, angles: int) -> tuple[Polynomial, Polynomial]:
    """Without their common factor, which factoring each by itself may group in two ways."""
    if not 1 < min(len(top), len(bottom)) <= max(len(top), len(bottom)) <= MAX_FACTORED:
        return top, bottom
    lowest = [min(powers) for powers in zip(*top, *bottom, strict=True)]
    shifted = [_shifted(top, lowest), _shifted(bottom, lowest)]
    if max(max(map(max, terms)) for terms in shifted) > MAX_DEGREE:
        return top, bottom
    ring = sympy.ring([f"x{k}" for k in range(len(lowest))], sympy.QQ)[0]
    common, above, below = ring.from_dict(shifted[0]).cofactors(ring.from_dict(shifted[1]))
    if len(common) == 1:
        return top, bottom
    # The powers of each z are centred on 0 again, lest both keep a factor exp(ix).
    powers = list(zip(*below, strict=True))
    centre = [(min(x) + max(x)) // 2 if k < angles else 0 for k, x in enumerate(powers)]
    return _shifted(above, centre), _shifted(below, centre)


def _shifted(terms: Polynomial, origin: Sequence[int]) -> Polynomial:
    return {tuple(map(operator.sub, m, origin)): x for m, x in terms.items()}


def _is_wave(part: Expr) -> bool:
    angle = _angle(part)
    multiples = angle.as_coefficients_dict().values()
    return not angle.has(sympy.I) and all(multiple.is_Rational for multiple in multiples)


def _angle(wave: Expr) -> Expr:
    return sympy.expand_mul(wave.args[0] / sympy.I if wave.func == sympy.exp else wave.args[0])


def _is_whole_power(value: Expr) -> bool:
    return bool(value.is_Pow and value.exp.is_Integer and 0 < value.exp <= MAX_DEGREE)


def _atoms_in(formulas: Iterable[Expr]) -> Iterator[Expr]:
    stack, seen = list(formulas), set()
    while stack:
        part = stack.pop()
        if part in seen or part.is_Rational:
            continue
        seen.add(part)
        if part.is_Add or part.is_Mul or _is_whole_power(part):
            stack += part.args
        else:
            yield part


def _collected(pairs: Iterable[tuple[tuple[int, ...], Any]]) -> Polynomial:
    terms: Polynomial = {}
    for exponents, x in pairs:
        terms[exponents] = terms[exponents] + x if exponents in terms else x
    return {exponents: x for exponents, x in terms.items() if x}
