"""The quadratic model of a loss near each of many points, and the step that it recommends."""

from typing import Any, NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq.fitting.search.losses import Residuals
from aimaq.fitting.search.surface import Surface

RIDGE = 1e-13  # keeps a singular system solvable, relative to its diagonal
NOT_ZERO = 1e-60  # stands for 0 where it divides
FLATTEST = 1e-3  # a correction leaves at least this share of the curvature along the step
STIFF = 1e8  # of the spring that holds a step to a constraint, beside the loss's curvature
TO_BOUNDARY = 0.95  # the share of the way to a bound that one step may go


class QuadraticModel:
    """loss(x + step) = loss(x) + g'step + step'H step / 2, with a row for each point x.

    H is J'J for the weighted Jacobian J, which makes the method Fisher scoring. That alone is slow
    where the fit is poor, so H also has a quasi-Newton `correction` from the last steps.

    Attributes:
        gradient: g, with the shape (points, parameters).
        fisher, correction: the two parts of H, each with the shape (points, parameters,
            parameters).
    """

    def __init__(self, surface: Surface, start: Residuals) -> None:
        self.surface = surface
        self.gradient = _gradient(start)
        self.fisher = start.jacobian.mT @ start.jacobian
        self.correction = np.zeros(self.fisher.shape)

    def step(self, points: Array, damping: Array, held: Array | None) -> Array:
        """Solve (H + D) step = -g, where the diagonal matrix D shortens the step.

        Any constraints add a barrier to H, and the step stays within the bounds.

        Args:
            points: the x, with the shape (points, parameters).
            damping: for each point, the size of D. Levenberg and Marquardt call it lambda.
            held: marks the parameters that must not move.
        """
        surface, curvature = self.surface, self._diagonal()
        walls = _walls(surface, points)
        gradient, barrier = self._along(walls, points) if walls else (self.gradient, 0.0)
        # D measures a step against each parameter's scale. One that hardly changes the predictions
        # over its whole range, as in a branch that is seldom taken, is damped less.
        influence = np.sqrt(curvature + NOT_ZERO) * (surface.high - surface.low + NOT_ZERO)
        diagonal = damping[:, None] * np.minimum(influence, 1) / surface.scales(points) ** 2
        diagonal += RIDGE * curvature
        # A parameter slows down as it nears the bound that it heads for (Coleman & Li 1996).
        diagonal += abs(gradient) / np.maximum(surface.room_downhill(points, gradient), NOT_ZERO)
        if held is not None:
            diagonal[:, held] = 1 / NOT_ZERO
        step = self._solve(diagonal, barrier)
        if walls:
            step = self._sliding(step, walls, diagonal, barrier)
        if held is not None:
            step[:, held] = 0
        # Stop short of each bound. At a probability of exactly 0, the parameters of the branch
        # behind it would have no gradient left.
        lowest = TO_BOUNDARY * (surface.low - points)
        highest = TO_BOUNDARY * (surface.high - points)
        return np.asarray(step.clip(lowest, highest))

    def predicted_reduction(self, step: Array) -> Array:
        """How far the model expects the loss to fall."""
        return np.asarray(-_dot(step, self.gradient) - self._curvature_along(step) / 2)

    def move(self, rows: Array, there: Residuals, step: Array, correct: Array) -> None:
        """Centre some `rows` on the points that a `step` has reached.

        Those marked to `correct` get the BFGS update (Nocedal & Wright 2e, section 6.1), with
        which H matches the change in the gradient over the step. The others start afresh.
        """
        gradient, fisher = _gradient(there), there.jacobian.mT @ there.jacobian
        correction = self.correction[rows]
        seen = gradient - self.gradient[rows]
        expected = _times(fisher + correction, step)
        seen_curvature, expected_curvature = _dot(seen, step), _dot(expected, step)
        usable = correct & (expected_curvature > NOT_ZERO)
        usable &= seen_curvature > FLATTEST * expected_curvature
        correction += _outer(seen, np.where(usable, seen_curvature, np.inf))
        correction -= _outer(expected, np.where(usable, expected_curvature, np.inf))
        correction[~usable] = 0
        self.gradient[rows], self.fisher[rows], self.correction[rows] = gradient, fisher, correction

    def forget_correction(self, rows: Array) -> None:
        self.correction[rows] = 0

    def keep(self, rows: Array) -> None:
        """Drop the other rows."""
        self.gradient, self.fisher = self.gradient[rows], self.fisher[rows]
        self.correction = self.correction[rows]

    def _diagonal(self) -> Array:
        return np.asarray(self.fisher.diagonal(0, 1, 2))

    def _curvature_along(self, step: Array) -> Array:
        return _dot(step, _times(self.fisher + self.correction, step))

    def _solve(self, diagonal: Array, barrier: Array | float) -> Array:
        return _solve_with(self.fisher + self.correction + barrier, diagonal, -self.gradient)

    def _sliding(self, step: Array, walls: "_Walls", diagonal: Array, barrier: Any) -> Array:
        """A step that would cross a constraint goes up to it, and then along it."""
        slack, normals = walls
        is_met = np.zeros(slack.shape, bool)
        hessian = self.fisher + self.correction + barrier
        curvature = self._diagonal().sum(axis=1) + diagonal.min(axis=1)
        stiff = STIFF * curvature[:, None]
        for _ in range(slack.shape[1]):
            crosses = ~is_met & (slack + _times(normals, step) < 0)
            if not crosses.any():
                break
            is_met |= crosses
            springs = is_met * stiff / ((normals**2).sum(axis=2) + NOT_ZERO)
            pull = _times(normals.mT, springs * TO_BOUNDARY * slack)
            held = hessian + normals.mT @ (normals * springs[..., None])
            step = _solve_with(held, diagonal, -self.gradient - pull)
        # What the springs have left over is cut off.
        nearing = np.maximum(-_times(normals, step), NOT_ZERO)
        allowed = (slack / nearing).min(axis=1, keepdims=True)
        return np.asarray(step * allowed.clip(max=1))

    def _along(self, walls: "_Walls", points: Array) -> tuple[Array, Array]:
        """The gradient less the part that constraints hold back, and a barrier's Hessian.

        The barrier slows a step toward a constraint, as Coleman and Li's term does for a bound. Its
        strength is each constraint's Lagrange multiplier, which is estimated by least squares.
        """
        surface, (slack, normals) = self.surface, walls
        # A parameter on its bound cannot give way, so it has no say in the multipliers.
        room = np.minimum(surface.high - points, points - surface.low)
        weighted = normals * np.minimum(room, surface.scales(points))[:, None]
        multipliers = _solve_with(weighted @ normals.mT, slack, _times(weighted, self.gradient))
        multipliers = np.maximum(multipliers, 0)
        barrier = normals.mT @ (normals * (2 * multipliers / slack)[..., None])
        return self.gradient - _times(normals.mT, multipliers), barrier


class _Walls(NamedTuple):
    """The constraints near some points, as planes."""

    slack: Array
    normals: Array
    """With the shape (points, constraints, parameters)."""


def _walls(surface: Surface, points: Array) -> _Walls | None:
    if not surface.constraints:
        return None
    slack, jacobian = surface.constraints(points)
    normals = jacobian(np.arange(len(points)))
    return _Walls(np.fmax(slack, RIDGE), np.nan_to_num(normals))


class WideModel(QuadraticModel):
    """For far more parameters than cells. It keeps J itself, and has no correction."""

    def __init__(self, surface: Surface, start: Residuals) -> None:
        self.surface = surface
        self.gradient, self.jacobian = _gradient(start), start.jacobian

    def move(self, rows: Array, there: Residuals, step: Array, correct: Array) -> None:
        self.gradient[rows], self.jacobian[rows] = _gradient(there), there.jacobian

    def forget_correction(self, rows: Array) -> None:
        pass

    def keep(self, rows: Array) -> None:
        self.gradient, self.jacobian = self.gradient[rows], self.jacobian[rows]

    def _diagonal(self) -> Array:
        return np.asarray((self.jacobian**2).sum(axis=1))

    def _curvature_along(self, step: Array) -> Array:
        change = _times(self.jacobian, step)
        return _dot(change, change)

    def _solve(self, diagonal: Array, barrier: Array | float) -> Array:
        """By Woodbury's identity, which needs a system only as large as the number of cells."""
        plain_step = -self.gradient / diagonal
        scaled = self.jacobian / diagonal[:, None]
        inner = _solve_with(scaled @ self.jacobian.mT, 1, _times(self.jacobian, plain_step))
        return np.asarray(plain_step - _times(scaled.mT, inner))


def quadratic_model(surface: Surface, start: Residuals) -> QuadraticModel:
    """The model that suits the shape of a problem."""
    _, n_cells, n_parameters = start.jacobian.shape
    is_wide = n_parameters > 2 * n_cells and not surface.constraints
    return (WideModel if is_wide else QuadraticModel)(surface, start)


# Linear algebra on stacks, with one matrix or vector for each point.


def _gradient(point: Residuals) -> Array:
    return np.asarray(-(point.residuals[:, None] @ point.jacobian)[:, 0])


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("pi,pi->p", a, b))


def _outer(vectors: Array, divisors: Array) -> Array:
    divided = vectors / divisors[:, None]
    return np.asarray(vectors[:, :, None] * divided[:, None])


def _times(matrices: Array, vectors: Array) -> Array:
    return np.asarray(matrices @ vectors[..., None])[..., 0]


def _solve_with(matrices: Array, diagonal: Array | float, vectors: Array) -> Array:
    """Solve (matrix + diag(diagonal)) x = vector. It overwrites the matrices."""
    np.einsum("pii->pi", matrices)[:] += diagonal + RIDGE * matrices.diagonal(0, 1, 2)
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]
