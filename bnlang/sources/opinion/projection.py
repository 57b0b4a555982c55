"""The written rows that would make a net say of a node what another net says."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from bnlang.inference import Engine
from bnlang.model import Floats, Network, Node, Table
from bnlang.model.tables import configurations
from bnlang.sources.conditional import Conditional, shares
from bnlang.sources.fitting import fit_rows

_ROUNDS = 200
_FITTED_CASES = 1e6  # enough for a fit to counts to settle on the probabilities themselves


class Overlap:
    """Which rows of a table apply under each configuration of a target's given nodes, and how likely each is."""

    def __init__(self, network: Network, table: Table, parents: tuple[str, ...], target: Conditional) -> None:
        axes = (*target.given, *(parent for parent in parents if parent not in target.given))
        configs, count = configurations(network.shape(axes)), len(target.configs)
        self.rows = table.row_of(configs[:, [axes.index(parent) for parent in parents]]).reshape(count, -1)
        self._chances = np.ones((count, 1))
        if axes != target.given:
            self._chances = np.nan_to_num(shares(Engine(network).posterior(axes, {}).reshape(count, -1)))
        self._weights = self._chances * target.mass[:, None]
        self.mass = np.bincount(self.rows.ravel(), self._weights.ravel(), len(table.rows))

    def mix(self, rows: Floats) -> Floats:
        """From a distribution for each row to one for each configuration."""
        mixed: Floats = np.einsum("cm,cmk->ck", self._chances, rows[self.rows])
        return mixed

    def pool(self, values: Floats) -> Floats:
        """From values for each configuration to their mean in each row, which is NaN if the row never applies."""
        totals = np.zeros((len(self.mass), values.shape[1]))
        configs, places = np.nonzero(self._weights)
        np.add.at(totals, self.rows[configs, places], self._weights[configs, places, None] * values[configs])
        with np.errstate(invalid="ignore"):
            pooled: Floats = totals / self.mass[:, None]
        return pooled


def project(network: Network, node: Node, target: Conditional) -> Node:
    """The node with its written rows moved so as to give the target's probabilities, or to come closest."""
    table = node.distribution.as_table()
    overlap, rows = Overlap(network, table, node.parents, target), table.rows
    for _ in range(_ROUNDS):  # one is enough unless a parent is averaged out
        step = np.nan_to_num(overlap.pool(target.probability - overlap.mix(rows)))
        before, rows = rows, shares((rows + step).clip(min=0))
        if np.allclose(rows, before, rtol=0, atol=1e-10):
            break
    if (causes := node.distribution).rows_combine:
        counts = rows * overlap.mass[:, None] * _FITTED_CASES
        rows = fit_rows(causes, table.patterns, counts).rows
    return node.with_table(rows=rows)


class Projection:
    """A node's written rows as another net would have them. `ours` and `theirs` have the same given nodes."""

    def __init__(self, ours: Conditional, theirs: Conditional) -> None:
        self.ours, self.theirs, self.node = ours, theirs, ours.node
        self._table = self.node.distribution.as_table()
        self._overlap = Overlap(ours.network, self._table, self.node.parents, theirs)
        self._revised = project(ours.network, self.node, theirs).distribution
        self.rows = self._revised.rows

    @cached_property
    def sizes(self) -> Floats:
        """Behind each row: a harmonic mean, as its configurations may all rest on one judgement; 0 if none occurs."""
        if self._revised.rows_combine:
            return np.full(len(self.rows), self.theirs.sizes[self.theirs.mass > 0].min())
        with np.errstate(divide="ignore"):
            return np.nan_to_num(1 / self._overlap.pool(1 / self.theirs.sizes[:, None])[:, 0], posinf=math.inf)

    def rows_behind(self, config: int) -> list[int]:
        """The written rows that move most of those that bear on a configuration."""
        written, rows = self.node.distribution, np.unique(self._overlap.rows[config])
        if written.rows_combine:
            rows = np.flatnonzero(written.active(self._table.patterns[rows]).any(axis=0))
        shifts = np.abs(self.rows[rows] - written.rows[rows]).max(axis=1)
        return [int(rows[index]) for index in np.argsort(-shifts, kind="stable") if shifts[index] >= shifts.max() / 2]

    def repair(self, disputed: Mapping[int, list[int]], tolerance: float) -> Node:
        """`disputed` lists the configurations of each row. Where one row cannot serve them all, each gets its own."""
        written, said = self.node.distribution, self.theirs
        rows, moved = written.rows.copy(), list(disputed)
        rows[moved] = self.rows[moved]
        if self.node.parents != said.given:  # a parent is averaged out, so the opinion has no row to give
            return self.node.with_table(rows=rows)
        is_off = (np.abs(self._revised.probabilities(said.configs) - said.probability) > tolerance).any(axis=1)
        is_off &= said.mass > 0
        if written.rows_combine:
            full = project(self.ours.network, replace(self.node, distribution=self._table), said)
            return full if is_off.any() else replace(self.node, distribution=self._revised)
        split = np.intersect1d(moved, written.row_of(said.configs[is_off])).tolist()
        own = sorted({config for row in split for config in disputed[row]})
        rows[split] = written.rows[split]
        table = Table(
            written.parent_shape,
            np.concatenate([said.configs[own], written.patterns]),
            np.concatenate([said.probability[own], rows]),
            np.concatenate([written.ess[written.row_of(said.configs[own])], written.ess]),
        )
        return replace(self.node, distribution=table)
