"""What each phase belongs to, and what it is called."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from aimaq._support.errors import check_size, listing
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.cells import assignment_at, cells_in
from aimaq.core.proposition import ConjunctiveProposition, Proposition
from aimaq.quantum.quantities.numbering import Runs, Tables, size_of

MAX_SYMBOLS = 2**20


def phase_symbols(name: str, numbers: Iterable[int]) -> tuple[Expr, ...]:
    """Real symbols for phases. Their names count from 1."""
    return tuple([_symbol(f"{name}_{number + 1}") for number in numbers])


@lru_cache(maxsize=4096)
def _symbol(name: str) -> Expr:
    import sympy

    return sympy.Symbol(name, real=True)


class Cells(NamedTuple):
    """The cells of `tables` that have a phase, by their `numbers` in rising order."""

    tables: Tables
    numbers: Array
    runs: Runs
    """How the model numbers all its phases. These belong to the run of the `tables`."""
    name: str = "theta"

    @property
    def start(self) -> int:
        """How many of the model's phases come before this run."""
        return self.runs.start(self.tables)

    @property
    def run(self) -> tuple[str, int, Tables]:
        """What two blocks have in common if the same name is the same phase in both."""
        return self.name, self.start, self.tables

    def names(self) -> Iterator[str]:
        first = self.start + 1
        return (f"{self.name}_{first + int(number)}" for number in self.numbers)

    def clashes_with(self, other: Cells) -> bool:
        """Whether a name could stand for two paths, or a path has two numbers."""
        if self.name != other.name or self.run == other.run:
            return False
        latest_start = max(self.start, other.start)
        earliest_end = min(cells.start + size_of(cells.tables) for cells in (self, other))
        return latest_start < earliest_end or self.tables == other.tables

    def proposition(self, place: int) -> Proposition:
        cell = int(self.numbers[place])
        for variables in self.tables:
            if cell < (size := cells_in(variables)):
                break
            cell -= size
        parts = [variable.eq(value) for variable, value in assignment_at(variables, cell).items()]
        return parts[0] if len(parts) == 1 else ConjunctiveProposition(*parts)

    def same(self, other: Cells) -> bool:
        return self.tables == other.tables and np.array_equal(self.numbers, other.numbers)


class Paths(Immutable, Sequence[Proposition]):
    """For each phase, its path, world or table entry. Each is built only when asked for."""

    blocks: tuple[Cells, ...]
    """One for each run of phases."""
    _size: int

    def __init__(self, *blocks: Cells) -> None:
        self.__dict__.update(blocks=blocks, _size=sum([len(block.numbers) for block in blocks]))

    def names(self) -> Iterator[str]:
        """What each phase is called."""
        return (name for block in self.blocks for name in block.names())

    @cached_property
    def symbols(self) -> tuple[Expr, ...]:
        check_size(len(self), "Naming the phases", "Use evaluate.", MAX_SYMBOLS, "symbols")
        return tuple(map(_symbol, self.names()))

    def renamed(self, name: str, runs: Runs) -> Paths:
        return Paths(*(block._replace(name=name, runs=runs) for block in self.blocks))

    def clash(self, other: Paths) -> tuple[Cells, Cells] | None:
        """Phases of the two that cannot stand in one formula. That takes two different models."""
        pairs = product(self.blocks, other.blocks)
        return next(((a, b) for a, b in pairs if a.clashes_with(b)), None)

    def union(self, *others: Paths) -> Paths:
        """The phases of all, which must not clash. Those of one name go by their numbers."""
        blocks = {block.run: block for block in self.blocks}
        for block in (block for other in others for block in other.blocks):
            own = blocks.setdefault(block.run, block)
            if not own.same(block):
                blocks[block.run] = own._replace(numbers=np.union1d(own.numbers, block.numbers))
        names = [block.name for block in blocks.values()]
        return Paths(*sorted(blocks.values(), key=lambda b: (names.index(b.name), b.start)))

    def without(self, places: Collection[int]) -> Paths:
        """The phases that are not at these places."""
        is_kept = ~np.isin(np.arange(len(self)), list(places))
        ends = np.cumsum([len(block.numbers) for block in self.blocks])
        pairs = zip(self.blocks, np.split(is_kept, ends), strict=False)
        return Paths(*(b._replace(numbers=b.numbers[kept]) for b, kept in pairs if kept.any()))

    def reads_as_phase(self, name: str) -> bool:
        """Whether a name is one of ours with any number, such as theta_7."""
        stem, _, number = name.rpartition("_")
        return bool(re.fullmatch("[1-9][0-9]*", number)) and any(
            b.name == stem for b in self.blocks
        )

    def named(self, names: Iterable[str]) -> Paths:
        """The phases of the same model that have some of these names. Other names are skipped."""
        found = []
        for name in filter(self.reads_as_phase, names):
            stem, _, number = name.rpartition("_")
            for block in (block for block in self.blocks if block.name == stem):
                if place := block.runs.find(int(number) - 1):
                    found.append(Paths(Cells(place[0], np.array([place[1]]), block.runs, stem)))
                    break
        return Paths().union(*sorted(found, key=lambda paths: paths.blocks[0].name))

    def places(self, other: Paths) -> Array:
        """Where the phases of `other` are among these. Any that is not gets -1."""
        places = [np.zeros(0, int)]
        for block in other.blocks:
            found, start = np.full(len(block.numbers), -1), 0
            for own in self.blocks:
                if own.run == block.run:
                    near = own.numbers.searchsorted(block.numbers) % len(own.numbers)
                    found = np.where(own.numbers[near] == block.numbers, start + near, -1)
                start += len(own.numbers)
            places.append(found)
        return np.concatenate(places)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return tuple(self[i] for i in place)
        for block in self.blocks:
            if place < len(block.numbers):
                break
            place -= len(block.numbers)
        return block.proposition(place)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence) or len(self) != len(other):
            return False
        blocks = other.blocks if isinstance(other, Paths) else ()
        if len(blocks) == len(self.blocks) and all(map(Cells.same, self.blocks, blocks)):
            return True
        return all(mine == theirs for mine, theirs in zip(self, other, strict=True))

    def __hash__(self) -> int:
        return len(self)

    def __repr__(self) -> str:
        return f"({listing(self, 8)})" if len(self) else "()"
