"""The columns that no node reads, as far as they may tell how the cases were sampled."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bnlang.data.design_columns import TextColumn
from bnlang.data.table import Cells, Chunk, TextTable
from bnlang.data.times import LIFE_DATE, read_dates
from bnlang.errors import BnlangError
from bnlang.progress import Progress, silent

_FIRST_ROWS = 1000  # by which the columns are sorted into names, dates and measurements
_MOST_COLUMNS = 16
_MOST_ROWS = 2**22  # that are kept in passing, unless a column is declared


class SideColumns:
    """Reading a file is most of a check, so what is declared or cheap to keep is taken from the cases' own first pass.

    `names` are the `unread` columns that may name clusters, `narrow` those of them with few values, and `date`
    is the first that holds dates.
    """

    def __init__(
        self, table: TextTable, declared: Mapping[str, int], unread: Sequence[int], markers: Collection[str]
    ) -> None:
        self.declared, self._table, self._markers = declared, table, markers
        self._chunks: dict[int, list[Chunk]] = {}
        self._whole: set[int] = set()
        try:
            self._read(unread, _FIRST_ROWS, silent)
        except BnlangError:  # a column that nothing reads need not be readable
            self._chunks = {index: [] for index in unread}
            for index in unread[:_MOST_COLUMNS]:
                with suppress(BnlangError):
                    self._read([index], _FIRST_ROWS, silent)
        first = {index: self.column(index, _FIRST_ROWS) for index in unread if self._chunks[index]}
        # A number with a fraction is a measurement.
        self.names = [index for index, own in first.items() if not (np.nan_to_num(own.numbers()) % 1).any()]
        self.names = self.names[:_MOST_COLUMNS]
        self.date = next((index for index, own in first.items() if holds_dates(own)), None)
        self.narrow = [index for index in self.names if 8 * len(first[index].texts) <= len(first[index].lines)]
        dated = [] if self.date is None else [self.date]
        self.followed = {*declared.values(), *self.narrow, *dated} - self._whole
        kept = {*self.names, *dated, *declared.values()}
        self._chunks = {index: own for index, own in self._chunks.items() if index in kept}
        self._chunks |= {index: [] for index in self.followed}
        self._rows = 0

    def follow(self, chunk: Chunk) -> None:
        if self._rows > _MOST_ROWS:
            self.followed.intersection_update(self.declared.values())
        self._rows += len(chunk.lines)
        self._keep(self.followed, chunk)

    def finish(self) -> None:
        self._whole |= self.followed
        self.followed = set()

    def fetch(self, indices: Sequence[int], rows: float, progress: Progress) -> None:
        """Have at least so many rows of each column, or all."""
        short = [i for i in indices if i not in self._whole and sum(len(c.lines) for c in self._chunks[i]) < rows]
        self._read(short, rows, progress)

    def column(self, index: int, rows: float = math.inf) -> TextColumn:
        """Its first rows, of those that have been read."""
        listed: list[str] = []
        parts, lines = [], []
        for chunk in self._chunks[index]:
            texts, indices = chunk.cells[index]
            if rows < len(indices):
                used, indices = np.unique(indices[: int(rows)], return_inverse=True)
                texts = [texts[each] for each in used.tolist()]
            parts.append(indices.astype(np.intp) + len(listed))
            listed += texts
            lines.append(chunk.lines[: len(indices)])
            if (rows := rows - len(indices)) <= 0:
                break
        name, decimal = self._table.header[index], self._table.decimal
        texts, places = Cells.of(list(map(str.strip, listed)))
        return TextColumn(name, np.concatenate(lines), texts, places[np.concatenate(parts)], self._markers, decimal)

    def release(self) -> None:
        self._chunks.clear()

    def _read(self, indices: Sequence[int], rows: float, progress: Progress) -> None:
        self._chunks |= {index: [] for index in indices}
        for chunk in self._table.scan(sorted(indices)) if indices else ():
            progress("reading how the cases were sampled", chunk.share)
            self._keep(indices, chunk)
            if (rows := rows - len(chunk.lines)) <= 0 and chunk.share < 1:
                return
        self._whole.update(indices)

    def _keep(self, indices: Collection[int], chunk: Chunk) -> None:
        for index in indices:
            self._chunks[index].append(chunk._replace(cells={index: chunk.cells[index]}))


def holds_dates(column: TextColumn) -> bool:
    if LIFE_DATE.search(column.name):
        return False
    with suppress(BnlangError):
        return bool((~np.isnan(read_dates(column.texts[:50]))).mean() >= 0.5)
    return True  # later rows may show whether days or months come first


def by_day(column: TextColumn) -> TextColumn:
    """Without the time of day, which makes far fewer texts to read."""
    days: dict[str, int] = {}
    codes = [days.setdefault(text.partition(" ")[0].partition("T")[0], len(days)) for text in column.texts]
    return replace(column, texts=list(days), indices=np.array(codes)[column.indices])
