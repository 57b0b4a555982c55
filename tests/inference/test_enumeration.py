"""Every kind of answer against the full joint table, in each of the engine's three ways to multiply."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bnlang.inference import Engine, ImpossibleEvidenceError, batches, contraction, engine, messages
from bnlang.model import Query, Table, Term
from tests.inference.nets import awkward_network, joint, summed

SEEDS = range(30)


@pytest.fixture(autouse=True, params=["einsum", "matrices", "logarithms"])
def arithmetic(request, monkeypatch):
    if request.param == "matrices":
        monkeypatch.setattr(contraction, "SMALL", 0)
        monkeypatch.setattr(contraction, "SMALL_ALONE", 0)
        monkeypatch.setattr(messages, "ENTRIES_KEPT", 1500)
        monkeypatch.setattr(batches, "HELD_ENTRIES", 2000)
    if request.param == "logarithms":
        monkeypatch.setattr(batches, "TRUSTED", 2.0)
        monkeypatch.setattr(engine, "TRUSTED", 2.0)


def same(actual, expected):
    assert actual.shape == expected.shape
    assert_allclose(actual, expected, rtol=0, atol=1e-12, equal_nan=False)


def some(rng, network, most, least=0):
    return rng.choice(list(network.nodes), rng.integers(least, most + 1), replace=False).tolist()


def random_evidence(rng, network, soft=0.3):
    sizes = {name: len(network[name].states) for name in some(rng, network, 4)}
    return {name: 5 * rng.random(k) if rng.random() < soft else int(rng.integers(k)) for name, k in sizes.items()}


def random_columns(rng, network, cases=24):
    names = some(rng, network, 6, 1)
    return {name: rng.integers(len(network[name].states) + rng.integers(2), size=cases) for name in names}


def case_tables(network, columns):
    cases = [dict(zip(columns, codes, strict=True)) for codes in zip(*columns.values(), strict=True)]
    return [joint(network, {n: code for n, code in case.items() if code < len(network[n].states)}) for case in cases]


def test_posteriors_and_conflicts():
    conflicts = 0
    for seed in SEEDS:
        rng, network = np.random.default_rng(seed), awkward_network(seed)
        reused = Engine(network)
        for _ in range(16):
            targets, evidence = some(rng, network, 3, 1), random_evidence(rng, network)
            table = joint(network, evidence)
            if table.any():
                same(reused.posterior(targets, evidence), summed(network, table, targets) / table.sum())
                continue
            with pytest.raises(ImpossibleEvidenceError) as caught:
                reused.posterior(targets, evidence)
            conflict = {node: evidence[node] for node, _ in caught.value.conflict}
            assert not joint(network, conflict).any()
            for spared in conflict:
                assert joint(network, {node: value for node, value in conflict.items() if node != spared}).any()
            conflicts += 1
    assert conflicts > 5


@pytest.mark.parametrize("one_pass", [0, engine.ONE_PASS_ENTRIES])
def test_marginals(one_pass, monkeypatch):
    monkeypatch.setattr(engine, "ONE_PASS_ENTRIES", one_pass)
    for network in map(awkward_network, SEEDS[:10]):
        marginals = Engine(network).marginals()
        for name in network.nodes:
            same(marginals[name], summed(network, joint(network), [name]))


@pytest.mark.parametrize("costs", [{}, {"COST_ALONE": 0}, {"COST_OF_GROUP": 20}], ids=["whole", "alone", "in groups"])
def test_batches(costs, monkeypatch):
    for name, cost in costs.items():
        monkeypatch.setattr(batches, name, cost)
    for seed in SEEDS:
        rng, network = np.random.default_rng(seed), awkward_network(seed)
        columns, nodes = random_columns(rng, network), some(rng, network, 4, 1)
        tables = case_tables(network, columns)
        totals = np.array([table.sum() for table in tables])
        same(np.exp(Engine(network).log_likelihoods(columns)), totals)
        families = Engine(network).family_posteriors(columns, nodes)
        for name in nodes:
            assert np.isfinite(families[name]).all()
            for case in np.flatnonzero(totals):
                same(families[name][case], summed(network, tables[case], network[name].family) / totals[case])
        if not totals.all():
            with pytest.raises(ImpossibleEvidenceError) as caught:
                Engine(network).posteriors(nodes[0], columns)
            assert caught.value.case == np.flatnonzero(totals == 0)[0]
        possible = {name: codes[totals > 0] for name, codes in columns.items()}
        expected = np.array([summed(network, table, nodes[:1]) for table in tables])[totals > 0]
        same(Engine(network).posteriors(nodes[0], possible), expected / totals[totals > 0, None])


def test_most_probable_explanation():
    for seed in SEEDS:
        network = awkward_network(seed)
        evidence = random_evidence(np.random.default_rng(seed), network)
        table = joint(network, evidence)
        if not table.any():
            with pytest.raises(ImpossibleEvidenceError):
                Engine(network).most_probable(evidence)
            continue
        states, log_probability = Engine(network).most_probable(evidence)
        assert table[tuple((evidence | states)[name] for name in network.nodes)] == pytest.approx(table.max())
        assert np.exp(log_probability) == pytest.approx(table.max() / table.sum())


def possible_queries(seeds):
    for seed in seeds:
        rng, network = np.random.default_rng(seed), awkward_network(seed)
        evidence = random_evidence(rng, network, soft=0)
        targets = {name: int(rng.integers(2)) for name in some(rng, network, 2, 1)}
        if joint(network, evidence).any():
            query = Query(tuple(map(Term._make, targets.items())), tuple(map(Term._make, evidence.items())))
            yield network, targets, evidence, Engine(network).gradient(query)


def split(network, targets, evidence):
    """The joint table given the evidence, and the part of it where the targets hold."""
    given = joint(network, evidence)
    return given / given.sum(), given / given.sum() * (joint(network, targets) > 0)


def test_derivatives_match_finite_differences():
    for network, targets, evidence, gradient in possible_queries(SEEDS[:20]):
        assert gradient.probability == pytest.approx(split(network, targets, evidence)[1].sum(), abs=1e-12)
        rng = np.random.default_rng(0)
        for node in network.nodes.values():
            rows = node.distribution.rows
            towards = rng.dirichlet(np.ones(rows.shape[1]), len(rows)) - rows  # moves the zeros too

            def answer(step):
                moved = replace(node.distribution, rows=rows + step * towards)  # noqa: B023
                return split(network.with_nodes(replace(node, distribution=moved)), targets, evidence)[1].sum()  # noqa: B023

            expected = (4 * answer(1e-7) - answer(2e-7) - 3 * answer(0)) / 2e-7
            assert (gradient.rows.get(node.name, 0) * towards).sum() == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_derivatives_match_lemma_1():
    """θ × dP(X | Y)/dθ(q | r) = P(X, q, r | Y) − P(X | Y) P(q, r | Y), summed over what a written row covers."""
    for network, targets, evidence, gradient in possible_queries(SEEDS):
        given, both = split(network, targets, evidence)
        for name, slopes in gradient.rows.items():
            table = network[name].distribution
            if isinstance(table, Table):
                expected = np.zeros_like(slopes)
                np.add.at(expected, table.assignment, summed(network, both - both.sum() * given, network[name].family))
                same(slopes * table.rows, expected)
