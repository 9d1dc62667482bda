from fractions import Fraction

from sympy import cos, symbols


def check(work, expect):
    a, b, c = symbols("theta_1:4", real=True)
    one, quarter = Fraction(1), Fraction(1, 4)
    expect(
        work.interference_terms,
        [one, quarter],
        gives=cos(a - b) / 2,
        hint="A QuantumProbability has .interference.",
    )
    three = (2 * cos(a - b) + 2 * cos(a - c) + cos(b - c)) / 6
    expect(
        work.interference_terms,
        [one, quarter, quarter],
        gives=three,
        hint="Divide each rate by the number of paths.",
    )
