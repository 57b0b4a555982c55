"""The states that each gap of each case can still take, given the 0s of the tables around it.

Many gaps have just one. They are as good as observed, and separate the others.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.inference.factors import Factors
from bnlang.model import Floats, Ints

MOST_ENTRIES = 2**20  # of one table with its extra states

Marks = NDArray[np.bool_]


class Domain(NamedTuple):
    """Of one variable. A case's code names a run of `states`. A code below the variable's size is that state alone."""

    size: int
    codes: Ints
    starts: Ints  # by code
    lengths: Ints
    states: Ints

    def starts_in(self, cases: Ints) -> Ints:
        return self.starts.take(self.codes.take(cases))

    def lengths_in(self, cases: Ints) -> Ints:
        return self.lengths.take(self.codes.take(cases))

    def of(self, cases: Ints) -> "Domain":
        return self._replace(codes=self.codes[cases])


class _Constraint:
    """Where a table is not 0. Each axis has one more state, for a gap, which allows what any other state does."""

    def __init__(self, table: Floats, family: str, codes: Mapping[str, Ints]) -> None:
        allowed = table > 0
        for axis in range(table.ndim):
            allowed = np.concatenate([allowed, allowed.any(axis, keepdims=True)], axis)
        self.allowed = allowed.ravel()
        self.strides = dict(zip(family, strides_of(allowed.shape), strict=True))
        self.places = places_of(map(codes.__getitem__, family), self.strides.values())  # of each case


def strides_of(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def places_of(columns: Iterable[Ints], strides: Iterable[int]) -> Ints:
    """In a flat table. A code beyond its axis is no error."""
    terms = (np.multiply(codes, stride, dtype=np.int32) for codes, stride in zip(columns, strides, strict=True))
    return reduce(iadd, terms)


def narrowed(
    factors: Factors, columns: Mapping[str, Ints], cases: int, tables: Iterable[str], zeros: Iterable[str]
) -> dict[str, Domain]:
    """For the variables of these tables, which include their ancestors, by the tables `zeros`.

    An impossible case gets any domains.
    """
    graph, tables = factors.graph, set(tables)
    codes = {}
    for variable in filter(tables.__contains__, graph.order):
        size = graph.size[variable]
        codes[variable] = np.full(
            cases, columns.get(variable, size) if size > 1 else 0, np.min_scalar_type(size + cases)
        )
    constraints: dict[str, list[_Constraint]] = {}
    for table in zeros:
        if math.prod(size + 1 for size in factors[table].shape) <= MOST_ENTRIES:
            constraint = _Constraint(factors[table], graph.family[table], codes)
            for member in constraint.strides:
                constraints.setdefault(member, []).append(constraint)
    return {
        variable: _narrow(variable, graph.size[variable], own, constraints.get(variable))
        for variable, own in codes.items()
    }


def _narrow(variable: str, size: int, codes: Ints, constraints: list[_Constraint] | None) -> Domain:
    """A gap that is forced is filled in, in the codes and the constraints, for the later variables to see."""
    states, lengths = np.arange(size), np.ones(size, np.intp)
    if not constraints or not len(gaps := np.flatnonzero(codes == size)):
        return Domain(size, codes, np.append(states, 0), np.append(lengths, size), states)
    allowed = np.ones((size, len(gaps)), bool)
    for each in constraints:
        allowed &= each.allowed.take(each.places.take(gaps) + (states[:, None] - size) * each.strides[variable])
    counts = allowed.sum(axis=0, dtype=np.int32)
    forced, only = gaps.compress(counts <= 1), allowed.compress(counts <= 1, axis=1).argmax(axis=0)
    for each in constraints:
        each.places[forced] += (only - size) * each.strides[variable]
    codes[gaps] = np.arange(size, size + len(gaps))
    codes[forced] = only
    lengths = np.concatenate([lengths, counts])
    listed = np.tile(states, len(gaps)).compress(allowed.T.ravel())
    return Domain(size, codes, lengths.cumsum() - lengths, lengths, np.concatenate([states, listed]))
