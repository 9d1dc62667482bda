def check(work, expect):
    expect(work.union_range, [0.25] * 4, gives=(0.0, 0.9), hint="Pass coherent=True to prior.")
    table = [x / 22 for x in (16, 1, 1, 4)]
    expect(work.union_range, table, gives=(0.5, 0.9), hint="Return bounds(). `|` means or.")
