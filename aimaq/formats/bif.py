"""The Bayesian Interchange Format 0.15 (Cozman), and the dialects of bnlearn and aGrUM."""

import math
import re
from collections.abc import Container
from itertools import chain, product, repeat

from aimaq._support.errors import listing
from aimaq.formats.blocks import FAMILY, Match, Text
from aimaq.formats.declarations import Declarations, Family
from aimaq.formats.extras import EXACT, TYPED
from aimaq.formats.rows import row_name
from aimaq.formats.source import File, FormatError

_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_NOISY_MAX = r"function[\s=]++max\s*+"
# A property starts a statement, and holds any text up to a semicolon or the next block.
_PROPERTY = (
    rf"\s*+(?:(?:{_COMMENT})\s*+)*+property\b(?!\s++(?:aimaq_|{_NOISY_MAX};))"
    r'(?:[^";}]++|"[^"\n]*+"|"|\}(?!\s*+(?:variable\s++\S++\s*+\{|probability\s*+\()))*+'
)
_STATE_CALLED_PROPERTY = r"\]\s*+\{(?=\s*+property)"
_NOISE = re.compile(
    rf'("[^"\n]*+"|{_COMMENT}|;{_PROPERTY}|\{{{_PROPERTY}|{_STATE_CALLED_PROPERTY})', re.DOTALL
)
_STAND_INS = {"/": " ", ";": ";", "{": "{", "]": "]{"}

_HEAD = re.compile(
    r"(?<![\w-])(?:variable\s++(?P<variable>\S++(?:[^\S\n]++\S++){0,30}+)"
    rf"|probability\s*+{FAMILY}|network\b[^\n]{{0,1000}}+)\s*+\Z"
)
_MISSPELT = re.compile(r"\btype\s++discrete\s*+\[|\bprob\w*+\s*+\([^()]*+\)\s*+\{", re.IGNORECASE)
_TYPE = re.compile(r"type\s++discrete\s*+\[\s*+([0-9]{1,9})\s*+\]\s*+\{([^{}]*+)\}\s*+")
_KEYWORD = re.compile(rf"table|default|(?P<max>(?:property\s++)?{_NOISY_MAX}\Z)|property\s++")
_ORDER = "in BIF's `table` the variable itself changes slowest. Label each row to be safe"

Offsets = dict[str, int]


def read(file: File) -> Declarations[Match]:
    text = Text(file, _NOISE, _STAND_INS)
    found = Declarations(text, _ORDER)
    states, tables = {}, []
    for block in text.blocks(["variable", "probability"]):
        head = _HEAD.search(block["head"])
        if head and head["variable"]:
            name = text.name(head["variable"])
            listed = _read_variable(text, block, name, found)
            states[name] = {state: offset for offset, state in enumerate(listed)}
        elif head and head["family"] is not None:
            tables.append((block, head["family"]))
        elif _MISSPELT.search(block[0]):  # or else it is the network's block, or a user's own
            raise text.unknown(block, "`variable NAME {...}` or `probability (...) {...}`")
    for block, heading in tables:
        name, *parents = _family(text, heading, states)
        family = found.family(block, name, parents)
        _ProbabilityBlock(text, block, family, [states[parent] for parent in parents]).define(found)
    return found


def _names(text: Text, written: str, expected: int | None = None) -> list[str]:
    """A list of names. Commas are optional, but where they part all names, one may hold spaces."""
    words = written.replace(",", " ").split()
    if expected is not None and len(words) != expected:
        parts = [part for part in map(str.strip, written.split(",")) if part]
        words = parts if "," in written or expected == 1 else words
    return list(map(text.name, words)) if "\0" in written else words


def _read_variable(text: Text, block: Match, name: str, found: Declarations[Match]) -> list[str]:
    """Declare a variable, and give its states as they are written."""
    states, typed = None, False
    for statement in text.statements(block):
        if match := _TYPE.fullmatch(written := statement[1]):
            if states is not None:
                raise text.error(statement, f"{name} has a second `type`. Keep one.")
            states = _names(text, match[2], size := int(match[1]))
            text.check_decoded(statement, [name, *states])
            if len(states) != size:
                cause = (
                    f"{name} declares {size} states, but lists {len(states)}: {listing(states)}."
                )
                raise text.error(statement, cause)
        elif written.startswith("property"):
            typed |= written.split()[1:] == TYPED.split()
        elif written:
            cause = f"found {text.quote(written)}, but expected `type discrete [n] {{states}}`."
            raise text.error(statement, cause)
    if states is None:
        raise text.error(block, f"{name} has no `type discrete [n] {{states}}`.")
    found.declare(block, name, states, typed=typed)
    return states


def _family(text: Text, heading: str, declared: Container[str]) -> list[str]:
    """The names in a table's heading. Commas and bars count as spaces, but a name may hold some."""
    names = []
    for side in heading.split("|"):
        for part in [side] if side.strip() in declared else side.split(","):
            names += [name] if (name := text.name(part)) in declared else _names(text, part)
    return names or [""]


class _ProbabilityBlock:
    """The statements of a `probability` block, given the `states` of the parents as written."""

    def __init__(self, text: Text, block: Match, family: Family, states: list[Offsets]) -> None:
        self.text, self.block, self.family, self.states = text, block, family, states
        self.n_rows = math.prod(map(len, states))
        self.rows: dict[int | None, list[str]] = {}  # None stands for the default row
        self.places: dict[int | None, Match] = {}
        self.table: Match | None = None
        self.noisy: Match | None = None
        self.exact: str | None = None

        # Most labels are plain words, which can be looked up whole.
        few = self.n_rows * len(states) <= block.end() - block.start()
        usual = dict(zip(product(*states), range(self.n_rows), strict=True)) if few else {}
        for statement in text.statements(block):
            if (written := statement[1])[:1] == "(":
                label, _, numbers = written[1:].replace(",", " ").rpartition(")")
                if (row := usual.get(tuple(label.split()))) is None:
                    row = self._row(statement, written[1 : len(label) + 1])
                self._add(statement, row, numbers)
            elif written:
                self._read_keyword(statement)

    def _row(self, statement: Match, label: str) -> int:
        names, row = _names(self.text, label, len(self.states)), 0
        if len(names) != len(self.states):
            parents = listing(self.family[:-1])
            cause = f"the row ({listing(names)}) needs one state for each parent: {parents}."
            raise self.text.error(statement, cause)
        for name, parent, states in zip(names, self.family, self.states, strict=False):
            if name not in states:
                cause = f"{name!r} is not a state of {parent}. These are: {listing(states)}."
                raise self.text.error(statement, cause)
            row = row * len(states) + states[name]
        return row

    def _add(self, statement: Match, row: int | None, numbers: str) -> None:
        words, size = numbers.replace(":", " ", 1).split(), self.family[-1].size
        if row in self.rows:
            cause = f"is already on line {self.text.line(self.places[row])}."
        elif len(words) != size:
            cause = f"has {len(words)} numbers, but expected {size}: one for each state."
        else:
            self.rows[row], self.places[row] = words, statement
            return
        raise self.text.error(statement, f"{row_name(self.family, row)} {cause}")

    def _read_keyword(self, statement: Match) -> None:
        if not (keyword := _KEYWORD.match(written := statement[1])):
            cause = f"found {self.text.quote(written)}, but expected a row, `table` or `default`."
            raise self.text.error(statement, cause)
        if keyword[0] == "table":
            if self.table:
                raise self.text.error(statement, "found a second `table`. Keep one.")
            self.table = statement
        elif keyword[0] == "default":
            self._add(statement, None, written[keyword.end() :].replace(",", " "))
        elif keyword["max"]:
            self.noisy = statement
        elif written.startswith(EXACT, keyword.end()):
            self.exact = written

    def _place(self, row: int) -> Match:
        """A row with a label holds over the `table`, and that over the `default` row."""
        return self.places.get(row) or self.table or self.places[None]

    def define(self, found: Declarations[Match]) -> None:
        rows, n_rows, (*parents, variable) = self.rows, self.n_rows, self.family
        default = rows.pop(None, [])
        if self.table:
            words = self.table[1].removeprefix("table").replace(",", " ").split()
            found.check_count(self.table, variable.name, len(words), [variable, *parents])
            rows = {row: words[row::n_rows] for row in range(n_rows)} | rows
        elif len(rows) < n_rows:
            self._check_default(bool(default))
            found.reserve(self.block, self.family)
        words = list(chain.from_iterable(map(rows.get, range(n_rows), repeat(default))))
        try:
            values = self.text.numbers(self.block, words)
        except FormatError:  # look again, for the line of the row
            for row in range(n_rows):
                self.text.numbers(self._place(row), rows.get(row, default))
            raise
        found.define(self.block, variable.name, self.family, values)
        if self.exact:
            found.make_exact(variable.name, self.exact)
        found.row_places[variable.name] = self._place

    def _check_default(self, given: bool) -> None:
        """Refuse to leave rows out, unless a default row is given and stands for them."""
        if self.noisy:
            raise self.text.error(
                self.noisy,
                f"{self.family[-1]} is a noisy-MAX (`function max`), which aimaq does not read in "
                "BIF. Use a copy of the network with full tables, such as bnlearn's, or GeNIe's "
                ".xdsl.",
            )
        if not given:
            row = next(row for row in range(self.n_rows) if row not in self.rows)
            cause = f"{row_name(self.family, row)} is missing. Add it, or a `default` row."
            raise self.text.error(self.block, cause)
