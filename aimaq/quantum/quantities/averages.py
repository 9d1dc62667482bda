"""The mean of a quantity over phases that are uniform on the circle."""

from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
import sympy

from aimaq._support.errors import AimaqError, UndecidedError, check_count, check_size
from aimaq._support.numbers import Array, Expr
from aimaq.quantum.numerics.function import Function

ESTIMATES = 16  # independent ones, whose spread is the error
MAX_PHASES = 2**10
MAX_WORK = 2**32  # samples times operations
BATCH = 2**20  # operations at once


class Average(float):
    """A mean that was integrated numerically, with its `standard_error`."""

    standard_error: float

    def __new__(cls, value: float, standard_error: float = 0) -> Self:
        average = super().__new__(cls, value)
        average.standard_error = float(standard_error)
        return average

    def __repr__(self) -> str:
        return f"{self:.6g} ± {self.standard_error:.1g}"


def in_closed_form(formula: Expr, phases: set[Expr], normalizers: Collection[Expr]) -> Expr | None:
    """The mean of a wave over one of the `normalizers`, or of a sum of such. Else None."""
    constant, varying = formula.as_independent(*phases, as_Add=False)
    if not formula.has(*phases):
        return formula
    if varying.is_Add:
        means = [in_closed_form(term, phases, normalizers) for term in varying.args]
        return None if None in means else constant * sympy.Add(*means)
    top, bottom = sympy.fraction(varying, exact=True)
    if bottom != 1 and bottom not in normalizers:  # any other might pass through 0
        return None
    above, below = _harmonics([top, bottom], phases) or (None, None)
    if above is None or below is None:
        return None
    # For N + K cos with the root R of N^2 - K^2, 1 over it has the mean 1 / R, and cos over it
    # has the mean -K / (R (R + N)).
    (c, *waves), (n, *swings) = above, below
    root = sympy.sqrt(n**2 - sum(k**2 for k in swings))
    overlap = sum(i * k for i, k in zip(waves, swings, strict=True))
    return constant * (c - overlap / (root + n)) / root


def _harmonics(formulas: Sequence[Expr], phases: set[Expr]) -> list[list[Expr]] | None:
    """Each formula as a, b and c of a + b cos(u) + c sin(u), for one angle u that is uniform."""
    whole = sympy.Tuple(*formulas)
    waves = [wave for wave in whole.atoms(sympy.cos, sympy.sin) if wave.has(*phases)]
    cosine, sine, parts = sympy.Dummy(), sympy.Dummy(), {}
    angle = min((wave.args[0] for wave in waves), key=sympy.default_sort_key, default=sympy.S.Zero)
    slopes = [angle.diff(phase) for phase in phases]
    if not (any(slopes) and all(slope.is_Integer for slope in slopes)):
        return None
    for wave in waves:
        sign = -1 if (wave.args[0] - angle).has(*phases) else 1
        shift = wave.args[0] - sign * angle - (0 if wave.func is sympy.cos else sympy.pi / 2)
        parts[wave] = cosine * sympy.cos(shift) - sign * sine * sympy.sin(shift)
    written = whole.xreplace(parts)
    coefficients = [[x.diff(cosine), x.diff(sine)] for x in written]
    if written.has(*phases) or sympy.Matrix(coefficients).has(cosine, sine):
        return None
    constants = written.xreplace({cosine: 0, sine: 0})
    return [[a, *own] for a, own in zip(constants, coefficients, strict=True)]


def by_integration(function: Function, samples: int, seed: int) -> Average:
    """By randomised quasi-Monte Carlo, on Sobol points."""
    from scipy.integrate import qmc_quad
    from scipy.stats.qmc import Sobol

    check_count(samples, "samples", least=2 * ESTIMATES)
    check_count(seed, "seed", least=0)
    n = function.n_phases
    check_size(n, "This average", "Measure more variables.", MAX_PHASES, "phases")
    check_size(samples * function.cost, "This average", "Give fewer samples=.", MAX_WORK, "steps")
    if not function.has_mean:
        raise UndecidedError(
            "Cannot show that this average is finite, since a divisor may come near 0. Keep it "
            "away, as in 1 / (p + 0.001), and write np.log(p) in place of sympy.log(p)."
        )

    def values(angles: Array) -> Array:
        points = angles.reshape(n, -1).T
        parts = np.array_split(points, min(len(points), 1 + len(points) * function.cost // BATCH))
        return np.concatenate(list(map(function.over, parts)))

    points = 2 ** round(np.log2(samples / ESTIMATES))
    unit = np.zeros(n), np.ones(n)
    with np.errstate(all="ignore"):
        result = qmc_quad(
            lambda turns: values(2 * np.pi * turns),
            *unit,
            n_estimates=ESTIMATES,
            n_points=points,
            qrng=Sobol(n, seed=seed),
        )
    if not np.isfinite(result.integral):
        raise AimaqError(
            "This has no average, since at some phases it takes a root or a log of a negative "
            "number. See the bounds() of its parts."
        )
    return Average(result.integral, result.standard_error)
