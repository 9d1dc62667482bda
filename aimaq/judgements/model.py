"""What people say, given what they believe."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NoReturn, Self

from aimaq._support import numbers
from aimaq._support.display import Sheet, shorten
from aimaq._support.errors import ImpossibleEvidenceError
from aimaq._support.immutable import altered
from aimaq._support.numbers import Array, Expr, Number
from aimaq.core.model import ProbabilityModel, no_weights
from aimaq.core.query import Query, bound, check_query
from aimaq.core.table import ProbabilityTable


class JudgementModel(ProbabilityModel[Any, ProbabilityTable]):
    """The probabilities that someone states, whose beliefs are those of another `model`.

    Subclass it by giving `answer`. The answers need not be coherent.

    >>> from aimaq import datasets
    >>> class Timid(JudgementModel):
    ...     def answer(self, query):
    ...         return min(self.model.answer(query), 0.75)
    >>> Timid(datasets.dentist()).prior({"Cavity": False})
    0.75
    """

    def __init__(self, model: ProbabilityModel[Any, Any]) -> None:
        if not isinstance(model, ProbabilityModel):
            raise TypeError(
                f"Expected a model of the beliefs, but found {shorten(repr(model))}. To fit them, "
                "write that model with symbols, such as FullJointDistributionModel.generic(A, B)."
            )
        self.model, self.representation = model, model.representation
        vars(self).update(
            measurement_matters=model.measurement_matters, order_matters=model.order_matters
        )

    def answer(self, query: Query) -> Any:
        """What is stated for a `Query`. By default, what is believed."""
        return self.model.answer(query)

    def distribution(self, query: Query) -> ProbabilityTable:
        """The `answer` for each value of the bare variables. They need not add up to 1."""
        check_query(query)
        answers: list[Number] = []
        for values in product(*(variable.values for variable in query.axes)):
            cell = dict(zip(query.axes, values, strict=True))
            phi, evidence = ([bound(t, cell) for t in ts] for ts in (query.phi, query.evidence))
            try:
                answers.append(self.answer(Query(self.vocabulary, phi, evidence, query.observed)))
            except ImpossibleEvidenceError:
                if not query.given_axes:
                    raise
                answers.append(math.nan)
        answers = [x.as_formulas() if hasattr(x, "paths") else x for x in answers]
        return ProbabilityTable.unchecked(
            numbers.as_array(answers, "The answers"), query.axes, given=query.given_axes
        )

    def expectation(self, *_: object, **__: object) -> NoReturn:
        """There is none, since the answers need not add up to 1. Ask the `model`."""
        no_weights(self)

    def is_valid(self) -> bool:
        """Whether the beliefs are a distribution."""
        return self.model.is_valid()

    @property
    def symbolic_rows(self) -> Sequence[Array]:
        return self.model.symbolic_rows

    def conditions(self) -> Sequence[Number]:
        """The formulas that cannot be negative, from which a fit takes its bounds."""
        return self.model.conditions()

    def gaps(self) -> set[Number]:
        return self.model.gaps()

    def at(self, values: Mapping[Expr, Expr]) -> ProbabilityModel[Any, Any]:
        return altered(super().at(values), model=self.model.at(values))

    def arrays(self) -> Sequence[Array]:
        return self.model.arrays()

    def with_arrays(self, arrays: Sequence[Array]) -> Self:
        return altered(self, model=self.model.with_arrays(arrays) if arrays else self.model)

    def to_sheet(self) -> Sheet:
        return (
            super()
            .to_sheet()
            ._replace(title=f"{type(self).__name__} around a {type(self.model).__name__}")
        )
