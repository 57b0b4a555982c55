"""What the first rows of a table show of its columns, so that other rows can be told from cases."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from bnlang.data.spelling import fold, trim
from bnlang.data.states import USUAL_MARKERS

MOST_COLUMNS = 256  # more add time, and no evidence
_WORD = re.compile(r"(?<!\d)[^\W\d_]")  # the `e` of an exponent begins no word
_DIGITS = re.compile(r"\d+")

Row = Sequence[str]


class Vocabulary(NamedTuple):
    """What the net expects of a table."""

    names: Collection[str]  # of columns, squeezed
    values: Collection[str]  # of cells, folded
    columns: Mapping[str, Collection[str]]  # those values, by the name of their column


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def has_words(cell: str) -> bool:
    return bool(_WORD.search(cell)) and fold(cell) not in USUAL_MARKERS


class ColumnProfile:
    def __init__(self, cells: Sequence[str], values: Collection[str]) -> None:
        self._values = values
        self.counts = Counter(text for cell in cells if (text := trim(cell)))
        self.share = self.counts.total() / len(cells)  # of cells that are filled
        words = {text: count for text, count in self.counts.items() if has_words(text)}
        self.is_numeric = 5 * sum(words.values()) <= self.counts.total()
        self.has_states = any(fold(text) in values for text in words)
        self.is_categorical = not self.is_numeric and (self.has_states or 2 * len(self.counts) <= self.counts.total())

    def admits(self, cell: str) -> bool | None:
        """Whether the cell is like the column's others, or None if that says nothing."""
        text = trim(cell)
        if not text:
            return None
        if fold(text) in USUAL_MARKERS:
            return True
        if self.is_categorical:
            return text in self.counts or fold(text) in self._values
        if self.is_numeric and self.counts:
            return not has_words(text)
        return (_DIGITS.sub("0", text) in {_DIGITS.sub("0", other) for other in self.counts}) or None


def profile(rows: Sequence[Row], values: Collection[str]) -> list[ColumnProfile]:
    return [ColumnProfile(cells, values) for cells in zip_longest(*(row[:MOST_COLUMNS] for row in rows), fillvalue="")]


def likeness(row: Row, columns: Sequence[ColumnProfile]) -> tuple[int, int]:
    """How many of the cells are like their columns, and how many are not."""
    verdicts = [column.admits(cell) for column, cell in zip(columns, row, strict=False)]
    return verdicts.count(True), verdicts.count(False)
