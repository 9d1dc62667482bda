"""Fractions as whole numbers over one denominator."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from aimaq._support.numbers import Array, each

MAX_BITS = 2**12  # of a denominator. Unrelated ones multiply, and would lengthen every entry.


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
        limit = MAX_BITS + max(denominators).bit_length()
        for denominator in denominators:
            if (common := math.lcm(common, denominator)).bit_length() > limit:
                return CommonDenominator(array)
        values = np.array([top * (common // bottom) for top, bottom in ratios], object)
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

    def are_distributions(self) -> bool:
        """Whether these are whole numbers, none negative, and each row adds up to exactly 1."""
        rows, total = self
        whole = rows.dtype.hasobject and set(map(type, rows.ravel().tolist())) == {int}
        return whole and rows.min() >= 0 and set(rows.sum(axis=-1).tolist()) == {total}
