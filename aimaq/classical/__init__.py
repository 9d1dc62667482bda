"""Classical probability: the full joint model, Bayesian networks, and their samplers."""

from aimaq.classical.sampling import (
    Estimate,
    gibbs_sampling,
    likelihood_weighting,
    prior_sampling,
    rejection_sampling,
    sample,
)

__all__ = [
    "Estimate",
    "gibbs_sampling",
    "likelihood_weighting",
    "prior_sampling",
    "rejection_sampling",
    "sample",
]
