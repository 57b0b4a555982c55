"""The tables beside a misread column are tested through its confusion matrix."""

import numpy as np
import pytest

from tests.audit.mill import MILL, check, draw, edited, of_rule, scramble, warned

WRONG_ROW = ("no, night: 0.3, 0.7", "no, night: 0.6, 0.4")


def swapped(columns):
    columns["Wear"] = np.where(columns["Wear"] == "yes", "no", "yes")


def noisy(columns):
    scramble(columns, "Wear", 0.3, seed=99)


@pytest.mark.parametrize("damage", [swapped, noisy])
@pytest.mark.parametrize("accept", ["", 'accept disputed-node Wear because "known"'])
def test_a_wrong_row_beside_a_misread_column_is_found(tmp_path, damage, accept):
    damage(columns := draw())
    checked = check(tmp_path, edited(WRONG_ROW) + accept, columns)
    assert sorted(warned(checked)) == [("disputed-node", "Wear"), ("disputed-table", "Dust")][bool(accept) :]
    (row,) = of_rule(checked, "disputed-table")[0].evidence["rows"]
    assert row["counts"][0] / row["size"] == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("damage", [swapped, noisy])
@pytest.mark.parametrize("seed", range(4))
def test_sound_neighbours_are_tested_and_silent(tmp_path, damage, seed):
    damage(columns := draw(seed=seed))
    checked = check(tmp_path, MILL, columns)
    assert warned(checked) == [("disputed-node", "Wear")]
    assert "behaves as if" in checked.diagnostics[0].message
    assert not of_rule(checked, "untested")


@pytest.mark.parametrize("damage", [swapped, noisy])
@pytest.mark.parametrize("seed", range(3))
def test_two_misread_columns_that_share_a_table_are_two_causes(tmp_path, damage, seed):
    damage(columns := draw(seed=seed))
    scramble(columns, "Heat", 0.3)
    assert sorted(warned(check(tmp_path, MILL, columns))) == [("disputed-node", "Heat"), ("disputed-node", "Wear")]


@pytest.mark.parametrize("damage", [swapped, noisy])
def test_a_missing_link_into_a_misread_columns_child_is_one_warning(tmp_path, damage):
    # The counts can only see it backwards, and would then want a link from Noise to Season too.
    above = "node Season {\n  states wet, dry\n  table { 0.5, 0.5 }\n}\n"
    above += "node Fan {\n  states on, off\n  parents Season\n  table {\n    wet: 0.2, 0.8\n    dry: 0.8, 0.2\n  }\n}\n"
    stated = "parents Wear\n  table {\n    yes: 0.9, 0.1\n    no: 0.15, 0.85"
    true = "parents Wear, Fan\n  table {\n    yes, on: 0.99, 0.01\n    yes, off: 0.81, 0.19\n"
    true += "    no, on: 0.29, 0.71\n    no, off: 0.01, 0.99"
    damage(columns := draw(above + edited((stated, true))))
    found = warned(check(tmp_path, above + MILL, columns))
    assert sorted(found) == [("disputed-node", "Wear"), ("missing-link", "Fan", "Noise")]
