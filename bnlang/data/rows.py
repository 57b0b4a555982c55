"""A table's rows, whole and in order, for work that answers each case and counts none."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnlang.data.coding import Coder
from bnlang.data.opening import borrowed_source, open_table, warn_of_near_misses
from bnlang.data.problems import refuse_errors
from bnlang.data.table import Chunk
from bnlang.errors import BnlangError, located
from bnlang.model import DataSource, Ignore, Ints, Network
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
        ignores = (*(declared[0].ignores if len(declared) == 1 else ()), Ignore(tuple(without)))
        with located(table.path):
            super().__init__(table, borrowed_source(declared, table, ignores), network)
        refuse_errors(self._problems, table.path)
        warn_of_near_misses(self._remarks)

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
                    for ignore in self._conditional:
                        if node in ignore.nodes:
                            is_unknown &= ~self._holds(ignore, chunk)
                    rows.empty[node], rows.unknown[node] = read == reader.missing, is_unknown
            yield rows
        if self.table.path is None:
            from bnlang.data.lost_states import lost_states

            seen = self._seen
            refuse_errors(lost_states(self, self._source, self._network, lambda node, code: code in seen.get(node, ())))
