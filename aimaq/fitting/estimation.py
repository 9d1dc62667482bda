"""Maximum likelihood: one fit, or one for each of many people."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import partial
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, check_count
from aimaq._support.immutable import Immutable
from aimaq.core.model import ProbabilityModel
from aimaq.fitting.families.family import Family
from aimaq.fitting.families.symbolic import SymbolicFamily
from aimaq.fitting.result import FitResult
from aimaq.fitting.search.groups import search
from aimaq.fitting.search.parameters import Bounds, Values, by_name
from aimaq.fitting.search.problem import Data, Problem, as_groups
from aimaq.fitting.search.workers import Workers, each
from aimaq.fitting.uncertainty.inference import Inference

Fittable: TypeAlias = Family | ProbabilityModel[Any, Any]
Names: TypeAlias = str | Iterable[Any] | Any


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
            more follow if fewer than three agree.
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
    bounds: Bounds
    fixed: Values
    shared: tuple[str, ...]

    @classmethod
    def of(
        cls, family: Fittable, bounds: Bounds | None, fixed: Values | None, shared: Names
    ) -> "Hypothesis":
        bounds, fixed = by_name(bounds, "bounds"), by_name(fixed, "fixed")
        if isinstance(family, ProbabilityModel):
            # The bounds of one group's parameter, such as "mu[apple]", narrow those of the symbol.
            symbols = set(map(str, family.free_symbols))
            own = {k: pair for k, pair in bounds.items() if "[" in k and k not in symbols}
            ranges = dict.fromkeys(fixed.keys() & symbols, (None, None))  # they need no range
            ranges |= {k: pair for k, pair in bounds.items() if k not in own}
            family, bounds = SymbolicFamily(family, ranges), own
        if not isinstance(family, Family):
            raise TypeError(
                "Expected a model with symbols or a Family, such as JointFamily(A, B), but found "
                f"{family!r}."
            )
        return cls(family, bounds, fixed, names_of(shared))

    def fit(
        self, data: Data, starts: int | None, seed: int, workers: Workers = 1, shown: bool = False
    ) -> FitResult:
        if None in (groups := as_groups(data)) and self.shared:
            raise AimaqError(
                'shared= is for groups. Give the tables by group: {"apple": tables, ...}.'
            )
        problem = Problem(self.family, groups, self.fixed, self.shared, self.bounds)
        return FitResult(Inference(problem, search(problem, starts, seed, workers, shown=shown)))


def names_of(parameters: Names) -> tuple[str, ...]:
    """The names of one parameter or several, which may be given as symbols."""
    many = isinstance(parameters, Iterable) and not isinstance(parameters, str)
    return tuple(map(str, parameters if many else [] if parameters is None else [parameters]))


def fit_each(
    family: Fittable,
    people: Mapping[Any, Data],
    *,
    bounds: Bounds | None = None,
    fixed: Values | None = None,
    shared: Names = (),
    starts: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> "Fits":
    """A separate `fit` for each person. A failure is reported in its row, and loses no other.

    Args:
        people: each person's tables, or groups of tables, by any key.
        workers: they share out the people. The other arguments are those of `fit`.

    >>> from aimaq import RandomVariable
    >>> from aimaq.fitting import JointFamily, ObservedTable
    >>> A = RandomVariable("A")
    >>> people = {"ann": ObservedTable([3, 7], A), "bo": ObservedTable([6, 4], A)}
    >>> round(fit_each(JointFamily(A), people)["bo"].parameters["P(A=True)"], 4)
    0.6
    """
    if not isinstance(people, Mapping) or not people:
        raise TypeError('Expected the tables by person, such as {"ann": tables, "bo": tables}.')
    if starts is not None:
        check_count(starts, "starts")
    attempt = partial(_attempt, Hypothesis.of(family, bounds, fixed, shared), starts, seed)
    # An iterator cannot be sent to another process.
    data = [list(own) if isinstance(own, Iterator) else own for own in people.values()]
    outcomes = each(attempt, data, "fits", workers)
    if all(isinstance(outcome, str) for outcome in outcomes):
        raise AimaqError(f"Every fit failed. For {next(iter(people))!r}: {outcomes[0]}")
    return Fits(dict(zip(people, outcomes, strict=True)))


def _attempt(hypothesis: Hypothesis, starts: int | None, seed: int, data: Data) -> FitResult | str:
    try:
        return hypothesis.fit(data, starts, seed)
    except Exception as error:  # also a user's own family, which may raise anything
        return str(error) if isinstance(error, AimaqError) else f"{type(error).__name__}: {error}"


class Fits(Immutable, Tabular, Mapping[Any, FitResult]):
    """Each person's `FitResult` by key. It prints with a row for each, also for the `errors`."""

    def __init__(self, outcomes: Mapping[Hashable, FitResult | str]) -> None:
        self._outcomes = dict(outcomes)

    def __getitem__(self, key: Hashable) -> FitResult:
        if isinstance(outcome := self._outcomes[key], str):
            raise KeyError(f"The fit of {key!r} failed: {outcome}")
        return outcome

    def __iter__(self) -> Iterator[Any]:
        return (key for key, outcome in self._outcomes.items() if not isinstance(outcome, str))

    def __len__(self) -> int:
        return len(self._outcomes) - len(self.errors)

    @property
    def errors(self) -> dict[Any, str]:
        """Why a fit failed, for each key that has no result."""
        return {key: why for key, why in self._outcomes.items() if isinstance(why, str)}

    def _sheet(self, statistics: Iterable[str]) -> Sheet:
        names = list(dict.fromkeys(name for fit in self.values() for name in fit.parameters))
        header = ["key", *names, *statistics, "undetermined", "alternatives", "error"]
        # A parameter may be called n or df too.
        header[1 : 1 + len(names)] = [n + " (parameter)" * (header.count(n) > 1) for n in names]

        def row(key: Hashable, fit: FitResult | str) -> list[object]:
            if isinstance(fit, str):
                return [key, *[None] * (len(header) - 2), fit]
            values = [*map(fit.parameters.get, names), *(getattr(fit, s) for s in statistics)]
            return [key, *values, ", ".join(fit.undetermined), len(fit.alternatives), None]

        return Sheet(
            "", header, (row(*item) for item in self._outcomes.items()), len(self._outcomes)
        )

    def to_frame(self) -> Any:
        """A pandas frame with a row for each key: parameters, statistics, doubts and any error."""
        statistics = ["n", "log_likelihood", "kl", "g2", "df", "p_value", "aic", "bic"]
        return self._sheet(statistics).frame().set_index("key")

    def to_sheet(self) -> Sheet:
        sheet = self._sheet(["g2", "df"])
        table = [["" if cell is None else cell for cell in row] for row in sheet.rows]
        doubts = len(sheet.header) - 3  # these last columns are left out if they say nothing
        shown = [k < doubts or any(column) for k, column in enumerate(zip(*table, strict=True))]
        header, *rows = (list(compress(row, shown)) for row in [sheet.header, *table])
        notes = [f"{len(self.errors)} of the fits failed: see .errors."] * bool(self.errors)
        return Sheet("", header, rows, len(rows), notes)
