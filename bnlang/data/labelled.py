"""SPSS, Stata and SAS files, whose numbers have labels and may be declared missing."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from bnlang.data.profile import Vocabulary
from bnlang.data.spelling import fold, squeeze
from bnlang.data.table import Cells, Chunk, TextTable, Version
from bnlang.errors import BnlangError

CHUNK_CELLS = 2**22


class Labelled(TextTable):
    def __init__(self, path: Path, kind: str, encoding: str | None, vocabulary: Vocabulary) -> None:
        self.path = self._file = path
        self._version, self._vocabulary = Version(path), vocabulary
        self._format = kind
        self._options = {"encoding": encoding} if encoding and self._format != "por" else {}
        metadata = self._read(self._format, path, metadataonly=True)[1]
        self.header = tuple(metadata.column_names)
        self._rows = metadata.number_rows
        self._singles = {name for name, kind in metadata.readstat_variable_types.items() if kind == "float"}
        labels = dict(metadata.value_labels)
        # SAS keeps its labels in a file of their own.
        catalogs = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
        if self._format == "sas7bdat" and (catalog := next(filter(Path.is_file, catalogs), None)):
            labels |= self._read("sas7bcat", catalog)[1].value_labels
        self._labels = {name: labels.get(key, {}) for name, key in metadata.variable_to_label.items()}

    def scan(self, columns: Sequence[int]) -> Iterator[Chunk]:
        names, size = [self.header[index] for index in columns], CHUNK_CELLS // len(columns)
        for start in count(0, size):
            values = self._read(self._format, self._file, usecols=names, row_offset=start, row_limit=size)[0]
            self._version.check()
            end = start + len(values[names[0]])
            if end > start:
                cells = {index: self._cells(name, values[name]) for index, name in zip(columns, names, strict=True)}
                yield Chunk(cells, np.arange(start + 1, end + 1), min(end / (self._rows or 2 * end), 1))
            if end < start + size or end == self._rows:
                break

    def _cells(self, name: str, values: Sequence[Any]) -> Cells:
        """A value is read by its label, unless the net knows only its code."""
        known, labels = self._vocabulary.columns.get(squeeze(name), ()), self._labels.get(name, {})
        distinct = Cells.of(values)
        texts = []
        for value in distinct.values:
            # Stata's 5.1 has single precision, and as a double would fall below a cut at 5.1.
            code = _text(float(str(np.float32(value))) if name in self._singles and value is not None else value)
            label = labels.get(value, code)
            texts.append(code if fold(code) in known and fold(label) not in known else label)
        return Cells(texts, distinct.indices)

    def _read(self, kind: str, path: Path, **options: object) -> Any:
        try:
            import pyreadstat
        except ImportError as error:
            message = "SPSS, Stata and SAS files need the package pyreadstat: install it, or bnlang's `stats` extra"
            raise BnlangError(message, path=path) from error
        try:
            return getattr(pyreadstat, f"read_{kind}")(str(path), output_format="dict", **self._options, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OSError, ValueError, OverflowError) as error:
            raise BnlangError(f"cannot be read: {ascii(str(error))[1:-1]}", path=path) from error


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.15g}"
    return "" if value is None else str(value)
