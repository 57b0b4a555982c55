"""Counts with the empty cells spread by their posteriors, against enumeration."""

import numpy as np
import pytest

from bnlang.data import Batch
from bnlang.inference import components, engine, sample
from bnlang.scoring import expectation
from bnlang.scoring.estimate import engine_of
from tests.inference.nets import awkward_network, joint, summed

CASES = 40


@pytest.mark.parametrize("by_islands", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_counts_agree_with_enumeration(monkeypatch, by_islands, seed):
    monkeypatch.setattr(engine, "NARROW", 0 if by_islands else 10**9)
    monkeypatch.setattr(components, "COST_OF_TABLE", 0)
    monkeypatch.setattr(expectation, "_CHUNK_ENTRIES", 2000)
    rng, network = np.random.default_rng(seed), awkward_network(seed, 8)
    sizes = {name: len(node.states) for name, node in network.nodes.items()}
    columns = {}
    for name, codes in list(sample(network, CASES, seed).items())[seed % 2 :]:  # every other net has a hidden node
        noisy = np.where(rng.random(CASES) < 0.1, rng.integers(sizes[name], size=CASES), codes)
        columns[name] = np.where(rng.random(CASES) < 0.3, sizes[name], noisy).astype(np.uint8)
    weights = rng.integers(1, 5, CASES)
    tables = {name: rng.random(node.distribution.dense.size) for name, node in list(network.nodes.items())[1:]}
    assert bool(engine_of(network).components(columns, tables)) == by_islands

    found = expectation.Expectation(network, Batch(columns, weights, np.arange(CASES)), tables, lambda share: None)

    counts = {name: np.zeros(len(table)) for name, table in tables.items()}
    for case in range(CASES):
        table = joint(network, {name: codes[case] for name, codes in columns.items() if codes[case] < sizes[name]})
        assert np.exp(found.logs[case]) == pytest.approx(table.sum(), rel=1e-10, abs=0)
        if table.any():
            chances = {name: summed(network, table, network[name].family).ravel() / table.sum() for name in tables}
            assert found.sums[case] == pytest.approx(sum(chances[name] @ tables[name] for name in tables))
            for name in tables:
                counts[name] += weights[case] * chances[name]
    for name in tables:
        np.testing.assert_allclose(found.counts[name], counts[name], atol=1e-10)
