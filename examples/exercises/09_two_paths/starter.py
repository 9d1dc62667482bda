"""Two paths. The task is in README.md. These imports suffice."""

from aimaq import QuantumFullJointModel, RandomVariable


def play_again(win, lose, theta):
    """The probability of playing when the first result is unknown."""
    raise NotImplementedError
