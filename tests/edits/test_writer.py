import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnlang import formats
from bnlang.compiler import Compiler, read_network
from bnlang.edits.writer import write_network
from bnlang.errors import BnlangError
from bnlang.model import Network, Node, Table
from bnlang.syntax.formatter import format_text
from tests.support import SHARED, TOUR, needs_shared, random_network

KEYWORDS = ["else", "leak", "rest", "ess", "node", "data", "P", "in", "from", "table", "where", "01", "*", "a, b: c"]
NAMES = st.sampled_from(KEYWORDS) | st.text(
    st.characters(codec="utf-8", exclude_characters="\r\n"), min_size=1, max_size=4
).map(lambda name: unicodedata.normalize("NFC", name))


def check_round_trip(network):
    text = write_network(network)
    compilation = Compiler().compile(text)
    assert not compilation.diagnostics
    assert format_text(text) == text
    back = compilation.network
    assert vars(replace(back, nodes={})) == vars(replace(network, nodes={}))
    for old, new in zip(network.nodes.values(), back.nodes.values(), strict=True):
        assert vars(replace(new, distribution=None)) == vars(replace(old, distribution=None))
        assert type(new.distribution) is type(old.distribution)
        assert new.distribution.patterns.tolist() == old.distribution.patterns.tolist()
        assert new.distribution.ess.tolist() == old.distribution.ess.tolist()
        np.testing.assert_allclose(new.distribution.rows, old.distribution.rows, rtol=1e-9, atol=2e-15)


def test_all_of_the_tour_is_written():
    subjects = ["table Cancer(yes, *)", "table Smoker(else)", "group Symptoms", "query P(Cancer | Age = 3)"]
    text = (
        TOUR.read_text(encoding="utf-8")
        .replace("ess 200 ", 'blended "ab"\n ess 200 ')
        .replace("alpha 0.05", "alpha 1%")
    )
    text += "".join(f'accept disputed-{subject} because "a ""b"""\n' for subject in subjects)
    text += '## Doc\ndata more from "a.xlsx" {\n sheet "2024"\n ignore Symptoms, Age\n}\n'
    compilation = Compiler().compile(text)
    assert not compilation.diagnostics
    check_round_trip(compilation.network)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 999), st.lists(NAMES, min_size=4, max_size=4, unique=True))
def test_any_names_and_numbers_read_back(seed, names):
    nodes = {}
    for name, node in zip(names, random_network(seed, size=4).nodes.values(), strict=True):
        parents = tuple(names[int(parent[1])] for parent in node.parents)
        dense = (
            np.eye(len(node.states))[node.distribution.dense.argmax(-1)] if seed % 3 == 0 else node.distribution.dense
        )
        ess = np.random.default_rng(seed).choice([np.inf, 2.5], dense.shape[:-1])
        nodes[name] = Node(name, tuple(names[: len(node.states)]), parents, Table.from_dense(dense, ess))
    check_round_trip(Network(nodes, name=names[0], groups={"a group": tuple(names)}))


@needs_shared
@pytest.mark.parametrize("name", ["child", "hepar2", "munin1"])
def test_standard_nets_read_back(name):
    check_round_trip(formats.read(SHARED / "nets" / f"{name}.bif.gz"))


@pytest.mark.parametrize(
    ("row", "written"),
    [
        (np.array([0.1 + 0.2, 1 - 0.3]), "0.3, 0.7"),
        (np.array([1 - 0.9999, 0.9999]), "0.0001, 0.9999"),
        (np.array([0.1234567, 0.8765432]) / 0.9999999, "0.1234567, 0.8765432"),
        (np.array([1e-30, 1]), "1e-30, 1"),
    ],
)
def test_numbers_are_written_without_float_noise(row, written):
    assert f"table {{ {written} }}" in write_network(Network({"A": Node("A", ("a", "b"), (), Table.from_dense(row))}))


def test_a_name_with_a_line_break_is_refused():
    with pytest.raises(BnlangError, match="line break"):
        write_network(replace(read_network(TOUR), name="a\nb"))


@pytest.mark.parametrize(
    "row", ["0.333, 0.333, 0.333", "0, 0.11215, 0.46729, 0.420561", "0.2102, 0.2436, 0.0727, 0.4734"]
)
def test_a_row_that_was_scaled_is_written_with_its_own_digits(row):
    states = ", ".join("abcd"[: row.count(",") + 1])
    network = Compiler().compile(f"node A {{\n  states {states}\n  table {{ {row} }}\n}}\n").network
    assert f"table {{ {row} }}" in write_network(network)
