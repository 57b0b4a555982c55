"""Signs that cases are not independent draws. None of them uses a net, so a wrong net cannot bring them about."""

import math

import numpy as np

from bnlang.model import Floats, Ints

LEAST_CLUSTERS = 20
_SURE = 4.0  # standard deviations: about one plain sample in 30,000
_MOST_COPIES = 20
_LEAST_ROWS = 100


def copies(multiplicities: Ints) -> int | None:
    """How many times cases are repeated, from the number of times that each distinct case occurs.

    If f(k) cases occur k times in independent draws from any distribution, k!·f(k) is log-convex in expectation, since
    f is a mixture of Poisson distributions. Copying puts a peak in it. This is the last such peak.
    """
    root = np.sqrt(np.bincount(multiplicities.clip(max=_MOST_COPIES + 2), minlength=_MOST_COPIES + 3))
    k = np.arange(2, _MOST_COPIES + 1)
    slack = 3 / 2  # the root of a count has a standard deviation of a half, and all three must be three of them off
    peaks = (root[k] - slack).clip(min=0) ** 2 * np.sqrt(k / (k + 1)) > (root[k - 1] + slack) * (root[k + 1] + slack)
    return int(k[peaks][-1]) if peaks.any() else None


def repetition_effect(multiplicities: Ints, most: int) -> float:
    """Kish's effect if equal cases come in clusters of `most`, by the rare cases, which seldom recur by chance."""
    rare = multiplicities[multiplicities <= most].astype(float)
    return float(rare @ rare / rare.sum()) if len(rare) else float(most)


def cannot_be_counts(weights: Ints, pattern: Ints, commonness: Floats, log_cells: float) -> bool:
    """Whether rows look like single cases with survey weights, and not like the cells of a tally.

    A long tally has rare cases with counts of 1 or 2 (Good, 1953), unless it is a full table, and its counts follow
    how common the states are. `commonness` is each row's sum of log shares, and `pattern` numbers the distinct rows.
    """
    if len(weights) < _LEAST_ROWS or (weights <= 2).mean() > 0.01:
        return False
    rows, logs = np.bincount(pattern), np.log(weights)
    if math.log(4 * len(rows)) >= log_cells and rows.max() <= 2 * np.median(rows):
        return False
    follows = np.mean((logs - logs.mean()) * (commonness - commonness.mean())) > 0.3 * logs.std() * commonness.std()
    return bool(logs.std() < 1.5 and not (follows and logs.std() > 1e-9))


def intraclass_correlation(cluster: Ints, indicators: Floats) -> Floats | None:
    """For each indicator, the correlation within clusters; None unless the clusters surely matter.

    `cluster` numbers the values of a column in their order, and `indicators` is (features, cases). Each cluster is held
    only against its neighbour, in a nested analysis of variance. A trend along the column, as with an age or a change
    at a date, is then no evidence.
    """
    sizes = np.bincount(cluster).astype(float)
    indicators = indicators[indicators.var(1) > 0]
    if len(sizes) < LEAST_CLUSTERS or len(sizes) == len(cluster) or not len(indicators):
        return None
    variance = indicators.var(1)[:, None]
    sums = np.array([np.bincount(cluster, row) for row in indicators])
    means = sums / sizes
    first, second = np.arange(len(sizes) // 2 * 2).reshape(-1, 2).T
    df = sizes[first] + sizes[second] - 2
    first, second, df = first[df > 0], second[df > 0], df[df > 0]
    scatter, harmonic = sums * (1 - means), 2 / (1 / sizes[first] + 1 / sizes[second])
    between = (means[:, first] - means[:, second]) ** 2 * harmonic / 2 / variance
    within = (scatter[:, first] + scatter[:, second]) / df / variance
    excess = (between - within).mean(0)  # each has mean 0 if the two clusters' cases are exchangeable
    # Many small clusters show their own variance. In large ones it is at most that of χ²₁; the cap leaves out a step.
    z = excess.sum() / math.sqrt(max(excess @ excess, 1e-300))
    if (large := df >= 20).sum() >= LEAST_CLUSTERS // 2:
        z = max(z, excess[large].clip(max=6).sum() / math.sqrt(2 * large.sum()))
    if z < _SURE:
        return None
    local = (between - within).sum(1) / harmonic.sum()
    overall = ((means - indicators.mean(1)[:, None]) ** 2 @ sizes / variance[:, 0] - len(sizes)) / len(cluster)
    inflation = local.max() * (sizes @ sizes / sizes.sum() - 1)
    return np.asarray(local.clip(0, 1)) if local.sum() > overall.sum() / 5 and inflation > 0.1 else None
