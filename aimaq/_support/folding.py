"""Working out a value from those of its parts, when a part may be shared."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

Node = TypeVar("Node")
Result = TypeVar("Result")


def bottom_up(
    root: Node,
    parts_of: Callable[[Node], Sequence[Node]],
    combine: Callable[[Node, list[Result]], Result],
) -> Result:
    """`combine` of the root and its parts' results, and so on down. Each node is combined once.

    Plain recursion would double its work at every level that uses a part twice. A result is kept
    only until its last use, since it may be a large array.

    >>> twice = [1, 1]
    >>> bottom_up([twice, twice], lambda x: [] if x == 1 else x, lambda x, parts: sum(parts) or x)
    4
    """
    order, uses, seen = [], Counter[int](), set()
    stack = [(root, False)]
    while stack:
        node, is_ready = stack.pop()
        if is_ready:
            order.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            uses.update(map(id, parts_of(node)))
            stack += [(node, True), *((part, False) for part in reversed(parts_of(node)))]

    results: dict[int, Result] = {}
    for node in order:
        keys = list(map(id, parts_of(node)))
        results[id(node)] = combine(node, [results[key] for key in keys])
        for key in keys:
            uses[key] -= 1
            if not uses[key]:
                del results[key]
    return results[id(root)]
