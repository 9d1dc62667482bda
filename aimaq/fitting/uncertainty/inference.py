"""What the data determine, at the optimum and beside it."""

from functools import cached_property

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, is_real
from aimaq._support.tolerances import SAME_FLOAT
from aimaq.fitting.search.descent import STALL, polish
from aimaq.fitting.search.multistart import Optimum, descents, leaders, usual_starts
from aimaq.fitting.search.problem import FLOOR, Problem
from aimaq.fitting.uncertainty import profile

RARE = 1e-4  # a rarer cell is scaled like this one, so that its rounding cannot pass for a slope
RANK_TOLERANCE = 1e-7  # a weaker direction is the error of a central difference
EDGE_TOLERANCE = 1e-4  # and this is that of a one-sided difference, as at an optimum on a bound
ASIDE = 0.1  # this share of the way to a random point leaves what is special about an optimum
WEAK = 1e-3  # at an optimum, which is less precise, a direction this weak may be flat
PROBE = 0.05  # a quantity that can move half this share of its size at no cost is undetermined
SAME_POINT = 0.01  # ends of descents that agree to this share of each quantity are one optimum
BARRIER = 2e-5  # a lower pass between optima, as a share of their loss, is imprecision
RIVAL_G2 = 2  # an optimum this near the best is as plausible as a model with one parameter more
GENERIC_POINTS = 3
MORE_STARTS = 2  # for intervals, times the usual number
MAX_RIVALS = 8
MAX_ORIGINS = 256


def check_level(level: float) -> None:
    if not (is_real(level) and 0 < level < 1):
        raise AimaqError(
            f"Found level={level!r}, but expected a number between 0 and 1, such as 0.95."
        )


class Inference(Immutable):
    """A problem with its optimum. Each finding is worked out when it is first needed."""

    def __init__(self, problem: Problem, optimum: Optimum, generic: Array | None = None) -> None:
        self.problem, self.optimum, self.point = problem, optimum, optimum.point
        self._generic = generic

    @cached_property
    def generic(self) -> Array:
        """A few random points, at which nothing special happens."""
        if self._generic is not None:
            return self._generic
        return self.problem.draw(np.random.default_rng(0), GENERIC_POINTS)

    @cached_property
    def values(self) -> Array:
        """All the parameters. One that has reached a bound is on it, if that fits as well."""
        problem, point = self.problem, self.problem.parameters.on_bounds(self.point)
        if (point != self.point).any():
            (loss,) = problem.divergence(problem.predict(point[None])[0])
            point = point if loss <= self._slack() else self.point
        return problem.parameters.complete(point)

    @cached_property
    def predicted(self) -> Array:
        (predicted,), _ = self.problem.predict(self.point[None])
        # Only the model can tell a tiny probability from the rounding of an impossible answer.
        if not (predicted[self.problem.counts > 0] > FLOOR).all() or np.isnan(predicted).any():
            return self.problem.by_model(self.point)
        return np.asarray(np.maximum(predicted, 0))

    @cached_property
    def n_cells(self) -> int:
        """The cells that some model of the family can fill, less one for each table."""
        points = np.vstack([self.generic, self.point])
        possible = (self.problem.predict(points)[0] > FLOOR).any(axis=0)
        return int((possible | (self.problem.counts > 0)).sum()) - len(self.problem.tables)

    @cached_property
    def directions(self) -> Array:
        """The directions in which the parameters change the predictions, as orthonormal rows.

        Their number is the rank of the Jacobian, at the point where that is largest.
        """
        return self._span(self.problem.shares > 0)

    def _span(self, cells: Array) -> Array:
        found = self._directions(self.generic, cells[:, None], RANK_TOLERANCE)
        if len(found) < len(self.point):  # a curve may be saturated at every random point
            near = np.vstack([self.point, self.point + ASIDE * (self.generic[0] - self.point)])
            found = max(found, self._directions(near, cells[:, None], EDGE_TOLERANCE), key=len)
        return found

    def _directions(self, points: Array, kept: Array, tolerance: float) -> Array:
        predicted, slopes = self.problem.predict(points)
        jacobians = slopes(np.arange(len(points))) / np.sqrt(np.maximum(predicted, RARE))[..., None]
        scaled = np.nan_to_num(jacobians * kept) * self.problem.surface().scales(points)[:, None]
        _, strengths, directions = np.linalg.svd(scaled, full_matrices=False)
        ranks = (strengths > tolerance * strengths.max(1, keepdims=True, initial=1)).sum(axis=1)
        return np.asarray(directions[ranks.argmax(), : ranks.max()])

    @cached_property
    def undetermined(self) -> Array:
        """For each free parameter, whether it can change without changing the fit."""
        loose = (self.directions**2).sum(axis=0) < 1 - SAME_FLOAT
        # Empty cells can free more. But a fold also has no slope, so those are put to the test.
        free = ~self._pressed()
        here = self._directions(self.point[None], np.outer(self.problem.counts > 0, free), WEAK)
        suspects = np.flatnonzero(free & ~loose & ((here**2).sum(axis=0) < 1 - WEAK))
        loose[suspects] = self._can_move(suspects)
        # An equally good point may have other flat directions, as when a mixture loses a part.
        ties = self.ends_within(0)
        gaps = abs(ties - self.point) / self.problem.surface().scales(self.point)
        suspects = np.flatnonzero(~loose & (gaps.max(axis=0) > PROBE))
        loose[suspects] = self._can_move(suspects, ties[gaps[:, suspects].argmax(axis=0)])
        return np.asarray(loose)

    def _pressed(self) -> Array:
        """Which parameters a bound holds against a clear slope."""
        surface = self.problem.surface()
        (_, slope, room), scales = surface.downhill(self.point), surface.scales(self.point)
        return np.asarray((room < WEAK**2 * scales) & (abs(slope) * scales > RARE))

    def _slack(self, g2: float = 0) -> float:
        """The divergence that is `g2` worse than the optimum's, or else ties with it."""
        n = self.problem.counts.sum() if self.problem.tables[0].n else 0
        tie = self.optimum.divergence * (1 + 10 * STALL) + SAME_FLOAT
        return float(tie + (g2 / (2 * n) if n else 0))

    def _can_move(self, quantities: Array, starts: Array | None = None) -> Array:
        """Whether each can move at no cost, from the optimum or from a tied point of its own."""
        if not len(quantities) or not len(self.point) or np.isinf(self.optimum.divergence):
            return np.zeros(len(quantities), bool)
        both = np.tile(quantities, 2)
        starts = self.point[None] if starts is None else starts
        own = np.arange(len(both)) % len(starts)
        here, starts = profile.values_of(self.problem, starts)[own, both], starts[own]
        steps = PROBE * np.maximum(profile.sizes_of(self.problem, self.point)[both], SAME_FLOAT)
        targets = here + steps * np.repeat([-1, 1], len(quantities))
        # Most can move by themselves, if at all. The others may need the rest to make way.
        n, layout = len(self.point), self.problem.parameters
        alone = np.where(both[:, None] == np.arange(n), targets[:, None], starts)
        values = profile.values_of(self.problem, alone.clip(layout.low, layout.high))
        there, losses = values[range(len(both)), both], self.problem.divergence(values[:, n:])

        def moved() -> Array:
            free = (abs(there - here) > steps / 2) & (losses <= self._slack())
            return np.asarray(free.reshape(2, -1).any(axis=0))

        if (rest := np.tile(~moved(), 2)).any():
            springs = (x[rest] for x in (both, targets, PROBE / steps))
            _, there[rest], losses[rest] = profile.pulled(self.problem, starts[rest], *springs)
        return moved()

    def ends_within(self, g2: float) -> Array:
        """The optimum, and then the different ends of starts that are at most `g2` worse."""
        ends, losses = self.optimum.ends, self.optimum.losses
        near = np.flatnonzero(np.isfinite(losses) & (losses <= self._slack(g2)))
        near = near[np.argsort(losses[near], kind="stable")]
        _, firsts = np.unique((ends[near] / SAME_POINT).round(), axis=0, return_index=True)
        kept = ends[near[np.sort(firsts)[:MAX_ORIGINS]]]
        return np.array([self.point, *map(self.problem.parameters.canonical, kept)])

    def rivals(self, g2: float = RIVAL_G2) -> list[Optimum]:
        """The separate optima that are at most `g2` worse, the best first."""
        problem = self.problem
        if not len(self.point) or len(ends := self.ends_within(g2)) == 1:
            return []
        telling = np.append(~self.undetermined & (not problem.redundant), problem.counts > 0)
        margins = SAME_POINT * profile.sizes_of(problem, self.point)
        values = profile.values_of(problem, ends)
        seen, found = [values[0]], list[Optimum]()

        def is_new(value: Array) -> bool:
            return bool((abs(np.array(seen) - value) > margins)[:, telling].any(axis=1).all())

        for end, value in zip(ends, values, strict=True):
            if len(seen) > 4 * MAX_RIVALS or len(found) == MAX_RIVALS:
                break
            if is_new(value):  # unless it only stalled on its way to a known optimum
                (point,), (loss,) = descents(
                    problem, profile.nudged(problem, end[None], self.generic[0])
                )
                point, loss = polish(problem.surface(), point, float(loss))
                point = problem.parameters.canonical(point)
                (settled,) = profile.values_of(problem, point[None])
                farthest = int((telling * abs(settled - values[0]) / margins).argmax())
                if (
                    is_new(settled)
                    and loss <= self._slack(g2)
                    and self._apart(point, loss, farthest)
                ):
                    hits = int(
                        np.isclose(self.optimum.losses, loss, SAME_POINT**2, SAME_FLOAT).sum()
                    )
                    found.append(self.optimum._replace(point=point, divergence=loss, hits=hits))
                seen += [value, settled]
        return sorted(found, key=lambda rival: rival.divergence)

    def _apart(self, point: Array, loss: float, quantity: int) -> bool:
        """Whether every fit is worse when a quantity is halfway from a point to the optimum."""
        pair = np.array([point, self.point])
        ends = profile.values_of(self.problem, pair)[:, quantity]
        spring = (
            np.full(2, x) for x in (quantity, ends.mean(), profile.STIFFNESS**0.5 / np.ptp(ends))
        )
        losses = profile.pulled(self.problem, pair, *spring)[2]
        return bool(losses.min() > max(loss, self.optimum.divergence) * (1 + BARRIER) + SAME_FLOAT)

    def determines(self, wider: Problem, cells: Array) -> bool:
        """Whether all the best models agree on some `cells` of a problem with more contexts."""
        there, quantities = Inference(wider, self.optimum, self.generic), len(self.point) + cells
        kept = (wider.shares > 0) | np.isin(np.arange(len(wider.counts)), cells)
        if len(there._span(kept)) > len(self.directions):
            return False
        ties = profile.values_of(wider, self.ends_within(0))[:, quantities]
        return not ((np.ptp(ties, axis=0) > SAME_POINT).any() or there._can_move(quantities).any())

    def parameter_intervals(self, level: float) -> dict[str, tuple[float, float]]:
        layout, ends = self.problem.parameters, self.intervals(level)
        places = np.flatnonzero(~self.undetermined)
        # The search stays a margin inside the bounds, which is no part of the answer.
        width = ends[:, 1:] - ends[:, :1]
        near = np.minimum(WEAK * width, SAME_FLOAT * np.maximum(abs(np.nan_to_num(ends)), 1))
        for inner, bound in zip(
            (layout.low, layout.high), layout.limits[:, layout.free], strict=True
        ):
            at = (ends > inner[places, None] - near) & (ends < inner[places, None] + near)
            ends = np.where(at, bound[places, None], ends)
        names = layout.free_names
        return {names[k]: (low, high) for k, (low, high) in zip(places, ends.tolist(), strict=True)}

    def intervals(
        self, level: float, wider: Problem | None = None, cells: Array | None = None
    ) -> Array:
        """By profile likelihood, for each parameter, or for `cells` of a `wider` problem."""
        from scipy.special import chdtri

        check_level(level)
        if self.problem.tables[0].n is None:
            raise AimaqError("Intervals depend on the number of answers. Give each table n=.")
        if np.isinf(least := self.optimum.divergence):
            raise AimaqError("No model of this family allows the data, so there are no intervals.")
        g2 = float(chdtri(1, 1 - float(level)))
        quantities = (
            np.flatnonzero(~self.undetermined) if cells is None else len(self.point) + cells
        )
        if cells is None and self.problem.redundant:  # one model in another form is no rival
            origins = np.array([self.point, *(rival.point for rival in self.rivals(g2))])
            scouts = origins[:0]
        else:
            explored, scouts = self._explored
            origins = explored.ends_within(g2)
        allowed, problem = g2 / (2 * self.problem.counts.sum()), wider or self.problem
        return profile.intervals(problem, origins, scouts, quantities, least, allowed, self.generic)

    @cached_property
    def _explored(self) -> tuple["Inference", Array]:
        """With more starts, since intervals reach into valleys that a fit need not find.

        The best few optima and some random points come with it, unless all the starts agreed.
        """
        problem, (*_, ends, losses) = self.problem, self.optimum
        if len(leaders(losses)) == 1:
            return self, ends[:0]
        if len(problem.groups) == 1 and not problem.redundant:
            points = problem.draw(np.random.default_rng(1), MORE_STARTS * usual_starts(problem))
            ends, losses = map(
                np.concatenate, zip((ends, losses), descents(problem, points), strict=True)
            )
        optimum = self.optimum._replace(ends=ends, losses=losses)
        scouts = np.vstack([ends[leaders(losses)], self.generic])
        return Inference(problem, optimum, self.generic), scouts
