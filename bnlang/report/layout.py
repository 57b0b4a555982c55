"""Where the nodes and links of a graph go. Graphviz is given sizes only, so names need no escaping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnlang.model import Floats, Link
from bnlang.model.layout import Point
from bnlang.report.figures import POINTS_PER_INCH

NODE_HEIGHT = 22
MANY_LINKS = 700
MANY_PLACED_LINKS = 150
POINTS_PER_PIXEL = 0.75


@dataclass(frozen=True)
class GraphLayout:
    """In points, from the lower left."""

    width: float
    height: float
    centres: dict[str, Point]
    curves: dict[Link, list[Point]]  # the control points of a cubic spline
    tips: dict[Link, Point]  # of the arrowheads


def lay_out(
    widths: Mapping[str, float],
    links: Sequence[Link],
    *,
    sideways: bool = False,
    places: Mapping[str, Point] | None = None,
) -> GraphLayout:
    """At the author's `places`, spread out if nodes would overlap. Else parents stand above their children, or left."""
    try:
        import pygraphviz
    except ImportError:  # it has no wheel for some platforms
        return _without_graphviz(widths, links, sideways, places)
    graph = pygraphviz.AGraph(directed=True, rankdir="LR" if sideways else "TB", nodesep=0.18, ranksep=0.4)
    graph.node_attr.update(label="", shape="box", height=NODE_HEIGHT / POINTS_PER_INCH)
    graph.edge_attr.update(arrowsize=0.65)
    ids = {name: str(index) for index, name in enumerate(widths)}
    for name, width in widths.items():
        graph.add_node(ids[name], width=width / POINTS_PER_INCH)
    ends = {link: (ids[link.parent], ids[link.child]) for link in links}
    graph.add_edges_from(ends.values())
    if places:
        for name, (x, y) in ((name, places[name]) for name in widths):
            graph.get_node(ids[name]).attr["pos"] = f"{x * POINTS_PER_PIXEL},{-y * POINTS_PER_PIXEL}"
        graph.graph_attr.update(
            overlap="scalexy", sep="+9", splines="line" if len(ends) > MANY_PLACED_LINKS else "true"
        )
    elif len(ends) > MANY_LINKS:  # straight links and a few more crossings, in place of a long wait
        graph.graph_attr.update(nslimit=1, mclimit=0.1, splines="line")
    graph.layout("nop" if places else "dot")

    # A route reads "e,TIP POINT POINT ...".
    routes = {link: graph.get_edge(*pair).attr["pos"].removeprefix("e,").split() for link, pair in ends.items()}
    return GraphLayout(
        *_point(graph.graph_attr["bb"]),
        centres={name: _point(graph.get_node(ids[name]).attr["pos"]) for name in widths},
        curves={link: list(map(_point, route[1:])) for link, route in routes.items()},
        tips={link: _point(route[0]) for link, route in routes.items()},
    )


def _without_graphviz(
    widths: Mapping[str, float], links: Sequence[Link], sideways: bool, places: Mapping[str, Point] | None
) -> GraphLayout:
    from bnlang.report import layered

    sizes: dict[str, Point] = {name: (width, NODE_HEIGHT) for name, width in widths.items()}
    links = list(dict.fromkeys(links))
    routes: layered.Routes = {link: [] for link in links}
    if places:
        centres = layered.spread({name: np.array(places[name]) * POINTS_PER_PIXEL for name in sizes}, sizes)
    else:
        turned = {name: (height, width) for name, (width, height) in sizes.items()}
        centres, routes = layered.in_layers(turned if sideways else sizes, links)
    if sideways and not places:
        centres = {name: point[::-1] for name, point in centres.items()}
        routes = {link: [point[::-1] for point in route] for link, route in routes.items()}
    corners = [centres[name] + side * np.array(size) / 2 for name, size in sizes.items() for side in (-1, 1)]
    extent = np.array([*corners, *(point for route in routes.values() for point in route)] or [(0, 0)])
    (left, top), (right, bottom) = extent.min(0), extent.max(0)

    def upright(point: Floats) -> Point:
        return float(point[0] - left), float(bottom - point[1])

    drawn = {
        link: layered.curve([centres[link.parent], *route, centres[link.child]], sizes[link.parent], sizes[link.child])
        for link, route in routes.items()
    }
    return GraphLayout(
        float(right - left),
        float(bottom - top),
        centres={name: upright(point) for name, point in centres.items()},
        curves={link: list(map(upright, points)) for link, (points, _) in drawn.items()},
        tips={link: upright(tip) for link, (_, tip) in drawn.items()},
    )


def _point(text: str) -> Point:
    *_, x, y = text.split(",")
    return float(x), float(y)
