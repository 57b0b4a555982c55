"""With several sources: whether the others side with a dispute, with the expert, or cannot tell."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bnlang.audit.finding import Finding, Side
from bnlang.audit.rules import disputed_query, disputed_table, rule
from bnlang.inference import TooWideError
from bnlang.model import Floats, Network, Query, Term
from bnlang.scoring.answers import AGREEMENT, compare
from bnlang.scoring.fitted import fit_source
from bnlang.sources.fitting import with_parents
from bnlang.sources.source import Source
from bnlang.stats.rows import normalised, xlogy
from bnlang.stats.thresholds import DECISIVE, FIRMEST_ESS, ZERO_FLOOR


def corroborated(network: Network, findings: Sequence[Finding], sources: Iterable[Source]) -> list[Finding]:
    listed = list(sources)

    def annotated(finding: Finding) -> Finding:
        sides = {
            other.name: _side(network, finding, other, findings) for other in listed if other.name != finding.source
        }
        words = {"source": f"sides with `{finding.source}`", "expert": "sides with the net", "undecided": "cannot tell"}
        note = "; ".join(f"`{name}` {words[side]}" for name, side in sides.items())
        return replace(finding.adding(note, sides=sides), sides=sides)

    return [annotated(found) if len(listed) > 1 and rule(found.rule).role == "dispute" else found for found in findings]


def _side(network: Network, finding: Finding, other: Source, findings: Sequence[Finding]) -> Side:
    own = [found for found in findings if found.source == other.name and rule(found.rule).role == "dispute"]
    try:
        if finding.rule == disputed_query.NAME:
            return _query_side(network, finding, other)
        if finding.rule == disputed_table.NAME:
            return _by_ratio(_table_ratio(network, finding, other))
        if any((found.rule, set(found.nodes)) == (finding.rule, set(finding.nodes)) for found in own):
            return "source"
        if rule(finding.rule).marks == "link":
            return _by_ratio(_link_ratio(network, finding, other))
    except TooWideError:
        return "undecided"
    if any(not set(finding.nodes).isdisjoint(found.nodes) for found in own):
        return "undecided"
    said = [other.marginal(network, node) for node in finding.nodes]
    is_sure = all(each and (each.high - each.low).max() <= 2 * AGREEMENT for each in said)
    return "expert" if is_sure else "undecided"


def _by_ratio(ratio: float) -> Side:
    return "source" if ratio > DECISIVE else "expert" if ratio < -DECISIVE else "undecided"


def _ratio(counts: Floats, first: Floats, second: Floats) -> float:
    return float((xlogy(counts, np.maximum(first, ZERO_FLOOR)) - xlogy(counts, np.maximum(second, ZERO_FLOOR))).sum())


def _table_ratio(network: Network, finding: Finding, other: Source) -> float:
    """How much likelier the other source's numbers are under the disputed rows as revised than as written."""
    name, rows = finding.nodes[0], list(finding.rows)
    if not (rows and (said := other.rows(network, name))):
        return 0.0
    counts = np.nan_to_num(said.probability * np.minimum(said.size, FIRMEST_ESS)[:, None])[rows]
    theirs = normalised(np.array([row["counts"] for row in disputed_table.RULE.evidence(finding)["rows"]]))
    return _ratio(counts, theirs, network[name].distribution.rows[rows])


def _link_ratio(network: Network, finding: Finding, other: Source) -> float:
    """The same for the parent's effect alone, laid over the other source's own rates."""
    parent, child = finding.nodes
    is_missing = parent not in network[child].parents
    linked = next((node for node in finding.repair if node.name == child), None) if is_missing else network[child]
    if not (linked and parent in linked.parents and (said := other.fitted(network, child, linked.parents))):
        return 0.0
    table, axis = with_parents(network, linked, linked.parents).distribution.dense, linked.parents.index(parent)
    sizes = np.minimum(said.distribution.ess, FIRMEST_ESS).reshape(*table.shape[:-1], 1)
    counts = sizes * said.distribution.dense
    flat, mean = (normalised(each.sum(axis, keepdims=True)) for each in (counts, sizes * table))
    ratio = _ratio(counts, normalised(flat * table / np.maximum(mean, ZERO_FLOOR)), flat)
    return ratio if is_missing else -ratio


def _query_side(network: Network, finding: Finding, other: Source) -> Side:
    evidence = disputed_query.RULE.evidence(finding)
    targets, given = (tuple(map(Term._make, side.items())) for side in (evidence["targets"], evidence["given"]))
    query = Query(targets, given, tuple(evidence["intervened"]))
    heard = fit_source(network, other)
    if not (heard.records(query) and (said := compare(network, query, heard, network.alpha))):
        return "undecided"
    if said.outcome == "disputed" and said.gap * evidence["gap"] > 0:
        return "source"
    return "expert" if said.outcome == "agreed" else "undecided"
