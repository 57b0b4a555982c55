"""A node with more cuts: each state that they divide keeps its name for one piece, and its rows are shared out."""

from dataclasses import replace

import numpy as np

from bnlang.audit.finding import Recut
from bnlang.model import ANY, Floats, Ints, Network, Node, Table
from bnlang.sources.discretisation import Cuts, FineBins
from bnlang.sources.provenance import THESE_CASES
from bnlang.stats.rows import normalised
from bnlang.wording import numeral

_PRIOR = 2.0  # the cases that the expert's row is worth in a piece of its state


def split(network: Network, name: str, bins: FineBins, cuts: Cuts) -> Recut | None:
    """`cuts` include the node's own. None if a table that must change is not written as plain rows."""
    node = network[name]
    written = [network[each] for each in (name, *network.children[name]) if network[each].table_from is None]
    if not all(type(each.distribution) is Table and bins.records(each.family) for each in written):
        return None
    lows = [-np.inf, *cuts][:: -1 if node.descending else 1]
    origins = np.array([node.state_at(low) for low in lows])
    is_new = np.array([low in cuts and low not in node.cuts for low in lows])
    states = tuple(
        f"{node.states[origin]}_from_{numeral(low)}".replace(".", "_").replace("-", "minus")
        if new
        else node.states[origin]
        for origin, low, new in zip(origins, lows, is_new, strict=True)
    )
    if len(set(states)) < len(states):
        return None

    finer = replace(node, states=states, cuts=cuts)
    if node in written:
        finer = replace(
            finer, distribution=_shared_out(node.distribution.as_table(), origins, *bins.family(node.family, cuts))
        )
    children = (
        _with_pieces(each, name, origins, is_new, *bins.family(each.family, cuts))
        for each in written
        if each is not node
    )
    return Recut(finer, tuple(children))


def _shared_out(table: Table, origins: Ints, configs: Ints, counts: Floats) -> Table:
    """The pieces of a state add up to the expert's number."""
    by_row = np.zeros((len(table.rows), len(origins)))
    np.add.at(by_row, table.row_of(configs), counts)
    same = origins[:, None] == origins
    overall = counts.sum(0) + 1
    by_row += _PRIOR * overall / (overall @ same)
    rows = table.rows[:, origins] * by_row / (by_row @ same)
    return replace(table, rows=rows, blended=tuple((*marks, THESE_CASES) for marks in table.marks))


def _with_pieces(
    child: Node, parent: str, origins: Ints, is_new: Ints, configs: Ints, counts: Floats
) -> tuple[Node, tuple[int, ...]]:
    """Each row that serves a split state is preceded by one for each piece, with the numbers of its cases."""
    old, axis = child.distribution.as_table(), child.parents.index(parent)
    divided, kept = set(origins[is_new].tolist()), np.flatnonzero(~is_new)
    patterns, sources, is_piece = [], [], []
    for row, pattern in enumerate(old.patterns.tolist()):
        served = set(np.nonzero(old.assignment == row)[axis].tolist())
        entries = [(state, True) for state, origin in enumerate(origins.tolist()) if origin in served & divided]
        if served - divided:
            entries.append(
                (ANY if pattern[axis] == ANY else int(kept[np.flatnonzero(origins[kept] == pattern[axis])[0]]), False)
            )
        patterns += [[*pattern[:axis], state, *pattern[axis + 1 :]] for state, _ in entries]
        sources += [row] * len(entries)
        is_piece += [own for _, own in entries]
    shape = (*old.parent_shape[:axis], len(origins), *old.parent_shape[axis + 1 :])
    table = Table(shape, np.array(patterns, old.patterns.dtype), old.rows[sources], old.ess[sources])
    found = table.row_counts(configs, counts)
    is_taken = np.array(is_piece) & found.any(1)
    rows = np.where(is_taken[:, None], normalised(found + _PRIOR * table.rows), table.rows)
    ess = np.where(is_taken, (found.sum(1) + _PRIOR).round(2), table.ess)
    marks = tuple((*old.marks[row], *[THESE_CASES] * own) for row, own in zip(sources, is_taken.tolist(), strict=True))
    return replace(child, distribution=replace(table, rows=rows, ess=ess, blended=marks)), tuple(sources)
