import shutil
import subprocess

import numpy as np
import pytest

import bnlang
from tests.support import TOUR, random_network, run

pd = pytest.importorskip("pandas")

COIN = "node A { states a, b\n table { 0.5, 0.5 ess 100 } }\n"


def world(seed, cases, empty=0.0, size=8):
    net = bnlang.Net(random_network(seed, size, most_parents=2))
    frame = net.sample(cases, seed).to_pandas().astype(object)
    return net, frame.mask(np.random.default_rng(seed).random(frame.shape) < empty)


def roughened(net, spread=0.7):
    rng = np.random.default_rng(0)
    for name in net.nodes:
        values = net.table(name).values
        values = values * np.exp(rng.normal(0, spread, values.shape))
        net = net.with_node(name, table=values / values.sum(-1, keepdims=True))
    return net


def distance(net, truth):
    return net.score(against=truth)[0]["kl"]


def test_a_row_with_an_ess_is_blended_and_the_source_is_left_alone(tmp_path):
    (tmp_path / "coin.bn").write_text(COIN)
    (tmp_path / "a.csv").write_text("A\n" + "a\n" * 270 + "b\n" * 30)
    done = run("fit", "coin.bn", "--data", "a.csv", "-o", "out.bn", cwd=tmp_path)
    assert done.stdout == "wrote out.bn: 1 node, fitted to 300 cases\n"
    table = bnlang.load(tmp_path / "out.bn").table("A")
    assert (table["a"], table.ess) == (pytest.approx(0.8), 400)
    assert run("fit", "coin.bn", "--data", "a.csv", "-o", "coin.bn", "--force", cwd=tmp_path).returncode == 2
    assert (tmp_path / "coin.bn").read_text() == COIN


@pytest.mark.parametrize("empty", [0, 0.2])
def test_no_case_counts_twice(empty):
    net, frame = world(1, 600, empty)
    for name in net.nodes:
        net = net.with_node(name, ess=10)
    first = net.fit(frame[:400])
    with pytest.warns(UserWarning, match="already rest on these cases"):
        assert not first.diff(first.fit(frame[:400])).changes
    with pytest.warns(UserWarning, match="200 of the 600 cases"):
        grown = first.fit(frame)
    assert not grown.diff(first.fit(frame[400:], new="all")).changes
    assert distance(grown, net.fit(frame)) < (2e-3 if empty else 1e-9)
    with pytest.raises(bnlang.BnlangError, match="which of its cases are new"):
        first.fit(frame[100:])


@pytest.mark.parametrize(("empty", "hidden"), [(0, []), (0.2, []), (0.1, ["N1"])])
def test_without_an_ess_a_sound_net_stays_and_a_rough_one_moves(empty, hidden):
    truth, frame = world(2, 2000, empty, size=12)
    frame, rough = frame.drop(columns=hidden), roughened(truth)
    alone = distance(truth.fit(frame, prior=False), truth)
    assert distance(truth.fit(frame), truth) < alone / 10
    assert distance(rough.fit(frame), truth) < distance(rough, truth) / (4 if hidden else 10)


def test_rough_numbers_get_the_means_that_revising_writes():
    truth, frame = world(3, 1000, size=12)
    rough = roughened(truth)
    fitted, revised = rough.fit(frame), rough.revise(frame)
    same = [name for name in truth.nodes if revised.nodes[name].parents == truth.nodes[name].parents]
    assert len(same) > 8
    for name in same:
        np.testing.assert_allclose(fitted.table(name), revised.table(name), atol=0.004)


def test_no_prior_matches_pyagrum_with_gaps(tmp_path):
    gum = pytest.importorskip("pyagrum")
    truth, frame = world(4, 1500, 0.2, size=6)
    frame.to_csv(tmp_path / "cases.csv", index=False, na_rep="?")
    start = truth.to_pyagrum()
    learner = gum.BNLearner(str(tmp_path / "cases.csv"), start, ["?"])
    learner.useSmoothingPrior(1e-9)
    learner.useEMWithDiffCriterion(1e-8)
    theirs, ours = bnlang.from_pyagrum(learner.learnParameters(start)), roughened(truth).fit(frame, prior=False)
    assert ours.score(frame)[0]["log_likelihood"] == pytest.approx(theirs.score(frame)[0]["log_likelihood"], abs=0.02)
    assert distance(ours, theirs) < 2e-5


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with bnlearn")
def test_no_prior_matches_bnlearn_on_complete_cases(tmp_path):
    truth, frame = world(5, 3000)
    truth.save(tmp_path / "net.bif")
    frame.to_csv(tmp_path / "cases.csv", index=False)
    script = """library(bnlearn); cases <- read.csv("cases.csv", stringsAsFactors = TRUE)
    write.bif("fitted.bif", bn.fit(bn.net(read.bif("net.bif")), cases, method = "mle"))"""
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True, capture_output=True)
    assert distance(truth.fit(frame, prior=False), bnlang.load(tmp_path / "fitted.bif")) < 1e-10


def test_gaps_that_depend_on_another_column_do_not_bias_it():
    text = "node A { states a, b\n table from cases }\nnode B { states x, y\n parents A\n table from cases }"
    truth = bnlang.loads(text).with_node("A", table=[0.5, 0.5]).with_node("B", table=[[0.9, 0.1], [0.1, 0.9]])
    frame = truth.sample(8000).to_pandas().astype(object)
    frame.loc[(frame.B == "x") & (frame.index % 5 > 0), "A"] = None
    fitted = bnlang.loads(text).fit(frame)
    np.testing.assert_allclose(fitted.table("B"), truth.table("B"), atol=0.02)
    assert fitted.table("A")["a"] == pytest.approx(0.5, abs=0.02)
    assert frame.A.count() < fitted.table("A").ess < 8000


@pytest.mark.parametrize("empty", [0, 0.2])
def test_clusters_count_once_and_weights_count(empty):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"A": np.repeat(["a"] * 90 + ["b"] * 10, 10), "who": np.repeat(np.arange(100), 10)})
    frame["w"] = np.where(frame.A == "b", 9, 1)
    frame["A"] = frame.A.mask(rng.random(1000) < empty)
    clustered = bnlang.loads(COIN + 'data d from "d.csv" { cluster "who" }').fit(frame.drop(columns="w")).table("A")
    assert (clustered["a"], clustered.ess) == (pytest.approx(0.7, abs=0.03), pytest.approx(200, abs=25))
    weighted = bnlang.loads(COIN + 'data d from "d.csv" { survey-weight "w" }').fit(frame.drop(columns="who"))
    assert weighted.table("A")["a"] == pytest.approx(0.5, abs=0.03)


def test_rows_keep_their_form_and_accepted_ones_their_numbers():
    net = bnlang.load(TOUR)
    with pytest.warns(UserWarning, match="accepted"):
        fitted = net.fit()
    for name, node in net.nodes.items():
        own = fitted.nodes[name].distribution
        assert type(own) is type(node.distribution)
        np.testing.assert_array_equal(own.patterns, node.distribution.patterns)
    np.testing.assert_array_equal(fitted.table("Lesion"), net.table("Lesion"))
    assert fitted.score()[0]["log_likelihood"] > net.score()[0]["log_likelihood"]
    assert not fitted.diff(bnlang.loads(bnlang.dumps(fitted))).changes


CAUSES = "".join(f"node {name} {{ states y, n\n table {{ 0.4, 0.6 }} }}\n" for name in "AB")


def effect(kind, default, numbers):
    rows = "".join(f"{key}: {each}\n" for key, each in zip(("A = y", "B = y", default), numbers, strict=True))
    return bnlang.loads(f"{CAUSES}node E {{ states y, n\n parents A, B\n {kind} {{\n{rows}}} }}")


@pytest.mark.parametrize("empty", [0, 0.2])
@pytest.mark.parametrize("prior", [True, False])
@pytest.mark.parametrize(
    ("kind", "default", "true", "stated"),
    [("noisy-or", "leak", (0.6, 0.2, 0.1), (0.3, 0.5, 0.3)), ("logistic", "base", (4, 0.5, 0.2), (1.5, 2, 0.4))],
)
def test_causes_are_recovered(kind, default, true, stated, prior, empty):
    truth = effect(kind, default, true)
    frame = truth.sample(20_000).to_pandas().astype(object)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < empty)
    fitted = bnlang.loads(bnlang.dumps(effect(kind, default, stated).fit(frame, prior=prior)))
    assert fitted.nodes["E"].distribution.keyword == kind
    np.testing.assert_allclose(fitted.table("E"), truth.table("E"), atol=0.02)


def test_both_kinds_of_e_step_find_the_same_information(monkeypatch):
    from bnlang.inference import batches

    truth, frame = world(6, 300, 0.2)
    found = []
    for mostly in (1, 0):
        monkeypatch.setattr(batches, "MOSTLY", mostly)
        fitted = truth.fit(frame, prior=False)
        found.append(np.concatenate([fitted.table(name).ess.ravel() for name in truth.nodes]))
    np.testing.assert_allclose(*found, atol=0.011)


def test_a_hidden_node_without_any_numbers_is_pointed_out():
    net = bnlang.Net().with_node("H", ["a", "b"], table="cases").with_node("X", ["x", "y"], "H", "cases")
    with pytest.warns(UserWarning, match="nothing is learned of `H`"):
        net.fit({"X": ["x", "x", "y"]})


def test_progress_only_rises_and_names_the_step():
    from bnlang.api.fitting import fit

    truth, frame = world(6, 300, 0.2)
    shown = []
    fit(truth, frame.iloc[:, 1:], True, (), lambda task, share: shown.append((task, share)), None)
    tasks, shares = zip(*(each for each in shown if each[0].startswith("fitting")), strict=True)
    assert [*dict.fromkeys(tasks)][:3] == [f"fitting, step {step}" for step in (1, 2, 3)]
    assert list(shares) == sorted(shares) and shares[0] < shares[-1] < 1


@pytest.mark.parametrize(("children", "is_from_cases", "width"), [(2, False, 0.3), (3, False, 0.15), (3, True, 0.4)])
def test_error_bars_beside_a_hidden_node_cover_the_truth(children, is_from_cases, width):
    def net(row):
        built = bnlang.Net().with_node("H", ["a", "b"], table=row([0.3, 0.7]), ess=20)
        for index in range(children):
            built = built.with_node(f"X{index}", ["y", "n"], "H", [row([0.8, 0.2]), row([0.25, 0.75])], ess=20)
        return built

    rng, covered, widths = np.random.default_rng(0), [], []
    for seed in range(40):
        truth = net(lambda row: rng.dirichlet(20 * np.array(row)))
        cases = truth.sample(2000, seed).drop(["H"])
        fitted = net(list).with_node("H", table="cases").with_sources(cases) if is_from_cases else net(list).fit(cases)
        for query in ("P(H = a)", "P(X0 = y | H = a)"):
            low, high = fitted.query(query).interval(0.95)
            covered.append(low <= truth.query(query).probability <= high)
            widths.append(high - low)
    assert np.mean(covered) > 0.85
    assert np.mean(widths) < width  # with an `ess` of 20 they are 0.36 wide, and with none 1


def test_cases_that_look_selected_do_not_bias_the_fit():
    net = bnlang.Net().with_node("Smoker", ["yes", "no"], table=[0.3, 0.7], ess=500)
    net = net.with_node("Ill", ["yes", "no"], "Smoker", [[0.2, 0.8], [0.03, 0.97]], ess=500)
    net = net.with_node("Cough", ["yes", "no"], "Ill", [[0.7, 0.3], [0.1, 0.9]], ess=500)
    frame = pd.concat(net.sample(2500, 1, evidence={"Ill": state}).to_pandas() for state in ("yes", "no"))
    with pytest.warns(UserWarning, match="look selected by Ill; the fit allows for that"):
        fitted = net.fit(frame)
    assert fitted.table("Smoker")["yes"] == pytest.approx(0.3, abs=0.02)
    assert fitted.table("Ill")["yes", "yes"] == pytest.approx(0.2, abs=0.02)
    assert net.fit(frame, prior=False).table("Ill")["yes", "yes"] > 0.7
