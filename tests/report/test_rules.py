"""Each rule of the audit in the report, the graph and hovers."""

import pytest

from bnlang.analysis import Workspace
from bnlang.audit.rules import rule
from bnlang.ide.graph import graph
from bnlang.ide.hover import hover
from bnlang.model.rules import AUDIT_RULES
from tests.audit.mill import check
from tests.audit.test_registry import fixture
from tests.report.support import sections_of
from tests.support import ROOT

DRAFT = ROOT / "examples" / "first-draft" / "draft.bn"


@pytest.mark.parametrize("name", [name for name in AUDIT_RULES if rule(name).title])
def test_a_finding_is_told_in_its_rules_words(name, tmp_path):
    page = sections_of(check(tmp_path, *fixture(name)).analysis)
    assert rule(name).decision.split("?")[0] in page["findings"]
    # The fixture's disputed query has a cause, and so stands among the questions.
    assert "Cause: 1" in page["queries"] if name == "disputed-query" else f"For the author: {name}" in page["findings"]
    assert "Warning:" not in page["verdict"]


def test_no_template_names_a_rule():
    templates = "".join(file.read_text("utf-8") for file in (ROOT / "bnlang" / "report" / "templates").iterdir())
    assert [name for name in AUDIT_RULES if "-" in name and name in templates] == []


def test_rough_tables_stand_under_their_one_warning_and_a_reversed_link_shows_both_ways():
    analysis = Workspace().check(DRAFT)
    page = sections_of(analysis)
    assert "numbers for Weather" not in page["verdict"]
    assert "numbers for Weather" in page["findings"].split("It stands for:")[1].split("To decide")[0]
    assert "smaller dispute" in page["graph"]
    vertices, edges = graph(analysis)
    assert {each.name: each.status for each in vertices}["Weather"] == "minor"
    links = {each.link: each.status for each in edges}
    assert (links["MotorTemperature", "Fan"], links["Fan", "MotorTemperature"]) == ("disputed", "suggested")

    def said(words):
        return "\n".join(hover(analysis, analysis.compilation.text.index(words) + len(words) - 1).paragraphs)

    assert "(under rough-numbers)" in said("node Weather")
    assert "seems to run the other way" in said("parents MotorTemperature")
    assert "numbers are rough: each row seems to be worth" in said("data shifts")


def test_one_accept_of_many_small_disputes_is_shown_once(tmp_path):
    text, columns = fixture("minor-disputes")
    analysis = check(tmp_path, text + '\naccept minor-disputes below 1 because "all small"', columns).analysis
    assert len(analysis.audit.accepted) > 10
    accepted = sections_of(analysis)["accepted"]
    assert accepted.count("because: all small") == 1
    assert "It also covers" in accepted
