import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy
from oracle import random_joint, random_network, random_variables
from pytest import approx
from scipy.optimize import approx_fprime, minimize

from aimaq import (
    AimaqError,
    QuantumBayesianNetwork,
    QuantumFullJointModel,
    RandomVariable,
    datasets,
)
from aimaq.quantum import Combination, solve

shared = QuantumFullJointModel.from_model(datasets.dentist())
world = QuantumFullJointModel.from_model(datasets.dentist(), phases="world")
cavity, toothache, catch = (shared[name].eq(True) for name in ("Cavity", "Toothache", "Catch"))
p, q = shared.posterior(cavity, toothache), shared.posterior(cavity, ~toothache)
w1, w2 = world.posterior(cavity, toothache), world.posterior(cavity, ~toothache)
X, H = RandomVariable("X", [1, 2, 3]), RandomVariable("H", range(4))
ROWS = np.array([[40, 3, 1, 2], [12, 9, 2, 1], [20, 1, 6, 3]]) / 100
x = sympy.Symbol("x")

# Each works on quantities, on floats and on formulas.
ARITHMETIC = [
    lambda a, b: a - b,
    lambda a, b: 2 * a - b / (2 - a),
    lambda a, b: sum([a, b, -a * b]) / 3,
    lambda a, b: abs(a - 0.5) ** 1.5 - b**2,
    lambda a, b: 2**a * (b + 0.1) ** -2,
    lambda a, b: (a + 0.2) ** b - a * (1 - a),
    lambda a, b: a / (b + 0.1),
    lambda a, b: (a - 0.3) / (a + b + 0.05),
]


def try_to_beat(d, rng, climbs=1):
    """The bounds are reached, and neither random angles nor a plain optimiser leave `outer`."""
    bounds = d.bounds()
    values = d.evaluate(rng.uniform(0, 2 * np.pi, (400, d.n_phases))).tolist()
    for sign in (1, -1) * climbs:
        start = rng.uniform(0, 2 * np.pi, d.n_phases)

        def loss(angles, sign=sign):
            value, slope = d.objective.with_gradient(angles)
            return sign * value, sign * slope

        values.append(d.evaluate(minimize(loss, start, jac=True, method="L-BFGS-B").x))
    assert bounds.outer[0] <= min(*values, bounds.low)
    assert max(*values, bounds.high) <= bounds.outer[1]
    if bounds.certified:
        assert bounds.outer == approx(bounds, abs=1e-6 * (bounds.high - bounds.low) + 1e-10)
    return bounds


def test_the_reference_values():
    assert (p - q).bounds() == approx((0.481541, 0.568182), abs=5e-7)
    assert (p / q).bounds() == approx((4.125, 6.357143), abs=5e-7)
    assert (p - q).bounds().certified and (p / q).maximize().certified
    fallacy = (world.prior(toothache & cavity) - world.prior(toothache)).maximize()
    assert fallacy.value == approx(0.367141, abs=5e-7) and not fallacy.certified
    mean = QuantumFullJointModel(ROWS, X, H).expectation(X)
    assert mean.classical == approx(1.84) and mean.bounds().certified
    assert mean.bounds() == approx((1.185541, 2.086748), abs=5e-7)


@pytest.mark.parametrize("f", ARITHMETIC)
def test_numbers_formulas_and_gradients_agree(f):
    d, angles = f(w1, w2), np.arange(8.0) ** 2
    expected = f(w1.evaluate(angles[:4]), w2.evaluate(angles[4:]))
    point = dict(zip(d.phases, angles, strict=True))
    assert isinstance(d, Combination) and d.classical == approx(f(0.6, 0.1))
    assert d.evaluate(angles) == approx(expected) == d.evaluate([angles])[0]
    assert d.subs(point) == approx(expected) == float(d.compact.xreplace(point))
    assert d.expr == f(w1.expr, w2.expr)
    assert d.objective.with_gradient(angles)[1] == approx(
        approx_fprime(angles, d.evaluate), abs=1e-4
    )
    assert pickle.loads(pickle.dumps(d)).evaluate(angles) == d.evaluate(angles)


@pytest.mark.parametrize("seed", range(len(ARITHMETIC)))
def test_one_cosine_is_certified(seed):
    rng, variables = np.random.default_rng(seed), list(map(RandomVariable, "ABC"))
    model = QuantumFullJointModel(random_joint(rng, variables), *variables)
    d = ARITHMETIC[seed](*(model.posterior(variables[0].eq(True), {"B": b}) for b in (True, False)))
    grid = d.evaluate(np.column_stack([np.zeros(20_001), np.linspace(0, np.pi, 20_001)]))
    bounds = try_to_beat(d, rng, climbs=0)
    assert bounds.certified and bounds == approx((grid.min(), grid.max()), rel=1e-4)
    assert d.evaluate(d.solve(grid[700])) == approx(grid[700])


@pytest.mark.parametrize("phases", ["shared", "world"])
def test_one_ratio_is_certified(phases):
    rng, model = np.random.default_rng(0), QuantumFullJointModel(ROWS, X, H, phases=phases)
    a, b, c = (model.prior(X.eq(value)) for value in X.values)
    for d in [
        a - b,
        b / (b + a),
        (b - c) / a,
        a * (1 - a),
        (a - c) ** 2,
        b / (c - 1.2),
        -b / a + 1,
    ]:
        assert try_to_beat(d, rng).certified, d
        assert d.evaluate(best := d.maximize()) == approx(best.value, abs=1e-6)
    assert float(a + b + c) == approx(1)
    unbounded = (a / b).bounds()
    assert unbounded.outer[1] == np.inf and not unbounded.certified and "outer" in repr(unbounded)


@pytest.mark.parametrize("phases", ["shared", "world", "local"])
@pytest.mark.parametrize("seed", range(4))
def test_no_enclosure_can_be_beaten(phases, seed):
    rng = np.random.default_rng(seed)
    a, b, _, _ = variables = random_variables(rng, 4, largest=2)
    model = QuantumBayesianNetwork.from_model(random_network(rng, variables, density=0.7), phases)
    d = ARITHMETIC[2 * seed](model.posterior(a.eq(0), b.eq(0)), model.prior(a.eq(1) | b.eq(1)))
    try_to_beat(d, rng)


def test_phases_never_merge_by_accident():
    other = shared.prior(cavity).rename("theta")
    p = shared.posterior(cavity, toothache).rename("theta")
    for attempt in [
        lambda: 2 * p - other,
        lambda: 1 - p - other,
        lambda: sum([p, other]),
        lambda: x * p + (1 - x) * abs(other),
        lambda: np.array([1, 2]) @ np.array([p, other]),
        lambda: 1 - p < other,
        lambda: p - q,  # the same paths, with other numbers
        lambda: p - world.prior(cavity),
    ]:
        with pytest.raises(AimaqError, match="rename"):
            attempt()
    both = 2 * p - other.rename("phi")
    assert [str(s) for s in both.phases] == [
        "theta_1",
        "theta_2",
        *(f"phi_{k}" for k in (1, 2, 3, 4)),
    ]
    assert list(both.paths) == [*p.paths, *other.paths]
    assert both.bounds().certified and both.maximize().value == approx(1.5 - other.bounds().low)
    assert both.subs(both.maximize().substitutions) == approx(both.maximize().value)
    with pytest.raises(AimaqError, match="several sets"):
        both.rename("psi")
    assert (p - q.rename("theta")).rename("phi").free_symbols == set(p.rename("phi").phases)


@pytest.mark.parametrize(
    "plain",
    [
        *(sympy.sqrt, sympy.log, sympy.Abs, sympy.sympify),
        lambda f: sympy.log(1 / f),
        lambda f: f.compact,
        lambda f: f.diff(f.phases[0]),
        lambda f: f.n(6),
    ],
)
def test_a_plain_formula_keeps_its_phases_beside_a_quantity(plain):
    other = shared.posterior(cavity, catch)  # it has two paths too
    for attempt in (lambda f: f - other, lambda f: other / f, lambda f: (x * other).subs(x, f)):
        assert list(attempt(plain(p)).paths) == [*other.paths, *p.paths]
    assert (plain(p) - q).phases == p.phases
    assert (plain(p) - other.rename("phi")).parameters == set(p.phases)
    assert (plain(w1) - w2).n_phases == 8


def test_a_phase_that_the_model_lacks_is_refused():
    with pytest.raises(AimaqError, match=r"theta_27 .* no such phase"):
        p * sympy.cos(sympy.Symbol("theta_27"))


def test_a_solution_is_not_substituted_for_other_paths():
    best, table = p.maximize(), shared.posterior_distribution(shared["Cavity"], catch)
    assert p.subs(best) == approx(0.75) and q.subs(best.substitutions) == approx(q.evaluate(best))
    for other in (table, table[True], 1 - table[True]):
        with pytest.raises(AimaqError, match="symbols are: theta_1, theta_2"):
            other.subs(best.substitutions)
    with pytest.raises(AimaqError, match="no symbol theta_11"):
        p.subs(dict.fromkeys(shared.prior(cavity).phases, 0))


def test_roots_and_logs_keep_their_paths():
    rng = np.random.default_rng(0)
    for f in (
        lambda a, b, m: -a * m.log(a) - (1 - a) * m.log(1 - a),
        lambda a, b, m: a * m.log(a / b) - m.sqrt(b) * m.exp(-a),
    ):
        d, values = f(p, q, np), (p.evaluate([0, 1]), q.evaluate([0, 1]))
        assert try_to_beat(d, rng).certified and d.classical == approx(f(0.6, 0.1, np))
        assert d.evaluate([0, 1]) == approx(f(*values, np)) == d.subs(theta_5=0, theta_6=1)
        assert d.expr == f(p.expr, q.expr, sympy)
        try_to_beat(f(w1, w2 + 0.1, np), rng)
    with pytest.raises(AimaqError, match="rename"):
        np.log(p) - np.sqrt(world.prior(cavity))


def test_the_rounding_of_a_difference_of_0_is_enclosed():
    constant = shared.prior(cavity, observed=shared.representation)
    assert abs(constant - constant.classical).bounds().outer[1] > 1e-16


def test_what_plain_results_could_do():
    point = dict(zip(p.phases, (0, sympy.pi), strict=True))
    assert (1 - p).subs(point).n(3) == sympy.Float(0.25, 3)
    assert (1 - p).subs(x, 1) == 1 - p and ((1 - p) * 1j).expr == sympy.I * (1 - p.expr)
    assert (2 * p) % 1 == (2 * p.expr) % 1
    known = shared.prior(cavity, observed=shared.representation)
    assert np.round(1 - known, 1) == 0.8 and np.array([1 - known, known]).dtype == float
    assert np.log2(4 * known) == approx(np.log2(0.8))
    assert np.array([p, 1 - q])[0] is p


def test_world_phases_are_numbered_by_their_world():
    assert [str(s) for s in w2.phases] == [f"theta_{k}" for k in (5, 6, 7, 8)]
    assert ((1 - w1) / (1 - w2)).phases == world.prior(cavity).phases
    angles = np.arange(8.0) ** 2
    point = dict(zip(world.prior(cavity).phases, angles, strict=True))
    for coherent in (False, True):
        query = world.posterior(cavity, ~catch, coherent=coherent)
        assert query.phases == world.prior(cavity).phases[1::2]
        fixed = world.with_angles(angles).posterior(cavity, ~catch, coherent=coherent)
        assert query.subs(point) == approx(fixed)
    sums = world.state().amplitudes[1].sum(axis=1)
    odds = abs(complex((sums[0] / sums[1]).subs(point))) ** 2
    assert w2.subs(point) == approx(odds / (1 + odds))
    assert set(w2.maximize().substitutions) == set(w2.phases)
    with pytest.raises(AimaqError, match="belong to"):
        w1.evaluate(w2.maximize())


def test_worlds_past_64_bits_keep_their_numbers():
    rng = np.random.default_rng(0)
    first, _, *rest = variables = random_variables(rng, 70, largest=2)
    model = QuantumBayesianNetwork.from_model(random_network(rng, variables, density=0.02), "world")
    query = model.posterior(first.eq(0), dict.fromkeys(rest, 1))
    assert str(query.phases[-1]) == f"theta_{2**70}"
    assert (1 - query).bounds().high == approx(1 - query.bounds().low)


def test_symbols_and_exact_numbers():
    mixture = x * p + (1 - x) * q
    assert mixture.free_symbols == {x, *p.phases} and mixture.paths == p.paths
    assert mixture.subs(x=1).bounds() == approx(p.bounds())
    assert mixture.subs(x=0.5, theta_5=0, theta_6=1) == approx((p + q).evaluate([0, 1]) / 2)
    assert mixture.subs(theta_5=0).free_symbols == {x, p.phases[1]}
    with pytest.raises(AimaqError, match="symbols x"):
        mixture.bounds()
    A, B = RandomVariable("A"), RandomVariable("B")
    exact = QuantumFullJointModel([Fraction(n, 50) for n in (9, 16, 16, 9)], A, B).prior(A.eq(True))
    assert (Fraction(1, 3) * exact).classical == Fraction(1, 6)
    assert (exact / 3).subs(theta_3=0, theta_4=sympy.pi / 3) == sympy.Rational(1, 6)
    low, high = p.symbolic_bounds()
    assert list(map(float, (1 - p).symbolic_bounds())) == approx([1 - high, 1 - low])
    assert float((1 - p).solve_cos(0.3)) == approx(np.cos(p.solve(0.7).angles[1]))
    with pytest.raises(AimaqError, match="no closed form"):
        (p - q).symbolic_bounds()


def test_a_formula_in_the_phases_is_an_operand_too():
    d = p * sympy.cos(sympy.Symbol("theta_6"))
    assert d.free_symbols == set(p.phases)
    assert d.evaluate([0, 1]) == approx(p.evaluate([0, 1]) * np.cos(1))
    assert d.bounds() == approx((-0.75, 0.75)) and d.bounds().certified


@pytest.mark.parametrize(
    "use",
    [
        *(
            sympy.cse,
            sympy.mathml,
            sympy.latex,
            sympy.pretty,
            sympy.srepr,
            sympy.ccode,
            sympy.pycode,
        ),
        *(sympy.sqrt, sympy.N, sympy.expand, sympy.together, sympy.count_ops, sympy.fraction),
        lambda f: sympy.mathml(f, printer="presentation"),
        lambda f: sympy.Eq(f, 0.3),
        lambda f: sympy.Matrix([[f, 1]]),
        lambda f: (sympy.eye(2) * f, f * sympy.eye(2), f * sympy.ImmutableMatrix([1, 2])),
        lambda f: sympy.lambdify(p.phases, f, cse=True)(0, 1),
        lambda f: sympy.diff(f, (p.phases[0], 2)),
        lambda f: (f.n(3), f.evalf(), f.args, f.atoms(sympy.cos), f.is_Add),
        lambda f: f.subs(sympy.cos(p.phases[0] - p.phases[1]), x),
        lambda f: (f > x, (x > f).canonical, f <= sympy.S.Half),
        lambda f: (x**f, sympy.S.Half * f, sympy.S.One / f, sympy.Float(2) - f, 2 * x + f),
    ],
)
def test_it_goes_wherever_a_formula_does(use):
    for quantity in (p, 1 - p, p / q):
        assert use(quantity) == use(quantity.expr)


def test_a_plain_symbol_with_a_phases_name_is_that_phase():
    namesake = sympy.Symbol("theta_5")
    assert sympy.diff(1 - p, namesake) == -p.expr.diff(p.phases[0]) != 0
    assert (1 - p).subs(namesake, 0) == 1 - p.subs(theta_5=0)


def test_numeric_work_needs_no_sympy():
    code = """
import sys, aimaq
model = aimaq.QuantumFullJointModel.from_model(aimaq.datasets.dentist())
p, q = model.posterior_distribution(model["Cavity"], model["Catch"].eq(True))
print(repr(d := p / (1 + q**2)), d.bounds(), d.evaluate([0, 1]))
assert "sympy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_labels_constants_and_mistakes():
    assert (2 * (1 - p) / -q).label == f"2 * (1 - {p.label}) / (-{q.label})"
    assert sum([p] * 3000).evaluate([0, 1]) == approx(3000 * p.evaluate([0, 1]))
    constant = shared.prior(cavity, observed=shared.representation)
    assert (1 - constant).bounds() == approx((0.8, 0.8)) and 1 - constant > 0.7
    assert (p - constant).bounds() == approx([end - 0.2 for end in p.bounds()])
    for attempt in (
        lambda d: d.evaluate([0, 1]),
        lambda d: d.subs(theta_5=0, theta_6=1),
        Combination.bounds,
    ):
        with pytest.raises(AimaqError, match="no value"):
            attempt((p - 2) ** 0.5)
    with pytest.raises(TypeError):
        p + "1"
    with pytest.raises(AttributeError, match="maximise"):
        (1 - p).maximise()


@pytest.mark.parametrize("phases", ["shared", "world", "local"])
@pytest.mark.parametrize("seed", range(3))
def test_several_targets_at_once(phases, seed):
    rng = np.random.default_rng(seed)
    a, b, _, _ = variables = random_variables(rng, 4)
    model = QuantumBayesianNetwork.from_model(random_network(rng, variables, density=0.8), phases)
    queries = [model.posterior(a.eq(0), b.eq(value)) for value in b.values]
    whole = sum(queries)
    point = dict(zip(whole.phases, rng.uniform(0, 7, whole.n_phases), strict=True))
    targets = [query.subs(point) for query in queries]
    solution = solve(zip(queries, targets, strict=True))
    assert solution.value == approx(targets, abs=1e-9)
    assert [query.evaluate(solution) for query in queries] == approx(targets, abs=1e-9)
    assert model.with_angles(solution).posterior(a.eq(0), b.eq(1)) == approx(targets[1])


def test_targets_out_of_reach():
    with pytest.raises(AimaqError, match=r"is proved.*closest.*\(target 0\.7\).*\(target 0\.1\)"):
        solve({p: 0.7, q: 0.1})
    model = QuantumFullJointModel(ROWS, X, H)
    with pytest.raises(AimaqError, match="is proved"):  # though each alone is within reach
        solve({model.prior(X.eq(2)): 0.4, model.prior(X.eq(3)): 0.5})
    with pytest.raises(AimaqError, match="only searched"):
        solve({world.prior(toothache & cavity): 0.45, world.prior(toothache): 0.01})
    with pytest.raises(AimaqError, match="rename"):
        solve({p: 0.7, world.prior(cavity): 0.1})
    assert solve({p: 0.75, p.rename("phi"): 0.6}).value == approx((0.75, 0.6))
    with pytest.raises(TypeError, match="with its target"):
        solve([p, 0.7])
