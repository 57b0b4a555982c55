"""A source's coded cases, and the counts that the audit asks of them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np

from bnlang.data.batch import Batch, resized
from bnlang.data.batched_counts import FamilyGroup, group_families
from bnlang.data.coding import LABEL, Coder
from bnlang.data.contingency import BitPositions, Indicators
from bnlang.data.counting import Crossed, FamilyCounts, add_counts, count_family, count_group, rows_of
from bnlang.data.fingerprint import chance_of_repeat, ends, fingerprint
from bnlang.data.joints import Joint, Joints
from bnlang.data.problems import Problem
from bnlang.data.threads import in_threads
from bnlang.errors import BnlangError
from bnlang.limits import MAX_CROSSED_CELLS, MAX_STATE_PAIRS
from bnlang.model import Ints
from bnlang.progress import Progress, silent
from bnlang.urgency import give_way

BATCH_CASES = 2**18
BATCH_BYTES = 2**28
RESIDENT_BYTES = 3 * 2**27  # cases that take more are read again for each pass
CROSSED_BYTES = 2**27  # of counts that one pass over a file fills
PIECE_CELLS = 2**19
THREADED_BITS = 2**26  # with fewer, threads lose more in handing over the interpreter's lock than they gain
REPEAT_ROWS = 2000  # enough to show that two files are not equal by chance

Scan = Callable[[Progress], Iterable[Batch]]
Family = tuple[str, Sequence[str]]  # child, parents
Request = tuple[str, Sequence[str], Sequence[str]]  # child, parents, others
Answer = tuple[Request, Crossed]


class Cases:
    """They depend on the nodes' names, states and cuts alone, so they outlive edits to tables and links.

    Every node that is asked about must be one of `nodes`.
    """

    def __init__(self, coder: Coder, scan: Scan, progress: Progress = silent, *, may_keep: bool = True) -> None:
        self.path: Path | None = coder.table.path
        self.unit = coder.table.unit  # what `Batch.lines` counts: "line" or "row"
        self.sizes = coder.sizes
        self.nodes = tuple(self.sizes)
        self.columns = {node: coder.table.header[index] for node, index in coder.bound.items()}
        self.total = 0
        self.missing = dict.fromkeys(self.nodes, 0)
        self.problems: tuple[Problem, ...] = ()
        self.coder, self._scan = coder, scan
        self._families: dict[tuple[str, ...], FamilyCounts] = {}
        self._joints = Joints()
        self._ends: dict[str, int | None] = {}
        self._repeats: dict[float, float] = {}
        self._indicators: dict[Batch, Indicators] = {}
        case_bytes = 16 + len(self.nodes) + sum(self.sizes.values()) // 8
        self._batch_size = max(min(BATCH_CASES, BATCH_BYTES // case_bytes), 1)
        self._kept: list[Batch] | None = None
        kept, rows = [], 0
        for batch in self.batches(progress):
            self.total += batch.count()
            for node, size in self.sizes.items():
                self.missing[node] += batch.count(batch.columns[node] == size)
            rows += len(batch)
            kept.append(batch)
            if not may_keep or rows * case_bytes > RESIDENT_BYTES:
                kept.clear()
        self._kept = kept if kept or not rows else None
        self._rows = rows
        self._spans = {node: size + bool(self.missing[node]) for node, size in self.sizes.items()}
        self._positions = BitPositions(self._spans, self.sizes)

    @property
    def in_memory(self) -> bool:
        """If not, each request for counts reads the file again, so ask for many at once."""
        return self._kept is not None

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.coder.table)

    def end_of(self, fingerprints: Collection[str]) -> int | None:
        """If the file begins with the cases of each of these fingerprints, the line of the last such case."""
        if new := set(fingerprints) - self._ends.keys():
            self._ends |= dict.fromkeys(new) | ends(self.coder.table, new)
        lines = [line for mark in fingerprints if (line := self._ends[mark]) is not None]
        return max(lines) if len(lines) == len(fingerprints) else None

    def chance_of_repeat(self, end: float) -> float:
        """About how likely the cases up to this line are to come up again in a fresh sample."""
        if end not in self._repeats:
            self._repeats[end] = 1.0
            for batch in islice(self.batches(), 1):
                rows = np.flatnonzero(batch.lines <= end)
                self._repeats[end] = chance_of_repeat(batch.take(rows[:: len(rows) // REPEAT_ROWS + 1]))
        return self._repeats[end]

    def within(self, stretches: Sequence[tuple[float, float]]) -> "Cases":
        """The cases on these lines, given as the first and last of each stretch."""

        def inside(batch: Batch) -> Batch:
            return batch.where(np.any([(first <= batch.lines) & (batch.lines <= last) for first, last in stretches], 0))

        return self.mapped(inside) if stretches else Cases(self.coder, lambda progress: ())

    def mapped(self, change: Callable[[Batch], Batch]) -> "Cases":
        """Some of these cases, or the same with other weights, on the same lines."""
        return Cases(self.coder, lambda progress: map(change, self.batches(progress)), may_keep=self.in_memory)

    def replaced(self, columns: Mapping[str, Ints], weights: Ints) -> "Cases":
        """Other cases of the same nodes. A node without a column here is empty in all of them."""
        codes = {node: np.full(len(weights), size, np.min_scalar_type(size)) for node, size in self.sizes.items()}
        batch = Batch({**codes, **columns}, None if (weights == 1).all() else weights, np.arange(len(weights)) + 1)
        return Cases(self.coder, lambda progress: [batch])

    def batches(self, progress: Progress = silent) -> Iterator[Batch]:
        return resized(self._scan(progress), self._batch_size) if self._kept is None else iter(self._kept)

    def family(self, child: str, parents: Sequence[str]) -> FamilyCounts:
        return self._families.get((*parents, child)) or self.families([(child, parents)])[0]

    def families(self, requests: Iterable[Family], progress: Progress = silent) -> list[FamilyCounts]:
        keys = [(*parents, child) for child, parents in requests]
        for key in keys:
            if key not in self._families and (joint := self._joints.holding(key, but=1)):
                other = next((node for node in key if node not in joint.axes), key[-1])
                if len(cells := joint.beside(other, self._positions.of([other])[0])):
                    self._families[key] = count_family(cells, key, self.sizes)
        found = {
            key: FamilyCounts(np.zeros((0, len(key) - 1), np.intp), np.zeros((0, self.sizes[key[-1]]), np.int64))
            for key in keys
            if key not in self._families
        }
        new, done = list(found), 0
        grouped = self._family_groups(new) if new else []
        for batch in self.batches() if found else ():
            spread = in_threads if len(batch) > 2**17 and len(grouped) > 1 else map
            counted = spread(partial(count_group, batch, families=new, sizes=self.sizes), grouped)
            cases = batch.count()
            for index, (family_group, results) in enumerate(zip(grouped, counted, strict=True)):
                progress("counting", (done + cases * index / len(grouped)) / self.total)
                for member, counts in zip(family_group.members, results, strict=True):
                    found[new[member]] = add_counts(found[new[member]], counts)
            done += cases
        self._families |= found
        return [self._families[key] for key in keys]

    def crossed(self, requests: Sequence[Request], progress: Progress = silent) -> Iterator[Answer]:
        """Each family against each of its other nodes, over the cases that are complete for both. In any order."""
        self.families([request[:2] for request in requests], progress)
        if not self._kept:
            for group in self._passes(requests):
                yield from self._cross_in_one_pass(group, progress)
            return
        spread = in_threads if self._rows * sum(self.sizes.values()) > THREADED_BITS else map
        new = [batch for batch in self._kept if batch not in self._indicators]
        for batch, indicators in zip(new, spread(partial(Indicators, spans=self._spans), new), strict=True):
            progress("counting", 0.0)
            self._indicators[batch] = indicators
        pending = []
        for request in requests:
            if joint := self._joints.holding((request[0], *request[1])):
                yield self._add(joint, self._blank(request))
            else:
                pending.append(request)
        grouped = self._groups_of(pending)
        jobs = [(*each, self._axes(family_group)) for family_group in grouped for each in self._indicators.items()]
        parts = (spread if len(jobs) > 1 else map)(lambda job: Joint.of(*job), jobs)
        for index, family_group in enumerate(grouped):
            joint = Joint.total(list(islice(parts, len(self._kept))))
            if joint.axes == family_group.nodes:
                self._joints.keep(joint)
            for member in family_group.members:
                progress("counting", index / len(grouped))
                yield self._add(joint, self._blank(pending[member]))

    def in_pieces(self, child: str, parents: Sequence[str], others: Sequence[str]) -> list[Request]:
        """Requests for `crossed` whose counts are each small enough to be tested at once."""
        own, widest = self.family(child, parents).counts, max(others, key=self.sizes.__getitem__, default=None)
        for size, limit in ((self.sizes[child], MAX_STATE_PAIRS), (own.size, MAX_CROSSED_CELLS)):
            if widest and (most := size * self.sizes[widest]) > limit:
                raise BnlangError(
                    f"testing `{child}` against `{widest}` takes {most:,} counts, and the limit is {limit:,}: "
                    "merge states, or `ignore` one of the two"
                )
        cells = int(np.count_nonzero(own)) * sum(self.sizes[other] for other in others)
        step = max(1, PIECE_CELLS * len(others) // max(cells, 1))
        return [(child, parents, others[start : start + step]) for start in range(0, len(others) * bool(cells), step)]

    def _family_groups(self, families: Sequence[Sequence[str]]) -> list[FamilyGroup]:
        return group_families(families, self._spans, min(self._rows, self._batch_size))

    def _groups_of(self, requests: Sequence[Request]) -> list[FamilyGroup]:
        return self._family_groups([(*parents, child) for child, parents, _ in requests])

    def _axes(self, family_group: FamilyGroup) -> Mapping[str, int]:
        """A family by itself has no use for the cases in which it has a gap."""
        return (
            family_group.nodes if family_group.members[1:] else {name: self.sizes[name] for name in family_group.nodes}
        )

    def _cross_in_one_pass(self, requests: Sequence[Request], progress: Progress) -> list[Answer]:
        answers, grouped, done = [self._blank(request) for request in requests], self._groups_of(requests), 0

        def add(batch: Batch, indicators: Indicators, family_group: FamilyGroup) -> None:
            joint = Joint.of(batch, indicators, self._axes(family_group))
            for member in family_group.members:
                self._add(joint, answers[member])

        for batch in self.batches():
            for _ in in_threads(partial(add, batch, Indicators(batch, self._spans)), grouped):
                progress("counting", done / self.total)
            done += batch.count()
        return answers

    def _passes(self, requests: Sequence[Request]) -> Iterator[list[Request]]:
        group: list[Request] = []
        used = 0
        for child, parents, others in requests:
            rows = int(np.count_nonzero(self.family(child, parents).counts))
            needed = 8 * rows * sum(self.sizes[other] for other in others)
            if group and used + needed > CROSSED_BYTES:
                yield group
                group, used = [], 0
            group.append((child, parents, others))
            used += needed
        if group:
            yield group

    def _blank(self, request: Request) -> Answer:
        child, parents, others = request
        family = self._families[(*parents, child)]
        _, offsets = self._positions.of(others)
        return request, Crossed(family, np.zeros((np.count_nonzero(family.counts), offsets[-1]), np.int64), offsets)

    def _add(self, joint: Joint, answer: Answer) -> Answer:
        give_way()
        (child, parents, others), crossed = answer
        own = joint._replace(counts=joint.counts.take(self._positions.of(others)[0], axis=1))
        own = own.margin({name: self.sizes[name] for name in (*parents, child)})
        if len(own.counts) == len(crossed.cells):
            crossed.cells[:] += own.counts
        elif len(own.counts):
            states = np.stack([own.cells.columns[name] for name in (*parents, child)], axis=1)
            index = (crossed.family.counts > 0).cumsum().reshape(crossed.family.counts.shape) - 1
            crossed.cells[index[rows_of(crossed.family, states[:, :-1]), states[:, -1]]] += own.counts
        return answer

    def where(self, pattern: Mapping[str, int]) -> int | None:
        """The line of the first case that has these states, if any has."""
        for batch in self.batches():
            matches = np.ones(len(batch), bool)
            for node, state in pattern.items():
                matches &= batch.columns[node] == state
            if matches.any():
                return int(batch.lines[matches.argmax()])
        return None

    def slices(self, column: str, progress: Progress = silent) -> dict[str, "Cases"]:
        """The cases for each value of a column, or for each state if the column is a node's."""
        labels, scan = self.coder.labelled(column, progress)
        kept = list(resized(scan(progress), self._batch_size)) if self.in_memory else None

        def scan_slice(code: int, progress: Progress) -> Iterator[Batch]:
            for batch in scan(progress) if kept is None else kept:
                rest = Batch({node: batch.columns[node] for node in self.nodes}, batch.weights, batch.lines)
                yield rest.where(batch.columns[LABEL] == code)

        found = {
            label: Cases(self.coder, partial(scan_slice, code), progress, may_keep=self.in_memory)
            for code, label in enumerate(labels)
        }
        return {label: cases for label, cases in found.items() if cases.total}
