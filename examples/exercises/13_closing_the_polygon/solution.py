"""Closing the polygon: a worked solution."""

from aimaq import QuantumFullJointModel, RandomVariable


def can_vanish(joint):
    """Whether interference can remove the event altogether."""
    Path, Event = RandomVariable("Path", range(len(joint))), RandomVariable("Event")
    p = QuantumFullJointModel(joint, Path, Event).prior(Event.eq(True))
    # The amplitudes cancel when they close a polygon: none is longer than the others together.
    # The exception is two proportional columns, which cancel together and leave a constant.
    return p.minimize().value < 1e-12
