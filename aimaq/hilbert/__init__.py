"""Hilbert-space models, in which the order of questions matters (Busemeyer & Wang)."""

from aimaq.fitting.families.hilbert import HilbertFamily
from aimaq.hilbert.model import HilbertSpaceModel
from aimaq.hilbert.projection import projectors
from aimaq.hilbert.qq import QQTest, qq_test
from aimaq.hilbert.rotation import Rotation

__all__ = ["HilbertFamily", "HilbertSpaceModel", "QQTest", "Rotation", "projectors", "qq_test"]
