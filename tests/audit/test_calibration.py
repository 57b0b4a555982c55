"""A quick, seeded version of benchmarks/calibration.py."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from benchmarks.calibration import audited, scenes, score, two_node_trials
from benchmarks.faults import KINDS, blank
from bnlang.analysis import open_sources
from bnlang.audit.run import audit
from bnlang.model import Network, Node, Table
from tests.support import random_network

NETS = [random_network(seed, size=12) for seed in range(4)]


def measured(folder, planted):
    return score(planted, audited([scene.save(folder / f"{index}.bn") for index, scene in enumerate(planted)]))


@pytest.mark.parametrize(("cases", "empty"), [(300, 0), (3000, 0.2)])
def test_false_alarms_keep_the_promise(tmp_path, cases, empty):
    rng = np.random.default_rng(0)
    planted = list(scenes(NETS, [], 20, cases, rng))
    for scene in planted:
        blank(scene, empty, rng)
    assert measured(tmp_path, planted)[2] <= stats.binom.ppf(0.99, len(planted), 0.05) / len(planted)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_fault_is_found_with_one_warning(tmp_path, kind):
    found, warnings, _ = measured(tmp_path, list(scenes(NETS, [kind], 5, 3000, np.random.default_rng(0))))
    assert found >= 0.9
    assert warnings <= 1.15


def test_three_faults_at_once(tmp_path):
    found, warnings, _ = measured(tmp_path, list(scenes(NETS, 3, 5, 3000, np.random.default_rng(0))))
    assert found >= 0.85
    assert warnings <= 3.5


def test_g_follows_the_papers_noncentral_chi_square():
    assert stats.kstest(two_node_trials(2000, 1000, np.random.default_rng(0)), stats.ncx2(1, 10.1).cdf).pvalue > 0.01


def test_false_alarms_stay_below_alpha_where_the_tests_have_no_slack():
    """Well-filled cells, no tolerance and a large alpha: here an audit that spent three times alpha would show."""
    rng, alpha, trials = np.random.default_rng(0), 0.2, 400
    roots = {name: Node(name, ("a", "b"), (), Table.from_dense(np.full(2, 0.5))) for name in "ABC"}
    network = Network(roots, alpha=alpha, tolerance=0.0)

    def is_alarmed():
        frame = pa.table({name: rng.choice(["a", "b"], 2000) for name in roots})
        return any(found.severity == "warning" for found in audit(*open_sources(network, Path("net"), frame)).findings)

    assert alpha / 4 < np.mean([is_alarmed() for _ in range(trials)]) < alpha
