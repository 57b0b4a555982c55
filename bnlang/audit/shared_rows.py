"""Whether the configurations that share a written row are alike, as `*` and `else` say that they are.

An `ess` forgives the row's numbers, but not this: however unsure the row is, it is one row.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.claims import Strata, correction
from bnlang.audit.finding import Finding
from bnlang.audit.rules import disputed_table
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import ANY, Node
from bnlang.model.names import spell
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.rows import distinct

if TYPE_CHECKING:
    from bnlang.structure.best import Best


def uneven(copy: WorkingCopy) -> list[str]:
    """The nodes whose cases vary with a parent in rows that ignore it."""
    return [name for name, node in copy.tables.items() if _ignored(copy, node, node.parents, node.parents)]


def disputes(copy: WorkingCopy, best: "Best", worth: float) -> Iterator[Dispute]:
    """Given the parents that the search has added, for which a parent may only have stood in."""
    from bnlang.structure.tables import revised

    for name, node in copy.tables.items():
        kept, added = best.scores.parents(name, best.graph[name])
        # Given a parent that has become a child, any other could seem to matter.
        if name not in best.scores.free or any(name in best.graph[parent] for parent in node.parents):
            continue
        given = (*node.parents, *added)
        accepted: dict[int, int] = {}
        for row in np.flatnonzero((node.distribution.patterns == ANY).any(1)).tolist():
            index = covering(
                copy.expert, copy.source.name, disputed_table.NAME, (name,), node.distribution.patterns[row].tolist()
            )
            accepted |= {} if index is None else {row: index}
        if whole := _ignored(copy, node, given, kept):
            rest = _ignored(copy, node, given, kept, tuple(accepted)) if accepted else whole
            parent, strata = rest or whole
            rows = _uneven_rows(node, strata)
            repair = revised(best.scores, best.observed, name, node.parents, worth, accepted if rest else (), rows)
            resolve = partial(_resolve, node, repair, given, parent, strata)
            gain = (strata.test.statistic - strata.test.df) / 2
            yield Dispute(
                disputed_table.NAME, (name,), gain, node.family, resolve, None if rest else min(accepted.values())
            )


def _ignored(
    copy: WorkingCopy, node: Node, parents: tuple[str, ...], tested: tuple[str, ...], skipped: tuple[int, ...] = ()
) -> tuple[str, Strata] | None:
    table = node.distribution
    if table.rows_combine or not (table.patterns == ANY).any():
        return None
    found = [(name, _within_rows(copy.source, node, parents, name, skipped)) for name in sorted(tested)]
    shown = [
        (name, strata)
        for name, strata in found
        if strata.test.df
        and strata.test.is_significant(copy.levels.missing)
        and strata.test.matters(copy.expert.tolerance)
    ]
    return max(shown, key=lambda each: each[1].test.statistic - each[1].test.df, default=None)


@remembered
def _within_rows(
    source: CaseSource, node: Node, parents: tuple[str, ...], parent: str, skipped: tuple[int, ...]
) -> Strata:
    """The cases arranged to test one parent, given the others and the written row."""
    configs, counts = source.family(node.name, parents)
    row, axis = node.distribution.row_of(configs[:, : len(node.parents)]), parents.index(parent)
    kept = ~np.isin(row, skipped)
    configs, counts, row = configs[kept], counts[kept], row[kept]
    strata, stratum = distinct(np.c_[np.delete(configs, axis, axis=1), row])
    shape = len(strata), len(node.states), source.cases.sizes[parent]
    return Strata(configs, counts, stratum, configs[:, axis], shape, correction(source, node.name, parents, parent))


def _uneven_rows(node: Node, strata: Strata) -> list[int]:
    """The written rows that carry most of the dependence, the worst first."""
    statistics, df = strata.test.by_stratum
    excess = ((statistics - df) / np.bincount(strata.stratum))[strata.stratum]
    by_row = np.bincount(node.distribution.row_of(strata.configs[:, : len(node.parents)]), excess)
    return [row for row in np.argsort(-by_row).tolist() if by_row[row] >= by_row.max() / 4]


def _resolve(
    node: Node, repair: Node, parents: tuple[str, ...], parent: str, strata: Strata, copy: WorkingCopy
) -> Finding:
    test = strata.test
    copy.tables.pop(node.name, None)
    copy.claims.pop(node.name, None)
    if copy.network[node.name].parents == node.parents:
        copy.repair(repair)
    label = (
        f"this row ignores {spell(parent)}, and the cases vary with it: "
        f"G = {test.statistic:,.1f} on {test.df} df, {wording.p_value(test.log_p)}"
    )
    counts = node.distribution.row_counts(*copy.source.family(node.name, node.parents))
    labels = dict.fromkeys(_uneven_rows(node, strata), label)
    found = disputed_table.counted(copy.source, copy.expert, repair, labels, 0, counts, test.log_p)
    notes = wording.contrast(copy.expert, node.name, parents, parent, strata)[0]
    help = wording.overrule("split the rows", found.rule, found.subject)
    return replace(found.adding(*notes, ignores=parent), related=(), help=help, ignores=parent)
