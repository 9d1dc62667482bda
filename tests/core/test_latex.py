"""LaTeX goes into a paper as it is, and a written fraction stays as it was written."""

import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
import sympy

from aimaq import (
    CPT,
    FullJointDistributionModel,
    ProbabilityTable,
    QuantumFullJointModel,
    RandomVariable,
    TooLargeError,
    datasets,
)
from aimaq._support.display.sympy_printers import as_latex, latex_lines
from aimaq._support.display.typesetting import PAGE_HEIGHT, PAGE_WIDTH, height, width
from aimaq.quantum import derive_total_probability

A, B = RandomVariable("A"), RandomVariable("B")
DICE = RandomVariable("D1", range(1, 7)), RandomVariable("D2", range(1, 7))
ODD = RandomVariable("a_b & $c$ 5% θ", ["[x]", "*y", "é~^\\{", "long words " * 12, "W" * 60])
x, y, z = sympy.symbols("x y z")
LONG = sum((k + 1) * x**k * y / (k + 2) * (-1) ** k for k in range(25))


def query(outcomes, paths, exact=False):
    counts = np.random.default_rng(0).integers(1, 30, outcomes * paths).tolist()
    table = [Fraction(c, sum(counts)) if exact else c / sum(counts) for c in counts]
    X, H = RandomVariable("X", range(outcomes)), RandomVariable("H", range(paths))
    return QuantumFullJointModel(table, X, H).prior(X.eq(0))


def read_back(latex):
    """The formula that a reader would take from the few forms that the tests below print."""
    for old, new in [
        (r"\\(big[lr]|Big|left|right|text)", ""),
        (r"\\cdot", "*"),
        (r"\^\{([^{}]*)\}", r"**(\1)"),
        (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))"),
        (r"[{}]|\\(?=cos)", ""),
    ]:
        latex = re.sub(old, new, latex)
    return sympy.parse_expr(latex, transformations="all")


@pytest.mark.parametrize(
    "formula",
    [LONG, -LONG / (z + LONG), z - x * LONG**2, sympy.sqrt(LONG) / z, 1 / LONG / (3 * z),
     sympy.cos(LONG) / (LONG - 1) ** 2, x - (y + 1) / LONG],
    ids=range(7),
)  # fmt: skip
def test_a_broken_formula_is_the_same_formula(formula):
    lines = latex_lines(formula)
    assert len(lines) > 1
    assert max(map(width, lines)) <= PAGE_WIDTH
    point = {x: sympy.Rational(1, 3), y: sympy.Rational(2, 7), z: 5}
    assert float(read_back(" ".join(lines)).subs(point)) == pytest.approx(
        float(formula.subs(point))
    )


def test_a_short_formula_is_one_line():
    assert as_latex(x / (y + 1e-9)) == r"\frac{x}{y + 1 \cdot 10^{-9}}"


def test_a_symbols_name_cannot_be_a_command():
    assert as_latex(sympy.Symbol(r"\input{x} %")).startswith(r"{\backslash{}\text{input}\{")
    assert as_latex(sympy.Symbol(r"\alpha_{1}")) == r"\alpha_{1}"


def test_fractions_are_divided_as_written():
    first, second = DICE
    working = FullJointDistributionModel.uniform(*DICE).explain(
        first.eq(5), (first + second).eq(11)
    )
    assert "= (1/36) / (1/36 + 1/36)\n" in str(working)
    assert "= (1/36) / (1/18)\n" in str(working)
    assert r"= \frac{\frac{1}{36}}{\frac{1}{18}}" in working.latex()


def test_a_long_derivation_leaves_terms_out_only_when_it_is_shown():
    derivation = query(2, 12).derivation()
    assert " + ... + " in str(derivation)
    assert r"\cdots" in derivation.latex()
    assert height(derivation.latex().splitlines()[1:-1]) <= PAGE_HEIGHT
    assert len(derivation.steps[2].expr.args[0].args) == 12 * 12
    assert r"\cdots" not in query(2, 3).derivation().latex(full=True)
    assert r"\cdots" not in derive_total_probability(2).latex()


def test_a_table_has_all_its_rows():
    latex = FullJointDistributionModel.uniform(*DICE, A).table.latex()
    assert latex.count("$1/72$") == 72
    assert r"$6$ & $6$ & False & $1/72$ \\" in latex
    with pytest.raises(TooLargeError, match="to_frame"):
        ProbabilityTable(np.ones(10**5), RandomVariable("N", range(10**5))).latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_everything_fits_an_article(tmp_path):
    rows = np.random.default_rng(0).dirichlet(np.ones(20), (2, 2))
    queries = [query(2, 2), query(3, 4), query(2, 3, exact=True)]
    derivations = [derive_total_probability(sympy.Symbol("n")), *(p.derivation() for p in queries)]
    tables = [
        FullJointDistributionModel.uniform(ODD, *DICE).table,
        CPT(RandomVariable("Rating", range(20)), rows, A, B),
        ProbabilityTable([1 / LONG, sympy.Symbol("50 % #")], A),
        datasets.burglary(),
    ]
    parts = [
        r"\documentclass{article}\usepackage{amsmath}\begin{document}",
        *(rf"Text \[{thing.latex()}\]" for thing in [*queries, *derivations]),
        *(table.latex() for table in tables),
        derivations[-1].latex(full=True),
        r"\end{document}",
    ]
    (tmp_path / "paper.tex").write_text("\n\n".join(parts), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    assert b"Overfull" not in subprocess.check_output(command, cwd=tmp_path)


def test_a_long_exponent_is_broken_too():
    lines = latex_lines(2**LONG)
    assert len(lines) > 1 and max(map(width, lines)) <= PAGE_WIDTH
    assert not latex_lines(-x * LONG + y)[0].startswith("-1")
