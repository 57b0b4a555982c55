"""`bnlang init` writes a net that compiles, binds to its data, and holds their frequencies."""

import sys

import numpy as np
import pytest

from bnlang.cli.app import run
from bnlang.compiler import read_network
from bnlang.data import open_cases


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(folder, columns, *options):
    rows = [columns, *zip(*columns.values(), strict=True)]
    text = "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    (folder / "my cases.csv").write_text(text, encoding="utf-8")
    assert run(["init", "my cases.csv", *options]) == 0
    network = read_network(folder / "my_cases.bn")
    cases = open_cases(network.sources[0], network, folder)
    assert cases.nodes == tuple(network.nodes)
    return network, cases


def test_states_cuts_and_notes(tmp_path, capsys):
    columns = {
        "": range(300),
        "patient id": range(0, 900, 3),
        "Smokes\nnow": ["no", "Yes", "NO ", "no", "NA"] * 60,
        "level": ["high", "low", "medium"] * 100,
        "grade": ["10", "2", "2.0", "-1"] * 75,
        "mass": np.random.default_rng(0).uniform(30, 120, 300).round(2),
        "else": ["None", "a, b", "<3\x1b", "else"] * 75,
        "constant": ["x"] * 300,
        "blank": [""] * 300,
    }
    network, cases = init(tmp_path, columns)
    assert {name: node.states for name, node in network.nodes.items()} == {
        "Smokes_now": ("Yes", "no"),
        "level": ("low", "medium", "high"),
        "grade": ("-1", "2", "10"),
        "mass": ("low", "medium", "high"),
        "else": ("<3\x1b", "a, b", "else", "None"),
    }
    assert network["Smokes_now"].distribution.rows.tolist() == [[0.25, 0.75]]
    assert all(cut == round(cut) for cut in network["mass"].cuts)
    assert abs(cases.family("mass", []).counts - 100).max() <= 20
    assert [problem.rule for problem in cases.problems] == ["unused-column"]
    assert capsys.readouterr().err.splitlines() == [
        'note: column "patient id" has another value in every row, and is left out',
        'note: column "constant" has only one value, and is left out',
        'note: column "blank" is empty, and is left out',
    ]


def test_cuts_leave_no_state_empty_when_most_values_are_equal(tmp_path):
    _, cases = init(tmp_path, {"rain": [0] * 180 + [0.001 * step for step in range(1, 21)]}, "--bins", "5")
    assert cases.family("rain", []).counts.min() > 0


def test_weights_and_rare_states(tmp_path):
    columns = {"A": ["x", "y", "unsure"], "n": [999_998, 2, 7]}
    network, _ = init(tmp_path, columns, "--weight", "n", "--missing", "unsure")
    assert network["A"].distribution.rows[0] == pytest.approx([0.999998, 0.000002], rel=1e-9)


def test_a_net_is_overwritten_only_by_force(tmp_path):
    (tmp_path / "cases.csv").write_text("A\nx\ny\n")
    (tmp_path / "nets").mkdir()
    (target := tmp_path / "nets" / "a.bn").write_text("mine")
    assert run(["init", "cases.csv", "-o", "nets/a.bn"]) == 2
    assert target.read_text() == "mine"
    assert run(["init", "cases.csv", "-o", "nets/a.bn", "--force"]) == 0
    assert read_network(target).sources[0].path == "../cases.csv"


def test_learn_finds_a_chain(tmp_path):
    rng = np.random.default_rng(0)
    a = rng.random(2000) < 0.5
    b = a ^ (rng.random(2000) < 0.1)
    c = b ^ (rng.random(2000) < 0.2)
    network, _ = init(tmp_path, {"A": a, "B": b, "C": c, "D": rng.random(2000) < 0.5}, "--learn")
    assert {frozenset(link) for link in network.links} == {frozenset("AB"), frozenset("BC")}
    assert run(["check", "my_cases.bn"]) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_text_is_refused(tmp_path, capsys):
    (data := tmp_path / "\udcfe.csv").write_text("A\nx\ny\n")
    assert run(["init", str(data), "-o", str(tmp_path / "net.bn")]) == 2
    assert "not UTF-8" in capsys.readouterr().err
    assert not (tmp_path / "net.bn").exists()
