"""Intervals and tests under clusters and weights, against R's `survey` and against simulation."""

import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow.csv
import pytest
from scipy import stats

from benchmarks import designs
from bnlang.analysis.sources import open_sources
from bnlang.compiler import Compiler
from bnlang.model import Query, Term
from bnlang.scoring.answers import answer
from bnlang.scoring.likelihood import fit_of
from tests.audit.mill import MILL

NET = Compiler().compile(MILL).network
DESIGNS = {
    designs.visits: "ids = ~patient",
    designs.sites: "ids = ~site",
    designs.weighted: "ids = ~1, weights = ~w",
    designs.weighted_clusters: "ids = ~psu, weights = ~w",
}
SCRIPT = """
if (!suppressMessages(require(survey))) quit(status = 77)
design <- suppressWarnings(svydesign(%s, data = read.csv("cases.csv", stringsAsFactors = TRUE)))
share <- function(x) c(coef(x)[2], SE(x)[2])
test <- function(f) with(svychisq(f, design), c(statistic, parameter[1], p.value))
cat(share(svymean(~I(Heat == "warm"), design)), share(svymean(~I(Wear == "yes"), subset(design, Heat == "warm"))),
    test(~Heat + Shift), test(~Noise + Shift))
"""


def opened(design, cases, rng):
    network, frame = designs.collect(NET, design, cases, rng)
    return open_sources(network, Path("mill.bn"), frame)[1][0], frame


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
@pytest.mark.parametrize("design", DESIGNS)
def test_agreement_with_r(design, tmp_path):
    source, frame = opened(design, 8000, np.random.default_rng(1))
    pyarrow.csv.write_csv(frame, tmp_path / "cases.csv")
    (tmp_path / "survey.R").write_text(SCRIPT % DESIGNS[design], encoding="utf-8")
    run = subprocess.run(["Rscript", "survey.R"], cwd=tmp_path, capture_output=True, text=True)
    if run.returncode == 77:
        pytest.skip("needs the R package survey")
    figures = list(map(float, run.stdout.split()))
    assert len(figures) == 10, run.stderr
    ours = (source.marginal(NET, "Heat"), (0, 1)), (source.rows(NET, "Wear"), (1, 0))
    for (said, cell), (share, error) in zip(ours, (figures[:2], figures[2:4]), strict=True):
        assert said.probability[cell] == pytest.approx(share, abs=3e-4)
        assert (said.high - said.low)[cell] / 2 == pytest.approx(1.96 * error, rel=0.06)
    for child, (statistic, df, p) in ("Heat", figures[4:7]), ("Noise", figures[7:]):
        test = source.independence(child, (), ("Shift",))
        assert test.statistic / test.df == pytest.approx(statistic, rel=0.05, abs=0.01)
        assert test.df / test.spread == pytest.approx(df, rel=0.03)
        assert math.exp(test.log_p) == pytest.approx(p, rel=0.15) or (test.log_p == 0 and p > 0.25)


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_and_tests_keep_their_level(design):
    rng, covered, log_p = np.random.default_rng(2), [], []
    for _ in range(120):
        source, _ = opened(design, 2000, rng)
        for name in ("Load", "Shift", "Heat", "Wear", "Noise", "Dust"):
            said, truth = source.rows(NET, name), NET[name].distribution.rows
            covered += ((said.low <= truth) & (truth <= said.high))[:, 0].tolist()
        log_p += [source.independence(child, ("Wear",), ("Load",)).log_p for child in ("Noise", "Dust")]
    assert 0.93 <= np.mean(covered) <= 0.97
    assert 3 <= (np.array(log_p) < math.log(0.05)).sum() <= stats.binom.ppf(0.995, len(log_p), 0.05)


def test_answers_and_scores_stand_for_the_population():
    source, frame = opened(designs.weighted, 20_000, np.random.default_rng(3))
    weights = frame["w"].to_numpy()
    for name, node in NET.nodes.items():
        (found,) = answer(NET, Query((Term(name, 0),), ()), [source])
        said = found.by_source["cases"]
        assert said.frequency == pytest.approx(
            np.average(frame[name].to_numpy() == node.states[0], weights=weights), abs=3e-4
        )
        assert said.probability == pytest.approx(found.probability, abs=0.015)
    fit = fit_of(NET, source)
    assert fit.cases == 20_000
    assert abs(fit.log_likelihood - fit.expected) < 3 * fit.deviation
    assert source.effective_size == pytest.approx(weights.sum() ** 2 / (weights @ weights), rel=0.15)


def test_one_scale_gives_every_family_the_same_total():
    source, _ = opened(designs.weighted_clusters, 3000, np.random.default_rng(4))
    scaled = source.on_one_scale()
    totals = [scaled.family(name, node.parents)[1].sum() for name, node in NET.nodes.items()]
    assert totals == pytest.approx([scaled.patterns(("Load", "Heat")).weights.sum()] * len(totals))
    assert totals[0] < 3000
    assert scaled.on_one_scale() is scaled
