"""The net's graph, marked with what is disputed and what could not be judged."""

from typing import NamedTuple

from bnlang.analysis import Analysis
from bnlang.analysis.coverage import REASONS
from bnlang.analysis.marks import marks, statuses, written_links
from bnlang.diagnostics import Span
from bnlang.model import Link, Place
from bnlang.model.layout import Point, centres


class Vertex(NamedTuple):
    name: str
    span: Span
    status: str  # a mark's, "unjudged", "estimated" or "plain"
    message: str
    position: Point | None  # of every node or of none


class Edge(NamedTuple):
    link: Link
    span: Span
    status: str  # a mark's, or "plain"
    message: str


def graph(analysis: Analysis) -> tuple[list[Vertex], list[Edge]]:
    network, span = analysis.network, analysis.compilation.source_map.span
    marked, shown = marks(analysis), statuses(analysis)

    def look(subject: str | Link) -> tuple[str, str]:
        status = shown.get(subject, "plain")
        if status == "unjudged":
            return status, f"not judged: {REASONS[analysis.coverage.tables[str(subject)]]}"
        said = (mark.finding.message + " (accepted)" * (mark.status == "accepted") for mark in marked.get(subject, ()))
        return status, REASONS["estimated"] if status == "estimated" else "\n".join(said)

    places = centres(network.nodes, network.layout, network.groups)
    vertices = [Vertex(name, span(Place("node", name)), *look(name), places.get(name)) for name in network.nodes]
    links = {link: Place("parent", link.child, link.parent) for link in written_links(analysis)}
    links |= {link: Place("parents", link.child) for link in marked if isinstance(link, Link) and link not in links}
    return vertices, [Edge(link, span(place), *look(link)) for link, place in links.items()]


def verdict(analysis: Analysis) -> str:
    """Such as `Judged 3 of 15 tables: no warnings`."""
    if analysis.network.sources and not analysis.audit:
        return "Not checked: the audit did not finish"
    if not analysis.sources:
        return f"{'Not checked' if analysis.network.sources else 'No data'}: {analysis.tally}"
    return f"Judged {'only links' if analysis.coverage.has_only_links else analysis.coverage.share}: {analysis.tally}"
