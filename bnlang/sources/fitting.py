"""Tables fitted to a family's counts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from bnlang.model import Distribution, Floats, Ints, Node, Table
from bnlang.model.tables import configurations
from bnlang.stats.em import Tables, maximise
from bnlang.stats.rows import normalised, xlogy
from bnlang.stats.thresholds import START_SMOOTHING


class Shapes(Protocol):
    def shape(self, names: Iterable[str]) -> tuple[int, ...]: ...


def fit_rows(distribution: Distribution, configs: Ints, counts: Floats, free: ArrayLike = True) -> Distribution:
    """The `free` rows as the cases have them. Half a case of the expert's own keeps a rare state from becoming 0."""
    prior, is_free = distribution.rows / 2, np.reshape(free, (-1, 1))

    def step(tables: Tables) -> tuple[float, Tables]:
        current = replace(distribution, rows=tables[0])
        learned = np.where(is_free, normalised(current.row_counts(configs, counts) + prior), distribution.rows)
        return float(xlogy(counts, current.probabilities(configs)).sum() + xlogy(prior, tables[0]).sum()), [learned]

    start = [np.where(is_free, normalised(distribution.rows + START_SMOOTHING), distribution.rows)]
    if distribution.rows_combine:
        start = maximise(step, start, rounds=40 if distribution.is_linear else 400, precision=1e-3)[1]
    return replace(distribution, rows=step(start)[1][0])


def fitted_counts(table: Distribution, configs: Ints, counts: Floats) -> Floats:
    """(rows, states): the `equivalent_counts` once rows that combine are fitted to the cases."""
    return (fit_rows(table, configs, counts) if table.rows_combine else table).equivalent_counts(configs, counts)


def with_parents(network: Shapes, node: Node, parents: Sequence[str], weights: Floats | None = None) -> Node:
    """The expert's numbers in a full table over other parents: repeated for new ones, averaged over those left out.

    `weights` says how common each of the node's present configurations is.
    """
    old, states = node.distribution, len(node.states)
    gone = tuple(axis for axis, parent in enumerate(node.parents) if parent not in parents)
    weights = np.ones(old.parent_shape) if weights is None else weights
    dense = normalised((old.dense * weights[..., None]).sum(gone))
    ess = old.config_ess(configurations(old.parent_shape)).reshape(old.parent_shape).min(gone)
    kept = [parent for parent in node.parents if parent in parents]
    order = [kept.index(parent) for parent in parents if parent in kept]
    shape = network.shape(parents)
    spread = [size if parent in kept else 1 for parent, size in zip(parents, shape, strict=True)]
    dense = np.broadcast_to(dense.transpose(*order, len(kept)).reshape(*spread, states), (*shape, states))
    table = Table.from_dense(dense, np.asarray(ess).transpose(order).reshape(spread))
    return replace(node, parents=tuple(parents), distribution=table)


def config_weights(distribution: Distribution, configs: Ints, counts: Floats) -> Floats:
    """How common each configuration is, with one more case spread as if the parents were independent."""
    sizes = counts.sum(1)
    weights = np.ones(())
    for column, states in zip(configs.T, distribution.parent_shape, strict=True):
        weights = np.multiply.outer(weights, normalised(np.bincount(column, sizes, states) + 1 / states))
    if distribution.parent_shape:
        weights[tuple(configs.T)] += sizes
    return weights


def from_counts(node: Node, counts: Floats) -> Node:
    """The node with the mean and size of each row's Dirichlet, after one case spread evenly."""
    counts = counts + 1 / counts.shape[1]
    return node.with_table(rows=normalised(counts), ess=counts.sum(1))
