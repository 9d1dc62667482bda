"""Maximum likelihood: the model of a family that fits some data best."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from aimaq._support.errors import AimaqError
from aimaq.core.model import ProbabilityModel
from aimaq.fitting.families.family import Family
from aimaq.fitting.families.options import (
    ANYWHERE,
    Bounds,
    Names,
    Range,
    Values,
    as_ranges,
    by_name,
    names_of,
)
from aimaq.fitting.families.symbolic import SymbolicFamily
from aimaq.fitting.result import FitResult
from aimaq.fitting.search.groups import search
from aimaq.fitting.search.problem import Data, Problem, as_groups
from aimaq.fitting.search.workers import Workers
from aimaq.fitting.uncertainty.inference import Inference

Fittable: TypeAlias = Family | ProbabilityModel[Any, Any]


def fit(
    family: Fittable,
    tables: Data,
    *,
    bounds: Bounds | None = None,
    fixed: Values | None = None,
    shared: Names = (),
    starts: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> FitResult:
    """The model of the family under which the tables are most likely.

    Args:
        family: a `Family`, or any model with symbols, which are then its parameters.
        tables: the data, or a dict with the tables of each group.
        bounds: the (low, high) of some parameters, by name or by symbol.
        fixed: the values at which to hold some parameters.
        shared: the parameters that all groups have in common. Of the others, each has its own.
        starts: how many random starts to try. By default the family says how many it needs, and
            more follow if too few of them agree.
        seed: of those starts.
        workers: a number of processes, -1 for all, or a map function such as a cluster's.

    >>> from aimaq import datasets
    >>> from aimaq.fitting import JointFamily
    >>> tables = datasets.question_order_polls()["Clinton / Gore"]
    >>> result = fit(JointFamily(*tables[0].variables), tables)
    >>> round(result.g2, 3), result.df
    (10.163, 3)
    """
    return Hypothesis.of(family, bounds, fixed, shared).fit(tables, starts, seed, workers, True)


class Hypothesis(NamedTuple):
    """A family with its options, ready for any data. A model is compiled once for all of them."""

    family: Family
    bounds: Mapping[str, Range]
    fixed: Values
    shared: tuple[str, ...]

    @classmethod
    def of(
        cls, family: Fittable, bounds: Bounds | None, fixed: Values | None, shared: Names
    ) -> "Hypothesis":
        ranges, fixed = as_ranges(bounds), by_name(fixed, "fixed")
        if isinstance(family, ProbabilityModel):
            # The bounds of one group's parameter, such as "mu[apple]", narrow those of the symbol.
            symbols = set(map(str, family.free_symbols))
            own = {k: pair for k, pair in ranges.items() if "[" in k and k not in symbols}
            stated = dict.fromkeys(fixed.keys() & symbols, ANYWHERE)  # they need no range
            stated |= {k: pair for k, pair in ranges.items() if k not in own}
            family, ranges = SymbolicFamily(family, stated), own
        if not isinstance(family, Family):
            raise TypeError(
                "Expected a model with symbols or a Family, such as JointFamily(A, B), but found "
                f"{family!r}."
            )
        return cls(family, ranges, fixed, names_of(shared))

    def fit(
        self, data: Data, starts: int | None, seed: int, workers: Workers = 1, shown: bool = False
    ) -> FitResult:
        if None in (groups := as_groups(data)) and self.shared:
            raise AimaqError(
                'shared= is for groups. Give the tables by group: {"apple": tables, ...}.'
            )
        problem = Problem(self.family, groups, self.fixed, self.shared, self.bounds)
        return FitResult(Inference(problem, search(problem, starts, seed, workers, shown=shown)))
