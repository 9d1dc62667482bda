"""Data: the values that one variable had, step after step."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeAlias

import numpy as np

from aimaq._support.display import shorten
from aimaq._support.errors import AimaqError
from aimaq._support.labels.spelling import STRANGER, coded, offsets_of_labels
from aimaq._support.numbers import Array
from aimaq._support.numbers.denominator import ranked
from aimaq.core.domain import distinct_of
from aimaq.core.variable import RandomVariable
from aimaq.data.trials import MISSING, check_not_lost

Observations: TypeAlias = Iterable[Any]


def offsets_in(seen: Observations, variable: RandomVariable) -> Array:
    """The offset of each value that was `seen`, or MISSING for None and for pandas' empty cells."""
    if (
        isinstance(seen, str | Mapping | Set)
        or not isinstance(seen, Iterable)
        or getattr(seen, "ndim", 1) != 1
    ):
        raise TypeError(
            f"Expected a list, a flat array or a Series of values of {variable}, one for each "
            f"step, but found {shorten(repr(seen), 60)}. For one step, write [value]."
        )
    if None in variable.values:
        raise AimaqError(f"None stands for a step unseen, so rename that value of {variable}.")
    codes, labels = _coded(seen)
    offsets = offsets_of_labels(variable, labels)
    for code in np.flatnonzero(offsets == STRANGER):
        if repr(labels[code]) not in ("None", "nan", "<NA>"):
            step = (codes == code).argmax() + 1
            variable.finite_domain.offset(labels[code], f"{variable} (at step {step})")
        offsets[code] = MISSING
    if hasattr(seen, "factorize") and (codes < 0).any():
        check_not_lost(variable, offsets)
    return np.asarray(np.append(offsets, MISSING)[codes])  # pandas codes an empty cell as -1


def _coded(seen: Any) -> tuple[Array, list[Any]]:
    """Codes into the distinct labels."""
    if hasattr(seen, "factorize"):
        return coded(seen, "The sequence")
    if isinstance(seen, np.ndarray) and seen.dtype.kind in "biuU" and len(seen):
        different, codes = ranked(seen)
        return codes, different.tolist()
    listed = seen.tolist() if isinstance(seen, np.ndarray) else list(seen)
    labels, codes = distinct_of(listed, "The sequence")
    return codes, labels
