def check(work, expect):
    hint = "The average over known moves is prior(..., observed=[Opponent])."
    expect(work.disjunction_effect, 0.51, 2.09, gives=-0.161943, hint=hint)
    expect(work.disjunction_effect, 0.3, 0.0, gives=0.0, hint="List defect first in both domains.")
