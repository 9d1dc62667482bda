import math
import pickle
from fractions import Fraction

import numpy as np
import pandas
import pytest
import sympy
from pytest import approx

from aimaq import CPT, AimaqError, ProbabilityTable, RandomVariable
from aimaq.dynamics import MarkovChain

Rain = RandomVariable("Rain")
n, p, q = sympy.symbols("n p q")
HALF = Fraction(1, 2)


def walk(size, up, start, ends_hold=True):
    Place = RandomVariable("Place", range(size + 1))

    def row(place):
        if ends_hold and place in (0, size):
            return {place: 1}
        return {min(place + 1, size): up, max(place - 1, 0): 1 - up}

    return MarkovChain(CPT(Place, {start: 1}), row), Place


def random_chain(seed, kind=Fraction):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(1, 6))
    weights = rng.integers(1, 5, (size + 1, size)) * (rng.random((size + 1, size)) < 0.4)
    weights[range(size + 1), rng.integers(size, size=size + 1)] += 1
    start, *rows = ([kind(Fraction(int(w), int(row.sum()))) for w in row] for row in weights)
    return MarkovChain(CPT(RandomVariable("X", range(size)), start), rows)


def test_craps():
    ways = {total: Fraction(6 - abs(total - 7), 36) for total in range(2, 13)}
    points = [4, 5, 6, 8, 9, 10]
    Game = RandomVariable("Game", ["come-out", *points, "won", "lost"])
    first = {"won": ways[7] + ways[11], "lost": ways[2] + ways[3] + ways[12]}
    rows = {
        "come-out": first | {k: ways[k] for k in points},
        "won": {"won": 1},
        "lost": {"lost": 1},
    }
    rows |= {k: {"won": ways[k], "lost": ways[7], k: 1 - ways[k] - ways[7]} for k in points}
    craps = MarkovChain(CPT(Game, {"come-out": 1}), rows)
    assert craps.reaches(Game.eq("won")) == Fraction(244, 495)
    assert craps.steps_to(Game.isin(["won", "lost"])) == Fraction(557, 165)
    assert craps.steps_to({Game: "won"}) == math.inf
    with pytest.raises(AimaqError, match=r"not unique.*\{won\}, \{lost\}"):
        craps.stationary()


@pytest.mark.parametrize("half", [HALF, 0.5, sympy.Rational(1, 2)])
def test_a_fair_walk(half):
    chain, Place = walk(10, half, 3)
    found = chain.reaches(Place.eq(10)), chain.steps_to(Place.isin([0, 10]))
    assert found == approx((0.3, 21)) and type(found[0]) is type(half / 5)
    assert (chain.reaches(Place.eq(3)), chain.steps_to(Place.eq(3))) == (1, 0)


def test_ruin_in_a_symbol():
    chain, Place = walk(10, p, 3)
    odds = (1 - p) / p
    assert sympy.cancel(chain.reaches(Place.eq(10)) - (1 - odds**3) / (1 - odds**10)) == 0
    assert chain.steps_to(Place.isin([0, 10])).subs(p, HALF) == 21
    assert chain.subs(p=HALF).reaches(Place.eq(10)) == Fraction(3, 10)


def test_heads_counted_up_to_three():
    Heads = RandomVariable("Heads", range(4))
    chain = MarkovChain(CPT(Heads, {0: 1}), lambda k: {k: HALF, k + 1: HALF} if k < 3 else {3: 1})
    assert sympy.simplify(chain.after(n)[3] - (1 - (n**2 + n + 2) / 2 ** (n + 1))) == 0


def test_two_states_in_symbols():
    chain = MarkovChain(CPT(Rain, 1), {True: p, False: q})
    level = q / (1 - p + q)
    assert sympy.cancel(chain.stationary()[True] - level) == 0
    assert sympy.simplify(chain.after(n)[True] - level - (1 - level) * (p - q) ** n) == 0
    assert sympy.expand(chain.after(2)[True]) == p**2 - p * q + q


@pytest.mark.parametrize("seed", range(25))
def test_random_chains_with_zeros(seed):
    chain, floats = random_chain(seed), random_chain(seed, float)
    X, network = chain.variable, chain.unroll(9)
    for steps in (0, 1, 9):
        assert list(chain.after(steps)) == list(network.prior_distribution(network[f"X_{steps}"]))
        assert list(floats.after(steps)) == approx(list(chain.after(steps)))
    if seed < 10:
        formulas = list((chain if seed % 2 else floats).after(n))
        roots = sympy.Tuple(*formulas).atoms(sympy.CRootOf)
        formulas = [x.xreplace({root: root.eval_approx(15) for root in roots}) for x in formulas]
        for steps in (0, 1, 4):
            values = [complex(formula.subs(n, steps)) for formula in formulas]
            assert values == approx(list(map(float, chain.after(steps))), abs=1e-8)

    # By brute force: what has not yet reached 0 is carried on for many steps.
    matrix, left, steps = floats.transition.values, floats.start.values.copy(), 0
    for _ in range(3000):
        left[0] = 0
        steps, left = steps + left.sum(), left @ matrix
    for own in (chain, floats):
        assert own.reaches(X.eq(0)) == approx(1 - left.sum(), abs=1e-9)
        assert own.steps_to(X.eq(0)) == approx(steps if left.sum() < 1e-9 else math.inf)

    if np.linalg.matrix_rank(matrix - np.eye(X.size), 1e-9) < X.size - 1:
        with pytest.raises(AimaqError, match="not unique"):
            chain.stationary()
    else:
        steady = chain.stationary()
        assert MarkovChain(steady, chain.transition).after(1) == steady and sum(steady) == 1
        assert list(floats.stationary()) == approx(list(steady))


def test_floats_keep_their_digits():
    sticky = MarkovChain(CPT(Rain, 1), [[1 - 1e-20, 1e-20], [3e-20, 1 - 3e-20]])
    assert sticky.stationary()[True] == approx(0.75)
    assert sticky.steps_to(Rain.eq(False)) == approx(1e20)
    assert walk(400, 0.9, 0, ends_hold=False)[0].stationary()[400] == approx(8 / 9)
    assert MarkovChain(CPT(Rain, 1), {True: 0.7, False: 0.1}).after(10**30)[True] == approx(0.25)


def test_rows_are_written_as_for_a_cpt():
    Today = RandomVariable("Today", [False, True])
    frame = pandas.DataFrame([[0.7, 0.3], [0.3, 0.7]], [False, True], [False, True])
    chain = MarkovChain(CPT(Rain, 0.5), {True: 0.7, False: 0.3})
    spellings = [
        [0.7, 0.3, 0.3, 0.7],
        frame,
        CPT(Rain, [[0.3, 0.7], [0.7, 0.3]], Today),
        lambda rain: 0.7 if rain else 0.3,
    ]
    for rows in spellings:
        assert MarkovChain(chain.start, rows).transition.table.isclose(chain.transition.table)
    assert pickle.loads(pickle.dumps(chain)) == chain and "(start)" in repr(chain)


CHAIN = MarkovChain(CPT(Rain, HALF), {True: Fraction(7, 10), False: HALF})


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: MarkovChain(Rain, [1, 0, 0, 1]), TypeError, "CPT without parents"),
        (lambda: MarkovChain(CPT(Rain, 1), [[0.7, 0.4], [0.3, 0.6]]), AimaqError, "transpose"),
        (lambda: MarkovChain(CPT(Rain, 1), ProbabilityTable([1, 0], Rain)), AimaqError, "two axes"),
        (lambda: CHAIN.after(-1), AimaqError, "steps=-1"),
        (lambda: CHAIN.after(10**9), AimaqError, "Use floats"),
        (lambda: CHAIN.reaches(RandomVariable("Sun").eq(True)), AimaqError, "Sun"),
        (lambda: CHAIN.reaches(Rain), TypeError, r"Rain\.eq"),
        (lambda: walk(20, HALF, 3)[0].after(n), AimaqError, "number of steps"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
