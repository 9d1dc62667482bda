"""Ready-made models and published data. Each function's docstring gives its source."""

from aimaq.datasets.sure_thing import (
    PrisonersDilemmaStudy,
    SureThingStudy,
    gamble_studies,
    prisoners_dilemma_studies,
    two_stage_gamble,
)
from aimaq.datasets.textbook import dentist, dice, meningitis, weather

__all__ = [
    "PrisonersDilemmaStudy",
    "SureThingStudy",
    "dentist",
    "dice",
    "gamble_studies",
    "meningitis",
    "prisoners_dilemma_studies",
    "two_stage_gamble",
    "weather",
]
