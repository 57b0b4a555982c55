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
        reader.observe(texts)
        values = reader.plain(texts)
        for at in np.flatnonzero(~np.isfinite(values)).tolist():
            values[at] = found.pop() if len(found := reader.read(texts[at])) == 1 else np.nan
        lines.append(chunk.lines)
        numbers.append(values[indices])
    line, number = np.concatenate(lines), np.concatenate(numbers)
    for batch in cases.batches():
        is_recorded = batch.columns[node] < cases.sizes[node]
        yield batch, np.where(is_recorded, number[np.searchsorted(line, batch.lines)], np.nan)
