"""Tail probabilities as ln p, which does not underflow.

These use numpy alone: importing scipy takes longer than auditing a small net. The tests hold them against scipy.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from bnlang.model import Floats
from bnlang.stats.thresholds import EXACT_ESS, Z_95

_erfc = np.frompyfunc(math.erfc, 1, 1)


def log_gamma(x: Floats) -> Floats:
    """ln Γ(x) for x > 0, by Stirling's series at x + 4, to within 1e-8."""
    z = x + 4
    # In place, since this is the inner loop of the search.
    inverse = 1 / z
    work = inverse * inverse
    series = work * (1 / 1260)
    series -= 1 / 360
    series *= work
    series += 1 / 12
    series *= inverse
    series -= z
    np.log(z, out=work)
    z -= 0.5
    work *= z
    series += work
    np.multiply(x, x + 3, out=work)
    work *= work + 2
    series -= np.log(work, out=work)
    series += math.log(2 * math.pi) / 2
    return series


def log_normal_tail(z: ArrayLike) -> Floats:
    """ln P(Z ≥ z)."""
    z = np.asarray(z, float)
    near, far = np.minimum(z, 30), np.maximum(z, 30)
    exact = np.log(np.asarray(_erfc(near / math.sqrt(2)), float) / 2)
    asymptotic: Floats = -(far**2) / 2 - np.log(far * math.sqrt(2 * math.pi)) - far**-2
    return np.where(z < 30, exact, asymptotic)


def log_chi2_tail(statistic: ArrayLike, df: ArrayLike) -> Floats:
    """ln P(χ² ≥ statistic) by Barndorff-Nielsen's r*; 0 at or below the mean, and without degrees of freedom."""
    x, k = np.broadcast_arrays(np.asarray(statistic, float), np.asarray(df, float))
    upper = (k > 0) & (x > k + 0.1 * np.sqrt(2 * k))
    x, k = x[upper], k[upper]
    w = np.sqrt(x - k - k * np.log(x / k))
    log_p = np.zeros(upper.shape)
    log_p[upper] = log_normal_tail(w + np.log((x - k) / np.sqrt(2 * k) / w) / w)
    return log_p


def log_count_tail(x: int, n: int, p: float, ess: float = math.inf) -> float:
    """ln P(X ≥ x), for x above the mean of Binomial(n, p), or of the beta-binomial with this equivalent sample size."""
    if p <= 0:
        return -math.inf
    is_binomial = ess > EXACT_ESS
    # Cases past this add almost nothing to the evidence, and would make the sum long.
    enough = 10**9 if is_binomial else int(min(max(1e5, 100 * ess), 1e9))
    if n > enough:
        x, n = x * enough // n, enough
    spread = math.sqrt(n * p * (1 - p) * (1 + n / ess)) + n / ess
    k = np.arange(x, min(n, x + 50 + int(40 * spread)), dtype=float)
    first = math.lgamma(n + 1) - math.lgamma(x + 1) - math.lgamma(n - x + 1)
    if is_binomial:
        first += x * math.log(p) + (n - x) * math.log1p(-p)
        ratios = (n - k) / (k + 1) * (p / (1 - p))
    else:
        a, b = ess * p, ess * (1 - p)
        first += _log_beta(x + a, n - x + b) - _log_beta(a, b)
        ratios = (n - k) / (k + 1) * (k + a) / (n - k - 1 + b)
    return min(0.0, first + float(np.logaddexp.reduce(np.cumsum(np.log(ratios)), initial=0.0)))


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def noncentrality_needed(df: int) -> float:
    """About the non-centrality at which a χ² test at `AUXILIARY_LEVEL` has 80% power: z = 2.3263 and 0.8416."""
    critical = df * (1 - 2 / (9 * df) + 2.3263 * math.sqrt(2 / (9 * df))) ** 3  # Wilson and Hilferty
    needed = critical
    for _ in range(20):  # the root of a non-central χ² is close to normal
        variance = (df + 2 * needed) / (2 * (df + needed))
        needed = (math.sqrt(critical) + 0.8416 * math.sqrt(variance)) ** 2 + variance - df
    return needed


def wilson_interval(share: Floats, size: Floats) -> tuple[Floats, Floats]:
    """Wilson's (1927) 95% score interval of a share of `size` cases; 0 to 1 when there are none."""
    z2 = Z_95**2
    share = np.nan_to_num(share)
    centre = (share * size + z2 / 2) / (size + z2)
    half = np.sqrt(z2 * (size * share * (1 - share) + z2 / 4)) / (size + z2)
    return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)
