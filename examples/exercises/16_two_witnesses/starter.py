"""Two witnesses. The task is in README.md. These imports suffice."""

from aimaq.belief import MassFunction


def green(first, second):
    """Bel(green) and Pl(green)."""
    raise NotImplementedError
