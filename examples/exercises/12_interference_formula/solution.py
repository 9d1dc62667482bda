"""The interference terms: a worked solution."""

from aimaq import QuantumFullJointModel, RandomVariable


def interference_terms(rates):
    """The cos terms, in theta_1, theta_2, ..."""
    Hidden, Event = RandomVariable("Hidden", range(len(rates))), RandomVariable("Event")
    table = [[rate / len(rates), (1 - rate) / len(rates)] for rate in rates]
    # There is one term for each pair of paths: 2 sqrt(p_j p_k) cos(theta_j - theta_k).
    return QuantumFullJointModel(table, Hidden, Event).prior(Event.eq(True)).interference
