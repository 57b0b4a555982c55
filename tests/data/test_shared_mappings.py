"""One `column` block for several nodes."""

import pytest

from bnlang.analysis import Workspace
from bnlang.data import open_cases
from bnlang.edits import apply
from bnlang.edits.bindings import relabel
from bnlang.syntax.formatter import format_text
from tests.data.helpers import codes, errors
from tests.ide.test_rename import check_every_rename

NODES = "".join(f"node {name} {{\n  states yes, no\n  table {{ 0.5, 0.5 }}\n}}\n\n" for name in "ABC")
MAPPING = '{\n    yes: "1"\n    no: "0"\n  }'


def compiled(folder, subjects, own='column C from "third" {\n    yes: "2"\n  }'):
    (folder / "d.csv").write_text("A,b,third\n1,0,2\n0,0,1\nyes,1,0\n")
    text = f'{NODES}group All {{ A, B, C }}\n\ndata d from "d.csv" {{\n  column {subjects} {MAPPING}\n  {own}\n}}\n'
    (folder / "net.bn").write_text(text)
    return Workspace().compile(folder / "net.bn", text).compilation


def read(folder, compilation):
    assert not compilation.errors
    cases = open_cases(compilation.network.sources[0], compilation.network, folder)
    assert not errors(cases)
    return codes(cases)


@pytest.mark.parametrize("subjects", ["A, B, C", "All"])
def test_a_mapping_serves_each_node_and_outlasts_renames(tmp_path, subjects):
    compilation = compiled(tmp_path, subjects)
    assert read(tmp_path, compilation) == {"A": [0, 1, 0], "B": [1, 1, 0], "C": [0, 0, 1]}
    assert f"  column {subjects} {MAPPING}" in format_text(compilation.text)
    check_every_rename(tmp_path / "net.bn")


def test_swapping_one_nodes_labels_leaves_the_others(tmp_path):
    compilation = compiled(tmp_path, "A, B, C")
    swap = {"yes": "no", "no": "yes"}
    text = apply(compilation.text, relabel(compilation, "d", {"A": swap, "C": swap}))
    swapped = Workspace().compile(tmp_path / "net.bn", text).compilation
    assert read(tmp_path, swapped) == {"A": [1, 0, 1], "B": [1, 1, 0], "C": [1, 1, 0]}


@pytest.mark.parametrize(
    ("subjects", "own", "message"),
    [
        ('A, B from "x"', "", "cannot share a column"),
        ("A, All", "", "listed twice"),
        ("A, Z", "", "no node"),
        ("A, B", 'column C { maybe: "1" }', "maybe"),
    ],
)
def test_mistakes(tmp_path, subjects, own, message):
    [error] = compiled(tmp_path, subjects, own).errors
    assert message in error.message
