"""Contextuality by default, for a cycle of tables (Kujala & Dzhafarov 2016)."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from aimaq._support.errors import AimaqError, check_count, check_size
from aimaq._support.numbers import Array, generator
from aimaq.classical.engine.graph import closure
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable
from aimaq.fitting.comparison.marginals import of_one_joint
from aimaq.fitting.uncertainty.inference import check_level

SCORES = np.array([[1, -1, -1, 1], [1, 1, -1, -1], [1, -1, 1, -1]]).T  # XY, X and Y in each cell
NEAR, FAR = 0.01, 16  # in sampling errors: too near to meet a corner, and far enough to pass any


class Contextuality(NamedTuple):
    """The result of `contextuality`. The tables are contextual if `degree` is above 0."""

    s_odd: float
    """The largest sum of the tables' means of XY, with an odd number of minus signs."""
    delta: float
    """The sum of each variable's absolute difference of means between its two tables."""
    degree: float
    """s_odd - (n - 2) - delta, for n tables.

    If positive, it is twice the least excess mismatch of a coupling: the chances that each variable
    differs between its two tables, summed, less what their marginals force. Some papers give half.
    """
    interval: tuple[float, float] | None = None
    """A bootstrap interval for `degree`, if the tables have sample sizes."""

    def __repr__(self) -> str:
        s_odd, delta, degree = (round(x, 9) + 0.0 for x in self[:3])
        ends = ", interval {:.3g} to {:.3g}".format(*self.interval) if self.interval else ""
        return (
            f"Contextuality: s_odd = {s_odd:.4g}, delta = {delta:.4g}, degree = {degree:.4g}{ends}"
        )


def contextuality(
    tables: Iterable[ObservedTable], *, level: float = 0.95, resamples: int = 4000, seed: int = 0
) -> Contextuality:
    """By how much the correlations exceed what a joint and the shifts of the marginals allow.

    Args:
        tables: In any order. Each has two two-valued variables, and together they form one cycle.
        level: How often the interval should hold the true degree.
        resamples: The number of bootstrap draws behind the interval.
        seed: Their seed.

    >>> A, B, C = map(RandomVariable, "ABC")
    >>> differ = [ObservedTable([10, 40, 40, 10], *pair) for pair in [(A, B), (B, C), (C, A)]]
    >>> round(contextuality(differ).degree, 6)
    0.8
    """
    tables = of_one_joint(tables)
    first, second = _cycle(tables)
    check_level(level)
    check_count(resamples, "resamples")
    check_size(4 * resamples * len(tables), "The bootstrap", "Use fewer resamples.")

    def s_odd(cells: Array) -> Array:
        products = cells @ SCORES[:, 0]
        even = (products < 0).sum(axis=-1) % 2 == 0  # then the weakest takes the wrong sign
        return np.asarray(abs(products).sum(axis=-1) - 2 * even * abs(products).min(axis=-1))

    def delta(cells: Array) -> Array:
        means = (cells @ SCORES[:, 1:]).reshape(*cells.shape[:-2], -1)
        return np.asarray(abs(means[..., first] - means[..., second]).sum(axis=-1))

    seen = np.array([table.proportions.values.ravel() for table in tables])
    degree = float(s_odd(seen) - (len(tables) - 2) - delta(seen))
    result = Contextuality(float(s_odd(seen)), float(delta(seen)), degree)
    if tables[0].n is None:
        return result

    sizes = np.array([[round(table.n or 1)] for table in tables])
    smoothed = (seen * sizes + 0.5) / (sizes + 2)  # an empty cell is not an impossible one
    draws = generator(seed).multinomial(sizes[:, 0], smoothed, (resamples, len(tables)))
    errors = draws / sizes - smoothed

    def straight(term: Callable[[Array], Array]) -> Array:
        """The term's error if it has no corner here: by its slope at another resample."""
        other = seen + np.roll(errors, 1, axis=0)
        return np.asarray((term(other + NEAR * errors) - term(other)) / NEAR)

    def cornered(term: Callable[[Array], Array]) -> Array:
        return np.asarray((term(seen + FAR * errors) - term(seen)) / FAR)

    # Both terms have corners, where noise can only raise them, and percentiles would miss the
    # truth. So each end allows for a corner in the term that works against it, and in that alone.
    above = np.quantile(cornered(s_odd) - straight(delta), (1 + level) / 2)
    below = np.quantile(straight(s_odd) - cornered(delta), (1 - level) / 2)
    return result._replace(interval=(float(degree - above), min(float(degree - below), 2.0)))


def _cycle(tables: Sequence[ObservedTable]) -> Array:
    """Each variable's first and second place among all the tables' variables, as two rows."""
    places: dict[RandomVariable, list[int]] = {}
    for number, table in enumerate(tables):
        if table.proportions.values.shape != (2, 2):
            raise AimaqError(
                f"{table.label} is not a table of two two-valued variables, which contextuality "
                "needs. For other tables, use marginal_selectivity and joint_exists."
            )
        for side, variable in enumerate(table.variables):
            places.setdefault(variable, []).append(2 * number + side)
    for variable, own in places.items():
        if len(own) != 2:
            raise AimaqError(
                f"{variable} is in {len(own)} table(s), but in a cycle each variable is in two. "
                "Give tables such as those of (A, B), (B, C) and (C, A)."
            )
    links = {
        v: [w for place in own for w in tables[place // 2].variables] for v, own in places.items()
    }
    if len(closure(tables[0].variables, links)) < len(places):
        raise AimaqError("The tables form several cycles, but expected one. Give each by itself.")
    return np.array(list(places.values())).T
