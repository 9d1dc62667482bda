"""Data: the probabilities that people state."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, html_text, shorten, show
from aimaq._support.errors import AimaqError
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Number
from aimaq._support.numbers.substitution import substitute
from aimaq.core.model import ProbabilityModel
from aimaq.core.proposition import example, unbound
from aimaq.core.query import Terms, Variables, terms_of
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import Context, ObservedTable, Where, as_tables, with_stimuli

HOLDS = RandomVariable("Holds")


class Judgement(Immutable):
    """Someone's stated probability that all of `phi` hold.

    Judgements need not be coherent, and one question may be judged many times. `fit` takes a list
    of them, and minimises the squared errors.

    Args:
        value: from 0 to 1.
        given, observed, where: as for an `ObservedTable`.

    >>> icy, frosty = RandomVariable("Icy").eq(True), RandomVariable("Frosty").eq(True)
    >>> Judgement(0.67, icy, given=frosty)
    Judgement: P(Icy=True given Frosty=True) = 0.67
    """

    def __init__(
        self,
        value: Number,
        *phi: Terms,
        given: Terms = (),
        observed: Variables = (),
        where: Where = None,
    ) -> None:
        if not numbers.is_real(value) or isinstance(value, bool | np.bool_) or not phi:
            raise TypeError(
                "Expected a number and then what it is the probability of, as in "
                f"Judgement(0.38, a & b), but found {shorten(repr(value))} and {len(phi)} more."
            )
        self.value, self.phi = float(value), tuple(terms_of(phi))
        if bare := [variable for term in self.phi for variable in unbound(term)]:
            raise TypeError(f"A judgement is about a proposition. Write {example(bare[0])}.")
        self.table = JudgedTable(self, given, observed, where)
        self.given, self.observed = self.table.given, self.table.observed
        if not 0 <= self.value <= 1:
            advice = (
                "Leave out a missing one." if np.isnan(self.value) else "Divide percentages by 100."
            )
            raise AimaqError(
                f"The judgement of {self.label} is {self.value:g}, but expected 0 to 1. {advice}"
            )

    @property
    def where(self) -> Mapping[str, Number]:
        """The value of each symbol that it fixes, by the symbol's name."""
        return self.table.where

    @property
    def label(self) -> str:
        """The question, such as "P(Icy=True given Frosty=True)"."""
        return self.table.label

    def predicted_by(self, model: ProbabilityModel[Any, Any]) -> float:
        """What a model answers to the same question."""
        return float(self.table.predicted_by(model)[True])

    def __repr__(self) -> str:
        return f"Judgement: {self.label} = {show(self.value)}"

    def _repr_html_(self) -> str:
        return html_text(repr(self), "code")


class JudgedTable(ObservedTable):
    """A judgement as the fitter sees it: a table of two cells, the value and 1 less the value.

    So every family that can predict tables can predict judgements. Only their loss differs.
    """

    def __init__(
        self, judgement: Judgement, given: Terms, observed: Variables, where: Where
    ) -> None:
        self._phi = judgement.phi
        super().__init__([0.5, 0.5], HOLDS, given=given, observed=observed, where=where)
        vars(self)["proportions"] = _two_cells(judgement.value)

    @property
    def context(self) -> Context:
        return Context(self._phi, self.given, self.observed)

    def predicted_by(self, model: ProbabilityModel[Any, Any]) -> ProbabilityTable:
        model = with_stimuli(model, self.where)
        answer = np.array([numbers.scalar(model.answer(self.query(model)))])
        symbols = (s for s in numbers.free_symbols(answer) if s.name in self.where)
        answer = substitute(answer, {s: numbers.to_sympy(self.where[s.name]) for s in symbols})
        return _two_cells(numbers.as_floats(answer, "A prediction")[0])

    def to_sheet(self) -> Sheet:
        return Sheet("", ["Judgement", "Value"], [[self.label, self.proportions[True]]], 1)


def _two_cells(value: float) -> ProbabilityTable:
    return ProbabilityTable.unchecked(np.array([value, 1 - value]), [HOLDS])


def as_data(data: object) -> tuple[ObservedTable, ...]:
    """Tables or judgements, as tables."""
    listed = tuple(data) if isinstance(data, Iterable) else (data,)
    tables = tuple(x.table if isinstance(x, Judgement) else x for x in listed)
    if not tables or not all(isinstance(table, ObservedTable) for table in tables):
        raise TypeError("Expected the data as a list of one or more ObservedTables, or Judgements.")
    if len({isinstance(table, JudgedTable) for table in tables}) > 1:
        raise AimaqError(
            "Found both Judgements and ObservedTables, but stated probabilities and counted "
            "answers have different likelihoods. Fit each kind by itself."
        )
    return as_tables(tables)
