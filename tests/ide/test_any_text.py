"""Every feature on seeded corruptions of the tour."""

import random

import pytest

from bnlang.analysis import Workspace
from bnlang.diagnostics import Span
from bnlang.edits import apply
from bnlang.errors import BnlangError
from bnlang.ide import structure
from bnlang.ide.completion import complete
from bnlang.ide.formatting import format_edits
from bnlang.ide.graph import graph
from bnlang.ide.hints import hints
from bnlang.ide.hover import hover
from bnlang.ide.mentions import mention_at
from bnlang.ide.rename import rename
from bnlang.syntax.formatter import format_text
from bnlang.wording import figure
from tests.server.mutation import mutate
from tests.support import TOUR


def are_apart(spans):
    ends = [end for span in spans for end in span]
    return ends == sorted(ends)


@pytest.mark.parametrize("seed", range(25))
def test_features_work_in_broken_text(seed):
    rng, text = random.Random(seed), TOUR.read_text()
    for _ in range(seed % 8):
        text = mutate(text, rng)
    text = text[: rng.randrange(len(text))] if seed % 5 == 4 else text
    analysis, whole = Workspace().compile(TOUR, text), Span(0, len(text))
    tree = analysis.compilation.tree
    assert apply(text, format_edits(text)) == format_text(text)
    assert are_apart(span for span, _ in structure.roles(tree, whole))
    for symbol in structure.symbols(tree):
        assert symbol.name
        assert symbol.span.start <= symbol.selection.start <= symbol.selection.end <= symbol.span.end <= len(text)
    assert all(text[span.start] == "{" for span in structure.blocks(tree))
    assert all(hint.offset <= len(text) for hint in hints(analysis, whole))
    assert [vertex.name for vertex in graph(analysis)[0]] == list(analysis.network.nodes)
    for offset in rng.sample(range(len(text) + 1), min(len(text), 40)):
        replaced, _ = complete(analysis, offset)
        assert replaced.start <= offset <= replaced.end
        if found := hover(analysis, offset):
            assert found.span.start <= offset <= found.span.end
        if target := mention_at(analysis.compilation, offset):
            try:
                edits = rename(analysis, target, "Fresh").edits
            except BnlangError:
                assert tree.errors
            else:
                assert are_apart(sorted(edit.span for edit in edits))


def test_no_figure_passes_for_a_certainty():
    numbers = (0, 3e-7, 0.0042, 0.5, 0.9996, 0.9999993, 1)
    assert [*map(figure, numbers)] == ["0.000", "3e-07", "0.0042", "0.500", "0.9996", "0.9999993", "1.000"]
