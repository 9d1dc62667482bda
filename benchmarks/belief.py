"""Dempster's rule beside the quickest of pybelief and evtools-dst: python benchmarks/belief.py"""

import numpy as np
import pybelief
from evtools.combinations import dempster
from evtools.dsvector import DSVector
from harness import heading, race, report

from aimaq.belief import MassFunction

MAX_PEER_PAIRS = 2**22  # beyond this, a peer that goes pair by pair would take hours


def contest(n, count, target):
    rng, frame = np.random.default_rng(n), [f"x{i}" for i in range(n)]
    bodies = []
    for _ in range(2):
        masks = rng.choice(2**n - 1, count, replace=False) + 1
        sets = [
            frozenset(x for i, x in enumerate(frame) if mask >> i & 1) for mask in masks.tolist()
        ]
        bodies.append(dict(zip(sets, rng.dirichlet([1] * count).tolist(), strict=True)))
    a, b = (MassFunction(body, frame) for body in bodies)
    c, d = (pybelief.MassFunction(frame, named_focal_elements=body) for body in bodies)
    e, f = (DSVector.from_sparse(frame, body) for body in bodies)

    peers = {"evtools, dense": (lambda: dempster(e, f, method="dense"), lambda m: m.sparse)}
    if count**2 <= MAX_PEER_PAIRS:
        peers["evtools, sparse"] = (lambda: dempster(e, f, method="sparse"), lambda m: m.sparse)
        peers["pybelief"] = (lambda: c.combine_dempster(d), lambda m: m.focal_sets())
    (ours, *times), (answer, *answers) = race(
        lambda: a.combine(b), *(run for run, _ in peers.values()), seconds=3
    )
    for (_, read), theirs in zip(peers.values(), answers, strict=True):
        masses = read(theirs)
        assert max(abs(mass - masses.get(focal, 0)) for focal, mass in answer.items()) < 1e-8
    best = list(peers)[np.argmin(times)]
    report(f"{count:,} focal sets on {n} elements | {best}", ours, min(times), target)


if __name__ == "__main__":
    heading()
    for n, count, target in [
        (4, 3, 0.5),
        (4, 15, 0.5),
        (16, 256, 5),
        (10, 2**10 - 1, 10),
        (16, 2**16 - 1, 50),
    ]:
        contest(n, count, target)
