"""What all pictures share: colours, text that stays text, and the way out of Matplotlib."""

import io
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from bnlang.files import SIGNATURE

POINTS_PER_INCH = 72
PAGE_WIDTH = 570  # points
FONT_SIZE = 9
MOST_PIXELS = 12_000  # along a side

# Blue and orange are told apart by colour-blind readers too; shapes and dashes differ for print in grey.
INK, MUTED, FAINT, PAPER = "#1c2430", "#5b6573", "#dfe3e8", "#f5f7f9"
DISPUTED, DISPUTED_FILL = "#c2410c", "#ffedd5"
SOURCE, ACCEPTED = "#0b62c4", "#7c3aed"

_STYLE = {
    "font.size": FONT_SIZE,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "bnlang",  # the same picture gives the same bytes
    "pdf.fonttype": 42,
    "axes.edgecolor": FAINT,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
}
_METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": {"CreationDate": None, "Creator": SIGNATURE},
    "png": {"Software": SIGNATURE},
}


@contextmanager
def styled() -> Iterator[None]:
    """Our style, whatever the user's own. It decorates every function that draws."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # SVG holds the text itself, and the reader's browser finds a font for it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def abbreviations(names: Sequence[str], longest: int) -> dict[str, str]:
    """Each on one line, without the characters that XML forbids. Long names that start alike keep where they differ."""
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(name if len(name) <= longest else name[: longest - 1] + "…", []).append(name)
    found = {}
    for start, own in alike.items():
        if len(own) == 1:
            found[own[0]] = start
            continue
        common = next((at for at, letters in enumerate(zip_longest(*own)) if len(set(letters)) > 1), 0)
        cut = max(common - 8, 12)
        ends = abbreviations([name[cut:] for name in own], max(longest - 13, 24))
        found |= {name: f"{name[:12]}…{ends[name[cut:]]}" for name in own}
    if len(set(found.values())) < len(found):
        found = {name: name for name in names}
    return {name: re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", found[name]) for name in names}


def text_width(text: str, weight: str = "normal") -> float:
    """In points. Our font lacks the wide characters, which take a whole em in any other."""
    narrow = "".join(character for character in text if unicodedata.east_asian_width(character) not in "WF")
    font = FontProperties(weight=weight)
    width = text_to_path.get_text_width_height_descent(narrow, font, ismath=False)[0] if narrow else 0.0
    return width + (len(text) - len(narrow)) * 1.1 * FONT_SIZE


def new_figure(width: float, height: float) -> Figure:
    """Sizes are in points."""
    return Figure((width / POINTS_PER_INCH, height / POINTS_PER_INCH))


def encode(figure: Figure, format: str) -> bytes:
    stream = io.BytesIO()
    dpi = min(200, MOST_PIXELS / max(figure.get_size_inches()))
    figure.savefig(stream, format=format, dpi=dpi, metadata=_METADATA[format])
    # As a comment before the element, which `inline` leaves behind.
    signed = f"<!-- {SIGNATURE} -->\n<svg".encode()
    return stream.getvalue().replace(b"<svg", signed, 1) if format == "svg" else stream.getvalue()


def inline(svg: bytes) -> str:
    """The `svg` element alone, to stand in a page, with links that stay in that page."""
    return svg[svg.index(b"<svg") :].decode().replace(' target="_blank">', ">")
