"""Each command as a call."""

import shutil

import pytest

import bnlang
from tests.support import ROOT, TOUR, run

PLANT = ROOT / "examples" / "plant" / "plant.bn"


def test_revising_in_memory_gives_the_text_of_the_command(tmp_path):
    shutil.copytree(PLANT.parent, tmp_path, dirs_exist_ok=True)
    net = bnlang.load(tmp_path / PLANT.name)
    revised = net.revise()
    revised.save(tmp_path / "revised.bn")
    run("revise", net.path, "--take", "--write")
    assert (tmp_path / "revised.bn").read_text() == net.path.read_text() != bnlang.dumps(net)
    assert net.diff(revised).changes
    assert revised.score()[0]["kl"] < net.score()[0]["kl"]


def test_calls_on_a_net_in_memory(tmp_path):
    net = bnlang.loads("node A { states a, b\n table { 0.5, 0.5 ess 100 } }")
    cases = {"A": ["a"] * 270 + ["b"] * 30}
    assert net.revise(cases, blend=True).table("A")["a"] == pytest.approx(0.8)
    assert net.score(against=net)[0]["kl"] == 0
    assert net.sensitivity("P(A = a)")["answers"][0]["numbers"][0]["derivative"] in (1, -1)
    assert net.advise("P(A = a)", cases)["ask"][0]["node"] == "A"
    checked = bnlang.check(net, cases)
    assert checked.diagnostics[0].line == 2
    checked.report(tmp_path / "report.html")
    checked.draw(tmp_path / "net.svg")
    assert "<svg" in (tmp_path / "net.svg").read_text()
    assert "300 cases" in (tmp_path / "report.html").read_text()


def test_starting_from_a_file():
    survey = ROOT / "examples" / "coronary" / "survey.csv"
    net = bnlang.init(survey, weight="men", learn=True)
    assert all(each["verdict"] != "superfluous" for each in net.link_tests(candidates=0).links)
    assert len(net.link_tests(candidates=0).links) == len(net.links) > 0
    assert "lung_ca" in bnlang.load(TOUR).bind(TOUR.parent / "visits.csv")
