"""A plain layout for where Graphviz is not installed: layers by longest path, ordered by barycentres.

Sugiyama, Tagawa and Toda (1981), "Methods for visual understanding of hierarchical system structures".
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise

import numpy as np
from scipy.optimize import isotonic_regression

from bnlang.model import Floats, Link
from bnlang.model.layout import Point

GAP, LAYER_GAP, ARROW = 13, 34, 6.5  # in points
SWEEPS = 8
MOST_BENDS = 20_000  # beyond this, links are straight

Routes = dict[Link, list[Floats]]  # the points through which each link passes, between its ends


def in_layers(sizes: Mapping[str, Point], links: Sequence[Link]) -> tuple[dict[str, Floats], Routes]:
    """Centres and routes, as (across, along) the layers. A link gets a place in each layer that it passes."""
    depth = _depths(list(sizes), links)
    may_bend = sum(abs(depth[child] - depth[parent]) for parent, child in links) <= MOST_BENDS
    layers: dict[int, list[Hashable]] = defaultdict(list)
    near: dict[Hashable, list[Hashable]] = defaultdict(list)
    for name in sizes:
        layers[depth[name]].append(name)
    bends = {
        link: [(link, at) for at in range(depth[link.parent] + 1, depth[link.child]) if may_bend] for link in links
    }
    for link, own in bends.items():
        for bend in own:
            layers[bend[1]].append(bend)
        for first, second in pairwise([link.parent, *own, link.child]):
            near[first].append(second)
            near[second].append(first)

    size: dict[Hashable, Point] = defaultdict(lambda: (0, 0), sizes.items())
    across: dict[Hashable, float] = {}
    for sweep in range(SWEEPS):
        for level in sorted(layers, reverse=bool(sweep % 2)):
            known = {each: [across[other] for other in near[each] if other in across] for each in layers[level]}
            wanted = {each: sum(own) / max(len(own), 1) for each, own in known.items()}
            order = sorted(wanted, key=wanted.__getitem__)
            # The nearest places that keep the order and the gaps.
            room = np.array([size[each][0] + GAP for each in order])
            packed = room.cumsum() - room / 2
            across.update(zip(order, isotonic_regression([*map(wanted.get, order)] - packed).x + packed, strict=True))
    points: dict[Hashable, Floats] = {}
    along = 0.0
    for level in sorted(layers):
        thickness = max(size[each][1] for each in layers[level])
        points |= {each: np.array([across[each], along + thickness / 2]) for each in layers[level]}
        along += thickness + LAYER_GAP
    return {name: points[name] for name in sizes}, {link: [points[each] for each in own] for link, own in bends.items()}


def _depths(names: list[str], links: Sequence[Link]) -> dict[str, int]:
    parents: dict[str, list[str]] = {name: [] for name in names}
    for parent, child in links:
        parents[child].append(parent)
    while True:
        try:
            order = list(TopologicalSorter(parents).static_order())
            break
        except CycleError as error:  # through a suggested link, which comes after the net's own
            parent, child = max(pairwise(error.args[1]), key=lambda pair: links.index(Link(*pair)))
            parents[child].remove(parent)
    depth: dict[str, int] = {}
    for name in order:
        depth[name] = max((depth[parent] + 1 for parent in parents[name]), default=0)
    lowest: dict[str, int] = {}  # a root stands just above its first child
    for child in order:
        for parent in parents[child]:
            lowest[parent] = min(lowest.get(parent, depth[child]), depth[child])
    return depth | {name: level - 1 for name, level in lowest.items() if not parents[name]}


def spread(places: Mapping[str, Floats], sizes: Mapping[str, Point]) -> dict[str, Floats]:
    """The places, scaled up until no two nodes overlap, but for those on one spot."""
    scale = 1.0
    for first, second in combinations(sizes, 2):
        axes = zip(places[first] - places[second], sizes[first], sizes[second], strict=True)
        scale = max(scale, min((((a + b) / 2 + GAP) / abs(gap) for gap, a, b in axes if abs(gap) > 1), default=1))
    return {name: places[name] * scale for name in sizes}


def curve(points: Sequence[Floats], start: Point, end: Point) -> tuple[list[Floats], Floats]:
    """A Catmull-Rom spline as Bézier points, and its arrow's tip, between the edges of boxes of these sizes."""
    first, tip = _on_edge(points[0], points[1], start), _on_edge(points[-1], points[-2], end)
    back = points[-2] - points[-1]
    knots = np.array([first, *points[1:-1], tip + back * ARROW / max(float(np.hypot(*back)), ARROW)])
    slopes = np.gradient(knots, axis=0) / 3
    pieces = zip(knots[:-1] + slopes[:-1], knots[1:] - slopes[1:], knots[1:], strict=True)
    return [knots[0], *(point for piece in pieces for point in piece)], tip


def _on_edge(centre: Floats, towards: Floats, size: Point) -> Floats:
    way = towards - centre
    return centre + way / max(float(np.max(2 * abs(way) / size)), 1)
