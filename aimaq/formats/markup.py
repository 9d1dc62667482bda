"""What XMLBIF and GeNIe's format share: a tree of XML elements."""

import re
from collections.abc import Container
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from aimaq._support.errors import AimaqError, check_size
from aimaq.formats.source import ENCODING_ADVICE, File, Source

MAX_DEPTH = 32  # the formats need 5
MAX_TAGS = 2**22
MAX_EXPANSION = 2**24  # characters that entities may add
LARGE = 2**19  # bytes

_TOO_DEEP = f"its elements are nested more than {MAX_DEPTH} deep."
_OPENING_TAGS = re.compile(rb"<\w(?:[^<>]*+(?<!/)>[^<]*+<\w){%d}" % (MAX_DEPTH + 2))
_LEADING_SPACE = re.compile(rb"\A(?:\xef\xbb\xbf)?\s++")  # XML allows none before its declaration


def noise(labels: bytes) -> re.Pattern[bytes]:
    """Comments, also aGrUM's with one dash, and a format's `labels`. Group 1 is CDATA, to keep."""
    comments = rb"!--[^-]*+(?:-(?!->)[^-]*+)*+(?:-->)?|!-[^<>]*+(?<=-)>"
    return re.compile(rb"<(?:%b|%b|(!\[CDATA\[.*?(?:\]\]>|\Z)))" % (labels, comments), re.DOTALL)


def _line_breaks(match: re.Match[bytes]) -> bytes:
    return match[0] if match[1] else b"<!--%b-->" % (b"\n" * match[0].count(b"\n"))


class Document(Source[Element]):
    """A file's `root` element.

    The XML parser decodes the bytes, as the file declares, unless the user has named an encoding.

    Args:
        file: what was read.
        noise: what is left out first, so that no fault in it does harm.
        leaves: the tags, in capitals, whose elements hold only text.
    """

    def __init__(self, file: File, noise: re.Pattern[bytes], leaves: Container[str]) -> None:
        self.file, self._noise, self._encoding = file, noise, None
        if isinstance(content := file.content, str) or file.encoding:
            content, self._encoding = file.text().encode(errors="surrogatepass"), "utf-8"
        space = _LEADING_SPACE.match(content)
        self._skipped = space[0].count(b"\n") if space else 0
        self._content = content = content[space.end() :] if space else content
        if len(content) > LARGE:
            self._check_before_parsing()

        parser, tree = self._parser(), TreeBuilder()
        parser.StartElementHandler = tree.start
        parser.EndElementHandler = tree.end
        parser.CharacterDataHandler = tree.data
        try:
            parser.Parse(noise.sub(_line_breaks if b"<![CDATA[" in content else b"", content), True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            self._lines()  # which fails too, and knows the line
            raise file.error(1, f"this is not well-formed XML ({error}).") from None
        self.root = tree.close()
        self.names: set[str] = set(parser.intern)
        """Those of all tags and attributes."""
        self._check_nesting(leaves)

    def in_comments(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """The first match of some ASCII text inside a comment."""
        content = self._content.replace(b"\0", b"")  # UTF-16 pads ASCII with zeros
        for match in pattern.finditer(content):
            if content.rfind(b"<!--", 0, match.start()) > content.rfind(b"-->", 0, match.start()):
                return match
        return None

    def _check_before_parsing(self) -> None:
        """Refuse what would take seconds to build into a tree, only to be refused then."""
        what, content = f"Reading {self.file.name}", self._content
        check_size(content.count(b"<"), what, "Is it a network?", MAX_TAGS, "XML tags")
        if run := _OPENING_TAGS.search(content):
            line = content.count(b"\n", 0, run.start()) + self._skipped + 1
            raise self.file.error(line, _TOO_DEEP)

    def _check_nesting(self, leaves: Container[str]) -> None:
        level = [self.root]
        for _ in range(MAX_DEPTH):
            if not (level := list(filter(len, chain.from_iterable(level)))):
                return
            for element in level:
                if element.tag.upper() in leaves:
                    cause = f"found <{element[0].tag}> in {element.tag}, but expected only text."
                    raise self.error(element, cause)
        raise self.error(level[0], _TOO_DEEP)

    def _parser(self) -> expat.XMLParserType:
        parser = expat.ParserCreate(self._encoding)
        parser.buffer_text = parser.specified_attributes = True
        parser.EntityDeclHandler = self._measure_entity
        self._longest = self._copies = 0
        return parser

    def _lines(self) -> list[int]:
        """The line of each element. This parses again, keeping the line breaks of the noise."""
        parser, lines = self._parser(), list[int]()
        parser.StartElementHandler = lambda *_: lines.append(parser.CurrentLineNumber)
        try:
            parser.Parse(self._noise.sub(_line_breaks, self._content), True)
        except expat.ExpatError as error:
            fault = expat.ErrorString(error.code)
            advice = (
                f"Check that < and & are written &lt; and &amp;. {ENCODING_ADVICE}"
                if fault == expat.errors.XML_ERROR_INVALID_TOKEN
                else "Is the file cut off, or is a tag misspelt?"
            )
            cause = f"this is not well-formed XML: {fault}. {advice}"
            raise self.file.error(error.lineno + self._skipped, cause) from None
        except AimaqError:
            raise
        except (LookupError, ValueError) as error:
            cause = f"the XML parser cannot decode it ({error}). {ENCODING_ADVICE}"
            raise self.file.error(1, cause) from None
        return lines

    def _measure_entity(self, name: str, _: bool, value: str | None, *unused: Any) -> None:
        """Bound what entities expand to before any does. Each may use every other."""
        if value is None:
            raise self.file.error(1, f"the entity {name} is in another file. Put its text here.")
        self._longest = max(self._longest, len(value))
        self._copies = (self._copies or self._content.count(b"&")) * (1 + value.count("&"))
        what, advice = f"Expanding the entities of {self.file.name}", "Write them out."
        check_size(self._longest * self._copies, what, advice, MAX_EXPANSION, "characters")

    def line(self, place: Element) -> int:
        return self._lines()[list(self.root.iter()).index(place)] + self._skipped
