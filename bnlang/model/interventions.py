"""Interventions as surgery on the graph (Pearl, 2009, §3.2)."""

from collections.abc import Iterable
from dataclasses import replace

from bnlang.model.network import Network, uniform_root


def mutilated(network: Network, nodes: Iterable[str]) -> Network:
    """The net with these nodes cut from their parents, and even in their states. To observe one there is to set it."""
    cut = map(network.__getitem__, nodes)
    roots = [replace(uniform_root(node.name, node.states), cuts=node.cuts, descending=node.descending) for node in cut]
    return network.with_nodes(*roots) if roots else network


def confounders(network: Network, intervened: Iterable[str], others: Iterable[str]) -> set[str]:
    """The nodes that lead to an intervened one, and by a path around all of those to one of the others."""
    cut = set(intervened)
    return (network.ancestors(cut) & mutilated(network, cut).ancestors(others)) - cut if cut else set()
