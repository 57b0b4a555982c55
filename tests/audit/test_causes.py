import numpy as np
import pytest

from tests.audit.mill import MILL, check, draw, edited, of_rule, scramble, warned

NOISE_BY_SHIFT = (
    "parents Wear\n  table {\n    yes: 0.9, 0.1\n    no: 0.15, 0.85",
    "parents Wear, Shift\n  table {\n    yes, *: 0.9, 0.1\n    no, day: 0.05, 0.95\n    no, night: 0.4, 0.6",
)
WRONG_ROW = ("warm: 0.4, 0.6", "warm: 0.6, 0.4")


def test_a_sound_net_gets_no_warning(tmp_path):
    assert warned(check(tmp_path, MILL, draw())) == []


def test_a_missing_link_also_explains_the_rows_that_it_moves(tmp_path):
    checked = check(tmp_path, MILL, draw(edited(NOISE_BY_SHIFT)))
    assert warned(checked) == [("missing-link", "Shift", "Noise")]
    assert {"rule": "disputed-table", "nodes": ["Noise"]} in checked.diagnostics[0].evidence["explains"]


def test_a_link_that_the_data_cannot_orient_is_given_no_direction(tmp_path):
    truth = edited(("table { 0.5, 0.5 }", "parents Load\n  table {\n    low: 0.3, 0.7\n    high: 0.8, 0.2\n  }"))
    (found,) = of_rule(check(tmp_path, MILL, draw(truth)), "missing-link")
    assert set(found.nodes) == {"Load", "Shift"}
    assert "either direction" in found.message


def test_a_superfluous_link(tmp_path):
    checked = check(tmp_path, edited(NOISE_BY_SHIFT), draw())
    assert warned(checked) == [("superfluous-link", "Shift", "Noise")]


def test_a_superfluous_cause(tmp_path):
    belief = edited(("parents Wear, Heat", "parents Wear, Heat, Shift"), ("leak:", "Shift = night: 0.2\n    leak:"))
    assert warned(check(tmp_path, belief, draw())) == [("superfluous-link", "Shift", "Stop")]


def test_a_weak_link_is_a_hint_with_the_cases_it_needs(tmp_path):
    weak = edited(("no, day: 0.1, 0.9", "no, day: 0.29, 0.71"))
    checked = check(tmp_path, weak, draw(weak, 1000))
    (hint,) = of_rule(checked, "too-little-data")
    assert (warned(checked), hint.severity, list(hint.nodes)) == ([], "hint", ["Shift", "Dust"])
    assert hint.evidence["cases_needed"] > 100_000


def test_a_table_that_ignores_its_parent_is_noted_once(tmp_path):
    idle = edited(("no, day: 0.1, 0.9", "no, day: 0.3, 0.7"))
    assert [d.rule for d in check(tmp_path, idle, draw(idle)).diagnostics] == ["idle-link"]


@pytest.mark.parametrize(
    ("change", "node"),
    [
        (WRONG_ROW, "Wear"),
        (("yes, *: 0.8, 0.2", "yes, *: 0.7, 0.3"), "Dust"),
        (("Heat = hot: 0.3", "Heat = hot: 0.6"), "Stop"),
        (("leak: 0.02", "leak: 0.002"), "Stop"),
    ],
)
def test_a_wrong_row_is_pointed_at(tmp_path, change, node):
    belief = edited(change)
    checked = check(tmp_path, belief, draw())
    assert warned(checked) == [("disputed-table", node)]
    assert belief.splitlines()[checked.diagnostics[0].line - 1].strip() == change[1]
    assert len(checked.diagnostics[0].evidence["rows"]) == 1


def test_a_row_that_covers_many_configurations_is_judged_on_their_sum(tmp_path):
    parents = "".join(f"node P{i} {{\n states a, b\n table {{ 0.5, 0.5 }}\n}}\n" for i in range(7))
    child = "node C {\n states y, n\n parents P0, P1, P2, P3, P4, P5, P6\n table { else: %s, rest }\n}\n"
    assert warned(check(tmp_path, parents + child % 0.4, draw(parents + child % 0.5, 1500))) == [
        ("disputed-table", "C")
    ]


def test_a_low_ess_forgives_a_row(tmp_path):
    assert warned(check(tmp_path, edited(("warm: 0.4, 0.6", "warm: 0.6, 0.4 ess 10")), draw())) == []


def test_one_forbidden_case_is_cited_by_its_place_whatever_the_ess(tmp_path):
    belief = edited(("yes: 0.9, 0.1\n    no: 0.15", "yes: 1, 0 ess 10\n    no: 0.15"))
    columns = draw(belief)
    at = int(np.flatnonzero(columns["Wear"] == "yes")[3])
    columns["Noise"][at] = "quiet"
    checked = check(tmp_path, belief, columns)
    assert warned(checked) == [("impossible-case", "Noise")]
    assert str(at + 1) in str(checked.diagnostics[0].related[0])


def test_rounding_and_faint_links_are_within_the_tolerance(tmp_path):
    faint = "parents Wear, Shift\n table {\n yes, *: 0.904, rest\n no, day: 0.143, rest\n no, night: 0.157, rest"
    columns = draw(edited((NOISE_BY_SHIFT[0], faint)), 400_000)
    assert warned(check(tmp_path, MILL, columns)) == []
    assert ("missing-link", "Shift", "Noise") in warned(check(tmp_path, MILL + "network n { tolerance 0 }", columns))


def test_swapped_labels(tmp_path):
    columns = draw()
    columns["Heat"] = np.select([columns["Heat"] == "hot", columns["Heat"] == "cool"], ["cool", "hot"], "warm")
    checked = check(tmp_path, MILL, columns)
    assert warned(checked) == [("disputed-node", "Heat")]
    assert checked.diagnostics[0].evidence["relabel"] == {"Heat": {"hot": "cool", "cool": "hot"}}


@pytest.mark.parametrize("share", [0.2, 1.0])
def test_a_noisy_column_is_measured(tmp_path, share):
    columns = draw()
    scramble(columns, "Wear", share)
    checked = check(tmp_path, MILL, columns)
    assert warned(checked) == [("disputed-node", "Wear")]
    assert checked.diagnostics[0].evidence["channels"]["Wear"][0][1] == pytest.approx(share / 2, abs=0.03)


def test_two_causes_are_two_warnings_with_the_larger_first(tmp_path):
    belief = edited(WRONG_ROW, ("table { 0.5, 0.5 }", "table { 0.1, 0.9 }"))
    assert warned(check(tmp_path, belief, draw())) == [("disputed-table", "Shift"), ("disputed-table", "Wear")]


def test_a_group_whose_columns_are_all_noisy(tmp_path):
    columns = draw()
    for seed, name in enumerate(("Wear", "Noise", "Dust"), 1):  # seed 0 drew the cases
        scramble(columns, name, 0.4, seed)
    text = MILL + "group Bearing { Wear, Noise, Dust }\n"
    assert warned(check(tmp_path, text, columns)) == [("disputed-group", "Wear", "Noise", "Dust")]
    accepted = check(tmp_path, text + 'accept disputed-group Bearing because "old logger"', columns)
    assert (warned(accepted), of_rule(accepted, "stale-accept")) == ([], [])


def test_a_group_whose_tables_are_all_wrong(tmp_path):
    belief = edited(WRONG_ROW, ("no: 0.15, 0.85", "no: 0.4, 0.6"), ("no, day: 0.1, 0.9", "no, day: 0.02, 0.98"))
    checked = check(tmp_path, belief + "group Bearing { Wear, Noise, Dust }", draw())
    assert warned(checked) == [("disputed-group", "Wear", "Noise", "Dust")]


def test_one_bad_member_does_not_bring_down_its_group(tmp_path):
    columns = draw()
    scramble(columns, "Wear", 0.3)
    assert warned(check(tmp_path, MILL + "group Bearing { Wear, Noise, Dust }", columns)) == [("disputed-node", "Wear")]


def test_an_accepted_link_leaves_the_other_rows_tested(tmp_path):
    accept = 'accept missing-link Shift -> Noise because "known"\n'
    columns = draw(edited(NOISE_BY_SHIFT))
    assert warned(check(tmp_path, MILL + accept, columns)) == []
    belief = edited(("yes: 0.9, 0.1\n    no: 0.15", "yes: 0.7, 0.3\n    no: 0.15"))
    assert warned(check(tmp_path, belief + accept, columns)) == [("disputed-table", "Noise")]


@pytest.mark.parametrize(
    ("subject", "accepted", "other", "node"),
    [
        ("Wear(warm)", WRONG_ROW, ("hot: 0.9, 0.1", "hot: 0.8, 0.2"), "Wear"),
        ("Stop(leak)", ("leak: 0.02", "leak: 0.002"), ("Heat = hot: 0.3", "Heat = hot: 0.6"), "Stop"),
    ],
)
def test_an_accepted_row_covers_that_row_alone(tmp_path, subject, accepted, other, node):
    accept = f'accept disputed-table {subject} because "known"\n'
    checked = check(tmp_path, edited(accepted) + accept, draw())
    assert (warned(checked), of_rule(checked, "stale-accept")) == ([], [])
    assert warned(check(tmp_path, edited(accepted, other) + accept, draw())) == [("disputed-table", node)]


def test_an_accepted_node_covers_its_symptoms_and_goes_stale_without_them(tmp_path):
    text, columns = MILL + 'accept disputed-node Wear because "known"\n', draw()
    assert [d.severity for d in of_rule(check(tmp_path, text, columns), "stale-accept")] == ["info"]
    scramble(columns, "Wear", 0.3)
    checked = check(tmp_path, text, columns)
    assert (warned(checked), of_rule(checked, "stale-accept")) == ([], [])


def test_a_proxy_with_few_states_does_not_take_the_place_of_the_missing_link(tmp_path):
    states = [f"s{i}" for i in range(60)]
    halves = "".join(f"  {state} -> {'ab'[i % 2]}\n" for i, state in enumerate(states))
    text = f"node Kind {{\n states {', '.join(states)}\n table {{ {', '.join(['1/60'] * 60)} }}\n}}\n"
    text += f"node Half {{\n states a, b\n parents Kind\n table {{\n{halves} }}\n}}\n"
    text += "node Out {\n states y, n\n %s\n}\n"
    rows = "".join(f"  {state}: {0.2 + i % 2 / 2 + i // 30 / 7:.3f}, rest\n" for i, state in enumerate(states))
    columns = draw(text % f"parents Kind\n table {{\n{rows} }}", 4000)
    (found,) = warned(check(tmp_path, text % "table { 0.52, rest }", columns))
    assert set(found) == {"missing-link", "Kind", "Out"}


def test_an_accepted_node_does_not_hide_a_missing_link_into_it(tmp_path):
    checked = check(tmp_path, MILL + 'accept disputed-node Noise because "known"\n', draw(edited(NOISE_BY_SHIFT)))
    assert warned(checked) == [("missing-link", "Shift", "Noise")]
