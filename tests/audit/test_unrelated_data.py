"""Random nets against the cases of other nets, through `check` and `revise --take`: no input may end in a traceback.

To try more files: BNLANG_RANDOM_FILES=2000 pytest tests/audit/test_unrelated_data.py
"""

import json
import os
from dataclasses import replace

import numpy as np
import pytest

from bnlang.cli.app import run
from bnlang.compiler import read_network
from bnlang.edits.writer import write_network
from bnlang.inference import sample
from bnlang.model import Network
from tests.audit.test_any_net import odd_node
from tests.support import SHARED, needs_shared

FILES = int(os.environ.get("BNLANG_RANDOM_FILES", "6"))


def random_net(rng, sizes, order):
    """With no zeros, since one impossible case would settle most tests at once. One net in four may have some."""
    nodes = {name: odd_node(rng, name, sizes, order[:index]) for index, name in enumerate(order)}
    floor = rng.choice([0, 0.1, 0.1, 0.1])
    for name, node in nodes.items():
        rows = (node.distribution.rows + floor) / (1 + floor * sizes[name])
        nodes[name] = replace(node, distribution=replace(node.distribution, rows=rows))
    return Network(nodes)


def write_files(folder, seed):
    rng = np.random.default_rng(seed)
    sizes = {f"N{i}": int(rng.choice([2, 2, 2, 3])) for i in range(rng.choice([4, 6, 8, 8, 12, 20]))}
    names = list(sizes)
    belief = random_net(rng, sizes, names)
    truth = random_net(rng, sizes, names if rng.random() < 0.6 else rng.permutation(names).tolist())

    count, empty = rng.choice([30, 1000, 5000]), rng.choice([0, 0, 0, 0.05, 0.5])
    drawn, columns = sample(truth, count, seed), {}
    hidden = rng.permutation(names)[: rng.choice([0, 0, 1, 2])].tolist()
    for name in (name for name in names if name not in hidden):
        gaps = rng.random(count) < empty * (rng.random() < 0.4) * (drawn[names[0]] == 0 if seed % 2 else 1)
        columns[name] = np.where(gaps, "", np.array(belief[name].states)[drawn[name]])
    lines = [columns, *zip(*columns.values(), strict=True)]
    (folder / "cases.csv").write_text("".join(",".join(line) + "\n" for line in lines))

    first, second = sorted(rng.choice(len(names), 2, replace=False))
    extras = [
        f"group G {{ {', '.join(names[-3:])} }}",
        f'accept disputed-node {rng.choice(names)} because "known"',
        f'accept disputed-table {rng.choice(names)} because "known"',
        f'accept missing-link N{first} -> N{second} because "known"',
        *(f'accept superfluous-link {parent} -> {child} because "known"' for parent, child in belief.links[-2:]),
    ]
    options = f" {{ ignore {rng.choice(list(columns))} }}" if rng.random() < 0.3 else ""
    parts = [f'data d from "cases.csv"{options}', write_network(belief), *(e for e in extras if rng.random() < 0.25)]
    (folder / "net.bn").write_text("\n".join(parts) + "\n")
    return folder / "net.bn"


def check(net, capsys):
    """No link of the net is called missing."""
    links = set(read_network(net).links)
    assert run(["check", str(net), "--format", "json"]) in (0, 1)
    found = json.loads(capsys.readouterr().out)["diagnostics"]
    assert not [each for each in found if each["rule"] == "missing-link" and tuple(each["nodes"]) in links]


def take(net, capsys):
    assert run(["revise", str(net), "--take", "--write"]) == 0, capsys.readouterr().err
    assert read_network(net).nodes


@pytest.mark.parametrize("seed", sorted({*range(FILES), 66, 108, 254}))  # those three once failed
def test_a_random_net_is_checked_and_revised(seed, tmp_path, capsys):
    net = write_files(tmp_path, seed)
    check(net, capsys)
    take(net, capsys)


@needs_shared
@pytest.mark.parametrize(
    ("name", "command"), [("repeated-parent", check), ("parent-without-column", check), ("after-ignore", take)]
)
def test_a_link_is_added_to_a_node_that_has_lost_one(name, command, tmp_path, capsys):
    for path in (SHARED / "faults").glob(f"{name}.*"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    command(tmp_path / f"{name}.bn", capsys)
