"""Evidence that favours some values of a variable, and rules none out for certain."""

from typing import Any

from aimaq._support.display import html_text, show
from aimaq._support.errors import AimaqError, listing
from aimaq._support.immutable import Value
from aimaq._support.numbers.validity import improbable
from aimaq.core.axes import shaped
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable


class Likelihood(Value):
    """Soft evidence (Pearl's virtual evidence): the chance of what was seen, under each value.

    It is not the variable's new distribution: the prior is multiplied by it.

    Args:
        variable: what the observation is about.
        values: one number for each of its values, in order or by value. Only their ratios matter.

    >>> from aimaq import datasets
    >>> dentist = datasets.dentist()
    >>> Cavity = dentist["Cavity"]
    >>> dentist.posterior_distribution(Cavity, Likelihood(Cavity, [0.8, 0.2]))
    ProbabilityTable(Cavity) <0.5, 0.5>
    """

    def __init__(self, variable: RandomVariable, values: Any) -> None:
        what = f"The likelihood of {variable}"
        self.values = shaped(values, [variable], what)
        if improbable(self.values).any() or not self.values.any():
            raise AimaqError(
                f"{what} holds {listing(self.values)}, but expected numbers of 0 or more, and "
                "not all 0."
            )
        self.variable = variable
        self.scope = variable.scope

    @property
    def table(self) -> ProbabilityTable:
        """The same numbers as a table, in which the variable is given."""
        return ProbabilityTable.unchecked(self.values, [self.variable], [self.variable])

    @property
    def identity(self) -> ProbabilityTable:
        return self.table

    def __repr__(self) -> str:
        return f"Likelihood({self.variable}, [{listing(map(show, self.table))}])"

    def _repr_html_(self) -> str:
        return html_text(repr(self), "code")
