"""Mass functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal, localcontext
from typing import Any, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.display import Sheet, Tabular
from aimaq._support.errors import AimaqError, ImpossibleEvidenceError, listing
from aimaq._support.immutable import Immutable, altered
from aimaq._support.numbers import Array, Number
from aimaq._support.numbers.substitution import resolve, substitute
from aimaq._support.numbers.validity import check_distribution, from_single_precision, improbable
from aimaq.belief import subsets, wide
from aimaq.belief.frame import Frame, frame_of
from aimaq.core.axes import keys_of
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable


class TotalConflictError(ImpossibleEvidenceError):
    """Two bodies of evidence rule each other out, so Dempster's rule is undefined."""


class MassFunction(Immutable, Tabular):
    """A body of evidence: masses on sets of possibilities (Shafer 1976).

    Args:
        masses: the mass of each set. They add up to 1. Here and in every method, a set is a
            collection of elements, or one element by itself. A string is one element.
        frame: all the possibilities, as a list or a variable. The default is those that are named.
            With a variable, a proposition about it is a set too.

    >>> m = MassFunction({"red": 0.4, ("red", "blue"): 0.6}, frame=["red", "blue"])
    >>> m.belief({"red"}), m.pignistic()["red"], m.plausibility({"red"})
    (0.4, 0.7, 1.0)
    >>> m.combine(MassFunction({"blue": 0.5, ("red", "blue"): 0.5}))
    Set          Mass
    {red}        0.25
    {blue}       0.375
    {red, blue}  0.375
    """

    _frame: Frame
    _sets: Array
    _masses: Array
    _precise: Array  # the same or, if some are too small for floats, Decimals

    def __init__(
        self, masses: Mapping[Any, Number], frame: RandomVariable | Iterable[Any] | None = None
    ) -> None:
        if not isinstance(masses, Mapping):
            raise TypeError(
                'Expected the masses by set, such as {"red": 0.4, ("red", "blue"): 0.6}. For a '
                "distribution, use MassFunction.from_table(table)."
            )
        self._frame = frame_of(frame, masses)
        values = numbers.as_array(list(masses.values()), "The list of masses")
        if values.ndim > 1:
            raise AimaqError("Each set takes one number as its mass, but found a list.")
        values = from_single_precision(values) if len(values) else values
        check_distribution(values, "The list of masses")
        sets, values = self._frame.masks(masses), wide.with_tiny(values, masses.values())
        if (values[sets == 0] != 0).any():
            raise AimaqError(
                "The empty set has a mass, but expected none. Move it, or normalise without it."
            )
        distinct, summed = subsets.merged(sets, values)
        if len(distinct) < len(sets):
            ordered = np.sort(sets)
            twice = self._frame.name(ordered[1:][ordered[1:] == ordered[:-1]][0])
            raise AimaqError(f"The set {twice} is listed twice. Give it one mass.")
        self.__dict__.update(self._of(distinct, summed).__dict__)

    def _of(self, sets: Array, masses: Array) -> Self:
        """A mass function on the same frame, from sets in increasing order."""
        if np.count_nonzero(masses) < len(sets):
            sets, masses = sets[masses != 0], masses[masses != 0]
        shown = masses.astype(float) if wide.is_wide(masses) else masses
        if shown is not masses and shown.min() >= wide.NEAR_UNDERFLOW:
            masses = shown
        result = object.__new__(type(self))
        result.__dict__.update(_frame=self._frame, _sets=sets, _masses=shown, _precise=masses)
        return result

    @classmethod
    def from_table(cls, table: ProbabilityTable) -> Self:
        """The mass function of a distribution. Several variables give a frame of tuples."""
        if not isinstance(table, ProbabilityTable) or not table.variables:
            raise TypeError(
                f"Expected a table over some variable, but found a {type(table).__name__}. Write "
                "from_table(model.prior_distribution(X))."
            )
        if table.given:
            raise AimaqError(
                f"The table has one distribution for each {listing(table.given)}, but expected "
                f"one in all. Pick it with table[{{{table.given[0]}: value}}]."
            )
        frame = table.variables[0] if len(table.variables) == 1 else list(keys_of(table.variables))
        mass = cls({frozenset([element]): p for element, p in table.items()}, frame)
        return altered(mass, _frame=Frame(mass.variable, table.variables))

    def to_table(self) -> ProbabilityTable:
        """The distribution, if every focal set is one element."""
        if (several := subsets.sizes(self._sets) > 1).any():
            raise AimaqError(
                f"The mass on {self._frame.name(self._sets[several][0])} belongs to no one "
                "element, so this is no distribution. Use pignistic() to share it equally."
            )
        return self.pignistic()

    @property
    def variable(self) -> RandomVariable:
        """The variable whose values are the frame."""
        return self._frame.variable

    @property
    def frame(self) -> tuple[Any, ...]:
        """The elements, in order."""
        return self.variable.values

    @property
    def focal_sets(self) -> tuple[frozenset[Any], ...]:
        """The sets that have mass."""
        return tuple(frozenset(self._frame.listed(mask)) for mask in self._sets)

    def items(self) -> Iterator[tuple[frozenset[Any], Number]]:
        """Each focal set with its mass."""
        return zip(self.focal_sets, self._masses.tolist(), strict=True)

    def __iter__(self) -> Iterator[frozenset[Any]]:
        return iter(self.focal_sets)

    def __len__(self) -> int:
        return len(self._sets)

    def __getitem__(self, elements: Any) -> Number:
        return self._total(self._sets == self._frame.mask(elements))

    def belief(self, elements: Any) -> Number:
        """The mass of the subsets of a set: how far the evidence supports it."""
        return self._total(self._sets & self._frame.mask(elements) == self._sets)

    def plausibility(self, elements: Any) -> Number:
        """The mass of the sets that meet a set: how far the evidence allows it."""
        return self._total(self._sets & self._frame.mask(elements) != 0)

    def commonality(self, elements: Any) -> Number:
        """The mass of the supersets of a set."""
        mask = self._frame.mask(elements)
        return self._total(self._sets & mask == mask)

    def pignistic(self) -> ProbabilityTable:
        """The distribution that shares each mass equally among the elements of its set."""
        shares = self._masses / subsets.sizes(self._sets).astype(self._masses.dtype)
        axes, values = self._frame.axes or [self.variable], numbers.tidied(self._by_element(shares))
        return ProbabilityTable.unchecked(values.reshape([axis.size for axis in axes]), axes)

    def combine(self, *others: MassFunction) -> Self:
        """Dempster's rule, for independent bodies of evidence.

        Each product of two masses goes to the intersection of their sets. What falls on the empty
        set is dropped, and the rest is normalised.
        """
        result = self
        for other in others:
            result = result._about(other)
            with localcontext(wide.CONTEXT):
                sets, masses = result._intersections(other)
                if sets[0] == 0:
                    sets, masses = sets[1:], masses[1:]
                # Dividing by 1 - conflict would lose every digit near total conflict.
                if numbers.is_zero(surviving := np.add.reduce(masses)):
                    raise TotalConflictError(
                        "The two bodies of evidence are in total conflict: no focal set of one "
                        "meets one of the other. Check them, or discount one."
                    )
                result = result._of(sets, numbers.tidied(masses / surviving))
        return result

    def conflict(self, other: MassFunction) -> Number:
        """The mass that Dempster's rule would put on the empty set."""
        with localcontext(wide.CONTEXT):
            sets, masses = self._about(other)._intersections(other)
        conflict = numbers.tidy(masses[0] if sets[0] == 0 else 0 * masses[0])
        return float(conflict) if isinstance(conflict, Decimal) else conflict

    def condition(self, elements: Any) -> Self:
        """Dempster's conditioning, on learning that the truth is in a set."""
        known = self._frame.masks([elements])
        if not (self._sets & known).any():
            raise TotalConflictError(
                f"The set {self._frame.name(known[0])} has plausibility 0, so nothing follows "
                "from it."
            )
        return self.combine(self._of(known, np.ones(1)))

    def discount(self, rate: Number) -> Self:
        """Move the share `rate` of each mass to the whole frame, for a source that may be wrong.

        A rate of 0 trusts it fully, and a rate of 1 ignores it.
        """
        doubt = numbers.as_array([rate], "The rate")
        if doubt.shape != (1,) or improbable(split := np.append(1 - doubt, doubt)).any():
            raise AimaqError(f"Found the rate {rate}, but expected a number from 0 to 1.")
        masses, split = wide.ready_to_multiply(self._precise, split)
        whole = np.array([(1 << self.variable.size) - 1], self._sets.dtype)
        with localcontext(wide.CONTEXT):
            sets, masses = subsets.merged(
                np.append(self._sets, whole), np.append(masses * split[0], split[1:])
            )
        return self._of(sets, numbers.tidied(masses))

    def subs(self, *substitutions: Any, **named: Any) -> Self:
        """The mass function with values for its symbols, which are given as symbols or by name."""
        if not (values := resolve(substitutions, named, numbers.free_symbols(self._masses))):
            return self
        masses = substitute(self._masses, values)
        check_distribution(masses, "The list of masses")
        return self._of(
            self._sets, wide.with_tiny(masses, (m.xreplace(values) for m in self._masses))
        )

    def _total(self, chosen: Array) -> Number:
        return numbers.tidy(self._masses[chosen].sum() + numbers.zeros((), self._masses))

    def _by_element(self, values: Array) -> Array:
        """For each element, the sum of `values` over the focal sets that hold it."""
        focal, elements = subsets.members(self._sets, self.variable.size).nonzero()
        totals = numbers.zeros(self.variable.size, values)
        np.add.at(totals, elements, values[focal])
        return totals

    def _about(self, other: MassFunction) -> Self:
        """Itself on the frame that both share, which is about a variable if either's is."""
        if not isinstance(other, MassFunction):
            raise TypeError(
                f"Expected a MassFunction, but found a {type(other).__name__}. Give several as "
                "combine(*sources), and a distribution as MassFunction.from_table(table)."
            )
        if difference := self._frame.difference(other._frame):
            raise AimaqError(difference)
        if self._frame.axes or not other._frame.axes:
            return self
        moved = other._frame.adopted(self._frame, self._sets, self._precise)
        return altered(self, _frame=other._frame)._of(*moved)

    def _intersections(self, other: MassFunction) -> subsets.Masses:
        mine, theirs = wide.ready_to_multiply(self._precise, other._precise)
        aligned = self._frame.adopted(other._frame, other._sets, theirs)
        return subsets.intersections((self._sets, mine), aligned, self.variable.size)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MassFunction) or self._frame.difference(other._frame):
            return False
        sets, masses = self._frame.adopted(other._frame, other._sets, other._precise)
        return np.array_equal(self._sets, sets) and np.array_equal(self._precise, masses)

    def __hash__(self) -> int:
        return hash((frozenset(self.frame), len(self)))

    def to_sheet(self) -> Sheet:
        rows = (
            [
                self._frame.name(focal),
                numbers.scalar(mass) if mass != 0 else precise.normalize(wide.SHOWN),
            ]
            for focal, mass, precise in zip(self._sets, self._masses, self._precise, strict=True)
        )
        return Sheet("", ["Set", "Mass"], rows, len(self))
