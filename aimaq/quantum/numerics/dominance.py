"""Whether diag(y) - M has no negative eigenvalue, tested so that rounding cannot say yes."""

import math

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.tolerances import EPSILON
from aimaq.quantum.numerics.newton import ROUNDING

HEADROOM = 1e-9  # a share of the multipliers that a proof can spare for rounding


def dominates(y: Array, lengths: Array, gains: Array) -> bool:
    """Whether y is a certificate for M = L' diag(gains) L. Rounding can only turn a yes into a no.

    The matrix has a row for each path, but it is a diagonal less one of low rank. So with k
    outcomes and n paths the test takes O(n k^2), and needs no array of n by n.

    Args:
        y: one multiplier for each path.
        lengths: L, with the shape (outcomes, paths).
        gains: one for each outcome.
    """
    if y.sum() > -ROUNDING * abs(y).sum():
        return False
    # Scaling each path by 1 / sqrt(|y|) changes the sign of no eigenvalue, and leaves +-1 for y.
    scaled = np.sqrt(abs(gains))[:, None] * lengths / np.sqrt(abs(y))
    if not np.isfinite(scaled).all():
        return False
    negative = np.flatnonzero(y < 0)
    # Only an outcome with a negative gain can make up for a negative multiplier.
    if not 0 < len(negative) <= np.count_nonzero(gains < 0):
        return False

    # Gather the terms by sign, so that the matrix is I + B'B - G'G. A -1 counts as 1 - 2.
    deficits = np.zeros((len(negative), len(y)))
    deficits[range(len(negative)), negative] = math.sqrt(2)
    b = _few_rows(scaled[gains < 0])
    g = _few_rows(np.vstack([scaled[gains > 0], deficits]))

    # No eigenvalue is negative if |G x|^2 <= |x|^2 + |B x|^2 for every x. For any matrix C,
    # G x = (G - C B) x + C (B x). So it is enough that [G - C B, C] stretches no vector, and with
    # the least-squares C that is also necessary.
    q, r = np.linalg.qr(np.vstack([b.T, np.eye(len(b))]))
    c = np.linalg.solve(r, q[: len(y)].T.dot(g.T)).T
    rest = g - c.dot(b)
    if not max(abs(rest).max(), abs(c).max()) <= 1:
        return False

    # Rounding moves G - C B by at most `error`. For any h above 0,
    # (u + v)^2 <= (1 + h) u^2 + (1 + 1/h) v^2.
    operations = len(gains) * min(lengths.shape) + 8
    error = EPSILON * operations * (np.linalg.norm(scaled) + len(g))
    if not error < 1:
        return False
    almost_one = 1 - EPSILON * (g.size + c.size + 8)
    for h in (error, HEADROOM):
        gram = (1 + h) * rest.dot(rest.T) + c.dot(c.T)
        squared_stretch = np.linalg.eigvalsh(gram)[-1]
        if squared_stretch + (1 + 1 / h) * error**2 <= almost_one:
            return True
    return False


def _few_rows(matrix: Array) -> Array:
    """A matrix that stretches every vector as this one does, with no more rows than columns."""
    rows, columns = matrix.shape
    return np.asarray(np.linalg.qr(matrix, mode="r")) if rows > columns else matrix
