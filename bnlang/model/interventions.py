"""Interventions as surgery on the graph (Pearl, 2009, §3.2)."""

from collections.abc import Iterable

import numpy as np

from bnlang.model.network import Network, Node
from bnlang.model.tables import Table


def mutilated(network: Network, nodes: Iterable[str]) -> Network:
    """The net with these nodes cut from their parents, and even in their states. To observe one there is to set it."""
    roots = []
    for node in map(network.__getitem__, nodes):
        even = Table.from_dense(np.full(len(node.states), 1 / len(node.states)))
        roots.append(Node(node.name, node.states, (), even, node.cuts, descending=node.descending))
    return network.with_nodes(*roots) if roots else network


def confounders(network: Network, intervened: Iterable[str], others: Iterable[str]) -> set[str]:
    """The nodes that lead to an intervened one, and by a path around all of those to one of the others."""
    cut = set(intervened)
    return (network.ancestors(cut) & mutilated(network, cut).ancestors(others)) - cut if cut else set()
