"""What hovers and hints share: rows and queries found in the text, and how their figures are written."""

from collections.abc import Iterator, Sequence

from bnlang.analysis import Analysis
from bnlang.compiler import Compilation, compile_query
from bnlang.diagnostics import Span
from bnlang.errors import BnlangError
from bnlang.model import Node, Query
from bnlang.syntax import Syntax
from bnlang.wording import figure


def with_interval(probability: float, low: float, high: float) -> str:
    return f"{figure(probability)} ({figure(low)} to {figure(high)})" if high - low > 1e-9 else figure(probability)


def sound_node(compilation: Compilation, declaration: Syntax) -> Node | None:
    """The node, unless this is a second declaration of its name, or an error has left it without its numbers."""
    name = "".join(declaration.texts("name"))
    first = compilation.source_map.nodes.get(name)
    is_sound = first and first.span == declaration.span and name not in compilation.unsound
    return compilation.network[name] if is_sound else None


def row_spans(table: Syntax) -> Iterator[Span]:
    """Those of `table.rows()`, without taking the rows apart."""
    for child in table.all("row", "cause", "rows"):
        if child.kind != "rows":
            yield child.span
            continue
        for start, line in child.lines():
            yield Span(start + len(line) - len(line.lstrip()), start + len(line.rstrip()))


def sound_query(analysis: Analysis, syntax: Syntax) -> Query | None:
    try:
        query = compile_query(analysis.network, analysis.compilation.text[syntax.span.start : syntax.span.end])
    except BnlangError:  # a diagnostic says why
        return None
    return query if is_answerable(analysis, query.nodes) else None


def is_answerable(analysis: Analysis, nodes: Sequence[str]) -> bool:
    return analysis.compilation.affected.isdisjoint(nodes) and analysis.network.has_numbers(nodes)
