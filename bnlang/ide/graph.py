"""The net's graph, marked with what is disputed."""

from collections import defaultdict
from typing import Literal, NamedTuple

from bnlang.analysis import Analysis
from bnlang.audit.rules import rule
from bnlang.diagnostics import Span
from bnlang.model import Link, Place
from bnlang.model.layout import Point, centres


class Vertex(NamedTuple):
    name: str
    span: Span
    message: str  # empty unless it is disputed
    position: Point | None  # of every node or of none


class Edge(NamedTuple):
    link: Link
    span: Span
    status: Literal["plain", "disputed", "suggested"]
    message: str


def disputes(analysis: Analysis) -> dict[str | Link, list[str]]:
    """The messages about each disputed node and link, and each missing link."""
    found: dict[str | Link, list[str]] = defaultdict(list)
    for each in analysis.diagnostics:
        if rule(each.rule).marks == "link":
            found[Link(*each.nodes)].append(each.message)
        elif rule(each.rule).marks == "nodes":
            for name in each.nodes:
                found[name].append(each.message)
    return dict(found)


def graph(analysis: Analysis) -> tuple[list[Vertex], list[Edge]]:
    network, span = analysis.network, analysis.compilation.source_map.span
    said = {subject: "\n".join(messages) for subject, messages in disputes(analysis).items()}
    places = centres(network.nodes, network.layout, network.groups)
    vertices = [Vertex(name, span(Place("node", name)), said.get(name, ""), places.get(name)) for name in network.nodes]
    edges = [
        Edge(
            link,
            span(Place("parent", link.child, link.parent)),
            "disputed" if link in said else "plain",
            said.get(link, ""),
        )
        for link in network.links
    ]
    edges += [
        Edge(link, span(Place("parents", link.child)), "suggested", message)
        for link, message in said.items()
        if isinstance(link, Link) and link.parent not in network[link.child].parents
    ]
    return vertices, edges
