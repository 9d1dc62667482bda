"""The extremes of a function within a region: ranges for its variables, and for other functions.

Many starts climb together, and scipy polishes the best of them. The outer bound is the function's
range without any limits or, with few variables, comes from branch and bound.
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial, reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Operand
from aimaq._support.tolerances import SAME_FLOAT
from aimaq.quantum.numerics.boxes import CLOSE, MAX_WORK, MOST_SIDES, BoxFunction, BranchAndBound
from aimaq.quantum.numerics.function import Dependence, Function
from aimaq.quantum.numerics.objective import Extreme, Objective
from aimaq.quantum.numerics.projected import climb_all
from aimaq.quantum.numerics.search import CLIMB

STARTS = 32
CORNERS = 3  # further starts for each of those
SEARCH_WORK = 2**21  # a costly function gets fewer starts
STEPS = 40  # of the climb, and as many again for each 16 variables
POLISHED = 3  # so many of the best different ends

SAME_DIGITS = 6  # climbs whose heights agree this far have the same end

PENALTIES = (10.0, 100.0, 1000.0)  # of the rounds of the augmented Lagrangian
MAX_BOXED = 6  # variables. With more, branch and bound would not end
MAX_GAUGED = 16
SLSQP = {"ftol": 1e-15, "maxiter": 200}
ACTIVE = 1e-6  # a slack below this, against its function's scale, holds the maximum back


class Condition(NamedTuple):
    """A `function` must lie from `low` to `high`, which may be equal or infinite."""

    function: Function
    low: float
    high: float

    @property
    def scale(self) -> float:
        return self.function.scale or 1.0

    def misses(self, values: Array) -> Array:
        """By how much some values pass the range, against the scale. It is negative below it."""
        return np.asarray((values - np.clip(values, self.low, self.high)) / self.scale)


class Slack(NamedTuple):
    """One side of a condition: `sign` * (function - `limit`) must be 0 or more."""

    condition: Condition
    sign: int
    limit: float

    def __call__(self, points: Operand, /) -> Operand:
        return (self.condition.function.of(points) - self.limit) * (
            self.sign / self.condition.scale
        )

    def with_gradient(self, point: Array) -> tuple[float, Array]:
        value, gradient = self.condition.function.with_gradient(point)
        factor = self.sign / self.condition.scale
        return factor * (value - self.limit), factor * gradient


class Region(Objective):
    """A `function` whose variables lie from `low` to `high`, where all the `conditions` hold.

    A variable without limits is a phase. If no point is found, an extreme's value is NaN, and its
    `outer` is infinite the wrong way if it is proved that there is none.
    """

    def __init__(
        self,
        function: Function,
        low: Array | None = None,
        high: Array | None = None,
        conditions: Sequence[Condition] = (),
    ) -> None:
        self.function, self.conditions, self.n_phases = function, conditions, function.n_phases
        self.low = np.full(self.n_phases, -np.inf) if low is None else low
        self.high = np.full(self.n_phases, np.inf) if high is None else high
        self._is_free = np.isinf(self.low)
        self._seen: list[float] = []  # values at points of the region

    @property
    def cost(self) -> int:
        return self.function.cost + sum(condition.function.cost for condition in self.conditions)

    @property
    def scale(self) -> float:
        return self.function.scale

    def at(self, angles: Array) -> float:
        return self.function.at(angles)

    def over(self, points: Array) -> Array:
        return self.function.over(points)

    def with_gradient(self, angles: Array) -> tuple[float, Array]:
        return self.function.with_gradient(angles)

    def some_value(self) -> float:
        return float(np.mean(self._seen)) if self._seen else math.nan

    def canonical(self, angles: Array) -> Array:
        """Each free phase within its first period, and the first at 0 if they can turn together."""
        periods, waves = math.tau * self._dependence.periods * self._is_free, self._dependence.waves
        turning = periods > 0
        if turning.any() and waves is not None and not (waves @ turning).any():
            angles = angles - turning * angles[turning.argmax()]
        return np.where(periods > 0, angles % np.where(periods > 0, periods, 1), angles)

    @cached_property
    def _dependence(self) -> Dependence:
        others = (condition.function.dependence for condition in self.conditions)
        return reduce(Dependence.joined, others, self.function.dependence)

    @cached_property
    def _slacks(self) -> list[Slack]:
        lower = (Slack(condition, 1, condition.low) for condition in self.conditions)
        upper = (Slack(condition, -1, condition.high) for condition in self.conditions)
        sides = chain.from_iterable(zip(lower, upper, strict=True))
        return [side for side in sides if math.isfinite(side.limit)]

    def extreme(self, sign: int, starts: int | None, seed: int) -> Extreme:
        with np.errstate(all="ignore"):
            best, point = self.search(sign, starts, seed)
            loose = self.function.loose_range()
            outer = float(loose.high if sign > 0 else -loose.low)
            if self._is_ruled_out():
                outer = -math.inf
            elif not outer - best <= self._tolerance(best):
                candidate, proved = self._branch_and_bound(sign, best, point)
                outer = min(outer, proved)
                if not outer - best <= self._tolerance(best):
                    best, point = self._best_of(sign, [point, self._polished(sign, candidate)])
        if best == -math.inf:
            return Extreme(math.nan, point, sign * outer)
        outer = max(outer, best) + self.rounding(best)
        return Extreme(sign * best + 0.0, self.canonical(point), sign * outer + 0.0)

    def _tolerance(self, best: float) -> float:
        spread = float(np.ptp(self._seen)) if self._seen else 0
        return CLOSE * spread + self.rounding(best) if math.isfinite(best) else 0

    def _is_ruled_out(self) -> bool:
        if self._seen:
            return False
        ranges = ((c, c.function.loose_range()) for c in self.conditions)
        return any(loose.high < c.low or loose.low > c.high for c, loose in ranges)

    # The search.

    def search(self, sign: int, starts: int | None, seed: int) -> tuple[float, Array]:
        """The highest value found of `sign` times the function, or -inf, and its point.

        With a sign of 0, that is any point of the region.
        """
        if not self.n_phases:
            return self._best_of(sign, [np.zeros(0)])
        points = self._starts(starts or min(max(SEARCH_WORK // self.cost, 2), STARTS), seed)
        self._note(points)
        candidates = _leaders(*self._climbed(sign, points))
        if self.conditions:
            # The function can drag every start to where a condition has no gradient. So the starts
            # also climb toward the conditions alone, and the highest of those that arrive go on
            # too.
            ends, nearness = self._climbed(0, points)
            heights = np.where(nearness > -ACTIVE, sign * self.function.over(ends), -np.inf)
            candidates += _leaders(ends, heights) + _leaders(ends, nearness)[:1]
        return self._best_of(sign, [self._polished(sign, start) for start in candidates])

    def _starts(self, count: int, seed: int) -> Array:
        turns = np.where(self._dependence.periods > 0, self._dependence.periods, 2)
        low = np.where(self._is_free, 0, self.low)
        high = np.where(self._is_free, math.tau * turns, self.high)
        rng, shape = np.random.default_rng(seed), (count, self.n_phases)
        inside = rng.uniform(low, high, shape)
        if self._is_free.all():
            return inside
        # An extreme is often in a corner of the ranges, which few climbs from inside would find.
        corners = np.where(rng.random((CORNERS, *shape)) < 0.5, low, high)
        corners = np.where(self._is_free, inside, corners).reshape(-1, self.n_phases)
        return np.vstack([inside, np.unique(corners, axis=0)])

    @cached_property
    def _units(self) -> Array:
        """A range counts as half a turn."""
        return np.where(self._is_free, 1, (self.high - self.low) / math.pi)

    def _climbed(self, sign: int, points: Array) -> tuple[Array, Array]:
        """With conditions, by the augmented Lagrangian (Nocedal & Wright 2e, section 17.4)."""
        shifts = np.zeros((len(self.conditions), len(points)))  # the multipliers over the penalty
        steps = STEPS + STEPS * min(self.n_phases, 64) // 16

        def heights(penalty: float, points: Array) -> tuple[Array, Array]:
            values, gradients = self.function.with_gradients(points)
            values, gradients = (x * (sign / (self.scale or 1)) for x in (values, gradients))
            for condition, shift in zip(self.conditions, shifts, strict=True):
                own, own_gradients = condition.function.with_gradients(points)
                misses = condition.misses(own + shift * condition.scale)
                values = values - penalty * misses**2 / 2
                gradients = gradients - penalty / condition.scale * misses[:, None] * own_gradients
            return values, gradients

        penalties = PENALTIES if self.conditions else PENALTIES[:1]
        for penalty in penalties:
            points, values = climb_all(
                partial(heights, penalty), points, self.low, self.high, self._units, steps
            )
            for condition, shift in zip(self.conditions, shifts, strict=True):
                own = condition.function.over(points)
                shift[:] = np.nan_to_num(condition.misses(own + shift * condition.scale))
            shifts *= PENALTIES[0] / PENALTIES[1]
        return points, values

    def _polished(self, sign: int, start: Array) -> Array:
        """A local maximum to the last digits, by L-BFGS-B or, with conditions, by SLSQP."""
        from scipy.optimize import Bounds, minimize

        units, factor = self._units, -sign / (self.scale or 1)

        def loss(x: Array) -> tuple[float, Array]:
            value, gradient = self.function.with_gradient(x * units)
            return factor * value, factor * gradient * units

        def constraint(slack: Slack) -> dict[str, Any]:
            return {
                "type": "eq" if slack.condition.low == slack.condition.high else "ineq",
                "fun": lambda x: slack.with_gradient(x * units)[0],
                "jac": lambda x: slack.with_gradient(x * units)[1] * units,
            }

        method: dict[str, Any] = {"method": "L-BFGS-B", "options": CLIMB}
        if self.conditions:
            sides = [s for s in self._slacks if s.sign > 0 or s.condition.low < s.condition.high]
            method = {"method": "SLSQP", "options": SLSQP, "constraints": [*map(constraint, sides)]}
        bounds = Bounds(self.low / units, self.high / units)
        end = minimize(loss, start / units, jac=True, bounds=bounds, **method).x
        return np.asarray((end * units).clip(self.low, self.high))

    def _note(self, points: Array) -> Array:
        """The values at the points, with NaN outside the region. The others are remembered."""
        values = self.function.over(points)
        for condition in self.conditions:
            is_met = abs(condition.misses(condition.function.over(points))) <= SAME_FLOAT
            values = np.where(is_met, values, np.nan)
        self._seen.extend(values[np.isfinite(values)].tolist())
        return values

    def _best_of(self, sign: int, points: Sequence[Array]) -> tuple[float, Array]:
        heights = sign * self._note(np.array(points))
        heights = np.where(np.isfinite(heights), heights, -np.inf)
        return float(heights.max()), points[int(heights.argmax())]

    # The proof.

    def _branch_and_bound(self, sign: int, best: float, point: Array) -> tuple[Array, float]:
        """A point that may be better, and a value that no point of the region exceeds."""
        functions = [self.function, *(condition.function for condition in self.conditions)]
        if self.n_phases > MAX_GAUGED or not all(function.is_smooth for function in functions):
            return point, math.inf
        low, high = self._box()
        moving = np.flatnonzero(low < high)
        if not 0 < len(moving) <= MAX_BOXED or not np.isfinite(high - low).all():
            return point, math.inf
        spread = np.eye(self.n_phases)[moving]
        still = np.where(low < high, 0, low)

        def on_box(function: BoxFunction, factor: int = 1) -> BoxFunction:
            return lambda x: function(x @ spread + still) * factor

        boxes = BranchAndBound(
            on_box(self.function.of, sign),
            low[moving],
            high[moving],
            self.rounding(0) / 2,
            [on_box(slack.__call__) for slack in self._slacks],
            self._multipliers(sign, point) if best > -math.inf else (),
            self._budget(len(moving)),
        )
        boxes.best = best
        boxes.worst = min(sign * np.array(self._seen), default=math.inf)
        found, outer = boxes.maximum()
        self._seen.extend([sign * boxes.worst] if math.isfinite(boxes.worst) else [])
        return found @ spread + still, outer

    def _budget(self, n_variables: int) -> int:
        """Less where a box costs more, and where a proof that is not quick is unlikely to end."""
        is_hard = n_variables > MOST_SIDES or self.conditions
        return MAX_WORK // (1 + self.cost // 32) // (4 if is_hard else 1)

    def _box(self) -> tuple[Array, Array]:
        """Bounds that hold every value of the function, with as few open sides as can be.

        A free phase needs one period. And if the other free phases can make up for any turn of a
        variable, it may as well stay where it is: that fixes a gauge, as theta_1 = 0 does.
        """
        periods, waves = self._dependence
        is_free = self._is_free & (periods > 0)
        low = np.where(is_free, 0, self.low)
        high = np.where(is_free, math.tau * periods, self.high)
        if waves is None:
            return low, high
        for k in np.argsort(is_free, kind="stable"):
            others = is_free & (np.arange(self.n_phases) != k)
            if periods[k] and _is_combination(waves[:, k], waves[:, others]):
                high[k], is_free[k] = low[k], False
        return low, high

    def _multipliers(self, sign: int, point: Array) -> list[float]:
        """Lagrange's, for the slacks that are 0 at a local maximum. The others get 0."""
        from scipy.optimize import nnls

        multipliers = np.zeros(len(self._slacks))
        pairs = [slack.with_gradient(point) for slack in self._slacks]
        active = [k for k, (slack, _) in enumerate(pairs) if slack < ACTIVE]
        inside = (self.low < point) & (point < self.high)
        if active and inside.any():
            normals = np.column_stack([pairs[k][1][inside] for k in active])
            gradient = sign * self.function.with_gradient(point)[1][inside]
            multipliers[active] = nnls(np.nan_to_num(normals), -np.nan_to_num(gradient))[0]
        return list(multipliers)


def _is_combination(column: Array, others: Array) -> bool:
    if others.size:
        weights, *_ = np.linalg.lstsq(others, column)
        column = column - others @ weights
    return bool(abs(column).max(initial=0) < SAME_FLOAT)


def _leaders(points: Array, heights: Array) -> list[Array]:
    """The highest few points, of which no two have the same height."""
    _, firsts = np.unique(-heights.round(SAME_DIGITS), return_index=True)
    return list(points[firsts[:POLISHED]])
