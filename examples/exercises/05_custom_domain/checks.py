from fractions import Fraction

from aimaq import RandomVariable


def check(work, expect):
    def seats(n):
        return list(work.Seats(n))

    def side_by_side(a, b):
        X, Y = RandomVariable("X", work.Seats(5)), RandomVariable("Y", work.Seats(5))
        return bool(work.Neighbours(X, Y).holds({X: a, Y: b}))

    for n in (2, 4):
        expect(seats, n, gives=list(range(n)), hint="Set self.possible_values in __init__.")
    expect(side_by_side, 2, 1, gives=True, hint="world[x] is the seat of x.")
    expect(side_by_side, 0, 4, gives=True, hint="The table is round: use % with the domain's size.")
    expect(side_by_side, 1, 3, gives=False, hint="Seats two apart are not neighbours.")
    for n in (3, 5, 8):
        expect(
            work.neighbours_given_apart,
            n,
            gives=Fraction(2, n - 1),
            hint="The evidence is X.ne(Y).",
        )
