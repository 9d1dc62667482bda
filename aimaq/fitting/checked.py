"""The model of a fit that has many best models. It answers only where they all agree."""

import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Self, cast

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet
from aimaq._support.errors import AimaqError
from aimaq._support.numbers import Expr
from aimaq.classical.cpt import CPT
from aimaq.core.model import ProbabilityModel
from aimaq.core.query import Query, Terms
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.fitting.uncertainty.inference import agree

TRIALS = 4  # points at which formulas are compared


class CheckedModel(ProbabilityModel[Any, Any]):
    """Several `models` that fit some data equally well, as one.

    It has the methods and attributes of the first. Each is asked of them all, and is refused if the
    answers differ. Formulas are compared at the values that the data's `stimuli` have.
    """

    def __init__(self, models: Sequence[Any], stimuli: Mapping[str, Sequence[float]]) -> None:
        self._models, self._stimuli = tuple(models), stimuli
        first = models[0]
        self.representation = first.representation
        self.__dict__.update(
            measurement_matters=first.measurement_matters, order_matters=first.order_matters
        )

    def _ask(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        # Each model gets the same arguments, but an iterator can be read only once.
        listed = [list(x) if isinstance(x, Iterator) else x for x in arguments]
        options = {key: list(x) if isinstance(x, Iterator) else x for key, x in options.items()}
        return self._agreed(name, [getattr(m, name)(*listed, **options) for m in self._models])

    def _agreed(self, name: str, answers: Sequence[Any]) -> Any:
        if isinstance(answers[0], ProbabilityModel):  # as from subs or do
            return CheckedModel(answers, self._stimuli)
        rows = [list(self._parts(answer)) for answer in answers]
        if len(set(map(len, rows))) > 1 or not all(map(_is_one, zip(*rows, strict=True))):
            raise AimaqError(
                f"The data leave this {name} open: models that fit them equally well give "
                "different answers. Ask result.predict(...) for the range, or "
                "result.unchecked_model for one of those models."
            )
        return answers[0]

    def _parts(self, answer: Any) -> Iterator[Any]:
        """The numbers that an answer is made of, and anything else in it."""
        if isinstance(answer, CPT | ProbabilityTable):
            answer = answer.values
        if isinstance(answer, Mapping):
            answer = list(answer.values())
        if isinstance(answer, np.ndarray | list | tuple):
            for part in answer.flat if isinstance(answer, np.ndarray) else answer:
                yield from self._parts(part)
        elif numbers.is_sympy(answer):
            for turn in range(TRIALS if answer.free_symbols else 1):
                point = {s: self._trial(s.name, turn) for s in answer.free_symbols}
                yield from self._parts(complex(answer.xreplace(point)))
        elif isinstance(answer, complex):
            yield from (answer.real, answer.imag)
        else:
            yield answer

    def _trial(self, name: str, turn: int) -> float:
        """Values across the stimuli and a little beyond them, none of which was in the data."""
        seen = self._stimuli.get(name, [1.0])
        spread = max(seen) - min(seen) or abs(seen[0]) or 1
        return min(seen) + spread * math.sqrt(2) * (turn + 1) / TRIALS

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if inspect.ismethod(getattr(self._models[0], name)):
            return partial(self._ask, name)
        return self._agreed(name, [getattr(model, name) for model in self._models])

    def prior(self, *phi: Terms, **options: Any) -> Any:
        return self._ask("prior", *phi, **options)

    def posterior(self, phi: Terms, *evidence: Terms, **options: Any) -> Any:
        return self._ask("posterior", phi, *evidence, **options)

    def expectation(self, variable: Any, *evidence: Terms, **options: Any) -> Any:
        return self._ask("expectation", variable, *evidence, **options)

    def answer(self, query: Query) -> Any:
        return self._ask("answer", query)

    def distribution(self, query: Query) -> Any:
        return self._ask("distribution", query)

    def weights(
        self, asked: Sequence[RandomVariable], assigned: Mapping[RandomVariable, Any]
    ) -> Any:
        free = [variable for variable in asked if variable not in assigned]
        return self.posterior_distribution(free, assigned).values

    def is_valid(self) -> bool:
        return bool(self._ask("is_valid"))

    @property
    def free_symbols(self) -> set[Expr]:
        return set(self._models[0].free_symbols)

    def subs(self, *substitutions: Any, **named: Any) -> Self:
        return cast(Self, self._ask("subs", *substitutions, **named))

    def to_sheet(self) -> Sheet:
        title = f"A {type(self._models[0]).__name__} that the data determine only in part"
        return super().to_sheet()._replace(title=title)


def _is_one(parts: Sequence[Any]) -> bool:
    if all(map(numbers.is_real, parts)):
        return agree(np.array(parts, float))
    return all(part == parts[0] for part in parts)
