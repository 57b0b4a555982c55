"""`bnlang bind` proposes what the evidence allows, and no more."""

import json
from dataclasses import replace

import numpy as np
import pytest

from bnlang import formats
from bnlang.cli.app import run
from bnlang.compiler import read_network
from bnlang.data import open_cases
from bnlang.inference import sample
from tests.data.helpers import errors, net
from tests.support import SHARED, TOUR, needs_shared, random_network


def bind(folder, capsys, network, data):
    """The proposal's text, and the net once it is appended."""
    formats.write(replace(network, sources=(), acceptances=()), path := folder / "net.bn")
    assert run(["bind", str(path), str(data)]) == 0
    text = capsys.readouterr().out
    with path.open("a", encoding="utf-8") as stream:
        stream.write(text)
    return text, read_network(path)


def pairs(network):
    return {binding.column: binding.node for binding in network.sources[0].columns}


@needs_shared
@pytest.mark.parametrize(
    ("name", "child", "parents", "counts"),
    [
        ("alarm", "ARTCO2", ["VENTALV"], [12388, 1357, 139]),
        ("asia", "bronc", ["smoke"], [1805, 710]),
        ("insurance", "GoodStudent", [], None),
    ],
)
def test_the_published_data_sets(tmp_path, capsys, name, child, parents, counts):
    data = SHARED / "data" / f"{name}.csv.gz"
    text, network = bind(tmp_path, capsys, formats.read(SHARED / "nets" / f"{name}.bif.gz"), data)
    known = json.loads((SHARED / "data" / "column-to-node.json").read_text()).get(name, {})
    assert (pairs(network), text.count("# guess")) == (known, len(known))
    cases = open_cases(network.sources[0], network, tmp_path)
    assert (cases.problems, max(cases.missing.values())) == ((), 0)
    assert counts is None or cases.family(child, parents).counts[0].tolist() == counts


def test_the_tour_without_its_block(tmp_path, capsys):
    text, network = bind(tmp_path, capsys, read_network(TOUR), TOUR.with_name("visits.csv"))
    source = network.sources[0]
    assert pairs(network) == {"smokes": "Smoker", "lung_ca": "Cancer", "Dyspnoea": "Dyspnoea"}
    assert dict(source.columns[0].values) == {"Y": "yes", "1": "yes", "N": "no", "0": "no"}
    assert source.weight == "n"
    assert '# no state was found for "not recorded"' in text


def test_what_the_net_already_says_is_kept(capsys):
    assert run(["bind", str(TOUR), str(TOUR.with_name("visits.csv"))]) == 0
    text = capsys.readouterr().out
    assert 'ignore XRay where "site" = "mobile unit"' in text
    assert 'column Cancer from "lung_ca"\n' in text
    assert "guess" not in text


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_column_with_a_meaningless_name_is_told_by_its_dependences(tmp_path, capsys, is_shuffled):
    network = random_network(3, most_states=2)
    cases = sample(network, 5000, 1)
    column = cases.pop("N2")
    cases["mystery"] = np.random.default_rng(0).permutation(column) if is_shuffled else column
    rows = [",".join(cases), *(",".join(f"s{code}" for code in row) for row in zip(*cases.values(), strict=True))]
    (data := tmp_path / "cases.csv").write_text("\n".join(rows))
    assert pairs(bind(tmp_path, capsys, network, data)[1]) == ({} if is_shuffled else {"mystery": "N2"})


def test_numbers_are_never_taken_for_positions(tmp_path, capsys):
    (data := tmp_path / "cases.csv").write_text("Level\n1\n2\n2\n")
    _, network = bind(tmp_path, capsys, net(Level=["low", "high"]), data)
    assert network.sources[0].columns[0].values == ()
    assert errors(open_cases(network.sources[0], network, tmp_path))
