"""What must hold of any text, tried on the tour with random damage."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from bnlang.compiler import Compiler
from bnlang.edits import apply
from bnlang.edits.fixes import fixes_for
from bnlang.edits.writer import write_network
from bnlang.syntax import parse
from bnlang.syntax.formatter import format_text
from bnlang.syntax.occurrences import occurrences
from tests.support import TOUR

TEXT = TOUR.read_text(encoding="utf-8")
WORDS = re.findall(r'#.*|"[^"\n]*"|[\w.%/]+|->|\s+|.', TEXT)
SPLICES = st.tuples(
    st.integers(0, len(WORDS)),
    st.integers(0, 3),
    st.sampled_from(["", " ", "\t", "\n", "\r\n", "\n\n", " # x\n", '"', "𐐀", "1e999", *sorted(set(WORDS))]),
)


def check(text, warm):
    compilation = warm.compile(text)
    cold = Compiler().compile(text)
    meaning = write_network(compilation.network)
    assert (compilation.diagnostics, meaning) == (cold.diagnostics, write_network(cold.network))
    assert compilation.errors or not compilation.unsound
    assert len(compilation.network.order) == len(compilation.network.nodes)
    spans = [each.span for each in (*compilation.diagnostics, *occurrences(compilation.tree))]
    assert all(0 <= start <= end <= len(text) for start, end in spans)

    formatted = format_text(text)
    assert "".join(formatted.split()) == "".join(text.removeprefix("\ufeff").split())
    assert format_text(formatted) == formatted
    assert write_network(Compiler().compile(formatted).network) == meaning

    for diagnostic in compilation.diagnostics if not compilation.tree.errors else ():
        for fix in fixes_for(compilation, diagnostic):
            assert not parse(apply(text, fix.edits)).errors


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(SPLICES, min_size=1, max_size=4))
def test_damaged_text_compiles_as_from_cold_and_formats_without_harm(splices):
    words, warm = list(WORDS), Compiler()
    for at, length, word in splices:
        warm.compile("".join(words))
        words[at : at + length] = [word]
    check("".join(words), warm)
