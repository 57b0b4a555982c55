"""A node's conditional distribution, kept as the rows that the expert wrote.

A configuration is one state index for each parent. Arrays of them have the shape (configurations, parents).
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from bnlang.errors import BnlangError
from bnlang.limits import MAX_TABLE_ENTRIES, MAX_TABLE_PARENTS

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Marks = tuple[str, ...]  # the fingerprints of the cases that a row rests on
_Array = TypeVar("_Array", bound=NDArray[Any])

ANY = -1  # `*` in a pattern
LEAST_ESS = 0.01  # stands for a row with no cases behind it, since an `ess` of 0 is no distribution


def fits_table(parent_shape: tuple[int, ...], states: int) -> bool:
    """Whether a full table of this shape is within the limits."""
    return len(parent_shape) <= MAX_TABLE_PARENTS and math.prod(parent_shape) * states <= MAX_TABLE_ENTRIES


def configurations(parent_shape: tuple[int, ...]) -> Ints:
    """Every configuration, with the last parent varying fastest."""
    return np.indices(parent_shape, dtype=np.int16).reshape(len(parent_shape), math.prod(parent_shape)).T


def pooled(index: Ints, counts: Floats | Ints, size: int) -> Floats:
    """The rows of `counts` added up by `index`."""
    states = counts.shape[-1]
    cells = (index.astype(np.intp)[:, None] * states + np.arange(states)).ravel()
    return np.bincount(cells, counts.ravel(), size * states).reshape(size, states).astype(float)


def _read_only(array: _Array) -> _Array:
    array.setflags(write=False)
    return array


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """What the audit, fitting and inference ask of any table. Arrays are read-only, as results are cached."""

    rows_combine: ClassVar[bool]  # whether several rows act on one configuration, so that none can be counted alone
    is_linear: ClassVar[bool] = True  # whether the probabilities are linear in each row
    is_factored: ClassVar[bool] = False  # whether it is a chain of maxima, which inference uses in place of a table
    default_row: ClassVar[str]  # how the pattern that is all ANY is written

    parent_shape: tuple[int, ...]
    patterns: Ints  # (rows, parents): a state index or ANY
    rows: Floats  # (rows, states), each summing to 1
    ess: Floats  # (rows,): inf where the numbers are exact
    blended: tuple[Marks, ...] = ()  # for each row, or empty if no row rests on cases

    def __post_init__(self) -> None:
        for array in (self.patterns, self.rows, self.ess):
            _read_only(array)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Copies are built anew, as numpy would make their arrays writable."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def marks(self) -> tuple[Marks, ...]:
        """For each row."""
        return self.blended or ((),) * len(self.rows)

    @cached_property
    def shared_marks(self) -> Marks:
        """Those that every row bears."""
        kinds = set(self.blended)
        return tuple(mark for first in self.blended[:1] for mark in first if all(mark in each for each in kinds))

    @property
    def shares_rows(self) -> bool:
        """Whether a written row may act on several configurations."""
        return self.rows_combine or len(self.rows) < math.prod(self.parent_shape)

    @property
    @abstractmethod
    def keyword(self) -> str:
        """That of its block."""

    @property
    @abstractmethod
    def no_effect(self) -> Floats:
        """(rows, states): the row of a cause that changes nothing. There is none unless rows combine."""

    def odds_ratio(self, row: int, numbers: Floats) -> float | None:
        """What these numbers mean in this row, if it holds an odds ratio and no probabilities."""
        return None

    def written(self, row: int) -> Floats:
        """The row as its author knows it: probabilities, or one odds ratio."""
        ratio = self.odds_ratio(row, self.rows[row])
        return self.rows[row] if ratio is None else np.array([ratio])

    def alone(self, row: int, numbers: Floats) -> Floats:
        """The probabilities that these numbers stand for in this row, with no other cause present."""
        return numbers

    @abstractmethod
    def probabilities(self, configs: Ints) -> Floats:
        """(configurations, states)."""

    @abstractmethod
    def row_counts(self, configs: Ints, counts: Floats) -> Floats:
        """(rows, states): the E-step. The cases behind each written row, given those of each configuration."""

    @abstractmethod
    def ignores(self, axis: int) -> bool:
        """Whether this parent makes no difference."""

    def without(self, axis: int) -> Self:
        """Without a parent, and without the rows that name it."""
        kept, shape = self.patterns[:, axis] == ANY, self.parent_shape[:axis] + self.parent_shape[axis + 1 :]
        patterns = np.delete(self.patterns[kept], axis, 1)
        return type(self)(shape, patterns, self.rows[kept], self.ess[kept], tuple(compress(self.blended, kept)))

    def active(self, configs: Ints) -> NDArray[np.bool_]:
        """(configurations, rows): whether each row acts."""
        present = np.ones((len(configs), len(self.rows)), bool)
        rows, parents = np.nonzero(self.patterns != ANY)
        present[:, rows] = configs[:, parents] == self.patterns[rows, parents]
        return present

    def row_of(self, configs: Ints) -> Ints:
        """The one row that gives each configuration's numbers, or -1 where rows combine."""
        return np.full(len(configs), -1)

    @cached_property
    def assignment(self) -> Ints:
        """`row_of` for every configuration, in the shape of the parents."""
        return _read_only(np.full(self.parent_shape, -1))

    def config_ess(self, configs: Ints) -> Floats:
        """The equivalent sample size behind each configuration: that of the least certain row that acts."""
        return np.asarray(np.where(self.active(configs), self.ess, np.inf).min(1, initial=np.inf))

    def equivalent_counts(self, configs: Ints, counts: Floats) -> Floats:
        """(rows, states): the cases of each row alone that would tell as much as these, to which it is fitted."""
        return self.row_counts(configs, counts)

    @cached_property
    def dense(self) -> Floats:
        """The full table: the parents' axes in order, then the node's."""
        states = self.rows.shape[1]
        if not fits_table(self.parent_shape, states):
            raise BnlangError(
                f"a {self.keyword} node with {len(self.parent_shape)} parents is too large for a full table"
            )
        return _read_only(self.probabilities(configurations(self.parent_shape)).reshape(*self.parent_shape, states))

    def jacobian(self, configs: Ints, row: int) -> Floats:
        """(states, configurations, states): ∂ probabilities / ∂ a row's numbers. Here they are linear in each row."""
        changed = np.repeat(self.rows[None], self.rows.shape[1], axis=0)
        changed[:, row] = np.eye(self.rows.shape[1])
        slopes = np.array([replace(self, rows=rows).probabilities(configs) for rows in changed])
        return np.asarray(slopes * self.active(configs)[:, row, None])

    def row_slopes(self, slopes: Floats) -> Floats:
        """The chain rule: derivatives by the entries of `dense`, as derivatives by the written numbers."""
        configs = configurations(self.parent_shape)
        flat = slopes.reshape(len(configs), -1)
        return np.array([np.tensordot(self.jacobian(configs, row), flat, 2) for row in range(len(self.rows))])

    def as_table(self) -> "Table":
        ess = self.config_ess(configurations(self.parent_shape)).reshape(self.parent_shape)
        return Table.from_dense(self.dense / self.dense.sum(-1, keepdims=True), ess)


class Table(Distribution):
    """The first row whose pattern matches a configuration applies to it."""

    rows_combine, default_row = False, "else"
    keyword = "table"

    @property
    def no_effect(self) -> Floats:
        return self.rows[:0]

    @classmethod
    def from_dense(cls, dense: Floats, ess: Floats | float = math.inf) -> Self:
        """One row for each configuration. The axes of `dense` are the parents in order, then the node."""
        shape = dense.shape[:-1]
        rows = np.ascontiguousarray(dense, dtype=np.float64).reshape(-1, dense.shape[-1])
        return cls(shape, configurations(shape), rows, np.broadcast_to(ess, shape).astype(np.float64).reshape(-1))

    @classmethod
    def flat(cls, parent_shape: tuple[int, ...], states: int) -> Self:
        """Even rows that are worth one case each: what a table is before anything is known of it."""
        return cls.from_dense(np.full((*parent_shape, states), 1 / states), 1.0)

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
        return _read_only(self.rows[self.assignment])

    def row_of(self, configs: Ints) -> Ints:
        return self.assignment[tuple(configs.T)] if self.parent_shape else np.full(len(configs), self.assignment)

    def probabilities(self, configs: Ints) -> Floats:
        return self.rows[self.row_of(configs)]

    def active(self, configs: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.row_of(configs)[:, None] == np.arange(len(self.rows)))

    def config_ess(self, configs: Ints) -> Floats:
        return self.ess[self.row_of(configs)]

    def row_counts(self, configs: Ints, counts: Floats) -> Floats:
        return pooled(self.row_of(configs), counts, len(self.rows))

    def row_slopes(self, slopes: Floats) -> Floats:
        slopes = slopes.reshape(-1, self.rows.shape[1])
        return slopes if self.is_full else pooled(self.assignment.ravel(), slopes, len(self.rows))

    @cached_property
    def is_full(self) -> bool:
        """Whether there is a row for each configuration, in their order."""
        return np.array_equal(self.assignment.ravel(), np.arange(len(self.rows)))

    def ignores(self, axis: int) -> bool:
        is_named = (self.patterns[:, axis] != ANY).any()
        return not is_named or bool(np.abs(np.diff(self.dense, axis=axis)).max(initial=0) < 1e-12)

    def without(self, axis: int) -> Self:
        return self.from_dense(np.moveaxis(self.dense, axis, 0)[0])

    def as_table(self) -> "Table":
        return self


class NoisyMax(Distribution):
    """Independent causes: the node takes the strongest of their effects. State 0 is the strongest.

    Each row is the effect of one cause alone. Its pattern names one state of one parent; the leak's is all ANY.
    """

    rows_combine, is_factored, default_row = True, True, "leak"

    @property
    def keyword(self) -> str:
        return "noisy-or" if self.rows.shape[1] == 2 else "noisy-max"

    @property
    def no_effect(self) -> Floats:
        return np.eye(self.rows.shape[1])[-1:]

    def probabilities(self, configs: Ints) -> Floats:
        at_most = np.cumsum(self.rows[:, ::-1], axis=1)  # from the weakest state up
        effects = np.broadcast_to(at_most[..., None], (*at_most.shape, len(configs)))
        joint: Floats = np.multiply.reduce(effects, where=self.active(configs).T[:, None], initial=1.0)
        joint[1:] -= joint[:-1].copy()
        return joint[::-1].T

    def row_counts(self, configs: Ints, counts: Floats) -> Floats:
        """How often each cause is expected to have had each effect."""
        present = self.active(configs).astype(float)
        effect = np.maximum(self.rows[:, ::-1], 1e-12)  # from the weakest state up
        at_most = np.cumsum(effect, axis=1)
        joint = np.exp(present @ np.log(at_most))
        pull = counts[:, ::-1] / np.maximum(np.diff(joint, axis=1, prepend=0.0), 1e-300)
        # An expected count is a number times the log-likelihood's derivative by it, here through the cumulative sums.
        by_cumulative = present.T @ (-np.diff(pull, axis=1, append=0.0) * joint) / at_most
        return np.asarray(np.maximum(effect[:, ::-1] * np.cumsum(by_cumulative[:, ::-1], axis=1), 0))

    def equivalent_counts(self, configs: Ints, counts: Floats) -> Floats:
        """A cause shows its effect only in the cases where no other cause has one."""
        absent = self.probabilities(configs)[:, -1] * counts.sum(1)
        return np.asarray(self.rows * ((absent @ self.active(configs)) / np.maximum(self.rows[:, -1], 1e-6))[:, None])

    def ignores(self, axis: int) -> bool:
        return bool((self.rows[self.patterns[:, axis] != ANY, -1] == 1).all())
