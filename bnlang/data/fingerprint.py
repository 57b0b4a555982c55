"""A name for a set of cases, by which a net remembers what it has already learned from."""

import hashlib
import math
import re
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from bnlang.data.batch import Batch
from bnlang.data.spelling import fold
from bnlang.data.table import TextTable
from bnlang.model import Ints

Hashes = NDArray[np.uint64]


def fingerprint(table: TextTable) -> str:
    """The same for the same cells in any order of rows and columns, whatever the net makes of them."""
    return f"{sum(int(hashes.sum()) for hashes, _ in _hashed(table)) % 2**64:016x}"


def ends(table: TextTable, marks: Collection[str]) -> dict[str, int]:
    """For each fingerprint with whose cases the table begins, the line of the last of them."""
    wanted = np.array([int(mark, 16) for mark in marks if re.fullmatch("[0-9a-f]{16}", mark)], np.uint64)
    found: dict[str, int] = {}
    before = np.zeros(1, np.uint64)
    for hashes, lines in _hashed(table):
        sums = hashes.cumsum() + before  # a fingerprint is the sum of its rows
        found |= {f"{int(sums[row]):016x}": int(lines[row]) for row in np.flatnonzero(np.isin(sums, wanted))}
        before = sums[-1:]
    return found


def chance_of_repeat(batch: Batch) -> float:
    """That as many fresh cases are the same in some order: the multinomial probability at their own frequencies."""
    if not (batch.columns and len(batch)):
        return 1.0
    kinds = np.unique(np.stack(list(batch.columns.values()), 1), axis=0, return_inverse=True)[1]
    counts = np.bincount(kinds.ravel(), batch.weights).tolist()
    total = sum(counts)
    return math.exp(min(0, math.lgamma(total + 1) + sum(n * math.log(n / total) - math.lgamma(n + 1) for n in counts)))


def _hashed(table: TextTable) -> Iterator[tuple[Hashes, Ints]]:
    named = [index for index, name in enumerate(table.header) if name.strip()]
    for chunk in table.scan(named):
        rows = np.zeros(len(chunk.lines), np.uint64)
        for index, cells in chunk.cells.items():
            name = fold(table.header[index])
            texts = (f"{name}\0{fold(value)}".encode() for value in cells.values)
            digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
            rows += np.frombuffer(digests, "<u8")[cells.indices]
        # Scrambled, so that the sum depends on which cells share a row.
        rows = (rows ^ rows >> 31) * np.uint64(0x9E37_79B9_7F4A_7C15)
        rows ^= rows >> 29
        yield rows, chunk.lines
