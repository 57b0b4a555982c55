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
    mark = codecs.BOM_UTF8 if read_bytes(path).startswith(codecs.BOM_UTF8) else b""
    write_bytes(path, mark + new.encode(), is_edit=True)


def print_diff(path: Path, old: str, new: str) -> None:
    """A unified diff, which `patch` takes if it goes to a file or a pipe."""
    before, after = (io.StringIO(text, newline="").readlines() for text in (old, new))
    for line in difflib.unified_diff(before, after, str(path), str(path)):
        if not line.endswith(("\n", "\r")):
            line += "\n\\ No newline at end of file\n"
        if is_screen(sys.stdout):
            print(paint(plain_lines(line.rstrip("\r\n")), _COLOURS.get(line[0])))
        else:
            sys.stdout.write(line)
