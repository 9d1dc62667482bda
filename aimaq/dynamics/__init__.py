"""Models of how a belief turns into an action over time: Markov, evidential Markov and quantum."""

from typing import TYPE_CHECKING

from aimaq._support.lazy import on_first_use
from aimaq.dynamics.evidential import EvidentialMarkovModel
from aimaq.dynamics.markov import MarkovModel
from aimaq.dynamics.model import DynamicalModel
from aimaq.dynamics.process import MarkovProcess
from aimaq.dynamics.quantum import QuantumDynamicalModel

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

if TYPE_CHECKING:
    from aimaq.fitting.families.dynamical import (
        EvidentialMarkovFamily,
        MarkovFamily,
        QuantumDynamicalFamily,
    )
else:  # the families are part of aimaq.fitting
    _FAMILIES = [name for name in __all__ if name.endswith("Family")]
    __getattr__, __dir__ = on_first_use(
        globals(), dict.fromkeys(_FAMILIES, "aimaq.fitting.families.dynamical")
    )
