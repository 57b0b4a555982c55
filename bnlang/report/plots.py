"""The report's two kinds of plot: probabilities with their intervals, side by side, and calibration."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bnlang.report import figures
from bnlang.report.calibration import Calibration
from bnlang.report.figures import DISPUTED, INK, MUTED, PAGE_WIDTH, SOURCE, legible, styled
from bnlang.wording import percent

Kind = Literal["expert", "source", "count"]

LEADING = 12.5  # points
GAP = 6
AXIS_HEIGHT = 20
PLOT_LEFT, PLOT_WIDTH = 135, 180
LONGEST_TEXT = 300  # characters
BARS_PER_PLOT = 18  # a plot cannot break across printed pages
LOOKS: dict[Kind, tuple[str, str, str]] = {
    "expert": (INK, "D", INK),
    "source": (SOURCE, "o", SOURCE),
    "count": (SOURCE, "o", "white"),
}


class Bar(NamedTuple):
    who: str
    kind: Kind
    value: float
    low: float
    high: float
    remark: str = ""
    verdict: str = ""

    @property
    def caption(self) -> str:
        low, high = percent(self.low), percent(self.high)
        interval = f" ({low.removesuffix('%')} to {high})" if low != high else ""
        said = f"{legible(self.who, 16)}: {percent(self.value)}{interval}"
        return ", ".join(filter(None, (said, self.remark, self.verdict)))


@dataclass(frozen=True)
class Panel:
    """What each side gives for some outcomes, under one condition."""

    condition: str
    outcomes: list[tuple[str, list[Bar]]]


def comparisons(panels: Sequence[Panel]) -> Iterator[str]:
    """As many SVG elements as it takes for each to be short."""
    part: list[Panel] = []
    for panel in panels:
        if part and len(_bars([*part, panel])) > BARS_PER_PLOT:
            yield _compare(part)
            part = []
        part.append(panel)
    if part:
        yield _compare(part)


def _bars(panels: Sequence[Panel]) -> list[Bar]:
    return [bar for panel in panels for _, bars in panel.outcomes for bar in bars]


@styled()
def _compare(panels: Sequence[Panel]) -> str:
    figure = figures.new_figure(PAGE_WIDTH, 1)
    axes = figure.add_axes((0, 0, 1, 1))
    depth = 0.0  # in points from the top, which is the unit of the y axis
    for panel in panels:
        for line in _wrapped(panel.condition, PAGE_WIDTH * 0.95, "bold"):
            depth += LEADING
            _write(axes, 0, depth, line, weight="bold", bbox={"facecolor": "white", "edgecolor": "none", "pad": 3})
        for outcome, bars in panel.outcomes:
            label = _wrapped(outcome, PLOT_LEFT - 14)
            depth += GAP / 2
            for number, line in enumerate(label, 1):
                _write(axes, 8, depth + LEADING * number, line)
            for number, bar in enumerate(bars, 1):
                _draw_bar(axes, bar, depth + LEADING * number)
            depth += LEADING * max(len(label), len(bars)) + GAP / 2
        depth += GAP

    height = depth + AXIS_HEIGHT
    figure.set_figheight(height / figures.POINTS_PER_INCH)
    axes.set_position((PLOT_LEFT / PAGE_WIDTH, AXIS_HEIGHT / height, PLOT_WIDTH / PAGE_WIDTH, depth / height))
    largest = max(max(bar.high, bar.value) for bar in _bars(panels))
    axes.set(xlim=(0, 1 if largest > 0.3 or not largest else largest * 1.15), ylim=(depth, 0), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(lambda share, _: f"{share * 100:g}%")
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.grid(axis="x")
    return figures.inline(figures.encode(figure, "svg"))


def _wrapped(text: str, room: float, weight: str = "normal") -> list[str]:
    """`room` is in points."""
    text = legible(text, LONGEST_TEXT)
    columns = int(room * len(text) / max(figures.text_width(text, weight), 1))
    return textwrap.wrap(text, max(columns - 1, 1))


def _write(axes: Axes, x: float, depth: float, text: str, **style: Any) -> None:
    """`x` is in points from the figure's left edge."""
    place = (x - PLOT_LEFT) / PLOT_WIDTH, depth - LEADING / 3
    axes.text(*place, text, va="center_baseline", transform=axes.get_yaxis_transform(), **style)


def _draw_bar(axes: Axes, bar: Bar, depth: float) -> None:
    colour, marker, fill = LOOKS[bar.kind]
    y = depth - LEADING / 3
    axes.plot([bar.low, bar.high], [y, y], color=colour, alpha=0.35, linewidth=5, solid_capstyle="butt")
    axes.plot(bar.value, y, marker=marker, markersize=4.5, color=colour, markerfacecolor=fill, clip_on=False)
    left = PLOT_LEFT + PLOT_WIDTH + 12
    size = figures.FONT_SIZE * min(1, (PAGE_WIDTH - left - 4) / figures.text_width(bar.caption))
    _write(axes, left, depth, bar.caption, size=size, color=DISPUTED if bar.verdict == "differs" else colour)


@styled()
def calibration(found: Calibration) -> str:
    """The legend stands above the plot, where its markers cannot pass for points."""
    width, side, height = 188, 135, 135 + 46 + 13 * ((len(found.curves) - 1) // 2)
    figure = figures.new_figure(width, height)
    axes = figure.add_axes((42 / width, 28 / height, side / width, side / height))
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, linestyle="--")
    handles = []
    for curve, colour, marker in zip(found.curves.values(), (SOURCE, DISPUTED, INK, "#7c3aed"), "os^D", strict=False):
        axes.vlines(curve.said, curve.low, curve.high, color=colour, linewidth=1)
        handles += axes.plot(curve.said, curve.happened, marker, markersize=3.5, color=colour)
    labels = [legible(state, 11 if len(handles) > 1 else 24) for state in found.curves]
    axes.legend(handles, labels, loc=(0, 1), ncols=2, handlelength=0.6, columnspacing=1, labelspacing=0.2)
    axes.set_xlabel("The net's chance", labelpad=1)
    axes.set_ylabel("How often it happened", labelpad=-2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    return figures.inline(figures.encode(figure, "svg"))
