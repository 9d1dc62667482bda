"""Quantum judgement: a compound question is answered as several questions in turn."""

from collections.abc import Sequence
from itertools import pairwise, permutations
from typing import Any

from aimaq._support import numbers
from aimaq._support.errors import check_size
from aimaq.core.proposition import (
    ConjunctiveProposition,
    DisjunctiveProposition,
    NotProposition,
    Term,
)
from aimaq.core.query import Query, check_query
from aimaq.judgements.model import JudgementModel

MAX_SYMBOLIC_PARTS = 4  # a formula has a case for each order of the parts


class SequentialModel(JudgementModel):
    """Answers `a & b` by asking the likelier of the two first, and then the other.

    `a | b` is 1 less the answer to `~a & ~b`. Evidence is asked before either. If the `model` is a
    Hilbert-space model in which a and b are incompatible, `a & b` can seem likelier than one of
    them: the conjunction fallacy (Busemeyer, Pothos, Franco & Trueblood 2011).

    Of equally likely parts, the one written first is asked first. With symbols, the answer is a
    `Piecewise` formula.
    """

    def answer(self, query: Query) -> Any:
        check_query(query)
        match query.bound().phi:
            case [ConjunctiveProposition(parts=parts)]:
                return self._likelier_first(parts, query)
            case [DisjunctiveProposition(parts=parts)]:
                return 1 - self._likelier_first([~part for part in parts], query)
            case [NotProposition(parts=[denied])]:
                return 1 - self.answer(self._about([denied], query))
        return self.model.answer(query)

    def _about(self, phi: Sequence[Term], query: Query) -> Query:
        """Another question in the same circumstances."""
        return Query(self.vocabulary, phi, query.evidence, query.observed)

    def _likelier_first(self, parts: Sequence[Term], query: Query) -> Any:
        def in_turn(order: Sequence[Term]) -> Any:
            return self.model.answer(self._about(order, query))

        alone = {part: in_turn([part]) for part in parts}
        if all(map(numbers.is_real, alone.values())):
            # Rounding must not decide between parts that are equally likely.
            return in_turn(sorted(alone, key=lambda part: -round(float(alone[part]), 14)))

        import sympy

        advice = "Give the symbols values first."
        check_size(len(alone), "This formula", advice, MAX_SYMBOLIC_PARTS, "parts")
        chance = {part: numbers.to_sympy(x) for part, x in alone.items()}
        *orders, last = permutations(alone)
        cases = [
            (in_turn(order), sympy.And(*(chance[a] >= chance[b] for a, b in pairwise(order))))
            for order in orders
        ]
        return sympy.Piecewise(*cases, (in_turn(last), True))
