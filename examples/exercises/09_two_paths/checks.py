import math


def check(work, expect):
    hint = "The table holds joint probabilities, so halve each rate. Then evaluate([0, theta])."
    expect(work.play_again, 0.68, 0.5, math.pi / 2, gives=0.59, hint=hint)
    expect(work.play_again, 0.68, 0.5, 3.093693, gives=0.42, hint="Do not name First in the query.")
    expect(work.play_again, 1.0, 0.36, math.pi, gives=0.2, hint="Angles are in radians.")
