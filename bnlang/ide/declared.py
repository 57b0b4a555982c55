"""What the text declares, read from the tree so that it is known beside errors, and which of it is sound."""

from collections.abc import Iterator, Sequence

from bnlang.analysis import Analysis
from bnlang.compiler import Compilation, compile_query
from bnlang.diagnostics import Span
from bnlang.errors import BnlangError
from bnlang.model import DataSource, Node, Place, Query
from bnlang.syntax import Syntax


def names(compilation: Compilation, *kinds: str) -> list[str]:
    declarations = compilation.tree.declarations
    return list(
        dict.fromkeys(name for each in declarations if each.likely_kind in kinds for name in each.texts("name"))
    )


def states(compilation: Compilation, node: str) -> tuple[str, ...]:
    declaration = compilation.source_map.nodes.get(node)
    listed = declaration and declaration.find("states")
    return listed.texts("state") if listed else ()


def parents(compilation: Compilation, node: str) -> tuple[str, ...]:
    listed = compilation.source_map.syntax(Place("parents", node))
    return listed.texts("reference") if listed else ()


def header(analysis: Analysis, data: Syntax) -> tuple[str, ...]:
    """The columns of a `data` declaration's file. Raises BnlangError."""
    from bnlang.data.opening import open_table

    encoding, sheet = (found["text"].text if (found := data.find(key)) else None for key in ("encoding", "sheet"))
    table = open_table(DataSource("", data["path"].text, encoding, sheet), analysis.network.nodes, analysis.path.parent)
    return tuple(name for name in table.header if name.strip())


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
