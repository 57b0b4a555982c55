"""A node's conditional distribution, kept as the rows that the expert wrote.

A configuration is one state index for each parent. Arrays of them have the shape (configurations, parents).
"""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from bnlang.errors import BnlangError
from bnlang.limits import MAX_TABLE_ENTRIES, MAX_TABLE_PARENTS

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
_Array = TypeVar("_Array", bound=NDArray[Any])

ANY = -1  # `*` in a pattern


def fits_table(parent_shape: tuple[int, ...], states: int) -> bool:
    """Whether a full table of this shape is within the limits."""
    return len(parent_shape) <= MAX_TABLE_PARENTS and math.prod(parent_shape) * states <= MAX_TABLE_ENTRIES


def configurations(parent_shape: tuple[int, ...]) -> Ints:
    """Every configuration, with the last parent varying fastest."""
    return np.indices(parent_shape, dtype=np.int16).reshape(len(parent_shape), math.prod(parent_shape)).T


def _read_only(array: _Array) -> _Array:
    array.setflags(write=False)
    return array


@dataclass(frozen=True, eq=False)
class _Rows:
    """The arrays are read-only, since whatever is computed from them is cached."""

    parent_shape: tuple[int, ...]
    patterns: Ints  # (rows, parents): a state index or ANY
    rows: Floats  # (rows, states), each summing to 1
    ess: Floats  # (rows,): inf where the numbers are exact

    def __post_init__(self) -> None:
        for array in (self.patterns, self.rows, self.ess):
            _read_only(array)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Copies are built anew, as numpy would make their arrays writable."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))


@dataclass(frozen=True, eq=False)
class Table(_Rows):
    """The first row whose pattern matches a configuration applies to it."""

    @classmethod
    def from_dense(cls, dense: Floats, ess: Floats | float = math.inf) -> "Table":
        """One row for each configuration. The axes of `dense` are the parents in order, then the node."""
        shape = dense.shape[:-1]
        rows = np.ascontiguousarray(dense, dtype=np.float64).reshape(-1, dense.shape[-1])
        return cls(shape, configurations(shape), rows, np.broadcast_to(ess, shape).astype(np.float64).reshape(-1))

    @cached_property
    def assignment(self) -> Ints:
        """The row that applies to each configuration, or -1 if none does; its shape is `parent_shape`."""
        if not self.parent_shape:
            return _read_only(np.array(0 if len(self.rows) else -1, np.int32))
        none = len(self.rows)
        first = np.full(self.parent_shape, none, np.int32)
        is_wild = (self.patterns == ANY).any(axis=1)
        plain = np.flatnonzero(~is_wild).astype(np.int32)
        np.minimum.at(first, tuple(self.patterns[plain].T), plain)
        for row in np.flatnonzero(np.atleast_1d(is_wild)).tolist():
            covered = first[tuple(slice(None) if state == ANY else state for state in self.patterns[row].tolist())]
            np.minimum(covered, row, out=covered)
        first[first == none] = -1
        return _read_only(first)

    @cached_property
    def dense(self) -> Floats:
        """The full table: the parents' axes in order, then the node's."""
        return _read_only(self.rows[self.assignment])

    def row_of(self, configs: Ints) -> Ints:
        return np.broadcast_to(self.assignment[tuple(configs.T)], len(configs))

    def probabilities(self, configs: Ints) -> Floats:
        return self.rows[self.row_of(configs)]


@dataclass(frozen=True, eq=False)
class NoisyMax(_Rows):
    """Independent causes: the node takes the strongest of their effects. State 0 is the strongest.

    Each row is the effect of one cause alone. Its pattern names one state of one parent; the leak's is all ANY.
    """

    def active(self, configs: Ints) -> NDArray[np.bool_]:
        """(configurations, rows): whether each cause is present."""
        present = np.ones((len(configs), len(self.rows)), bool)
        rows, parents = np.nonzero(self.patterns != ANY)
        present[:, rows] = configs[:, parents] == self.patterns[rows, parents]
        return present

    def probabilities(self, configs: Ints) -> Floats:
        at_most = np.cumsum(self.rows[:, ::-1], axis=1)  # from the weakest state up
        joint = np.ones((len(configs), self.rows.shape[1]))
        for present, effect in zip(self.active(configs).T, at_most, strict=True):
            joint[present] *= effect
        return np.diff(joint, axis=1, prepend=0.0)[:, ::-1]

    @cached_property
    def dense(self) -> Floats:
        states = self.rows.shape[1]
        if not fits_table(self.parent_shape, states):
            raise BnlangError(f"a noisy-max node with {len(self.parent_shape)} parents is too large for a full table")
        return _read_only(self.probabilities(configurations(self.parent_shape)).reshape(*self.parent_shape, states))


Distribution = Table | NoisyMax
