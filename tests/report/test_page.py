"""What the report says."""

import gzip
import json

import pytest

from bnlang.cli.app import run
from bnlang.wording import percent
from tests.report.support import CHAIN, PAIR, PLANT, WRONG_ROW, sections, write
from tests.support import SHARED, TOUR, needs_shared


def test_the_example_has_every_part_in_order():
    page = sections(PLANT)
    assert list(page)[:9] == [
        "verdict",
        "graph",
        "findings",
        "queries",
        "calibration",
        "validation",
        "accepted",
        "untested",
        "advice",
    ]
    assert "disagrees with the net in 2 places" in page["verdict"]
    assert "MotorCurrent seems to depend on Filter" in page["verdict"]
    assert "suggested link" in page["graph"]
    assert "that Breaker is tripped when Output is stopped" in page["findings"]
    assert page["calibration"].count("Predicted from") == 3
    assert "Another 1,000 cases" in page["advice"]


def test_a_row_is_plotted_against_the_data(tmp_path):
    page = sections(write(tmp_path, PAIR + "queries q { P(A = yes | B = yes) }", rows=WRONG_ROW))
    assert "When A is yes B is yes the net: 80% log: 50% (46 to 54%), 500 cases" in page["findings"]
    assert "When A is no" not in page["findings"]
    # By Bayes' rule: 0.8 / (0.8 + 0.1), and 250 / (250 + 50).
    assert "It would give that A is yes when B is yes 89% 83%" in page["findings"]
    assert "counted: 83% (79 to 87%), 250 of 300" in page["queries"]


def test_every_question_that_a_finding_moves_is_listed(tmp_path):
    asked = ["A = yes | B = yes", "A = yes | B = no", "B = yes", "B = yes | A = yes", "B = no | A = yes", "A = yes"]
    block = "queries q {\n" + "".join(f"P({each})\n" for each in asked) + "}"
    findings = sections(write(tmp_path, PAIR + block, rows=WRONG_ROW))["findings"]
    assert findings.split("It would give")[1].split("To decide")[0].count("that ") == 5
    assert "that B is yes 45% 30%" in findings


def test_a_question_that_differs_names_its_own_cause_though_it_is_accepted():
    page = sections(TOUR)
    smokers = page["queries"].split("When Smoker is yes and XRay is abnormal")[1].split("In all cases")[0]
    assert "differs" in smokers
    assert "Cause: A1 XRay seems to depend on Smoker, but the net has no such link (accepted)" in smokers
    assert "Tuberculosis" not in smokers
    assert "Cause: 1 The net's numbers for Tuberculosis" in page["queries"]
    assert "that Cancer is yes when Smoker is yes and XRay is abnormal" in page["accepted"]
    assert page["queries"].count("Cause:") == page["queries"].count(", differs")


def test_a_link_is_plotted_for_each_state_of_the_parent(tmp_path):
    rows = [(a, b, 250) for a in ("yes", "no") for b in ("yes", "no")]
    findings = sections(write(tmp_path, PAIR, rows=rows))["findings"]
    assert "B does not seem to depend on A" in findings
    assert "if A is yes the net: 80% log: 50%" in findings
    assert "if A is no the net: 10% log: 50%" in findings


def test_a_row_that_ignores_a_parent_is_plotted_for_each_of_its_states(tmp_path):
    text = PAIR.replace("yes: 0.8, 0.2\n    no:  0.1, 0.9", "else: 0.45, 0.55")
    findings = sections(write(tmp_path, text))["findings"]
    assert "if A is yes the net: 45% log: 80%" in findings
    assert "if A is no the net: 45% log: 10%" in findings


def test_swapped_labels_are_told_as_such(tmp_path):
    data = tmp_path / "swapped.csv"
    header, *lines = (line.split(",") for line in PLANT.with_name("shifts.csv").read_text().splitlines())
    for cells in lines:
        cells[header.index("Pressure")] = {"low": "ok", "ok": "low"}[cells[header.index("Pressure")]]
    data.write_text("\n".join(map(",".join, [header, *lines])))
    findings = sections(PLANT, data)["findings"]
    assert "What is recorded for Pressure does not fit" in findings
    assert "In all cases Pressure is low the net: " in findings


def test_a_figure_beside_an_unrecorded_node_does_not_pass_for_a_count(tmp_path):
    text = PAIR.replace("A { states yes, no\n  table { 0.5, 0.5 }", "A { states yes, no\n  table { 0.999, 0.001 }")
    findings = sections(write(tmp_path, text, "B,n", [("yes", 100), ("no", 900)]))["findings"]
    assert "inferred, with an unknown margin" in findings


def test_the_tour_shows_reasons_second_opinions_and_both_error_bars():
    page = sections(TOUR)
    assert "do not match the second opinion radiology" in page["verdict"]
    assert "accepted 2 findings" in page["verdict"]
    assert "visits sides with the net" in page["findings"]
    assert "because: smokers are referred for imaging more often" in page["accepted"]
    assert "the net: 64% (" in page["queries"]
    assert "age acts on breathing" in page["remarks"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (PAIR, "The evidence disputes nothing in the net."),
        (PAIR.replace("data log", "# data log"), "The net has not been held against any evidence."),
        (PAIR.replace("log.csv", "absent.csv"), "1 error to be mended first"),
        (PAIR.replace("0.8, 0.2", "0.8, 0.8"), "1 error to be mended first"),
        (PAIR + "assert P(A = yes) > 0.9", "1 error to be mended first"),
        ("node {", "1 error to be mended first"),
    ],
)
def test_the_verdict_is_clean_only_for_a_net_that_was_tested_and_held(tmp_path, text, verdict):
    assert verdict in sections(write(tmp_path, text))["verdict"]


def test_settings_cannot_make_a_disputed_net_look_clean(tmp_path):
    net = write(tmp_path, PAIR, rows=WRONG_ROW)
    (tmp_path / "bnlang.toml").write_text('ignore = ["disputed-table"]')
    assert "settings leave 1 warning out" in sections(net)["verdict"]
    (tmp_path / "bnlang.toml").write_text('severity = { disputed-table = "hint" }')
    assert "disagrees with the net in 1 place" in sections(net)["verdict"]


def test_what_the_data_cannot_test_is_listed(tmp_path):
    text = PAIR + "node C { states yes, no\n parents B\n table { else: 0.5, 0.5 } }\nqueries q { P(C | A) }"
    (tmp_path / "bnlang.toml").write_text('ignore = ["too-little-data"]')  # which does not make a link tested
    page = sections(write(tmp_path, text, rows=[("yes", "yes", 2), ("no", "no", 2), ("no", "yes", 1)]))
    assert "do not record C" in page["untested"]
    assert "A → B" in page["untested"]
    assert "B (2 of 2)" in page["untested"]
    assert "no plot for C in log: no column records it" in page["calibration"]


def test_a_net_too_large_for_a_page_is_shown_by_its_disputes(tmp_path):
    part, whole = sections(write(tmp_path, PAIR + CHAIN, rows=WRONG_ROW))["graph"].split("Open it here")
    assert "Stage0" in part
    assert "Stage1" not in part
    assert "Stage29" in whole


@needs_shared
def test_alarm(tmp_path):
    names = json.loads((SHARED / "data" / "column-to-node.json").read_text())["alarm"]
    header, rest = gzip.decompress((SHARED / "data" / "alarm.csv.gz").read_bytes()).decode().split("\n", 1)
    data = tmp_path / "cases.csv"
    data.write_text(",".join(names.get(cell.strip('"'), cell) for cell in header.split(",")) + "\n" + rest)
    page = sections(SHARED / "nets" / "alarm.bif.gz", data)
    assert "in 1 place. The net's numbers for ARTCO2" in page["verdict"]
    assert "ARTCO2 is HIGH the net: 98% cases.csv: 1% (0.8 to 1.2%), 13,884 cases" in page["findings"]
    assert "CATECHOL" in page["advice"]


def test_the_command_writes_the_same_page_each_time_and_spares_other_files(tmp_path, capsys):
    net = write(tmp_path, PAIR, rows=WRONG_ROW)
    pages = [tmp_path / "first.html", tmp_path / "second.html"]
    assert [run(["report", str(net), "-o", str(page)]) for page in pages] == [0, 0]
    assert pages[0].read_bytes() == pages[1].read_bytes()
    assert run(["report", str(net), "-o", str(net)]) == 2
    assert "ends in .html" in capsys.readouterr().err
    assert net.read_text() == PAIR


def test_a_percentage_is_never_rounded_to_a_certainty():
    shares = [0, 1e-7, 0.00004, 0.0977, 0.5, 0.997, 0.99996, 1]
    assert " ".join(map(percent, shares)) == "0% under 0.001% 0.004% 9.8% 50% 99.7% 99.996% 100%"
