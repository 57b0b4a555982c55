"""How far a finding moves the declared answers."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bnlang.audit.finding import Finding, Remark
from bnlang.inference import TooWideError
from bnlang.model import Network, Node, Place, Query, Table, Term
from bnlang.model.names import spell_query
from bnlang.scoring.estimate import estimate
from bnlang.scoring.expansion import Asked, weights_of
from bnlang.wording import figures

Moves = dict[Query, tuple[float, float]]  # before and after

_SHOWN = 3
_VISIBLE = 5e-5


def moves(network: Network, finding: Finding, queries: Iterable[Query]) -> Moves:
    """With the finding's repair alone. For a disputed column, when the queries speak of what the column records."""
    repaired = network.with_nodes(*finding.repair)
    if any(node.name in repaired.ancestors(node.parents) for node in finding.repair):
        return {}  # the repair needs another one first
    readings = {name: _reading(name, network[name].states, each.matrix) for name, each in finding.misread.items()}
    changed = network.with_nodes(*finding.repair, *readings.values())
    reached = changed.descendants(node.name for node in finding.repair) | readings.keys()

    def as_recorded(query: Query) -> Query:
        names = {node: reading.name for node, reading in readings.items() if node not in query.intervened}
        targets, evidence = (
            tuple(Term(names.get(node, node), state) for node, state in side)
            for side in (query.targets, query.evidence)
        )
        return Query(targets, evidence, query.intervened)

    found = {}
    for query in queries:
        if not reached.isdisjoint(query.nodes):
            try:
                after = estimate(changed, as_recorded(query), with_variance=False)
            except TooWideError:
                continue
            if (before := estimate(network, query)) and after:
                found[query] = before.probability, after.probability
    return found


def with_moves(network: Network, finding: Finding, moved: Moves, listed: list[Asked]) -> Finding:
    weights = weights_of(listed)
    weighted = {query: weights[query] * abs(after - before) for query, (before, after) in moved.items()}
    visible = [query for query, (before, after) in moved.items() if abs(after - before) >= _VISIBLE]
    places = {query: Place("query", asked.block, asked.index) for asked in listed for query in asked.expansion.shares}
    remarks: dict[Place, Remark] = {}
    for query in sorted(visible, key=lambda query: -round(weighted[query], 12)):
        if len(remarks) < _SHOWN and places[query] not in remarks:
            before, after = figures(*moved[query])
            remarks[places[query]] = Remark(
                f"moves {spell_query(network, query)} from {before} to {after}", places[query]
            )
    related, total = tuple(remarks.values()), sum(weighted.values(), 0.0)
    note = related[0].message if related else "moves none of the declared answers"
    largest = max((abs(after - before) for before, after in moved.values()), default=0.0)
    return replace(finding.adding(note, related=related[1:], moves=total), moves=total, largest_move=largest)


@lru_cache(256)
def _reading(name: str, states: tuple[str, ...], confusion: tuple[tuple[float, ...], ...]) -> Node:
    return Node(f"\0{name} as recorded", states, (name,), Table.from_dense(np.array(confusion)))
