"""Markov processes in continuous time."""

import math
from functools import partial
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, TooLargeError, check_size
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.dual import Operand
from aimaq._support.numbers.exponentials import transition_matrix
from aimaq._support.numbers.fractions import with_fractions
from aimaq._support.numbers.validity import check_distribution, improbable
from aimaq._support.tolerances import ROUNDING_THRESHOLD
from aimaq.classical.cpt import CPT
from aimaq.dynamics.chain import MarkovChain

MAX_STATES = 2**12
MAX_SYMBOLIC_STATES = 8


def as_parameter(value: Number, name: str, least: float = -math.inf) -> Number:
    """A finite float of at least `least`, or an expression with symbols."""
    if numbers.is_symbolic(value) and not (least == 0 and value.is_negative):
        return value
    if not (numbers.is_real(value) and math.isfinite(value) and value >= least):
        bound = f" of {least} or more" * math.isfinite(least)
        raise AimaqError(f"Found {name}={value!r}, but expected a finite number{bound}.")
    return float(value)


class MarkovProcess(Immutable, Tabular):
    """phi(t) = exp(t K) phi(0). The `intensity` K[i, j] is the rate from state j to state i.

    Args:
        intensity: a square matrix of numbers or formulas. Each column adds up to 0, and no entry
            off the diagonal is negative.

    >>> MarkovProcess([[-1, 3], [1, -3]]).evolve([1, 0], time=50).round(6)
    array([0.75, 0.25])
    """

    def __init__(self, intensity: Any) -> None:
        matrix = numbers.as_array(intensity, "The intensity matrix")
        if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or not matrix.size:
            raise AimaqError(
                f"The intensity matrix has the shape {matrix.shape}, but expected a square."
            )
        check_size(len(matrix), "The process", "Merge some states.", MAX_STATES, "states")
        matrix = matrix if numbers.free_symbols(matrix) else matrix.astype(float)
        if (bad := improbable(matrix) & ~np.eye(len(matrix), dtype=bool)).any():
            i, j = np.argwhere(bad)[0]
            raise AimaqError(
                f"The rate from state {j} to state {i} is {matrix[i, j]}, but expected 0 or more."
            )
        if (column := _unbalanced(matrix)) is not None:
            hint = (
                "Its rows do, so transpose it."
                if _unbalanced(matrix.T) is None
                else "Put minus the sum of the rates on the diagonal."
            )
            raise AimaqError(
                f"Column {column} of the intensity matrix adds up to "
                f"{numbers.tidy(matrix[:, column].sum())}, but each must add up to 0. {hint}"
            )
        self.intensity = numbers.read_only(matrix)

    def transition(self, time: Number) -> Array:
        """exp(t K): the chance of being in state i after `time`, starting from state j."""
        time = as_parameter(time, "time", least=0)
        return np.asarray(transition_after(self.intensity, np.asarray(time)))

    def evolve(self, initial: Any, time: Number) -> Array:
        """The distribution over the states after `time`."""
        start = numbers.as_array(initial, "The initial distribution")
        if start.shape != self.intensity.shape[:1]:
            raise AimaqError(
                f"The initial distribution has {start.size} values, but expected "
                f"{len(self.intensity)}."
            )
        check_distribution(start, "The initial distribution")
        transition, start = numbers.unify([self.transition(time), start])
        return numbers.tidied(transition @ start)

    def to_chain(self, start: CPT, time: Number = 1) -> MarkovChain:
        """The chain that looks at the process after each `time`.

        Its states are the values of the variable whose CPT is the `start`, in their order.
        """
        return MarkovChain(start, self.transition(time).T)

    def to_sheet(self) -> Sheet:
        shown = range(min(len(self.intensity), 12))
        more = ["..."] * (len(self.intensity) > 12)
        rows = ([f"to {i}", *row[:12].tolist(), *more] for i, row in enumerate(self.intensity))
        return Sheet(
            type(self).__name__,
            ["Rate", *(f"from {j}" for j in shown), *more],
            rows,
            len(self.intensity),
        )


def transition_after(intensity: Operand, time: Operand) -> Any:
    """exp(t K). With symbols it is a formula. Otherwise both may have a batch's axis in front."""
    if intensity.dtype == object or time.dtype == object:
        return _exact_transition(intensity, time.item())
    return transition_matrix(intensity * time[..., None, None])


def _exact_transition(intensity: Array, time: Number) -> Array:
    import sympy

    from aimaq.dynamics.residues import by_residues, of_exponential

    what, advice = "A formula for exp(tK)", "Give numbers, or a matrix with more structure."
    check_size(len(intensity), what, advice, MAX_SYMBOLIC_STATES, "states")

    def exact(value: Number) -> Expr:
        return with_fractions(numbers.to_sympy(value))

    def roots_of(factor: Expr) -> list[Expr]:
        if factor.degree() > 2:
            raise TooLargeError(
                f"{what} needs the roots of a polynomial of degree {factor.degree()}, but the "
                f"limit is 2. {advice}"
            )
        return list(map(numbers.tidy, sympy.roots(factor, multiple=True)))

    identity, rates = (numbers.each(exact, x) for x in (np.eye(len(intensity)), intensity))
    return by_residues(identity, rates, roots_of, partial(of_exponential, exact(time)))


def _unbalanced(matrix: Array) -> int | None:
    """The first column that provably does not add up to 0."""
    for j, column in enumerate(matrix.T):
        total = numbers.tidy(column.sum())
        if numbers.is_symbolic(total):
            if total.is_zero is False:
                return j
        elif not abs(total) <= ROUNDING_THRESHOLD * (
            1 if matrix.dtype == object else min(abs(column).max(), 1e300)
        ):
            return j
    return None
