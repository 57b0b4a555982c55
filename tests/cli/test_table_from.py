"""`table from`: answers against counts, the audit against simulation, and every command without data."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bnlang as api
from bnlang.analysis import Workspace
from bnlang.diagnostics import Span
from bnlang.ide.hints import hints
from bnlang.ide.hover import hover
from bnlang.ide.interim import interim
from bnlang.model import Table
from tests.support import random_network

PARENTS = {"A": "", "B": "", "C": "A, B", "D": "C", "E": ""}
NUMBERS = {
    "A": "{ 0.3, 0.7 }",
    "B": "{ 0.5, 0.5 }",
    "C": "{\n y, y: 0.9, 0.1\n y, n: 0.6, 0.4\n n, y: 0.5, 0.5\n n, n: 0.1, 0.9\n }",
    "D": "{\n y: 0.8, 0.2\n n: 0.3, 0.7\n }",
    "E": "{ 0.4, 0.6 }",
}
DATA = 'data d from "d.csv"\n'


def text(stated="", head=DATA, **parents):
    return head + "".join(
        f"node {name} {{\n  states y, n\n"
        + (f"  parents {own}\n" if own else "")
        + f"  table {NUMBERS[name] if name in stated else 'from d'}\n}}\n"
        for name, own in (PARENTS | parents).items()
    )


def draw(cases=6000, seed=0):
    return api.loads(text("ABCDE", "")).sample(cases, seed).to_pandas().astype(object)


@pytest.fixture
def cases(bnlang):
    frame = draw()
    frame.to_csv("d.csv", index=False)
    Path("net.bn").write_text(text("A") + "queries q { P(D = y | A = y) }\n")
    return frame


def warnings_of(source, data=None):
    found = api.check(api.loads(source), data).diagnostics
    return [(each.rule, *each.nodes) for each in found if each.severity in ("warning", "error")]


def test_answers_and_error_bars_are_those_of_the_counts(cases):
    def chance(child, **given):
        rows = cases.loc[(cases[list(given)] == pd.Series(given)).all(axis=1), child]
        return ((rows == "y").sum() + 0.5) / (len(rows) + 1)

    net, b = api.load("net.bn"), chance("B")
    c = b * chance("C", A="y", B="y") + (1 - b) * chance("C", A="y", B="n")
    assert net.posterior("D", {"A": "y"})["y"] == pytest.approx(c * chance("D", C="y") + (1 - c) * chance("D", C="n"))
    assert net.posterior("A")["y"] == pytest.approx(0.3)
    counts = cases.D[cases.C == "y"].value_counts()
    assert net.query("P(D = y | C = y)").interval() == pytest.approx(
        stats.beta(counts.y + 0.5, counts.n + 0.5).interval(0.95)
    )
    assert net.with_sources().query("P(D = y)").by_source["d"].verdict == "same cases"


def test_selective_gaps_do_not_bias_the_numbers():
    frame = draw(20_000)
    frame.loc[(frame.D == "y") & (np.random.default_rng(0).random(len(frame)) < 0.6), "C"] = None
    net = api.loads(text(head="")).with_sources(frame)
    assert net.table("D")["y", "y"] == pytest.approx(0.8, abs=0.02)
    assert net.table("C")["y", "n", "y"] == pytest.approx(0.6, abs=0.03)
    assert warnings_of(text(head=""), frame) == []


COMMANDS = [
    ["query", "net.bn"],
    ["query", "net.bn", "--no-sources"],
    ["query", "net.bn", "--mpe"],
    ["sensitivity", "net.bn"],
    ["sample", "net.bn", "-n", 5],
    ["predict", "net.bn", "new.csv", "--target", "D"],
    ["validate", "net.bn", "--target", "D", "--data", "new.csv"],
    ["advise", "net.bn", "--target", "D"],
    ["compile", "net.bn"],
    ["convert", "net.bn", "net.bif"],
    ["report", "net.bn", "-o", "net.html"],
    ["diff", "net.bn", "net.bn"],
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(map(str, command)))
def test_a_command_takes_the_numbers_or_says_that_it_lacks_them(bnlang, cases, command):
    draw(50, 1).to_csv("new.csv", index=False)
    Path("d.csv").rename("away.csv")
    code, _, error = bnlang(*command)
    assert code == 2
    assert "`B` has no numbers without the cases of `d`" in error
    Path("away.csv").rename("d.csv")
    assert bnlang(*command)[0] == 0


def test_arrows_alone_are_checked_drawn_and_kept(bnlang):
    Path("net.bn").write_text(text(head="") + "assert P(D = y) > 0.9\n")
    code, output, _ = bnlang("check", "net.bn")
    assert (code, "cannot be checked without the cases" in output) == (0, True)
    assert bnlang("graph", "net.bn", "-o", "net.svg")[0] == bnlang("convert", "net.bn", "copy.bn")[0] == 0
    assert Path("copy.bn").read_text().count("table from d") == 5
    draw().to_csv("other.csv", index=False)
    assert "failed-assert" in bnlang("check", "net.bn", "--data", "other.csv")[1]


@pytest.mark.parametrize("saved", ["net.npz", "net.xdsl"])
def test_an_export_holds_the_numbers(bnlang, cases, saved):
    expected = api.load("net.bn").posterior("D", {"B": "y"})
    bnlang("convert", "net.bn", saved)
    Path("d.csv").unlink()
    assert api.load(saved).posterior("D", {"B": "y"}) == pytest.approx(expected)


def test_fitting_counts_the_cases_once(cases):
    net = api.load("net.bn")
    ours, fitted = net.table("C"), net.fit().table("C")
    assert (fitted.values, fitted.ess) == (pytest.approx(ours.values), pytest.approx(ours.ess))


def test_validation_on_other_cases_does_not_learn_from_them(bnlang, cases):
    other = draw(500, 1).assign(D=lambda frame: frame.D.map({"y": "n", "n": "y"}))
    other.to_csv("other.csv", index=False)
    output = bnlang("validate", "net.bn", "--target", "D", "--data", "other.csv", "--format", "json")[1]
    assert json.loads(output)["targets"][0]["accuracy"] < 0.35


@pytest.mark.parametrize(
    ("parents", "found"),
    [
        ({}, []),
        ({"C": "A"}, [("missing-link", "B", "C")]),
        ({"D": "C, E"}, [("superfluous-link", "E", "D")]),
        ({"C": "A, B, D", "D": ""}, [("reversed-link", "D", "C")]),
    ],
)
def test_links_are_audited_and_only_parents_change(bnlang, cases, parents, found):
    assert warnings_of(text(**parents)) == found
    Path("net.bn").write_text(text(**parents))
    assert bnlang("revise", "net.bn", "--take", "--write")[0] == 0
    assert Path("net.bn").read_text() == text()


def test_a_link_is_not_absent_for_want_of_cases():
    checked = api.check(api.loads(text(head="", D="C, E")), draw(200, 1))
    assert checked.ok
    assert ("too-little-data", ["E", "D"]) in [(each.rule, list(each.nodes)) for each in checked.diagnostics]


def test_a_true_graph_is_seldom_disputed():
    alarms = 0
    for seed in range(30):
        truth = random_network(seed, 8)
        nodes = [
            replace(node, distribution=Table.flat(node.distribution.parent_shape, len(node.states)), table_from="d")
            for node in list(truth.nodes.values())[:: 1 + seed % 2]
        ]
        alarms += not api.check(api.Net(truth.with_nodes(*nodes)), api.Net(truth).sample(2000, seed)).ok
    assert alarms <= 4  # the 98% point at an `alpha` of 0.05


def test_other_data_dispute_only_the_numbers_that_are_written(cases):
    flipped = {"y": "n", "n": "y"}
    draw(seed=1).assign(D=lambda f: f.D.map(flipped), E=lambda f: f.E.map(flipped)).to_csv("e.csv", index=False)
    assert [each[1:] for each in warnings_of(text("E", DATA + 'data e from "e.csv"\n'))] == [("E",)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (text(head='data dd from "d.csv"\n'), "no data called `d`"),
        (text(head='opinion d from "d.bn"\n'), "is an opinion"),
        (text().replace("table", "ess 5\n table", 1), "`ess` is about written numbers"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(api.BnlangError, match=message):
        api.loads(source)


def test_selected_cases_cannot_give_their_own_base_rate(cases):
    with pytest.raises(api.BnlangError, match="cannot tell how common"):
        api.loads(text(head='data d from "d.csv" { selected by C }\n')).posterior("C")


def test_the_editor_shows_the_numbers_once_it_has_them(cases):
    source, path, workspace = text(), Path("net.bn"), Workspace()
    at = source.index("node D") + 5
    assert "net" not in hover(workspace.compile(path, source), at).paragraphs[2].split()
    analysis = workspace.analyse(path, source)
    assert f"{(cases.D == 'y').mean():.2f}"[:3] in hover(analysis, at).paragraphs[2]
    assert hints(analysis, Span(0, len(source)))[0].label == "6,000 cases"
    assert not interim(workspace.compile(path, source + "group G { A }\n"), analysis).network.without_numbers


def test_a_sketch_is_built_in_python():
    net = api.Net().with_node("C", ["y", "n"], table="d").with_node("D", ["y", "n"], "C", "d")
    assert net.with_sources(draw()).table("D")["y", "y"] == pytest.approx(0.8, abs=0.03)
    assert net.with_node("C", table=[0.5, 0.5]).network.without_numbers == ("D",)
