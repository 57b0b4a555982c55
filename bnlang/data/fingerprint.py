"""A name for a set of cases, by which a net remembers what it has already learned from."""

import hashlib
import re
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from bnlang.data.spelling import fold
from bnlang.data.table import TextTable
from bnlang.model import Ints

Hashes = NDArray[np.uint64]


def fingerprint(table: TextTable) -> str:
    """The same for the same cells in any order of rows and columns, whatever the net makes of them."""
    return f"{sum(int(hashes.sum()) for hashes, _ in _hashed(table)) % 2**64:016x}"


def new_lines(table: TextTable, known: Collection[str]) -> range | None:
    """The lines between the known cases with which the table begins and ends, or None if it does neither."""
    hashes, lines = (np.concatenate(parts) for parts in zip(*_hashed(table), strict=True))
    unused = {int(mark, 16) for mark in known if re.fullmatch("[0-9a-f]{16}", mark)}
    start = _skip(hashes, unused)
    stop = len(hashes) - _skip(hashes[start:][::-1], unused)
    if stop - start == len(hashes):
        return None
    return range(lines[start], lines[stop - 1] + 1) if start < stop else range(0)


def _skip(hashes: Hashes, unused: set[int]) -> int:
    """How many rows at the start make up known batches, one after another. A fingerprint is the sum of its rows."""
    done = 0
    while len(ends := np.flatnonzero(np.isin(sums := hashes[done:].cumsum(), np.fromiter(unused, np.uint64)))):
        unused.remove(int(sums[ends[-1]]))
        done += int(ends[-1]) + 1
    return done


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
