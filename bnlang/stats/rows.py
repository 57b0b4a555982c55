"""Rows of counts, held against rows of probabilities. Both are (rows, states), and `ess` is (rows,)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnlang.model import Floats, Ints
from bnlang.model.ranks import rank
from bnlang.model.tables import pooled as pooled
from bnlang.stats.tails import log_count_tail, log_gamma
from bnlang.stats.thresholds import EXACT_ESS, FIRMEST_ESS


def xlogy(x: ArrayLike, y: ArrayLike) -> Floats:
    """x ln y, and 0 where x is 0."""
    return np.asarray(x * np.log(np.maximum(y, 1e-300)))


def normalised(counts: NDArray[np.number[Any]]) -> Floats:
    """Rows scaled to sum to 1. An empty row stays 0."""
    counts = counts.astype(float, copy=False)
    return np.asarray(counts / np.maximum(np.einsum("...i->...", counts), 1e-300)[..., None])  # `sum` is slower


def distinct(rows: Ints) -> tuple[Ints, Ints]:
    """The distinct rows of codes, sorted, and each row's index among them."""
    ranks, examples = rank(rows.T, len(rows))
    return rows[examples], ranks


def equivalence_margin(theta: Floats, tolerance: float) -> Floats:
    """min(tolerance, θ/2, (1 − θ)/2). It shrinks near 0 and 1, so that underrated rare events show."""
    return np.minimum(tolerance, np.minimum(theta, 1 - theta) / 2)


def posterior_mean(counts: Floats, theta: Floats, ess: Floats) -> Floats:
    """(counts + ess·θ) / (n + ess): the mean of each row's Dirichlet posterior."""
    return normalised(counts + np.minimum(ess, FIRMEST_ESS)[..., None] * theta)


def prior_divergence(theta: Floats, posterior: Floats, ess: Floats) -> Floats:
    """ess·KL(θ ‖ posterior) for each row: the log-likelihood that its pseudo-counts lose when it moves."""
    return np.asarray(np.minimum(ess, FIRMEST_ESS) * (xlogy(theta, theta) - xlogy(theta, posterior)).sum(-1))


def best_fit(counts: Floats) -> Floats:
    """The saturated log-likelihood of each row: Σ n ln(n / Σn)."""
    return np.asarray(xlogy(counts, normalised(counts)).sum(-1))


def half_deviance(counts: Floats, theta: Floats, ess: Floats) -> Floats:
    """For each row: the saturated log-likelihood, less that of its counts and pseudo-counts at the posterior mean."""
    posterior = posterior_mean(counts, theta, ess)
    return np.asarray(best_fit(counts) - xlogy(counts, posterior).sum(-1) + prior_divergence(theta, posterior, ess))


def bic_penalty(size: ArrayLike, numbers: ArrayLike) -> Floats:
    """k/2 · ln(1 + n), for k free numbers fitted to n cases (Schwarz, 1978)."""
    return np.asarray(np.multiply(numbers, np.log1p(size)) / 2)


def naming_penalty(nodes: int) -> float:
    """ln(nodes), to say which one is meant. By choice, a node of a tiny net costs as much as one of ten."""
    return math.log(max(nodes, 10))


def log_marginal(counts: Floats, theta: Floats, ess: Floats) -> float:
    """The Dirichlet-multinomial marginal likelihood of a sequence of cases (Heckerman, Geiger and Chickering, 1995)."""
    exact = ess > EXACT_ESS
    prior = np.maximum(theta[~exact] * ess[~exact, None], 1e-300)
    cells = log_gamma(prior + counts[~exact]) - log_gamma(prior)
    totals = log_gamma(ess[~exact] + counts[~exact].sum(-1)) - log_gamma(ess[~exact])
    return float(xlogy(counts[exact], theta[exact]).sum() + cells.sum() - totals.sum())


def cell_tests(counts: Floats, theta: Floats, ess: Floats, tolerance: float) -> Floats:
    """ln p of each cell's two-sided (beta-)binomial test against θ ± its margin; 0 within two standard deviations."""
    size = counts.sum(-1, keepdims=True)
    above = counts > size * theta
    # A count that is too low is the other states' count being too high.
    x = np.where(above, counts, size - counts)
    p = np.clip(np.where(above, theta, 1 - theta) + equivalence_margin(theta, tolerance), 0, 1)
    row_ess = np.broadcast_to(ess[:, None], theta.shape)
    deviation = np.sqrt(size * p * (1 - p) * (1 + size / row_ess))
    log_p = np.zeros(theta.shape)
    for cell in zip(*np.nonzero((x > size * p + 2 * deviation) & (p < 1)), strict=True):
        tail = log_count_tail(round(x[cell]), round(size[cell[0], 0]), p[cell], row_ess[cell])
        log_p[cell] = min(0.0, math.log(2) + tail)
    return log_p
