"""A chain of equal expressions, each with the reason that it follows."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from aimaq._support.display import shorten
from aimaq._support.display.typesetting import (
    PAGE_HEIGHT,
    aligned,
    continued,
    height,
    latex_text,
    wrap,
)
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Expr

# Long sums are shown with dots, to stay within these. The `steps` themselves are never cut.
MAX_DISPLAY = 1500  # characters of one step
SCREEN_HEIGHT = 4 * PAGE_HEIGHT
TERMS = (2, 4, 8, 16, 64, 256)
SCRIPT = 0.82  # the width of a reason's small letters, against those of a formula

Shown = TypeVar("Shown")


class Step(NamedTuple):
    """One line of a derivation."""

    expr: Expr
    """A sympy expression, equal to the one before."""
    reason: str
    """Why it is equal."""


class Derivation(Immutable):
    """Ordered `steps` that work out a `subject`. It prints as text, and as mathematics in Jupyter.

    >>> from aimaq import datasets
    >>> model = datasets.weather()
    >>> working = model.explain(model["Weather"].isin(["rain", "snow"]))
    >>> len(working.steps), round(working.result, 2)
    (2, 0.11)
    """

    def __init__(
        self, subject: str, steps: Iterable[Step], latex_subject: str | None = None
    ) -> None:
        self.subject = subject
        self._latex_subject = latex_subject
        distinct: list[Step] = []
        for step in steps:
            if distinct and step.expr == distinct[-1].expr:  # it changed nothing
                step = step._replace(reason=distinct.pop().reason)
            distinct.append(step)
        self.steps = tuple(distinct)

    @property
    def result(self) -> Expr:
        """The expression of the last step."""
        return self.steps[-1].expr

    def latex(self, full: bool = False) -> str:
        """LaTeX for a paper that uses amsmath, with long lines broken.

        It is an `aligned` environment, for math mode. That cannot leave its page, so terms of long
        sums give way to dots where they must. With `full` it has every term, in an `align*`
        environment that stands in the text and runs over pages.
        """
        if full:
            return f"{{\\allowdisplaybreaks\n{aligned(self._latex_lines(None), 'align*')}\n}}"
        return self._within(PAGE_HEIGHT)

    def _within(self, room: float) -> str:
        """The divisors between the first step and the last are the first to give way."""
        terms, brief = _fullest(partial(self._latex_lines, brief=True), height, room)
        lines = self._latex_lines(terms)
        return aligned(lines if height(lines) <= room else brief)

    def _latex(self, printer: object) -> str:
        return self.latex()

    def _latex_lines(self, terms: int | None, brief: bool = False) -> list[str]:
        from aimaq._support.display.sympy_printers import LINE, latex_lines, without_divisor

        subject = [self._latex_subject] if self._latex_subject else []
        lines = continued(subject or list(map(latex_text, wrap(self.subject, LINE))))
        for place, (expr, reason) in enumerate(self.steps):
            if brief and 0 < place < len(self) - 1:
                expr = without_divisor(expr)
            small = map(latex_text, wrap(reason, LINE / SCRIPT))
            first, *rest = continued(latex_lines(expr, as_written=True, terms=terms))
            lines += [*(rf"\qquad {{\scriptstyle {line}}}" for line in small), f"= {first}", *rest]
        return lines

    def _repr_latex_(self) -> str:
        return f"$${self._within(SCREEN_HEIGHT)}$$"

    def __repr__(self) -> str:
        from aimaq._support.display.sympy_printers import as_text

        lines = [self.subject]
        for expr, reason in self.steps:
            _, formula = _fullest(partial(as_text, expr, True), len, MAX_DISPLAY)
            lines += [f"    [{reason}]", f"  = {shorten(formula, MAX_DISPLAY)}"]
        return "\n".join(lines)

    def __reduce__(self) -> tuple[Any, ...]:
        # sympy evaluates what it unpickles, which would turn every step into the last.
        steps = [(_taken_apart(expr), reason) for expr, reason in self.steps]
        return _restored, (self.subject, steps, self._latex_subject)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)


def _fullest(
    show: Callable[[int], Shown], size: Callable[[Shown], float], room: float
) -> tuple[int, Shown]:
    """The most terms to a sum that there is `room` for, and what `show` gives for them."""
    terms, shown = TERMS[0], show(TERMS[0])
    for more in TERMS[1:]:
        if size(fuller := show(more)) > room:
            break
        terms, shown = more, fuller
    return terms, shown


def _taken_apart(expr: Expr) -> Any:
    composite = (
        expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function or hasattr(expr, "limits")
    )
    return (expr.func, list(map(_taken_apart, expr.args))) if composite else expr


def _put_together(parts: Any) -> Expr:
    if not isinstance(parts, tuple):
        return parts
    kind, arguments = parts[0], map(_put_together, parts[1])
    return kind(*arguments) if hasattr(kind, "limits") else kind(*arguments, evaluate=False)


def _restored(subject: str, steps: list[tuple[Any, str]], latex_subject: str | None) -> Derivation:
    return Derivation(
        subject, (Step(_put_together(parts), reason) for parts, reason in steps), latex_subject
    )
