"""The decision and utility nodes of an influence diagram."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, Tabular, html_text
from aimaq._support.errors import AimaqError, listing
from aimaq._support.immutable import Value
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import call_on_all
from aimaq.core.axes import check_basic, check_distinct, shaped
from aimaq.core.model import values_of
from aimaq.core.proposition import Proposition, scope_of
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Grid


class Decision(Value):
    """A choice in an influence diagram.

    Args:
        variable: its values are the actions.
        parents: what is seen before choosing. Each earlier decision is remembered too, with all
            that it saw.
    """

    def __init__(self, variable: RandomVariable, *parents: RandomVariable) -> None:
        if not all(isinstance(v, RandomVariable) for v in (variable, *parents)):
            raise TypeError(
                "A Decision takes its variable and then those that it sees, as in "
                'Decision(RandomVariable("Buy", ["yes", "no"]), Result, Price).'
            )
        check_basic((variable, *parents))
        check_distinct((variable, *parents))
        self.variable = variable
        self.parents = parents

    @property
    def identity(self) -> Any:
        return self.variable, self.parents

    def __repr__(self) -> str:
        return f"Decision({listing((self.variable, *self.parents))})"

    def _repr_html_(self) -> str:
        return html_text(repr(self), "code")


class Utility(Value, Tabular):
    """A payoff in an influence diagram. A diagram's utilities add up.

    Args:
        values: a payoff for each assignment of the variables, flat or nested, the last variable
            fastest, or by their values in a dict. A function of the values will do too, and so
            will a numeric variable by itself, such as `Prize - 2 * Bet`.
        variables: the chance variables and decisions that the payoff depends on.
        name: its label in displays and files.
    """

    def __init__(self, values: Any, *variables: RandomVariable, name: str = "Utility") -> None:
        if not all(isinstance(variable, RandomVariable) for variable in variables):
            raise TypeError(
                "A Utility takes its payoffs and then its variables, one by one, as in "
                'Utility([500, -200, 0, 0], Buy, Good, name="Gain").'
            )
        if isinstance(values, RandomVariable | Proposition) and not variables:
            values = values_of(values)
        if isinstance(values, ProbabilityTable) and not variables:
            variables = values.variables
        if callable(values) and not numbers.is_sympy(values):
            values = _results(values, variables)
        values = shaped(values, variables, f"The utility over {listing(variables)}")
        if any(variable.inputs for variable in variables):  # the arrows come from their sources
            grid = Grid(scope_of(variables), {})
            values, variables = values.ravel()[grid.cells(variables)], grid.variables
            check_basic(variables)
        self.values = numbers.read_only(values)
        if not _is_finite(self.values):
            raise AimaqError(
                f"The utility over {listing(variables)} holds NaN, infinity or a complex number, "
                "but expected finite payoffs. To rule out an action, give it a large cost."
            )
        self.variables = variables
        self.name = name

    @classmethod
    def from_function(
        cls, function: Callable[..., Any], *variables: RandomVariable, name: str = "Utility"
    ) -> Self:
        """The payoffs that `function` gives for the variables' values."""
        return cls(function, *variables, name=name)

    @property
    def table(self) -> ProbabilityTable:
        """The payoffs as a labelled table."""
        return ProbabilityTable.unchecked(self.values, self.variables, name=self.name)

    def __getitem__(self, key: Any) -> Any:
        return self.table[key]

    __iter__ = None  # or Python would try utility[0]

    @property
    def identity(self) -> Any:
        return self.table, self.name

    def to_sheet(self) -> Sheet:
        return self.table.to_sheet()


def _results(function: Callable[..., Any], variables: Sequence[RandomVariable]) -> list[Any]:
    check_distinct(variables)
    try:
        return list(call_on_all(function, variables, "The utility"))
    except TypeError as error:
        raise TypeError(
            f"The utility's function failed: {error}. It gets one value for each of: "
            f"{listing(variables)}. With symbols, write sympy.exp and not math.exp or np.exp."
        ) from error


def _is_finite(values: Array) -> bool:
    """Whether all entries without symbols are finite real numbers."""
    if values.dtype != object:
        return bool(np.isfinite(values).all())
    return all(
        x.is_real if numbers.is_sympy(x) else x == x
        for x in values.flat
        if not numbers.is_symbolic(x)
    )
