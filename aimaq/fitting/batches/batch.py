"""What the fitter needs to know of a model, so that it need not build one for each point."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual
from aimaq.core.model import ProbabilityModel

Weights: TypeAlias = Callable[[list[Dual]], Sequence[Dual]]
"""From the values of some arrays, each with the batch's axis in front, to some rows of numbers."""


class Batch(NamedTuple):
    """A model's answers to some queries, as a function of some `arrays` of numbers and formulas."""

    arrays: Sequence[Array]
    weights: Weights
    """It gives each query's weights, with the shape (members of the batch, cells of its table).

    NaN says that there is no model. The function must be picklable.
    """
    uses: Sequence[Sequence[Array]] | None = None
    """For each query, those parts of the arrays that it reads, unless each reads them all."""
    work: int = 0
    """The size of the largest array on the way, if it can be far larger than the `arrays`."""
    slack: Weights | None = None
    """It gives rows of numbers that are negative where there is no model."""
    model: ProbabilityModel[Any, Any] | None = None
    """The model with new symbols, if the queries need some that it lacked, such as phases."""
    bounds: Mapping[str, tuple[float, float]] | None = None
    """The ranges of those, by name."""


class Requirements(NamedTuple):
    """What a model demands of its numbers."""

    distributions: Sequence[Array] = ()
    """Arrays that hold a distribution along their last axis."""
    nonnegative: Sequence[Array] = ()
    """Arrays of other numbers that cannot be negative, such as rates."""
    zero: Sequence[Array] = ()
    """Arrays whose entries must come to 0."""
    joint: Array | None = None
    """The full joint table, if the model is one."""


def side_by_side(parts: Sequence[Dual]) -> Dual:
    """Some rows of numbers, joined into one."""
    return cast(Dual, np.concatenate(cast(Any, parts), -1))
