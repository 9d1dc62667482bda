"""The value of a forecast. The task is in README.md. These imports suffice."""

from aimaq import CPT, Decision, InfluenceDiagram, RandomVariable, Utility


def value_of_forecast(accuracy):
    """The gain in expected earnings from hearing the forecast first."""
    raise NotImplementedError
