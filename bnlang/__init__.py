"""Hold an expert's Bayesian network against data."""

import importlib
from typing import TYPE_CHECKING, Any

from bnlang.errors import BnlangError

if TYPE_CHECKING:
    from bnlang.api.checking import check
    from bnlang.api.net import Net
    from bnlang.api.starting import init
    from bnlang.api.storage import dumps, from_pgmpy, from_pyagrum, load, loads
    from bnlang.inference import ImpossibleEvidenceError, TooWideError

    __version__: str

__all__ = [
    "BnlangError",
    "ImpossibleEvidenceError",
    "Net",
    "TooWideError",
    "check",
    "dumps",
    "from_pgmpy",
    "from_pyagrum",
    "init",
    "load",
    "loads",
]

# Imported on first use, since every command and the server start by importing this package.
_HOMES = {
    "check": "api.checking",
    "init": "api.starting",
    "Net": "api.net",
    **dict.fromkeys(["dumps", "from_pgmpy", "from_pyagrum", "load", "loads"], "api.storage"),
    **dict.fromkeys(["ImpossibleEvidenceError", "TooWideError"], "inference"),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
