"""The observed-data likelihood, for families that cannot be counted.

Nodes that are unrecorded in some case tie the families around them together. Each such cluster is a small net of its
own, because the fully recorded nodes on its border cut it off from the rest.
"""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from bnlang.inference import Engine, TooWideError
from bnlang.model import Floats, Network, Node
from bnlang.model.network import uniform_root
from bnlang.model.tables import configurations
from bnlang.progress import Progress, silent
from bnlang.sources.incomplete.expectation import Expectation
from bnlang.sources.patterns import Patterns
from bnlang.stats.em import Tables, maximise
from bnlang.stats.rows import normalised, xlogy

FLOOR = 1e-12  # in place of a stated 0, so that a forbidden case is very surprising and not an error
LARGEST_TABLE = 20_000
_WORK = 3e8  # table entries touched in one pass over the cases
_MEMORY = 2e7  # entries of the posteriors
_FEWEST_PATTERNS = 100
_ROUNDS = 8  # of EM


def clusters(network: Network, recorded: Collection[str], complete: Collection[str]) -> Iterator[tuple[str, ...]]:
    """The nodes of each cluster's families. Nodes that lead to no recorded one say nothing, and are left out."""
    relevant = network.ancestors(recorded)
    pending = {name for name in relevant if name not in complete}
    for start in network.order:
        if start not in pending:
            continue
        pending.remove(start)
        families, frontier = set[str](), [start]
        while frontier:
            member = frontier.pop()
            for child in relevant.intersection((member, *network.children[member])) - families:
                families.add(child)
                frontier += (joined := pending.intersection(network[child].family))
                pending -= joined
        yield tuple(name for name in network.order if name in families)


def table_size(node: Node) -> int:
    return math.prod(node.distribution.parent_shape) * len(node.states)


class Likelihood:
    """One cluster's cases. Raises TooWideError if too few of them could be worked through."""

    def __init__(self, network: Network, families: tuple[str, ...], recorded: Collection[str], cases: Patterns) -> None:
        border = (parent for name in families for parent in network[name].parents)
        nodes = {name: uniform_root(name, network[name].states) for name in border}
        self.network = Network(nodes | {name: network[name] for name in families})
        self.nodes = tuple(name for name in families if table_size(network[name]) <= LARGEST_TABLE)
        self.rows = {name: normalised(network[name].distribution.rows + FLOOR) for name in families}
        observed = [name for name in self.network.nodes if name in recorded]
        self._use(cases, observed)
        work = Engine(self.network).cost(self.columns, self.nodes)
        limit = int(min(_WORK / max(work, 1), _MEMORY / max(1, sum(table_size(network[n]) for n in self.nodes))))
        if limit < min(_FEWEST_PATTERNS, len(self.weights)):
            raise TooWideError(work * len(self.weights))
        if limit < len(self.weights):
            self._use(cases.thinned(limit), observed)

    def _use(self, cases: Patterns, observed: list[str]) -> None:
        self.cases = cases
        patterns, self.pattern_of_case = cases.merged(observed)
        self.columns = {name: np.ascontiguousarray(patterns.column(name)) for name in observed}
        self.weights = patterns.weights

    def node(self, name: str) -> Node:
        """The node with its present numbers."""
        return self.network[name].with_table(rows=self.rows[name])

    def engine(self) -> Engine:
        return Engine(self.network.with_nodes(*map(self.node, self.rows)))

    def posteriors(self, names: Collection[str]) -> dict[str, Floats]:
        """Each family given each case, with the axes (cases, configurations, states)."""
        found = self.engine().family_posteriors(self.columns, names)
        return {name: joint.reshape(len(self.weights), -1, joint.shape[-1]) for name, joint in found.items()}

    def expected_counts(self, name: str, posterior: Floats) -> Floats:
        """By written row."""
        distribution = self.node(name).distribution
        counts = np.tensordot(self.weights, posterior, 1)
        return distribution.row_counts(configurations(distribution.parent_shape), counts)

    def learn(self, priors: Mapping[str, Floats], progress: Progress = silent) -> None:
        """Move these nodes' rows to their most probable values, given pseudo-counts; inf keeps a row as it is."""
        names = [name for name in self.nodes if name in priors and np.isfinite(priors[name]).all(1).any()]
        fixed = {name: ~np.isfinite(priors[name]).all(1, keepdims=True) for name in names}
        pseudo_counts = {name: np.where(fixed[name], 0, priors[name]) for name in names}
        stated, entries = dict(self.rows), {name: np.zeros(table_size(self.network[name])) for name in names}

        def step(tables: Tables) -> tuple[float, Tables]:
            progress("fitting incomplete cases", 0.5)
            self.rows.update(zip(names, tables, strict=True))
            network = self.network.with_nodes(*map(self.node, self.rows))
            found = Expectation(network, self.columns, self.weights, entries, lambda share: None)
            value, learned = float(self.weights @ found.logs), []
            for name in names:
                table = network[name].distribution
                dense = found.counts[name].reshape(-1, table.rows.shape[1])
                counts = table.row_counts(configurations(table.parent_shape), dense)
                value += float(xlogy(pseudo_counts[name], self.rows[name]).sum())
                rows = normalised(counts + pseudo_counts[name]) * (pseudo_counts[name] > 0)
                learned.append(np.where(fixed[name], stated[name], normalised(rows + FLOOR)))
            return value, learned

        if names:
            self.rows.update(zip(names, maximise(step, [stated[n] for n in names], _ROUNDS, 0.5)[1], strict=True))
