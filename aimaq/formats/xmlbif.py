"""XMLBIF 0.3, with the decision and utility nodes that aGrUM writes."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from aimaq.formats.declarations import Declarations

KINDS = {"nature": "nature", "chance": "nature", "decision": "decision", "utility": "utility"}


def read(path: Path) -> Declarations:
    found = Declarations(path)
    root = _parse(path, found)
    if len(networks := list(root.iter("NETWORK"))) > 1:
        raise found.error(_line(networks[1]), "found a second NETWORK. Put each in its own file.")
    for variable in root.iter("VARIABLE"):
        kind = variable.get("TYPE", "nature").strip().lower()
        if kind not in KINDS:
            raise found.error(
                _line(variable), f"found TYPE={kind!r}, but expected nature, decision or utility."
            )
        found.declare(
            _line(variable), _one(variable, "NAME", found), _all(variable, "OUTCOME"), KINDS[kind]
        )
    for definition in root.iter("DEFINITION"):
        line = _line(definition)
        table = found.numbers(line, " ".join(_all(definition, "TABLE")).replace(",", " ").split())
        found.define(line, _one(definition, "FOR", found), _all(definition, "GIVEN"), table)
    return found


def _parse(path: Path, found: Declarations) -> Element:
    """The tree, with tags in capitals and with each element's line, which ElementTree drops."""
    parser, tree = expat.ParserCreate(), TreeBuilder()

    def start(tag: str, attributes: dict[str, str]) -> None:
        upper = {name.upper(): value for name, value in attributes.items()}
        tree.start(tag.upper(), upper | {"line": str(parser.CurrentLineNumber)})

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: tree.end(tag.upper())
    parser.CharacterDataHandler = tree.data
    try:
        parser.Parse(path.read_bytes(), True)
    except expat.ExpatError as error:
        cause = f"this is not well-formed XML ({expat.ErrorString(error.code)})."
        advice = (
            "Check that the file is whole, that it is in the encoding it names, and that < is "
            "written &lt;."
        )
        raise found.error(error.lineno, f"{cause} {advice}") from None
    except (LookupError, ValueError) as error:
        raise found.error(1, f"its encoding cannot be read ({error}). Save it as UTF-8.") from None
    return tree.close()


def _line(element: Element) -> int:
    return int(element.attrib["line"])


def _all(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(tag)]


def _one(element: Element, tag: str, found: Declarations) -> str:
    if len(texts := _all(element, tag)) != 1:
        raise found.error(
            _line(element), f"a {element.tag} needs one {tag}, but found {len(texts)}."
        )
    return texts[0]
