"""PyGraphviz has no wheel for some platforms."""

import sys
import tomllib
from itertools import combinations

import numpy as np
import pytest
from packaging.requirements import Requirement

from bnlang.cli.app import run
from bnlang.model import Link
from bnlang.report.layout import NODE_HEIGHT, lay_out
from tests.support import ROOT, random_network


@pytest.fixture(autouse=True)
def absent(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)


@pytest.mark.parametrize(("system", "machine"), [("linux", "x86_64"), ("win32", "ARM64"), ("freebsd14", "amd64")])
def test_an_install_asks_for_it_only_where_a_wheel_is_certain(system, machine):
    needs = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (marker,) = [each.marker for each in needs if each.name == "pygraphviz"]
    assert not marker.evaluate({"sys_platform": system, "platform_machine": machine})


def test_the_report_still_has_its_graph(tmp_path):
    assert run(["report", str(ROOT / "examples" / "plant" / "plant.bn"), "-o", str(tmp_path / "out.html")]) == 0
    assert "suggested link, not in the net" in (tmp_path / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["down", "sideways", "placed"])
def test_nodes_lie_apart_and_arrows_end_on_them(kind):
    network, rng = random_network(seed=1, size=25), np.random.default_rng(0)
    widths = {name: rng.uniform(30, 120) for name in network.nodes}
    places = {name: tuple(rng.uniform(0, 300, 2)) for name in widths} if kind == "placed" else None
    against = Link(*reversed(network.links[0]))
    layout = lay_out(widths, [*network.links, against], sideways=kind == "sideways", places=places)
    centres = {name: np.array(point) for name, point in layout.centres.items()}
    halves = {name: np.array([width, NODE_HEIGHT]) / 2 for name, width in widths.items()}
    assert all((abs(centres[a] - centres[b]) > halves[a] + halves[b]).any() for a, b in combinations(widths, 2))
    assert all(0 < x < layout.width and 0 < y < layout.height for x, y in centres.values())
    for (_, child), tip in layout.tips.items():
        assert (abs(tip - centres[child]) / halves[child]).max() == pytest.approx(1)
    if not places:
        forward = (1, 0) if kind == "sideways" else (0, -1)
        assert all((centres[child] - centres[parent]) @ forward > 0 for parent, child in network.links)
