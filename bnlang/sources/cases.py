"""Cases as a source: counted where that is fair, and weighed by inference where it is not."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from bnlang.model import Distribution, Floats, Ints, Network, Node
from bnlang.model.network import uniform_root
from bnlang.sources.design import Design, Survey
from bnlang.sources.fitting import config_weights, fitted_counts, from_counts, with_parents
from bnlang.sources.incomplete.missingness import biased_columns, find_predictors
from bnlang.sources.memo import Memo, remembered
from bnlang.sources.patterns import Patterns, gather
from bnlang.sources.source import Estimates
from bnlang.stats.independence import GTest, stratified
from bnlang.stats.rows import normalised
from bnlang.stats.tails import wilson_interval

if TYPE_CHECKING:
    from bnlang.data import Batch, Cases
    from bnlang.sources.conditional import View

MOST_PATTERNS = 100_000


class CaseSource:
    """Keep one for as long as the data and the nodes' states stay the same: it remembers its results."""

    def __init__(self, name: str, cases: "Cases", design: Design | None = None) -> None:
        self.name = name
        self.cases = cases
        self.design = design or Design()
        self.memo = Memo()
        self.recorded = frozenset(node for node in cases.nodes if cases.missing.get(node, 0) < cases.total)
        self.complete = frozenset(node for node in self.recorded if not cases.missing.get(node))

    @cached_property
    def survey(self) -> Survey | None:
        return Survey(self.cases, self.design) if self.design.is_complex else None

    @property
    def size(self) -> int:
        """The number of cases."""
        return self.survey.size if self.survey else self.cases.total

    @property
    def effective_size(self) -> int:
        """The number of independent cases that would give a typical node's shares as precisely."""
        return max(round(self.size / (self.survey.typical if self.survey else self.design.divisor)), 1)

    @property
    def least_divisor(self) -> float:
        """Of the counts of `on_one_scale().cases`, for a screen that lets through all that a test could find."""
        return self.design.divisor * (self.survey.unit if self.survey else 1)

    def on_one_scale(self) -> "CaseSource":
        """The weighted cases with one design effect for all families, so that their likelihoods can be compared.

        Its `cases` count in whole weights, `design.divisor` of them to an effective case.
        """
        return self._on_one_scale or self

    @cached_property
    def _on_one_scale(self) -> "CaseSource | None":
        if not self.survey:
            return None
        scaled = self.derived(self.survey.whole, Design(divisor=self.survey.unit * self.survey.common))
        scaled.missingness_predictors = self.missingness_predictors
        return scaled

    @cached_property
    def missingness_predictors(self) -> dict[str, list[str]]:
        survey, divisor = self.survey, self.design.divisor
        if not survey:
            return find_predictors(self.cases, lambda node: divisor)
        return find_predictors(survey.whole, cache(lambda node: survey.unit * survey.gap_effect(node)))

    def biased(self, network: Network) -> Mapping[str, set[str]]:
        """For each node, the columns whose empty cells depend on it."""
        return self._biased(network) if self.missingness_predictors else {}

    @remembered
    def _biased(self, network: Network) -> Mapping[str, set[str]]:
        return biased_columns(network, self.missingness_predictors)

    def shape(self, names: Iterable[str]) -> tuple[int, ...]:
        return tuple(self.cases.sizes[name] for name in names)

    def excerpt(self, network: Network, names: Iterable[str]) -> Network:
        """These nodes, with all others as uniform roots. As a key, it is the same object until one of them changes."""
        return self._excerpt(self._blank(network), tuple(map(network.__getitem__, names)))

    @remembered
    def _excerpt(self, blank: Network, nodes: tuple[Node, ...]) -> Network:
        return blank.with_nodes(*nodes)

    @remembered
    def _blank(self, network: Network) -> Network:
        return self._roots(tuple((name, node.states) for name, node in network.nodes.items()))

    @remembered
    def _roots(self, states: tuple[tuple[str, tuple[str, ...]], ...]) -> Network:
        return Network({name: uniform_root(name, own) for name, own in states})

    def derived(self, cases: "Cases", design: Design) -> "CaseSource":
        """Other cases that stand for these in an audit, and so forget their old results with them."""
        other = CaseSource(self.name, cases, design)
        self.memo.followers.add(other.memo)
        return other

    def mapped(self, change: Callable[["Batch"], "Batch"]) -> "CaseSource":
        """Some of these cases, under the same design."""
        return CaseSource(self.name, self.cases.mapped(change), self.design)

    def as_cases(self) -> "CaseSource":
        return self

    def view(self, network: Network) -> "View":
        from bnlang.sources.conditional import View  # an audit by counts alone should not wait for inference

        return View(self.refit(network), self.recorded)

    def covers(self, node: str) -> bool:
        return node in self.recorded

    def can_count(self, network: Network, child: str, parents: Sequence[str]) -> bool:
        """Whether the cases that are complete for this family are a fair sample of it."""
        family = (child, *parents)
        return self.recorded.issuperset(family) and self.biased(network).get(child, set()).isdisjoint(family)

    def countable(self, network: Network, names: Iterable[str] | None = None) -> list[Node]:
        """The nodes, of these or of all, whose families can be counted."""
        nodes = network.nodes.values() if names is None else map(network.__getitem__, names)
        return [node for node in nodes if self.can_count(network, node.name, node.parents)]

    def family(self, child: str, parents: Sequence[str], table: Distribution | None = None) -> tuple[Ints, Floats]:
        """The parents' configurations that occur, and the child's effective counts in each (Rao and Scott, 1992).

        Give the `table` if the counts are to be added up by its written rows.
        """
        if not self.survey:
            found = self.cases.family(child, tuple(parents))
            return found.configs, found.counts / self.design.divisor
        configs, counts = self.survey.family(child, parents)
        effects = self._effects(child, tuple(parents), None)
        if table is not None and table.shares_rows:
            effects = np.maximum(effects, self._effects(child, tuple(parents), table))
        return configs, counts / effects.max(1, keepdims=True)

    @remembered
    def _effects(self, child: str, parents: tuple[str, ...], table: Distribution | None) -> Floats:
        assert self.survey
        return self.survey.effects(child, parents, table)

    @remembered
    def independence(self, child: str, given: tuple[str, ...], others: tuple[str, ...]) -> GTest:
        """The test of child ⊥ others | given, corrected for the design."""
        parents = (*given, *others)
        configs, counts = self.survey.family(child, parents) if self.survey else self.family(child, parents)
        table = stratified(configs, counts, len(given))
        return self.survey.independence(child, given, others, table) if self.survey else GTest(table)

    @remembered
    def patterns(self, nodes: tuple[str, ...], limit: int = MOST_PATTERNS) -> Patterns:
        """In effective cases, on one scale."""
        scaled = self.on_one_scale()
        return gather(scaled.cases, nodes, limit, scaled.design.divisor)

    def sample(self, nodes: tuple[str, ...], limit: int) -> Patterns:
        """Like `patterns`, but cases that do not fit in memory are read only once for all sets of columns."""
        if self.cases.in_memory:
            return self.patterns(nodes, limit)
        return self.patterns(self.cases.nodes).merged(nodes)[0].thinned(limit)

    @remembered
    def where(self, cells: tuple[tuple[str, int], ...]) -> int | None:
        """The line of the first case with these states."""
        return self.cases.where(dict(cells))

    def marginal(self, network: Network, node: str) -> Estimates | None:
        return self._shares(node, (), None) if self.covers(node) else None

    def _shares(self, child: str, parents: tuple[str, ...], table: Distribution | None) -> Estimates:
        """For each written row, or for all cases. Under a design, each state's interval has its own effect."""
        configs, counts = self.survey.family(child, parents) if self.survey else self.family(child, parents)
        effects = None
        if self.survey:
            effects = self._effects(child, parents, table)
            if table is not None:
                effects, by_config = np.ones(table.rows.shape), effects
                effects[table.row_of(configs)] = by_config
        counts = counts if table is None else table.row_counts(configs, counts)
        return _estimates(counts, self.design.is_plain, effects)

    def rows(self, network: Network, node: str) -> Estimates | None:
        found = network[node]
        if not self.recorded.issuperset(found.family):
            return None
        if not self.can_count(network, node, found.parents):
            fitted = self.refit(network)[node].distribution
        elif not found.distribution.rows_combine:
            return self._shares(node, found.parents, found.distribution)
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
        return base.with_table(rows=rows, ess=counts.sum(1))

    def refit(self, network: Network) -> Network:
        """The same written rows with the data's numbers. A row's `ess` is its cases, plus one spread evenly.

        Beside an unrecorded node the size is that of the information about one row with the others held fixed, which
        overstates what the data alone can tell. A row about which they say nothing is uniform, with an `ess` of 1.
        """
        counted = self.countable(network)
        self.cases.families([(node.name, node.parents) for node in counted])
        nodes = {node.name: self._counted(node) for node in counted}
        if len(nodes) < len(network.nodes):
            nodes |= self._refit_rest(network, nodes)
        return network.with_nodes(*nodes.values())

    @remembered
    def _counted(self, node: Node) -> Node:
        family = self.family(node.name, node.parents, node.distribution)
        return from_counts(node, fitted_counts(node.distribution, *family))

    def _refit_rest(self, network: Network, counted: Mapping[str, Node]) -> dict[str, Node]:
        """The other nodes, by EM. It starts from the expert's numbers, which name the hidden states."""
        from bnlang.sources.incomplete.likelihood import clusters

        rest = {name: node for name, node in network.nodes.items() if name not in counted}
        nodes = {name: from_counts(node, np.zeros(node.distribution.rows.shape)) for name, node in rest.items()}
        start = network.with_nodes(*counted.values())
        for families in clusters(network, self.recorded, self.complete):
            if wanted := tuple(name for name in families if name in rest):
                nodes |= self._refit_cluster(self.excerpt(start, families), families, wanted)
        return nodes

    @remembered
    def _refit_cluster(self, network: Network, families: tuple[str, ...], wanted: tuple[str, ...]) -> dict[str, Node]:
        from bnlang.sources.incomplete.row_likelihood import refit

        return refit(network, families, wanted, self.recorded, self.patterns(self.cases.nodes))


def _estimates(counts: Floats, counted: bool, effects: Floats | None = None) -> Estimates:
    size = counts.sum(1, keepdims=True)
    share = np.where(size > 0, normalised(counts), np.nan)
    size = size if effects is None else size / effects
    return Estimates(share, *wilson_interval(share, size), size.min(1), counted)
