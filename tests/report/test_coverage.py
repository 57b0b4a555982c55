"""A pass means that something was tested: in the summary line, the report and the editor's graph."""

import pytest

from bnlang.analysis import Workspace
from bnlang.cli.app import run
from bnlang.ide.graph import graph, verdict
from bnlang.ide.hover import hover
from bnlang.report.page import report
from tests.report.support import PAIR, PLANT, sections, sections_of, write
from tests.support import TOUR


def plant(folder, cases, columns=None):
    lines = [line.split(",") for line in PLANT.with_name("shifts.csv").read_text().splitlines()[: cases + 1]]
    kept = [lines[0].index(name) for name in columns or lines[0]]
    (folder / "few.csv").write_text("\n".join(",".join(line[at] for at in kept) for line in lines))
    return Workspace().check(PLANT, data=folder / "few.csv")


@pytest.mark.parametrize(
    ("cases", "columns", "judged"), [(15, None, 0), (1, None, 0), (3000, ["Weather"], 1), (3000, ["Alarm"], 0)]
)
def test_little_evidence_is_no_pass(tmp_path, cases, columns, judged):
    analysis = plant(tmp_path, cases, columns)
    assert analysis.summary.startswith(f"15 nodes against {cases:,} case")
    assert f", {judged} of 15 tables judged: no warnings" in analysis.summary
    assert verdict(analysis).startswith(f"Judged {judged} of 15 tables: no warnings")
    assert [each.status for each in graph(analysis)[0]].count("unjudged") == 15 - judged
    said = sections_of(analysis)["verdict"]
    assert said.startswith(f"The evidence could judge {judged} of the 15 tables")
    assert "too little evidence to judge this net" in said
    assert cases == 15 or " 0 of the 17 links" in said


def test_only_a_net_that_was_judged_whole_is_green(tmp_path):
    whole = Workspace().check(write(tmp_path, PAIR))
    assert whole.summary == "2 nodes against 1,000 cases: no warnings"
    assert 'id="verdict" class="clean"' in report(whole)
    part = Workspace().check(write(tmp_path, PAIR + "node C { states yes, no\n table { 0.5, 0.5 } }"))
    assert 'id="verdict" class="open"' in report(part)
    assert "disputes nothing in the part that it could judge" in report(part)
    said = hover(part, part.compilation.text.index("C {")).paragraphs
    assert "Its table is not judged: nothing that bears on it is recorded." in said


def test_a_table_is_judged_by_the_rows_that_hold_most_of_its_cases(tmp_path):
    def standing(yes, no):
        rows = [("yes", "yes", yes), ("no", "no", no)]
        return Workspace().check(write(tmp_path, PAIR, rows=rows)).coverage.tables["B"]

    assert [standing(29, 29), standing(30, 29), standing(30, 1)] == ["few cases", "judged", "judged"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PAIR.replace("log.csv", "absent.csv"), "Not checked: 1 error"),
        (PAIR.replace("0.5, 0.5", "0.5, 0.4"), "Judged 0 of 2 tables: 1 error"),
        (PAIR.replace("0.8, 0.2", "0.8, 0.8"), "Judged 1 of 2 tables: 1 error"),
        (PAIR.replace("data log", "# data log"), "No data: no warnings"),
    ],
)
def test_the_graph_says_what_stopped_the_audit(tmp_path, text, said):
    assert verdict(Workspace().check(write(tmp_path, text))) == said


def test_a_cycle_erases_no_link_from_the_graph(tmp_path):
    text = PAIR.replace("table { 0.5, 0.5 }", "parents B, C\n table { else: 0.5, 0.5 }")
    analysis = Workspace().check(write(tmp_path, text + "node C { states yes, no\n table { 0.5, 0.5 } }"))
    assert "cycle" in [each.rule for each in analysis.diagnostics]
    assert sorted(each.link for each in graph(analysis)[1]) == [("A", "B"), ("B", "A"), ("C", "A")]
    assert "of the 3 links" in sections_of(analysis)["verdict"]


def test_readings_that_were_ignored_are_counted():
    page = sections(TOUR)
    assert "sets aside 866 readings in visits" in page["verdict"]
    assert "ignore 866 readings of XRay" in page["untested"]


def test_ignored_and_empty_columns_are_named(tmp_path):
    ignored = sections(write(tmp_path, PAIR.replace('weight "n"', 'weight "n"\n ignore B')))
    assert "sets aside 1 whole column in log" in ignored["verdict"]
    assert "ignore all that is recorded for B" in ignored["untested"]
    empty = sections(write(tmp_path, PAIR, rows=[("yes", "", 500), ("no", "", 500)]))
    assert "1 of the 2 tables" in empty["verdict"]
    assert "Every cell is empty for B" in empty["untested"]


def test_the_tolerance_is_stated_wherever_it_lets_a_gap_pass(tmp_path):
    text = "network { tolerance 0.15 }" + PAIR + "queries q { P(B = yes | A = no) }"
    rows = [("yes", "yes", 400), ("yes", "no", 100), ("no", "yes", 70), ("no", "no", 430)]
    page = sections(write(tmp_path, text, rows=rows))
    assert "Differences of up to 15 percentage points are let pass" in page["verdict"]
    assert "agrees within 15 points" in page["queries"]


def test_a_net_that_was_fitted_to_the_cases_is_not_judged_by_them(tmp_path):
    net, fitted = write(tmp_path, "network { ess 10 }" + PAIR), tmp_path / "fitted.bn"
    assert run(["fit", str(net), "-o", str(fitted)]) == 0
    analysis = Workspace().check(fitted, data=tmp_path / "log.csv")
    assert "cases, only links judged: no warnings" in analysis.summary
    assert "The numbers of 2 tables come from the cases themselves" in sections_of(analysis)["verdict"]


def test_numbers_from_the_cases_do_not_count_as_judged(tmp_path):
    analysis = Workspace().check(write(tmp_path, PAIR.replace("table { 0.5, 0.5 }", "table from log")))
    page = sections_of(analysis)
    assert "1 of the 1 table " in page["verdict"]
    assert "The numbers of 1 table come from the cases themselves" in page["verdict"]
    assert "numbers from the cases" in page["graph"]
    assert [each.status for each in graph(analysis)[0]] == ["estimated", "plain"]
