"""pandas, Polars and Arrow frames, and Arrow arrays of any type as text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bnlang.data.problems import show
from bnlang.data.table import Cells, Chunk, TextTable, Version
from bnlang.errors import BnlangError

CHUNK_ROWS = 2**17


class Frame(TextTable):
    def __init__(self, frame: Any) -> None:
        if callable(getattr(frame, "items", None)) and (isinstance(frame, Mapping) or hasattr(frame, "columns")):
            # Column by column, so that one which no node reads may hold anything.
            pairs = list(frame.items())
        else:
            try:
                table = pa.table(frame)
            except (pa.ArrowException, OSError, TypeError, ValueError) as error:
                if hasattr(frame, "__arrow_c_stream__"):
                    raise BnlangError(f"the stream of cases cannot be read: {error}") from error
                message = f"expected a data frame, an Arrow stream or a dict of columns, not {type(frame).__name__}"
                raise BnlangError(message) from error
            pairs = list(zip(table.column_names, table.columns, strict=True))
        self.header = tuple(str(name) for name, _ in pairs)
        self.columns = [column for _, column in pairs]

    def array(self, index: int) -> Any:
        return _array(self.columns[index], self.header[index])

    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        arrays = {index: self.array(index) for index in columns}
        rows, *others = {len(array) for array in arrays.values()}
        if others:
            raise BnlangError("the columns differ in length")
        for start in range(0, rows, CHUNK_ROWS):
            end = min(start + CHUNK_ROWS, rows)
            cells = {index: as_cells(array[start:end]) for index, array in arrays.items()}
            yield Chunk(cells, np.arange(start + 1, end + 1), end / rows)


class Feather(TextTable):
    """A file in Arrow's own format."""

    def __init__(self, path: Path) -> None:
        self.path = self._file = path
        self._version = Version(path)
        with opened(path, "Feather") as stream:
            names = pa.ipc.open_file(stream).schema.names
        self.header = tuple("" if name.startswith("__index_level_") else name for name in names)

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


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Any]:
    """A file for Arrow to read, with its complaints as ours."""
    try:
        with pa.OSFile(str(path)) as stream:
            yield stream
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise BnlangError(f"cannot be read as {kind}: {ascii(str(error))[1:-1]}", path=path) from error


def _array(column: Any, name: str) -> Any:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if isinstance(column, str) or not hasattr(column, "__len__"):
        raise BnlangError(f"column {show(name)} is a single value, not a list of them")
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # values of several types
        return pa.array(["" if value is None else str(value) for value in column])


def as_cells(array: Any) -> Cells:
    """A null or a NaN becomes an empty cell."""
    try:
        if isinstance(array, pa.ChunkedArray):
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        if not pa.types.is_dictionary(array.type):
            if _is_interval(array.type):
                return Cells.of(_intervals(array))
            array = array.dictionary_encode()
        values, indices = array.dictionary, array.indices
        if _is_interval(values.type):
            texts = _intervals(values)
        else:
            texts = (values if values.type == pa.string() else values.cast(pa.large_string())).to_pylist()
    except pa.ArrowException:  # lists, structs and raw bytes
        return Cells.of(["" if value is None else str(value) for value in array.to_pylist()])
    if values.null_count or pa.types.is_floating(values.type):
        blanks = (None, "nan") if pa.types.is_floating(values.type) else (None,)
        texts = ["" if text in blanks else text for text in texts]
    if indices.null_count:
        texts, indices = [*texts, ""], indices.cast(pa.int32()).fill_null(len(texts))
    return Cells(texts, np.asarray(np.from_dlpack(indices)))


def _is_interval(kind: Any) -> bool:
    return getattr(kind, "extension_name", "") == "pandas.interval"


def _intervals(array: Any) -> list[str]:
    """As pandas shows them, such as `(3, 6]` from `pd.cut`."""
    left = "[" if array.type.closed in ("left", "both") else "("
    right = "]" if array.type.closed in ("right", "both") else ")"
    return [f"{left}{ends['left']}, {ends['right']}{right}" if ends else "" for ends in array.storage.to_pylist()]
