import re
from itertools import combinations
from xml.etree import ElementTree

import pytest

from bnlang.cli.app import run
from bnlang.compiler import Compiler
from bnlang.model import Link
from bnlang.report.figures import DISPUTED_FILL, abbreviations
from bnlang.report.graph import Badge, Marks, Picture
from bnlang.report.layout import NODE_HEIGHT, lay_out
from tests.report.support import PAIR, PLANT, write
from tests.support import random_network

TOO_MANY = "".join(f"node N{index} {{ states a, b\n table {{ 0.5, 0.5 }} }}\n" for index in range(2001))


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_200_nodes_stand_apart_with_parents_above_children():
    network = random_network(seed=1, size=200)
    centres = lay_out(dict.fromkeys(network.nodes, 50), network.links).centres
    assert all(centres[parent][1] > centres[child][1] for parent, child in network.links)
    for (x, y), (other_x, other_y) in combinations(centres.values(), 2):
        assert abs(x - other_x) >= 50 or abs(y - other_y) >= NODE_HEIGHT


def test_suggested_links_may_close_a_cycle():
    network = random_network(seed=1, size=3, most_parents=0)
    marks = Marks(
        dict.fromkeys([Link("N0", "N1"), Link("N1", "N0")], "suggested"),
        {Link("N0", "N1"): [Badge("1", "#a", "red")], Link("N1", "N0"): [Badge(n, "#b", "red") for n in "23"]},
    )
    assert {"1", "2", "3", "N2"} < set(texts(Picture(network, marks).draw()))


def test_disputes_are_marked_unless_the_picture_is_bare(tmp_path):
    output = tmp_path / "plant.svg"
    assert run(["graph", str(PLANT), "-o", str(output)]) == 0
    assert output.read_text().count(DISPUTED_FILL) == 1
    assert output.read_text().count("stroke-dasharray") == 2  # the suggested link and its key
    assert run(["graph", str(PLANT), "--no-sources", "-o", str(output)]) == 0
    assert len(texts(output.read_bytes())) == 15
    assert DISPUTED_FILL not in output.read_text()


@pytest.mark.parametrize(("extension", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_odd_names_are_drawn_as_text_in_each_format(tmp_path, extension, start):
    names = [r"$\frac{$ & \N", "<b>x</b>", "日本 😀"]
    net = write(tmp_path, "\n".join(f'node "{name}" {{ states a, b\n table {{ 0.5, 0.5 }} }}' for name in names))
    output = tmp_path / f"net.{extension}"
    assert run(["graph", str(net), "-o", str(output)]) == 0
    assert output.read_bytes().startswith(start)
    assert extension != "svg" or texts(output.read_bytes()) == names


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        pytest.param(TOO_MANY, "net.svg", "up to 2,000 nodes", id="too many"),
        (PAIR, "net.gif", ".svg, .png or .pdf"),
        (PAIR.replace("log.csv", "absent.csv"), "net.svg", "--no-sources"),
        (PAIR.replace("parents A", "parents Z"), "net.svg", "Z"),
    ],
)
def test_no_picture_is_written_that_would_mislead(tmp_path, capsys, text, name, cause):
    assert run(["graph", str(write(tmp_path, text)), "-o", str(tmp_path / name)]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("pattern", ["{long}{}", "{}{long}", "{long}{}{long}", "{long}{}{long}{}{long}"])
def test_long_names_are_shortened_and_stay_distinct(pattern):
    names = [pattern.format(*pair, long="temperature of the bearing at the drive end ") for pair in ("AA", "AB", "BA")]
    short = abbreviations(list(set(names)), 40)
    assert len(set(short.values())) == len(set(names))
    assert all(len(short[name]) < min(len(name), 55) for name in names)


PLACED = "".join(f"node {name} {{\n  states a, b\n  table {{ 0.5, 0.5 }}\n}}\n" for name in ("A", "B", "C", "D", "E"))


def drawn_at(text):
    svg = Picture(Compiler().compile(PLACED + text).network, Marks()).draw().decode()
    return {name: (float(x), float(y)) for x, y, name in re.findall(r'x="([\d.]+)" y="([\d.]+)"[^>]*>(\w)<', svg)}


def test_nodes_are_drawn_where_their_author_put_them_and_the_others_below():
    at = drawn_at("layout {\n  A: 400, 0\n  B: 0, 100\n  C: 200, 200\n}")
    assert sorted("ABC", key=lambda name: at[name][0]) == ["B", "C", "A"]
    assert at["A"][1] < at["B"][1] < at["C"][1] < at["D"][1] == at["E"][1]


def test_submodels_and_crowded_nodes_do_not_overlap():
    at = drawn_at("group G { D, E }\nlayout {\n  A: 0, 0\n  B: 0, 0\n  C: 9, 2\n  G: 200, 0\n  D: 0, 0\n  E: 90, 0\n}")
    assert all(abs(x - u) > 20 or abs(y - v) > NODE_HEIGHT for (x, y), (u, v) in combinations(at.values(), 2))
    assert at["C"][0] < at["D"][0] < at["E"][0]
