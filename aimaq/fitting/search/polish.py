"""The end of one descent, by a method that can land on a bound and leave it again."""

import numpy as np

from aimaq._support.numbers import Array
from aimaq.fitting.families.family import Predictor
from aimaq.fitting.search.descent import PERFECT, ROUNDING
from aimaq.fitting.search.quadratic import NOT_ZERO
from aimaq.fitting.search.surface import ON_BOUND, Surface

SETTLED = 1e-10  # a point whose gradient promises less than this share of the loss needs no polish
SLSQP = {"ftol": 1e-13, "maxiter": 500}  # down to rounding
L_BFGS_B = SLSQP | {"gtol": 1e-9, "maxcor": 30}
RETREATS = np.geomspace(1e-15, 1, 31)  # shares of the way back, from just past a constraint


def polish(surface: Surface, start: Array, loss: float, descent: int = 0) -> tuple[Array, float]:
    """A point at least as good as `start`, whose loss is `loss`, and its own loss.

    It is found by scipy's L-BFGS-B or, if there are constraints, by its SLSQP.
    """
    if not len(start) or not PERFECT < loss < np.inf or _is_settled(surface, start, descent):
        return start, loss
    from scipy.optimize import Bounds, minimize

    scales = surface.scales(start)  # scipy works best with x and the loss both near 1

    def objective(x: Array) -> tuple[float, Array]:
        value, gradient, _ = surface.at(x * scales, descent)
        if not np.isfinite(value):
            return 2.0, np.zeros(len(x))  # worse than the start, so that it turns back
        return value / loss, gradient * scales / loss

    method = {"method": "L-BFGS-B", "options": L_BFGS_B}
    if constraints := surface.constraints:
        inside = _for_scipy(constraints, scales)
        method = {"method": "SLSQP", "options": SLSQP, "constraints": inside}
    bounds = Bounds(surface.low / scales, surface.high / scales)
    end = minimize(objective, start / scales, jac=True, bounds=bounds, **method).x * scales

    candidates = end.clip(surface.low, surface.high)[None]
    if constraints:  # SLSQP may end just past one
        candidates = candidates + RETREATS[:, None] * (start - candidates)
    losses, _ = surface.evaluate(candidates, np.full(len(candidates), descent))
    best = losses.argmin()
    if losses[best] < loss:
        return candidates[best], float(losses[best])
    return start, loss


def _for_scipy(constraints: Predictor, scales: Array) -> dict[str, object]:
    """The constraints as SLSQP takes them: at one point, which is measured in its `scales`."""

    def slack(x: Array) -> Array:
        (values,), _ = constraints((x * scales)[None])
        return np.asarray(values - ON_BOUND)

    def gradients(x: Array) -> Array:
        _, jacobian = constraints((x * scales)[None])
        (rows,) = jacobian(np.array([0]))
        return np.asarray(rows * scales)

    return {"type": "ineq", "fun": slack, "jac": gradients}


def _is_settled(surface: Surface, point: Array, descent: int) -> bool:
    """Whether Newton's step in each parameter by itself would gain next to nothing."""
    loss, gradient, jacobian = surface.at(point, descent)
    newton_step = abs(gradient) / ((jacobian**2).sum(axis=0) + NOT_ZERO)
    step = np.minimum(newton_step, surface.room_downhill(point, gradient))
    return bool(step @ abs(gradient) < SETTLED * loss + ROUNDING)
