"""The numbers behind a graph's variables, and the way back from them to the rows that the expert wrote."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bnlang.inference.errors import TooWideError
from bnlang.inference.graph import Graph
from bnlang.inference.planner import Plan
from bnlang.limits import MAX_INFERENCE_ENTRIES
from bnlang.model import ANY, Floats, Ints, Network, Node

LAID_OUT = 100  # entries from which a table is worth rearranging
_ALL = slice(None)


class Evidence(NamedTuple):
    """About one case, by variable."""

    hard: dict[str, int]
    soft: dict[str, Floats]  # likelihoods of at most 1

    @property
    def pattern(self) -> tuple[str, str]:
        return "".join(sorted(self.hard)), "".join(sorted(self.soft))


class Factors(dict[str, Floats]):
    """Each variable's table, made when it is first needed."""

    def __init__(self, network: Network, graph: Graph) -> None:
        self.network = network
        self.graph = graph
        self._safe: dict[str, list[bool]] = {}

    def __missing__(self, variable: str) -> Floats:
        node = self.network[self.graph.owner[variable]]
        table = self._link(node, variable) if self._is_chain(node) else node.distribution.dense
        if table.size > LAID_OUT:
            # The same axes, with the longest innermost in memory: numpy's loops follow memory.
            axes = np.argsort(table.shape, kind="stable")
            table = table.transpose(axes).copy().transpose(axes.argsort())
        return self.setdefault(variable, table)

    def safe_states(self, variable: str) -> list[bool]:
        """Whether each state is possible whatever the parents are."""
        if variable not in self._safe:
            table = self[variable]
            self._safe[variable] = np.ravel(table.all(axis=tuple(range(table.ndim - 1)))).tolist()
        return self._safe[variable]

    def sliced(self, variable: str, hard: Mapping[str, int]) -> Floats:
        return self[variable][self._index(variable, hard)]

    def leaves(self, plan: Plan, evidence: Evidence) -> list[Floats]:
        hard, family = evidence.hard, self.graph.family
        tables = [
            self[variable] if scope == family[variable] else self.sliced(variable, hard)
            for variable, scope in zip(plan.tables, plan.scopes, strict=False)
        ]
        return tables + [evidence.soft[variable] for variable in plan.soft]

    def row_slopes(self, plan: Plan, slopes: list[Floats], hard: Mapping[str, int]) -> dict[str, Floats]:
        """Derivatives with respect to the sliced tables, as derivatives with respect to each node's written rows."""
        found: dict[str, Floats] = {}
        for variable, slope in zip(plan.tables, slopes, strict=False):
            node = self.network[self.graph.owner[variable]]
            shape = self[variable].shape
            if slope.ndim < len(shape):
                slope, sliced = np.zeros(shape), slope
                slope[self._index(variable, hard)] = sliced
            written = node.distribution
            if not self._is_chain(node):
                found[node.name] = written.row_slopes(slope)
            else:
                rows, causes = self._causes(node, variable)
                if slope.ndim > 1:
                    before = np.arange(shape[-1])[:, None]
                    slope = slope[before, :, np.minimum(before, before.T)].sum(axis=0).T
                if node.name not in found:
                    found[node.name] = np.zeros(written.rows.shape)
                found[node.name][rows] = np.atleast_2d(slope)[causes]
        return found

    def _is_chain(self, node: Node) -> bool:
        return self.graph.variable[node.name] in self.graph.chain

    def _index(self, variable: str, hard: Mapping[str, int]) -> tuple[int | slice, ...]:
        return tuple([hard.get(member, _ALL) for member in self.graph.family[variable]])

    def _causes(self, node: Node, variable: str) -> tuple[Ints, Ints]:
        """The rows that one link of a noisy-max chain brings in, and the parent's state for each; 0 for the leak."""
        family, patterns = self.graph.family[variable], node.distribution.patterns
        if len(family) == 1:
            rows = np.flatnonzero((patterns == ANY).all(axis=1))
            return rows, np.zeros_like(rows)
        column = patterns[:, node.parents.index(self.graph.owner[family[1]])]
        rows = np.flatnonzero(column != ANY)
        return rows, column[rows]

    def _link(self, node: Node, variable: str) -> Floats:
        """P(strongest effect with this cause | strongest effect before it, the cause's state).

        Unlike a product of cumulative sums this subtracts nothing, so rare and impossible events stay exact.
        """
        family, states = self.graph.family[variable], len(node.states)
        rows, causes = self._causes(node, variable)
        effects = np.zeros((self.graph.size[family[1]] if len(family) > 1 else 1, states))
        effects[:, -1] = 1.0
        effects[causes] = node.distribution.rows[rows]
        if len(family) == 1:
            return effects.reshape(states)
        if effects.size * states > MAX_INFERENCE_ENTRIES:
            raise TooWideError(effects.size * states)
        table = np.tri(states, k=-1)[:, None, :] * effects
        before = np.arange(states)
        table[before, :, before] = np.cumsum(effects[:, ::-1], axis=1)[:, ::-1].T
        return table
