"""`bnlang graph`: a net's picture in a file."""

from pathlib import Path

from bnlang.analysis import Analysis
from bnlang.errors import BnlangError
from bnlang.files import write_bytes
from bnlang.model import Network
from bnlang.report.figures import FORMATS
from bnlang.report.graph import Marks, Picture


def picture_format(path: Path) -> str:
    if (format := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise BnlangError("the name of a picture ends in .svg, .png or .pdf", path=path)
    return format


def draw(network: Network, path: Path, analysis: Analysis | None = None) -> None:
    write_bytes(path, Picture(network, Marks.of(analysis) if analysis else Marks()).draw(picture_format(path)))
