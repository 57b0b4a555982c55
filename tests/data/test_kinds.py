"""Statistics packages' files, Feather, zip files, Netica's cases and Arrow streams."""

import gc
import sys
import tempfile
import zipfile

import pyarrow as pa
import pytest
from pyarrow import feather

import bnlang
from bnlang.data import delimited, labelled, open_cases
from bnlang.errors import BnlangError
from bnlang.model import ColumnBinding, DataSource
from bnlang.scaffold.draft import draft
from tests.data.helpers import codes, errors, lines, net, read

NET = net({"Age": (40,)}, Smoker=["yes", "no"], Age=["young", "old"])
EXPECTED = {"Smoker": [0, 1, 2], "Age": [1, 2, 0]}
COLUMNS = {"id": [1, 2, 3], "Smoker": ["yes", "no", None], "Age": [51.5, None, 7]}
TEXT = "Smoker,Age\nyes,51.5\nno,\n,7\n"
LABELS = {"Smoker": {1: "Yes", 2: "No", 9: "Refused"}, "Age": {999: "Unknown"}}


def opened(path, network=NET, **options):
    return open_cases(DataSource("cases", path.name, **options), network, path.parent)


def write(path, kind, columns, **options):
    frame = pytest.importorskip("pandas").DataFrame(columns)
    getattr(pytest.importorskip("pyreadstat"), f"write_{kind}")(frame, str(path), **options)
    return path


def spss(path, **options):
    return write(path, "sav", {"Smoker": [1, 2, 9], "Age": [51.5, 999, 7]}, variable_value_labels=LABELS, **options)


@pytest.mark.parametrize("cells", [2, 4, 6, 100])
@pytest.mark.parametrize("name", ["cases.sav", "cases.ZSAV"])
def test_spss_labels_and_missing_codes(tmp_path, monkeypatch, name, cells):
    monkeypatch.setattr(labelled, "CHUNK_CELLS", cells)
    missing = {"Smoker": [9], "Age": [{"lo": 900, "hi": 999}]}
    cases = opened(spss(tmp_path / name, missing_ranges=missing, compress="Z" in name))
    assert (codes(cases), lines(cases), errors(cases)) == (EXPECTED, [1, 2, 3], [])


def test_a_labelled_code_is_not_a_measurement(tmp_path):
    path = spss(tmp_path / "cases.sav")
    assert [problem.evidence["values"][0]["value"] for problem in errors(opened(path))] == ["Refused", "Unknown"]
    cases = opened(path, missing=("refused",), missing_in=(("Age", "999"),))
    assert (codes(cases), errors(cases)) == (EXPECTED, [])


def test_a_net_may_know_the_codes_and_not_the_labels(tmp_path):
    path = spss(tmp_path / "cases.sav", missing_ranges={"Smoker": [9]})
    assert codes(opened(path, net(Smoker="21"))) == {"Smoker": [1, 0, 2]}
    binding = ColumnBinding("S", "Smoker", (("1", "a"), ("No", "b")))
    assert codes(opened(path, net(S="ab"), columns=(binding,))) == {"S": [0, 1, 2]}


def test_stata_as_pandas_writes_it(tmp_path):
    pytest.importorskip("pyreadstat")
    frame = pytest.importorskip("pandas").DataFrame(COLUMNS).astype({"Smoker": "category"})
    frame.to_stata(tmp_path / "cases.dta")
    assert codes(opened(tmp_path / "cases.dta")) == EXPECTED


def test_statas_single_precision_keeps_a_number_on_its_side_of_a_cut(tmp_path):
    pytest.importorskip("pyreadstat")
    pytest.importorskip("pandas").DataFrame({"A": [5.1, 5.0, None]}, dtype="float32").to_stata(tmp_path / "cases.dta")
    assert codes(opened(tmp_path / "cases.dta", net({"A": (5.1,)}, A="xy"))) == {"A": [1, 0, 2]}


def test_statas_lettered_missing_values(tmp_path):
    columns = {"Smoker": [1, 2, "a"], "Age": [51.5, None, 7]}
    labels = {"Smoker": {1: "yes", 2: "no", "a": "refused"}}
    path = write(
        tmp_path / "a.dta", "dta", columns, variable_value_labels=labels, missing_user_values={"Smoker": ["a"]}
    )
    assert (codes(opened(path)), errors(opened(path))) == (EXPECTED, [])


@pytest.mark.parametrize("cells", [2, 100])
@pytest.mark.parametrize(("name", "kind"), [("cases.xpt", "xport"), ("cases.por", "por")])
def test_transport_files(tmp_path, monkeypatch, name, kind, cells):
    monkeypatch.setattr(labelled, "CHUNK_CELLS", cells)
    assert codes(opened(write(tmp_path / name, kind, COLUMNS))) == EXPECTED


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, kind):
    path = write(tmp_path / f"cases.{kind}", kind, {"Age": [float(age) for age in range(1000)]})
    path.write_bytes(path.read_bytes()[:-4000])
    with pytest.raises(BnlangError, match="cannot be read"):
        opened(path)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(BnlangError, match="need the package pyreadstat"):
        read(tmp_path, "", NET, "cases.sav")


@pytest.mark.parametrize("extension", ["sav", "dta", "sas7bdat", "xpt", "feather", "zip"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, extension):
    with pytest.raises(BnlangError, match=rf"cases\.{extension}: (cannot be read|SPSS)"):
        read(tmp_path, TEXT, NET, f"cases.{extension}")


def test_feather(tmp_path):
    table = pa.table(COLUMNS)
    feather.write_feather(
        table.set_column(1, "Smoker", table[1].dictionary_encode()), tmp_path / "a.feather", chunksize=2
    )
    cases = opened(tmp_path / "a.feather")
    assert (codes(cases), lines(cases)) == (EXPECTED, [1, 2, 3])


def test_feather_as_polars_writes_it(tmp_path):
    pytest.importorskip("polars").DataFrame(COLUMNS).write_ipc(tmp_path / "cases.arrow")
    assert codes(opened(tmp_path / "cases.arrow")) == EXPECTED


def zipped(folder, members):
    with zipfile.ZipFile(folder / "cases.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "cases.zip"


def test_a_zip_file_with_one_table_leaves_nothing_behind(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    path = zipped(tmp_path, {"../a/cases.CSV": TEXT, "__MACOSX/a/._cases.CSV": "", "README.txt": "About"})
    cases = opened(path)
    assert (codes(cases), lines(cases), cases.path) == (EXPECTED, [2, 3, 4], path)
    del cases
    gc.collect()
    assert sorted(tmp_path.rglob("*")) == [path, scratch]


def test_a_zip_file_may_hold_any_kind_of_table(tmp_path):
    content = spss(tmp_path / "cases.sav", missing_ranges={"Smoker": [9], "Age": [999]}).read_bytes()
    assert codes(opened(zipped(tmp_path, {"survey.sav": content}))) == EXPECTED


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.csv": TEXT, "b.tsv": TEXT}, 'one table, and this has "a.csv" and "b.tsv"'),
        ({"a.pdf": ""}, "one table, and this has none"),
        ({"a.txt": TEXT + "yes\n"}, r"cases\.zip:5: this row has 1 cell"),
        ({"a.csv": TEXT * 9}, "more than the limit"),
    ],
)
def test_bad_zip_files(tmp_path, monkeypatch, members, message):
    monkeypatch.setattr("bnlang.data.zipped.MAX_ZIP_BYTES", 100)
    with pytest.raises(BnlangError, match=message):
        opened(zipped(tmp_path, members))


NETICA = """// ~->[CASE-1]->~
/* Seen in spring,
   and tallied */
IDnum\tNumCases  Smoker \t Age
  1\t20\tyes\t\t51.5\t
  2   3   no   *   // age unknown
/* 3 9 no 1 */
  4   1   *    7.000
"""


@pytest.mark.parametrize("small", [0, 2**19])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["cases.cas", "cases.txt"])
def test_netica_cases(tmp_path, monkeypatch, name, ending, small):
    monkeypatch.setattr(delimited, "SMALL_BYTES", small)
    cases = read(tmp_path, NETICA.replace("\n", ending), NET, name)
    assert (codes(cases), lines(cases), cases.total, errors(cases)) == (EXPECTED, [5, 6, 8], 24, [])


def test_netica_cases_with_commas_or_an_open_comment(tmp_path):
    assert codes(read(tmp_path, "Smoker,Age\nyes,51.5\nno,*\n*,7\n", NET, "cases.cas")) == EXPECTED
    with pytest.raises(BnlangError, match="not closed"):
        read(tmp_path, NETICA + "/* 5 1 no 3\n6 1 no 3\n", NET, "cases.cas")


def test_a_duckdb_tally_is_a_source(tmp_path):
    duckdb = pytest.importorskip("duckdb")
    (path := tmp_path / "net.bn").write_text(
        'data visits from "visits.csv" { weight "n" }\nnode Smoker {\n states yes, no\n table { 0.5, 0.5 }\n}\n'
    )
    smoker = "CASE WHEN i % 10 = 0 THEN NULL WHEN i % 10 < 3 THEN 'yes' ELSE 'no' END"
    visits = f"(SELECT {smoker} AS Smoker FROM range(1000) t(i))"
    for count in ("count(*)", "sum(1)"):
        tally = duckdb.sql(f"SELECT Smoker, {count} AS n, 1 AS items FROM {visits} GROUP BY ALL")
        answer = bnlang.load(path).with_sources(tally).query("P(Smoker = yes)").by_source["visits"]
        assert (answer.probability, answer.verdict) == (pytest.approx(2 / 9, abs=0.002), "disputed")
        assert "1,000 cases" in bnlang.check(path, data=tally).summary


def test_any_arrow_stream_is_a_frame(tmp_path):
    class Stream:
        def __init__(self, batches):
            self.__arrow_c_stream__ = pa.RecordBatchReader.from_batches(
                pa.table(COLUMNS).schema, batches
            ).__arrow_c_stream__

    def broken():
        yield from pa.table(COLUMNS).to_batches()
        raise OSError("connection lost")

    source = DataSource("cases", "")
    assert codes(open_cases(source, NET, tmp_path, frame=Stream(pa.table(COLUMNS).to_batches(2)))) == EXPECTED
    with pytest.raises(BnlangError, match="connection lost"):
        open_cases(source, NET, tmp_path, frame=Stream(broken()))


def test_init_takes_neticas_counts_as_weights(tmp_path):
    (tmp_path / "cases.cas").write_text("NumCases Smoker\n30 yes\n10 no\n")
    network, _ = draft(DataSource("cases", "cases.cas"), tmp_path)
    assert (list(network.nodes), network["Smoker"].distribution.rows.tolist()) == (["Smoker"], [[0.75, 0.25]])
