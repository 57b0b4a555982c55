"""Fixes for the findings of real audits: each must compile, keep the comments, and clear its finding."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pytest

from bnlang.analysis import Workspace
from bnlang.cli.app import run
from bnlang.compiler import Compiler, read_network
from bnlang.edits import apply
from bnlang.inference import sample
from bnlang.model import Table
from tests.support import ROOT

TRUTH = """\
data log from "log.csv"  # one row a shift

node Heat {
  states high, low
  table { 0.4, 0.6 }  # in summer
}
node Seal {
  states worn, fair, good
  parents Heat
  table {
    high: 0.6, 0.3, 0.1  # dries out
    low:  0.1, 0.2, rest
  }
}
node Load {
  states high, low
  table { 0.3, 0.7 }
}
node Leak {
  states yes, no
  parents Seal, Load
  table {
    worn, high: 0.9, 0.1
    worn, low:  0.6, 0.4
    else:       0.1, 0.9  # rare
  }
}
node Noise {
  states yes, no
  parents Seal, Load
  noisy-or {
    Seal = worn: 0.7
    Load = high: 0.4  # hums
    leak:        0.05
  }
}
node Alarm {
  states on, off
  parents Leak
  table {
    yes: 0.9,  0.1
    no:  0.01, 0.99
  }
}
group Signs { Leak, Noise, Alarm }
"""
TAKE = {"take-row", "accept"}
FAULTS = {
    "row": ({"0.6, 0.3, 0.1": "0.4, 0.4, 0.2"}, "disputed-table", TAKE),
    "row with ess": ({"0.3, 0.7 }": "0.6, 0.4 ess 500 }"}, "disputed-table", TAKE | {"blend-row"}),
    "certain row": ({"no:  0.01, 0.99": "no -> off"}, "disputed-table", TAKE),
    "row too wide": (
        {"worn, high: 0.9, 0.1\n    worn, low:  0.6, 0.4": "worn, *: 0.7, 0.3\n fair, low: 0.1, 0.9"},
        "disputed-table",
        TAKE,
    ),
    "cause": ({"worn: 0.7": "worn: 0.4"}, "disputed-table", TAKE),
    "missing link": (
        {"  parents Leak\n": "", "yes: 0.9,  0.1\n    no:  0.01, 0.99": "0.28, 0.72"},
        "missing-link",
        {"add-link", "forbid-link", "accept"},
    ),
    "missing cause": (
        {"Seal, Load\n  noisy": "Seal\n  noisy", "Load = high: 0.4  #": "#", "leak:        0.05": "leak: 0.164"},
        "missing-link",
        {"add-link", "forbid-link", "accept"},
    ),
    "superfluous link": (
        {"table { 0.3, 0.7 }": "parents Heat\n  table {\n    high: 0.6, 0.4\n    low: 0.1, 0.9\n  }"},
        "superfluous-link",
        {"remove-link", "accept"},
    ),
    "idle cause": (
        {"Seal, Load\n  noisy-or {": "Heat, Seal, Load\n  noisy-or {\n    Heat = high: 0"},
        "idle-link",
        {"remove-link", "accept"},
    ),
    "idle link": (
        {"table { 0.3, 0.7 }": "parents Heat\n  table {\n    high: 0.3, 0.7\n    low: 0.3, 0.7\n  }"},
        "idle-link",
        {"remove-link", "accept"},
    ),
    "labels": (
        {'.csv"': '.csv" {\n  column Seal {\n    worn: "good"\n    good: "worn"\n  }\n}'},
        "disputed-node",
        {"swap-labels", "ignore-column", "accept"},
    ),
    "group": (
        {"0.9, 0.1\n    worn": "0.7, 0.3\n    worn", "worn: 0.7": "worn: 0.5", "0.9,  0.1": "0.97, 0.03"},
        "disputed-group",
        TAKE | {"ignore-column"},
    ),
    "stale accept": ({"group": 'accept disputed-table Heat because "x"\ngroup'}, "stale-accept", {"remove-line"}),
    "column": ({'.csv"': '.csv" { column Heat from "Haet" }'}, "unknown-column", {"map-column"}),
    "value": ({"states on, off": "states on, offline"}, "unmatched-value", {"map-value"}),
}


def changed(replacements):
    text = TRUTH
    for old, new in replacements.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def write_cases(path, network, seed=1):
    cases = sample(network, 6000, seed)
    columns = [np.array(network[name].states)[codes] for name, codes in cases.items()]
    path.write_text("\n".join(map(",".join, [cases, *zip(*columns, strict=True)])))
    return cases


@pytest.fixture
def net(tmp_path):
    write_cases(tmp_path / "log.csv", Compiler().compile(TRUTH).network)
    return tmp_path / "net.bn"


def comments(text):
    return [line[line.index("#") :] for line in text.splitlines() if "#" in line]


def serious(analysis):
    return [each for each in analysis.diagnostics if each.severity in ("error", "warning")]


@pytest.mark.parametrize("fault", FAULTS)
def test_every_fix_compiles_and_clears_its_finding(net, fault):
    replacements, rule, kinds = FAULTS[fault]
    workspace, text = Workspace(), changed(replacements)
    analysis = workspace.analyse(net, text)
    [diagnostic] = [each for each in analysis.diagnostics if each.rule == rule]
    fixes = analysis.fixes(diagnostic)
    assert {fix.kind for fix in fixes} == kinds
    for fix in fixes:
        after = workspace.analyse(net, apply(text, fix.edits))
        assert not after.compilation.errors
        assert comments(after.compilation.text) == comments(text)
        if fix.kind == "forbid-link":  # the dependence stays, and may show as another link
            assert not after.network.allows(*diagnostic.nodes)
        elif fix.kind != "blend-row":
            assert rule not in [each.rule for each in after.diagnostics], fix.title
            assert not serious(after) or fix.title.endswith("as missing in Alarm"), fix.title


def test_causes_that_are_not_independent_become_a_table(net):
    truth = Compiler().compile(TRUTH).network
    dense = truth["Noise"].distribution.dense.copy()
    dense[0, 0] = 0.05, 0.95
    write_cases(
        net.with_name("log.csv"), truth.with_nodes(replace(truth["Noise"], distribution=Table.from_dense(dense)))
    )
    net.write_text(TRUTH)
    assert run(["revise", str(net), "--take", "--write"]) == 0
    np.testing.assert_allclose(read_network(net)["Noise"].distribution.dense, dense, atol=0.04)


def test_a_state_that_is_never_seen_does_not_become_impossible(net):
    write_cases(net.with_name("log.csv"), Compiler().compile(changed({"no:  0.01, 0.99": "no -> off"})).network)
    net.write_text(changed({"0.01, 0.99": "0.2, 0.8"}))
    assert run(["revise", str(net), "--take", "--write"]) == 0
    assert 0 < read_network(net)["Alarm"].distribution.rows[1, 0] < 0.001


@pytest.mark.parametrize("example", ["plant", "coronary"])
def test_taking_the_sources_side_cleans_the_examples(tmp_path, example):
    path = shutil.copytree(ROOT / "examples" / example, tmp_path / example) / f"{example}.bn"
    before = path.read_text(encoding="utf-8")
    assert serious(Workspace().check(path))
    assert run(["revise", str(path), "--take", "--write"]) == 0
    after = path.read_text(encoding="utf-8")
    assert not serious(Workspace().check(path))
    assert (after.count("accept"), comments(after)) == (before.count("accept"), comments(before))


def test_an_opinion_is_not_taken_against_the_cases(tmp_path, capsys):
    path = shutil.copytree(ROOT / "examples" / "tour", tmp_path / "tour") / "tour.bn"
    assert run(["revise", str(path), "--take"]) == 0
    said = capsys.readouterr()
    assert not said.out
    assert "`visits` sides with the net" in said.err
    path.write_text(
        path.read_text("utf-8").replace("1/100", "0.3").replace("in visits", "").replace("opinion r", "# "), "utf-8"
    )
    assert run(["revise", str(path), "--take", "--write"]) == 0
    assert not serious(Workspace().check(path))


def test_questions_are_asked_one_at_a_time_and_nothing_is_written_unasked(net, monkeypatch, capsys):
    text = changed({"0.6, 0.3, 0.1": "0.1, 0.4, 0.5", "0.3, 0.7 }": "0.45, 0.55 }", "0.9,  0.1": "0.85, 0.15"})
    net.write_text(text)
    monkeypatch.setattr("sys.stdin", io.StringIO('what\na\n\nthe "old" seals\ns\ntake\n'))
    assert run(["revise", str(net)]) == 0
    added = [line for line in capsys.readouterr().out.splitlines()[2:] if line.startswith("+") and line != "+"]
    assert added[0].startswith("+    yes: 0.") and len(added) == 2
    assert added[1].endswith('because "the ""old"" seals"')
    assert net.read_text() == text


def test_blending_adds_the_cases_to_every_table_once(net, capsys):
    counted = np.bincount(write_cases(net.with_name("log.csv"), Compiler().compile(TRUTH).network)["Load"])
    net.write_text("network { ess 4000 }\n" + changed({"0.3, 0.7 }": "0.5, 0.5 }"}))
    assert run(["revise", str(net), "--blend", "--fade", "0.5", "--write"]) == 0
    once, network = net.read_text(), read_network(net)
    np.testing.assert_allclose(network["Load"].distribution.rows[0], (1000 + counted) / 8000, atol=1e-4)
    assert network["Load"].distribution.ess.tolist() == [8000]
    assert all(len(node.distribution.shared_marks) == 1 for node in network.nodes.values())

    header, *lines = net.with_name("log.csv").read_text().splitlines()
    (other := net.with_name("other.csv")).write_text("\n".join([header, *reversed(lines)]))
    assert run(["revise", str(net), "--blend", "--write", "--data", str(other)]) == 0
    assert net.read_text() == once
    assert "6 blended with these cases before" in capsys.readouterr().err

    write_cases(other, Compiler().compile(TRUTH).network, seed=2)
    assert run(["revise", str(net), "--blend", "--write", "--data", str(other), "--new", "all"]) == 0
    assert read_network(net)["Load"].distribution.ess.tolist() == [14_000]


def test_blending_leaves_out_a_disputed_column_and_an_accepted_table(net):
    text = changed(FAULTS["labels"][0] | {"0.3, 0.7 }": "0.6, 0.4 }"})
    net.write_text(f'network {{ ess 1000 }}\n{text}accept disputed-table Load because "a quiet month"\n')
    assert run(["revise", str(net), "--blend", "--write"]) == 0
    assert [name for name, node in read_network(net).nodes.items() if node.distribution.blended] == ["Heat", "Alarm"]


@pytest.mark.parametrize("replacements", [{"0.3, 0.7 }": "0.3, 0.6 }"}, FAULTS["value"][0], {"log.csv": "none.csv"}])
def test_a_net_or_source_with_errors_is_refused(net, replacements, capsys):
    net.write_text(text := changed(replacements | {"0.4, 0.6 }": "0.9, 0.1 }"}))
    assert run(["revise", str(net), "--take", "--write"]) == 2
    assert "net.bn:" in capsys.readouterr().err
    assert net.read_text() == text


def test_a_quick_fix_does_not_blend_a_file_that_has_grown(net, monkeypatch):
    net.write_text('data log from "log.csv"\nnode A {\n  states x, y\n  table { 0.5, 0.5 ess 100 }\n}\n')
    for added in 0, 10:
        net.with_name("log.csv").write_text("A\n" + "y\n" * 30 + "x\n" * (270 + added))
        monkeypatch.setattr("sys.stdin", io.StringIO("blend\nquit\n"))
        assert run(["revise", str(net), "--write"]) == 0
        assert read_network(net)["A"].distribution.ess.tolist() == [400]
