"""Some nodes' joint table crossed with every other node. Many later counts are margins of one, and need no pass."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.data.batch import Batch, join
from bnlang.data.contingency import Indicators
from bnlang.data.counting import as_cases, locate
from bnlang.model import Ints

_MOST_KEPT, _MOST_BYTES = 256, 2**24


class Joint(NamedTuple):
    axes: Mapping[str, int]
    cells: Batch  # one case for each cell that occurs, sorted
    counts: Ints  # (cells, positions), as `Indicators.cross` gives them

    @classmethod
    def of(cls, batch: Batch, indicators: Indicators, axes: Mapping[str, int]) -> "Joint":
        """Cases with a code beyond its axis are left out."""
        cells = locate(batch, list(axes), axes)
        return cls(axes, as_cases(cells, axes), indicators.cross(cells))

    @classmethod
    def total(cls, parts: Sequence["Joint"]) -> "Joint":
        if len(parts) == 1:
            return parts[0]
        counts = np.vstack([part.counts for part in parts], dtype=np.int64)
        return cls({}, join([part.cells for part in parts]), counts).margin(parts[0].axes)

    def margin(self, axes: Mapping[str, int]) -> "Joint":
        if not len(self.cells) or list(axes.items()) == list(self.axes.items()):
            return self
        cells = locate(self.cells, list(axes), axes)
        sizes = cells.sizes[cells.occupied]
        counts = self.counts[np.argsort(cells.ids, kind="stable")[: sizes.sum()]]
        if len(sizes) < len(counts):
            counts = np.add.reduceat(counts, np.cumsum(sizes) - sizes)
        return Joint(axes, as_cases(cells, axes), counts)

    def beside(self, node: str, positions: Ints) -> Batch:
        """The cells split by one more node, as weighted cases."""
        counts = self.counts[:, positions]
        rows, states = counts.nonzero()
        columns = {name: codes[rows] for name, codes in self.cells.columns.items()}
        return Batch({**columns, node: states}, counts[rows, states], rows)


class Joints:
    """The latest joint tables that hold all the cases. A request on another thread may read them meanwhile."""

    def __init__(self) -> None:
        self._kept: list[tuple[frozenset[str], Joint]] = []

    def keep(self, joint: Joint) -> None:
        kept, room = [], _MOST_BYTES
        for entry in [(frozenset(joint.axes), joint), *self._kept[: _MOST_KEPT - 1]]:
            if (room := room - entry[1].counts.nbytes) < 0:
                break
            kept.append(entry)
        self._kept = kept or self._kept

    def holding(self, nodes: Sequence[str], but: int = 0) -> Joint | None:
        """One that has all of these nodes, `but` for so many."""
        wanted = frozenset(nodes)
        return next((joint for own, joint in self._kept if len(wanted - own) <= but), None)
