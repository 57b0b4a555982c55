"""Measures against scikit-learn, and their intervals by simulation."""

import numpy as np
import pytest

from bnlang.stats.prediction import Forecasts, Sample


def drawn(rng, rows, states, kinds=40):
    """Few kinds of forecast, so that there are ties."""
    chances = rng.dirichlet(np.ones(states), kinds)[rng.integers(kinds, size=rows)]
    return chances, (rng.random((rows, 1)) > chances.cumsum(1)[:, :-1]).sum(1)


@pytest.mark.parametrize("states", [2, 4])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_measures_match_scikit_learn(states, is_weighted):
    metrics, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(states)
    chances, outcomes = drawn(rng, 500, states)
    chances[0], outcomes[0] = np.eye(states)[0], 1
    weights = rng.gamma(2, size=500) if is_weighted else np.ones(500)
    found, by = Forecasts(chances, outcomes, Sample(np.ones(500), weights)), {"sample_weight": weights}
    scores = chances[:, 1] if states == 2 else chances
    assert found.log_loss().value == pytest.approx(metrics.log_loss(outcomes, chances, **by))
    assert found.brier().value == pytest.approx(metrics.brier_score_loss(outcomes, scores, **by))
    assert found.accuracy().value == pytest.approx(metrics.accuracy_score(outcomes, chances.argmax(1), **by))
    assert found.auc().value == pytest.approx(metrics.roc_auc_score(outcomes, scores, multi_class="ovr", **by))
    expected = metrics.confusion_matrix(outcomes, chances.argmax(1), **by)
    assert found.confusion() == pytest.approx(expected * 500 / weights.sum())


def test_calibration_matches_scikit_learn():
    curve = pytest.importorskip("sklearn.calibration").calibration_curve
    chances, outcomes = drawn(np.random.default_rng(0), 2000, 2)
    found = Forecasts(chances, outcomes, Sample(np.ones(2000), np.ones(2000))).calibration(1)
    assert np.array([found.happened, found.said]) == pytest.approx(np.array(curve(outcomes, chances[:, 1], n_bins=10)))


def test_a_tally_gives_the_intervals_of_its_cases():
    rng = np.random.default_rng(1)
    (chances, outcomes), counts = drawn(rng, 60, 3), rng.integers(1, 9, 60)
    tally = Forecasts(chances, outcomes, Sample(counts * 1.0, counts * 1.0))
    ones = np.ones(counts.sum())
    cases = Forecasts(chances.repeat(counts, 0), outcomes.repeat(counts), Sample(ones, ones))
    for measure in (Forecasts.log_loss, Forecasts.auc):
        assert tally.sample.interval(measure(tally)) == pytest.approx(cases.sample.interval(measure(cases)))


@pytest.mark.parametrize("is_complex", [False, True])
def test_intervals_cover_the_population(is_complex):
    rng, size = np.random.default_rng(2), 50_000
    chances, outcomes = drawn(rng, size, 3)
    population = Forecasts(chances, outcomes, Sample(np.ones(size), np.ones(size)))
    measures = {Forecasts.log_loss: Sample.interval, Forecasts.brier: Sample.interval}
    measures |= {Forecasts.accuracy: Sample.share_interval, Forecasts.auc: Sample.share_interval}
    truths = [measure(population).value for measure in measures]
    odds = np.where(outcomes == 0, 3.0, 1.0) if is_complex else np.ones(size)  # one state is oversampled
    covered = []
    for rows in rng.choice(size, (400, 200), p=odds / odds.sum()):
        clusters = np.arange(200).repeat(5) if is_complex else None  # of five equal cases
        rows = rows.repeat(5) if is_complex else rows
        found = Forecasts(chances[rows], outcomes[rows], Sample(np.ones(len(rows)), 1 / odds[rows], clusters))
        ends = np.array([interval(found.sample, measure(found)) for measure, interval in measures.items()])
        covered.append((ends[:, 0] <= truths) & (truths <= ends[:, 1]))
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.035)
