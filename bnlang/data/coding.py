"""A table's cells to batches of coded cases, as a `data` block directs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from bnlang.data.batch import Batch
from bnlang.data.columns import Header, bind_columns, leftovers
from bnlang.data.problems import Problem, show
from bnlang.data.spelling import fold
from bnlang.data.states import Labels, StateReader
from bnlang.data.table import Chunk, TextTable
from bnlang.data.totals import Totals
from bnlang.data.unmatched import UnmatchedValues
from bnlang.data.unread import SideColumns
from bnlang.data.weights import WeightReader
from bnlang.errors import BnlangError, located
from bnlang.limits import MAX_SLICES
from bnlang.model import DataSource, Ignore, Ints, Network
from bnlang.progress import Progress
from bnlang.urgency import give_way
from bnlang.wording import listed

LABEL = "\n"  # the key of the column that slices the cases; no node can have this name


class Coder:
    def __init__(self, table: TextTable, source: DataSource, network: Network) -> None:
        if source.weight is None and source.survey_weight != table.weight:
            source = replace(source, weight=table.weight)
        self.table, self._source = table, source
        self._header = header = Header(table.header)
        self._weight = None if source.weight is None else header.require(source.weight, "the `weight`")
        reserved = [] if self._weight is None else [self._weight]
        self._matched, self._problems = bind_columns(header, list(network.nodes), source, reserved)
        self._readers = {
            node: StateReader(network[node], source.values_of(node), source.missing, table.decimal)
            for node in self._matched
        }
        ignored = {node for ignore in source.ignores if ignore.column is None for node in ignore.nodes}
        self.bound = {node: index for node, index in self._matched.items() if node not in ignored}
        self.sizes = {node: len(network[node].states) for node in self.bound}
        if not self.bound:
            causes = [problem.message for problem in self._problems]
            if self._matched:
                causes.append("those that do are ignored")
            advice = f"{header.hint()}; `bnlang bind` proposes a `data` block for names that differ"
            raise BnlangError(f"no column matches a node: {listed(causes, 3) or advice}")
        self._tested = {
            column: self._column(column, "which `ignore ... where` tests")
            for ignore in source.ignores
            for column, _ in ignore.conditions
        }
        self._conditional = [ignore for ignore in source.ignores if ignore.conditions]
        self._columns = {*reserved, *self.bound.values(), *self._tested.values()}
        self._unmet = {(column, v) for each in self._conditional for column, values in each.conditions for v in values}
        self._unmatched: dict[str, UnmatchedValues] = {}
        self._is_surveyed = False
        self.ignored = dict.fromkeys(self.bound, 0)  # the readings that `ignore ... where` discards
        self.side: SideColumns | None = None
        explained = {*self._matched, *ignored, *(problem.node for problem in self._problems)}
        explained |= {node for problem in self._problems for node in problem.evidence.get("rivals", ())}
        unbound = [node for node in network.nodes if node not in explained]
        self.weight_name = "" if self._weight is None else table.header[self._weight]
        self._design = {key: self._column(name, f"the `{key}`") for key, name in source.design_columns.items()}
        used = {*self._columns, *self._matched.values(), *self._design.values()}
        self._unread = [index for index, name in enumerate(table.header) if index not in used and name.strip()]
        self._remarks = list(leftovers(header, used, unbound))

    def follow_design(self, *, search: bool) -> SideColumns:
        """Before the first scan, which then also keeps these columns."""
        timed = [index for keyword, index in self._design.items() if keyword == "time"]
        unread = [*timed, *self._unread] if search else []
        self.side = SideColumns(self.table, self._design, unread, self._source.missing)
        return self.side

    def scan(self, progress: Progress, label: tuple[int, StateReader] | None = None) -> Iterator[Batch]:
        """The first whole scan also gathers the problems."""
        weigher = WeightReader(self._source.weight or "", self.table.decimal)
        task = f"reading {self.table.path.name if self.table.path else 'the frame'}"
        totals = self._totals()
        read = {*self._columns, *(label[:1] if label else ()), *totals.columns}
        side = None if self._is_surveyed else self.side
        read.update(side.followed if side else ())
        with located(self.table.path):
            for chunk in self.table.scan(sorted(read)):
                progress(task, chunk.share)
                weights = None if self._weight is None else weigher.read(chunk.cells[self._weight], chunk.lines)
                columns = self._code(chunk, weights)
                if label:
                    columns[LABEL] = np.minimum(label[1].read(chunk.cells[label[0]]), label[1].missing)
                batch = Batch(columns, weights, chunk.lines)
                yield batch if weights is None or weights.all() else batch.take(np.flatnonzero(weights))
                totals.observe(chunk, weights)
                if side:
                    side.follow(chunk)
            if not self._is_surveyed:
                totals.check()
        self._is_surveyed = True
        if side:
            side.finish()

    def _totals(self) -> Totals:
        states: dict[int, list[str]] = {}
        numbers = [] if self._weight is None else [self._weight]
        for node, index in self.bound.items():
            reader = self._readers[node]
            if reader.cuts:
                numbers.append(index)
            else:
                states[index] = [*reader.states, *(text for text, _ in self._source.values_of(node))]
        return Totals(self.table, states, numbers)

    def problems(self) -> tuple[Problem, ...]:
        unmatched = (self._unmatched[node] for node in self.bound if node in self._unmatched)
        found = [*self._problems, *(problem for values in unmatched for problem in values.problems(self.table.unit))]
        for column, value in sorted(self._unmet):
            message = f"no case has {show(value)} in column {show(column)}, so `ignore` sets nothing aside for it"
            found.append(
                Problem("idle-ignore", "info", message, None, column, evidence={"column": column, "value": value})
            )
        if asides := sorted(self.table.asides.items()):
            rows = listed([f"{self.table.unit} {line} ({show(label)})" for line, label in asides], 5)
            message = f"totals and notes are not counted as cases: {rows}"
            evidence = {"lines": [line for line, _ in asides]}
            found.append(Problem("skipped-row", "info", message, line=asides[0][0], evidence=evidence))
        found += self._remarks
        return tuple(problem._replace(evidence={"source": self._source.name, **problem.evidence}) for problem in found)

    def labelled(self, column: str, progress: Progress) -> tuple[list[str], Callable[[Progress], Iterator[Batch]]]:
        """The values of a column, and a scan whose batches give each case's under LABEL."""
        index = self._column(column, "to slice the cases by")
        reader = self._reader_of(index) or StateReader(self._labels(index, progress), (), self._source.missing)
        return [*reader.states, "(missing)"], partial(self.scan, label=(index, reader))

    def _labels(self, index: int, progress: Progress) -> Labels:
        blank = StateReader(Labels(()), (), self._source.missing)
        found: dict[str, str] = {}
        for chunk in self.table.scan([index]):
            progress("finding the slices", chunk.share)
            for text in chunk.cells[index].values:
                if blank.code(text) != blank.missing:
                    found.setdefault(fold(text), text.strip())
            if len(found) > MAX_SLICES:
                message = f"column {show(self.table.header[index])} has more values than the limit of {MAX_SLICES:,}"
                raise BnlangError(f"{message} slices", path=self.table.path)
        return Labels(tuple(sorted(found.values())))

    def _column(self, name: str, purpose: str) -> int:
        """A column by its own name, or by its node's."""
        if name in self._matched and not self._header.find(name):
            return self._matched[name]
        return self._header.require(name, purpose)

    def _reader_of(self, column: int) -> StateReader | None:
        return next((self._readers[node] for node, index in self._matched.items() if index == column), None)

    def _code(self, chunk: Chunk, weights: Ints | None = None) -> dict[str, Ints]:
        aside: dict[str, np.ndarray] = {}
        for ignore in self._conditional:
            holds = self._holds(ignore, chunk)
            aside |= {node: holds | aside.get(node, False) for node in ignore.nodes}
        columns = {}
        for node, index in self.bound.items():
            give_way()
            reader, cells = self._readers[node], chunk.cells[index]
            lookup = reader.lookup(cells.values)
            codes = columns[node] = lookup.take(cells.indices, mode="clip")
            if node in aside:
                if not self._is_surveyed:
                    lost = aside[node] & (codes != reader.missing)
                    self.ignored[node] += int((lost if weights is None else weights[lost]).sum())
                codes[aside[node]] = reader.missing
            if reader.unmatched in lookup.tolist():
                rows = np.flatnonzero(codes == reader.unmatched)
                codes[rows] = reader.missing
                if not self._is_surveyed:
                    unmatched = self._unmatched.setdefault(
                        node, UnmatchedValues(node, self.table.header[index], reader)
                    )
                    unmatched.add(cells.values, cells.indices[rows], chunk.lines[rows])
        return columns

    def _holds(self, ignore: Ignore, chunk: Chunk) -> np.ndarray:
        return np.asarray(np.all([self._has(column, values, chunk) for column, values in ignore.conditions], axis=0))

    def _has(self, column: str, values: tuple[str, ...], chunk: Chunk) -> np.ndarray:
        """Which rows have one of the values. In a node's column, a state's name stands for all that means it."""
        cells, reader = chunk.cells[self._tested[column]], self._reader_of(self._tested[column])
        holds = np.zeros(len(chunk.lines), bool)
        for value in values:
            if reader and value in reader.states:
                has_value = reader.read(cells) == reader.states.index(value)
            else:
                has_value = StateReader(Labels((value,)), decimal=self.table.decimal).read(cells) == 0
            if has_value.any():
                self._unmet.discard((column, value))
            holds |= has_value
        return holds
