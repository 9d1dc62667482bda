"""Model comparison: a worked solution."""

from aimaq import RandomVariable
from aimaq.fitting import JointFamily, ObservedTable, compare
from aimaq.hilbert import HilbertFamily, Rotation


def better_theory(ab, ba):
    """The name of the family with the lower BIC, and its df."""
    A, B, Latent = map(RandomVariable, ["A", "B", "Latent"])
    families = {
        "joint": JointFamily(A, B),
        "hilbert": HilbertFamily([A, Latent], {B: Rotation(A, Latent, entangling=True)}),
    }
    # The Hilbert family has 21 parameters, but only 5 change its predictions. BIC counts those.
    results = compare(families, [ObservedTable(ab, A, B), ObservedTable(ba, B, A)])
    return results.best("bic"), results[results.best("bic")].df
