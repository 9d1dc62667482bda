"""Maximum-likelihood fits of any family of models to observed tables, and their comparison."""

from aimaq.fitting.bootstrap import Bootstrap
from aimaq.fitting.comparison import Comparison, compare
from aimaq.fitting.family import Family
from aimaq.fitting.joint import JointFamily
from aimaq.fitting.observed import ObservedTable
from aimaq.fitting.result import FitResult, fit

__all__ = [
    "Bootstrap",
    "Comparison",
    "Family",
    "FitResult",
    "JointFamily",
    "ObservedTable",
    "compare",
    "fit",
]
