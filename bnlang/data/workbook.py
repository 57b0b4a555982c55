"""A sheet of an Excel workbook."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from bnlang.data.asides import Asides
from bnlang.data.layout import HEAD_ROWS, find_header, lay_out
from bnlang.data.numbers import readings
from bnlang.data.problems import show
from bnlang.data.profile import Vocabulary, filled
from bnlang.data.sheet_xml import ADVICE, Archive
from bnlang.data.spelling import STATE_SPELLINGS, Lexicon
from bnlang.data.table import Chunk, TextTable
from bnlang.errors import BnlangError
from bnlang.limits import MAX_SHEET_CELLS
from bnlang.wording import listed

CHUNK_ROWS = 2**14
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, KeyError, OSError, RuntimeError, ValueError)


class Sheet:
    def __init__(self, book: CalamineWorkbook, archive: Archive, title: str) -> None:
        self.pending, self.summaries = archive.inspect(title)
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        self.rows: dict[int, list[str]] = {}  # those that are not empty, by their numbers
        self.decimal = "."
        self._merged = sheet.merged_cell_ranges
        if sheet.end is None:
            return
        height, width = (index + 1 for index in sheet.end)
        if height * width > MAX_SHEET_CELLS:  # cells need not say where they are
            corner = f"row {height:,} and column {width:,}"
            raise BnlangError(f"a sheet reaches {corner}, past the limit of {MAX_SHEET_CELLS:,} cells: {ADVICE}")
        rows: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for number, cells in enumerate(rows, 1):
            if cells.count("") < width and filled(row := [*map(_text, cells)]):
                self.rows[number] = row
                # A number that was typed as text has the marks of whoever typed it.
                if len(self.rows) < HEAD_ROWS and any(_reads_two_ways(cell) for cell in cells):
                    self.decimal = ""
        for (top, column), (bottom, _) in self._merged:
            for number in range(top + 2, min(bottom + 1, height) + 1) if top + 1 in self.rows else ():
                if number in self.rows:
                    self.rows[number][column : column + 1] = self.rows[top + 1][column : column + 1]

    def spread(self, first: int) -> None:
        """From this row on, a cell that is merged across columns holds for each, unless it is a line of its own."""
        for (top, left), (bottom, right) in self._merged:
            for number in range(max(top + 1, first), min(bottom + 1, next(reversed(self.rows))) + 1):
                if (row := self.rows.get(number)) and right > left and filled(row) > 1:
                    row[left : right + 1] = row[left : left + 1] * len(row[left : right + 1])


class Workbook(TextTable):
    is_handmade = True

    def __init__(self, path: Path, title: str | None, vocabulary: Vocabulary) -> None:
        self.path = path
        try:
            with zipfile.ZipFile(path) as packed:
                archive = Archive(packed)
                with CalamineWorkbook.from_path(path) as book:
                    sheet, at = _choose(book, archive, title, vocabulary)
        except (CalamineError, *_DAMAGE) as error:
            raise BnlangError(f"cannot be read as a workbook: {error}") from error
        numbers, rows = list(sheet.rows), list(sheet.rows.values())
        layout = lay_out(rows[: at + HEAD_ROWS], numbers, at, vocabulary)
        self.header, self.decimal = tuple(layout.header), sheet.decimal
        first = numbers[layout.start] if layout.start < at else numbers[layout.start - 1] + 1
        sheet.spread(first)
        asides = Asides(layout, numbers[at], vocabulary)
        self.asides = asides.found
        width = max(index for index, name in enumerate(self.header, 1) if name.strip() or index == 1)
        self._rows = []
        for number, row in zip(numbers[layout.start :], rows[layout.start :], strict=True):
            if number in sheet.summaries:
                asides.found[number] = next(filter(str.strip, row))
            elif filled(row[:width]) and not asides.takes(row, number):
                self._rows.append((number, row))
        passed = {*self.asides, *sheet.summaries}
        self._pending = [(number, index) for number, index in sheet.pending if number >= first and number not in passed]

    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        wanted = set(columns)
        for number, index in self._pending:
            if index in wanted:
                message = f"column {show(self.header[index])} has a formula whose value is not stored"
                advice = "open the workbook in a spreadsheet program and save it, which computes the values"
                raise BnlangError(f"{message}: {advice}", path=self.path, line=number)
        for start in range(0, len(self._rows), CHUNK_ROWS):
            numbers, rows = zip(*self._rows[start : start + CHUNK_ROWS], strict=True)
            yield Chunk.of_rows(rows, list(numbers), columns, start / len(self._rows))


def _choose(book: CalamineWorkbook, archive: Archive, name: str | None, vocabulary: Vocabulary) -> tuple[Sheet, int]:
    """The sheet, and the index of its header. If none is named, it is the only one that has the net's columns."""
    sheets = [found for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
    titles = [found.name for found in sheets if found.visible == SheetVisibleEnum.Visible]
    if name is not None:
        titles = Lexicon(STATE_SPELLINGS, [(found.name, found.name) for found in sheets]).find(name)
        if not titles:
            known = listed([show(found.name) for found in sheets])
            raise BnlangError(f"there is no sheet {show(name)}; the sheets are {known}")
    tables, scores = {}, {}
    for title in titles:
        sheet = Sheet(book, archive, title)
        if head := list(sheet.rows.values())[:HEAD_ROWS]:
            at, found = find_header(head, vocabulary)
            tables[title], scores[title] = (sheet, at), (found, min(filled(head[at]), 2))
    if not tables:
        raise BnlangError("the sheet is empty")
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        choices = " or ".join(f"`sheet {show(title)}`" for title in best[:10])
        raise BnlangError(f"several sheets could hold the cases: choose with {choices}")
    return tables[best[0]]


def _reads_two_ways(cell: object) -> bool:
    return isinstance(cell, str) and "." in cell and len(set(readings(cell).values())) > 1


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"  # all the digits that a spreadsheet shows
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
