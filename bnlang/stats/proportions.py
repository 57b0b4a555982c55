"""Whether two probabilities differ, when each is only worth so many cases."""

import math


def equivalent_size(probability: float, spread: float) -> float:
    """p(1 − p) / variance − 1: the a + b of a Beta distribution, by the method of moments."""
    return max(probability * (1 - probability) / spread - 1, 0.0) if spread > 1e-24 else math.inf


def divergence(first: float, second: float) -> float:
    """KL(Bernoulli(first) ‖ Bernoulli(second))."""
    total = 0.0
    for own, other in ((first, second), (1 - first, 1 - second)):
        if own > 1e-15:
            total += own * math.log(own / other) if other > 0 else math.inf
    return max(total, 0.0)


def log_p_of_gap(stated: float, stated_size: float, other: float, other_size: float, tolerance: float) -> float:
    """ln p for "they are within `tolerance`". A size is inf if the probability is exact.

    The tail is exp(-G/2), which is Chernoff's bound. That of χ² is several times too small on few cases.
    """
    if abs(other - stated) <= tolerance + 1e-9 or not (stated_size and other_size):
        return 0.0
    stated += math.copysign(tolerance, other - stated)
    if math.isinf(stated_size):
        return -other_size * divergence(other, stated)
    if math.isinf(other_size):
        return -stated_size * divergence(stated, other)
    pooled = (stated * stated_size + other * other_size) / (stated_size + other_size)
    return -stated_size * divergence(stated, pooled) - other_size * divergence(other, pooled)
