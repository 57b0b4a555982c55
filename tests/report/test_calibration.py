import numpy as np
import pytest

from bnlang.analysis import load
from bnlang.edits.writer import write_network
from bnlang.inference import sample
from bnlang.report.calibration import calibrate
from bnlang.stats.prediction import BINS
from tests.report.support import PAIR, write
from tests.support import random_network


def calibrated(net, node):
    network, (source,) = load(net)
    return calibrate(network, source, node, [0])


def test_points_are_the_predictions_and_the_counted_shares(tmp_path):
    rows = [("yes", "yes", 30), ("yes", "no", 70), ("no", "yes", 5), ("no", "no", 45), ("no", "", 9)]
    (curve,) = calibrated(write(tmp_path, PAIR + "queries q { P(B | A) }", rows=rows), "B").curves.values()
    assert curve.said == pytest.approx([0.1, 0.8])
    assert curve.happened == pytest.approx([5 / 50, 30 / 100])
    assert curve.cases.tolist() == [50, 100]


def test_a_column_that_decides_what_is_recorded_is_allowed_for(tmp_path):
    rows = [("yes", "yes", 400), ("yes", "no", 100), ("no", "", 500)]
    found = calibrated(write(tmp_path, PAIR + "queries q { P(B) }", rows=rows), "B")
    assert found.given == ["A"]
    assert found.furthest is None


def test_cases_that_the_net_rules_out_are_counted_apart(tmp_path):
    found = calibrated(write(tmp_path, PAIR.replace("0.5, 0.5", "1, 0") + "queries q { P(B | A) }"), "B")
    assert (found.impossible, found.curves["yes"].cases.tolist()) == (500, [500])


def test_a_net_is_calibrated_on_its_own_cases(tmp_path):
    network = random_network(seed=3, size=8)
    rows = [[f"s{code}" for code in case] for case in np.transpose(list(sample(network, 20_000, 0).values())).tolist()]
    node = max(network.nodes, key=lambda name: len(network.children[name]))
    query = f"P({node} | {', '.join(name for name in network.nodes if name != node)})"
    text = f'{write_network(network)}\ndata log from "log.csv"\nqueries q {{ {query} }}'
    (curve,) = calibrated(write(tmp_path, text, list(network.nodes), rows), node).curves.values()
    assert 5 <= len(curve.said) <= BINS
    assert (np.abs(curve.happened - curve.said) < 4 * np.sqrt(curve.said * (1 - curve.said) / curve.cases)).all()
