"""A dynamical model's own definition, given `Dual`s in place of its numbers."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual
from aimaq._support.numbers.formulas import Formulas
from aimaq.belief.measures import deng_entropy, deng_terms
from aimaq.core.query import Query
from aimaq.core.worlds import Grid
from aimaq.data.observed import cells_of
from aimaq.dynamics.evidential import EvidentialMarkovModel, relative_difference
from aimaq.dynamics.markov import MarkovModel
from aimaq.dynamics.model import DynamicalModel
from aimaq.fitting.batches.batch import Batch, Requirements

LEAST_MASS = 1e-150  # keeps 0 log 0 at its limit, and its square is still a float
# The sizes of the evidential model's focal sets, when deciding alone and after categorising.
SIZES_ALONE, SIZES_CATEGORISED = np.array([2.0, 4, 2]), np.array([1.0, 2, 1, 1, 2, 1])


def dynamical_batch(model: DynamicalModel, queries: Sequence[Query]) -> Batch:
    """The queries as a batch, whose arrays are the model's own."""
    contexts = []
    for query in queries:
        measured = model.belief in query.asked
        worlds = Grid(model.representation if measured else [model.action], {})
        contexts.append((measured, cells_of(query, worlds)))
    if not isinstance(model, EvidentialMarkovModel):
        return Batch(model.arrays(), partial(_weights, model.action_chances, contexts))
    evidential = _Evidential(model)
    # With Deng entropy, gamma is always below 1/2.
    slack = None if model.measure is deng_entropy else evidential.slack
    return Batch(model.arrays(), partial(_weights, evidential.actions, contexts), slack=slack)


def dynamical_requirements(model: DynamicalModel) -> Requirements:
    """The prior is a distribution, and no time or rate is negative."""
    prior, time = model.arrays()[0], np.array([model.time])
    if isinstance(model, EvidentialMarkovModel):
        return Requirements([prior], [time, np.array([model.k_right, model.k_wrong])])
    if isinstance(model, MarkovModel):
        rates = model.process.intensity
        off_diagonal = rates[~np.eye(len(rates), dtype=bool)]
        return Requirements([prior, model.initial], [time, off_diagonal], [rates.sum(axis=0)])
    return Requirements([prior], [time])


def _weights(
    action_chances: Callable[..., Dual], contexts: Sequence[tuple[bool, Array]], arrays: list[Dual]
) -> list[Dual]:
    """A context says whether the belief is measured, and which cell each outcome is in."""
    prior, actions = arrays[0], action_chances(*arrays)
    joint = (prior[..., None] * actions[:, :-1]).reshape(prior.shape[0], -1)
    return [(joint if measured else actions[:, -1]) @ cells for measured, cells in contexts]


class _Evidential:
    """An evidential `model`. A `MassFunction` holds no batch, so its gamma is worked out here."""

    def __init__(self, model: EvidentialMarkovModel) -> None:
        self._model = model

    def actions(self, *arrays: Dual) -> Any:
        return self._model.action_chances(*arrays, gamma=self._valid_gamma)

    def slack(self, arrays: list[Dual]) -> list[Dual]:
        """How far gamma is below 1/2."""
        masses = self._model.state_chances(*arrays)[:, -1]
        return [1 / 2 - self._gamma(masses)[:, None]]

    def _valid_gamma(self, masses: Dual) -> Dual:
        gamma = self._gamma(masses)
        return gamma * np.where((gamma >= 0) & (gamma <= 1 / 2), 1, np.nan)

    def _gamma(self, masses: Dual) -> Dual:
        masses = masses + LEAST_MASS
        categorised: Any = masses.reshape(-1, 6)
        if self._model.measure is deng_entropy:  # which then needs no sympy
            alone: Any = masses.sum(-2)
            bodies = (alone, SIZES_ALONE), (categorised, SIZES_CATEGORISED)
            measures: Any = [(m * deng_terms(m, sizes)).sum(-1) for m, sizes in bodies]
        else:
            values = {f"m{i}": mass for i, mass in enumerate(categorised.columns())}
            measures = self._formulas(values, masses.shape[:1], len(masses.derivatives))[
                0
            ].columns()
        return cast(Dual, relative_difference(*measures))

    @cached_property
    def _formulas(self) -> Formulas:
        """The measure of each body of evidence, in terms of the masses m0 to m5."""
        import sympy

        masses = np.reshape(sympy.symbols("m:6", positive=True), (2, 3))
        try:
            measures = [self._model.measure(body) for body in self._model.bodies(masses)]
        except TypeError as error:
            raise AimaqError(
                "This measure cannot take symbols. Write it with sympy's functions, or fit an "
                "EvidentialMarkovFamily."
            ) from error
        return Formulas([np.array(measures, object)])
