"""What some cases say of each written row: counted where they record its family, and expected where they do not."""

import sys
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.data import Batch
from bnlang.model import Distribution, Floats, Network
from bnlang.model.tables import configurations
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import fitted_counts
from bnlang.sources.incomplete.expectation import Expectation, Tick
from bnlang.sources.incomplete.likelihood import table_size
from bnlang.stats.rows import normalised, xlogy

LARGEST_TABLE = 2**20  # that is worked out in full for a case with gaps

Rows = Mapping[str, NDArray[np.bool_]]  # by node, which of its written rows


class Expected(NamedTuple):
    """An E-step. The counts are (rows, states), by node."""

    log_likelihood: float  # the part that the inferred tables affect
    counts: dict[str, Floats]
    informative: dict[str, Floats]  # the complete cases that would tell as much, if they were asked for


class Counts:
    """The cases of one source, in effective cases, for the `rows` that are to learn from them."""

    def __init__(self, network: Network, source: CaseSource, rows: Rows, *, may_infer: bool = True) -> None:
        self._network, self.source, self.rows = network, source, rows
        relevant = network.ancestors(source.recorded)
        nodes = [network[name] for name in rows if name in relevant]
        recorded = [node for node in nodes if source.recorded.issuperset(node.family)]
        self._scaled = source.on_one_scale()
        self._scaled.cases.families([(node.name, node.parents) for node in recorded])
        self._families = {node.name: source.family(node.name, node.parents, node.distribution) for node in recorded}
        # Of the cases that record the whole family.
        self.complete = {
            name: fitted_counts(network[name].distribution, *family) * rows[name][:, None]
            for name, family in self._families.items()
        }
        gappy = [node for node in nodes if not source.complete.issuperset(node.family)]
        self.inferred = [node.name for node in gappy if may_infer and table_size(node) <= LARGEST_TABLE]
        self.too_large = [node.name for node in gappy if not may_infer or table_size(node) > LARGEST_TABLE]
        self.hidden = [name for name in self.inferred if name not in self.complete]
        self.scales = {name: self._scale(network, name) * rows[name][:, None] for name in self.inferred}

    def _scale(self, network: Network, name: str) -> Floats:
        """(rows, 1): from the design effect that all families share, to each row's own."""
        node = network[name]
        if self._scaled is self.source or name not in self._families:
            return np.ones((len(node.distribution.rows), 1))
        own, shared = (
            node.distribution.row_counts(*family).sum(1, keepdims=True)
            for family in (self._families[name], self._scaled.family(name, node.parents))
        )
        overall = (own.sum() + 1) / (shared.sum() + 1)
        return np.asarray(np.where(shared > 0, own / np.maximum(shared, 1e-300), overall))

    @cached_property
    def _merged(self) -> Batch:
        """Equal cases are worked out once."""
        found = self.source.patterns(self.source.cases.nodes, sys.maxsize)
        columns = {name: np.ascontiguousarray(found.column(name)) for name in self.source.recorded}
        return Batch(columns, np.rint(found.weights * self._scaled.design.divisor).astype(int), np.arange(len(found)))

    def _batches(self) -> Iterator[Batch]:
        return iter([self._merged]) if self._scaled.cases.in_memory else self._scaled.cases.batches()

    def expected(self, network: Network, tick: Tick, *, with_information: bool = False) -> Expected:
        value, counts, informative = 0.0, dict[str, Floats](), dict[str, Floats]()
        if self.inferred:
            value, dense, information = self._infer(network, tick, with_information)
            for name in self.inferred:
                table = network[name].distribution
                configs = configurations(table.parent_shape)
                counts[name] = table.row_counts(configs, dense[name]) * self.scales[name]
                if with_information:
                    informative[name] = self._informative(name, table, dense[name], information[name])
        for name in self._families.keys() - counts.keys():
            table, (configs, own) = network[name].distribution, self._families[name]
            counts[name] = table.row_counts(configs, own) * self.rows[name][:, None]
            informative[name] = self.complete[name]
            if not self.inferred:  # else the cases' own likelihood holds it
                value += float(xlogy(own, table.probabilities(configs)).sum())
        return Expected(value, counts, informative)

    def _infer(
        self, network: Network, tick: Tick, with_information: bool
    ) -> tuple[float, dict[str, Floats], dict[str, Floats]]:
        value, unit = 0.0, self._scaled.design.divisor
        tables = {name: network[name].distribution.dense.ravel() for name in self.inferred}
        counts = {name: np.zeros(len(table)).reshape(-1, len(network[name].states)) for name, table in tables.items()}
        information = {name: np.zeros(len(each)) for name, each in counts.items()}
        for batch in self._batches():
            weights = batch.multiplicities()
            found = Expectation(network, batch.columns, weights, tables, tick, with_information=with_information)
            value += float(weights @ np.where(np.isfinite(found.logs), found.logs, 0)) / unit
            for name in tables:
                counts[name] += found.counts[name].reshape(counts[name].shape) / unit
                if with_information:
                    information[name] += found.squared_scores[name] / unit
        return value, counts, information

    def _informative(self, name: str, table: Distribution, counts: Floats, squared_scores: Floats) -> Floats:
        """Counts with the same score and information as the incomplete cases have.

        The share of information that the gaps leave is the squared score over what it would be without them (Louis,
        1982). A row is worth no less than the cases that record its whole family.
        """
        configs, chances = configurations(table.parent_shape), table.dense.reshape(counts.shape)
        cases = counts.sum(1, keepdims=True)
        whole = (counts * (1 - 2 * chances + (chances**2).sum(1, keepdims=True))).sum(1)
        size = cases[:, 0] * np.clip(squared_scores / np.maximum(whole, 1e-300), 0, 1)
        if name in self._families:
            seen, complete = self._scaled.family(name, self._network[name].parents)
            least = np.zeros(table.parent_shape)
            least[tuple(seen.T)] = complete.sum(1) if table.parent_shape else complete.sum()
            size = np.maximum(size, least.ravel())
        equivalent = normalised(np.maximum(counts + (size[:, None] - cases) * chances, 0)) * size[:, None]
        return fitted_counts(table, configs, equivalent) * self.scales[name]
