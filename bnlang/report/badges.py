"""The findings' numbers on a picture of the net: where they hide least, and as links."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from bnlang.model import Floats
from bnlang.model.layout import Point

HEIGHT = 14  # points
_ARROW = 9  # the room that an arrowhead needs around it


class Badge(NamedTuple):
    text: str
    url: str
    colour: str

    @property
    def width(self) -> float:
        return max(HEIGHT, 6.5 * len(self.text) + 6)


def row_width(badges: Sequence[Badge]) -> float:
    return sum(badge.width for badge in badges)


def beside(curve: Sequence[Point], width: float, taken: Sequence[tuple[Point, float, float]]) -> Point:
    """On the link if that leaves its arrow clear, else next to it. `taken` has the centres and sizes of boxes."""
    pieces = np.array([curve[start : start + 4] for start in range(0, len(curve) - 1, 3)])
    t = np.linspace(0, 1, 16)[:, None]
    points = (np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ pieces).reshape(-1, 2)
    lengths = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    on = points[np.searchsorted(lengths, lengths[-1] * np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2]))]
    across = (points[-1] - points[0])[::-1] * (1, -1)
    across = across / max(float(np.hypot(*across)), 1e-9) * (np.array([width, HEIGHT]) / 2 + 4)
    places: Floats = np.concatenate([*[on] * bool(lengths[-1] > 3 * HEIGHT), on + across, on - across])
    boxes = np.array([(*centre, *size) for centre, *size in taken] + [(*curve[-1], _ARROW, _ARROW)])
    overlap = ((boxes[:, 2:] + (width, HEIGHT)) / 2 - np.abs(places[:, None] - boxes[:, :2])).clip(min=0)
    x, y = places[overlap.prod(axis=2).sum(axis=1).argmin()]
    return x, y


def draw(axes: Axes, centre: Point, badges: Sequence[Badge]) -> None:
    x = centre[0] - row_width(badges) / 2
    for badge in badges:
        box = (x, centre[1] - HEIGHT / 2), badge.width, HEIGHT, f"round,pad=0,rounding_size={HEIGHT / 2}"
        axes.add_artist(FancyBboxPatch(*box, facecolor=badge.colour, edgecolor="white", zorder=5))
        style = {"color": "white", "weight": "bold", "ha": "center", "va": "center_baseline", "zorder": 6}
        axes.text(x + badge.width / 2, centre[1], badge.text, style)
        axes.add_artist(FancyBboxPatch(*box, facecolor=(1, 1, 1, 0.01), linewidth=0, url=badge.url, zorder=7))
        x += badge.width
