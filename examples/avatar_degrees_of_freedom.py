"""Why degrees of freedom must come from the rank: the avatar test of Busemeyer & Wang.

Four yes-or-no attributes were asked about in six pairs, for two kinds of avatar. The paper counts
15 parameters for each joint, but pairs identify only 10. The tables here are SIMULATED from true
joints, so an honest test rejects them 5% of the time.
"""

from itertools import combinations

import numpy as np
from scipy.stats import chi2

from aimaq import RandomVariable
from aimaq.fitting import JointFamily, ObservedTable, fit

PUBLISHED_G2, AVATARS, SIMULATIONS = 20.6521, 2, 200

attributes = [RandomVariable(name) for name in ["A", "I", "S", "H"]]
family = JointFamily(*attributes)
truth = family.model(np.random.default_rng(0).uniform(0.3, 0.7, 15))
pairs = enumerate(combinations(attributes, 2))
result = fit(family, [ObservedTable.simulate(truth, *pair, n=736, seed=i) for i, pair in pairs])
print(
    f"One avatar: {result.n_cells} free cells, {result.n_parameters} parameters, rank "
    f"{result.n_identifiable}"
)

g2 = result.bootstrap(resamples=AVATARS * SIMULATIONS).g2.reshape(AVATARS, -1).sum(axis=0)
print(f"In {SIMULATIONS} simulated studies, the mean G2 is {g2.mean():.1f}. It should equal df.")
for name, df in [
    ("counting", AVATARS * (result.n_cells - result.n_parameters)),
    ("rank", AVATARS * result.df),
]:
    print(
        f"By {name}: df = {df}, the paper's G2 has p = {chi2.sf(PUBLISHED_G2, df):.3g}, "
        f"and {np.mean(chi2.sf(g2, df) < 0.05):.0%} of true joints are rejected"
    )
