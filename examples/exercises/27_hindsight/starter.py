"""Hindsight. The task is in README.md. These imports suffice."""

from aimaq import CPT, RandomVariable
from aimaq.dynamics import HiddenMarkovModel, MarkovChain


def rain_on(day, seen):
    """The chance of rain on that day, given all that was seen."""
    raise NotImplementedError
