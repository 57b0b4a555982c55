"""Sampled cases as Arrow tables and CSV."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from bnlang.data.table import Cells
from bnlang.data.writing import csv_blocks
from bnlang.model import Ints, Network


def as_table(network: Network, columns: Mapping[str, Ints]) -> Any:
    """Indices are signed, as pandas needs them."""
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
