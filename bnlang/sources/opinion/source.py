"""Another net as a source. It may have another structure, and cover only some of the nodes."""

from collections.abc import Sequence

import numpy as np

from bnlang.data.spelling import squeeze
from bnlang.inference import Engine
from bnlang.limits import MAX_CASES
from bnlang.model import Floats, Network, Node
from bnlang.sources.conditional import Conditional, View
from bnlang.sources.fitting import with_parents
from bnlang.sources.opinion.alignment import align
from bnlang.sources.opinion.projection import Projection
from bnlang.sources.source import Estimates
from bnlang.stats.tails import wilson_interval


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
