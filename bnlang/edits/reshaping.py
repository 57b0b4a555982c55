"""Fixes for rows that were written for other parents, as after a hand edit of `parents`.

The text no longer says what the parents were, so each column of states is matched with the parents that have them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace as changed
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

import numpy as np

from bnlang.compiler import Compilation
from bnlang.compiler.distributions import read_distribution
from bnlang.compiler.nodes import marks_of
from bnlang.compiler.report import Report
from bnlang.compiler.scope import Family, Variable
from bnlang.diagnostics import Diagnostic
from bnlang.edits import Fix, TextEdit
from bnlang.edits.digits import round_row
from bnlang.edits.links import accepted_rows, edit_pattern
from bnlang.edits.rows import effect_of, share_marks, tail
from bnlang.edits.statements import remove, replace_rows
from bnlang.edits.writer import row_cells, spell_ess, spell_marks, spell_patterns
from bnlang.model import Network, Node, Table
from bnlang.model.names import spell
from bnlang.sources.source import Source
from bnlang.syntax import Syntax
from bnlang.wording import listed

MOST_ROWS = 2_000  # that a fix writes
_SYMPTOMS = ("row-length", "unknown-state", "unknown-node")
_MOST_OFFERED = 6
_MOST_TRIED = 5_000

_Match = dict[int, str]  # the parent that each kept column is for


class _Row(NamedTuple):
    origin: int  # the written row whose place it takes
    states: dict[int, str]  # by column, as spelled; none in an `else` row
    effect: list[str]  # its numbers, or "->" and its outcome
    tail: str


def reshape(compilation: Compilation, diagnostic: Diagnostic, network: Network, sources: Sequence[Source]) -> list[Fix]:
    """`network` is the one that the `sources` were opened for."""
    around = compilation.tree.at(diagnostic.span.start)
    if diagnostic.rule not in _SYMPTOMS or len(around) < 3 or around[0].kind != "node":
        return []
    declaration, block = around[:2]
    node = network.nodes.get(declaration["name"].text)
    parents = tuple(name for each in declaration.all("parents") for name in each.texts("reference"))
    if block.kind != "table":
        return _without_causes(compilation.text, block, parents) if diagnostic.rule == "unknown-node" else []
    if not node or node.parents != parents or declaration.is_broken or math.prod(network.shape(parents)) > MOST_ROWS:
        return []
    table = _Written(compilation, network, node, block)
    if not table.is_for_other_parents():
        return []
    fixes: dict[str, list[TextEdit]] = {}
    matches = list(islice(table.matches(), _MOST_OFFERED))
    for match in matches:
        if edits := table.rewritten(match):
            fixes.setdefault(table.title(match), edits + table.acceptances(match))
    for source in sources:
        if source.as_cases() and all(map(source.covers, node.family)):
            fixes[f"Fill the rows from {spell(source.name)}"] = table.filled(source) + table.acceptances(matches[0])
    return [Fix(title, "reshape-rows", tuple(edits), True) for title, edits in fixes.items()]


def _without_causes(text: str, block: Syntax, parents: tuple[str, ...]) -> list[Fix]:
    """Causes act alone, so the others stay as they are."""
    causes = block.all("cause")
    gone = [row for row in causes if not set(row.texts("reference")) <= set(parents)]
    if not 0 < len(gone) < len(causes):  # a block cannot be empty
        return []
    names = listed(list(dict.fromkeys(spell(row["reference"].text) for row in gone)), 3)
    return [Fix(f"Remove the rows for {names}", "reshape-rows", tuple(remove(text, row) for row in gone), True)]


class _Written:
    """A table's rows as they stand, and the node as it is now declared."""

    def __init__(self, compilation: Compilation, network: Network, node: Node, block: Syntax) -> None:
        self._compilation, self._network, self._node, self._block = compilation, network, node, block
        self._rows = list(block.rows())
        keys = [_cells(row) for row in self._rows if not row.find("else")]
        self._widths = set(map(len, keys))
        self._columns = [
            tuple(dict.fromkeys(cell.text for cell in column if cell.kind != "any"))
            for column in zip(*keys, strict=False)
        ]

    def is_for_other_parents(self) -> bool:
        """As opposed to a slip in one row."""
        parents = self._node.parents
        if len(self._widths) != 1 or len(self._columns) != len(parents):
            return len(self._widths) == 1
        known = {name: set(node.states) for name, node in self._network.nodes.items()}
        return any(
            known[parent].isdisjoint(column) or any(states.issuperset(column) for states in known.values())
            for column, parent in zip(self._columns, parents, strict=True)
            if not known[parent].issuperset(column)
        )

    def matches(self) -> Iterator[_Match]:
        """Those that keep most columns: in their order if they can, and the earliest first."""
        parents, columns = self._node.parents, self._columns
        fitting = [{each for each in parents if set(column) <= set(self._network[each].states)} for column in columns]
        for size in range(min(len(parents), sum(map(bool, fitting))), -1, -1):
            for choose in (combinations, permutations):
                kept_columns = combinations([index for index, each in enumerate(fitting) if each], size)
                tried = (dict(zip(kept, to, strict=True)) for kept in kept_columns for to in choose(parents, size))
                found = [each for each in islice(tried, _MOST_TRIED) if all(each[at] in fitting[at] for at in each)]
                if found:
                    yield from found
                    return

    def title(self, match: _Match) -> str:
        dropped = [
            f"column {index + 1} ({', '.join(map(spell, states[:3]))}{', …' * (len(states) > 3)})"
            for index, states in enumerate(self._columns)
            if index not in match
        ]
        added = listed([spell(parent) for parent in self._node.parents if parent not in match.values()], 3)
        if dropped:
            spread = f", and spread them over {added}" if added else ""
            return f"Merge the rows by averaging over {listed(dropped, 3)}{spread}"
        return f"Spread the rows over the states of {added}" if added else "Put the rows' states in the parents' order"

    def rewritten(self, match: _Match) -> list[TextEdit]:
        column_of = {parent: column for column, parent in match.items()}
        rows = self._as_written() if len(match) == len(self._columns) else self._merged(match)
        cells = []
        for row in rows:
            axes = [
                [row.states[column_of[parent]]] if parent in column_of else map(spell, self._network[parent].states)
                for parent in (self._node.parents if row.states or not match else ())
            ]
            for states in product(*axes):
                key = ", ".join(states) or "else" * bool(self._node.parents)
                cells.append((row.origin, row_cells(key, row.effect, row.tail)))
        return replace_rows(self._compilation.text, self._block, cells) if cells else []

    def acceptances(self, match: _Match) -> list[TextEdit]:
        """An `accept` of a row follows the rows, unless it does not fit them as they are written."""
        old, edits = [match.get(column, "") for column in range(len(self._columns))], []
        for pattern in accepted_rows(self._compilation, self._node):
            cells = pattern.children
            if len(cells) == len(old) and all(
                cells[at].kind == "any" or cells[at].text in self._network[match[at]].states for at in match
            ):
                edits += edit_pattern(self._compilation.text, pattern, old, self._node.parents)
        return edits

    def filled(self, source: Source) -> list[TextEdit]:
        """As `table from` would, so each row is worth its cases and bears their mark."""
        from bnlang.sources.estimation import with_tables

        network, node = self._network, self._node
        flat = Table.flat(network.shape(node.parents), len(node.states))
        network = with_tables(network.with_nodes(changed(node, distribution=flat, table_from=source.name)), [source])
        table = (fitted := network[node.name]).distribution
        edits, marks = share_marks(self._compilation, fitted)
        keys = spell_patterns(network, fitted, table.patterns.tolist()) if node.parents else [""]
        tails = [f" {spell_ess(round(ess, 2))} {spell_marks(own)}" for ess, own in zip(table.ess, marks, strict=True)]
        rows = zip(keys, table.rows, tails, strict=True)
        cells = [(0, row_cells(key, round_row(row, network.tolerance), end.rstrip())) for key, row, end in rows]
        return edits + replace_rows(self._compilation.text, self._block, cells)

    def _as_written(self) -> list[_Row]:
        text, rows = self._compilation.text, []
        for index, row in enumerate(self._rows):
            states = {column: text[slice(*cell.span)] for column, cell in enumerate(_cells(row))}
            rows.append(_Row(index, states, effect_of(text, row), tail(text, row, 0, 0, marks_of(row))))
        return rows

    def _merged(self, match: _Match) -> list[_Row]:
        """The plain mean, since the parent that gave the weights is no longer named. None if the rows have a fault."""
        network, node = self._network, self._node
        old = [
            network[match[index]].states if index in match else self._guess_states(column)
            for index, column in enumerate(self._columns)
        ]
        if math.prod(map(len, old)) > 100 * MOST_ROWS:
            return []
        family = Family(Variable(node.name, node.states), tuple(Variable("", states) for states in old), math.inf)
        if not (table := read_distribution(self._block, family, Report())):
            return []
        written, rows = self._as_written(), []
        for kept in product(*(range(len(old[column])) for column in match)):
            at = dict(zip(match, kept, strict=True))
            members = np.ravel(table.assignment[tuple(at.get(column, slice(None)) for column in range(len(old)))])
            weakest = members[table.ess[members].argmin()]
            numbers = table.rows[members]
            is_even = (numbers == numbers[0]).all()
            effect = written[weakest].effect if is_even else round_row(numbers.mean(0), network.tolerance)
            end = tail(self._compilation.text, self._rows[weakest], 0, 0, marks_of(*(self._rows[i] for i in members)))
            states = {column: spell(old[column][state]) for column, state in at.items()}
            rows.append(_Row(int(members.min()), states, effect, end))
        return rows

    def _guess_states(self, named: tuple[str, ...]) -> tuple[str, ...]:
        """Of the parent that is gone, which `*` and `else` may have covered without naming them."""
        candidates = (each.states for each in self._network.nodes.values() if set(named) <= set(each.states))
        return min(candidates, key=len, default=named)


def _cells(row: Syntax) -> list[Syntax]:
    return pattern.children if (pattern := row.find("pattern")) else []
