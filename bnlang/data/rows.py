"""A table's rows, whole and in order, for work that answers each case and counts none."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnlang.data.coding import Coder
from bnlang.data.columns import Header
from bnlang.data.opening import open_table
from bnlang.data.problems import refuse_errors, show
from bnlang.data.table import Chunk, TextTable
from bnlang.errors import BnlangError
from bnlang.model import DataSource, Ignore, Ints, Network
from bnlang.model.names import spell
from bnlang.progress import Progress


class Rows(NamedTuple):
    chunk: Chunk  # with every column
    codes: dict[str, Ints]  # by node; a cell that gives no evidence is coded as missing
    empty: dict[str, np.ndarray]  # where the node's cell is empty, or marked as missing
    unknown: dict[str, np.ndarray]  # where it means no state, or several


class RowReader(Coder):
    """Reads new cases as the net's `data` blocks would, as far as the cases have the columns that those name."""

    def __init__(self, network: Network, folder: Path, cases: object, without: Collection[str] = ()) -> None:
        """`cases` is a path or a frame. The columns of the nodes `without` are not read as states."""
        declared = [source for source in network.sources if isinstance(source, DataSource)]
        if isinstance(cases, str | PathLike):
            path = Path(cases)
            declared = [each for each in declared if (folder / each.path).resolve() == path.resolve()] or declared
            # A sheet or an encoding belongs to one file, so that of one source among several would be a guess.
            opening = replace(declared[0], path=str(path)) if len(declared) == 1 else DataSource("cases", str(path))
            table = open_table(opening, network.nodes, Path())
        elif cases is None:
            raise BnlangError("expected a data frame or the path of a file of cases, not None")
        else:
            table = open_table(DataSource("cases", ""), {}, Path(), cases)
        self._network, self._seen = network, dict[str, set[int]]()
        try:
            super().__init__(table, _merged(declared, table, without), network)
        except BnlangError as error:
            error.path = error.path or table.path
            raise
        refuse_errors(self._problems, table.path)
        for found in (each for problem in self._remarks for each in problem.evidence.get("nodes", ())):
            if found["nearest"]:
                unused = f"column {show(found['nearest'])} matches no node and is not used"
                warnings.warn(f"{unused}: is it `{spell(found['node'])}`?", stacklevel=2)

    def rows(self, progress: Progress) -> Iterator[Rows]:
        for chunk in self.table.scan(range(len(self.table.header))):
            progress("predicting", chunk.share)
            rows = Rows(chunk, self._code(chunk), {}, {})
            for node, codes in rows.codes.items():
                reader = self._readers[node]
                if self.table.path is None:
                    self._seen.setdefault(node, set()).update(np.unique(codes).tolist())
                if codes.max() == reader.missing:
                    read = reader.read(chunk.cells[self.bound[node]])
                    is_unknown = read == reader.unmatched
                    for ignore, index in self._conditions:
                        if node in ignore.nodes:
                            is_unknown &= ~self._holds(ignore, index, chunk)
                    rows.empty[node], rows.unknown[node] = read == reader.missing, is_unknown
            yield rows
        if self.table.path is None:
            from bnlang.data.lost_states import lost_states

            seen = self._seen
            refuse_errors(lost_states(self, self._source, self._network, lambda node, code: code in seen.get(node, ())))


def _merged(declared: list[DataSource], table: TextTable, without: Collection[str]) -> DataSource:
    header = Header(table.header)
    bindings = {each.node: each for source in reversed(declared) for each in source.columns if header.find(each.column)}
    ignores = declared[0].ignores if len(declared) == 1 else ()
    return DataSource(
        "cases",
        "",
        missing=tuple(marker for each in declared for marker in each.missing),
        missing_in=tuple(marker for each in declared for marker in each.missing_in),
        columns=tuple(bindings.values()),
        ignores=(
            *(each for each in ignores if each.column is None or each.column in bindings or header.find(each.column)),
            Ignore(tuple(without)),
        ),
    )
