"""Rows of totals that only their numbers give away. They could be cases with gaps, so the user is asked."""

from collections.abc import Collection, Mapping
from math import isclose

import numpy as np

from bnlang.data.asides import is_label
from bnlang.data.numbers import NumberReader
from bnlang.data.problems import show
from bnlang.data.spelling import fold
from bnlang.data.table import Chunk, TextTable
from bnlang.errors import BnlangError
from bnlang.model import Floats, Ints

MOST_CELLS = 2**20  # subtotals are sought in the first rows, which hold about so many cells
MOST_LEVELS = 32  # of subtotals, each of which holds as many cases as the table itself


class Totals:
    """Watches one scan. `states` has the columns of states, and `numbers` those of measurements and weights."""

    def __init__(self, table: TextTable, states: Mapping[int, Collection[str]], numbers: Collection[int]) -> None:
        self._table, self._numbers = table, sorted(numbers)
        self._states = {index: set(map(fold, own)) for index, own in states.items()}
        self.columns = [0] if numbers and table.is_handmade else []  # to be read for a label
        self._first: list[tuple[Chunk, Ints]] = []
        self._room = MOST_CELLS
        self._last: Chunk | None = None

    def observe(self, chunk: Chunk, weights: Ints | None) -> None:
        if weights is not None and self._states and self._room > 0:
            self._first.append((chunk, weights))
            self._room -= len(weights) * len(self._states)
        self._last = chunk

    def check(self) -> None:
        if line := self._subtotal():
            message = "this row looks like a total, since its weight is the sum of other rows'"
            raise BnlangError(f'{message}: remove the totals or, if it is a case, write "NA" in its gaps', line=line)
        if self._last and self._numbers and (reason := self._last_row(self._last)):
            message = f"this looks like a row of totals or averages, since {reason}"
            raise BnlangError(f"{message}: remove it or, if it is a case, move it up", line=int(self._last.lines[-1]))

    def _is_gap(self, index: int, text: str) -> bool:
        return not text.strip() or (is_label(text) and fold(text) not in self._states.get(index, ()))

    def _subtotal(self) -> int | None:
        """The first line among rows that have the same gaps, and each the weight of the rest of its group."""
        cells = [(index, chunk.cells[index]) for chunk, _ in self._first for index in self._states]
        if not any(self._is_gap(index, text) for index, column in cells for text in column.values):
            return None
        weights = np.concatenate([weights for _, weights in self._first]).astype(np.float64)
        lines = np.concatenate([chunk.lines for chunk, _ in self._first])
        codes = np.array([self._codes(index) for index in self._states])
        patterns = _groups(codes == 0)
        heavy = np.flatnonzero(np.bincount(patterns, weights) * MOST_LEVELS >= max(weights.sum(), 1))
        found = []
        for own in (patterns == pattern for pattern in heavy):
            key = codes[:, own.argmax()] > 0
            if not key.all():
                rows = np.flatnonzero(codes[key].all(axis=0))
                found += lines[rows][_sum_up(own[rows], _groups(codes[key][:, rows]), weights[rows])][:1].tolist()
        return min(found, default=None)

    def _codes(self, index: int) -> Ints:
        """A number for each value of a column, and 0 for a gap."""
        known: dict[str, int] = {}
        parts = []
        for values, indices in (chunk.cells[index] for chunk, _ in self._first):
            codes = [0 if self._is_gap(index, text) else known.setdefault(text, len(known) + 1) for text in values]
            parts.append(np.array(codes)[indices])
        return np.concatenate(parts)

    def _last_row(self, chunk: Chunk) -> str | None:
        row = {index: values[indices[-1]] for index, (values, indices) in chunk.cells.items()}
        gaps = [index for index in (*self.columns, *self._states) if self._is_gap(index, row[index])]
        if not gaps or not all(index in gaps for index in self._states):
            return None
        for index in gaps:
            indices = chunk.cells[index].indices
            if self._table.is_handmade and row[index].strip() and np.count_nonzero(indices == indices[-1]) == 1:
                return f"it is the last, and says {show(row[index])}"
        columns = [index for index in self._numbers if row[index].strip()]
        readers = {index: NumberReader(self._table.decimal) for index in columns}
        sums, counts, digits = (dict.fromkeys(columns, 0.0) for _ in range(3))
        for part in self._table.scan(columns) if columns else ():
            above = part.lines < chunk.lines[-1]
            for index in columns:
                values, indices = part.cells[index]
                numbers = readers[index].numbers(values, least=True)[indices[above]]
                sums[index] += np.nansum(numbers)
                counts[index] += np.count_nonzero(~np.isnan(numbers))
                digits[index] = max(digits[index], *(_decimals(values[at]) for at in np.unique(indices[above])), 0)
        for index in columns:
            number, places = min(readers[index].read(row[index]), default=0), _decimals(row[index])
            if number and counts[index] > 2:
                name = show(self._table.header[index])
                if isclose(number, sums[index]):
                    return f"it holds the sum of column {name}"
                # A case may happen to be average, but not to more places than were measured.
                if places > digits[index] and isclose(number, sums[index] / counts[index], abs_tol=0.51 / 10**places):
                    return f"it holds the mean of column {name}"
        return None


def _groups(columns: np.ndarray) -> Ints:
    """A number from 0 up for each distinct row."""
    factors = np.random.default_rng(0).integers(2**63, size=len(columns))
    return np.unique(factors @ columns, return_inverse=True)[1]


def _sum_up(own: np.ndarray, groups: Ints, weights: Floats) -> np.ndarray:
    """Which of the `own` rows hold the sum of the other rows of their group, if nearly all groups have one."""
    whole, part = np.bincount(groups, weights)[groups], np.bincount(groups, weights * own)[groups]
    # One total; subtotals by a column that is not read; or those with their grand total.
    totals: np.ndarray = own & (weights > 0) & ((2 * weights == whole) | (2 * part == whole) | (3 * part == 2 * whole))
    summed = np.isin(groups, groups[totals])
    is_pattern = weights[summed].sum() >= 0.9 * weights.sum() and np.count_nonzero(summed) > 2 * np.count_nonzero(
        totals
    )
    return totals if is_pattern else np.zeros_like(totals)


def _decimals(text: str) -> int:
    return min(len(text.strip().replace(",", ".").partition(".")[2]), 20)
