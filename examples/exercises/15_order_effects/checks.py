from math import cos


def check(work, expect):
    hint = "Give the answers as separate arguments, in the order asked. Axes are columns."
    for state, turn in [(0.0, 0.5), (0.3, 1.0), (1.0, -0.4)]:
        chances = (cos(state) * cos(turn)) ** 2, (cos(state - turn) * cos(turn)) ** 2
        expect(work.yes_to_both, state, turn, gives=chances, hint=hint)
