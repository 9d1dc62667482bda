"""Order effects in a plane. The task is in README.md. These imports suffice."""

from math import cos, sin

from aimaq import RandomVariable
from aimaq.hilbert import HilbertSpaceModel, projectors


def yes_to_both(state, turn):
    """P(A, then B) and P(B, then A)."""
    raise NotImplementedError
