"""What the audit says. Findings name nodes and rows; the analysis turns them into places in the text."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, Required, TypedDict

from bnlang.diagnostics import Severity
from bnlang.model import Network, Node, Place
from bnlang.sources.source import Source

if TYPE_CHECKING:
    from bnlang.structure.search import Edit


Side = Literal["source", "expert", "undecided"]


class LinkEvidence(TypedDict, total=False):
    log_p: Required[float | None]  # None where both sides are exact
    g: float
    df: int
    cases: int
    noncentrality: float  # the G that the expert's table predicts
    effect: float  # in a second opinion, the largest difference that the parent makes


class Cause(NamedTuple):
    """A finding, or what could have been one, as another finding names it."""

    rule: str
    nodes: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        return {"rule": self.rule, "nodes": list(self.nodes)}


class Misreading(NamedTuple):
    """How a column records its node."""

    kind: str
    matrix: tuple[tuple[float, ...], ...]  # P(recorded | true)
    labels: Mapping[str, str]  # if they are merely swapped: the state that each recorded one behaves like


class Recut(NamedTuple):
    """A node with other cuts. Where a state is split, its children have more rows."""

    node: Node
    children: tuple[tuple[Node, tuple[int, ...]], ...] = ()  # each with the written row that each of its rows came from


class Remark(NamedTuple):
    """Related information: a place in the net, or a line of the finding's source."""

    message: str
    place: Place | None = None
    line: int | None = None


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    place: Place
    message: str
    source: str = ""
    nodes: tuple[str, ...] = ()  # for a link: parent, child
    label: str = ""  # both sides' figures, printed under the place
    notes: tuple[str, ...] = ()
    help: str = ""
    related: tuple[Remark, ...] = ()
    evidence: Mapping[str, object] = field(default_factory=dict)  # plain JSON; typed by `Rule.evidence`
    subject: str = ""  # what follows the rule's name in an `accept` for this finding
    rows: tuple[int, ...] = ()  # the disputed written rows, worst first
    # The nodes as the source would have them. A revised table keeps its written rows, and only `rows` change.
    repair: tuple[Node, ...] = ()
    turned: tuple[Node, ...] = ()  # the repair with a new link the other way round, if the data allow either
    edits: tuple["Edit", ...] = ()  # what the repair does to the links
    misread: Mapping[str, Misreading] = field(default_factory=dict)  # by node, in place of a repair
    recut: Recut | None = None
    moves: float = 0.0  # the weighted change in the declared answers
    largest_move: float = 0.0  # of any one declared answer
    explains: tuple[object, ...] = ()  # the disputes and queries that it settles too, as JSON
    explained_by: Cause | None = None  # the finding that stands for it
    ignores: str = ""  # the parent that a disputed `*` or `else` row ignores, and the cases do not
    sides: Mapping[str, Side] = field(default_factory=dict)  # that the other sources take
    gain: float = 0.0  # the repair's penalised gain in log-likelihood
    acceptance: int | None = None  # the index of the `accept` that covers it

    def adding(self, *notes: str, related: Iterable[Remark] = (), **evidence: object) -> "Finding":
        known = {**self.evidence, **evidence}
        return replace(self, notes=(*self.notes, *notes), related=(*self.related, *related), evidence=known)

    def under(self, cause: Cause) -> "Finding":
        """As an info, for which another finding stands."""
        return replace(self.adding(explained_by=cause.as_json()), severity="info", explained_by=cause)


# The nodes that settle the first findings all at once, and leave the second as they are.
Reviser = Callable[[Collection[Finding], Collection[Finding]], tuple[Node, ...]]


@dataclass(frozen=True)
class Audit:
    findings: tuple[Finding, ...]  # those that matter most come first
    accepted: tuple[Finding, ...]
    repaired: Mapping[str, Network]  # by source: the working copy with every repair applied
    revisers: Mapping[str, Reviser] = field(default_factory=dict)  # by source, where its search has run
    sources: Mapping[str, Source] = field(default_factory=dict)  # as judged: with any design that the cases show
    held_back: frozenset[tuple[str, str]] = frozenset()  # each source and node whose findings an error suppresses
