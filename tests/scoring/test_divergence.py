import json
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import rel_entr

from bnlang.cli.app import run
from bnlang.model import Network, Node, Table
from bnlang.scoring.divergence import kl_divergence
from tests.inference.nets import awkward_network, joint, summed
from tests.scoring.nets import chain, coin, net


def rewired(network, rng):
    """The same nodes in another order, with other links and no zeros."""
    nodes = {}
    for name in map(str, rng.permutation(list(network.nodes))):
        parents, states = tuple(other for other in nodes if rng.random() < 0.4), network[name].states
        rows = rng.dirichlet(np.ones(len(states)), network.shape(parents))
        nodes[name] = Node(name, states, parents, Table.from_dense(rows))
    return Network(nodes)


@pytest.mark.parametrize("seed", range(30))
def test_against_enumeration(seed):
    rng = np.random.default_rng(seed)
    first = awkward_network(seed)
    second = rewired(first, rng)
    shared = [str(name) for name in rng.permutation(list(first.nodes))[: 7 - seed % 5]]
    for pair in (first, second), (second, first), (first, replace(first)):
        expected = rel_entr(*(summed(each, joint(each), shared) for each in pair)).sum()
        assert kl_divergence(*pair, set(shared)) == pytest.approx(expected, abs=1e-10)


def test_equivalent_structures_do_not_diverge():
    forward = net(coin("A", "", 0.5), coin("B", "A", 0.8, 0.4))
    backward = net(coin("B", "", 0.6), coin("A", "B", "2/3", "1/4"))
    assert kl_divergence(forward, backward, {"A", "B"}) == 0


def test_the_command(tmp_path, capsys):
    (tmp_path / "a.bn").write_text(chain(a=0.4))
    (tmp_path / "b.bn").write_text(coin("a", "", 1))
    arguments = ["score", str(tmp_path / "a.bn"), "--against", str(tmp_path / "b.bn")]
    assert not run([*arguments, "--format", "json"])
    [score] = json.loads(capsys.readouterr().out)["scores"]
    assert score["kl"] == pytest.approx(-math.log(0.4))
    assert (score["reverse_kl"], score["reverse_kl_is_infinite"], score["left_out"]) == (None, True, ["B", "C"])
    assert not run(arguments)
    assert "from it to the net: 0.9163 nats" in capsys.readouterr().out
