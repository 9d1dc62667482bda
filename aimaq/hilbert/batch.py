"""A Hilbert-space model's weights for many states and projectors at once, for fits."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual
from aimaq._support.tolerances import ROUNDING_THRESHOLD
from aimaq.core.query import Query
from aimaq.data.observed import cells_of
from aimaq.fitting.families.batch import Batch

Question = tuple[int, list[int]]  # a variable's place, and the answers that the evidence allows


def projected(arrays: Sequence[Array], queries: Sequence[Query]) -> Batch:
    """|P_Bj P_Ai state|^2, from `arrays` that hold the state and each variable's projectors."""
    sequences = [
        [
            (
                query.vocabulary.places[v.original],
                [v.offset(query.assigned[v])] if v in query.assigned else list(range(v.size)),
            )
            for v in query.asked
        ]
        for query in queries
    ]
    cells = [cells_of(query, query.grid()) for query in queries]
    return Batch(arrays, partial(_weights, list(zip(sequences, cells, strict=True))))


def _weights(contexts: Sequence[tuple[list[Question], Array]], arrays: list[Dual]) -> list[Dual]:
    state, *stacks = arrays
    off = np.max([_defect(stack.value) for stack in stacks], axis=0)
    state = state * np.where(off <= ROUNDING_THRESHOLD, 1, np.nan)[:, None]
    weights = []
    for questions, cells in contexts:
        vectors = state[:, None]
        for place, answers in questions:
            vectors = stacks[place][:, None, answers] @ vectors[:, :, None, :, None]
            vectors = vectors.reshape(state.shape[0], -1, state.shape[1])
        weights.append(vectors.squared_size().sum(-1) @ cells)
    return weights


def _defect(stacks: Array) -> Array:
    """How far each stack is from a complete set of projectors, which formulas need not be."""
    incomplete = stacks.sum(axis=1, keepdims=True) - np.eye(stacks.shape[-1])
    return np.asarray((abs(stacks @ stacks.conj().mT - stacks) + abs(incomplete)).max((1, 2, 3)))
