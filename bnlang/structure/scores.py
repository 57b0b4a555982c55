"""The scores of all the families that a search asks about, on one set of cases."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.model import Network
from bnlang.model.tables import fits_table
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered, remembered_each
from bnlang.stats.independence import GTest, by_stratum, screen
from bnlang.stats.roughness import Scatter, fit_level
from bnlang.stats.rows import normalised
from bnlang.stats.tails import log_chi2_tail
from bnlang.structure.family import Family, FamilyScores, Written, narrowed, row_scatter, written

OUT_OF_REACH = -1e18  # a score below this is that of a table too large to write
_CANDIDATES = 6  # new parents that are scored for each family; more changed no result on standard nets
_SIEVE = -5.0  # in ln p: a link that shows less than this could not pay for itself
_MOST_ENTRIES = 2**16  # of a table that gains a parent: an expert could not read more
_BATCH_CELLS = 2**11  # of the families that are scored together, so that the work stays in the processor's cache


class Parents(NamedTuple):
    kept: tuple[str, ...]  # in the expert's order
    added: tuple[str, ...]


class Scores:
    """`source` has no gaps in the `columns`. A family is `free` to change if it lies wholly within them."""

    def __init__(self, expert: Network, source: CaseSource, columns: Collection[str]) -> None:
        self.expert, self.source, self.columns = expert, source, frozenset(columns)
        self._sorted = tuple(sorted(columns))
        self.free = {name for name in columns if self.columns.issuperset(expert[name].parents)}
        source.cases.families([(name, expert[name].parents) for name in self.free])
        self.tables: dict[str, Scatter] = {
            name: row_scatter(source, expert[name], expert.tolerance)
            for name in sorted(self.free)
            if expert[name].table_from is None
        }
        self.roughness = fit_level(list(self.tables.values()))
        self._known: dict[tuple[str, frozenset[str]], float] = {}

    def parents(self, child: str, parents: Collection[str]) -> Parents:
        """Those of a node without numbers are all as good as added, so that its links and new ones are scored alike."""
        own = self.expert[child].parents if self.expert[child].table_from is None else ()
        return Parents(tuple(name for name in own if name in parents), tuple(sorted(set(parents).difference(own))))

    def written(self, child: str, kept: tuple[str, ...]) -> Written:
        return written(self.source, self.expert[child], kept, self.roughness.level, self.expert.tolerance)

    def family(self, child: str, parents: Parents) -> Family:
        members = {child, *parents.kept, *parents.added}
        effects = tuple(
            narrowed(self.source, node, tuple(name for name in node.parents if name in members))
            for node in (self.expert[name] for name in parents.added if name in self.free)
            if child in node.parents and node.table_from is None
        )
        base = self.written(child, parents.kept)
        return Family(base, parents.added, effects, self.roughness.level, self.expert.tolerance)

    def score(self, child: str, names: Collection[str]) -> float:
        """ln P(the node's column | the columns of these parents)."""
        if (key := (child, frozenset(names))) not in self._known:
            self.prepare([key])
        return self._known[key]

    def prepare(self, wanted: Iterable[tuple[str, frozenset[str]]]) -> None:
        """Score these families together, which is several times as fast as one by one."""
        pending: dict[tuple[str, frozenset[str]], Family] = {}
        for key in wanted:
            if key not in self._known:
                family = self.family(key[0], self.parents(*key))
                if not (family.added or family.base.posterior.shares_rows):
                    self._known[key] = family.base.score
                elif family.added and self._is_too_large(*key):
                    self._known[key] = 2 * OUT_OF_REACH
                else:
                    pending[key] = family
        self._known.update(zip(pending, _scores(self.source, list(pending.values())), strict=True))

    def _is_too_large(self, child: str, names: Collection[str]) -> bool:
        table, shape = self.expert[child].distribution, self.source.shape(names)
        states = table.rows.shape[1]
        most = max(_MOST_ENTRIES, 8 * math.prod(table.parent_shape) * states)
        return not table.rows_combine and (math.prod(shape) * states > most or not fits_table(shape, states))

    def cases(self) -> float:
        return float(self.source.family(self._sorted[0], ())[1].sum()) if self._sorted else 0.0

    def candidates(self, child: str, names: Collection[str]) -> tuple[str, ...]:
        """The columns that are likeliest to tell more about the node."""
        kept, added = self.parents(child, names)
        return _candidates(self.source, child, (*kept, *added), self._sorted, self.expert.tolerance)


@remembered_each
def _scores(source: CaseSource, families: Sequence[Family]) -> list[float]:
    source.cases.families([(each.base.node.name, each.parents) for each in families])
    counted = [source.family(each.base.node.name, each.parents) for each in families]
    batches: dict[tuple[int, int], list[int]] = {}
    cells: Counter[int] = Counter()
    for index, (_, counts) in enumerate(counted):
        cells[states := counts.shape[1]] += counts.size
        batches.setdefault((states, cells[states] // _BATCH_CELLS), []).append(index)
    scores = np.zeros(len(families))
    for batch in batches.values():
        scores[batch] = FamilyScores(source, [families[i] for i in batch], [counted[i] for i in batch]).scores
    return list(scores.tolist())


@remembered
def _candidates(
    source: CaseSource, child: str, parents: tuple[str, ...], columns: tuple[str, ...], tolerance: float
) -> tuple[str, ...]:
    """By the better of two tests: G within the rows, and Mantel and Haenszel's on their sum."""
    cases, names = source.cases, [name for name in columns if name != child and name not in parents]
    counts = source.family(child, parents)[1]
    if not (names and counts.size):
        return ()
    shares, states, sizes = normalised(counts), counts.shape[1], counts.sum(1, keepdims=True)
    row, state = counts.nonzero()
    residuals = ((state[:, None] == np.arange(states)) - shares[row]).T
    found = []
    for (_, _, others), crossed in cases.crossed(cases.in_pieces(child, parents, names)):
        offsets, strata, scale = crossed.offsets, crossed.strata, sizes.sum() / crossed.family.counts.sum()
        cells, widths = crossed.cells * scale, offsets[1:] - offsets[:-1]
        by_value = by_stratum(cells, strata)
        variance = (shares * (1 - shares)).T @ (by_value * (1 - by_value / sizes))
        z2, df = ((residuals @ cells) ** 2 / (variance + 0.3)).sum(0), (states - 1) * (widths - 1)
        pooled = log_chi2_tail(np.add.reduceat(z2, offsets[:-1]) * df / (states * widths), df)
        log_p = np.minimum(screen(cells, strata, offsets), pooled).round(6)
        for i in np.argsort(log_p, kind="stable")[:_CANDIDATES].tolist():
            if log_p[i] < _SIEVE:
                found.append((log_p[i], others[i], crossed.dense(i) * scale))
    best = sorted(found, key=lambda each: each[:2])[:_CANDIDATES]
    return tuple(name for _, name, table in best if GTest(table).matters(tolerance))
