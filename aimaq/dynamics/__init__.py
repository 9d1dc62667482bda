"""Models of how a belief turns into an action over time: Markov, evidential Markov and quantum."""

from aimaq.dynamics.evidential import EvidentialMarkovFamily, EvidentialMarkovModel
from aimaq.dynamics.markov import MarkovFamily, MarkovModel
from aimaq.dynamics.model import DynamicalModel
from aimaq.dynamics.process import MarkovProcess
from aimaq.dynamics.quantum import QuantumDynamicalFamily, QuantumDynamicalModel

__all__ = [
    "DynamicalModel",
    "EvidentialMarkovFamily",
    "EvidentialMarkovModel",
    "MarkovFamily",
    "MarkovModel",
    "MarkovProcess",
    "QuantumDynamicalFamily",
    "QuantumDynamicalModel",
]
