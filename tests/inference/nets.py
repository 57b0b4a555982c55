"""Awkward little nets, and answers by enumeration."""

from dataclasses import replace

import numpy as np

from bnlang.inference import domains, gaps
from bnlang.model import ANY, Network, Node, NoisyMax, Table
from bnlang.model.tables import configurations
from tests.support import random_network

WAYS = {  # of summing over gaps
    "as it comes": {},
    "each case's own gaps": {(gaps, "LEAST_WORK"): 10**9},
    "in small pieces": {(gaps, "CASES_AT_ONCE"): 25, (gaps, "WORK_AT_ONCE"): 400},
    "the widest cases together": {(gaps, "LEAST_WORK"): 3, (gaps, "COST_OF_WORK"): 10**9},
    "the widest cases alone": {(gaps, "MOST_WORK"): 8},
    "tables too wide to narrow the domains": {(domains, "MOST_ENTRIES"): 12},
}


def awkward_network(seed, size=7):
    """A random net with zeros, rows that cover many configurations, and noisy-max nodes, declared out of order."""
    rng = np.random.default_rng(seed)
    nodes = []
    for node in random_network(seed, size).nodes.values():
        shape = node.distribution.parent_shape
        kind, patterns = Table, configurations(shape)
        style = rng.integers(3)
        if style == 1:
            patterns = np.vstack([patterns[::2], np.full((1, len(shape)), ANY)])
        elif style == 2:
            kind = NoisyMax
            causes = [(parent, state) for parent, states in enumerate(shape) for state in range(states - 1)]
            patterns = np.full((len(causes) + 1, len(shape)), ANY)
            for row, (parent, state) in enumerate(causes):
                patterns[row, parent] = state
            if causes and rng.random() < 0.3:
                patterns = patterns[:-1]
        rows = rng.dirichlet(np.ones(len(node.states)), len(patterns))
        rows[(rng.random(rows.shape) < 0.25) & (rows < rows.max(axis=1, keepdims=True))] = 0
        rows /= rows.sum(axis=1, keepdims=True)
        nodes.append(replace(node, distribution=kind(shape, patterns, rows, np.full(len(rows), 50.0))))
    return Network({nodes[index].name: nodes[index] for index in rng.permutation(size)})


def joint(network, evidence=None):
    """The whole joint table times the evidence, with an axis for each node."""
    axis = {name: index for index, name in enumerate(network.nodes)}
    operands = []
    for node in network.nodes.values():
        operands += [node.distribution.dense, [axis[name] for name in node.family]]
    for name, value in (evidence or {}).items():
        operands += [value if np.ndim(value) else np.eye(len(network[name].states))[value], [axis[name]]]
    return np.einsum(*operands, list(axis.values()))


def summed(network, table, names):
    return np.einsum(table, range(table.ndim), [list(network.nodes).index(name) for name in names])


def binary(name, parents, dense):
    return Node(name, ("yes", "no"), tuple(parents), Table.from_dense(np.array(dense, float)))


def network_of(*nodes):
    return Network({node.name: node for node in nodes})


def noisy_or(name, parents, strengths, leak):
    patterns = np.vstack([np.where(np.eye(len(parents)), 0, ANY), np.full(len(parents), ANY)])
    chances = np.array([*strengths, leak])
    causes = NoisyMax((2,) * len(parents), patterns, np.stack([chances, 1 - chances], 1), np.full(len(chances), 20.0))
    return Node(name, ("yes", "no"), tuple(parents), causes)
