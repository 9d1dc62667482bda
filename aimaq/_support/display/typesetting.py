"""LaTeX that fits the page of a standard article. Sizes are estimates, in points."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

PAGE_WIDTH, PAGE_HEIGHT = 340, 545  # a little less than the text block of the article class
TABLE_LINES = 32  # a longer table goes on under a new header, so that a page can end there

GREEK = [
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "mu"),
    *("lambda", "nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"),
    *("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"),
]


def _letter(name: str) -> str:
    case = "SMALL" if name.islower() else "CAPITAL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('MBD', 'MD')}")


# MathJax and LaTeX read escapes inside \text{} differently, so these are written as mathematics.
_SPECIALS = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: "{" + sign + "}" for sign in "|<>"},
    "\\": r"\backslash{}",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    # pdflatex has no text form of these.
    **{_letter(name): rf"{{\{name}}}" for name in GREEK},
    **{
        sign: rf"{{\{name}}}"
        for sign, name in zip("≤≥≠∞", ("le", "ge", "ne", "infty"), strict=True)
    },
}
_PIECES = re.compile(f"([{re.escape(''.join(_SPECIALS))}])")
_TOKENS = re.compile(r"\\[A-Za-z]+|\\.|.")
_WIDTHS = {
    **dict.fromkeys([r"\left", r"\right", r"\scriptstyle", r"\displaystyle", " ", "$", "&"], 0.0),
    **dict.fromkeys("ijl.:!|'[]", 2.8),
    **dict.fromkeys("rst(),;", 4.2),
    **dict.fromkeys("0123456789", 5.0),
    **dict.fromkeys([*"+-=<>", r"\cos", r"\sin", r"\log", r"\exp", r"\cdots", r"\sum"], 13.5),
    **dict.fromkeys([*"mwMW", r"\sqrt", r"\%", r"\#", r"\&", r"\Big"], 10.0),
}


def latex_text(text: str) -> str:
    """LaTeX for math mode that shows `text` as it is."""
    return "".join(_SPECIALS.get(piece) or rf"\text{{{piece}}}" for piece in _pieces(text))


def latex_prose(text: str) -> str:
    """The same, for text mode."""
    return "".join(f"${_SPECIALS[p]}$" if p in _SPECIALS else p for p in _pieces(text))


def _pieces(text: str) -> Iterator[str]:
    return filter(None, _PIECES.split(" ".join(text.splitlines())))


def latex_number(digits: str) -> str:
    """A number as Python prints it, with its exponent as a power of 10."""
    mantissa, _, power = digits.partition("e")
    return rf"{mantissa} \cdot 10^{{{int(power)}}}" if power else digits


def width(latex: str, prose: bool = False) -> float:
    """How wide it is set, or a little more. In `prose` a space counts too."""
    return _width(iter(_TOKENS.findall(latex)), prose)


def _width(tokens: Iterator[str], prose: bool, single: bool = False) -> float:
    """The width of the tokens up to the end of their group, or of a `single` argument."""
    total = 0.0
    for token in tokens:
        if token == "}":
            break
        if token == "{":
            total += _width(tokens, prose)
        elif token == r"\frac":
            total += max(_width(tokens, prose, True), _width(tokens, prose, True)) + 3
        elif token in ("^", "_"):
            total += 0.8 * _width(tokens, prose, True)
        elif token in (r"\text", r"\operatorname"):
            total += _width(tokens, True, True)
        elif token == " " and prose:
            total += 3.4
        else:
            total += _WIDTHS.get(token, 7.8 if token.isupper() else 6.5 if token[1:] else 5.4)
        if single:
            break
    return total


def height(lines: Iterable[str]) -> float:
    """How tall they are set in an `aligned` environment."""
    tall = {r"\sum": 38, r"\frac": 30, r"\Big": 21}
    return sum(max([16, *(size for name, size in tall.items() if name in line)]) for line in lines)


def fill(pieces: Iterable[str], room: float) -> list[str]:
    """Lines of as many pieces as there is `room` for. A long divisor starts its own."""
    lines: list[str] = []
    used = room
    for piece in pieces:
        size = width(piece)
        if (
            lines
            and used + size <= room
            and not (piece.startswith(r"\Big/") and r"\bigr" not in piece and r"\bigl" in piece)
        ):
            lines[-1] += f" {piece}"
            used += size
        else:
            lines.append(piece)
            used = size
    return lines


def wrap(text: str, room: float) -> list[str]:
    """Plain text, in lines that end between words where they can."""
    longest = int(room / _WIDTHS["W"])
    words = [
        word[start : start + step]
        for word in text.split(" ")
        for step in [len(word) or 1 if _plain_width(word) <= room else longest]
        for start in range(0, len(word) or 1, step)
    ]
    lines = [words[0]]
    for word in words[1:]:
        if _plain_width(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _plain_width(text: str) -> float:
    return width(latex_text(text))


def continued(lines: Sequence[str]) -> list[str]:
    """The lines of one formula, indented after the first. `{}` keeps a leading sign binary."""
    return [lines[0], *(rf"\quad {{}} {line}" for line in lines[1:])]


def aligned(lines: Iterable[str], environment: str = "aligned") -> str:
    body = " \\\\\n".join(f"& {line}" for line in lines)
    return f"\\begin{{{environment}}}\n{body}\n\\end{{{environment}}}"


def tabular(rows: Sequence[Sequence[Sequence[str]]], numeric: Sequence[bool]) -> list[str]:
    """`tabular` environments for a header and rows of cells, each cell a list of lines.

    A wide table is set smaller. If that is not enough, it goes on below with its first columns,
    those that name the rows, repeated.
    """
    columns = zip(*rows, strict=True)
    widths = [max(width(line, True) for cell in column for line in cell) for column in columns]
    roomy = sum(widths) + 12 * len(widths) <= PAGE_WIDTH
    widths = [w + 12 if roomy else 0.86 * w + 8 for w in widths]
    keys = [0]
    for place in range(1, len(widths)):
        if numeric[place] or sum(widths[: place + 1]) + max(widths) > PAGE_WIDTH:
            break
        keys.append(place)
    blocks = [keys.copy()]
    for place in range(len(keys), len(widths)):
        if blocks[-1] != keys and sum(widths[i] for i in [*blocks[-1], place]) > PAGE_WIDTH:
            blocks.append(keys.copy())
        blocks[-1].append(place)

    parts, size = [], "" if roomy else r"\footnotesize\setlength{\tabcolsep}{4pt}"
    for block in blocks:
        header, *body = ([*_row_lines([row[i] for i in block])] for row in rows)
        lines = [line for row in body for line in row]
        start = rf"\begin{{tabular}}{{{''.join('r' if numeric[i] else 'l' for i in block)}}}"
        for first in range(0, len(lines) or 1, TABLE_LINES):
            page = [*header, r"\hline", *lines[first : first + TABLE_LINES]]
            parts.append("\n".join([size + start, r"\hline", *page, r"\hline", r"\end{tabular}"]))
    return parts


def _row_lines(cells: Sequence[Sequence[str]]) -> Iterator[str]:
    for depth in range(max(map(len, cells))):
        line = " & ".join(cell[depth] if depth < len(cell) else "" for cell in cells)
        # After \\, LaTeX would read these as its options.
        yield "{}" * line.lstrip().startswith(("[", "*")) + line + r" \\"
