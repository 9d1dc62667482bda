def check(work, expect):
    hint = "Compare minimize().value with 0, allowing for rounding."
    expect(work.can_vanish, [[0.2, 0.1], [0.1, 0.3], [0.1, 0.2]], gives=True, hint=hint)
    expect(
        work.can_vanish,
        [[0.5, 0.1], [0.1, 0.1], [0.1, 0.1]],
        gives=False,
        hint="One amplitude is too long.",
    )
    expect(
        work.can_vanish,
        [[0.1, 0.1], [0.2, 0.2], [0.2, 0.2]],
        gives=False,
        hint="The columns are proportional.",
    )
