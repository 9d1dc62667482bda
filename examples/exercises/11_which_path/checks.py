def check(work, expect):
    hint = "An unread detector is observed=[Slit]. It is not evidence."
    expect(work.ranges, 1.0, 0.36, gives=((0.2, 0.8), (0.68, 0.68)), hint=hint)
    expect(work.ranges, 0.64, 0.0, gives=((0.2, 0.8), (0.32, 0.32)), hint=hint)
    expect(
        work.ranges,
        0.3,
        0.3,
        gives=((0.3, 0.3), (0.3, 0.3)),
        hint="Equal rates make the phases cancel.",
    )
