"""A family's cells crossed with every other node at once.

Each case is a row of bits, one for each code of each node but its last. The rows are sorted by the family's cell and
added up a machine word at a time: first in lanes of four bits, then in lanes of eight. The largest cell and each node's
last code are never added up: they are what the others leave of the total.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from bnlang.data.batch import Batch
from bnlang.data.counting import JointCells
from bnlang.model import Ints
from bnlang.urgency import give_way

LOW_BITS = np.uint64(0x1111_1111_1111_1111)
LOW_NIBBLES = np.uint64(0x0F0F_0F0F_0F0F_0F0F)
SLAB_WORDS = 2**18  # gathered at a time: few enough for the cache, and enough that threads seldom wait for each other


class Indicators:
    """A batch as bits. `spans` has the number of each node's codes: its states, and the missing one if that occurs."""

    def __init__(self, batch: Batch, spans: Mapping[str, int]) -> None:
        self.weights = batch.weights
        self._starts = np.cumsum([1, *(span - 1 for span in spans.values())])  # every case has bit 0
        words = -(-int(self._starts[-1]) // 64)
        self.totals = np.full(self._starts[-1], batch.count(), np.int64)
        planes = np.zeros((8 * words, len(batch) + 1), np.uint8)  # the last case is blank, and pads the cells
        planes[0, :-1] = 1
        for (node, span), start in zip(spans.items(), self._starts.tolist(), strict=False):
            give_way()
            for state in range(span - 1):
                byte, bit = divmod(start + state, 8)
                is_state = batch.columns[node] == state
                self.totals[start + state] = batch.count(is_state)
                planes[byte, :-1] |= is_state.view(np.uint8) * np.uint8(1 << bit)
        self.bits = np.empty((len(batch) + 1, words), np.uint64)
        for start in range(0, len(self.bits), 2048):
            self.bits[start : start + 2048].view(np.uint8)[:] = planes[:, start : start + 2048].T

    def cross(self, cells: JointCells) -> Ints:
        """(occupied cells, positions): the cases of each cell that have each code."""
        largest = int(cells.sizes.argmax())
        cases = np.flatnonzero(cells.ids != largest)
        is_listed = cells.sizes > 0
        listed = np.flatnonzero(is_listed)
        sizes = np.where(listed == largest, 0, cells.sizes[listed])
        ids = cells.ids.take(cases)
        if self.weights is None:
            counts = self._add_up(cases, ids, listed, sizes)
        else:
            counts = np.zeros((len(listed), len(self.totals)), np.int64)
            weights = self.weights[cases]
            for digit in range(int(weights.max(initial=0)).bit_length()):
                has_digit = np.flatnonzero((weights & (1 << digit)) != 0)  # several times as fast on booleans
                sizes = np.bincount(own := ids.take(has_digit), minlength=len(is_listed))[listed]
                counts += self._add_up(cases.take(has_digit), own, listed, sizes).astype(np.int64) << digit
        counts[np.searchsorted(listed, largest)] = self.totals - counts.sum(axis=0, dtype=counts.dtype)
        counts = counts[: len(cells.occupied)]
        # The running sum may wrap around, which leaves its differences right.
        with_bit = np.diff(counts.cumsum(axis=1, dtype=counts.dtype)[:, self._starts - 1])
        return np.hstack([counts, counts[:, :1] - with_bit])

    def _add_up(self, cases: Ints, ids: Ints, listed: Ints, sizes: Ints) -> Ints:
        """(listed cells, bits), from some cases, the cell of each, and the number in each listed cell."""
        # Cells are padded to whole runs of at most 15 × 17 = 255 cases, which cannot overflow a lane.
        typical = len(cases) // (2 * len(listed)) + 1
        short, long = min(typical, 15), min(typical // 15 + 1, 17)
        runs = np.maximum(-(-sizes // (short * long)), 1)
        padding = np.repeat(listed.astype(ids.dtype), runs * short * long - sizes)
        order = np.argsort(np.concatenate([ids, padding]), kind="stable")
        rows = np.append(cases, len(self.bits) - 1).take(order, mode="clip").reshape(-1, short, long)
        lanes = _add_runs(self.bits, rows)
        firsts = np.cumsum(runs) - runs
        counts: Ints = lanes[firsts].astype(np.int32)
        for cell in np.flatnonzero(runs > 1).tolist():
            np.add.reduce(lanes[firsts[cell] : firsts[cell] + runs[cell]], axis=0, dtype=np.int32, out=counts[cell])
        bits = np.arange(len(self.totals))
        return counts.take(bits % 8 * (8 * self.bits.shape[1]) + bits // 8, axis=1)


def _add_runs(bits: Ints, rows: Ints) -> Ints:
    """(runs, 8 × bytes): how many of each run's rows have bit b of byte i set, at b × bytes + i."""
    runs, short, long = rows.shape
    words = bits.shape[1]
    lanes = np.empty((runs, 8, words), np.uint64)
    step = max(SLAB_WORDS // (short * long * words), 1)
    for start in range(0, runs, step):
        give_way()
        slab = bits.take(rows[start : start + step].transpose(1, 2, 0), axis=0, mode="clip")
        scratch = np.empty_like(slab)
        nibbles = np.empty((4, *slab.shape[1:]), np.uint64)
        for bit in range(4):
            np.bitwise_and(np.right_shift(slab, bit, out=scratch) if bit else slab, LOW_BITS, out=scratch)
            np.add.reduce(scratch, axis=0, out=nibbles[bit])
        lanes[start : start + step, :4] = (nibbles & LOW_NIBBLES).sum(axis=1).swapaxes(0, 1)
        lanes[start : start + step, 4:] = (nibbles >> 4 & LOW_NIBBLES).sum(axis=1).swapaxes(0, 1)
    return lanes.reshape(runs, -1).view(np.uint8)


class BitPositions:
    """Where the nodes' states stand in what `cross` gives: the bits come first, then each node's last code."""

    def __init__(self, spans: Mapping[str, int], sizes: Mapping[str, int]) -> None:
        starts = list(accumulate((span - 1 for span in spans.values()), initial=1))
        each = [[*range(starts[i], starts[i + 1]), starts[-1] + i][: sizes[node]] for i, node in enumerate(spans)]
        self._index = {node: index for index, node in enumerate(spans)}
        self._positions = np.array([position for own in each for position in own], np.intp)
        self._sizes = np.array([len(own) for own in each], np.intp)
        self._firsts = np.cumsum(self._sizes) - self._sizes

    def of(self, nodes: Sequence[str]) -> tuple[Ints, Ints]:
        """The positions of these nodes' states, and the offsets at which the nodes start and end among them."""
        chosen = np.fromiter(map(self._index.__getitem__, nodes), np.intp, len(nodes))
        sizes, offsets = self._sizes[chosen], np.zeros(len(nodes) + 1, np.intp)
        np.cumsum(sizes, out=offsets[1:])
        return self._positions[np.repeat(self._firsts[chosen] - offsets[:-1], sizes) + np.arange(offsets[-1])], offsets
