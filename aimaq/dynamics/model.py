"""What the dynamical models and their families share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, show
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.cells import marginalize
from aimaq._support.numbers.dual import Dual
from aimaq._support.numbers.validity import check_distribution
from aimaq.core.axes import check_basic, check_distinct, shaped
from aimaq.core.model import ProbabilityModel
from aimaq.core.proposition import AssignmentProposition
from aimaq.core.query import Query
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid
from aimaq.data.observed import cells_of
from aimaq.dynamics.process import as_parameter
from aimaq.fitting.families.batch import Batch, Constraints


class DynamicalModel(ProbabilityModel):
    """A `belief` with a prior, and an `action` that is taken after deliberating for some `time`.

    Naming the belief in a query measures it before the deliberation starts, wherever it is named.

    Args:
        belief, action: the two variables.
        prior: the probability of each value of the belief.
        time: how long the deliberation lasts.
    """

    def __init__(
        self, belief: RandomVariable, action: RandomVariable, prior: Any, time: Number
    ) -> None:
        self.representation = (belief, action)
        check_basic(self.representation)
        check_distinct(self.representation)
        self.belief, self.action = belief, action
        self._prior = shaped(prior, [belief], "The prior")
        check_distribution(self._prior, "The prior", self.DEFAULT_ROUNDING_THRESHOLD)
        self.time = as_parameter(time, "time", least=0)

    @property
    def states(self) -> list[str]:
        """The names of the states that evolve."""
        return [f"{b}, {a}" for b in self.belief.values for a in self.action.values]

    @abstractmethod
    def _state_probabilities(self, beliefs: Array, time: Number) -> Array:
        """For each row of probabilities of the beliefs: the states after `time`, by belief."""

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """The constructor's arguments after the prior."""

    @abstractmethod
    def _batch_actions(self, *arrays: Dual) -> Dual:
        """`_actions` with its derivatives, for a batch of values of the `arrays`."""

    def trajectory(self, times: Any, given: Any = None) -> Array:
        """The probability of each of the `states` at each time, a row for each time.

        `given` is a value of the belief that is known at the start.
        """
        start = (
            self._prior
            if given is None
            else np.eye(self.belief.size)[offset_of(given, self.belief)]
        )
        times = [as_parameter(time, "time", least=0) for time in np.ravel(times).tolist()]
        if not times:
            raise AimaqError("A trajectory needs at least one time, but found none.")
        return np.array([self._state_probabilities(start[None], time).ravel() for time in times])

    @cached_property
    def _final(self) -> Array:
        """The states at the end: for each belief if it was known, and last if none was."""
        known, prior = numbers.unify([np.eye(self.belief.size), self._prior])
        return self._state_probabilities(np.vstack([known, prior]), self.time)

    @cached_property
    def _actions(self) -> Array:
        """The action's distribution for each known belief, and last for an unmeasured one."""
        return numbers.tidied(self._final.sum(axis=1))

    def weights(
        self, asked: Sequence[RandomVariable], assigned: Mapping[RandomVariable, Any]
    ) -> Array:
        actions, prior = numbers.unify([self._actions, self._prior])
        table = prior[:, None] * actions[:-1] if self.belief in asked else actions[-1:]
        return marginalize(table, *self.vocabulary.indices(asked, assigned))

    def batch(self, queries: Sequence[Query]) -> Batch:
        # For fits: the same weights for many values of the arrays at once.
        contexts = []
        for query in queries:
            measured = self.belief in query.asked
            worlds = Grid(self.representation if measured else [self.action], {})
            contexts.append((measured, cells_of(query, worlds)))
        return Batch(self.arrays(), partial(self._batch_weights, contexts))

    def _batch_weights(
        self, contexts: Sequence[tuple[bool, Array]], arrays: list[Dual]
    ) -> list[Dual]:
        prior, actions = arrays[0], self._batch_actions(*arrays)
        joint = (prior[..., None] * actions[:, :-1]).reshape(-1, prior.shape[1] * self.action.size)
        return [(joint if measured else actions[:, -1]) @ cells for measured, cells in contexts]

    def constraints(self) -> Constraints:
        return Constraints([self._prior], [np.array([self.time])])

    def arrays(self) -> Sequence[Array]:
        return [self._prior, *map(np.asarray, self._numeric_settings().values())]

    def _numeric_settings(self) -> dict[str, Any]:
        return {
            name: x for name, x in self._settings().items() if name not in ("favoured", "measure")
        }

    def with_arrays(self, arrays: Sequence[Array]) -> Self:
        numeric = dict(zip(self._numeric_settings(), (a[()] for a in arrays[1:]), strict=True))
        return type(self)(self.belief, self.action, arrays[0], **self._settings() | numeric)

    def to_sheet(self) -> Sheet:
        if self.free_symbols:  # its predictions are long formulas, if it has any
            settings = {"prior": self._prior} | self._numeric_settings()
            values = ([name, _written(x)] for name, x in settings.items())
            return Sheet(type(self).__name__, ["Parameter", "Value"], values, len(settings))
        known = [f"{self.belief}={value}" for value in self.belief.values]
        conditions = zip(
            [*known, f"{self.belief} unmeasured"],
            [*self._prior.tolist(), ""],
            self._actions,
            strict=True,
        )
        rows = ([name, prior, *row.tolist()] for name, prior, row in conditions)
        header = ["Condition", "Prior", *(f"{self.action}={value}" for value in self.action.values)]
        return Sheet(type(self).__name__, header, rows, len(known) + 1)


def _written(setting: Any) -> str:
    return f"[{', '.join(map(_written, setting))}]" if np.ndim(setting) else show(setting)


def offset_of(choice: Any, variable: RandomVariable) -> int:
    """The place of a value, which is given as it is or as `variable.eq(value)`."""
    assigns = isinstance(choice, AssignmentProposition) and choice.variable == variable
    return variable.offset(choice.value if assigns else choice)


def check_binary(*variables: RandomVariable) -> None:
    for variable in variables:
        if variable.size != 2:
            raise AimaqError(
                f"This model takes variables of two values, but {variable} has {variable.size}."
            )
