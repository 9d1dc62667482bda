"""Quantum-like probability: interference, its extremes, states, derivations and phase rules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aimaq.quantum.derivations import derive_total_probability, derive_union
    from aimaq.quantum.results import Bounds, Solution
    from aimaq.quantum.rules import (
        InterferenceCoefficient,
        Prediction,
        belief_entropy_rule,
        interference_coefficient,
        quarter_rule,
        similarity_rule,
    )
    from aimaq.quantum.state import DensityMatrix, QuantumState

__all__ = [
    "Bounds",
    "DensityMatrix",
    "InterferenceCoefficient",
    "Prediction",
    "QuantumState",
    "Solution",
    "belief_entropy_rule",
    "derive_total_probability",
    "derive_union",
    "interference_coefficient",
    "quarter_rule",
    "similarity_rule",
]


def __getattr__(name: str) -> Any:
    """Import each part on first use. The one that needs sympy is tried last."""
    if name in __all__:
        for part in ("results", "rules", "state", "derivations"):
            if hasattr(module := import_module(f"aimaq.quantum.{part}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'aimaq.quantum' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
