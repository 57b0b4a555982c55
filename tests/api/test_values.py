"""A value means the same state wherever it is read, or the cause is named."""

import numpy as np
import pandas as pd
import pytest

import bnlang
from bnlang.analysis import Workspace
from bnlang.data import open_cases
from bnlang.edits import apply
from bnlang.edits.fixes import fixes_for
from bnlang.formats.notes import ConversionWarning
from bnlang.ide.rename import rename
from bnlang.syntax.formatter import format_text
from bnlang.syntax.occurrences import occurrences

PRESSURE = """
node Salt {
  states yes, no
  table { 0.5, 0.5 }
}
node BP {
  states %s
  %s
  parents Salt
  noisy-max {
    Salt = yes: 0.5, 0.3, 0.2
    leak: 0.1, 0.2, 0.7
  }
}
node Stroke {
  states yes, no
  parents BP
  table {
    high: 0.3, 0.7 ess 30
    raised: 0.2, 0.8 ess 20
    normal: 0.1, 0.9 ess 10
  }
}
"""
READINGS, RISKS = [190, 140, 139.5, 120, 80], [0.3, 0.3, 0.2, 0.2, 0.1]


def saved(folder, text, name="net.bn"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def gauge(states, cuts=""):
    size = len(states.split(", "))
    return f"node A {{\n  states {states}\n  {cuts}\n  table {{ {', '.join([f'1/{size}'] * size)} }}\n}}\n"


def analysed(path):
    return Workspace().analyse(path, path.read_text())


def codes(path):
    network = bnlang.load(path).network
    (batch,) = open_cases(network.sources[0], network, path.parent).batches()
    return [batch.columns[name].tolist() for name in network.nodes]


@pytest.mark.parametrize("cuts", ["cuts 140, 120", "cuts 140, 120 descending", "cuts 120, 140 descending"])
@pytest.mark.parametrize("extension", [".bn", ".npz", ".dne", ".net"])
def test_descending_states_hold_in_queries_frames_and_every_format_with_cuts(tmp_path, cuts, extension):
    text = PRESSURE % ("high, raised, normal", cuts)
    assert cuts in format_text(text)
    bnlang.load(saved(tmp_path, text)).save(tmp_path / f"copy{extension}")
    net = bnlang.load(tmp_path / f"copy{extension}")
    assert [net.posterior("Stroke", {"BP": value})["yes"] for value in READINGS] == pytest.approx(RISKS)
    asked = [net.query(f"P(Stroke = yes | BP = {value})") for value in READINGS]
    assert [answer.probability for answer in asked] == pytest.approx(RISKS)
    assert asked[0].interval() == pytest.approx(
        bnlang.load(tmp_path / "net.bn").query("P(Stroke=yes|BP=190)").interval()
    )
    assert net.posterior("BP", {"Salt": "no"})["high"] == pytest.approx(0.1)
    many = np.arange(50.5, 300)  # enough distinct numbers to be cut all at once
    expected = np.select([many >= 140, many >= 120], [0.3, 0.2], 0.1)
    assert net.posteriors("Stroke", {"BP": many})[:, 0] == pytest.approx(expected)


def test_turning_the_cuts_reads_the_cases_again(tmp_path):
    saved(tmp_path, "A\n190\n100\n150\n", "cases.csv")
    workspace = Workspace()
    for word, counts in ("ascending", [1, 2]), ("descending", [2, 1]):
        text = gauge("a, b", f"cuts 140 {word}") + 'data cases from "cases.csv"\n'
        (source,) = workspace.analyse(tmp_path / "net.bn", text).sources
        assert source.cases.family("A", ()).counts.tolist() == [counts]


@pytest.mark.parametrize(("chance", "is_ok"), [(0.8, True), (0.2, False)])
def test_an_opinion_that_runs_the_other_way_is_matched_by_its_ranges(tmp_path, chance, is_ok):
    node = "node A {\nstates %s\ncuts 140 %s\ntable { %s, rest }\n}\n"
    saved(tmp_path, node % ("fine, hypertensive", "", chance), "other.bn")
    path = saved(tmp_path, node % ("high, normal", "descending", 0.2) + 'opinion other from "other.bn"\n')
    assert [found.rule for found in bnlang.check(path).diagnostics] == ([] if is_ok else ["disputed-table"])


@pytest.mark.parametrize(
    ("states", "cuts", "severity"),
    [
        ("high, normal", "140", "warning"),
        ("Normal, Low", "4", "warning"),
        ("young, middle, old", "65, 40", "warning"),
        ("high, low, medium", "1, 2", "warning"),
        ("very_high, high", "9", "warning"),
        ('"65+", "40-64", "<40"', "40, 65", "warning"),
        ("over_5, under_5", "5", "warning"),
        ('"> -5", "< -5"', "-5", "warning"),
        ("yes, no", "38", "warning"),
        ("late, on_time", "15", "warning"),
        ("high, normal", "140 ascending", None),
        ("normal, high", "140", None),
        ("no, yes", "38", None),
        ("high, critical, fatal", "1, 2", None),
        ("grade_3, grade_2, grade_1", "2, 3", None),
        ('"<40", "40 - 64", "65+"', "40, 65", None),
        ('"-10 to -5", "-5 to 0", "0-5"', "-5, 0", None),
    ],
)
def test_names_that_run_against_the_cuts_are_reported_and_each_fix_settles_it(tmp_path, states, cuts, severity):
    workspace, path, text = Workspace(), tmp_path / "net.bn", gauge(states, f"cuts {cuts}")
    workspace.compile(path, text + "\n")
    analysis = workspace.compile(path, text + "\n# an edit elsewhere\n" + gauge("a, b").replace("A", "B"))
    assert [(each.rule, each.severity) for each in analysis.diagnostics] == [("reversed-cuts", severity)] * bool(
        severity
    )
    for diagnostic in analysis.diagnostics:
        fixes = fixes_for(analysis.compilation, diagnostic)
        nets = [workspace.compile(path, apply(text, fix.edits)) for fix in fixes]
        assert all(fix.changes_belief for fix in fixes)
        assert [net.diagnostics for net in nets] == [()] * (1 if "medium" in states else 2)
        assert len({net.network["A"].descending for net in nets}) == len(nets)


def test_a_stored_net_whose_names_run_against_its_cuts_opens_whole_and_gets_one_warning(tmp_path):
    path = saved(tmp_path, "node A {\nstates high, normal\ncuts 140\ntable { 0.1, 0.9 }\n}\n")
    with pytest.warns(UserWarning, match=r":3:1: .*from 140 up are read as `normal`.*cuts 140 descending"):
        net = bnlang.load(path)
    assert net.posterior("A") == {"high": 0.1, "normal": 0.9}
    checked = bnlang.check(path, {"A": [190] * 100 + [120] * 900})
    assert ([found.rule for found in checked.diagnostics], checked.ok) == (["reversed-cuts"], False)


def test_a_compiled_net_whose_names_run_against_its_cuts_opens_and_says_so(tmp_path):
    with pytest.warns(UserWarning, match="run against its cuts"):
        bnlang.load(saved(tmp_path, gauge("high, normal", "cuts 140"))).save(tmp_path / "old.npz")
    with pytest.warns(ConversionWarning, match="run against the cuts.*`A`"):
        assert bnlang.load(tmp_path / "old.npz").nodes["A"].states == ("high", "normal")


@pytest.mark.parametrize("extension", [".dne", ".xdsl", ".net", ".bif", ".xml"])
def test_states_that_are_digits_come_back(tmp_path, extension):
    bnlang.load(saved(tmp_path, gauge("0, 1"))).save(tmp_path / f"copy{extension}")
    net = bnlang.load(tmp_path / f"copy{extension}")
    assert (net.nodes["A"].states, net.nodes["A"].doc) == (("0", "1"), "")


@pytest.mark.parametrize("extension", [".dne", ".xdsl"])
def test_other_states_that_a_format_cannot_spell_come_back(tmp_path, extension):
    bnlang.load(saved(tmp_path, gauge('"<5", "5-10", "très haut", "-1", other'))).save(tmp_path / f"copy{extension}")
    assert bnlang.load(tmp_path / f"copy{extension}").nodes["A"].states == ("<5", "5-10", "très haut", "-1", "other")


SURVEY = gauge("1, 2") + gauge("child, adult", "cuts 18").replace("A", "Age") + 'data survey from "survey.csv"\n'


def test_reading_a_value_as_missing_spares_the_other_columns(tmp_path):
    saved(tmp_path, "A,Age\n1,9\n9,40\n2,9\n", "survey.csv")
    analysis = analysed(saved(tmp_path, SURVEY))
    fix = fixes_for(analysis.compilation, analysis.diagnostics[0])[-1]
    assert fix.title == 'Read "9" as missing in A'
    path = saved(tmp_path, apply(SURVEY, fix.edits))
    for name in "copy.bn", "copy.npz":
        bnlang.load(path).save(tmp_path / name)
        assert codes(tmp_path / name) == [[0, 2, 1], [0, 1, 0]]


@pytest.mark.parametrize("block", ["", ' {\n  column A from "A"\n}', ' {\n  column A { 1: "one" }\n}'])
@pytest.mark.parametrize("name", ["NA", "?", "refused", "99"])
def test_renaming_a_state_to_a_missing_marker_keeps_the_counts(tmp_path, name, block):
    saved(tmp_path, "A,Age\n1,9\nNA,40\n2,9\nna,1\n?,1\nRefused,1\n99.0,1\n", "survey.csv")
    text = SURVEY[:-1] + (block[:-1] or " {\n") + '  missing "refused", "99"\n}\n'
    path = saved(tmp_path, text)
    before = codes(path)
    for old, new in ("2", name), (name, "two"):
        analysis = analysed(path)
        target = next(each for each in occurrences(analysis.compilation.tree) if each.name == old)
        assert codes(saved(tmp_path, apply(path.read_text(), rename(analysis, target, new).edits))) == before


def test_a_declared_marker_is_no_evidence(tmp_path):
    net = bnlang.load(saved(tmp_path, SURVEY[:-1] + ' {\n  missing "-99"\n  missing "999" in Age\n}\n'))
    assert [net.posterior("Age", {"Age": value})["child"] for value in (-99, 999, 9)] == [0.5, 0.5, 1]


def pair(states):
    first, second = states.split("; ")
    child = f"node B {{\nstates yes, no\nparents A\ntable {{\n{first}: 0.9, 0.1\n{second}: 0.2, 0.8\n}}\n}}\n"
    return f"node A {{\nstates {first}, {second}\ntable {{ 0.5, 0.5 }}\n}}\n{child}"


def test_the_target_is_not_predicted_from_itself(tmp_path):
    net = bnlang.load(saved(tmp_path, pair("a; b")))
    frame = {"A": ["a", "b", "b"], "B": ["no", "yes", "to be predicted"]}
    assert net.posteriors("B", frame)[:, 0] == pytest.approx([0.9, 0.2, 0.2])


@pytest.mark.parametrize("ask", [lambda net, frame: net.posteriors("B", frame), bnlang.Net.with_sources])
def test_a_frame_that_lost_a_state_gives_no_answers(tmp_path, ask):
    net = bnlang.load(saved(tmp_path, pair("None; Mild")))
    path = saved(tmp_path, "A,B\nNone,yes\nMild,no\n", "cases.csv")
    with pytest.raises(bnlang.BnlangError, match=r"(?s)no case has `A = None`.*keep_default_na"):
        ask(net, pd.read_csv(path))
    assert bnlang.check(net, pd.read_csv(path)).diagnostics[0].rule == "lost-state"


def test_a_frame_that_is_plain_about_the_state_gives_answers(tmp_path):
    net = bnlang.load(saved(tmp_path, pair("None; Mild")))
    path = saved(tmp_path, "A,B\nNone,yes\nMild,no\n", "cases.csv")
    assert net.posteriors("B", pd.read_csv(path, keep_default_na=False))[:, 0] == pytest.approx([0.9, 0.2])
    kinds = pd.DataFrame({"A": pd.Categorical([None, "Mild"], ["None", "Mild"])})
    for frame in pd.read_csv(path).fillna("?"), kinds, {"A": [None, "Mild"]}:
        assert net.posteriors("B", frame)[:, 0] == pytest.approx([0.55, 0.2])


@pytest.mark.parametrize(
    ("states", "options"),
    [
        ('"(0, 3]"; "(3, 6]"', {}),
        ('"[0, 3)"; "[3, 6)"', {"right": False}),
        ('"(0.0, 2.5]"; "(2.5, 6.0]"', {"bins": [0, 2.5, 6]}),
    ],
)
def test_intervals_of_pandas_match_their_states(tmp_path, states, options):
    net = bnlang.load(saved(tmp_path, pair(states)))
    frame = pd.DataFrame({"A": pd.cut([1, 5, np.nan], **{"bins": [0, 3, 6]} | options)})
    assert net.posteriors("B", frame)[:, 0] == pytest.approx([0.9, 0.2, 0.55])
    plain = pd.DataFrame({"A": frame["A"].cat.categories})
    assert net.posteriors("B", plain)[:, 0] == pytest.approx([0.9, 0.2])
