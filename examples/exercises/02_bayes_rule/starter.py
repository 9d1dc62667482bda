"""Bayes' rule. The task is in README.md. These imports suffice."""

from aimaq import FullJointDistributionModel, RandomVariable


def ill_given_positive(prevalence, sensitivity, false_alarm):
    """P(ill given a positive test)."""
    raise NotImplementedError
