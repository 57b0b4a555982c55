"""The data's own numbers for the families that cannot be counted."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from bnlang.inference import TooWideError
from bnlang.model import Network, Node
from bnlang.sources.cases import CaseSource, from_counts
from bnlang.sources.incomplete.likelihood import Likelihood, clusters
from bnlang.sources.incomplete.row_likelihood import RowLikelihood


def refit_rest(source: CaseSource, network: Network, counted: Mapping[str, Node]) -> dict[str, Node]:
    """Every node that is not `counted`, by EM. It starts from the expert's numbers, which name the hidden states."""
    rest = {name: node for name, node in network.nodes.items() if name not in counted}
    nodes = {name: from_counts(node, np.zeros(node.distribution.rows.shape)) for name, node in rest.items()}
    start = network.with_nodes(*counted.values())
    for families in clusters(network, source.recorded, source.complete):
        if wanted := [name for name in families if name in rest]:
            key = ("refit", *(start[name] for name in families))
            nodes |= source.memo(key, partial(_refit_cluster, source, start, families, wanted))
    return nodes


def _refit_cluster(
    source: CaseSource, network: Network, families: tuple[str, ...], wanted: list[str]
) -> dict[str, Node]:
    try:
        likelihood = Likelihood(network, families, source.recorded, source.patterns(tuple(source.cases.nodes)))
    except TooWideError:
        return {}
    wanted = [name for name in wanted if name in likelihood.nodes]
    likelihood.learn({name: (likelihood.rows[name] + 0.01) / 2 for name in wanted})
    nodes = {}
    for name, posterior in likelihood.posteriors(wanted).items():
        sizes = RowLikelihood(likelihood.node(name).distribution, posterior, likelihood.weights).effective_sizes()
        nodes[name] = from_counts(network[name], likelihood.rows[name] * sizes[:, None])
    return nodes
