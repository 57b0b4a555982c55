"""What the commands that edit a .bn file share."""

import codecs
import difflib
import io
import sys
from pathlib import Path

from bnlang import formats
from bnlang.cli.terminal import is_screen, paint, plain_lines
from bnlang.errors import BnlangError
from bnlang.files import read_bytes, read_text, write_bytes

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def read_bn(path: Path) -> str:
    if formats.extension(path) in set(formats.READABLE) - {".bn"}:
        raise BnlangError("only a .bn file can be edited: make one with `bnlang convert`", path=path)
    return read_text(path)


def save(path: Path, old: str, new: str) -> None:
    if read_text(path) != old:
        raise BnlangError("has changed since it was read, so it was not written", path=path)
    write_bytes(path, (_byte_order_mark(path) + new).encode(), is_edit=True)


def _byte_order_mark(path: Path) -> str:
    return "\ufeff" if path.is_file() and read_bytes(path).startswith(codecs.BOM_UTF8) else ""


def print_diff(path: Path, old: str, new: str) -> None:
    """A unified diff, which `patch` takes if it goes to a file or a pipe."""
    mark = "" if is_screen(sys.stdout) else _byte_order_mark(path)
    before, after = (io.StringIO(mark + text, newline="").readlines() for text in (old, new))
    sys.stdout.flush()
    for line in difflib.unified_diff(before, after, path.as_posix(), path.as_posix()):
        if not line.endswith(("\n", "\r")):
            line += "\n\\ No newline at end of file\n"
        if is_screen(sys.stdout):
            print(paint(plain_lines(line.rstrip("\r\n")), _COLOURS.get(line[0])))
        else:  # the file's own bytes, whatever the system's code page and line ending
            sys.stdout.buffer.write(line.encode(errors="surrogateescape"))
