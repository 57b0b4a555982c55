"""Each family's counts in a batch of cases, with every empty cell spread by its posterior."""

from collections.abc import Callable, Mapping

import numpy as np

from bnlang.inference import engine_of
from bnlang.inference.ragged import Elimination, Posterior
from bnlang.model import Floats, Ints, Network

_CHUNK_ENTRIES = 2**22  # of posteriors held at once

Tick = Callable[[float], None]  # takes the share of the batch that is done


class Expectation:
    """`tables` are flat, with a number for each entry of some families. An impossible case counts nowhere.

    `with_information` adds up ‖P(x, c | case) − P(c | case)·P(x | c)‖² over the cases, for each configuration c of the
    parents: the squared score of its row.
    """

    def __init__(
        self,
        network: Network,
        columns: Mapping[str, Ints],
        weights: Floats,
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
        self._network, self._columns, self.weights, self._tables, self._tick = network, columns, weights, tables, tick
        # With a last place for what falls outside the table, as in a `Posterior`.
        self._padded = {name: (np.append(table, 0.0), np.zeros(len(table) + 1)) for name, table in tables.items()}
        self.counts = {name: counts[:-1] for name, (_, counts) in self._padded.items()}
        self.sums = np.zeros(len(weights))  # of each case's entries in the tables
        self.logs = np.empty(len(weights))  # the log-likelihood of each case
        self._done = 0
        for cases, elimination in engine_of(network).eliminations(columns, tables):
            tick(self._done / max(len(weights), 1))
            if elimination:
                self._add_eliminated(cases, elimination)
            else:
                self._add_planned(cases)
            self._done += len(cases)

    def _of(self, cases: Ints) -> Mapping[str, Ints]:
        is_all = len(cases) == len(self.weights)
        return self._columns if is_all else {name: codes[cases] for name, codes in self._columns.items()}

    def _add_eliminated(self, cases: Ints, elimination: Elimination) -> None:
        self.logs[cases] = logs = elimination.forward()
        weights, sums = self.weights[cases], np.zeros(len(cases))
        for posterior in elimination.backward(np.isfinite(logs)):
            self._add(posterior, weights, sums)
        self.sums[cases] = sums

    def _add_planned(self, cases: Ints) -> None:
        network = self._network
        columns = self._of(cases)
        self.logs[cases] = logs = engine_of(network).log_likelihoods(columns)
        full = {name for name, codes in columns.items() if (codes < len(network[name].states)).all()}
        incomplete = [name for name in self._tables if not full.issuperset(network[name].family)]
        if not (is_possible := np.isfinite(logs)).all():
            cases = cases[is_possible]
            columns = self._of(cases)
        self._add_posteriors(cases, incomplete)
        weights, sums = self.weights[cases], np.zeros(len(cases))
        for name in self._tables:
            if full.issuperset(family := network[name].family):
                places = np.ravel_multi_index([columns[each] for each in family], network.shape(family))
                self.counts[name] += np.bincount(places, weights, len(self.counts[name]))
                sums += self._tables[name][places]
                if name in self._rows:
                    self._add_scores(name, np.arange(len(cases)), places, np.ones(len(cases)), weights)
        self.sums[cases] += sums

    def _add(self, posterior: Posterior, weights: Floats, sums: Floats) -> None:
        cases, chances, families = posterior
        weighted, entries = chances * weights.take(cases), np.zeros(len(cases))
        for name, places in families:
            table, counts = self._padded[name]
            np.add.at(counts, places, weighted)
            entries += table.take(places)
            if name in self._rows:
                held = places < len(table) - 1
                self._add_scores(name, cases[held], places[held], chances[held], weights)
        np.add.at(sums, cases, chances * entries)

    def _add_posteriors(self, possible: Ints, names: list[str]) -> None:
        step = max(_CHUNK_ENTRIES // (1 + sum(len(self._tables[name]) for name in names)), 1)
        for start in range(0, len(possible), step) if names else ():
            self._tick((self._done + start) / len(self.weights))
            cases = possible[start : start + step]
            posteriors = engine_of(self._network).family_posteriors(self._of(cases), names)
            for name, posterior in posteriors.items():
                chances = posterior.reshape(len(cases), -1)
                self.counts[name] += self.weights[cases] @ chances
                self.sums[cases] += chances @ self._tables[name]
                if (rows := self._rows.get(name)) is not None:
                    joint = chances.reshape(len(cases), *rows.shape)
                    scores = joint - np.einsum("nck->nc", joint)[..., None] * rows
                    self.squared_scores[name] += self.weights[cases] @ np.einsum("nck,nck->nc", scores, scores)

    def _add_scores(self, name: str, cases: Ints, places: Ints, chances: Floats, weights: Floats) -> None:
        """The chances of these places are all that their cases say of the family."""
        rows = self._rows[name]
        keys, inverse = np.unique(cases * rows.size + places, return_inverse=True)
        joint = np.bincount(inverse, chances)  # of each case's distinct entries
        pairs, pair_of = np.unique(keys // rows.shape[1], return_inverse=True)
        cases, configs = np.divmod(pairs, len(rows))
        total, crossed, squares = (
            np.bincount(pair_of, joint * other) for other in (1.0, rows.take(keys % rows.size), joint)
        )
        squares = squares - 2 * total * crossed + total**2 * (rows**2).sum(axis=1)[configs]
        np.add.at(self.squared_scores[name], configs, squares * weights[cases])
