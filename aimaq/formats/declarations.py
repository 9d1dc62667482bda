"""What every format declares: variables and tables. Here they are checked and put together."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Generic, TypeVar

import numpy as np

from aimaq._support.display import shorten
from aimaq._support.errors import MAX_AXES, AimaqError, TooLargeError, check_size, count, listing
from aimaq._support.numbers import Array, read_only
from aimaq._support.numbers.cells import cells_in, shape_of
from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.core.axes import check_distinct
from aimaq.core.domain import ArbitraryTokenDomain, Domain, as_domain
from aimaq.core.variable import RandomVariable
from aimaq.decision import memory
from aimaq.decision.diagram import InfluenceDiagram
from aimaq.decision.nodes import Decision, Utility
from aimaq.formats import rows
from aimaq.formats.extras import exact_values, typed_state
from aimaq.formats.source import FormatError, Place, Source

MAX_FILLED = 2**24  # entries that a file asks for without spelling them out

T = TypeVar("T")
Family = list[RandomVariable]


class Declarations(Generic[Place]):
    """Collects the nodes of a file. Its kinds of node are "nature", "decision" and "utility".

    Args:
        source: the file, for errors.
        order: how the format orders a table, for errors.
        counts: whether rows are normalised whatever their total.
    """

    def __init__(
        self,
        source: Source[Place],
        order: str = "in this format the variable itself changes fastest",
        counts: bool = False,
    ) -> None:
        self.error, self._source, self._order, self._counts = source.error, source, order, counts
        self.variables: dict[str, RandomVariable] = {}
        self.kinds: dict[str, str] = {}
        self.nodes: dict[str, Any] = {}
        """By name: a Decision, a Utility, or a chance node's family, shape, numbers and place."""
        self.remembered: set[tuple[str, str]] = set()
        """Each decision and parent whose arrow is drawn only for programs that forget."""
        self.always_recalls = False
        """Whether the file's program lets decisions remember, even without arrows."""
        self.row_places: dict[str, Callable[[int], Place]] = {}
        """Where each row of a table stands, if rows have lines of their own."""
        self._places: dict[str, Place] = {}
        self._domains: dict[tuple[Any, ...], Domain] = {}
        self._exact: dict[str, list[Fraction]] = {}
        self._filled = 0

    def at(self, place: Place | None, work: Callable[..., T], *arguments: Any, **named: Any) -> T:
        """The result of some `work`, whose errors get the file and the line."""
        try:
            return work(*arguments, **named)
        except AimaqError as error:
            raise self._located(place, error) from None

    def _located(self, place: Place | None, error: AimaqError) -> AimaqError:
        kind = TooLargeError if isinstance(error, TooLargeError) else FormatError
        if place is None:
            return kind(f"{self._source.file.name}: {error}")
        return kind(str(self.error(place, str(error))))

    def declare(
        self,
        place: Place,
        name: str,
        states: Sequence[str],
        kind: str = "nature",
        typed: bool = False,
    ) -> None:
        """Add a node. If it is `typed`, its states spell Booleans and numbers."""
        if name in self.kinds:
            line = self._source.line(self._places[name])
            raise self.error(place, f"{name} is already declared on line {line}.")
        self.kinds[name], self._places[name] = kind, place
        if kind == "utility":
            return
        try:
            # Most variables of a network share a few lists of states.
            if (domain := self._domains.get(key := (typed, *states))) is None:
                domain = self._domains[key] = (
                    as_domain(map(typed_state, states)) if typed else ArbitraryTokenDomain(states)
                )
            self.variables[name] = RandomVariable(name, domain)
        except AimaqError as error:
            raise self._located(place, error) from None

    def family(self, place: Place, name: str, parents: Sequence[str]) -> Family:
        """The variables of a node's table: its parents and then, unless it is a utility, itself."""
        names = parents if self.kinds.get(name) == "utility" else [*parents, name]
        try:
            family = list(map(self.variables.__getitem__, names))
        except KeyError as error:
            unknown = error.args[0]
            cause = (
                f"{unknown} is a utility node, so nothing can depend on it."
                if unknown in self.kinds
                else f"{shorten(unknown, 60)!r} is not a declared variable. These are: "
                f"{listing(self.variables, 12)}."
            )
            raise self.error(place, cause) from None
        if len(set(names)) < len(names):
            self.at(place, check_distinct, family)
        return family

    def reserve(self, place: Place, family: Family) -> int:
        """The size of a table that is about to be filled in. A few words can ask for a lot."""
        self._filled += (size := cells_in(family))
        what, advice = "Filling in the tables", "Give the variables fewer parents."
        self.at(place, check_size, self._filled, what, advice, MAX_FILLED, "entries")
        return size

    def check_count(self, place: Place, name: str, found: int, family: Family) -> None:
        if found != (expected := cells_in(family)):
            sizes = " x ".join(f"{variable.size} ({variable})" for variable in family)
            raise self.error(
                place,
                f"the table of {name} has {found} numbers, but expected {count(expected)}: "
                f"{sizes or 'it has no parents'}.",
            )

    def define(self, place: Place, name: str, family: Family, values: Array) -> None:
        """Give a node its flat table, in which the last of the `family` changes fastest."""
        kind = self.kinds[name]
        if kind == "decision":  # aGrUM can write the same definition twice
            decision = Decision(family[-1], *family[:-1])
            if set(self.nodes.setdefault(name, decision).parents) != set(decision.parents):
                raise self.error(place, f"{name} is defined again with other parents. Keep one.")
            return
        if name in self.nodes:
            raise self.error(place, f"{name} has a second table. Keep one.")
        shape = [variable.size for variable in family]
        if math.prod(shape) != len(values) or len(shape) > MAX_AXES:
            self.check_count(place, name, len(values), family)
            self.at(place, shape_of, family)
        if kind == "utility":
            self.nodes[name] = self.at(place, Utility, values, *family, name=name)
        else:
            self.nodes[name] = family, shape, values, place

    def make_exact(self, name: str, text: str) -> None:
        """Put the Fractions that a property lists in place of the decimals of a node's table."""
        node = self.nodes[name]
        if isinstance(node, Utility):
            if fractions := exact_values(text, node.values.ravel()):
                self.nodes[name] = Utility(fractions, *node.variables, name=name)
        elif fractions := exact_values(text, node[2]):
            self._exact[name] = fractions

    def _cpts(self) -> list[CPT]:
        if not (tables := self._of_kind("nature")):
            return []
        _, shapes, arrays, _ = zip(*tables, strict=True)
        widths = np.array([shape[-1] for shape in shapes])
        heights = list(map(len, arrays)) // widths
        entries, bad, any_empty = rows.rescaled(
            np.concatenate(arrays), widths.repeat(heights), self._counts
        )
        if bad is not None:
            for (family, _, written, place), height in zip(tables, heights.tolist(), strict=True):
                if bad < height:
                    raise self._bad_row(family, written, place, bad)
                bad -= height

        cpts, end = [], 0
        for family, shape, written, place in tables:
            variable, start, end = family[-1], end, end + len(written)
            values = entries[start:end].reshape(shape)
            if variable.name in self._exact and np.array_equal(values.ravel(), written):
                values = read_only(np.array(self._exact[variable.name]).reshape(shape))
            undefined = any_empty and not values.any(axis=-1).all()
            if undefined and len(family) == 1:
                raise self._bad_row(family, written, place, 0)
            cpts.append(CPT.unchecked(variable, values, family[:-1], undefined))
        return cpts

    def _bad_row(self, family: Family, values: Array, place: Place, row: int) -> FormatError:
        variable = family[-1]
        if variable.name in self.row_places:
            place = self.row_places[variable.name](row)
        fault = rows.fault(values.reshape(-1, variable.size), row, self._counts, self._order)
        return self.error(place, f"{rows.row_name(family, row)} {fault}")

    def _of_kind(self, kind: str) -> list[Any]:
        names = [name for name, its_kind in self.kinds.items() if its_kind == kind]
        for name in names:
            if name not in self.nodes:
                if kind != "decision":
                    raise self.missing(name)
                self.nodes[name] = Decision(self.variables[name])
        return [self.nodes[name] for name in names]

    def missing(self, name: str, advice: str = "") -> FormatError:
        cause = f"{name} has no table. Is the file cut off?"
        return self.error(self._places[name], f"{cause} {advice}".rstrip())

    def _check_not_empty(self) -> None:
        if not self.kinds:
            cause = "found no variable. Is the file empty, or in another format?"
            raise self._source.file.error(1, cause)

    def network(self) -> BayesianNetwork:
        self._check_not_empty()
        for name, kind in self.kinds.items():
            if kind != "nature":
                raise self.error(
                    self._places[name],
                    f"{name} is a {kind} node, so this is an influence diagram. Use "
                    "read_influence_diagram.",
                )
        return self.at(None, BayesianNetwork, self._cpts())

    def diagram(self, recall: bool) -> InfluenceDiagram:
        """The diagram. Unless `recall` is asked for, it must not change the best policy."""
        self._check_not_empty()
        if set(self.kinds.values()) == {"nature"}:
            raise self._source.file.error(1, "found no decision or utility node. Use read_network.")
        cpts, decisions, utilities = self._cpts(), *map(self._of_kind, ["decision", "utility"])
        drawn = self.at(None, InfluenceDiagram, cpts, decisions, utilities)
        if not (recall or self.always_recalls) and (
            found := self.at(None, memory.first_reliance, drawn)
        ):
            decision, needed = found
            seen = listing(decision.parents) if decision.parents else "nothing"
            raise self.error(
                self._places[decision.variable.name],
                f"this diagram has two readings. As drawn, which is how Hugin and aGrUM solve it, "
                f"{decision.variable} sees {seen}. "
                f"With perfect recall it also remembers {listing(needed)}, and the best policy "
                "needs that. aimaq solves only the second, as GeNIe does: give recall=True to "
                "choose it, or draw the arrows in the file.",
            )
        if not self.remembered:
            return drawn
        return self.at(None, memory.without_arrows, drawn, self.remembered)
