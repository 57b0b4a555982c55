"""Giving written rows the numbers, the `ess` and the marks of a revised node."""

import numpy as np

from bnlang.compiler import Compilation
from bnlang.compiler.nodes import marks_of
from bnlang.compiler.numbers import is_range
from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang.edits.digits import round_row, round_written
from bnlang.edits.statements import insert_before, remove
from bnlang.edits.writer import row_cells, spell_ess, spell_marks, spell_patterns
from bnlang.model import Floats, Marks, Node
from bnlang.model.names import quote
from bnlang.syntax import Syntax
from bnlang.syntax.layout import align


def table_of(compilation: Compilation, node: str) -> Syntax:
    """The `table` or `noisy` block of a sound node."""
    return compilation.source_map.nodes[node].all("table", "noisy")[0]


def take_rows(compilation: Compilation, repair: Node, tolerance: float | None = None) -> list[TextEdit]:
    """Rewrite a node's rows as those of `repair`, which has the same rows, after any that it adds."""
    if compilation.network[repair.name].table_from is not None:
        return []
    text, network, table = compilation.text, compilation.network, table_of(compilation, repair.name)
    old, new = network[repair.name].distribution, repair.distribution
    tolerance = network.tolerance if tolerance is None else tolerance
    added = len(new.rows) - len(old.rows)
    written = list(table.rows())
    edits, marks = share_marks(compilation, repair)
    if added:
        keys = spell_patterns(network, repair, new.patterns[:added].tolist())
        origins = old.row_of(new.patterns[:added]).tolist()
        cells = [
            row_cells(key, round_row(numbers, tolerance), tail(text, written[origin], old.ess[origin], ess, own))
            for key, origin, numbers, ess, own in zip(keys, origins, new.rows, new.ess, marks, strict=False)
        ]
        edits += [insert_before(text, table, written[at], line) for at, line in zip(origins, align(cells), strict=True)]
    for index, row in enumerate(written):
        if is_moved := not is_same(old.rows[index], new.rows[added + index]):
            edits += _set(row, round_written(new, added + index, tolerance), table["keyword"].text)
        if old.ess[index] != (ess := float(new.ess[added + index])) or (is_moved and has_ess_by_range(row)):
            edits.append(_put(row, "ess", _worth(ess)))
        edits += _set_marks(row, marks[added + index])
    return edits


def blend_rows(compilation: Compilation, repair: Node) -> list[TextEdit]:
    """With a digit more, since rounding adds up from batch to batch."""
    return take_rows(compilation, repair, compilation.network.tolerance / 10)


def share_marks(compilation: Compilation, repair: Node) -> tuple[list[TextEdit], list[Marks]]:
    """The edits that put on the node the marks that all its rows bear, and the marks that are left for each row."""
    text, declaration = compilation.text, compilation.source_map.nodes[repair.name]
    statements, new = declaration.all("blended"), repair.distribution
    shared = new.shared_marks if statements or len(new.rows) > 1 else ()
    edits = []
    if shared and not statements:
        edits.append(insert_before(text, declaration, table_of(compilation, repair.name), spell_marks(shared)))
    elif set(shared) != set(marks_of(declaration)):
        edits += [_relist(statements[0], shared)] if shared else []
        edits += [remove(text, each) for each in statements[bool(shared) :]]
    return edits, [tuple(mark for mark in marks if mark not in shared) for marks in new.marks]


def effect_of(text: str, row: Syntax) -> list[str]:
    """A row's numbers or its outcome as they are written, for `row_cells`."""
    outcome = row.find("outcome")
    return ["->", text[slice(*outcome.span)]] if outcome else list(row["numbers"].texts("number"))


def tail(text: str, origin: Syntax, origin_ess: float, ess: float, marks: Marks, keeps_numbers: bool = False) -> str:
    """What follows the numbers of a row that is made from `origin`. An `ess` that stays is spelled as it was."""
    stays = ess == origin_ess and (keeps_numbers or not has_ess_by_range(origin))
    worth = [text[slice(*each.span)] for each in origin.all("ess")] if stays else [_worth(ess)]
    return "".join(f" {each}" for each in (*worth, spell_marks(marks)) if each)


def has_ess_by_range(row: Syntax) -> bool:
    return not row.find("ess") and any(is_range(word) for numbers in row.all("numbers") for word in numbers.children)


def _worth(ess: float) -> str:
    return spell_ess(float(ess)) if np.isfinite(ess) else ""


def is_same(first: Floats, second: Floats) -> bool:
    return np.allclose(first, second, rtol=1e-9, atol=0)


def _set(row: Syntax, spelled: list[str], keyword: str) -> list[TextEdit]:
    if written := row.find("numbers"):
        # Each number by itself, so that the layout and any comments between them stay. So does a `rest`.
        pairs = zip(written.children, spelled, strict=False)  # one number may stand for two states
        return [TextEdit(word.span, new) for word, new in pairs if word.text not in (new, "rest")]
    key = row.find("pattern", "state", "else", "leak")
    span = Span(key.span.end if key else row.span.start, row["outcome"].span.end)
    return [TextEdit(span, (": " if key else "") + ", ".join(spelled[: 1 if keyword == "noisy-or" else None]))]


def _put(row: Syntax, kind: str, new: str) -> TextEdit:
    """Write the row's `ess` or `blended`, in place of any that it has. With no text, remove that."""
    own = row.find(kind)
    if own and new:
        return TextEdit(own.span, new)
    end = max(each.span.end for each in row.all("numbers", "outcome", *["ess"] * (kind == "blended")))
    return TextEdit(Span(end, own.span.end if own else end), new and f" {new}")


def _set_marks(row: Syntax, marks: Marks) -> list[TextEdit]:
    statements = row.all("blended")
    if set(marks) == set(marks_of(row)):
        return []
    return [_relist(statements[0], marks) if statements and marks else _put(row, "blended", spell_marks(marks))]


def _relist(statement: Syntax, marks: Marks) -> TextEdit:
    """A list that only grows keeps its layout."""
    present, end = statement.texts("text"), statement.span.end
    if set(present) <= set(marks):
        return TextEdit(Span(end, end), "".join(f", {quote(mark)}" for mark in marks if mark not in present))
    return TextEdit(statement.span, spell_marks(marks))
