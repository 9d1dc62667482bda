"""sympy's printers, with floats cut to six digits, nothing evaluated, and long lines broken."""

import re
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from aimaq._support.display import typesetting
from aimaq._support.symbolic.algebra import Expr

LINE = typesetting.PAGE_WIDTH - 35  # leaves room for an indent, or for an equation's number
FENCES = 45  # the width of the brackets and signs that may gather around a piece

_ELLIPSIS = sympy.Dummy("...")
# A symbol's name is LaTeX to sympy. Any other than these could be a command, or end the formula.
_COMMANDS = "|".join([*typesetting.GREEK, "hat", "bar", "tilde", "mathrm", "varphi", "varepsilon"])
_WORD = rf"(?:[A-Za-z0-9',]|\\(?:{_COMMANDS})(?![A-Za-z]))"
_PART = rf"(?:{_WORD}|\{{{_WORD}+\}})+"
_MATHEMATICAL = re.compile(rf"{_PART}(?:[_^]{_PART})*")


def _quotient(product: Expr) -> tuple[Expr, Expr] | None:
    """The two sides of a written division. sympy would move their denominators across it."""
    top, last = product.args[0], product.args[-1]
    divides = len(product.args) == 2 and last.is_Pow and last.exp == -1
    negative = top.is_Number and top < 0  # a sum prints its terms' signs itself
    return (top, last.base) if divides and not negative else None


class _Working(Printer):  # type: ignore[misc]
    """Can keep an expression `as_written`, and leave out all but some `terms` of each sum."""

    def __init__(self, as_written: bool = False, terms: int | None = None) -> None:
        super().__init__({"order": "none" if as_written else None})
        self.as_written, self.terms = as_written, terms

    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        terms = list(super()._as_ordered_terms(expr, order))
        if self.terms is not None and len(terms) > self.terms + 1:
            terms[self.terms - 1 : -1] = [_ELLIPSIS]
        return terms

    def _print_Sum(self, expr: Expr) -> str:
        if self.as_written:  # nobody wrote its limit as -1 + n
            return str(type(self)().doprint(expr))
        return str(super()._print_Sum(expr))


class _Text(_Working, StrPrinter):  # type: ignore[misc]
    def _print_Float(self, number: Expr) -> str:
        return f"{float(number):.6g}"

    def _print_Dummy(self, symbol: Expr) -> str:
        return "..." if symbol is _ELLIPSIS else str(super()._print_Dummy(symbol))

    def _print_Mul(self, product: Expr) -> str:
        if not (self.as_written and (sides := _quotient(product))):
            return str(super()._print_Mul(product))
        top, bottom = map(self._print, sides)
        spaced = "/" in top + bottom
        if sides[0].is_Add or "/" in top:
            top = f"({top})"
        if sides[1].is_Add or sides[1].is_Mul or "/" in bottom or bottom.startswith("-"):
            bottom = f"({bottom})"
        return f"{top} / {bottom}" if spaced else f"{top}/{bottom}"


class _Latex(_Working, LatexPrinter):  # type: ignore[misc]
    def _print_Float(self, number: Expr) -> str:
        return typesetting.latex_number(f"{float(number):.6g}")

    def _print_Symbol(self, symbol: Expr, style: str = "plain") -> str:
        if symbol is _ELLIPSIS:
            return r"\cdots"
        if _MATHEMATICAL.fullmatch(symbol.name):
            return str(super()._print_Symbol(symbol, style))
        return f"{{{typesetting.latex_text(symbol.name)}}}"

    def _print_Mul(self, product: Expr) -> str:
        if not (self.as_written and (sides := _quotient(product))):
            return str(super()._print_Mul(product))
        return r"\frac{{{}}}{{{}}}".format(*map(self._print, sides))

    def pieces(self, expr: Expr, room: float) -> list[str]:
        """Its LaTeX in parts that fit the `room`, between which a line may end.

        A fraction bar, a root or \\left( cannot run over lines, so plain brackets stand for them.
        """
        if not expr.is_Add or len(expr.args) < 32:  # a longer sum never fits, unless elided
            whole = self.doprint(expr)
            if expr.is_Atom or typesetting.width(whole) <= room:
                return [whole]
        inner = min(room, LINE - FENCES)
        if expr.is_Add:
            head, *tail = (p for t in self._as_ordered_terms(expr) for p in self._signed(t, inner))
            return [head.removeprefix("+ "), *tail]
        if expr.is_Pow and typesetting.width(self.doprint(expr.exp)) > inner / 2:
            exponent = sympy.Mul(expr.exp, sympy.log(expr.base, evaluate=False), evaluate=False)
            return self.pieces(sympy.exp(exponent, evaluate=False), room)  # no raised line can end
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_negative):
            return self._product(expr, inner)
        if expr.is_Pow:
            base = self.pieces(expr.base, inner)
            base = base if isinstance(expr.base, sympy.Abs) else _fenced(base)
            power = expr.exp if expr.exp.is_Rational else self.doprint(expr.exp)
            return [*base[:-1], f"{base[-1]}^{{{power}}}"]
        if isinstance(expr, sympy.Abs):
            return _fenced(self.pieces(expr.args[0], inner), "|", "|")
        if isinstance(expr, sympy.Sum):
            signs = self.doprint(sympy.Sum(_ELLIPSIS, *expr.limits)).removesuffix(r"\cdots")
            return [signs, *_fenced(self.pieces(expr.function, inner))]
        if isinstance(expr, sympy.Function | sympy.Max | sympy.Min) and not expr.is_Piecewise:
            parts = [self.pieces(argument, inner) for argument in expr.args]
            listed = [p + "," * (p is part[-1]) for part in parts[:-1] for p in part] + parts[-1]
            name = typesetting.latex_text(type(expr).__name__)
            return [name, *_fenced(listed)]
        return [self.doprint(expr)]

    def _signed(self, term: Expr, room: float) -> list[str]:
        negative = not term.is_Add and term.could_extract_minus_sign()
        first, *rest = self.pieces(-term if negative else term, room)
        return [f"{'-' if negative else '+'} {first}".replace("+ - ", "- ", 1), *rest]

    def _product(self, product: Expr, room: float) -> list[str]:
        factors = sympy.Mul.make_args(product)
        above = [f for f in factors if not (f.is_Pow and f.exp.is_negative)] or [sympy.S.One]
        below = [f.base if f.exp == -1 else f.base**-f.exp for f in factors if f not in above]
        parts: list[str] = []
        for sign, factor in [*((r"\cdot", f) for f in above), *((r"\Big/", f) for f in below)]:
            part = self.pieces(factor, room)
            loose = factor.is_Mul or factor.is_Rational if sign != r"\cdot" else False
            if loose or factor is _ELLIPSIS or (parts and part[0].startswith("-")) or factor.is_Add:
                part = _fenced(part)
            parts += [f"{sign} {part[0]}", *part[1:]] if parts else part
        return parts


def _fenced(pieces: list[str], left: str = "(", right: str = ")") -> list[str]:
    pieces = [rf"\bigl{left} {pieces[0]}", *pieces[1:]]
    return [*pieces[:-1], rf"{pieces[-1]} \bigr{right}"]


def without_divisor(expr: Expr) -> Expr:
    """A written division with dots for its divisor, if that is a sum."""
    sides = _quotient(expr) if expr.is_Mul else None
    if not (sides and sides[1].is_Add):
        return expr
    return sympy.Mul(sides[0], sympy.Pow(_ELLIPSIS, -1), evaluate=False)


def as_text(expr: Expr, as_written: bool = False, terms: int | None = None) -> str:
    return str(_Text(as_written, terms).doprint(expr))


def latex_lines(
    expr: Expr, as_written: bool = False, terms: int | None = None, room: float = LINE
) -> list[str]:
    """The formula, in lines that fit a page."""
    return typesetting.fill(_Latex(as_written, terms).pieces(expr, room), room)


def as_latex(expr: Expr) -> str:
    """LaTeX for math mode. A long formula is an `aligned` environment, which needs amsmath."""
    lines = latex_lines(expr)
    return lines[0] if len(lines) == 1 else typesetting.aligned(typesetting.continued(lines))
