"""Dempster-Shafer theory: mass functions, their combination, and measures of uncertainty."""

from aimaq.belief.mass import MassFunction, TotalConflictError
from aimaq.belief.measures import (
    MEASURES,
    confusion,
    deng_entropy,
    discord,
    dissonance,
    george_pal_conflict,
    strife,
    weighted_hartley,
)

__all__ = [
    "MEASURES",
    "MassFunction",
    "TotalConflictError",
    "confusion",
    "deng_entropy",
    "discord",
    "dissonance",
    "george_pal_conflict",
    "strife",
    "weighted_hartley",
]
