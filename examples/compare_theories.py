"""Six theories fitted to the same categorisation data. It saves compare_theories.png.

The data are Townsend et al.'s narrow faces. Their source gives no sample size for these faces, so
the fits are compared by KL divergence, and there is no G2 or p-value.
"""

from aimaq import datasets, plots
from aimaq.dynamics import EvidentialMarkovFamily, MarkovFamily, QuantumDynamicalFamily
from aimaq.fitting import JointFamily, compare
from aimaq.hilbert import HilbertFamily, Rotation
from aimaq.quantum import InterferenceFamily

study = datasets.categorisation_studies()["Townsend et al. 2000, narrow"]
Category, Action = study.category, study.action
families = {
    "joint": JointFamily(Category, Action),
    "Markov": MarkovFamily(Category, Action),
    "evidential Markov": EvidentialMarkovFamily(Category, Action, favoured="attack"),
    "quantum dynamical": QuantumDynamicalFamily(Category, Action),
    "interference": InterferenceFamily(Category, Action),
    "Hilbert space": HilbertFamily([Category], {Action: Rotation(Category)}),
}

results = compare(families, study.tables())
print(results)
plots.comparison(results).figure.savefig("compare_theories.png")
