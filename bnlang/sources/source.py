"""What every kind of source can say about a net's nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from bnlang.model import Floats, Network, Node

if TYPE_CHECKING:
    from bnlang.sources.cases import CaseSource
    from bnlang.sources.conditional import View


@dataclass(frozen=True)
class Estimates:
    """A source's view of some distributions over one node's states. Arrays are (distributions, states)."""

    probability: Floats  # NaN where the source says nothing
    low: Floats  # 95% interval
    high: Floats
    size: Floats  # (distributions,): the cases behind each, or their equivalent; inf if exact
    counted: bool  # whether probability × size are real counts of cases


class Source(Protocol):
    @property
    def name(self) -> str: ...

    def as_cases(self) -> "CaseSource | None":
        """The cases behind the source, if it has any. One without is audited through its `view`."""

    def view(self, network: Network) -> "View":
        """The source as a net in the expert's names."""

    def covers(self, node: str) -> bool:
        """Whether the source records or models the node."""

    def marginal(self, network: Network, node: str) -> Estimates | None:
        """One distribution: the node by itself."""

    def rows(self, network: Network, node: str) -> Estimates | None:
        """One distribution for each written row of the node."""

    def fitted(self, network: Network, node: str, parents: Sequence[str]) -> Node | None:
        """The node with these parents and a full table of the source's numbers; `ess` is the size behind each row.

        Rows about which the source says nothing keep the expert's numbers, with an `ess` of 0.
        """
