"""The cases that a stated 0 forbids."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from bnlang.data import Batch
from bnlang.data.batch import join
from bnlang.model import Ints, Node
from bnlang.sources.cases import MOST_PATTERNS, CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.rows import distinct

_MOST_ENTRIES = 2**20


def _is_forbidden(node: Node, columns: Mapping[str, Ints], size: int) -> NDArray[np.bool_]:
    """A case that lacks a parent is forbidden if it is so whatever that parent is."""
    table, states = node.distribution, len(node.states)
    sizes = (*table.parent_shape, states)  # the state past the last is the missing one
    codes = [columns.get(name, np.full(size, gap)) for name, gap in zip(node.family, sizes, strict=True)]
    if math.prod(each + 1 for each in sizes) <= _MOST_ENTRIES:
        possible = table.dense > 0
        for axis in range(len(sizes)):
            possible = np.concatenate([possible, possible.any(axis, keepdims=True)], axis)
        return np.asarray(~possible[tuple(codes)])
    cells, index = distinct(np.stack(codes, axis=1))
    found = np.asarray((cells < sizes).all(1))
    whole = cells[found].astype(np.intp)
    found[found] = table.probabilities(whole[:, :-1])[np.arange(len(whole)), whole[:, -1]] == 0
    return np.asarray(found[index])


@remembered
def forbids_any(source: CaseSource, node: Node) -> bool:
    if not source.covers(node.name) or node.distribution.rows.all():
        return False
    if source.recorded.issuperset(node.parents):
        counted = source.cases.family(node.name, node.parents)
        if counted.counts[node.distribution.probabilities(counted.configs) == 0].any():
            return True
    return incomplete_case(source, node) is not None


@remembered
def incomplete_case(source: CaseSource, node: Node) -> dict[str, int] | None:
    """The recorded cells of a case that lacks a parent, and that the table forbids."""
    if source.complete.issuperset(node.parents) or not source.covers(node.name) or node.distribution.rows.all():
        return None
    cases = source.sample(tuple(filter(source.covers, node.family)), MOST_PATTERNS)
    is_recorded = cases.codes < source.shape(cases.nodes)
    found = _is_forbidden(node, dict(zip(cases.nodes, cases.codes.T, strict=True)), len(cases))
    if not (found := found & (is_recorded.sum(1) < len(node.family))).any():
        return None
    cells = zip(cases.nodes, cases.codes[found.argmax()].tolist(), is_recorded[found.argmax()], strict=True)
    return {name: state for name, state, is_known in cells if is_known}


@remembered
def forbidden_cases(source: CaseSource, node: Node, most: int) -> Batch | None:
    """With their counts as weights. None if there are more than `most`."""
    parts: list[Batch] = []
    for batch in source.cases.batches():
        found = batch.take(np.flatnonzero(_is_forbidden(node, batch.columns, len(batch))))
        parts.append(Batch(found.columns, source.design.counts(found), found.lines))
        if (most := most - parts[-1].count()) < 0:
            return None
    return join(parts)


@remembered
def without_lines(source: CaseSource, lines: tuple[int, ...]) -> CaseSource:
    return source.mapped(lambda batch: batch.where(~np.isin(batch.lines, lines)))
