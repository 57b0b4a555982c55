"""A source answers a declared query differently from the net, by more than chance, `ess` and `tolerance` allow.

    queries triage {
      1: P(Cancer = yes | XRay = abnormal)
    }

Data answer in two ways: through your structure with the data's own tables, and as a plain count of the cases that
have the evidence. If only the count differs, the structure is in doubt and not the numbers. The finding points to
the rows that carry the gap and to the links that are suspect, and clears the links on which agreeing queries depend.

It is info if another finding explains it: deal with that one. It is a warning if the gap remains once every other
finding is repaired, as when several rows are each a little off in the same direction. Revise the rows that it names,
or overrule it:

    accept disputed-query P(Cancer = yes | XRay = abnormal) because "the clinic's patients are referred"
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from bnlang.audit import wording
from bnlang.audit.finding import Cause, Finding, Remark
from bnlang.audit.rules import Rule, rule
from bnlang.model import Network, Place, Query
from bnlang.model.names import spell_link, spell_query, spell_row
from bnlang.scoring.answers import SourceAnswer
from bnlang.scoring.blame import Blame
from bnlang.scoring.expansion import Asked
from bnlang.wording import figures, listed

NAME = "disputed-query"
_MOST_LISTED = 3


class Evidence(TypedDict):
    query: str
    targets: dict[str, int | None]
    given: dict[str, int | None]
    intervened: list[str]
    probability: float
    source_probability: float
    interval: list[float]
    frequency: float | None
    gap: float
    moves: float
    log_p: float | None
    blamed_rows: list[dict[str, object]]
    blamed_links: list[list[str]]
    cleared_links: list[list[str]]
    explained_by: NotRequired[dict[str, object]]


def finding(
    network: Network, source: str, asked: Asked, query: Query, said: SourceAnswer, blame: Blame, weight: float
) -> Finding:
    """The warning for one state of a written query's bare terms."""
    low, high = said.estimate.wilson()
    ours, theirs, low_shown, high_shown = figures(said.stated.probability, said.probability, low, high)
    theirs += f" ({low_shown} to {high_shown})" if low < high else ""
    label = f"the net says {ours}, and `{source}` {theirs}"
    if said.counted:
        counted = wording.share(said.counted.share * said.counted.size, said.counted.size)
        label = f"the net says {ours}; counted, {counted}; refitted, {theirs}"
    notes = []
    if not blame.nodes:
        notes.append("no table explains the gap, so the structure is in doubt")
    if blame.links:
        notes.append(f"suspect links: {_listed(blame.links)}")
    if 0 < len(blame.cleared) <= _MOST_LISTED:  # in a large net, most links are
        notes.append(f"cleared by queries that agree: {_listed(blame.cleared)}")
    related = [
        Remark(f"{spell_row(network, network[node], row)} carries {gap:+.2g} of the gap", Place("row", node, row))
        for node, row, gap in blame.rows
    ]
    related += [
        Remark(f"suspect: {_listed([link])}", Place("parent", *link[::-1])) for link in blame.links[:_MOST_LISTED]
    ]
    subject = spell_query(network, asked.query)
    evidence = Evidence(
        query=spell_query(network, query),
        targets=dict(query.targets),
        given=dict(query.evidence),
        intervened=list(query.intervened),
        probability=said.stated.probability,
        source_probability=said.probability,
        interval=[low, high],
        frequency=said.frequency,
        gap=said.gap,
        moves=weight * abs(said.gap),
        log_p=said.log_p if math.isfinite(said.log_p) else None,
        blamed_rows=[share._asdict() for share in blame.rows],
        blamed_links=[list(link) for link in blame.links],
        cleared_links=[list(link) for link in blame.cleared],
    )
    return Finding(
        NAME,
        "warning",
        Place("query", asked.block, asked.index),
        f"`{source}` disagrees with {spell_query(network, query)}",
        source,
        query.nodes,
        label,
        tuple(notes),
        wording.overrule("revise the rows or links named", NAME, subject),
        tuple(related),
        evidence,
        subject,
        moves=evidence["moves"],
    )


def attached(found: Finding, cause: Finding) -> tuple[Finding, Finding]:
    """The disputed query as a short info, and the finding that explains it, each pointing to the other."""
    note = f"explained by {'the accepted ' if cause.acceptance is not None else ''}{cause.rule} {cause.subject}"
    found = found.under(Cause(cause.rule, cause.nodes))
    evidence = RULE.evidence(found).copy()
    if cause.rule != NAME:  # the cause is known, so nothing else stays under suspicion
        evidence["blamed_rows"] = [row for row in evidence["blamed_rows"] if row["node"] == cause.nodes[-1]]
        links = [link for link in evidence["blamed_links"] if cause.rows and (link[1],) == cause.nodes]
        evidence["blamed_links"] = [list(cause.nodes)] if rule(cause.rule).marks == "link" else links
        evidence["cleared_links"] = [link for link in evidence["cleared_links"] if link not in evidence["blamed_links"]]
        note += f", the table behind {_listed(links)}" if links else ""
    explained = (*cause.explains, evidence["query"])
    is_listed = len(explained) > _MOST_LISTED or any(remark.place == found.place for remark in cause.related)
    remarks = () if is_listed else (Remark("explains this disputed query", found.place),)
    pointer = Remark("that finding", cause.place)
    return (
        replace(found, notes=(note,), help="", related=(pointer,), evidence=evidence),
        replace(cause.adding(related=remarks, explains=list(explained)), explains=explained),
    )


def _listed(links: Sequence[Sequence[str]]) -> str:
    return listed(spell_link(*link) for link in links)


RULE = Rule[Evidence](
    NAME,
    role="dispute",
    title="The net's answer about {targets} does not match {side}",
    meaning="No single number or link is far enough off to explain this, but together they move the answer.",
)
