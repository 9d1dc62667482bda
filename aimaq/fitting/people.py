"""A separate fit for each of many people."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import partial
from itertools import compress
from typing import Any

from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, check_count
from aimaq._support.immutable import Immutable
from aimaq.fitting.estimation import Fittable, Hypothesis
from aimaq.fitting.families.options import Bounds, Names, Starts, Values
from aimaq.fitting.result import FitResult
from aimaq.fitting.search.problem import Data
from aimaq.fitting.search.workers import Workers, map_over


def fit_each(
    family: Fittable,
    people: Mapping[Any, Data],
    *,
    bounds: Bounds | None = None,
    fixed: Values | None = None,
    shared: Names = (),
    start: Starts = None,
    starts: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> "Fits":
    """A separate `fit` for each person. A failure is reported in its row, and loses no other.

    Args:
        people: each person's tables or judgements, or groups of them, by any key.
        workers: they share out the people. The other arguments are those of `fit`.

    >>> from aimaq import RandomVariable
    >>> from aimaq.fitting import JointFamily, ObservedTable
    >>> A = RandomVariable("A")
    >>> people = {"ann": ObservedTable([3, 7], A), "bo": ObservedTable([6, 4], A)}
    >>> round(fit_each(JointFamily(A), people)["bo"].parameters["P(A=True)"], 4)
    0.6
    """
    hypothesis = Hypothesis.of(family, bounds, fixed, shared, start)
    return fit_people(hypothesis, as_people(people), starts, seed, workers)


def as_people(people: Mapping[Any, Data]) -> dict[Any, Data]:
    """Each person's data, in a form that can be read twice and sent to another process."""
    if not isinstance(people, Mapping) or not people:
        raise TypeError('Expected the data by person, such as {"ann": tables, "bo": tables}.')
    return {key: list(own) if isinstance(own, Iterator) else own for key, own in people.items()}


def fit_people(
    hypothesis: Hypothesis,
    people: Mapping[Any, Data],
    starts: int | None,
    seed: int,
    workers: Workers,
) -> "Fits":
    if starts is not None:
        check_count(starts, "starts")
    attempt = partial(_attempt, hypothesis, starts, seed)
    outcomes = map_over(attempt, list(people.values()), "fits", workers)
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

    @property
    def _is_judged(self) -> bool:
        return any(fit.sse is not None for fit in self.values())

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
        misfit = ["sse", "df"] if self._is_judged else ["kl", "g2", "df", "p_value"]
        statistics = ["n", "log_likelihood", *misfit, "aic", "bic"]
        return self._sheet(statistics).frame().set_index("key")

    def to_sheet(self) -> Sheet:
        sheet = self._sheet(["sse" if self._is_judged else "g2", "df"])
        table = [["" if cell is None else cell for cell in row] for row in sheet.rows]
        doubts = len(sheet.header) - 3  # these last columns are left out if they say nothing
        shown = [k < doubts or any(column) for k, column in enumerate(zip(*table, strict=True))]
        header, *rows = (list(compress(row, shown)) for row in [sheet.header, *table])
        notes = [f"{len(self.errors)} of the fits failed: see .errors."] * bool(self.errors)
        return Sheet("", header, rows, len(rows), notes)
