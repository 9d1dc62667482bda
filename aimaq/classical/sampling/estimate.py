"""From weighted samples to probabilities with standard errors."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from aimaq._support.display import Sheet
from aimaq._support.errors import AimaqError, TooLargeError
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import cells_in, shape_of
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.sampling.random_worlds import relative_weights
from aimaq.core.query import Query
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Rows

UNSEEN_DRAWS = 2  # an outcome that was never drawn may well be as likely as so many samples
WIDEST = 0.5  # two such errors span all that a probability can be
EXACT_INSTEAD = "use the network's posterior_distribution, which is exact."


class Estimate(ProbabilityTable):
    """A table of probabilities that a sampler estimated.

    Args:
        values: the estimates.
        errors: their standard errors, which become the table `standard_error`.
        effective_samples: how many independent draws (for Gibbs, chains) they are worth.
        variables: the axes.
    """

    def __init__(
        self, values: Array, errors: Array, effective_samples: float, *variables: RandomVariable
    ) -> None:
        super().__init__(values, *variables)
        self.standard_error = self.unchecked(
            np.reshape(errors, self.values.shape), variables, (), "Standard error"
        )
        self.effective_samples = effective_samples

    def to_sheet(self, title: str = "", column: str = "") -> Sheet:
        sheet = super().to_sheet(title, column)
        rows = ((*row, error) for row, error in zip(sheet.rows, self.standard_error, strict=True))
        return sheet._replace(header=[*sheet.header, "Standard error"], rows=rows)

    def __repr__(self) -> str:
        return f"{super().__repr__()} ± {self.standard_error.values.max():.2g}"


class WeightedCounts:
    """How much weight some samples give to each outcome of a query: the book's vector W.

    The error comes from how independent *units* differ. A unit is one sample or, for Gibbs
    sampling, one chain. With u units, world number i belongs to unit i % u.

    Args:
        query: its bare variables are the axes of the outcomes.
        worlds: the samples.
        log_weights: the logarithm of each unit's weight.

    Attributes:
        weights: each unit's share of the total weight.
        means: the estimate for each outcome, as a flat table.
    """

    def __init__(self, query: Query, worlds: Rows, log_weights: Array) -> None:
        shape_of(query.axes)  # refuses a table that would be too large
        self._axes = query.axes
        weights = relative_weights(log_weights)
        self.weights = weights / weights.sum()
        self.log_total = float(log_weights.max() + np.log(weights.sum()))
        self.effective_samples = effective_size(log_weights)

        # For each unit and outcome that occurred together, the share of the unit's worlds with that
        # outcome. It is 1, except for the chains of Gibbs sampling.
        n_worlds, n_units = worlds.shape[0], len(log_weights)
        hits = np.flatnonzero(worlds.mask(query.wanted))
        self._cells, self._units = worlds.cells(query.axes)[hits], hits
        self._shares = np.ones(len(hits))
        if n_units < n_worlds:
            pairs, times = np.unique(self._cells * n_units + hits % n_units, return_counts=True)
            self._cells, self._units = np.divmod(pairs, n_units)
            lengths = n_worlds // n_units + (self._units < n_worlds % n_units)
            self._shares = times / lengths
        self.means = self._by_outcome(self.weights[self._units] * self._shares)

    def _by_outcome(self, terms: Array) -> Array:
        return np.bincount(self._cells, terms, cells_in(self._axes))

    def spread(self, weights: Array, centre: Array) -> Array:
        """For each outcome, the sum over the units of weight * (share - centre)^2.

        The square is multiplied out, so that units which never had the outcome need no entry.
        """
        terms = weights[self._units] * self._shares * (self._shares - 2 * centre[self._cells])
        return np.asarray(np.maximum(self._by_outcome(terms) + centre**2 * weights.sum(), 0))

    def estimate(self, variance: Array | float = 0, at_most: float = np.inf) -> Estimate:
        """The means with their standard errors.

        Args:
            variance: one that is known in another way. It counts where it is the larger.
            at_most: a limit on the number of effective samples, likewise.
        """
        effective_samples = min(self.effective_samples, at_most)
        # The usual variance of a weighted mean: the sum of weight^2 (share - mean)^2.
        variance = np.maximum(self.spread(self.weights**2, self.means), variance)
        unseen = (UNSEEN_DRAWS / effective_samples) ** 2
        errors = np.minimum(np.sqrt(variance + unseen), WIDEST)
        return Estimate(self.means, errors, effective_samples, *self._axes)


def effective_size(log_weights: Array) -> float:
    """How many equally weighted samples these are worth: Kish's (sum of w)^2 / sum of w^2."""
    weights = relative_weights(log_weights)
    return float(weights.sum() ** 2 / (weights @ weights))


def check_agreement(network: BayesianNetwork, query: Query, log_weights: Array) -> None:
    """Refuse a sample that has no weight at all."""
    if log_weights.max() == -np.inf:
        with suppress(TooLargeError):
            network.posterior_distribution([], query.evidence)  # raises if it is impossible
        raise AimaqError(
            "No sample agreed with the evidence, which is too rare for this sampler. Draw more "
            f"samples, or {EXACT_INSTEAD}"
        )
