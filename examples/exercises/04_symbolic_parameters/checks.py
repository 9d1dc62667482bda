from fractions import Fraction

import sympy


def check(work, expect):
    q, hint = sympy.Symbol("q"), "With the prize behind door 2, he must open door 3."
    expect(work.win_by_switching, Fraction(1, 2), gives=Fraction(2, 3), hint=hint)
    expect(work.win_by_switching, Fraction(1), gives=Fraction(1, 2), hint="`bias` is for door 3.")
    expect(
        work.win_by_switching, q, gives=1 / (1 + q), hint="Put the symbol straight into the table."
    )
