"""`tiers` and `forbid`: what they allow, and that every form of a net keeps them."""

from dataclasses import replace
from itertools import permutations

import pytest

from bnlang.compiler import Compiler
from bnlang.edits import apply
from bnlang.edits.writer import write_network
from bnlang.errors import BnlangError
from bnlang.formats import npz
from bnlang.ide.completion import complete
from bnlang.ide.hover import hover
from bnlang.ide.mentions import mention_at
from bnlang.ide.rename import rename
from bnlang.model import Prohibition
from bnlang.syntax.formatter import format_text
from tests.ide.marked import compiled
from tests.scoring.nets import coin, net

NODES = "\n".join(coin(name, "", 0.5) for name in "ABCD") + "\ngroup G { C, D }\n"
KNOWN = 'tiers {\n  A\n  *\n  G\n}\n\nforbid G -> G because "twins"\nforbid A -> *\n'


def forbidden(network):
    return " ".join(a + b for a, b in permutations("ABCD", 2) if not network.allows(a, b))


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("", ""),
        ("tiers { }", ""),
        ("tiers {\nA\nB\n}", "BA"),
        ("tiers {\nA,\n B # both\n\n*\n}", "CA CB DA DB"),
        ("tiers {\nG\n*\nA\n}", "AB AC AD BC BD"),
        ("tiers {\nG, C\nA\n}", "AC AD"),
        ("forbid A -> B", "AB"),
        ("forbid*->A", "BA CA DA"),
        ("forbid G -> *", "CA CB CD DA DB DC"),
        ("forbid G -> G\nforbid A -> G", "AC AD CD DC"),
    ],
)
def test_what_is_forbidden(text, links):
    assert forbidden(net(text, NODES)) == links


def test_the_writer_the_formatter_and_compiled_nets_keep_them():
    network = net(NODES, KNOWN)
    written = write_network(network)
    assert written.endswith(KNOWN)
    assert format_text(written) == written
    assert format_text('tiers{A\n*\n    G}\n\nforbid G->G  because "twins"\nforbid A->*') == KNOWN
    loaded = npz.loads(npz.dumps(network))
    assert (loaded.tiers, loaded.prohibitions) == (network.tiers, network.prohibitions)


@pytest.mark.parametrize(
    "damage", [{"tiers": (("Z",),)}, {"tiers": (("A",), ("A",))}, {"prohibitions": (Prohibition(None, "B"),)}]
)
def test_a_compiled_net_is_checked(damage):
    with pytest.raises(BnlangError, match="damaged"):
        npz.loads(npz.dumps(replace(net(coin("A", "", 0.5), coin("B", "A", 0.1, 0.9)), **damage)))


def test_a_forbidden_link_points_to_the_line_and_leaves_the_node_sound():
    text = "\n".join([coin("A", "", 0.5), coin("B", "A", 0.1, 0.9), "forbid B -> A", 'forbid * -> B because "a root"'])
    compilation = Compiler().compile(text)
    [error] = compilation.errors
    assert error.message == 'the net has the forbidden link A -> B: "a root"'
    assert error.help == "remove the link, or change the `forbid`"
    assert [text[slice(*each.span)] for each in error.related] == ['forbid * -> B because "a root"']
    assert not compilation.unsound


def test_the_keywords_are_still_names():
    network = net(
        "node tiers {\nstates forbid, tiers\ntable { 0.5, 0.5 }\n}",
        "node forbid {\nstates tiers,\nforbid\nparents tiers\ntable {\nforbid -> tiers\ntiers: 1/2, rest\n}\n}",
        "group G {\ntiers\nforbid\n}",
        'data d from "d.csv" {\nignore tiers,\nforbid where "a" = "b"\ncolumn tiers {\nforbid: "x"\n}\n}',
        "tiers {\ntiers\nforbid\n}\nforbid forbid -> tiers",
    )
    assert (network.allows("tiers", "forbid"), network.allows("forbid", "tiers")) == (True, False)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("forbid $", "A|B|C|D|G|*"),
        ("forbid * -> $", "A|B|C|D|G|*"),
        ("forbid A -> * $", "because"),
        ("tiers {\n  A\n  $\n}", "B|C|D|G|*"),
        ("tiers {\n  A\n  B, $\n}", "C|D|G"),
        ("forbid G -> E\nnode E {\n  states a, b\n  table { 1, 0 }\n  parents $\n}", "A|B"),
    ],
)
def test_completion(tmp_path, typed, expected):
    assert "|".join(each.label for each in complete(*compiled(tmp_path, NODES + typed))[1]) == expected


@pytest.mark.parametrize("name", ["A", "G"])
def test_rename(tmp_path, name):
    analysis, offset = compiled(tmp_path, NODES + KNOWN.replace(f"  {name}", f"  ${name}"))
    edits = rename(analysis, mention_at(analysis.compilation, offset), "New").edits
    assert apply(analysis.compilation.text, edits) == (NODES + KNOWN).replace(name, "New")


@pytest.mark.parametrize(
    ("at", "said"),
    [
        ("*\n  G", "Tier 2 of 3: B."),
        ("A\n  *", "In tier 1 of 3."),
        ("forbid G", "No link may run from C or D to C or D."),
        ("forbid A", "No link may run from A to any node."),
    ],
)
def test_hover(tmp_path, at, said):
    assert said in hover(*compiled(tmp_path, NODES + KNOWN.replace(at, "$" + at))).paragraphs
