"""Which cases a row rests on. A row that has learned from cases bears their fingerprint as a mark, in `blended`."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

import numpy as np

from bnlang.model import ANY, Floats, Marks, Network, Node
from bnlang.model.tables import configurations
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import config_weights, with_parents
from bnlang.sources.source import Source

Standing = Literal["new", "seen", "grown", "unknown"]

OVERLAPS = {
    "seen": "The net's numbers rest on these cases, or on some of them, so agreement with them is no support.",
    "unknown": "The net's numbers rest on cases. Agreement is support only if these are other ones.",
}

THESE_CASES = ""  # in a repair, for the fingerprint of its source: that takes a pass over the file, so it waits
_COINCIDENCE = 1e-3  # if a fresh sample is this likely to equal an old one, their being equal proves nothing
_TAKEN_PRIOR = 0.5  # the pseudo-count in a row that is taken from cases


def standing(marks: Collection[str], source: Source) -> Standing:
    """How a source's cases stand to a row with these marks.

    - `new`: the row rests on no cases, or the source has none.
    - `seen`: it rests on these very cases.
    - `grown`: the file begins with all that it rests on, up to `source.cases.end_of(marks)`. The rest is new.
    - `unknown`: the cases may be new, or old ones corrected, sorted or joined. Only the user can say.
    """
    if not (marks and (own := source.as_cases())):
        return "new"
    cases = own.cases
    is_seen = cases.fingerprint in marks
    end = math.inf if is_seen else cases.end_of(marks)
    if end is None or cases.chance_of_repeat(end) > _COINCIDENCE:
        return "unknown"
    return "seen" if is_seen else "grown"


def overlap(network: Network, source: Source, nodes: Iterable[str]) -> Standing:
    """The same for whole tables: `seen` if any row rests on some of the cases, and `new` if none can."""
    rows = {marks for name in nodes for marks in network[name].distribution.blended}
    found = {standing(marks, source) for marks in rows}
    return "seen" if found & {"seen", "grown"} else "unknown" if "unknown" in found else "new"


def blended(node: Node, batches: Mapping[str, Mapping[int, Floats]], fade: float = 1.0) -> Node:
    """The posterior means (s·θ + counts) / (s + n), with `ess` s + n, where s is a row's `ess` times `fade`.

    `batches` holds new counts by fingerprint, then by written row. Each row that it names gets the mark, even if it
    has no new case. Rows without an `ess` are exact, and stay.
    """
    old = node.distribution
    rows, ess, marks = old.rows.copy(), old.ess.copy(), list(old.marks)
    for row in np.flatnonzero(np.isfinite(ess)).tolist():
        own = {mark: by_row[row] for mark, by_row in batches.items() if row in by_row}
        marks[row] = _union([marks[row], own])
        if any(counts.any() for counts in own.values()):
            total = fade * ess[row] * rows[row] + sum(own.values())
            rows[row], ess[row] = total / total.sum(), round(total.sum(), 2)
    return node.with_table(rows=rows, ess=ess, blended=tuple(marks))


def inherited(network: Network, repair: Node) -> Node:
    """`repair`, where each row has the least `ess` and all the marks of the net's rows that it stands for."""
    old, origins = network[repair.name].distribution, _origins(network, repair)
    worth, marks = old.ess.tolist(), old.marks
    ess = np.array([min((worth[row] for row in rows), default=min(worth)) for rows in origins])
    borne = tuple(_union(marks[row] for row in rows) for rows in origins)
    return repair.with_table(ess=ess, blended=borne)


def taken(network: Network, source: Source | None, repair: Node, relinked: Iterable[Node] = ()) -> Node:
    """`repair` as it is to be written. A row with the cases' numbers is worth those cases, and rests on them alone.

    `relinked` are all that change their parents with it, since half of a reversal is a cycle.
    """
    if network[repair.name].table_from is not None:  # only its parents are written
        return repair
    if not (source and (source := source.as_cases())):
        return inherited(network, repair)
    if any(THESE_CASES in marks for marks in repair.distribution.blended):
        mark, borne = source.cases.fingerprint, repair.distribution.blended
        return repair.with_table(blended=tuple(_union([[each or mark for each in marks]]) for marks in borne))
    repair = inherited(network, repair)
    name, new, changed = repair.name, repair.distribution, _changed(network, source, repair)
    sizes = np.zeros(len(new.rows))
    if source.recorded.issuperset(repair.family):  # the complete cases: too few if anything, and no inference
        sizes = new.equivalent_counts(*source.family(name, repair.parents)).sum(1)
    if not sizes.any():
        sizes = source.refit(network.with_nodes(*relinked, repair))[name].distribution.ess - 1
    is_taken = changed & (sizes > 1e-6)
    ess = np.where(is_taken, (sizes + _TAKEN_PRIOR).round(2), new.ess)
    marks = tuple((source.cases.fingerprint,) if own else kept for own, kept in zip(is_taken, new.marks, strict=True))
    return repair.with_table(ess=ess, blended=marks)


def _origins(network: Network, repair: Node) -> list[list[int]]:
    """For each row of `repair`, the net's rows that apply where it does. A new cause has none."""
    node = network[repair.name]
    old, new = node.distribution, repair.distribution
    if new.rows_combine:
        before = {cause: row for row, cause in enumerate(_causes(node))}
        return [[before[cause]] if cause in before else [] for cause in _causes(repair)]
    if old.rows_combine:
        return [list(range(len(old.rows)))] * len(new.rows)
    parents = list(dict.fromkeys((*repair.parents, *node.parents)))
    configs = configurations(network.shape(parents))
    ours, theirs = new.row_of(configs[:, : len(repair.parents)]), configs[:, list(map(parents.index, node.parents))]
    found: list[list[int]] = [[] for _ in new.rows]
    for pair in sorted(set((ours.astype(np.int64) * len(old.rows) + old.row_of(theirs)).tolist())):
        found[pair // len(old.rows)].append(pair % len(old.rows))
    return found


def _causes(node: Node) -> list[frozenset[tuple[str, int]]]:
    pairs = (zip(node.parents, pattern, strict=True) for pattern in node.distribution.patterns.tolist())
    return [frozenset(pair for pair in row if pair[1] != ANY) for row in pairs]


def _changed(network: Network, source: CaseSource, repair: Node) -> np.ndarray:
    """The rows of `repair` that are not the net's own, repeated for a new parent or averaged over an old one."""
    node, new = network[repair.name], repair.distribution
    if new.rows_combine:
        own = [node.distribution.rows[rows[0]] if rows else np.nan for rows in _origins(network, repair)]
        return np.array([not np.allclose(*pair, rtol=1e-9, atol=0) for pair in zip(own, new.rows, strict=True)])
    is_merged = not set(node.parents) <= set(repair.parents) and source.recorded.issuperset(node.family)
    weights = config_weights(node.distribution, *source.family(node.name, node.parents)) if is_merged else None
    stated = with_parents(network, node, repair.parents, weights).distribution.dense
    differs = ~np.isclose(stated, new.dense, rtol=1e-9, atol=0).all(-1)
    return np.bincount(new.assignment.ravel(), differs.ravel(), len(new.rows)) > 0


def _union(marks: Iterable[Iterable[str]]) -> Marks:
    return tuple(dict.fromkeys(mark for each in marks for mark in each))
