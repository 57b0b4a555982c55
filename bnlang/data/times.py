"""Dates and times as people save them, to numbers that sort as they do."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from bnlang.data.numbers import NumberReader
from bnlang.data.problems import show
from bnlang.errors import BnlangError
from bnlang.model import Floats

LIFE_DATE = re.compile(r"birth|born|dob|death|died", re.IGNORECASE)  # says nothing of when a case was recorded
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CLOCK = r"(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? *([AaPp][Mm])?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_CLOCK}")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_CLOCK}")
_MONTH = re.compile(r"\d{4}-\d\d")


def read_dates(texts: Sequence[str]) -> Floats:
    """Days since 1970, and NaN for what is no date. The column must show whether days or months come first."""
    late = [found for text in texts if (found := _YEAR_LAST.fullmatch(text))]
    is_day_first = any(int(found[1]) > 12 for found in late)
    if late and is_day_first == any(int(found[2]) > 12 for found in late):
        raise BnlangError(f"{show(late[0][0])} could have its day or its month first: save dates as YYYY-MM-DD")
    return np.array([_days(text, is_day_first) for text in texts], float)


def read_times(texts: Sequence[str], decimal: str) -> tuple[Floats, bool]:
    """Dates if there are any, else numbers such as a year or a batch; and whether they are dates."""
    if not np.isnan(dates := read_dates(texts)).all():
        return dates, True
    return NumberReader(decimal).numbers(list(texts)), False


def spell_time(time: float, is_date: bool) -> str:
    """As `read_times` reads it back."""
    if not is_date:
        return f"{time:.15g}"
    moment = _EPOCH + timedelta(seconds=round(time * 86400))
    return moment.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")


def _days(text: str, is_day_first: bool) -> float:
    try:
        if found := _YEAR_FIRST.fullmatch(text) or _YEAR_LAST.fullmatch(text):
            *parts, half = found.groups()
            year, month, day, hour, minute, second = (int(part or 0) for part in parts)
            if found.re is _YEAR_LAST:
                year, month, day = (day, month, year) if is_day_first else (day, year, month)
            hour = hour % 12 + 12 * (half.lower() == "pm") if half else hour
            moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        elif text[4:5] == "-":
            moment = datetime.fromisoformat(f"{text}-01" if _MONTH.fullmatch(text) else text).replace(microsecond=0)
        else:
            return math.nan
    except ValueError:
        return math.nan
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(days=1)
