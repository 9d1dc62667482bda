def check(work, expect):
    hint = "The unreliable share goes to all three colours, not to the other ones."
    expect(work.green, 0.5, 0.5, gives=(1 / 3, 2 / 3), hint=hint)
    expect(work.green, 0.0, 0.7, gives=(0.7, 1.0), hint=hint)
    expect(
        work.green,
        0.8,
        0.5,
        gives=(1 / 6, 1 / 3),
        hint="discount takes the doubt, not the reliability.",
    )
