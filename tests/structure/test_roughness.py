"""The priors, against numerical integration, simulation and scipy."""

import numpy as np
import pytest
from scipy import special, stats

from bnlang.stats import roughness
from bnlang.stats.independence import GTest
from bnlang.stats.roughness import Scatter, equivalent_sample_sizes, fit_level, level_prior
from bnlang.stats.tails import log_gamma


def tables(rng, scatter, count=20, rows=6, cases=400):
    for _ in range(count):
        stated = rng.dirichlet(np.full(3, 3.0), rows)
        yield Scatter(rng.multinomial(cases, scatter(stated)).astype(float), stated, np.full(rows, 1e4))


def test_log_gamma_is_scipys():
    x = np.geomspace(1e-9, 1e9, 200)
    np.testing.assert_allclose(log_gamma(x), special.gammaln(x), rtol=1e-12, atol=1e-7)


def test_the_marginal_likelihood_and_the_mean_are_those_of_rows_drawn_from_the_prior():
    rng, stated, counts, level = np.random.default_rng(0), np.array([0.1, 0.6, 0.3]), np.array([5.0, 6, 9]), 4
    draws = 400_000

    def choice(share):
        variance = rng.choice(roughness._VARIANCES, draws, p=roughness._MIXTURES[level])
        size = np.minimum(1 / (variance * share * (1 - share)), 1e4)
        return rng.beta(np.where(size > 0, size * share, 0.5), np.where(size > 0, size * (1 - share), 0.5))

    first, second = choice(0.6), choice(0.75)
    rows = np.stack([(1 - first) * (1 - second), first, (1 - first) * second], axis=1)
    weights = (rows**counts).prod(1)
    scatter = Scatter(counts[None], stated[None], np.array([1e4]))
    assert scatter.log_marginals[level] == pytest.approx(np.log(weights.mean()), abs=0.02)
    np.testing.assert_allclose(
        scatter.mean(np.eye(roughness.LEVELS)[level])[0], weights @ rows / weights.sum(), atol=0.003
    )


def test_a_declared_ess_makes_an_exact_row_a_dirichlet():
    stated, counts = np.array([[0.2, 0.5, 0.3]]), np.array([[30.0, 40, 30]])
    rows, score = Scatter(counts, stated, np.array([25.0])).posterior(level_prior(0))
    orders = special.gammaln(101) - special.gammaln(counts + 1).sum()
    assert score == pytest.approx(stats.dirichlet_multinomial.logpmf(counts[0], 25 * stated[0], 100) - orders, abs=0.05)
    np.testing.assert_allclose(rows, (counts + 25 * stated) / 125, atol=0.002)


@pytest.mark.parametrize("ess", [10, 50])
def test_the_ess_of_the_truth_is_recovered(ess):
    rng = np.random.default_rng(ess)
    found = list(tables(rng, lambda stated: np.array([rng.dirichlet(ess * row) for row in stated])))
    assert ess / 1.5 <= equivalent_sample_sizes(found)[0] <= ess * 1.5
    assert fit_level(found).level > 0


def test_a_few_gross_errors_do_not_make_a_net_rough():
    rng = np.random.default_rng(0)
    found = [*tables(rng, lambda stated: stated), *tables(rng, lambda stated: stated[:, ::-1], 2)]
    assert fit_level(found).level == 0


def test_the_pooled_test_is_pearsons_in_one_stratum_and_keeps_its_level_in_many():
    rng = np.random.default_rng(0)
    table = rng.integers(5, 40, (3, 4)).astype(float)
    pearson = stats.chi2_contingency(table).statistic * (table.sum() - 1) / table.sum()
    assert GTest(table[None]).pooled() == (pytest.approx(pearson), 6)
    chances = np.einsum("sb,sa->sba", rng.dirichlet([2, 2], 80), rng.dirichlet([2, 2, 2], 80)).reshape(80, 6)
    found = [GTest(rng.multinomial(5, chances).reshape(80, 2, 3).astype(float)).pooled()[0] for _ in range(400)]
    assert stats.kstest(found, stats.chi2(2).cdf).pvalue > 0.01
