"""Nets as experts write them: every number a little off, and several links wrong."""

from dataclasses import replace

import numpy as np
import pytest

import bnlang
from benchmarks import checking, experts, revising
from benchmarks.faults import Scene, blank
from bnlang.analysis import Workspace
from bnlang.analysis.revision import Revision
from bnlang.cli.app import run
from bnlang.compiler import Compiler, read_network
from bnlang.edits import apply
from bnlang.inference import sample
from tests.audit.mill import MILL, check, draw, edited, of_rule, scramble, warned
from tests.audit.test_registry import fixture
from tests.support import SHARED, needs_shared, random_network

TRUTHS = [experts.without_faint_links(random_network(seed, size=14, most_parents=2)) for seed in range(3)]


def saved(folder, text, columns):
    (folder / "cases.csv").write_text("\n".join(map(",".join, [columns, *zip(*columns.values(), strict=True)])))
    (path := folder / "net.bn").write_text('data cases from "cases.csv"\n' + text, encoding="utf-8")
    return path


def fixed(path, rule, title):
    """The warnings after one of a finding's fixes."""
    analysis = Workspace().check(path)
    found = next(each for each in analysis.diagnostics if each.rule == rule)
    fix = next(each for each in analysis.fixes(found) if title in each.title)
    path.write_text(apply(analysis.compilation.text, fix.edits), encoding="utf-8")
    return warned(bnlang.check(path))


@pytest.mark.parametrize("empty", [0, 0.15])
def test_the_findings_are_true_and_the_revised_net_is_near_the_truth(tmp_path, empty):
    verdicts, links, gains = [], [], []
    for truth, world, scene in revising.drafts(TRUTHS, 2, 4000, 0.25, 0):
        blank(scene, empty, np.random.default_rng(0))
        found = bnlang.check(path := scene.save(tmp_path / "net.bn")).diagnostics
        assert [each.severity for each in found if each.rule == "rough-numbers"] == ["warning"]
        verdicts += [experts.is_true(truth, each) for each in found if each.rule in revising.CLAIMS]
        nets = scene.belief, revising.revised(path)
        links.append([experts.wrong_links(truth, each) for each in nets])
        gains.append([experts.log_likelihood(truth, world) - experts.log_likelihood(each, world) for each in nets])
    assert len(verdicts) >= 12
    assert np.mean(verdicts) >= 0.9
    assert np.sum(links, axis=0)[1] < np.sum(links, axis=0)[0] / 2.5
    assert np.mean(gains, axis=0)[1] < np.mean(gains, axis=0)[0] / 20


def test_no_result_depends_on_the_order_of_columns_declarations_or_rows(tmp_path):
    (_, _, scene), rng = next(revising.drafts(TRUTHS[1:], 1, 3000, 0.4, 1)), np.random.default_rng(0)
    blank(scene, 0.1, rng)
    rows, nodes = rng.permutation(3000), dict(reversed(scene.belief.nodes.items()))
    other = Scene(
        replace(scene.belief, nodes=nodes), {name: scene.columns[name][rows] for name in rng.permutation(list(nodes))}
    )
    first, second = (
        sorted(
            (d.rule, d.severity, d.message, d.label) for d in bnlang.check(each.save(tmp_path / "net.bn")).diagnostics
        )
        for each in (scene, other)
    )
    assert first == second
    assert any(rule == "missing-link" for rule, *_ in first)


@pytest.mark.parametrize("title", ["Declare", "Blend", "Accept"])
def test_rough_numbers_are_one_warning_that_each_fix_settles(tmp_path, title):
    path = saved(tmp_path, *fixture("rough-numbers"))
    whole, *tables = (each for each in bnlang.check(path).diagnostics if each.severity != "hint")
    assert (whole.rule, len(tables)) == ("rough-numbers", 6)
    assert {(each.rule, each.severity) for each in tables} == {("disputed-table", "info")}
    assert [each.nodes[0] for each in tables] == whole.evidence["tables"]
    assert (gains := [each.evidence["gain"] for each in tables]) == sorted(gains, reverse=True)
    assert fixed(path, "rough-numbers", title) == []


def test_declaring_the_ess_lowers_one_that_claims_too_much(tmp_path):
    text, columns = fixture("rough-numbers")
    path = saved(tmp_path, "network { ess 5000 }\n" + text.replace("node Load {", "node Load {\n  ess 9000"), columns)
    assert fixed(path, "rough-numbers", "Declare") == []
    assert max(node.distribution.ess.max() for node in read_network(path).nodes.values()) < 200


def test_a_table_that_is_far_off_keeps_its_warning_among_rough_ones(tmp_path):
    text, columns = fixture("rough-numbers")
    checked = check(tmp_path, text.replace("  table { 0.4, 0.6 }", "  table { 0.002, 0.998 }"), columns)
    assert sorted(each[:2] for each in warned(checked))[0] == ("disputed-table", "Shift")
    assert len(warned(checked)) == 2


def test_swapped_labels_still_show_in_a_rough_net(tmp_path):
    text, columns = fixture("rough-numbers")
    columns["Wear"] = np.where(columns["Wear"] == "yes", "no", "yes")
    assert ("disputed-node", "Wear") in warned(check(tmp_path, text, columns))


def test_a_backwards_link_is_one_warning_and_its_fix_turns_it(tmp_path):
    path = saved(tmp_path, *fixture("reversed-link"))
    assert warned(bnlang.check(path)) == [("reversed-link", "Wear", "Heat")]
    assert fixed(path, "reversed-link", "Turn") == []
    assert set(read_network(path).links) == set(Compiler().compile(MILL).network.links)


def test_a_direction_that_no_data_could_show_is_not_disputed(tmp_path):
    truth = Compiler().compile(MILL).network
    draft = experts.turned(truth, truth.links[0], experts.world(truth))
    assert warned(bnlang.check(Scene(draft, sample(truth, 6000, 1)).save(tmp_path / "net.bn"))) == []


def test_an_open_direction_has_both_fixes_and_leads_with_the_root(tmp_path):
    lone = "node Site {\n  states a, b\n  table { 0.5, 0.5 }\n}\n"
    chain = "node A {\n states a, b\n table { 0.5, 0.5 }\n}\nnode B {\n states a, b\n parents A\n table {\n%s }\n}\n"
    truth = chain % "a: 0.9, rest\nb: 0.1, rest\n" + lone.replace(
        "table { 0.5, 0.5 }", "parents A\n table {\n a: 0.7, rest\n b: 0.3, rest\n}"
    )
    analysis = Workspace().check(saved(tmp_path, chain % "a: 0.9, rest\nb: 0.1, rest\n" + lone, draw(truth)))
    (found,) = analysis.diagnostics
    assert found.evidence["alternatives"] == [{"rule": "missing-link", "nodes": list(found.nodes[::-1])}]
    assert [fix.kind for fix in analysis.fixes(found)] == ["add-link", "add-link", "forbid-link", "accept"]


@pytest.mark.parametrize(
    ("rule", "link"),
    [
        ("tiers {\n Shift\n *\n}", ("Shift", "Load")),
        ("forbid * -> Shift", ("Shift", "Load")),
        ("forbid Shift -> Load", ("Load", "Shift")),
    ],
)
def test_the_search_obeys_what_the_expert_knows(tmp_path, rule, link):
    truth = edited(("table { 0.5, 0.5 }", "parents Load\n  table {\n    low: 0.3, 0.7\n    high: 0.8, 0.2\n  }"))
    (found,) = of_rule(check(tmp_path, MILL + rule, draw(truth)), "missing-link")
    assert (tuple(found.nodes), found.evidence["alternatives"]) == (link, [])


def test_two_nodes_that_may_not_cause_each_other_share_a_cause(tmp_path):
    path = saved(tmp_path, *fixture("hidden-cause"))
    ((rule, *nodes),) = warned(bnlang.check(path))
    assert (rule, set(nodes)) == ("hidden-cause", {"Wear", "Noise"})
    assert revising.revised(path)["Noise"].parents == ()
    assert fixed(path, rule, "Accept") == []


def test_an_unrecorded_cause_is_one_warning_but_a_recorded_one_is_its_links(tmp_path):
    members = ("N0", "N1", "N2", "N3")
    real, believed = experts.share_a_cause(random_network(1, size=6, most_parents=0), members)
    columns = sample(real, 5000, 0)
    cause = columns.pop("cause")
    assert warned(bnlang.check(Scene(believed, columns).save(tmp_path / "net.bn"))) == [("hidden-cause", *members)]
    recorded = Scene(believed.with_nodes(real["cause"]), columns | {"cause": cause})
    found = warned(bnlang.check(recorded.save(tmp_path / "net.bn")))
    assert {(rule, frozenset(nodes)) for rule, *nodes in found} == {
        ("missing-link", frozenset({"cause", each})) for each in members
    }


def test_past_ten_disputes_the_smallest_are_info_unless_they_move_an_answer(tmp_path):
    text, columns = fixture("minor-disputes")
    checked = check(tmp_path, text, columns)
    assert [each.nodes[1] for each in of_rule(checked, "missing-link") if each.severity == "info"] == [
        "Copy10",
        "Copy11",
    ]
    assert of_rule(checked, "minor-disputes")[0].evidence["disputes"] == 2
    asked = check(tmp_path, text + "queries q { P(Copy11 = yes | Wear = yes) }", columns)
    assert ("missing-link", "Wear", "Copy11") in warned(asked)
    assert len(warned(checked)) == len(warned(asked)) == 11

    path = saved(tmp_path, text, columns)
    assert len(fixed(path, "minor-disputes", "Accept")) == 10
    assert [bool(revising.revised(path)[name].parents) for name in ("Copy9", "Copy10")] == [True, False]


def test_a_parent_that_rows_ignore_does_not_silence_its_dispute(tmp_path):
    truth = edited(
        (
            "parents Wear\n  table {\n    yes: 0.9, 0.1\n    no: 0.15, 0.85",
            "parents Wear, Shift\n  table {\n    yes, *: 0.9, 0.1\n    no, day: 0.08, rest\n    no, night: 0.22, rest",
        )
    )
    belief = truth.replace("no, day: 0.08, rest\n    no, night: 0.22, rest", "no, *: 0.15, rest")
    path = saved(tmp_path, "network { ess 20 }\n" + belief, draw(truth))
    assert warned(bnlang.check(path)) == [("disputed-table", "Noise")]
    assert fixed(path, "disputed-table", "Take") == []
    table = read_network(path)["Noise"].distribution
    assert table.patterns.tolist() == [[0, -1], [1, 0], [1, 1]]
    np.testing.assert_allclose(table.rows[:, 0], [0.9, 0.08, 0.22], atol=0.02)


@needs_shared
def test_nor_is_it_silenced_where_the_node_has_other_links_in_dispute(tmp_path):
    text = (SHARED / "real" / "nhanes.bn").read_text(encoding="utf-8")
    old = text[text.index("node Chol") : text.index("node Diabetes")]
    new = old.replace("Age, Diet", "Age, Diet, Sex").replace("good:", "good, *:").replace("poor:", "poor, *:")
    checked = bnlang.check(bnlang.loads(text.replace(old, new), SHARED / "real" / "nhanes.bn"))
    assert ["Diet", "Chol"] in [each.nodes for each in of_rule(checked, "superfluous-link")]
    assert [each for each in of_rule(checked, "disputed-table") if each.nodes == ["Chol"] and "Sex" in each.label]


@needs_shared
def test_swapped_labels_are_one_cause_beside_a_link_that_is_missing(tmp_path):
    path = checking.prepare(SHARED / "nets" / "insurance.bif.gz", 100_000, tmp_path, "faults")
    found = warned(bnlang.check(path))
    assert ("disputed-node", "RiskAversion") in found and len(found) <= 5


def test_a_missing_parent_is_found_where_the_children_tell_more(tmp_path):
    def net(rows):
        built = bnlang.Net().with_node("Age", ["a", "b"], table=[0.5, 0.5])
        built = built.with_node("Kin", ["a", "b"], ["Age"] * (len(np.shape(rows)) - 1), rows)
        for index in range(8):
            for parent in ("Age", "Kin"):
                built = built.with_node(f"{parent}{index}", ["a", "b"], parent, [[0.9, 0.1], [0.1, 0.9]])
        return built

    checked = bnlang.check(net([0.5, 0.5]), data=net([[0.6, 0.4], [0.4, 0.6]]).sample(5000, 1))
    assert [(rule, set(nodes)) for rule, *nodes in warned(checked)] == [("missing-link", {"Age", "Kin"})]


def test_taking_twice_counts_no_case_twice_and_leaves_what_is_accepted(tmp_path):
    text, columns = fixture("rough-numbers")
    path = saved(tmp_path, text + 'accept disputed-table Load because "a quiet month"\n', columns)
    assert run(["revise", str(path), "--take", "--write"]) == 0
    once, network = path.read_text(encoding="utf-8"), read_network(path)
    assert network["Load"].distribution.rows.tolist() == [[0.7, 0.3]]
    assert 6000 < network["Shift"].distribution.ess[0] < 6200
    assert run(["revise", str(path), "--take", "--write"]) == 0
    assert path.read_text(encoding="utf-8") == once


def test_an_interrupted_revision_keeps_the_choices_so_far(tmp_path, monkeypatch):
    columns = draw()
    scramble(columns, "Wear", 0.3)
    path, analyse = saved(tmp_path, MILL, columns), Revision._analyse

    def interrupted(revision, text):
        if "ignore Wear" in text:
            raise KeyboardInterrupt
        return analyse(revision, text)

    monkeypatch.setattr(Revision, "_analyse", interrupted)
    assert run(["revise", str(path), "--take", "--write"]) == 130
    assert "ignore Wear" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("seed", range(5))
def test_learning_gets_a_collider_right(tmp_path, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.random((2, 2000)) < 0.5
    columns = {"A": a, "B": b, "C": rng.random(2000) < 0.1 + 0.4 * a + 0.4 * b}
    saved(tmp_path, "", {name: np.where(columns[name], "yes", "no") for name in rng.permutation(list(columns))})
    assert run(["init", str(tmp_path / "cases.csv"), "-o", str(tmp_path / "learned.bn"), "--learn"]) == 0
    assert set(read_network(tmp_path / "learned.bn").links) == {("A", "C"), ("B", "C")}


@pytest.mark.parametrize("seed", range(3))
def test_cells_that_an_effect_empties_do_not_link_its_causes(tmp_path, seed):
    causes = "".join(f"node {name} {{\n states y, n\n table {{ 0.5, rest }}\n}}\n" for name in "AC")
    effect = "node Y {\n states y, n\n parents %s\n table {\n%s\n }\n}\n"
    truth = effect % ("A, C", "y, y: 0.9, rest\ny, n: 0.5, rest\nn, y: 0.5, rest\nn, n: 0.1, rest")
    columns = draw(causes + truth, 8000, seed)
    is_empty = np.random.default_rng(seed + 10).random(8000) < np.where(columns["Y"] == "y", 0.6, 0.05)
    columns["A"] = np.where(is_empty, None, columns["A"])
    believed = causes + effect % ("A", "y: 0.7, rest\nn: 0.3, rest")
    assert warned(check(tmp_path, believed, columns)) == [("missing-link", "C", "Y")]
