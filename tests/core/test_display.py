import re
import subprocess
import sys

import numpy as np
import pytest

from aimaq import FullJointDistributionModel, QuantumFullJointModel, RandomVariable
from aimaq._support.display.typesetting import latex_text

NASTY = "<b>a_b & $c$ 5% {d} \\e #f ^g ~é"
X, Y = RandomVariable(NASTY, [NASTY, "<i>"]), RandomVariable("Y")
model = QuantumFullJointModel([0.1, 0.2, 0.3, 0.4], X, Y)


@pytest.mark.parametrize(
    "thing",
    [X, X.eq(NASTY), model, model.classical, model.classical.table, model.prior_distribution(X),
     model.state().density_matrix()],
    ids=lambda thing: type(thing).__name__,
)  # fmt: skip
def test_names_stay_text_in_html(thing):
    html = thing._repr_html_()
    assert "&lt;b&gt;a_b &amp; $c$" in html
    assert "<b>a_b" not in html and "<i>" not in html
    assert "mathjax_ignore" in html


@pytest.mark.parametrize(
    "thing",
    [model.prior(X.eq(NASTY)), model.prior(Y.eq(True)).derivation(), model.state(),
     model.classical.explain(X.eq(NASTY))],
    ids=lambda thing: type(thing).__name__,
)  # fmt: skip
def test_names_stay_text_in_latex(thing):
    latex = thing._repr_latex_()[2:-2]
    assert r"\_\text{b }\&\text{ }\$\text{c}\$\text{ 5}\%" in latex
    assert not re.search(r"(?<!\\)[$%#]", latex)


def test_latex_text():
    assert latex_text("a_b <é\n") == r"\text{a}\_\text{b }{<}\text{é}"


def test_large_displays_are_cut_short():
    variables = [RandomVariable(f"X{i}") for i in range(18)]
    joint = FullJointDistributionModel(np.full(2**18, 2.0**-18), *variables)
    quantum = QuantumFullJointModel.from_model(joint)
    assert "262,112 more rows" in joint._repr_html_()
    for thing in (
        joint,
        joint.table,
        quantum.prior(variables[0].eq(True)),
        quantum.state(np.zeros(2**18)),
    ):
        assert len(repr(thing)) < 8000


def test_float_queries_load_numpy_only():
    code = """
import sys
from aimaq import *
A, B = RandomVariable("A"), RandomVariable("B")
model = QuantumFullJointModel([0.1, 0.2, 0.3, 0.4], A, B)
p = model.prior(A.eq(True))
p.evaluate([0, 1]), p.classical, list(p.paths), repr(p)
model.classical.posterior_distribution(A, B)
print(sorted({"sympy", "scipy", "networkx", "tqdm", "pandas", "matplotlib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
