"""The test of a node or group on demand: its p-values against simulation and enumeration."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from bnlang.audit.node_test import UntestableError, node_test
from bnlang.cli.app import run
from bnlang.inference import sample
from tests.scoring.nets import coin, net, source_of
from tests.support import TOUR

DIAMOND = "\n".join(
    [coin("A", "", 0.4), coin("B", "A", 0.8, 0.2), coin("C", "A", 0.7, 0.1), coin("D", "B, C", 0.95, 0.6, 0.5, 0.05)]
)


def drawn_from_prior(network, rng):
    def rows(table):
        return np.array([rng.dirichlet(row * ess) for row, ess in zip(table.rows, table.ess, strict=True)])

    nodes = network.nodes.values()
    return network.with_nodes(
        *(replace(n, distribution=replace(n.distribution, rows=rows(n.distribution))) for n in nodes)
    )


@pytest.mark.parametrize(
    ("members", "unrecorded", "ess"), [("B", "", None), ("BC", "", None), ("B", "A", None), ("B", "", 20)]
)
def test_p_values_are_uniform_if_the_net_is_right(members, unrecorded, ess):
    network, rng = net(f"network {{ ess {ess} }}" if ess else "", DIAMOND), np.random.default_rng(1000)
    pvalues = []
    for seed in range(100):
        columns = sample(drawn_from_prior(network, rng) if ess else network, 400, seed)
        columns.pop(unrecorded, None)
        columns["D"] = np.where(rng.random(400) < 0.1, 2, columns["D"])
        pvalues.append(node_test(network, source_of(network, columns), list(members)).pvalue)
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01
    assert np.mean(np.array(pvalues) <= 0.05) <= 0.11


def test_empty_cells_that_depend_on_the_node_do_not_count_against_it():
    network = net(DIAMOND)
    columns = sample(network, 4000, 0)
    columns["D"] = np.where((columns["B"] == 0) & (np.arange(4000) % 2 == 0), 2, columns["D"])
    test = node_test(network, source_of(network, columns), ["B"])
    assert test.cases == 4000
    assert test.pvalue > 0.01


def test_a_lone_node_gets_the_exact_g_test():
    network = net(coin("A", "", 0.3))
    test = node_test(network, source_of(network, {"A": np.repeat([0, 1], [10, 10])}), ["A"])
    counts = np.arange(21)
    g = np.array([stats.power_divergence([k, 20 - k], [6, 14], lambda_=0).statistic for k in counts])
    assert test.statistic == pytest.approx(g[10] / 2)
    assert test.pvalue == pytest.approx(stats.binom.pmf(counts, 20, 0.3)[g >= g[10]].sum(), rel=0.4)


def test_a_noisy_column_is_found_and_an_absent_one_is_not_tested():
    network, rng = net(DIAMOND), np.random.default_rng(0)
    columns = sample(network, 1000, 0)
    columns["B"] = np.where(rng.random(1000) < 0.25, rng.integers(2, size=1000), columns["B"])
    del columns["A"]
    assert node_test(network, source_of(network, columns), ["B"]).pvalue == 0.001
    with pytest.raises(UntestableError, match="no case records A"):
        node_test(network, source_of(network, columns), ["A"])


def test_the_command(capsys):
    assert not run(["links", str(TOUR), "--node", "Symptoms", "--format", "json"])
    found = json.loads(capsys.readouterr().out)
    [group] = found["nodes"]
    assert (group["members"], group["verdict"]) == (["XRay", "Dyspnoea"], "disputed")
    assert found["links"]
    assert all({link["parent"], link["child"]} & {"XRay", "Dyspnoea"} for link in found["links"])
    assert run(["links", str(TOUR), "--node", "Xray"]) == 2
    assert "did you mean `XRay`?" in capsys.readouterr().err
