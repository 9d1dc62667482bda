"""All that can be said of one fit, each part worked out when it is first needed."""

from functools import cached_property

import numpy as np

from aimaq._support.errors import AimaqError
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, is_real
from aimaq._support.tolerances import SAME_FLOAT
from aimaq.fitting.search.descent import STALL
from aimaq.fitting.search.losses import FLOOR
from aimaq.fitting.search.multistart import Optimum, descents, leaders, usual_starts
from aimaq.fitting.search.problem import Problem
from aimaq.fitting.uncertainty.identifiability import (
    WEAK,
    can_move,
    identified_directions,
    undetermined,
)
from aimaq.fitting.uncertainty.profile import Profile, intervals
from aimaq.fitting.uncertainty.quantities import quantities_at
from aimaq.fitting.uncertainty.rivals import SAME_POINT, ends_within, rivals

RIVAL_G2 = 2  # an optimum this near the best is as plausible as a model with one parameter more
GENERIC_POINTS = 3
MORE_STARTS = 2  # for intervals, times the usual number


def check_level(level: float) -> None:
    if not (is_real(level) and 0 < level < 1):
        raise AimaqError(
            f"Found level={level!r}, but expected a number between 0 and 1, such as 0.95."
        )


class Inference(Immutable):
    """A `problem` with its `optimum`, which lies at `point`."""

    def __init__(self, problem: Problem, optimum: Optimum) -> None:
        self.problem, self.optimum, self.point = problem, optimum, optimum.point

    @cached_property
    def generic(self) -> Array:
        """A few random points, at which nothing special happens."""
        return self.problem.draw(np.random.default_rng(0), GENERIC_POINTS)

    @cached_property
    def tied_loss(self) -> float:
        """The highest loss that ties with the optimum's, given how precise a descent is."""
        return self.optimum.loss * (1 + 10 * STALL) + SAME_FLOAT

    @cached_property
    def values(self) -> Array:
        """All the parameters. One that has reached a bound is on it, if that fits as well."""
        parameters = self.problem.parameters
        point = parameters.on_bounds(self.point)
        if (point != self.point).any() and self.problem.losses(point[None])[0] > self.tied_loss:
            point = self.point
        return parameters.complete(point)

    @cached_property
    def predicted(self) -> Array:
        """Each cell's probability at the optimum."""
        (predicted,) = self.problem.predictions(self.point[None])
        # Only the model can tell a tiny probability from the rounding of an impossible answer.
        if np.isnan(predicted).any() or (predicted[self.problem.loss.informative] <= FLOOR).any():
            return self.problem.by_model(self.point)
        return np.asarray(np.maximum(predicted, 0))

    @cached_property
    def n_cells(self) -> int:
        """The cells that some model of the family can fill, less one for each table."""
        points = np.vstack([self.generic, self.point])
        possible = (self.problem.predictions(points) > FLOOR).any(axis=0)
        return int((possible | self.problem.loss.informative).sum()) - len(self.problem.tables)

    @cached_property
    def directions(self) -> Array:
        """The directions in which the parameters change the predictions, a row each."""
        counted = self.problem.loss.shares > 0
        return identified_directions(self.problem, self.point, self.generic, counted)

    @cached_property
    def ties(self) -> Array:
        """The optimum, and the different ends of descents that fit as well."""
        return ends_within(self.problem, self.optimum, self.tied_loss)

    @cached_property
    def undetermined(self) -> Array:
        """For each free parameter, whether it can change without changing the fit."""
        return undetermined(self.problem, self.ties, self.directions, self.tied_loss)

    def alternatives(self) -> list[Optimum]:
        """The separate optima that are about as plausible as the best."""
        loss = self.problem.loss
        return self._rivals(
            loss.worse_by(self.tied_loss, RIVAL_G2) if loss.has_n else self.tied_loss
        )

    def _rivals(self, limit: float) -> list[Optimum]:
        if not len(self.point) or len(ends_within(self.problem, self.optimum, limit)) == 1:
            return []
        return rivals(self.problem, self.optimum, limit, self.undetermined, self.generic[0])

    def determines(self, wider: Problem, cells: Array) -> bool:
        """Whether all the best models agree on some `cells` of a problem with more contexts."""
        quantities = len(self.point) + cells
        kept = (wider.loss.shares > 0) | np.isin(np.arange(len(wider.loss.counts)), cells)
        if len(identified_directions(wider, self.point, self.generic, kept)) > len(self.directions):
            return False
        if (np.ptp(quantities_at(wider, self.ties)[:, quantities], axis=0) > SAME_POINT).any():
            return False
        return not can_move(wider, quantities, self.point, self.tied_loss).any()

    def parameter_intervals(self, level: float) -> dict[str, tuple[float, float]]:
        """By profile likelihood, for each parameter that the data determine."""
        profile = self._profile(self.problem, level)
        limit = self.tied_loss + profile.allowance
        places = np.flatnonzero(~self.undetermined)
        if self.problem.redundant:  # one model in another form is no rival
            inside = np.array([self.point, *(rival.point for rival in self._rivals(limit))])
            ends = intervals(profile, places, inside, extra_starts=inside[:0])
        else:
            ends = self._intervals(profile, places)
        ends = self._reaching_bounds(places, ends)
        names = self.problem.parameters.free_names
        return {names[k]: (low, high) for k, (low, high) in zip(places, ends.tolist(), strict=True)}

    def cell_intervals(self, level: float, wider: Problem, cells: Array) -> Array:
        """Likewise for some `cells` of a problem with more contexts, with the shape (cells, 2)."""
        return self._intervals(self._profile(wider, level), len(self.point) + cells)

    def _profile(self, problem: Problem, level: float) -> Profile:
        check_level(level)
        loss, least = self.problem.loss, self.optimum.loss
        if not loss.has_n:
            raise AimaqError("Intervals depend on the number of answers. Give each table n=.")
        if np.isinf(least):
            raise AimaqError("No model of this family allows the data, so there are no intervals.")
        limit = loss.limit_of_interval(least, float(level), len(self.directions))
        return Profile(problem, least, limit - least, self.generic)

    def _intervals(self, profile: Profile, quantities: Array) -> Array:
        optimum, extra_starts = self._explored
        inside = ends_within(self.problem, optimum, self.tied_loss + profile.allowance)
        return intervals(profile, quantities, inside, extra_starts)

    def _reaching_bounds(self, places: Array, ends: Array) -> Array:
        """The search stays a margin inside the bounds, which is no part of the answer."""
        parameters = self.problem.parameters
        widths = ends[:, 1:] - ends[:, :1]
        near = np.minimum(WEAK * widths, SAME_FLOAT * np.maximum(abs(np.nan_to_num(ends)), 1))
        bounds = parameters.limits[:, parameters.free]
        for inner, bound in zip((parameters.low, parameters.high), bounds, strict=True):
            at_bound = (ends > inner[places, None] - near) & (ends < inner[places, None] + near)
            ends = np.where(at_bound, bound[places, None], ends)
        return ends

    @cached_property
    def _explored(self) -> tuple[Optimum, Array]:
        """The optimum with more descents, since intervals reach into valleys that a fit need not.

        With it come extra starts: the best few optima and some random points. If all the descents
        agreed, there is one valley, and so there are none.
        """
        problem, ends, losses = self.problem, self.optimum.ends, self.optimum.losses
        if len(leaders(losses)) == 1:
            return self.optimum, ends[:0]
        if len(problem.groups) == 1 and not problem.redundant:
            points = problem.draw(np.random.default_rng(1), MORE_STARTS * usual_starts(problem))
            more_ends, more_losses = descents(problem, points)
            ends, losses = np.vstack([ends, more_ends]), np.append(losses, more_losses)
        extra_starts = np.vstack([ends[leaders(losses)], self.generic])
        return self.optimum._replace(ends=ends, losses=losses), extra_starts
