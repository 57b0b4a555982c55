"""The picture of a net, with its disputes marked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from bnlang.audit.finding import Finding
from bnlang.audit.rules import rule
from bnlang.diagnostics import Diagnostic
from bnlang.errors import BnlangError
from bnlang.limits import MAX_DRAWN
from bnlang.model import Link, Network
from bnlang.model.layout import Point, centres
from bnlang.report import figures
from bnlang.report.figures import DISPUTED, DISPUTED_FILL, MUTED, PAGE_WIDTH, PAPER, SOURCE, legible, styled
from bnlang.report.layout import NODE_HEIGHT, Layout, lay_out

MARGIN = 14
LEGEND_WIDTH, LEGEND_HEIGHT = 330, 22
PAGE_HEIGHT = 640
LONGEST_NAME = 40
SMALLEST_SCALE = 0.6  # at which names can be read

PLAIN: dict[str, Any] = {"color": MUTED, "linewidth": 0.8}
CONTESTED: dict[str, Any] = {"color": DISPUTED, "linewidth": 2}
SUGGESTED: dict[str, Any] = {"color": SOURCE, "linewidth": 1.6, "linestyle": "--"}


@dataclass(frozen=True)
class Marks:
    """The numbers of the findings that dispute each node and link."""

    nodes: dict[str, list[int]] = field(default_factory=dict)
    links: dict[Link, list[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, findings: Iterable[Diagnostic | Finding]) -> "Marks":
        marks = cls()
        for number, finding in enumerate(findings, 1):
            if rule(finding.rule).marks == "link":
                marks.links.setdefault(Link(*finding.nodes), []).append(number)
            elif rule(finding.rule).marks == "nodes":
                for node in finding.nodes:
                    marks.nodes.setdefault(node, []).append(number)
        return marks

    def surroundings(self, network: Network) -> list[str]:
        """The marked nodes and the ends of the marked links, with their parents and children."""
        marked = {*self.nodes, *(end for link in self.links for end in link)}
        near = marked.union(*(network[name].parents + network.children[name] for name in marked))
        return [name for name in network.nodes if name in near]


class Picture:
    """A net, or the part of it among `names`, where its author put it or in the direction that better suits a page."""

    @styled()
    def __init__(self, network: Network, marks: Marks, names: Sequence[str] | None = None) -> None:
        self._marks = marks
        self._links = set(network.links)
        drawn = dict.fromkeys(names or network.nodes)
        links = [link for link in (*network.links, *marks.links) if link.parent in drawn and link.child in drawn]
        if max(len(drawn), len(links)) > MAX_DRAWN:
            raise BnlangError(
                f"a picture holds up to {MAX_DRAWN:,} nodes and as many links, not {len(drawn):,} and {len(links):,}: "
                "`bnlang convert` can write the graph as DOT"
            )
        self._widths = {
            name: figures.text_width(legible(name, LONGEST_NAME), "bold" if name in marks.nodes else "normal") + 16
            for name in drawn
        }
        places = centres(network.nodes, network.layout, network.groups)
        layouts = [lay_out(self._widths, links, places=places)] if places else []
        if not layouts or (names and _scale(layouts[0]) < SMALLEST_SCALE):  # a part is drawn only to be legible
            layouts += [lay_out(self._widths, links, sideways=sideways) for sideways in (False, True)]
        self._layout = max(layouts, key=_scale)
        self.scale = _scale(self._layout)

    @styled()
    def draw(self, format: str = "svg", *, numbered: bool = False) -> bytes:
        """`numbered` puts each finding's number beside what it disputes, as a link to `#finding-N`."""
        layout, marks = self._layout, self._marks
        keys = {"disputed": CONTESTED} if marks.nodes or self._links & marks.links.keys() else {}
        keys |= {"suggested link, not in the net": SUGGESTED} if marks.links.keys() - self._links else {}
        width = max(layout.width + 2 * MARGIN, LEGEND_WIDTH * bool(keys))
        below = MARGIN + LEGEND_HEIGHT * bool(keys)
        figure = figures.new_figure(width, below + layout.height + MARGIN)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set(xlim=((layout.width - width) / 2, (layout.width + width) / 2), ylim=(-below, layout.height + MARGIN))
        axes.set_axis_off()

        for link, curve in layout.curves.items():
            style = SUGGESTED if link not in self._links else CONTESTED if link in marks.links else PLAIN
            _draw_link(axes, curve, layout.tips[link], style)
            if numbered and link in marks.links:
                _draw_badge(axes, _middle(curve), marks.links[link], style["color"])
        for name, (x, y) in layout.centres.items():
            _draw_node(axes, name, (x, y), self._widths[name], name in marks.nodes)
            if numbered and name in marks.nodes:
                _draw_badge(axes, (x + self._widths[name] / 2, y + NODE_HEIGHT / 2), marks.nodes[name], DISPUTED)
        if keys:
            handles = [Line2D([], [], **style) for style in keys.values()]
            figure.legend(handles, list(keys), loc="lower center", ncols=2, handlelength=2.5)
        return figures.encode(figure, format)


def _scale(layout: Layout) -> float:
    """How far the picture must shrink to fit a page."""
    return min(1.0, PAGE_WIDTH / max(layout.width, 1), PAGE_HEIGHT / max(layout.height, 1))


def _draw_node(axes: Axes, name: str, centre: Point, width: float, is_disputed: bool) -> None:
    style = CONTESTED if is_disputed else PLAIN
    box = FancyBboxPatch(
        (centre[0] - width / 2, centre[1] - NODE_HEIGHT / 2),
        width,
        NODE_HEIGHT,
        "round,pad=0,rounding_size=5",
        edgecolor=style["color"],
        facecolor=DISPUTED_FILL if is_disputed else PAPER,
        linewidth=style["linewidth"],
    )
    axes.add_artist(box)
    weight = "bold" if is_disputed else "normal"
    axes.text(*centre, legible(name, LONGEST_NAME), ha="center", va="center_baseline", weight=weight)


def _draw_link(axes: Axes, curve: list[Point], tip: Point, style: dict[str, Any]) -> None:
    axes.add_artist(PathPatch(Path(curve, [Path.MOVETO, *[Path.CURVE4] * (len(curve) - 1)]), fill=False, **style))
    base = np.array(curve[-1])
    across = (tip - base)[::-1] * (0.35, -0.35)
    axes.add_artist(Polygon([tip, base + across, base - across], color=style["color"], linewidth=0.8))


def _middle(curve: list[Point]) -> Point:
    """The middle of the spline's middle piece."""
    start = (len(curve) - 1) // 6 * 3
    x, y = np.average(curve[start : start + 4], axis=0, weights=(1, 3, 3, 1))
    return x, y


def _draw_badge(axes: Axes, at: Point, numbers: list[int], colour: str) -> None:
    axes.text(
        *at,
        ", ".join(map(str, numbers)),
        color="white",
        weight="bold",
        ha="center",
        va="center_baseline",
        url=f"#finding-{numbers[0]}",
        bbox={"boxstyle": "round,pad=0.3,rounding_size=0.6", "facecolor": colour, "edgecolor": "white"},
    )
