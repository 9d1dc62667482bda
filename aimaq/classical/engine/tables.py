"""A network as the engine holds it: coded variables, bare arrays, and the plans made so far."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from aimaq._support import numbers
from aimaq._support.numbers import Array
from aimaq._support.numbers.denominator import CommonDenominator
from aimaq.classical.engine import ordering
from aimaq.classical.engine.graph import closure, inverse
from aimaq.classical.engine.planning import Plan, at, best_plan, code
from aimaq.classical.engine.semirings import EXACT, FLOATS, SYMBOLIC
from aimaq.classical.engine.transfer import Gate
from aimaq.core.proposition import World
from aimaq.core.variable import RandomVariable

MAX_PLANS = 512
SMALL_PART = 2  # a query that needs under half of the tables
OBJECT_WORDS = 5  # of 64 bits, for a Python number and the pointer to it, before its digits


class Node(Protocol):
    """A `variable`, its `parents`, and `values` with an axis for each parent.

    For a CPT, a last axis holds the probabilities. For a function, the values are its offsets.
    """

    @property
    def variable(self) -> RandomVariable: ...

    @property
    def parents(self) -> Sequence[RandomVariable]: ...

    @property
    def values(self) -> Array: ...


class Job(NamedTuple):
    """A `plan` for the tables of some `nodes`, and the places of those that evidence cuts down."""

    nodes: list[str]
    observed: list[int]
    plan: Plan


class Tables:
    """The `tables` of some CPTs, and the `lookups` of some functions of their variables.

    Within this folder a variable is one character, and `fixed` maps the observed ones to the
    offsets of their values. Plans run on the `operands`, where Fractions are whole numbers.
    """

    def __init__(self, cpts: Sequence[Node]) -> None:
        self.nodes = cpts
        self.codes: dict[RandomVariable, str] = {}
        self.sizes: dict[str, int] = {}
        self.parents: dict[str, str] = {}
        self.lookups: dict[str, Array] = {}
        self.tables = self.operands = self._add(cpts)
        self._denominators: dict[str, int] = {}
        self.ring = FLOATS
        if numbers.is_sympy(cpts[0].values.item(0)):
            self.ring = SYMBOLIC
        elif cpts[0].values.dtype.hasobject:
            self.ring = EXACT
            whole = {node: CommonDenominator.of(table) for node, table in self.tables.items()}
            self.operands = {node: values for node, (values, _) in whole.items()}
            self._denominators = {node: denominator for node, (_, denominator) in whole.items()}
        self._zeros: dict[str, bool] = {}

    def _add(self, nodes: Sequence[Node]) -> dict[str, Array]:
        """Code some more nodes, and give their values. It changes no dict that a copy shares."""
        new = {node.variable: code(i) for i, node in enumerate(nodes, len(self.codes))}
        coded = dict(zip(new.values(), nodes, strict=True))
        self.codes = self.codes | new
        self.sizes = self.sizes | {c: variable.size for variable, c in new.items()}
        self.parents = self.parents | {c: self.coded(node.parents) for c, node in coded.items()}
        self._constants = {ord(c): None for c, size in self.sizes.items() if size == 1}
        self.scopes = {c: self.varying(above + c) for c, above in self.parents.items()}
        self._jobs: dict[tuple[object, ...], list[Job]] = {}
        return {c: node.values.squeeze() for c, node in coded.items()}

    def with_functions(self, functions: Sequence[Node]) -> Self:
        """A copy with some `functions` too, each after its own inputs."""
        other = object.__new__(type(self))
        kept = {name: x for name, x in vars(self).items() if not hasattr(type(self), name)}
        vars(other).update(kept)  # without the cached properties
        other.lookups = other._add(functions)
        return other

    def zeros(self, shape: Sequence[int]) -> Array:
        return numbers.zeros(shape, self.nodes[0].values)

    def coded(self, variables: Iterable[RandomVariable]) -> str:
        return "".join(map(self.codes.__getitem__, variables))

    def fixed(self, assigned: World) -> dict[str, int]:
        return {self.codes[variable]: variable.offset(x) for variable, x in assigned.items()}

    def varying(self, nodes: str) -> str:
        """The nodes with more than one value. The others need no axis."""
        return nodes.translate(self._constants) if self._constants else nodes

    @staticmethod
    def cut(scopes: Iterable[str], fixed: Iterable[str]) -> list[str]:
        """The axes that the evidence leaves to each of some tables."""
        return ",".join(scopes).translate(dict.fromkeys(map(ord, fixed))).split(",")

    def ancestors(self, nodes: Iterable[str]) -> dict[str, None]:
        return closure(nodes, self.parents)

    @cached_property
    def users(self) -> dict[str, list[str]]:
        """For each variable, the nodes whose tables have an axis for it."""
        return inverse(self.scopes)

    def has_zero(self, node: str) -> bool:
        if node in self.tables and node not in self._zeros:
            self._zeros[node] = bool(
                np.count_nonzero(self.operands[node]) < self.operands[node].size
            )
        return self._zeros.get(node, True)

    @cached_property
    def ranks(self) -> dict[str, int] | None:
        """One good order for the whole network, which large queries can borrow."""
        if self.lookups:  # they are there for one query
            return None
        return ordering.greedy_ranks(self.scopes.values(), "", self.sizes, ordering.fill)

    def denominator(self, nodes: Iterable[str]) -> int:
        """What the product of these nodes' operands is to be divided by."""
        return math.prod([self._denominators.get(node, 1) for node in nodes])

    def restored(self, values: Array, nodes: Iterable[str]) -> Array:
        """A result from these nodes' exact operands, in the kind of number that the tables hold."""
        if self.ring is EXACT:
            return CommonDenominator(values, self.denominator(nodes)).divided()
        return numbers.each(numbers.to_sympy, values)

    def words(self, nodes: Iterable[str]) -> int:
        """How many floats would take the room of one number in the product of these nodes."""
        if self.ring is FLOATS:
            return 1
        return OBJECT_WORDS + self.denominator(nodes).bit_length() // 64

    @cached_property
    def entries(self) -> Array:
        """All the tables, one after another."""
        return np.concatenate([table.ravel() for table in self.tables.values()])

    @cached_property
    def log_size(self) -> float:
        """The logarithm of the product of the tables' sizes."""
        return sum([math.log(table.size) for table in self.tables.values()])

    @cached_property
    def log_minima(self) -> dict[str, float]:
        """The logarithm of each table's smallest entry above 0."""
        least = np.where(self.entries > 0, self.entries, 1)
        starts = np.cumsum([0, *(table.size for table in self.tables.values())])[:-1]
        logs = np.log(np.minimum.reduceat(least, starts)).tolist()
        return dict.fromkeys(self.lookups, 0.0) | dict(zip(self.tables, logs, strict=True))

    def gate(self, node: str, fixed: Mapping[str, int]) -> Gate:
        """A function, at the evidence."""
        inputs = self.varying(self.parents[node])
        lookup = at(self.lookups[node], inputs, fixed)
        free = "".join([variable for variable in inputs if variable not in fixed])
        if node in fixed or self.sizes[node] == 1:
            return Gate(free, "", np.asarray(lookup == fixed.get(node, 0)))
        return Gate(free, node, lookup)

    def job(
        self,
        nodes: Iterable[str],
        keep: str,
        fixed: Mapping[str, int],
        shown: Container[str] = (),
        borrow: bool = True,
    ) -> Job:
        """Plan the product of some nodes. A function that is `shown` gets a table of ones too.

        The derivative by that table is the function's distribution.
        """
        nodes, gates = list(nodes), []
        if self.lookups:
            gates = [self.gate(node, fixed) for node in sorted(self.lookups.keys() & nodes)]
            nodes = [n for n in nodes if n in self.tables or (n in shown and n not in fixed)]
            whole = [self.scopes[n] if n in self.tables else self.varying(n) for n in nodes]
        else:
            whole = list(map(self.scopes.__getitem__, nodes))
        scopes = self.cut(whole, fixed) if whole else []
        observed = [i for i, scope in enumerate(scopes) if scope != whole[i]]
        ranks = self._order_for(nodes) if borrow else None
        plan = best_plan(scopes, self.varying(keep), self.sizes, ranks, gates, self.ring.price)
        return Job(nodes, observed, plan)

    def _order_for(self, nodes: list[str]) -> dict[str, int] | None:
        """A first order to try. A small part of a network does not wait for one of the whole."""
        if self.lookups or len(nodes) * SMALL_PART >= len(self.sizes):
            return self.ranks
        return dict(zip(nodes, range(len(nodes), 0, -1), strict=True))  # the farthest first

    def inputs(self, job: Job, fixed: Mapping[str, int]) -> list[Array]:
        tables = list(map(self._operand if self.lookups else self.operands.__getitem__, job.nodes))
        for i in job.observed:
            tables[i] = at(tables[i], self.scopes[job.nodes[i]], fixed)
        return tables

    def _operand(self, node: str) -> Array:
        if node in self.lookups:
            return np.ones(self.sizes[node], self.ring.dtype).squeeze()
        return self.operands[node]

    def _remember(self, key: tuple[object, ...], jobs: list[Job]) -> list[Job]:
        if len(self._jobs) >= MAX_PLANS:
            self._jobs.clear()
        if not self.lookups:  # a plan with gates holds the observed values
            self._jobs[key] = jobs
        return jobs
