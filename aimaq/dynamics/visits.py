"""How often a chain visits each of some states before it leaves them.

The states are taken out one at a time, and each way through one becomes a direct step. Nothing is
ever subtracted, so floats keep their digits even where the chain hardly moves (Grassmann, Taksar &
Heyman 1985).
"""

from collections.abc import Sequence
from decimal import Context, Decimal, localcontext

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.fractions import with_fractions


def mean_visits(
    transition: Array, start: Array, states: Sequence[int], as_shares: bool = False
) -> Array:
    """The mean number of visits to each of the `states`, from all of which there is a way out.

    With `as_shares`, one visit elsewhere comes first, and all are divided by their total.
    """
    is_outside = np.ones(len(start), bool)
    is_outside[list(states)] = False
    leaving = transition[list(states)][:, is_outside].sum(axis=1)
    arrays = start[list(states)], transition[np.ix_(states, states)], leaving
    one = numbers.zeros(1, start) + 1
    if start.dtype == object:
        return _solved(*arrays, one if as_shares else None)
    try:
        with np.errstate(all="raise", under="ignore"):
            return _solved(*arrays, one if as_shares else None)
    except FloatingPointError:  # in a long queue, two states' visits can differ by over 1e308
        with localcontext(Context()):
            first, steps, exits, one = (numbers.each(Decimal, array) for array in (*arrays, one))
            return _solved(first, steps, exits, one if as_shares else None).astype(float)


def _solved(start: Array, steps: Array, exits: Array, elsewhere: Array | None) -> Array:
    """The v with v = start + v steps. Each row of `steps` adds up to 1 with its `exits`."""
    start, steps, exits, leaves = start.copy(), steps.copy(), exits.copy(), exits.copy()
    for k in reversed(range(len(start))):
        sources, targets = np.flatnonzero(steps[:k, k] != 0), np.flatnonzero(steps[k, :k] != 0)
        leaves[k] = cancelled(exits[k] + steps[k, targets].sum())  # 1 less the chance of staying
        onward, inward = steps[k, targets] / leaves[k], steps[sources, k]
        is_dense = len(sources) == len(targets) == k  # then a slice is far quicker
        through = np.s_[:k, :k] if is_dense else np.ix_(sources, targets)
        steps[through] = _cancelled(steps[through] + np.outer(inward, onward))
        exits[sources] = _cancelled(exits[sources] + inward * (exits[k] / leaves[k]))
        start[targets] = _cancelled(start[targets] + start[k] * onward)

    visits = start
    for k in range(len(start)):
        sources = np.flatnonzero(steps[:k, k] != 0)
        visits[k] = cancelled((start[k] + (visits[sources] * steps[sources, k]).sum()) / leaves[k])
    if elsewhere is None:
        return visits
    visits = np.concatenate([elsewhere, visits])
    return (
        numbers.tidied(_cancelled(visits / visits.sum()))
        if _has_formulas(visits)
        else visits / visits.sum()
    )


def cancelled(value: Number) -> Number:
    """A formula as one fraction in lowest terms. Otherwise each step would double its length."""
    if not numbers.is_symbolic(value):
        return value
    return with_fractions(value).cancel()


def _has_formulas(values: Array) -> bool:
    return values.dtype == object and values.size > 0 and numbers.is_sympy(values.flat[0])


def _cancelled(values: Array) -> Array:
    return numbers.each(cancelled, values) if _has_formulas(values) else values
