"""A first structure, from the audit's own search for missing links."""

from dataclasses import replace

from bnlang.audit.claims import unsupported
from bnlang.audit.rules import missing_link
from bnlang.audit.working import WorkingCopy
from bnlang.model import Network
from bnlang.progress import Progress, silent
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import with_parents


def learn(network: Network, source: CaseSource, progress: Progress = silent) -> Network:
    """Add the best link until none is significant, drop those that later ones made needless, and fit the tables."""
    for _ in range(2):
        copy = WorkingCopy(network, source, network.alpha, progress)
        copy.tables.clear()
        while best := max(missing_link.disputes(copy), key=lambda dispute: dispute.gain, default=None):
            best.resolve(copy)
        network = copy.network
        for node in list(network.nodes.values()):
            while source.can_count(network, node.name, node.parents) and (
                needless := unsupported(source, node.name, node.parents)
            ):
                node = with_parents(network, node, [parent for parent in node.parents if parent != needless[0]])
            network = network.with_nodes(node)
    fitted = source.refit(network).nodes.values()
    return network.with_nodes(
        *(replace(node, distribution=replace(node.distribution, ess=node.distribution.ess.round())) for node in fitted)
    )
