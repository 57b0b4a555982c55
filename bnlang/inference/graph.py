"""A net's structure as inference sees it: variables, each with one table.

A variable is one character and a scope is a string of them, so that unions, searches and einsum's subscripts are
all string operations. A noisy-max node is a chain of variables, each the strongest effect of the causes so far.
"""

import sys
from collections.abc import Container, Iterable
from functools import cached_property, lru_cache
from graphlib import TopologicalSorter
from itertools import count
from typing import NamedTuple

from bnlang.model import Network

FIRST_VARIABLE = 0x40  # clear of einsum's punctuation
LINEAGE_MEMBERS_KEPT = 2**21
FEW_ROOTS = 16  # up to which joining their kept lineages beats one walk


class Outline(NamedTuple):
    """What plans need to know of a node. Editing a number leaves it as it is."""

    name: str
    states: int
    parents: tuple[str, ...]
    is_noisy: bool


def outline(network: Network) -> tuple[Outline, ...]:
    return tuple(
        Outline(node.name, len(node.states), node.parents, node.distribution.is_factored)
        for node in network.nodes.values()
    )


class Graph:
    def __init__(self, nodes: tuple[Outline, ...]) -> None:
        fresh = map(chr, count(FIRST_VARIABLE))
        self.variable = {node.name: next(fresh) for node in nodes}
        self.family: dict[str, str] = {}  # the axes of a variable's table: its parents, then itself
        self.size: dict[str, int] = {}
        self.owner: dict[str, str] = {}  # the name of the node that a variable stands for, or helps
        self.chain: dict[str, str] = {}  # of a noisy-max node: from the leak to the node's own variable
        for node in nodes:
            own = self.variable[node.name]
            parents = "".join(map(self.variable.__getitem__, node.parents))
            families = [parents + own]
            if node.is_noisy:
                # Chains that share causes stay narrow if they all take them in the same order.
                chain = self.chain[own] = "".join(next(fresh) for _ in parents) + own
                families = [chain[0], *map("".join, zip(chain[:-1], sorted(parents), chain[1:], strict=True))]
            for family in families:
                self.family[family[-1]] = family
                self.size[family[-1]] = node.states
                self.owner[family[-1]] = node.name
        self._parents = {variable: tuple(map(sys.intern, family[:-1])) for variable, family in self.family.items()}
        self.lineage = lru_cache(LINEAGE_MEMBERS_KEPT // (len(self.family) + 1))(
            self.ancestors
        )  # of one variable; not to be changed
        self.children: dict[str, list[str]] = {variable: [] for variable in self.family}
        for variable, above in self._parents.items():
            for parent in above:
                self.children[parent].append(sys.intern(variable))

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Parents before children."""
        return tuple(TopologicalSorter(self._parents).static_order())

    def variables(self, names: Iterable[str]) -> str:
        return "".join(map(self.variable.__getitem__, names))

    def ancestors(self, roots: str, observed: Container[str] = ()) -> set[str]:
        """The roots and the unobserved variables that lead to them. Every other table sums out to 1."""
        found = set(roots)
        pending = list(found)
        for variable in pending:
            for parent in self._parents[variable]:
                if parent not in found and parent not in observed:
                    found.add(parent)
                    pending.append(parent)
        return found

    def component(self, starts: str, unclaimed: set[str], observed: Container[str]) -> list[str]:
        """Take from `unclaimed` the tables that unobserved variables join to those of `starts`."""
        found = list(dict.fromkeys(starts))
        unclaimed.difference_update(found)
        for variable in found:
            for parent in self._parents[variable]:
                if parent in unclaimed and parent not in observed:
                    unclaimed.remove(parent)
                    found.append(parent)
            if variable not in observed:
                for child in self.children[variable]:
                    if child in unclaimed:
                        unclaimed.remove(child)
                        found.append(child)
        return sorted(found)  # wherever the walk began, so that questions share their steps and messages
