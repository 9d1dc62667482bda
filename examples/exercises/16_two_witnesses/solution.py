"""Two witnesses: a worked solution."""

from aimaq.belief import MassFunction


def green(first, second):
    """Bel(green) and Pl(green)."""
    colours = ["red", "blue", "green"]
    # Discounting moves the doubted share to the whole frame, which stands for ignorance.
    one = MassFunction({("red", "blue"): 1}, colours).discount(1 - first)
    other = MassFunction({"green": 1}, colours).discount(1 - second)
    both = one.combine(other)
    return both.belief("green"), both.plausibility("green")
