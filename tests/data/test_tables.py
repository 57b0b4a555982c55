"""Parquet, workbooks and frames give what the same cases give as CSV."""

from dataclasses import replace
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bnlang.data import frame_codes, open_cases
from bnlang.errors import BnlangError
from bnlang.model import ColumnBinding, DataSource
from tests.data.helpers import codes, errors, lines, net

NET = net({"Age": (40.1,)}, Damage=["None", "some"], Sick=["true", "false"], Grade=["1", "0"], Age=["young", "old"])
COLUMNS = {
    "damage": ["None", None, "some"],
    "Sick": [True, False, None],
    "Grade": [0.0, 1.0, None],
    "Age": [40.1, None, 3.125],
}
EXPECTED = {"Damage": [0, 2, 1], "Sick": [0, 1, 2], "Grade": [1, 0, 2], "Age": [1, 2, 0]}


def opened(path, **options):
    return open_cases(DataSource("cases", path.name, **options), NET, path.parent)


def pandas_frame(**types):
    frame = pytest.importorskip("pandas").DataFrame(COLUMNS | {"junk": [object(), 1, "x"]})
    return frame.astype(types)


def polars_frame(categorical):
    polars = pytest.importorskip("polars")
    types = {"damage": polars.Categorical, "Age": polars.Float32} if categorical else {}
    return polars.DataFrame(COLUMNS).cast(types)


@pytest.mark.parametrize(
    "make",
    [
        lambda: COLUMNS,
        lambda: COLUMNS | {"Grade": [0, "1", float("nan")]},
        lambda: pa.table(COLUMNS),
        lambda: pa.concat_tables([pa.table(COLUMNS)[:1], pa.table(COLUMNS)[1:]]).to_reader(),
        pandas_frame,
        lambda: pandas_frame(damage="category", Sick="boolean", Grade="Int8", Age="float32"),
        lambda: polars_frame(False),
        lambda: polars_frame(True),
    ],
)
def test_frames(make):
    cases = open_cases(DataSource("cases", ""), NET, Path(), frame=make())
    assert (codes(cases), errors(cases), cases.path, cases.unit) == (EXPECTED, [], None, "row")


def test_a_state_that_pandas_took_for_missing_is_pointed_out():
    cases = open_cases(DataSource("cases", ""), NET, Path(), frame={"Damage": ["some", None]})
    assert (cases.problems[0].rule, cases.problems[0].severity) == ("lost-state", "warning")


def test_frame_codes_keeps_every_row_and_uses_the_nets_bindings():
    source = DataSource("cases", "", missing=("-",), columns=(ColumnBinding("Sick", "ill", (("Y", "true"),)),))
    rows, found = frame_codes(replace(NET, sources=(source,)), {"ill": ["Y", None, "-"]})
    assert (rows, found["Sick"].tolist()) == (3, [0, 2, 2])
    with pytest.warns(UserWarning, match='"Grades"'):
        frame_codes(NET, {"Sick": [True], "Grades": [1]})


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"Sick": ["true", "maybe"]}, '"maybe" .1 cell, first at row 2'),
        ({"Sick": [True], "Grade": [1, 0]}, "differ in length"),
        ({"Sick": "true"}, "single value"),
        ({"Sick": [[1], [2]]}, "2 values .* match no state"),
        (42, "not int"),
    ],
)
def test_bad_frames(frame, message):
    with pytest.raises(BnlangError, match=message):
        frame_codes(NET, frame)


def test_parquet(tmp_path):
    pq.write_table(pa.table(COLUMNS | {"nested": [[1], [], None]}), tmp_path / "cases.parquet", row_group_size=2)
    cases = opened(tmp_path / "cases.parquet")
    assert (codes(cases), lines(cases)) == (EXPECTED, [1, 2, 3])


def test_parquet_without_columns(tmp_path):
    pq.write_table(pa.table({}), tmp_path / "cases.parquet")
    with pytest.raises(BnlangError, match="no columns"):
        opened(tmp_path / "cases.parquet")


def test_a_partitioned_folder(tmp_path):
    pq.write_to_dataset(pa.table(COLUMNS), tmp_path / "cases", ["damage"])
    (tmp_path / "cases" / "_SUCCESS").touch()
    found = codes(opened(tmp_path / "cases"))
    assert sorted(zip(*found.values(), strict=True)) == sorted(zip(*EXPECTED.values(), strict=True))


def test_a_part_that_holds_no_node_but_its_partition(tmp_path):
    pq.write_to_dataset(pa.table({"Grade": [0, 0, 1], "id": [1, 2, 3]}), tmp_path / "cases", ["Grade"])
    assert codes(opened(tmp_path / "cases")) == {"Grade": [1, 1, 0]}


@pytest.mark.parametrize(("name", "message"), [("a.parquet", "as Parquet"), ("a.xlsx", "as a workbook")])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name, message):
    (tmp_path / name).write_text("Sick\ntrue\n")
    with pytest.raises(BnlangError, match=message):
        opened(tmp_path / name)


def workbook(*titles):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the cases"])
    for title in titles:
        sheet = book.create_sheet(title)
        for row in [[], ["Visits"], list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]:
            sheet.append([None, *row])
    return book


def test_a_workbook_is_read_from_the_sheet_that_has_the_cases(tmp_path):
    workbook("2024").save(path := tmp_path / "cases.xlsx")
    assert (codes(opened(path)), lines(opened(path))) == (EXPECTED, [4, 5, 6])


def test_a_choice_of_sheet(tmp_path):
    book = workbook("2023", "2024")
    book["2024"].merge_cells("B4:B5")
    book.save(path := tmp_path / "cases.xlsx")
    assert codes(opened(path, sheet="2024"))["Damage"] == [0, 0, 1]
    with pytest.raises(BnlangError, match='`sheet "2023"` or `sheet "2024"`'):
        opened(path)
    with pytest.raises(BnlangError, match='no sheet "2025"; the sheets are "Sheet", "2023" and "2024"'):
        opened(path, sheet="2025")


def test_a_spreadsheet_error_is_not_an_empty_cell(tmp_path):
    book = workbook("2024")
    book["2024"]["E5"] = "#DIV/0!"
    book.save(path := tmp_path / "cases.xlsx")
    assert '"#DIV/0!" (1 cell, first at row 5)' in errors(opened(path))[0].message


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = workbook("2024")
    book["2024"]["XFD4000"].number_format = "0.0"
    book.save(path := tmp_path / "cases.xlsx")
    assert codes(opened(path)) == EXPECTED
    book["2024"]["XFD4000"] = "oops"
    book.save(path := tmp_path / "cases.xlsx")
    with pytest.raises(BnlangError, match=r"reaches cell .2024!XFD4000"):
        opened(path)


def test_a_loaded_sheet_is_held_to_the_limit_too(tmp_path, monkeypatch):
    workbook("2024").save(path := tmp_path / "cases.xlsx")
    monkeypatch.setattr("bnlang.data.workbook.MAX_SHEET_CELLS", 10)
    with pytest.raises(BnlangError, match=r"cases\.xlsx: a sheet reaches row 6 and column"):
        opened(path)


@pytest.mark.parametrize("extension", ["xls", "xlsb", "ODS"])
def test_other_kinds_of_workbook_are_refused_with_what_to_do(tmp_path, extension):
    (path := tmp_path / f"cases.{extension}").write_bytes(b"PK")
    with pytest.raises(BnlangError, match=r"save it as \.xlsx"):
        opened(path)
