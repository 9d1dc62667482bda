import math


def check(work, expect):
    expect(
        work.phase_for,
        0.68,
        0.5,
        0.42,
        gives=3.093693,
        hint="solve(target).angles holds 0 and the angle.",
    )
    expect(work.phase_for, 0.9, 0.3, 0.6, gives=math.pi / 2, hint="At pi/2 the cosine is 0.")
    expect(
        work.phase_for, 0.63, 0.45, 0.41, gives=None, hint="Compare the target with bounds() first."
    )
