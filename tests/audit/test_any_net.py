"""Odd nets against cases from other odd nets: the audit must end, and say nothing that is not a number."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from bnlang.audit.links import best_candidates, link_test
from bnlang.audit.run import audit
from bnlang.data import open_cases
from bnlang.inference import sample
from bnlang.model import ANY, Acceptance, DataSource, Network, Node, NoisyMax, Table
from bnlang.model.tables import configurations
from bnlang.sources.cases import CaseSource


def odd_node(rng, name, sizes, earlier):
    parents = tuple(map(str, rng.permutation(earlier)[: rng.integers(4)]))
    shape, states = tuple(sizes[parent] for parent in parents), sizes[name]
    patterns, kind = configurations(shape), Table
    if parents and rng.random() < 0.3:
        patterns = np.vstack([patterns[: len(patterns) // 2], np.full(len(parents), ANY)])
    elif parents and states > 1 and rng.random() < 0.3:
        patterns, kind = np.vstack([np.eye(len(parents), dtype=int) - 1, np.full(len(parents), ANY)]), NoisyMax
    rows = rng.dirichlet(np.full(states, 0.5), len(patterns))
    rows[rows < rng.choice([0, 0.1])] = 0
    ess = rng.choice([np.inf, np.inf, 0.5, 30], len(rows)) if rng.random() < 0.5 else np.full(len(rows), np.inf)
    table = kind(shape, patterns, rows / rows.sum(1, keepdims=True), ess)
    return Node(name, tuple(f"s{i}" for i in range(states)), parents, table)


def scene(seed):
    rng = np.random.default_rng(seed)
    sizes = {f"N{i}": int(rng.choice([1, 2, 2, 2, 3, 4])) for i in range(rng.integers(1, 8))}
    names = list(sizes)
    truth, other = ({name: odd_node(rng, name, sizes, names[:i]) for i, name in enumerate(names)} for _ in range(2))
    belief = Network({name: (truth if rng.random() < 0.6 else other)[name] for name in names})
    acceptances = [Acceptance("disputed-node", "", (str(rng.choice(names)),))]
    acceptances += [Acceptance("superfluous-link", "", link) for link in belief.links[:1]]
    node = belief[names[-1]]
    acceptances += [Acceptance("disputed-table", "", (node.name,), tuple(node.distribution.patterns[-1].tolist()))]
    belief = replace(belief, groups={"G": tuple(names[-3:])}, acceptances=tuple(acceptances[: rng.integers(4)]))
    count, empty = rng.choice([1, 20, 2000]), rng.choice([0, 0, 0.3, 0.8])
    drawn, frame = sample(Network(truth), count, seed), {}
    for name in names:
        gaps = rng.random(count) < empty * (drawn[names[-1]] == 0 if seed % 2 else 1)
        if name == names[0] or rng.random() < 0.8:
            cells = np.array(belief[name].states)[drawn[name]]
            frame[name] = pa.array(cells, mask=gaps & (np.arange(count) > 0))
    frame["n"] = np.full(count, rng.choice([1, 1, 10**9]))
    return belief, CaseSource("s", open_cases(DataSource("s", "", weight="n"), belief, Path(), frame=pa.table(frame)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", [*range(40), 138])  # the last has weights whose product overflows
def test_the_audit_ends_with_strict_json_and_repeats_itself(seed):
    network, source = scene(seed)
    first, second = ([(f.rule, f.nodes, f.label, f.evidence) for f in audit(network, [source]).findings] for _ in "12")
    assert json.dumps(first, allow_nan=False) == json.dumps(second)
    tests = [*best_candidates(network, source, 3), *(link_test(network, source, *link) for link in network.links)]
    assert all(test.log_p <= 0 <= test.noncentral_p <= 1 for test in tests)
    for node in source.refit(network).nodes.values():
        assert node.distribution.rows.sum(1) == pytest.approx(1)
