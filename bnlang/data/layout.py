"""Where the header and the cases are, in a file that people have given titles, sorted or joined."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import NamedTuple

from bnlang.data.profile import ColumnProfile, Row, Vocabulary, filled, has_words, likeness, profile
from bnlang.data.spelling import fold, squeeze
from bnlang.errors import BnlangError

HEAD_ROWS = 100  # the header is among the first so many rows that are not empty
_BLANK = " \t-–"
_UNIT = re.compile(r"\s*[(\[].*[)\]]\s*")


class TableLayout(NamedTuple):
    header: list[str]
    headings: Sequence[Row]  # the rows that make the header
    start: int  # the index of the first row that is neither a title nor above the cases as their header
    cases: Sequence[Row]  # among the first rows


def find_header(rows: Sequence[Row], vocabulary: Vocabulary) -> tuple[int, int]:
    """The header's index among rows that are not empty, and how many of the net's names it has.

    It is the first row that is about as full as the fullest, unless the names point to another.
    """
    widths = [filled(row) + (not row[0].strip()) for row in rows]  # row numbers have no name
    is_remark = [row[0].startswith("#") and len(row) != len(rows[-1]) for row in rows]
    fullest = max(width for width, skip in zip(widths, is_remark, strict=True) if not skip)
    first = next(index for index, width in enumerate(widths) if 4 * width >= 3 * fullest and not is_remark[index])
    known = {cell: key for cell in set().union(*rows) if len(cell) < 500 and (key := squeeze(cell)) in vocabulary.names}
    found = [len({known[cell] for cell in known.keys() & row}) for row in rows]
    best = max(range(len(rows)), key=lambda index: (found[index], index == first, -index))
    if best > first:
        is_value = any(fold(cell) in vocabulary.values for cell in rows[best])
        others = [row for row in (*rows[first:best], *rows[best + 1 :]) if is_value or row != rows[best]]
        best = first if _recurs(rows[best], others, known) else best
    return best, found[best]


def lay_out(rows: Sequence[Row], lines: Sequence[int], at: int, vocabulary: Vocabulary) -> TableLayout:
    """The table around the header that `find_header` found at this index."""
    top, end = at, at + 1
    if at and _is_upper_heading(rows[at - 1], rows[at], vocabulary):
        top -= 1
    while end < min(at + 3, len(rows) - 1) and _is_lower_heading(rows[end], rows[at], rows[end + 1 :], vocabulary):
        end += 1
    headings, below = rows[top:end], [row for row in rows[end:] if row != rows[at]]
    is_grouped = len(headings) > 1 and any(
        cell.strip() and not name.strip() for name, cell in zip(*headings[:2], strict=False)
    )
    header = [_name(cells, is_grouped, vocabulary) for cells in zip_longest(*headings, fillvalue="")]
    if not _names(header, vocabulary) and _is_headless(rows[at], below, vocabulary):
        message = "this is a case, where the header should be: put the names of the columns above the cases"
        raise BnlangError(message, line=lines[at])
    for index in range(top - 1):
        if rows[index] not in headings and _heads_cases(rows[index], rows[index + 1], vocabulary):
            raise joined(lines[index], lines[at])
    start = _first_case(rows[:top], below, len(rows[at]), vocabulary)
    return TableLayout(
        header, headings, end if start is None else start, below if start is None else [*rows[start:top], *below]
    )


def joined(first: int, second: int) -> BnlangError:
    message = f"this is a second header, with other columns than the one at {first}"
    return BnlangError(f"{message}: give the tables the same columns in one order, or a file each", line=second)


def lacks_corner(header: Row, rows: Sequence[Row]) -> bool:
    """Whether the rows start with row numbers that have no cell in the header, as R's write.table saves them."""
    numbers = {row[0] for row in rows if len(row) == len(header) + 1 and row[0].isdecimal()}
    return len(numbers) == len(rows) and any(row[-1].strip() for row in rows)


def _recurs(row: Row, others: Sequence[Row], known: Collection[str]) -> bool:
    """Whether the names in a row are values of their columns, which happen to be called like nodes."""
    columns = [index for index, cell in enumerate(row) if cell in known]
    return all(any(other[index : index + 1] == row[index : index + 1] for other in others) for index in columns)


def _names(row: Row, vocabulary: Vocabulary) -> list[int]:
    return [index for index, cell in enumerate(row) if cell and squeeze(cell) in vocabulary.names]


def _name(cells: Row, is_grouped: bool, vocabulary: Vocabulary) -> str:
    """Of a column with several headings: the one that the net knows, else the lowest under a group's, or the top."""
    if len(cells) == 1:
        return cells[0]
    names = [cell for cell in reversed(cells) if cell.strip(_BLANK) and not _UNIT.fullmatch(cell)]
    known = (name for name in (" ".join(reversed(names)), *names) if squeeze(name) in vocabulary.names)
    return next(known, names[0 if is_grouped else -1] if names else "")


def _is_upper_heading(row: Row, header: Row, vocabulary: Vocabulary) -> bool:
    """Whether it names columns that the header leaves blank, as cells that were merged over both rows do."""
    above = [cell for cell, name in zip(row, header, strict=False) if cell.strip() and not name.strip()]
    is_case = any(fold(cell) in vocabulary.values for cell in row)
    return bool(above) and not is_case and (filled(row) > 1 or bool(_names(above, vocabulary)))


def _is_lower_heading(row: Row, header: Row, below: Sequence[Row], vocabulary: Vocabulary) -> bool:
    pairs = [(cell, name) for cell, name in zip(row, header, strict=False) if cell.strip(_BLANK)]
    if not pairs:  # a rule, or dashes for units
        return not any(fold(cell) in vocabulary.values for cell in row)
    if any(fold(cell) in vocabulary.values or not (has_words(cell) or _UNIT.fullmatch(cell)) for cell, _ in pairs):
        return False
    is_spanned = filled(row) < len(header) and any(not name.strip() for _, name in pairs)
    is_named = _names(row, vocabulary) or any(cell == name for cell, name in pairs)
    columns = profile([other for other in below if other != row], vocabulary.values)
    like, unlike = likeness([cell.strip(_BLANK) for cell in row], columns)
    # Units stand where every case has a number, and a case with a word there would have other values.
    over_numbers = [
        column.is_numeric and column.share > 0.9
        for column, cell in zip(columns, row, strict=False)
        if cell.strip(_BLANK)
    ]
    are_units = all(_UNIT.fullmatch(cell) for cell, _ in pairs) or (len(below) > 9 and any(over_numbers))
    return not like and bool(unlike) and bool(is_spanned or is_named or are_units)


def _is_headless(header: Row, below: Sequence[Row], vocabulary: Vocabulary) -> bool:
    columns = profile(below, vocabulary.values)
    like, unlike = likeness(header, columns)
    is_value = (column.is_categorical and column.admits(cell) for column, cell in zip(columns, header, strict=False))
    return like > 1 and not unlike and any(is_value)


def _heads_cases(row: Row, below: Row, vocabulary: Vocabulary) -> bool:
    """Whether a row has the net's names, with values under them."""
    cells = [below[index] for index in _names(row, vocabulary) if index < len(below) and below[index].strip()]
    return (bool(cells) and all(fold(cell) in vocabulary.values or not has_words(cell) for cell in cells)) or len(
        cells
    ) > 1


def _first_case(above: Sequence[Row], below: Sequence[Row], width: int, vocabulary: Vocabulary) -> int | None:
    """Sorting a sheet moves its header down among the cases."""
    if not above:
        return None
    full = [row for row in above if len(row) >= width and filled(row) > 1]
    # Sorted cases differ from those below the header, so many of them vouch for each other.
    columns = profile([*below, *(full if len(full) > 10 else ())], vocabulary.values)
    for start, row in enumerate(above):
        if len(row) >= width and _is_case(row, columns, vocabulary):
            while start and above[start - 1] in full and likeness(above[start - 1], columns)[0]:
                start -= 1
            return start
    return None


def _is_case(row: Row, columns: Sequence[ColumnProfile], vocabulary: Vocabulary) -> bool:
    if len(row) > 2 and all(cell.strip() == str(number) for number, cell in enumerate(row, 1)):
        return False  # the columns are numbered
    like, unlike = likeness(row, columns)
    has_state = any(has_words(cell) and fold(cell) in vocabulary.values for cell in row)
    return like >= 2 * unlike and like > (not has_state)
