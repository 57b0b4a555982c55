"""A zip file that holds one table."""

import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from bnlang.data.problems import show
from bnlang.data.table import Chunk, TextTable
from bnlang.errors import BnlangError
from bnlang.limits import MAX_ZIP_BYTES
from bnlang.wording import listed


class Zipped(TextTable):
    """The table is unpacked to a private folder, since most readers need to seek, and is removed with this object."""

    def __init__(self, path: Path, suffixes: Collection[str], open_file: Callable[[Path], TextTable]) -> None:
        self.path = path
        with self._reading():
            folder = Path(tempfile.mkdtemp(prefix="bnlang-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            self._table = table = open_file(_unpack(path, suffixes, folder))
        self.header, self.unit, self.is_handmade = table.header, table.unit, table.is_handmade
        self.decimal, self.weight, self.asides = table.decimal, table.weight, table.asides

    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        with self._reading():
            yield from self._table.scan(columns)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except BnlangError as error:
            error.path = self.path
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError) as error:
            raise BnlangError(f"cannot be read as a zip file: {ascii(str(error))[1:-1]}", path=self.path) from error


def _unpack(path: Path, suffixes: Collection[str], folder: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        members: dict[str, list[zipfile.ZipInfo]] = {}
        for member in archive.infolist():
            name = PurePosixPath(member.filename)
            if not member.is_dir() and not name.name.startswith("."):  # as macOS adds them
                members.setdefault(name.suffix.lower(), []).append(member)
        # Beside a table, a .txt file is its description.
        tables = [member for suffix in suffixes for member in members.get(suffix, ())] or members.get(".txt", [])
        if len(tables) != 1:
            found = listed(sorted(show(member.filename) for member in tables), 5) or "none"
            raise BnlangError(f"a zip file must hold one table, and this has {found}: unpack it, and name the table")
        # No name from the archive reaches the disk.
        table = folder / f"table{PurePosixPath(tables[0].filename).suffix.lower()}"
        catalogs = [(member, table.with_suffix(".sas7bcat")) for member in members.get(".sas7bcat", [])[:1]]
        for member, target in [(tables[0], table), *catalogs]:
            if member.file_size > MAX_ZIP_BYTES:
                raise BnlangError(f"unpacks to more than the limit of {MAX_ZIP_BYTES >> 30} GiB: unpack it yourself")
            with archive.open(member) as packed, target.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    return table
