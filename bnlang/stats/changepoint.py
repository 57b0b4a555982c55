"""A change in a table at some point in time, from the cumulative sums of its residuals (Zeileis and Hornik, 2007)."""

import math
from typing import NamedTuple

import numpy as np

from bnlang.model import Floats
from bnlang.stats.rows import normalised

# The shares of the cases after which a change is sought. They are finer at the end, where one is easily averaged away.
CUTS = (0.02, 0.05, *np.linspace(0.1, 0.9, 9).tolist(), 0.94, 0.96, 0.975, 0.985, 0.992, 0.996, 0.999)


class ChangePoint(NamedTuple):
    log_p: float  # after Bonferroni's correction for all rows, states and cuts
    state: int
    row: int | None  # None if the rows moved together


def change(counts: Floats, tolerance: float) -> ChangePoint | None:
    """The surest change beyond the equivalence margin, in counts with the axes (periods, rows, states).

    Given its margins, the count before a cut is hypergeometric. Its tail is taken from Bennett's inequality, which
    holds however sparse the table is. It is tested in each row, and in the sum over rows.
    """
    whole = counts.sum(0)
    size, share = whole.sum(1, keepdims=True), normalised(whole)
    before = counts.cumsum(0)[:-1]
    if not before.size:
        return None
    early = before.sum(2, keepdims=True)
    balance = early * (size - early) / np.maximum(size, 1e-300)  # the residual is this times the change in the share
    residual, variance = (
        before - early * share,
        balance * share * (1 - share) * size / np.maximum(size - 1, 1e-9).clip(min=size / 2),
    )
    found = []
    for is_pooled in (True, False):
        gap, spread, weight = (
            each.sum(1, keepdims=True) if is_pooled else each for each in (residual, variance, balance)
        )
        ratio = np.abs(gap) / np.maximum(spread, 1e-9)
        exponent = np.where(
            np.abs(gap) > np.minimum(tolerance * weight, spread / 2),
            spread * ((1 + ratio) * np.log1p(ratio) - ratio),
            0,
        )
        _, row, state = map(int, np.unravel_index(exponent.argmax(), exponent.shape))
        tests = max(int((spread > 0.5).sum()), 1) / (2 if counts.shape[2] == 2 else 1)
        found.append(ChangePoint(math.log(4 * tests) - float(exponent.max()), state, None if is_pooled else row))
    return min(found, key=lambda each: each.log_p)


def best_cut(residuals: Floats, variances: Floats) -> int:
    """The last period before the largest standardised sum of residuals."""
    before = variances.cumsum()[:-1]
    spread = before * (variances.sum() - before)
    return int((residuals.cumsum()[:-1] ** 2 / np.where(spread > 1e-9, spread, np.inf)).argmax())
