"""The Kullback-Leibler divergence between two nets, exactly, whatever their structures."""

import math
from collections.abc import Iterator, Set

import numpy as np

from bnlang.inference import Engine
from bnlang.model import Floats, Network
from bnlang.model.network import uniform_root

_ROUNDING = 1e-12  # of the entropy: what a difference of two such sums cannot resolve


def kl_divergence(first: Network, second: Network, shared: Set[str]) -> float:
    """KL(P ‖ Q) = Σ P(x) ln(P(x) / Q(x)) in nats, over the `shared` nodes, whose states must agree.

    Each net's marginal is a product of factors, so E ln P and E ln Q each need only P's marginal on one factor's nodes
    at a time. It is infinite if Q rules out what P allows. Raises TooWideError.
    """
    engine = Engine(first)

    def expected_log(network: Network) -> float:
        total = 0.0
        for nodes, factor in _factors(network, shared):
            mass = engine.posterior(nodes, {})
            with np.errstate(divide="ignore"):
                total += float(mass[mass > 0] @ np.log(factor[mass > 0]))
        return total

    own = expected_log(first)
    divergence = own - expected_log(second)
    return divergence if divergence > _ROUNDING * max(-own, 1) else 0.0


def _factors(network: Network, shared: Set[str]) -> Iterator[tuple[list[str], Floats]]:
    """Factors of the marginal on `shared`. Summing out a node joins its table with those of its children."""
    left = dict.fromkeys(sorted(network.ancestors(shared)))
    while left:
        block = [left.popitem()[0]]
        for name in block:  # grows as it goes
            joined = [parent for parent in network[name].parents if parent not in shared]
            for other in (*joined, *(() if name in shared else network.children[name])):
                if other in left:
                    del left[other]
                    block.append(other)
        inside = {name: network[name] for name in block}
        given = {
            parent: uniform_root(parent, network[parent].states) for node in inside.values() for parent in node.parents
        }
        given = {name: node for name, node in given.items() if name not in inside}
        nodes = [*given, *(name for name in block if name in shared)]
        yield nodes, Engine(Network(given | inside)).posterior(nodes, {}) * math.prod(network.shape(given))
