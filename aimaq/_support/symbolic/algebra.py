"""sympy's algebra, kept to the work that ends soon."""

import math
from typing import Any, TypeAlias

import sympy

from aimaq._support.numbers.fractions import with_fractions
from aimaq._support.symbolic.claims import is_rounded
from aimaq._support.symbolic.trigonometry import factored_waves

Expr: TypeAlias = Any

UNDONE = (sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative)

# Past any of these, multiplying out or factoring could take hours.
MAX_SYMBOLS = 16
MAX_OPERATIONS = 200
MAX_WAVE_OPERATIONS = 2000
LONG_SUM = 100  # terms
MAX_TERMS = 3000
MAX_POWER, MAX_POWER_OF_ONE_UNKNOWN = 24, 48  # that is factored
MAX_EXPANDED_POWER = 100


@sympy.cacheit  # type: ignore[untyped-decorator]  # the cells of a table are often alike
def shortest(value: Expr) -> Expr:
    """The shortest of a few forms of a formula. Long formulas are left as they are."""
    if len(value.free_symbols) > MAX_SYMBOLS:
        return value
    operations = sympy.count_ops(value)
    if MAX_OPERATIONS < operations <= MAX_WAVE_OPERATIONS and _has_exact_waves(value):
        return min(value, factored_waves(value), key=sympy.count_ops)
    if operations > MAX_OPERATIONS:
        # A long sum over the values of a count often collapses, as that of k P(k) does to n p.
        exact = value.is_polynomial() and not value.has(sympy.Float)
        if not (exact and count_terms(value) <= MAX_TERMS):
            return value
        collapsed = sympy.expand(value)
        if 2 * len(collapsed.args) > len(value.args) or sympy.count_ops(collapsed) > MAX_OPERATIONS:
            return value
        value = collapsed
    forms = [value]
    # To sympy, exp(-500 / R) is a polynomial of degree 500. So it stands aside as a symbol.
    is_in_one_unknown = len(value.free_symbols) == 1 and value.is_rational_function()
    limit = MAX_POWER_OF_ONE_UNKNOWN if is_in_one_unknown else MAX_POWER
    parts = value.atoms(sympy.Pow, sympy.Function)
    steep = sorted((part for part in parts if _is_steep(part, limit)), key=str)
    aside = {part: sympy.Dummy() for part in steep}
    tame = value.xreplace(aside)
    back = {symbol: part for part, symbol in aside.items()}
    if count_terms(value) <= MAX_TERMS:
        forms.append(multiplied_out(value))
    if sum(map(count_terms, tame.as_numer_denom())) <= MAX_TERMS:
        forms += [form.xreplace(back) for form in _factored(tame)]
    # count_ops overlooks the sixes in s / (6 * (s / 6 + 5 / 6)), so the leaves break a tie.
    return min(forms, key=lambda form: (sympy.count_ops(form), _leaves(form)))


def multiplied_out(value: Expr) -> Expr:
    """Expanded, but for high powers such as (1 - x)^365."""
    steep = (part for part in value.atoms(sympy.Pow) if _is_steep(part, MAX_EXPANDED_POWER))
    aside = {part: sympy.Dummy() for part in steep}
    expanded = value.xreplace(aside).expand(power_exp=False)
    return expanded.xreplace({symbol: part for part, symbol in aside.items()})


def gathered(total: Expr) -> Expr:
    """The shorter of a sum multiplied out, and the sum with p S + (1 - p) S written as S."""
    shares: dict[Expr, list[Expr]] = {}
    for term in total.args:
        *others, longest = sorted(sympy.Mul.make_args(term), key=_length)
        shares.setdefault(longest, []).append(sympy.Mul(*others))
    terms = []
    for common, parts in shares.items():
        share = sympy.Add(*parts)
        terms += [common * part for part in ([share] if share.is_Number else parts)]
    total = sympy.Add(*terms) if len(terms) < len(total.args) else total
    if count_terms(total) > MAX_TERMS:
        return total
    return min(total, multiplied_out(total), key=_length)


def derivative(formula: Expr, *symbols: Any, **options: Any) -> Expr:
    """sympy's `diff`. It would take minutes over a long sum, most of whose terms are constant."""
    moving, aside = sympy.Tuple(*symbols).free_symbols, {}
    long_sums = (x for x in formula.atoms(sympy.Add) if len(x.args) > LONG_SUM)
    for total in long_sums if moving else ():
        constant = [term for term in total.args if not term.free_symbols & moving]
        varying = set(total.args).difference(constant)
        aside[total] = sympy.Dummy(), sympy.Add(*constant), sympy.Add(*varying)
    short = formula.xreplace({total: name + rest for total, (name, _, rest) in aside.items()})
    return short.diff(*symbols, **options).xreplace({name: x for name, x, _ in aside.values()})


def worked_out(formula: Expr) -> Expr:
    """With its sums done, and with x gamma(x) for gamma(x + 1), also in beta and binomials."""
    formula = formula.doit() if formula.has(*UNDONE) else formula
    gammas = sympy.gamma, sympy.beta, sympy.binomial, sympy.factorial
    if not formula.has(*gammas):
        return formula
    return sympy.expand_func(sympy.expand_func(formula).rewrite(sympy.factorial, sympy.gamma))


def is_quick_to_factor(value: Expr) -> bool:
    if any(map(_is_steep, value.atoms(sympy.Pow))):
        return False
    return sum(map(count_terms, value.as_numer_denom())) <= MAX_TERMS


def _length(value: Expr) -> int:
    return 1 + sum(map(_length, value.args))


def _has_exact_waves(value: Expr) -> bool:
    waves = value.atoms(sympy.sin, sympy.cos)
    return any(wave.free_symbols for wave in waves) and not is_rounded(value)


def _factored(value: Expr) -> list[Expr]:
    if value.has(sympy.sin, sympy.cos):
        return [sympy.trigsimp(value) if is_rounded(value) else factored_waves(value)]
    if not value.has(sympy.Float):
        return [upright(product := sympy.factor(value)), product]
    top, bottom = value.as_numer_denom()  # factoring floats only adds noise
    forms = [sympy.expand(top) / sympy.expand(bottom)]
    if bottom.free_symbols:  # but a common factor shows in the decimals that they print as
        forms.append(sympy.nfloat(sympy.cancel(with_fractions(value))))
    return forms


def upright(product: Expr) -> Expr:
    """Factors as probabilities are written: (1 - a) (1 - b), where sympy has (a - 1) (b - 1)."""
    sign, factors = sympy.S.One, []
    for base, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(product)):
        flip = base.is_Add and power.is_Integer and base.as_coeff_Add()[0] < 0
        sign *= (-1) ** power if flip else 1
        factors.append((-base if flip else base) ** power)
    return sympy.Mul(sign, *factors)


def _is_steep(part: Expr, limit: int = MAX_POWER) -> bool:
    """Whether it is a high power of something, or a wave of a high multiple of an angle."""
    if not part.is_Pow and part.func not in (sympy.exp, sympy.sin, sympy.cos):
        return False
    powers = (term.as_coeff_Mul()[0] for term in sympy.Add.make_args(part.args[-1]))
    exact = (with_fractions(power) for power in powers if power.is_finite)
    return any(max(abs(power.p), power.q) > limit for power in exact)


def count_terms(value: Expr) -> int:
    """At most how many terms multiplying out gives."""
    return _size(value, len(value.free_symbols | value.atoms(sympy.Function)))[0]


def _size(value: Expr, unknowns: int) -> tuple[int, int]:
    """The most terms and the highest degree, once it is multiplied out."""
    if value.is_Atom:
        return 1, int(value.is_Symbol)
    terms, degrees = zip(*(_size(part, unknowns) for part in value.args), strict=True)
    if value.is_Add:
        count, degree = sum(terms), max(degrees)
    elif value.is_Mul:
        count, degree = math.prod(terms), sum(degrees)
    elif value.is_Pow and value.exp.is_Rational:
        power, base = max(int(abs(value.exp)), 1), min(terms[0], MAX_TERMS + 1)
        count, degree = math.comb(base + power - 1, base - 1), degrees[0] * power
    else:
        return max(terms), 1
    return min(count, math.comb(degree + unknowns, unknowns)) if degree else count, degree


def _leaves(form: Expr) -> int:
    """How many numbers and symbols it has. 1 and -1 do not count, so 1 - a ties with a - 1."""
    return int(form.count(lambda part: part.is_Atom and part not in (1, -1)))
