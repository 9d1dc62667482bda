"""Model comparison. The task is in README.md. These imports suffice."""

from aimaq import RandomVariable
from aimaq.fitting import JointFamily, ObservedTable, compare
from aimaq.hilbert import HilbertFamily, Rotation


def better_theory(ab, ba):
    """The name of the family with the lower BIC, and its df."""
    raise NotImplementedError
