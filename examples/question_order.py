"""Order effects in four Gallup polls: one joint distribution against two Hilbert spaces."""

from aimaq import RandomVariable, datasets
from aimaq.fitting import JointFamily, compare
from aimaq.hilbert import HilbertFamily, Rotation, qq_test

Latent = RandomVariable("Latent")

for name, tables in datasets.question_order_polls().items():
    A, B = tables[0].variables
    families = {
        "joint": JointFamily(A, B),
        "2-D Hilbert": HilbertFamily(base=[A], rotated={B: Rotation(A)}),
        "4-D Hilbert": HilbertFamily(
            base=[A, Latent], rotated={B: Rotation(A, Latent, entangling=True)}
        ),
    }
    test = qq_test(*tables)
    print(
        f"{name}: q = {test.q:+.4f}, and every projector model predicts 0 (p = {test.p_value:.2g})"
    )
    print(compare(families, tables), end="\n\n")
