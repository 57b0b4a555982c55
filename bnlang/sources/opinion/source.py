"""Another net as a source. It may have another structure, and cover only some of the nodes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bnlang.data.spelling import squeeze
from bnlang.inference import Engine
from bnlang.limits import MAX_CASES
from bnlang.model import Floats, Network, Node
from bnlang.sources.fitting import with_parents
from bnlang.sources.opinion.alignment import Alignment, align
from bnlang.sources.opinion.conditional import Conditional
from bnlang.sources.opinion.projection import Projection
from bnlang.sources.source import Estimates
from bnlang.stats.tails import wilson_interval

MAX_COMPARED_ENTRIES = 2**16


class View:
    """The opinion in one expert's names, with what has been worked out from it."""

    def __init__(self, alignment: Alignment) -> None:
        self.network, self.shared, self.mismatched = alignment.network, alignment.shared, alignment.mismatched
        self._engine = Engine(self.network)
        self.conditional = lru_cache(4096)(self._conditional)
        self.d_connected = lru_cache(4096)(self._d_connected)

    def can_compare(self, network: Network, nodes: Sequence[str]) -> bool:
        return math.prod(network.shape(dict.fromkeys(nodes))) <= MAX_COMPARED_ENTRIES

    def _conditional(self, node: str, given: tuple[str, ...]) -> Conditional:
        return Conditional(self.network, self._engine, node, given)

    def _d_connected(self, node: str, given: tuple[str, ...]) -> frozenset[str]:
        return self.shared & d_connected(self.network, node, given)


class OpinionSource:
    """Keep it across edits: it holds the caches."""

    def __init__(self, name: str, network: Network) -> None:
        self.name, self.network = name, network
        self._names = {squeeze(node) for node in network.nodes}
        self._latest: tuple[object, View] | None = None

    def covers(self, node: str) -> bool:
        return squeeze(node) in self._names

    def view(self, network: Network) -> View:
        key = [node.domain for node in network.nodes.values()]
        latest = self._latest
        if latest is None or latest[0] != key:
            latest = self._latest = key, View(align(self.network, network))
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
        return replace(ours, distribution=replace(ours.distribution, rows=rows, ess=said.sizes))


def d_connected(network: Network, node: str, given: Sequence[str]) -> set[str]:
    """The nodes that `given` does not d-separate from the node (Bayes ball)."""
    observed = set(given)
    pending = [(node, True)]  # with whether it was reached from a child
    seen = set(pending)
    while pending:
        name, from_child = pending.pop()
        steps = [] if name in observed else [(child, False) for child in network.children[name]]
        if from_child != (name in observed):
            steps += [(parent, True) for parent in network[name].parents]
        pending += [step for step in steps if step not in seen]
        seen.update(steps)
    return {name for name, _ in seen} - observed - {node}


def _estimates(probability: Floats, size: Floats) -> Estimates:
    ends = wilson_interval(probability, np.minimum(size, MAX_CASES)[:, None])
    low, high = (np.where(np.isinf(size)[:, None], probability, end) for end in ends)
    return Estimates(probability, low, high, size, counted=False)
