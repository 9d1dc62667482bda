"""Classical and quantum-like probability, with the interfaces of AIMA."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from aimaq.classical.cpt import CPT
from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.classical.model import ClassicalModel
from aimaq.classical.network import BayesianNetwork
from aimaq.core.derivation import Derivation
from aimaq.core.domain import (
    ArbitraryTokenDomain,
    BooleanDomain,
    Domain,
    FiniteDomain,
    FiniteIntegerDomain,
)
from aimaq.core.errors import AimaqError, ImpossibleEvidenceError, TooLargeError
from aimaq.core.model import ProbabilityModel
from aimaq.core.proposition import (
    AssignmentProposition,
    ConjunctiveProposition,
    DisjunctiveProposition,
    EquivalentProposition,
    IntegerSumProposition,
    NotProposition,
    Proposition,
    SubsetProposition,
)
from aimaq.core.table import ProbabilityTable
from aimaq.core.variable import DerivedVariable, RandomVariable
from aimaq.decision.diagram import InfluenceDiagram
from aimaq.decision.nodes import Decision, Utility
from aimaq.decision.quantum import QuantumInfluenceDiagram
from aimaq.quantum.distribution import QuantumDistribution
from aimaq.quantum.model import QuantumFullJointModel
from aimaq.quantum.network import QuantumBayesianNetwork
from aimaq.quantum.probability import QuantumExpectation, QuantumProbability

__version__ = "0.1.0"

__all__ = [
    "CPT",
    "AimaqError",
    "ArbitraryTokenDomain",
    "AssignmentProposition",
    "BayesianNetwork",
    "BooleanDomain",
    "ClassicalModel",
    "ConjunctiveProposition",
    "Decision",
    "Derivation",
    "DerivedVariable",
    "DisjunctiveProposition",
    "Domain",
    "EquivalentProposition",
    "FiniteDomain",
    "FiniteIntegerDomain",
    "FullJointDistributionModel",
    "ImpossibleEvidenceError",
    "InfluenceDiagram",
    "IntegerSumProposition",
    "NotProposition",
    "ProbabilityModel",
    "ProbabilityTable",
    "Proposition",
    "QuantumBayesianNetwork",
    "QuantumDistribution",
    "QuantumExpectation",
    "QuantumFullJointModel",
    "QuantumInfluenceDiagram",
    "QuantumProbability",
    "RandomVariable",
    "SubsetProposition",
    "TooLargeError",
    "Utility",
]

_SUBPACKAGES = ("belief", "datasets", "dynamics", "fitting", "formats", "hilbert", "plots")

if TYPE_CHECKING:
    from aimaq import datasets as datasets
else:

    def __getattr__(name: str) -> ModuleType:
        """Import a subpackage on first use, so that `import aimaq` stays quick."""
        if name not in _SUBPACKAGES:
            raise AttributeError(f"module 'aimaq' has no attribute {name!r}")
        return import_module(f"aimaq.{name}")
