"""Matrix exponentials, for one matrix or a stack of them, as arrays or as `Dual`s."""

import math
from typing import Any

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual, Operand, value_of

TAYLOR_TERMS = 8  # with rates below 2^-5, the next term is under 1e-16


def transition_matrix(intensity: Operand) -> Any:
    """exp(K), where the columns of K add up to 0 and no rate off its diagonal is negative.

    It is the 2^s-th power of the Taylor series for K / 2^s (scaling and squaring; Moler & Van Loan
    2003). Adding a multiple of I first leaves no negative entry, so nothing cancels. That only
    scales the result, and dividing each column by its total undoes it, along with any rounding.
    """
    rates = np.nan_to_num(abs(value_of(intensity)), posinf=0)
    fastest = float(rates.max(initial=0))
    squarings = max(math.ceil(math.log2(fastest or 1)) + 5, 0)
    identity = np.eye(intensity.shape[-1])
    step = (intensity + fastest * identity) * 2.0**-squarings

    series = step * (1 / TAYLOR_TERMS) + identity
    for term in range(TAYLOR_TERMS - 1, 0, -1):  # Horner's rule
        series = step @ series * (1 / term) + identity
    transition = _with_unit_columns(series)
    for _ in range(squarings):
        transition = _with_unit_columns(transition @ transition)
    return transition


def _with_unit_columns(matrix: Operand) -> Any:
    return matrix * (1 / value_of(matrix).sum(axis=-2, keepdims=True))


def evolved(hamiltonian: Operand, states: Array) -> Any:
    """exp(-iH) times the real columns `states`, for a real symmetric H.

    With the eigenvectors V of H, it is V exp(-iE) V' for the eigenvalues E. Its derivative is
    V (F * V' dH V) V', where F holds the divided differences of exp(-ix) between the eigenvalues
    (the Daleckii-Krein formula; Higham 2008, Functions of Matrices).
    """
    matrix = value_of(hamiltonian)
    defined = np.isfinite(matrix.sum(axis=(-1, -2)))[..., None]
    energies, vectors = np.linalg.eigh(np.where(defined[..., None], matrix, 0))
    inverse = np.ascontiguousarray(vectors.mT)
    half_turn = np.where(defined, np.exp(-0.5j * energies), np.nan)[..., None]
    midway = half_turn * (inverse @ states)
    value = _real_times_complex(vectors, half_turn * midway)
    if not isinstance(hamiltonian, Dual):
        return value

    # F is a half turn on each side of this sinc, which also holds where two eigenvalues coincide.
    sinc = np.sinc((energies[..., None] - energies[..., None, :]) / math.tau)
    change = inverse @ hamiltonian.derivatives @ vectors * sinc
    derivatives = -1j * half_turn * _real_times_complex(change, midway)
    return Dual(value, _real_times_complex(vectors, derivatives))


def _real_times_complex(matrix: Array, columns: Array) -> Array:
    """With each complex column as a pair of real ones, which numpy multiplies far faster."""
    return np.asarray((matrix @ np.ascontiguousarray(columns).view(float)).view(complex))
