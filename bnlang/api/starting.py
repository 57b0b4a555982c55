"""`bnlang init` and `bnlang bind`: a first net, or a `data` block, from a file of cases."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bnlang.api.evidence import several
from bnlang.api.net import Net
from bnlang.data.spelling import trim
from bnlang.errors import BnlangError
from bnlang.files import path_from
from bnlang.model import DataSource
from bnlang.progress import Progress, silent
from bnlang.scaffold.binding import Proposed, propose
from bnlang.scaffold.draft import draft


def init(
    data: str | os.PathLike[str],
    *,
    learn: bool = False,
    bins: int = 3,
    weight: str | None = None,
    missing: str | Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Net:
    """A net to start from, with a node for each column of a file. What needs a look comes as one warning."""
    reading = DataSource("", "", encoding, sheet, tuple(several(missing)), weight)
    net, notes = start(data, reading, Path("net"), learn, bins, silent)
    if notes:
        warnings.warn("\n".join(notes), stacklevel=2)
    return net


def start(
    data: str | os.PathLike[str], reading: DataSource, path: Path, learn: bool, bins: int, progress: Progress
) -> tuple[Net, list[str]]:
    """The net as it would stand at `path`, and the notes. `reading` is its `data` block, but for the name and path."""
    file = _existing(data)
    if not path.parent.resolve().is_dir():
        raise BnlangError("no such folder", path=path.parent)
    if bins not in range(2, 6):
        raise BnlangError(f"a numeric column is cut into 2 to 5 states, and not {bins!r}")
    source = replace(reading, name=source_name(file), path=path_from(path.parent, file))
    network, notes = draft(source, path.parent, bins=bins, learn=learn, progress=progress)
    return Net(network, path.absolute()), notes


def bind(
    net: Net, data: str | os.PathLike[str], sheet: str | None, encoding: str | None, progress: Progress
) -> tuple[Proposed, bool]:
    """The proposed block, and whether it replaces one that the net has for this file."""
    file, folder, sources = _existing(data), net.file.parent, net.network.sources
    declared = (source for source in sources if isinstance(source, DataSource))
    own = next((each for each in declared if (folder / each.path).resolve() == file.resolve()), None)
    name = source_name(file)
    while any(each.name == name for each in sources):
        name += "_2"
    source = own or DataSource(name, path_from(folder, file))
    source = replace(source, sheet=sheet or source.sheet, encoding=encoding or source.encoding)
    return propose(net.network, source, folder, progress), own is not None


def source_name(data: Path) -> str:
    """The file's name up to its first dot, as a plain word."""
    name = re.sub(r"[\s-]+", "_", trim(data.resolve().name.split(".")[0]))
    return name if name.isidentifier() else "cases"


def _existing(data: object) -> Path:
    if not isinstance(data, str | os.PathLike):
        raise BnlangError(
            f"a `data` block names a file, so save the cases and give its path, not a {type(data).__name__}"
        )
    if not Path(data).exists():
        raise BnlangError("no such file", path=Path(data))
    return Path(data)
