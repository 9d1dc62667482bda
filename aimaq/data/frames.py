"""A whole study in one long frame, as the tables that `fit` takes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Expr, is_real
from aimaq._support.numbers.cells import groups_of
from aimaq._support.tolerances import PRINTED_ROUNDING
from aimaq.core.query import Terms, Variables, terms_of, variables_of
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable, tallies
from aimaq.data.trials import MISSING, Columns, Trials, as_number

if TYPE_CHECKING:
    import pandas


@overload
def tables_from_frame(
    frame: pandas.DataFrame,
    *variables: RandomVariable,
    given: Terms = ...,
    observed: Variables = ...,
    where: Iterable[str | Expr] = ...,
    by: None = ...,
    count: Hashable = ...,
    columns: Columns = ...,
    unknown: Hashable = ...,
) -> list[ObservedTable]: ...


@overload
def tables_from_frame(
    frame: pandas.DataFrame,
    *variables: RandomVariable,
    given: Terms = ...,
    observed: Variables = ...,
    where: Iterable[str | Expr] = ...,
    by: str | list[str],
    count: Hashable = ...,
    columns: Columns = ...,
    unknown: Hashable = ...,
) -> dict[Any, list[ObservedTable]]: ...


def tables_from_frame(
    frame: pandas.DataFrame,
    *variables: RandomVariable,
    given: Terms = (),
    observed: Variables = (),
    where: Iterable[str | Expr] = (),
    by: str | list[str] | None = None,
    count: Hashable = None,
    columns: Columns = None,
    unknown: Hashable = None,
) -> list[ObservedTable] | dict[Any, list[ObservedTable]]:
    """A table of the answers to `variables` for each condition and stimulus in a frame.

    Args:
        frame: One row for each trial or, with `count`, for each cell.
        given: The variables that were known beforehand. Each of their values gets its own tables.
            A proposition picks the rows in which it holds.
        observed: The variables that were asked but not recorded.
        where: The symbols, or their names, whose columns give them a value in each table.
        by: A column, or a list of them, such as the participant. The result is then a dict of each
            one's tables, which `fit` takes as groups, and `fit_each` fits one by one.
        count: The column of counts, or False if each row is one answer. One of the two is needed if
            a column that the call does not use holds numbers.
        columns: The column of each variable or symbol whose own name it does not bear.
        unknown: The label, in the columns of `given`, of a trial in which the value was not known.
            For an empty cell it is "".

    >>> import pandas
    >>> Won, Play = RandomVariable("Won"), RandomVariable("Play")
    >>> frame = pandas.DataFrame({"Won": [1, 1, 0], "stake": [5, 5, 2], "Play": [1, 0, 1]})
    >>> [table.label for table in tables_from_frame(frame, Play, given=Won, where=["stake"])]
    ['P(Play given Won=False) where stake=2', 'P(Play given Won=True) where stake=5']
    """
    if isinstance(where, Mapping):
        raise TypeError(
            f"Found where={where!r}, but expected a list of symbols or of their names. "
            'Name their columns with columns={symbol: "its column"}.'
        )
    terms, observed = terms_of(given), variables_of(observed)
    conditions = [term for term in terms if isinstance(term, RandomVariable)]
    symbols, people = _several(where), _several(() if by is None else by)
    trials = Trials(frame, columns).chosen(variables, terms, count, [*people, *symbols])
    if repr(unknown) in ("nan", "<NA>"):  # pandas' own words for an empty cell
        unknown = ""
    for condition in conditions:
        if unknown is not None and unknown in condition.finite_domain:
            raise AimaqError(f"Found unknown={unknown!r}, but that is a value of {condition}.")

    keys = [_sorted(*trials.labels(trials.heading(name))) for name in people]
    keys += [_sorted(*trials.labels(trials.heading(name), as_number)) for name in symbols]
    known = {condition: trials.read(condition, unknown) for condition in conditions}
    splits = [codes for codes, _ in keys] + [known[v] % (v.size + 1) for v in conditions]
    contexts = groups_of(np.zeros(trials.shape, int), *splits)
    rows = np.unique(contexts, return_index=True)[1].tolist()

    groups: dict[Any, list[ObservedTable]] = {}
    for row, (counts, n) in zip(rows, tallies(trials, variables, count, contexts), strict=True):
        labels = [labels[codes[row]] for codes, labels in keys]
        told = [
            term.eq(term.values[known[term][row]]) if term in known else term
            for term in terms
            if term not in known or known[term][row] != MISSING
        ]
        stimulus = dict(zip(symbols, labels[len(people) :], strict=True))
        if n is None and counts.any() and abs(counts.sum() - 1) > PRINTED_ROUNDING:
            raise AimaqError(
                f"The column {count!r} adds up to {counts.sum():.6g} in a table, but expected "
                "whole counts, or proportions. Weights and percentages do not say how many "
                "answered: build each table with ObservedTable.from_frame, and give its n=."
            )
        if counts.any():  # grouped counts may list a context that nobody met
            table = ObservedTable(
                counts, *variables, given=told, observed=observed, where=stimulus, n=n
            )
            key = tuple(labels[: len(people)]) if len(people) != 1 else labels[0]
            groups.setdefault(key, []).append(table)
    if not groups:
        raise AimaqError(
            f"The counts in the column {count!r} are all 0, but expected some answers."
        )
    return groups[()] if by is None else groups


def _several(names: Any) -> list[Any]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _sorted(codes: Array, labels: list[Any]) -> tuple[Array, list[Any]]:
    """The same column with its labels in order, so that the order of the rows does not matter."""
    ranks = labels if all(map(is_real, labels)) else list(map(str, labels))
    order = sorted(range(len(labels)), key=ranks.__getitem__)
    return np.argsort(order)[codes], [labels[k] for k in order]
