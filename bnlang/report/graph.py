"""The picture of a net, with its disputes marked, and what could not be judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Polygon
from matplotlib.path import Path

from bnlang.analysis import Analysis
from bnlang.analysis.marks import is_member, marks, statuses, written_links
from bnlang.errors import BnlangError
from bnlang.limits import MAX_DRAWN
from bnlang.model import Floats, Link, Network
from bnlang.model.layout import Point, centres
from bnlang.report import figures
from bnlang.report.figures import ACCEPTED, DISPUTED, DISPUTED_FILL, MUTED, PAGE_WIDTH, PAPER, SOURCE, styled
from bnlang.report.layout import NODE_HEIGHT, GraphLayout, lay_out

MARGIN = 22
LEGEND_WIDTH, LEGEND_LINE = 330, 14
PAGE_HEIGHT = 640
LONGEST_NAME = 40
SMALLEST_SCALE = 0.6  # at which names can be read
UNSEEN = (1, 1, 1, 0.01)  # Matplotlib leaves out what is wholly clear, and it could then not be clicked

# By status: the words of its key, the look of its lines, and the fill of its nodes.
LOOKS: dict[str, tuple[str, dict[str, Any], str]] = {
    "plain": ("", {"color": MUTED, "linewidth": 0.8}, PAPER),
    "disputed": ("disputed", {"color": DISPUTED, "linewidth": 2}, DISPUTED_FILL),
    "suggested": ("suggested link, not in the net", {"color": SOURCE, "linewidth": 1.6, "linestyle": "--"}, ""),
    "minor": ("smaller dispute", {"color": DISPUTED, "linewidth": 0.9}, PAPER),
    "accepted": ("accepted finding", {"color": ACCEPTED, "linewidth": 1.6, "linestyle": ":"}, PAPER),
    "unjudged": ("not judged", {"color": MUTED, "linewidth": 0.8, "linestyle": (0, (4, 3))}, "white"),
    "estimated": ("numbers from the cases", {"color": MUTED, "linewidth": 0.8}, "#dbeafe"),
}

BADGE_HEIGHT = 14  # points
_ARROW = 9  # the room that an arrowhead needs around it


class Badge(NamedTuple):
    """A finding's number on the picture, as a link to it."""

    text: str
    url: str
    colour: str

    @property
    def width(self) -> float:
        return max(BADGE_HEIGHT, 6.5 * len(self.text) + 6)


@dataclass(frozen=True)
class Marks:
    statuses: Mapping[str | Link, str] = field(default_factory=dict)  # of nodes and links; a link may be new
    badges: Mapping[str | Link, list[Badge]] = field(default_factory=dict)
    urls: Mapping[str | Link, str] = field(default_factory=dict)

    @classmethod
    def of(cls, analysis: Analysis, numbers: Mapping[int, tuple[str, str]] | None = None) -> "Marks":
        """`numbers` has each finding's number and address in a page, by its id."""
        shown: dict[str | Link, str] = dict.fromkeys(written_links(analysis), "plain")
        shown |= statuses(analysis)
        if numbers is None:
            return cls(shown)
        urls = {subject: "#untested" for subject, status in shown.items() if status in ("unjudged", "estimated")}
        found: dict[str | Link, list[Badge]] = {}
        for subject, own in marks(analysis).items():
            for _, status, finding in (mark for mark in reversed(own) if id(mark.finding) in numbers):
                number, urls[subject] = numbers[id(finding)]
                if not is_member(analysis, finding):
                    found.setdefault(subject, []).insert(0, Badge(number, urls[subject], LOOKS[status][1]["color"]))
        return cls(shown, found, urls)

    def surroundings(self, network: Network) -> list[str]:
        """What is disputed, with its parents and children."""
        subjects = (each for each, status in self.statuses.items() if status in ("disputed", "suggested", "accepted"))
        marked = {name for each in subjects for name in ([each] if isinstance(each, str) else each)}
        near = marked.union(*(network[name].parents + network.children[name] for name in marked))
        return [name for name in network.nodes if name in near]


class Picture:
    """A net, or the part of it among `names`, where its author put it or in the direction that better suits a page."""

    @styled()
    def __init__(self, network: Network, marks: Marks, names: Sequence[str] | None = None) -> None:
        self._marks = marks
        drawn = dict.fromkeys(names or network.nodes)
        links = list(dict.fromkeys([*network.links, *(each for each in marks.statuses if isinstance(each, Link))]))
        links = [link for link in links if link.parent in drawn and link.child in drawn]
        if max(len(drawn), len(links)) > MAX_DRAWN:
            raise BnlangError(
                f"a picture holds up to {MAX_DRAWN:,} nodes and as many links, not {len(drawn):,} and {len(links):,}: "
                "`bnlang convert` can write the graph as DOT"
            )
        self._labels = figures.abbreviations(list(drawn), LONGEST_NAME)
        self._widths = {name: figures.text_width(self._labels[name], self._weight(name)) + 16 for name in drawn}
        places = centres(network.nodes, network.layout, network.groups)
        layouts = [lay_out(self._widths, links, places=places)] if places else []
        if not layouts or (names and _scale(layouts[0]) < SMALLEST_SCALE):  # a part is drawn only to be legible
            layouts += [lay_out(self._widths, links, sideways=sideways) for sideways in (False, True)]
        self._layout = max(layouts, key=_scale)
        self._subjects: list[str | Link] = [*drawn, *links]
        self.scale, self.width = _scale(self._layout), self._layout.width + 2 * MARGIN

    def _status(self, subject: str | Link) -> str:
        return self._marks.statuses.get(subject, "plain")

    def _weight(self, name: str) -> str:
        return "bold" if self._status(name) == "disputed" else "normal"

    @styled()
    def draw(self, format: str = "svg") -> bytes:
        layout, urls = self._layout, self._marks.urls
        used = set(map(self._status, self._subjects)) - {"plain"}
        width = max(self.width, LEGEND_WIDTH * bool(used))
        below = MARGIN + LEGEND_LINE * ((len(used) + 1) // 2)
        figure = figures.new_figure(width, below + layout.height + MARGIN)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set(xlim=((layout.width - width) / 2, (layout.width + width) / 2), ylim=(-below, layout.height + MARGIN))
        axes.set_axis_off()
        for link, curve in layout.curves.items():
            _draw_link(axes, curve, layout.tips[link], self._status(link), urls.get(link))
        for name, centre in layout.centres.items():
            _draw_node(axes, centre, self._widths[name], self._status(name), urls.get(name))
            axes.text(*centre, self._labels[name], ha="center", va="center_baseline", weight=self._weight(name))
        self._draw_badges(axes)
        if keys := [status for status in LOOKS if status in used]:
            words = [LOOKS[status][0] for status in keys]
            figure.legend(list(map(_key, keys)), words, loc="lower left", ncols=2, handlelength=2.5)
        return figures.encode(figure, format)

    def _draw_badges(self, axes: Axes) -> None:
        layout, numbered = self._layout, self._marks.badges
        taken = [(centre, self._widths[name], float(NODE_HEIGHT)) for name, centre in layout.centres.items()]
        for subject in filter(numbered.__contains__, self._subjects):
            width = _row_width(numbered[subject])
            if isinstance(subject, str):
                x, y = layout.centres[subject]
                at = x + self._widths[subject] / 2 - width / 2 + 9, y + NODE_HEIGHT / 2 + 2
            else:
                at = _beside(layout.curves[subject], width, taken)
            _draw_numbers(axes, at, numbered[subject])
            taken.append((at, width, BADGE_HEIGHT))


def _scale(layout: GraphLayout) -> float:
    """How far the picture must shrink to fit a page."""
    return min(1.0, PAGE_WIDTH / max(layout.width, 1), PAGE_HEIGHT / max(layout.height, 1))


def _outline(status: str) -> dict[str, Any]:
    _, line, fill = LOOKS[status]
    return {"edgecolor" if key == "color" else key: value for key, value in line.items()} | {"facecolor": fill}


def _key(status: str) -> Line2D | Patch:
    return Patch(**_outline(status)) if status in ("unjudged", "estimated") else Line2D([], [], **LOOKS[status][1])


def _draw_node(axes: Axes, centre: Point, width: float, status: str, url: str | None) -> None:
    box = (centre[0] - width / 2, centre[1] - NODE_HEIGHT / 2), width, NODE_HEIGHT, "round,pad=0,rounding_size=5"
    axes.add_artist(FancyBboxPatch(*box, **_outline(status), zorder=2))
    if url:
        axes.add_artist(FancyBboxPatch(*box, facecolor=UNSEEN, linewidth=0, url=url, zorder=4))


def _draw_link(axes: Axes, curve: list[Point], tip: Point, status: str, url: str | None) -> None:
    path, style = Path(curve, [Path.MOVETO, *[Path.CURVE4] * (len(curve) - 1)]), LOOKS[status][1]
    axes.add_artist(PathPatch(path, fill=False, **style))
    base = np.array(curve[-1])
    across = (tip - base)[::-1] * (0.35, -0.35)
    axes.add_artist(Polygon([tip, base + across, base - across], color=style["color"], linewidth=0.8))
    if url:
        axes.add_artist(PathPatch(path, fill=False, edgecolor=UNSEEN, linewidth=12, url=url, zorder=1.5))


def _row_width(badges: Sequence[Badge]) -> float:
    return sum(badge.width for badge in badges)


def _beside(curve: Sequence[Point], width: float, taken: Sequence[tuple[Point, float, float]]) -> Point:
    """On the link if that leaves its arrow clear, else next to it. `taken` has the centres and sizes of boxes."""
    pieces = np.array([curve[start : start + 4] for start in range(0, len(curve) - 1, 3)])
    t = np.linspace(0, 1, 16)[:, None]
    points = (np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ pieces).reshape(-1, 2)
    lengths = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    on = points[np.searchsorted(lengths, lengths[-1] * np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2]))]
    across = (points[-1] - points[0])[::-1] * (1, -1)
    across = across / max(float(np.hypot(*across)), 1e-9) * (np.array([width, BADGE_HEIGHT]) / 2 + 4)
    places: Floats = np.concatenate([*[on] * bool(lengths[-1] > 3 * BADGE_HEIGHT), on + across, on - across])
    boxes = np.array([(*centre, *size) for centre, *size in taken] + [(*curve[-1], _ARROW, _ARROW)])
    overlap = ((boxes[:, 2:] + (width, BADGE_HEIGHT)) / 2 - np.abs(places[:, None] - boxes[:, :2])).clip(min=0)
    x, y = places[overlap.prod(axis=2).sum(axis=1).argmin()]
    return x, y


def _draw_numbers(axes: Axes, centre: Point, badges: Sequence[Badge]) -> None:
    x = centre[0] - _row_width(badges) / 2
    for badge in badges:
        box = (
            (x, centre[1] - BADGE_HEIGHT / 2),
            badge.width,
            BADGE_HEIGHT,
            f"round,pad=0,rounding_size={BADGE_HEIGHT / 2}",
        )
        axes.add_artist(FancyBboxPatch(*box, facecolor=badge.colour, edgecolor="white", zorder=5))
        style = {"color": "white", "weight": "bold", "ha": "center", "va": "center_baseline", "zorder": 6}
        axes.text(x + badge.width / 2, centre[1], badge.text, style)
        axes.add_artist(FancyBboxPatch(*box, facecolor=UNSEEN, linewidth=0, url=badge.url, zorder=7))
        x += badge.width
