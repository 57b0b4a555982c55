"""What the expert's rows count for, as the pseudo-counts of a Dirichlet for each."""

import math
from collections.abc import Mapping

import numpy as np

from bnlang.model import Floats, Network
from bnlang.stats.roughness import Scatter, equivalent_sample_sizes, firmness, fit_level, level_prior
from bnlang.stats.rows import normalised

_LEAST_ESS = 0.5
_NO_ESS = 1e-9  # keeps a row that no case bears on


def no_priors(network: Network, counts: Mapping[str, Floats]) -> dict[str, Floats]:
    return {name: _NO_ESS * network[name].distribution.rows for name in counts}


def priors(network: Network, counts: Mapping[str, Floats]) -> tuple[dict[str, Floats], float]:
    """ess·θ for a row with an `ess`. One without is as firm as the `counts` show it to be, by empirical Bayes.

    Also the `ess` that such rows have on the whole, which is inf unless the net's numbers are rough.
    """
    tables = {name: network[name].distribution for name in counts}
    unsized = {name: rows for name, table in tables.items() if (rows := np.isinf(table.ess)).any()}
    firmest = firmness(np.array([math.inf]), network.tolerance)
    scatters = {
        name: Scatter(counts[name][rows], tables[name].rows[rows], firmest.repeat(rows.sum()))
        for name, rows in unsized.items()
    }
    level = fit_level([each for each in scatters.values() if each.counts.any()]).level
    worth = equivalent_sample_sizes(list(scatters.values()))[0] if level else math.inf
    found = {name: table.rows * np.nan_to_num(table.ess, posinf=0)[:, None] for name, table in tables.items()}
    for name, rows in unsized.items():
        mean = scatters[name].posterior(level_prior(level))[0]
        found[name][rows] = _matched(mean, counts[name][rows], tables[name].rows[rows], min(worth, firmest[0]))
    return found, worth


def _matched(mean: Floats, counts: Floats, stated: Floats, most: float) -> Floats:
    """Pseudo-counts that give this posterior mean. Their number follows from how near it stays to the stated row."""
    cases = counts.sum(1)
    gap = stated - normalised(counts)
    moved = ((stated - mean) * gap).sum(1) / ((gap**2).sum(1) + 1e-300)  # n / (n + ess), under a Dirichlet
    ess = np.where(cases > 0, cases / moved.clip(1e-12, 1) - cases, most).clip(_LEAST_ESS, most)
    ess = np.maximum(ess, 1.01 * ((counts / np.maximum(mean, 1e-300)).max(1) - cases))  # so that none is negative
    matched = np.maximum(mean * (cases + ess)[:, None] - counts, 0)
    return np.asarray(np.where(cases[:, None] > 0, matched, stated * ess[:, None]))
