"""How cases were sampled, and what that makes their counts worth."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bnlang.data import Batch, Cases
from bnlang.data.batch import join
from bnlang.data.counting import DENSE_CELLS, locate, rows_of
from bnlang.data.design_columns import DesignColumn
from bnlang.model import Distribution, Floats, Ints, Node, Query
from bnlang.model.ranks import rank
from bnlang.stats.independence import GTest
from bnlang.stats.rows import normalised
from bnlang.stats.survey import RaoScottTest, Units, cell_effects, independence_effects, t_factor

_LEAST_WHOLE, _MOST_WHOLE = 64, 2**20  # the smallest weight and the mean one, as the whole numbers that are counted
_ENOUGH_ROWS, _ENOUGH_CLUSTERS = 2**16, 2000  # to estimate a design effect within a few percent
_MOST_ROWS = 2**20  # of a few huge clusters; thinning them overstates the effect, which is safe
_MOST_SCORES = 2**22  # strata × cells², in a second-order correction
_FEW_NODES = 24  # up to here, enough cases of a cluster are equal that merging them pays
_ROWS_PER_KIND = 4  # the same for the nodes of one family
_MOST_NODES = 64  # from which the effect for all families is estimated


class Dependence(NamedTuple):
    """What the cases show of their design, where the block does not declare it."""

    kind: Literal["cluster", "repeats", "weights"]
    column: str = ""
    copies: int = 0  # of a repeated case
    repeated: int = 0  # distinct cases that occur so many times
    single: int = 0  # and once


@dataclass(frozen=True, eq=False)
class Design:
    """By default, a simple random sample."""

    cluster: DesignColumn | None = None
    weight: DesignColumn | None = None  # how much of a population each case stands for
    selection: tuple[str, tuple[float, ...]] | None = None  # a node, and a further weight for each state and for a gap
    divisor: float = 1.0  # of all counts alike, as where cases are repeated
    is_tally: bool = True  # False if the file's `weight` is no count, and `weight` here stands in for it
    time: DesignColumn | None = None
    dependence: Dependence | None = None
    is_random: bool = False  # whether the block vouches that there is no more to the design

    @property
    def is_complex(self) -> bool:
        return bool(self.cluster or self.weight or self.selection)

    @property
    def is_plain(self) -> bool:
        return not self.is_complex and self.divisor == 1

    def counts(self, batch: Batch) -> Ints:
        return batch.weights if self.is_tally and batch.weights is not None else np.ones(len(batch), np.int64)

    def weights(self, batch: Batch) -> Floats:
        weights = self.weight.at(batch.lines) if self.weight else np.ones(len(batch))
        return weights * np.array(self.selection[1])[batch.columns[self.selection[0]]] if self.selection else weights


class Survey:
    """Cases under a complex design. Weighted counts are scaled to add up to the number of cases."""

    def __init__(self, cases: Cases, design: Design) -> None:
        self.design = design
        self.whole, self.size, self.rows = cases, 0, 0  # `whole` has whole weights, `unit` of them to a case
        total, least = 0.0, math.inf
        for batch in cases.batches():
            counts, weights = design.counts(batch), design.weights(batch)
            self.size, self.rows = self.size + int(counts[weights > 0].sum()), self.rows + len(batch)
            total, least = total + float(counts @ weights), min(least, weights[weights > 0].min(initial=math.inf))
        self._scale = min(_LEAST_WHOLE / least, min(_MOST_WHOLE * self.size, 2**52) / total) if total else 1.0

        def weighted(batch: Batch) -> Batch:
            weights = design.weights(batch)
            whole = design.counts(batch) * np.maximum(np.rint(weights * self._scale), 1).astype(np.int64)
            batch = Batch(batch.columns, whole, batch.lines)
            return batch if weights.all() else batch.where(weights)

        if design.weight or design.selection:
            self.whole = cases.mapped(weighted)
        self.unit = self.whole.total / self.size if self.size else 1.0
        self._cases = cases

    @cached_property
    def _sample(self) -> tuple[Mapping[str, Ints], Units, Ints]:
        """Whole clusters, and no more of them than it takes. Each row's codes, weights and number of cases."""
        design, cluster = self.design, self.design.cluster
        step = max(self.rows // _ENOUGH_ROWS, 1)
        if cluster:
            step = min(step, max(int(cluster.values.max()) // _ENOUGH_CLUSTERS, 1))
        thinning = max(self.rows / step / _MOST_ROWS, 1)
        rng, parts = np.random.default_rng(0), []
        chosen = rng.random(int(cluster.values.max()) + 1) * step < 1 if cluster else None
        for batch in self._cases.batches():
            kept = (design.weights(batch) > 0) & (rng.random(len(batch)) * (thinning if cluster else step) < 1)
            if cluster and chosen is not None:
                kept &= chosen[cluster.at(batch.lines)]
            parts.append(batch.where(kept))
        batch = join(parts)
        counts, weights = design.counts(batch), design.weights(batch)
        weights = weights * (thinning * counts.sum() / max(counts @ weights, 1e-300))
        clusters = rank([cluster.at(batch.lines)], len(batch))[0] if cluster else None
        units = Units(counts * weights, counts * weights**2, clusters)
        if len(batch.columns) > _FEW_NODES:
            return batch.columns, units, counts
        same, rows = rank([*batch.columns.values(), *([] if clusters is None else [clusters])], len(batch))
        weights, squares, merged = (np.bincount(same, each).astype(float) for each in (*units[:2], counts))
        return batch.take(rows).columns, Units(weights, squares, units.take(rows).clusters), merged.astype(np.int64)

    @cached_property
    def _clusters(self) -> Ints | None:
        clusters = self._sample[1].clusters
        return None if clusters is None else clusters.astype(np.min_scalar_type(clusters.max(initial=0)))

    @cached_property
    def _summed(self) -> list[Floats | None]:
        """Each row's weight, its square and its cases; None where all are 1, since counting is quicker than adding."""
        _, units, counts = self._sample
        return [None if (each == 1).all() else each.astype(float) for each in (*units[:2], counts)]

    def _complete(self, nodes: Sequence[str]) -> tuple[list[Ints], Units, Ints]:
        """The rows that record these nodes. Where those of a cluster have few kinds, each kind is one row."""
        columns, units, counts = self._sample
        own = [columns[node] for node in nodes]
        axes, sizes = own, [self.whole.sizes[node] for node in nodes]
        if (clusters := self._clusters) is not None:
            axes, sizes = [*own, clusters], [*sizes, int(clusters.max(initial=0)) + 1]
        if math.prod(sizes) <= min(DENSE_CELLS, len(counts) // _ROWS_PER_KIND):
            names = list(map(str, range(len(axes))))
            cells = locate(
                Batch(dict(zip(names, axes, strict=True)), None, counts), names, dict(zip(names, sizes, strict=True))
            )
            weights, squares, merged = (
                (cells.sizes if each is None else np.bincount(cells.ids, each))[cells.occupied].astype(float)
                for each in self._summed
            )
            kinds = list(cells.states.T)
            return (
                kinds[: len(own)],
                Units(weights, squares, None if clusters is None else kinds[-1]),
                merged.astype(np.int64),
            )
        if not any(self.whole.missing[node] for node in nodes):
            return own, units, counts
        kept = np.all([column < self.whole.sizes[node] for column, node in zip(own, nodes, strict=True)], axis=0)
        return [column[kept] for column in own], units.take(kept), counts[kept]

    def family(self, child: str, parents: Sequence[str]) -> tuple[Ints, Floats]:
        found = self.whole.family(child, parents)
        return found.configs, found.counts / self.unit

    def effects(self, child: str, parents: Sequence[str], table: Distribution | None = None) -> Floats:
        """The design effect of each cell of `family`. With a `table`, that of the written row in which it is pooled.

        No row is worth more than its number of cases.
        """
        family = self.whole.family(child, parents)
        (*columns, state), units, counts = self._complete((*parents, child))
        if not len(state):
            return np.full(family.counts.shape, self.common)
        row, examples = rank(columns, len(state))
        configs = np.array([column[examples] for column in columns], np.intp).reshape(len(columns), len(examples)).T
        group: Ints = np.arange(len(family.configs))
        seen = rows_of(family, configs)
        if table is not None:
            group = table.row_of(family.configs).clip(min=0)  # rows that combine are pooled as one
        kinds, kind = np.unique(group[seen], return_inverse=True)
        row = kind[row]
        found = cell_effects(row, state, (len(kinds), family.counts.shape[1]), units)
        least = np.bincount(row, units.weights) / np.bincount(row, counts)
        found *= np.maximum(least / found.max(1), 1)[:, None]
        effects = np.full((group.max() + 1, found.shape[1]), np.median(found, axis=0))
        effects[kinds] = found
        return np.asarray(effects[group] * self.design.divisor)

    def gap_effect(self, node: str) -> float:
        """Of the share of the node's cells that are empty. Gaps often come in clusters, as when a sensor is down."""
        columns, units, _ = self._sample
        is_gap = (columns[node] == self.whole.sizes[node]).astype(np.intp)
        return max(float(cell_effects(np.zeros_like(is_gap), is_gap, (1, 2), units).max()), 1) * self.design.divisor

    @cached_property
    def _marginal_effects(self) -> Floats:
        whole = self.whole
        nodes = sorted(node for node in whole.nodes if whole.missing[node] < whole.total)
        found = []
        for node in nodes[:: len(nodes) // _MOST_NODES + 1]:
            (state,), units, _ = self._complete([node])
            if len(state) and state.min() < state.max():
                effects = cell_effects(np.zeros(len(state), np.intp), state, (1, whole.sizes[node]), units)[0]
                found.append(normalised(np.bincount(state, units.weights, len(effects))) @ effects)
        return np.array(found or [1.0])

    @cached_property
    def _kish(self) -> tuple[float, float]:
        """The effect if a cluster's cases had nothing in common, and if they were all alike."""
        units = self._sample[1]
        return max(units._replace(clusters=None).largest_effect(), 1), max(units.largest_effect(), 1)

    @cached_property
    def typical(self) -> float:
        """The mean effect on a node's shares."""
        return max(float(self._marginal_effects.mean()), 1) * self.design.divisor

    @cached_property
    def common(self) -> float:
        """One effect for all families: the top decile over pairs of nodes of 1 + (m − 1)ρρ', which a link has."""
        least, most = self._kish
        correlations = ((self._marginal_effects - least) / max(most - least, 1e-9)).clip(0, 1)
        return (
            least + (most - least) * float(np.quantile(np.outer(correlations, correlations), 0.9))
        ) * self.design.divisor

    def independence(self, child: str, given: Sequence[str], others: Sequence[str], table: Floats) -> GTest:
        """Of child ⊥ others | given. `table` has the weighted counts."""
        (state, *columns), units, _ = self._complete((child, *given, *others))
        if not len(state):
            return GTest(table / self.common)
        (stratum, strata), (value, values) = (
            rank(each, len(state)) for each in (columns[: len(given)], columns[len(given) :])
        )
        shape = len(strata), table.shape[1], len(values)
        if math.prod(shape) * shape[1] * shape[2] > _MOST_SCORES or math.prod(shape) > 2**13:
            return GTest(table / self.effects(child, (*given, *others)).max())
        mean, spread = independence_effects(np.ravel_multi_index((stratum, state, value), shape), shape, units)
        clusters = math.inf if units.clusters is None else int(np.count_nonzero(np.bincount(units.clusters)))
        return RaoScottTest(table / (mean * self.design.divisor), spread, clusters)

    def share(self, query: Query) -> tuple[float, float]:
        """The weighted share of the targets among the cases with the evidence, and its effective number of cases."""
        terms = (*query.targets, *query.evidence)
        configs, counts = self.family(terms[0].node, [term.node for term in terms[1:]])
        is_equal = configs == np.array([term.state for term in terms[1:]], np.intp)
        size = float(counts[is_equal[:, len(query.targets) - 1 :].all(1)].sum())
        columns, units, _ = self._complete([term.node for term in terms])
        holds = np.array([column == term.state for column, term in zip(columns, terms, strict=True)])
        is_given, effect = np.asarray(holds[len(query.targets) :].all(0)), self.common
        if is_given.any():
            state = np.asarray(holds[:, is_given].all(0), np.intp)
            effect = cell_effects(np.zeros_like(state), state, (1, 2), units.take(is_given))[0, 1] * self.design.divisor
        return float(counts[is_equal.all(1), terms[0].state].sum()) / max(size, 1e-300), size / effect

    def covariance_factor(self, gradient: Sequence[tuple[Node, Floats]]) -> float:
        """An answer's variance by linearisation, over that of independent rows with their effective sizes.

        Rows of different tables vary together where they share clusters or weights.
        """
        columns, units, _ = self._sample
        scores, assumed = np.zeros(len(units.weights)), 0.0
        for node, derivative in gradient:
            table = node.distribution
            kept = np.all([columns[name] < self.whole.sizes[name] for name in node.family], axis=0)
            configs = np.stack([columns[name][kept] for name in node.family], axis=1)[:, :-1].astype(np.intp)
            row, weights = table.row_of(configs), units.weights[kept]
            own, total = derivative[row, columns[node.name][kept]], np.bincount(row, weights)[row]
            own = own - np.bincount(row, weights * own)[row] / total
            scores[kept] += own / total
            assumed += float((weights * own**2 / total / np.maximum(table.ess[row] - 1, 1e-9)).sum())
        found = units.variance(scores) * self._sampled * self.design.divisor
        if units.clusters is not None:  # a sum over few effective clusters is itself unsure
            squares = np.bincount(units.clusters, units.weights * scores) ** 2
            found *= float(
                t_factor(max(min(3 * squares.sum() ** 2 / max(squares @ squares, 1e-300), len(squares)) - 1, 1))
            )
        return found / assumed if min(found, assumed) > 1e-30 else 1.0

    @property
    def _sampled(self) -> float:
        return float(self._sample[1].weights.sum()) / self.size
