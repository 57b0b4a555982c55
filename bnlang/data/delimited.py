"""CSV and its kin.

The file is cut into blocks of whole lines, which Arrow parses on all cores. A block in which lines and rows do not
correspond one to one, or in which a row may be no case, goes to Python's reader instead, which is slower but sees whole
rows and the line on which each starts.
"""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bnlang.data.asides import LABEL_STEMS, Asides
from bnlang.data.layout import HEAD_ROWS, find_header, lacks_corner, lay_out
from bnlang.data.numbers import suggested_mark
from bnlang.data.problems import show
from bnlang.data.profile import MOST_COLUMNS, Vocabulary, filled, has_words, profile
from bnlang.data.quotes import are_rows, is_well_quoted, split_alone
from bnlang.data.table import Cells, Chunk, TextTable, Version
from bnlang.data.threads import in_threads
from bnlang.errors import BnlangError
from bnlang.limits import MAX_LINE_BYTES
from bnlang.model import Ints
from bnlang.wording import plural

SEPARATORS = ",;\t| "
DECIMAL_MARKS = {",": ".", ";": ","}  # the other separators are used with both
BLOCK_BYTES = 2**21
TAIL_BYTES = 2**17
SMALL_BYTES = 2**19  # Python reads a file of this size in less time than importing Arrow takes


class Block(NamedTuple):
    content: bytes  # whole lines in UTF-8
    share: float


class Parsed(NamedTuple):
    block: Block
    chunk: Chunk | None = None  # its lines count from 0
    lines: int = 0


class Record(NamedTuple):
    cells: list[str]
    end: int  # its last line


def _line_end(content: bytes) -> int:
    """Where the last whole line ends, or 0. A final \\r may be half of a \\r\\n."""
    return content.rfind(b"\n") + 1 or content.rfind(b"\r", 0, -1) + 1


def _rows_where(holds: Callable[[str], bool], columns: Iterable[Cells], count: int) -> Ints:
    """The rows in which something holds of the cell in each column."""
    rows = None
    for values, indices in columns:
        if not any(found := list(map(holds, values))):
            return np.arange(0)
        rows = np.flatnonzero(np.take(found, indices)) if rows is None else rows[np.take(found, indices[rows])]
    return np.arange(count) if rows is None else rows


def _rows_ending_in_no_digit(strings: Any) -> Ints:
    """Of an Arrow array, which are not numbers, dates or the usual identifiers; with the last row, as notes may be."""
    _, offsets, letters = strings.buffers()
    ends = np.frombuffer(offsets, np.int32, len(strings) + 1)[1:]
    last = np.frombuffer(letters, np.uint8)[ends - 1] if ends[-1] else np.zeros(0, np.uint8)
    return np.append(np.flatnonzero((last < ord("0")) | (last > ord("9"))), len(strings) - 1)


class Delimited(TextTable):
    unit = "line"
    is_handmade = True

    def __init__(self, path: Path, encoding: str | None, vocabulary: Vocabulary) -> None:
        self.path = path
        self._file, self._encoding = path, encoding or "utf-8"
        self._version = Version(path)
        block = next(self._blocks(BLOCK_BYTES), Block(b"", 1.0))
        self._is_small = len(block.content) < SMALL_BYTES and block.share == 1
        self._separator, head, at = self._choose_separator(block.content, vocabulary)
        rows, ends = [record.cells for record in head], [record.end for record in head]
        self._header_line = ends[at]
        if "\0" in "".join(rows[at]):
            raise self._undecodable(self._header_line)
        if self._separator != "," and lacks_corner(rows[at], [row for row in rows[at:] if row != rows[at]]):
            rows = [["", *row] if row == rows[at] else row for row in rows]
        layout = lay_out(rows, ends, at, vocabulary)
        self._skipped = ends[layout.start - 1] if layout.start else 0
        header, cases = layout.header, layout.cases
        while len(header) > 1 and not header[-1].strip():
            header.pop()
        self.header = tuple(header)
        self._width = max(len(header), len(cases[0]) if cases else 0)  # with any empty cells at the end
        cells = {cell for row in cases for cell in row[:MOST_COLUMNS]}
        self.decimal = suggested_mark(DECIMAL_MARKS.get(self._separator, ""), cells)
        self._profile = cache(partial(profile, cases, vocabulary.values))
        self._asides = Asides(layout, self._header_line, vocabulary)
        self.asides = self._asides.found

    def _separators(self, text: str) -> list[str]:
        return [mark for mark in SEPARATORS if mark == "," or mark in text]

    def _choose_separator(self, content: bytes, vocabulary: Vocabulary) -> tuple[str, list[Record], int]:
        """The one that shows the most names, or else gives the most even rows; the first records, and the header's."""
        text, choices = self._decode(content, 0), []
        for separator in self._separators(text):
            lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")  # StringIO would copy the whole block
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            head: list[Record] = []
            with suppress(csv.Error):  # the scan reports it, if this separator is chosen
                head.extend(
                    islice((Record(row, reader.line_num) for row in reader if any(map(str.strip, row))), HEAD_ROWS)
                )
            if head:
                start, found = find_header([record.cells for record in head], vocabulary)
                width = len(head[start].cells)
                even = sum(len(record.cells) >= width for record in head[start:]) / len(head)
                is_split = filled(head[start].cells) > 1 and separator != " "
                choices.append(((found, is_split and even, is_split * width), separator, head, start))
        if not choices:
            raise BnlangError("no header was found" if text.strip() else "the file is empty", path=self.path)
        return max(choices, key=lambda choice: choice[0])[1:]

    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        if not self._is_small:
            yield from self._scan(columns)
            return
        self._version.check()
        yield from (chunk._replace(cells={index: chunk.cells[index] for index in columns}) for chunk in self._whole)

    @cached_property
    def _whole(self) -> list[Chunk]:
        """A small file is parsed once, though a check scans it several times."""
        return list(self._scan(range(len(self.header))))

    def _scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        blocks = self._body()
        parsed = map(Parsed, blocks) if self._is_small else in_threads(partial(self._parse, columns), blocks)
        line = self._skipped
        for block, chunk, lines in parsed:
            self._version.check()
            rest = block if chunk is None else None
            while True:
                if rest:
                    chunk, lines, rest = self._parse_slowly(columns, rest, (later.block for later in parsed), line)
                if chunk is not None and len(chunk.lines):
                    yield chunk._replace(lines=chunk.lines + line + 1)
                line += lines
                if not rest:
                    break

    def _body(self) -> Iterator[Block]:
        blocks = self._blocks(min(max(BLOCK_BYTES, BLOCK_BYTES * len(self.header) // 64), MAX_LINE_BYTES))
        for content, share in islice(blocks, 1):
            head = io.TextIOWrapper(io.BytesIO(content), "latin-1", newline="")
            yield Block(content[sum(map(len, islice(head, self._skipped))) :], share)
        yield from blocks

    def _blocks(self, later_size: int) -> Iterator[Block]:
        try:
            is_packed = self._file.suffix.lower() == ".gz"
            with self._file.open("rb") as raw, gzip.open(raw) if is_packed else raw as stream:
                total = max(self._file.stat().st_size, 1)
                is_utf8 = codecs.lookup(self._encoding).name in ("utf-8", "utf-8-sig")
                text = None if is_utf8 else io.TextIOWrapper(stream, self._encoding, newline="")
                read = stream.read if text is None else lambda size: text.read(size).encode()
                rest = read(3).removeprefix(codecs.BOM_UTF8)
                for size in chain([BLOCK_BYTES], repeat(later_size)):
                    # Slicing a whole block would hold up other threads, so its end is sought in a short further read.
                    more, tail = read(size), read(TAIL_BYTES)
                    if not tail:
                        break
                    if not _line_end(tail):
                        more, tail = b"", more + tail
                    if end := _line_end(tail):
                        yield Block(b"".join((rest, more, tail[:end])), min(raw.tell() / total, 1))
                    rest = tail[end:] if end else rest + tail
                    if len(rest) > MAX_LINE_BYTES:
                        raise BnlangError(
                            f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB", path=self.path
                        )
                if rest or more:
                    yield Block(b"".join((rest, more)), 1.0)
        except UnicodeError as error:
            raise self._undecodable(None) from error
        except (LookupError, ValueError) as error:
            raise BnlangError(f"{show(self._encoding)} is not a known text encoding", path=self.path) from error
        except (OSError, EOFError, zlib.error) as error:
            raise BnlangError(f"cannot be read: {error}", path=self.path) from error

    def _decode(self, content: bytes, line: int) -> str:
        try:
            return content.decode()
        except UnicodeDecodeError as error:
            raise self._undecodable(line + len(content[: error.start + 1].splitlines())) from error

    def _undecodable(self, line: int | None) -> BnlangError:
        advice = 'save it as "CSV UTF-8", or give its encoding in the `data` block: `encoding "cp1252"` or "utf-16"'
        return BnlangError(f"this is not {self._encoding.upper()} text: {advice}", path=self.path, line=line)

    def _parse(self, columns: Sequence[int], block: Block) -> Parsed:
        """By Arrow, if each line is one row of the usual width."""
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        content, share = block
        names = [str(index) for index in range(self._width)]
        surplus = range(len(self.header), self._width)
        telling = [index for index in self._asides.telling if index in columns] or self._asides.telling[:1]
        read = [*dict.fromkeys([*columns, *telling, *surplus])]
        types = {names[index]: pa.dictionary(pa.int32(), pa.string()) for index in read}
        if not telling:  # then a label is in the first column, whose many values are better left in Arrow
            types.setdefault(names[self._asides.first], pa.string())
        try:
            if not content.isascii():
                content.decode()
            table = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
                arrow_csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=types,
                    include_columns=list(types),
                    null_values=[],
                ),
            )
        except (pa.ArrowInvalid, UnicodeDecodeError):
            return Parsed(block)
        ending = b"\n" if b"\n" in content else b"\r"
        is_end = np.frombuffer(content, np.uint8) == ord(ending)
        lines = int(np.count_nonzero(is_end)) + (not content.endswith(ending))
        last_line = content[content.rfind(ending, 0, -1) + 1 :].decode()
        if (
            table.num_rows != lines
            or table.column(0).num_chunks != 1
            or not is_well_quoted([last_line], self._separator)
        ):
            return Parsed(block)
        cells = {index: Cells.of_dictionary(table.column(names[index]).chunk(0)) for index in read}
        if any(filled(cells[index].values) for index in surplus):
            return Parsed(block)
        if any(' "' in "".join(column.values) for column in cells.values()):
            return Parsed(block)  # Arrow does not see a quote that follows a space
        if any(self._asides.has_name(column.values) for column in cells.values()):
            return Parsed(block)
        if telling:
            suspects = _rows_where(self._asides.lacks_value, [cells[index] for index in telling], lines)
        elif self._asides.first in cells:
            suspects = _rows_where(has_words, [cells[self._asides.first]], lines)
        else:
            suspects = _rows_ending_in_no_digit(table.column(names[self._asides.first]).chunk(0))
        if len(suspects) and self._may_hold_asides(content, is_end, suspects):
            return Parsed(block)
        cells = {index: cells[index] for index in columns}
        rows = np.arange(lines)
        if empty := self._empty_rows(content, cells, lines):
            rows = np.delete(rows, empty)
            cells = {index: Cells(values, indices[rows]) for index, (values, indices) in cells.items()}
        return Parsed(block, Chunk(cells, rows, share), lines)

    def _may_hold_asides(self, content: bytes, is_end: np.ndarray, rows: Ints) -> bool:
        """Whether one of these lines has a word that could be in a label, or has one cell that could be a note."""
        starts = np.concatenate(([0], np.flatnonzero(is_end) + 1, [len(content)]))
        lengths = starts[rows + 1] - starts[rows]
        places = np.repeat(starts[rows + 1] - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        text = np.frombuffer(content, np.uint8)[places].tobytes().lower().replace(b"\r", b"\n")
        mark = re.escape(self._separator).encode()
        alone = rb'\n%b*+(?:"[^"\n]*+"|[^\n%b *#(\x80-\xff]*+[^\n%b]++)[%b" \t]*+\n' % ((mark,) * 4)
        return any(stem in text for stem in LABEL_STEMS) or bool(re.search(alone, b"\n%b\n" % text))

    def _empty_rows(self, content: bytes, cells: dict[int, Cells], lines: int) -> list[int]:
        rows = _rows_where(lambda text: not text.strip(), cells.values(), lines).tolist()
        texts = content.splitlines() if rows else []
        return [row for row in rows if not texts[row].decode().replace(self._separator, "").strip('" \t')]

    def _parse_slowly(
        self, columns: Sequence[int], block: Block, later: Iterator[Block], before: int
    ) -> tuple[Chunk | None, int, Block | None]:
        """The block's rows and their number of lines. If a quote runs into later blocks, also the rest of those."""
        lines = io.StringIO(self._decode(block.content, before), newline="").readlines()
        start, own, share = 0, len(lines), block.share

        def feed(index: int) -> Iterator[str]:
            nonlocal share
            while index < len(lines) or (following := next(later, None)):
                if index < len(lines):
                    yield lines[index]
                    index += 1
                elif following:
                    lines.extend(io.StringIO(self._decode(following.content, before + index), newline=""))
                    share = following.share
            yield ""  # so that a quote left open in the last line takes two, as any other does

        rows, starts, width = [], [], len(self.header)
        while start < own:
            first, reader = start, csv.reader(feed(start), delimiter=self._separator, skipinitialspace=True)
            is_stray = False
            while start < own and not is_stray:
                try:
                    row = next(reader)
                except csv.Error:
                    row = None
                end, line = first + reader.line_num, before + start + 1
                if row is None or end > start + 1:
                    is_stray = self._is_stray(lines[start:end], line, row is not None)
                if row is None or is_stray:
                    row, end = split_alone(lines[start], self._separator)[0], start + 1
                if any(map(str.strip, row)) and not self._asides.takes(row, line):
                    if len(row) != width and (len(row) < width or filled(row[width:])):
                        raise BnlangError(self._ragged(row), path=self.path, line=line)
                    rows.append(row)
                    starts.append(start)
                start = end
        rest = Block("".join(lines[start:]).encode(), share) if start < len(lines) else None
        return Chunk.of_rows(rows, starts, columns, block.share) if rows else None, start, rest

    def _is_stray(self, lines: list[str], line: int, is_read: bool) -> bool:
        """Whether the quote that joins these lines is only a character of its cell."""
        with suppress(csv.Error):
            is_stray = are_rows(lines, self._separator, len(self.header), self._profile())
            if is_stray is None:
                message = (
                    f"the quotes here and on line {line + len(lines) - 1} make one cell of lines that could be cases"
                )
                advice = "remove the quotes if they are, and else the line breaks"
                raise BnlangError(f"{message}: {advice}", path=self.path, line=line)
            if is_stray or (is_read and is_well_quoted(lines, self._separator)):
                return is_stray
        message = f"a quote is not closed, or a cell is longer than the limit of {csv.field_size_limit():,} characters"
        raise BnlangError(message, path=self.path, line=line)

    def _ragged(self, row: list[str]) -> str:
        width = len(self.header)
        if len(row) > width:
            advice = f"put quotes around a cell that holds {show(self._separator)}"
        else:
            advice = "give it every cell, even the empty ones, or remove it if it is not a case"
        return (
            f"this row has {plural(len(row), 'cell')}, but the header on line {self._header_line} has {width}: {advice}"
        )
