"""Worlds that explain the evidence, however unlikely they are beforehand.

A sampler that draws forward cannot know what it has missed. So scouts look ahead: each variable
is drawn from its CPT times hints of how well each value would explain the evidence below it. The
hints come from variable elimination with small tables, and so may be rough. That only costs
efficiency, since each scout is weighed by its true probability (importance sampling).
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
    Factor,
    Urns,
    cases_of,
    context_of,
    draw_forward,
    factor_of,
    log_product,
    scaled,
    tabled,
    worlds_at,
    worlds_with,
)
from aimaq.core.variable import RandomVariable
from aimaq.core.worlds import Rows

MAX_HINT = 2**12  # cells of a table on the way, unless a CPT itself has more
MAX_SPLIT = 2**20  # a proposition with more outcomes gives no hint before its last variable
TRUST = np.array([0, 0.5, 1])  # a scout raises the hints to one of these powers, as they may err
SHARES = np.array([0.1, 0.2, 0.7])  # of the scouts, for each power


def scout(
    cpts: Sequence[CPT],
    assigned: Assignment,
    evidence: Sequence[Factor],
    count: int,
    rng: np.random.Generator,
) -> tuple[Rows, Array]:
    """Worlds with the logarithms of their weights, whose mean estimates P(evidence)."""
    own = {cpt.variable: factor_of(cpt, assigned) for cpt in cpts if cpt.variable not in assigned}
    hints, worlds = _hints(own, evidence), worlds_with(assigned, count)
    kind = rng.choice(len(TRUST), count, p=SHARES)
    # How much likelier each kind of scout is to draw each world than forward sampling is.
    odds = np.zeros((len(TRUST), count))
    for cpt in cpts:
        if hints.get(variable := cpt.variable):
            odds += _draw_with_hints(variable, own[variable], hints[variable], kind, worlds, rng)
        elif variable in own:
            draw_forward(cpt, worlds, rng)
    mixture = np.logaddexp.reduce(odds + np.log(SHARES)[:, None])
    return worlds, log_product(evidence, worlds) - mixture


def _draw_with_hints(
    variable: RandomVariable,
    own: Factor,
    hints: Sequence[Factor],
    kind: Array,
    worlds: Rows,
    rng: np.random.Generator,
) -> Array:
    """Draw the variable, and give each kind of scout's log odds of that value against the CPT's."""
    size, context = variable.size, context_of([own, *hints], [variable])
    column = np.empty(worlds.shape, np.min_scalar_type(size))
    odds = np.empty((len(TRUST), len(column)))
    for members, case, cases in cases_of(context, [variable], worlds):
        prior, hint = own.logs(cases).reshape(-1, size), log_product(hints, cases).reshape(-1, size)
        weights = scaled(np.stack([prior + power * hint if power else prior for power in TRUST]))
        weights = np.where(weights.any(axis=-1, keepdims=True), weights, weights[0])  # a dead end
        column[members] = Urns(weights.reshape(-1, size)).draw(
            kind[members] * len(prior) + case, rng
        )
        gains = logarithm(shares(weights)) - np.where(prior > -np.inf, prior, 0)
        gains = np.where(prior > -np.inf, gains, 0).reshape(len(TRUST), -1)
        odds[:, members] = gains.take(case * size + column[members], axis=1)
    worlds.columns[variable] = column
    return odds


def _hints(
    own: dict[RandomVariable, Factor], evidence: Sequence[Factor]
) -> dict[RandomVariable, list[Factor]]:
    """For each variable, factors over it and earlier ones that stand for the evidence below.

    It is variable elimination from the last variable up. Factors that are too large to multiply
    are treated as independent, as in Dechter's mini-buckets.
    """
    place = {variable: i for i, variable in enumerate(own)}
    buckets: dict[RandomVariable, list[Factor]] = {variable: [] for variable in own}
    priors = _rough_priors(own)

    def put(factor: Factor) -> None:
        if factor.variables:
            buckets[max(factor.variables, key=place.__getitem__)].append(factor)

    for factor in evidence:
        put(factor)
    for variable, cpt in reversed(own.items()):
        groups: list[tuple[set[RandomVariable], list[Factor]]] = []
        family = set(cpt.variables)
        room = max(MAX_HINT, cells_in(family))
        for factor in buckets[variable]:
            if cells_in(family.union(factor.variables)) > room:
                if cells_in(factor.variables) > MAX_SPLIT:
                    continue
                put(_averaged(factor, [v for v in factor.variables if v not in family], priors))
                factor = _averaged(factor, [v for v in factor.variables if v in family], priors)
            fitting = (g for g in groups if cells_in(g[0].union(factor.variables)) <= room)
            if (group := next(fitting, None)) is None:
                groups.append(group := (set(family), [cpt]))
            group[0].update(factor.variables)
            group[1].append(factor)
        for _, factors in groups:
            put(_summed(factors, context_of(factors, [variable])))
    return buckets


def _rough_priors(own: dict[RandomVariable, Factor]) -> dict[RandomVariable, Factor]:
    """Each variable's distribution, if its parents were independent."""
    priors: dict[RandomVariable, Factor] = {}
    for variable, cpt in own.items():
        priors[variable] = _averaged(cpt, [variable], priors)
    return priors


def _averaged(
    factor: Factor, kept: Sequence[RandomVariable], priors: dict[RandomVariable, Factor]
) -> Factor:
    """The mean of a factor over its variables that are not `kept`."""
    return _summed([factor, *(priors[v] for v in factor.variables if v not in kept)], kept)


def _summed(factors: Sequence[Factor], kept: Sequence[RandomVariable]) -> Factor:
    """The product of the factors, summed over their variables that are not `kept`."""
    logs = log_product(factors, worlds_at([*kept, *context_of(factors, kept)]))
    return tabled(kept, np.logaddexp.reduce(logs.reshape(cells_in(kept), -1), axis=1))
