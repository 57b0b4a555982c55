"""Other tools' files, one module each. The extension chooses it, and it is imported only then."""

from __future__ import annotations

import importlib
import os
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from bnlang import files
from bnlang.errors import BnlangError
from bnlang.formats.notes import IMPOSSIBLE, NO_TABLE, REVERSED, ConversionWarning, quoted_names
from bnlang.wording import plain

if TYPE_CHECKING:
    from bnlang.model import Network

_XML = {".xml": "xmlbif", ".xmlbif": "xmlbif", ".bifxml": "xmlbif", ".xdsl": "xdsl"}
_BOTH = {".bn": "", ".npz": "npz", ".bif": "bif", **_XML, ".net": "hugin", ".dne": "netica", ".dnet": "netica"}
READABLE = {**_BOTH, ".oobn": "hugin", ".dsc": "dsc", ".uai": "uai"}
WRITABLE = {**_BOTH, ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid"}


class Origin(NamedTuple):
    """The lines on which a node stands in another tool's file, as far as they are known."""

    node: int | None
    table: int | None = None
    rows: tuple[int | None, ...] = ()


def extension(path: Path) -> str:
    """The extension that names the format: `.bif` for `alarm.BIF.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read(path: Path | str) -> Network:
    """Warns of numbers that the file does not give, since answers rest on them."""
    network, notes = read_with_notes(path)
    for note in notes:
        if note.startswith((NO_TABLE, IMPOSSIBLE, REVERSED)):
            warnings.warn(plain(f"{files.shortened(path)}: {note}"), ConversionWarning, stacklevel=1)
    return network


def read_with_notes(path: Path | str) -> tuple[Network, list[str]]:
    """The net, and a note on each thing in the file that it does not keep."""
    return read_with_origins(path)[:2]


def read_with_origins(path: Path | str) -> tuple[Network, list[str], dict[str, Origin]]:
    """The same, and where each node stands in the file."""
    path = Path(path)
    kind = _kind(path, READABLE, "read")
    if kind == ".bn":
        return importlib.import_module("bnlang.compiler").read_network(path), [], {}
    try:
        if kind == ".npz":
            network = _module("npz").loads(files.read_bytes(path))
            return network, _reversed(network), {}
        content = files.read_bytes(path)
        # XML declares its own encoding. A stray byte does no harm in a comment, and the builder refuses it in a name.
        built = _module(READABLE[kind]).parse(content if kind in _XML else content.decode("utf-8-sig", "replace"))
        network = built.network()
        return network, built.notes.lines() + _reversed(network), built.origins
    except BnlangError as error:
        error.path = path
        error.message = re.sub(r"([^`]{300})[^`]+", r"\1...", error.message)  # a damaged file can have huge names
        raise


def _reversed(network: Network) -> list[str]:
    """What the compiler's `reversed-cuts` says of a .bn file."""
    names = [name for name, node in network.nodes.items() if node.is_reversed]
    return [f"{REVERSED}: {quoted_names(names)}"] if names else []


def write(network: Network, path: Path | str, force: bool = False) -> list[str]:
    """Write the net in one step. Returns a note on each thing that the format changes or cannot hold."""
    path = Path(path)
    kind = _kind(path, WRITABLE, "write")
    notes: list[str] = []
    if holds_numbers(path):
        network.require_numbers("they have not been read")
    files.protect(path, force or (kind == ".npz" and _is_compiled(path)))
    if kind == ".bn":
        content = importlib.import_module("bnlang.edits.writer").write_network(network).encode()
    elif kind == ".npz":
        content = _module("npz").dumps(network)
    else:
        text, notes = _module(WRITABLE[kind]).render(network)
        content = text.encode()
    files.write_bytes(path, content)
    return notes


def holds_numbers(path: Path | str) -> bool:
    """Whether the format needs the numbers of a `table from`."""
    return WRITABLE[_kind(Path(path), WRITABLE, "write")] not in ("", "dot", "mermaid")


def _is_compiled(path: Path) -> bool:
    """Compiling again replaces a compiled net, but not numpy's other archives, which have the same extension."""
    try:
        _module("npz").loads(files.read_bytes(path))
    except BnlangError:
        return False
    return True


def convert(
    source: Path | str,
    target: Path | str,
    force: bool = False,
    numbered: Callable[[Network, Path], Network] | None = None,
) -> tuple[Network, list[str]]:
    """Write the net in `source` to `target`. Returns the net, and the notes of reading and of writing.

    `numbered` gives the net with the numbers of each `table from`.
    """
    source, target = Path(source), Path(target)
    _kind(target, WRITABLE, "write")
    network, notes = read_with_notes(source)
    if os.path.realpath(source) == os.path.realpath(target) and not force:
        raise BnlangError("is the file being read: give --force to overwrite it", path=target)
    if extension(source) == extension(target) == ".bn":
        notes.append("the net is written afresh, without its `#` comments")
    if numbered and holds_numbers(target):
        network = numbered(network, source)
    network = moved(network, source.parent, target.parent)
    return network, [*notes, *write(network, target, force)]


def moved(network: Network, old: Path, new: Path) -> Network:
    """The net whose paths name, from the folder `new`, the files that they named from `old`."""
    if os.path.realpath(old) == os.path.realpath(new):
        return network
    sources = (
        each if Path(each.path).is_absolute() else replace(each, path=files.path_from(new, old / each.path))
        for each in network.sources
    )
    return replace(network, sources=tuple(sources))


def _kind(path: Path, known: dict[str, str], verb: str) -> str:
    if extension(path) not in known:
        raise BnlangError(f"cannot {verb} a net with this extension: use one of {', '.join(known)}", path=path)
    return extension(path)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"bnlang.formats.{name}")
