import pytest
from pytest import approx

from aimaq import AimaqError, QuantumFullJointModel, RandomVariable, datasets
from aimaq.quantum import (
    belief_entropy_rule,
    interference_coefficient,
    quarter_rule,
    similarity_rule,
)

A, B = RandomVariable("A"), RandomVariable("B")


def query(x, y, outcome=True, phases="shared"):
    table = [x / 2, (1 - x) / 2, y / 2, (1 - y) / 2]
    return QuantumFullJointModel(table, A, B, phases=phases).prior(B.eq(outcome))


def test_published_values():
    assert similarity_rule(query(0.87, 0.74)) == approx((0.7208, 2.7393), abs=5e-5)
    assert 1 - similarity_rule(query(0.87, 0.74, False)).value == approx(0.19, abs=5e-3)
    assert quarter_rule(query(0.87, 0.74), -1).value == approx(0.555)
    assert belief_entropy_rule(query(0.87, 0.74)).value == approx(0.6925, abs=5e-5)


@pytest.mark.parametrize(
    ("rates", "outcome", "observed", "value", "kind"),
    [
        ((0.69, 0.59), True, 0.36, -0.4388, "trigonometric"),
        ((0.69, 0.59), False, 0.64, 0.7854, "trigonometric"),
        ((0.97, 0.84), True, 0.63, -0.3047, "trigonometric"),
        ((0.97, 0.84), False, 0.37, 3.9693, "hyperbolic"),
    ],
)
def test_interference_coefficient(rates, outcome, observed, value, kind):
    coefficient = interference_coefficient(query(*rates, outcome), observed)
    assert (coefficient.value, coefficient.kind) == (approx(value, abs=5e-5), kind)


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (lambda: belief_entropy_rule(query(0.67, 0.32)), "98.7"),
        (lambda: belief_entropy_rule(query(0.5, 0.5)), "divides by 0"),
        (lambda: quarter_rule(query(0.87, 0.74), 1), "no probability"),
        (lambda: quarter_rule(query(0.87, 0.74), 2), "sign"),
        (lambda: similarity_rule(query(0.6, 0.6)), "proportional"),
        (lambda: similarity_rule(query(0.87, 0.74, phases="world")), "shared"),
        (lambda: interference_coefficient(query(0.5, 0), 0.3), "probability 0"),
        (lambda: interference_coefficient(query(0.5, 0.4), 36), "0 to 1"),
    ],
)
def test_input_outside_the_definition(attempt, reason):
    with pytest.raises(AimaqError, match=reason):
        attempt()


def test_rules_need_two_paths():
    dentist = QuantumFullJointModel.from_model(datasets.dentist())
    with pytest.raises(AimaqError, match="4 path"):
        similarity_rule(dentist.prior(dentist["Cavity"].eq(True)))
