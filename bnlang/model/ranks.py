"""Numbering the distinct cases among columns of state codes."""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from bnlang.model.tables import Ints


def rank(columns: Iterable[Ints], cases: int) -> tuple[Ints, Ints]:
    """Each case's rank among the distinct cases in sorted order, and one case of each rank."""
    keys, bound = np.zeros(cases, np.int64), 1
    for column in columns:
        base = int(column.max(initial=0)) + 1
        if bound * base >= 2**62:
            keys, bound = np.unique(keys, return_inverse=True)[1], cases
        keys *= base
        keys += column
        bound *= base
    # Where the keys are few, counting them is several times as fast as sorting.
    is_dense = bound <= 4 * cases
    ranks = (np.cumsum(np.bincount(keys) > 0) - 1)[keys] if is_dense else np.unique(keys, return_inverse=True)[1]
    examples = np.empty(ranks.max(initial=-1) + 1, np.intp)
    examples[ranks] = np.arange(cases)
    return ranks, examples


def ranks_without_each(rows: Ints) -> list[Ints]:
    """For each column, the rows' ranks by the other columns: those before it and those after, each ranked once."""
    columns, cases = np.ascontiguousarray(rows.T), len(rows)
    none: Ints = np.zeros(cases, np.intp)
    before = accumulate(columns[:-1], lambda ranks, column: rank((ranks, column), cases)[0], initial=none)
    after = list(accumulate(columns[:0:-1], lambda ranks, column: rank((column, ranks), cases)[0], initial=none))
    return [rank((first, after.pop()), cases)[0] for first in before]
