"""What each phase belongs to, and what it is called."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from aimaq._support.errors import check_size, listing
from aimaq._support.immutable import Immutable
from aimaq._support.numbers import Array, Expr
from aimaq._support.numbers.cells import assignment_at, cells_in, shape_of
from aimaq.core.proposition import ConjunctiveProposition, Proposition
from aimaq.core.variable import RandomVariable

MAX_SYMBOLS = 2**20

Tables: TypeAlias = tuple[tuple[RandomVariable, ...], ...]
"""The axes of some tables, whose cells are numbered in one run from 0."""


def phase_symbols(name: str, numbers: Iterable[int]) -> tuple[Expr, ...]:
    """Real symbols for phases. Their names count from 1."""
    return tuple([_symbol(f"{name}_{number + 1}") for number in numbers])


@lru_cache(maxsize=4096)
def _symbol(name: str) -> Expr:
    import sympy

    return sympy.Symbol(name, real=True)


def size_of(tables: Tables) -> int:
    """How many cells the tables have."""
    return sum(math.prod(shape_of(table)) for table in tables)


class Cells(NamedTuple):
    """The cells of `tables` that have a phase, by their `numbers` in rising order."""

    tables: Tables
    numbers: Array
    name: str = "theta"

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
    """One for each name of phases, such as theta."""
    _size: int

    def __init__(self, *blocks: Cells) -> None:
        self.__dict__.update(blocks=blocks, _size=sum([len(block.numbers) for block in blocks]))

    def names(self) -> Iterator[str]:
        """What each phase is called."""
        return (f"{block.name}_{k + 1}" for block in self.blocks for k in block.numbers)

    @cached_property
    def symbols(self) -> tuple[Expr, ...]:
        check_size(len(self), "Naming the phases", "Use evaluate.", MAX_SYMBOLS, "symbols")
        return tuple(map(_symbol, self.names()))

    def renamed(self, name: str) -> Paths:
        return Paths(*(block._replace(name=name) for block in self.blocks))

    def clash(self, other: Paths) -> tuple[Cells, Cells] | None:
        """Phases of the two that have one name, but belong to different things."""
        pairs = ((a, b) for a in self.blocks for b in other.blocks if a.name == b.name)
        return next(((a, b) for a, b in pairs if a.tables != b.tables), None)

    def union(self, other: Paths) -> Paths:
        """The phases of both, which must not clash."""
        blocks = {block.name: block for block in self.blocks}
        for block in other.blocks:
            if not (own := blocks.setdefault(block.name, block)).same(block):
                blocks[block.name] = own._replace(numbers=np.union1d(own.numbers, block.numbers))
        return Paths(*blocks.values())

    def places(self, other: Paths) -> Array:
        """Where the phases of `other` are among these. Any that is not gets -1."""
        places = [np.zeros(0, int)]
        for block in other.blocks:
            found, start = np.full(len(block.numbers), -1), 0
            for own in self.blocks:
                if (own.name, own.tables) == (block.name, block.tables):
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
