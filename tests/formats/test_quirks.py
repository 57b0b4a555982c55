"""Escapes, old habits, stray bytes and parts of nets."""

import json

import numpy as np
import pytest

from bnlang import formats
from bnlang.analysis import Workspace
from bnlang.compiler import Compiler
from bnlang.errors import BnlangError
from bnlang.formats import npz
from bnlang.formats.notes import ConversionWarning
from bnlang.inference import Engine
from tests.formats.pump import SAMPLES, assert_same, edited
from tests.support import SHARED, needs_shared

FAULTS = SHARED / "faults"


@pytest.mark.parametrize(
    ("written", "title"),
    [(r"5\B16 \80", "5±6 €"), (r"\FF\FE\18 a\00\19 \22\21", "\u2018a\u2019\u2122"), (r"C:\\AB", r"C:\AB"), ("é", "é")],
)
def test_neticas_escapes_are_read(read, written, title):
    assert read(*edited("pump.dne", "Seal leak", written))[0]["Leak"].title == title


def test_netica_is_written_in_ascii(read, tmp_path):
    network, _ = read(*edited("pump.dne", "Seal leak", "é\u0a0d\u5c22 😀"))
    formats.write(network, tmp_path / "a.dne")
    assert r'title = "\FF\FE\E9\00\r\n\"\\ \00=\D8\00\DE";' in (tmp_path / "a.dne").read_text("ascii")
    assert formats.read(tmp_path / "a.dne")["Leak"].title == "é\u0a0d\u5c22 😀"


@needs_shared
def test_a_net_that_netica_saved_with_wide_strings_and_state_comments(tmp_path):
    network, notes = formats.convert(FAULTS / "grassland.dne.gz", tmp_path / "a.bn")
    text = (tmp_path / "a.bn").read_text("utf-8")
    assert network.doc.startswith("Background and Instructions on Use\n\nThis model (Bayesian Belief Network)")
    assert "5±6 yr" in text and ": There are 0 to 5 indigenous forb species" in text
    assert "\\00" not in text and "\ufffd" not in text and "StateComments" not in "".join(notes)


def test_state_comments_become_documentation(read):
    network, _ = read(*edited("pump.dne", "(light, heavy);", '(light, heavy); StateComments = ("", "[* Over 2 t *]");'))
    assert network["Load"].doc == "heavy: Over 2 t"


def test_rows_may_leave_out_their_last_number(read):
    network, _ = read(*edited("pump.dne", "(0.2, 0.5, 0.3)", "(0.2, 0.5)"))
    assert_same(network, formats.read(SAMPLES / "pump.bif"))
    with pytest.raises(BnlangError, match=r"sums to 1\.2"):
        read(*edited("pump.dne", "(0.2, 0.5, 0.3)", "(0.7, 0.5)"))
    with pytest.raises(BnlangError, match="needs 12 probabilities, but has 6"):
        read(*edited("pump.dne", "((0.1, 0.9), (0.3, 0.7), (0.6, 0.4))"))


@needs_shared
def test_an_old_asia_is_asia():
    ours, theirs = (
        Engine(formats.read(path)).marginals() for path in (FAULTS / "asia.dnet", SHARED / "nets/asia.bif.gz")
    )
    assert sorted(each[0] for each in ours.values()) == pytest.approx(sorted(each[0] for each in theirs.values()))


@needs_shared
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("fragment.dne", "fragment of a net, with no probabilities for `X_POfMom_1` and `X_NTL_2`"),
        ("classes.oobn", "continuous node `fan_power`; temporal node `T_fan_power`"),
    ],
)
def test_a_part_of_a_net_is_refused_for_what_it_is(name, message):
    with pytest.raises(BnlangError, match=message):
        formats.read(FAULTS / name)


def test_one_class_is_a_net_and_several_are_not(read):
    one = 'class a { node A { states = ("x" "y"); } potential (A) { data = (1 3); } }\n'
    assert read(".oobn", one)[0]["A"].distribution.rows.tolist() == [[0.25, 0.75]]
    with pytest.raises(BnlangError, match="2: this file holds the classes `a` and `b`"):
        read(".oobn", one + one.replace("class a", "class b"))


@pytest.mark.parametrize(
    ("name", "comment"),
    [
        *((name, b"// \xe9") for name in ("pump.bif", "pump.dne", "pump.dsc")),
        ("pump.net", b"% \xe9"),
        ("pump.xdsl", b"<!-- \xe9 -->"),
    ],
)
def test_a_stray_byte_is_harmless_in_a_comment_and_refused_in_a_name(read, name, comment):
    extension, text = edited(name)
    assert_same(read(extension, text.encode() + comment)[0], formats.read(SAMPLES / name))
    for word in b"heavy", b"Load":
        with pytest.raises(BnlangError, match=r":\d+.*not UTF-8"):
            read(extension, text.encode().replace(word, b"L\xe9" + word))


def test_a_stray_byte_in_documentation_is_reported(read):
    network, notes = read(".dne", (SAMPLES / "pump.dne").read_bytes().replace(b"daily", b"d\xe4ily"))
    assert network["Leak"].doc.endswith("d\ufffdily.")
    assert "bytes that are not UTF-8 become \ufffd in the documentation: `Leak`" in notes


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("(s0, s0) 1, 0;", "has two rows for A = s0, B = s0"),
        ("(s69, s69) 1, 1;", "sums to 2"),
        ("(s69, z) 1, 0;", "no state `z`"),
    ],
)
def test_a_long_table_is_read_in_any_order_and_a_mistake_keeps_its_line(read, last, message):
    states = ", ".join(f"s{i}" for i in range(70))
    lines = [f"variable {name} {{ type discrete [70] {{ {states} }}; }}" for name in "AB"]
    lines += [f"probability ({name}) {{ table 1{', 0' * 69}; }}" for name in "AB"]
    lines += ["variable C { type discrete [2] { y, n }; }", "probability (C | A, B) {"]
    lines += [
        f"(s{i // 70}, s{i % 70}) {i / 5000}, {1 - i / 5000};" for i in np.random.default_rng(0).permutation(4899)
    ]
    network, _ = read(".bif", "\n".join([*lines, "default 0.9798, 0.0202; }"]))
    assert network["C"].distribution.dense[..., 0].ravel() == pytest.approx(np.arange(4900) / 5000)
    with pytest.raises(BnlangError, match=f":4906: .*{message}"):
        read(".bif", "\n".join([*lines, last, "}"]))


def compiled(path, text, *, as_format_1):
    path.write_bytes(npz.dumps(Compiler().compile(text).network))
    if as_format_1:
        with np.load(path) as archive:
            arrays = dict(archive)
        header = json.loads(arrays["header"].tobytes())
        kept = ("type", "name", "states", "parents", "kind", "rows", "cuts", "doc", "blended")
        header["nodes"] = [{key: node[key] for key in kept} for node in header["nodes"]]
        np.savez(path, **arrays | {"format": [1], "header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


def test_format_1_opens_with_its_marks_on_every_row(tmp_path):
    text = 'node A {\n states a, b\n table { 0.5, 0.5 }\n}\nnode B {\n states a, b\n parents A\n blended "m"\n'
    network = formats.read(compiled(tmp_path / "a.npz", text + " table {\n a -> a\n b -> b\n }\n}", as_format_1=True))
    assert (network["A"].distribution.marks, network["B"].distribution.marks) == (((),), (("m",), ("m",)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("states", ["high, normal", "yes, no"])
def test_a_compiled_net_whose_states_run_against_its_cuts_is_flagged_until_someone_says_so(tmp_path, states):
    text = f"node A {{\n states {states}\n cuts 140 ascending\n table {{ 0.5, 0.5 }}\n}}"
    formats.read(compiled(tmp_path / "meant.npz", text, as_format_1=False))
    old = compiled(tmp_path / "old.npz", text, as_format_1=True)
    with pytest.warns(ConversionWarning, match="run against the cuts"):
        formats.read(old)
    for extension in ".npz", ".bn":
        formats.convert(old, tmp_path / f"new{extension}")
    for name in "old.npz", "new.npz", "new.bn":
        found = Workspace().check(tmp_path / name).diagnostics
        assert [each.severity for each in found if "against" in each.message] == ["warning"]
