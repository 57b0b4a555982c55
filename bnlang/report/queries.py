"""The declared queries, with the net's answer beside each source's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bnlang.analysis import Analysis
from bnlang.audit.finding import Finding
from bnlang.audit.rules.disputed_query import RULE
from bnlang.inference import TooWideError
from bnlang.model import Network, Place, Query, QuerySet, Term
from bnlang.report.items import Item, Items
from bnlang.report.plots import Bar, Panel
from bnlang.report.wording import holds, when
from bnlang.scoring.answers import compare
from bnlang.scoring.estimate import estimate
from bnlang.scoring.expansion import expand_block
from bnlang.scoring.fitted import FittedSource, fit_source
from bnlang.stats.tails import wilson_interval

MOST_ANSWERS = 8  # of one written query
MOST_QUERIES = 30  # of one block
MOST_CAUSES = 4
LEAST_PART = 0.2  # of a gap, for a finding to be named as its cause


@dataclass(frozen=True)
class AnswerBlock:
    declared: QuerySet
    panels: dict[Place, list[Panel]]  # by the written query
    left_out: int  # answers


def answer_blocks(analysis: Analysis, items: Items) -> list[AnswerBlock]:
    network = analysis.network
    fitted_sources = [fit_source(network, source) for source in analysis.sources] if network.query_sets else []
    # The audit alone decides what is disputed, so that the page never contradicts its own verdict.
    findings = (*analysis.audit.findings, *analysis.audit.accepted) if analysis.audit else ()
    disputes = {(found.place, found.source): found for found in findings if found.rule == RULE.name}
    blocks = []
    for block in network.query_sets:
        panels: dict[Place, list[Panel]] = {}
        left_out = 0
        for rank, asked in enumerate(sorted(expand_block(network, block), key=lambda asked: -asked.weight)):
            place = Place("query", block.name, asked.index)
            flagged = {each.name: found for each in fitted_sources if (found := disputes.get((place, each.name)))}
            worst = [(evidence["targets"], evidence["given"]) for evidence in map(RULE.evidence, flagged.values())]
            shares = asked.expansion.shares
            queries = sorted(shares, key=lambda query: (_terms(query) not in worst, -round(shares[query], 9)))
            queries = _without_complements(network, queries)
            shown = queries[: MOST_ANSWERS if flagged or rank < MOST_QUERIES else 0]
            left_out += len(queries) - len(shown)
            for each in fitted_sources:
                each.prepare(shown)
            grouped: dict[tuple[Term, ...], Panel] = {}
            for query in sorted(shown, key=lambda query: (query.evidence, query.targets)):
                if bars := _bars(network, query, fitted_sources, flagged, len(shares), items):
                    panel = grouped.setdefault(
                        query.evidence, Panel(when(network, query.evidence, query.intervened), [])
                    )
                    panel.outcomes.append((holds(network, query.targets), bars))
                else:
                    left_out += 1
            panels[place] = list(grouped.values())
        blocks.append(AnswerBlock(block, panels, left_out))
    return blocks


def _terms(query: Query) -> tuple[dict[str, int | None], dict[str, int | None]]:
    return dict(query.targets), dict(query.evidence)


def _without_complements(network: Network, queries: list[Query]) -> list[Query]:
    """Of a target's two states, one says it all."""
    kept: dict[object, Query] = {}
    for query in queries:
        is_binary = network.shape(term.node for term in query.targets) == (2,)
        kept.setdefault(query.evidence if is_binary else query, query)
    return list(kept.values())


def _causes(query: Query, gap: float, dispute: Finding, items: Items) -> list[Item]:
    """The findings whose repair alone closes a good part of the gap, the largest first. Else the audit's choice."""
    own = {item: item.moved[query] for item in items if item.source == dispute.source and query in item.moved}
    closed = {item: (after - before) * np.sign(gap) for item, (before, after) in own.items()}
    causes = sorted((item for item in closed if closed[item] > LEAST_PART * abs(gap)), key=lambda item: -closed[item])
    named = items.explaining(dispute)
    return (
        [*causes[:MOST_CAUSES], *[named] * (not causes or named.finding is dispute)] if named else causes[:MOST_CAUSES]
    )


def _bars(
    network: Network,
    query: Query,
    fitted_sources: list[FittedSource],
    flagged: Mapping[str, Finding],
    tests: int,
    items: Items,
) -> list[Bar]:
    """None at all if the net has no answer, which is a finding of its own."""
    try:
        stated = estimate(network, query)
        answers = {each.name: compare(network, query, each, network.alpha / tests) for each in fitted_sources}
    except TooWideError:
        return []
    if not stated:
        return []
    bars = [Bar("the net", "expert", stated.probability, *stated.interval())]
    for name, said in answers.items():
        if not said:
            continue
        own = [Bar(name, "source", said.probability, *said.interval())]
        if counted := said.counted:
            low, high = map(float, wilson_interval(np.array(counted.share), np.array(counted.size)))
            own.append(Bar("counted", "count", counted.share, low, high, f"{counted.matches:,} of {counted.cases:,}"))
        verdict = "undecided" if said.verdict == "disputed" else said.verdict.replace("agreed", "agrees")
        why, causes = said.why if said.verdict != "disputed" or name in flagged else "", []
        if said.verdict == "disputed" and name in flagged:
            verdict, causes = "differs", _causes(query, said.gap, flagged[name], items)
        # If a link is missing, it may be the count alone that differs.
        is_near = own[0].low <= stated.probability <= own[0].high
        judged = -1 if verdict == "differs" and is_near else 0
        own[judged] = own[judged]._replace(verdict=verdict, why=why, causes=causes)
        bars += own
    return bars
