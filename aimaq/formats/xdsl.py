"""GeNIe's XDSL."""

import re
from collections.abc import Sequence
from functools import reduce
from xml.etree.ElementTree import Element

import numpy as np

from aimaq._support.errors import listing
from aimaq._support.numbers import Array
from aimaq.classical.engine.graph import Dag
from aimaq.decision.nodes import Utility
from aimaq.formats import rows
from aimaq.formats.declarations import Declarations, Family
from aimaq.formats.markup import Document, noise
from aimaq.formats.source import File

KINDS = {
    "cpt": "nature",
    "deterministic": "nature",
    "noisymax": "nature",
    "decision": "decision",
    "utility": "utility",
}

_LEAVES = {"PARENTS", "PROBABILITIES", "UTILITIES", "RESULTINGSTATES", "PARAMETERS", "WEIGHTS"}
_BY_AGRUM = re.compile(rb"network\W+was\W+created\W+by\W+pyAgrum\W+(\d+)\.(\d+)\.(\d+)")
LAST_CHECKED_AGRUM = (3, 3, 1)
_NOISE = noise(rb"extensions>(?:.*</extensions>|.*)|property\b[^<>]*+>[^<]*+</property>")


def read(file: File) -> Declarations[Element]:
    document = Document(file, _NOISE, _LEAVES)
    root, found = document.root, Declarations(document)
    if (dynamic := root.find("dynamic")) is not None:
        cause = "this is a dynamic network, which aimaq does not read. In GeNIe, unroll it first."
        raise document.error(dynamic, cause)
    nodes, sums = [], dict[str, Element]()
    for node in (node for group in root.findall("nodes") for node in group):
        name = node.get("id", "")
        if node.tag in KINDS:
            states = [
                state.get("id") or _unnamed(document, state) for state in node.findall("state")
            ]
            found.declare(node, name, states, KINDS[node.tag])
            nodes.append((name, node))
        elif node.tag == "mau":
            if sums.setdefault(name, node) is not node:
                raise document.error(node, f"{name} is declared twice. Give each name once.")
        else:
            raise document.error(
                node,
                f"{name} is a node of type {node.tag}, but aimaq reads only {listing(KINDS)} and "
                "mau nodes. In GeNIe, change its type to a general chance node, or discretize it.",
            )
    signature = document.in_comments(_BY_AGRUM)
    agrum = tuple(map(int, signature.groups())) if signature else None
    found.always_recalls = agrum is None  # GeNIe's decisions forget nothing
    for name, node in nodes:
        family = found.family(node, name, _parents(document, node, agrum))
        if node.tag == "deterministic":
            values = _deterministic(document, node, family, found)
        elif node.tag == "noisymax":
            values = _noisy_max(document, node, family, found)
        else:
            tag = "utilities" if node.tag == "utility" else "probabilities"
            values = document.numbers(node, _words(node, tag))
        found.define(node, name, family, values)
    if sums:
        _weigh_utilities(document, sums, found)
    return found


def _parents(document: Document, node: Element, agrum: tuple[int, ...] | None) -> list[str]:
    """A node's parents, slowest first. Unlike GeNIe, aGrUM lists them fastest first."""
    parents = _words(node, "parents")
    if not agrum or len(parents) < 2:
        return parents
    if agrum > LAST_CHECKED_AGRUM:
        raise document.error(
            node,
            f"pyAgrum {'.'.join(map(str, agrum))} wrote this table. Earlier versions order a "
            "node's parents against GeNIe, and the file does not show whether this one does. Load "
            "it in that pyAgrum, and save it as .bifxml.",
        )
    return parents[::-1]


def _words(node: Element, tag: str) -> list[str]:
    return node.findtext(tag, "").split()


def _unnamed(document: Document, state: Element) -> str:
    raise document.error(state, 'a state needs a name, as in <state id="yes" />.')


def _deterministic(
    document: Document, node: Element, family: Family, found: Declarations[Element]
) -> Array:
    """The table of a node that lists its state for each assignment of its parents."""
    *parents, variable = family
    results = _words(node, "resultingstates")
    found.check_count(node, variable.name, len(results), parents)
    table = np.zeros(found.reserve(node, family)).reshape(-1, variable.size)
    table[range(len(results)), found.at(node, lambda: list(map(variable.offset, results)))] = 1
    return table.ravel()


def _noisy_max(
    document: Document, node: Element, family: Family, found: Declarations[Element]
) -> Array:
    """The table of a noisy-MAX node, in Díez's parameters. Its first state is the strongest.

    `parameters` has a row for each state of each parent, and then the leak's. A parent's rows come
    in the order in which `strengths` lists its states, and the last of them has no effect.
    """
    *parents, variable = family
    found.reserve(node, family)
    strengths = _words(node, "strengths")
    written = document.numbers(node, _words(node, "parameters"))
    n_rows = sum(parent.size for parent in parents) + 1
    if len(strengths) != n_rows - 1 or len(written) != n_rows * variable.size:
        raise document.error(
            node,
            f"{variable} has {len(strengths)} strengths and {len(written)} parameters, but "
            f"expected {n_rows - 1} and {n_rows * variable.size}.",
        )
    table = written.reshape(n_rows, variable.size)
    entries, bad, _ = rows.rescaled(written, np.full(n_rows, variable.size), counts=False)
    if bad is not None or not table.any(axis=1).all():
        bad = int(table.any(axis=1).argmin()) if bad is None else bad
        fault = rows.fault(table, bad, False, "the node's own state changes fastest")
        raise document.error(node, f"row {bad + 1} of the parameters of {variable} {fault}")

    table, causes, start = entries.reshape(table.shape), [], 0
    for parent in parents:
        order, own = strengths[start : start + parent.size], table[start : start + parent.size]
        if set(order) != set(map(str, range(parent.size))) or own[-1, :-1].any():
            raise document.error(
                node,
                f"the strengths of {variable} must list each state of {parent} once, by its number "
                f"from 0, and the last must have no effect, but found {listing(order)} and the "
                f"last row {listing(own[-1].tolist())}.",
            )
        causes.append(own[np.argsort(list(map(int, order)))])
        start += parent.size
    return _strongest_of(causes, leak=table[-1]).ravel()


def _strongest_of(causes: Sequence[Array], leak: Array) -> Array:
    """P(the strongest of independent effects), for each choice of one row from each cause.

    Either the first effect is y and the second no stronger, or the second is y and the first
    weaker. Unlike differences of cumulative products, this keeps tiny probabilities.
    """

    def at_most(table: Array) -> Array:
        return table[..., ::-1].cumsum(axis=-1)[..., ::-1]

    def combined(first: Array, second: Array) -> Array:
        first = first[..., None, :]
        weaker = np.zeros_like(first)
        weaker[..., :-1] = at_most(first)[..., 1:]
        return np.asarray(first * at_most(second) + weaker * second).reshape(-1, leak.size)

    return reduce(combined, causes, leak)


def _weigh_utilities(
    document: Document, sums: dict[str, Element], found: Declarations[Element]
) -> None:
    """Multiply each utility by its weight in the `mau` nodes. What none of them uses has 1."""
    utilities = [name for name, kind in found.kinds.items() if kind == "utility"]
    parents: dict[str, list[str]] = {name: [] for name in utilities}
    weights = {}
    for name, node in sums.items():
        parents[name] = _words(node, "parents")
        weights[name] = document.numbers(node, _words(node, "weights")).tolist()
        if node.find("expression") is not None:
            cause = "is an expression, but aimaq reads only weighted sums. Make it an ALU node."
        elif name in found.kinds:
            cause = "has the name of another node. Give each name once."
        elif others := [p for p in parents[name] if p not in sums and p not in utilities]:
            cause = f"has the parent {others[0]}, but aimaq reads only sums of utility nodes."
        elif len(weights[name]) != len(parents[name]):
            cause = f"has {len(weights[name])} weights, but expected one for each parent."
        else:
            continue
        raise document.error(node, f"the mau node {name} {cause}")
    graph = found.at(None, Dag, parents)
    total = {name: 0.0 if graph.children[name] else 1.0 for name in parents}
    for name in reversed(graph.order):
        for parent, weight in zip(parents[name], weights.get(name, []), strict=True):
            total[parent] += total[name] * weight
    for name in utilities:
        utility = found.nodes[name]
        with np.errstate(over="ignore", invalid="ignore"):  # Utility refuses what is not finite
            values = utility.values * total[name]
        found.nodes[name] = found.at(None, Utility, values, *utility.variables, name=name)
