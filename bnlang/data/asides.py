"""The rows among the cases that are not cases: the header again, labelled totals and averages, and notes."""

import re
from collections.abc import Collection
from functools import lru_cache

from bnlang.data.layout import TableLayout, joined
from bnlang.data.profile import MOST_COLUMNS, Row, Vocabulary, filled, has_words, profile
from bnlang.data.spelling import fold, squeeze, trim

KEY_COLUMNS = 3  # a subtotal may repeat the values of its group in the first so many
_TOTAL = "(?:grand |sub[ -]?|overall )?(?:totals?|sum|average|avg|mean|median)|summe|gesamt|mittelwert|moyenne|totaal"
_STATISTIC = r"count|min(?:imum)?|max(?:imum)?|sd|std|st(?:d|andard)?\.? ?dev(?:iation)?"  # Max may be a patient
_LABEL = re.compile(
    rf"(?:(?P<bare>{_TOTAL})|(?P<minor>{_STATISTIC})|.+ (?:{_TOTAL})|sub[ -]?total .+"
    rf"|(?:{_TOTAL})(?::| \(| (?:for|of|all|cases|count)\b).*)[ :.*=]*",
    re.IGNORECASE,
)
# Every label holds one of these, which are far quicker to search for.
LABEL_STEMS = b"tota,sum,ave,avg,mea,medi,gesamt,mittel,moyen,count,min,max,sd,std,dev".split(b",")
_MARKED_NOTE = re.compile(r"[*#†‡(]+\s*\w|(?:source|notes?|n\.?b)\b.*[:.]", re.IGNORECASE)


@lru_cache(2**12)
def is_label(cell: str) -> bool:
    """Whether a cell may name a total, an average or the like."""
    return len(cell) < 100 and bool(_LABEL.fullmatch(trim(cell)))


class Asides:
    """A word such as `Average` may also be a value, so it counts only in a row that is unlike the cases."""

    def __init__(self, layout: TableLayout, line: int, vocabulary: Vocabulary) -> None:
        self.found: dict[int, str] = {}  # the label of each total and note, by its line
        self._line, self._vocabulary = line, vocabulary
        self._headings = [_spelled(row) for row in layout.headings]
        names = {trim(cell) for row in layout.headings for cell in row[:MOST_COLUMNS] if has_words(cell)}
        names = {name for name in names if fold(name) not in vocabulary.values}
        self._names = frozenset(form for name in names for form in (name, f"{name} ", name.lower(), name.upper()))
        labelled = [any(map(self._is_label, row[:MOST_COLUMNS])) for row in layout.cases]
        plain = [row for row, is_labelled in zip(layout.cases, labelled, strict=True) if not is_labelled]
        self._columns = profile([row for row in plain if filled(row) > 1] or layout.cases, vocabulary.values)
        self.first = next((index for index, column in enumerate(self._columns) if column.share), 0)
        categorical = [i for i, column in enumerate(self._columns) if column.is_categorical and column.share >= 0.5]
        # These columns hold no value in a total or a note, so they spare most rows a closer look.
        self.telling = [index for index in categorical if index >= self.first + KEY_COLUMNS] or categorical[-1:]
        self._values: Collection[tuple[int, str]] = ()
        self._values = {
            (index, fold(cell))
            for row, is_labelled in zip(layout.cases, labelled, strict=True)
            if is_labelled and not self._summary(row, True)
            for index, cell in enumerate(row[:MOST_COLUMNS])
        }

    def has_name(self, cells: Row) -> bool:
        """Whether one of the cells is a name from the header."""
        return not self._names.isdisjoint(cells)

    def lacks_value(self, cell: str) -> bool:
        """Whether a cell of a telling column could be in a total or a note."""
        is_first = self.telling == [self.first]
        return self._is_vacant(cell) or (is_first and cell not in self._columns[self.first].counts)

    def _is_vacant(self, cell: str) -> bool:
        return not cell.strip(" \t\u00a0-–") or self._is_label(cell)

    def takes(self, row: Row, line: int) -> bool:
        """Whether a row that is not empty is no case. The header of another table is an error."""
        if self.has_name(row) and self._is_header(row, line):
            return True
        if self.telling and self.telling[-1] < len(row) and not self.lacks_value(row[self.telling[-1]]):
            return False
        if label := self._note(row) or self._summary(row, line - 1 in self.found):
            self.found[line] = label
            return True
        return False

    def _is_label(self, cell: str) -> bool:
        return is_label(cell) and fold(cell) not in self._vocabulary.values

    def _is_vacated(self, row: Row) -> bool:
        return all(index >= len(row) or self._is_vacant(row[index]) for index in self.telling)

    def _is_header(self, row: Row, line: int) -> bool:
        if (cells := _spelled(row)) in self._headings:
            return True
        known = {cell for heading in self._headings for cell in heading if cell}
        has_value = any(fold(cell) in self._vocabulary.values or not has_words(cell) for cell in row if cell.strip())
        if not has_value and len(known.intersection(cells)) > max(1, min(filled(row), len(known)) / 2):
            raise joined(self._line, line)
        return False

    def _summary(self, row: Row, follows_one: bool) -> str | None:
        pairs = list(zip(row, self._columns, strict=False))
        places = range(len(pairs)) if self.telling else range(len(pairs))[self.first : self.first + 1]
        at = next(
            (index for index in (*range(self.first), *places) if index < len(row) and self._is_label(row[index])), None
        )
        if at is None or (at, fold(row[at])) in self._values or not self._is_vacated(row):
            return None
        for cell, column in pairs[at + 1 :]:
            if column.share >= 0.5 and has_words(cell) and not self._is_label(cell) and not cell.startswith("#"):
                return None
        label, own = trim(row[at]), self._columns[at]
        kind = (match := _LABEL.fullmatch(label)) and match.lastgroup
        is_first = not filled(row[:at])
        # The label is out of place for certain among numbers or states. Among other words it may be one more.
        is_numeric = own.is_numeric and own.share >= 0.5
        usually = 0.5 if is_numeric or own.has_states or label.lower().startswith(("sub", "grand")) else 0.9
        has_gap = len(row) < len(self._columns) - 1 or any(
            column.share >= usually and self._is_vacant(cell) for cell, column in (*pairs[:at], *pairs[at + 1 :])
        )
        has_number = any(cell.strip() and not has_words(cell) for cell in row[at + 1 :])
        has_state = any(has_words(cell) and fold(cell) in self._vocabulary.values for cell in row)
        is_prose = kind is None and not own.has_states and own.share < 0.9  # "see total", among notes
        if not is_numeric and (has_state or is_prose or not has_number):
            return None
        if kind == "minor":
            is_summary = follows_one or (is_first and is_numeric and has_gap)
        else:
            is_name = kind == "bare" and not own.is_categorical and own.share >= 0.9
            is_summary = (is_first and (is_numeric or is_name or has_gap)) or (has_gap and own.share >= 0.5)
        return label if is_summary else None

    def _note(self, row: Row) -> str | None:
        """A line of prose, alone in its row, in a column that holds none."""
        if len(self._columns) < self.first + 2 or filled(row) != 1 or not filled(row[: self.first + 1]):
            return None
        text, column = trim("".join(row)), self._columns[self.first]
        if fold(text) in self._vocabulary.values or text in column.counts or not has_words(text):
            return None
        if len(row) == 1 and max(map(text.count, ",;\t|")) >= len(self._columns) - 1:
            return None  # a case with another separator
        spaces = max(other.count(" ") for other in ("", *column.counts))
        return text if _MARKED_NOTE.match(text) or text.count(" ") > 2 * spaces + column.is_categorical else None


def _spelled(row: Row) -> list[str]:
    """A joined file may have a byte-order mark before a quote, and other blank cells at the ends."""
    return "\0".join(squeeze(trim(cell).strip('"')) for cell in row).strip("\0").split("\0")
