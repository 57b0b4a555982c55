"""Giving a node other parents. New rows stand where the rows that they come from stood, beside the same comments."""

from collections.abc import Iterator
from dataclasses import replace as changed
from typing import NamedTuple

import numpy as np

from bnlang.compiler import Compilation
from bnlang.diagnostics import Span
from bnlang.edits.digits import round_row
from bnlang.edits.edit import TextEdit
from bnlang.edits.rows import is_same, table_of, tail_of
from bnlang.edits.statements import insert_before, remove, remove_item, replace
from bnlang.edits.writer import row_cells, spell_patterns
from bnlang.model import ANY, Floats, Network, Node
from bnlang.model.names import spell
from bnlang.model.tables import configurations
from bnlang.syntax import Syntax
from bnlang.syntax.layout import align


class _Row(NamedTuple):
    origin: int  # the written row whose place it takes
    pattern: list[int]  # over the new parents
    numbers: Floats


def relink(compilation: Compilation, repair: Node) -> list[TextEdit]:
    """Rewrite a node as `repair`, which has one parent more or one fewer, or a full table in place of causes."""
    text, network = compilation.text, compilation.network
    old = network[repair.name]
    kept = [parent for parent in old.parents if parent in repair.parents]
    new = changed(repair, parents=(*kept, *(parent for parent in repair.parents if parent not in kept)))
    table = table_of(compilation, old.name)
    is_noisy = repair.distribution.rows_combine
    rows = list(_causes(old, repair, new.parents) if is_noisy else _configurations(network, old, repair, new.parents))

    edits: list[TextEdit] = []
    if new.parents != old.parents:
        edits += _edit_parents(compilation, old, new) + _edit_acceptances(compilation, old, new)
    keyword = table["keyword"].text
    if is_noisy != (table.kind == "noisy"):
        keyword = "noisy-max" if is_noisy else "table"
        edits.append(TextEdit(table["keyword"].span, keyword))
    written = list(table.rows())
    keys = spell_patterns(network, new, [row.pattern for row in rows])
    cells = []
    for key, (origin, _, numbers) in zip(keys, rows, strict=True):
        before = written[origin]
        tail = tail_of(text, before)
        stays = keyword == table["keyword"].text and is_same(numbers, old.distribution.rows[origin])
        if stays and (outcome := before.find("outcome")):
            cells.append([f"{key} -> {text[slice(*outcome.span)]}{tail}".lstrip()])
        elif stays:
            cells.append(row_cells(key, list(before["numbers"].texts("number")), tail))
        else:
            cells.append(
                row_cells(key, round_row(numbers, network.tolerance)[: 1 if keyword == "noisy-or" else None], tail)
            )
    lines: list[list[str]] = [[] for _ in written]
    for row, line in zip(rows, align(cells), strict=True):
        lines[row.origin].append(line)
    return edits + [edit for row, own in zip(written, lines, strict=True) for edit in replace(text, table, row, own)]


without_idle = Node.without


def _causes(old: Node, repair: Node, parents: tuple[str, ...]) -> Iterator[_Row]:
    """A cause keeps its line. New causes follow the last of those."""

    def cause(node: Node, pattern: list[int]) -> dict[str, int]:
        return {parent: state for parent, state in zip(node.parents, pattern, strict=True) if state != ANY}

    before = [cause(old, pattern) for pattern in old.distribution.patterns.tolist()]
    last = max((index for index, each in enumerate(before) if each), default=0)
    rows = []
    for pattern, numbers in zip(repair.distribution.patterns.tolist(), repair.distribution.rows, strict=True):
        found = cause(repair, pattern)
        origin = before.index(found) if found in before else last
        rows.append((found not in before, _Row(origin, [found.get(parent, ANY) for parent in parents], numbers)))
    if not rows:  # a block cannot be empty
        rows.append((True, _Row(0, [ANY] * len(parents), np.eye(len(old.states))[-1])))
    return (row for _, row in sorted(rows, key=lambda each: each[0]))


def _configurations(network: Network, old: Node, repair: Node, parents: tuple[str, ...]) -> Iterator[_Row]:
    """The rows of a full table, gathered under the old `*` and `else` wherever their numbers agree."""
    configs = configurations(network.shape(parents))
    theirs = configs[:, [parents.index(parent) for parent in repair.parents]]
    numbers = repair.distribution.probabilities(theirs)
    if old.distribution.rows_combine:
        weakest = int(old.distribution.ess.argmin())
        yield from (_Row(weakest, pattern, row) for pattern, row in zip(configs.tolist(), numbers, strict=True))
        return

    dropped = tuple(axis for axis, parent in enumerate(old.parents) if parent not in parents)
    shared = len(old.parents) - len(dropped)
    at = tuple(configs[:, :shared].T)
    origins = np.broadcast_to(old.distribution.assignment.min(axis=dropped)[at], len(configs))
    order = np.argsort(origins, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(origins[order])) + 1):
        origin = int(origins[members[0]])
        pattern = np.delete(old.distribution.patterns[origin], dropped).tolist()
        if ANY in pattern and is_same(numbers[members], numbers[members[0]]):
            yield _Row(origin, pattern + [ANY] * (len(parents) - shared), numbers[members[0]])
        else:
            yield from (_Row(origin, configs[member].tolist(), numbers[member]) for member in members)


def _edit_parents(compilation: Compilation, old: Node, new: Node) -> list[TextEdit]:
    text, declaration = compilation.text, compilation.source_map.nodes[old.name]
    statement = declaration.find("parents")
    if not statement:
        line = f"parents {spell(new.parents[0])}"
        return [insert_before(text, declaration, table_of(compilation, old.name), line)]
    if not new.parents:
        return [remove(text, statement)]
    return _edit_list(text, statement.all("reference"), old, new, spell(new.parents[-1]))


def _edit_acceptances(compilation: Compilation, old: Node, new: Node) -> list[TextEdit]:
    """An `accept` of one row names a state for each parent."""
    edits = []
    for declaration in compilation.tree.declarations:
        pattern = declaration.kind == "accept" and declaration.find("pattern")
        if pattern and declaration["reference"].text == old.name:
            if new.parents and len(pattern.children) == len(old.parents) and pattern.texts("state") != ("leak",):
                edits += _edit_list(compilation.text, pattern.children, old, new, "*")
            else:
                edits.append(TextEdit(pattern.span, "else"))
    return edits


def _edit_list(text: str, items: list[Syntax], old: Node, new: Node, added: str) -> list[TextEdit]:
    """Bring a list with an item for each old parent into line with the new ones."""
    for index, parent in enumerate(old.parents):
        if parent not in new.parents:
            return remove_item(text, items, index)
    end = items[-1].span.end
    return [TextEdit(Span(end, end), f", {added}")]
