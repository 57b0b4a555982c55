"""Giving a node other parents. New rows stand where the rows that they come from stood, beside the same comments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace as changed
from typing import NamedTuple

import numpy as np

from bnlang.compiler import Compilation
from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang.edits.digits import round_written
from bnlang.edits.rows import effect_of, is_same, share_marks, table_of, tail
from bnlang.edits.statements import insert_before, remove, remove_item, replace_rows
from bnlang.edits.writer import row_cells, spell_patterns
from bnlang.model import ANY, Network, Node, NoisyMax
from bnlang.model.names import spell
from bnlang.model.tables import configurations
from bnlang.syntax import Syntax


class _Row(NamedTuple):
    origin: int  # the written row whose place it takes
    pattern: list[int]  # over the new parents
    row: int  # the row of the repair whose numbers, `ess` and marks it has


def relink(compilation: Compilation, repair: Node) -> list[TextEdit]:
    """Rewrite a node as `repair`, which may have other parents, other rows, or a table in place of causes."""
    text, network = compilation.text, compilation.network
    old = network[repair.name]
    kept = [parent for parent in old.parents if parent in repair.parents]
    new = changed(repair, parents=(*kept, *(parent for parent in repair.parents if parent not in kept)))
    edits: list[TextEdit] = []
    if new.parents != old.parents:
        edits += _edit_parents(compilation, old, new)
        for pattern in accepted_rows(compilation, old):
            is_default = text[slice(*pattern.span)] == old.distribution.default_row
            edits += edit_pattern(text, pattern, () if is_default else old.parents, new.parents)
    if old.table_from is not None:
        return edits
    table = table_of(compilation, old.name)
    is_noisy = repair.distribution.rows_combine
    if not len(repair.distribution.rows):  # a block cannot be empty
        leak, worth = repair.distribution.no_effect, old.distribution.ess.min(keepdims=True)
        harmless = NoisyMax(repair.distribution.parent_shape, np.full((1, len(repair.parents)), ANY), leak, worth)
        repair = changed(repair, distribution=harmless)
    rows = list(_causes(old, repair, new.parents) if is_noisy else _configurations(network, old, repair, new.parents))
    on_node, marks = share_marks(compilation, repair)
    edits += on_node
    keyword = table["keyword"].text
    if type(repair.distribution) is not type(old.distribution):
        keyword = repair.distribution.keyword
        edits.append(TextEdit(table["keyword"].span, keyword))
    written = list(table.rows())
    keys = spell_patterns(network, new, [row.pattern for row in rows])
    cells = []
    for key, (origin, _, index) in zip(keys, rows, strict=True):
        before, numbers = written[origin], repair.distribution.rows[index]
        stays = keyword == table["keyword"].text and is_same(numbers, old.distribution.rows[origin])
        end = tail(text, before, old.distribution.ess[origin], repair.distribution.ess[index], marks[index], stays)
        if stays:
            cells.append(row_cells(key, effect_of(text, before), end))
        else:
            is_chance = keyword in ("noisy-or", "logistic") and len(numbers) == 2
            spelled = round_written(repair.distribution, index, network.tolerance)
            cells.append(row_cells(key, spelled[: 1 if is_chance else None], end))
    return edits + replace_rows(text, table, [(row.origin, own) for row, own in zip(rows, cells, strict=True)])


def _causes(old: Node, repair: Node, parents: tuple[str, ...]) -> Iterator[_Row]:
    """A cause keeps its line. New causes follow the last of those."""

    def cause(node: Node, pattern: list[int]) -> dict[str, int]:
        return {parent: state for parent, state in zip(node.parents, pattern, strict=True) if state != ANY}

    before = [cause(old, pattern) for pattern in old.distribution.patterns.tolist()]
    last = max((index for index, each in enumerate(before) if each), default=0)
    rows = []
    for index, pattern in enumerate(repair.distribution.patterns.tolist()):
        found = cause(repair, pattern)
        origin = before.index(found) if found in before else last
        rows.append((found not in before, _Row(origin, [found.get(parent, ANY) for parent in parents], index)))
    return (row for _, row in sorted(rows, key=lambda each: each[0]))


def _configurations(network: Network, old: Node, repair: Node, parents: tuple[str, ...]) -> Iterator[_Row]:
    """The rows of a full table, gathered under the old `*` and `else` wherever they agree."""
    configs = configurations(network.shape(parents))
    theirs = configs[:, [parents.index(parent) for parent in repair.parents]]
    new = repair.distribution
    indices = new.row_of(theirs)
    if old.distribution.rows_combine:
        weakest = int(old.distribution.ess.argmin())
        yield from (_Row(weakest, *pair) for pair in zip(configs.tolist(), indices.tolist(), strict=True))
        return

    dropped = tuple(axis for axis, parent in enumerate(old.parents) if parent not in parents)
    shared = len(old.parents) - len(dropped)
    at = tuple(configs[:, :shared].T)
    origins = np.broadcast_to(old.distribution.assignment.min(axis=dropped)[at], len(configs))
    order = np.argsort(origins, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(origins[order])) + 1):
        origin = int(origins[members[0]])
        pattern = np.delete(old.distribution.patterns[origin], dropped).tolist()
        own = indices[members].tolist()
        is_shared = ANY in pattern or (len(own) > 1 and len(set(own)) == 1)
        is_even = is_shared and len({(new.ess[index], new.marks[index]) for index in own}) == 1
        if is_even and is_same(new.rows[own], new.rows[own[0]]):
            yield _Row(origin, pattern + [ANY] * (len(parents) - shared), own[0])
        else:
            yield from (_Row(origin, *pair) for pair in zip(configs[members].tolist(), own, strict=True))


def _edit_parents(compilation: Compilation, old: Node, new: Node) -> list[TextEdit]:
    text, declaration = compilation.text, compilation.source_map.nodes[old.name]
    statement = declaration.find("parents")
    if not statement:
        line = f"parents {', '.join(map(spell, new.parents))}"
        return [insert_before(text, declaration, table_of(compilation, old.name), line)]
    if not new.parents:
        return [remove(text, statement)]
    return _edit_list(text, statement.all("reference"), old.parents, new.parents, spell)


def accepted_rows(compilation: Compilation, node: Node) -> Iterator[Syntax]:
    """The pattern in each `accept` of one of the node's rows, which names a state for each parent."""
    for declaration in compilation.tree.declarations:
        pattern = declaration.kind == "accept" and declaration.find("pattern")
        if pattern and declaration["reference"].text == node.name:
            yield pattern


def edit_pattern(text: str, pattern: Syntax, old: Sequence[str], new: Sequence[str]) -> list[TextEdit]:
    """From the old parents to the new ones."""
    if new and len(pattern.children) == len(old):
        return _edit_list(text, pattern.children, old, new, lambda _: "*")
    return [TextEdit(pattern.span, "else")]


def _edit_list(
    text: str, items: list[Syntax], old: Sequence[str], new: Sequence[str], added: Callable[[str], str]
) -> list[TextEdit]:
    """Bring a list with an item for each old parent into line with the new ones."""
    gone = [index for index, parent in enumerate(old) if parent not in new]
    if len(gone) == 1 and [parent for parent in old if parent in new] == [*new]:
        return remove_item(text, items, gone[0])
    spelled = {parent: text[slice(*item.span)] for parent, item in zip(old, items, strict=True)}
    words, end = [spelled.get(parent) or added(parent) for parent in new], items[-1].span.end
    edits = [
        TextEdit(item.span, word) for item, word in zip(items, words, strict=False) if word != text[slice(*item.span)]
    ]
    edits += [edit for index in range(len(words), len(items)) for edit in remove_item(text, items[: index + 1], index)]
    return edits + [TextEdit(Span(end, end), f", {word}") for word in words[len(items) :]]
