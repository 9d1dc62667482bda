"""The way down to a local optimum: damped Fisher scoring, from many points at once."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from aimaq._support.numbers import Array
from aimaq.fitting.families.family import Predictor, Slopes

Linearised: TypeAlias = Callable[[Array], tuple[Array, Array]]

PERFECT = 1e-14  # no start can do better than a divergence this small
ROUNDING = 2e-16  # of a divergence, whose terms are differences of probabilities
STALL = 1e-7  # a step that gains less than this share of the divergence gains nothing
SETTLED = 1e-10  # a point whose slopes promise less than this share needs no polish
ON_BOUND = 1e-9  # a parameter this near its bound has reached it
RIDGE = 1e-13  # keeps a singular system solvable, relative to its diagonal
LEAST_DAMPING, MOST_DAMPING = 1e-11, 1e12  # beyond these, a step is undamped or is nothing
HOPELESS = 0.01  # a step that closes less than this share of the gap to a better loss is a stall
LEAVING = 0.01  # a step of this share of its distance from a bound takes a parameter away from it
SLOW = 0.25  # a step that gains less than this share is held back by curvature that A'A lacks
FLATTEST = 1e-3  # a correction leaves at least this share of the curvature along the step
TINY = 1e-60  # stands for 0 where it divides
POLISH = {"ftol": 1e-13, "maxiter": 500}  # down to rounding
QUASI_NEWTON = POLISH | {"gtol": 1e-9, "maxcor": 30}
RETREATS = np.geomspace(1e-15, 1, 31)  # shares of the way back, from a point just past a wall
MAX_STEPS = 150


class Surface(NamedTuple):
    """What to minimise, and where."""

    loss: Callable[[Array, Array], tuple[Array, Linearised]]
    """From points and their numbers to their losses, and to a function that gives A and r for
    some of those rows: A'r is minus the gradient, and A'A stands in for the Hessian."""
    low: Array
    high: Array
    walls: Predictor | None

    def scales(self, points: Array) -> Array:
        """What counts as a large change in each parameter."""
        return np.asarray(np.minimum(np.maximum(abs(points), 1), self.high - self.low + ON_BOUND))

    def downhill(self, point: Array, row: int = 0) -> tuple[Array, Array, Array]:
        """At one point: A, minus the gradient, and each parameter's room to go that way."""
        (design,), (residual,) = self.loss(point[None], np.array([row]))[1](np.zeros(1, int))
        slope = residual @ design
        return design, slope, np.where(slope > 0, self.high - point, point - self.low)


def descend(
    surface: Surface,
    points: Array,
    held: Array | None = None,
    to_beat: float = np.inf,
    stall: float = STALL,
) -> tuple[Array, Array]:
    """A local minimum from each point, with its loss (Levenberg and Marquardt's method).

    Args:
        held: marks the parameters that keep the value that they have in each point.
        to_beat: a loss that is known already. A descent stops early if it is not catching up.
        stall: a step that gains less than this share of the loss gains nothing.
    """
    points = points.copy()
    losses, linearised = surface.loss(points, np.arange(len(points)))
    active = np.flatnonzero(np.isfinite(losses))
    if not len(active) or not points.shape[1]:
        return points, losses
    local = _Quadratic(surface, *linearised(active))
    damping, stalls = np.full(len(active), 0.1), np.zeros(len(active), int)
    for _ in range(MAX_STEPS):
        step = local.step(points[active], damping, held)
        found, linearised = surface.loss(points[active] + step, active)
        gain, hoped = losses[active] - found, local.gain(step)
        if len(better := np.flatnonzero(gain > 0)):
            points[active[better]] += step[better]
            losses[active[better]] = found[better]
            local.move(better, *linearised(better), step[better], (gain < SLOW * found)[better])
        local.forget(gain <= 0)
        # Nielsen's rule: the truer the quadratic was, the longer the next step.
        truth = (gain / np.maximum(hoped, TINY)).clip(0, 1)
        change = np.where(gain > 0, np.maximum(1 - (2 * truth - 1) ** 3, 0.2), 4)
        damping = np.maximum(damping * change, LEAST_DAMPING)
        now, to_beat = losses[active], 0 if losses.min() <= PERFECT else to_beat
        # A parameter that leaves a bound gains little at first, but more with each step.
        here = points[active]
        leaving = (step > LEAVING * (here - surface.low)) | (
            -step > LEAVING * (surface.high - here)
        )
        progress = stall * now * ~(leaving.any(axis=1) & (gain > 0))
        catching_up = HOPELESS * np.maximum(now - to_beat, 0)
        stalls = np.where(abs(gain) <= ROUNDING + progress + catching_up, stalls + 1, 0)
        going = (stalls < 2) & (now > ROUNDING) & (damping < MOST_DAMPING)
        if not going.all():
            active, damping, stalls = active[going], damping[going], stalls[going]
            local.keep(going)
            if not len(active):
                break
    return points, losses


class _Quadratic:
    """The loss near each point, to second order: A'A, and a `correction` from the last steps.

    Fisher scoring alone is slow where the fit is poor. With far more parameters than cells it is
    left at that, since the correction would be the largest thing in it.
    """

    def __init__(self, surface: Surface, design: Array, residual: Array) -> None:
        count, cells, n = design.shape
        self.surface, self.wide = surface, n > 2 * cells and not surface.walls
        self.downhill = (residual[:, None] @ design)[:, 0]
        self.fisher = design if self.wide else design.mT @ design  # A, or else A'A
        self.correction = np.zeros((count, 0 if self.wide else n, n))

    def keep(self, rows: Array) -> None:
        self.downhill, self.fisher = self.downhill[rows], self.fisher[rows]
        self.correction = self.correction[rows]

    def forget(self, rows: Array) -> None:
        self.correction[rows] = 0

    def gain(self, step: Array) -> Array:
        """What the quadratic expects of a step."""
        image = _times(self.fisher, step)
        bend = image * image if self.wide else step * (image + _times(self.correction, step))
        return np.asarray((step * self.downhill).sum(axis=1) - bend.sum(axis=1) / 2)

    def move(self, rows: Array, design: Array, residual: Array, step: Array, slow: Array) -> None:
        """Go on to new points. After a `slow` step, match the change in slope (as BFGS does)."""
        new = _Quadratic(self.surface, design, residual)
        if not self.wide:
            seen = self.downhill[rows] - new.downhill
            expected = _times(new.fisher, step) + _times(old := self.correction[rows], step)
            pair = np.stack([seen, expected], axis=1)
            bends = _times(pair, step)
            usable = slow & (bends[:, 1] > TINY) & (bends[:, 0] > FLATTEST * bends[:, 1])
            weights = np.array([1, -1]) / np.where(usable[:, None], bends, np.inf)
            old[~usable] = 0
            self.correction[rows] = old + pair.mT @ (pair * weights[..., None])
        self.downhill[rows], self.fisher[rows] = new.downhill, new.fisher

    def step(self, points: Array, damping: Array, held: Array | None) -> Array:
        surface = self.surface
        below, above = surface.low - points, surface.high - points
        diagonal = (self.fisher**2).sum(axis=1) if self.wide else self.fisher.diagonal(0, 1, 2)
        # A parameter in a branch that is hardly taken has a faint slope, so it is damped less.
        reach = np.minimum(np.sqrt(diagonal + TINY) * (above - below + TINY), 1)
        # A bound that a parameter is heading for slows it down (Coleman and Li's scaling).
        downhill, brakes = self.downhill, np.zeros(())
        if surface.walls:
            freedom = np.minimum(np.minimum(above, -below), surface.scales(points))
            downhill, brakes = self._brakes(*surface.walls(points), freedom)
        room = np.where(downhill > 0, above, -below)
        extra = damping[:, None] * reach / surface.scales(points) ** 2 + RIDGE * diagonal
        extra += abs(downhill) / np.maximum(room, TINY)
        if held is not None:
            extra[:, held] = 1 / TINY
        if self.wide:  # by Woodbury's identity, with a system as small as the cells
            plain, spread = self.downhill / extra, self.fisher / extra[:, None]
            system = spread @ self.fisher.mT
            np.einsum("sii->si", system)[:] += 1 + RIDGE * system.diagonal(0, 1, 2)
            step = plain - _times(spread.mT, _solve(system, _times(self.fisher, plain)))
        else:
            system = self.fisher + self.correction
            if surface.walls:
                system += brakes
            np.einsum("sii->si", system)[:] += extra + RIDGE * system.diagonal(0, 1, 2)
            step = _solve(system, self.downhill)
        if held is not None:
            step[:, held] = 0
        # On a bound, the parameters that depend on this one would lose their pull. So stop short.
        return np.asarray(step.clip(0.95 * below, 0.95 * above))

    def _brakes(self, margins: Array, slopes: Slopes, freedom: Array) -> tuple[Array, Array]:
        """The slope along the walls, and curvature that slows a step toward them as a bound does.

        Each wall's pressure is its least-squares Lagrange multiplier, as in affine scaling.
        """
        normals, margins = np.nan_to_num(slopes(np.arange(len(margins)))), np.fmax(margins, RIDGE)
        acting = normals * freedom[:, None]
        system = acting @ normals.mT
        np.einsum("sii->si", system)[:] += margins + RIDGE * system.diagonal(0, 1, 2)
        pressure = np.maximum(_solve(system, -_times(acting, self.downhill)), 0)
        along = self.downhill + _times(normals.mT, pressure)
        return along, normals.mT @ (normals * (2 * pressure / margins)[..., None])


def _times(matrices: Array, vectors: Array) -> Array:
    return np.asarray(matrices @ vectors[..., None])[..., 0]


def _solve(matrices: Array, vectors: Array) -> Array:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


def polish(surface: Surface, point: Array, loss: float, row: int = 0) -> tuple[Array, float]:
    """Finish one descent with a method that can land on a bound, and leave it again."""
    if not len(point) or not PERFECT < loss < np.inf:
        return point, loss
    design, slope, room = surface.downhill(point, row)
    step = np.minimum(abs(slope) / ((design**2).sum(axis=0) + TINY), room)
    if step @ abs(slope) < SETTLED * loss + ROUNDING:
        return point, loss
    from scipy.optimize import Bounds, minimize

    start, unit = point, loss
    scales = surface.scales(start)

    def objective(x: Array) -> tuple[float, Array]:
        (loss,), linearised = surface.loss((x * scales)[None], np.array([row]))
        if not np.isfinite(loss):
            return 2.0, np.zeros(len(x))
        (design,), (residual,) = linearised(np.zeros(1, int))
        return loss / unit, -(residual @ design) * scales / unit

    bounds = Bounds(surface.low / scales, surface.high / scales)
    method = {"method": "L-BFGS-B", "options": QUASI_NEWTON}
    if walls := surface.walls:
        inside = {
            "type": "ineq",
            "fun": lambda x: walls((x * scales)[None])[0][0] - ON_BOUND,
            "jac": lambda x: walls((x * scales)[None])[1](np.zeros(1, int))[0] * scales,
        }
        method = {"method": "SLSQP", "options": POLISH, "constraints": inside}
    end = minimize(objective, start / scales, jac=True, bounds=bounds, **method).x * scales
    ends = np.array([end.clip(surface.low, surface.high)])
    if walls:
        ends = ends + RETREATS[:, None] * (start - ends)
    losses = surface.loss(ends, np.full(len(ends), row))[0]
    return (ends[losses.argmin()], float(losses.min())) if losses.min() < unit else (start, unit)
