"""How a net names a data file."""

import re
from pathlib import Path

from bnlang.data.spelling import trim


def source_name(data: Path) -> str:
    """The file's name up to its first dot, as a plain word."""
    name = re.sub(r"[\s-]+", "_", trim(data.resolve().name.split(".")[0]))
    return name if name.isidentifier() else "cases"
