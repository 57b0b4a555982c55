"""Nodes, nets, and facts about their graphs."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any, TypeVar

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model.declarations import (
    Acceptance,
    Assertion,
    Constraints,
    DataSource,
    Link,
    Opinion,
    Prohibition,
    Proposal,
    QuerySet,
    Tier,
)
from bnlang.model.layout import Box
from bnlang.model.tables import Distribution, Table

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Node:
    """Compared by identity: the compiler returns the same object for unchanged text, so caches can key on it."""

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    distribution: Distribution
    cuts: tuple[float, ...] = ()  # always rising; a number on a cut lies in the interval above it
    descending: bool = field(default=False, kw_only=True)  # whether the first state holds the highest numbers
    is_reversed: bool = field(default=False, kw_only=True)  # its names may run against its cuts, and nobody has said so
    doc: str = ""
    title: str = field(default="", kw_only=True)
    # Where the first and last intervals end in other tools. Here they are open all the same.
    ends: tuple[float | None, float | None] = field(default=(None, None), kw_only=True)
    # The data that give its numbers, if the expert has none. Until they are read, its table is flat and bears no mark.
    table_from: str | None = field(default=None, kw_only=True)

    @property
    def family(self) -> tuple[str, ...]:
        return (*self.parents, self.name)

    def with_table(self, **changes: Any) -> "Node":
        """With other `rows`, `ess` or marks in the same kind of table."""
        return replace(self, distribution=replace(self.distribution, **changes))

    def without(self, parent: str) -> "Node":
        """Without a parent that makes no difference to it."""
        others = tuple(other for other in self.parents if other != parent)
        return replace(self, parents=others, distribution=self.distribution.without(self.parents.index(parent)))

    @property
    def domain(self) -> tuple[object, ...]:
        """All that decides how a value is read as a state of this node: a key for caches."""
        return self.name, self.states, self.cuts, self.descending

    def state_at(self, number: float) -> int:
        """The state that the cuts give a number."""
        interval = bisect_right(self.cuts, number)
        return len(self.cuts) - interval if self.descending else interval


def uniform_root(name: str, states: tuple[str, ...]) -> Node:
    return Node(name, states, (), Table.from_dense(np.full(len(states), 1 / len(states))))


@dataclass(frozen=True, eq=False)
class Network:
    """An acyclic net in which every parent is a node. `nodes` keeps the order of declaration."""

    nodes: Mapping[str, Node]
    name: str = ""
    doc: str = ""
    alpha: float = 0.05
    tolerance: float = 0.01
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    query_sets: tuple[QuerySet, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    sources: tuple[DataSource | Opinion, ...] = ()
    acceptances: tuple[Acceptance, ...] = ()
    tiers: tuple[Tier, ...] = ()
    prohibitions: tuple[Prohibition, ...] = ()
    layout: Mapping[str, Box] = field(default_factory=dict)  # of nodes and groups

    def __getitem__(self, name: str) -> Node:
        return self.nodes[name]

    def with_nodes(self, *nodes: Node) -> "Network":
        return replace(self, nodes={**self.nodes, **{node.name: node for node in nodes}})

    def shape(self, names: Iterable[str]) -> tuple[int, ...]:
        return tuple(len(self.nodes[name].states) for name in names)

    def allows(self, parent: str, child: str) -> bool:
        """Whether `tiers` and `forbid` leave room for the link. It may still close a cycle."""
        return not (self.tiers or self.prohibitions) or self.constraints.forbidding(parent, child) is None

    @cached_property
    def without_numbers(self) -> tuple[str, ...]:
        """The nodes whose tables are yet to be taken from their data."""
        return tuple(n.name for n in self.nodes.values() if n.table_from is not None and not n.distribution.blended)

    def has_numbers(self, names: Iterable[str]) -> bool:
        """Whether all the tables are there that an answer about these nodes rests on."""
        return not self.without_numbers or self.ancestors(names).isdisjoint(self.without_numbers)

    def require_numbers(self, why: str = "the net declares no such data, and none were given") -> "Network":
        for name in self.without_numbers:
            raise BnlangError(f"`{name}` has no numbers without the cases of `{self[name].table_from}`: {why}")
        return self

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(self.tiers, self.prohibitions, self.groups)

    @cached_property
    def links(self) -> tuple[Link, ...]:
        return tuple(Link(parent, node.name) for node in self.nodes.values() for parent in node.parents)

    @cached_property
    def children(self) -> Mapping[str, tuple[str, ...]]:
        found: dict[str, list[str]] = {name: [] for name in self.nodes}
        for node in self.nodes.values():
            for parent in node.parents:
                found[parent].append(node.name)
        return {name: tuple(children) for name, children in found.items()}

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Parents before children."""
        return tuple(TopologicalSorter({name: node.parents for name, node in self.nodes.items()}).static_order())

    def ancestors(self, names: Iterable[str]) -> set[str]:
        """The nodes themselves and all that lead to them."""
        return reach(names, self._parents.__getitem__)

    def descendants(self, names: Iterable[str]) -> set[str]:
        """The nodes themselves and all that they lead to."""
        return reach(names, self.children.__getitem__)

    @cached_property
    def _parents(self) -> Mapping[str, tuple[str, ...]]:
        return {name: node.parents for name, node in self.nodes.items()}


def reach(start: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> set[T]:
    """The start, and all that steps to a neighbour lead to."""
    found = set(start)
    pending = list(found)
    while pending:
        for name in neighbours(pending.pop()):
            if name not in found:
                found.add(name)
                pending.append(name)
    return found


def mutilated(network: Network, nodes: Iterable[str]) -> Network:
    """With these nodes cut from their parents, and even. To observe one there is to set it (Pearl, 2009, §3.2)."""
    cut = map(network.__getitem__, nodes)
    roots = [replace(uniform_root(node.name, node.states), cuts=node.cuts, descending=node.descending) for node in cut]
    return network.with_nodes(*roots) if roots else network


def confounders(network: Network, intervened: Iterable[str], others: Iterable[str]) -> set[str]:
    """The nodes that lead to an intervened one, and by a path around all of those to one of the others."""
    cut = set(intervened)
    return (network.ancestors(cut) & mutilated(network, cut).ancestors(others)) - cut if cut else set()
