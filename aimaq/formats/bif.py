"""The Bayesian Interchange Format, as specified by Cozman and as bnlearn and aGrUM write it."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from aimaq.classical.cpt import CPT
from aimaq.classical.network import BayesianNetwork
from aimaq.core import numbers
from aimaq.core.errors import AimaqError, listing
from aimaq.core.grid import assignment_at, describe, shape_of
from aimaq.core.variable import RandomVariable
from aimaq.formats.declarations import Declarations
from aimaq.formats.source import Source

# BIF has only names and decimals. Two properties, which other programs ignore, keep the rest.
TYPED = "property aimaq_states = typed"
EXACT = "property aimaq_exact = "

_NOISE = re.compile(
    r'"([^"\n]*)"|//[^\n]*|/\*.*?(?:\*/|\Z)'
    r'|(?<=[;{}\n])[ \t]*+property\s++(?!aimaq_)(?:"[^"\n]*"|[^;{}])*+;',
    re.DOTALL,
)
_BLOCK = re.compile(
    r"(?<![\w-])(?:network\b[^{}\n]{0,1000}|variable\s++(?P<variable>[^{}\n]{1,1000}+)"
    r"|probability\s*+\((?P<family>[^(){}]*+)\))\s*+"
    r"\{(?P<body>(?:[^{}]++|(?<=\])\{[^{}]*+\}|(?<=\s)\{[^{};]*+\})*+)\}"
)
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]\s*\{(.*)\}\s*", re.DOTALL)
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9]+")
_KEYWORDS = {
    "network",
    "variable",
    "probability",
    "property",
    "type",
    "discrete",
    "default",
    "table",
}


def read(path: Path) -> Declarations:
    source, found = Source(path, _NOISE), Declarations(path)
    blocks = list(source.blocks(_BLOCK, "`variable NAME {...}` or `probability (...) {...}`"))
    states = {}
    for block in blocks:
        if block["variable"]:
            name = source.name(block["variable"])
            states[name] = _read_variable(source, block, name, found)
    for block in blocks:
        if block["family"] is not None:
            _read_table(source, block, states, found)
    return found


def _names(source: Source, text: str, expected: int | None = None) -> list[str]:
    """A list of names. Where commas part them, a name may hold spaces."""
    words = text.split(",") if "," in text or expected == 1 else text.split()
    return [source.name(word) for word in words if word.strip()]


def _read_variable(
    source: Source, block: re.Match[str], name: str, found: Declarations
) -> dict[str, int]:
    """Declare a variable, and give the offset of each state's name."""
    states, typed, line = None, False, source.line(block.start())
    for statement, position in source.statements(block, "body"):
        if match := _TYPE.fullmatch(statement):
            states = _names(source, match[2], int(match[1]))
            if len(states) != int(match[1]):
                cause = f"{name} declares {match[1]} states, but lists {len(states)}: {listing(states)}."
                raise source.error(position, cause)
        elif statement.startswith("property"):
            typed |= statement.split() == TYPED.split()
        else:
            cause = f"found {source.quote(statement)}, but expected `type discrete [n] {{states}}`."
            raise source.error(position, cause)
    if states is None:
        raise found.error(line, f"{name} has no `type discrete [n] {{states}}`.")
    found.declare(line, name, list(map(_typed, states)) if typed else states)
    return {state: offset for offset, state in enumerate(states)}


def _typed(state: str) -> Any:
    """The Boolean or the number that a state's name spells. Any other name stays as it is."""
    if state in ("True", "False"):
        return state == "True"
    return (
        json.loads(state)
        if re.fullmatch(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?(e[-+][0-9]+)?", state)
        else state
    )


def _read_table(
    source: Source, block: re.Match[str], states: dict[str, dict[str, int]], found: Declarations
) -> None:
    line = source.line(block.start())
    head, _, tail = block["family"].partition("|")
    parts = (
        [source.name(part)] if source.name(part) in states else _names(source, part)
        for part in (head, tail)
    )
    name, *parent_names = [name for part in parts for name in part] or [""]
    variable, parents = found.variable(line, name), [found.variable(line, p) for p in parent_names]
    with found.at(line):
        n_rows = math.prod(shape_of([*parents, variable])[:-1])
    offsets = [states[parent] for parent in parent_names]

    rows: dict[int | None, list[float]] = {}  # None stands for the default row
    lines: dict[int | None, int] = {}
    exact = None
    for statement, position in source.statements(block, "body"):
        here = source.line(position)
        if statement[0] == "(":
            key, _, text = statement[1:].rpartition(")")
            row = _row(_names(source, key, len(parents)), parents, offsets, found, here)
            entries = {row: found.numbers(here, text.replace(",", " ").split())}
        elif statement.startswith("default"):
            entries = {None: found.numbers(here, statement[7:].replace(",", " ").split())}
        elif statement.startswith("table"):  # here the variable itself changes slowest
            table = found.numbers(here, statement[5:].replace(",", " ").split())
            found.check_count(here, name, len(table), [variable, *parents])
            entries = {row: table[row::n_rows] for row in range(n_rows)}
        elif statement.startswith("property"):
            exact = statement.removeprefix(EXACT) if statement.startswith(EXACT) else exact
            continue
        else:
            raise found.error(
                here, f"found {source.quote(statement)}, but expected a row, `table` or `default`."
            )
        for row, values in entries.items():
            if len(values) != variable.size:
                cause = f"has {len(values)} numbers, but expected {variable.size}"
                raise found.error(
                    here, f"{_row_name(row, name, parents)} {cause}: one for each state."
                )
            if row in rows:
                raise found.error(
                    here, f"{_row_name(row, name, parents)} is already on line {lines[row]}."
                )
            rows[row], lines[row] = values, here

    default = rows.pop(None, None)
    if default is None and len(rows) < n_rows:
        missing = next(row for row in range(n_rows) if row not in rows)
        raise found.error(
            line, f"{_row_name(missing, name, parents)} is missing. Add it, or a `default` row."
        )
    values = np.full((n_rows, variable.size), default or 0.0)
    values[list(rows)] = list(rows.values()) or 0
    found.define(
        line,
        name,
        parent_names,
        _exact(exact, values),
        row_lines=lambda row: lines.get(row) or lines[None],
    )


def _row(
    key: list[str],
    parents: Sequence[RandomVariable],
    offsets: list[dict[str, int]],
    found: Declarations,
    line: int,
) -> int | None:
    if len(key) != len(parents):
        raise found.error(
            line, f"the row ({listing(key)}) needs one state for each parent: {listing(parents)}."
        )
    row = 0
    for state, parent, offset in zip(key, parents, offsets, strict=True):
        if state not in offset:
            raise found.error(
                line, f"{state!r} is not a state of {parent}. These are: {listing(offset)}."
            )
        row = row * len(offset) + offset[state]
    return row


def _row_name(row: int | None, name: str, parents: Sequence[RandomVariable]) -> str:
    if row is None:
        return f"the default row of {name}"
    return f"the row of {name}" + (
        f" for {describe(assignment_at(parents, row))}" if parents else ""
    )


def _exact(text: str | None, values: Any) -> Any:
    """The Fractions in `text` if they are the table's numbers, which may have been edited since."""
    words = re.findall(r"([0-9]{1,999})/([1-9][0-9]{0,999})", text or "")
    fractions = [Fraction(int(top), int(bottom)) for top, bottom in words]
    same = (
        len(fractions) == values.size
        and max(fractions) <= 1
        and list(map(float, fractions)) == values.ravel().tolist()
    )
    return np.array(fractions) if same else values


def lines(network: BayesianNetwork) -> Iterator[str]:
    """A network in bnlearn's dialect, which most programs read."""
    yield "network unknown {\n}"
    for variable in network.representation:
        states = ", ".join(map(_word, variable.values))
        yield f"variable {_word(variable.name)} {{\n  type discrete [ {variable.size} ] {{ {states} }};"
        if not all(isinstance(value, str) for value in variable.values):
            _check_typed(variable)
            yield f"  {TYPED};"
        yield "}"
    for cpt in network.cpts:
        yield from _table_lines(cpt)


def _table_lines(cpt: CPT) -> Iterator[str]:
    parents = ", ".join(_word(parent.name) for parent in cpt.parents)
    yield f"probability ( {_word(cpt.variable.name)}{parents and ' | '}{parents} ) {{"
    rows = numbers.as_floats(cpt.values, "A BIF file").reshape(-1, cpt.variable.size)
    keys = product(*(list(map(_word, parent.values)) for parent in cpt.parents))
    for key, row in zip(keys, rows, strict=True):
        start = f"({', '.join(key)})" if key else "table"
        yield f"  {start} {', '.join(map(repr, row.tolist()))};"
    if cpt.values.dtype == object and all(hasattr(x, "denominator") for x in cpt.values.flat):
        yield f"  {EXACT}{' '.join(f'{x.numerator}/{x.denominator}' for x in cpt.values.flat)};"
    yield "}"


def _word(value: object) -> str:
    text = str(value)
    if _WORD.fullmatch(text) and text not in _KEYWORDS:
        return text
    if re.search('["\0\n\r]', text):
        raise AimaqError(f"BIF has no way to write the quote or line break in {text!r}. Rename it.")
    return f'"{text}"'


def _check_typed(variable: RandomVariable) -> None:
    for value in variable.values:
        if type(back := _typed(str(value))) is not type(value) or back != value:
            raise AimaqError(
                f"The value {value!r} of {variable} would be read back from BIF as {back!r}. "
                "Use strings, or Booleans and numbers."
            )
