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
