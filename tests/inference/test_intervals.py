from dataclasses import replace

import numpy as np
import pytest
from scipy.special import betainc

from bnlang.inference import Engine, beta_interval, variance
from bnlang.model import Query, Term
from tests.inference.nets import awkward_network, binary, network_of


def test_one_row_has_its_own_beta():
    network = network_of(binary("A", [], [0.2, 0.8]))
    gradient = Engine(network).gradient(Query((Term("A", 0),)))
    assert variance(network, gradient) == 0
    spread = variance(network.with_nodes(network["A"].with_table(ess=np.array([50.0]))), gradient)
    assert betainc(10, 40, beta_interval(0.2, spread, 0.9)) == pytest.approx([0.05, 0.95])


@pytest.mark.parametrize("seed", range(4))
def test_variance_matches_nets_drawn_from_the_dirichlets(seed):
    network, rng = awkward_network(seed, size=5), np.random.default_rng(0)
    likeliest = {name: int(chances.argmax()) for name, chances in Engine(network).marginals().items()}
    query = Query((Term("N4", likeliest["N4"]),), (Term("N2", likeliest["N2"]),))
    answers = []
    for _ in range(500):
        nodes = []
        for node in network.nodes.values():
            drawn = rng.gamma(50 * node.distribution.rows)
            rows = drawn / drawn.sum(axis=1, keepdims=True)
            nodes.append(replace(node, distribution=replace(node.distribution, rows=rows)))
        answers.append(Engine(network_of(*nodes)).posterior(["N4"], {"N2": likeliest["N2"]})[likeliest["N4"]])
    assert variance(network, Engine(network).gradient(query)) == pytest.approx(np.var(answers), rel=0.25)


@pytest.mark.parametrize("mean", [0, 1e-300, 1e-9, 0.3, 1 - 1e-12, 1])
@pytest.mark.parametrize("spread", [0, 1e-320, 1e-40, 1e-12, 0.01, 3, np.inf])
def test_an_interval_always_holds_its_answer(mean, spread):
    low, high = beta_interval(mean, spread, 0.95)
    assert 0 <= low <= mean <= high <= 1
