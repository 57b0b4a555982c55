"""Which `accept` covers a finding."""

import math
from collections.abc import Iterator, Sequence

from bnlang.model import Acceptance, Network, Node, Query
from bnlang.model.rules import AUDIT_RULES


def applicable(network: Network, source: str, rule: str) -> Iterator[tuple[int, Acceptance]]:
    for index, acceptance in enumerate(network.acceptances):
        if acceptance.rule == rule and acceptance.source in (None, source):
            yield index, acceptance


def covering(
    network: Network,
    source: str,
    rule: str,
    nodes: Sequence[str],
    row: Sequence[int] | None = None,
    group: str | None = None,
    queries: Sequence[Query] = (),
    size: float = math.inf,
) -> int | None:
    """The index of the first `accept` that covers the finding. `row` is a pattern over the node's parents.

    A finding about a link may be accepted for its child, and the order of a query's terms or of a list of nodes does
    not matter. `size` is held against `below`. An `accept` without a subject covers every finding of its rule.
    """
    meant = list(map(_unordered, queries))
    for named in dict.fromkeys((tuple(nodes), tuple(nodes[-1:]))):
        for index, acceptance in applicable(network, source, rule):
            if query := acceptance.query:
                if _unordered(query) in meant:
                    return index
            elif not acceptance.nodes and acceptance.group is None:
                if acceptance.below is None or size < acceptance.below:
                    return index
            elif "nodes" in AUDIT_RULES[rule].subjects:
                if set(acceptance.nodes) == set(nodes):
                    return index
            elif (acceptance.nodes == named if group is None else acceptance.group == group) and (
                acceptance.row is None or (row is not None and _includes(network[nodes[0]], acceptance.row, row))
            ):
                return index
    return None


def _unordered(query: Query) -> object:
    return set(query.targets), set(query.evidence), set(query.intervened)


def _includes(node: Node, pattern: Sequence[int], row: Sequence[int]) -> bool:
    """A written row stands for itself alone: `else` and `leak` would otherwise match every row."""
    if (node.distribution.patterns == pattern).all(1).any():
        return tuple(pattern) == tuple(row)
    return all(state < 0 or state == other for state, other in zip(pattern, row, strict=True))
