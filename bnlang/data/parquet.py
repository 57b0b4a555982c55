"""A Parquet file, or a folder of them whose subfolders may be named `column=value`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow.parquet as pq

from bnlang.data.frames import CHUNK_ROWS, as_cells, opened
from bnlang.data.table import Cells, Chunk, TextTable, Version
from bnlang.errors import BnlangError
from bnlang.limits import MAX_FOLDER_ENTRIES

CHUNK_CELLS = 2**23


class Parquet(TextTable):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._parts = {file: _partition(file.relative_to(path)) for file in _files(path)}
        if not self._parts:
            raise BnlangError("this folder holds no .parquet file", path=path)
        self._versions = {file: Version(file) for file in self._parts}
        names: dict[str, None] = {}
        self._rows = 0
        for file, partition in self._parts.items():
            with opened(file, "Parquet") as stream:
                part = pq.ParquetFile(stream)
                self._rows += part.metadata.num_rows
                if len(set(own := part.schema_arrow.names)) < len(own):
                    raise BnlangError("two columns have the same name", path=file)
                names |= dict.fromkeys([*own, *partition])
        self._names = list(names)
        self.header = tuple("" if name.startswith("__index_level_") else name for name in names)  # pandas' row labels

    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        wanted = {index: self._names[index] for index in columns}
        size = min(CHUNK_ROWS, CHUNK_CELLS // len(columns))
        done = 0
        for file, partition in self._parts.items():
            with opened(file, "Parquet") as stream:
                metadata = pq.read_metadata(stream)
                stored = set(wanted.values()).intersection(metadata.schema.to_arrow_schema().names)
                plain = stored.intersection(column.path for column in metadata.schema)
                part = pq.ParquetFile(
                    stream, metadata=metadata, read_dictionary=plain, pre_buffer=False, buffer_size=2**16
                )
                for batch in part.iter_batches(size, columns=list(stored)):
                    self._versions[file].check()
                    cells = {
                        index: as_cells(batch.column(name))
                        if name in stored
                        else Cells([partition.get(name, "")], np.zeros(len(batch), np.int32))
                        for index, name in wanted.items()
                    }
                    if len(batch):
                        yield Chunk(cells, np.arange(done + 1, done + len(batch) + 1), done / max(self._rows, 1))
                    done += len(batch)


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    entries = list(islice(path.rglob("*"), MAX_FOLDER_ENTRIES + 1))
    if len(entries) > MAX_FOLDER_ENTRIES:
        raise BnlangError(f"this folder holds more than the limit of {MAX_FOLDER_ENTRIES:,} entries", path=path)
    found = (file for file in entries if file.suffix.lower() in (".parquet", ".parq", ".pq") and file.is_file())
    # Writers keep their unfinished and bookkeeping files under names that start so.
    return sorted(file for file in found if not any(part[0] in "._" for part in file.relative_to(path).parts))


def _partition(file: Path) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in file.parent.parts if "=" in folder)
    return {unquote(name): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs}
