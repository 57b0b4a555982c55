"""Batches that observe most nodes, with gaps in different places, against enumeration."""

import numpy as np
import pytest

from bnlang.inference import Engine, ImpossibleEvidenceError, sample
from bnlang.model import Node, Table
from tests.inference.nets import WAYS, awkward_network, binary, joint, network_of, noisy_or, summed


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
def test_answers_agree_with_enumeration(way, seed):
    rng, network = np.random.default_rng(seed), awkward_network(seed, 8)
    target, hidden = rng.choice(list(network.nodes), 2, replace=False).tolist()
    left_out = [(), (target,), (hidden,), (target, hidden)][seed % 4]
    drawn = {name: codes for name, codes in sample(network, 61, seed).items() if name not in left_out}
    columns = with_gaps(network, drawn, rng, [0.05, 0.2, 0.35][seed % 3])
    expected = enumerated(network, target, columns)
    found = Engine(network).posteriors(target, columns)
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-12)
    np.testing.assert_allclose(Engine(network).predictions(target, columns, are_possible=True), found, atol=1e-12)
    np.testing.assert_allclose(np.exp(Engine(network).log_likelihoods(columns)), expected.sum(axis=1), rtol=1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_impossible_cases_are_refused_first_to_last(way, seed):
    rng, network = np.random.default_rng(seed), awkward_network(seed, 8)
    target, engine = next(iter(network.nodes)), Engine(network)
    anything = {name: rng.integers(len(node.states), size=30) for name, node in network.nodes.items()}
    columns = with_gaps(network, anything, rng, 0.3)
    is_possible = enumerated(network, target, columns).any(axis=1)
    assert not is_possible.all()
    assert (np.isfinite(engine.log_likelihoods(columns)) == is_possible).all()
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


def test_a_state_that_underflows_is_kept_for_when_the_others_are_ruled_out():
    signs = [binary(f"S{index}", ["Cause"], [[0.999, 0.001], [0.001, 0.999]]) for index in range(400)]
    copies = [binary("Copy", ["Cause"], np.eye(2)), binary("Seen", ["Copy"], [[1e-320, 1], [0.5, 0.5]])]
    engine = Engine(network_of(binary("Cause", [], [0.5, 0.5]), *signs, *copies))
    columns = {sign.name: np.zeros(2, int) for sign in signs} | {"Copy": np.array([2, 1]), "Seen": np.zeros(2, int)}
    yes, no = np.log(0.5) + 400 * np.log([0.999, 0.001]) + np.log([1e-320, 0.5])
    assert engine.log_likelihoods(columns) == pytest.approx([np.logaddexp(yes, no), no])
    assert engine.posteriors("Cause", columns) == pytest.approx(np.eye(2))


def test_a_noisy_or_with_many_gaps_among_its_parents():
    rng, names = np.random.default_rng(0), [f"P{index}" for index in range(80)]
    effect = noisy_or("Effect", names, strengths := rng.uniform(0, 0.05, len(names)), 0.01)
    network = network_of(*(binary(name, [], [0.3, 0.7]) for name in names), effect)
    codes = rng.integers(3, size=(50, len(names)))
    columns = dict(zip(names, codes.T, strict=True))
    spared = 0.99 * (1 - strengths * np.array([1, 0, 0.3])[codes]).prod(axis=1)
    assert Engine(network).posteriors("Effect", columns)[:, 1] == pytest.approx(spared)


def test_a_case_with_too_many_gaps_for_the_others_does_not_spoil_them():
    rng, side = np.random.default_rng(0), 30
    nodes = []
    for row, column in np.ndindex(side, side):
        parents = [f"N{row - 1}_{column}"] * (row > 0) + [f"N{row}_{column - 1}"] * (column > 0)
        nodes.append(binary(f"N{row}_{column}", parents, rng.dirichlet([1, 1], (2,) * len(parents))))
    network = network_of(*nodes)
    columns = with_gaps(network, sample(network, 20, 0), rng, 0.1)
    before = Engine(network).log_likelihoods(columns)
    for codes in columns.values():
        codes[7] = 2
    before[7] = 0
    assert Engine(network).log_likelihoods(columns) == pytest.approx(before)
    shares = {len(cases): found for cases, found in Engine(network).eliminations(columns, network.nodes)}
    assert shares.keys() == {1, 19} and shares[1] is None


def test_a_target_with_one_state():
    only = Node("Only", ("it",), ("A",), Table.from_dense(np.ones((2, 1))))
    engine = Engine(network_of(binary("A", [], [0.3, 0.7]), only))
    assert engine.posteriors("Only", {"A": np.array([0, 1, 2])}).tolist() == [[1], [1], [1]]
