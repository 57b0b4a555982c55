"""Giving a node other cuts, and the rows that more states need."""

from collections.abc import Sequence

from bnlang.audit.finding import Recut
from bnlang.compiler import Compilation
from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang.edits.digits import round_row
from bnlang.edits.rows import effect_of, is_same, share_marks, table_of, tail
from bnlang.edits.statements import replace
from bnlang.edits.writer import row_cells, spell_patterns, write_cuts
from bnlang.model import Network, Node
from bnlang.model.names import spell
from bnlang.sources.source import Source
from bnlang.syntax.layout import align


def recut(compilation: Compilation, new: Recut, source: Source | None) -> list[TextEdit]:
    node, old = new.node, compilation.network[new.node.name]
    declaration = compilation.source_map.nodes[node.name]
    edits = [TextEdit(declaration["cuts"].span, write_cuts(node))]
    if node.states == old.states:
        return edits
    from bnlang.sources.provenance import taken

    written = dict(zip(old.states, declaration["states"].all("state"), strict=True))
    pending = ""
    for state in node.states:
        if state in written and pending:
            edits.append(TextEdit(Span(written[state].span.start, written[state].span.start), pending))
        pending = "" if state in written else f"{pending}{spell(state)}, "
    if pending:
        end = written[old.states[-1]].span.end
        edits.append(TextEdit(Span(end, end), f", {pending.removesuffix(', ')}"))
    network = compilation.network.with_nodes(node, *(child for child, _ in new.children))
    own = [(node, tuple(range(len(node.distribution.rows))))] * (node.table_from is None)
    for each, origins in (*own, *new.children):
        edits += _rows(compilation, network, taken(network, source, each), origins)
    return edits


def _rows(compilation: Compilation, network: Network, node: Node, origins: Sequence[int]) -> list[TextEdit]:
    """Each written row that changes gives way to those that came from it."""
    text, table = compilation.text, table_of(compilation, node.name)
    old, new = compilation.network[node.name].distribution, node.distribution
    edits, marks = share_marks(compilation, node)
    keys = spell_patterns(network, node, new.patterns.tolist())
    for origin, row in enumerate(table.rows()):
        cells = []
        for index in (index for index, each in enumerate(origins) if each == origin):
            stays = new.rows.shape[1] == old.rows.shape[1] and is_same(new.rows[index], old.rows[origin])
            end = tail(text, row, old.ess[origin], new.ess[index], marks[index])
            effect = effect_of(text, row) if stays else round_row(new.rows[index], network.tolerance)
            cells.append(row_cells(keys[index], effect, end))
        if "".join("".join(map("".join, cells)).split()) != "".join(text[slice(*row.span)].split()):
            edits += replace(text, table, row, align(cells))
    return edits
