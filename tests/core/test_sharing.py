"""A part that a term uses many times is worked out once."""

import operator
import pickle
from fractions import Fraction
from functools import reduce
from itertools import product

import numpy as np
import pytest
from pytest import approx

from aimaq import CPT, BayesianNetwork, DerivedVariable, FullJointDistributionModel, RandomVariable

BITS = [RandomVariable(f"Bit{k}") for k in range(100)]
ONES = [bit.eq(True) for bit in BITS]
NOISE = BayesianNetwork([CPT(bit, 0.01) for bit in BITS])


def written_out(left, right):
    return (left | right) & ~(left & right)


@pytest.mark.parametrize("exclusive_or", [operator.xor, written_out])
def test_the_parity_of_a_hundred_bits(exclusive_or):
    parity = reduce(exclusive_or, ONES)
    assert NOISE.prior(parity) == approx((1 - 0.98**100) / 2)
    assert parity.holds(dict.fromkeys(BITS, False) | {BITS[7]: True})
    assert len(str(parity)) < 20_000
    again = reduce(exclusive_or, ONES)
    assert again == parity and hash(again) == hash(parity) and again != ~parity
    assert again != reduce(exclusive_or, [ONES[1], *ONES[1:]])


def test_a_recurrence_on_a_full_joint():
    model = FullJointDistributionModel([Fraction(k, 36) for k in range(1, 9)], *BITS[:3])
    for combine in (operator.xor, operator.or_, operator.and_, written_out):
        terms = ONES[:3]
        truths = list(np.array(list(product([True, False], repeat=3))).T)
        for _ in range(60):
            terms.append(combine(terms[-1], terms[-3]))
            truths.append(combine(truths[-1], truths[-3]))
        assert model.prior(terms[-1]) == model.table.values.ravel()[truths[-1]].sum()


@pytest.mark.parametrize("seed", range(5))
def test_gates_and_masks_agree_with_holds(seed):
    rng, terms = np.random.default_rng(seed), ONES[:4]
    for _ in range(12):
        left, right = (terms[k] for k in rng.integers(len(terms), size=2))
        terms.append([left ^ right, left & right, left | ~right][rng.integers(3)])
    chances = rng.random(4)
    net = BayesianNetwork(map(CPT, BITS, chances))
    joint = FullJointDistributionModel(net.joint_distribution())
    for term in pickle.loads(pickle.dumps(terms[4:])):
        worlds = (
            dict(zip(BITS, values, strict=False)) for values in product([True, False], repeat=4)
        )
        expected = sum(joint.prior(world) for world in worlds if term.holds(world))
        assert net.prior(term) == approx(expected) == joint.prior(term)


def test_a_recurrence_of_derived_variables():
    Die = RandomVariable("Die", range(7))
    model = FullJointDistributionModel([Fraction(k, 28) for k in range(1, 8)], Die)
    terms, values = [Die, Die.map(lambda x: x + 1)], [np.arange(7), np.arange(1, 8)]
    for k in range(60):
        total = terms[-1] + terms[-2]
        terms.append(total % 7 if k % 2 else DerivedVariable(f"F{k}", lambda x: x % 7, total))
        values.append((values[-1] + values[-2]) % 7)
    assert model.expectation(terms[-1]) == model.table.values @ values[-1]
