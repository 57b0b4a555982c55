"""The numbers behind a node's states, before they are cut."""

from collections.abc import Iterator

import numpy as np

from bnlang.data.batch import Batch
from bnlang.data.cases import Cases
from bnlang.data.numbers import NumberReader
from bnlang.model import Floats


def measurements(cases: Cases, node: str) -> Iterator[tuple[Batch, Floats]]:
    """Each batch with the column's numbers. NaN where the node is missing, or its cell is no number."""
    table, index = cases.coder.table, cases.coder.bound[node]
    reader, lines, numbers = NumberReader(table.decimal), [], []
    for chunk in table.scan([index]):
        texts, indices = chunk.cells[index]
        lines.append(chunk.lines)
        numbers.append(reader.numbers(texts)[indices])
    line, number = np.concatenate(lines), np.concatenate(numbers)
    for batch in cases.batches():
        is_recorded = batch.columns[node] < cases.sizes[node]
        yield batch, np.where(is_recorded, number[np.searchsorted(line, batch.lines)], np.nan)
