"""How far some predictions are from the data. A fit minimises this loss."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aimaq._support.errors import AimaqError, check_size
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array
from aimaq.data.judgement import JudgedTable
from aimaq.data.observed import ObservedTable

FLOOR = 1e-13  # a predicted probability is taken as at least this, where it divides
# In judging a fit's scale, a rarer cell is weighted like this one, lest its rounding count.
RARE = 1e-4
LEAST_VARIANCE = 1e-12  # of judgements. Closer fits are all exact, and equally likely
MAX_ANSWERS = 10**9 - 1  # in one table: numpy's limit for dealing them out


class Residuals(NamedTuple):
    """A loss near some points, in the form of a least-squares problem.

    With J the `jacobian` and r the `residuals`, the gradient of the loss is -J'r, and J'J stands in
    for its Hessian. For counts, J'J is the Fisher information of one answer.
    """

    jacobian: Array
    """The weighted Jacobian of the predictions, with the shape (points, cells, parameters)."""
    residuals: Array
    """Observed less predicted, with the same weights, and the shape (points, cells)."""


class Loss(Immutable, ABC):
    """The data of some tables, whose cells all stand in one row.

    Attributes:
        sizes: how many cells each table has.
        counts: each cell's count. A table whose counts are all 0 takes no part in the loss.
        has_n: whether those are numbers of answers. If not, each table adds up to 1.
    """

    def __init__(self, tables: Sequence[ObservedTable]) -> None:
        self.sizes = np.array([len(table.proportions) for table in tables], int)
        counts = [table.proportions.values.ravel() * (table.n or 1) for table in tables]
        self.counts = np.concatenate(counts)
        self.has_n = tables[0].n is not None

    @cached_property
    def firsts(self) -> Array:
        """Where each table's cells begin."""
        return np.asarray(self.sizes.cumsum() - self.sizes)

    def table_totals(self, cells: Array) -> Array:
        """In place of each cell, the total of its table. The cells are on the second axis."""
        totals = np.add.reduceat(cells, self.firsts, axis=1)
        return totals.repeat(self.sizes, axis=1)

    @cached_property
    def total(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def answers(self) -> Array:
        """For each cell, the number of answers in its table."""
        return np.asarray(self.table_totals(self.counts[None])[0])

    @cached_property
    def observed(self) -> Array:
        """Each cell's proportion of its table."""
        return np.asarray(self.counts / np.where(self.answers > 0, self.answers, 1))

    @cached_property
    def shares(self) -> Array:
        """For each cell, its table's share of all the answers."""
        return np.asarray(self.answers / (self.total or 1))

    @property
    @abstractmethod
    def informative(self) -> Array:
        """The cells whose predictions the loss depends on directly."""

    @abstractmethod
    def __call__(self, predicted: Array, observed: Array | None = None) -> Array:
        """The loss of each row of predictions. It is infinite for a row that holds NaN.

        Each row may have its own `observed` proportions, as resamples do.
        """

    @abstractmethod
    def residuals(
        self, predicted: Array, jacobian: Array, observed: Array | None = None
    ) -> Residuals:
        """The same loss to second order."""

    @abstractmethod
    def precision(self, predicted: Array) -> Array:
        """How much an error in each prediction counts, roughly: 1 over its variance."""

    @abstractmethod
    def deviance(self, losses: Array | float) -> Array:
        """-2 log L at these losses, but for a constant."""

    @abstractmethod
    def p_value(self, g2: float, df: int, n_identifiable: int) -> float:
        """The chance that `df` needless parameters, of `n_identifiable`, gain so much G2."""

    @abstractmethod
    def worse_by(self, least: float, g2: float) -> float:
        """The loss at which -2 log L is higher by `g2` than at the loss `least`."""

    @abstractmethod
    def limit_of_interval(self, least: float, level: float, n_identifiable: int) -> float:
        """The highest loss that the data do not reject, at a confidence `level`."""

    @abstractmethod
    def resampled(self, predicted: Array, rng: np.random.Generator) -> Array:
        """The `observed` proportions of a new study of this size, if `predicted` is the truth."""

    @abstractmethod
    def folds(self, count: int, rng: np.random.Generator) -> Array:
        """The `counts` in so many parts, at random, with a row for each."""

    @abstractmethod
    def log_likelihood(self, predicted: Array, counts: Array) -> float:
        """That of some `counts` for these cells, under predictions that were fitted to ours."""


class KullbackLeibler(Loss):
    """For counts: the sum of share * observed * log(observed / predicted), which is G2 / 2n."""

    @property
    def informative(self) -> Array:
        return np.asarray(self.counts > 0)

    def __call__(self, predicted: Array, observed: Array | None = None) -> Array:
        from scipy.special import kl_div

        observed = self.observed if observed is None else observed
        divergence = kl_div(observed, np.maximum(predicted, 0)) @ self.shares
        return np.where(np.isnan(divergence), np.inf, np.maximum(divergence, 0))

    def residuals(
        self, predicted: Array, jacobian: Array, observed: Array | None = None
    ) -> Residuals:
        observed = self.observed if observed is None else observed
        weights = np.sqrt(self.shares / np.maximum(predicted, FLOOR))
        return Residuals(jacobian * weights[..., None], (observed - predicted) * weights)

    def precision(self, predicted: Array) -> Array:
        return np.asarray(1 / np.maximum(predicted, RARE))

    def deviance(self, losses: Array | float) -> Array:
        return np.asarray(2 * self.total * losses)

    def p_value(self, g2: float, df: int, n_identifiable: int) -> float:
        from scipy.special import chdtrc

        return float(chdtrc(df, g2))

    def worse_by(self, least: float, g2: float) -> float:
        return least + g2 / (2 * self.total)

    def limit_of_interval(self, least: float, level: float, n_identifiable: int) -> float:
        """G2 may rise by the quantile of chi-squared with 1 df (Wilks' theorem)."""
        from scipy.special import chdtri

        return self.worse_by(least, float(chdtri(1, 1 - level)))

    def resampled(self, predicted: Array, rng: np.random.Generator) -> Array:
        sizes = np.add.reduceat(self.counts, self.firsts).round().astype(int)
        tables = zip(sizes, np.split(predicted, self.firsts[1:]), strict=True)
        return np.concatenate([rng.multinomial(n, p / p.sum()) / n for n, p in tables])

    def folds(self, count: int, rng: np.random.Generator) -> Array:
        """Each table's answers are dealt out like cards."""
        dealt, hands = 0, []
        for table in np.split(self.counts.round(9), self.firsts[1:]):
            fractions, whole = np.modf(table)
            deck, total = whole.astype(int), int(whole.sum())
            check_size(total, "Dealing out a table", "Use AIC instead.", MAX_ANSWERS, "answers")
            hand = np.tile(fractions / count, (count, 1))  # of weighted or rounded counts
            # The deal goes on where the last table left off, so that small tables fill all folds.
            for k in range(min(count, total)):
                cards = rng.multivariate_hypergeometric(deck, len(range(k, total, count)))
                hand[(dealt + k) % count] += cards
                deck -= cards
            dealt += total
            hands.append(hand)
        return np.hstack(hands)

    def log_likelihood(self, predicted: Array, counts: Array) -> float:
        """The sum of n log p, without the multinomial coefficients."""
        from scipy.special import xlogy

        return float(xlogy(counts, predicted)[counts > 0].sum())


class Hellinger(KullbackLeibler):
    """Like that divergence near a good fit, but finite where a prediction is 0."""

    def __call__(self, predicted: Array, observed: Array | None = None) -> Array:
        losses = (self._differences(predicted, observed) ** 2).sum(axis=1) / 2
        return np.where(np.isnan(losses), np.inf, losses)

    def residuals(
        self, predicted: Array, jacobian: Array, observed: Array | None = None
    ) -> Residuals:
        weighted = super().residuals(predicted, jacobian).jacobian
        return Residuals(weighted, self._differences(predicted, observed))

    @staticmethod
    def like(loss: Loss) -> "Hellinger":
        """For the same data."""
        other = object.__new__(Hellinger)
        other.__setstate__(loss.__getstate__())
        return other

    def _differences(self, predicted: Array, observed: Array | None) -> Array:
        observed = self.observed if observed is None else observed
        roots = np.sqrt(np.maximum(predicted, FLOOR))
        return np.asarray(2 * np.sqrt(self.shares) * (np.sqrt(observed) - roots))


class SquaredError(Loss):
    """For judgements: the mean squared error. It is the fitted variance of their normal errors.

    Each judgement is a table with the count 1, and its value is the first of its two cells.
    """

    def __init__(self, tables: Sequence[ObservedTable]) -> None:
        super().__init__(tables)
        vars(self)["has_n"] = True

    @property
    def informative(self) -> Array:
        return np.asarray(self.shares > 0)

    def _errors(self, predicted: Array, observed: Array | None) -> Array:
        observed = self.observed if observed is None else observed
        return np.asarray(observed[..., ::2] - predicted[..., ::2])

    def __call__(self, predicted: Array, observed: Array | None = None) -> Array:
        losses = self._errors(predicted, observed) ** 2 @ self.shares[::2]
        return np.where(np.isnan(losses), np.inf, losses)

    def residuals(
        self, predicted: Array, jacobian: Array, observed: Array | None = None
    ) -> Residuals:
        weights = np.sqrt(2 * self.shares[::2])
        errors = self._errors(predicted, observed)
        return Residuals(jacobian[:, ::2] * weights[:, None], errors * weights)

    def precision(self, predicted: Array) -> Array:
        return np.ones_like(predicted)

    def deviance(self, losses: Array | float) -> Array:
        variance = np.maximum(losses, LEAST_VARIANCE)
        return np.asarray(self.total * (np.log(2 * np.pi * variance) + 1))

    def _residual_df(self, n_identifiable: int) -> int:
        if (df := round(self.total) - n_identifiable) < 1:
            raise AimaqError(
                f"With {n_identifiable} parameters for {self.total:g} judgements, nothing is left "
                "to tell how large their errors are. Add judgements, or fix some parameters."
            )
        return df

    def p_value(self, g2: float, df: int, n_identifiable: int) -> float:
        """By the F test, which allows for the error of the fitted variance."""
        from scipy.special import fdtrc

        left = self._residual_df(n_identifiable)
        return float(fdtrc(df, left, np.expm1(g2 / self.total) * left / df))

    def worse_by(self, least: float, g2: float) -> float:
        return least + max(least, LEAST_VARIANCE) * math.expm1(g2 / self.total)

    def limit_of_interval(self, least: float, level: float, n_identifiable: int) -> float:
        """The F test with 1 df must not reject it."""
        from scipy.special import fdtri

        left = self._residual_df(n_identifiable)
        return least + max(least, LEAST_VARIANCE) * float(fdtri(1, left, level)) / left

    def resampled(self, predicted: Array, rng: np.random.Generator) -> Array:
        values = rng.normal(predicted[::2], np.sqrt(self(predicted)))
        return np.column_stack([values, 1 - values]).ravel()

    def folds(self, count: int, rng: np.random.Generator) -> Array:
        """Whole judgements are dealt out."""
        fold = (rng.permutation(len(self.sizes)) % count).repeat(2)
        return np.asarray(self.counts * (fold == np.arange(count)[:, None]))

    def log_likelihood(self, predicted: Array, counts: Array) -> float:
        """The logarithm of the normal density, with the variance of our own errors."""
        variance = max(float(self(predicted)), LEAST_VARIANCE)
        is_answered = counts[::2] + counts[1::2] > 0
        errors = self._errors(predicted, counts)[is_answered]
        deviances = np.log(2 * np.pi * variance) + errors**2 / variance
        return -float(deviances.sum()) / 2


def loss_of(tables: Sequence[ObservedTable]) -> Loss:
    return (SquaredError if isinstance(tables[0], JudgedTable) else KullbackLeibler)(tables)
