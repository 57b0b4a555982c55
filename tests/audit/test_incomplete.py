import numpy as np
import pytest
from scipy import stats

from tests.audit.mill import MILL, check, draw, edited, of_rule, scramble, warned


def without(columns, *names):
    return {name: cells for name, cells in columns.items() if name not in names}


def record_wear_only_when_loud(columns):
    columns["Wear"] = np.where(columns["Noise"] == "loud", columns["Wear"], None)
    return columns


def test_a_sound_net_with_a_hidden_node_gets_no_warning(tmp_path):
    assert warned(check(tmp_path, MILL, without(draw(), "Wear"))) == []


@pytest.mark.parametrize(
    ("change", "node"),
    [
        (("no: 0.15, 0.85", "no: 0.3, 0.7"), "Noise"),
        (("Wear = yes: 0.5", "Wear = yes: 0.2"), "Stop"),
        (("warm: 0.4, 0.6", "warm: 0.7, 0.3"), "Wear"),
    ],
)
def test_a_wrong_table_under_or_at_a_node_without_a_column(tmp_path, change, node):
    belief = edited(change)
    checked = check(tmp_path, belief, without(draw(), "Wear"))
    assert warned(checked) == [("disputed-table", node)]
    assert belief.splitlines()[checked.diagnostics[0].line - 1].strip() == change[1]


def test_links_beside_a_node_without_a_column(tmp_path):
    linked = edited(
        (
            "parents Wear\n  table {\n    yes: 0.9, 0.1\n    no: 0.15, 0.85",
            "parents Wear, Shift\n  table {\n    yes, day: 0.8, 0.2\n    yes, night: 0.97, 0.03\n"
            "    no, day: 0.05, 0.95\n    no, night: 0.3, 0.7",
        )
    )
    assert warned(check(tmp_path, MILL, without(draw(linked), "Wear"))) == [("missing-link", "Shift", "Noise")]
    assert warned(check(tmp_path, linked, without(draw(), "Wear"))) == [("superfluous-link", "Shift", "Noise")]


@pytest.mark.parametrize("hidden", ["Heat", "Load"])
def test_a_bad_column_beside_a_node_without_one(tmp_path, hidden):
    columns = without(draw(), hidden)
    scramble(columns, "Wear" if hidden == "Heat" else "Heat", 0.3)
    assert warned(check(tmp_path, MILL, columns)) == [("disputed-node", "Wear" if hidden == "Heat" else "Heat")]


@pytest.mark.parametrize("seed", range(3))
def test_cells_that_are_empty_because_of_another_value_raise_no_dispute(tmp_path, seed):
    assert warned(check(tmp_path, MILL, record_wear_only_when_loud(draw(seed=seed)))) == []


def test_a_wrong_row_is_found_despite_them(tmp_path):
    belief = edited(("warm: 0.4, 0.6", "warm: 0.6, 0.4"))
    assert warned(check(tmp_path, belief, record_wear_only_when_loud(draw()))) == [("disputed-table", "Wear")]


def test_a_family_that_is_never_recorded_in_full_is_still_tested(tmp_path):
    columns = draw()
    columns["Wear"][::2] = columns["Noise"][1::2] = None
    belief = edited(("no: 0.15, 0.85", "no: 0.4, 0.6"))
    assert warned(check(tmp_path, belief, columns)) == [("disputed-table", "Noise")]


def test_what_cannot_be_tested_is_said_once(tmp_path):
    (note,) = of_rule(check(tmp_path, MILL, without(draw(), "Noise", "Stop")), "untested")
    assert (note.severity, list(note.nodes)) == ("info", ["Noise", "Stop"])


def test_a_bad_column_whose_families_cannot_be_counted(tmp_path):
    columns = draw()
    scramble(columns, "Wear", 0.3)
    assert warned(check(tmp_path, MILL, record_wear_only_when_loud(columns))) == [("disputed-node", "Wear")]


def test_a_lone_column_can_dispute_numbers_but_no_link(tmp_path):
    checked = check(tmp_path, edited(("no: 0.15, 0.85", "no: 0.6, 0.4")), {"Noise": draw()["Noise"]})
    assert warned(checked) == [("disputed-table", "Noise")]
    assert list(of_rule(checked, "untested")[0].nodes) == ["Shift", "Dust", "Stop"]


def test_cells_that_are_empty_because_of_two_values_together_raise_no_dispute(tmp_path):
    columns = draw()
    columns["Wear"] = np.where((columns["Noise"] == "loud") ^ (columns["Shift"] == "day"), columns["Wear"], None)
    assert warned(check(tmp_path, MILL, columns)) == []


@pytest.mark.parametrize("empty", [1, 3000, 6000])
def test_a_forbidden_case_is_cited_though_it_lacks_a_parent(tmp_path, empty):
    certain = edited(("yes, *: 0.8, 0.2", "yes, * -> much"))
    columns = draw(certain)
    case = int(np.flatnonzero(columns["Wear"] == "yes")[0])
    columns["Dust"][case] = "little"
    columns["Shift"][(case + np.arange(empty)) % 6000] = None
    checked = check(tmp_path, certain, columns)
    assert warned(checked) == [("impossible-case", "Dust")]
    assert "is little" in checked.diagnostics[0].label
    assert f"row {case + 1}" in str(checked.diagnostics[0].related[0])


def test_a_proxy_with_fewer_empty_cells_does_not_take_the_place_of_the_missing_link(tmp_path):
    columns, rng = draw(), np.random.default_rng(1)
    columns["Oil"] = np.where(rng.random(6000) < np.where(columns["Wear"] == "yes", 0.7, 0.3), "dark", "clear")
    columns["Wear"] = np.where(rng.random(6000) < 0.3, columns["Wear"], None)
    belief = MILL + "node Oil {\n  states dark, clear\n  table { 0.456, rest }\n}\n"
    assert warned(check(tmp_path, belief, columns)) == [("missing-link", "Wear", "Oil")]


def test_a_test_by_inference_takes_one_more_degree_of_freedom(tmp_path):
    stated = "parents Wear\n  table {\n    yes: 0.9, 0.1\n    no: 0.15, 0.85"
    true = "parents Wear, Shift\n  table {\n    yes, *: 0.9, 0.1\n    no, day: 0.07, 0.93\n    no, night: 0.23, 0.77"
    columns = draw(edited((stated, true)))
    del columns["Wear"]
    (found,) = of_rule(check(tmp_path, MILL, columns), "missing-link")
    g, df, log_p = (found.evidence[key] for key in ("g", "df", "log_p"))
    assert "by inference" in found.notes[0]
    assert log_p == pytest.approx(stats.chi2.logsf(g, df + 1), abs=0.2)
