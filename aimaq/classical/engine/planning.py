"""Variable elimination, planned in full before any table is made. AIMA 3e, section 14.4.2.

A variable is one character here, and a scope is a string of them, since strings are Python's
fastest small ordered sets. A plan renames its variables A, B, C, ... in the order of their
elimination, so that the least letter of a scope goes first, and scopes read as einsum's subscripts.
"""

import math
import string
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from aimaq._support.errors import MAX_CELLS, check_size
from aimaq._support.numbers import Array
from aimaq.classical.engine import ordering
from aimaq.classical.engine.semirings import SMALL, Semiring
from aimaq.classical.engine.tape import Step, Tape
from aimaq.classical.engine.transfer import Gate, Transfer

MAX_LIVE = 2 * MAX_CELLS  # in all the tables that are held at once
MAX_WORK = 2**37  # multiplications: a few minutes
SEARCH_COST = 50_000  # multiplications for each table, past which another order tends to pay
MAX_ORDERS = 24
ADVICE = "Ask about fewer variables, or estimate it with aimaq.classical.likelihood_weighting."

_LETTERS = string.ascii_uppercase + string.ascii_lowercase[:-1]
BATCH = string.ascii_lowercase[-1]
_NONE = ","  # stands for the first variable of a table that has none

Rescale = Callable[[Step, Array, Array, Array], float]


def code(number: int) -> str:
    """The character of a variable. It is none of einsum's punctuation."""
    return chr(64 + number)


class Plan:
    """How to multiply tables over `scopes`, two at a time, and sum out all but `keep`.

    Variables are eliminated in the order of their `ranks`. Each is summed out as soon as no other
    table, and none of the `gates`, holds it. The plan's `work` is its number of multiplications.
    """

    def __init__(
        self,
        scopes: Sequence[str],
        keep: str,
        sizes: Mapping[str, int],
        ranks: Mapping[str, int],
        gates: Sequence[Gate] = (),
    ) -> None:
        text = ",".join([*scopes, *[gate.scope for gate in gates], keep])
        hidden = sorted(set(text).difference(keep, ","), key=ranks.__getitem__)
        order = [*hidden, *keep]
        letters = _alphabet(len(order))
        rename = dict(zip(map(ord, order), letters, strict=False))
        text, kept = text.translate(rename), letters[len(hidden) :]
        self._names = letters, order
        self._sizes = dict(zip(letters, map(sizes.__getitem__, order), strict=False))
        self._holders = holders = dict.fromkeys(letters + ",", 0)
        for variable in text:
            holders[variable] += 1
        size_of = self._sizes.__getitem__

        # A variable in one table alone is summed against a table of ones.
        ones = [variable for variable in letters if holders[variable] == 1]
        for variable in ones:
            holders[variable] = 2
        ones += [""] * (len(gates) or not scopes)  # what a gate starts from, if nothing else
        self._ones = [tuple(map(size_of, scope)) for scope in ones]
        self._scopes = tables = text.split(",")[: len(scopes)] + ones
        self._cells = cells = [math.prod(map(size_of, scope)) for scope in tables]
        self.steps: list[Step] = []

        # Each table waits in the bucket of its first variable. Those that are kept share the last.
        last: list[int] = []
        buckets: dict[str, list[int]] = {letter: [] for letter in letters[: len(hidden)]}
        turns = [*buckets.values(), last]
        for letter in kept + _NONE:
            buckets[letter] = last
        for i in range(len(tables) - len(gates)):
            buckets[min(tables[i] or _NONE)].append(i)
        waiting: dict[int, list[Gate]] = {}
        for inputs, output, lookup in gates:
            gate = Gate(inputs.translate(rename), output.translate(rename), lookup)
            waiting.setdefault(id(buckets[min(gate.scope or _NONE)]), []).append(gate)
        spare = len(tables)

        for bucket in turns:
            if waiting and id(bucket) in waiting:
                spare -= 1
                i = self._transferred(bucket, waiting[id(bucket)], buckets, spare)
            elif bucket:
                i = self._multiplied(bucket)
            else:
                continue
            buckets[min(tables[i] or _NONE)].append(i)

        self._axes = list(map(tables[-1].index, kept))
        self.work, self.cells = sum([step[3] for step in self.steps]), sum(cells)

    def _multiplied(self, bucket: list[int]) -> int:
        """Plan the product of some tables, the smallest first, and give its number."""
        tables, cells, holders, sizes = self._scopes, self._cells, self._holders, self._sizes
        bucket.sort(key=cells.__getitem__)
        i = bucket[0]
        for j in bucket[1:]:
            a, right = tables[i], tables[j]
            shared = summed = left = ""
            common = inner = 1
            for variable in a:
                if variable not in right:
                    left += variable
                    continue
                right = right.replace(variable, "")
                common *= sizes[variable]
                holders[variable] -= 1
                if holders[variable] == 1:
                    summed += variable
                    inner *= sizes[variable]
                else:
                    shared += variable
            out, work = f"{shared}{left}{right}", cells[i] * cells[j] // common
            spec = f"{a},{tables[j]}->{out}"
            if work >= SMALL or not spec.isascii():  # layouts are remembered by their spelling
                spec = _respelled(spec, out + summed)
            self.steps.append((i, j, spec, work))
            i = len(tables)
            tables.append(out)
            cells.append(work // inner)
        return i

    def _transferred(
        self, bucket: list[int], gates: list[Gate], buckets: Mapping[str, list[int]], spare: int
    ) -> int:
        """Plan the product of some tables and its way through some gates, and give its number."""
        tables, holders = self._scopes, self._holders
        outputs, used = "".join([g.output for g in gates]), "".join([g.scope for g in gates])
        touched = dict.fromkeys("".join([tables[i] for i in bucket]) + used)
        free = [variable for variable in touched if variable not in outputs]
        # A table within these cells comes along for nothing.
        for other in map(buckets.__getitem__, free):
            if other is not bucket:
                within = [i for i in other if set(tables[i]).issubset(free)]
                bucket += within
                other[:] = [i for i in other if i not in within]
        i = self._multiplied(bucket) if bucket else spare
        touched = dict.fromkeys(tables[i] + used)
        for variable in tables[i] + used:
            holders[variable] -= 1
        target = "".join([variable for variable in touched if holders[variable]])
        for variable in target:
            holders[variable] += 1
        free = [variable for variable in touched if variable not in outputs]
        transfer = Transfer(tables[i], gates, target, "".join(free), self._sizes)
        self.steps.append((i, i, transfer, math.prod([self._sizes[v] for v in free])))
        tables.append(target)
        self._cells.append(math.prod([self._sizes[v] for v in target]))
        return len(tables) - 1

    @property
    def largest(self) -> int:
        """The cells of its largest table, or the most that a transfer lists."""
        return max(self._cells + [work for i, j, _, work in self.steps if i == j])

    @property
    def peak(self) -> int:
        """The most cells in the tables that a run holds at once, beside those that it is given."""
        given = len(self._scopes) - len(self.steps)
        cells, changes = [0] * given + self._cells[given:], [0]
        for k, (i, j, _, _) in enumerate(self.steps, given):
            changes += [cells[k], -sum([cells[used] for used in {i, j}])]
        return max(accumulate(changes))

    @property
    def fits(self) -> bool:
        if self.work <= MAX_CELLS and self.cells <= MAX_CELLS:
            return True
        return self.largest <= MAX_CELLS and self.work <= MAX_WORK and self.peak <= MAX_LIVE

    def check(self, advice: str = ADVICE, words: int = 1) -> None:
        """Refuse a plan that is too large, if each of its numbers fills so many `words`."""
        if (self.work + self.cells) * words > MAX_CELLS:
            what = "this exact inference"
            check_size(self.largest, f"The largest table of {what}", advice, MAX_CELLS // words)
            check_size(self.peak, f"Holding the tables of {what}", advice, MAX_LIVE // words)
            check_size(self.work, what.capitalize(), advice, MAX_WORK // words, "multiplications")

    def run(
        self,
        tables: Sequence[Array],
        ring: Semiring,
        rescale: Rescale | None = None,
        batch: int = 0,
    ) -> Array:
        """The result, over `keep`. With a `batch`, each table has a first axis of that size.

        `rescale` sees each step with its tables, and gives a factor for its result.
        """
        axes = [0, *(axis + 1 for axis in self._axes)] if batch else self._axes
        result = self._forward(tables, ring, rescale, batch, None)[-1]
        return result.transpose(axes) if axes else np.asarray(result)

    def record(
        self,
        tables: Sequence[Array],
        ring: Semiring,
        rescale: Rescale | None = None,
        words: int = 1,
    ) -> Tape:
        """Run the plan, and keep what is needed to go back through it."""
        self.check(ADVICE, words)
        check_size(self.cells, "Keeping every step of this inference", ADVICE, MAX_LIVE // words)
        factors: dict[int, float] = {}
        live = self._forward(tables, ring, rescale, 0, factors)
        names = dict(zip(*self._names, strict=False))
        return Tape(live, self._scopes, names, self.steps, self._axes, ring, factors)

    def _forward(
        self,
        tables: Sequence[Array],
        ring: Semiring,
        rescale: Rescale | None,
        batch: int,
        factors: dict[int, float] | None,
    ) -> list[Any]:
        """Every table. With no `factors` to note the rescaling in, each is freed after use."""
        self.check()
        steps, live, kind = self.steps, list[Any](tables), tables[0].dtype if tables else ring.dtype
        for shape in self._ones:
            live.append(ones := np.empty((batch, *shape) if batch else shape, kind))
            ones.fill(ring.one)
        if batch:
            steps = [(i, j, _batched(spec), work * batch) for i, j, spec, work in steps]
        product, small_product = ring.product, ring.small_product
        for step in steps:
            i, j, spec, work = step
            if i == j:
                z = spec.apply(ring, np.asarray(live[i]))
            else:
                z = (small_product if work < SMALL else product)(spec, live[i], live[j])
            if rescale and (factor := rescale(step, live[i], live[j], z)) != 1:
                z = z * factor
                if factors is not None:
                    factors[len(live)] = factor
            if factors is None:
                live[i] = live[j] = None
            live.append(z)
        return live


@lru_cache(maxsize=256)
def _alphabet(size: int) -> str:
    """So many characters in rising order: einsum's letters, and then some from beyond ASCII."""
    return (_LETTERS + "".join(map(chr, range(128, 128 + size))))[:size]


def _respelled(spec: str, variables: str) -> str:
    """One step in the first of einsum's letters, so that a plan may have any number of others."""
    return spec.translate(dict(zip(map(ord, variables), _LETTERS, strict=False)))


def _batched(spec: str) -> str:
    return BATCH + spec.replace(",", "," + BATCH).replace(">", ">" + BATCH)


_ALL = slice(None)


def at(table: Array, scope: str, fixed: Mapping[str, int]) -> Array:
    """The part of a table in which the `fixed` variables have their offsets."""
    return table[(*[fixed.get(variable, _ALL) for variable in scope], ...)]


def best_plan(
    scopes: Sequence[str],
    keep: str,
    sizes: Mapping[str, int],
    ranks: Mapping[str, int] | None = None,
    gates: Sequence[Gate] = (),
    price: int = 1,
) -> Plan:
    """A plan by `ranks`, or by other orders for as long as looking costs less than running.

    No one heuristic is safe: each is beaten by orders of magnitude on some real network. One
    multiplication takes as long as `price` of them on floats.
    """
    best = None if ranks is None else Plan(scopes, keep, sizes, ranks, gates)
    for tries in range(MAX_ORDERS):
        cost = SEARCH_COST * (len(scopes) + len(gates))
        if best and best.work * price <= cost * (tries + 1) and best.fits:
            break
        if best and tries > 3 and best.work > MAX_WORK << 10:  # no luck could make it fit
            break
        score: ordering.Score = ordering.fill if tries % 2 else ordering.weight
        score = score if tries < 2 else ordering.jittered(score, tries)
        every = [*scopes, *[gate.scope for gate in gates]]
        plan = Plan(scopes, keep, sizes, ordering.greedy_ranks(every, keep, sizes, score), gates)
        if best is None or (not plan.fits, plan.work) < (not best.fits, best.work):
            best = plan
    assert best is not None
    return best
