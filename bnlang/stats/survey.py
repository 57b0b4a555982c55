"""Design effects: how much more a figure varies under clusters and weights than in a plain sample of as many cases.

Variances are by linearisation, with clusters drawn with replacement (Lumley, 2010, Complex Surveys, ch. 2).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnlang.model import Floats, Ints
from bnlang.model.ranks import rank
from bnlang.stats.independence import GTest
from bnlang.stats.rows import normalised
from bnlang.stats.tails import log_chi2_tail
from bnlang.stats.thresholds import Z_95

_PRIOR_CLUSTERS = 10  # what the family's own correlation counts for, beside the clusters of one row
_MOST_TOTALS = 2**20  # clusters × cells; beyond it clusters are merged into random groups, which keeps the variance
_TINY = 1e-12


class Units(NamedTuple):
    """For each row of a file: its cases' weight in all, the sum of their squared weights, and its cluster."""

    weights: Floats
    squares: Floats
    clusters: Ints | None = None  # numbered from 0; None if every case stands alone

    def take(self, rows: np.ndarray) -> "Units":
        return Units(self.weights[rows], self.squares[rows], None if self.clusters is None else self.clusters[rows])

    def largest_effect(self) -> float:
        """Kish's effect if the cases of a cluster were all alike."""
        squares = self.squares if self.clusters is None else np.bincount(self.clusters, self.weights) ** 2
        return float(squares.sum() / max(self.weights.sum(), _TINY))

    def variance(self, scores: Floats) -> float:
        """Of Σ weight × score, where that sum is 0."""
        if self.clusters is None:
            return float(self.squares @ scores**2)
        totals = np.bincount(self.clusters, self.weights * scores)
        return float(totals @ totals) * len(totals) / max(len(totals) - 1, 1)


def _table(row: Ints, column: Ints, weights: Floats, shape: tuple[int, int]) -> Floats:
    return np.bincount(row.astype(np.intp) * shape[1] + column, weights, math.prod(shape)).reshape(shape).astype(float)


def cell_effects(row: Ints, state: Ints, shape: tuple[int, int], units: Units) -> Floats:
    """(rows, states): the design effect of each state's share in each row. Every row must have a case.

    A row with few clusters cannot show its own variance, so it is drawn towards Kish's 1 + (m − 1)ρ, with the row's own
    weights and cluster sizes and the state's ρ over all rows. Korn and Graubard's (1998) factor (t/z)² is included.
    """
    counts, squares = _table(row, state, units.weights, shape), _table(row, state, units.squares, shape)
    size, square, share = counts.sum(1, keepdims=True), squares.sum(1, keepdims=True), normalised(counts)
    kish, binomial = square / size, np.maximum(size * share * (1 - share), _TINY)
    if units.clusters is None:
        mass, spread, own = square, squares * (1 - share) ** 2 + (square - squares) * share**2, squares
        rest = square - squares
    else:
        part, examples = rank([units.clusters, row], len(row))  # a cluster's cases in one row
        parts, home = _table(part, state, units.weights, (len(examples), shape[1])), row[examples]
        totals = parts.sum(1, keepdims=True)
        mass, spread, own, rest = (
            np.array([np.bincount(home, column**2, shape[0]) for column in each.T], float).T
            for each in (totals, parts - totals * share[home], parts, totals - parts)
        )
    leverage = np.minimum(mass / size**2, 1 - 1e-9)
    direct = spread / binomial / (1 - leverage)
    rarer = np.minimum(counts**2 / np.maximum(own, _TINY), (size - counts) ** 2 / np.maximum(rest, _TINY))
    df = np.minimum(1 / leverage - 1, 2 * rarer) * (binomial > 1e-9 * size)
    room = np.maximum(mass / size - kish, 0)
    shown, possible = (df * (direct - kish)).sum(0), (df * room).sum(0)
    overall = shown.sum() / possible.sum() if possible.sum() > 1e-6 else 1.0
    prior = _PRIOR_CLUSTERS * room.mean() + _TINY
    correlation = np.clip((shown + prior * overall) / (possible + prior), 0, 1)
    effects: Floats = (df * direct + _PRIOR_CLUSTERS * (kish + correlation * room)) / (df + _PRIOR_CLUSTERS)
    if units.clusters is None:
        return effects
    return effects * t_factor(np.minimum(df + _PRIOR_CLUSTERS, max(int(units.clusters.max()), 1)))


def t_factor(df: Floats | float) -> Floats:
    """(t/z)² at 95%, from Fisher's expansion of Student's quantile."""
    z2 = Z_95**2
    return np.asarray((1 + (z2 + 1) / (4 * df) + (5 * z2**2 + 16 * z2 + 3) / (96 * df**2)) ** 2)


@dataclass(frozen=True)
class RaoScottTest(GTest):
    """A G test with Rao and Scott's (1984) second-order correction. `table` is already divided by the mean effect."""

    spread: float = 1.0  # 1 + the squared coefficient of variation of the generalised design effects
    clusters: float = math.inf

    @cached_property
    def log_p(self) -> float:
        """The F tail of Thomas and Rao (1987), or that of the sparse table if it is larger."""
        if not self.df:
            return 0.0
        df, statistic = self.df / self.spread, self.statistic / self.spread
        if self.clusters < math.inf:  # F as χ², by Bartlett's transformation
            denominator = df * max(self.clusters - 1, 1)
            statistic = max(denominator + df / 2 - 1, denominator / 2) * math.log1p(statistic / denominator)
        return max(float(log_chi2_tail(statistic, df)), GTest(self.table).log_p)

    def is_significant(self, log_level: float) -> bool:
        return super().is_significant(log_level) and self.log_p <= log_level


def independence_effects(cell: Ints, shape: tuple[int, int, int], units: Units) -> tuple[float, float]:
    """The mean and the `spread` of the generalised design effects of B ⊥ A | C. `cell` indexes (strata, B, A).

    Pearson's statistic is the squared length of a sum of scores, so the effects are the eigenvalues of that sum's
    covariance. Each moment is taken relative to a plain sample's with the same table, which allows for sparse strata.
    """
    strata, width = shape[0], shape[1] * shape[2]
    counts = np.bincount(cell, units.weights, strata * width).reshape(shape).astype(float)
    b, a = (normalised(counts.sum(axis)) for axis in (2, 1))
    left, right = ((np.eye(p.shape[1]) - p[:, None]) / np.sqrt(np.where(p > 0, p, np.inf))[:, None] for p in (b, a))
    scores = np.einsum("sij,skl->sikjl", left, right).reshape(strata, width, width)
    flat = counts.reshape(strata, width)
    scores -= normalised(flat)[:, None] @ scores
    scores /= np.sqrt(np.maximum(flat.sum(1), _TINY))[:, None, None]

    def moments(squares: Floats) -> tuple[float, float]:
        covariance = (scores.transpose(0, 2, 1) * squares[:, None]) @ scores
        return float(np.trace(covariance, axis1=1, axis2=2).sum()), float((covariance**2).sum())

    plain = moments(flat)
    if units.clusters is None:
        found = moments(np.bincount(cell, units.squares, strata * width).reshape(strata, width).astype(float))
    else:
        groups = min(int(units.clusters.max()) + 1, max(_MOST_TOTALS // flat.size, 256))
        totals = _table(units.clusters % groups, cell, units.weights, (groups, flat.size))
        sums = (totals.reshape(groups, strata, width).swapaxes(0, 1) @ scores).swapaxes(0, 1).reshape(groups, -1)
        gram = (sums @ sums.T if groups < flat.size else sums.T @ sums) * groups / max(groups - 1, 1)
        found = float(np.trace(gram)), float((gram**2).sum())
    if min(plain[0], found[0]) < 1e-9:  # nothing varies between the clusters, so each counts as one case
        return units.largest_effect(), 1.0
    mean = found[0] / plain[0]
    return mean, max(found[1] / plain[1] / mean**2, 1.0)
