"""Dependence that finer bins of a raw column explain is one finding, whose fix settles it."""

import numpy as np
import pytest

import bnlang
from bnlang.analysis.workspace import Workspace
from bnlang.cli.app import run
from bnlang.compiler import read_network
from bnlang.edits import apply
from tests.audit.mill import warned

NET = """data d from "d.csv"
node Ill {
  states yes, no
  table { 0.4, 0.6 }
}
node Fever {
  states STATES
  cuts CUTS
  parents Ill
  table {
    yes: ILL  # from the ward's book
    no: WELL
  }
}
node Sweat {
  states yes, no
  parents Fever
  table {
    high: SWEAT_HIGH, rest  # seen at night
    else: SWEAT_LOW, rest
  }
}
node Thirst {
  states yes, no
  parents Fever
  table {
    low: THIRST_LOW, rest
    high: THIRST_HIGH, rest
  }
}
"""


def write(folder, steps, cut, descending=False, noise=0.0, direct=0.0):
    """Both symptoms grow at each of the `steps`. The net's numbers are right for its own cut."""
    rng, size = np.random.default_rng(0), 8000
    ill = rng.random(size) < 0.4
    true = rng.normal(37.2 + 1.5 * ill, 0.9).round(1)
    level = np.searchsorted(steps, true, side="right") / len(steps)
    sweat, thirst = rng.random(size) < 0.05 + 0.7 * level + direct * ill, rng.random(size) < 0.1 + 0.8 * level
    fever = np.where(rng.random(size) < noise, rng.permutation(true), true)
    words = [np.where(each, "yes", "no") for each in (ill, sweat, thirst)]
    rows = [("Ill", "Sweat", "Thirst", "Fever"), *zip(*words, fever.astype(str), strict=True)]
    (folder / "d.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    high = true >= cut
    first = high if descending else ~high
    words = {"STATES": "high, low" if descending else "low, high", "CUTS": f"{cut}{' descending' * descending}"}
    words |= {"ILL": f"{first[ill].mean():.3f}, rest", "WELL": f"{first[~ill].mean():.3f}, rest"}
    for name, column in (("SWEAT", sweat), ("THIRST", thirst)):
        words |= {f"{name}_HIGH": f"{column[high].mean():.3f}", f"{name}_LOW": f"{column[~high].mean():.3f}"}
    text = NET
    for word, value in words.items():
        text = text.replace(word, value)
    (folder / "net.bn").write_text(text)
    return folder / "net.bn"


def fixed(net):
    analysis = Workspace().analyse(net, net.read_text())
    net.write_text(apply(net.read_text(), analysis.fixes(analysis.diagnostics[0])[0].edits))
    return read_network(net)


@pytest.mark.parametrize("descending", [False, True])
def test_a_misplaced_cut_is_moved(tmp_path, descending):
    net = write(tmp_path, [38.5], 37.5, descending)
    assert warned(bnlang.check(net)) == [("coarse-cuts", "Fever")]
    fever = fixed(net)["Fever"]
    assert (fever.cuts, fever.descending) == ((38.5,), descending)
    assert {found[0] for found in warned(bnlang.check(net))} <= {"disputed-table", "rough-numbers"}


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(("cut", "new"), [(37, "high_from_38_5"), (38.5, "low_from_37")])
def test_a_state_is_split_and_nothing_is_left(tmp_path, descending, cut, new):
    net = write(tmp_path, [37, 38.5], cut, descending)
    assert warned(bnlang.check(net)) == [("coarse-cuts", "Fever")]
    before, after = read_network(net)["Fever"], fixed(net)["Fever"]
    assert after.cuts == (37, 38.5)
    assert after.states[after.state_at(37 + 38.5 - cut)] == new
    old = new.partition("_")[0]
    pieces = after.distribution.rows[:, [after.states.index(old), after.states.index(new)]]
    assert pieces.sum(1) == pytest.approx(before.distribution.rows[:, before.states.index(old)], abs=0.002)
    assert warned(bnlang.check(net)) == []
    assert "# seen at night" in net.read_text()
    assert "# from the ward's book" in net.read_text()


def test_take_keeps_the_states(tmp_path):
    net = write(tmp_path, [37, 38.5], 37)
    assert run(["revise", str(net), "--take", "--write"]) == 0
    assert read_network(net)["Fever"].states == ("low", "high")
    assert warned(bnlang.check(net)) == []


def test_good_cuts_are_left_alone(tmp_path):
    assert warned(bnlang.check(write(tmp_path, [38], 38))) == []


def test_a_real_link_is_not_blamed_on_the_cuts(tmp_path):
    assert warned(bnlang.check(write(tmp_path, [38], 38, direct=0.2))) == [("missing-link", "Ill", "Sweat")]


def test_random_readings_are_not_blamed_on_the_cuts(tmp_path):
    assert warned(bnlang.check(write(tmp_path, [38], 38, noise=0.3))) == [("disputed-node", "Fever")]


def test_given_cuts_can_be_accepted(tmp_path):
    net = write(tmp_path, [37, 38.5], 37)
    net.write_text(net.read_text() + 'accept coarse-cuts Fever because "guideline"\n')
    assert warned(bnlang.check(net)) == []
