"""Look-ahead samples: worlds that explain the evidence, however unlikely they are beforehand.

This is importance sampling. Each variable is drawn from its CPT times *hints*, which say how well
each of its values would explain the evidence below it. The hints come from mini-bucket elimination
(Dechter & Rish 2003), and may be rough. That only costs efficiency, since each world's weight is
its true probability over the chance of drawing it.

In case the hints mislead, some worlds trust them only in part or not at all. That is a defensive
mixture (Hesterberg 1995).
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from aimaq._support.numbers import Array, shares
from aimaq._support.numbers.cells import cells_in
from aimaq.classical.cpt import CPT
from aimaq.classical.engine.semirings import logarithm
from aimaq.classical.sampling.random_worlds import (
    Assignment,
    LogFactor,
    RowSampler,
    cases_of,
    context_of,
    draw_forward,
    factor_of,
    log_product,
    relative_weights,
    table_factor,
    worlds_at,
    worlds_with,
)
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Rows

MAX_HINT = 2**12  # cells of a table on the way, unless a CPT itself has more
MAX_SPLIT = 2**20  # a proposition with more outcomes gives no hint before its last variable
TRUST = np.array([0, 0.5, 1])  # each world raises the hints to one of these powers
SHARES = np.array([0.1, 0.2, 0.7])  # of the worlds, for each power


def look_ahead_sample(
    cpts: Sequence[CPT],
    assigned: Assignment,
    evidence: Sequence[LogFactor],
    count: int,
    rng: np.random.Generator,
) -> tuple[Rows, Array]:
    """`count` worlds, and the logarithms of their weights, whose mean estimates P(evidence).

    Args:
        cpts: the network's tables, parents first.
        assigned: the values of the evidence variables.
        evidence: the factors whose product is the likelihood of the evidence.
    """
    own = {cpt.variable: factor_of(cpt, assigned) for cpt in cpts if cpt.variable not in assigned}
    hints, worlds = _hints(own, evidence), worlds_with(assigned, count)
    trust = rng.choice(len(TRUST), count, p=SHARES)
    # How much likelier each level of trust is to draw each world than forward sampling is.
    odds = np.zeros((len(TRUST), count))
    for cpt in cpts:
        variable = cpt.variable
        if hints.get(variable):
            odds += _draw_with_hints(variable, own[variable], hints[variable], trust, worlds, rng)
        elif variable in own:
            draw_forward(cpt, worlds, rng)
    mixture = np.logaddexp.reduce(odds + np.log(SHARES)[:, None])
    return worlds, log_product(evidence, worlds) - mixture


def _draw_with_hints(
    variable: RandomVariable,
    own: LogFactor,
    hints: Sequence[LogFactor],
    trust: Array,
    worlds: Rows,
    rng: np.random.Generator,
) -> Array:
    """Draw the variable. Gives the log odds of that value against the CPT's, for each trust."""
    size, context = variable.size, context_of([own, *hints], [variable])
    column = np.empty(worlds.shape, np.min_scalar_type(size))
    odds = np.empty((len(TRUST), len(column)))
    for members, case, cases in cases_of(context, [variable], worlds):
        prior, hint = own.logs(cases).reshape(-1, size), log_product(hints, cases).reshape(-1, size)
        weights = relative_weights(
            np.stack([prior + power * hint if power else prior for power in TRUST])
        )
        weights = np.where(weights.any(axis=-1, keepdims=True), weights, weights[0])  # a dead end
        column[members] = RowSampler(weights.reshape(-1, size)).draw(
            trust[members] * len(prior) + case, rng
        )
        gains = logarithm(shares(weights)) - np.where(prior > -np.inf, prior, 0)
        gains = np.where(prior > -np.inf, gains, 0).reshape(len(TRUST), -1)
        odds[:, members] = gains.take(case * size + column[members], axis=1)
    worlds.columns[variable] = column
    return odds


def _hints(
    own: dict[RandomVariable, LogFactor], evidence: Sequence[LogFactor]
) -> dict[RandomVariable, list[LogFactor]]:
    """For each variable, factors over it and earlier ones that stand for the evidence below.

    It is variable elimination from the last variable up. Factors that are too large to multiply
    are treated as independent, as in Dechter's mini-buckets.
    """
    place = {variable: i for i, variable in enumerate(own)}
    buckets: dict[RandomVariable, list[LogFactor]] = {variable: [] for variable in own}
    priors = _rough_priors(own)

    def put(factor: LogFactor) -> None:
        if factor.variables:
            buckets[max(factor.variables, key=place.__getitem__)].append(factor)

    for factor in evidence:
        put(factor)
    for variable, cpt in reversed(own.items()):
        groups: list[tuple[set[RandomVariable], list[LogFactor]]] = []
        family = set(cpt.variables)
        room = max(MAX_HINT, cells_in(family))
        for factor in buckets[variable]:
            if cells_in(family.union(factor.variables)) > room:
                if cells_in(factor.variables) > MAX_SPLIT:
                    continue
                put(_averaged(factor, [v for v in factor.variables if v not in family], priors))
                factor = _averaged(factor, [v for v in factor.variables if v in family], priors)
            fitting = (g for g in groups if cells_in(g[0].union(factor.variables)) <= room)
            group = next(fitting, None)
            if group is None:
                group = set(family), [cpt]
                groups.append(group)
            group[0].update(factor.variables)
            group[1].append(factor)
        for _, factors in groups:
            put(_summed(factors, context_of(factors, [variable])))
    return buckets


def _rough_priors(own: dict[RandomVariable, LogFactor]) -> dict[RandomVariable, LogFactor]:
    """Each variable's distribution, if its parents were independent."""
    priors: dict[RandomVariable, LogFactor] = {}
    for variable, cpt in own.items():
        priors[variable] = _averaged(cpt, [variable], priors)
    return priors


def _averaged(
    factor: LogFactor, kept: Sequence[RandomVariable], priors: dict[RandomVariable, LogFactor]
) -> LogFactor:
    """The mean of a factor over its variables that are not `kept`."""
    return _summed([factor, *(priors[v] for v in factor.variables if v not in kept)], kept)


def _summed(factors: Sequence[LogFactor], kept: Sequence[RandomVariable]) -> LogFactor:
    """The product of the factors, summed over their variables that are not `kept`."""
    logs = log_product(factors, worlds_at([*kept, *context_of(factors, kept)]))
    return table_factor(kept, np.logaddexp.reduce(logs.reshape(cells_in(kept), -1), axis=1))
