"""Hugin's NET language, as Hugin, SamIam and bnlearn write it."""

import re
from pathlib import Path

from aimaq.formats.declarations import Declarations
from aimaq.formats.source import Source

_NOISE = re.compile(r'"((?:[^"\\]|\\.)*+)(?:"|\Z)|%[^\n]*', re.DOTALL)
_BLOCK = re.compile(
    r"(?<!\w)(?:net|(?P<continuous>continuous\s++)?(?P<kind>node|decision|utility)\s++(?P<name>[^\s{}]++)"
    r"|potential\s*+\((?P<family>[^(){}]*+)\))\s*+\{(?P<body>[^{}]*+)\}"
)
_CLASS = re.compile(r"\A\s*+class\s++\w++\s*+\{(.*)\}\s*+\Z", re.DOTALL)


def read(path: Path) -> Declarations:
    source, found = Source(path, _NOISE), Declarations(path, counts=True)
    if wrapped := _CLASS.match(source.text):  # newer versions wrap the same blocks in a class
        source.text = "\n" * source.text.count("\n", 0, wrapped.start(1)) + wrapped[1]
    blocks = list(source.blocks(_BLOCK, "`node NAME {...}` or `potential (...) {...}`"))
    for block in blocks:
        if block["name"]:
            line, name = source.line(block.start()), source.name(block["name"])
            if block["continuous"]:
                raise found.error(
                    line, f"{name} is continuous, but only discrete nodes can be read."
                )
            words = _list(source, block, "states")
            states = [re.sub(r'\\(["\\])', r"\1", source.name(word)) for word in words]
            found.declare(
                line, name, states, "nature" if block["kind"] == "node" else block["kind"]
            )
    for block in blocks:
        if block["family"] is not None:
            line = source.line(block.start())
            head, _, tail = block["family"].partition("|")
            data = found.numbers(line, _list(source, block, "data"))
            found.define(line, source.name(head), list(map(source.name, tail.split())), data)
    return found


def _list(source: Source, block: re.Match[str], attribute: str) -> list[str]:
    """The items of an attribute. Its parentheses only group them for the eye."""
    items = None
    for statement, position in source.statements(block, "body"):
        name, _, value = statement.partition("=")
        if "=" in value or not value:
            raise source.error(
                position, f"expected `name = value;`, but found {source.quote(statement)}."
            )
        if name.strip() == attribute:
            if value.count("(") != value.count(")") or items is not None:
                raise source.error(
                    position, f"expected `{attribute}` once, with parentheses that match."
                )
            items = value.replace("(", " ").replace(")", " ").split()
    return items or []
