"""The evidential Markov model of He & Jiang."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.errors import AimaqError, listing
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.dual import Dual, chain, concatenate, where
from aimaq._support.numbers.formulas import Formulas
from aimaq._support.tolerances import NOISE
from aimaq.belief import MEASURES, MassFunction, deng_entropy
from aimaq.core.query import Query
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable
from aimaq.dynamics.model import DynamicalModel, check_binary, offset_of
from aimaq.dynamics.process import MarkovProcess, as_parameter
from aimaq.fitting.families.batch import Batch, Constraints
from aimaq.fitting.families.dynamical import DynamicalFamily, rate_range
from aimaq.fitting.families.family import Family, Predictor

Measure = Callable[[MassFunction], Number] | str

TINY = 1e-150  # keeps 0 / 0 and 0 log 0 at their limits, and its square is still a float
_SPLIT = np.array([[1, 0], [0.5, 0.5], [0, 1]])  # each state's share of each action


class EvidentialMarkovModel(DynamicalModel):
    """A Markov process over (right action, undecided, wrong action), which starts undecided.

    Action i is the right answer to belief i. After categorising, the undecided mass is split
    equally. Deciding alone, the `favoured` action gets 1/2 + `gamma` of it, where gamma compares
    the uncertainty of the two bodies of evidence by a `measure`.

    Args:
        belief, action: the two variables, each of two values.
        prior: the probability of each value of the belief.
        k_right, k_wrong: the rates toward the right action and toward the wrong one.
        favoured: the value of the action that gains from uncertainty.
        measure: a function of a `MassFunction`, or the name of one in `aimaq.belief.MEASURES`.
        time: how long the deliberation lasts.

    >>> Category = RandomVariable("Category", ["bad", "good"])
    >>> Action = RandomVariable("Action", ["attack", "withdraw"])
    >>> model = EvidentialMarkovModel(
    ...     Category, Action, prior=[0.83, 0.17], k_right=0.3594, k_wrong=0.1520, favoured="attack")
    >>> round(model.prior(Action.eq("attack")), 4), round(model.disjunction_effect, 4)
    (0.6589, 0.0889)
    """

    def __init__(
        self,
        belief: RandomVariable,
        action: RandomVariable,
        prior: Any,
        k_right: Number,
        k_wrong: Number,
        favoured: Any,
        measure: Measure = deng_entropy,
        time: Number = 2,
    ) -> None:
        super().__init__(belief, action, prior, time)
        check_binary(belief, action)
        self.k_right = as_parameter(k_right, "k_right", least=0)
        self.k_wrong = as_parameter(k_wrong, "k_wrong", least=0)
        self.favoured = action.values[offset_of(favoured, action)]
        self.measure = _as_measure(measure)
        rates = numbers.as_array(
            [self.k_right, (self.k_right + self.k_wrong) / 2, self.k_wrong], "The rates"
        )
        self.process = MarkovProcess(rates[:, None] - rates.sum() * np.eye(3, dtype=int))
        if not self.free_symbols and not 0 <= self.gamma <= 1 / 2:
            raise AimaqError(
                f"This measure gives gamma = {float(self.gamma):.4g}, but the model needs 0 to "
                "at most 1/2: the favoured action cannot get more than all the undecided mass. "
                "Use another measure."
            )

    @property
    def states(self) -> list[str]:
        first, second = self.action.values
        return [f"{b}, {a}" for b in self.belief.values for a in (first, "undecided", second)]

    def _state_probabilities(self, beliefs: Array, time: Number) -> Array:
        within, beliefs = numbers.unify([self.process.transition(time)[:, 1], beliefs])
        return np.asarray(beliefs[:, :, None] * np.array([within, within[::-1]]))

    def _body(self, groups: list[tuple[Any, ...]], masses: Array) -> MassFunction:
        """Masses on (first action, either, second action), for each group of beliefs."""
        first, second = self.action.values
        frame = [(b, a) for b in self.belief.values for a in self.action.values]
        sets = [
            frozenset((b, a) for b in group for a in actions)
            for group in groups
            for actions in ([first], [first, second], [second])
        ]
        return MassFunction(dict(zip(sets, numbers.tidied(masses).flat, strict=True)), frame)

    @cached_property
    def categorised(self) -> MassFunction:
        """The body of evidence on belief x action after categorising: six focal sets."""
        return self._body([(value,) for value in self.belief.values], self._final[-1])

    @cached_property
    def alone(self) -> MassFunction:
        """The body of evidence when deciding alone, in which the beliefs are merged."""
        return self._body([self.belief.values], self._final[-1].sum(axis=0))

    @cached_property
    def gamma(self) -> Number:
        """|E_alone - E_categorised| / (E_alone + E_categorised), for the measure E."""
        alone, categorised = self.measure(self.alone), self.measure(self.categorised)
        if not numbers.is_symbolic(total := alone + categorised) and abs(total) < NOISE:
            return 0.0
        return abs(alone - categorised) / total

    @property
    def disjunction_effect(self) -> Number:
        """How much likelier the favoured action is when deciding alone than after categorising."""
        return self.gamma * numbers.tidy(self._final[-1, :, 1].sum())

    @cached_property
    def _actions(self) -> Array:
        masses = self._final.sum(axis=1)
        *known, total = (masses[:, ::2] + masses[:, 1:2] / 2).tolist()
        signs = (1 if action == self.favoured else -1 for action in self.action.values)
        alone = [p + sign * self.disjunction_effect for p, sign in zip(total, signs, strict=True)]
        return numbers.as_array([*known, alone], "The prediction")

    def batch(self, queries: Sequence[Query]) -> Batch:
        margins = None if self.measure is deng_entropy else self._batch_margins  # its gamma is less
        return super().batch(queries)._replace(margins=margins)

    def _batch_margins(self, arrays: list[Dual]) -> list[Dual]:
        return [1 / 2 - self._batch_states(*arrays)[1][:, None]]

    def _batch_actions(self, *arrays: Dual) -> Dual:
        states, gamma = self._batch_states(*arrays)
        known = states @ _SPLIT
        signs = np.array([1 if action == self.favoured else -1 for action in self.action.values])
        alone = arrays[0][:, None] @ known + (gamma * states[:, 0, 1])[:, None, None] * signs
        exists = np.where((gamma.value >= 0) & (gamma.value <= 1 / 2), 1, np.nan)
        return concatenate([known, alone], axis=-2) * exists[:, None, None]

    def _batch_states(self, prior: Dual, *settings: Dual) -> tuple[Dual, Dual]:
        """The masses on the three states under each known belief, and gamma."""
        k_right, k_wrong, time = (setting[:, None] for setting in settings)
        rates = concatenate([k_right, (k_right + k_wrong) / 2, k_wrong]) * time + TINY
        # K = r 1' - R I forgets its start at the rate R, and settles at r / R.
        total = rates.sum(-1)[:, None]
        moved = chain(-np.expm1(-total.value), (total, np.exp(-total.value)))
        within = rates * (moved / total) + (1 - moved) * np.array([0, 1, 0])
        states = concatenate([within[:, None], within[:, None, ::-1]], axis=-2)
        masses = prior[..., None] * states + TINY
        alone, categorised = self._batch_measures(masses.sum(-2), masses)
        both, gap = alone + categorised, alone - categorised
        return states, where(abs(both.value) < NOISE, 0.0, gap * np.sign(gap.value) / (both + TINY))

    def _batch_measures(self, alone: Dual, categorised: Dual) -> list[Dual]:
        bodies = alone, categorised.reshape(-1, 6)
        if self.measure is deng_entropy:  # which then needs no sympy
            return list(map(_deng_entropy, bodies, [[2, 4, 2], [1, 2, 1] * 2]))
        masses = {f"m{i}": mass for i, mass in enumerate(concatenate(bodies).columns())}
        return self._measure_formulas(masses, alone.shape[:1], len(alone.slopes))[0].columns()

    @cached_property
    def _measure_formulas(self) -> Formulas:
        """The measure of each body, in terms of their masses m0 to m8."""
        import sympy

        masses = np.array(sympy.symbols("m:9", positive=True))
        alone = self._body([self.belief.values], masses[:3])
        categorised = self._body([(value,) for value in self.belief.values], masses[3:])
        try:
            return Formulas([np.array([self.measure(alone), self.measure(categorised)], object)])
        except TypeError as error:
            raise AimaqError(
                "This measure cannot take symbols. Write it with sympy's functions, or fit an "
                "EvidentialMarkovFamily."
            ) from error

    def constraints(self) -> Constraints:
        rates = np.array([self.k_right, self.k_wrong, self.time])
        return super().constraints()._replace(nonnegative=[rates])

    def _settings(self) -> dict[str, Any]:
        names = ("k_right", "k_wrong", "favoured", "measure", "time")
        return {name: getattr(self, name) for name in names}


def _as_measure(measure: Measure) -> Callable[[MassFunction], Number]:
    if not callable(measure) and measure not in MEASURES:
        raise AimaqError(
            f"Found measure={measure!r}, but expected a function or one of: {listing(MEASURES)}."
        )
    return measure if callable(measure) else MEASURES[measure]


def _deng_entropy(masses: Dual, sizes: list[int]) -> Dual:
    bits = np.log2((2.0 ** np.array(sizes) - 1) / masses.value)
    return chain(masses.value * bits, (masses, bits - 1 / np.log(2))).sum(-1)


class EvidentialMarkovFamily(DynamicalFamily):
    """Evidential Markov models with free rates.

    The model makes the right action equally likely under both beliefs. So data from categorising
    alone fix only one of the two rates, and leave the disjunction effect open.

    Args:
        belief, action, favoured, measure: as in `EvidentialMarkovModel`.
        prior: the probability of each value of the belief, if it is known. Otherwise it is fitted.
        time: it is fixed, since only the product of a rate and the time matters.
    """

    starts = 8

    def __init__(
        self,
        belief: RandomVariable,
        action: RandomVariable,
        favoured: Any,
        measure: Measure = deng_entropy,
        prior: Any = None,
        time: float = 2,
    ) -> None:
        check_binary(belief, action)
        offset_of(favoured, action)
        self.favoured, self.measure = favoured, _as_measure(measure)
        ranges = dict.fromkeys(["k_right", "k_wrong"], rate_range(time))
        super().__init__(belief, action, prior, time, ranges)

    def predictor(self, tables: Sequence[ObservedTable]) -> Predictor:
        if self.measure in MEASURES.values():
            return super().predictor(tables)
        return Family.predictor(self, tables)  # a user's function may take nothing but floats

    def walls(self, tables: Sequence[ObservedTable]) -> Predictor | None:
        return super().walls(tables) if self.measure in MEASURES.values() else None

    def _arrays(self, parameters: Dual, time: Dual) -> list[Dual]:
        return [*parameters.columns(), time]

    def _model(self, prior: Array, parameters: Array) -> EvidentialMarkovModel:
        k_right, k_wrong = parameters
        return EvidentialMarkovModel(
            self.belief,
            self.action,
            prior,
            k_right,
            k_wrong,
            self.favoured,
            self.measure,
            self.time,
        )
