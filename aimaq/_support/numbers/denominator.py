"""Fractions as whole numbers over one denominator."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from aimaq._support.numbers import Array, each

MAX_BITS = 2**12  # of a denominator. Unrelated ones multiply, and would lengthen every entry.


MAX_ALL_BITS = 2**30  # that all the entries together may grow by
FEW_ROWS = 64
MANY = 2**10  # entries, beyond which it pays to convert a repeated one only once


def ranked(array: Array) -> tuple[Array, Array]:
    """The different whole numbers in an array, rising, and each entry's offset among them."""
    rising = np.sort(array, None)
    different = rising[np.append(True, rising[1:] != rising[:-1])]
    return different, different.searchsorted(array)


class CommonDenominator(NamedTuple):
    """Fractions as whole `values` over one `denominator`.

    Whole numbers add and multiply far faster than Fractions, which reduce at every step.
    """

    values: Array
    denominator: int = 1

    @staticmethod
    def of(array: Array) -> CommonDenominator:
        """Any array. Floats, formulas and Fractions with too little in common stay as they are."""
        if not array.dtype.hasobject:
            return CommonDenominator(array)
        if array.size > 4 * MANY:  # a sample may already show that they have too little in common
            sample = array.ravel()[:: array.size // MANY]
            if CommonDenominator.of(sample).values is sample:
                return CommonDenominator(array)
        entries, places = array.ravel().tolist(), None
        if len(entries) > MANY:
            ids = np.fromiter(map(id, entries), np.intp, len(entries))
            different, places = ranked(ids)
            cells = np.empty(len(different), np.intp)
            cells[places] = np.arange(len(places))
            entries = array.ravel()[cells].tolist()
        if not set(map(type, entries)) <= {bool, int, Fraction}:
            return CommonDenominator(array)
        ratios = [entry.as_integer_ratio() for entry in entries]
        common, denominators = 1, {denominator for _, denominator in ratios}
        limit = min(MAX_BITS, MAX_ALL_BITS // len(entries)) + max(denominators).bit_length()
        for denominator in denominators:
            if (common := math.lcm(common, denominator)).bit_length() > limit:
                return CommonDenominator(array)
        factors = {denominator: common // denominator for denominator in denominators}
        values = np.array([top * factors[bottom] for top, bottom in ratios], object)
        return CommonDenominator(
            (values if places is None else values[places]).reshape(array.shape), common
        )

    def divided(self) -> Array:
        """The numbers themselves again."""
        values, denominator = np.asarray(self.values), self.denominator
        if not values.dtype.hasobject or not isinstance(values.flat[0], int | Fraction):
            return values
        divide = partial(Fraction, denominator=denominator)
        return each(cache(divide) if values.size > MANY else divide, values)


def exact_matmul(x: Array, y: Array) -> Array:
    """Stacks of matrices of whole numbers, or of Fractions that have no one short denominator.

    A few of their rows at a time mostly do have one.
    """
    if x.size * y.shape[-1] < 4 * MANY or not any(type(z.flat[0]) is Fraction for z in (x, y)):
        return np.asarray(x @ y)
    total: Any = 0
    for start in range(0, x.shape[2], FEW_ROWS):
        rows = slice(start, start + FEW_ROWS)
        (left, first), (right, second) = map(CommonDenominator.of, (x[:, :, rows], y[:, rows]))
        total = total + CommonDenominator(left @ right, first * second).divided()
    return np.asarray(total)


def are_exact_distributions(rows: Array) -> bool:
    """Whether these are Fractions, none negative, and each row adds up to exactly 1."""
    entries = rows.ravel().tolist()
    if set(map(type, entries)) != {Fraction}:
        return False
    parts = list(chain.from_iterable(map(Fraction.as_integer_ratio, entries)))
    for kind in (np.int64, object):
        with suppress(OverflowError):
            tops, bottoms = np.array(parts, kind).reshape(*rows.shape, 2).transpose(2, 0, 1)
            common = np.lcm.reduce(bottoms, axis=1, keepdims=True)
            # In 64 bits that may have overflowed, but any small common multiple will do.
            is_small = common.min() > 0 and common.max() < 2**62 // rows.shape[1]
            if kind is object or (is_small and not (common % bottoms).any()):
                totals = (tops * (common // bottoms)).sum(axis=1, keepdims=True)
                return bool(((tops >= 0) & (tops <= bottoms)).all() and (totals == common).all())
    return False
