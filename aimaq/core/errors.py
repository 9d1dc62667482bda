"""The errors that aimaq raises, and the size limit behind one of them."""

import math
from collections.abc import Iterable
from itertools import islice

MAX_CELLS = 2**27  # 1 GiB of floats
MAX_AXES = 60  # numpy allows 64, and batches need a few


class AimaqError(ValueError):
    """A value that aimaq cannot work with."""


class ImpossibleEvidenceError(AimaqError):
    """The evidence has probability 0, so nothing can be conditioned on it."""


class TooLargeError(AimaqError):
    """The work is past a stated limit. It is raised before anything is allocated."""


def check_size(
    size: int, what: str, advice: str, limit: int = MAX_CELLS, of: str = "cells"
) -> None:
    """Refuse a `size` above the `limit`, and say what to do instead."""
    if size > limit:
        raise TooLargeError(
            f"{what} needs {count(size)} {of}, but the limit is {limit:,}. {advice}"
        )


def count(number: int) -> str:
    """A count for a message. Sample spaces can have more digits than Python will print."""
    return f"{number:,}" if number < 10**15 else f"about 10^{math.log10(number):.0f}"


def listing(items: Iterable[object], most: int = 24) -> str:
    """The first few items, joined by commas."""
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown) or "none"
