import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from pytest import approx

from aimaq import AimaqError, QuantumFullJointModel, RandomVariable, TooLargeError, datasets
from aimaq.quantum import derive_total_probability, derive_union

n = sympy.Symbol("n")


def values(expressions):
    """Each expression at one seeded random point."""
    atoms = set().union(*(e.atoms(sympy.Indexed) or e.free_symbols for e in expressions))
    atoms = sorted(atoms, key=str)
    point = dict(
        zip(atoms, map(sympy.Float, np.random.default_rng(0).random(len(atoms))), strict=True)
    )
    return [complex(sympy.N(e.xreplace(point))) for e in expressions]


def written_out(expr):
    """sympy's doit leaves a sum whose inner limits depend on its outer index."""

    def terms(function, *limits):
        *inner, (index, first, last) = limits
        rest = sympy.Sum(function, *inner) if inner else function
        return sum(written_out(rest.subs(index, i)) for i in range(first, last + 1))

    return expr.replace(sympy.Sum, terms)


@pytest.mark.parametrize("derive", [derive_union, derive_total_probability])
@pytest.mark.parametrize("paths", [1, 2, 3, 5])
def test_each_step_equals_the_one_before(derive, paths):
    found = values([step.expr for step in derive(paths).steps])
    assert found == approx([found[0]] * len(found))
    assert len(derive(paths).result.atoms(sympy.cos)) == paths * (paths - 1) // 2
    assert not derive(paths).result.has(sympy.I)


@pytest.mark.parametrize("derive", [derive_union, derive_total_probability])
def test_a_symbol_gives_the_double_sum(derive):
    steps = derive(n).steps
    found = values([written_out(step.expr.subs(n, 3)) for step in steps])
    assert len(steps) == 6 and found == approx([found[0]] * 6)
    assert max(len(s.limits) for s in steps[-1].expr.atoms(sympy.Sum)) == 2
    assert not steps[-1].expr.has(sympy.I)


def quantities():
    dentist = datasets.dentist()
    Toothache, Cavity, Catch = dentist.representation
    for phases in ("shared", "world"):
        model = QuantumFullJointModel.from_model(dentist, phases)
        yield model.prior(Cavity.eq(True))
        yield model.posterior(Cavity.eq(True), Catch.eq(True))
        yield model.prior(Cavity.eq(True) | Toothache.eq(True))
    yield model.prior(Cavity.eq(True) | Toothache.eq(True), coherent=True)
    yield model.prior(Cavity.eq(True), observed=[Toothache, Catch])
    x, half = sympy.Symbol("x"), Fraction(1, 2)
    for table in (
        [x / 2, (1 - x) / 2, half, 0],
        [0.25] * 4,
        [1 - sympy.exp(-x), sympy.exp(-x) / 2, 0, sympy.exp(-x) / 2],
        [half / 2, half / 2, half / 4, 3 * half / 4],
    ):
        yield QuantumFullJointModel(table, Cavity, Catch).prior(Catch.eq(True))


@pytest.mark.parametrize("p", list(quantities()), ids=repr)
def test_a_querys_derivation_ends_in_its_formula(p):
    derivation = p.derivation()
    found = values([step.expr for step in derivation.steps])
    assert found == approx([found[-1]] * len(found))
    assert derivation.result == p.expr
    assert all(step.reason in str(derivation) for step in derivation.steps)
    assert derivation.latex().count("& =") == len(derivation.steps)


def test_bad_sizes():
    with pytest.raises(AimaqError, match="1 or more"):
        derive_union(0)
    with pytest.raises(TypeError, match="whole number"):
        derive_union("n")
    with pytest.raises(TooLargeError, match="Symbol"):
        derive_union(10**6)
    A, H = RandomVariable("A"), RandomVariable("H", range(200))
    with pytest.raises(TooLargeError, match="200 paths"):
        QuantumFullJointModel([1 / 400] * 400, A, H).prior(A.eq(True)).derivation()


def test_a_pickled_derivation_keeps_its_steps():
    dentist = datasets.dentist()
    explained = dentist.explain(dentist["Cavity"].eq(True), dentist["Catch"].eq(True))
    for derivation in (
        explained,
        derive_union(2),
        derive_union(n),
        next(quantities()).derivation(),
    ):
        assert str(pickle.loads(pickle.dumps(derivation))) == str(derivation)
