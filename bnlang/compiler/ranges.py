"""A range such as `20% to 40%`: a 95% interval, which gives a row its mean and its `ess`."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from bnlang.model.tables import LEAST_ESS
from bnlang.syntax import Syntax

_WIDTH = 2 * 1.959964  # of a 95% interval, in standard deviations


class Range(NamedTuple):
    low: Decimal
    high: Decimal

    @property
    def middle(self) -> Decimal:
        return (self.low + self.high) / 2

    @property
    def ess(self) -> float:
        """That of the Beta distribution with this middle as its mean, and this width."""
        return _ess(float(self.middle * (1 - self.middle) / (self.high - self.low) ** 2) * _WIDTH**2)

    @property
    def odds_ratio(self) -> tuple[float, float]:
        """As an interval for the logarithm: the geometric mean, and the `ess` of its row."""
        ratio = float((self.low * self.high).sqrt())
        precision = float(1 / (self.high / self.low).ln() ** 2) * _WIDTH**2
        return ratio, _ess(precision * (1 + ratio) * (1 + 1 / ratio))


def _ess(size: float) -> float:
    return max(float(f"{size - 1:.3g}"), LEAST_ESS) if size < 1e300 else math.inf


def is_range(word: Syntax) -> bool:
    return word.kind == "number" and bool(word.branch.children)


def placed(ranges: Sequence[Range], total: Decimal) -> list[Decimal] | None:
    """Numbers with this sum, each the same share of the way through its range. None if the ranges cannot reach it."""
    share = (total - sum(each.low for each in ranges)) / sum(each.high - each.low for each in ranges)
    return [each.low + share * (each.high - each.low) for each in ranges] if 0 < share < 1 else None
