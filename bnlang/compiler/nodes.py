"""`node` declarations to nodes. A declaration whose text and parents' states are unchanged is not read again."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnlang.compiler.cuts import Cuts, read_cuts
from bnlang.compiler.cycles import cycles, spell_path
from bnlang.compiler.distributions import KINDS, read_distribution
from bnlang.compiler.numbers import read_ess
from bnlang.compiler.report import Report
from bnlang.compiler.scope import Family, Variable
from bnlang.diagnostics import Related
from bnlang.limits import MAX_NET_ENTRIES, MAX_PARENTS, MAX_STATES, MAX_TABLE_ENTRIES, MAX_TABLE_PARENTS
from bnlang.model import ANY, Distribution, Marks, Node, Table
from bnlang.model.tables import fits_table
from bnlang.syntax import Syntax
from bnlang.syntax.messages import shown
from bnlang.syntax.tree import Branch


class _Head(NamedTuple):
    """What a declaration says of its node apart from the numbers."""

    variable: Variable
    parents: tuple[str, ...]
    cuts: Cuts
    title: str
    is_sound: bool


@dataclass
class Nodes:
    """One compilation's nodes, and what the next may reuse."""

    nodes: dict[str, Node] = field(default_factory=dict)
    unsound: set[str] = field(default_factory=set)
    heads: dict[Branch, _Head] = field(default_factory=dict)
    built: dict[tuple[Branch, Family], Node] = field(default_factory=dict)
    acyclic: dict[str, tuple[str, ...]] | None = None


def read_nodes(declarations: Mapping[str, Syntax], ess: float, last: Nodes, report: Report) -> Nodes:
    """A node with an error gets a stand-in, unless the error hides its states."""
    result = Nodes()
    heads = {}
    for name, declaration in declarations.items():
        said = len(report.diagnostics)
        head = heads[name] = last.heads.get(declaration.branch) or _read_head(name, declaration, report)
        if head.is_sound and len(report.diagnostics) == said:
            result.heads[declaration.branch] = head
    graph = {name: head.parents for name, head in heads.items()}
    cyclic = set() if graph == last.acyclic else _report_cycles(graph, declarations, report)
    result.acyclic = None if cyclic else graph

    entries = 0
    for name, head in heads.items():
        declaration = declarations[name]
        parents = tuple([heads[each].variable if each in heads else Variable(each, ()) for each in head.parents])
        key = (declaration.branch, Family(head.variable, parents, ess))
        node = last.built.get(key)
        if node is None or entries + _entries(node) > MAX_NET_ENTRIES:
            _report_unknown_parents(declaration, heads, report)
            node = _read_node(declaration, head, key[1], MAX_NET_ENTRIES - entries, report)
        if node and name not in cyclic:
            entries += _entries(node)
            result.nodes[name] = result.built[key] = node
            continue
        result.unsound.add(name)
        if head.variable.states:
            result.nodes[name] = _stand_in(declaration, head, () if name in cyclic else parents)
    return result


def _entries(node: Node) -> int:
    """The size of the node's full table, which a noisy-max node never needs."""
    return 0 if node.distribution.is_factored else math.prod(node.distribution.parent_shape) * len(node.states)


def _read_head(name: str, declaration: Syntax, report: Report) -> _Head:
    failures = report.failures
    is_whole = declaration.kind == "node" and not declaration.find("broken")
    listed = report.single(declaration, "states")
    states = _read_names(listed, "state", MAX_STATES, report)
    if not listed and is_whole:
        help = "list them, as in `states yes, no`"
        report.error("incomplete-node", declaration["name"], f"{shown(name)} has no `states`", help=help)
    parents = _read_names(report.single(declaration, "parents"), "reference", MAX_PARENTS, report)
    cuts = read_cuts(report.single(declaration, "cuts"), Variable(name, states), report)
    title = "".join(statement.texts("text")) if (statement := report.single(declaration, "title")) else ""
    return _Head(Variable(name, states), parents, cuts, title, is_whole and report.failures == failures)


def _read_names(statement: Syntax | None, kind: str, limit: int, report: Report) -> tuple[str, ...]:
    """None of the names if the list is in error, since the rows that follow it could only be misjudged."""
    if not statement:
        return ()
    names = statement.texts(kind)
    if len(names) > limit:
        report.error(
            "too-large", statement["keyword"], f"{len(names):,} {statement.kind} are past the limit of {limit:,}"
        )
    elif len(set(names)) < len(names):
        report.distinct(statement.all(kind))
    else:
        return names
    return ()


def _report_cycles(graph: dict[str, tuple[str, ...]], declarations: Mapping[str, Syntax], report: Report) -> set[str]:
    cyclic: set[str] = set()
    for path in cycles(graph):
        links = [
            Related(
                spell_path([parent, child]),
                declarations[child]["parents"].all("reference")[graph[child].index(parent)].span,
            )
            for parent, child in pairwise(path)
        ]
        message = f"these links form a cycle: {spell_path(path)}"
        help = "remove or reverse one of them"
        report.error(
            "cycle",
            links[-1].span or declarations[path[0]],
            message,
            help=help,
            nodes=tuple(path[:-1]),
            related=tuple(links[:-1]),
        )
        cyclic.update(path)
    return cyclic


def _report_unknown_parents(declaration: Syntax, heads: Mapping[str, _Head], report: Report) -> None:
    listed = declaration.find("parents")
    for parent in listed.all("reference") if listed else ():
        if parent.text not in heads:
            others = heads.keys() - {declaration["name"].text}
            report.unknown("unknown-node", parent, f"there is no node {shown(parent.text)}", sorted(others))


def _read_node(declaration: Syntax, head: _Head, family: Family, room: int, report: Report) -> Node | None:
    failures = report.failures
    family = family._replace(ess=read_ess(report.single(declaration, "ess"), family.ess, report))
    block = report.single(declaration, "table", "noisy")
    is_whole = not declaration.find("broken")
    if not block and is_whole and family.node.states:
        message = f"{shown(family.node.name)} has no `table`, `noisy-or`, `noisy-max` or `logistic`"
        help = "to leave its numbers to the cases, write `table from` and the name of the data"
        report.error("incomplete-node", declaration["name"], message, help=help)
    knows_parents = head.parents or (is_whole and not declaration.find("parents"))
    if not (block and family.node.states and knows_parents and _fits(block, family, room, report)):
        return None
    if source := block.find("source"):
        for statement in declaration.all("ess", "blended"):
            keyword = statement["keyword"]
            report.error("duplicate", keyword, f"`{keyword.text}` is about written numbers, and `table from` has none")
        if not (head.is_sound and all(family.shape)) or report.failures > failures:
            return None
        flat = Table.flat(family.shape, len(family.node.states))
        return replace(_node(declaration, head, head.parents, flat), table_from=source.text)
    distribution = read_distribution(block, family, report)
    if not distribution or not head.is_sound or report.failures > failures:
        return None
    if marks := _marks(declaration, block, len(distribution.rows)):
        distribution = replace(distribution, blended=marks)
    return _node(declaration, head, head.parents, distribution)


def _fits(block: Syntax, family: Family, room: int, report: Report) -> bool:
    shape, states = family.shape, len(family.node.states)
    if KINDS[block["keyword"].text].is_factored or (fits_table(shape, states) and math.prod(shape) * states <= room):
        return True
    if len(shape) > MAX_TABLE_PARENTS:
        excess = f"has {len(shape):,} parents, past the limit of {MAX_TABLE_PARENTS}"
    elif fits_table(shape, states):
        excess = f"takes the net past its limit of {MAX_NET_ENTRIES:,} entries"
    else:
        excess = f"has {math.prod(shape) * states:,} entries, past the limit of {MAX_TABLE_ENTRIES:,}"
    help = "`noisy-max` needs one row for each cause, or put a node between some of the parents and this one"
    report.error("too-large", block["keyword"], f"the table of {shown(family.node.name)} {excess}", help=help)
    return False


def marks_of(*holders: Syntax) -> Marks:
    """What the `blended` of these nodes and rows name, each once."""
    statements = (each for holder in holders for each in holder.all("blended"))
    return tuple(dict.fromkeys(text for each in statements for text in each.texts("text")))


def _marks(declaration: Syntax, block: Syntax, rows: int) -> tuple[Marks, ...]:
    """For each row, the node's marks and its own. Empty if there are none."""
    shared = marks_of(declaration)
    if not marks_of(*block.all("row", "cause")):  # so that plain rows need no syntax
        return (shared,) * rows if shared else ()
    marks: list[Marks] = []
    for child in block.all("rows", "row", "cause"):
        own = tuple(dict.fromkeys(shared + marks_of(child)))
        marks += [own for _ in child.lines()] if child.kind == "rows" else [own]
    return tuple(marks)


def _stand_in(declaration: Syntax, head: _Head, parents: tuple[Variable, ...]) -> Node:
    """One flat row that claims next to nothing, under the parents that are known."""
    known = {parent.name: len(parent.states) for parent in parents if parent.states}
    size = len(head.variable.states)
    if not fits_table(tuple(known.values()), size):
        known = {}
    patterns = np.full((1, len(known)), ANY, np.int16)
    table = Table(tuple(known.values()), patterns, np.full((1, size), 1 / size), np.array([float(size)]))
    return _node(declaration, head, tuple(known), table)


def _node(declaration: Syntax, head: _Head, parents: tuple[str, ...], distribution: Distribution) -> Node:
    return Node(*head.variable, parents, distribution, doc=declaration.text, title=head.title, **head.cuts._asdict())
