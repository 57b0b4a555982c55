"""The report's two kinds of plot: probabilities with their intervals, side by side, and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from matplotlib.ticker import MaxNLocator, PercentFormatter

from bnlang.report import figures
from bnlang.report.calibration import Calibration
from bnlang.report.figures import ACCEPTED, DISPUTED, INK, MUTED, SOURCE, styled
from bnlang.wording import percent

if TYPE_CHECKING:
    from bnlang.report.items import Item

# Of the curves of a calibration: the colour, Matplotlib's marker, and the same as a character.
CURVES = ((SOURCE, "o", "●"), (DISPUTED, "s", "■"), (INK, "^", "▲"), (ACCEPTED, "D", "◆"))


class Bar(NamedTuple):
    who: str
    kind: Literal["expert", "source", "count"]
    value: float
    low: float
    high: float
    remark: str = ""
    verdict: str = ""
    why: str = ""  # of the verdict
    causes: Sequence["Item"] = ()  # of a difference

    @property
    def figures(self) -> str:
        low, high = percent(self.low), percent(self.high)
        interval = f" ({low.removesuffix('%')} to {high})" if low != high else ""
        return ", ".join(filter(None, (percent(self.value) + interval, self.remark)))


@dataclass(frozen=True)
class Panel:
    """What each side gives for some outcomes, under one condition. The page draws it, so that its text can wrap."""

    condition: str
    outcomes: list[tuple[str, list[Bar]]]

    @property
    def whys(self) -> list[str]:
        return [bar.why for _, bars in self.outcomes for bar in bars]

    @property
    def scale(self) -> float:
        """The share at the end of its axis."""
        largest = max((max(bar.high, bar.value) for _, bars in self.outcomes for bar in bars), default=0)
        if largest > 0.3 or not largest:
            return 1.0
        return float(MaxNLocator(1, steps=[1, 2, 4, 5, 10]).tick_values(0, largest * 1.05)[-1])


@styled()
def calibration(found: Calibration) -> str:
    width, side, height = 188, 135, 170
    figure = figures.new_figure(width, height)
    axes = figure.add_axes((42 / width, 28 / height, side / width, side / height))
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, linestyle="--")
    for curve, (colour, marker, _) in zip(found.curves.values(), CURVES, strict=False):
        axes.vlines(curve.said, curve.low, curve.high, color=colour, linewidth=1)
        axes.plot(curve.said, curve.happened, marker, markersize=3.5, color=colour)
    axes.set_xlabel("The net's chance", labelpad=1)
    axes.set_ylabel("How often it happened", labelpad=-2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    return figures.inline(figures.encode(figure, "svg"))
