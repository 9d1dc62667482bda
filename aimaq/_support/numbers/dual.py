"""Arrays that carry their exact derivatives along: forward-mode automatic differentiation."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from aimaq._support.numbers import Array

Operand: TypeAlias = "Dual | Array | complex"


class Dual:
    """A `value` and its `slopes`, which have one more axis in front: one row for each parameter.

    Arithmetic applies the chain rule, and broadcasts as numpy does.

    >>> x, y = Dual.of_points(np.array([[3.0, 5.0]])).columns()
    >>> z = x**2 * y
    >>> z.value, z.slopes.T
    (array([45.]), array([[30.,  9.]]))
    """

    __slots__ = ("slopes", "value")
    __array_ufunc__ = None  # so that numpy leaves `array * dual` to us

    def __init__(self, value: Array, slopes: Array) -> None:
        self.value, self.slopes = value, slopes

    @staticmethod
    def of_points(points: Array) -> Dual:
        """The parameters themselves, with a row for each point."""
        return Dual(points, np.eye(points.shape[1])[:, None].repeat(len(points), axis=1))

    @staticmethod
    def constant(value: Any, parameters: int = 0) -> Dual:
        """A value that depends on none of the parameters."""
        return Dual(np.asarray(value), np.zeros((parameters, *np.shape(value))))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    def columns(self) -> list[Dual]:
        """The entries along the last axis."""
        return [self[..., i] for i in range(self.shape[-1])]

    def linear(self, function: Callable[[Array], Array]) -> Dual:
        """A linear `function` of the last axes. It does to the slopes what it does to the value."""
        return Dual(function(self.value), function(self.slopes))

    def __getitem__(self, key: Any) -> Dual:
        return Dual(self.value[key], self.slopes[slice(None), *np.index_exp[key]])

    def reshape(self, *shape: int) -> Dual:
        value = self.value.reshape(shape)
        return Dual(value, self.slopes.reshape(len(self.slopes), *value.shape))

    def sum(self, axis: int) -> Dual:
        """The sum over an `axis`, counted from the end. numpy's `sum` is slow on short ones."""
        after = "abcdefgh"[: -1 - axis]
        return self.linear(lambda array: np.einsum(f"...z{after}->...{after}", array))

    def squared_size(self) -> Dual:
        """|z|^2 for each entry."""
        turned = self.value.conj()
        return Dual((turned * self.value).real, 2 * (turned * self.slopes).real)

    def __add__(self, other: Operand) -> Dual:
        return chain(self.value + value_of(other), (self, None), (other, None))

    def __mul__(self, other: Operand) -> Dual:
        return chain(self.value * value_of(other), (self, value_of(other)), (other, self.value))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Dual:
        return self.linear(np.negative)

    def __sub__(self, other: Operand) -> Dual:
        return self + -other

    def __rsub__(self, other: Operand) -> Dual:
        return -self + other

    def __truediv__(self, other: Operand) -> Dual:
        return self * other**-1.0

    def __pow__(self, exponent: Operand) -> Dual:
        return _power(self, exponent)

    def __rpow__(self, base: Operand) -> Dual:
        return _power(base, self)

    def __matmul__(self, other: Dual | Array) -> Dual:
        """The product with a constant matrix, or with a `Dual` that has as many axes."""
        if not isinstance(other, Dual):
            return self.linear(partial(_times, other))
        return Dual(self.value @ other.value, self.slopes @ other.value + self.value @ other.slopes)


def _times(matrix: Array, rows: Array) -> Array:
    """As one product, since numpy would take each small matrix of a stack by itself."""
    return (rows.reshape(-1, len(matrix)) @ matrix).reshape(*rows.shape[:-1], matrix.shape[1])


def value_of(operand: Operand) -> Any:
    return operand.value if isinstance(operand, Dual) else operand


def _aligned(dual: Dual, value: Array) -> Array:
    """The slopes, with as many axes as those of `value` have."""
    missing = value.ndim - dual.value.ndim
    return dual.slopes[:, *[None] * missing] if missing else dual.slopes


def chain(value: Array, *terms: tuple[Operand, Any]) -> Dual:
    """The chain rule. A term is an operand, and the derivative of `value` by it, or None for 1."""
    total = None
    for operand, factor in terms:
        if isinstance(operand, Dual):
            slopes = _aligned(operand, value)
            slopes = slopes if factor is None else slopes * factor
            total = slopes if total is None else total + slopes
    assert total is not None
    if total.shape[1:] != value.shape:
        total = np.broadcast_to(total, (len(total), *value.shape))
    return Dual(value, total)


def finite(derivative: Array) -> Array:
    """0 where a derivative does not exist, as for sqrt at 0, so that it cannot spoil the others."""
    return np.where(np.isfinite(derivative), derivative, 0)


def _power(base: Operand, exponent: Operand) -> Dual:
    x, y = value_of(base), value_of(exponent)
    with np.errstate(all="ignore"):
        value = x**y
        by_base = finite(y * x ** (y - 1)) if isinstance(base, Dual) else None
        by_exponent = finite(value * np.log(x)) if isinstance(exponent, Dual) else None
    return chain(value, (base, by_base), (exponent, by_exponent))


def where(condition: Array, yes: Operand, no: Operand) -> Any:
    """numpy's `where`. What is not chosen leaves no trace, even if it is NaN."""
    value = np.where(condition, value_of(yes), value_of(no))
    if not (isinstance(yes, Dual) or isinstance(no, Dual)):
        return value
    slopes = (_aligned(x, value) if isinstance(x, Dual) else 0 for x in (yes, no))
    return chain(value, (Dual(value, np.where(condition, *slopes)), None))


def concatenate(parts: Sequence[Dual], axis: int = -1) -> Dual:
    """The parts, joined along an `axis` that is counted from the end."""
    return Dual(
        np.concatenate([part.value for part in parts], axis),
        np.concatenate([part.slopes for part in parts], axis),
    )


def evolved(hamiltonian: Dual, states: Array) -> Dual:
    """exp(-iH) times some real columns, for real symmetric H with the eigenvectors V.

    The derivative of exp(-iH) is V (F * V' dH V) V', where F holds the divided differences of
    exp(-ix) between the eigenvalues (Daleckii and Krein). As a sinc, F holds where they coincide.
    """
    defined = np.isfinite(hamiltonian.value.sum(axis=(-1, -2)))[..., None]
    energies, vectors = np.linalg.eigh(np.where(defined[..., None], hamiltonian.value, 0))
    inverse = np.ascontiguousarray(vectors.mT)
    half_turn = np.where(defined, np.exp(-0.5j * energies), np.nan)[..., None]
    midway = half_turn * _times(states, inverse)
    gaps = np.sinc((energies[..., None] - energies[..., None, :]) / (2 * math.pi))
    change = -1j * half_turn * _real_times(inverse @ hamiltonian.slopes @ vectors * gaps, midway)
    return Dual(_real_times(vectors, half_turn * midway), _real_times(vectors, change))


def _real_times(real: Array, columns: Array) -> Array:
    """A real matrix times complex columns, as pairs of real ones, which numpy does far faster."""
    return np.asarray((real @ np.ascontiguousarray(columns).view(float)).view(complex))
