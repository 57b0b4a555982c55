"""`logistic` against its formula, simulation, scikit-learn, R's glm, and a general optimiser."""

import shutil
import subprocess
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, logit

import bnlang
from bnlang.analysis import Workspace
from bnlang.ide.hover import hover
from bnlang.model import Logistic
from bnlang.model.tables import configurations, pooled
from bnlang.sources.fitting import fit_rows
from bnlang.syntax.formatter import format_text

ROOTS = """\
node A {
  states y, n
  table { 0.3, 0.7 }
}
node B {
  states high, mid, low
  parents A
  table {
    y: 0.5, 0.3, 0.2
    n: 0.2, 0.3, 0.5
  }
}
node C {
  states y, n
  table { 0.5, 0.5 }
}
"""
BINARY, ORDINAL = ("y, n", "0.1"), ("severe, mild, none", "0.1, 0.2, rest")
RATIOS = {"A = y": 3, "B = high": 4, "B = mid": 0.5}
both = pytest.mark.parametrize("kind", [BINARY, ORDINAL], ids=["binary", "ordinal"])


def text(kind, ratios=RATIOS, base=None, more=""):
    parents = ", ".join(dict.fromkeys(cause[0] for cause in ratios))
    rows = "".join(f"{cause}: {ratio}\n" for cause, ratio in ratios.items())
    node = f"node Y {{\nstates {kind[0]}\nparents {parents}\nlogistic {{\nbase: {base or kind[1]}\n{rows}}}\n}}\n"
    return format_text(ROOTS + node + more)


def formula(kind, a, b, ratios=(3, 4, 0.5), base=0.1):
    shift = np.log(ratios) @ [a == 0, b == 0, b == 1]
    return np.diff([0, *expit(logit([base] if kind is BINARY else [base, 0.3]) + shift), 1])


def warnings_of(net, cases):
    return [(d.rule, *d.nodes) for d in bnlang.check(net, cases).diagnostics if d.severity in ("warning", "error")]


@both
def test_answers_match_enumeration_in_every_form(kind, tmp_path):
    net = bnlang.loads(text(kind))
    joint = np.zeros((2, 3))
    for a, b in product(range(2), range(3)):
        joint[a, b] = [0.3, 0.7][a] * [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]][a][b] * formula(kind, a, b)[0]
    forms = [net, bnlang.loads(bnlang.dumps(bnlang.Net(net.network)))]
    for name in ("net.npz", "net.bif", "net.xdsl", "net.dne"):
        net.save(tmp_path / name)
        forms.append(bnlang.load(tmp_path / name))
    for each in forms:
        assert list(each.posterior("B", {"Y": net.nodes["Y"].states[0]}).values()) == pytest.approx(
            joint.sum(0) / joint.sum()
        )
    assert [each.nodes["Y"].distribution.keyword for each in forms[:4]] == ["logistic"] * 3 + ["table"]


@both
def test_derivatives_match_differences(kind):
    table = bnlang.loads(text(kind)).nodes["Y"].distribution
    configs = configurations(table.parent_shape)
    for row in range(len(table.rows)):
        step = table.rows[row] * np.arange(1, table.rows.shape[1] + 1)
        step -= table.rows[row] * step.sum()
        rows = table.rows + 1e-7 * np.outer(np.arange(len(table.rows)) == row, step)
        found = (replace(table, rows=rows).probabilities(configs) - table.probabilities(configs)) / 1e-7
        assert np.tensordot(step, table.jacobian(configs, row), 1) == pytest.approx(found, abs=1e-6)


def test_error_bars_match_simulation():
    net = bnlang.loads(text(BINARY, {"A = y": "2 to 4.5", "B = high": "3 to 5", "B = mid": 0.5}, "8% to 12%"))
    rng = np.random.default_rng(0)
    spreads = np.log([4.5 / 2, 5 / 3]) / 3.92
    logs = logit(rng.normal(0.1, 0.04 / 3.92, 50_000)) + rng.normal(np.log([3, 15**0.5]), spreads, (50_000, 2)).sum(1)
    expected = np.quantile(expit(logs), [0.025, 0.975])
    assert list(net.query("P(Y = y | A = y, B = high)").interval()) == pytest.approx(
        expected.tolist(), abs=0.01
    )  # a Beta for a logit-normal


def refitted(kind, cases):
    net = bnlang.loads(text(kind, dict.fromkeys(RATIOS, 1), "0.5" if kind is BINARY else "0.3, 0.3, rest"))
    table = net.with_sources(cases).sources[0].refit(net.network)["Y"].distribution
    shares = table.rows[1:, 0]
    return table, np.log(shares / table.rows[1:, -1]), (table.ess[1:] * shares * (1 - shares)) ** -0.5


def test_the_fit_matches_scikit_learn():
    linear = pytest.importorskip("sklearn.linear_model")
    cases = bnlang.loads(text(BINARY)).sample(20_000).to_pandas()
    table, logs, _ = refitted(BINARY, cases)
    causes = np.c_[cases.A == "y", cases.B == "high", cases.B == "mid"]
    peer = linear.LogisticRegression(C=1e9, tol=1e-8).fit(causes, cases.Y == "y")
    assert [logit(table.rows[0, 0]), *logs] == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=0.005)


def test_the_fit_converges_with_many_causes_that_go_together():
    linear = pytest.importorskip("sklearn.linear_model")
    rng = np.random.default_rng(1)
    causes = rng.random((30_000, 12)) < rng.choice([0.85, 0.3], (30_000, 1))
    outcomes = rng.random(30_000) < expit(-4 + causes @ rng.normal(0.2, 0.8, 12))
    configs, index = np.unique(1 - causes, axis=0, return_inverse=True)
    counts = pooled(index.ravel(), np.c_[outcomes, ~outcomes], len(configs))
    start = Logistic((2,) * 12, np.eye(13, 12, -1, int) - 1, np.full((13, 2), 0.5), np.full(13, np.inf))
    fitted = fit_rows(start, configs, counts, np.ones(13, bool))
    peer = linear.LogisticRegression(C=1e9, tol=1e-9, max_iter=1000).fit(causes, outcomes)
    assert logit(fitted.rows[:, 0]) == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=0.02)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_fit_and_its_standard_errors_match_glm(tmp_path):
    cases = bnlang.loads(text(BINARY)).sample(20_000).to_pandas()
    cases.to_csv(tmp_path / "cases.csv", index=False)
    model = "glm(Y == 'y' ~ I(A == 'y') + I(B == 'high') + I(B == 'mid'), binomial, read.csv('cases.csv'))"
    script = f"cat(coef(summary({model}))[2:4, 1:2])"
    done = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    estimates, errors = np.array(done.stdout.split(), float).reshape(2, 3)
    _, logs, ours = refitted(BINARY, cases)
    assert logs == pytest.approx(estimates, abs=0.005)
    assert ours == pytest.approx(errors, rel=0.02)


def test_the_ordinal_fit_matches_a_general_optimiser():
    cases = bnlang.loads(text(ORDINAL)).sample(20_000).to_pandas()
    causes, states = np.c_[cases.A == "y", cases.B == "high", cases.B == "mid"], cases.Y.cat.codes.to_numpy()

    def logs_of_cases(numbers):
        cuts, shifts = np.array([-np.inf, *numbers[:2], np.inf]), causes @ numbers[2:]
        return np.log(expit(cuts[states + 1] + shifts) - expit(cuts[states] + shifts))

    best = minimize(lambda numbers: -logs_of_cases(numbers).mean(), [-2.0, -1, 0, 0, 0], tol=1e-8).x
    scores = approx_fprime(best, logs_of_cases)
    table, logs, errors = refitted(ORDINAL, cases)
    assert [*logit(table.rows[0].cumsum()[:2]), *logs] == pytest.approx(best, abs=0.005)
    assert errors == pytest.approx(np.linalg.inv(scores.T @ scores).diagonal()[2:] ** 0.5, rel=0.03)


@both
@pytest.mark.parametrize("has_gaps", [False, True])
def test_fitting_recovers_the_ratios(kind, has_gaps):
    cases = bnlang.loads(text(kind)).sample(40_000).to_pandas().astype(object)
    cases.loc[has_gaps & (cases.Y[0] == cases.Y) & (cases.index % 2 == 0), "A"] = None
    net = bnlang.loads(text(kind, dict.fromkeys(RATIOS, "0.2 to 5"), "0.3 ess 5" if kind is BINARY else None))
    table = bnlang.loads(bnlang.dumps(net.fit(cases))).nodes["Y"].distribution
    assert [table.written(row)[0] for row in range(4)] == pytest.approx([0.1, 3, 4, 0.5], rel=0.1)


@both
def test_a_true_table_is_seldom_disputed(kind):
    net = bnlang.loads(text(kind))
    assert sum(bool(warnings_of(net, net.sample(3000, seed))) for seed in range(20)) <= 3


@both
@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize(
    ("truth", "stated", "found"),
    [
        (RATIOS, RATIOS | {"A = y": 1.2}, ("disputed-table", "Y")),
        (RATIOS | {"C = y": 2.5}, RATIOS, ("missing-link", "C", "Y")),
        (RATIOS, RATIOS | {"C = y": 2.5}, ("superfluous-link", "C", "Y")),
    ],
    ids=["ratio", "missing", "superfluous"],
)
def test_a_fault_is_found_and_mended_in_odds_ratios(kind, has_gaps, truth, stated, found):
    true, net = bnlang.loads(text(kind, truth)), bnlang.loads(text(kind, stated))
    cases = true.sample(20_000).to_pandas().astype(object)
    if has_gaps:  # gaps that follow Y leave its table to inference, which weighs its rows and not its links
        is_open = true.nodes["Y"].states[0] == cases.Y if len(found) == 2 else True
        cases.loc[is_open & (np.arange(len(cases)) % 2 == 0), "A"] = None
    assert warnings_of(net, cases) == [found]
    revised = net.revise(cases)
    assert "logistic {" in revised.text
    assert revised.table("Y").values == pytest.approx(true.table("Y").values, abs=0.03)
    assert warnings_of(revised, cases) == []


@both
def test_a_wrong_base_leaves_the_odds_ratios_alone(kind):
    net = bnlang.loads(text(kind, base="0.05" if kind is BINARY else "0.05, 0.1, rest"))
    table = net.revise(bnlang.loads(text(kind)).sample(20_000)).nodes["Y"].distribution
    assert table.rows[0, 0] == pytest.approx(0.1, abs=0.01)
    assert [table.written(row)[0] for row in (1, 2, 3)] == pytest.approx([3, 4, 0.5])


@both
def test_sensitivity_and_assertions_speak_of_the_ratio(kind):
    query = f"P(Y = {kind[0].split(',')[0]} | A = y, B = low)"
    numbers = bnlang.loads(text(kind)).sensitivity(query)["answers"][0]["numbers"]
    (ratio,) = [each for each in numbers if each["row"] == "OR(Y | A = y)"]
    assert [ratio[key] for key in ("value", "derivative", "at_zero", "at_one")] == pytest.approx([3, 0.0625, 0, 0.1])
    (found,) = bnlang.check(bnlang.loads(text(kind, more=f"assert {query} > 0.3\n"))).diagnostics
    assert found.evidence["change"]["new"] == pytest.approx(0.126)  # the odds are 3/7 from a base of 1/8


def test_the_editor_shows_the_ratio_of_the_cases():
    source = text(BINARY, RATIOS | {"A = y": "1 to 4"})
    analysis = Workspace().analyse(Path("net.bn"), source, data=bnlang.loads(text(BINARY)).sample(20_000))
    ours, theirs = hover(analysis, source.index("1 to 4")).paragraphs[1].splitlines()
    assert ours.endswith("2 (1 to 4)")
    assert float(theirs.split()[1]) == pytest.approx(3, abs=0.25)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (text(BINARY, {"A = y": 0}), "must be above 0"),
        (text(BINARY, {"A = y": "0 to 2"}), "must be above 0"),
        (text(BINARY, {"A = y": "0.2, 0.8"}), "has one odds ratio"),
        (text(BINARY, {"A = y": 2, "A = n": 1}), "every state of `A`"),
        (text(BINARY).replace("base:", "# base:"), "has no `base`"),
        (text(ORDINAL, base="0.1"), "has 3 states"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(bnlang.BnlangError, match=message):
        bnlang.loads(source)
