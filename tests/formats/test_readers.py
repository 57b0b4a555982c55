import gzip
import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bnlang import formats
from bnlang.model import ANY, NoisyMax
from tests.formats.pump import LEAK, NAMES, SAMPLES, assert_same, edited


@pytest.mark.parametrize("name", NAMES)
def test_the_order_of_the_numbers(name):
    load, age, leak = formats.read(SAMPLES / name).nodes.values()
    assert leak.parents == (load.name, age.name)
    assert_allclose(load.distribution.dense, [0.7, 0.3])
    assert_allclose(age.distribution.dense, [0.2, 0.5, 0.3])
    assert_allclose(leak.distribution.dense[..., 0], LEAK)
    assert age.states == (("0", "1", "2") if name.endswith(".uai") else ("new", "used", "worn"))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_files_as_people_save_them(read, name, ending):
    extension, text = edited(name, "\n", ending)
    packed = gzip.compress(text.encode("utf-8-sig"))
    assert_same(read(f"{extension.upper()}.gz", packed)[0], formats.read(SAMPLES / name))


def test_xml_is_read_in_the_encoding_that_it_declares(read):
    _, text = edited("pump.xdsl", "UTF-8", "ISO-8859-1")
    assert read(".xdsl", text.replace("worn", "usé").encode("latin-1"))[0]["Age"].states[2] == "usé"


@pytest.mark.parametrize("name", ["pump.xdsl", "pump.net", "pump.dne"])
def test_titles_and_comments_are_kept(name):
    leak = formats.read(SAMPLES / name)["Leak"]
    assert (leak.title, leak.doc) == ("Seal leak", 'Seen at the "gland"; 5% or more.\nCheck daily.')


@pytest.mark.parametrize("name", ["pump.net", "pump.dne"])
def test_experience_becomes_ess_and_intervals_become_cuts(name):
    network, notes, _ = formats.read_with_origins(SAMPLES / name)
    assert network["Age"].cuts == (2, 10.5)
    assert network["Age"].distribution.ess.tolist() == [40]
    assert network["Leak"].distribution.ess.tolist() == [10, 20, 30, 40, 50, math.inf]
    assert "rows with no positive experience are taken as exact: `Leak`" in notes
    assert "the first and last intervals become open-ended: `Age`" in notes


def test_descending_intervals_keep_their_order(read):
    network, _ = read(*edited("pump.dne", "(0, 2, 10.5, INFINITY)", "(INFINITY, 10.5, 2, 0)"))
    assert (network["Age"].states, network["Age"].cuts) == (("new", "used", "worn"), (2, 10.5))
    assert [network["Age"].state_at(number) for number in (11, 10.5, 2, 1)] == [0, 0, 1, 2]
    assert_allclose(network["Age"].distribution.dense, [0.2, 0.5, 0.3])
    assert_allclose(network["Leak"].distribution.dense[..., 0], LEAK)


def test_intervals_out_of_order_give_no_cuts(read):
    network, notes = read(*edited("pump.dne", "(0, 2, 10.5,", "(0, 12, 10.5,"))
    assert network["Age"].cuts == ()
    assert "intervals that are out of order give no cuts: `Age`" in notes


@pytest.mark.parametrize(
    ("change", "states"),
    [
        (("pump.net", '"new" "used" "worn"', '"" "" ""'), ("0 to 2", "2 to 10.5", ">= 10.5")),
        (("pump.dne", "states = (new, used, worn)", 'statetitles = (, "so-so", )'), ("0 to 2", "so-so", ">= 10.5")),
    ],
)
def test_intervals_name_the_states_that_have_no_name(read, change, states):
    assert read(*edited(*change))[0]["Age"].states == states


@pytest.mark.parametrize(
    "states",
    [
        ("1", "0", "2"),
        ("2", "1", "3"),
        ("None", "NA", "nan"),
        ("<5", "5-12 / week", "12+ (approx.)"),
        ("(0, 5]", "(5, 9)", "[9, 20]"),
        ('"a, b"', '"c; {d}"', '"e // f) 1;"'),
        ("table", "default", "property"),
    ],
)
def test_awkward_states_are_names_and_never_positions(read, states):
    _, text = edited("pump.bif")
    for old, new in zip(("new", "used", "worn"), states, strict=True):
        text = text.replace(old, new)
    network, _ = read(".bif", text)
    assert network["Age"].states == tuple(state.strip('"') for state in states)
    assert_allclose(network["Leak"].distribution.dense[..., 0], LEAK)


def test_a_node_of_bif_may_have_spaces_in_its_name(read):
    assert read(*edited("pump.bif", "Load", "Pump load"))[0]["Leak"].parents == ("Pump load", "Age")


def test_rows_that_sum_to_one_only_after_rounding(read):
    network, notes = read(*edited("pump.bif", "0.2, 0.5, 0.3", "0.33, 0.33, 0.33"))
    assert_allclose(network["Age"].distribution.dense, 1 / 3)
    assert notes == ["rows that miss 1 by their rounding are scaled to sum to it: `Age`"]


def test_a_default_row_stays_one_row(read):
    table = read(*edited("pump.bif", "(heavy, worn)", "default"))[0]["Leak"].distribution
    assert table.patterns[-1].tolist() == [ANY, ANY]
    assert_allclose(table.dense[..., 0], LEAK)


def genie(extra):
    return edited("pump.xdsl", "</nodes>", f"{extra}</nodes>")


def test_a_deterministic_node_of_genie(read):
    network, _ = read(
        *genie("""<deterministic id="Stop"><state id="go"/><state id="halt"/><parents>Load Age</parents>
        <resultingstates>go go halt go halt halt</resultingstates></deterministic>""")
    )
    assert network["Stop"].distribution.dense[..., 1].tolist() == [[0, 0, 1], [0, 1, 1]]


def test_a_noisy_max_node_of_genie_follows_its_strengths(read):
    network, _ = read(
        *genie("""<noisymax id="Hum"><state id="yes"/><state id="no"/><parents>Load Age</parents>
        <strengths>1 0 2 0 1</strengths><parameters>.5 .5 0 1  .8 .2 .3 .7 0 1  .1 .9</parameters></noisymax>""")
    )
    assert isinstance(network["Hum"].distribution, NoisyMax)
    assert_allclose(network["Hum"].distribution.dense[..., 1], 0.9 * np.outer([1, 0.5], [0.7, 1, 0.2]))


def netica(fields):
    return edited("pump.dne", "node Leak", f"node Stop {{ parents = (Load); {fields} }}; node Leak")


@pytest.mark.parametrize(
    "fields",
    [
        "states = (go, halt); functable = (halt, go);",
        "numstates = 2; functable = (#1, #0);",
        "levels = (1, 0); functable = (0, 1);",
        "discrete = FALSE; levels = (0, 5, 10); functable = (5, 4.9);",
        "states = (go, halt); probs = ((@imposs, 1), (1, @imposs));",
    ],
)
def test_a_deterministic_node_of_netica(read, fields):
    assert read(*netica(fields))[0]["Stop"].distribution.dense.tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("file", "note"),
    [
        (netica("states = (a, b);"), "no table is given, so the states are taken as equally likely: `Stop`"),
        (netica("states = (a, b); evidence = b;"), "findings are not kept: `Stop`"),
        (netica('states = (a, b); units = "bar";'), "these fields are not kept: `units`"),
        (netica("kind = CONSTANT; value = 2;"), "constants and captions become the net's documentation: `Stop`"),
        (edited("pump.net"), "rows are scaled to sum to 1, as Hugin does: `Load`"),
        (edited("pump.net", "experience = ( 40", "fading = ( 0.9"), "these fields are not kept: `fading`"),
        (edited("javabayes.bif", "position", "observed"), "these properties are not kept: `observed`"),
        (edited("pump.xdsl", '"yes" ', '"yes" fault="true"'), "these attributes are not kept: `fault`"),
    ],
)
def test_nothing_is_dropped_silently(read, file, note):
    assert note in read(*file)[1]


@pytest.mark.parametrize("table", ["", "probs = ((@imposs, @imposs), (1, 0));"])
def test_numbers_that_the_file_does_not_give_are_a_warning_where_no_note_is_shown(tmp_path, table):
    (path := tmp_path / "net.dne").write_text(netica(f"states = (a, b); {table}")[1])
    with pytest.warns(UserWarning, match=r"net\.dne: .* equal.*`Stop`"):
        formats.read(path)
    done = subprocess.run([sys.executable, "-m", "bnlang", "query", path, "P(Stop)"], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:9], done.stderr.count("\n")) == (0, "warning: ", 1)


def test_a_table_of_a_million_entries_in_xml(read):
    outcomes = "".join(f"<OUTCOME>s{index}</OUTCOME>" for index in range(1000))
    rows = " ".join("0 " * index + "1" + " 0" * (999 - index) for index in range(1000))
    network, _ = read(
        ".xml",
        f"""<BIF><NETWORK><VARIABLE><NAME>A</NAME>{outcomes}</VARIABLE><VARIABLE><NAME>B</NAME>{outcomes}</VARIABLE>
        <DEFINITION><FOR>A</FOR><TABLE>{"0.001 " * 1000}</TABLE></DEFINITION>
        <DEFINITION><FOR>B</FOR><GIVEN>A</GIVEN><TABLE>{rows}</TABLE></DEFINITION></NETWORK></BIF>""",
    )
    assert (network["B"].distribution.dense == np.eye(1000)).all()


def test_importing_the_package_loads_no_parser():
    subprocess.run([sys.executable, "-c", "import sys, bnlang.formats; assert 'lark' not in sys.modules"], check=True)
