"""Each family's counts in a batch of cases, with every empty cell spread by its posterior."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from bnlang.data import Batch
from bnlang.inference.components import MissingComponents
from bnlang.model import Floats, Network
from bnlang.scoring.estimate import engine_of

_CHUNK_ENTRIES = 2**22  # of posteriors held at once
_CHUNK_GAPS = 2**22

Tick = Callable[[float], None]  # takes the share of the batch that is done


def pieces(network: Network, batch: Batch) -> Iterator[Batch]:
    """With few enough gaps for one `Expectation`."""
    gaps = sum(int(np.count_nonzero(codes == len(network[name].states))) for name, codes in batch.columns.items())
    gaps += len(batch) * (len(network.nodes) - len(batch.columns))
    step = max(_CHUNK_GAPS * len(batch) // (gaps + 1), 1)
    return (batch.take(slice(start, start + step)) for start in range(0, len(batch), step))


class Expectation:
    """`tables` are flat, with a number for each entry of some families. An impossible case counts nowhere."""

    def __init__(self, network: Network, batch: Batch, tables: Mapping[str, Floats], tick: Tick) -> None:
        self._network, self._batch, self._tables, self._tick = network, batch, tables, tick
        self.weights = np.ones(len(batch)) if batch.weights is None else batch.weights.astype(float)
        self.counts = {name: np.zeros(len(table)) for name, table in tables.items()}
        self.sums = np.zeros(len(batch))  # of each case's entries in the tables
        self._recorded = {name: codes < len(network[name].states) for name, codes in batch.columns.items()}
        full = {name for name, marks in self._recorded.items() if marks.all()}
        incomplete = [name for name in tables if not full.issuperset(network[name].family)]
        if components := engine_of(network).components(batch.columns, incomplete):
            self.logs = components.observed_logs()  # the log-likelihood of each case
            self._add_components(components)
            self._add_complete(list(tables))
        else:
            self.logs = engine_of(network).log_likelihoods(batch.columns)
            self._add_posteriors(incomplete)
            self._add_complete([name for name in tables if name not in incomplete])

    def _add_complete(self, names: list[str]) -> None:
        """The cases that record a whole family."""
        is_possible, columns = np.isfinite(self.logs), self._batch.columns
        for name in names:
            if columns.keys() >= set(family := self._network[name].family):
                marks = np.all([is_possible, *map(self._recorded.__getitem__, family)], axis=0)
                cases = slice(None) if marks.all() else np.flatnonzero(marks)
                places = np.ravel_multi_index([columns[each][cases] for each in family], self._network.shape(family))
                self.counts[name] += np.bincount(places, self.weights[cases], len(self.counts[name]))
                self.sums[cases] += self._tables[name][places]

    def _add_posteriors(self, names: list[str]) -> None:
        possible = np.flatnonzero(np.isfinite(self.logs))
        step = max(_CHUNK_ENTRIES // (1 + sum(len(self._tables[name]) for name in names)), 1)
        for start in range(0, len(possible), step) if names else ():
            self._tick(start / len(possible))
            cases = possible[start : start + step]
            posteriors = engine_of(self._network).family_posteriors(self._batch.take(cases).columns, names)
            for name, posterior in posteriors.items():
                chances = posterior.reshape(len(cases), -1)
                self.counts[name] += self.weights[cases] @ chances
                self.sums[cases] += chances @ self._tables[name]

    def _add_components(self, components: MissingComponents) -> None:
        is_counted = np.isfinite(self.logs)
        for index, (cases, logs, families) in enumerate(components):
            self._tick(index / len(components))
            self.logs[cases] += logs
            weights = self.weights[cases] * is_counted[cases]
            for name, (places, chances) in families.items():
                np.add.at(self.counts[name], places.ravel(), (chances * weights).ravel())
                self.sums[cases] += (chances * self._tables[name][places]).sum(axis=0)
        if not np.isfinite(self.logs[is_counted]).all():  # one component ruled out a case that others had counted
            for counts in self.counts.values():
                counts[:] = 0
            self.sums[:] = 0
            self.logs = np.where(np.isfinite(self.logs), components.observed_logs(), -np.inf)
            self._add_components(components)
