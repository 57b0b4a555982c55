"""A column of measurements in fine bins, to count its families under other cuts than the net's."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from bnlang.data import Batch, Cases
from bnlang.data.numbers import NumberReader
from bnlang.model import Floats, Ints
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.sources.patterns import Patterns
from bnlang.stats.independence import GTest
from bnlang.stats.rows import best_fit, distinct, xlogy

Cuts = tuple[float, ...]
Family = tuple[str, ...]  # the parents, and then the child

_BINS = 48  # by choice: each holds about the least share of the cases that a state may have
_LEAST_NUMERIC = 0.9  # of the recorded cells
_LEAST_SHARE = 0.02  # of the cases, between two cuts
_MOST_ADDED = 3  # cuts, by choice


class FineBins:
    """`edges` are the cuts that can be tried. Counts are effective ones, and states are in the node's order."""

    def __init__(
        self, source: CaseSource, name: str, descending: bool, edges: Cuts, columns: dict[str, Ints], weights: Floats
    ) -> None:
        self.name, self.edges, self._columns, self._weights = name, edges, columns, weights
        self._descending, self._recorded = descending, source.recorded
        self._sizes = {**source.cases.sizes, name: len(edges) + 1}
        self._fine: dict[Family, tuple[Ints, Ints, Ints, Floats]] = {}
        self._below = np.cumsum(np.bincount(columns[name], weights, len(edges) + 1))

    def records(self, family: Family) -> bool:
        return self._recorded.issuperset(family)

    def family(self, family: Family, cuts: Cuts) -> tuple[Ints, Floats]:
        """The parents' configurations that occur, and the child's counts in each."""
        rest, counts = self._counts(family, cuts)
        if family[-1] == self.name:
            return rest, counts[:, :, 0]
        others, own = np.nonzero(counts.sum(2))
        return np.insert(rest[others], family.index(self.name), own, axis=1), counts[others, own]

    def _counts(self, family: Family, cuts: Cuts) -> tuple[Ints, Floats]:
        """The other parents' configurations, and (those, the node's states, the states of its child or 1)."""
        states = 1 if family[-1] == self.name else self._sizes[family[-1]]
        if family not in self._fine:
            codes = np.stack([self._columns[name] for name in family], axis=1)
            cases = Patterns(family, codes, self._weights).merged(family)[0]
            cases = cases.complete({name: self._sizes[name] for name in family})
            rest, row = distinct(cases.codes[:, [axis for axis, name in enumerate(family[:-1]) if name != self.name]])
            cell = row * states + cases.column(family[-1]) * (family[-1] != self.name)
            self._fine[family] = rest, cell, cases.column(self.name).astype(np.intp), cases.weights
        rest, cells, fine, weights = self._fine[family]
        state = np.searchsorted(cuts, (-math.inf, *self.edges), side="right")
        starts = (len(cuts) - state if self._descending else state) * (size := len(rest) * states)
        counts = np.bincount(starts.take(fine) + cells, weights, (len(cuts) + 1) * size).astype(float)
        return rest, counts.reshape(len(cuts) + 1, len(rest), states).swapaxes(0, 1)

    def independence(self, family: Family, other: str, cuts: Cuts) -> GTest:
        """Of the child and `other`, given the parents."""
        configs, counts = self.family((*family[:-1], other, family[-1]), cuts)
        strata, stratum = distinct(configs[:, :-1])
        table = np.zeros((len(strata), counts.shape[1], self._sizes[other]))
        table[stratum, :, configs[:, -1]] = counts
        return GTest(table)

    def information(self, families: Sequence[Family], cuts: Cuts) -> float:
        """The log-likelihood that the node's links gain beyond chance (Friedman and Goldszmidt, 1996)."""
        total = 0.0
        for family in families:
            counts = self._counts(family, cuts)[1]
            counts = counts[:, :, 0] if family[-1] == self.name else counts
            sizes = np.einsum("...i->...", counts)
            total += xlogy(counts, counts).sum() - xlogy(sizes, sizes).sum()
            total -= (np.count_nonzero(counts) - np.count_nonzero(sizes)) / 2
            if family[-1] == self.name:
                total -= best_fit(counts.sum(0)) - len(cuts) / 2
        return float(total)

    def better_cuts(self, families: Sequence[Family], cuts: Cuts) -> Iterator[Cuts]:
        """First as many cuts, each moved to its best place; then these with one more, and another, greedily."""

        def best_with(kept: Cuts) -> Cuts | None:
            tried = (tuple(sorted((*kept, edge))) for edge in self.edges if self._has_room(kept, edge))
            return max(tried, key=lambda each: self.information(families, each), default=None)

        moved = cuts
        for cut in cuts:
            best = best_with(tuple(other for other in moved if other != cut)) or moved
            if self.information(families, best) > self.information(families, moved) + math.log(len(self.edges)):
                moved = best
        if moved != cuts:
            yield moved
        for _ in range(_MOST_ADDED):
            if not (more := best_with(cuts)):
                return
            yield (cuts := more)

    def _has_room(self, cuts: Cuts, edge: float) -> bool:
        others = [0, self._below[-1], *(self._below[self.edges.index(cut)] for cut in cuts)]
        return bool(np.abs(self._below[self.edges.index(edge)] - others).min() >= _LEAST_SHARE * self._below[-1])


@remembered
def fine_bins(source: CaseSource, name: str, cuts: Cuts, descending: bool) -> FineBins | None:
    """None if the column holds few numbers, or if the cases do not fit in memory."""
    scaled = source.on_one_scale()
    if not scaled.cases.in_memory:
        return None
    batches, parts = zip(*_measurements(scaled.cases, name), strict=True)
    columns = {node: np.concatenate([batch.columns[node] for batch in batches]) for node in scaled.cases.nodes}
    numbers, interval = np.concatenate(parts), np.searchsorted(cuts, np.concatenate(parts), side="right")
    # A number that is mapped to a state by name is no measurement.
    kept = np.isfinite(numbers) & (columns[name] == (len(cuts) - interval if descending else interval))
    if kept.sum() <= _LEAST_NUMERIC * (columns[name] <= len(cuts)).sum():
        return None
    quantiles = np.unique(np.quantile(numbers[kept], np.linspace(0, 1, _BINS + 1), method="lower")).tolist()
    edges = tuple(sorted({*cuts, *(_roundest(low, high) for low, high in pairwise(quantiles))}))
    columns[name] = np.searchsorted(edges, numbers, side="right").astype(np.min_scalar_type(len(edges)))
    weights = np.concatenate([each.multiplicities() for each in batches])
    columns = {node: codes[kept] for node, codes in columns.items()}
    return FineBins(source, name, descending, edges, columns, weights[kept] / scaled.design.divisor)


def _roundest(low: float, high: float) -> float:
    """The number above `low`, and up to `high`, with the fewest digits."""
    largest = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(largest, largest - 16, -1):
        for step in (10.0**power, 10.0**power / 2):
            if step and low < (found := round(math.floor(high / step) * step, 1 - power)) <= high:
                return found
    return high


def _measurements(cases: Cases, node: str) -> Iterator[tuple[Batch, Floats]]:
    """Each batch with the column's numbers. NaN where the node is missing, or its cell is no number."""
    table, index = cases.coder.table, cases.coder.bound[node]
    reader, lines, numbers = NumberReader(table.decimal), [], []
    for chunk in table.scan([index]):
        texts, indices = chunk.cells[index]
        lines.append(chunk.lines)
        numbers.append(reader.numbers(texts)[indices])
    line, number = np.concatenate(lines), np.concatenate(numbers)
    for batch in cases.batches():
        is_recorded = batch.columns[node] < cases.sizes[node]
        yield batch, np.where(is_recorded, number[np.searchsorted(line, batch.lines)], np.nan)
