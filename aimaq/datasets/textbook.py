"""The small models of Russell & Norvig, Artificial Intelligence: A Modern Approach."""

from fractions import Fraction

from aimaq.classical.full_joint import FullJointDistributionModel
from aimaq.core.variable import RandomVariable


def dentist() -> FullJointDistributionModel:
    """Toothache, Cavity and Catch (Russell & Norvig, "Quantifying Uncertainty")."""
    values = [0.108, 0.012, 0.016, 0.064, 0.072, 0.008, 0.144, 0.576]
    return FullJointDistributionModel(
        values, *map(RandomVariable, ["Toothache", "Cavity", "Catch"])
    )


def weather() -> FullJointDistributionModel:
    """Weather: sunny, rain, cloudy or snow (Russell & Norvig, "Quantifying Uncertainty")."""
    Weather = RandomVariable("Weather", ["sunny", "rain", "cloudy", "snow"])
    return FullJointDistributionModel([0.6, 0.1, 0.29, 0.01], Weather)


def dice() -> FullJointDistributionModel:
    """Two fair dice, Die1 and Die2, in Fractions (Russell & Norvig, "Quantifying Uncertainty")."""
    Die1, Die2 = RandomVariable("Die1", range(1, 7)), RandomVariable("Die2", range(1, 7))
    return FullJointDistributionModel([Fraction(1, 36)] * 36, Die1, Die2)


def meningitis() -> FullJointDistributionModel:
    """Meningitis and StiffNeck (Russell & Norvig, "Quantifying Uncertainty").

    The book gives P(m) = 1/50000, P(s) = 0.01 and P(s given m) = 0.7, which fix the joint.
    """
    m, s = 1 / 50_000, 0.01
    both = 0.7 * m
    values = [both, m - both, s - both, 1 - m - s + both]
    return FullJointDistributionModel(
        values, RandomVariable("Meningitis"), RandomVariable("StiffNeck")
    )
