"""From the search's edits to new nodes, each written once with all its new parents."""

import math
from collections.abc import Collection

from bnlang.audit.finding import Finding
from bnlang.audit.rules import rough_numbers, rule
from bnlang.model import Network, Node
from bnlang.progress import Progress, silent
from bnlang.sources.cases import CaseSource
from bnlang.structure.best import Best, Leads, best_net, first_scores
from bnlang.structure.search import ancestors, edited
from bnlang.structure.tables import revised


def revise(best: Best, worth: float, taken: Collection[Finding], left: Collection[Finding]) -> tuple[Node, ...]:
    """Where the tables are blended and no link is overruled, edits too unsure to be named are made too."""
    blended = {node.name for found in taken if found.rule == rough_numbers.NAME for node in found.repair}
    expert, edits = (
        best.search.expert,
        [edit for found in sorted(taken, key=lambda each: each.gain) for edit in found.edits],
    )
    if blended and not any(found.edits for found in left):
        edits[:0] = (edit for edit in best.further if edit.kind != "add" or best.scores.expert.allows(*edit.link))
    graph = edited(expert, edits)
    # A new link may need another finding's link out of its way, and that finding may have been overruled.
    for edit in edits:
        if edit.kind != "remove" and edit.child in ancestors(graph, edit.child):
            graph = edited(graph, [edit])
    kept = {found.nodes[0]: found.rows for found in left if found.rows}
    nodes = {
        node.name: node for found in taken if rule(found.rule).is_local and not found.edits for node in found.repair
    }
    for name in best.scores.free:
        if graph[name] != expert[name] or name in blended:
            size = worth if blended else math.inf
            nodes[name] = revised(best.scores, best.observed, name, graph[name], size, kept.get(name, ()))
    return tuple(nodes[name] for name in sorted(nodes))


def learn(network: Network, source: CaseSource, progress: Progress = silent) -> Network:
    """The links that the audit would suggest for this net. Each row is worth its cases."""
    scores = first_scores(network, source, source.recorded, progress)
    best = best_net(scores, source, Leads(source.recorded), network.alpha, progress)
    linked = {edit.child for edit in best.edits}
    return network.with_nodes(*(revised(best.scores, best.observed, name, best.graph[name], 1.0) for name in linked))
