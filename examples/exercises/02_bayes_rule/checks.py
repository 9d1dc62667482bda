def check(work, expect):
    hint = "The query comes first and the evidence second: posterior(ill, positive)."
    expect(work.ill_given_positive, 0.01, 0.9, 0.1, gives=1 / 12, hint=hint)
    expect(
        work.ill_given_positive,
        0.5,
        0.8,
        0.4,
        gives=2 / 3,
        hint="The last variable changes fastest.",
    )
    expect(
        work.ill_given_positive,
        0.2,
        0.5,
        0.0,
        gives=1.0,
        hint="With no false alarms, it is certain.",
    )
