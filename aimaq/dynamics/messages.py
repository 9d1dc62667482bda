"""Passing a message along a sequence of observations, in any kind of number.

Filtering, smoothing and the likeliest path all repeat one `step`, as `forward` does. A Python loop
over a long sequence is slow, so `passed` cuts it into blocks, and runs `forward` on them side by
side. The rest of this file finds the message with which each block starts.
"""

import math

import numpy as np

from aimaq._support.numbers import Array
from aimaq.classical.engine.semirings import FLOATS, LOGS, SMALL, Semiring, logarithm, peak

SHORTEST_BLOCK = 32
MOST_STATES, MOST_STATES_IN_LOGS = 24, 12  # for `_transfers`, which takes states^3 work
LONG_LOOP = 64  # states, above which a step in logarithms takes far longer than Python's loop
AGREEMENT = 1e-13  # between the logarithms of two messages that differ only by rounding
HOPEFUL = 1e-3  # a guess that is so close is worth a second run, from the ends of the first
TINY = 1e-300  # added to a total, so that 0 / 0 is 0


def forward(ring: Semiring, message: Array, matrix: Array, evidence: Array) -> Array:
    """The message before each step's evidence, and after the last. AIMA 3e, equation 15.5.

    Like the `evidence`, they have the axes (step, state, sequence).
    """
    messages: Array = np.empty((len(evidence) + 1, *message.shape), ring.dtype)
    for place, seen in enumerate(evidence):
        if ring is FLOATS:
            message = message / (message.sum(axis=0) + TINY)
        messages[place] = message
        message = step(ring, matrix, message, seen)
    messages[-1] = message
    return messages


def step(ring: Semiring, matrix: Array, messages: Array, evidence: Array) -> Array:
    """Weigh each state by the evidence, and then move on: the states are on the first axis."""
    weighed = ring.times(messages, evidence)
    columns = weighed.reshape(len(matrix), -1)
    moved: Array
    if ring is FLOATS:
        moved = matrix.T @ columns
    elif ring.in_logs and len(matrix) * columns.size <= SMALL:
        moved = ring.plus.reduce(matrix[:, :, None] + columns[:, None])
    else:
        moved = ring.product("ij,ik->jk", matrix, columns)
    return moved.reshape(weighed.shape)


def passed(ring: Semiring, first: Array, matrix: Array, evidence: Array) -> Array:
    """The message that reaches each column of `evidence`. Floats are scaled to add up to 1."""
    states, steps = evidence.shape
    length = max(math.isqrt(steps), SHORTEST_BLOCK)
    blocks = math.ceil(steps / length)
    if ring.dtype is not object and blocks > 4 and (ring is FLOATS or states <= LONG_LOOP):
        padded = np.full((states, blocks * length), float(ring.one))
        padded[:, :steps] = evidence
        by_block = padded.reshape(states, blocks, length).transpose(2, 0, 1).copy()
        if (messages := _in_blocks(ring, first, matrix, by_block)) is not None:
            return messages[:-1].transpose(1, 2, 0).reshape(states, -1)[:, :steps]
    return forward(ring, first[:, None], matrix, evidence.T[..., None])[:-1, :, 0].T


def _in_blocks(ring: Semiring, first: Array, matrix: Array, evidence: Array) -> Array | None:
    """Most chains forget, so that the last few steps before a block decide how it starts.

    That guess stands only if each block then ends just as the next one began.
    """
    length, states, blocks = evidence.shape
    anything = np.full((states, blocks), float(ring.one))
    ends = forward(ring, anything, matrix, evidence[-max(length // 4, SHORTEST_BLOCK) :])[-1]
    for _ in range(2):
        messages = forward(ring, np.column_stack([first, ends[:, :-1]]), matrix, evidence)
        ends = messages[-1]
        began, ended = (_relative(_in_logs(ring, x)) for x in (messages[0, :, 1:], ends[:, :-1]))
        if np.allclose(began, ended, 0, AGREEMENT * (length if ring.in_logs else 1)):
            return messages
        if not np.allclose(began, ended, 0, HOPEFUL):
            break
    if states > (MOST_STATES_IN_LOGS if ring.in_logs else MOST_STATES):
        return None
    logs = _relative(_starts(ring, _in_logs(ring, first), _transfers(ring, matrix, evidence)).T)
    return forward(ring, logs if ring.in_logs else np.exp(logs), matrix, evidence)


def _relative(logs: Array) -> Array:
    return np.asarray(logs - peak(logs, 0))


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
