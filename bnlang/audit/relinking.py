"""A node's table after a link is added or removed: the expert's numbers where the cases allow, else theirs."""

import math
from dataclasses import replace

import numpy as np

from bnlang.model import ANY, Network, Node
from bnlang.model.tables import fits_table
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import config_weights, fit_rows, with_parents
from bnlang.sources.memo import remembered
from bnlang.stats.rows import cell_tests, normalised, pooled
from bnlang.stats.thresholds import SUPPORT

_MOST_ROWS = 256  # a noisy-max node that would need more stays noisy-max


def can_add(network: Network, node: Node, parent: str) -> bool:
    shape = network.shape((*node.parents, parent))
    return node.distribution.rows_combine or fits_table(shape, len(node.states))


@remembered
def with_link(source: CaseSource, node: Node, parent: str) -> Node:
    parents = (*node.parents, parent)
    if node.distribution.rows_combine and math.prod(source.shape(parents)) > _MOST_ROWS:
        return with_cause(source, node, parent)
    return _taken(source, with_parents(source, node, parents), at_least_one=True)


@remembered
def with_cause(source: CaseSource, node: Node, parent: str) -> Node:
    """A noisy-max node with one more cause. Its rows and the leak are fitted."""
    parents = (*node.parents, parent)
    configs, counts = source.family(node.name, parents)
    shape, old = source.shape(parents), node.distribution
    harmless = int(normalised(pooled(configs[:, -1], counts, shape[-1]))[:, -1].argmax())
    causes = np.full((shape[-1] - 1, len(parents)), ANY)
    causes[:, -1] = np.delete(np.arange(shape[-1]), harmless)
    patterns = np.vstack([causes, np.c_[old.patterns, np.full(len(old.rows), ANY)]])
    rows = np.vstack([np.tile(np.eye(len(node.states))[-1], (len(causes), 1)), old.rows])
    wider = type(old)(shape, patterns, rows, np.r_[np.full(len(causes), old.ess.min()), old.ess])
    free = (patterns[:, :-1] == ANY).all(1)
    return replace(node, parents=parents, distribution=fit_rows(wider, configs, counts, free))


@remembered
def without_link(source: CaseSource, node: Node, parent: str) -> Node:
    parents = tuple(other for other in node.parents if other != parent)
    if (old := node.distribution).rows_combine:
        narrower = node.without(parent).distribution
        leak = (narrower.patterns == ANY).all(1)
        return replace(node, parents=parents, distribution=fit_rows(narrower, *source.family(node.name, parents), leak))
    weights = config_weights(old, *source.family(node.name, node.parents))
    return _taken(source, with_parents(source, node, parents, weights))


def _taken(source: CaseSource, node: Node, at_least_one: bool = False) -> Node:
    table = node.distribution
    configs, counts = source.family(node.name, node.parents)
    by_row = table.row_counts(configs, counts)
    seen = by_row.sum(1) > 0
    doubted = np.zeros(len(by_row), bool)
    doubted[seen] = cell_tests(by_row[seen], table.rows[seen], np.full(seen.sum(), np.inf), 0.0).min(1) <= SUPPORT
    if at_least_one and not doubted.any():
        doubted |= seen
    return replace(node, distribution=fit_rows(table, configs, counts, doubted))
