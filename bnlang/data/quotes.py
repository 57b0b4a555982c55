"""Quotes in CSV that open no cell, such as inches and ditto marks, which would swallow the lines up to the next."""

import csv
from collections.abc import Sequence

from bnlang.data.profile import ColumnProfile, filled, likeness

SAMPLE_LINES = 40


def split_alone(line: str, separator: str) -> tuple[list[str], int | None]:
    """A line's cells if no cell runs on to the next, and which of them has a quote that is left open."""
    cells = next(csv.reader([line.rstrip("\r\n") + "\n"], delimiter=separator, skipinitialspace=True))
    if not cells or not cells[-1].endswith("\n"):
        return cells, None
    return [*cells[:-1], *f'"{cells[-1][:-1]}'.split(separator)], len(cells) - 1


def is_well_quoted(lines: Sequence[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def are_rows(lines: Sequence[str], separator: str, width: int, columns: Sequence[ColumnProfile]) -> bool | None:
    """Whether lines that a quote joins into one record are each a row; None if they could be either."""
    first, at = split_alone(lines[0], separator)
    rest = [row for line in lines[1:SAMPLE_LINES] if filled(row := split_alone(line, separator)[0])]
    full = [row for row in (first, *rest) if len(row) >= width and not filled(row[width:])]
    if at is None or not full or full[0] is not first or 4 * len(full) < 3 * (1 + len(rest)):
        return False
    if not is_well_quoted(lines, separator):
        return True
    if not rest or width == 1:
        return False
    enclosed = [
        [""] * (at + 1) + first[at + 1 :],
        *([*row[:at], "", *row[at + 1 :]] for row in rest[:-1]),
        rest[-1][:at],
    ]
    like, unlike = map(sum, zip(*(likeness(row, columns) for row in enclosed), strict=True))
    if first[at] == '"' or (like >= 2 * unlike and (like or len(rest) > 10)):
        return True
    return False if unlike and not like and len(rest) < 5 else None
