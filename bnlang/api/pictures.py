"""`bnlang graph` and `bnlang report`: the files that they write. Only such a file is replaced without `force`."""

from pathlib import Path

from bnlang.analysis import Analysis
from bnlang.errors import BnlangError
from bnlang.files import is_signed, protect, write_bytes
from bnlang.model import Network
from bnlang.wording import listed

_ENDINGS = {"picture": (".svg", ".png", ".pdf"), "report": (".html", ".htm")}


def check_output(path: Path, kind: str, force: bool) -> None:
    if path.suffix.lower() not in _ENDINGS[kind]:
        raise BnlangError(f"the name of a {kind} ends in {listed(_ENDINGS[kind], word='or')}", path=path)
    protect(path, force or not path.exists() or is_signed(path))


def draw(network: Network, path: Path, force: bool, analysis: Analysis | None = None) -> None:
    from bnlang.report.graph import Marks, Picture

    check_output(path, "picture", force)
    write_bytes(path, Picture(network, Marks.of(analysis) if analysis else Marks()).draw(path.suffix[1:].lower()))
