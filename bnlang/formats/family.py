"""Turns the numbers that a file lists for a node into a checked distribution."""

import math
import re
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

import numpy as np

from bnlang import limits
from bnlang.errors import BnlangError
from bnlang.formats import Origin
from bnlang.formats.notes import NO_TABLE, quoted_names
from bnlang.model import ANY, Distribution, Floats, Ints, NoisyMax, Table
from bnlang.model.tables import fits_table

if TYPE_CHECKING:
    from bnlang.formats.builder import Builder

# What varies fastest. rows: the child, then the last parent. pyagrum: the child, then the first parent.
# columns: the last parent, with the child slowest.
Order = Literal["rows", "pyagrum", "columns"]
SLACK = 1e-4  # tools that compute in single precision print digits that mean nothing


def tidy(name: str) -> str:
    """A name as a .bn file can hold it: on one line, and composed."""
    return unicodedata.normalize("NFC", re.sub(r"[\r\n]+", " ", name))


@dataclass
class DeclaredNode:
    name: str
    states: dict[str, int]
    line: int | None
    doc: str = ""
    title: str = ""
    alias: str = ""  # its name, where the file's own is only a stand-in for it
    cuts: tuple[float, ...] = ()
    ends: tuple[float | None, float | None] = (None, None)
    descends: bool = False  # its intervals run from high to low
    names: tuple[str, ...] = ()  # of the states, where the file's own are only stand-ins for them
    parents: tuple[str, ...] = ()
    distribution: Distribution | None = None

    def index(self, state: str, line: int | None) -> int:
        found = self.states.get(state if state in self.states else tidy(state))
        if found is None:
            raise BnlangError(f"`{self.name}` has no state `{state}`: it has {quoted_names(self.states)}", line=line)
        return found


@dataclass
class TableBuilder:
    """A variable with its parents, waiting for its numbers."""

    builder: "Builder"  # of the whole net
    child: DeclaredNode
    parents: list[DeclaredNode]
    line: int | None
    # Of the labelled rows, end to end, since an object for each would take many times the memory.
    _patterns: "array[int]" = field(default_factory=lambda: array("h"))
    _values: "array[float]" = field(default_factory=lambda: array("d"))
    _lines: "array[int]" = field(default_factory=lambda: array("i"))  # 0 if it is not known

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(parent.states) for parent in self.parents)

    def error(self, message: str, line: int | None = None) -> BnlangError:
        return BnlangError(f"`{self.child.name}` {message}", line=line or self.line)

    def shaped(self, values: Floats, order: Order = "rows") -> Floats:
        """A full table from a flat list."""
        self._check_size()
        states = len(self.child.states)
        if values.size != (needed := math.prod(self.shape) * states):
            raise self.error(f"needs {needed:,} probabilities, but has {values.size:,}")
        if order == "pyagrum":
            return np.moveaxis(values.reshape(*self.shape[::-1], states).T, 0, -1)
        if order == "columns":
            return np.moveaxis(values.reshape(states, *self.shape), 0, -1)
        return values.reshape(*self.shape, states)

    def set_dense(self, dense: Floats, experience: Floats | None = None) -> None:
        """`experience` is the number of cases behind each row, or one number for all. Zero or NaN means none given."""
        ess = np.full(self.shape, math.inf)
        if experience is not None:
            if experience.size not in (1, ess.size):
                raise self.error(f"needs {ess.size:,} experience counts, but has {experience.size:,}")
            given = np.resize(experience, ess.size).reshape(self.shape)
            ess = np.where(given > 0, given, ess)
            if not (given > 0).all():
                self.builder.notes.add("rows with no positive experience are taken as exact", self.child.name)
        self._set(Table.from_dense(dense, ess))

    def set_outcomes(self, outcomes: Sequence[int], experience: Floats | None = None) -> None:
        """A state for each configuration of the parents, the last varying fastest."""
        self._check_size()
        if len(outcomes) != math.prod(self.shape):
            raise self.error(f"needs {math.prod(self.shape):,} outcomes, but has {len(outcomes):,}")
        self.set_dense(self.shaped(np.equal.outer(outcomes, range(len(self.child.states))).astype(float)), experience)

    def pattern(self, states: Sequence[str], line: int | None) -> tuple[int, ...]:
        if len(states) != len(self.parents):
            raise self.error(f"has {len(self.parents)} parents, but a row that names {len(states)} states", line)
        return tuple(parent.index(state, line) for parent, state in zip(self.parents, states, strict=True))

    def add_row(self, pattern: tuple[int, ...] | None, values: Floats, line: int | None) -> None:
        """One labelled row, in any order, or the default for the rest. `set_rows` ends them."""
        if pattern is None:
            pattern = (ANY,) * len(self.parents)
        if len(values) != len(self.child.states):
            raise self.error(f"has {len(self.child.states)} states, but a row of {len(values)} numbers", line)
        self.add_rows(np.array([pattern]), values, [line or 0])

    def add_rows(self, patterns: Ints, values: Floats, lines: Iterable[int]) -> None:
        """Many at once, each of the right length."""
        self._patterns.frombytes(patterns.astype(np.int16).tobytes())
        self._values.frombytes(values.tobytes())
        self._lines.extend(lines)

    def set_rows(self) -> None:
        self._check_size()
        lines, size = np.asarray(self._lines), math.prod(self.shape)
        patterns = np.asarray(self._patterns).reshape(len(lines), len(self.parents))
        keys = np.zeros(len(lines), np.int64)
        for column, states in zip(patterns.T, self.shape, strict=True):
            keys = keys * states + column
        keys[keys < 0] = size  # the default comes last
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        if len(repeats := order[1:][keys[1:] == keys[:-1]]):
            raise self.error(f"has two rows{self._given(patterns[repeats.min()])}", int(lines[repeats.min()]))
        if len(keys) < size and size not in keys[-1:]:
            absent = np.count_nonzero(keys == np.arange(len(keys)))
            raise self.error(f"has no probabilities{self._given(map(int, np.unravel_index(absent, self.shape)))}")
        order = order[:size]
        rows = np.asarray(self._values).reshape(len(lines), -1)[order]
        self._set(Table(self.shape, patterns[order], rows, np.full(len(order), math.inf)), lines[order].tolist())

    def set_uniform(self) -> None:
        """For the formats in which a table that is left out means equal odds."""
        self.builder.notes.add(NO_TABLE, self.child.name)
        self.add_row(None, np.full(len(self.child.states), 1 / len(self.child.states)), None)
        self.set_rows()

    def set_noisy_max(self, parents: Ints, states: Ints, rows: Floats) -> None:
        """Each row is the effect of one state of one parent, and the last is the leak."""
        if len(rows) * len(self.parents) > limits.MAX_TABLE_ENTRIES:
            raise self.error(f"has {len(rows):,} causes, which is past the limit for {len(self.parents)} parents")
        patterns = np.full((len(rows), len(self.parents)), ANY, np.int16)
        patterns[np.arange(len(parents)), parents] = states
        self._set(NoisyMax(self.shape, patterns, rows, np.full(len(rows), math.inf)))

    def _check_size(self) -> None:
        states = len(self.child.states)
        if not fits_table(self.shape, states):
            raise self.error(
                f"has {len(self.parents)} parents and needs a table past the limit of "
                f"{limits.MAX_TABLE_ENTRIES:,} entries or {limits.MAX_TABLE_PARENTS} parents"
            )
        if self.builder.entries + math.prod(self.shape) * states > limits.MAX_NET_ENTRIES:
            raise self.error(f"takes the net past the limit of {limits.MAX_NET_ENTRIES:,} table entries")

    def _set(self, distribution: Distribution, lines: Sequence[int] = ()) -> None:
        """Rows that miss 1 only by their rounding are scaled to sum to it."""
        rows, patterns = distribution.rows, distribution.patterns
        with np.errstate(all="ignore"):
            totals = rows.sum(axis=1)
        for row in np.flatnonzero(~(abs(totals - 1) <= SLACK) | (rows < 0).any(axis=1)):
            if fault := _fault(rows[row].tolist()):
                line = lines[int(row)] if lines else None
                raise self.error(f"has a row{self._given(patterns[row])} that {fault}", line)
            self.builder.notes.add("rows that miss 1 by their rounding are scaled to sum to it", self.child.name)
        scaled = rows / np.where(abs(totals - 1) > 1e-12, totals, 1)[:, None]
        self.child.distribution = type(distribution)(self.shape, patterns, scaled, distribution.ess)
        self.builder.origins[self.child.name] = Origin(
            self.child.line, self.line, tuple(line or None for line in lines)
        )
        self.builder.entries += math.prod(self.shape) * rows.shape[1] if isinstance(distribution, Table) else rows.size

    def _given(self, pattern: Iterable[int]) -> str:
        terms = [
            f"{parent.name} = {list(parent.states)[state]}"
            for parent, state in zip(self.parents, pattern, strict=True)
            if state != ANY
        ]
        return f" for {', '.join(terms)}" if terms else ""


def _fault(row: list[float]) -> str | None:
    """A row may miss 1 by half a unit of each decimal's last digit, and at most 0.005 each."""
    for value in row:
        if not 0 <= value < math.inf:
            return f"holds {value:g}, which is not a probability"
    if not any(row):
        return "is all zeros: give it probabilities, even if it can never apply"
    exponents = (int(Decimal(repr(value)).as_tuple().exponent) for value in row if value % 1)
    rounding = sum(min(0.005, 10.0**exponent / 2) for exponent in exponents)
    return f"sums to {sum(row):.7g}, not 1" if abs(sum(row) - 1) > rounding + 1e-12 else None
