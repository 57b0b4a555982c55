"""Cases as a source: counted where that is fair, and weighed by inference where it is not."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bnlang.model import Floats, Ints, Network, Node
from bnlang.sources.fitting import config_weights, fit_rows, with_parents
from bnlang.sources.incomplete.missingness import biased_columns, find_predictors
from bnlang.sources.memo import Memo
from bnlang.sources.patterns import Patterns, gather
from bnlang.sources.source import Estimates
from bnlang.stats.rows import normalised
from bnlang.stats.tails import wilson_interval

if TYPE_CHECKING:
    from bnlang.data import Cases

MOST_PATTERNS = 100_000
_MOST_ENTRIES = 2**20


class CaseSource:
    """Keep one for as long as the data and the nodes' states stay the same: it remembers its results."""

    def __init__(self, name: str, cases: "Cases") -> None:
        self.name = name
        self.cases = cases
        self.memo = Memo()
        self.recorded = frozenset(node for node in cases.nodes if cases.missing.get(node, 0) < cases.total)
        self.complete = frozenset(node for node in self.recorded if not cases.missing.get(node))

    @cached_property
    def missingness_predictors(self) -> dict[str, list[str]]:
        return find_predictors(self.cases)

    def biased(self, network: Network) -> Mapping[str, set[str]]:
        """For each node, the columns whose empty cells depend on it."""
        if not self.missingness_predictors:
            return {}
        return self.memo(("biased", network.links), lambda: biased_columns(network, self.missingness_predictors))

    def covers(self, node: str) -> bool:
        return node in self.recorded

    def can_count(self, network: Network, child: str, parents: Sequence[str]) -> bool:
        """Whether the cases that are complete for this family are a fair sample of it."""
        family = (child, *parents)
        return self.recorded.issuperset(family) and self.biased(network).get(child, set()).isdisjoint(family)

    def family(self, child: str, parents: Sequence[str]) -> tuple[Ints, Floats]:
        """The parents' configurations that occur, and the child's counts in each."""
        found = self.cases.family(child, tuple(parents))
        return found.configs, found.counts.astype(float)

    def patterns(self, nodes: tuple[str, ...], limit: int = MOST_PATTERNS) -> Patterns:
        return self.memo(("patterns", nodes, limit), lambda: gather(self.cases, nodes, limit))

    def sample(self, nodes: tuple[str, ...], limit: int) -> Patterns:
        """Like `patterns`, but cases that do not fit in memory are read only once for all sets of columns."""
        if self.cases.in_memory:
            return self.patterns(nodes, limit)
        return self.patterns(self.cases.nodes).merged(nodes)[0].thinned(limit)

    def forbidden(self, node: Node) -> dict[str, int] | None:
        """The recorded cells of a case with a parent missing, if the table forbids it whatever that parent is."""

        def find() -> dict[str, int] | None:
            possible = node.distribution.dense > 0
            for axis in range(len(sizes)):  # the state past the last is the missing one
                possible = np.concatenate([possible, possible.any(axis, keepdims=True)], axis)
            possible[tuple(map(slice, sizes))] = True
            if possible.all():
                return None
            cases = self.sample(tuple(name for name in node.family if self.covers(name)), MOST_PATTERNS)
            cases = cases.complete({node.name: len(node.states)})
            family = dict(zip(node.family, (*sizes, len(node.states)), strict=True))
            allowed = possible[tuple(cases.column(name) if self.covers(name) else family[name] for name in family)]
            if allowed.all():
                return None
            cells = zip(cases.nodes, cases.codes[allowed.argmin()].tolist(), strict=True)
            return {name: state for name, state in cells if state < family[name]}

        sizes = node.distribution.parent_shape
        if self.complete.issuperset(node.parents) or not self.covers(node.name) or node.distribution.rows.all():
            return None
        if math.prod(size + 1 for size in sizes) * len(node.states) > _MOST_ENTRIES:
            return None
        return self.memo(("forbidden", node), find)

    def marginal(self, network: Network, node: str) -> Estimates | None:
        return _estimates(self.family(node, ())[1], counted=True) if self.covers(node) else None

    def rows(self, network: Network, node: str) -> Estimates | None:
        found = network[node]
        if not self.recorded.issuperset(found.family):
            return None
        if not self.can_count(network, node, found.parents):
            fitted = self.refit(network)[node].distribution
        elif not found.distribution.rows_combine:
            return _estimates(found.distribution.row_counts(*self.family(node, found.parents)), counted=True)
        else:
            fitted = self._counted(found).distribution
        return _estimates(fitted.rows * (fitted.ess[:, None] - 1), counted=False)

    def fitted(self, network: Network, node: str, parents: Sequence[str]) -> Node | None:
        if not self.can_count(network, node, parents):
            return None
        own = network[node]
        weights = (
            config_weights(own.distribution, *self.family(node, own.parents)) if self.rows(network, node) else None
        )
        base = with_parents(network, own, parents, weights)
        counts = base.distribution.row_counts(*self.family(node, parents))
        rows = np.where(counts.any(1, keepdims=True), normalised(counts), base.distribution.rows)
        return replace(base, distribution=replace(base.distribution, rows=rows, ess=counts.sum(1)))

    def refit(self, network: Network) -> Network:
        """The same written rows with the data's numbers. A row's `ess` is its cases, plus one spread evenly.

        Beside an unrecorded node the size is that of the information about one row with the others held fixed, which
        overstates what the data alone can tell. A row about which they say nothing is uniform, with an `ess` of 1.
        """
        counted = [node for node in network.nodes.values() if self.can_count(network, node.name, node.parents)]
        self.cases.families([(node.name, node.parents) for node in counted])
        nodes = {node.name: self._counted(node) for node in counted}
        if len(nodes) < len(network.nodes):
            from bnlang.sources.incomplete.refit import refit_rest

            nodes |= refit_rest(self, network, nodes)
        return network.with_nodes(*nodes.values())

    def _counted(self, node: Node) -> Node:
        def fit() -> Node:
            configs, counts = self.family(node.name, node.parents)
            table = node.distribution
            if table.rows_combine:
                table = fit_rows(table, configs, counts, np.ones(len(table.rows), bool))
            return from_counts(node, table.equivalent_counts(configs, counts))

        return self.memo(("counted", node), fit)


def from_counts(node: Node, counts: Floats) -> Node:
    """The node with the mean and size of each row's Dirichlet, after one case spread evenly."""
    counts = counts + 1 / counts.shape[1]
    return replace(node, distribution=replace(node.distribution, rows=normalised(counts), ess=counts.sum(1)))


def _estimates(counts: Floats, counted: bool) -> Estimates:
    size = counts.sum(1, keepdims=True)
    share = np.where(size > 0, normalised(counts), np.nan)
    return Estimates(share, *wilson_interval(share, size), size[:, 0], counted)
