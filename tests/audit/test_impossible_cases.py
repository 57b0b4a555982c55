"""A few cases that a 0 forbids are cited, and hide nothing."""

import numpy as np
import pytest

import bnlang
from bnlang import formats
from bnlang.analysis.sources import load
from bnlang.analysis.workspace import Workspace
from bnlang.edits import apply
from tests.audit.mill import check, draw, edited, of_rule, scramble, warned
from tests.support import SHARED, needs_shared

ZEROS = (("cool: 0.05, 0.95", "cool: 0, 1"), ("yes: 0.9, 0.1\n    no: 0.15", "yes: 1, 0\n    no: 0.15"))
CERTAIN = edited(*ZEROS)


def mistyped(count, cases=6000):
    """Wear is `yes` where both its own table and that of Noise forbid it."""
    columns = draw(CERTAIN, cases)
    rows = np.flatnonzero((columns["Heat"] == "cool") & (columns["Noise"] == "quiet"))[:count]
    columns["Wear"][rows] = "yes"
    return columns, rows + 1


def test_a_cell_that_two_tables_forbid_is_one_finding_with_its_lines(tmp_path):
    columns, rows = mistyped(3)
    checked = check(tmp_path, CERTAIN, columns)
    assert warned(checked) == [("impossible-case", "Wear")]
    (found,) = of_rule(checked, "impossible-case")
    assert found.evidence["lines"] == rows.tolist()
    assert all(f"row {row}" in str(each) for row, each in zip(rows, found.related, strict=True))
    assert found.label == f"3 of {(columns['Heat'] == 'cool').sum():,} cases are yes, against 0"
    assert "worth" not in checked.summary


@pytest.mark.parametrize("accepted", [False, True])
def test_the_same_table_and_its_children_are_still_tested(tmp_path, accepted):
    belief = edited(*ZEROS, ("warm: 0.4, 0.6", "warm: 0.7, 0.3"), ("yes, *: 0.8, 0.2", "yes, *: 0.5, 0.5"))
    belief += 'accept impossible-case Wear because "typos"' * accepted
    expected = {("disputed-table", "Wear"), ("disputed-table", "Dust"), ("impossible-case", "Wear")}
    assert sorted(warned(check(tmp_path, belief, mistyped(2)[0]))) == sorted(expected)[: 3 - accepted]


@pytest.mark.parametrize("accept", ["", 'accept impossible-case Noise because "typos"'])
def test_many_forbidden_cases_dispute_the_table(tmp_path, accept):
    assert warned(check(tmp_path, edited(ZEROS[1]) + accept, draw())) == [("disputed-table", "Noise")]


def test_a_few_that_are_much_of_their_row_dispute_the_table(tmp_path):
    columns = draw(edited(("yes: 0.9, 0.1\n    no: 0.15", "yes: 0.7, 0.3\n    no: 0.15")), 50)
    assert 3 <= ((columns["Wear"] == "yes") & (columns["Noise"] == "quiet")).sum() < 10
    assert warned(check(tmp_path, edited(ZEROS[1]), columns)) == [("disputed-table", "Noise")]


def test_an_accepted_table_covers_its_forbidden_cases(tmp_path):
    columns = draw(belief := edited(ZEROS[1]))
    columns["Noise"][np.flatnonzero(columns["Wear"] == "yes")[0]] = "quiet"
    assert not check(tmp_path, belief + 'accept disputed-table Noise because "known"', columns).diagnostics


def test_a_misread_column_explains_its_impossible_cases(tmp_path):
    belief = edited(
        ("low: 0.7, 0.2, 0.1", "low: 0.997, 0.003, 0"),
        ("low, high\n  table { 0.6, 0.4", "low, high\n  table { 0.01, 0.99"),
    )
    columns = draw(belief)
    scramble(columns, "Heat", 0.15)
    assert 0 < ((columns["Load"] == "low") & (columns["Heat"] == "hot")).sum() < 10
    assert warned(check(tmp_path, belief, columns)) == [("disputed-node", "Heat")]


def saved(folder, columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    (folder / "d.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    (folder / "mill.bn").write_text(CERTAIN + 'data d from "d.csv"\n')
    return folder / "mill.bn"


def test_setting_aside_empties_those_cells_alone(tmp_path):
    net = saved(tmp_path, mistyped(3)[0])
    analysis = Workspace().analyse(net, net.read_text())
    net.write_text(apply(net.read_text(), analysis.fixes(analysis.diagnostics[0])[1].edits))
    assert 'ignore Wear where "Wear" = "yes" and "Heat" = "cool"' in net.read_text()
    assert not bnlang.check(net).diagnostics
    network, (source,) = load(net)
    assert {name: count for name, count in source.cases.missing.items() if count} == {"Wear": 3}
    for suffix in (".bn", ".npz"):
        formats.write(network, copy := tmp_path / f"copy{suffix}")
        assert formats.read(copy).sources[0].ignores == network.sources[0].ignores


def test_softening_changes_every_zero_that_the_cases_meet_and_nothing_else(tmp_path):
    columns, _ = mistyped(1)
    net = saved(tmp_path, columns)
    analysis = Workspace().analyse(net, net.read_text())
    soften = analysis.fixes(analysis.diagnostics[0])[0]
    net.write_text(apply(net.read_text(), soften.edits))
    assert not of_rule(bnlang.check(net), "impossible-case")
    changed = [new for old, new in zip(CERTAIN.splitlines(), net.read_text().splitlines(), strict=False) if old != new]
    cool, worn = ([float(each) for each in line.split(":")[1].split(",")] for line in changed)
    assert cool[0] == pytest.approx(1 / (columns["Heat"] == "cool").sum(), rel=0.03)
    assert worn[1] == pytest.approx(1 / (columns["Wear"] == "yes").sum(), rel=0.03)


@needs_shared
def test_two_typos_beside_a_wrong_row():
    checked = bnlang.check(SHARED / "faults" / "two-typos.bn")
    assert sorted(warned(checked)) == [("disputed-table", "PropCost"), ("impossible-case", "ThisCarCost")]
