"""Empty cells cost no more cases than they must, and a verdict says how it goes with the count beside it."""

import numpy as np
import pyarrow as pa
import pytest

import bnlang
from bnlang.analysis.sources import load
from bnlang.compiler import compile_query
from bnlang.scoring.answers import answer
from tests.audit.mill import MILL, check, draw, edited, of_rule, warned
from tests.support import SHARED, needs_shared

LOUD_AT_NIGHT = (
    "parents Wear\n  table {\n    yes: 0.9, 0.1\n    no: 0.15, 0.85",
    "parents Wear, Shift\n table {\n yes, *: 0.9, 0.1\n no, day: 0.01, 0.99\n no, night: 0.29, 0.71",
)


def skipped(columns):
    """Nobody listens to a mill that has stopped."""
    return columns | {"Noise": np.where(columns["Stop"] == "yes", None, columns["Noise"])}


def said(path, text, columns=None):
    frame = columns and pa.table({name: pa.array(cells, pa.string()) for name, cells in columns.items()})
    network, sources = load(path, frame)
    return next(iter(answer(network, compile_query(network, text), sources)[0].by_source.values()))


@pytest.fixture
def mill(tmp_path):
    (tmp_path / "mill.bn").write_text(MILL)
    return tmp_path / "mill.bn"


@pytest.mark.parametrize("seed", range(4))
def test_a_skip_pattern_is_silent(tmp_path, seed):
    asked = MILL + "queries q {\n P(Noise | Shift)\n P(Load | Noise) }"
    assert not check(tmp_path, asked, skipped(draw(cases=20_000, seed=seed))).diagnostics


def test_a_count_that_gaps_bias_is_explained_by_the_nets_own_figure(mill):
    found = said(mill, "P(Noise = loud | Shift = night)", skipped(draw(cases=20_000)))
    exact = bnlang.load(mill).posterior("Noise", {"Stop": "no"})["loud"]
    assert found.stated.probability - found.frequency > 0.1
    assert found.verdict == "agreed"
    assert found.why.endswith(f"which depend on Stop, so the net expects it to be {exact:.3g}")


def test_gaps_do_not_excuse_a_count_that_they_cannot_explain(mill):
    found = said(mill, "P(Noise = loud | Shift = night)", skipped(draw(edited(LOUD_AT_NIGHT), 20_000)))
    assert found.verdict == "disputed"
    assert "it is the count that differs" in found.why


def test_a_count_that_cannot_be_tested_says_so(mill):
    columns = skipped(draw())
    columns["Stop"][::10] = None
    assert said(mill, "P(Noise = loud)", columns).why.endswith("so it is not tested")


def test_a_far_count_is_not_agreed_however_loose_the_net(mill):
    mill.write_text(MILL + "network { ess 5 }")
    found = said(mill, "P(Noise = loud | Shift = night)", draw(edited(LOUD_AT_NIGHT), 20_000))
    assert (found.verdict, "`ess`" in found.why) == ("undecided", True)


@needs_shared
def test_all_the_flights_are_used():
    path = SHARED / "real" / "flights.bn"
    checked = bnlang.check(path)
    assert ("missing-link", "Visib", "ArrDelay") in warned(checked)
    assert not of_rule(checked, "untested")
    found = said(path, "P(ArrDelay = late | Visib = low)")
    assert found.verdict != "agreed"
    assert found.why
