"""Order effects in a plane: a worked solution."""

from math import cos, sin

from aimaq import RandomVariable
from aimaq.hilbert import HilbertSpaceModel, projectors


def yes_to_both(state, turn):
    """P(A, then B) and P(B, then A)."""
    A, B = RandomVariable("A"), RandomVariable("B")
    # The columns of a basis are the axes of the answers.
    bases = {A: [[1, 0], [0, 1]], B: [[cos(turn), -sin(turn)], [sin(turn), cos(turn)]]}
    model = HilbertSpaceModel(
        [cos(state), sin(state)], {v: projectors(basis) for v, basis in bases.items()}
    )
    return model.prior(A.eq(True), B.eq(True)), model.prior(B.eq(True), A.eq(True))
