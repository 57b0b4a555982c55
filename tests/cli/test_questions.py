"""The commands that put questions to a net: query, score, sensitivity, advise and diff."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import TOUR

KNOWN = {
    "P(Cancer = yes | Smoker = yes, XRay = abnormal)": 0.6409815638,
    "P(Dyspnoea = severe)": 0.0587275525,
    "P(Cancer = yes | Dyspnoea = severe)": 0.3962428879,
}


@pytest.fixture
def result(bnlang):
    def result(*arguments):
        code, out, errors = bnlang(*arguments, "--format", "json")
        assert code == 0, errors
        return json.loads(out, parse_constant=pytest.fail)

    return result


def test_the_tours_answers(result):
    answers = result("query", TOUR, *KNOWN)["answers"]
    assert {each["query"]: each["probability"] for each in answers} == pytest.approx(KNOWN, abs=1e-10)
    assert answers[0]["sources"]["visits"]["verdict"] == "disputed"
    assert len(result("query", TOUR)["answers"]) == 7


def test_a_compiled_net_answers_without_its_sources(bnlang):
    assert bnlang("compile", TOUR, "-o", "tour.npz")[0] == 0
    Path("away").mkdir()
    code, out, errors = bnlang("query", shutil.move("tour.npz", "away"), "P(Tuberculosis = yes)")
    assert (code, out) == (0, "P(Tuberculosis = yes) = 0.01\n")
    assert "`visits` is left out" in errors


def test_blends_soft_evidence_and_explanations(result):
    weights = "--weight", "expert=3", "--weight", "radiology=1"
    (found,) = result("query", TOUR, "P(Tuberculosis = yes)", *weights)["answers"]
    assert found["blend"]["probability"] == pytest.approx(0.0225)
    (soft,) = result("query", TOUR, "P(Cancer = yes | Smoker = yes)", "--soft", "XRay=1,0")["answers"]
    assert soft["probability"] == pytest.approx(0.6409815638)
    best = result("query", TOUR, "--mpe", "--given", "Lesion = yes, Age = 72", "--given", "Smoker = yes")
    assert best["explanation"] == {"Cancer": "yes", "Tuberculosis": "no", "XRay": "abnormal", "Dyspnoea": "severe"}
    assert best["probability"] == pytest.approx(0.15 * 0.99 / (1 - 0.85 * 0.99) * 0.98 * (1 - 0.6 * 0.95 * 0.99))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["P(Canser = yes)"], "Cancer"),
        (["P(XRay | Cancer = yes, Lesion = no)"], "Cancer = yes together with Lesion = no"),
        (["P(Cancer)", "--soft", "XRay=1"], "needs 2 finite likelihoods"),
        (["P(Cancer)", "--soft", "XRay"], "--soft takes"),
        (["P(Cancer | XRay = clear)", "--soft", "XRay=1,2"], "both a state and soft evidence"),
        (["P(Cancer)", "--weight", "nobody=1"], "expert, visits, radiology"),
        (["P(Cancer)", "--weight", "expert=0"], "nothing that has a weight"),
        (["P(Cancer)", "--level", "95"], "between 0 and 1"),
        (["P(Cancer)", "--data", "absent.csv"], "no such file"),
        (["--mpe", "--given", "XRay"], "needs a state"),
    ],
)
def test_bad_questions(bnlang, arguments, message):
    code, out, errors = bnlang("query", TOUR, *arguments)
    assert (code, out) == (2, "")
    assert message in errors


def test_score_advise_and_sensitivity(bnlang, result):
    visits, radiology = result("score", TOUR)["scores"]
    assert (visits["cases"], [node["node"] for node in visits["nodes"][:2]]) == (6000, ["Smoker", "XRay"])
    assert radiology["queries"][0]["model"]["value"] == pytest.approx(0.05**2)
    advice = result("advise", TOUR, "--cases", 300)
    assert sum(kind["cases"] for kind in advice["collect"]) == 300
    assert advice["width_after"] < advice["width_after_random"] < advice["width"]
    (found,) = result("sensitivity", TOUR, "P(Tuberculosis = yes)")["answers"]
    assert [(each["row"], each["derivative"]) for each in found["numbers"]] == [("P(Tuberculosis)", pytest.approx(1))]
    for command, text in (("score", "Err_Q"), ("advise", "would narrow"), ("sensitivity", "answer at 0")):
        assert text in bnlang(command, TOUR)[1]


def test_names_cannot_drive_the_terminal(bnlang):
    name = '"A\u202e"'
    text = f"node {name} {{\nstates {name}, b\ness 9\ntable {{ 0.5, 0.5 }}\n}}\nqueries {name} {{\n1: P({name})\n}}\n"
    Path("a.bn").write_text(text, encoding="utf-8")
    Path("b.bn").write_text(text.replace("0.5, 0.5", "0.4, 0.6"), encoding="utf-8")
    Path("a.csv").write_text(f"{name}\n{name}\nb\n", encoding="utf-8")
    for arguments in ("query", "query --mpe", "score --data a.csv", "advise", "sensitivity", "diff b.bn"):
        code, out, _ = bnlang(*arguments.split(), "a.bn")
        assert (code, "\u202e" in out, "\\u202e" in out) == (0, False, True)


def test_assertions_and_disputed_queries_need_no_scipy():
    script = """
import dataclasses, pathlib, sys
from bnlang.analysis import load
from bnlang.audit.run import audit
network, sources = load(pathlib.Path(sys.argv[1]))
rules = [each.rule for each in audit(dataclasses.replace(network, proposals=()), sources).findings]
print("disputed-query" in rules, "scipy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script, TOUR], text=True) == "True False\n"


def test_diff_takes_git_revisions(bnlang, result):
    def commit(text):
        Path("nets/a.bn").write_text(text, encoding="utf-8")
        for arguments in ("add .", "-c user.name=t -c user.email=t@example.org -c commit.gpgsign=false commit -qm t"):
            subprocess.run(["git", *arguments.split()], check=True)

    subprocess.run(["git", "init", "-q"], check=True)
    Path("nets").mkdir()
    text = TOUR.read_text(encoding="utf-8")
    commit(text)
    commit(text.replace("1/100", "6/100"))
    for arguments in ("HEAD~1 nets/a.bn", "HEAD~1 HEAD nets/a.bn", "HEAD~1:nets/a.bn HEAD:nets/a.bn"):
        found = result("diff", *arguments.split())
        assert [change["subject"] for change in found["changes"]] == ["P(Tuberculosis)"]
        assert {"query": "P(Tuberculosis = yes)", "old": 0.01, "new": pytest.approx(0.06)} in found["queries"]
    assert bnlang("diff", "HEAD", "nets/a.bn", "--exit-code")[0] == 0
    code, out, _ = bnlang("diff", "HEAD~1", "nets/a.bn", "--exit-code")
    assert (code, out.splitlines()[0]) == (1, "~ row P(Tuberculosis): 0.01, 0.99 -> 0.06, 0.94")
    assert "git says" in bnlang("diff", "nowhere", "nets/a.bn")[2]
    assert "absent.bn: no such file" in bnlang("diff", "absent.bn", "nets/a.bn")[2]
    commit("node {")
    assert "HEAD:./a.bn:1" in bnlang("diff", "HEAD~1", "HEAD", "nets/a.bn")[2]
