"""Counts with the empty cells spread by their posteriors, against enumeration."""

import numpy as np
import pytest

from bnlang.inference import sample
from bnlang.sources.incomplete import expectation
from tests.inference.nets import WAYS, awkward_network, joint, summed

CASES = 40


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("seed", range(12))
def test_counts_agree_with_enumeration(monkeypatch, way, seed):
    for (module, name), value in WAYS[way].items():
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(expectation, "_CHUNK_ENTRIES", 2000)
    rng, network = np.random.default_rng(seed), awkward_network(seed, 8)
    sizes = {name: len(node.states) for name, node in network.nodes.items()}
    columns = {}
    for name, codes in list(sample(network, CASES, seed).items())[seed % 2 :]:  # every other net has a hidden node
        noisy = np.where(rng.random(CASES) < 0.1, rng.integers(sizes[name], size=CASES), codes)
        columns[name] = np.where(rng.random(CASES) < 0.3, sizes[name], noisy).astype(np.uint8)
    weights = rng.integers(1, 5, CASES)
    tables = {name: rng.random(node.distribution.dense.size) for name, node in list(network.nodes.items())[1:]}

    found = expectation.Expectation(
        network, columns, weights.astype(float), tables, lambda share: None, with_information=True
    )

    counts = {name: np.zeros(len(table)) for name, table in tables.items()}
    squares = dict.fromkeys(tables, 0.0)
    for case in range(CASES):
        table = joint(network, {name: codes[case] for name, codes in columns.items() if codes[case] < sizes[name]})
        assert np.exp(found.logs[case]) == pytest.approx(table.sum(), rel=1e-10, abs=0)
        if table.any():
            chances = {name: summed(network, table, network[name].family).ravel() / table.sum() for name in tables}
            assert found.sums[case] == pytest.approx(sum(chances[name] @ tables[name] for name in tables))
            for name in tables:
                counts[name] += weights[case] * chances[name]
                rows = network[name].distribution.dense.reshape(-1, sizes[name])
                family = chances[name].reshape(rows.shape)
                squares[name] += weights[case] * ((family - family.sum(1, keepdims=True) * rows) ** 2).sum(1)
    for name in tables:
        np.testing.assert_allclose(found.counts[name], counts[name], atol=1e-10)
        np.testing.assert_allclose(found.squared_scores[name], squares[name], atol=1e-10)
