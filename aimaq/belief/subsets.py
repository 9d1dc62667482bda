"""Sums over sets, which are bit masks here: machine integers, or Python's for a large frame."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product

import numpy as np

from aimaq._support.errors import check_size
from aimaq._support.numbers import Array, Number, zeros
from aimaq._support.numbers.denominator import CommonDenominator
from aimaq.belief import wide

MAX_MACHINE_BITS = 62
MAX_DENSE_BITS = 22
MAX_PAIRS = 2**32
MAX_SLOW_PAIRS = 2**24  # with exact numbers or a large frame, each pair is Python's work
MAX_FOCAL_SETS = 2**24
CHUNK = 2**18
FEW_PAIRS = 64  # Python is done with these before numpy has started
MANY_PAIRS = 2**16  # of Decimals. Beyond these it pays to go back to floats.
EXACT_IN_FLOATS = 2**48  # with room for the 16 terms that a step of `transform` adds up
ADVICE = "Use fewer focal sets."
TRUSTED = 1e-6  # a difference this small beside its terms has lost too many digits

Masses = tuple[Array, Array]
"""Sets in increasing order, and a number for each."""


def mask_type(n: int) -> type:
    return np.int64 if n <= MAX_MACHINE_BITS else object


def sizes(sets: Array) -> Array:
    return np.bitwise_count(sets).astype(int)


def members(sets: Array, n: int) -> Array:
    """A Boolean matrix with a row for each set and a column for each element."""
    check_size(len(sets) * n, "Listing the focal sets' elements", ADVICE, 2**30)
    if sets.dtype == object:
        raw = np.frombuffer(b"".join(int(s).to_bytes(n // 8 + 1, "little") for s in sets), np.uint8)
    else:
        raw = sets.astype("<i8").view(np.uint8)
    return np.unpackbits(raw.reshape(len(sets), -1), axis=1, count=n, bitorder="little").view(bool)


def merged(sets: Array, masses: Array) -> Masses:
    """Each set once, with the sum of its masses."""
    order = sets.argsort()
    sets = sets[order]
    firsts = np.flatnonzero(np.append(True, sets[1:] != sets[:-1]))
    return sets[firsts], np.add.reduceat(masses[order], firsts)


def row_chunks(rows: Array, columns: Array, masses: Array) -> Iterator[slice]:
    """Slices of `rows` to pair with all `columns` at a time, if the pairs are not too many."""
    limit = MAX_SLOW_PAIRS if object in (rows.dtype, masses.dtype) else MAX_PAIRS
    check_size(len(rows) * len(columns), "This work", ADVICE, limit, "pairs of sets")
    step = max(CHUNK // len(columns), 1)
    return (slice(start, start + step) for start in range(0, len(rows), step))


def dense(sets: Array, masses: Array, n: int) -> Array:
    """The mass of every subset of n elements."""
    every = zeros(2**n, masses)
    every[sets] = masses
    return every


@lru_cache
def _kronecker(block: tuple[tuple[int, int], ...], bits: int) -> Array:
    return reduce(np.kron, [np.array(block, float)] * bits)


def transform(values: Array, block: tuple[tuple[int, int], ...]) -> Array:
    """Apply a 2 x 2 `block` for each element, a few elements at a time, as matrix products."""
    left = len(values).bit_length() - 1
    while left:
        bits = min(left, 4)
        values = (values.reshape(2**bits, -1).T @ _kronecker(block, bits).T).ravel()
        left -= bits
    return values


SUPERSET_SUMS, SUBSET_SUMS, UNDO_SUPERSET_SUMS = (
    ((1, 1), (0, 1)),
    ((1, 0), (1, 1)),
    ((1, -1), (0, 1)),
)


def is_dense(pairs: int, n: int, masses: Array) -> bool:
    """Whether going through all subsets of the frame is cheaper than through some pairs of sets."""
    return n <= MAX_DENSE_BITS and masses.dtype != object and pairs > 12 * 2**n + 8000


def intersections(a: Masses, b: Masses, n: int) -> Masses:
    """Dempster's rule before it is normalised: each product of masses goes to the intersection.

    Every mass keeps its relative accuracy, since a later combination can make a tiny one decisive.
    """
    (sets, masses), (other_sets, other_masses) = a, b
    pairs = len(sets) * len(other_sets)
    if pairs > MANY_PAIRS and wide.is_wide(masses):
        return _gathered(_band_by_band(a, b, n))
    if pairs > FEW_PAIRS and isinstance(masses[0], Fraction):
        return _in_whole_numbers(a, b, n)
    if pairs <= FEW_PAIRS or sets.dtype.hasobject or masses.dtype.hasobject:
        return _pair_by_pair(a, b)
    if is_dense(pairs, n, masses):
        x, y = dense(sets, masses, n), dense(other_sets, other_masses, n)
        common = transform(x, SUPERSET_SUMS) * transform(y, SUPERSET_SUMS)  # commonalities multiply
        every = transform(common, UNDO_SUPERSET_SUMS)
        if (every >= TRUSTED * common).all():
            return _focal(every)
        if pairs > 3**n:
            check_size(3**n, "This combination", ADVICE, MAX_PAIRS, "products")
            return _focal(_without_subtraction(x[:, None], y[:, None])[:, 0])

    chunks = (
        ((sets[rows, None] & other_sets).ravel(), (masses[rows, None] * other_masses).ravel())
        for rows in row_chunks(sets, other_sets, masses)
    )
    if n > MAX_DENSE_BITS or 2**n > 16 * pairs + 4096:
        return _gathered(chunks)
    every = np.zeros(2**n)
    for meets, products in chunks:
        np.add.at(every, meets, products)
    return _focal(every)


def _in_whole_numbers(a: Masses, b: Masses, n: int) -> Masses:
    """Fractions would be reduced after each product. Small whole numbers are exact as floats."""
    (x, p), (y, q) = CommonDenominator.of(a[1]), CommonDenominator.of(b[1])
    if p * q < EXACT_IN_FLOATS and not isinstance(x[0] + y[0], Fraction):
        sets, masses = intersections((a[0], x.astype(float)), (b[0], y.astype(float)), n)
        masses = masses.astype(np.int64).astype(object)
    else:
        sets, masses = _pair_by_pair((a[0], x), (b[0], y))
    return sets, CommonDenominator(masses, p * q).divided()


def _band_by_band(a: Masses, b: Masses, n: int) -> Iterator[Masses]:
    for (i, x, p), (j, y, q) in product(wide.bands(a[1]), wide.bands(b[1])):
        sets, masses = intersections((a[0][i], x), (b[0][j], y), n)
        yield sets, np.array([Decimal(mass).scaleb(p + q) for mass in masses.tolist()])


def _gathered(chunks: Iterable[Masses]) -> Masses:
    """The chunks, merged whenever those that wait have outgrown what is merged already."""
    parts: list[Masses] = []

    def merge() -> Masses:
        found = merged(*map(np.concatenate, zip(*parts, strict=True)))
        check_size(
            len(found[0]), "This combination", "Use a coarser frame.", MAX_FOCAL_SETS, "focal sets"
        )
        return found

    for chunk in chunks:
        parts.append(chunk)
        if len(parts) > 1 and sum(len(sets) for sets, _ in parts) > 3 * len(parts[0][0]):
            parts = [merge()]
    return merge()


def _pair_by_pair(a: Masses, b: Masses) -> Masses:
    check_size(len(a[0]) * len(b[0]), "This work", ADVICE, MAX_SLOW_PAIRS, "pairs of sets")
    totals: dict[int, Number] = {}
    others = list(zip(b[0].tolist(), b[1].tolist(), strict=True))
    for x, p in zip(a[0].tolist(), a[1].tolist(), strict=True):
        for y, q in others:
            totals[x & y] = totals.get(x & y, 0) + p * q
    sets = sorted(totals)
    return np.array(sets, a[0].dtype), np.array([totals[s] for s in sets], a[1].dtype)


def _focal(every: Array) -> Masses:
    sets = (every != 0).nonzero()[0]
    return sets, every[sets]


def _without_subtraction(x: Array, y: Array) -> Array:
    """The same for columns of masses, in 3^n steps: an element stays only if both sets hold it."""
    if len(x) == 1:
        return np.asarray(x * y)
    (x0, x1), (y0, y1) = np.split(x, 2), np.split(y, 2)
    left, right = [x0, x1, x1], [y0 + y1, y0, y1]
    if x.shape[1] * 3 ** (len(x).bit_length() - 1) > CHUNK:
        only_second, only_first, both = map(_without_subtraction, left, right)
    else:
        only_second, only_first, both = np.hsplit(
            _without_subtraction(np.hstack(left), np.hstack(right)), 3
        )
    return np.vstack([only_second + only_first, both])
