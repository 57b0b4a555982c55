"""Edits to a `data` declaration. Each function gives none if the text does not declare that data source."""

from collections.abc import Iterable, Mapping

from bnlang.compiler import Compilation
from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang.edits.statements import append
from bnlang.edits.writer import write_column, write_labels, write_missing
from bnlang.model import DataSource, Place
from bnlang.model.names import quote, spell
from bnlang.syntax import Syntax


def bind(
    compilation: Compilation, source: str, node: str, column: str | None = None, values: Iterable[tuple[str, str]] = ()
) -> list[TextEdit]:
    """Read the node from this column, if one is given, and these (cell, state) pairs beside those already mapped."""
    statement = compilation.source_map.syntax(Place("column", source, node))
    if not statement:
        return add_options(compilation, source, write_column(node, column, values))
    edits = []
    if column is not None and (named := statement.find("text")):
        edits += [TextEdit(named.span, quote(column))] if named.text != column else []
    elif column is not None:
        end = statement["reference"].span.end
        edits.append(TextEdit(Span(end, end), f" from {quote(column)}"))
    mapped = {cell for labels in statement.all("labels") for cell in labels.texts("text")}
    lines = write_labels((cell, state) for cell, state in values if cell not in mapped)
    return edits + (append(compilation.text, statement, lines) if lines else [])


def relabel(compilation: Compilation, source: str, meanings: Mapping[str, Mapping[str, str]]) -> list[TextEdit]:
    """For each node, read the cells that now mean one state as meaning another."""
    edits, lines = [], []
    for node, meaning in meanings.items():
        changed = {old: new for old, new in meaning.items() if old != new}
        values = (changed | overrides(compilation, source, node, changed)).items()
        if statement := compilation.source_map.syntax(Place("column", source, node)):
            states = [labels["state"] for labels in statement.all("labels")]
            edits += [TextEdit(state.span, spell(changed[state.text])) for state in states if state.text in changed]
            edits += bind(compilation, source, node, values=values)
        else:
            lines += write_column(node, None, values)
    return edits + add_options(compilation, source, lines)


def overrides(compilation: Compilation, source: str, node: str, changed: Mapping[str, str]) -> dict[str, str]:
    """The new state of each mapped cell whose state changes. A shared mapping must stay for the other nodes."""
    declared = (each for each in compilation.network.sources if isinstance(each, DataSource) and each.name == source)
    return {
        cell: changed[state] for each in declared for cell, state in each.values_of(node) if state and state in changed
    }


def add_missing(compilation: Compilation, source: str, node: str, cells: Iterable[str]) -> list[TextEdit]:
    """The markers hold in this node's column alone: in another, the same text may be a value."""
    declaration = _declaration(compilation, source)
    for statement in declaration.all("missing") if declaration else ():
        if statement.texts("reference") == (node,):
            end = statement.all("text")[-1].span.end
            return [TextEdit(Span(end, end), "".join(f", {quote(cell)}" for cell in cells))]
    return add_options(compilation, source, [write_missing(node, cells)])


def add_options(compilation: Compilation, source: str, lines: list[str], replaced: str = "") -> list[TextEdit]:
    """One line takes the place of the block's statement of the `replaced` kind, if it has one."""
    declaration = _declaration(compilation, source)
    if declaration and len(lines) == 1 and (statement := declaration.find(replaced)):
        return [TextEdit(statement.span, lines[0])]
    return append(compilation.text, declaration, lines) if declaration and lines else []


def _declaration(compilation: Compilation, source: str) -> Syntax | None:
    declaration = compilation.source_map.syntax(Place("source", source))
    return declaration if declaration and declaration.kind == "data" else None
