"""Ready-made models and published data. Each function's docstring gives its source."""

from aimaq.datasets.decisions import oil_wildcatter, prisoners_dilemma
from aimaq.datasets.gambles import GambleChoices, barkan_gambles
from aimaq.datasets.judgements import JudgementStudy, weather_judgements
from aimaq.datasets.networks import burglar_alarm, burglar_alarm_tables, burglary, cancer, sprinkler
from aimaq.datasets.questions import (
    CategorisationStudy,
    categorisation_studies,
    question_order_polls,
)
from aimaq.datasets.sure_thing import (
    PrisonersDilemmaStudy,
    SureThingStudy,
    gamble_studies,
    prisoners_dilemma_studies,
    two_stage_gamble,
)
from aimaq.datasets.textbook import dentist, dice, meningitis, weather

__all__ = [
    "CategorisationStudy",
    "GambleChoices",
    "JudgementStudy",
    "PrisonersDilemmaStudy",
    "SureThingStudy",
    "barkan_gambles",
    "burglar_alarm",
    "burglar_alarm_tables",
    "burglary",
    "cancer",
    "categorisation_studies",
    "dentist",
    "dice",
    "gamble_studies",
    "meningitis",
    "oil_wildcatter",
    "prisoners_dilemma",
    "prisoners_dilemma_studies",
    "question_order_polls",
    "sprinkler",
    "two_stage_gamble",
    "weather",
    "weather_judgements",
]
