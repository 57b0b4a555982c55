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
from bnlang.stats.rows import normalised
from bnlang.stats.tails import log_gamma

_VARIANCES = np.array([1e-12, 1 / 64, 1 / 16, 1 / 4, 1 / 2, 1, 2, 4, 16, math.inf])  # the last ignores the stated row
LEVELS = len(_VARIANCES) - 1  # level 0 is exact
_SIGNS = np.array([1.0, 1, 1, -1, -1, -1])  # of the six ln Γ in a ratio of Beta functions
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
        # Inside, rows and choices run along the last axis, as numpy is slow along a short one.
        rows, states = centre.shape
        self._order = np.argsort(-centre, axis=1, kind="stable").T + np.arange(0, rows * states, states)
        stated, counts = centre.take(self._order) + _ZERO, counts.take(self._order)
        mass, cases = stated.copy(), counts.copy()  # of each state and the rarer ones
        for state in range(states - 1, 0, -1):
            mass[state - 1] += mass[state]
            cases[state - 1] += cases[state]
        self._shares, self._seen = stated[:-1] / mass[:-1], np.flatnonzero(cases[:-1])
        self._row, self._mass, self._p = self._seen % rows, mass.take(self._seen), self._shares.take(self._seen)
        self._q = mass[1:].take(self._seen) / self._mass
        self._x, self._y = counts.take(self._seen), cases[1:].take(self._seen)
        sizes = np.minimum(1 / _VARIANCES[:, None] / (self._p * self._q), ess.take(self._row) * self._mass)
        logs, self._means = self._beta_binomial(sizes)
        peak = logs.max(0)
        self._odds = np.exp(logs - peak)
        self._by_level = _MIXTURES @ self._odds
        self._logs = np.log(self._by_level) + peak
        self.log_marginals: Floats = self._logs.sum(1)  # ln P(the cases | each level)

    def log_marginals_by(self, table: Ints, tables: int) -> Floats:
        """(tables, levels), where the rows are those of several tables."""
        return np.asarray((table.take(self._row) == np.arange(tables)[:, None]) @ self._logs.T)

    def _beta_binomial(self, sizes: Floats) -> tuple[Floats, Floats]:
        """(sizes, choices): ln B(a + x, b + y) / B(a, b), and the posterior mean. The last prior is Jeffreys's."""
        terms = np.empty((6, *sizes.shape))
        x, y, size, a, b, total = terms
        a[:], b[:] = sizes * self._p, sizes * self._q
        a[-1] = b[-1] = 0.5
        for first, second, out in ((a, self._x, x), (b, self._y, y), (a, b, size), (x, y, total)):
            np.add(first, second, out=out)
        return (_SIGNS @ log_gamma(terms).reshape(6, -1)).reshape(sizes.shape), x / total

    def mean(self, levels: Floats) -> Floats:
        """(rows, states): the posterior mean, given the posterior of the level for all rows or for each."""
        levels = levels[:, None] if levels.ndim == 1 else levels[self._row].T
        shares = np.ones(self._order.shape)
        shares[:-1] = self._shares
        shares.put(self._seen, (self._odds * (_MIXTURES.T @ (levels / self._by_level)) * self._means).sum(0))
        shares[1:] *= np.cumprod(np.maximum(1 - shares[:-1], 0), axis=0)
        rows = np.empty(self.counts.shape)
        rows.put(self._order, shares)
        return rows

    def posterior(self, prior: Floats) -> tuple[Floats, float]:
        """The mean rows and ln P(the cases), under a prior on the level."""
        logs = self.log_marginals + np.log(prior)
        total = float(np.logaddexp.reduce(logs))
        return normalised(self.mean(np.exp(logs - total))), total

    def surprise(self, level: int) -> float:
        """ln Bayes factor of the worst number being anything, over its being as good as this level's usual ones."""
        usual = normalised(_MIXTURES[level, : level + 2]) @ self._odds[: level + 2]
        return float(np.log(self._odds[-1] / np.maximum(usual, 1e-300) + 1e-300).max(initial=0.0))

    def excess(self, level: int) -> float:
        """The same or, if that is more, the ln Bayes factor of the table's likeliest level over this one."""
        return max(float(self.log_marginals.max() - self.log_marginals[level]), self.surprise(level))

    def by_size(self) -> Floats:
        """ln P(the cases) if each row is Dirichlet, for each of `_SIZES`, but for a few gross errors."""
        logs = self._beta_binomial(np.r_[_SIZES, 1.0][:, None] * self._mass)[0]
        return np.asarray(np.logaddexp(logs[:-1], logs[-1] + math.log(GROSS)).sum(1))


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
