"""Cases as state indices, a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnlang.model import Floats, Ints


@dataclass(frozen=True, eq=False)
class Batch:
    columns: Mapping[str, Ints]  # by node; the code len(states) means missing
    weights: Ints | None  # positive; None if every case counts once
    lines: Ints  # where each case starts in its file, or its row in a frame, from 1

    def __len__(self) -> int:
        return len(self.lines)

    def count(self, chosen: np.ndarray | None = None) -> int:
        """The number of cases, or of those that a mask chooses, with their weights."""
        if self.weights is None:
            return len(self) if chosen is None else int(np.count_nonzero(chosen))
        return int((self.weights if chosen is None else self.weights[chosen]).sum())

    def multiplicities(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights.astype(float)

    def take(self, rows: Ints | slice) -> "Batch":
        columns = {node: codes[rows] for node, codes in self.columns.items()}
        return Batch(columns, None if self.weights is None else self.weights[rows], self.lines[rows])

    def where(self, chosen: np.ndarray) -> "Batch":
        return self.take(np.flatnonzero(chosen))


def join(parts: Sequence[Batch]) -> Batch:
    weights = [part.weights for part in parts if part.weights is not None]
    return Batch(
        {node: np.concatenate([part.columns[node] for part in parts]) for node in parts[0].columns},
        np.concatenate(weights) if weights else None,
        np.concatenate([part.lines for part in parts]),
    )


def resized(batches: Iterable[Batch], size: int) -> Iterator[Batch]:
    """The same cases in batches of `size`, and a smaller last one."""
    parts: list[Batch] = []
    room = size
    for batch in batches:
        while len(batch) >= room:
            whole = join([*parts, batch.take(slice(room))])
            batch, parts, room = batch.take(slice(room, None)), [], size
            yield whole
        if len(batch):
            parts.append(batch)
            room -= len(batch)
    if parts:
        yield join(parts)
