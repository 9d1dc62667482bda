"""What every format declares: variables and tables. Here they are checked and put together."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.core.display import shorten
from aimaq.core.errors import AimaqError, TooLargeError, listing
from aimaq.core.grid import assignment_at, describe, shape_of
from aimaq.core.numbers import ROUNDING_THRESHOLD, Array
from aimaq.core.variable import RandomVariable
from aimaq.decision.diagram import InfluenceDiagram
from aimaq.decision.nodes import Decision, Utility
from aimaq.formats.source import FormatError, error_at

ROUNDING = 0.01  # files print few digits, so rows this close to 1 are rescaled


class Declarations:
    """Collects the nodes of a file. Its kinds of node are "nature", "decision" and "utility"."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.variables: dict[str, RandomVariable] = {}
        self.kinds: dict[str, str] = {}
        self._lines: dict[str, int] = {}
        self._nodes: dict[str, Any] = {}

    def error(self, line: int, cause: str) -> FormatError:
        return error_at(self.path, line, cause)

    @contextmanager
    def at(self, line: int | None) -> Iterator[None]:
        """Put the file and the line on an error from the library."""
        try:
            yield
        except FormatError:
            raise
        except AimaqError as error:
            kind = TooLargeError if isinstance(error, TooLargeError) else FormatError
            raise kind(f"{self.path}{f', line {line}' if line else ''}: {error}") from None

    def declare(self, line: int, name: str, states: Sequence[Any], kind: str = "nature") -> None:
        if name in self.kinds:
            raise self.error(line, f"{name} is already declared on line {self._lines[name]}.")
        self.kinds[name], self._lines[name] = kind, line
        if kind != "utility":
            with self.at(line):
                self.variables[name] = RandomVariable(name, states)

    def variable(self, line: int, name: str) -> RandomVariable:
        if name not in self.variables:
            raise self.error(
                line,
                f"{shorten(name, 60)!r} is not a declared variable. These are: {listing(self.variables, 12)}.",
            )
        return self.variables[name]

    def numbers(self, line: int, words: Sequence[str]) -> list[float]:
        try:
            return list(map(float, words))
        except ValueError as error:
            word = shorten(str(error).partition(": ")[2], 60)
            raise self.error(
                line, f"found {word}, but expected a number. Is a semicolon or a space missing?"
            ) from None

    def define(
        self,
        line: int,
        name: str,
        parent_names: Sequence[str],
        values: Any,
        counts: bool = False,
        row_lines: Any = None,
    ) -> None:
        """Give a node its parents and its flat table, in which the node itself changes fastest.

        `counts` are normalised whatever their total. `row_lines` gives the line of a row.
        """
        kind = self.kinds.get(name)
        own = [] if kind == "utility" else [self.variable(line, name)]
        parents = [self.variable(line, parent) for parent in parent_names]
        if name in self._nodes:
            raise self.error(line, f"{name} has a second table. Keep one.")
        with self.at(line):
            if kind == "decision":
                self._nodes[name] = Decision(*own, *parents)
                return
            values = np.ravel(values)
            self.check_count(line, name, len(values), parents + own)
            if own:
                rows = self._rescaled(
                    values.reshape(-1, own[0].size),
                    name,
                    parents,
                    counts,
                    row_lines or (lambda _: line),
                )
                self._nodes[name] = CPT(own[0], rows, *parents)
            else:
                self._nodes[name] = Utility(values, *parents, name=name)

    def check_count(
        self, line: int, name: str, found: int, variables: Sequence[RandomVariable]
    ) -> None:
        with self.at(line):
            expected = math.prod(shape_of(variables))
        if found != expected:
            sizes = " x ".join(f"{variable.size} ({variable})" for variable in variables)
            raise self.error(
                line, f"the table of {name} has {found} numbers, but expected {expected}: {sizes}."
            )

    def _rescaled(
        self, rows: Array, name: str, parents: Sequence[RandomVariable], counts: bool, line_of: Any
    ) -> Array:
        if rows.dtype == object:
            return rows
        with np.errstate(over="ignore", invalid="ignore"):
            totals = rows.sum(axis=1)
        off = abs(totals - 1)
        if off.max() <= ROUNDING_THRESHOLD and rows.min() >= 0:
            return rows
        near = (totals > 0) & (totals < np.inf) if counts else off <= ROUNDING + 1e-12
        if not (good := near & (rows.min(axis=1) >= 0)).all():
            row = int(good.argmin())
            where = f" for {describe(assignment_at(parents, row))}" if parents else ""
            total = "a positive number" if counts else f"1 (within {ROUNDING})"
            raise self.error(
                line_of(row),
                f"the row of {name}{where} is {listing(rows[row].tolist())}, which adds up to "
                f"{totals[row]:.6g}. Expected numbers of 0 or more that add up to {total}.",
            )
        return rows / np.where(off > ROUNDING_THRESHOLD, totals, 1)[:, None]

    def _of_kind(self, kind: str) -> list[Any]:
        if not self.kinds:
            raise self.error(1, "found no variable. Is the file empty, or in another format?")
        names = [name for name, its_kind in self.kinds.items() if its_kind == kind]
        for name in names:
            if kind == "decision":
                self._nodes.setdefault(name, Decision(self.variables[name]))
            elif name not in self._nodes:
                raise self.error(self._lines[name], f"{name} has no table. Is the file cut off?")
        return [self._nodes[name] for name in names]

    def network(self) -> BayesianNetwork:
        for name, kind in self.kinds.items():
            if kind != "nature":
                raise self.error(
                    self._lines[name],
                    f"{name} is a {kind} node, so this is an influence diagram. Use read_influence_diagram.",
                )
        with self.at(None):
            return BayesianNetwork(self._of_kind("nature"))

    def diagram(self) -> InfluenceDiagram:
        if set(self.kinds.values()) == {"nature"}:
            raise self.error(1, "found no decision or utility node. Use read_network.")
        with self.at(None):
            return InfluenceDiagram(*map(self._of_kind, ["nature", "decision", "utility"]))
