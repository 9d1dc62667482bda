from fractions import Fraction


def check(work, expect):
    half, third = Fraction(1, 2), Fraction(1, 3)
    expect(
        work.independence,
        third,
        half,
        gives=(True, True, False),
        hint="Use model.independent(x, y, given).",
    )
    expect(
        work.independence,
        half,
        third,
        gives=(True, False, False),
        hint="The second answer is about the first coin.",
    )
    expect(
        work.independence,
        Fraction(1),
        third,
        gives=(True, True, True),
        hint="A sure coin is independent of everything.",
    )
