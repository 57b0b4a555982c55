"""What every kind of file or frame gives: a header, and its cells as text, a chunk of rows at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model import Ints
from bnlang.urgency import give_way


class Cells(NamedTuple):
    """A column's distinct texts, and which of them each row holds. Only the texts need matching."""

    values: list[str]
    indices: Ints

    @classmethod
    def of(cls, texts: Sequence[Any]) -> "Cells":
        order = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        return cls(list(order), np.fromiter(map(order.__getitem__, texts), np.intp, len(texts)))

    @classmethod
    def of_dictionary(cls, array: Any) -> "Cells":
        """From an Arrow dictionary of strings with 32-bit indices and no nulls."""
        give_way()
        indices = np.frombuffer(array.buffers()[1], np.int32, len(array), 4 * array.offset)
        return cls(array.dictionary.to_pylist(), indices)


class Chunk(NamedTuple):
    cells: dict[int, Cells]  # by the column's index
    lines: Ints
    share: float  # of the table that has been read

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], lines: list[int], columns: Sequence[int], share: float) -> "Chunk":
        texts = list(zip(*rows, strict=False))
        return cls({index: Cells.of(texts[index]) for index in columns}, np.array(lines), share)


class Version:
    """A file as it was first seen. Counts from several passes add up only if it stays so."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first = self._stamp()

    def check(self) -> None:
        if self._stamp() != self._first:
            raise BnlangError("the file changed while it was in use: try again", path=self._path)

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size


class TextTable(ABC):
    path: Path | None = None
    header: tuple[str, ...]
    unit = "row"  # what a position counts: "line" or "row"
    is_handmade = False  # whether it may end in a row of totals
    decimal = "."  # the decimal mark that the file suggests, if any
    weight: str | None = None  # the column that counts identical cases, if the format has one
    asides: Mapping[int, str] = MappingProxyType({})  # the label of each total and note that was passed, by its line

    @abstractmethod
    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        """The rows below the header, in chunks that are not empty."""
