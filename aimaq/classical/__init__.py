"""Classical probability: the full joint model, Bayesian networks, and their samplers."""

from aimaq.classical.cpt import CPT
from aimaq.classical.elimination import Elimination, Factor
from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.classical.model import ClassicalModel
from aimaq.classical.network import BayesianNetwork
from aimaq.classical.sampling.direct import likelihood_weighting, prior_sampling, rejection_sampling
from aimaq.classical.sampling.estimate import Estimate
from aimaq.classical.sampling.gibbs import gibbs_sampling
from aimaq.classical.sampling.worlds import sample

__all__ = [
    "CPT",
    "BayesianNetwork",
    "ClassicalModel",
    "Elimination",
    "Estimate",
    "Factor",
    "FullJointDistributionModel",
    "gibbs_sampling",
    "likelihood_weighting",
    "prior_sampling",
    "rejection_sampling",
    "sample",
]
