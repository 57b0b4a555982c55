"""A first structure, from the audit's own search."""

from bnlang.model import Network
from bnlang.progress import Progress, silent
from bnlang.sources.cases import CaseSource
from bnlang.structure.best import Leads, best_net, first_scores
from bnlang.structure.tables import revised


def learn(network: Network, source: CaseSource, progress: Progress = silent) -> Network:
    """The links that the audit would suggest for this net. Each row is worth its cases."""
    scores = first_scores(network, source, source.recorded, progress)
    best = best_net(scores, source, Leads(source.recorded), network.alpha, progress)
    linked = {edit.child for edit in best.edits}
    return network.with_nodes(*(revised(best.scores, best.observed, name, best.graph[name], 1.0) for name in linked))
