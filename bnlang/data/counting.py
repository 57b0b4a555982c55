"""Counts of a family's cells. They add up across batches, and exist only where there are cases."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.data.batch import Batch
from bnlang.data.batched_counts import FamilyGroup
from bnlang.model import Ints
from bnlang.model.ranks import rank

DENSE_CELLS = 2**16 - 1  # up to here a cell's number is computed; beyond, it is found by sorting


class FamilyCounts(NamedTuple):
    configs: Ints  # (S, parents): the configurations that occur, sorted
    counts: Ints  # (S, states), over the cases that are complete for the family


class Crossed(NamedTuple):
    family: FamilyCounts
    cells: Ints  # (the family's cells that have cases, T): T runs through the states of each other node in turn
    offsets: Ints  # (others + 1,): where each other node starts in T

    def dense(self, other: int | None = None) -> Ints:
        """(S, states, T), or the part of T that is one other node's."""
        cells = self.cells if other is None else self.cells[:, self.offsets[other] : self.offsets[other + 1]]
        table = np.zeros((*self.family.counts.shape, cells.shape[1]), np.int64)
        table[self.family.counts > 0] = cells
        return table

    @property
    def strata(self) -> Ints:
        """How many of the cells each configuration has."""
        return np.asarray((self.family.counts > 0).sum(1))


class JointCells(NamedTuple):
    """The cell of a joint table in which each case of a batch falls."""

    ids: Ints  # (cases,)
    sizes: Ints  # rows in each cell, unweighted; the last cell holds the incomplete cases
    occupied: Ints  # the complete cells that have a case
    states: Ints  # (occupied, nodes), sorted


def locate(batch: Batch, nodes: Sequence[str], sizes: Mapping[str, int]) -> JointCells:
    columns = [batch.columns[node] for node in nodes]
    shape = [sizes[node] for node in nodes]
    is_dense = (cells := math.prod(shape)) <= DENSE_CELLS and len(nodes) < 32
    if is_dense:
        ids = columns[0].astype(np.min_scalar_type(cells))
        for column, size in zip(columns[1:], shape[1:], strict=True):
            ids *= size
            np.add(ids, column, out=ids, casting="unsafe")
    else:
        ranks, examples = rank(columns, len(batch))
        cells = len(examples)
        ids = ranks.astype(np.min_scalar_type(cells))
    for column, size in zip(columns, shape, strict=True):
        if column.max() == size:
            ids |= -(column == size).astype(ids.dtype)  # all ones, without a branch for each case
    np.minimum(ids, np.full_like(ids, cells), out=ids)
    counts = _tally(ids, cells + 1)
    occupied = np.flatnonzero(counts[:-1])
    states = np.unravel_index(occupied, shape) if is_dense else [column[examples[occupied]] for column in columns]
    return JointCells(ids, counts, occupied, np.stack(states, axis=1).astype(np.intp))


def _tally(ids: Ints, cells: int) -> Ints:
    if ids.itemsize > 1 or len(ids) < 1024 * cells:
        return np.bincount(ids, minlength=cells)
    # Two cases at a time take half as long.
    odd = len(ids) % 2
    pairs = np.bincount(ids[odd:].view(np.uint16), minlength=256 * cells).reshape(cells, 256)[:, :cells]
    counts: Ints = pairs.sum(axis=0) + pairs.sum(axis=1) + np.bincount(ids[:odd], minlength=cells)
    return counts


def count_family(batch: Batch, family: Sequence[str], sizes: Mapping[str, int]) -> FamilyCounts:
    """`family` lists the parents, then the child."""
    cells = locate(batch, family, sizes)
    parents = cells.states[:, :-1]
    is_first = np.ones(len(parents), bool)
    is_first[1:] = (parents[1:] != parents[:-1]).any(axis=1)
    counts = np.zeros((np.count_nonzero(is_first), sizes[family[-1]]), np.int64)
    counts[np.cumsum(is_first) - 1, cells.states[:, -1]] = _totals(batch, cells)
    return FamilyCounts(parents[is_first], counts)


def count_group(
    batch: Batch, family_group: FamilyGroup, families: Sequence[Sequence[str]], sizes: Mapping[str, int]
) -> list[FamilyCounts]:
    """The counts of each of the group's members."""
    if len(family_group.members) > 1:
        batch = condensed(batch, family_group.nodes)
    return [count_family(batch, families[member], sizes) for member in family_group.members]


def condensed(batch: Batch, axes: Mapping[str, int]) -> Batch:
    """The distinct cases over these nodes, with their numbers as weights."""
    cells = locate(batch, list(axes), axes)
    return as_cases(cells, axes, _totals(batch, cells))


def as_cases(cells: JointCells, nodes: Iterable[str], weights: Ints | None = None) -> Batch:
    """One case for each occupied cell of a joint table."""
    return Batch(dict(zip(nodes, cells.states.T, strict=True)), weights, cells.occupied)


def _totals(batch: Batch, cells: JointCells) -> Ints:
    totals = cells.sizes if batch.weights is None else np.bincount(cells.ids, batch.weights).astype(np.int64)
    return totals[cells.occupied]


def add_counts(first: FamilyCounts, second: FamilyCounts) -> FamilyCounts:
    if not len(first.configs):
        return second
    if np.array_equal(first.configs, second.configs):
        return FamilyCounts(first.configs, first.counts + second.counts)
    configs = np.concatenate([first.configs, second.configs])
    _, examples, rows = np.unique(_keys(configs), return_index=True, return_inverse=True)
    counts = np.zeros((len(examples), first.counts.shape[1]), np.int64)
    counts[rows[: len(first.counts)]] = first.counts
    counts[rows[len(first.counts) :]] += second.counts
    return FamilyCounts(configs[examples], counts)


def rows_of(family: FamilyCounts, configs: Ints) -> Ints:
    """Where configurations that occur stand in the family's counts."""
    return np.searchsorted(_keys(family.configs), _keys(configs))


def _keys(configs: Ints) -> np.ndarray:
    """A byte string for each configuration, which sorts as it does."""
    digits = np.ones((len(configs), configs.shape[1] + 1), ">u2")
    digits[:, :-1] = configs
    return digits.view(f"S{2 * digits.shape[1]}")[:, 0]
