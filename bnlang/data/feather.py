"""A Feather file, which is Arrow's own format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from bnlang.data.frames import as_cells, opened
from bnlang.data.table import Chunk, TextTable, Version
from bnlang.errors import BnlangError


class Feather(TextTable):
    def __init__(self, path: Path) -> None:
        self.path = self._file = path
        self._version = Version(path)
        with opened(path, "Feather") as stream:
            names = pa.ipc.open_file(stream).schema.names
        self.header = tuple("" if name.startswith("__index_level_") else name for name in names)
        if not self.header:
            raise BnlangError("there are no columns", path=path)

    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        done, ordered = 0, sorted(columns)
        with opened(self._file, "Feather") as stream:
            file = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(included_fields=ordered))
            for number in range(file.num_record_batches):
                batch = file.get_batch(number)
                batch.validate(full=True)  # Arrow takes a file's offsets and indices on trust
                self._version.check()
                if len(batch):
                    cells = dict(zip(ordered, map(as_cells, batch.columns), strict=True))
                    yield Chunk(cells, np.arange(done + 1, done + len(batch) + 1), number / file.num_record_batches)
                done += len(batch)
