"""A Hilbert-space model's weights for many states and projectors at once."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from aimaq._support.numbers import Array
from aimaq._support.numbers.dual import Dual, squared_size
from aimaq._support.tolerances import ROUNDING_THRESHOLD
from aimaq.core.query import Query
from aimaq.core.variable import RandomVariable
from aimaq.data.observed import cells_of
from aimaq.fitting.batches.batch import Batch
from aimaq.hilbert.model import HilbertSpaceModel

Question = tuple[int, list[int]]  # a variable's place, and the answers that the evidence allows


def hilbert_batch(model: HilbertSpaceModel, queries: Sequence[Query]) -> Batch:
    """|P_Bj P_Ai state|^2, from arrays that hold the state and each variable's projectors."""
    contexts = []
    for query in queries:
        model.check_order(query)
        questions = [_question(variable, query) for variable in query.asked]
        contexts.append((questions, cells_of(query, query.grid())))
    return Batch(model.arrays(), partial(_weights, contexts))


def _question(variable: RandomVariable, query: Query) -> Question:
    place = query.vocabulary.places[variable.original]
    if variable in query.assigned:
        return place, [variable.offset(query.assigned[variable])]
    return place, list(range(variable.size))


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
        weights.append(squared_size(vectors).sum(-1) @ cells)
    return weights


def _defect(stacks: Array) -> Array:
    """How far each stack is from a complete set of projectors, which formulas need not be."""
    incomplete = stacks.sum(axis=1, keepdims=True) - np.eye(stacks.shape[-1])
    return np.asarray((abs(stacks @ stacks.conj().mT - stacks) + abs(incomplete)).max((1, 2, 3)))
