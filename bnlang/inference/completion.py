"""Proof that cases with gaps are possible: a way to fill the gaps that meets no 0 in any table.

A quick local search finds one nearly everywhere. Where it fails it proves nothing, and elimination has to decide.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from bnlang.inference.batches import EvidenceBatch
from bnlang.inference.factors import Factors
from bnlang.model import Floats, Ints

ROUNDS = 12
CELLS_AT_ONCE = 2**22
MOST_ENTRIES = 2**20  # of one table with its extra states
RAREST, FORBIDDEN = -15.0, -60.0  # the scores of the least likely entry, and of a 0
NOISE = 3.0  # in the scores of later rounds, so that they try something else

Marks = dict[str, NDArray[np.bool_]]  # some of the cases, for each of some variables


def unproven(batch: EvidenceBatch) -> Iterator[tuple[int, str]]:
    """In order, the cases that could not be filled in, each with the tables around which it is in doubt."""
    factors, graph = batch.factors, batch.factors.graph
    tables = sorted(table for table in graph.ancestors("".join(batch.codes)) if not all(factors.safe_states(table)))
    wide = [table for table in tables if math.prod(size + 1 for size in factors[table].shape) > MOST_ENTRIES]
    search = _Search(factors, [table for table in tables if table not in wide])
    step = max(CELLS_AT_ONCE // (len(search.order) + 1), 1)
    for start in range(0, batch.cases, step):
        cases = min(step, batch.cases - start)
        broken = search.run({variable: codes[start : start + step] for variable, codes in batch.codes.items()}, cases)
        broken |= dict.fromkeys(wide, np.ones(cases, bool))
        # A noisy-max node stands or falls as a whole: the link at which the search got stuck says little.
        names = [graph.chain.get(graph.variable[graph.owner[table]], table) for table in broken]
        marks = np.array([*broken.values()]).reshape(len(broken), cases).T
        for case in np.flatnonzero(marks.any(axis=1)).tolist():
            yield start + case, "".join([names[index] for index in np.flatnonzero(marks[case]).tolist()])


class _Constraint:
    """A table's logarithms. Each axis has one more state, for "not filled in yet", which hopes for the best."""

    def __init__(self, table: Floats, family: str) -> None:
        for axis in range(table.ndim):
            table = np.concatenate([table, table.max(axis, keepdims=True)], axis)
        self.scores = np.where(table > 0, np.log(np.maximum(table, math.exp(RAREST))), FORBIDDEN).ravel()
        self.strides = {member: math.prod(table.shape[axis + 1 :]) for axis, member in enumerate(family)}
        self.places: Ints = np.empty(0, np.intp)  # of each case in the scores


class _Search:
    """Fills in parents first. Where a 0 is met, the gaps around it are emptied and filled in again."""

    def __init__(self, factors: Factors, tables: list[str]) -> None:
        graph = factors.graph
        self._size = graph.size
        self._rng = np.random.default_rng(0)
        self._constraints = {table: _Constraint(factors[table], graph.family[table]) for table in tables}
        self._around: dict[str, list[_Constraint]] = {}
        for constraint in self._constraints.values():
            for member in constraint.strides:
                self._around.setdefault(member, []).append(constraint)
        self.order = [variable for variable in graph.order if variable in self._around]

    def run(self, columns: Mapping[str, Ints], cases: int) -> Marks:
        """The tables whose 0s are still met at the end."""
        codes = {
            variable: np.full(cases, columns.get(variable, self._size[variable]), np.intp) for variable in self.order
        }
        gaps = {variable: codes[variable] == self._size[variable] for variable in self.order}
        for constraint in self._constraints.values():
            constraint.places = np.sum([codes[member] * stride for member, stride in constraint.strides.items()], 0)
        marked = gaps
        for round in range(ROUNDS):
            chosen = {variable: np.flatnonzero(marked[variable]) for variable in self.order if variable in marked}
            chosen = {variable: rows for variable, rows in chosen.items() if len(rows)}
            for variable, rows in chosen.items() if round else ():
                self._set(variable, codes[variable], rows, self._size[variable])
            for variable, rows in chosen.items():
                self._set(variable, codes[variable], rows, self._best(variable, rows, NOISE if round else 0.0))
            broken = {table: each.scores.take(each.places) == FORBIDDEN for table, each in self._constraints.items()}
            if not (broken := {table: marks for table, marks in broken.items() if marks.any()}):
                break
            marked = _gaps_in([(self._constraints[table], marks) for table, marks in broken.items()], gaps)
            marked = _gaps_in(
                [(each, marks) for member, marks in marked.items() for each in self._around[member]], gaps
            )
        return broken

    def _best(self, variable: str, rows: Ints, noise: float) -> Ints:
        steps = np.arange(-self._size[variable], 0)[:, None]
        scores = self._rng.gumbel(0, noise, (len(steps), len(rows))) if noise else np.zeros((len(steps), len(rows)))
        for constraint in self._around[variable]:
            scores += constraint.scores.take(constraint.places[rows] + steps * constraint.strides[variable])
        best: Ints = scores.argmax(axis=0)
        return best

    def _set(self, variable: str, codes: Ints, rows: Ints, states: Ints | int) -> None:
        change = states - codes[rows]
        codes[rows] = states
        for constraint in self._around[variable]:
            constraint.places[rows] += change * constraint.strides[variable]


def _gaps_in(marked: list[tuple[_Constraint, NDArray[np.bool_]]], gaps: Marks) -> Marks:
    found: Marks = {}
    for constraint, marks in marked:
        for member in constraint.strides:
            found[member] = found.get(member, False) | (marks & gaps[member])
    return found
