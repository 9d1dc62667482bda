"""Passing a message along a sequence of observations, in any kind of number.

Filtering, smoothing and the likeliest path all repeat one `step`. A Python loop over a long
sequence is slow, so the sequence is cut into blocks, and that step runs on all of them side by
side: once from every possible state, which tells where each block leads, and then again from each
block's true start.
"""

import math

import numpy as np

from aimaq._support.numbers import Array
from aimaq.classical.engine.semirings import FLOATS, LOGS, Semiring, logarithm, peak

BLOCK_CELLS = 2**15  # of all the blocks' matrices together, so that they stay in the cache
SHORTEST_BLOCK = 16
MOST_STATES = {False: 24, True: 12}  # for blocks, which take states^3 work: by `in_logs`
TINY = 1e-300  # added to a total, so that 0 / 0 is 0


def step(ring: Semiring, matrix: Array, messages: Array, evidence: Array) -> Array:
    """Weigh each state by the evidence, and then move on: the states are on the first axis."""
    weighed = ring.times(messages, evidence)
    if ring is FLOATS:
        return np.asarray(matrix.T @ weighed.reshape(len(matrix), -1)).reshape(weighed.shape)
    moved = ring.product("ij,ik->jk", matrix, weighed.reshape(len(matrix), -1))
    return moved.reshape(weighed.shape)


def passed(ring: Semiring, first: Array, matrix: Array, evidence: Array) -> Array:
    """The message that reaches each column of `evidence`. Floats are scaled to add up to 1."""
    states, steps = evidence.shape
    blocks = min(BLOCK_CELLS // states**2, steps // SHORTEST_BLOCK)
    if ring.dtype is object or states > MOST_STATES[ring.in_logs] or blocks < 2:
        return _side_by_side(ring, first[:, None], matrix, evidence.T[..., None])[..., 0].T

    length = math.ceil(steps / blocks)
    padded = np.full((states, blocks * length), float(ring.one))
    padded[:, :steps] = evidence
    by_block = padded.reshape(states, blocks, length).transpose(2, 0, 1).copy()
    logs = _starts(ring, _in_logs(ring, first), _transfers(ring, matrix, by_block)).T
    logs = logs - peak(logs, 0)
    messages = _side_by_side(ring, logs if ring.in_logs else np.exp(logs), matrix, by_block)
    return messages.transpose(1, 2, 0).reshape(states, -1)[:, :steps]


def _side_by_side(ring: Semiring, message: Array, matrix: Array, evidence: Array) -> Array:
    """The messages in some sequences. Like the `evidence`, they have the axes (step, state, k)."""
    messages: Array = np.empty(evidence.shape, ring.dtype)
    for place, seen in enumerate(evidence):
        if ring is FLOATS:
            message = message / (message.sum(axis=0) + TINY)
        messages[place] = message
        message = step(ring, matrix, message, seen)
    return messages


def _transfers(ring: Semiring, matrix: Array, evidence: Array) -> Array:
    """For each block, the logarithms of the matrix that takes a message across it."""
    _, states, blocks = evidence.shape
    messages = np.where(np.eye(states), float(ring.one), ring.zero)[..., None].repeat(blocks, 2)
    scales = np.zeros((states, blocks))
    for seen in evidence:
        messages = step(ring, matrix, messages, seen[:, None])
        if ring is FLOATS:
            totals = messages.sum(axis=0) + TINY
            messages /= totals
            scales += np.log(totals)
    return np.asarray((_in_logs(ring, messages) + scales).T)


def _starts(ring: Semiring, first: Array, transfers: Array) -> Array:
    """The logarithms of the message before each block. Neighbouring blocks are joined in pairs."""
    if len(transfers) == 1:
        return first[None]
    product, pairs = (ring if ring.in_logs else LOGS).product, len(transfers) // 2
    left, right = transfers[: 2 * pairs : 2], transfers[1::2]
    joined = np.concatenate([product("bij,bjk->bik", left, right), transfers[2 * pairs :]])
    starts = np.empty(transfers.shape[:2])
    starts[::2] = _starts(ring, first, joined)
    starts[1::2] = product("bi,bij->bj", starts[: 2 * pairs : 2], left)
    return starts


def _in_logs(ring: Semiring, values: Array) -> Array:
    return values if ring.in_logs else logarithm(values)
