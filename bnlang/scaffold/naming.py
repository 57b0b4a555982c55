"""How a net names a data file."""

import os
import re
from contextlib import suppress
from pathlib import Path

from bnlang.data.spelling import trim


def source_name(data: Path) -> str:
    """The file's name up to its first dot, as a plain word."""
    name = re.sub(r"[\s-]+", "_", trim(data.resolve().name.split(".")[0]))
    return name if name.isidentifier() else "cases"


def source_path(data: Path, folder: Path) -> str:
    """The file as a net in `folder` must write it."""
    path = data.parent.resolve() / data.name
    with suppress(ValueError):  # on another drive
        path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()
