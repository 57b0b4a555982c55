"""The search, against the enumeration of all graphs."""

import math
from itertools import combinations, product

import numpy as np
import pytest

from benchmarks import experts
from bnlang.inference import sample
from bnlang.structure.scores import Scores
from bnlang.structure.search import Search, ancestors, is_equivalent
from tests.scoring.nets import source_of
from tests.support import random_network


def all_graphs(names):
    pairs = list(combinations(names, 2))
    for ways in product((0, 1, -1), repeat=len(pairs)):
        links = [pair[::way] for pair, way in zip(pairs, ways, strict=True) if way]
        graph = {name: frozenset(parent for parent, child in links if child == name) for name in names}
        if not any(name in ancestors(graph, name) for name in names):
            yield graph


def test_it_reaches_the_best_of_all_graphs():
    losses = []
    for seed in range(12):
        truth, rng = random_network(seed, size=4), np.random.default_rng(seed)
        draft = experts.remembered(truth, sample(truth, 20_000, 0), 0.5, 0.5, rng)
        scores = Scores(draft, source_of(draft, sample(truth, 1500, seed)), draft.nodes)
        search = Search(scores, None, -math.log(0.05), lambda: None)
        graph, supports = search.run(search.expert, list(draft.nodes))
        best = max(all_graphs(list(search.expert)), key=lambda each: search.gain(each, graph))
        losses.append(0 if is_equivalent(best, graph) else search.gain(best, graph))
        assert set(supports) == set(search.edits(graph))
    # It may give up a little to keep the expert's directions.
    assert max(losses) < 4
    assert np.mean(np.array(losses) < 1e-6) >= 0.8


@pytest.mark.parametrize("seed", range(3))
def test_equivalence_is_having_the_same_compelled_links(seed):
    network, rng = random_network(seed, size=4, most_parents=0), np.random.default_rng(seed)
    cases, graphs = sample(network, 10, 0), list(all_graphs(list(network.nodes)))

    def as_network(graph):
        found = network
        for name, parents in graph.items():
            found = experts.refitted(found, name, sorted(parents), cases)
        return found

    first = graphs[rng.integers(len(graphs))]
    for other in graphs:
        assert is_equivalent(first, other) == (experts.wrong_links(as_network(first), as_network(other)) == 0)
