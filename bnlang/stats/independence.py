"""Tests of B ⊥ A | C. A table has the axes (strata of C, states of B, states of A)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bnlang.model import Floats, Ints
from bnlang.stats.rows import distinct, equivalence_margin, normalised, pooled, xlogy
from bnlang.stats.saddlepoint import Terms
from bnlang.stats.tails import log_chi2_tail
from bnlang.urgency import give_way

_DENSE_EXPECTATION = 10  # a 2×2 piece whose smallest cell expects this many cases counts as χ²₁
_MOST_POOLED = 400  # cells of one stratum, whose covariance is inverted; with more, G stands in
_LONGEST_SUPPORT = 400  # of a sparse piece, whose mean is below 10
_MOST_PIECES = 2**15  # whose distributions are worked out one by one


def _sum_xlogx(x: Floats) -> Floats:
    return np.asarray(np.einsum("rt,rt->t", x, np.log(np.maximum(x, 1))))


def stratified(configs: Ints, counts: Floats, given: int) -> Floats:
    """A family's counts as such a table: the first `given` parents are C, and the others together are A."""
    (strata, stratum), (values, value) = distinct(configs[:, :given]), distinct(configs[:, given:])
    table = np.zeros((len(strata), counts.shape[1], len(values)))
    table[stratum, :, value] = counts
    return table


def screen(counts: Ints | Floats, strata: Ints, offsets: Ints) -> Floats:
    """A rough ln p for many variables A at once. It is the smaller of G's and Pearson's χ² tails, and errs on the side
    of significance in sparse tables.

    `counts` has a row for each state of B in each stratum, or only for those with cases: `strata` says how many. The
    states of the variables lie side by side in its columns, from their `offsets`.
    """
    starts, widths, sizes = offsets[:-1], offsets[1:] - offsets[:-1], strata[strata > 1]
    cells = counts[(strata > 1).repeat(strata)].astype(float)  # a stratum with one state of B shows nothing
    give_way()
    by_a, by_b = by_stratum(cells, sizes), np.add.reduceat(cells, starts, axis=1)
    total = by_stratum(by_b, sizes)
    give_way()
    g = np.add.reduceat(_sum_xlogx(cells) - _sum_xlogx(by_a), starts) - _sum_xlogx(by_b) + _sum_xlogx(total)
    give_way()
    cells *= cells
    cells /= np.maximum(by_b, 1).repeat(widths, axis=1)
    cells = by_stratum(cells, sizes) / np.maximum(by_a, 1)
    pearson = (total * (np.add.reduceat(cells, starts, axis=1) - 1)).sum(0)
    seen_a, seen_b = np.add.reduceat(by_a > 0, starts, axis=1, dtype=int), by_stratum(np.sign(by_b), sizes)
    df = (np.maximum(seen_a - 1, 0) * np.maximum(seen_b - 1, 0)).sum(0)
    return log_chi2_tail(np.maximum(2 * g, pearson), df)


def by_stratum(rows: Floats, sizes: Ints) -> Floats:
    """The sums of runs of rows, none of them empty. `reduceat` takes several times as long along this axis."""
    firsts, shortest = sizes.cumsum() - sizes, sizes.min(initial=2)
    sums: Floats = rows[firsts]
    for step in range(1, sizes.max(initial=0)):
        longer = slice(None) if step < shortest else np.flatnonzero(sizes > step)
        sums[longer] += rows[firsts[longer] + step]
    return sums


def informative(table: Floats | Ints) -> Floats:
    """A smaller table with the same test: without strata that show nothing, and with B's empty states left off."""
    is_seen = np.einsum("sba->sb", table) > 0
    strata = np.flatnonzero((seen := is_seen.sum(1)) > 1)
    states = np.argsort(~is_seen[strata], axis=1, kind="stable")[:, : seen.max(initial=0)]
    return table[strata[:, None], states].astype(float)


@dataclass(frozen=True)
class GTest:
    """The likelihood-ratio test of conditional independence: G = 2 Σ O ln(O / E) (Agresti, 2013, §3.2)."""

    table: Floats

    @property
    def _margins(self) -> tuple[Floats, Floats]:
        """(strata, states) of B and of A. Along short axes, `einsum` is several times as fast as `sum`."""
        return np.einsum("sba->sb", self.table), np.einsum("sba->sa", self.table)

    @property
    def expected(self) -> Floats:
        by_b, by_a = self._margins
        return np.asarray(np.einsum("sb,sa->sba", by_b, by_a) / np.einsum("sa->s", by_a).clip(1e-300)[:, None, None])

    @cached_property
    def by_stratum(self) -> tuple[Floats, Ints]:
        """Each stratum's G, and its degrees of freedom without its empty rows and columns."""
        g = 2 * np.einsum("sba->s", xlogy(self.table, self.table / np.maximum(self.expected, 1e-300)))
        seen_b, seen_a = (np.maximum(np.einsum("sk->s", each > 0, dtype=int) - 1, 0) for each in self._margins)
        return np.maximum(g, 0), seen_b * seen_a

    @cached_property
    def statistic(self) -> float:
        return float(self.by_stratum[0].sum())

    @cached_property
    def df(self) -> int:
        return int(self.by_stratum[1].sum())

    @cached_property
    def log_p(self) -> float:
        """The tail of G given the margins, from Lancaster's partition into independent 2×2 pieces."""
        table = self.table[self.by_stratum[1] > 0]
        along = np.cumsum(table, axis=2)
        r, c, n = along[:, 1:, 1:], np.cumsum(table, axis=1)[:, 1:, 1:], np.cumsum(along, axis=1)[:, 1:, 1:]
        r, c = np.minimum(r, n - r), np.minimum(c, n - c)
        free = (r > 0) & (c > 0)
        sparse = free & (r * c < _DENSE_EXPECTATION * n)
        # Effective counts are fractional, and are taken to the nearest table of whole ones that can vary.
        low, high = (np.rint(each[sparse]).clip(min=1) for each in (np.minimum(r, c), np.maximum(r, c)))
        margins = np.stack([low, high, np.maximum(np.rint(n[sparse]), 2 * high)], axis=1).astype(np.int64)
        return _pieces(margins, int(free.sum()) - len(margins)).log_tail(self.statistic)

    def applied_to(self, table: Floats) -> "GTest":
        """The test of another table of the same cases, with the same correction for their design."""
        return replace(self, table=table)

    def is_significant(self, log_level: float) -> bool:
        """Whether ln p ≤ log_level, without the saddlepoint where the answer is plain."""
        if self.statistic / 2 + 3 < -log_level:
            return False
        return self.statistic > 4 * (self.df - log_level) + 40 or self.log_p <= log_level

    def pooled(self) -> tuple[float, int]:
        """The Cochran-Mantel-Haenszel χ² of general association, and its degrees of freedom (Agresti, 2013, §8.4).

        It sums over the strata, so it sees an effect that they share even where each has few cases.
        """
        if self.table[0].size > _MOST_POOLED:
            return self.statistic, self.df
        cases = self.table.sum((1, 2))
        spreads = []
        for margins in (normalised(self.table.sum(2)), normalised(self.table.sum(1))):
            spreads.append(margins[:, :, None] * np.eye(margins.shape[1]) - margins[:, :, None] * margins[:, None])
        excess = (self.table - self.expected).sum(0).ravel()
        weights = (cases > 1) * cases**2 / np.maximum(cases - 1, 1e-9)
        covariance = np.einsum("s,sij,skl->ikjl", weights, *spreads, optimize=True).reshape(len(excess), -1)
        solution, _, df, _ = np.linalg.lstsq(covariance, excess, 1e-9)
        return float(excess @ solution), int(df)

    def typical(self) -> tuple[int, int, int, int]:
        """A stratum, a state of B, and the states of A in which it is commonest and rarest there.

        Of the strata that show the dependence clearly, it is the one in which those two have most cases.
        """
        z = ((self.table - (expected := self.expected)) / np.sqrt(np.maximum(expected, 1))).round(9)
        strata, by_a = np.arange(len(z)), self.table.sum(1)
        states = z.max(2).argmax(1) * (z.shape[1] > 2)
        own = z[strata, states]
        high, low = np.where(by_a > 0, own, -np.inf).argmax(1), np.where(by_a > 0, own, np.inf).argmin(1)
        shown = self.by_stratum[0] - self.by_stratum[1]
        is_clear = shown >= min(shown.max(), shown.max() / 3)
        best = int(np.where(is_clear, np.minimum(by_a[strata, high], by_a[strata, low]), -1).argmax())
        return best, int(states[best]), int(high[best]), int(low[best])

    def matters(self, tolerance: float) -> bool:
        """Whether differences beyond the tolerance carry a fair part of the dependence."""
        by_a, expected = self._margins[1][:, None], self.expected
        gap = np.abs(self.table - expected)
        weight = gap**2 / np.maximum(expected, 1e-300)
        beyond = gap > by_a * equivalence_margin(expected / np.maximum(by_a, 1e-300), tolerance)
        return bool(weight[beyond].sum() > weight.sum() / 4)


def _pieces(margins: Ints, dense: int) -> Terms:
    """The distribution of G in 2×2 tables with the margins (smaller, larger, total)."""
    alike = margins
    if len(margins) > _MOST_PIECES:  # those whose margins are within a few percent stand as one, at their mean
        logs = np.log(margins[:, 1:])
        alike = np.c_[margins[:, 0], (32 * (logs[:, 1] - logs[:, 0])).astype(int), (4 * logs[:, 1]).astype(int)]
    kind = distinct(alike)[1]
    repeats = np.bincount(kind).astype(float)
    kinds = pooled(kind, margins, len(repeats)) / repeats[:, None]
    lengths = np.minimum(kinds[:, 0].astype(int), _LONGEST_SUPPORT) + 1
    starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
    r, c, n = np.repeat(kinds, lengths, axis=0).T
    y = (np.arange(len(starts)) - starts).astype(float)
    ratio = np.where(y > 0, (r - y + 1) * (c - y + 1) / np.maximum(y * (n - r - c + y), 1), 1)  # hypergeometric
    log_mass = np.cumsum(np.log(ratio))
    cells = ((y, r * c), (r - y, r * (n - c)), (c - y, (n - r) * c), (n - r - c + y, (n - r) * (n - c)))
    g = 2 * np.sum([xlogy(count, count * n / product) for count, product in cells], axis=0)
    return Terms(g, log_mass - log_mass[starts], lengths, repeats, dense)


def claim_test(counts: Floats, theta: Floats, merged: Floats) -> float:
    """ln p of the Neyman–Pearson test of exact rows `theta` against `merged`. All three are (rows, states)."""
    score = np.log((merged + 1e-4) / (theta + 1e-4))
    possible = theta > 0
    terms = Terms(score[possible], np.log(theta[possible]), possible.sum(1), counts.sum(1))
    # A forbidden case is the table test's business; it has no place in a distribution that excludes it.
    return terms.log_tail(float((counts * score)[possible].sum()))
