"""Checking and rescaling the rows of a file's tables. Doing all at once is much quicker."""

from collections.abc import Sequence

import numpy as np

from aimaq._support.errors import listing
from aimaq._support.numbers import Array, read_only
from aimaq._support.numbers.cells import assignment_at, describe
from aimaq._support.tolerances import PRINTED_ROUNDING, ROUNDING_THRESHOLD
from aimaq.core.variable import RandomVariable

BELOW_ZERO = 1e-5  # 1 minus a row's other entries can fall this far below 0 in single precision


@np.errstate(over="ignore", invalid="ignore")
def rescaled(entries: Array, lengths: Array, counts: bool) -> tuple[Array, int | None, bool]:
    """Rows of these `lengths` made to add up to 1, the first bad row, and whether any is all zero.

    A row of `counts` may have any total. Any other must be near 1 already.
    """
    starts = lengths.cumsum() - lengths
    kept = np.maximum(entries, 0)
    totals = np.add.reduceat(kept, starts)
    off, empty = abs(totals - 1), totals == 0
    good = totals < np.inf if counts else (off <= PRINTED_ROUNDING) | empty
    if entries.min() < 0:
        good &= np.minimum.reduceat(entries, starts) >= -BELOW_ZERO * totals
    if off.max() > ROUNDING_THRESHOLD:
        kept /= np.where((off <= ROUNDING_THRESHOLD) | empty, 1, totals).repeat(lengths)
    return read_only(kept), None if good.all() else int(good.argmin()), bool(empty.any())


@np.errstate(over="ignore", invalid="ignore")
def fault(rows: Array, row: int, counts: bool, order: str) -> str:
    """What is wrong with one of a table's `rows`, and the likely cause."""
    total = "a positive number" if counts else f"1 (within {PRINTED_ROUNDING:.2})"
    message = (
        f"is {listing(rows[row].tolist())}, which adds up to {rows[row].sum():.6g}. Expected "
        f"numbers of 0 or more that add up to {total}."
    )
    if counts:
        return message
    if _add_up(rows / 100):
        return f"{message} The rows look like percentages: divide them by 100."
    if _add_up(rows.reshape(rows.shape[::-1]).T) or _add_up(rows.T.reshape(rows.shape)):
        return f"{message} The table would add up in the other order, but {order}."
    return message


def _add_up(rows: Array) -> bool:
    return bool(rows.min() >= 0 and abs(rows.sum(axis=1) - 1).max() <= PRINTED_ROUNDING)


def row_name(family: Sequence[RandomVariable], row: int | None) -> str:
    """A row of the table of the last of the `family`, for a message. None is the default row."""
    *parents, variable = family
    if row is None:
        return f"the default row of {variable}"
    case = f" for {describe(assignment_at(parents, row))}" if parents else ""
    return f"the row of {variable}{case}"
