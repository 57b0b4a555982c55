"""What names are read against: a table's family, or the whole net for the declarations beside the nodes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bnlang.compiler.report import Report
from bnlang.model import ANY, Node
from bnlang.model.names import spell
from bnlang.syntax import Syntax
from bnlang.syntax.messages import shown
from bnlang.wording import plural


class Variable(NamedTuple):
    name: str
    states: tuple[str, ...]  # empty where an error hides them

    def resolve(self, state: Syntax, report: Report) -> int | None:
        if state.text in self.states:
            return self.states.index(state.text)
        if self.states:
            report.unknown("unknown-state", state, f"{shown(self.name)} has no state {shown(state.text)}", self.states)
        else:
            report.failures += 1
        return None


class Family(NamedTuple):
    node: Variable
    parents: tuple[Variable, ...]
    ess: float

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple([len(parent.states) for parent in self.parents])

    def read_pattern(self, pattern: Syntax, report: Report) -> tuple[int, ...] | None:
        cells = pattern.children
        if len(cells) != len(self.parents):
            listed = ", ".join(spell(parent.name) for parent in self.parents)
            has = f"{plural(len(self.parents), 'parent')} ({listed})" if listed else "no parents"
            message = f"this row names {plural(len(cells), 'state')}, but {shown(self.node.name)} has {has}"
            report.error("row-length", pattern, message)
            return None
        read = [
            ANY if cell.kind == "any" else parent.resolve(cell, report)
            for cell, parent in zip(cells, self.parents, strict=True)
        ]
        return None if None in read else tuple(state for state in read if state is not None)

    def spell_pattern(self, pattern: list[int]) -> str:
        cells = zip(self.parents, pattern, strict=True)
        return ", ".join("*" if state == ANY else spell(parent.states[state]) for parent, state in cells)


@dataclass(frozen=True)
class Scope:
    report: Report
    nodes: Mapping[str, Node]
    unsound: Collection[str] = ()
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a group in error has no members

    def node(self, name: Syntax, also: Collection[str] = ()) -> Node | None:
        """`also` holds the names of other things that could stand here."""
        if name.text in self.nodes:
            return self.nodes[name.text]
        if name.text in self.unsound:
            self.report.failures += 1
        elif name.text in self.groups:
            self.report.error("unknown-node", name, f"{shown(name.text)} is a group, but a node is needed here")
        else:
            message = f"there is no node {'or group ' if also else ''}{shown(name.text)}"
            self.report.unknown("unknown-node", name, message, [*self.nodes, *also])
        return None

    def state(self, node: Node, name: Syntax) -> int | None:
        return Variable(node.name, node.states).resolve(name, self.report)

    def members(self, name: Syntax) -> tuple[str, ...]:
        """The nodes that the name of a node or a group stands for."""
        if name.text in self.groups:
            self.report.failures += not self.groups[name.text]
            return self.groups[name.text]
        return (name.text,) if self.node(name, self.groups) else ()
