"""Each family's counts in a batch of cases, with every empty cell spread by its posterior."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from bnlang.data import Batch
from bnlang.inference.components import MissingComponents
from bnlang.model import Floats, Ints, Network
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
    """`tables` are flat, with a number for each entry of some families. An impossible case counts nowhere.

    `with_information` adds up ‖P(x, c | case) − P(c | case)·P(x | c)‖² over the cases, for each configuration c of the
    parents: the squared score of its row.
    """

    def __init__(
        self,
        network: Network,
        batch: Batch,
        tables: Mapping[str, Floats],
        tick: Tick,
        *,
        with_information: bool = False,
    ) -> None:
        self._rows = {
            name: network[name].distribution.dense.reshape(-1, len(network[name].states))
            for name in (tables if with_information else ())
        }
        self.squared_scores = {name: np.zeros(len(rows)) for name, rows in self._rows.items()}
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
                if name in self._rows:
                    self._add_scores(name, places[None], np.ones((1, len(places))), self.weights[cases])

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
                if (rows := self._rows.get(name)) is not None:
                    joint = chances.reshape(len(cases), *rows.shape)
                    scores = joint - np.einsum("nck->nc", joint)[..., None] * rows
                    self.squared_scores[name] += self.weights[cases] @ np.einsum("nck,nck->nc", scores, scores)

    def _add_components(self, components: MissingComponents) -> None:
        is_counted = np.isfinite(self.logs)
        for index, (cases, logs, families) in enumerate(components):
            self._tick(index / len(components))
            self.logs[cases] += logs
            weights = self.weights[cases] * is_counted[cases]
            for name, (places, chances) in families.items():
                np.add.at(self.counts[name], places.ravel(), (chances * weights).ravel())
                self.sums[cases] += (chances * self._tables[name][places]).sum(axis=0)
                if name in self._rows:
                    self._add_scores(name, places, chances, weights)
        if not np.isfinite(self.logs[is_counted]).all():  # one component ruled out a case that others had counted
            for counts in (*self.counts.values(), *self.squared_scores.values()):
                counts[:] = 0
            self.sums[:] = 0
            self.logs = np.where(np.isfinite(self.logs), components.observed_logs(), -np.inf)
            self._add_components(components)

    def _add_scores(self, name: str, places: Ints, chances: Floats, weights: Floats) -> None:
        """Both arrays are (entries, cases). If the node itself is a gap, its states follow each other."""
        rows = self._rows[name]
        states = rows.shape[1]
        run = states if len(places) > 1 and places[1, 0] - places[0, 0] == 1 else 1
        joint = np.broadcast_to(chances, places.shape).reshape(len(places) // run, run, -1)
        total, configs = joint.sum(1), places[::run] // states
        crossed = (joint * rows.ravel()[places].reshape(joint.shape)).sum(1)
        squares = (joint**2).sum(1) - 2 * total * crossed + total**2 * (rows[configs] ** 2).sum(-1)
        np.add.at(self.squared_scores[name], configs.ravel(), (squares * weights).ravel())
