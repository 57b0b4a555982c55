import numpy as np
import pytest
from scipy import stats

from bnlang.stats import independence
from bnlang.stats.independence import GTest, claim_test, informative, screen
from bnlang.stats.rows import xlogy


@pytest.mark.parametrize("seed", range(5))
def test_g_and_df_agree_with_scipy_on_dense_tables(seed):
    table = np.random.default_rng(seed).integers(200, 300, size=(3, 3, 4))
    results = [stats.chi2_contingency(stratum, correction=False, lambda_="log-likelihood") for stratum in table]
    test = GTest(table.astype(float))
    assert test.statistic == pytest.approx(sum(result.statistic for result in results))
    assert test.df == sum(result.dof for result in results)
    assert test.log_p == pytest.approx(stats.chi2.logsf(test.statistic, test.df), abs=0.02)


def permuted(table, trials, rng):
    """Random tables with each stratum's margins."""
    strata = [stats.random_table(each.sum(1), each.sum(0)).rvs(trials, random_state=rng) for each in table]
    return np.stack(strata, axis=1).astype(float)


@pytest.mark.parametrize("seed", range(4))
def test_saddlepoint_tail_is_the_permutation_p_value_in_sparse_two_by_two_strata(seed):
    rng = np.random.default_rng(seed)
    tables = permuted(rng.multinomial(12, [0.6, 0.15, 0.2, 0.05], 25).reshape(25, 2, 2), 50_000, rng)
    expected = GTest(tables[0]).expected
    g = 2 * xlogy(tables, tables / np.maximum(expected, 1e-300)).sum((1, 2, 3))
    for at in np.argsort(-g)[[100, 500, 2500]]:
        assert GTest(tables[at]).log_p == pytest.approx(np.log(np.mean(g >= g[at] - 1e-9)), abs=0.25)


def test_saddlepoint_tail_rejects_permuted_sparse_tables_at_its_level():
    """Larger tables are split into pieces whose margins vary, so the two p-values agree in law, not one by one."""
    rng = np.random.default_rng(0)
    chances = np.outer([0.6, 0.25, 0.15], [0.5, 0.3, 0.2]).ravel()
    tests = list(map(GTest, permuted(rng.multinomial(12, chances, 12).reshape(12, 3, 3), 3000, rng)))
    ours = np.array([test.log_p for test in tests])
    textbook = stats.chi2.logsf([test.statistic for test in tests], tests[0].df)
    for level in (0.05, 0.01):
        low, high = stats.binom.interval(0.999, len(tests), level)
        assert low <= (ours <= np.log(level)).sum() <= high < (textbook <= np.log(level)).sum()


def test_empty_strata_and_single_values_give_no_evidence():
    table = np.array([[[0, 0], [0, 0]], [[7, 0], [3, 0]], [[0, 0], [4, 9]]], float)
    test = GTest(table)
    assert (test.statistic, test.df, test.log_p) == (0, 0, 0)
    assert screen(table.reshape(6, 2), np.full(3, 2), np.array([0, 2])) == [0]


def test_screen_takes_the_smaller_of_the_two_tails_for_each_variable():
    rng = np.random.default_rng(2)
    tables = [rng.integers(20, 90, size=(2, 3, width)) for width in (2, 4)]
    found = screen(np.concatenate(tables, axis=2).reshape(6, 6), np.full(2, 3), np.array([0, 2, 6]))
    for table, log_p in zip(tables, found, strict=True):
        sums = [sum(stats.chi2_contingency(t, correction=False, lambda_=power)[0] for t in table) for power in (0, 1)]
        assert log_p == pytest.approx(stats.chi2.logsf(max(sums), 4 * (table.shape[2] - 1)), abs=0.05)


def test_claim_tail_agrees_with_simulation():
    theta, merged = np.array([[0.7, 0.2, 0.1], [0.5, 0.2, 0.3]]), np.full((2, 3), [0.6, 0.2, 0.2])
    counts = np.array([[24.0, 8, 8], [25, 8, 7]])
    score = np.log((merged + 1e-4) / (theta + 1e-4))
    simulated = (np.random.default_rng(0).multinomial(40, theta, (200_000, 2)) * score).sum((1, 2))
    assert claim_test(counts, theta, merged) == pytest.approx(
        np.log(np.mean(simulated >= (counts * score).sum())), abs=0.2
    )


def test_a_very_rare_outcome_that_did_not_happen_does_not_make_a_small_excess_significant():
    theta = np.array([[1e-6, 1 - 1e-6], [0.5, 0.5]])
    merged = np.array([[0.01, 0.99], [0.5001, 0.4999]])
    # The second row's excess of one standard deviation has a chance of about 1 in 6.
    assert claim_test(np.array([[0.0, 1], [55, 45]]), theta, merged) > np.log(0.1)


def test_the_informative_part_of_a_table_has_the_same_test():
    rng = np.random.default_rng(3)
    table = rng.poisson(3 * rng.random((40, 6, 4)) * (rng.random((40, 6, 1)) < 0.3)).astype(float)
    table[:, :, 0] *= np.arange(1, 7)
    whole, part = GTest(table), GTest(informative(table))
    assert part.table.size < table.size
    assert whole.log_p < 0
    assert (part.statistic, part.df, part.log_p) == pytest.approx((whole.statistic, whole.df, whole.log_p))


def test_pieces_that_stand_as_one_give_the_same_tail(monkeypatch):
    rng = np.random.default_rng(4)
    table = (rng.poisson(0.05, (1, 300, 300)) + 2 * np.diag(rng.random(300) < 0.3)).astype(float)
    together = GTest(table).log_p
    monkeypatch.setattr(independence, "_MOST_PIECES", 10**6)
    assert -60 < GTest(table).log_p < -5
    assert 0 < abs(together - GTest(table).log_p) < 0.1
