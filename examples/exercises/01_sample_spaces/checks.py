from fractions import Fraction


def check(work, expect):
    hint = "Give the model Fractions, and ask about `Die1 + Die2 >= target`."
    expect(work.total_at_least, 6, 11, gives=Fraction(1, 12), hint=hint)
    expect(
        work.total_at_least, 4, 5, gives=Fraction(5, 8), hint="The domain is range(1, sides + 1)."
    )
    expect(work.total_at_least, 20, 2, gives=Fraction(1), hint="`At least` includes the target.")
