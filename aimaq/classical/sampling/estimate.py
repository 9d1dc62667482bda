"""From weighted samples to probabilities with standard errors."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from aimaq._support.display import Sheet
from aimaq._support.errors import AimaqError, TooLargeError
from aimaq._support.numbers import Array
from aimaq._support.numbers.cells import cells_in, shape_of
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.sampling.random_worlds import scaled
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


class Tally:
    """The outcomes of a `query` in weighted `worlds`, with one weight for each independent unit.

    A unit is one sample, or a chain whose samples are interleaved with those of the others.
    """

    def __init__(self, query: Query, worlds: Rows, log_weights: Array) -> None:
        self._axes, units = query.axes, len(log_weights)
        shape_of(query.axes)  # refuses a table that would be too large
        self.weights = scaled(log_weights)
        self.weights /= self.weights.sum()
        hits = np.flatnonzero(worlds.mask(query.wanted))
        self._cells, self._units = worlds.cells(query.axes)[hits], hits
        self._shares = np.ones(len(hits))
        if units < (count := worlds.shape[0]):
            pairs, counts = np.unique(self._cells * units + hits % units, return_counts=True)
            self._cells, self._units = np.divmod(pairs, units)
            self._shares = counts / (count // units + (self._units < count % units))
        self.means = self._total(self.weights[self._units] * self._shares)
        self.effective_samples = effective(log_weights)

    def _total(self, terms: Array) -> Array:
        return np.bincount(self._cells, terms, cells_in(self._axes))

    def spread(self, weights: Array, centre: Array) -> Array:
        """For each outcome, the sum over the units of weight * (its share in it - centre)^2."""
        terms = weights[self._units] * self._shares * (self._shares - 2 * centre[self._cells])
        return np.asarray(np.maximum(self._total(terms) + centre**2 * weights.sum(), 0))

    def estimate(self, variance: Array | float = 0, at_most: float = np.inf) -> Estimate:
        """The means, with their own variance or, if it is larger, one that is known otherwise."""
        worth = min(self.effective_samples, at_most)
        variance = np.maximum(self.spread(self.weights**2, self.means), variance)
        errors = np.minimum(np.sqrt(variance + (UNSEEN_DRAWS / worth) ** 2), WIDEST)
        return Estimate(self.means, errors, worth, *self._axes)


def effective(log_weights: Array) -> float:
    """The number of equal weights that these are worth (Kish)."""
    weights = scaled(log_weights)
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
