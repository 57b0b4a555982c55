"""Taking a source's numbers for written rows, and blending rows with cases."""

import math
from collections.abc import Mapping

import numpy as np

from bnlang.compiler import Compilation
from bnlang.diagnostics import Span
from bnlang.edits.digits import round_row
from bnlang.edits.edit import TextEdit
from bnlang.edits.statements import insert_before
from bnlang.edits.writer import row_cells, spell_ess, spell_patterns
from bnlang.model import Floats, Node
from bnlang.model.names import quote
from bnlang.syntax import Syntax
from bnlang.syntax.layout import align


def table_of(compilation: Compilation, node: str) -> Syntax:
    """The `table` or `noisy` block of a sound node."""
    return compilation.source_map.nodes[node].all("table", "noisy")[0]


def take_rows(compilation: Compilation, repair: Node) -> list[TextEdit]:
    """Give a node's written rows the numbers of `repair`, which has the same rows, after any that it adds."""
    text, network, table = compilation.text, compilation.network, table_of(compilation, repair.name)
    old, new = network[repair.name].distribution, repair.distribution
    added = len(new.rows) - len(old.rows)
    written = list(table.rows())
    edits = []
    if added:
        keys = spell_patterns(network, repair, new.patterns[:added].tolist())
        origins = [written[index] for index in old.row_of(new.patterns[:added])]
        cells = [
            row_cells(key, round_row(numbers, network.tolerance), tail_of(text, origin))
            for key, numbers, origin in zip(keys, new.rows, origins, strict=False)
        ]
        edits += [insert_before(text, table, origin, line) for origin, line in zip(origins, align(cells), strict=True)]
    for row, before, after in zip(written, old.rows, new.rows[added:], strict=True):
        if not is_same(before, after):
            edits += _set(text, table, row, after, network.tolerance)
    return edits


def tail_of(text: str, row: Syntax) -> str:
    """What follows a row's numbers, for the rows that are made from it."""
    return "".join(f" {text[slice(*each.span)]}" for each in row.all("ess", "blended"))


def is_same(first: Floats, second: Floats) -> bool:
    return np.allclose(first, second, rtol=1e-9, atol=0)


def blend(
    compilation: Compilation,
    node: Node,
    counts: Mapping[str, Mapping[int, Floats]],
    *,
    fade: float = 1.0,
    is_whole: bool = False,
) -> list[TextEdit]:
    """Move rows to (s·θ + counts) / (s + n), where s is their `ess` times `fade`, and note the cases as blended.

    `counts` holds the cases by their fingerprint, then by written row. Rows without an `ess` are exact, and stay.
    With `is_whole`, the counts are for the whole table, and the note goes on the node instead of on each row.
    """
    text, declaration = compilation.text, compilation.source_map.nodes[node.name]
    table, distribution = table_of(compilation, node.name), node.distribution
    edits: list[TextEdit] = []
    used: dict[str, None] = {}
    for index, (row, known) in enumerate(zip(table.rows(), blended_into(compilation, node.name), strict=True)):
        new = {mark: by_row[index] for mark, by_row in counts.items() if index in by_row and mark not in known}
        new = {mark: seen for mark, seen in new.items() if seen.sum() > 0}
        if not new or (ess := fade * float(distribution.ess[index])) == math.inf:
            continue
        total = ess * distribution.rows[index] + sum(new.values())
        if not is_same(total / total.sum(), distribution.rows[index]):
            edits += _set(text, table, row, total / total.sum(), compilation.network.tolerance / 10)
        worth = spell_ess(round(float(total.sum()), 2))
        end = row.all("numbers", "outcome")[0].span.end
        edits.append(TextEdit(own.span, worth) if (own := row.find("ess")) else TextEdit(Span(end, end), f" {worth}"))
        used |= dict.fromkeys(new)
        if not is_whole:
            edits.append(_extend(row, list(new)) or TextEdit(Span(row.span.end, row.span.end), f" {_note(list(new))}"))
    if is_whole and used:
        edits.append(_extend(declaration, list(used)) or insert_before(text, declaration, table, _note(list(used))))
    return edits


def _set(text: str, table: Syntax, row: Syntax, numbers: Floats, tolerance: float) -> list[TextEdit]:
    spelled = round_row(numbers, tolerance)[: 1 if table["keyword"].text == "noisy-or" else None]
    if written := row.find("numbers"):
        # Each number by itself, so that the layout and any comments between them stay. So does a `rest`.
        pairs = zip(written.children, spelled, strict=True)
        return [TextEdit(word.span, new) for word, new in pairs if word.text not in (new, "rest")]
    key = row.find("pattern", "state", "else", "leak")
    span = Span(key.span.end if key else row.span.start, row["outcome"].span.end)
    return [TextEdit(span, (": " if key else "") + ", ".join(spelled))]


def blended_into(compilation: Compilation, node: str) -> list[frozenset[str]]:
    """For each written row, the fingerprints of the cases that it has already learned from."""
    common = frozenset(_fingerprints(compilation.source_map.nodes[node]))
    return [common | _fingerprints(row) for row in table_of(compilation, node).rows()]


def _fingerprints(holder: Syntax) -> set[str]:
    return {mark for statement in holder.all("blended") for mark in statement.texts("text")}


def _note(fingerprints: list[str]) -> str:
    return f"blended {', '.join(map(quote, fingerprints))}"


def _extend(holder: Syntax, fingerprints: list[str]) -> TextEdit | None:
    """Add to the holder's `blended`, if it has one."""
    if not (note := holder.find("blended")):
        return None
    return TextEdit(Span(note.span.end, note.span.end), "".join(f", {quote(each)}" for each in fingerprints))
