"""How far true rows lie from stated ones: a prior for each row, and how rough it is by empirical Bayes.

People err by factors, so the error of a number is about as large in log-odds whether it is common or rare. One
Dirichlet cannot say that, but the generalised Dirichlet can (Connor and Mosimann, 1969). A row is split into binary
choices: its likeliest state or not, then the next, and so on. A choice with the stated share p has a Beta prior of
size 1 / (v·p·(1 − p)), whose log-odds have a variance of about v. A *level* of roughness is a mixture of several v,
with a heavy tail, so that one gross error loosens no other row.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bnlang.model import Floats, Ints
from bnlang.stats.rows import normalised, pooled
from bnlang.stats.tails import log_gamma

_VARIANCES = np.array([1e-12, 1 / 64, 1 / 16, 1 / 4, 1 / 2, 1, 2, 4, 16, math.inf])  # the last ignores the stated row
LEVELS = len(_VARIANCES) - 1  # level 0 is exact
_ZERO = 1e-7  # in place of a stated 0, so that a case that it forbids costs a finite amount
# The values of `ess` that are tried, as people state them.
_SIZES = np.array([1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000, 3000.0])
# The shape of the priors, by choice. A weight is multiplied by its `FALL` at each step away from the peak.
_VARIANCE_FALL, _LEVEL_FALL = 0.4, 0.1  # among the numbers of one table, and among the tables of one net
_ODD_NUMBERS, _ODD_TABLES = 0.05, 0.03  # the shares of each that are unlike the rest
GROSS = 0.02  # the share of an exact net's numbers that may be anything


def _around(level: int, size: int, spread: float, tail: float) -> Floats:
    """Weights that peak at a level and fall off geometrically, with a share spread over all."""
    return np.asarray((1 - tail) * normalised(spread ** np.abs(np.arange(size) - level)) + tail / size)


_ROUGH = [_around(level, LEVELS + 1, _VARIANCE_FALL, _ODD_NUMBERS) for level in range(1, LEVELS)]
_MIXTURES = np.array([_around(0, LEVELS + 1, 0.0, GROSS), *_ROUGH])  # (levels, variances)
ANY_LEVEL = np.full(LEVELS, 1 / LEVELS)


@cache
def level_prior(level: int, doubt: float = _ODD_TABLES) -> Floats:
    """(levels,): for one table of a net at this level. With the chance `doubt`, the table is unlike the rest."""
    return _around(level, LEVELS, _LEVEL_FALL if level else 0.0, doubt)


def firmness(ess: Floats, tolerance: float) -> Floats:
    """Even an exact number has a standard error of half the tolerance here, so that rounding earns no repair."""
    return np.minimum(ess, 1 / max(tolerance, 1e-4) ** 2)


class Scatter:
    """Counts (rows, states) whose true rows lie around `centre`. No row is firmer than its `ess` (rows,)."""

    def __init__(self, counts: Floats, centre: Floats, ess: Floats) -> None:
        self.counts = counts
        self._order = np.arange(len(centre))[:, None], np.argsort(-centre, axis=1, kind="stable")
        stated, counts = centre[self._order] + _ZERO, counts[self._order]
        mass, cases = (each[:, ::-1].cumsum(1)[:, ::-1] for each in (stated, counts))
        self._shares, self._seen = stated[:, :-1] / mass[:, :-1], cases[:, :-1] > 0
        self._p, self._q, self._mass, self._x, self._y, firmest = (
            each[self._seen][:, None]
            for each in (
                self._shares,
                mass[:, 1:] / mass[:, :-1],
                mass[:, :-1],
                counts[:, :-1],
                cases[:, 1:],
                ess[:, None] * mass[:, :-1],
            )
        )
        logs, self._means = self._beta_binomial(np.minimum(1 / (_VARIANCES * self._p * self._q), firmest))
        peak = logs.max(1, keepdims=True)
        self._odds = np.exp(logs - peak)
        self._by_level = self._odds @ _MIXTURES.T
        self._logs = np.log(self._by_level) + peak
        self.log_marginals: Floats = self._logs.sum(0)  # ln P(the cases | each level)

    def log_marginals_by(self, table: Ints, tables: int) -> Floats:
        """(tables, levels), where the rows are those of several tables."""
        return pooled(table[self._seen.nonzero()[0]], self._logs, tables)

    def _beta_binomial(self, sizes: Floats) -> tuple[Floats, Floats]:
        """(choices, sizes): ln B(a + x, b + y) / B(a, b), and the posterior mean. The last prior is Jeffreys's."""
        a, b = sizes * self._p, sizes * self._q
        a[:, -1] = b[:, -1] = 0.5
        x, y = a + self._x, b + self._y
        terms = log_gamma(np.stack([x, y, a + b, a, b, x + y]))
        return terms[:3].sum(0) - terms[3:].sum(0), x / (x + y)

    def mean(self, levels: Floats) -> Floats:
        """(rows, states): the posterior mean, given the posterior of the level for all rows or for each."""
        levels = levels if levels.ndim == 1 else levels[self._seen.nonzero()[0]]
        shares = self._shares.copy()
        shares[self._seen] = (self._odds * ((levels / self._by_level) @ _MIXTURES) * self._means).sum(1)
        one = np.ones((len(shares), 1))
        rows = np.empty((len(shares), shares.shape[1] + 1))
        rows[self._order] = np.hstack([shares, one]) * np.hstack([one, np.cumprod(np.maximum(1 - shares, 0), axis=1)])
        return rows

    def posterior(self, prior: Floats) -> tuple[Floats, float]:
        """The mean rows and ln P(the cases), under a prior on the level."""
        logs = self.log_marginals + np.log(prior)
        total = float(np.logaddexp.reduce(logs))
        return normalised(self.mean(np.exp(logs - total))), total

    def surprise(self, level: int) -> float:
        """ln Bayes factor of the worst number being anything, over its being as good as this level's usual ones."""
        usual = self._odds[:, : level + 2] @ normalised(_MIXTURES[level, : level + 2])
        return float(np.log(self._odds[:, -1] / np.maximum(usual, 1e-300) + 1e-300).max(initial=0.0))

    def excess(self, level: int) -> float:
        """The same or, if that is more, the ln Bayes factor of the table's likeliest level over this one."""
        return max(float(self.log_marginals.max() - self.log_marginals[level]), self.surprise(level))

    def by_size(self) -> Floats:
        """ln P(the cases) if each row is Dirichlet, for each of `_SIZES`, but for a few gross errors."""
        logs = self._beta_binomial(np.r_[_SIZES, 1.0] * self._mass)[0]
        return np.asarray(np.logaddexp(logs[:, :-1], logs[:, -1:] + math.log(GROSS)).sum(0))


class Roughness(NamedTuple):
    level: int
    evidence: float  # ln Bayes factor over exact numbers, without the two tables that speak most for it


def fit_level(tables: Sequence[Scatter]) -> Roughness:
    """The level with the largest marginal likelihood. It is 0 unless more than two tables speak for another."""
    if len(tables) <= 2:
        return Roughness(0, 0.0)
    logs = np.array([table.log_marginals for table in tables])
    priors = np.array([level_prior(level) for level in range(LEVELS)])
    by_level = np.log(np.exp(logs - logs.max(1, keepdims=True)) @ priors.T)
    level = int(by_level.sum(0).round(6).argmax())
    evidence = float(np.sort(by_level[:, level] - by_level[:, 0])[:-2].sum())
    return Roughness(level if evidence > 0 else 0, evidence)


def equivalent_sample_sizes(tables: Sequence[Scatter]) -> list[float]:
    """The `ess` under which the cases are likeliest, and then the smaller round numbers."""
    best = int(np.sum([table.by_size() for table in tables], axis=0).round(6).argmax())
    return [float(size) for size in _SIZES[best::-1]]
