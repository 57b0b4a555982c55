import pytest

import bnlang
from tests.support import ROOT, TOUR, random_network

PLANT = ROOT / "examples" / "plant" / "plant.bn"


def said(result):
    return [(found.rule, found.severity, found.nodes, found.message) for found in result.diagnostics]


def warned(result):
    return {(found.rule, *found.nodes) for found in result.diagnostics if found.severity == "warning"}


def test_a_net_in_memory_is_checked_as_its_file_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert said(bnlang.check(bnlang.load(TOUR))) == said(bnlang.check(TOUR))


def test_a_net_without_a_file_is_checked_against_a_frame():
    net = bnlang.Net(random_network(0))
    own = net.sample(2000)
    stuck = own.to_pydict() | {"N0": ["s0"] * 2000}
    assert bnlang.check(net).summary.startswith("6 nodes, no data")
    assert bnlang.check(net, data=own).ok
    assert any("N0" in found for found in warned(bnlang.check(net, data=stuck)))
    assert said(bnlang.check(net.with_sources(stuck))) == said(bnlang.check(net, data=stuck))


def test_what_is_no_net_is_named():
    with pytest.raises(bnlang.BnlangError, match="not a dict"):
        bnlang.check({})


def test_an_unmatched_label_raises_no_dispute_of_its_own():
    import pandas as pd

    frame = pd.read_csv(PLANT.with_name("shifts.csv"))
    true = warned(bnlang.check(PLANT))
    kept = set()
    for node in bnlang.load(PLANT).nodes.values():
        for state in node.states if node.name in frame and not node.cuts else ():
            result = bnlang.check(PLANT, frame.replace({node.name: {state: "mistyped"}}))
            assert result.diagnostics[0].rule == "unmatched-value"
            assert warned(result) <= true, (node.name, state)
            kept |= warned(result)
    assert kept == true  # disputes far from the column are still reported
