"""Fitting a phase. The task is in README.md. These imports suffice."""

from aimaq import QuantumFullJointModel, RandomVariable


def phase_for(win, lose, unknown):
    """The phase difference that explains `unknown`, or None."""
    raise NotImplementedError
