"""A `Net` from and to files, text and other libraries' objects."""

import os
from pathlib import Path
from typing import Any

from bnlang import formats
from bnlang.api.net import Net
from bnlang.errors import BnlangError
from bnlang.files import protect, read_text, write_bytes


def load(path: str | os.PathLike[str]) -> Net:
    """Read a .bn file, a compiled .npz, or any format that `bnlang convert` reads. Its data are not read."""
    if formats.extension(Path(path)) != ".bn":
        return Net(formats.read(Path(path)), Path(path).absolute())
    return loads(read_text(Path(path)), path)


def loads(text: str, path: str | os.PathLike[str] | None = None) -> Net:
    """Compile .bn text. Its sources are found as if it stood at `path`, or else in the working folder."""
    from bnlang.compiler import read_network

    if not isinstance(text, str):
        raise BnlangError(f"expected the text of a net, not a {type(text).__name__}")
    file, text = Path(path or "net"), text.removeprefix("\ufeff")
    return Net(read_network(file, text), file.absolute(), text=text)


def dumps(net: Net, *, tidy: bool = False) -> str:
    """The net as .bn text: that which it was read from, if any. `tidy` lays it out as `bnlang fmt` does."""
    from bnlang.edits.writer import write_network
    from bnlang.syntax.formatter import format_text

    if not isinstance(net, Net):
        raise BnlangError(f"expected a Net, not a {type(net).__name__}")
    if net.text is None:
        return write_network(net.network)
    return format_text(net.text) if tidy else net.text


def save(net: Net, path: Path, force: bool) -> list[str]:
    network = net._numbered if formats.holds_numbers(path) else net.network
    if net.path:
        network = formats.moved(network, net.path.parent, path.parent)
    if net.text is None or network.sources != net.network.sources or path.suffix.lower() != ".bn":
        return formats.write(network, path, force)
    protect(path, force)
    write_bytes(path, net.text.encode())
    return []


def as_net(net: Net | str | os.PathLike[str]) -> Net:
    return net if isinstance(net, Net) else load(net)


def from_pgmpy(model: Any) -> Net:
    from bnlang.formats import peers

    return Net(peers.from_pgmpy(model))


def from_pyagrum(model: Any) -> Net:
    from bnlang.formats import peers

    return Net(peers.from_pyagrum(model))
