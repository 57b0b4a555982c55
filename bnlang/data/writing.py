"""Cases as CSV that a spreadsheet shows and never runs, and as Parquet."""

import gzip
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bnlang.data.table import Cells
from bnlang.errors import BnlangError
from bnlang.files import replacing
from bnlang.model import Ints, Network

Columns = Sequence[Cells]

EXTENSIONS = (".csv", ".csv.gz", ".parquet")
FUSED_TEXTS = 256  # neighbouring columns are written as one while their texts combine in at most this many ways
_FORMULA = re.compile(r"(?![-+](?:\d++[.,]?\d*+|[.,]\d++)(?:[eE][-+]?\d+)?\Z)\s*[-+=@].", re.DOTALL)
_QUOTED = re.compile('[",;\t\r\n]')
_DOUBTFUL = re.compile('[-+=@",;\t\r\n]')


def check_extension(path: Path) -> None:
    if not path.name.lower().endswith(EXTENSIONS):
        raise BnlangError("cannot write cases with this extension: use .csv, .csv.gz or .parquet", path=path)


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run the text, and not show it."""
    return _FORMULA.match(text) is not None


def write_csv(path: Path, blocks: Iterable[bytes]) -> None:
    """In one step. Each block is written on another thread while the next is made."""
    with (
        replacing(path) as draft,
        draft.open("wb") as raw,
        gzip.GzipFile("", "wb", 1, raw, mtime=0) if path.suffix.lower() == ".gz" else raw as stream,
        ThreadPoolExecutor(1) as writer,
    ):
        writing = writer.submit(stream.write, b"")
        for block in blocks:
            writing.result()
            writing = writer.submit(stream.write, block)
        writing.result()


def write_parquet(path: Path, tables: Iterator[Any]) -> None:
    """In one step, from one Arrow table or more."""
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    with replacing(path) as draft, ParquetWriter(draft, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def as_table(network: Network, columns: Mapping[str, Ints]) -> Any:
    """Coded cases as an Arrow table. Indices are signed, as pandas needs them."""
    arrays = {}
    for name, codes in columns.items():
        signed = np.min_scalar_type(-len(network[name].states))
        indices = codes.view(signed) if codes.itemsize == signed.itemsize else codes.astype(signed)
        arrays[name] = pa.DictionaryArray.from_arrays(indices, network[name].states, safe=False)
    return pa.table(arrays)


def as_csv(
    network: Network, batches: Iterable[Mapping[str, Ints]], shown: Callable[[str], str] | None = None
) -> Iterator[bytes]:
    cells = ([Cells(list(node.states), batch[name]) for name, node in network.nodes.items()] for batch in batches)
    return csv_blocks(list(network.nodes), cells, shown=shown)


def csv_blocks(
    header: Sequence[str], batches: Iterable[Columns], separator: str = ",", shown: Callable[[str], str] | None = None
) -> Iterator[bytes]:
    """The header, then each batch: one gather from the texts of a few columns at a time, separators included."""
    yield (separator.join(_escaped(header, shown)) + "\n").encode()
    for columns in batches:
        rows = len(columns[0].indices)
        groups: list[list[Cells]] = []
        for cells in columns:
            if groups and math.prod(len(each.values) for each in (*groups[-1], cells)) <= min(FUSED_TEXTS, rows):
                groups[-1].append(cells)
            else:
                groups.append([cells])
        texts: list[bytes] = []
        picks = np.empty((len(groups), rows), np.int32)
        for pick, group in zip(picks, groups, strict=True):
            pick[:] = group[0].indices
            for cells in group[1:]:
                pick *= len(cells.values)
                pick += cells.indices
            pick += len(texts)
            end = "\n" if group is groups[-1] else separator
            combined = product(*(_escaped(cells.values, shown) for cells in group))
            texts += [(separator.join(row) + end).encode() for row in combined]
        # From buffers, because `pa.array` would import pandas, which takes longer than drawing a million cases.
        ends = np.fromiter(chain([0], map(len, texts)), np.int64).cumsum()
        pieces = pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(texts)))
        indices = pa.Array.from_buffers(pa.int32(), picks.size, [None, pa.py_buffer(picks.T.ravel())])
        _, offsets, content = pieces.take(indices).buffers()
        yield content[: np.frombuffer(offsets, np.int64)[picks.size]]


def _escaped(texts: Sequence[str], shown: Callable[[str], str] | None) -> Sequence[str]:
    texts = list(map(shown, texts)) if shown else texts
    return list(map(_cell, texts)) if _DOUBTFUL.search("".join(texts)) else texts


def _cell(text: str) -> str:
    """A tab keeps a formula from being run, and bnlang's reader trims it."""
    if is_formula(text) and text[0] != "\t":
        text = "\t" + text
    return '"' + text.replace('"', '""') + '"' if _QUOTED.search(text) else text
