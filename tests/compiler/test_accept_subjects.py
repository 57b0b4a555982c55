"""Subjects of `accept` beside nodes and links: none, a list of nodes, and a size."""

import pytest

from bnlang.audit.acceptance import covering
from bnlang.compiler import Compiler
from bnlang.compiler.judgements import SUBJECTS
from bnlang.edits import apply
from bnlang.edits.writer import write_network
from bnlang.formats import npz
from bnlang.ide.completion import complete
from bnlang.ide.mentions import mention_at
from bnlang.ide.rename import rename
from bnlang.model.rules import AUDIT_RULES, Entry
from bnlang.syntax.formatter import format_text
from tests.ide.marked import compiled
from tests.scoring.nets import coin, net

NAMES = ("A", "data", "in", "because", "below")
NODES = "\n".join(coin(name, "", 0.5) for name in NAMES) + '\ndata d from "d.csv"\n'


@pytest.fixture(autouse=True)
def rules(monkeypatch):
    """A rule need only name its kind of subject."""
    for rule, kind in ("whole", "nothing"), ("several", "nodes"), ("small", "size"):
        monkeypatch.setitem(AUDIT_RULES, rule, Entry("source", (kind,)))
        monkeypatch.setitem(SUBJECTS, rule, (kind,))


@pytest.mark.parametrize(
    ("head", "nodes", "below", "source"),
    [
        ("whole", (), None, None),
        ("whole in d", (), None, "d"),
        ("several A, data", ("A", "data"), None, None),
        ("several in, below, because in d", ("in", "below", "because"), None, "d"),
        ("small below 0.005", (), 0.005, None),
        ("small below 2 in d", (), 2, "d"),
        *((f"disputed-table {name}", (name,), None, None) for name in NAMES),
        *((f"disputed-table {name} in d", (name,), None, "d") for name in NAMES),
        ("missing-link below -> in", ("below", "in"), None, None),
    ],
)
def test_reading_and_writing(head, nodes, below, source):
    line = f'accept {head} because "so"\n'
    network = net(NODES, line)
    [acceptance] = network.acceptances
    assert (acceptance.nodes, acceptance.below, acceptance.source) == (nodes, below, source)
    assert write_network(npz.loads(npz.dumps(network))).endswith(line)
    assert format_text(line) == line


@pytest.mark.parametrize("scope", ["", "in d "])
def test_a_list_goes_on_below(scope):
    assert net(NODES, f'accept several A,\n  data {scope}because "so"').acceptances[0].nodes == ("A", "data")


@pytest.mark.parametrize(
    ("head", "rule", "said"),
    [
        ("whole A", "wrong-subject", "takes no subject"),
        ("several A", "wrong-subject", "`A, B, C`"),
        ("several A, A", "duplicate", "listed twice"),
        ("several A, Z", "unknown-node", "`Z`"),
        ("small", "wrong-subject", "`below 0.005`"),
        ("small below 0", "invalid-number", "above 0"),
    ],
)
def test_mistakes(head, rule, said):
    [error] = Compiler().compile(f'{NODES}accept {head} because "so"').diagnostics
    assert error.rule == rule
    assert said in error.message


def test_what_they_cover():
    network = net(
        NODES, *(f'accept {head} because "so"' for head in ("whole in d", "several A, data", "small below 1%"))
    )
    assert [covering(network, source, "whole", ["A"]) for source in "de"] == [0, None]
    assert [covering(network, "d", "several", nodes) for nodes in (["data", "A"], ["A", "data", "in"])] == [1, None]
    assert [covering(network, "d", "small", ["A"], size=size) for size in (0.009, 0.01)] == [2, None]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("whole $", "because|in"),
        ("whole in $", "d"),
        ("whole in d $", "because"),
        ('whole because "$', ""),
        ("small $", "below"),
        ("small below $", ""),
        ("small below 0.1 $", "because|in"),
        ("several A, $", "|".join(NAMES)),
        ("several A, data $", "because|in"),
    ],
)
def test_completion(tmp_path, typed, expected):
    assert "|".join(each.label for each in complete(*compiled(tmp_path, f"{NODES}accept {typed}"))[1]) == expected


def test_rename(tmp_path):
    analysis, offset = compiled(tmp_path, NODES + 'accept several data, $A because "so"')
    text = apply(analysis.compilation.text, rename(analysis, mention_at(analysis.compilation, offset), "New").edits)
    assert net(text).acceptances[0].nodes == ("data", "New")
