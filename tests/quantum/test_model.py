import numpy as np
import pytest
import sympy
from oracle import interfering, random_joint, random_proposition, random_variables, worlds
from pytest import approx

from aimaq import (
    AimaqError,
    ImpossibleEvidenceError,
    QuantumFullJointModel,
    RandomVariable,
    datasets,
)

gamble = QuantumFullJointModel.from_model(datasets.two_stage_gamble())
First, Second = gamble.representation
play = Second.eq("play")


@pytest.mark.parametrize("kind", ["shared", "world", "coherent"])
@pytest.mark.parametrize("seed", range(25))
def test_numbers_and_formulas_agree_with_brute_force(kind, seed):
    rng = np.random.default_rng(seed)
    variables = random_variables(rng, 3 if kind == "coherent" else 4, largest=2 + seed % 2)
    joint = random_joint(rng, variables, zeros=0.15)
    model = QuantumFullJointModel(
        joint, *variables, phases="shared" if kind == "shared" else "world"
    )
    (phi, f), (e, g) = (random_proposition(rng, variables, depth=1) for _ in range(2))
    observed = variables[: seed % 3 == 0]
    try:
        p = model.posterior(phi, e, observed=observed, coherent=kind == "coherent")
    except ImpossibleEvidenceError:
        assert not any(q and g(w) for w, q in zip(worlds(variables), joint.flat, strict=True))
        return

    measured = [v for v in variables if v in {*phi.scope, *e.scope, *observed}]
    hidden = [v for v in variables if v not in measured]
    owners = worlds(hidden) if kind == "shared" else list(filter(g, worlds(variables)))
    if not hidden and kind != "coherent":
        owners = []
    assert p.n_phases == len(owners)
    assert all(path.holds(owner) for path, owner in zip(p.paths, owners, strict=True))
    angles = rng.uniform(0, 7, p.n_phases)

    def phase(world):
        return sum(
            angle
            for angle, owner in zip(angles, owners, strict=True)
            if owner.items() <= world.items()
        )

    def outcome(world):
        return (f(world), *(world[v] for v in (observed if kind == "coherent" else measured)))

    expected = interfering(joint, variables, outcome, phase, f, g)
    point = dict(zip(p.phases, angles, strict=True))
    assert p.evaluate(angles) == approx(expected)
    assert p.subs(point) == approx(expected)
    assert float(p.expr.xreplace(point)) == approx(expected)
    assert float(p.compact.xreplace(point)) == approx(expected)
    assert p.classical == approx(model.classical.posterior(phi, e))


@pytest.mark.parametrize("phases", ["shared", "world"])
@pytest.mark.parametrize("seed", range(10))
def test_distributions(phases, seed):
    rng = np.random.default_rng(seed)
    A, B, C, _ = variables = random_variables(rng, 4)
    model = QuantumFullJointModel(random_joint(rng, variables), *variables, phases=phases)
    distribution = model.posterior_distribution(A + B, C)
    angles = rng.uniform(0, 7, distribution.n_phases)
    table = distribution.evaluate(angles)
    assert list(table.marginal(C)) == approx([1] * C.size)
    assert list(table) == approx([p.evaluate(angles) for p in distribution])
    assert list(distribution.classical) == approx(
        list(model.classical.posterior_distribution(A + B, C))
    )
    everything = model.posterior_distribution(A + B, C, observed=variables)
    assert everything.values == approx(distribution.classical.values)


def test_an_impossible_value_of_bare_evidence():
    A, B, C = map(RandomVariable, "ABC")
    model = QuantumFullJointModel([0.1, 0.2, 0, 0, 0.3, 0.4, 0, 0], A, B, C)
    distribution = model.posterior_distribution(A, B)
    assert np.isnan(distribution.evaluate([0, 1])[True, False])
    with pytest.raises(ImpossibleEvidenceError, match="B=False"):
        distribution[True, False]


def test_with_angles_for_shared_phases():
    fixed = gamble.with_angles({(First,): gamble.prior(play).solve(0.42).angles})
    assert fixed.prior(play) == approx(0.42)
    assert list(fixed.prior_distribution(Second)) == approx([0.42, 0.58])
    assert fixed.prior(play, observed=First) == approx(0.59)
    assert fixed.prior(First.eq("win")).n_phases == 2
    assert gamble.prior(play).n_phases == 2
    with pytest.raises(AimaqError, match="expected 2"):
        gamble.with_angles({First: [0, 1, 2]})
    with pytest.raises(AimaqError, match="model's order"):
        gamble.with_angles({(Second, First): [0, 1, 2, 3]})
    with pytest.raises(TypeError, match="unmeasured"):
        gamble.with_angles([0, 1])


def test_with_angles_takes_one_angle_for_each_world():
    model = QuantumFullJointModel.from_model(datasets.dentist(), phases="world")
    _, Cavity, Catch = model.representation
    angles = np.arange(8.0) ** 2
    p = model.posterior(Cavity.eq(True), Catch.eq(False))
    assert model.with_angles(angles).posterior(Cavity.eq(True), Catch.eq(False)) == approx(
        p.evaluate(angles[1::2])
    )


def test_weights_are_formulas():
    assert sympy.simplify(gamble.weights([Second], {})[0] - gamble.prior(play).expr) == 0


def test_unknown_kind_of_phases():
    with pytest.raises(AimaqError, match="'shared', 'world'"):
        QuantumFullJointModel([0.5, 0.5], First, phases="local")
