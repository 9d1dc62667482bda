"""Text, HTML and LaTeX for terminals and notebooks. Users' names always stay text."""

import html
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Rational
from typing import Any, NamedTuple, TypeGuard

from aimaq._support.display import typesetting
from aimaq._support.display.typesetting import latex_prose
from aimaq._support.errors import check_size, count
from aimaq._support.numbers import is_sympy

MAX_ROWS = 32
MAX_WIDTH = 200
MAX_LATEX_CELLS = 10**5
CELL_WIDTH = 190  # points. A wider cell of a LaTeX table is broken into lines
NAME_WIDTH = 130  # the same for text, so that a name fits beside any formula

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]\d+)?|-?\d+/\d+")


def html_text(text: str, tag: str = "span") -> str:
    """An HTML element that shows `text` as it is."""
    return _without_math(tag, html.escape(text))


def _without_math(tag: str, content: str) -> str:
    # Notebooks would otherwise typeset what stands between two dollar signs.
    return f'<{tag} class="tex2jax_ignore mathjax_ignore">{content}</{tag}>'


LONG = 10**1000  # Python refuses to print a whole number of over 4300 digits
MAX_NAME = 2**14  # characters. The text of a term that shares its parts can double at each step


def shorten(text: str, width: int = MAX_WIDTH) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def show(value: object) -> str:
    """A value as a reader wants it: floats to six digits."""
    if _is_long(value):
        return f"about {_roughly(int(value.numerator), int(value.denominator))}"
    if is_sympy(value):
        from aimaq._support.display.sympy_printers import as_text

        return as_text(value)
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _is_long(x: object) -> TypeGuard[Rational]:
    return isinstance(x, Rational) and max(abs(int(x.numerator)), int(x.denominator)) >= LONG


def _roughly(numerator: int, denominator: int) -> str:
    """A fraction to six digits. It may be too small or too large for a float."""
    from decimal import Decimal

    logarithm = math.log10(abs(numerator)) - math.log10(denominator)
    digits = Decimal(f"{10 ** (logarithm % 1):.6g}").scaleb(math.floor(logarithm))
    return f"{'-' * (numerator < 0)}{digits:g}"


class Sheet(NamedTuple):
    """A titled table to display. A screen draws only the first of its `rows`."""

    title: str
    header: Sequence[object]
    rows: Iterable[Sequence[object]]
    n_rows: int
    notes: Sequence[str] = ()

    def _lines(self) -> tuple[list[list[str]], list[str]]:
        lines = [self.header, *islice(self.rows, MAX_ROWS)]
        more = [f"... {count(self.n_rows - MAX_ROWS)} more rows"] * (self.n_rows > MAX_ROWS)
        return [[shorten(show(cell)) for cell in line] for line in lines], [*more, *self.notes]

    def text(self) -> str:
        lines, notes = self._lines()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        body = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join(filter(None, [shorten(self.title), *body, *notes]))

    def frame(self) -> Any:
        """All the rows, as a pandas frame."""
        try:
            import pandas
        except ImportError as error:
            raise ImportError("to_frame needs pandas: run `pip install pandas`.") from error
        return pandas.DataFrame(self.rows, columns=list(map(str, self.header)))

    def html(self) -> str:
        (header, *rows), notes = self._lines()

        def line(cells: list[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(c)}</{tag}>' for c in cells)}</tr>"

        title = f"<b>{html.escape(shorten(self.title))}</b>" if self.title else ""
        body = "".join(line(row, "td") for row in rows)
        table = f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"
        return _without_math("div", title + table + "<br>".join(map(html.escape, notes)))

    def latex(self) -> str:
        """All the rows, as centred `tabular` environments that fit the pages of an article."""
        cells = self.n_rows * len(self.header)
        check_size(cells, "The LaTeX table", "Use to_frame().", MAX_LATEX_CELLS, "cells")
        values = [self.header, *self.rows]
        rows = [list(map(_latex_cell, row)) for row in values]
        numeric = [
            all(_NUMBER.fullmatch(text) or text in ("", "-") for text in map(show, column))
            for _, *column in zip(*values, strict=True)
        ]
        title = [rf"\textbf{{{latex_prose(self.title)}}}\\*[2pt]"] if self.title else []
        parts = [*typesetting.tabular(rows, numeric), *map(latex_prose, self.notes)]
        body = "\n\n\\smallskip\n".join(parts)
        return "\n".join(
            [r"\begin{center}\renewcommand{\arraystretch}{1.15}", *title, body, r"\end{center}"]
        )


def _latex_cell(value: object) -> list[str]:
    if is_sympy(value) and not (_is_long(value) or _NUMBER.fullmatch(show(value))):
        from aimaq._support.display.sympy_printers import latex_lines

        return [f"${line}$" for line in typesetting.continued(latex_lines(value, room=CELL_WIDTH))]
    if _NUMBER.fullmatch(text := show(value)) and len(text) < CELL_WIDTH / 5:
        return [f"${typesetting.latex_number(text)}$"]
    return list(map(latex_prose, typesetting.wrap(text, NAME_WIDTH)))


class Tabular(ABC):
    """Prints as a table, in a terminal and in Jupyter."""

    @abstractmethod
    def to_sheet(self) -> Sheet: ...

    def to_frame(self) -> Any:
        """The table that it prints as, with all its rows, as a pandas frame."""
        return self.to_sheet().frame()

    def latex(self) -> str:
        """The table that it prints as, with all its rows, to paste into the text of a paper."""
        return self.to_sheet().latex()

    def __repr__(self) -> str:
        return self.to_sheet().text()

    def _repr_html_(self) -> str:
        return self.to_sheet().html()
