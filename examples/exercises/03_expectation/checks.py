from fractions import Fraction


def check(work, expect):
    hint = 'DerivedVariable("Highest", max, *dice) is the variable whose mean you want.'
    expect(work.mean_of_highest, 2, 6, gives=Fraction(161, 36), hint=hint)
    expect(work.mean_of_highest, 3, 2, gives=Fraction(15, 8), hint="There are sides**n worlds.")
    expect(
        work.mean_of_highest, 3, 4, gives=Fraction(55, 16), hint="Each die needs a name of its own."
    )
