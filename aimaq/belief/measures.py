"""Seven measures of the uncertainty in a mass function. Each is the mean of a term over the sets.

Those with a logarithm are in bits: floats, or formulas if the masses are sympy expressions.
"""

import sys
from collections.abc import Callable
from types import MappingProxyType
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.dual import Operand
from aimaq.belief import subsets
from aimaq.belief.mass import MassFunction

SMALLEST = sys.float_info.min  # even shared among a frame's elements, it stays above 0


def deng_entropy(m: MassFunction) -> Number:
    """-log2(m(A) / (2^|A| - 1)). On single elements it is Shannon's entropy.

    >>> round(deng_entropy(MassFunction({"red": 0.4, ("red", "blue"): 0.6})), 4)
    1.9219
    """
    return _mean(m, deng_terms(_masses(m), _sizes(m)))


def deng_terms(masses: Operand, sizes: Array) -> Any:
    """Each focal set's term in Deng entropy, written so that 2^size cannot overflow."""
    return sizes + _log2(1 - 2**-sizes) - _log2(masses)


def weighted_hartley(m: MassFunction) -> Number:
    """log2 |A|: the non-specificity of Dubois & Prade."""
    return _mean(m, _log2(_sizes(m)))


def confusion(m: MassFunction) -> Number:
    """-log2 Bel(A) (Höhle)."""
    if _is_dense(m):
        return _mean(m, -_log2(_all_beliefs(m)[m._sets]))
    return _mean(m, -_log2(_against_all(m, lambda a, b: a & b == b, _masses(m))))


def dissonance(m: MassFunction) -> Number:
    """-log2 Pl(A) (Yager)."""
    if _is_dense(m):
        doubt = _all_beliefs(m)[::-1][m._sets]  # the belief in the complement
        return _mean(m, -_log2(np.maximum(1 - doubt, _masses(m))))
    return _mean(m, -_log2(_against_all(m, lambda a, b: a & b != 0, _masses(m))))


def discord(m: MassFunction) -> Number:
    """-log2 of the sum over B of m(B) |A and B| / |B| (Klir & Ramer)."""
    return _mean(m, -_log2(_shared(m, _masses(m) / _sizes(m))))


def strife(m: MassFunction) -> Number:
    """-log2 of the sum over B of m(B) |A and B| / |A| (Klir & Parviz)."""
    return _mean(m, -_log2(_shared(m, _masses(m)) / _sizes(m)))


def george_pal_conflict(m: MassFunction) -> Number:
    """The sum over B of m(B) (1 - |A and B| / |A or B|) (George & Pal). Fractions stay exact."""
    _check(m)
    masses, one = m._masses, numbers.zeros((), m._masses) + 1

    def distance(a: Array, b: Array) -> Array:
        return np.asarray(one * subsets.sizes(a ^ b).astype(masses.dtype) / subsets.sizes(a | b))

    return numbers.scalar(masses @ _against_all(m, distance, masses))


MEASURES = MappingProxyType(
    {
        measure.__name__: measure
        for measure in (
            deng_entropy,
            weighted_hartley,
            confusion,
            dissonance,
            discord,
            strife,
            george_pal_conflict,
        )
    }
)
"""The seven measures by name."""


def _check(m: object) -> None:
    if not isinstance(m, MassFunction):
        raise TypeError(
            f"Expected a MassFunction, but found a {type(m).__name__}. See MassFunction.from_table."
        )


def _is_symbolic(m: MassFunction) -> bool:
    _check(m)
    return numbers.is_sympy(m._masses[0])


def _like(m: MassFunction, values: Array) -> Array:
    return numbers.each(numbers.to_sympy, values) if _is_symbolic(m) else values.astype(float)


def _masses(m: MassFunction) -> Array:
    """The masses to take logarithms of. One that floats would round to 0 adds nothing anyway."""
    return m._masses if _is_symbolic(m) else np.maximum(m._masses.astype(float), SMALLEST)


def _sizes(m: MassFunction) -> Array:
    _is_symbolic(m)
    return _like(m, subsets.sizes(m._sets))


def _log2(values: Operand) -> Any:
    if values.dtype != object:
        return np.log2(values)
    import sympy

    return numbers.each(lambda x: sympy.log(numbers.tidy(x), 2), values)


def _mean(m: MassFunction, terms: Array) -> Number:
    mean = numbers.scalar(_like(m, m._masses) @ terms)
    # It is below 0 only by rounding.
    return max(mean, 0.0) + 0.0 if isinstance(mean, float) else mean


def _is_dense(m: MassFunction) -> bool:
    masses = _masses(m)
    return subsets.is_dense(len(m) ** 2, m.variable.size, masses)


def _all_beliefs(m: MassFunction) -> Array:
    return subsets.transform(
        subsets.dense(m._sets, _masses(m), m.variable.size), subsets.SUBSET_SUMS
    )


def _against_all(m: MassFunction, term: Callable[[Array, Array], Array], masses: Array) -> Array:
    """For each focal set A, the sum over B of m(B) term(A, B)."""
    sets = m._sets
    chunks = subsets.row_chunks(sets, sets, masses)
    return np.concatenate([(term(sets[rows, None], sets) * 1) @ masses for rows in chunks])


def _shared(m: MassFunction, weights: Array) -> Array:
    """For each focal set A, the sum over B of weight(B) |A and B|, element by element."""
    focal, elements = subsets.members(m._sets, m.variable.size).nonzero()
    firsts = np.flatnonzero(np.diff(focal, prepend=-1))
    return np.add.reduceat(m._by_element(weights)[elements], firsts)
