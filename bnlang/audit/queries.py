"""Which answers to the declared queries a source disputes."""

from collections.abc import Sequence
from dataclasses import replace

from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding
from bnlang.audit.movement import Moves, moves, with_moves
from bnlang.audit.rules import disputed_query, rule
from bnlang.inference import TooWideError
from bnlang.model import Network, Query
from bnlang.scoring.answers import SourceAnswer, compare
from bnlang.scoring.blame import blame, dependencies
from bnlang.scoring.estimate import derivatives
from bnlang.scoring.expansion import Asked, declared, weights_of
from bnlang.scoring.fitted import FittedSource, fit_source
from bnlang.sources.source import Source


def judge(
    network: Network, source: Source, findings: Sequence[Finding], repaired: Network, alpha: float
) -> list[Finding]:
    """The source's findings with how far each moves the declared answers, and then the disputed queries."""
    listed = declared(network)
    if not (weights := weights_of(listed)):
        return list(findings)
    causes = {index: found for index, found in enumerate(findings) if found.repair or rule(found.rule).blames_columns}
    moved = {index: moves(network, found, weights) for index, found in causes.items()}
    results = [
        with_moves(network, found, moved[index], listed) if index in causes else found
        for index, found in enumerate(findings)
    ]
    heard, level = fit_source(network, source), alpha / len(weights)
    answers = _answers(network, heard, list(weights), level)
    disputed = {query: weights[query] for query, said in answers.items() if said.outcome == "disputed"}
    if not disputed:
        return results
    agreed = {query: weights[query] for query, said in answers.items() if said.outcome == "agreed"}
    against, along = dependencies(network, disputed), dependencies(network, agreed)
    working = fit_source(repaired, source)
    remaining = _answers(repaired, working, list(disputed), level)
    disputes = []
    for asked in listed:
        standing = _worst(asked, remaining)
        if query := standing or _worst(asked, answers):
            said = answers[query]
            blamed = blame(network, query, heard, said.gap, against, along)
            found = disputed_query.finding(network, source.name, asked, query, said, blamed, weights[query])
            accepted = covering(network, source.name, found.rule, (), queries=(asked.query, query))
            found = replace(found, acceptance=accepted)
            disputes.append((found.acceptance is None, said.log_p, found, query, bool(standing)))

    owners = {found.nodes[-1]: index for index, found in causes.items() if _answers_for_table(network, found)}
    for *_, found, query, stands in sorted(disputes, key=lambda dispute: dispute[:2]):
        cause = _column_behind(repaired, query, causes)
        if cause is None and not stands:
            cause = max(moved, key=lambda index: _shift(moved[index], query), default=None)
        elif cause is None:
            # A repair is rarely exact, so what is left of a gap that a reported finding moves is no second cause.
            movers = (index for index in moved if _shift(moved[index], query) > network.tolerance)
            roots = blame(repaired, query, working, remaining[query].gap, against, along).nodes or query.nodes
            cause = next((index for index in movers if causes[index].acceptance is None), None)
            cause = next((owners[root] for root in roots if root in owners), cause)
            owners = dict.fromkeys(roots, len(results) if cause is None else cause) | owners
        if cause is not None:
            found, results[cause] = disputed_query.attached(found, results[cause])
        results.append(found)
    return results


def _answers(network: Network, source: FittedSource, queries: list[Query], level: float) -> dict[Query, SourceAnswer]:
    source.prepare(queries)
    answers = {}
    for query in filter(source.records, queries):
        try:
            if said := compare(network, query, source, level):
                answers[query] = said
        except TooWideError:  # it is reported as untested
            continue
    return answers


def _worst(asked: Asked, answers: dict[Query, SourceAnswer]) -> Query | None:
    disputed = [query for query in asked.expansion.shares if query in answers and answers[query].outcome == "disputed"]
    return min(disputed, key=lambda query: round(answers[query].log_p, 6), default=None)


def _column_behind(network: Network, query: Query, causes: dict[int, Finding]) -> int | None:
    """A finding against a column that the source's answer is counted from."""
    columns = {index: found.nodes for index, found in causes.items() if rule(found.rule).blames_columns}
    if not columns:
        return None
    used = {name for node, _ in derivatives(network, query) for name in node.family}.union(query.nodes)
    return next((index for index, nodes in columns.items() if not used.isdisjoint(nodes)), None)


def _answers_for_table(network: Network, found: Finding) -> bool:
    """Whether the rest of its node's table stands or falls with it. An `accept` of a row or link covers no more."""
    if found.acceptance is None:
        return True
    return bool(found.rows) and network.acceptances[found.acceptance].row is None


def _shift(moved: Moves, query: Query) -> float:
    before, after = moved.get(query, (0.0, 0.0))
    return abs(after - before)
