"""CSV and its kin.

The file is cut into blocks of whole lines, which Arrow parses on all cores. A block in which lines and rows do not
correspond one to one goes to Python's reader instead, which is slower but knows the line on which each row starts.
"""

import codecs
import csv
import gzip
import io
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnlang.data.layout import HEAD_ROWS, filled, find_header, lacks_corner
from bnlang.data.problems import show
from bnlang.data.table import Cells, Chunk, Version
from bnlang.data.threads import in_threads
from bnlang.errors import BnlangError
from bnlang.limits import MAX_LINE_BYTES
from bnlang.wording import plural

SEPARATORS = ",;\t| "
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


class Delimited:
    unit = "line"
    is_handmade = True

    def __init__(self, path: Path, encoding: str | None, names: Collection[str]) -> None:
        self.path: Path | None = path
        self._file, self._encoding = path, encoding or "utf-8"
        self._version = Version(path)
        block = next(self._blocks(BLOCK_BYTES), Block(b"", 1.0))
        self._is_small = len(block.content) < SMALL_BYTES and block.share == 1
        self._separator, head = self._choose_separator(block.content, names)
        self.decimal = "," if self._separator == ";" else "."
        (header, self._skipped), *below = head
        if "\0" in "".join(header):
            raise self._undecodable(self._skipped)
        if self._separator != "," and lacks_corner(header, [record.cells for record in below]):
            header = ["", *header]
        while len(header) > 1 and not header[-1].strip():
            header.pop()
        self.header = tuple(header)
        self._width = max(len(header), len(below[0].cells) if below else 0)  # with any empty cells at the end

    def _choose_separator(self, content: bytes, names: Collection[str]) -> tuple[str, list[Record]]:
        """The one that shows the most names, or else gives the most even rows; and the records from the header on."""
        text, choices = self._decode(content, 0), []
        for separator in [mark for mark in SEPARATORS if mark == "," or mark in text]:
            lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")  # StringIO would copy the whole block
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            head: list[Record] = []
            with suppress(csv.Error):  # the scan reports it, if this separator is chosen
                head.extend(
                    islice((Record(row, reader.line_num) for row in reader if any(map(str.strip, row))), HEAD_ROWS)
                )
            if head:
                start, found = find_header([record.cells for record in head], names)
                width = len(head[start].cells)
                even = sum(len(record.cells) >= width for record in head[start:]) / len(head)
                is_split = filled(head[start].cells) > 1 and separator != " "
                choices.append(((found, is_split and even, is_split * width), separator, head[start:]))
        if not choices:
            raise BnlangError("no header was found" if text.strip() else "the file is empty", path=self.path)
        return max(choices, key=lambda choice: choice[0])[1:]

    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        blocks = self._body()
        parsed = map(Parsed, blocks) if self._is_small else in_threads(partial(self._parse, columns), blocks)
        line = self._skipped
        for block, chunk, lines in parsed:
            self._version.check()
            if chunk is None:
                chunk, lines = self._parse_slowly(columns, block, (later.block for later in parsed), line)
            if chunk is not None and len(chunk.lines):
                yield chunk._replace(lines=chunk.lines + line + 1)
            line += lines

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
        read = [*columns, *range(len(self.header), self._width)]
        try:
            if not content.isascii():
                content.decode()
            table = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
                arrow_csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())),
                    include_columns=[names[index] for index in read],
                    null_values=[],
                ),
            )
        except (pa.ArrowInvalid, UnicodeDecodeError):
            return Parsed(block)
        ending = b"\n" if b"\n" in content else b"\r"
        lines = int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(ending))) + (not content.endswith(ending))
        last_line = content[content.rfind(ending, 0, -1) + 1 :].decode()
        if table.num_rows != lines or table.column(0).num_chunks != 1 or not self._is_well_quoted([last_line]):
            return Parsed(block)
        cells = {index: Cells.of_dictionary(column.chunk(0)) for index, column in zip(read, table.columns, strict=True)}
        has_surplus = any(filled(cells.pop(index).values) for index in read[len(columns) :])
        if has_surplus or any(' "' in "".join(column.values) for column in cells.values()):
            return Parsed(block)  # Arrow does not see a quote that follows a space
        rows = np.arange(lines)
        if empty := self._empty_rows(content, cells, lines):
            rows = np.delete(rows, empty)
            cells = {index: Cells(values, indices[rows]) for index, (values, indices) in cells.items()}
        return Parsed(block, Chunk(cells, rows, share), lines)

    def _empty_rows(self, content: bytes, cells: dict[int, Cells], lines: int) -> list[int]:
        rows = np.arange(lines)
        for values, indices in cells.values():
            rows = rows[np.array([not text.strip() for text in values]).take(indices[rows])]
            if not len(rows):
                return []
        texts = content.splitlines()
        return [row for row in rows.tolist() if not texts[row].decode().replace(self._separator, "").strip('" \t')]

    def _is_well_quoted(self, lines: list[str]) -> bool:
        try:
            list(csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return False
        return True

    def _parse_slowly(
        self, columns: Sequence[int], block: Block, later: Iterator[Block], before: int
    ) -> tuple[Chunk | None, int]:
        """The block's rows and its number of lines. A quoted cell may run on into the later blocks."""
        lines = io.StringIO(self._decode(block.content, before), newline="").readlines()
        start = 0

        def feed() -> Iterator[str]:
            yield from lines
            while start < len(lines) and (following := next(later, None)):
                more = io.StringIO(self._decode(following.content, before + len(lines)), newline="").readlines()
                lines.extend(more)
                yield from more

        reader = csv.reader(feed(), delimiter=self._separator, skipinitialspace=True)
        rows, starts, width = [], [], len(self.header)
        try:
            for row in reader:
                if reader.line_num > start + 1 and not self._is_well_quoted(lines[start : reader.line_num]):
                    raise csv.Error
                if any(map(str.strip, row)):
                    if len(row) != width and (len(row) < width or filled(row[width:])):
                        raise BnlangError(self._ragged(row), path=self.path, line=before + start + 1)
                    rows.append(row)
                    starts.append(start)
                start = reader.line_num
        except csv.Error as error:
            message = (
                f"a quote is not closed, or a cell is longer than the limit of {csv.field_size_limit():,} characters"
            )
            raise BnlangError(message, path=self.path, line=before + start + 1) from error
        return Chunk.of_rows(rows, starts, columns, block.share) if rows else None, len(lines)

    def _ragged(self, row: list[str]) -> str:
        width = len(self.header)
        if len(row) > width:
            advice = f"put quotes around a cell that holds {show(self._separator)}"
        else:
            advice = "give it every cell, even the empty ones, or remove it if it is not a case"
        return f"this row has {plural(len(row), 'cell')}, but the header on line {self._skipped} has {width}: {advice}"
