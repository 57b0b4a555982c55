"""What calamine does not tell of a sheet: its extent before it is loaded, and its formulas."""

import posixpath
import re
import zipfile
from xml.etree import ElementTree

from bnlang.data.problems import show
from bnlang.errors import BnlangError
from bnlang.limits import MAX_SHEET_CELLS, MAX_SPARSE_CELLS, MAX_WORKBOOK_BYTES, SPARSE_RATIO

ADVICE = "save the cases as CSV or Parquet"
_CELL = rb'<(?:\w+:)?c (?:[^<>]*? )?r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>\s*<(?:\w+:)?'
_FILLED = re.compile(_CELL + rb"[fiv]")
_FORMULA = re.compile(_CELL + rb"f\b[^<>]*>([^<]*)(?:</(?:\w+:)?f>\s*)?(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?")
_SUMMARY = re.compile(rb"(?:SUM|AVERAGE|MEDIAN|SUBTOTAL)\((?:\d+,)?\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)")


class Archive:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise BnlangError(f"unpacks to more than the limit of {MAX_WORKBOOK_BYTES >> 20} MiB: {ADVICE}")
        self._archive = archive
        self._members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        book, links = (
            ElementTree.fromstring(self._read(f"xl/{name}")) for name in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        self._sheets = {
            sheet.get("name"): targets[link]
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in targets
        }
        self._is_stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))

    def _read(self, name: str) -> bytes:
        return self._archive.read(self._members[posixpath.normpath(name).lower().lstrip("/")])

    def inspect(self, title: str) -> tuple[list[tuple[int, int]], set[int]]:
        """The row and column index of each formula with no value, and the rows that sum or average their own column."""
        xml = self._read(self._sheets[title])
        _check_extent(xml, title)
        formulas = list(_FORMULA.finditer(xml)) if re.search(rb"f[ >]", xml) else []
        # XlsxWriter stores 0 for every formula, and asks for them to be computed on opening.
        are_zeros = self._is_stale and all(found[4] in (b"0", b"", None) for found in formulas)
        pending = [
            (int(found[2]), _column(found[1]) - 1)
            for found in formulas
            if are_zeros or found[4] is None or not (found[4] or b't="str"' in found[0])
        ]
        summaries = {int(found[2]) for found in formulas if (own := _SUMMARY.search(found[3])) and own[1] == found[1]}
        return pending, summaries


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _check_extent(xml: bytes, title: str) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away would exhaust the memory."""
    columns, rows, count, start = set(), set(), 0, 0
    while start < len(xml):  # in pieces, so that the matches take little memory
        end = xml.find(b"row>", start + 2**20) % (len(xml) + 1)
        cells = _FILLED.findall(xml, start, end)
        columns |= {letters for letters, _ in cells}
        rows |= {number for _, number in cells}
        count, start = count + len(cells), end
    if count:
        letters, height = max(columns, key=_column), max(map(int, rows))
        _check_area(_column(letters) * height, count, f"{title}!{letters.decode()}{height}")


def _check_area(area: int, count: int, corner: str) -> None:
    if area > max(MAX_SPARSE_CELLS, SPARSE_RATIO * count):
        message = (
            f"a sheet reaches cell {show(corner)} and is almost empty, past the limit of {MAX_SPARSE_CELLS:,} cells"
        )
        raise BnlangError(f"{message}: delete the stray cells in its last row or column, or {ADVICE}")
    if area > MAX_SHEET_CELLS:
        raise BnlangError(f"a sheet reaches cell {show(corner)}, past the limit of {MAX_SHEET_CELLS:,} cells: {ADVICE}")
