"""Several families on the same tables."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, listing
from aimaq._support.immutable import Immutable
from aimaq.fitting.comparison.hypotheses import blamed_on, hypotheses
from aimaq.fitting.comparison.validation import deal, held_out
from aimaq.fitting.estimation import Fittable
from aimaq.fitting.families.options import Bounds, Names, Starts, Values
from aimaq.fitting.result import FitResult
from aimaq.fitting.search.problem import Data, as_groups
from aimaq.fitting.search.workers import Workers

if TYPE_CHECKING:
    import pandas

COLUMNS = {  # each statistic's heading and format
    "n_parameters": ("Parameters", ""),
    "n_identifiable": ("Identifiable", ""),
    "df": ("df", ""),
    "sse": ("SSE", ".5f"),
    "kl": ("KL", ".5f"),
    "g2": ("G2", ".2f"),
    "p_value": ("p", ".3g"),
    "aic": ("AIC", ".2f"),
    "bic": ("BIC", ".2f"),
    "held_out": ("Held out", ".2f"),
}
_UNSCORED = "It has no held-out score, since the other folds leave some prediction undetermined."


class Comparison(Immutable, Tabular, Mapping[str, FitResult]):
    """Each family's `FitResult` by name. It prints as one table."""

    def __init__(
        self, results: Mapping[str, FitResult], held_out: Mapping[str, float] | None = None
    ) -> None:
        self._results, self._held_out = dict(results), dict(held_out or {})
        self._is_judged = any(result.sse is not None for result in results.values())
        left_out = ["kl", "g2", "p_value"] if self._is_judged else ["sse"]
        left_out += [] if held_out else ["held_out"]
        self._columns = [column for column in COLUMNS if column not in left_out]

    def __getitem__(self, name: str) -> FitResult:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def held_out(self) -> dict[str, float]:
        """Each family's cross-validated log-likelihood. Higher is better.

        It is NaN if a fold holds an answer whose prediction the other folds do not determine.
        """
        if not self._held_out:
            raise AimaqError("No answers were held out. Give compare folds=, such as 5.")
        return dict(self._held_out)

    def _value(self, name: str, column: str) -> Any:
        return self.held_out[name] if column == "held_out" else getattr(self[name], column)

    def best(self, by: Literal["bic", "aic", "g2", "kl", "sse", "held_out"] = "bic") -> str:
        """The name of the family with the lowest such statistic, or the highest "held_out"."""
        misfits = ["sse"] if self._is_judged else ["g2", "kl"]
        if by not in ["bic", "aic", *misfits, "held_out"]:
            known = ", ".join(f'"{name}"' for name in ["bic", "aic", *misfits])
            raise AimaqError(f'Found by={by!r}, but expected {known} or "held_out".')
        scores = {name: self._value(name, by) for name in self}
        if None in scores.values():
            raise AimaqError(
                f'There is no {by.upper()} without n. Give each table n=, or use by="kl".'
            )
        if open_ := [name for name, score in scores.items() if math.isnan(score)]:
            raise AimaqError(f"{listing(open_)}: {_UNSCORED} Compare by AIC or BIC.")
        if len(scores) > 1 and all(map(math.isinf, scores.values())):
            raise AimaqError(
                f"By {by!r} no family is best, since each gives probability 0 to some answer."
            )
        return (max if by == "held_out" else min)(scores, key=scores.__getitem__)

    def to_frame(self) -> pandas.DataFrame:
        """A pandas frame with a row for each family, and a column for each statistic."""
        columns = [*self._columns, "log_likelihood"]
        rows = ([name, *(self._value(name, column) for column in columns)] for name in self)
        return Sheet("", ["family", *columns], rows, len(self)).frame().set_index("family")

    def latex(self) -> str:
        """The table for a paper. To fit a page it has only k, the identifiable parameters."""
        counted = all(result.n for result in self.values())
        left_out = ["kl"] if counted else ["g2", "p_value", "aic", "bic"]
        sheet = self._sheet([c for c in self._columns if c not in ["n_parameters", *left_out]])
        return sheet._replace(header=["Family", "k", *sheet.header[2:]]).latex()

    def to_sheet(self) -> Sheet:
        return self._sheet(self._columns)

    def _sheet(self, columns: list[str]) -> Sheet:
        def cell(name: str, column: str) -> str:
            value = self._value(name, column)
            return "-" if value is None or math.isnan(value) else format(value, COLUMNS[column][1])

        rows = ([name, *(cell(name, column) for column in columns)] for name in self)
        subjects: dict[str, list[str]] = {}
        for name, result in self.items():
            score = self._held_out.get(name, 0)
            surprise = ["It gave probability 0 to an answer that was held out."] * math.isinf(score)
            for caution in result.cautions() + surprise + [_UNSCORED] * math.isnan(score):
                subjects.setdefault(caution, []).append(str(name))
        notes = [f"{', '.join(names)}: {caution}" for caution, names in subjects.items()]
        header = ["Family", *(COLUMNS[column][0] for column in columns)]
        return Sheet("", header, rows, len(self), notes)


def compare(
    families: Mapping[str, Fittable],
    tables: Data,
    *,
    folds: int | None = None,
    bounds: Bounds | None = None,
    fixed: Values | None = None,
    shared: Names = (),
    start: Starts = None,
    starts: int | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> Comparison:
    """Fit each of the named families to the same tables or judgements.

    Args:
        families: each `Family`, or model with symbols, by its name.
        folds: for cross-validation. The answers are dealt at random into this many parts, the
            same for all families, and each part is scored by a fit to the others.
        bounds, fixed, shared, start: as for `fit`. Each entry goes to the families that have that
            parameter. The other arguments are those of `fit` too.
    """
    groups = as_groups(tables)
    every = [table for own in groups.values() for table in own]
    hands = None if folds is None else deal(every, folds, seed)
    results, scores = {}, {}
    for name, hypothesis in hypotheses(families, [groups], bounds, fixed, shared, start).items():
        with blamed_on(name):
            results[name] = hypothesis.fit(groups, starts, seed, workers, shown=True)
            if hands is not None:
                problem = results[name].inference.problem
                scores[name] = held_out(problem, hands, starts, seed, workers)
    return Comparison(results, scores)
