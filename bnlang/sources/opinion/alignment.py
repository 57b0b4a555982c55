"""Another net, rewritten in the expert's names and order of states."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bnlang.data.spelling import COLUMN_SPELLINGS, fold
from bnlang.model import ANY, Network, Node
from bnlang.sources.conditional import View

_SYNONYMS = dict.fromkeys(("true", "y", "present"), "yes") | dict.fromkeys(("false", "n", "absent"), "no")


def align(other: Network, expert: Network) -> View:
    theirs, ours = list(other.nodes), list(expert.nodes)
    names: dict[str, str] = {name: f"\0their {name}" for name in theirs}
    orders = {name: list(range(len(node.states))) for name, node in other.nodes.items()}
    mismatched = {}
    for index, their_index in _pair(ours, theirs).items():
        node, their_node = expert[ours[index]], other[theirs[their_index]]
        if (order := _state_order(node, their_node)) is None:
            mismatched[node.name] = their_node
        else:
            names[their_node.name], orders[their_node.name] = node.name, order
    nodes = {names[name]: _rewrite(node, names, orders) for name, node in other.nodes.items()}
    return View(Network(nodes, other.name), frozenset(nodes.keys() & expert.nodes.keys()), mismatched)


def _pair(ours: Sequence[str], theirs: Sequence[str], *looser: Callable[[str], str]) -> dict[int, int]:
    """Equal names first, then those that are spelled alike, if only one is."""
    pairs: dict[int, int] = {}
    for key in (*COLUMN_SPELLINGS, *looser):
        taken = set(pairs.values())
        candidates: dict[str, tuple[list[int], list[int]]] = {}
        for side, (listed, done) in enumerate(((ours, pairs), (theirs, taken))):
            for index, name in enumerate(listed):
                if index not in done:
                    candidates.setdefault(key(name), ([], []))[side].append(index)
        pairs |= {left[0]: right[0] for left, right in candidates.values() if len(left) == len(right) == 1}
    return pairs


def _state_order(ours: Node, theirs: Node) -> list[int] | None:
    """For each of our states, the index of theirs."""
    size = len(ours.states)
    if size != len(theirs.states):
        return None
    pairs = _pair(ours.states, theirs.states, lambda state: _SYNONYMS.get(fold(state), fold(state)))
    if ours.cuts and theirs.cuts:
        order = list(range(size))[:: 1 if ours.descending == theirs.descending else -1]
        names_agree = all(order[index] == their_index for index, their_index in pairs.items())
        return order if ours.cuts == theirs.cuts and names_agree else None
    return [pairs[index] for index in range(size)] if len(pairs) == size else None


def _rewrite(node: Node, names: dict[str, str], orders: dict[str, list[int]]) -> Node:
    distribution, order = node.distribution, orders[node.name]
    if distribution.rows_combine and order != sorted(order):  # its states are ranked, so they cannot move
        distribution = distribution.as_table()
    patterns = distribution.patterns.copy()
    for column, parent in zip(patterns.T, node.parents, strict=True):
        column[:] = np.where(column == ANY, ANY, np.argsort(orders[parent])[column])
    return Node(
        names[node.name],
        tuple(node.states[index] for index in order),
        tuple(names[parent] for parent in node.parents),
        replace(distribution, patterns=patterns, rows=distribution.rows[:, order]),
    )
