"""Hindsight: a worked solution."""

from aimaq import CPT, RandomVariable
from aimaq.dynamics import HiddenMarkovModel, MarkovChain

Rain, Umbrella = RandomVariable("Rain"), RandomVariable("Umbrella")
weather = MarkovChain(CPT(Rain, 0.5), {True: 0.7, False: 0.3})
world = HiddenMarkovModel(weather, CPT(Umbrella, {True: 0.9, False: 0.2}, Rain))


def rain_on(day, seen):
    """The chance of rain on that day, given all that was seen."""
    # A day still to come is a day on which nothing was seen.
    unseen = [None] * (day - len(seen))
    return world.smooth([*seen, *unseen])[day][True]
