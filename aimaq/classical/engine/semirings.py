"""The ways to multiply two tables and sum out the variables that they share.

A product is described as in `numpy.einsum`, such as "ab,bc->ac". Whatever is summed is in both.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from aimaq._support.numbers import Array, each, merged
from aimaq._support.numbers.denominator import exact_matmul

SMALL = 1000  # multiplications. Below this, rearranging the tables costs more than it saves.
CHUNK = 2**20
CANCELLED = 1e-13  # what rounding leaves of complex terms that cancel, if the largest is 1


class Semiring(NamedTuple):
    """What stands for a sum and for a product: on whole tables, and entry by entry."""

    product: Callable[[str, Array, Array], Array]
    small_product: Callable[[str, Array, Array], Array]
    plus: np.ufunc
    times: np.ufunc
    zero: float
    one: int
    dtype: type
    price: int = 1  # the time of one multiplication, beside that of floats

    @property
    def in_logs(self) -> bool:
        return self.times is np.add


@lru_cache(maxsize=4096)
def _layout(spec: str) -> tuple[list[int], list[int], list[int], int, int, int]:
    """How to see a product as a stack of matrix products."""
    a, b, out = spec.replace("->", ",").split(",")
    stack = [v for v in a if v in b and v in out]
    inner = [v for v in a if v not in out]
    left, right = [v for v in a if v not in b], [v for v in b if v not in a]
    return (
        [a.index(v) for v in stack + left + inner],
        [b.index(v) for v in stack + inner + right],
        [(stack + left + right).index(v) for v in out],
        len(stack),
        len(left),
        len(inner),
    )


def _by_matrices(multiply: Callable[[Array, Array], Array], spec: str, x: Array, y: Array) -> Array:
    x_axes, y_axes, out_axes, n_stack, n_left, n_inner = _layout(spec)
    x, y = x.transpose(x_axes), y.transpose(y_axes)
    shape = x.shape[: n_stack + n_left] + y.shape[n_stack + n_inner :]
    stack, inner = math.prod(shape[:n_stack]), math.prod(x.shape[n_stack + n_left :])
    z = multiply(x.reshape(stack, -1, inner), y.reshape(stack, inner, -1))
    return z.reshape(shape).transpose(out_axes)


def _symbolic_matmul(x: Array, y: Array) -> Array:
    # Nested sums would double in length at each step, unless their like terms are merged.
    return np.asarray(x * y) if x.shape[2] == 1 else each(merged, x @ y)


def _general_matmul(times: np.ufunc, add: Callable[[Array], Array], x: Array, y: Array) -> Array:
    """A matrix product with another multiplication, in which `add` reduces the first axis."""
    x, y = x.transpose(2, 0, 1)[..., None], y.transpose(1, 0, 2)[:, :, None]
    if len(x) == 1:
        return np.asarray(times(x[0], y[0]))
    step = max(CHUNK // (x[0].size * y.shape[-1]), 1)
    total = add(times(x[:step], y[:step]))
    for start in range(step, len(x), step):
        terms = times(x[start : start + step], y[start : start + step])
        total = add(np.concatenate([total[None], terms]))
    return total


def logarithm(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


def peak(logs: Array, axis: int | None = None) -> Array:
    """What to take from logarithms, real or complex, so that the largest number is 1."""
    top = logs.real.max(axis=axis)
    return np.where(top == -np.inf, 0, top)


def _log_sum(logs: Array) -> Array:
    top = peak(logs, 0)
    total = np.exp(logs - top).sum(axis=0)
    return np.asarray(logarithm(np.where(abs(total) > CANCELLED, total, 0)) + top)


def _semiring(
    multiply: Callable[[Array, Array], Array], plus: np.ufunc, times: np.ufunc, dtype: type
) -> Semiring:
    product = partial(_by_matrices, multiply)
    zero, one = (-np.inf, 0) if times is np.add else (0, 1)
    return Semiring(product, product, plus, times, zero, one, dtype)


def _maxima(times: np.ufunc, dtype: type) -> Semiring:
    return _semiring(partial(_general_matmul, times, np.maximum.reduce), np.maximum, times, dtype)


FLOATS = _semiring(np.matmul, np.add, np.multiply, float)._replace(small_product=np.einsum)
"""Real or complex floats."""
EXACT = _semiring(exact_matmul, np.add, np.multiply, object)._replace(price=25)
"""Python's whole numbers, of any length, and Fractions."""
SYMBOLIC = _semiring(_symbolic_matmul, np.add, np.multiply, object)._replace(price=2000)
"""sympy expressions."""
LOGS = _semiring(partial(_general_matmul, np.add, _log_sum), np.logaddexp, np.add, float)
"""Logarithms, real or complex, which cannot underflow."""
MAXIMA = _maxima(np.add, float)
"""Logarithms, with the largest term in place of the sum."""
EXACT_MAXIMA = _maxima(np.multiply, object)
"""Exact numbers, with the largest term in place of the sum."""
