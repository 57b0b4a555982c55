"""Where the author has put the nodes. A group that has a place is a submodel, with a sheet of its own."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from bnlang.limits import MAX_NESTING

Point = tuple[float, float]

STEP_X, STEP_Y = 180, 120  # between the nodes that nobody has placed
_NEAR = 16  # a node this near another moves down, or a picture would be stretched without bound to part them


class Box(NamedTuple):
    """The centre, in pixels from the top left. A size of 0 is not given."""

    x: float
    y: float
    width: float = 0.0
    height: float = 0.0


def nesting(groups: Mapping[str, Collection[str]]) -> dict[str, str | None]:
    """The innermost group that holds each node and group, outer groups first. A group that straddles is left out."""
    holders: dict[str, str | None] = {}
    depths: dict[str | None, int] = {None: 0}
    for group in sorted(groups, key=lambda name: -len(groups[name])):
        outer, *others = {holders.get(node) for node in groups[group]} or {None}
        if not others and depths[outer] < MAX_NESTING // 2:
            depths[group] = depths[outer] + 1
            holders |= {group: outer} | dict.fromkeys(groups[group], group)
    return holders


def centres(
    nodes: Collection[str], layout: Mapping[str, Box], groups: Mapping[str, Collection[str]]
) -> dict[str, Point]:
    """All the nodes on one sheet, or none if none has a place. Those without one stand in rows below the others."""
    if layout.keys().isdisjoint(nodes):
        return {}
    holders = nesting({name: members for name, members in groups.items() if name in layout})
    sheets: dict[str | None, list[str]] = {}
    for name in layout:
        if name in nodes or name in holders:
            sheets.setdefault(holders.get(name), []).append(name)

    def unfold(sheet: str | None) -> dict[str, Point]:
        """A submodel's nodes take its place, and push aside what lies to its right and below it."""
        names = sheets.get(sheet, [])
        inner = {name: points for name in names if name not in nodes and (points := unfold(name))}
        extents = {name: _extent(points.values()) for name, points in inner.items()}
        found = {}
        for name in names:
            x, y, *_ = layout[name]
            across = x + sum(extent.width for other, extent in extents.items() if layout[other].x < x)
            down = y + sum(extent.height for other, extent in extents.items() if layout[other].y < y)
            if name in nodes:
                found[name] = across, down
            for node, (left, top) in inner.get(name, {}).items():
                found[node] = across + left - extents[name].x, down + top - extents[name].y
        return found

    placed = unfold(None)
    extent = _extent(placed.values())
    columns = max(4, int(extent.width // STEP_X) + 1)
    for index, name in enumerate([name for name in nodes if name not in placed]):
        row, column = divmod(index, columns)
        placed[name] = extent.x + column * STEP_X, extent.y + extent.height + (row + 1) * STEP_Y
    lowest: dict[float, float] = {}
    for name, (x, y) in sorted(placed.items(), key=lambda item: item[1][1]):
        strip = x // _NEAR
        lowest[strip] = max(y, *(lowest.get(strip + side, -math.inf) + _NEAR for side in (-1, 0, 1)))
        placed[name] = x, lowest[strip]
    return {name: placed[name] for name in nodes}


def _extent(points: Iterable[Point]) -> Box:
    """From the top left corner, not the centre."""
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
