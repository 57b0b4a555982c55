"""No case is dropped or invented, whatever else a file holds."""

import csv
import io
import random
import re
import zipfile

import openpyxl
import pytest

from bnlang.data import delimited, open_cases
from bnlang.errors import BnlangError
from bnlang.model import DataSource
from bnlang.scaffold.draft import draft
from tests.data.helpers import codes, errors, lines, net, read

NET = net({"Age": (40,)}, Smoker=["yes", "no"], Cough=["mild", "bad"], Age=["young", "old"])
HEADER = ["id", "Smoker", "Cough", "Age", "note"]
GROUPS = [["yes", "mild", 10], ["yes", "bad", 25], ["yes", "", 4], ["no", "mild", 40], ["no", "bad", 7]]


@pytest.fixture(params=["python", "arrow", "blocks"])
def _text(request, monkeypatch):
    if request.param != "python":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
    if request.param == "blocks":
        monkeypatch.setattr(delimited, "BLOCK_BYTES", 4000)
        monkeypatch.setattr(delimited, "TAIL_BYTES", 50)


@pytest.fixture(params=["csv", "xlsx"])
def load(request, tmp_path, _text):
    def load(rows, network=NET, **options):
        if request.param == "csv":
            return read(tmp_path, as_text(rows), network, **options)
        return opened(tmp_path, as_book(rows), network, **options)

    return load


def visits(count=300):
    rng = random.Random(count)
    return [[i, rng.choice(["yes", "no"]), rng.choice(["mild", "bad"]), rng.randrange(90), ""] for i in range(count)]


def expected(rows):
    return {
        "Smoker": [int(row[1] == "no") for row in rows],
        "Cough": [int(row[2] == "bad") for row in rows],
        "Age": [int(row[3] >= 40) for row in rows],
    }


def as_text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def as_book(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    return book


def opened(folder, book, network=NET, **options):
    book.save(folder / "cases.xlsx")
    return open_cases(DataSource("cases", "cases.xlsx", **options), network, folder)


def skipped(cases):
    return [line for problem in cases.problems if problem.rule == "skipped-row" for line in problem.evidence["lines"]]


@pytest.mark.usefixtures("_text")
@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    "notes",
    [
        {100: '"check seal', 991: 'hose 3/4"'},
        {0: '"check seal', 2999: 'hose 3/4"'},
        {5: '"check seal', 6: 'hose 3/4"'},
        {5: '"check seal', 50: '"and again'},
        {2999: '"check seal'},
        {0: "as usual", **dict.fromkeys(range(1, 3000), '"')},
        dict.fromkeys(range(7, 3000, 3), '"'),
    ],
)
def test_stray_quotes_swallow_no_case(tmp_path, notes, place):
    rows = visits(3000)
    noted = [[*row[:place], notes.get(row[0], ""), *row[place:4]] for row in rows]
    cases = read(tmp_path, as_text([[*HEADER[:place], "note", *HEADER[place:4]], *noted]), NET)
    assert (codes(cases), lines(cases), errors(cases)) == (expected(rows), list(range(2, 3002)), [])


@pytest.mark.usefixtures("_text")
def test_a_cell_of_two_lines_that_have_as_many_commas_as_a_row_is_one_cell(tmp_path):
    text = io.StringIO()
    address = "High Street, second floor\nLondon, England"
    csv.writer(text).writerows([["id", "address", "Smoker"], *([i, address, "no"] for i in range(200))])
    cases = read(tmp_path, text.getvalue(), NET)
    assert (codes(cases), errors(cases)) == ({"Smoker": [1] * 200}, [])


def test_quoted_lines_that_may_or_may_not_be_cases(tmp_path):
    text = "Smoker,Cough,note\n" + "yes,bad,\n" * 5 + 'no,bad,"see\nno,maybe,below"\n'
    with pytest.raises(BnlangError, match="quotes here and on line 8") as caught:
        read(tmp_path, text, NET)
    assert caught.value.line == 7


@pytest.mark.parametrize("place", [1, 2, 75])
def test_the_cases_above_a_header_that_was_sorted_in(load, place):
    rows = visits()
    cases = load([["Visits in spring"], *rows[:place], HEADER, *rows[place:]])
    assert (codes(cases), errors(cases)) == (expected(rows), [])


def test_cases_that_were_sorted_with_their_header(load):
    rows = sorted([row[1:3] for row in (HEADER, *visits(150))], key=lambda row: row[0].lower())
    assert load(rows).total == 150


def test_a_header_that_is_far_down_or_absent_is_asked_for(load):
    rows = visits()
    with pytest.raises(BnlangError, match="where the header should be"):
        load([*rows[:200], HEADER, *rows[200:]])


@pytest.mark.parametrize("place", [1, 30, 250])
@pytest.mark.parametrize("between", [[], [[], ["Export of the second ward"]]])
def test_joined_exports(load, place, between):
    rows = visits()
    cases = load([HEADER, *rows[:place], *between, ["\ufeffid", *HEADER[1:]], *rows[place:]])
    assert (codes(cases), errors(cases)) == (expected(rows), [])


@pytest.mark.parametrize("place", [30, 250])
@pytest.mark.parametrize("order", [(0, 2, 1, 3, 4), (0, 1, 2), (1, 2)])
def test_joined_exports_with_other_columns_are_refused(load, place, order):
    rows = visits()
    first = [[row[index] for index in order] for row in (HEADER, *rows[:place])]
    with pytest.raises(BnlangError, match="second header") as caught:
        load([*first, HEADER, *rows[place:]])
    assert caught.value.line == place + 2


@pytest.mark.parametrize(
    "footer",
    [
        [["Average", "", "", 44.2, ""]],
        [["", "", "Mean:", 44.2, ""]],
        [["Total", "", "", 13260, ""], ["Source: the ward's log", "", "", "", ""], ["* provisional"]],
        [["Mean", "", "", 44.2, ""], ["SD", "", "", 3, ""], ["Max", "", "", 89, ""]],
        [["(300 rows)"]],
    ],
)
def test_labelled_summaries_and_notes_are_no_cases(load, footer):
    rows = visits()
    cases = load([HEADER, *rows, *footer])
    assert (codes(cases), errors(cases), skipped(cases)) == (expected(rows), [], list(range(302, 302 + len(footer))))


def test_a_summary_among_numbers_alone(load):
    rows = [[f"P{row[0]}", row[3]] for row in visits()]
    assert load([["id", "Age"], *rows[:200], ["Average", 44], *rows[200:]]).total == 300


@pytest.mark.parametrize("labels", [("Subtotal", ""), ("yes Total", ""), ("yes", "Total")])
def test_labelled_subtotals_do_not_double_the_cases(load, labels):
    rows = [*GROUPS[:3], [*labels, 39], *GROUPS[3:], ["Grand Total", "", 86], ["Counted on the first of May"]]
    if labels[0] == "yes":  # it could be a value of Cough
        rows = [*GROUPS[:3], [*labels, 39], *GROUPS[3:], ["no", "Total", 47]]
        with pytest.raises(BnlangError, match="looks like a total"):
            load([["Smoker", "Cough", "n"], *rows], weight="n")
    else:
        cases = load([["Smoker", "Cough", "n"], *rows], weight="n")
        assert (cases.total, errors(cases)) == (86, [])


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ([*GROUPS, ["", "", 86]], 7),
        ([["", "", 86], *GROUPS], 2),
        ([*GROUPS, ["", "", 3], ["", "", 89], ["Source: the log"]], 8),
        ([*GROUPS[:3], ["yes", "", 39], *GROUPS[3:], ["no", "", 47]], 5),
        ([*GROUPS[:3], ["yes", "", 39], *GROUPS[3:], ["no", "", 47], ["", "", 86]], 5),
        ([*GROUPS[:3], ["", "", 39], *GROUPS[3:], ["", "", 47]], 5),
        ([*GROUPS[:3], ["", "", 39], *GROUPS[3:] * 2, ["", "", 94], ["", "", 133]], 5),
    ],
)
def test_totals_that_could_be_cases_with_gaps_are_refused(load, rows, line):
    with pytest.raises(BnlangError, match="looks like a total") as caught:
        load([["Smoker", "Cough", "n"], *rows], weight="n")
    assert caught.value.line == line


@pytest.mark.parametrize(("divisor", "reason"), [(1, "sum"), (300, "mean")])
def test_an_unlabelled_sum_or_mean_of_measurements_is_refused(load, divisor, reason):
    rows = visits()
    with pytest.raises(BnlangError, match=f'the {reason} of column "Age"'):
        load([HEADER, *rows, ["", "", "", round(sum(row[3] for row in rows) / divisor, 2), ""]])


def test_cases_that_only_resemble_totals(load):
    controls = [["yes", "mild", 20], ["yes", "bad", 30], ["no", "", 50]]
    assert load([["Smoker", "Cough", "n"], *controls], weight="n").total == 100
    assert load([["Smoker", "Cough", "n"], *GROUPS, ["NA", "NA", 86]], weight="n").total == 172
    assert load([HEADER, *visits(), ["", "", "", 44, ""]]).total == 301
    assert load([["name", "Age"], ["Ann", 3], ["Max", 50], ["Bob", 9]]).total == 3
    losses = [["Smoker", "loss", "Cough"], *[["no", "Partial", "bad"]] * 150, ["yes", "Total", ""], ["no", "", "bad"]]
    assert load(losses).total == 152
    rated = [["Rating", "Smoker", "Age"], *[["Good", "yes", 3]] * 150, ["Average", "", 5]]
    assert load(rated, net(Rating=["good", "average"])).total == 151
    assert load([*rated[:9], ["Average", "no", 5], *rated[9:]]).total == 152
    assert load([["Smoker", "Age", "note"], *[["no", 3, ""]] * 9, ["", 5, "average"], ["no", 3, ""]]).total == 11


def test_random_tallies_with_gaps_hold_no_totals(tmp_path):
    for seed in range(100):
        rng = random.Random(seed)
        rows = [[a, b, rng.randrange(1, 30)] for a in ("yes", "no", "") for b in ("mild", "bad", "")]
        cases = read(tmp_path, as_text([["Smoker", "Cough", "n"], *rows]), NET, weight="n")
        assert cases.total == sum(row[2] for row in rows)


def test_init_makes_no_state_of_a_total(tmp_path):
    (tmp_path / "cases.csv").write_text(
        as_text([["Smoker", "Cough", "n"], *GROUPS[:2] * 2, *GROUPS[3:], ["Total", "", 117]])
    )
    network, _ = draft(DataSource("cases", "cases.csv", weight="n"), tmp_path)
    assert network["Smoker"].states == ("yes", "no")


@pytest.mark.parametrize(
    "headings",
    [
        [["id", "Smoker", "Findings", "", "note"], ["", "", "Cough", "Age", ""]],
        [["id", "Smoker", "Cough", "Age", "note"], ["", "", "", "(years)", ""]],
        [["id", "Smoker", "Cough", "Age", "note"], ["id", "Smoker", "Cough", "years", "note"]],
        [HEADER, ["-", "-", "-", "years", "-"]],
        [HEADER, ["---"] * 5],
        [["Patient", "", "Findings", "", ""], HEADER],
    ],
)
def test_a_header_of_two_rows(load, headings):
    cases = load([*headings, *visits()])
    assert (codes(cases), errors(cases)) == (expected(visits()), [])


@pytest.mark.parametrize(
    ("headings", "merged"),
    [
        ([HEADER, []], "A1:A2 B1:B2 C1:C2 D1:D2 E1:E2"),
        ([["id", "Smoker", "Findings", "", "note"], ["", "", "Cough", "Age", ""]], "A1:A2 B1:B2 C1:D1 E1:E2"),
        ([["id", "Smoker", "Cough", "Age", "note"], ["", "", "", "years", ""]], "A1:A2 B1:B2 C1:C2 E1:E2"),
        ([[*HEADER[:4], "Notes"], ["", "", "", "", "by nurse", "by doctor"]], "A1:A2 B1:B2 C1:C2 D1:D2 E1:F1"),
    ],
)
def test_a_header_merged_over_two_rows(tmp_path, headings, merged):
    book = as_book([*headings, *visits()])
    for cells in merged.split():
        book.active.merge_cells(cells)
    cases = opened(tmp_path, book)
    assert (codes(cases), errors(cases)) == (expected(visits()), [])


def test_merged_cells_hold_for_their_columns_and_make_no_rows(tmp_path):
    book = as_book([["id", "A", "B"], [1, "y"], [2, "x", "y"], [], [3, "x", "x"]])
    for cells in ("B2:C2", "A3:A4", "B3:B4"):
        book.active.merge_cells(cells)
    assert codes(opened(tmp_path, book, net(A="xy", B="xy"))) == {"A": [1, 0, 0], "B": [1, 1, 0]}


def stored(folder, value):
    """The workbook as a program saves it that gives each formula this value."""
    with zipfile.ZipFile(folder / "cases.xlsx") as old, zipfile.ZipFile(folder / "stored.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>%d</v>" % value, old.read(name)))
    return open_cases(DataSource("cases", "stored.xlsx"), NET, folder)


def test_formulas_with_no_stored_value(tmp_path):
    book = as_book([HEADER, *visits(5), ["", "", "", "=AVERAGE(D2:D6)"]])
    book.active["E3"] = "=1+1"
    assert codes(opened(tmp_path, book)) == codes(stored(tmp_path, 44)) == expected(visits(5))
    book.active["D4"] = "=2024-1950"
    with pytest.raises(BnlangError, match='"Age" has a formula whose value is not stored') as caught:
        opened(tmp_path, book)
    assert caught.value.line == 4
    with pytest.raises(BnlangError, match="not stored"):
        stored(tmp_path, 0)
    assert codes(stored(tmp_path, 74))["Age"][2] == 1


def test_a_stray_cell_is_no_case_and_a_far_one_is_refused(tmp_path):
    book = as_book([HEADER, *visits(5)])
    book.active["Z900"] = "x"
    assert opened(tmp_path, book).total == 5
    book.active["AU1000000"] = "x"
    with pytest.raises(BnlangError, match=r"Sheet!AU1000000.*almost empty"):
        opened(tmp_path, book)


WEIGHED = net({"Mass": (1000,)}, Mass=["light", "heavy"])


@pytest.mark.parametrize("padding", [0, 150])
@pytest.mark.parametrize("separator", "\t| ")
@pytest.mark.parametrize(("other", "wanted"), [("2,5", [0, 2, 2]), ("2.5", [0, 0, 0]), ("2", [0, 2, 2])])
def test_tabs_suggest_no_decimal_mark(tmp_path, separator, other, wanted, padding):
    rows = [["Mass", "dose"], *([mass, other] for mass in ("980", "1.250", "2.400", *range(padding)))]
    cases = read(tmp_path, as_text(rows, separator), WEIGHED)
    assert codes(cases)["Mass"][:3] == wanted
    assert [problem.rule for problem in errors(cases)] == ["ambiguous-value"] * (2 in wanted)
    if 2 in wanted:
        assert codes(read(tmp_path, as_text([*rows, ["7,5", 1]], separator), WEIGHED))["Mass"][:3] == [0, 1, 1]


def test_numbers_typed_as_text_suggest_no_decimal_mark(tmp_path):
    assert codes(opened(tmp_path, as_book([["Mass"], [980], [1.251]]), WEIGHED)) == {"Mass": [0, 0]}
    assert errors(opened(tmp_path, as_book([["Mass"], [980], ["1.250"]]), WEIGHED))[0].rule == "ambiguous-value"


def test_grouped_weights_between_tabs(tmp_path):
    assert read(tmp_path, "Smoker\tn\nyes\t980\nno\t1.250\n", NET, weight="n").total == 2230
    with pytest.raises(BnlangError, match="ambiguous"):
        read(tmp_path, "Smoker\tn\nyes\t1.125\nno\t1.250\n", NET, weight="n")


def test_a_ticked_column_must_say_what_empty_means(tmp_path):
    text = "id,Smoker\n" + "1,yes\n2,\n" * 10
    assert [problem.rule for problem in errors(read(tmp_path, text, NET))] == ["one-value"]
    assert not errors(read(tmp_path, text.replace("yes", "no"), NET))
    assert not errors(read(tmp_path, text, NET, missing_in=(("Smoker", ""),)))
