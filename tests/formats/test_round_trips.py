"""What an author did in another tool comes back after a trip through .bn."""

import re
from xml.etree import ElementTree

import pytest

from bnlang import formats
from bnlang.compiler import Compiler
from bnlang.model import Box
from bnlang.syntax.formatter import format_text
from tests.formats.pump import SAMPLES, assert_same, edited
from tests.support import SHARED, TOUR, needs_shared

GENIE = """\
<smile version="1.0" id="well"><nodes>
  <cpt id="Rain"><state id="dry" /><state id="some" /><state id="much" />
    <intervals>0 0 5 40</intervals><probabilities>0.5 0.3 0.2</probabilities></cpt>
  <cpt id="Depth"><state /><state /><intervals>-inf 3 9</intervals><probabilities>0.5 0.5</probabilities></cpt>
  <deterministic id="Wet"><state id="yes" /><state id="no" />
    <parents>Rain</parents><resultingstates>no yes yes</resultingstates></deterministic>
</nodes><extensions><genie version="1.0" name="well">
  <node id="Rain"><name>Rain (mm)</name><position>11 20 90 61</position><comment>In a day.</comment></node>
  <submodel id="Ground"><name>The ground</name><position>200 20 300 70</position>
    <node id="Depth"><name>Depth</name><position>11 20 90 61</position></node>
    <submodel id="Top"><name>Top</name><position>10 200 110 250</position>
      <node id="Wet"><name>Wet soil</name><position>30 30 150 80</position></node>
    </submodel>
  </submodel>
</genie></extensions></smile>
"""


def through_bn(source, tmp_path, extension):
    formats.convert(source, tmp_path / "trip.bn", force=True)
    formats.convert(tmp_path / "trip.bn", tmp_path / "trip.npz")
    formats.convert(tmp_path / "trip.npz", tmp_path / f"trip{extension}")
    return tmp_path / f"trip{extension}"


def authored(path):
    """Read without bnlang: each node's kind and intervals, and each box's title, position and submodel."""
    root = ElementTree.parse(path).getroot()
    kinds = {
        node.get("id"): (node.tag, node.findtext("intervals"), [state.get("id") for state in node.findall("state")])
        for node in root.find("nodes")
    }
    boxes = {
        box.findtext("name"): (box.tag, box.findtext("position"), sheet.findtext("name"))
        for sheet in root.find("extensions").iter()
        for box in sheet
        if box.tag in ("node", "submodel")
    }
    return kinds, boxes


def test_genie_gets_back_titles_positions_submodels_intervals_and_deterministic_nodes(tmp_path):
    (tmp_path / "well.xdsl").write_text(GENIE)
    back = through_bn(tmp_path / "well.xdsl", tmp_path, ".xdsl")
    assert authored(back) == authored(tmp_path / "well.xdsl")
    assert_same(formats.read(back), formats.read(tmp_path / "well.xdsl"))
    text = (tmp_path / "trip.bn").read_text()
    assert (
        '## In a day.\nnode Rain {\n  title "Rain (mm)"\n  states dry, some, much\n  cuts > 0, 5 from 0 to 40\n' in text
    )
    assert 'group "The ground" { Depth, Wet }\ngroup Top { Wet }\n\nlayout {\n  Rain:  ' in text
    assert format_text(text) == text


@needs_shared
@pytest.mark.parametrize("name", ["agrum__benefits", "baylib__Animals", "baylib__Credit", "problog__alarm"])
def test_files_that_genie_saved_come_back(name, tmp_path):
    source = SHARED / "formats" / f"{name}.xdsl"
    assert authored(through_bn(source, tmp_path, ".xdsl")) == authored(source)


@pytest.mark.parametrize("extension", [".dne", ".net"])
def test_netica_and_hugin_keep_titles_positions_and_intervals(tmp_path, extension):
    (tmp_path / "well.xdsl").write_text(
        re.sub("</?submodel[^>]*>", "", GENIE).replace("11 20 90 61", "0 300 80 340", 1)
    )
    network = formats.read(tmp_path / "well.xdsl")
    formats.write(network, tmp_path / f"well{extension}")
    back = formats.read(through_bn(tmp_path / f"well{extension}", tmp_path, extension))
    assert (back["Rain"].title, back["Rain"].doc, back["Rain"].ends) == ("Rain (mm)", "In a day.", (0, 40))
    assert back["Rain"].cuts == network["Rain"].cuts
    rain, wet = back.layout["Rain"], back.layout["Wet"]
    assert (wet.x - rain.x, wet.y - rain.y) == (50, -265)


@pytest.mark.parametrize("extension", [".xdsl", ".dne", ".net"])
def test_a_net_that_nobody_placed_gains_no_layout(tmp_path, extension):
    assert formats.read(through_bn(TOUR, tmp_path, extension)).layout == {}


@pytest.mark.parametrize("extension", [".xdsl", ".dne"])
def test_renamed_nodes_come_back(tmp_path, extension):
    names = ["Blood pressure", "Größe", "2nd dose", "a-b", "a_b", "x" * 40]
    text = "".join(f'## Mine.\nnode "{name}" {{\n states a, b\n table {{ 0.5, 0.5 }}\n}}\n' for name in names)
    text += 'node "Risk %" {\n title "The risk"\n states a, b\n parents "a-b"\n table { else: 0.5, 0.5 }\n}\n'
    network = Compiler().compile(text).network
    formats.write(network, tmp_path / f"a{extension}")
    back = formats.read(tmp_path / f"a{extension}")
    assert_same(network, back)
    assert [(node.title, node.doc) for node in back.nodes.values()] == [("", "Mine.")] * 6 + [("The risk", "")]


def test_a_title_is_not_taken_for_a_name(read):
    assert list(read(".xdsl", GENIE.replace("Rain (mm)", "Rain?"))[0].nodes) == ["Rain", "Depth", "Wet"]


def test_groups_that_overlap_are_reported(tmp_path):
    text = "".join(f"node {name} {{\n states a, b\n table {{ 0.5, 0.5 }}\n}}\n" for name in "ABC")
    notes = formats.write(Compiler().compile(text + "group G { A, B }\ngroup H { B, C }").network, tmp_path / "a.xdsl")
    assert notes == ["a node is in one submodel at most, so these groups are not kept: `H`"]
    assert formats.read(tmp_path / "a.xdsl").groups == {"G": ("A", "B")}


def test_convert_says_who_misreads_xdsl(tmp_path):
    notes = formats.convert(SAMPLES / "pump.bif", tmp_path / "a.xdsl")[1]
    assert any(note.startswith("pyAgrum misreads") for note in notes)
    (tmp_path / "well.xdsl").write_text(GENIE)
    notes = formats.convert(tmp_path / "well.xdsl", tmp_path / "b.xdsl")[1]
    assert [note.split()[0] for note in notes if "give it a .bif" in note] == ["pgmpy"]


@pytest.mark.parametrize(
    ("levels", "states"),
    [
        ("0, 0, 5, 10", [0, 1, 2, 2]),
        ("0, 5, 5, 10", [0, 0, 1, 2]),
        ("0, 5, 10, 10", [0, 0, 1, 2]),
        ("10, 5, 0, 0", [2, 1, 0, 0]),
    ],
)
def test_an_interval_of_one_point_holds_that_point_alone(read, tmp_path, levels, states):
    read(*edited("pump.dne", "0, 2, 10.5, INFINITY", levels))
    back = through_bn(tmp_path / "net.dne", tmp_path, ".dne")
    assert f"levels = ({levels});" in back.read_text()
    age = formats.read(tmp_path / "trip.bn")["Age"]
    assert [age.state_at(number) for number in (0, 1e-9, 5, 10)] == states


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("B: 1, 2", "there is no node"),
        ("A: 1", "two numbers"),
        ("A: 1, 2, -3, 4", "a size must"),
        ("A: 1, 2\nA: 1, 2", "twice"),
    ],
)
def test_a_mistake_in_a_layout_is_named(line, message):
    compiler, node = Compiler(), "node A {\n states a, b\n table { 0.5, 0.5 }\n}\n"
    assert compiler.compile(node + "layout { A: -1, 2 }").network.layout == {"A": Box(-1, 2)}
    assert compiler.compile(node.replace("A", "C") + "layout { A: -1, 2 }").errors
    (error,) = compiler.compile(f"{node}layout {{\n{line}\n}}").errors
    assert message in error.message
