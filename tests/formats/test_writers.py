import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bnlang import formats
from bnlang.cli.app import run
from bnlang.errors import BnlangError
from bnlang.formats.export import printable
from bnlang.formats.family import tidy
from bnlang.model import ANY, Network, Node, NoisyMax, Table
from tests.formats.pump import SAMPLES, WRITTEN, assert_same, edited
from tests.support import TOUR, random_network

AWKWARD = ["a b", "a_b", "a-b", "a_b_2", "table", "node", "1", "<5", "x" * 40, "x" * 41, '"', "\\", " a", "&lt;", "é"]
NAME = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=4).map(tidy)


@st.composite
def networks(draw):
    plain = random_network(draw(st.integers(0, 99)), size=4)
    names = dict(zip(plain.nodes, draw(st.lists(NAME, min_size=4, max_size=4, unique=True)), strict=True))
    nodes = {}
    for node in plain.nodes.values():
        states = draw(st.lists(NAME, min_size=len(node.states), max_size=len(node.states), unique=True))
        parents = tuple(names[parent] for parent in node.parents)
        nodes[names[node.name]] = Node(names[node.name], tuple(states), parents, node.distribution, doc=draw(st.text()))
    return Network(nodes, draw(NAME), draw(st.text()))


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(networks())
def test_any_net_reads_back_the_same_and_each_new_name_is_reported(tmp_path, network):
    for extension in WRITTEN:
        notes = "\n".join(formats.write(network, tmp_path / f"net{extension}", force=True))
        back = formats.read(tmp_path / f"net{extension}")
        names = dict(zip(network.nodes, back.nodes, strict=True))
        for node in network.nodes.values():
            other = back[names[node.name]]
            assert other.parents == tuple(names[parent] for parent in node.parents)
            assert (other.distribution.dense == node.distribution.dense).all()
            assert (
                other.name in (node.name, printable(node.name))
                or f"`{node.name}` is written as `{other.name}`" in notes
            )
            for old, new in zip(node.states, other.states, strict=True):
                assert new in (old, printable(old)) or f"`{old}` as `{new}`" in notes


def test_a_name_that_is_allowed_is_not_taken_by_one_that_is_changed(tmp_path):
    node = Node("A", ("a b", "a_b", "a-b", "<5", ">=5"), (), Table.from_dense(np.full(5, 0.2)))
    formats.write(Network({"A": node}), tmp_path / "a.bif")
    assert formats.read(tmp_path / "a.bif")["A"].states == ("a_b_2", "a_b", "a_b_3", "lt_5", "ge_5")


@pytest.mark.parametrize("extension", [".net", ".dne", ".bn", ".npz", ".net.gz"])
def test_ess_cuts_and_documentation_survive(read, tmp_path, extension):
    network, _ = read(*edited("pump.net", '\\"'))
    assert formats.write(network, tmp_path / f"a{extension}") == []
    back = formats.read(tmp_path / f"a{extension}")
    assert_same(network, back)
    for name, node in network.nodes.items():
        assert (back[name].cuts, back[name].doc) == (node.cuts, node.doc)
        assert back[name].distribution.ess.tolist() == node.distribution.ess.tolist()


def test_what_a_format_cannot_hold_is_reported(tmp_path):
    assert formats.convert(TOUR, tmp_path / "tour.bif")[1] == [
        "the net `Chest clinic` is written as `Chest_clinic`",
        "states of `Age` are renamed: `middle aged` as `middle_aged`",
        "BIF does not keep the documentation of: `Smoker`",
        "BIF does not keep the cuts of: `Age`",
        "BIF does not keep the ess of: `Cancer`",
        "noisy-max nodes are written as full tables: `Dyspnoea`",
        "BIF does not keep the net's sources, groups, queries, assertions, proposals, accepted findings",
    ]


def test_parents_are_written_before_their_children(tmp_path):
    network = formats.read(SAMPLES / "pump.bif")
    formats.write(replace(network, nodes=dict(reversed(network.nodes.items()))), tmp_path / "a.xdsl")
    assert list(formats.read(tmp_path / "a.xdsl").nodes) == ["Load", "Age", "Leak"]


def test_an_else_row_is_not_written_out_past_the_limit(tmp_path):
    nodes = {f"N{i}": Node(f"N{i}", ("a", "b"), (), Table.from_dense(np.full(2, 0.5))) for i in range(24)}
    table = Table((2,) * 24, np.full((1, 24), ANY), np.full((1, 2), 0.5), np.full(1, np.inf))
    with pytest.raises(BnlangError, match="`E`, which takes the net past the limit of 4,194,304 entries"):
        formats.write(Network({**nodes, "E": Node("E", ("a", "b"), tuple(nodes), table)}), tmp_path / "a.net")


def test_a_wide_noisy_max_is_kept_by_genie_and_refused_elsewhere(tmp_path):
    rng = np.random.default_rng(0)
    causes = {f"C{i}": Node(f"C{i}", ("a", "b", "c"), (), Table.from_dense(np.full(3, 1 / 3))) for i in range(40)}
    patterns = np.full((41, 40), ANY)
    patterns[range(40), range(40)] = rng.integers(3, size=40)
    gate = NoisyMax((3,) * 40, patterns, rng.dirichlet([1, 1, 50], 41), np.full(41, np.inf))
    network = Network({**causes, "E": Node("E", ("high", "low", "none"), tuple(causes), gate)})
    formats.write(network, tmp_path / "a.xdsl")
    configs = rng.integers(3, size=(50, 40))
    assert_allclose(
        formats.read(tmp_path / "a.xdsl")["E"].distribution.probabilities(configs), gate.probabilities(configs)
    )
    with pytest.raises(BnlangError, match="BIF needs a full table for `E`"):
        formats.write(network, tmp_path / "a.bif")
    assert not (tmp_path / "a.bif").exists()


@pytest.mark.parametrize(
    ("extension", "lines"),
    [
        (".dot", ['n1 [label="<b>\\"end\\" &amp; \\\\N"];', "n0 -> n1;"]),
        (".mmd", ['n0("a_b")', 'n1("#60;b#62;#34;end#34; #38; #92;N")', "n0 --> n1"]),
    ],
)
def test_names_stay_text_in_pictures(tmp_path, extension, lines):
    name = '<b>"end" & \\N'
    nodes = [
        Node("a_b", ("x",), (), Table.from_dense(np.ones(1))),
        Node(name, ("x",), ("a_b",), Table.from_dense(np.ones((1, 1)))),
    ]
    formats.write(Network({node.name: node for node in nodes}), tmp_path / f"a{extension}")
    assert set(lines) <= {line.strip() for line in (tmp_path / f"a{extension}").read_text().splitlines()}


def test_convert_overwrites_a_bn_file_only_with_force(tmp_path, capsys):
    target = tmp_path / "pump.bn"
    target.write_text("# mine")
    assert run(["convert", str(SAMPLES / "pump.net"), str(target)]) == 2
    assert "--force" in capsys.readouterr().err
    assert target.read_text() == "# mine"
    assert run(["convert", str(SAMPLES / "pump.net"), str(target), "--force"]) == 0
    printed = capsys.readouterr()
    assert printed.out == f"wrote {target}: 3 nodes, 2 links\n"
    assert "note: rows are scaled to sum to 1, as Hugin does: `Load`\n" in printed.err
    assert_same(formats.read(target), formats.read(SAMPLES / "pump.bif"))
    assert [path.name for path in tmp_path.iterdir()] == ["pump.bn"]


@pytest.mark.parametrize(("target", "message"), [("pump.net", "is the file being read"), ("a.uai", "cannot write")])
def test_convert_refuses(tmp_path, target, message):
    source = shutil.copy(SAMPLES / "pump.net", tmp_path)
    with pytest.raises(BnlangError, match=message):
        formats.convert(source, tmp_path / target)


def test_sources_still_name_the_same_files_from_another_folder(tmp_path):
    (tmp_path / "deep" / "er").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep" / "er")
    formats.convert(TOUR, tmp_path / "link" / "tour.bn")
    data, opinion = formats.read(tmp_path / "link" / "tour.bn").sources
    assert (tmp_path / "link" / data.path).samefile(TOUR.parent / "visits.csv")
    assert (tmp_path / "link" / opinion.path).samefile(TOUR.parent / "second-opinion.bn")
