"""A case's missing variables fall into connected components, which are independent given the observed ones.

The cases that have the same component share its plan, whatever their other gaps are.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnlang.inference.batches import EvidenceBatch
from bnlang.inference.contraction import log
from bnlang.inference.planner import Planner
from bnlang.model import Floats, Ints

COST_OF_TABLE = 15_000  # of a component, in entries of a batch that goes forward twice and backward once


class Component(NamedTuple):
    cases: Ints
    logs: Floats  # its part of each case's log-likelihood
    families: dict[str, tuple[Ints, Floats]]  # by node, (entries, cases): places in its flat table, and their chances


class MissingComponents:
    """`families` are those whose posteriors are wanted, by their node's variable."""

    def __init__(self, batch: EvidenceBatch, planner: Planner, families: Mapping[str, str]) -> None:
        self._batch, self._planner, self._families, self._graph = batch, planner, families, planner.graph
        everywhere = np.ones(batch.cases, bool)
        self._gaps = {
            variable: batch.gaps(variable) if variable in batch.codes else everywhere for variable in self._graph.family
        }
        self._cases = _find(self._gaps, self._graph.family, batch.cases)

    @property
    def cost(self) -> int:
        return COST_OF_TABLE * sum(len(self._tables(component)) for component in self._cases)

    def __len__(self) -> int:
        return len(self._cases)

    def observed_logs(self) -> Floats:
        """The part of each case's log-likelihood that comes from the tables with no gap."""
        logs = np.zeros(self._batch.cases)
        for variable, family in self._graph.family.items():
            if len(cases := np.flatnonzero(~np.any([self._gaps[member] for member in family], axis=0))):
                logs[cases] += log(self._batch.factors[variable][tuple(self._batch.codes[m][cases] for m in family)])
        return logs

    def __iter__(self) -> Iterator[Component]:
        graph = self._graph
        for component, listed in self._cases.items():
            cases, tables = np.array(listed), self._tables(component)
            part = self._batch.part(cases, set("".join(map(graph.family.__getitem__, tables))).difference(component))
            owners = dict.fromkeys(graph.variable[graph.owner[table]] for table in tables)
            wanted = [
                own for own in owners if own in self._families and not set(component).isdisjoint(self._families[own])
            ]
            # No table spans a noisy-max node's family, so a factor of ones stands in for it.
            extras = {own: self._families[own] for own in wanted if own in graph.chain}
            plan = self._planner.region(tables, "", part.hard, "", [*extras.values()])
            slots = {table: slot for slot, table in enumerate(tables)}
            slots |= {own: slot for slot, own in enumerate(extras, len(tables))}
            logs, beliefs = part.beliefs(plan, [slots[own] for own in wanted])
            found = {}
            for own, belief in zip(wanted, beliefs, strict=True):
                places = self._places(self._families[own], part, len(cases))
                found[graph.owner[own]] = places, belief.reshape(len(places), -1)
            yield Component(cases, logs, found)

    def _tables(self, component: str) -> str:
        return "".join(
            sorted({*component, *(child for variable in component for child in self._graph.children[variable])})
        )

    def _places(self, family: str, part: EvidenceBatch, cases: int) -> Ints:
        """(entries, cases): where the family's entries that agree with each case stand in its flat table."""
        observed, unobserved, stride = np.zeros(cases, np.intp), [0], 1
        for member in reversed(family):
            if member in part.codes:
                observed += part.codes[member] * np.intp(stride)
            else:
                unobserved = [
                    state * stride + place for state in range(self._graph.size[member]) for place in unobserved
                ]
            stride *= self._graph.size[member]
        return np.add.outer(unobserved, observed)


def _find(gaps: Mapping[str, np.ndarray], families: Mapping[str, str], cases: int) -> dict[str, list[int]]:
    """Each component that occurs, and its cases. Two gaps of a case are in one component if a table holds both."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = {variable: np.flatnonzero(marks) for variable, marks in gaps.items()}
    starts = dict(zip(rows, np.cumsum([0, *map(len, rows.values())]).tolist(), strict=False))
    joins = []
    for family in families.values():
        latest = np.full(cases, -1)  # the number of each case's last gap in this family so far
        for member in family:
            numbers, before = starts[member] + np.arange(len(rows[member])), latest[rows[member]]
            joins.append(np.stack([before[before >= 0], numbers[before >= 0]]))
            latest[rows[member]] = numbers
    case_of = np.concatenate([*rows.values()])
    first, second = np.concatenate(joins, axis=1)
    labels = connected_components(coo_array((np.ones(len(first)), (first, second)), (len(case_of),) * 2))[1]
    order = np.argsort(labels, kind="stable")
    bounds = np.flatnonzero(np.diff(labels[order], prepend=-1, append=-1))
    codes = np.repeat([*map(ord, rows)], [*map(len, rows.values())])
    variables = "".join(map(chr, codes[order].tolist()))
    found = defaultdict(list)
    for (start, end), case in zip(pairwise(bounds.tolist()), case_of[order[bounds[:-1]]].tolist(), strict=True):
        found[variables[start:end]].append(case)
    return found
