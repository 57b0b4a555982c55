"""Renaming. The data keep their own names, so a rename also binds what used to find its match by name."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bnlang.analysis import Analysis
from bnlang.compiler import Compilation
from bnlang.data.columns import Header, bind_columns
from bnlang.data.opening import open_table
from bnlang.data.states import StateReader
from bnlang.edits import TextEdit
from bnlang.edits.bindings import add_options, bind, overrides
from bnlang.edits.writer import write_column, write_missing
from bnlang.errors import BnlangError
from bnlang.ide import declared
from bnlang.ide.mentions import mentions
from bnlang.model import ColumnBinding, DataSource, Network, Place
from bnlang.model.names import quote, spell
from bnlang.syntax import Syntax
from bnlang.syntax.occurrences import Occurrence
from bnlang.syntax.words import unquote


class Renaming(NamedTuple):
    edits: list[TextEdit]
    caution: str  # what the edits could not keep as it was


def rename(analysis: Analysis, target: Occurrence, typed: str) -> Renaming:
    """`typed` is the new name, in quotes or not. Raises BnlangError if it cannot be given."""
    compilation, typed = analysis.compilation, typed.strip()
    is_quoted = len(typed) > 1 and typed[0] == typed[-1] == '"'
    new = unicodedata.normalize("NFC", unquote(typed) if is_quoted else typed)
    if new == target.name:
        return Renaming([], "")
    if not new or "\n" in new or "\r" in new:
        raise BnlangError("a name cannot be empty or hold a line break")
    if new in _rivals(compilation, target):
        raise BnlangError(f"the name {spell(new)} is taken")
    edits = [TextEdit(each.span, spell(new)) for each in mentions(compilation, target)]
    if target.role not in ("node", "state"):
        return Renaming(edits, "")
    for declaration in compilation.tree.declarations:
        if declaration.likely_kind == "data":
            edits += _keep_bound(analysis, declaration, target, new)
    opinions = ", ".join(map(spell, declared.names(compilation, "opinion")))
    caution = f"Second opinions are matched by name: rename {spell(target.name)} in {opinions} too, if it is there."
    return Renaming(edits, caution if opinions else "")


def _rivals(compilation: Compilation, target: Occurrence) -> list[str]:
    if target.role == "state":
        return list(declared.states(compilation, target.node))
    return declared.names(compilation, *(("data", "opinion") if target.role == "source" else ("node", "group")))


def _keep_bound(analysis: Analysis, data: Syntax, target: Occurrence, new: str) -> Iterator[TextEdit]:
    if data.is_broken:
        raise BnlangError("mend the syntax error in the `data` declaration first, so that the data can be kept bound")
    compilation, source = analysis.compilation, data["name"].text
    old, node = target.name, target.node or target.name
    statements = {each["reference"].text: each for each in data.all("column") if len(each.all("reference")) == 1}
    given = {name: (each.find("text") or each["reference"]).text for name, each in statements.items()}
    try:
        header = Header(declared.header(analysis, data))
    except BnlangError:  # the file may come back, and a needless binding is then reported, while a lost one is not
        header = Header([given.get(node, node)])
    bindings = tuple(ColumnBinding(name, column) for name, column in given.items())
    bound, _ = bind_columns(header, list(compilation.source_map.nodes), DataSource(source, "", columns=bindings))
    if node not in bound:
        return

    if target.role == "state":
        yield from _keep_values(analysis, data, header.names[bound[node]], node, old, new)
    elif node not in statements:
        yield from bind(compilation, source, new, header.names[bound[node]]) if header.names[bound[node]] != new else ()
    elif not statements[node].find("text"):
        yield from bind(compilation, source, node, header.names[bound[node]])

    # A `where` may name a column by its node, and a value by its state.
    for where in (where for each in data.all("ignore") for where in each.all("where")):
        column, *values = where.all("text")
        is_by_node = column.text == node and not header.find(node)
        if target.role == "node" and is_by_node:
            yield TextEdit(column.span, quote(header.names[bound[node]]))
        elif target.role == "state" and (is_by_node or header.find(column.text) == [bound[node]]):
            yield from (TextEdit(value.span, quote(new)) for value in values if value.text == old)


def _keep_values(analysis: Analysis, data: Syntax, column: str, node: str, old: str, new: str) -> list[TextEdit]:
    """Cells with the old name keep their state, and cells with the new one stay missing if they were."""
    compilation = analysis.compilation
    name, network = data["name"].text, compilation.network
    source = next((each for each in network.sources if each.name == name), None)
    values, lines = [(old, new)], []
    if isinstance(source, DataSource) and node in network.nodes:
        reader = StateReader(network[node], source.values_of(node), source.missing)
        misread = _misread(source, network, analysis.path.parent, column, node, {old: new})
        if reader.code(old) == reader.missing or misread <= {reader.missing}:
            values = []
        if reader.code(new) == reader.missing and reader.missing in misread and (node, new) not in source.missing_in:
            lines = [write_missing(node, [new])]
    values = [*(dict(values) | overrides(compilation, name, node, {old: new})).items()]
    if compilation.source_map.syntax(Place("column", name, node)):
        return bind(compilation, name, node, values=values) + add_options(compilation, name, lines)
    return add_options(compilation, name, lines + (write_column(node, None, values) if values else []))


def _misread(
    source: DataSource, network: Network, folder: Path, column: str, node: str, names: dict[str, str]
) -> set[int]:
    """The present codes of the cells that the states' new names alone would change. Any code, if the file is unread."""
    states, values = network[node].states, source.values_of(node)
    renamed = replace(network[node], states=tuple(names.get(state, state) for state in states))
    given = [(cell, state and names.get(state, state)) for cell, state in values]
    codes: set[int] = set()
    try:
        table = open_table(source, network.nodes, folder)
        index = table.header.index(column)
        before = StateReader(network[node], values, source.missing, table.decimal)
        after = StateReader(renamed, given, source.missing, table.decimal)
        for chunk in table.scan([index]):
            old, new = (reader.lookup(chunk.cells[index].values) for reader in (before, after))
            codes.update(old[old != new].tolist())
    except BnlangError:
        return set(range(len(states) + 1))
    return codes - {before.unmatched}
