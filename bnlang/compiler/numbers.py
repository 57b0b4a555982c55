"""Numbers and ranges as they are written, and the rule by which a row must sum to 1."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from bnlang.compiler.report import Report
from bnlang.model.logistic import odds_row
from bnlang.model.tables import LEAST_ESS
from bnlang.syntax import Syntax
from bnlang.syntax.messages import shown

_WIDTH = 2 * 1.959964  # of a 95% interval, in standard deviations

SLACK = 1e-6  # by which any row may miss 1
_MOST_ROUNDING = Decimal("0.005")
_DECIMAL = r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,4})?"
_NUMBER = re.compile(rf"([+-]?{_DECIMAL}) *(?:(%)|/ *({_DECIMAL}))?")


class Range(NamedTuple):
    """Such as `20% to 40%`: a 95% interval, which gives a row its mean and its `ess`."""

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


class Number(NamedTuple):
    value: Decimal
    rounding: Decimal = Decimal(0)  # how far the number meant may lie from the one written


def parse_number(word: str) -> Number | None:
    """A finite decimal, percentage or fraction."""
    found = _NUMBER.fullmatch(word)
    if not found or not math.isfinite(float(found[1])):
        return None
    value = Decimal(found[1])
    if found[3]:
        divisor = float(found[3])
        return Number(value / Decimal(found[3])) if divisor and math.isfinite(float(value) / divisor) else None
    if found[2]:
        value = value.scaleb(-2)
    elif found[1].lstrip("+-").isdigit():
        return Number(value)
    return Number(value, min(Decimal(5).scaleb(int(value.as_tuple().exponent) - 1), _MOST_ROUNDING))


def read_number(word: Syntax, report: Report) -> Number | None:
    if not word.quoted and (number := parse_number(word.text)):
        return number
    if word.quoted:
        report.error("invalid-number", word, "a number takes no quotes")
    elif _NUMBER.fullmatch(word.text) or word.text.lower().lstrip("+-") in ("nan", "inf", "infinity"):
        report.error("invalid-number", word, f"{shown(word.text)} is not a finite number")
    else:
        help = "numbers look like 0.25, 2.5e-1, 25% or 1/4"
        if word.text.endswith(";"):
            help = "a statement ends with its line: remove the semicolon"
        report.error("invalid-number", word, f"{shown(word.text)} is not a number", help=help)
    return None


def read_between(word: Syntax, what: str, low: float, high: float, report: Report, *, strict: bool) -> float | None:
    """A number within the bounds, which are themselves excluded if `strict`."""
    number = read_number(word, report)
    if not number:
        return None
    value = float(number.value)
    if low < value < high or (not strict and value in (low, high)):
        return value
    bounds = f"{'above' if strict else 'at least'} {low:g}"
    if high < math.inf:
        bounds += f" and {'below' if strict else 'at most'} {high:g}"
    report.error("invalid-number", word, f"{what} must be {bounds}, not {word.text}")
    return None


def read_ess(statement: Syntax | None, default: float, report: Report) -> float:
    return (statement and read_between(statement["number"], "`ess`", 0, math.inf, report, strict=True)) or default


class Row(NamedTuple):
    numbers: list[float]
    ess: float | None = None  # what its ranges give


def read_range(word: Syntax, what: str, high: float, report: Report) -> Range | None:
    """Of probabilities, or of odds ratios if there is no upper bound."""
    first, last = (read_number(end, report) for end in word.children)
    if not (first and last):
        return None
    if first.value >= last.value:
        in_percent = [text.endswith("%") for text in word.texts("number")]
        help = "write % after both ends" if in_percent == [False, True] else ""
        report.error("invalid-number", word, f"a range must rise, and `{word.text}` does not", help=help)
        return None
    found = Range(first.value, last.value)
    return None if None in [read_between(e, what, 0, high, report, strict=high > 1) for e in word.children] else found


def read_chance(word: Syntax, report: Report) -> Row | None:
    """One number for two states."""
    if is_range(word):
        found = read_range(word, "a probability", 1, report)
        return found and Row([float(found.middle), float(1 - found.middle)], found.ess)
    chance = read_between(word, "a probability", 0, 1, report, strict=False)
    return None if chance is None else Row([chance, 1 - chance])


def read_odds_ratio(word: Syntax, states: int, report: Report) -> Row | None:
    if is_range(word):
        ratio, ess = found.odds_ratio if (found := read_range(word, "an odds ratio", math.inf, report)) else (0, None)
    else:
        ratio, ess = read_between(word, "an odds ratio", 0, math.inf, report, strict=True) or 0, None
    return Row(odds_row(ratio, states).tolist(), ess) if ratio else None


def read_probabilities(numbers: Syntax, report: Report) -> Row | None:
    """A row that sums to 1 within its rounding, with `rest` and ranges worked out."""
    failures = report.failures
    words = numbers.children
    rests = [word for word in words if word.text == "rest" and not word.quoted]
    for again in rests[1:]:
        report.duplicate(again, rests[0], "a row can have only one `rest`")
    ranges = {at: read_range(word, "a probability", 1, report) for at, word in enumerate(words) if is_range(word)}
    read = [None if word in rests or is_range(word) else read_number(word, report) for word in words]
    for word, number in zip(words, read, strict=True):
        if number and number.value < 0:
            report.error("invalid-number", word, f"a probability cannot be negative, as {word.text} is")
    if report.failures > failures:
        return None
    spans = [each for each in ranges.values() if each]
    left = 1 - sum((number.value for number in read if number), Decimal(0))
    means = placed(spans, left) if spans and not rests else [each.middle for each in spans]
    if means is None:
        low, high = (float(1 - left + sum(ends)) for ends in zip(*spans, strict=True))
        message = f"this row must sum to 1, and within its ranges it sums to between {low:.10g} and {high:.10g}"
        report.error("row-sum", numbers, message, help="correct a number, or write `rest` for one of them")
        return None
    for at, mean in zip(ranges, means, strict=True):
        read[at] = Number(mean)
    total = sum((number.value for number in read if number), Decimal(0))
    allowed = max(Decimal(repr(SLACK)), sum((number.rounding for number in read if number), Decimal(0)))
    rest = round(1 - total, 24) if rests and total < 1 else Decimal(0)  # thirds leave a trace in the last digits
    if abs(total + rest - 1) > allowed or not total + rest:
        report.error("row-sum", numbers, _wrong_sum(float(total), bool(rests)), help=_sum_help(total, bool(rests)))
        return None
    if spans and rests and not rest:
        report.error("row-sum", numbers, _wrong_sum(float(total), True), help="a range counts as its middle")
        return None
    shares = [float((number.value if number else rest) / (total + rest)) for number in read]
    return Row(shares, min((each.ess for each in spans), default=None))


def _wrong_sum(total: float, has_rest: bool) -> str:
    if has_rest:
        return f"the other numbers sum to {total:.10g}, which leaves nothing for `rest`"
    return f"this row sums to {total:.10g}, not 1"


def _sum_help(total: Decimal, has_rest: bool) -> str:
    if abs(total - 100) < 2:
        return "if these are percentages, write % after each"
    return "" if has_rest else "correct a number, or write `rest` for one of them"
