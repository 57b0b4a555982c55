"""Another net as a source. It may have another structure, and cover only some of the nodes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bnlang.data.spelling import COLUMN_SPELLINGS, fold, squeeze
from bnlang.inference import Engine
from bnlang.limits import MAX_CASES
from bnlang.model import ANY, Floats, Network, Node
from bnlang.sources.conditional import Conditional, View
from bnlang.sources.fitting import with_parents
from bnlang.sources.opinion.projection import Projection
from bnlang.sources.source import Estimates
from bnlang.stats.tails import wilson_interval

_SYNONYMS = dict.fromkeys(("true", "y", "present"), "yes") | dict.fromkeys(("false", "n", "absent"), "no")


class OpinionSource:
    """Keep it across edits: it holds the caches."""

    def __init__(self, name: str, network: Network) -> None:
        self.name, self.network = name, network
        self._names = {squeeze(node) for node in network.nodes}
        self._latest: tuple[object, View] | None = None

    def as_cases(self) -> None:
        return None

    def covers(self, node: str) -> bool:
        return squeeze(node) in self._names

    def view(self, network: Network) -> View:
        key = [node.domain for node in network.nodes.values()]
        latest = self._latest
        if latest is None or latest[0] != key:
            latest = self._latest = key, align(self.network, network)
        return latest[1]

    def marginal(self, network: Network, node: str) -> Estimates | None:
        view = self.view(network)
        if node not in view.shared:
            return None
        said = view.conditional(node, ())
        return _estimates(said.probability, said.sizes)

    def rows(self, network: Network, node: str) -> Estimates | None:
        """None unless the opinion has the node and all of its parents."""
        ours, view = network[node], self.view(network)
        if not (view.shared.issuperset(ours.family) and view.can_compare(network, ours.family)):
            return None
        stated = Conditional(network, Engine(network), node, ours.parents)
        projection = Projection(stated, view.conditional(node, ours.parents))
        return _estimates(np.where(projection.sizes[:, None] > 0, projection.rows, np.nan), projection.sizes)

    def fitted(self, network: Network, node: str, parents: Sequence[str]) -> Node | None:
        view, family = self.view(network), (*parents, node)
        if not (view.shared.issuperset(family) and view.can_compare(network, (*family, *network[node].parents))):
            return None
        said, ours = view.conditional(node, tuple(parents)), with_parents(network, network[node], tuple(parents))
        rows = np.where(np.isnan(said.probability), ours.distribution.rows, said.probability)
        return ours.with_table(rows=rows, ess=said.sizes)


def _estimates(probability: Floats, size: Floats) -> Estimates:
    ends = wilson_interval(probability, np.minimum(size, MAX_CASES)[:, None])
    low, high = (np.where(np.isinf(size)[:, None], probability, end) for end in ends)
    return Estimates(probability, low, high, size, counted=False)


def align(other: Network, expert: Network) -> View:
    """Another net, rewritten in the expert's names and order of states."""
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
