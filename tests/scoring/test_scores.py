import math

import numpy as np
import pytest

from bnlang.inference import sample
from bnlang.model import Query, QuerySet, Term
from bnlang.scoring.likelihood import fit_of
from bnlang.scoring.query_error import query_error
from tests.scoring.nets import chain, coin, drawn, joint, many_causes, net, source_of
from tests.support import random_network


@pytest.mark.parametrize("seed", range(3))
def test_the_sums_match_enumeration(seed):
    network = random_network(seed)
    columns, table = sample(network, 700, seed), joint(network)
    cells = tuple(columns[name] for name in network.nodes)
    seen = np.bincount(np.ravel_multi_index(cells, table.shape), minlength=table.size) / 700
    found = fit_of(network, source_of(network, columns), top=3)
    assert found.log_likelihood == pytest.approx(np.log(table[cells]).sum())
    assert found.expected == pytest.approx(700 * (table * np.log(table)).sum())
    assert found.deviation == pytest.approx(math.sqrt(700) * np.log(table[cells]).std())
    assert found.kl == pytest.approx(seen[seen > 0] @ np.log((seen / table.ravel())[seen > 0]))
    assert sum(node.log_likelihood for node in found.nodes) == pytest.approx(found.log_likelihood)
    assert [case.line for case in found.surprises] == list(
        np.argsort(np.log(table[cells]).round(9), kind="stable")[:3] + 1
    )


def test_the_wrong_table_has_the_largest_share_even_with_empty_cells():
    network, rng = net(chain()), np.random.default_rng(1)
    columns = sample(net(chain(b=(0.5, 0.2))), 4000, 0)
    columns = {name: np.where(rng.random(4000) < 0.2, 2, codes) for name, codes in columns.items()}
    found = fit_of(network, source_of(network, columns))
    padded = joint(network)
    for axis in range(3):  # the last index of each axis sums over it
        padded = np.concatenate([padded, padded.sum(axis, keepdims=True)], axis)
    assert found.log_likelihood == pytest.approx(np.log(padded[columns["A"], columns["B"], columns["C"]]).sum())
    assert found.nodes[0].node == "B"
    assert found.log_likelihood < found.expected - 5 * found.deviation


def test_a_sound_net_gets_what_it_expects_when_cells_are_missing_selectively():
    network, errors = net(chain()), []
    for seed in range(150):
        columns = sample(network, 500, seed)
        columns["B"] = np.where(columns["C"] == 1, 2, columns["B"])
        found = fit_of(network, source_of(network, columns))
        errors.append((found.log_likelihood - found.expected) / found.deviation)
    assert abs(np.mean(errors)) < 0.3
    assert 0.8 < np.std(errors) < 1.2


def test_a_wide_noisy_or_has_its_share():
    found = fit_of(net(many_causes(0.2)), drawn(net(many_causes(0.9)), 1000))
    assert found.nodes[0].node == "E"
    assert sum(node.log_likelihood for node in found.nodes) == pytest.approx(found.log_likelihood)


def test_impossible_cases_are_counted_apart():
    network = net(coin("A", "", 0.5), coin("B", "A", 1, 0.5))
    found = fit_of(network, source_of(network, {"A": np.array([0, 0, 1]), "B": np.array([0, 1, 1])}))
    assert (found.cases, found.impossible, found.log_likelihood) == (2, 1, pytest.approx(math.log(0.5 * 0.25)))
    assert (found.surprises[0].line, found.surprises[0].node, found.surprises[0].chance) == (2, "B", 0)


def test_err_q_leaves_out_the_evidence_that_never_occurs():
    network = net(chain(), "queries q {\n3: P(B = yes | A = yes)\n1: P(C = yes)\n4: P(B = yes | A = no)\n}")
    columns = {"A": np.zeros(10, int), "B": np.repeat([0, 1], 5), "C": np.repeat([0, 1], [7, 3])}
    found = query_error(network, network.query_sets[0], source_of(network, columns))
    assert found.frequency.value == pytest.approx(0.75 * 0.3**2 + 0.25 * (0.7 - 0.564) ** 2)
    assert (found.frequency.weight, found.frequency.sampling_error) == (0.5, 0)
    assert found.unanswered == network.query_sets[0].queries[2:]


def test_a_sampled_block_is_within_its_stated_error():
    network = random_network(1)
    source = drawn(network, 100)
    block = QuerySet("q", (Query((Term("N0"),), tuple(Term(f"N{index}") for index in range(1, 6))),), (1.0,))
    exact = query_error(network, block, source)
    samples = [query_error(network, block, source, limit=40, seed=seed) for seed in range(40)]
    assert not exact.is_sampled
    assert all(each.is_sampled for each in samples)
    values, stated = np.array([(each.model.value, each.model.sampling_error) for each in samples]).T
    assert values.mean() == pytest.approx(exact.model.value, rel=0.15)
    assert np.sqrt((stated**2).mean()) == pytest.approx(values.std(), rel=0.35)
