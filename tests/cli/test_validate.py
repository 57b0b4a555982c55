import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bnlang import Net, load
from tests.support import ROOT, TOUR, random_network

PAIR = """
node A {
  states yes, no
  table { 0.5, 0.5 }
}
node B {
  states yes, no
  parents A
  ess 10
  table {
    yes: 0.8, 0.2
    no:  0.1, 0.9
  }
}
"""


def test_the_command_matches_scikit_learn_on_the_predictions(bnlang):
    metrics, net = pytest.importorskip("sklearn.metrics"), Net(random_network(4))
    net.save("net.bn")
    frame = net.sample(3000).to_pandas().astype(str)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1, "")
    frame.to_csv("cases.csv", index=False)
    code, out, _ = bnlang("validate", "net.bn", "--target", "N1", "--data", "cases.csv", "--format", "json")
    [found], known = json.loads(out)["targets"], frame[frame["N1"] != ""]
    chances, outcomes = net.posteriors("N1", known).round(12), known["N1"].str[1].astype(int)
    scores = chances[:, 1] if chances.shape[1] == 2 else chances
    assert (code, found["node"], found["cases"], found["unrecorded"]) == (0, "N1", len(known), 3000 - len(known))
    assert [found[key] for key in ("log_loss", "brier", "accuracy", "auc")] == pytest.approx(
        [
            metrics.log_loss(outcomes, chances),
            metrics.brier_score_loss(outcomes, scores),
            metrics.accuracy_score(outcomes, chances.argmax(1)),
            metrics.roc_auc_score(outcomes, scores, multi_class="ovr"),
        ]
    )
    assert found["confusion"] == metrics.confusion_matrix(outcomes, chances.argmax(1)).tolist()
    shares = outcomes.value_counts(normalize=True)
    assert found["base_rate"]["log_loss"] == pytest.approx(-(shares * np.log(shares)).sum())
    assert (found["base_rate"]["accuracy"], found["base_rate"]["auc"]) == pytest.approx((shares.max(), 0.5))


def test_the_queries_name_the_targets_and_given_limits_the_evidence(bnlang):
    code, out, _ = bnlang("validate", TOUR)
    assert code == 0 and "Cancer in `visits`" in out and "base rate" in out
    [few], [every] = load(TOUR).validate("Cancer", given="Smoker"), load(TOUR).validate("Cancer")
    assert few.given == ("Smoker",) and few.log_loss > every.log_loss


def test_it_says_when_the_net_has_seen_the_cases(bnlang):
    shutil.copytree(ROOT / "examples" / "plant", "plant")
    arguments = "validate", "plant/plant.bn", "--target", "Output"
    assert "rest on these cases" not in bnlang(*arguments)[1]
    bnlang("revise", "plant/plant.bn", "--take", "--write")
    assert "rest on these cases" in bnlang(*arguments)[1]
    bnlang("report", "plant/plant.bn", "-o", "report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "How well does it predict?" in page and "has learned from these cases" in page


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R's survey package")
def test_weights_and_clusters_match_r_survey(tmp_path):
    rng = np.random.default_rng(0)
    cluster = np.arange(60).repeat(10)
    is_a = rng.random(600) < 0.5
    is_b = rng.random(600) < np.where(is_a, rng.random(60)[cluster], 0.1)
    loss = -np.log(np.where(is_a, np.where(is_b, 0.8, 0.2), np.where(is_b, 0.1, 0.9)))
    columns = {"A": np.where(is_a, "yes", "no"), "B": np.where(is_b, "yes", "no"), "loss": loss}
    pd.DataFrame(columns | {"g": cluster, "w": rng.gamma(3, size=600)}).to_csv(tmp_path / "cases.csv", index=False)
    (tmp_path / "net.bn").write_text(PAIR + 'data d from "cases.csv" {\n cluster "g"\n survey-weight "w"\n}\n')
    script = """suppressMessages(library(survey)); d <- svydesign(~g, weights = ~w, data = read.csv("cases.csv"))
        m <- svymean(~loss, d); cat(coef(m), confint(m, df = degf(d)))"""
    said = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    [found] = load(tmp_path / "net.bn").validate("B")
    assert found.clusters == 60
    assert [found.log_loss, *found.intervals["log_loss"]] == pytest.approx(list(map(float, said.split())), rel=1e-5)


def test_what_the_net_rules_out_is_counted(tmp_path):
    (tmp_path / "net.bn").write_text(PAIR.replace("0.5, 0.5", "1, 0"))
    net, cases = load(tmp_path / "net.bn"), {"A": ["yes"] * 7 + ["no"] * 3, "B": ["yes"] * 10}
    a, b = net.validate(["A", "B"], cases)
    assert (a.cases, a.ruled_out, a.impossible) == (10, 3, 0)
    assert (b.cases, b.ruled_out, b.impossible, b.auc) == (7, 0, 3, None)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--target", "B"], "no cases"),
        (["--data", "cases.csv"], "name a target"),
        (["--data", "cases.csv", "--target", "B"], "records `B`"),
    ],
)
def test_bad_input_is_refused(bnlang, arguments, said):
    Path("net.bn").write_text(PAIR)
    Path("cases.csv").write_text("A\nyes\nno\n")
    code, _, err = bnlang("validate", "net.bn", *arguments)
    assert code == 2 and said in err
