"""What a net declares beside its nodes: queries, sources, assertions, proposals, overruled findings and constraints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bnlang.model.place import Place

Tier = tuple[str, ...]  # nodes and groups; empty for `*`, which holds all other nodes


class Term(NamedTuple):
    """`node = state`, or a bare node. A number is resolved to its state by the node's cuts."""

    node: str
    state: int | None = None


@dataclass(frozen=True)
class Query:
    """P(targets | evidence). A bare target means each of its states; bare evidence, whichever is observed."""

    targets: tuple[Term, ...]
    evidence: tuple[Term, ...] = ()
    intervened: tuple[str, ...] = ()  # the nodes of the evidence that are set by `do`, and not observed

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(term.node for term in (*self.targets, *self.evidence))


@dataclass(frozen=True)
class QuerySet:
    name: str
    queries: tuple[Query, ...]
    weights: tuple[float, ...]  # relative, as written
    doc: str = ""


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


@dataclass(frozen=True)
class Prohibition:
    """Each end is a node or a group, or None for any node."""

    parent: str | None
    child: str | None
    reason: str = ""


class Constraints:
    """An index of `tiers` and `forbid`. Groups are not multiplied out, so its size is that of the text."""

    def __init__(
        self, tiers: Sequence[Tier], prohibitions: Sequence[Prohibition], groups: Mapping[str, Sequence[str]]
    ) -> None:
        self._tiers = {
            node: index for index, tier in enumerate(tiers) for name in tier for node in groups.get(name, (name,))
        }
        self._others = next((index for index, tier in enumerate(tiers) if not tier), None)
        self._pairs = {(each.parent, each.child): index for index, each in reversed(list(enumerate(prohibitions)))}
        self._groups: dict[str, list[str]] = {}
        for group in groups.keys() & {end for pair in self._pairs for end in pair}:
            for node in groups[group]:
                self._groups.setdefault(node, []).append(group)

    def tier(self, node: str) -> int | None:
        return self._tiers.get(node, self._others)

    def forbidding(self, parent: str, child: str) -> Place | None:
        """The first `forbid` that covers the link, or else the parent's tier if that is later than the child's."""
        if pairs := self._pairs:
            starts, ends = ((node, None, *self._groups.get(node, ())) for node in (parent, child))
            if found := [pairs[start, end] for start in starts for end in ends if (start, end) in pairs]:
                return Place("prohibition", "", min(found))
        later, earlier = self.tier(parent), self.tier(child)
        return Place("tier", "", later) if later is not None and earlier is not None and later > earlier else None
