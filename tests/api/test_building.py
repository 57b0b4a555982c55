import numpy as np
import pytest

import bnlang
from tests.support import TOUR

WET = {("yes", "on"): [0.99, 0.01], ("yes", "off"): [0.9, 0.1], ("no", "on"): [0.8, 0.2], ("no", "off"): [0, 1]}


@pytest.fixture
def lawn():
    return (
        bnlang.Net()
        .with_node("Rain", ["yes", "no"], table=[0.2, 0.8], ess=30)
        .with_node("Hose", ["on", "off"], table={"off": 0.6, "on": 0.4})
        .with_node("Wet", ["yes", "no"], ["Rain", "Hose"], WET)
    )


def test_a_built_net_answers_and_survives_as_text(lawn):
    wet = 0.2 * (0.4 * 0.99 + 0.6 * 0.9) + 0.8 * 0.4 * 0.8
    again = bnlang.loads(bnlang.dumps(lawn))
    assert again.posterior("Wet")["yes"] == pytest.approx(wet)
    assert again.table("Rain").ess == 30
    assert not lawn.diff(again).changes


def test_a_derived_net_leaves_the_first_alone(lawn):
    dry = lawn.with_node("Rain", table=[0, 1])
    assert (dry.posterior("Wet")["yes"], lawn.table("Rain")["yes"]) == (pytest.approx(0.32), 0.2)
    assert list(lawn.without_node("Wet").nodes) == ["Rain", "Hose"]


def test_labelled_tables_are_read_by_their_labels(lawn):
    pytest.importorskip("pandas")
    table = lawn.table("Wet")
    assert table.dims == ("Rain", "Hose", "Wet")
    assert table["no", "on", "yes"] == table.to_pandas().loc[("no", "on"), "yes"] == 0.8
    for given in table, table.to_pandas().iloc[::-1, ::-1]:
        swapped = lawn.with_node("Wet", parents=["Hose", "Rain"], table=given)
        np.testing.assert_array_equal(swapped.table("Wet"), table.values.transpose(1, 0, 2))
    assert not lawn.diff(lawn.with_node("Rain", table=lawn.table("Rain").to_pandas(), ess=30)).changes


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda net: net.with_node("Rain", table=[0.5, 0.6]), "sums to"),
        (lambda net: net.with_node("Rain", parents="Wet", table=[[0.5, 0.5]] * 2), "cycle"),
        (lambda net: net.with_node("Rain", ["a", "b"]), "other states"),
        (lambda net: net.with_node("Wet", parents="Rain"), "needs a table"),
        (lambda net: net.with_node("Wet", table=np.full((2, 4), 0.5)), "shape"),
        (lambda net: net.with_node("Wet", table=dict(list(WET.items())[1:])), "no row for Rain = yes, Hose = on"),
        (lambda net: net.with_node("Mud", ["a", "b"], "Wat", [[1, 0]] * 2), "no node Wat"),
        (lambda net: net.with_node("Rain", ess=0), "above 0"),
        (lambda net: net.with_node("Rain", cuts=[1, 2]), "1 cuts"),
        (lambda net: net.without_node("Rain"), "parent of `Wet`"),
        (lambda net: bnlang.load(TOUR).without_node("XRay"), "XRay"),
        (lambda net: bnlang.loads("node A {"), "net:1"),
    ],
)
def test_mistakes_are_named(lawn, change, said):
    with pytest.raises(bnlang.BnlangError) as raised:
        change(lawn)
    assert said in str(raised.value)


def test_nets_from_pgmpy(lawn):
    models = pytest.importorskip("pgmpy.models")
    frame = lawn.with_node("Hose", table=[0.9, 0.1]).sample(3000).to_pandas()
    found = bnlang.check(bnlang.from_pgmpy(lawn.to_pgmpy()), data=frame).diagnostics
    assert [each.nodes for each in found if each.severity == "warning"] == [["Hose"]]
    with pytest.raises(bnlang.BnlangError, match="DynamicBayesianNetwork"):
        bnlang.from_pgmpy(models.DynamicBayesianNetwork([(("A", 0), ("A", 1))]))
