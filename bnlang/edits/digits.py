"""How many digits a number is written with."""

import math
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from bnlang.compiler.numbers import SLACK, parse_number
from bnlang.model import Distribution, Floats
from bnlang.wording import numeral

_SHORT = 9  # significant digits
# How many digits a number may have had, and by how many units of the last one it has been moved.
_TRIES = [(digits, step) for digits in range(3, 10) for step in sorted(range(-9, 10), key=abs)]


def spell_probabilities(rows: Floats) -> list[list[str]]:
    """Rows that read back the same but for float noise, in the few digits that they were first written with."""
    rows = rows + 0.0  # no -0
    # A row of short numbers that summed to 0.9999999 has been scaled to 1. The number that the scaling moved
    # least in its last digit, which is the one with the smallest mantissa, shows how to undo it.
    pending = np.flatnonzero(~_is_short(rows).all(axis=1))
    for digits, step in _TRIES:
        if not len(pending):
            break
        long = rows[pending]
        guide = long[np.arange(len(long)), np.where(long > 0, long / _magnitude(long), np.inf).argmin(axis=1)]
        scale = (_significant(guide, digits) + step * _magnitude(guide) * 10.0 ** (1 - digits)) / guide
        scaled = long * scale[:, None]
        short = np.flatnonzero(_is_short(scaled).all(axis=1))
        found = short[abs(scale[short] - 1) < 0.9 * _leeway(scaled[short])]
        rows[pending[found]] = scaled[found]
        pending = np.delete(pending, found)
    tidy = np.where(_is_short(rows), _significant(rows, _SHORT), rows)
    return [[f"{each:.15g}" for each in row] for row in tidy.tolist()]


def round_row(row: Floats, tolerance: float) -> list[str]:
    """A row of estimates, with each number off by little beside itself and the tolerance. None becomes 0 or 1."""
    allowed = np.minimum(row / 50, max(tolerance / 10, 1e-7)).tolist()
    numbers, largest = row.tolist(), int(row.argmax())
    for least in range(3, 9):
        rounded = [_round(number, error, least) for number, error in zip(numbers, allowed, strict=True)]
        others = sum(rounded[:largest] + rounded[largest + 1 :], Decimal(0))
        rounded[largest] = 1 - (round(others, max(least, 6)) or others)
        if abs(float(rounded[largest]) - numbers[largest]) <= allowed[largest]:
            break
    return [numeral(float(each)) for each in rounded]


def round_written(table: Distribution, row: int, tolerance: float) -> list[str]:
    """A row of a table as its block holds it: rounded probabilities, or one odds ratio."""
    ratio = table.odds_ratio(row, table.rows[row])
    return round_row(table.rows[row], tolerance) if ratio is None else [numeral(float(f"{ratio:.4g}"))]


def _leeway(rows: Floats) -> Floats:
    """By how much the compiler lets each row of short numbers miss 1."""
    numbers = [[parse_number(f"{each:.{_SHORT}g}") for each in row] for row in rows.tolist()]
    return np.array([max(SLACK, float(sum(each.rounding for each in row if each))) for row in numbers])


def _round(number: float, allowed: float, least: int) -> Decimal:
    digits = max(least, -math.floor(math.log10(number))) if number else 0
    while abs(round(number, digits) - number) > allowed:
        digits += 1
    return Decimal(repr(round(number, digits)))


def _magnitude(numbers: Floats) -> Floats:
    return np.asarray(10.0 ** np.floor(np.log10(np.maximum(numbers, 1e-290))))


def _significant(numbers: Floats, digits: int) -> Floats:
    unit = _magnitude(numbers) * 10.0 ** (1 - digits)
    return np.asarray(np.rint(numbers / unit) * unit)


def _is_short(numbers: Floats) -> NDArray[np.bool_]:
    return np.asarray(abs(_significant(numbers, _SHORT) - numbers) <= np.minimum(1e-15, 1e-12 * numbers))
