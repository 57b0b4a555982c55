"""Error bars on an exact answer, by the delta method (Van Allen, Singh, Greiner and Hooper, 2008)."""

from typing import NamedTuple

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model import Floats, Network

BLOCK_ENTRIES = 2**13  # tables are taken together for fewer calls, but few enough to work in the cache


class Gradient(NamedTuple):
    probability: float
    rows: dict[str, Floats]  # d probability / d distribution.rows, for the nodes that can affect it


def variance(network: Network, gradient: Gradient) -> float:
    """The answer's variance if each written row is a Dirichlet."""
    entries = 0
    blocks: dict[int, dict[str, Floats]] = {}
    for name, slopes in gradient.rows.items():
        blocks.setdefault(entries // BLOCK_ENTRIES, {})[name] = slopes
        entries += slopes.size
    return sum((_block_variance(network, block) for block in blocks.values()), 0.0)


def _block_variance(network: Network, rows: dict[str, Floats]) -> float:
    written = {name: network[name].distribution for name in rows}
    sizes = np.concatenate([table.ess for table in written.values()])
    theta = np.concatenate([table.rows for table in written.values()], axis=None)
    slopes = np.where(theta > 0, np.concatenate(list(rows.values()), axis=None), 0.0)
    counts, states = np.array([table.rows.shape for table in written.values()]).T
    row = np.arange(len(sizes)).repeat(states.repeat(counts))  # of each number
    centred = slopes - np.bincount(row, theta * slopes).take(row)
    return float((theta * centred) @ (centred * (1 / (sizes + 1)).take(row)))


def beta_interval(mean: float, variance: float, level: float = 0.95) -> tuple[float, float]:
    """The central interval of the Beta distribution with this mean and variance."""
    if not 0 < level < 1:
        raise BnlangError(f"the level of an interval is between 0 and 1, such as 0.95, and not {level}")
    if variance <= 0 or not 0 < mean < 1:
        return mean, mean
    size = mean * (1 - mean) / variance - 1
    if size <= 0:  # no distribution on [0, 1] is that wide
        return 0.0, 1.0
    from scipy.special import betaincinv, ndtri

    tails = (1 - level) / 2, (1 + level) / 2
    if min(mean, 1 - mean) * size > 1e9:  # normal to within rounding, and the inverse may not converge
        low, high = mean + ndtri(tails) * variance**0.5
    else:
        low, high = betaincinv(mean * size, (1 - mean) * size, tails)
    # A very skewed Beta has its mean outside its central interval.
    return min(float(low), mean), max(float(high), mean)
