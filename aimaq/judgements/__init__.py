"""Theories of the probabilities that people state."""

from aimaq.data.judgement import Judgement
from aimaq.judgements.model import JudgementModel
from aimaq.judgements.noisy import NoisyModel
from aimaq.judgements.sequential import SequentialModel

__all__ = ["Judgement", "JudgementModel", "NoisyModel", "SequentialModel"]
