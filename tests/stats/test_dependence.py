import math

import numpy as np
import pytest

from bnlang.stats.changepoint import change
from bnlang.stats.dependence import cannot_be_counts, copies, intraclass_correlation


@pytest.mark.parametrize("cells", [8, 300, 3000, 10**5])
@pytest.mark.parametrize("evenness", [0.1, 1, 1000])
def test_independent_draws_never_look_copied_or_weighted(cells, evenness):
    rng = np.random.default_rng(cells)
    for cases in (200, 6000, 10**5):
        counts = rng.multinomial(cases, shares := rng.dirichlet(np.full(cells, evenness)))
        seen = np.flatnonzero(counts)
        assert copies(counts[seen]) is None
        assert not cannot_be_counts(counts[seen], np.arange(len(seen)), np.log(shares[seen]), math.log(cells))


@pytest.mark.parametrize("times", [2, 3, 10])
def test_copies_are_counted(times):
    cases = np.random.default_rng(0).integers(10**5, size=3000)
    assert copies(np.unique(np.r_[cases[:1000].repeat(times), cases[1000:]], return_counts=True)[1]) == times


@pytest.mark.parametrize("size", [2, 5, 200])
def test_the_correlation_within_clusters(size):
    rng, cluster = np.random.default_rng(size), np.arange(20_000) // size
    shares = rng.beta(2, 2, (8, cluster.max() + 1))  # their correlation is 1 / (2 + 2 + 1)
    found = intraclass_correlation(cluster, (rng.random((8, 20_000)) < shares[:, cluster]).astype(float))
    assert found.mean() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("values", [25, 80, 4000])
def test_a_trend_or_a_step_along_a_column_is_no_cluster(values):
    rng = np.random.default_rng(values)
    for _ in range(10):
        age = np.unique(rng.integers(values, size=50_000), return_inverse=True)[1]
        chances = [age / values, age > 0.33 * values, age > 0.7 * values, np.full(len(age), 0.5)]
        assert intraclass_correlation(age, (rng.random((4, len(age))) < chances).astype(float)) is None


def test_a_table_that_stays_the_same_seldom_shows_a_change_however_its_parents_move():
    rng, table = np.random.default_rng(0), [[0.001, 0.3, 0.699], [0.5, 0.45, 0.05]]
    sizes = np.c_[np.linspace(2, 400, 15), np.linspace(400, 2, 15)].astype(int)
    log_p = np.array([change(rng.multinomial(sizes, table).astype(float), 0).log_p for _ in range(400)])
    assert (log_p < math.log(0.05)).mean() <= 0.05
