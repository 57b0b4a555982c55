"""Batches that observe most nodes, with gaps in different places, against enumeration."""

import numpy as np
import pytest

from bnlang.inference import Engine, ImpossibleEvidenceError, completion, neighbourhoods, sample
from tests.inference.nets import awkward_network, binary, joint, network_of, summed

WAYS = {
    "as it comes": {},
    "every ring as a batch": {(neighbourhoods, "FEWEST_RUNS"): 0},
    "every case alone": {(neighbourhoods, "FEWEST_RUNS"): 10**9},
    "a short search in pieces": {(completion, "ROUNDS"): 1, (completion, "CELLS_AT_ONCE"): 100},
    "tables too wide to search": {(completion, "MOST_ENTRIES"): 12},
}


@pytest.fixture(params=WAYS)
def way(request, monkeypatch):
    for (module, name), value in WAYS[request.param].items():
        monkeypatch.setattr(module, name, value)


def with_gaps(network, columns, rng, share):
    return {
        name: np.where(rng.random(len(codes)) < share, len(network[name].states), codes)
        for name, codes in columns.items()
    }


def enumerated(network, target, columns):
    """P(target, the case's cells) for each case."""
    table, found = joint(network), []
    for case in range(len(next(iter(columns.values())))):
        seen = table
        for axis, (name, node) in enumerate(network.nodes.items()):
            if name in columns and (code := columns[name][case]) < len(node.states):
                seen = np.moveaxis(np.moveaxis(seen, axis, -1) * np.eye(len(node.states))[code], -1, axis)
        found.append(summed(network, seen, [target]))
    return np.array(found)


@pytest.mark.parametrize("seed", range(12))
def test_answers_agree_with_enumeration(way, seed, monkeypatch):
    rng, network = np.random.default_rng(seed), awkward_network(seed, 8)
    target, hidden = rng.choice(list(network.nodes), 2, replace=False).tolist()
    left_out = [(), (target,), (hidden,), (target, hidden)][seed % 4]
    drawn = {name: codes for name, codes in sample(network, 61, seed).items() if name not in left_out}
    columns = with_gaps(network, drawn, rng, [0.05, 0.2, 0.35][seed % 3])
    local, posteriors = [], neighbourhoods.posteriors
    monkeypatch.setattr(neighbourhoods, "posteriors", lambda *given: local.append(given) or posteriors(*given))
    expected = enumerated(network, target, columns)
    found = Engine(network).posteriors(target, columns)
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-12)
    assert local


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_impossible_cases_are_refused_first_to_last(way, seed):
    rng, network = np.random.default_rng(seed), awkward_network(seed, 8)
    target, engine = next(iter(network.nodes)), Engine(network)
    anything = {name: rng.integers(len(node.states), size=30) for name, node in network.nodes.items()}
    columns = with_gaps(network, anything, rng, 0.3)
    is_possible = enumerated(network, target, columns).any(axis=1)
    assert not is_possible.all()
    for removed, case in enumerate(np.flatnonzero(~is_possible).tolist()):
        with pytest.raises(ImpossibleEvidenceError) as caught:
            engine.posteriors(target, columns)
        assert caught.value.case == case - removed
        columns = {name: np.delete(codes, case - removed) for name, codes in columns.items()}
    assert len(engine.posteriors(target, columns)) == is_possible.sum()


def test_a_conflict_across_gaps_far_from_the_target_is_found():
    copies = [binary(f"C{index}", [f"C{index - 1}"], np.eye(2)) for index in range(1, 6)]
    network = network_of(binary("Target", [], [0.3, 0.7]), binary("C0", [], [0.5, 0.5]), *copies)
    rows = np.array([[0, 0, 0, 0, 0, 0], [1, 2, 2, 2, 2, 1], [0, 2, 2, 2, 2, 1], [1, 1, 1, 1, 1, 1]])
    columns = {f"C{index}": rows[:, index] for index in range(6)}
    with pytest.raises(ImpossibleEvidenceError) as caught:
        Engine(network).posteriors("Target", columns)
    assert (caught.value.case, {term.node for term in caught.value.conflict}) == (2, {"C0", "C5"})
