"""What every picture of a checked net shows: its links as written, and what the findings mark."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from bnlang.analysis.result import Analysis
from bnlang.audit.finding import Finding
from bnlang.audit.rules import rule
from bnlang.model import Link, Place

Status = Literal["disputed", "suggested", "minor", "accepted"]  # the first that applies is shown


class Mark(NamedTuple):
    subject: str | Link
    status: Status
    finding: Finding


def written_links(analysis: Analysis) -> list[Link]:
    """With those that an error, such as a cycle, has cost the compiled net."""
    network, compilation = analysis.network, analysis.compilation
    links = dict.fromkeys(network.links)
    for name in sorted(compilation.unsound & network.nodes.keys()):
        if listed := compilation.source_map.syntax(Place("parents", name)):
            links |= {Link(parent, name): None for parent in listed.texts("reference") if parent in network.nodes}
    return list(links)


def marks(analysis: Analysis) -> dict[str | Link, list[Mark]]:
    """By node or link, the weightiest first."""
    found: dict[str | Link, list[Mark]] = {}
    shown = (*analysis.findings.values(), *(analysis.audit.accepted if analysis.audit else ()))
    for mark in sorted((mark for each in shown for mark in _marks(analysis, each)), key=_weight):
        found.setdefault(mark.subject, []).append(mark)
    return found


def statuses(analysis: Analysis) -> dict[str | Link, str]:
    """Of all that is not plain. A node without a mark may be `unjudged`, or `estimated` from the cases."""
    found: dict[str | Link, str] = {}
    if analysis.network.sources:
        found |= dict.fromkeys(analysis.coverage.unjudged, "unjudged")
        found |= dict.fromkeys(analysis.coverage.having("estimated"), "estimated")
    return found | {subject: own[0].status for subject, own in marks(analysis).items()}


def is_member(analysis: Analysis, finding: Finding) -> bool:
    """Whether another finding, or an `accept` of many, stands for it."""
    if finding.acceptance is not None and analysis.network.acceptances[finding.acceptance].rule != finding.rule:
        return True
    return finding.explained_by is not None


def _weight(mark: Mark) -> int:
    return get_args(Status).index(mark.status)


def _marks(analysis: Analysis, finding: Finding) -> Iterator[Mark]:
    kind, is_minor = rule(finding.rule), is_member(analysis, finding)
    status: Status = "accepted" if finding.acceptance is not None else "minor" if is_minor else "disputed"
    if kind.marks == "nodes":
        yield from (Mark(name, status, finding) for name in finding.nodes)
    elif kind.marks == "link":
        link = Link(*finding.nodes)
        if link.parent in analysis.network[link.child].parents:
            yield Mark(link, status, finding)
            if kind.suggests_reverse and status == "disputed":
                yield Mark(Link(link.child, link.parent), "suggested", finding)
        elif is_minor:  # dozens of faint links would bury the net's own
            yield Mark(link.child, status, finding)
        else:
            yield Mark(link, "suggested" if status == "disputed" else status, finding)
