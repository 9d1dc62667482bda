"""Decision rules, and the comparison of actions that makes them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, Tabular, html_text, show
from aimaq._support.errors import AimaqError, listing
from aimaq._support.hints import instead
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.cells import cells_in
from aimaq.classical.cpt import CPT, deterministic
from aimaq.core.axes import ByVariable, keys_of, offsets_of
from aimaq.core.variable import RandomVariable

TIE = 1e-14  # floats this close, against the size of the payoffs summed, are equal


def best_of(values: Array, stakes: Array | float) -> Array:
    """Which entries along the last axis are the largest, given the size of the payoffs summed."""
    if values.dtype != object:
        rounding = TIE * stakes
        return np.asarray(values + rounding >= (values - rounding).max(axis=-1, keepdims=True))
    rows = [_best_exact(row) for row in values.reshape(-1, values.shape[-1])]
    return np.reshape(rows, values.shape)


def _best_exact(row: Array) -> list[bool]:
    for top in row:
        leads = [_lead(top, other) for other in row]
        if all(x.is_nonnegative if numbers.is_sympy(x) else x >= 0 for x in leads):
            return [lead == 0 for lead in leads]
    raise AimaqError(
        f"Which of {listing(map(show, row))} is largest depends on the symbols. Give them values "
        "with subs, or find where the best policy changes with thresholds(symbol)."
    )


def _lead(a: Number, b: Number) -> Number:
    """a - b, without the terms in which formulas with floats differ only by rounding."""
    if not (numbers.is_rounded(a) or numbers.is_rounded(b)):
        return numbers.tidy(a - b)
    x, y = (numbers.to_sympy(side).as_coefficients_dict() for side in (a, b))
    terms = ((x[t] - y[t]) * t for t in {*x, *y} if abs(x[t] - y[t]) > TIE * abs(x[t]))
    return numbers.tidy(sum(terms))


class DecisionRule(Immutable, Tabular):
    """The best action for each assignment of what a decision sees. Index it by their values.

    Its `variables` are the decision's parents, and then those remembered ones that matter. Where
    actions tie, indexing gives the first, and `best` gives all.
    """

    def __init__(
        self,
        decision: RandomVariable,
        variables: Sequence[RandomVariable],
        requisite: Sequence[RandomVariable],
        best: Array,
        possible: Array,
    ) -> None:
        self.decision = decision
        self.variables = tuple(variables)
        self._requisite, self._best, self._possible = tuple(requisite), best, possible

    def _row(self, key: Any) -> tuple[int, ...]:
        if isinstance(key, Mapping):  # a whole world will do
            by_name = {str(variable): value for variable, value in key.items()}
            key = {v: by_name[v.name] for v in self.variables if v.name in by_name}
        offsets = {self.variables[axis]: i for axis, i in offsets_of(key, self.variables).items()}
        if missing := [variable for variable in self._requisite if variable not in offsets]:
            raise AimaqError(
                f"The best {self.decision} depends on {listing(missing)}. Give a value."
            )
        return tuple(offsets[variable] for variable in self._requisite)

    def best(self, key: Any = ()) -> tuple[Any, ...]:
        """All the actions that are best."""
        return tuple(self.decision.values[i] for i in np.flatnonzero(self._best[self._row(key)]))

    def __getitem__(self, key: Any) -> Any:
        return self.best(key)[0]

    @property
    def action(self) -> Any:
        """The best action, if it depends on nothing."""
        return self[{}]

    @property
    def has_ties(self) -> bool:
        """Whether several actions are best in some situation that can arise."""
        best = self._best[self._possible]
        return bool(np.count_nonzero(best) > len(best))

    @property
    def ties(self) -> dict[Any, tuple[Any, ...]]:
        """The best actions, for each situation that can arise and that has several."""
        keys = keys_of(self.variables) if self.has_ties else ()
        return {
            k: self.best(k) for k in keys if self._possible[self._row(k)] and len(self.best(k)) > 1
        }

    def items(self) -> Iterator[tuple[Any, Any]]:
        """Each index with its action."""
        return ((key, self[key]) for key in keys_of(self.variables))

    __iter__ = None  # or Python would try rule[0]

    def to_cpt(self) -> CPT:
        """The rule as a deterministic table, over the variables that matter."""
        return deterministic(self.decision, self._best.argmax(axis=-1), self._requisite)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DecisionRule):
            return self.variables == other.variables and self.to_cpt() == other.to_cpt()
        return not self.variables and bool(self.action == other)

    def __hash__(self) -> int:
        return hash(self.to_cpt() if self.variables else self.action)

    def _choice(self, key: Any) -> str:
        if not self._possible[self._row(key)]:
            return "(cannot arise)"
        return " or ".join(map(str, self.best(key))) + " (tie)" * (len(self.best(key)) > 1)

    def to_sheet(self) -> Sheet:
        cells = product(*(variable.values for variable in self.variables))
        rows = (
            (*cell, self._choice(dict(zip(self.variables, cell, strict=True)))) for cell in cells
        )
        return Sheet("", [*self.variables, self.decision], rows, cells_in(self.variables))


@instead({"meu value utility": "expected_utility", "action best_action": "policy[decision].action"})
class OptimalPolicy(Immutable):
    """What `InfluenceDiagram.solve` finds.

    Args:
        expected_utility: the maximum expected utility.
        rules: the best `DecisionRule` for each decision. `policy` has them by decision.
    """

    def __init__(self, expected_utility: Number, rules: Sequence[DecisionRule]) -> None:
        self.expected_utility = expected_utility
        self._rules = tuple(rules)

    @property
    def policy(self) -> Mapping[RandomVariable, DecisionRule]:
        """Each decision's rule, in the order in which they are made."""
        return ByVariable({rule.decision: rule for rule in self._rules})

    def __getitem__(self, decision: RandomVariable | str) -> DecisionRule:
        """The rule of one decision."""
        return self.policy[decision]  # type: ignore[index]

    __iter__ = None  # or Python would try solution[0]

    @property
    def ties(self) -> dict[RandomVariable, dict[Any, tuple[Any, ...]]]:
        """The `ties` of each rule that has any."""
        return {rule.decision: rule.ties for rule in self._rules if rule.has_ties}

    def __repr__(self) -> str:
        return "\n\n".join(
            [
                f"Expected utility {show(self.expected_utility)}",
                *map(repr, self._rules[:8]),
                *["..."] * (len(self._rules) > 8),
            ]
        )

    def _repr_html_(self) -> str:
        head = html_text(f"Expected utility {show(self.expected_utility)}", "b")
        return (
            head
            + "".join(rule._repr_html_() for rule in self._rules[:8])
            + "..." * (len(self._rules) > 8)
        )
