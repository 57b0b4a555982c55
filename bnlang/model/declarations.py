"""What a net declares beside its nodes: sources, assertions, proposals and overruled findings."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from bnlang.model.query import Query


class Link(NamedTuple):
    parent: str
    child: str


@dataclass(frozen=True)
class ColumnBinding:
    node: str
    column: str
    values: tuple[tuple[str, str], ...] = ()  # (the cell's text, the state's name)


@dataclass(frozen=True)
class Ignore:
    """Sets nodes aside: in every case, or only where `column` holds one of `values`, and `also` all these."""

    nodes: tuple[str, ...]  # a group is expanded to its members
    column: str | None = None
    values: tuple[str, ...] = ()
    also: tuple[tuple[str, tuple[str, ...]], ...] = ()  # further columns, each with its values

    @property
    def conditions(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        return () if self.column is None else ((self.column, self.values), *self.also)


@dataclass(frozen=True)
class DataSource:
    name: str
    path: str  # as written: relative to the net's file
    encoding: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    weight: str | None = None
    columns: tuple[ColumnBinding, ...] = ()
    ignores: tuple[Ignore, ...] = ()
    doc: str = ""
    missing_in: tuple[tuple[str, str], ...] = ()  # (a node, a marker that holds in its column alone)
    cluster: str | None = None
    has_repeats: bool = False  # `cluster *`
    survey_weight: str | None = None
    selected_by: str | None = None  # a node
    time: str | None = None
    since: str | None = None  # the first time that counts
    is_random: bool = False  # `random-sample`

    @property
    def design_columns(self) -> dict[str, str]:
        """By keyword."""
        named = {"cluster": self.cluster, "survey-weight": self.survey_weight, "time": self.time}
        return {keyword: column for keyword, column in named.items() if column is not None}

    def values_of(self, node: str) -> tuple[tuple[str, str | None], ...]:
        """What the block says of cells in the node's column: each text with its state, or None for missing."""
        mapped = (pair for binding in self.columns if binding.node == node for pair in binding.values)
        return (*mapped, *((text, None) for name, text in self.missing_in if name == node))


@dataclass(frozen=True)
class Opinion:
    name: str
    path: str
    doc: str = ""


@dataclass(frozen=True)
class Assertion:
    left: Query
    operator: Literal["<", "<=", ">", ">="]
    right: Query | float


@dataclass(frozen=True)
class Proposal:
    name: str
    added: tuple[Link, ...] = ()
    removed: tuple[Link, ...] = ()
    alpha: float | None = None  # None follows the net's


@dataclass(frozen=True)
class Acceptance:
    """A finding that the expert overrules. Its subject is `nodes` (with `row`), `group`, `query`, `below` or none."""

    rule: str
    reason: str
    nodes: tuple[str, ...] = ()  # one node, a link's parent and child, or a list
    row: tuple[int, ...] | None = None  # a pattern over the node's parents
    group: str | None = None
    query: Query | None = None
    source: str | None = None  # None covers every source
    below: float | None = None  # covers the findings that are smaller than this
