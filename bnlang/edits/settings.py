"""Edits to what a net declares about itself."""

from collections.abc import Iterator

from bnlang.compiler import Compilation
from bnlang.compiler.numbers import parse_number
from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang.edits.rows import has_ess_by_range
from bnlang.edits.statements import append
from bnlang.edits.writer import spell_ess
from bnlang.syntax import Syntax
from bnlang.syntax.layout import block
from bnlang.syntax.lines import line_ending


def declare_ess(compilation: Compilation, ess: float) -> list[TextEdit]:
    """Make no row firmer than this. An `ess` that cases have given is theirs, and stays."""
    text, line = compilation.text, spell_ess(ess)
    settings = next((each for each in compilation.tree.declarations if each.kind == "network"), None)
    stated = [*(settings.all("ess") if settings else ()), *_of_nodes(compilation)]
    edits = [
        TextEdit(each.span, line) for each in stated if (own := parse_number(each["number"].text)) and own.value > ess
    ]
    edits += (TextEdit(Span(end, end), f" {line}") for end in _firmer_ranges(compilation, ess))
    if not settings:
        return [TextEdit(Span(0, 0), line_ending(text).join([*block("network", [line]), "", ""])), *edits]
    return edits if settings.find("ess") else append(text, settings, [line]) + edits


def _firmer_ranges(compilation: Compilation, ess: float) -> Iterator[int]:
    """Where the numbers end in each row whose ranges make it firmer than this."""
    for name, declaration in compilation.source_map.nodes.items():
        for table in declaration.all("table", "noisy") if name not in compilation.unsound else ():
            for row, own in zip(table.rows(), compilation.network[name].distribution.ess, strict=False):
                if own > ess and has_ess_by_range(row):
                    yield row["numbers"].span.end


def _of_nodes(compilation: Compilation) -> Iterator[Syntax]:
    for name, declaration in compilation.source_map.nodes.items():
        if name not in compilation.unsound and not declaration.find("blended"):
            rows = (row for table in declaration.all("table", "noisy") for row in table.rows())
            yield from declaration.all("ess")
            yield from (each for row in rows if not row.find("blended") for each in row.all("ess"))
