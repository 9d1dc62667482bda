"""The likelihood-ratio test of a family against a larger one."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aimaq._support.errors import AimaqError, check_count
from aimaq._support.numbers import Array, generator
from aimaq.data.observed import ObservedTable
from aimaq.fitting.result import FitResult
from aimaq.fitting.search.groups import search
from aimaq.fitting.search.multistart import usual_starts
from aimaq.fitting.search.workers import Workers, mapper, progress
from aimaq.fitting.uncertainty.bootstrap import SAME_G2
from aimaq.fitting.uncertainty.identifiability import WEAK, row_space
from aimaq.fitting.uncertainty.inference import NEAR_BOUND, Inference

NEGLIGIBLE_G2 = 0.01  # far above the precision of a fit, and far below any evidence
EVENTS_PER_PARAMETER = 10  # the usual rule for trusting chi-squared
ENOUGH_AS_LARGE = 20  # resamples that reach the G2 of the data, after which p is plainly not small
ROUND = 20  # resamples that are fitted between two looks at that count


class LikelihoodRatioTest(NamedTuple):
    """How much worse the restricted fit is, the parameters that it saves, and its p-value."""

    g2: float
    df: int
    p_value: float

    @property
    def is_bootstrapped(self) -> bool:
        """Whether the p-value comes from resamples, since Wilks' theorem does not apply."""
        return isinstance(self, _Bootstrapped)

    def __repr__(self) -> str:
        how = {_Bootstrapped: " by parametric bootstrap", _ByF: " by the F test"}.get(
            type(self), ""
        )
        numbers = f"G2 = {self.g2:.4f}, df = {self.df}, p = {self.p_value:.3g}"
        return f"Likelihood-ratio test: {numbers}{how}"


class _Bootstrapped(LikelihoodRatioTest):
    __slots__ = ()


class _ByF(LikelihoodRatioTest):
    __slots__ = ()


def likelihood_ratio_test(
    restricted: FitResult,
    full: FitResult,
    *,
    resamples: int = 200,
    seed: int = 0,
    workers: Workers = 1,
) -> LikelihoodRatioTest:
    """Test whether the data need the freedom that the `full` family adds.

    By Wilks' theorem, G2 follows chi-squared (for judgements, the F test is used). That fails if
    the restricted model lies on a bound of the full family, if it leaves a parameter meaningless,
    or if the answers are few. Then the p-value comes from up to so many `resamples` of the
    restricted model, and is at least 1 / (resamples + 1).

    It refuses fits of different data, and a restricted model that the full family does not hold.

    >>> from aimaq import RandomVariable
    >>> from aimaq.fitting import JointFamily, fit
    >>> A = RandomVariable("A")
    >>> family, table = JointFamily(A), ObservedTable([60, 40], A)
    >>> likelihood_ratio_test(fit(family, table, fixed={"P(A=True)": 0.5}), fit(family, table))
    Likelihood-ratio test: G2 = 4.0271, df = 1, p = 0.0448
    """
    if not (isinstance(restricted, FitResult) and isinstance(full, FitResult)):
        raise TypeError("Expected two results of fit: the restricted one, and then the full one.")
    check_count(resamples, "resamples")
    order, loss = _matching_cells(restricted, full), full.inference.problem.loss
    if not loss.has_n:
        raise AimaqError("The test depends on the number of answers. Give each table n=.")
    if (df := full.n_identifiable - restricted.n_identifiable) < 1:
        raise AimaqError(
            f"The restricted fit has {restricted.n_identifiable} identifiable parameters, but "
            f"expected fewer than the {full.n_identifiable} of the full one. Give the restricted "
            "fit first, or use compare."
        )
    expected = restricted.inference.predicted[order]
    worse, better = loss.deviance(loss(np.array([expected, full.inference.predicted])))
    if math.isinf(better):
        raise AimaqError("No model of the full family allows the data, so there is no test.")
    null = _within(full, expected, restricted.parameters)
    if worse < better - NEGLIGIBLE_G2:
        raise AimaqError(
            f"The full fit is worse than the restricted one, by G2 = {better - worse:.4f}. So it "
            "missed its optimum: fit it with more starts=."
        )

    g2 = max(float(worse - better), 0.0)
    p_value = loss.p_value(g2, df, full.n_identifiable)
    if math.isinf(g2) or (not restricted.at_bounds and _is_regular(null, full.n_identifiable)):
        return (_ByF if full.sse is not None else LikelihoodRatioTest)(g2, df, p_value)
    refit = partial(_resampled_g2, restricted.inference, full.inference, null.point, order)
    return _Bootstrapped(g2, df, _share_as_large(refit, g2, resamples, seed, workers))


def _matching_cells(restricted: FitResult, full: FitResult) -> Array:
    """For each cell of the full fit, its place in the restricted one."""
    ours, theirs = ([_identity(table) for table in fit.tables] for fit in (restricted, full))
    if sorted(ours) != sorted(theirs):
        raise AimaqError(
            "These are fits of different data, so their likelihoods cannot be compared. Fit both "
            "to the same tables. To pool groups, keep the groups and share all the parameters."
        )
    loss = restricted.inference.problem.loss
    cells = np.split(np.arange(len(loss.counts)), loss.firsts[1:])
    ranked = (sorted(range(len(tables)), key=tables.__getitem__) for tables in (theirs, ours))
    return np.concatenate([cells[own] for _, own in sorted(zip(*ranked, strict=True))])


def _identity(table: ObservedTable) -> tuple[Any, ...]:
    context = table.context, sorted(table.where.items())
    values = [list(map(str, variable.values)) for variable in table.variables]
    return str(context), values, table.n or 0, table.proportions.values.ravel().round(12).tolist()


def _within(full: FitResult, expected: Array, known: dict[str, float]) -> Inference:
    """The restricted model as one of the full family: its fit to that model's predictions."""
    problem, own = full.inference.problem, full.parameters
    tolerance = problem.loss.worse_by(full.inference.optimum.loss, NEGLIGIBLE_G2)
    tolerance -= full.inference.optimum.loss
    problem, parameters = problem.with_proportions(expected), problem.parameters
    names = ((parameters.names[k], parameters.plain_names[k]) for k in parameters.free)
    hint = np.array([known.get(name, known.get(plain, own[name])) for name, plain in names])
    for starts in (1, None):
        found = search(problem, starts, hints=parameters.points(hint)[None])
        if found.loss < tolerance:
            return Inference(problem, found)
    raise AimaqError(
        "The full family has no model that predicts what the restricted one does, so they are "
        "not nested. Use compare, with AIC, BIC or folds=."
    )


def _is_regular(null: Inference, n_identifiable: int) -> bool:
    """Whether Wilks' theorem applies at the restricted model.

    It must lie inside the full family, where every parameter matters. And there must be enough
    events, which are the answers other than each table's likeliest.
    """
    problem, point = null.problem, null.point[None]
    loss, constraints = problem.loss, problem.surface().constraints
    is_inside = not null.at_bounds.any()
    if constraints:
        is_inside &= bool((constraints(point)[0] > NEAR_BOUND).all())
    rank = len(row_space(problem, point, np.array(True), WEAK))
    events = loss.total - np.maximum.reduceat(loss.counts, loss.firsts).sum()
    has_enough = problem.is_judged or events >= EVENTS_PER_PARAMETER * n_identifiable
    return bool(is_inside and rank >= n_identifiable and has_enough)


def _resampled_g2(
    restricted: Inference, full: Inference, null: Array, order: Array, rng: np.random.Generator
) -> float:
    """The G2 of a study that the restricted model makes up, with both families searched in full."""
    observed = restricted.problem.loss.resampled(restricted.predicted, rng)
    losses = []
    for fit, own, truth in (
        (restricted, observed, restricted.point),
        (full, observed[order], null),
    ):
        problem = fit.problem.with_proportions(own)
        # A search that had to be longer for the data must be so here, or G2 would come out small.
        starts = fit.optimum.starts if fit.optimum.starts > usual_starts(problem) else None
        losses.append(search(problem, starts, int(rng.integers(2**32)), hints=truth[None]).loss)
    worse, better = full.problem.loss.deviance(np.array(losses))
    return float(worse - better)


def _share_as_large(
    resampled_g2: Callable[[np.random.Generator], float],
    g2: float,
    resamples: int,
    seed: int,
    workers: Workers,
) -> float:
    """A Monte Carlo p-value. It stops once that is plainly large (Besag & Clifford 1991)."""
    streams, as_large, done = generator(seed).spawn(resamples), 0, 0
    with mapper(workers) as run, progress(resamples, "resamples") as bar:
        for first in range(0, resamples, ROUND):
            for resampled in list(run(resampled_g2, streams[first : first + ROUND])):
                as_large, done = as_large + int(resampled >= g2 - SAME_G2), done + 1
                if as_large == ENOUGH_AS_LARGE:
                    return as_large / done
            bar.update(done - first)
    return (1 + as_large) / (1 + resamples)
