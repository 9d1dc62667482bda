"""An experiment on dynamic inconsistency: people plan one choice, and then make another."""

from typing import NamedTuple

import numpy as np

from aimaq._support.numbers import Array
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import ObservedTable

Won, Plan, Final, Take = map(RandomVariable, ["Won", "Plan", "Final", "Take"])

# (gain, loss, whether the first gamble was won): the counts over (Plan, Final).
_COUNTS = {
    (80, -100, False): (64, 15, 24, 97),
    (100, -120, False): (91, 15, 33, 61),
    (100, -100, False): (106, 18, 21, 55),
    (120, -100, True): (113, 22, 10, 55),
    (140, -100, True): (95, 23, 11, 71),
    (160, -140, False): (118, 17, 20, 45),
    (160, -100, False): (113, 15, 32, 40),
    (180, -200, True): (60, 24, 7, 109),
    (180, -100, False): (131, 8, 27, 34),
    (200, -220, True): (56, 36, 14, 94),
    (200, -200, True): (88, 23, 13, 76),
    (200, -180, False): (101, 11, 36, 52),
    (200, -160, False): (122, 16, 22, 40),
    (200, -140, True): (94, 26, 12, 68),
    (200, -120, True): (127, 20, 8, 45),
    (200, -100, False): (67, 2, 15, 16),
    (200, -100, True): (132, 23, 7, 38),
}


class GambleChoices(NamedTuple):
    """Whether people would take a gamble again, before and after they learnt how it went."""

    plans: list[ObservedTable]
    """For each gamble, Take. Its `where` gives the `gain` and the `loss`, which is negative."""
    finals: list[ObservedTable]
    """For each gamble and each way that it went, Take given Won, with the same `where`."""
    trials: ObservedTable
    """The same answers over (Won, Plan, Final), with all the gambles together."""


def barkan_gambles() -> GambleChoices:
    """100 people's plans and final choices in 33 trials each, pooled. Money is in hundreds.

    Barkan & Busemeyer (2003), counted from the trials in the repository jbusemey/ChoiceModeling.

    >>> plans, finals, trials = barkan_gambles()
    >>> len(plans), len(finals), finals[0].label
    (16, 17, 'P(Take given Won=False) where gain=0.8, loss=-1')
    """
    planned: dict[tuple[int, int], Array] = {}
    finals, trials = [], np.zeros((2, 2, 2))
    for (gain, loss, won), counts in _COUNTS.items():
        both = np.reshape(counts, (2, 2))
        planned[gain, loss] = planned.get((gain, loss), 0) + both.sum(axis=1)
        where = _payoffs(gain, loss)
        finals.append(ObservedTable(both.sum(axis=0), Take, given=Won.eq(won), where=where))
        trials[Won.offset(won)] += both
    plans = [ObservedTable(n, Take, where=_payoffs(*gamble)) for gamble, n in planned.items()]
    return GambleChoices(plans, finals, ObservedTable(trials, Won, Plan, Final))


def _payoffs(gain: int, loss: int) -> dict[str, float]:
    return {"gain": gain / 100, "loss": loss / 100}
