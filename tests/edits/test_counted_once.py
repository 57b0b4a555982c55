"""A number that rests on cases says so, no case counts twice, and what cannot be told is asked."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bnlang as api
from bnlang.analysis import Workspace
from bnlang.compiler import Compiler, read_network
from bnlang.edits import apply
from bnlang.edits.links import relink
from bnlang.edits.rows import take_rows
from bnlang.edits.writer import write_network
from bnlang.formats import npz
from bnlang.ide.hover import hover
from bnlang.model import Table
from tests.cli.conftest import bnlang  # noqa: F401

NET = """\
data log from "log.csv"
node A {
  states x, y
  table { 0.5, 0.5 ess 100 }
}
node B {
  states x, y, z
  parents A
  ess 50
  table {
    x: 0.5, 0.3, 0.2
    y: 0.2, 0.3, 0.5
  }
}
queries q { P(A = x) }
"""
DOUBT = "cannot be told whether `log` holds some of them"


def draw(count, seed, share=0.6):
    rng = np.random.default_rng(seed)
    first = rng.choice(["x", "y"], count, p=[share, 1 - share])
    return [f"{a},{rng.choice(list('xyz' if a == 'x' else 'zyx'), p=[0.5, 0.3, 0.2])}" for a in first]


OLD, MORE, LAST = draw(300, 1), draw(200, 2), draw(100, 3)
CORRECTED = [("y" if OLD[0][0] == "x" else "x") + OLD[0][1:], *OLD[1:]]


def write(lines, header="A,B", file="log.csv"):
    Path(file).write_text("\n".join([header, *lines]) + "\n")


def table(name="A"):
    return read_network("net.bn")[name].distribution


def assert_rests_on(lines):
    assert table().ess.tolist() == [100 + len(lines)]
    assert table().rows[0, 0] == pytest.approx((50 + sum(x[0] == "x" for x in lines)) / (100 + len(lines)), abs=3e-4)
    assert table("B").ess.sum() == 100 + len(lines)


@pytest.fixture
def run(bnlang):  # noqa: F811
    Path("net.bn").write_text(NET)
    write(OLD)
    return bnlang


@pytest.fixture
def blend(run):
    return lambda *options: run("revise", "net.bn", "--blend", "--write", *options)


@pytest.mark.parametrize(
    ("header", "lines", "answer", "added"),
    [
        pytest.param("A,B", CORRECTED, "none", [], id="a corrected cell"),
        pytest.param("A,B", OLD[1:], "none", [], id="a deleted row"),
        pytest.param("A,B,Note", [f"{line},ok" for line in OLD], "none", [], id="a new column"),
        pytest.param("A,B", OLD[:100], "none", [], id="a batch that the file held"),
        pytest.param("A,B", MORE, "all", MORE, id="a fresh batch"),
        pytest.param("A,B", CORRECTED + MORE, "302-", MORE, id="corrected and grown"),
        pytest.param("A,B", MORE + OLD + LAST, "2-201,502-", MORE + LAST, id="both ends"),
        pytest.param("A,B", [*OLD[:9], "y,y", *OLD[9:]], "log=11", ["y,y"], id="sorted in"),
    ],
)
def test_cases_that_may_be_old_are_asked_about_once(blend, header, lines, answer, added):
    blend()
    before = Path("net.bn").read_text()
    write(lines, header)
    code, _, said = blend()
    assert (code, Path("net.bn").read_text()) == (2, before)
    assert DOUBT in said and "`--new all`" in said and "`--new none`" in said
    assert blend("--new", answer)[0] == blend()[0] == blend("--new", "all")[0] == 0
    assert_rests_on(OLD + added)


def test_a_terminal_is_asked_until_it_answers(blend, monkeypatch):
    blend()
    write(MORE)
    monkeypatch.setattr("sys.stdin", keys := io.StringIO("perhaps\n9-3\nAll\n"))
    keys.isatty = lambda: True
    assert blend()[2].count("Which of its cases are new") == 3
    assert_rests_on(OLD + MORE)


@pytest.mark.parametrize("answer", ["some", "", "5-2", "other=all", "-3"])
def test_a_bad_answer_is_refused(blend, answer):
    code, _, said = blend(f"--new={answer}")
    assert (code, Path("net.bn").read_text()) == (2, NET) and "--new" in said


def test_a_file_that_only_grows_needs_no_question(blend):
    for lines in OLD, OLD[::-1], OLD + MORE, OLD + MORE + LAST, OLD + MORE:
        write(lines)
        assert blend()[0] == 0
    assert_rests_on(OLD + MORE + LAST)


def test_what_follows_an_old_batch_may_be_another_old_batch(blend):
    blend()
    write(MORE)
    blend("--new", "all")
    write(OLD + MORE[1:])
    assert DOUBT in blend()[2]


def test_small_files_that_are_equal_by_chance_are_not_skipped(blend):
    for index, line in enumerate(OLD[:20]):
        write([line])
        assert not index or DOUBT in blend()[2]
        assert blend("--new", "all")[0] == 0
    assert_rests_on(OLD[:20])


def test_two_sources_with_the_same_cases_count_once(blend):
    write(OLD[::-1], file="copy.csv")
    Path("net.bn").write_text(NET + 'data copy from "copy.csv"\n')
    assert "`--new copy=none`" in blend()[2]
    assert blend("--new", "copy=none")[0] == blend()[0] == 0
    assert_rests_on(OLD)


@pytest.mark.parametrize("options", [[], ["--learn"]])
def test_a_drafted_net_does_not_learn_its_cases_again(run, blend, options):
    assert run("init", "log.csv", "-o", "net.bn", "--force", *options)[0] == 0
    before = Path("net.bn").read_text()
    assert (blend()[0], Path("net.bn").read_text()) == (0, before)


def test_the_marks_of_the_first_release_are_recognised(blend):
    write(lines := [f"{a},{b}" for a in "xy" for b in "xyz" for _ in range(50)])
    text = NET.replace("ess 100", 'ess 400 blended "45c2206ec6aec878"').replace(
        "ess 50", 'ess 200\n  blended "45c2206ec6aec878"'
    )
    Path("net.bn").write_text(text)
    assert (blend()[0], Path("net.bn").read_text()) == (0, text)
    write(lines + LAST)
    assert (blend()[0], table().ess.tolist(), table("B").ess.sum()) == (0, [500], 500)


def test_a_blended_answer_counts_each_case_once(run, blend):
    def ask(*options):
        return json.loads(run("query", "net.bn", "--blend", "--format", "json", *options)[1])["answers"][0]

    blend()
    assert ask()["blend"]["interval"] == pytest.approx(ask()["interval"])
    write(MORE)
    code, _, said = run("query", "net.bn", "--blend")
    assert code == 2 and DOUBT in said
    assert ask("--new", "none")["blend"]["interval"] == pytest.approx(ask("--new", "none")["interval"])
    fresh = ask("--new", "all")
    assert np.ptp(fresh["blend"]["interval"]) / np.ptp(fresh["interval"]) == pytest.approx((4 / 6) ** 0.5, abs=0.02)
    answer = api.load("net.bn").with_sources().query("P(A = x)")
    with pytest.raises(api.BnlangError, match=DOUBT):
        answer.blend()
    assert answer.blend(new={"log": True}).probability == fresh["blend"]["probability"]


def test_agreement_with_the_cases_behind_a_number_is_no_support(run, blend):
    def verdict():
        return json.loads(run("query", "net.bn", "--format", "json")[1])["answers"][0]["sources"]["log"]["verdict"]

    write(draw(3000, 4, 0.5))
    assert verdict() == "agreed"
    blend()
    assert verdict() == "same cases"
    assert run("check", "net.bn")[0] == run("report", "net.bn", "-o", "net.html")[0] == 0
    page = Path("net.html").read_text(encoding="utf-8")
    assert "is no support" in page and 'class="clean"' not in page and "agrees" not in page
    assert "is no support" in run("score", "net.bn")[1]
    write(draw(3000, 5, 0.5))
    assert verdict() == "agreed if new"


def test_taken_numbers_are_worth_their_cases(run, blend):
    Path("net.bn").write_text(NET.replace("0.5, 0.5 ess 100", "0.1, 0.9"))
    assert run("revise", "net.bn", "--take", "--write")[0] == 0
    assert table().ess.tolist() == [300.5] and len(table().marks[0]) == 1 and not table("B").blended
    write(draw(50_000, 6))
    assert run("check", "net.bn")[0] == 0
    write(OLD)
    assert (blend()[0], table().ess.tolist(), table("B").ess.sum()) == (0, [300.5], 400)


def test_taking_one_row_leaves_the_marks_of_the_others(run, blend):
    blend()
    [old] = table("B").shared_marks
    write([*OLD, *["x,z"] * 600])
    assert run("revise", "net.bn", "--take", "--write")[0] == 0
    cases = [sum(line[0] == state for line in OLD) for state in "xy"]
    assert table("B").ess.tolist() == [cases[0] + 600.5, cases[1] + 50]
    assert table("B").marks[1] == (old,) != table("B").marks[0]


def test_rows_keep_their_own_marks_when_written_or_compiled():
    text = NET.replace("0.3, 0.2", '0.3, 0.2 ess 7 blended "b"').replace("ess 50", 'blended "a"')
    network = Compiler().compile(text).network
    for copy in network, Compiler().compile(write_network(network)).network, npz.loads(npz.dumps(network)):
        assert (copy["A"].distribution.marks, copy["B"].distribution.marks) == (((),), (("a", "b"), ("a",)))


ROOTS = "".join(f"node {name} {{\n  states x, y\n  table {{ 0.5, 0.5 }}\n}}\n" for name in "PQRS")
WIDE = (
    ROOTS
    + """\
node N {
  states x, y
  parents P, Q, R
  ess 5
  blended "a"
  table {
    x, *, x: 0.1, 0.9 ess 9 blended "b"  # first
    else:    0.5, 0.5
  }
}
accept disputed-table N (x, y, *) because "known"
"""
)


@pytest.mark.parametrize("parents", ["", "S", "Q", "PR", "RS", "PQR", "SRQP"])
@pytest.mark.parametrize("is_shared", [False, True])
def test_a_repair_is_written_with_its_own_parents_ess_and_marks(parents, is_shared):
    compilation = Compiler().compile(WIDE)
    rng, shape = np.random.default_rng(0), (2,) * len(parents)
    new = Table.from_dense(rng.dirichlet([1, 1], shape), rng.integers(4, 7, shape))
    new = replace(new, blended=tuple(("c",) * is_shared + ("d",) * (row % 2) for row in range(len(new.rows))))
    repair = replace(compilation.network["N"], parents=tuple(parents), distribution=new)
    after = Compiler().compile(apply(WIDE, relink(compilation, repair)))
    assert not compilation.errors and not after.errors and "# first" in after.text
    node = after.network["N"]
    rows = node.distribution.row_of(new.patterns[:, [parents.index(parent) for parent in node.parents]])
    np.testing.assert_allclose(node.distribution.rows[rows], new.rows, atol=1e-3)
    assert [(node.distribution.ess[row], node.distribution.marks[row]) for row in rows] == [
        *zip(new.ess, new.marks, strict=True)
    ]


@pytest.mark.parametrize("marks", [[(), ()], [("c",), ("a",)], [("c",), ("c",)], [("a", "b", "c"), ("a", "c")]])
def test_rows_are_given_the_ess_and_marks_of_a_repair(marks):
    compilation = Compiler().compile(WIDE)
    node = compilation.network["N"]
    new = replace(node.distribution, ess=np.array([5.0, 8.0]), blended=tuple(marks))
    after = Compiler().compile(apply(WIDE, take_rows(compilation, replace(node, distribution=new))))
    written = after.network["N"].distribution
    assert not after.errors and written.ess.tolist() == [5, 8]
    assert list(map(set, written.marks)) == list(map(set, marks))


@pytest.mark.parametrize("meaning", [{"x": "z", "y": "y", "z": "x"}, {"x": "x", "y": "y", "z": "zz"}])
def test_other_data_never_change_the_block_of_the_declared_file(run, meaning):
    text = NET.replace("ess 100", "").replace("ess 50", "")
    Path("net.bn").write_text(text)
    write([line[:2] + meaning[line[2]] for line in draw(3000, 7, 0.5)], file="other.csv")

    def kinds(analysis):
        return {fix.kind for diagnostic in analysis.diagnostics for fix in analysis.fixes(diagnostic)}

    bindings = {"swap-labels", "ignore-column", "map-value"}
    assert not kinds(Workspace().check(Path("net.bn"), data="other.csv")) & bindings
    said = run("revise", "net.bn", "--take", "--write", "--data", "other.csv")[2]
    assert Path("net.bn").read_text() == text and ("describes another file" in said or "zz" in said)
    Path("other.csv").replace("log.csv")
    assert kinds(Workspace().check(Path("net.bn"), data="log.csv")) & bindings


def test_a_quick_fix_blends_only_rows_that_rest_on_no_cases(run):
    def offers():
        analysis = Workspace().check(Path("net.bn"))
        [disputed] = [each for each in analysis.diagnostics if each.rule == "disputed-table"]
        return [apply(analysis.compilation.text, f.edits) for f in analysis.fixes(disputed) if f.kind == "blend-row"]

    write(["x"] * 270 + ["y"] * 30, "A")
    [once] = offers()
    assert 'table { 0.8, 0.2 ess 400 blended "' in once
    Path("net.bn").write_text(once)
    write(["x"] * 2700 + ["y"] * 30, "A")
    assert not offers()
    Path("net.bn").write_text(NET.replace(" ess 100", ""))
    assert not offers()


def test_a_rows_hover_says_that_its_own_cases_are_no_support(blend):
    def said():
        text = Path("net.bn").read_text()
        return " ".join(hover(Workspace().analyse(Path("net.bn").resolve(), text), text.index("x: ") + 4).paragraphs)

    blend()
    assert "It rests on cases of log, so their agreement with it is no support." in said()
    write(MORE)
    assert "worth" in said() and "no support" not in said()
