"""What a chain can be asked, against published values and plain linear algebra."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy.linalg import expm

from aimaq import CPT, AimaqError, RandomVariable, TooLargeError
from aimaq.classical import sample
from aimaq.dynamics import MarkovChain, MarkovProcess

HALF, QUARTER, ROOT = Fraction(1, 2), Fraction(1, 4), sympy.sqrt(2) / 2
n, p, q = sympy.symbols("n p q")


def chain_of(rows, start=0):
    State = RandomVariable("State", range(len(rows)))
    return State, MarkovChain(CPT(State, {start: 1}), rows)


def ruin(goal, chance, start):
    Coins = RandomVariable("Coins", range(goal + 1))
    rows = {
        k: {k: 1} if k in (0, goal) else {k + 1: chance, k - 1: 1 - chance} for k in Coins.values
    }
    return Coins, MarkovChain(CPT(Coins, {start: 1}), rows)


def test_the_land_of_oz():
    """Grinstead & Snell, chapter 11."""
    Sky, oz = chain_of([[HALF, QUARTER, QUARTER], [HALF, 0, HALF], [QUARTER, QUARTER, HALF]])
    assert (oz.steps_to(Sky.eq(1)), oz.steps_to(Sky.eq(2))) == (4, Fraction(10, 3))
    assert oz.steps_to(Sky.eq(0), given=Sky.eq(1)) == Fraction(8, 3)
    assert list(oz.return_time(given=Sky)) == [Fraction(5, 2), 5, Fraction(5, 2)]
    matrix = oz.transition.values
    assert (np.array(oz.after(3, given=Sky)) == matrix @ matrix @ matrix).all()
    assert oz.is_reversible and oz.classes == (((0, 1, 2), True, 1),)
    with pytest.raises(TypeError, match="after"):
        oz.transition * oz.transition


def test_a_walk_with_absorbing_ends():
    Coins, walk = ruin(4, HALF, 1)
    assert list(walk.visits()) == [math.inf, Fraction(3, 2), 1, HALF, math.inf]
    wait = walk.waiting_time(Coins.isin([0, 4]), given=Coins)
    assert (list(wait.mean), list(wait.variance)) == ([0, 3, 4, 3, 0], [0, 8, 8, 8, 0])
    assert list(wait[1]) == [0, HALF, 0, HALF, 0] and "Variance" in repr(wait)
    assert list(walk.limit()) == [Fraction(3, 4), 0, 0, 0, QUARTER]
    assert walk.classes == (((0,), True, 1), ((1, 2, 3), False, 2), ((4,), True, 1))
    assert walk.return_time() == math.inf == walk.waiting_time(Coins.eq(4)).variance


def test_all_six_faces():
    Faces = RandomVariable("Faces", range(7))
    collector = MarkovChain(
        CPT(Faces, {0: 1}), lambda k: {k: Fraction(k, 6), k + 1: Fraction(6 - k, 6)}
    )
    wait = collector.waiting_time(Faces.eq(6))
    assert (wait.mean, wait.variance) == (Fraction(147, 10), Fraction(3899, 100))
    assert (wait[5], wait[6]) == (0, Fraction(720, 6**6)) and wait[n].subs(n, 9) == wait[9]


def test_a_knight():
    Square = RandomVariable("Square", list(product(range(8), repeat=2)))

    def moves(at):
        ends = [to for to in Square.values if abs((to[0] - at[0]) * (to[1] - at[1])) == 2]
        return dict.fromkeys(ends, 1 / len(ends))

    knight = MarkovChain(CPT(Square, {(0, 0): 1}), moves)
    assert knight.return_time() == approx(168) and knight.classes[0].period == 2
    assert knight.is_reversible and knight.limit(average=True).isclose(knight.stationary())
    with pytest.raises(AimaqError, match="average=True"):
        knight.limit()


@pytest.mark.parametrize("seed", range(30))
def test_random_chains_against_sums_of_powers(seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 4, (6, 6)) * (rng.random((6, 6)) < 0.3) + np.eye(6, dtype=int)
    matrix = weights / weights.sum(axis=1, keepdims=True)
    exact = [[Fraction(int(x), int(row.sum())) for x in row] for row in weights]
    State, chain = chain_of(exact if seed % 2 else matrix)
    powers = np.array([np.linalg.matrix_power(matrix, k) for k in range(1500)])
    assert np.array(chain.limit(given=State), float) == approx(powers[-1], abs=1e-9)
    visits = np.where(powers[-1] > 1e-9, np.inf, powers.sum(axis=0))
    assert np.array(chain.visits(given=State), float) == approx(visits)

    stopped = matrix * (np.arange(6) != 5)[:, None]
    first = np.array([np.linalg.matrix_power(stopped, k)[:, 5] for k in range(3000)])
    wait, steps = chain.waiting_time(State.eq(5), given=State), np.arange(3000)
    certain = first.sum(axis=0) > 1 - 1e-9
    assert np.array(wait.chance, float) == approx(first.sum(axis=0))
    assert np.array(wait[3], float) == approx(first[3])
    assert np.array(wait.mean, float) == approx(np.where(certain, steps @ first, np.inf))
    variance = steps**2 @ first - (steps @ first) ** 2
    assert np.array(wait.variance, float) == approx(np.where(certain, variance, np.inf))


@pytest.mark.parametrize("seed", range(12))
def test_a_formula_holds_wherever_it_gives_a_number(seed):
    rng, rows = np.random.default_rng(seed), np.zeros((4, 4), object)
    for row in rows:
        chance = [p, q, HALF][rng.integers(3)]
        row[rng.permutation(4)[:2]] = chance, 1 - chance
    rows[0] = 0
    rows[0, :2] = 1 - p, p
    rows[1, :] = 0
    rows[1, rng.permutation(4)[:2]] = q, 1 - q
    State, chain = chain_of(rows)
    questions = [
        lambda c: c.reaches(State.eq(3), given=State),
        lambda c: c.steps_to(State.eq(3), given=State),
        lambda c: c.waiting_time(State.eq(3), given=State).variance,
        lambda c: c.limit(given=State, average=True),
        lambda c: c.return_time(given=State),
        lambda c: c.visits(given=State),
    ]
    formulas = [list(map(sympy.sympify, ask(chain))) for ask in questions]
    for x, y in product([0, sympy.Rational(1, 3), 1], repeat=2):
        for ask, cells in zip(questions, formulas, strict=True):
            for formula, truth in zip(cells, ask(chain.subs(p=x, q=y)), strict=True):
                value = formula.xreplace({p: sympy.S(x), q: sympy.S(y)})
                is_inside = {x, y}.isdisjoint({0, 1})
                assert value == truth or (value in (sympy.nan, sympy.zoo) and not is_inside), (
                    formula
                )


@pytest.mark.parametrize(
    "rows",
    [
        [[1 - p, p], [q, 1 - q]],
        [[0, p, 1 - p], [1, 0, 0], [0, 1, 0]],  # cycles of 2 and of 3 steps
        [[0, 1 - p, p], [1, 0, 0], [q, 0, 1 - q]],  # at p = 0 its loop is out of reach
    ],
)
def test_a_limit_has_no_value_where_the_chain_cycles(rows):
    _, chain = chain_of(rows)
    formula, cycles = chain.limit()[0], 0
    for x, y in product([sympy.S.Zero, sympy.Rational(1, 3), sympy.S.One], repeat=2):
        value = formula.xreplace({p: x, q: y})
        matrix = np.array(sympy.Matrix(rows).xreplace({p: x, q: y}), float)
        late = np.linalg.matrix_power(matrix, 600)[0]
        if not np.allclose(late, late @ matrix):
            cycles += 1
            assert value is sympy.nan
        elif value is not sympy.nan or 0 < min(x, y) <= max(x, y) < 1:
            assert float(value) == approx(late[0], abs=1e-9)
    assert cycles


def test_a_condition_is_carried_only_where_it_is_needed():
    State, chain = chain_of([[1 - p, p], [0, 1]])
    assert chain.reaches(State.eq(1)) == sympy.Piecewise((1, sympy.Ne(p, 0)))
    assert chain_of([[p, 1 - p], [HALF, HALF]])[1].limit()[0] == 1 / (3 - 2 * p)
    Coins, gambler = ruin(30, p, 3)
    assert gambler.reaches(Coins.isin([0, 30])) == 1
    chance = gambler.reaches(Coins.eq(30))
    assert not chance.has(sympy.Piecewise)
    assert chance.subs(p, sympy.Rational(1, 3)) == Fraction(2**3 - 1, 2**30 - 1)


def two_ways(chances):
    """Rounding parts its repeated eigenvalue by a last digit."""
    stay, left = chances
    first = [stay, (1 - stay) * left, (1 - stay) * (1 - left), 0]
    return [first, [0, stay, 0, 1 - stay], [0, 0, stay, 1 - stay], [0, 0, 0, 1]]


def two_rings(half):
    """One ring of three leaks into another, so that each complex eigenvalue comes twice."""
    onward = [{(k + 1) % 3 + k // 3 * 3: half, min(k + 3, 6): half} for k in range(6)]
    return [[row.get(k, 0) for k in range(7)] for row in [*onward, {6: 1}]]


@pytest.mark.parametrize(
    "rows",
    [
        [[1 - ROOT, ROOT, 0], [0, 1 - ROOT, ROOT], [0, 0, 1]],
        [[1 - ROOT, ROOT, 0], [0, 1 - p, p], [0, 0, 1]],
        [[1 / (1 + p), p / (1 + p)], [HALF, HALF]],
        two_rings(HALF),
        two_rings(0.5),
        *map(two_ways, np.random.default_rng(0).random((3, 2))),
    ],
)
def test_a_formula_in_the_steps_with_awkward_eigenvalues(rows):
    formulas, matrix = chain_of(rows)[1].after(n), np.array(sympy.Matrix(rows).subs(p, 0.4), float)
    for steps in (0, 1, 5):
        values = [float(x.subs({n: steps, p: 0.4})) for x in formulas]
        assert values == approx(np.linalg.matrix_power(matrix, steps)[0], abs=1e-12)


@pytest.mark.parametrize(
    "rates",
    [
        [[-ROOT, 0, 0], [ROOT, -p, 0], [0, p, 0]],
        [[-p, 0, 0], [p, -p, 0], [0, p, 0]],
        [[-p, 0, p], [p, -p, 0], [0, p, -p]],
        [[-1, 0, 1], [1, -p, 0], [0, p, -1]],
        [[-1, 0, 1], [1, -np.pi, 0], [0, np.pi, -1]],
    ],
)
def test_a_formula_in_continuous_time(rates):
    formulas = sympy.Matrix(MarkovProcess(rates).transition(n)).subs({n: 0.7, p: 0.4})
    expected = expm(0.7 * np.array(sympy.Matrix(rates).subs(p, 0.4), float))
    assert np.array(formulas, complex) == approx(expected, abs=1e-12)


def test_a_chain_of_symbols_alone():
    rows = np.reshape(sympy.symbols("a:25"), (5, 5))
    values = np.random.default_rng(0).dirichlet(np.ones(5), 5)
    at = dict(zip(rows.flat, values.flat, strict=True))
    shares = [float(share.xreplace(at)) for share in chain_of(rows)[1].stationary()]
    assert shares == approx(list(chain_of(values)[1].stationary()))
    with pytest.raises(TooLargeError, match="subs"):
        chain_of(np.reshape(sympy.symbols("a:64"), (8, 8)))[1].stationary()


def test_a_long_queue_with_symbols_of_its_own_at_each_length():
    up, down = sympy.symbols("up:11"), sympy.symbols("down:11")
    rows = np.diag(up, 1) + np.diag(down, -1)
    _, queue = chain_of(rows + np.diag(1 - rows.sum(axis=1)))
    shares = list(queue.stationary())
    assert shares[5] / shares[4] == up[4] / down[4]


def test_many_entries_in_one_symbol():
    weights = np.random.default_rng(0).integers(1, 9, (6, 6))
    links = np.array([[sympy.Rational(x, row.sum()) for x in row] for row in weights])
    _, surfer = chain_of(links * p + (1 - p) / 6)
    assert list(surfer.after(9).subs(p=0.85)) == approx(list(surfer.subs(p=0.85).after(9)))


def test_reversibility():
    assert chain_of([[1 - p, p], [q, 1 - q]])[1].is_reversible
    for x in (0.7, Fraction(7, 10), p):
        assert not chain_of([[0, x, 1 - x], [1 - x, 0, x], [x, 1 - x, 0]])[1].is_reversible


def test_eigenvalues_that_are_close_or_complex():
    _, stages = chain_of([[1 - p, p, 0], [0, 1 - q, q], [0, 0, 1]])
    near, expected = {p: 0.3, q: 0.1 + 0.2}, [0.028248, 0.121061, 0.850692]
    for table in (stages.after(n).subs(near, n=10), stages.after(n).subs(near).subs(n=10)):
        assert list(table) == approx(expected, abs=1e-6)
    with pytest.raises(AimaqError, match="its own subs"):
        stages.after(n).subs(p=0.3, q=0.3, n=10)
    onward = 0.5 + np.arange(7) / 1000
    _, close = chain_of(np.diag([*(1 - onward), 1]) + np.diag(onward, 1))
    assert [float(cell.subs(n, 3)) for cell in close.after(n)] == approx(
        list(close.after(3)), abs=1e-9
    )
    for x in (0.75, Fraction(3, 4), p):
        _, ring = chain_of([[1 - x, x, 0], [0, 1 - x, x], [x, 0, 1 - x]])
        formula, truth = ring.after(n)[0], sympy.sympify(ring.after(5)[0]).subs(p, 0.6)
        assert not formula.has(sympy.I) and float(formula.subs({n: 5, p: 0.6})) == approx(truth)


def test_given_an_event_the_start_tells_the_rest():
    State = RandomVariable("State", range(3))
    chain = MarkovChain(CPT(State, [0, QUARTER, 3 * QUARTER]), np.eye(3))
    assert list(chain.after(0, given=State > 0)) == [0, QUARTER, 3 * QUARTER]
    assert list(chain.after(0, given={"State": 0})) == [1, 0, 0]
    with pytest.raises(AimaqError, match="no chance to"):
        MarkovChain(CPT(State, {0: 1}), np.eye(3)).after(1, given=State > 0)
    with pytest.raises(AimaqError, match="several states"):
        chain.return_time()


def test_a_path():
    State, chain = chain_of([[0.9, 0.1, 0], [0, 0.5, 0.5], [0.3, 0, 0.7]])
    path = sample(chain, 30_000, seed=0, given=State.eq(2))["State"]
    assert path[0] == 2 and chain.log_likelihood([0, 2]) == -math.inf
    assert np.bincount(path) / len(path) == approx(list(chain.stationary()), abs=0.02)
    assert chain.transition.values[path[:-1], path[1:]].all()
    assert chain.likelihood([0, None, 1]) == approx(chain.after(2)[1])


def test_a_process_becomes_a_chain():
    process = MarkovProcess([[-1, 3], [1, -3]])
    chain = process.to_chain(CPT(RandomVariable("Up"), 1), time=0.1)
    assert list(chain.after(3)) == approx(process.evolve([1, 0], 0.3))
