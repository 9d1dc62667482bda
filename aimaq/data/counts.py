"""Whether a column of a frame could hold counts. If so, the user has to say whether it does."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from aimaq._support.numbers import Array

if TYPE_CHECKING:
    import pandas

MOST_CELLS = 30  # so few counts may well run 1, 2, 3. In more rows, those are row numbers
_DECORATION = r"[\s,'\u2019%]|\.(?=\d{3}\.)"  # as in 1,200 and 1 200 and 45% and 1.200.000


def could_be_counts(column: pandas.Series) -> bool:
    """Any numbers could, unless all are 0 or 1, or one is negative, or they number the rows."""
    numbers = _numbers_in(column)
    if np.isin(numbers, [0, 1]).all() or (numbers < 0).any():
        return False
    numbers_rows = len(numbers) > MOST_CELLS and (np.diff(numbers) == 1).mean() > 0.5
    return not numbers_rows


def _numbers_in(column: pandas.Series) -> Array:
    """The cells that are numbers, or that spell one."""
    import pandas

    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
    elif column.dtype.kind in "mM":  # durations and dates
        numbers = np.zeros(0)
    else:
        codes, labels = column.astype(str).factorize()
        digits = pandas.Series(labels, dtype=object).str.replace(_DECORATION, "", regex=True)
        spelt = pandas.to_numeric(digits, errors="coerce").to_numpy(float)
        numbers = np.append(spelt, np.nan)[codes]  # an empty cell has the code -1
    return np.asarray(numbers[np.isfinite(numbers)])
