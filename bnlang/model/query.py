"""Questions put to a net."""

from dataclasses import dataclass
from typing import NamedTuple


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
