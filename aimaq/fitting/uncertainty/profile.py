"""Profile likelihood: how far a parameter or a prediction can move before the fit suffers.

A quantity is a place in the row of all free parameters, followed by all the cells' probabilities.
"""

import numpy as np

from aimaq._support.numbers import Array
from aimaq.fitting.search.descent import ON_BOUND, Linearised, descend, polish
from aimaq.fitting.search.problem import Problem

STIFFNESS = 100  # the pull of a target, in units of the loss that an interval allows
NUDGE = 0.01  # this share of the way to a generic point gets a start off any bound or fold
CLOSE = 1e-3  # an end is found when the root of its loss, or its place, is right to this share
ENDLESS = 1e6  # a parameter that can move this many times its size has no limit
BEYOND = 0.03  # this share of an interval's width past its end, other valleys are tried
SCOUTINGS = 6
MAX_ROUNDS = 40


def values_of(problem: Problem, points: Array) -> Array:
    """Every quantity, for each point."""
    chunks = np.array_split(points, -(-len(points) // problem.batch))
    return np.hstack([points, np.vstack([problem.predict(chunk)[0] for chunk in chunks])])


def pulled(
    problem: Problem, points: Array, quantities: Array, targets: Array, stiffness: Array
) -> tuple[Array, Array, Array]:
    """The optima as springs pull quantities to their targets: (points, values, divergences).

    No point with that value of the quantity fits better, so it lies on the profile.
    """
    if len(points) > problem.batch:
        halves = (np.array_split(x, 2) for x in (points, quantities, targets, stiffness))
        a, b = (pulled(problem, *half) for half in zip(*halves, strict=True))
        return np.vstack([a[0], b[0]]), np.append(a[1], b[1]), np.append(a[2], b[2])
    n = points.shape[1]

    def loss(trials: Array, rows: Array) -> tuple[Array, Linearised]:
        predicted, slopes = problem.predict(trials)
        places, pull = quantities[rows], stiffness[rows]
        miss = pull * (targets[rows] - np.hstack([trials, predicted])[range(len(rows)), places])

        def linearised(chosen: Array) -> tuple[Array, Array]:
            jacobian, place = slopes(chosen), places[chosen, None]
            design, residual = problem.linearised(predicted[chosen], jacobian)
            of_cell = jacobian[range(len(chosen)), np.maximum(place[:, 0] - n, 0)]
            spring = np.where(place < n, place == np.arange(n), of_cell) * pull[chosen, None]
            return np.hstack([design, spring[:, None]]), np.column_stack([residual, miss[chosen]])

        return problem.divergence(predicted) + np.nan_to_num(miss) ** 2 / 2, linearised

    surface = problem.surface(loss)
    points, losses = descend(surface, points)
    if surface.walls:
        points = np.array([polish(surface, points[k], losses[k], k)[0] for k in range(len(points))])
    values = values_of(problem, points)
    return points, values[range(len(points)), quantities], problem.divergence(values[:, n:])


def nudged(problem: Problem, points: Array, generic: Array) -> Array:
    """The points moved off any bound or fold, unless they would then have no model."""
    moved = points + NUDGE * (generic - points).clip(-1, 1)
    losses = problem.divergence(values_of(problem, moved)[:, len(generic) :])
    return np.where(np.isfinite(losses)[:, None], moved, points)


def sizes_of(problem: Problem, point: Array) -> Array:
    """What counts as a large change in each quantity."""
    return np.append(problem.surface().scales(point), np.ones(len(problem.counts)))


def intervals(
    problem: Problem,
    origins: Array,
    scouts: Array,
    quantities: Array,
    least: float,
    allowed: float,
    generic: Array,
) -> Array:
    """Each quantity's lowest and highest value with a divergence of `least` + `allowed` at most.

    The `origins` are such points, the optimum first. Each end is sought from the optimum, and
    from the origin that lies farthest out, so an interval spans all the separate optima. Another
    valley may reach farther than those do, so the `scouts` are then pulled just past each end.
    """
    if not len(quantities) or not origins.shape[1]:
        return np.asarray(values_of(problem, origins[:1])[0, quantities, None].repeat(2, axis=1))
    # A ray is a quantity with a side, and its reach is how far that way the quantity can go.
    rays, sides = quantities.repeat(2), np.tile([-1, 1], len(quantities))
    reach = np.full(len(rays), -np.inf)
    origins = np.vstack([origins, _inland(problem, origins[0], generic, least + allowed / 2)])
    farthest = (sides * values_of(problem, origins)[:, rays]).argmax(axis=0)
    chosen = np.append(np.arange(len(rays)), others := np.flatnonzero(farthest))
    points = origins[[0] * len(rays) + [*farthest[others]]]
    for _ in range(SCOUTINGS):
        sizes = np.array(
            [sizes_of(problem, x)[k] for x, k in zip(points, rays[chosen], strict=True)]
        )
        way = rays[chosen], sides[chosen], sizes
        ends, rim = _ends(problem, points, *way, least, allowed, generic[0])
        np.maximum.at(reach, chosen, sides[chosen] * ends)
        steps = BEYOND * reach.reshape(-1, 2).sum(axis=1).repeat(2)
        if not len(scouts) or not len(open_ := np.flatnonzero((steps > 0) & (steps < np.inf))):
            break
        # The ends that were just found scout too, those that lie farthest out first.
        order = (-sides * values_of(problem, rim)[:, rays]).argsort(axis=0)[: len(scouts), open_]
        points = np.vstack([rim[order.ravel()], scouts.repeat(len(open_), axis=0)])
        chosen = np.resize(open_, len(points))
        side, end, step = sides[chosen], reach[chosen], steps[chosen]
        springs = rays[chosen], side * (end + step), np.sqrt(allowed) / step
        points, values, losses = pulled(problem, points, *springs)
        if not (past := (losses <= least + allowed) & (side * values > end + step / 4)).any():
            break
        points, chosen = points[past], chosen[past]
    return np.asarray((sides * reach).reshape(-1, 2))


def _inland(problem: Problem, point: Array, generic: Array, most: float) -> Array:
    """The last point that fits well on the way to each generic one.

    An optimum at which a probability has rounded to 1 has no slope to follow, and these do.
    """
    shares = np.geomspace(np.finfo(float).eps, 0.5, 40)
    shares = np.append(shares, 1 - shares[::-1])[:, None]
    ways = np.vstack([(1 - shares) * far + shares * point for far in generic])
    fits = problem.divergence(values_of(problem, ways)[:, len(point) :]) <= most
    firsts = fits.reshape(len(generic), -1).argmax(axis=1) + len(shares) * np.arange(len(generic))
    return np.asarray(ways[firsts[fits[firsts]]])


def _ends(
    problem: Problem,
    points: Array,
    quantities: Array,
    side: Array,
    sizes: Array,
    least: float,
    allowed: float,
    generic: Array,
) -> tuple[Array, Array]:
    """Walk outward until the loss is too large, and then close in on where it is just allowed.

    It gives each quantity's value there, and the last point that was allowed.
    A place on the way is (the target's distance, the value's distance, the root of the loss as a
    share of what is allowed). That root is nearly linear in the distance.
    """

    def roots(divergences: Array) -> Array:
        return np.asarray(np.sqrt(np.maximum(divergences - least, 0) / allowed))

    values = values_of(problem, points)
    start, count = values[range(len(points)), quantities], len(points)
    inner, outer = np.zeros((3, count)), np.full((3, count), np.inf)
    inner[2] = roots(problem.divergence(values[:, points.shape[1] :]))
    reach = np.maximum(sizes * min(np.sqrt(allowed), 0.1), np.finfo(float).eps)
    target, rows = reach.copy(), np.arange(count)
    for turn in range(MAX_ROUNDS):
        ends, value, divergence = pulled(
            problem,
            nudged(problem, points[rows], generic),
            quantities[rows],
            start[rows] + side[rows] * target[rows],
            np.sqrt(2 * STIFFNESS * allowed) / reach[rows],
        )
        place = np.array([target[rows], side[rows] * (value - start[rows]), roots(divergence)])
        inside = place[2] <= 1
        points[rows[inside]] = ends[inside]
        inner[:, rows[inside]], outer[:, rows[~inside]] = place[:, inside], place[:, ~inside]
        open_ended = np.isinf(outer[0])
        # The spring is made to suit the distance that it has to cover.
        gone = np.where(open_ended, inner[1], outer[1])
        slack = (gone < reach / 4) & (gone > ON_BOUND * sizes) & (gone >= inner[1])
        inner[0, slack], outer[0, slack] = inner[1, slack], 2 * outer[1, slack]
        reach = np.where(slack | (open_ended & (gone > reach)), gone, reach)
        share = np.where(
            np.isinf(outer[2]) | (turn % 4 == 3), 0.5, (1 - inner[2]) / (outer[2] - inner[2])
        )
        farther = inner[0] * (1.1 / np.maximum(inner[2], 0.4)).clip(1.2)
        target = np.where(open_ended, farther, inner[0] + share * (outer[0] - inner[0]))
        blocked = open_ended & ((inner[0] - inner[1] > reach) | (inner[1] > ENDLESS * sizes))
        found = (1 - inner[2] < CLOSE) | (outer[2] - 1 < CLOSE)
        if not len(
            rows := np.flatnonzero(~(blocked | found | (inner[0] > outer[0] * (1 - CLOSE))))
        ):
            break
    with np.errstate(invalid="ignore"):
        beyond = np.nan_to_num((outer[1] - inner[1]) * (1 - inner[2]) / (outer[2] - inner[2]))
    distance = np.where(inner[1] > ENDLESS * sizes, np.inf, np.maximum(inner[1] + beyond, 0))
    return start + side * distance, points
