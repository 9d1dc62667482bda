"""From Born's rule to the interference terms, one rewriting at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import combinations, product
from typing import Any

import numpy as np
import sympy
from sympy import Abs, Add, I, Mul, Pow, Sum, exp

from aimaq._support.errors import check_count, check_size, listing
from aimaq._support.numbers import Expr, to_sympy, unify
from aimaq.core.derivation import Derivation, Step
from aimaq.quantum.numerics.mean import Mean
from aimaq.quantum.quantities.formulas import MAX_EXPANDED_PATHS, cosine, path_phases, root
from aimaq.quantum.quantities.paths import Paths, phase_symbols

MAX_PRODUCTS = 2 * MAX_EXPANDED_PATHS**2

REASONS = (
    "Born's rule: paths that cannot be told apart add before they are squared",
    "a squared length is a number times its conjugate",
    "multiply out",
    "take each path with itself, then each pair of paths",
    "Euler's formula: exp(ix) = cos(x) + i sin(x)",
    "the sines cancel, which leaves the classical part plus the interference",
)


def derive_union(n: int | Expr) -> Derivation:
    """The probability of a union of `n` events whose paths cannot be told apart.

    These are equations 14 to 21 of Moreira & Wichert (2014). A symbol for `n` gives sums.

    >>> derive_union(2).result
    psi_1**2 + 2*psi_1*psi_2*cos(theta_1 - theta_2) + psi_2**2
    """
    steps = _law(n, ["psi"])
    places = range(1, n + 1) if not isinstance(n, sympy.Symbol) and n < 4 else [1, None, n]
    text = " or ".join("..." if k is None else f"A_{k}" for k in places)
    latex = r" \cup ".join(r"\dots" if k is None else f"A_{{{sympy.latex(k)}}}" for k in places)
    return Derivation(f"P({text})", steps, f"P({latex})")


def derive_total_probability(n: int | Expr) -> Derivation:
    """The quantum law of total probability for B, through `n` unmeasured cases of A.

    These are equations 23 to 31 of Moreira & Wichert (2014). A symbol for `n` gives sums.

    >>> derive_total_probability(sympy.Symbol("n")).result
    Sum(psi_A[j]**2*psi_BA[j]**2, (j, 1, n)) +
    Sum(2*cos(theta[j] - theta[k])*psi_A[j]*..., (k, j + 1, n), (j, 1, n - 1))
    """
    return Derivation("P(B)", _law(n, ["psi_A", "psi_BA"]), "P(B)")


def derive_mean(mean: Mean, paths: Paths, label: str, result: Callable[[], Expr]) -> Derivation:
    amplitudes, advice = mean.amplitudes, "Measure more variables, or read .compact."
    check_size(amplitudes.width, "The derivation", advice, MAX_EXPANDED_PATHS, "paths")
    products = amplitudes.width**2 * len(amplitudes.classical)
    check_size(products, "The derivation", advice, MAX_PRODUCTS, "products")
    joint, index = amplitudes.listed()
    rows = np.flatnonzero(amplitudes.possible)
    utilities = unify([mean.values, joint])[0][rows]
    theta = [path_phases(numbers, paths.symbols) for numbers in index]
    forms = [_Listed(list(joint[m]), theta[m % len(theta)]).forms() for m in rows]

    def normalised(weights: Sequence[Expr]) -> Expr:
        pairs = zip(utilities, weights, strict=True)
        top = [w if u == 1 else Mul(to_sympy(u), w, evaluate=False) for u, w in pairs if u != 0]
        return Mul(_sum(top), Pow(_sum(weights), -1, evaluate=False), evaluate=False)

    first, *rest = map(Step, map(normalised, zip(*forms, strict=True)), REASONS)
    reason = "Born's rule for each measured outcome, normalised by their total"
    if paths:
        used = np.unique(index)[:5]
        reason += "; " + listing((f"{paths.symbols[i]} is for {paths[i]}" for i in used), 4)
    cancel = mean.is_constant and paths
    last = Step(result(), "the phases cancel in the ratio" if cancel else "add like terms")
    return Derivation(label, [first._replace(reason=reason), *rest, last])


class _Amplitude(ABC):
    """A sum over paths j of sqrt(chance(j)) exp(i angle(j)), whether listed or general."""

    @abstractmethod
    def chance(self, j: Any) -> Expr: ...

    @abstractmethod
    def angle(self, j: Any) -> Expr: ...

    @abstractmethod
    def over_paths(self, term: Callable[[Any], Expr], second: bool = False) -> list[Expr]:
        """The terms of a sum over j. A `second` sum beside it has an index of its own."""

    @abstractmethod
    def over_pairs(self, terms: Callable[[Any, Any], list[Expr]], ordered: bool) -> list[Expr]:
        """The terms of a sum over j < k, or over all j and k if pairs are `ordered`."""

    def forms(self) -> list[Expr]:
        """Its squared length, as each of the `REASONS` leaves it."""

        @cache
        def length(j: Any, k: Any) -> Expr:
            return self.chance(j) if j == k else root(self.chance(j) * self.chance(k))

        def path(j: Any, sign: int = 1) -> Expr:
            return _times(root(self.chance(j)), _phasor(sign * self.angle(j)))

        def wave(form: Callable[[Expr], Expr], j: Any, k: Any) -> Expr:
            return _times(length(j, k), form(_difference(self.angle(j), self.angle(k))))

        def paired(form: Callable[[Expr], Expr]) -> Expr:
            pairs = self.over_pairs(lambda j, k: [wave(form, j, k), wave(form, k, j)], False)
            return _sum(classical + pairs)

        def interference(j: Any, k: Any) -> list[Expr]:
            return [_times(2 * length(j, k), cosine(self.angle(j), self.angle(k)))]

        amplitude, classical = _sum(self.over_paths(path)), self.over_paths(self.chance)
        conjugate = _sum(self.over_paths(lambda k: path(k, -1), second=True))
        return [
            Pow(Abs(amplitude, evaluate=False), 2, evaluate=False),
            Mul(amplitude, conjugate, evaluate=False),
            _sum(self.over_pairs(lambda j, k: [wave(_phasor, j, k)], True)),
            paired(_phasor),
            paired(_euler),
            _sum([*Add.make_args(Add(*classical)), *self.over_pairs(interference, False)]),
        ]


class _Listed(_Amplitude):
    def __init__(self, chances: Sequence[Expr], angles: Sequence[Expr]) -> None:
        self.chances, self.angles = chances, angles
        self.paths = [j for j, chance in enumerate(chances) if chance != 0]

    def chance(self, j: int) -> Expr:
        return to_sympy(self.chances[j])

    def angle(self, j: int) -> Expr:
        return self.angles[j]

    def over_paths(self, term: Callable[[Any], Expr], second: bool = False) -> list[Expr]:
        return list(map(term, self.paths))

    def over_pairs(self, terms: Callable[[Any, Any], list[Expr]], ordered: bool) -> list[Expr]:
        pairs = product(self.paths, repeat=2) if ordered else combinations(self.paths, 2)
        return [term for pair in pairs for term in terms(*pair)]


class _General(_Amplitude):
    def __init__(self, n: Expr, factors: Sequence[str]) -> None:
        self.n, self.factors = n, factors
        self.j, self.k = (sympy.Symbol(i * 2 if n.name == i else i, integer=True) for i in "jk")

    def chance(self, j: Expr) -> Expr:
        return Mul(*(sympy.IndexedBase(name, nonnegative=True)[j] ** 2 for name in self.factors))

    def angle(self, j: Expr) -> Expr:
        return sympy.IndexedBase("theta", real=True)[j]

    def over_paths(self, term: Callable[[Any], Expr], second: bool = False) -> list[Expr]:
        index = self.k if second else self.j
        return [Sum(term(index), (index, 1, self.n))]

    def over_pairs(self, terms: Callable[[Any, Any], list[Expr]], ordered: bool) -> list[Expr]:
        j, k, n = self.j, self.k, self.n
        limits = [(k, 1, n), (j, 1, n)] if ordered else [(k, j + 1, n), (j, 1, n - 1)]
        return [Sum(_sum(terms(j, k)), *limits)]


def _law(n: int | Expr, factors: list[str]) -> list[Step]:
    """The steps for n paths, whose lengths are products of symbols named by `factors`."""
    if isinstance(n, sympy.Symbol):
        return list(map(Step, _General(n, factors).forms(), REASONS))
    check_count(n, "n")
    check_size(int(n), "The derivation", "Give a sympy Symbol for n.", MAX_EXPANDED_PATHS, "paths")
    names = ([f"{f}{'' if '_' in f else '_'}{j + 1}" for f in factors] for j in range(int(n)))
    chances = [Mul(*sympy.symbols(path, nonnegative=True)) ** 2 for path in names]
    *forms, last = _Listed(chances, phase_symbols("theta", range(int(n)))).forms()
    return list(
        map(Step, [*forms, Add(*(Mul(*Mul.make_args(t)) for t in Add.make_args(last)))], REASONS)
    )


# Each term is written down as it stands. To evaluate thousands of them would take sympy seconds.
def _sum(terms: Sequence[Expr]) -> Expr:
    return Add(*terms, evaluate=False)


def _times(length: Expr, wave: Expr) -> Expr:
    factors = [factor for factor in (*Mul.make_args(length), wave) if factor is not sympy.S.One]
    return Mul(*factors, evaluate=False)


@lru_cache(maxsize=MAX_PRODUCTS)
def _difference(x: Expr, y: Expr) -> Expr:
    return Add(x, -y, evaluate=False) if x.is_Symbol and y.is_Symbol and x != y else x - y


@lru_cache(maxsize=MAX_PRODUCTS)
def _phasor(angle: Expr) -> Expr:
    if angle == 0:
        return sympy.S.One
    return exp(Mul(I, angle, evaluate=False) if angle.is_Add else I * angle, evaluate=False)


@lru_cache(maxsize=MAX_PRODUCTS)
def _euler(angle: Expr) -> Expr:
    sine = Mul(I, sympy.sin(angle, evaluate=False), evaluate=False)
    return _sum([sympy.cos(angle, evaluate=False), sine])
