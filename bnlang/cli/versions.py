"""A net as it is in a file, or as it was in a git revision."""

import subprocess
import tempfile
from pathlib import Path

from bnlang import formats
from bnlang.analysis.sources import numbered, read_numbered
from bnlang.errors import BnlangError
from bnlang.limits import MAX_NET_BYTES
from bnlang.model import Network


def read_versions(old: str, new: str, path: Path | None) -> tuple[Network, Network]:
    """Each of the two is a file, `REVISION:PATH`, or a revision of `path` or of the other one's file."""
    if path:
        return _at(old, path), _at(new, path)
    return _read(old, Path(new)), _read(new, Path(old))


def _read(name: str, other: Path) -> Network:
    revision, colon, inside = name.partition(":")
    if Path(name).exists() or not (
        colon or (other.is_file() and formats.extension(Path(name)) not in formats.READABLE)
    ):
        return read_numbered(Path(name))
    return _from_git(name, Path(), Path(inside)) if colon else _at(revision, other)


def _at(revision: str, path: Path) -> Network:
    return _from_git(f"{revision}:./{path.name}", path.parent, path)


def _from_git(name: str, folder: Path, file: Path) -> Network:
    """A `table from` takes today's cases."""

    def git(option: str) -> bytes:
        try:
            done = subprocess.run(["git", "-C", folder, "cat-file", option, "--", name], capture_output=True)
        except FileNotFoundError as error:
            raise BnlangError(f"`{name}` is no file, and git is not installed") from error
        if done.returncode:
            raise BnlangError(f"`{name}` is no file, and git says: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    if int(git("-s")) > MAX_NET_BYTES:
        raise BnlangError(f"larger than the limit of {MAX_NET_BYTES >> 20} MiB for a net", path=name)
    content = git("blob")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, file.name)
        copy.write_bytes(content)
        try:
            return numbered(formats.read(copy), file)
        except BnlangError as error:
            raise BnlangError(str(error).replace(str(copy), name)) from error
