"""The reader for each kind of file. Each has its own library, which is imported only for it."""

from functools import partial
from pathlib import Path

from bnlang.data.profile import Vocabulary
from bnlang.data.table import TextTable
from bnlang.errors import BnlangError
from bnlang.model import DataSource

PARQUET = (".parquet", ".parq", ".pq")
FEATHER = (".feather", ".arrow", ".ipc")
WORKBOOKS = (".xlsx", ".xlsm")
OTHER_WORKBOOKS = (".xlsb", ".xls", ".ods")  # their sheets cannot be sized before calamine fills memory with them
LABELLED = {".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
TABLES = (*PARQUET, *FEATHER, *WORKBOOKS, *OTHER_WORKBOOKS, *LABELLED, ".csv", ".tsv", ".tab", ".dat", ".data", ".cas")
NETICA_MARK = b"~->[CASE-1]->~"


def open_file(path: Path, source: DataSource, vocabulary: Vocabulary) -> TextTable:
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in PARQUET:
        from bnlang.data.parquet import Parquet

        return Parquet(path)
    if suffix in FEATHER:
        from bnlang.data.frames import Feather

        return Feather(path)
    if suffix in OTHER_WORKBOOKS:
        raise BnlangError("this kind of workbook is not read: save it as .xlsx or CSV")
    if suffix in WORKBOOKS:
        from bnlang.data.workbook import Workbook

        return Workbook(path, source.sheet, vocabulary)
    if suffix in LABELLED:
        from bnlang.data.labelled import Labelled

        return Labelled(path, LABELLED[suffix], source.encoding, vocabulary)
    if suffix == ".zip":
        from bnlang.data.zipped import Zipped

        return Zipped(path, TABLES, partial(open_file, source=source, vocabulary=vocabulary))
    if path.name.lower().endswith((".cas", ".cas.gz")) or _is_marked(path):
        from bnlang.data.netica import NeticaCases

        return NeticaCases(path, source.encoding, vocabulary)
    from bnlang.data.delimited import Delimited

    return Delimited(path, source.encoding, vocabulary)


def _is_marked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return NETICA_MARK in file.read(512)
    except OSError:
        return False  # the reader says why
