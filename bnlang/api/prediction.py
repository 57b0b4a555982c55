"""`bnlang predict`: each case's answer beside the case, a chunk of rows at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bnlang.api.evidence import find_nodes
from bnlang.data import writing
from bnlang.data.frames import Frame
from bnlang.data.problems import show
from bnlang.data.rows import RowReader, Rows
from bnlang.data.table import Cells
from bnlang.errors import BnlangError
from bnlang.inference import Engine
from bnlang.model import Floats, Ints, Network
from bnlang.progress import Progress, silent
from bnlang.stats.prediction import likeliest
from bnlang.wording import listed, plural

Column = Cells | Floats

FILLED, FILL_NOTE = "filled in", "note on filling"
IMPOSSIBLE = "impossible evidence"


@dataclass
class Predicted:
    """What became of the cases. Printing it gives what the command says."""

    given: tuple[str, ...]  # the nodes that have a column, but for a lone target
    cases: int = 0
    unknown: int = 0  # cases that are marked for a value that means no state
    impossible: int = 0  # cases that are marked because the net rules out their evidence
    filled: int | None = None  # cells; None if there are targets
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [plural(self.cases, "case")]
        parts += [] if self.filled is None else [f"{plural(self.filled, 'cell')} filled in"]
        parts += [f"{self.unknown:,} marked for an unknown value"] * bool(self.unknown)
        parts += [f"{self.impossible:,} marked for {IMPOSSIBLE}"] * bool(self.impossible)
        return ", ".join(parts)


class Prediction:
    """One pass over the cases, by one of `write`, `csv` and `frame`. After it, `tally` is complete."""

    def __init__(
        self, network: Network, folder: Path, cases: object, targets: str | Sequence[str], progress: Progress = silent
    ) -> None:
        self._network, self._engine, self._cases, self._progress = network, Engine(network), cases, progress
        self._targets = find_nodes(network, targets)
        self._reader = RowReader(network, folder, cases, self._targets if len(self._targets) == 1 else ())
        self._table = self._reader.table
        self._added = [name for target in self._targets for name in self._headings(target)] or [FILLED, FILL_NOTE]
        if taken := [name for name in self._added if name in self._table.header]:
            message = f"the cases already have a column {show(taken[0])}: predict from the original cases, or remove it"
            raise BnlangError(message, path=self._table.path)
        self._header = [*self._table.header, *self._added]
        self._changed: Counter[int] = Counter()  # cells that were filled in, by column
        self.tally = Predicted(tuple(self._reader.bound), filled=None if self._targets else 0)

    def write(self, path: Path) -> None:
        writing.check_extension(path)
        if path.suffix.lower() == ".parquet":
            writing.write_parquet(path, self._tables())
        else:
            writing.write_csv(path, self.csv())

    def csv(self, shown: Callable[[str], str] | None = None) -> Iterator[bytes]:
        """Cells with decimal commas are copied as they are, so they get the separator and numbers that go with them."""
        mark = self._table.decimal or "."
        batches = ([_as_text(column, mark) for column in columns] for columns in self._chunks())
        return writing.csv_blocks(self._header, batches, ";" if mark == "," else ",", shown)

    def frame(self) -> Any:
        """A pandas frame for one, and otherwise an Arrow table. A frame's columns keep their types, unless filled."""
        table = pa.concat_tables(self._tables())
        if not isinstance(self._table, Frame):
            return table
        width, given = len(self._table.header), self._cases
        new = [*sorted(+self._changed), *range(width, len(self._header))]
        if hasattr(given, "isetitem"):
            result: Any = given.copy()  # type: ignore[attr-defined]
            for index in new:
                values = table.column(index).to_numpy()
                if index < width:
                    result.isetitem(index, values)
                else:
                    result[self._header[index]] = values
            return result
        kept = {index: self._table.array(index) for index in range(width) if index not in new}
        return pa.table([kept.get(index, column) for index, column in enumerate(table.columns)], self._header)

    def _tables(self) -> Iterator[Any]:
        return (pa.table(list(map(_as_array, columns)), self._header) for columns in self._chunks())

    def _headings(self, target: str) -> list[str]:
        chances = [f"P({target} = {state})" for state in self._network[target].states]
        return [*chances, f"predicted {target}", f"note on {target}"]

    def _chunks(self) -> Iterator[list[Column]]:
        for rows in self._reader.rows(self._progress):
            cases = len(rows.chunk.lines)
            columns: list[Column] = [rows.chunk.cells[index] for index in range(len(self._table.header))]
            is_unknown, is_impossible = np.zeros((2, cases), bool)
            for target in list[str | None](self._targets) or [None]:
                causes = self._unknown(rows, target)
                if target is None:
                    is_marked = self._fill(rows, causes.indices > 0, columns)
                else:
                    is_marked = self._predict(rows, target, causes.indices > 0, columns)
                is_ruled_out = is_marked & (causes.indices == 0)
                notes = [text and f"unknown value in {text}" for text in causes.values]
                columns.append(Cells([*notes, IMPOSSIBLE], np.where(is_ruled_out, len(notes), causes.indices)))
                is_unknown |= causes.indices > 0
                is_impossible |= is_ruled_out
            self.tally.cases += cases
            self.tally.unknown += int(is_unknown.sum())
            self.tally.impossible += int(is_impossible.sum())
            yield columns
        if not self.tally.cases:
            raise BnlangError("there are no cases, only a header", path=self._table.path)
        said = (each for each in self._reader.problems() if each.severity == "error" or each.rule == "skipped-row")
        self.tally.notes = [f"{each.message}; {each.help}" if each.help else each.message for each in said]

    def _unknown(self, rows: Rows, target: str | None) -> Cells:
        """For each case, the columns whose values mean no state."""
        found = {self._reader.bound[node]: marks for node, marks in rows.unknown.items() if node != target}
        return self._names_of(found, len(rows.chunk.lines))

    def _names_of(self, marks: dict[int, np.ndarray], cases: int) -> Cells:
        """For each case, a list of the columns that mark it. The first text is the empty one."""
        kinds, names = np.zeros(cases, np.intp), list[list[str]]([[]])
        for column in sorted(marks):
            old, places = np.unique(kinds[marks[column]], return_inverse=True)
            kinds[marks[column]] = len(names) + places
            names += [[*names[kind], self._table.header[column]] for kind in old.tolist()]
        return Cells([listed(each, None) for each in names], kinds)

    def _predict(self, rows: Rows, target: str, is_unknown: np.ndarray, columns: list[Column]) -> np.ndarray:
        """Adds the target's columns, and returns which cases have no answer."""
        states = self._network[target].states
        evidence = rows.codes | {target: np.full(len(is_unknown), len(states))}
        chances = self._engine.predictions(target, evidence)
        chances[is_unknown] = np.nan
        is_marked = np.isnan(chances[:, 0])
        columns += [*chances.T, Cells([*states, ""], np.where(is_marked, len(states), likeliest(chances)))]
        return is_marked

    def _fill(self, rows: Rows, is_unknown: np.ndarray, columns: list[Column]) -> np.ndarray:
        """Parents first, each cell given those filled before it, so that the filled case is one that the net allows."""
        is_marked: np.ndarray = is_unknown | np.isinf(self._engine.log_likelihoods(rows.codes))
        filled: dict[int, np.ndarray] = {}
        for node in filter(rows.empty.__contains__, self._network.order):
            index, is_open = self._reader.bound[node], rows.empty[node] & ~is_marked
            if not len(cases := np.flatnonzero(is_open)):
                continue
            evidence: dict[str, Ints] = {name: codes[cases] for name, codes in rows.codes.items()}
            rows.codes[node][cases] = best = likeliest(self._engine.predictions(node, evidence, are_possible=True))
            values, indices = rows.chunk.cells[index]
            indices = indices.astype(np.intp)
            indices[cases] = len(values) + best
            columns[index], filled[index] = Cells([*values, *self._network[node].states], indices), is_open
            self._changed[index] += len(cases)
        self.tally.filled = self._changed.total()
        columns.append(self._names_of(filled, len(is_marked)))
        return is_marked


def _as_text(column: Column, mark: str) -> Cells:
    if isinstance(column, Cells):
        return column
    numbers, indices = np.unique(column, return_inverse=True)
    return Cells([f"{each:.10g}".replace(".", mark) if each >= 0 else "" for each in numbers.tolist()], indices)


def _as_array(column: Column) -> Any:
    if isinstance(column, Cells):
        return pa.array([text or None for text in column.values], pa.string()).take(column.indices)
    return pa.array(column, from_pandas=True)
