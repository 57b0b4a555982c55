"""What a table's columns hold, before any net says what they should."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bnlang.data.table import Cells, TextTable
from bnlang.errors import BnlangError
from bnlang.progress import Progress

SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 2**24
MOST_VALUES = 500
COUNT_NAMES = frozenset(("n", "count", "counts", "freq", "frequency", "cases"))


@dataclass
class Column:
    name: str
    sample: Cells  # the same rows of every column, drawn evenly from the whole table
    counts: Counter[str] = field(default_factory=Counter)  # of all the rows; empty if there are too many values

    @property
    def looks_like_counts(self) -> bool:
        return self.name.strip().casefold() in COUNT_NAMES and all(v.strip().isdecimal() for v in self.sample.values)


def survey(table: TextTable, progress: Progress) -> list[Column]:
    indices: Sequence[int] = range(len(table.header))
    rng = np.random.default_rng(0)
    size = min(SAMPLE_ROWS, SAMPLE_CELLS // len(indices))
    samples = np.empty((len(indices), size), object)
    counts: dict[int, Counter[str]] = {index: Counter() for index in indices}
    seen = 0
    for chunk in table.scan(indices):
        progress("surveying the columns", chunk.share)
        # Reservoir sampling: the i-th row takes one of i places, and is kept if that is among the first.
        order = np.arange(seen, seen := seen + len(chunk.lines))
        places = np.where(order < size, order, rng.integers(order + 1))
        rows = np.flatnonzero(places < size)
        for index, (values, codes) in chunk.cells.items():
            samples[index, places[rows]] = np.array(values, object)[codes[rows]]
            if index in counts:
                found = zip(values, np.bincount(codes).tolist(), strict=False)
                counts[index].update({value: count for value, count in found if count})
                if len(counts[index]) > MOST_VALUES:
                    del counts[index]
    if not seen:
        raise BnlangError("there are no cases, only a header", path=table.path)
    return [
        Column(name, Cells.of(samples[index, :seen].tolist()), counts.get(index, Counter()))
        for index, name in enumerate(table.header)
    ]
