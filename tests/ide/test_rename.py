import shutil

import numpy as np
import pytest

from bnlang.analysis import Workspace
from bnlang.data import open_cases
from bnlang.edits import apply
from bnlang.errors import BnlangError
from bnlang.ide.mentions import mention_at, mentions
from bnlang.ide.rename import rename
from bnlang.syntax.occurrences import occurrences
from tests.ide.marked import compiled
from tests.support import TOUR

NODES = """
node Site { states north, south
  table { 0.5, 0.5 } }
node Wet { states yes, no
  parents Site
  table { else: 0.5, 0.5 } }
node Hidden { states yes, no
  table { 0.5, 0.5 } }
"""


def renamed(analysis, target, name):
    return Workspace().compile(analysis.path, apply(analysis.compilation.text, rename(analysis, target, name).edits))


def meaning(analysis):
    """The net's numbers and its coded cases, without any names."""
    assert not analysis.compilation.errors
    network = analysis.network
    cases = open_cases(network.sources[0], network, analysis.path.parent)
    (batch,) = cases.batches()
    assert not [problem for problem in cases.problems if problem.severity == "error"]
    return (
        [node.distribution.dense for node in network.nodes.values()],
        [batch.columns.get(name) for name in network.nodes],
    )


def check_every_rename(path):
    analysis = Workspace().compile(path, path.read_text())
    expected = meaning(analysis)
    for target in [each for each in occurrences(analysis.compilation.tree) if each.declares]:
        result = renamed(analysis, target, 'a "new" name')
        np.testing.assert_equal(meaning(result), expected)
        (again,) = [each for each in occurrences(result.compilation.tree) if each.declares and "new" in each.name]
        np.testing.assert_equal(meaning(renamed(result, again, target.name)), expected)


def test_no_rename_in_the_tour_changes_its_meaning(tmp_path):
    shutil.copytree(TOUR.parent, tmp_path, dirs_exist_ok=True)
    check_every_rename(tmp_path / TOUR.name)


@pytest.mark.parametrize(
    ("header", "cells", "block"),
    [
        ("site,WET", ("North", "south"), ""),
        ("site,WET", ("north", "south"), '{ column Wet { yes: "no"\n no: "yes" } }'),
        ("site,WET", ("north", "south"), '{ ignore Wet where "site" = "north" }'),
        ("at,WET", ("N", "south"), '{\n column Site from "at" { north: "N" }\n ignore Wet where "Site" = "north"\n}'),
    ],
)
def test_no_rename_unbinds_the_data(tmp_path, header, cells, block):
    (tmp_path / "d.csv").write_text(f"{header}\n{cells[0]},yes\n{cells[1]},no\n{cells[1]},yes\n")
    (tmp_path / "net.bn").write_text(f'data d from "d.csv" {block}{NODES}')
    check_every_rename(tmp_path / "net.bn")


def test_a_half_written_statement_is_renamed_too(tmp_path):
    broken = "queries q {\n  P(Wet = yes | Hidden = yes, Site\n}\nnode B {\n  parents Wet\n  table {\n    yes: ,\n"
    analysis, offset = compiled(tmp_path, NODES.replace("states yes", "states $yes", 1) + broken)
    text = renamed(analysis, mention_at(analysis.compilation, offset), "si").compilation.text
    assert text.endswith(broken.replace("Wet = yes", "Wet = si").replace("yes: ,", "si: ,"))
    target = mention_at(analysis.compilation, analysis.compilation.text.index("Site\n}"))
    assert len(mentions(analysis.compilation, target)) == 3


def test_data_that_cannot_be_read_now_stay_bound(tmp_path):
    analysis, offset = compiled(tmp_path, 'data d from "absent.csv"' + NODES.replace("node Wet", "node $Wet"))
    assert (
        'column Damp from "Wet"' in renamed(analysis, mention_at(analysis.compilation, offset), "Damp").compilation.text
    )


@pytest.mark.parametrize(
    ("head", "name", "cause"),
    [("", "Site", "taken"), ("", " ", "empty"), ("", "a\nb", "line break"), ('data d from "d" {', "X", "syntax error")],
)
def test_refusals(tmp_path, head, name, cause):
    analysis, offset = compiled(tmp_path, head + NODES.replace("node Wet", "node $Wet"))
    with pytest.raises(BnlangError, match=cause):
        rename(analysis, mention_at(analysis.compilation, offset), name)


@pytest.mark.parametrize(
    ("cells", "block", "name", "added"),
    [
        ("Yes\nno", "", "si", ['si: "yes"']),
        ("no\nno", "", "si", []),
        ("Y\nno", '{ column Wet { yes: "Y" } }', "si", []),
        ("yes\nno", "", "YES", []),
        ("yes\nno", "", "NA", ['NA: "yes"']),
        ("NA\nno", "", "NA", ['missing "NA" in Wet']),
    ],
)
def test_only_cells_that_exist_are_bound(tmp_path, cells, block, name, added):
    (tmp_path / "d.csv").write_text(f"Wet\n{cells}\n")
    analysis, offset = compiled(tmp_path, f'data d from "d.csv" {block}' + NODES.replace("yes", "$yes", 1))
    result = renamed(analysis, mention_at(analysis.compilation, offset), name)
    np.testing.assert_equal(meaning(result), meaning(analysis))
    head = result.compilation.text.partition("node Site")[0].splitlines()[1:]
    assert [line.strip() for line in head if '"' in line] == added
