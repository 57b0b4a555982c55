"""CSV as people save it, through Python's reader and through Arrow's."""

import csv
import gzip
import io
import os
import random

import pytest

from bnlang.data import delimited, open_cases
from bnlang.errors import BnlangError
from bnlang.model import DataSource
from tests.data.helpers import codes, errors, lines, net, read

NET = net({"Body_mass": (1.5,)}, Smoker=["yes", "no"], Body_mass=["léger", "lourd"], Grade=["1", "0"])
CLEAN = "Smoker,Body_mass,Grade\nyes,1.25,0\nno,2.5,1\n,léger,1\n"
EXPECTED = {"Smoker": [0, 1, 2], "Body_mass": [0, 1, 0], "Grade": [1, 0, 0]}


@pytest.fixture(autouse=True, params=["python", "arrow"])
def reader(request, monkeypatch):
    if request.param == "arrow":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)


@pytest.mark.parametrize(
    ("text", "first_line"),
    [
        (CLEAN, 2),
        ("\ufeff" + CLEAN, 2),
        (CLEAN.replace("\n", "\r\n"), 2),
        (CLEAN.replace("\n", "\r"), 2),
        (CLEAN.rstrip(), 2),
        (CLEAN.replace(",", "\t"), 2),
        (CLEAN.replace(",", "|"), 2),
        (CLEAN.replace(",", ";").replace(".", ","), 2),
        ("sep=;\n" + CLEAN.replace(",", ";"), 3),
        (CLEAN.replace(",", " , "), 2),
        (CLEAN.replace("yes,1.25", 'yes, "1.25"'), 2),
        (CLEAN.replace("\n", ",\n"), 2),
        (CLEAN.replace("\n", ",\n").replace("Grade,", "Grade"), 2),
        (CLEAN + "\n,,\n  \n", 2),
        ("Visits, spring\n\nExported by,me,today\n" + CLEAN, 5),
        ('"A title\nof two lines",,\n' + CLEAN, 4),
        ("# one, two, three, four, five\n" + CLEAN, 3),
        (CLEAN.upper().replace("_", " "), 2),
        (CLEAN.replace("Body_mass", "Body.mass"), 2),
        (CLEAN.replace("é", "e\u0301"), 2),
        (CLEAN.replace(",1\n", ",1.0\n").replace("\n,", "\nNA,"), 2),
        ('"","Smoker","Body_mass","Grade"\n"1","yes",1.25,0\n"2","no",2.5,1\n"3",NA,"léger",1\n', 2),
        ('"Smoker" "Body_mass" "Grade"\n"1" "yes" 1.25 0\n"2" "no" 2.5 1\n"3" NA "léger" 1\n', 2),
    ],
)
def test_an_untidy_file_reads_like_a_clean_one(tmp_path, text, first_line):
    cases = read(tmp_path, text, NET)
    assert codes(cases) == EXPECTED
    assert lines(cases) == [first_line, first_line + 1, first_line + 2]
    assert cases.problems == ()


def test_gzip_and_a_given_encoding(tmp_path):
    assert codes(read(tmp_path, gzip.compress(CLEAN.encode(), mtime=0), NET, "cases.CSV.GZ")) == EXPECTED
    for encoding in ("cp1252", "utf-16"):
        assert codes(read(tmp_path, CLEAN.encode(encoding), NET, encoding=encoding)) == EXPECTED


def test_a_row_of_values_that_are_called_like_nodes_is_not_the_header(tmp_path):
    assert read(tmp_path, "A,x,y\nB,A,C\nB,A,C\n", net(A="AB", B="AB", C="AB")).total == 2


def test_a_case_that_only_has_a_name_is_a_case(tmp_path):
    cases = read(tmp_path, "id,Smoker\n1,yes\n,\n2,\n", NET)
    assert (lines(cases), cases.missing) == ([2, 4], {"Smoker": 1})


@pytest.mark.parametrize(
    ("content", "options", "message", "line"),
    [
        ("", {}, "empty", None),
        ("Smoker,Grade\n\n", {}, "no cases", None),
        ("Smoker,Grade\nNA,?\n", {}, "every cell", None),
        ("one,two\n1,2\n", {}, 'no column matches a node: the columns are "one" and "two"', None),
        (CLEAN + "yes,1\n", {}, "has 2 cells, but the header on line 1 has 3", 5),
        (CLEAN + "yes,1,5,0\n", {}, "has 4 cells", 5),
        (CLEAN + 'yes,"1,0\nno\n', {}, "quote is not closed", 5),
        ('Smoker,note\nyes,"big\nand "small" ones\nyes,\n', {}, "quote is not closed", 2),
        ("site,Body_mass\na,1\na,1\nTotal,2\n", {}, "row of totals", 4),
        (CLEAN.encode("cp1252"), {}, "not UTF-8 text", 4),
        (CLEAN.encode("utf-16"), {}, "not UTF-8 text", 1),
        ("Smoker\nyes\n".encode("utf-16-le"), {}, "not UTF-8 text", 1),
        (CLEAN, {"encoding": "ascii"}, "not ASCII text", None),
        (CLEAN, {"encoding": "klingon"}, "not a known text encoding", None),
        (CLEAN, {"encoding": "a\0"}, "not a known text encoding", None),
        (CLEAN, {"encoding": "zlib"}, "not a known text encoding", None),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {"name": "cases.csv.gz"}, "cannot be read", None),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_its_place(tmp_path, content, options, message, line):
    with pytest.raises(BnlangError, match=message) as caught:
        read(tmp_path, content, NET, **options)
    assert (caught.value.path.parent, caught.value.line) == (tmp_path, line)


def test_an_endless_line_is_refused(tmp_path):
    with pytest.raises(BnlangError, match="longer than the limit"):
        read(tmp_path, gzip.compress(b"x" * 2**25, 1), NET, "cases.gz")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_only_a_regular_file_is_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, message in [("pipe", "not a regular file"), ("gone.csv", "no such file")]:
        with pytest.raises(BnlangError, match=message):
            open_cases(DataSource("cases", name), NET, tmp_path)


@pytest.mark.parametrize("seed", range(12))
def test_lines_stay_true_across_blocks(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", rng.randrange(30, 200))
    monkeypatch.setattr(delimited, "TAIL_BYTES", rng.randrange(1, 40))
    ending = ["\n", "\r\n", "\r"][seed % 3]
    notes = [""] * 20 + ['5" wide', "a, b", f"one{ending}two", f"x{ending}yes,y{ending}" * 30, ending]
    text, starts, states = io.StringIO(), [], []
    writer = csv.writer(text, lineterminator=ending)
    writer.writerow(["Smoker", "note"])
    for _ in range(150):
        text.write(rng.choice([""] * 10 + [ending, "," + ending]))
        starts.append(text.getvalue().count(ending) + 1)
        states.append(rng.randrange(2))
        writer.writerow([["yes", "no"][states[-1]], rng.choice(notes)])
    cases = read(tmp_path, text.getvalue(), NET)
    assert (codes(cases)["Smoker"], lines(cases), errors(cases)) == (states, starts, [])
