"""Probabilities and expectations that carry interference terms."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError, ImpossibleEvidenceError, TooLargeError
from aimaq._support.immutable import altered
from aimaq._support.numbers import Array, Expr, Number
from aimaq._support.numbers.substitution import substitute
from aimaq.core.derivation import Derivation
from aimaq.quantum.numerics.amplitudes import Amplitudes
from aimaq.quantum.numerics.mean import Mean
from aimaq.quantum.quantities.angles import vanishing
from aimaq.quantum.quantities.clashes import stamped
from aimaq.quantum.quantities.combination import QuantumQuantity
from aimaq.quantum.quantities.formula_like import FormulaLike
from aimaq.quantum.quantities.paths import Paths

MAX_READABLE_TERMS = 64  # a notebook shows a longer formula only when asked for .expr


class QuantumExpectation(QuantumQuantity):
    """An expected value that depends on phases. `model.expectation` gives one.

    It works wherever a sympy formula does, and arithmetic on it keeps its paths.
    """

    objective: Mean
    amplitudes: Amplitudes
    outcome_values: Array
    """What is averaged: a number for each outcome. For a probability, it is 1 or 0."""
    _label: object

    def __init__(self, amplitudes: Amplitudes, values: Array, paths: Paths, label: object) -> None:
        self.__dict__.update(
            objective=Mean(amplitudes, values),
            amplitudes=amplitudes,
            outcome_values=values,
            paths=paths,
            _label=label,
        )

    @property
    def label(self) -> str:
        return str(self._label)

    @property
    def classical(self) -> Number:
        """The value without interference. It always lies within the `bounds`."""
        return self.objective.classical

    @property
    def is_constant(self) -> bool:
        return self.objective.is_constant

    @cached_property
    def phases(self) -> tuple[Expr, ...]:
        """One real sympy symbol for each of the `paths`: theta_1, theta_2, ..."""
        for symbol, block in product(self.parameters, self.paths.blocks):
            if re.fullmatch(rf"{block.name}_\d+", symbol.name):
                raise AimaqError(
                    f"The tables hold a symbol {symbol}, which reads as a phase. Name it "
                    'differently, or rename the phases with .rename("phi").'
                )
        return self.paths.symbols

    @cached_property
    def parameters(self) -> set[Expr]:
        return self.amplitudes.free_symbols | numbers.free_symbols(self.outcome_values)

    @property
    def queries(self) -> list[Any]:
        return [self]

    @property
    def expr(self) -> Expr:
        """The normalised formula, with its cos terms. It takes up to 128 paths."""
        if self.is_constant:
            return numbers.to_sympy(self.classical)
        return stamped(self._expr, self.paths)

    @cached_property
    def _expr(self) -> Expr:
        from aimaq.quantum.quantities.formulas import ratio

        return ratio(self.numerator, self.normalizer)

    @cached_property
    def compact(self) -> Expr:
        """The same value as squared sums of cos and sin. It takes up to 16,384 paths."""
        from aimaq.quantum.quantities.formulas import check_compact

        if self.is_constant:
            return self.expr
        check_compact(self.amplitudes)
        return stamped(self._compact(self.phases), self.paths)

    @property
    def numerator(self) -> Expr:
        """The formula before it is normalised: the classical part plus the `interference`."""
        return self._numerator[0]

    @property
    def interference(self) -> Expr:
        """The cos terms of the `numerator`."""
        return self._numerator[1]

    @cached_property
    def normalizer(self) -> Expr:
        """What the `numerator` is divided by: the total weight of all outcomes."""
        return self._parts(np.ones(len(self.outcome_values)))[0]

    @cached_property
    def _numerator(self) -> tuple[Expr, Expr]:
        return self._parts(self.outcome_values)

    def _parts(self, weights: Array, phases: Sequence[Expr] | None = None) -> tuple[Expr, Expr]:
        from aimaq.quantum.quantities.formulas import check_expandable, expanded

        check_expandable(self.amplitudes)
        weights = numbers.unify([weights, self.amplitudes.classical])[0]
        return expanded(self.amplitudes, weights, self.phases if phases is None else phases)

    def _expanded(self, phases: Sequence[Expr]) -> Expr:
        from aimaq.quantum.quantities.formulas import ratio

        ones = np.ones(len(self.outcome_values))
        return ratio(self._parts(self.outcome_values, phases)[0], self._parts(ones, phases)[0])

    def _compact(self, phases: Sequence[Expr]) -> Expr:
        from aimaq.quantum.quantities.formulas import compact, ratio, weighted_sum

        intensities = compact(self.amplitudes, phases)
        scores = numbers.unify([self.outcome_values, self.amplitudes.classical])[0]
        total = weighted_sum(np.ones(len(scores)), intensities)
        return ratio(weighted_sum(scores, intensities), total)

    @property
    def is_short(self) -> bool:
        return self.amplitudes.width**2 * len(self.outcome_values) <= 2 * MAX_READABLE_TERMS

    def _substituted(self, values: dict[Expr, Expr]) -> Any:
        if parameters := {s: values.pop(s) for s in self.parameters & values.keys()}:
            amplitudes = self.amplitudes.subs(parameters)
            if not amplitudes.can_occur:
                raise ImpossibleEvidenceError(
                    f"These values make the evidence of {self.label} impossible."
                )
            scores = substitute(self.outcome_values, parameters)
            quantity = type(self)(amplitudes, scores, self.paths, self._label)
            return quantity._at_phases(values) if values else quantity
        return self._at_phases(values) if values or not self.n_phases else self

    def _at_phases(self, values: dict[Expr, Expr]) -> Number:
        phases: list[Expr] = [values.get(symbol, symbol) for symbol in self.phases]
        if self.parameters or not all(phase.is_number for phase in phases):
            return self._formula_at(phases, expand=True)
        if any(phase.is_real is not True for phase in phases):
            raise AimaqError("The angles must be finite real numbers, in radians.")
        value = self.evaluate(np.array(phases, float))
        if self.amplitudes.classical.dtype != object or any(map(numbers.is_rounded, phases)):
            return value
        with suppress(TooLargeError):
            exact = numbers.tidy(self._formula_at(phases, expand=self.is_short))
            return value if numbers.is_rounded(exact) else exact
        return value

    def _formula_at(self, phases: Sequence[Expr], expand: bool) -> Expr:
        """The formula for other phases: with its cos terms if wanted and possible, or compact."""
        if self.is_constant:
            return self.classical
        try:
            formula = self._expanded(phases) if expand else self._compact(phases)
        except TooLargeError:
            formula = self._compact(phases)
        if formula.has(numbers.to_sympy(np.nan), numbers.to_sympy(1) / 0):
            raise vanishing()
        return stamped(formula, self.paths) if formula.free_symbols & set(self.phases) else formula

    def _as_mean(self) -> Mean:
        return self.objective

    def _renamed(self, name: str) -> Self:
        return altered(self, paths=self.paths.renamed(name))

    def derivation(self) -> Derivation:
        """The steps from Born's rule to `expr`, with the model's own names and numbers."""
        from aimaq.quantum.quantities.derivations import derive_mean

        return derive_mean(self.objective, self.paths, self.label, lambda: self.expr)

    def _same(self, other: FormulaLike) -> bool:
        if not isinstance(other, QuantumExpectation):
            return super()._same(other)
        values = self.outcome_values, other.outcome_values
        return np.array_equal(*values) and self.amplitudes.same(other.amplitudes)


class QuantumProbability(QuantumExpectation):
    """A probability that depends on phases. Quantum models return it from `prior` and `posterior`.

    >>> from aimaq import QuantumFullJointModel, datasets
    >>> model = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
    >>> p = model.prior(model["Second"].eq("play"))
    >>> p.phases, p.paths
    ((theta_1, theta_2), (First=win, First=lose))
    >>> p.interference.n(4)
    0.5831*cos(theta_1 - theta_2)
    >>> p.bounds()
    Bounds(low=0.408452, high=0.591548, certified=True)
    >>> p.solve(0.42).angles.round(4)
    array([0.    , 3.0937])
    """
