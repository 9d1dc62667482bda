def check(work, expect):
    hint = "The second table lists B first: ObservedTable(ba, B, A)."
    expect(
        work.better_theory, [172, 36, 140, 89], [130, 129, 24, 94], gives=("joint", 3), hint=hint
    )
    hint = "A second base variable, which is never asked, makes the space four-dimensional."
    expect(
        work.better_theory, [183, 8, 74, 194], [195, 29, 67, 195], gives=("hilbert", 1), hint=hint
    )
